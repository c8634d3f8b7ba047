"""Dates in PDB-style headers, and the rule for two-digit years."""

import re
from datetime import date

_MONTHS = b"JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
_DATE = re.compile(rb"(\d\d)-([A-Z]{3})-(\d\d)")


def expand_year(year: int) -> int:
    """A two-digit year from 70 is 19xx, since the PDB opened in 1971; a lower one is 20xx."""
    return year if year >= 100 else year + (1900 if year >= 70 else 2000)


def parse_header_date(text: bytes) -> date | None:
    """The deposition date on the HEADER line, which must follow a newline in `text`."""
    line_start = text.find(b"\nHEADER")
    match = _DATE.search(text, line_start + 40, line_start + 70) if line_start >= 0 else None
    if not match:
        return None
    try:
        return date(expand_year(int(match[3])), _MONTHS.index(match[2]) + 1, int(match[1]))
    except ValueError:
        return None
