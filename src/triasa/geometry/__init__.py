"""Area and secondary structure: arrays in, arrays out."""
