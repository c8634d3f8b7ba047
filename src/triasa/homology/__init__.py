"""Sequence searches, profiles and clustering."""
