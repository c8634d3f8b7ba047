"""One module per command. Each parses its arguments, calls `triasa.api` and prints."""
