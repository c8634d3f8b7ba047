"""Bytes to arrays and back, one package per family of file formats."""
