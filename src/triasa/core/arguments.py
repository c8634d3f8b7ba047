"""Argument types that the public functions share."""

import os
from collections.abc import Callable
from typing import Any

PathLike = str | os.PathLike[str]
ProgressCallback = Callable[[int, int | None], None]  # the count done, and the total if it is known


def ignore_progress(done_count: int, total_count: int | None) -> None:
    """The progress callback that does nothing."""


def as_list(items: Any) -> list[Any]:
    """None, one name or path, or several, as a list."""
    return [] if items is None else [items] if isinstance(items, str | os.PathLike) else list(items)
