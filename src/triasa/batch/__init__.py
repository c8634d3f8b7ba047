"""Files to rows on worker processes. No database."""
