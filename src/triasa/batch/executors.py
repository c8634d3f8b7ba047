"""The executors on which batches run: local workers, or a Dask cluster."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from triasa.core.errors import TriasaError, summarise_error

if TYPE_CHECKING:
    import distributed

_PARENT_POLL_SECONDS = 0.5
_SCHEDULER_TIMEOUT_SECONDS = 10
_MALLOC_THRESHOLD_BYTES = 30 << 20

# Forked workers find a function here by its id, so that it is not pickled with every task.
_inherited_functions: dict[int, Callable[[Any], Any]] = {}


def is_fork_safe() -> bool:
    """Whether this process has a single OS thread, so that a forked child cannot inherit a held lock."""
    return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1


def _initialise_worker(parent_pid: int) -> None:
    gc.freeze()  # never finalise objects inherited from the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # Freeing a block raises glibc's mmap threshold to its size, so later batches reuse heap memory.
    bytes(_MALLOC_THRESHOLD_BYTES)

    def exit_with_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _create_forked_executor(worker_count: int) -> Executor:
    """Forked workers start in milliseconds, with the modules and kernels loaded."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork")
    return ProcessPoolExecutor(worker_count, context, _initialise_worker, (os.getpid(),))


def create_local_executor(worker_count: int) -> Executor:
    """Create a process pool. Submit to it before starting any thread: that is when it forks."""
    if is_fork_safe():
        return _create_forked_executor(worker_count)

    import loky  # unlike multiprocessing's spawned workers, loky's do not run the user's script again

    return loky.ProcessPoolExecutor(
        worker_count,
        initializer=_initialise_worker,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )


def _call_inherited_function(key: int, task: Any) -> Any:
    return _inherited_functions[key](task)


def map_in_parallel[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], worker_count: int | None
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order and in bounded memory.

    The workers are forked processes if that is safe. Otherwise they are threads, which wait for the GIL
    between kernels but start much faster than spawned processes.
    """
    tasks, worker_count = iter(tasks), worker_count or os.process_cpu_count() or 1
    first_results = list(map(function, islice(tasks, 1)))  # loads the kernels, which workers then inherit
    if worker_count == 1:
        yield from chain(first_results, map(function, tasks))
        return
    key = id(function)
    _inherited_functions[key] = function
    try:
        with (_create_forked_executor if is_fork_safe() else ThreadPoolExecutor)(worker_count) as executor:
            results = executor.map(partial(_call_inherited_function, key), tasks, buffersize=4 * worker_count)
            yield from chain(first_results, results)
    except BrokenExecutor:
        raise TriasaError("a worker process crashed; it may have run out of memory") from None
    finally:
        del _inherited_functions[key]


def connect_to_scheduler(address: str) -> distributed.Client:
    try:
        import distributed
    except ImportError:
        raise TriasaError("scheduler requires Dask; install triasa with its `cluster` extra") from None
    try:
        return distributed.Client(address, timeout=_SCHEDULER_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TriasaError(
            f"{address}: cannot connect to a Dask scheduler: {summarise_error(error)}"
        ) from None
