"""File discovery, compression, archives, atomic writes and HTTP."""
