"""Maps a function over batches of files, in order and in bounded memory. A crash fails only one file."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Self

from triasa.batch.executors import connect_to_scheduler, create_local_executor, is_fork_safe
from triasa.batch.measurement import estimate_cost, group_into_batches
from triasa.core.errors import UsageError
from triasa.files.discovery import InputFile, expand_archive

if TYPE_CHECKING:
    import distributed

CRASH_MESSAGE = "the worker process crashed while reading this file"

_MAX_PENDING_BATCHES_PER_WORKER = 8
# Costs are in the unit of estimate_cost.
_MAX_PENDING_COST_PER_WORKER = 1 << 27
_MIN_COST_TO_FORK = 1 << 22
_MIN_COST_TO_SPAWN = 1 << 27  # about as much work as starting a new interpreter

type Batch = list[InputFile]


def _estimate_batch_cost(batch: Batch) -> int:
    return sum(map(estimate_cost, batch))


class WorkerPool[Result]:
    """A context manager that iterates over `function(batch)` for each batch, in order.

    Workers start on entering the context. They are forked if the process has a single thread at that time,
    and spawned otherwise, which is slower. A single file, or less work than starting workers would take, is
    processed in the calling process during iteration.

    Parameters
    ----------
    function
        A picklable function with a picklable result.
    batches
        Consumed lazily. A batch that crashes its worker is split, and so gives several results.
    jobs
        The number of local workers; by default, one for each core.
    scheduler
        The address of a Dask scheduler to use instead of local workers.
    on_crash
        Returns the result for a file that crashed its worker, given that file with `error` set. By default
        `function` is called with it in this process, where `InputFile.read` raises InputError.
    suspend_threads
        Returns a context manager that stops the caller's threads while local workers start.
    """

    def __init__(
        self,
        function: Callable[[Batch], Result],
        batches: Iterable[Batch],
        jobs: int | None = None,
        scheduler: str | None = None,
        *,
        on_crash: Callable[[InputFile], Result] | None = None,
        suspend_threads: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, got {jobs}")
        self._function = function
        self._batches = iter(batches)
        self._worker_count = jobs or os.process_cpu_count() or 1
        self._scheduler = scheduler
        self._on_crash = on_crash or (lambda file: function([file]))
        self._suspend_threads = suspend_threads
        self._executor: Executor | None = None  # None while batches run in the calling process
        self._client: distributed.Client | None = None
        self._crash_error: type[Exception] = BrokenExecutor
        self._pending: deque[tuple[Batch, Future[Result], Executor | None]] = deque()
        self._pending_cost = 0
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        try:
            if self._scheduler:
                self._start_cluster_executor(self._scheduler)
            else:
                self._start_local_executor()
            if self._executor:
                self._fill_queue()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._exit_stack:
            for _batch, future, _executor in self._pending:
                future.cancel()
            if self._executor:
                self._executor.shutdown(wait=not self._client)

    def __iter__(self) -> Iterator[Result]:
        if self._executor is None:
            yield from map(self._function, self._batches)
        while self._pending:
            batch, future, executor = self._pending.popleft()
            self._pending_cost -= _estimate_batch_cost(batch)
            try:
                result = future.result()
            except self._crash_error:
                # A crash fails every pending batch of a local pool, so each is retried to find the cause.
                if executor is self._executor:
                    self._restart_executor()
                yield from self._retry_in_isolation(batch)
            else:
                self._fill_queue()
                yield result
            if not self._pending:
                self._fill_queue()

    def _start_cluster_executor(self, address: str) -> None:
        self._client = self._exit_stack.enter_context(connect_to_scheduler(address))
        from distributed import KilledWorker

        self._crash_error = KilledWorker
        self._executor = self._client.get_executor(pure=False)

    def _peek_batches(self, min_count: int, min_cost: int = 0) -> list[Batch]:
        """Return the first batches, up to both minima if there are enough, without consuming them."""
        batches = list(islice(self._batches, min_count))
        cost = sum(map(_estimate_batch_cost, batches))
        while cost < min_cost and (batch := next(self._batches, None)) is not None:
            batches.append(batch)
            cost += _estimate_batch_cost(batch)
        self._batches = chain(batches, self._batches)
        return batches

    def _is_small_input(self, max_cost: int) -> bool:
        files = list(chain.from_iterable(self._peek_batches(2, max_cost)))
        return (len(files) == 1 and not files[0].is_archive) or _estimate_batch_cost(files) < max_cost

    def _start_local_executor(self) -> None:
        if self._is_small_input(_MIN_COST_TO_FORK):
            return
        self._worker_count = len(self._peek_batches(self._worker_count))
        with self._suspend_threads():
            if is_fork_safe():
                self._start_workers()
                return
        if not self._is_small_input(_MIN_COST_TO_SPAWN):
            self._start_workers()

    def _start_workers(self) -> None:
        self._executor = create_local_executor(self._worker_count)
        for batch in islice(self._batches, self._worker_count):
            self._enqueue_batch(batch)

    def _restart_executor(self) -> None:
        if self._executor and not self._client:
            self._executor.shutdown()
            self._executor = create_local_executor(self._worker_count)

    def _submit_batch(self, batch: Batch) -> Future[Result]:
        assert self._executor
        try:
            return self._executor.submit(self._function, batch)
        except BrokenExecutor as error:
            failed_future: Future[Result] = Future()
            failed_future.set_exception(error)
            return failed_future

    def _enqueue_batch(self, batch: Batch) -> None:
        self._pending.append((batch, self._submit_batch(batch), self._executor))
        self._pending_cost += _estimate_batch_cost(batch)

    def _fill_queue(self) -> None:
        worker_count = max(sum(self._client.nthreads().values()), 1) if self._client else self._worker_count
        while len(self._pending) <= worker_count or (
            len(self._pending) < worker_count * _MAX_PENDING_BATCHES_PER_WORKER
            and self._pending_cost < worker_count * _MAX_PENDING_COST_PER_WORKER
        ):
            if (batch := next(self._batches, None)) is None:
                return
            self._enqueue_batch(batch)

    def _retry_in_isolation(self, batch: Batch) -> Iterator[Result]:
        """Run `batch` while no other batch runs. If it crashes, run each of its files, then each member."""
        for _batch, future, _executor in self._pending:
            future.exception()  # blocks until the future is done
        try:
            yield self._submit_batch(batch).result()
            return
        except self._crash_error:
            self._restart_executor()
        if len(batch) > 1:
            for file in batch:  # not a bisection: every crash costs the start of a new pool
                yield from self._retry_in_isolation([file])
        elif batch[0].is_archive and not batch[0].error:
            for members in group_into_batches(expand_archive(batch[0])):
                yield from self._retry_in_isolation(members)
        else:
            yield self._on_crash(replace(batch[0], data=None, error=CRASH_MESSAGE))
