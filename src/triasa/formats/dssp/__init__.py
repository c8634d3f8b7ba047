"""DSSP files."""
