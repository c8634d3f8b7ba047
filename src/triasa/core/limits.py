"""The largest inputs accepted. Each is well above anything in the PDB or UniProt."""

MAX_FILE_BYTES = 1 << 30  # decompressed; the largest mmCIF entries are about 0.5 GiB
MAX_ATOMS = 10_000_000  # in the first model
MAX_ASSEMBLY_ATOMS = 30_000_000  # the capsid 1m4x has 16 million
MAX_COORDINATE = 100_000.0  # Å from the origin
MAX_ARCHIVE_DEPTH = 3  # archives within archives
MAX_TABLE_ROWS = 20_000_000  # in one residue table that is ingested
MAX_SEQUENCE_LENGTH = 100_000  # titin has about 35,000 residues
