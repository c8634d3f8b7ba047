"""Coordinate files and other libraries' structure objects."""
