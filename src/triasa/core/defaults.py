"""Default values and published cut-offs that several packages share."""

EXPOSURE_THRESHOLD = 0.25  # a residue is exposed from this RSA
PROBE_RADIUS = 1.4  # Å

# BMRSA's length classes, in residues: shorter chains are short, longer ones long.
MEDIUM_LENGTH_RANGE = (150, 300)
