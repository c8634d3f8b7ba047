"""Messages and progress bars, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from triasa.core.arguments import ProgressCallback, ignore_progress

_REFRESH_SECONDS = 0.1


def print_message(message: str) -> None:
    print(message, file=sys.stderr)


def print_compile_notice() -> None:
    print_message("Compiling the kernels. This takes a few seconds, and happens only once.")


@contextmanager
def show_progress(description: str) -> Iterator[ProgressCallback]:
    """A callback that draws a bar if stderr is a terminal. It starts no thread, so workers can be forked."""
    if not sys.stderr.isatty():
        yield ignore_progress
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=None)
        refreshed_at = 0.0

        def update_bar(done_count: int, total_count: int | None) -> None:
            nonlocal refreshed_at
            if (now := time.monotonic()) - refreshed_at >= _REFRESH_SECONDS:
                refreshed_at = now
                bar.update(task, completed=done_count, total=total_count, refresh=True)

        yield update_bar
