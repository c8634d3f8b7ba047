"""The HTML report of a database's statistics."""
