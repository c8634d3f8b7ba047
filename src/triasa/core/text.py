"""Counts and lists as they appear in messages."""

from collections.abc import Sequence


def format_count(count: int, noun: str) -> str:
    plural = {"entry": "entries", "maximum": "maxima"}.get(noun, f"{noun}s")
    return f"{count:,} {noun if count == 1 else plural}"


def format_list(items: Sequence[str], limit: int = 40) -> str:
    """The first `limit` items, quoted."""
    return ", ".join(map(repr, items[:limit])) + (", ..." if len(items) > limit else "")
