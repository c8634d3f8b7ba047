"""Sequences, alignments and profiles."""
