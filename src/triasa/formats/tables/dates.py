"""Dates as users and spreadsheets write them."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime

from dateutil import parser

from triasa.core.dates import expand_year
from triasa.formats.tables.cells import is_missing

_NUMERIC_DATE = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{2}|\d{4})\b.*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MIN_YEAR = 1950
_FORMAT_HINT = "write it as 2004-03-25"


class _ParserInfo(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return expand_year(year)


def _parse_with_dateutil(text: str, is_day_first: bool) -> date:
    try:
        # A part that `text` omits makes the results for the two defaults differ.
        first, second = (
            parser.parse(text, _ParserInfo(is_day_first), default=default, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except ValueError, OverflowError:
        raise ValueError(f"is not a date; {_FORMAT_HINT}") from None
    if first != second or first.year < _MIN_YEAR:
        raise ValueError(f"is not a complete date from {_MIN_YEAR} on; {_FORMAT_HINT}")
    return first


def create_date_parser(cells: Sequence[str]) -> Callable[[str], date | None]:
    """Return a parser for one column. All its `cells` together determine the order in 03/04/2005."""
    matches = [match for text in cells if (match := _NUMERIC_DATE.fullmatch(text))]
    is_day_first = any(int(match[1]) > 12 or match[2] == "." for match in matches)
    is_month_first = any(int(match[3]) > 12 for match in matches)

    def parse_date(text: str) -> date | None:
        if is_missing(text):
            return None
        if _ISO_DATE.fullmatch(text):
            try:
                return date.fromisoformat(text)
            except ValueError:
                raise ValueError("is not a date") from None
        match = _NUMERIC_DATE.fullmatch(text)
        if match and is_day_first == is_month_first and int(match[1]) != int(match[3]):
            raise ValueError(f"could have the day or the month first; {_FORMAT_HINT}")
        return _parse_with_dateutil(text, is_day_first if match else not re.match(r"\d{4}", text))

    return parse_date
