"""Decides which files to load, and commits their entries in batches."""
