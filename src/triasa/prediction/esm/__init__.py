"""The `esm` and `esm-fast` models: a trained head on the ESM-2 protein language model."""
