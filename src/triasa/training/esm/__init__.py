"""Training a head on the ESM-2 encoder. This package requires PyTorch."""
