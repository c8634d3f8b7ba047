"""Delimited text, Parquet and workbooks."""
