"""Figure code that several commands share."""
