"""Creating and comparing releases."""
