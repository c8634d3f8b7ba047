"""Errors, limits, contexts, residue names, `Structure` and the row schema."""
