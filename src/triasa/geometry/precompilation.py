"""Compiling kernels on two cores, in the first run after an installation."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np

from triasa.core.compilation import notify_on_compile
from triasa.geometry.area import compute_atom_areas
from triasa.geometry.secondary_structure import assign_secondary_structure


@contextmanager
def compile_concurrently(on_compile: Callable[[], None] | None) -> Iterator[None]:
    """`notify_on_compile` for a block that reads and measures a structure.

    If the block has to compile, a child process compiles the geometry kernels into the cache while the
    block compiles its reader. The block never waits: it compiles whatever is not cached in time.
    """
    with ExitStack() as stack:

        def start_compiling() -> None:
            if on_compile:
                on_compile()
            _start_child_process(stack)
            if gc.isenabled():  # the compiler creates many long-lived objects
                gc.disable()
                stack.callback(gc.enable)

        with notify_on_compile(start_compiling):
            yield


def _start_child_process(stack: ExitStack) -> None:
    # In an application that embeds Python, sys.executable is the application.
    if (os.process_cpu_count() or 1) < 2 or not Path(sys.executable).name.lower().startswith("python"):
        return
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        stack.enter_context(process)
        stack.callback(process.terminate)


def _compile_geometry_kernels() -> None:
    gc.disable()
    sys.modules["scipy"] = None  # type: ignore[assignment]  # Numba imports it only to look for BLAS
    backbone = np.eye(4, 3, dtype=np.float32)[None]
    compute_atom_areas(backbone[0], np.ones(4, np.float32))
    assign_secondary_structure(backbone, np.zeros(1, bool), np.zeros(1, bool))


if __name__ == "__main__":
    _compile_geometry_kernels()
