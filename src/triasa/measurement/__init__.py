"""A `Structure` to residue rows: options, atom selection, assemblies, interfaces and ensembles."""
