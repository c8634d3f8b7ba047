"""Scores of a model against measured accessibility."""
