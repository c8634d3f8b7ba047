"""Process-wide settings and error handling of the executables."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from triasa.cli.messages import print_message
from triasa.core.errors import TriasaError, UsageError, summarise_error
from triasa.files.atomic import install_termination_handler


def configure_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads spin and slow the workers
    # Workers are forked, which is several times faster than spawning, only while the process has one thread.
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")
    install_termination_handler()
    gc.set_threshold(50_000, 20, 100)  # imports allocate many objects and little garbage


def run_program(program: Callable[[], object]) -> None:
    """Run an executable's main function, and skip the interpreter's teardown of every module (0.2 s)."""
    statuses: list[int] = []

    @atexit.register  # the first to be registered runs last, after every other exit handler
    def exit_immediately() -> None:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            for status in statuses:
                os._exit(status)

    configure_process()
    try:
        program()
    except SystemExit as request:
        if isinstance(request.code, int):
            statuses.append(request.code)
        raise
    statuses.append(0)


class _PandasBlocker:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _disable_pandas_probe() -> None:
    """Arrow's first conversion imports pandas (0.2 s) only to test a type. It caches a failed import."""
    import pyarrow as pa

    sys.meta_path.insert(0, _PandasBlocker)
    pa.array([])
    sys.meta_path.remove(_PandasBlocker)


def format_error(error: BaseException) -> str:
    prefix = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
    return f"error: {prefix}{'out of memory' if isinstance(error, MemoryError) else summarise_error(error)}"


def report_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that an expected error prints one line and sets the exit status."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        _disable_pandas_probe()
        try:
            command(**arguments)
        except BrokenPipeError:  # the downstream process closed stdout
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (TriasaError, OSError, MemoryError) as error:
            print_message(format_error(error))
            raise SystemExit(2 if isinstance(error, UsageError) else 1) from None

    return run
