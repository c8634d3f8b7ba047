"""Non-redundant training sets."""
