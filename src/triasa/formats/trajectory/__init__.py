"""Molecular dynamics trajectories, read frame by frame."""
