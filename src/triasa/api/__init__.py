"""The public functions and `Database`."""
