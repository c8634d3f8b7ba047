"""Packing sequences into batches, and running the batches on worker threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from triasa.prediction.esm.backend import Backend


def pack_batches[Item](
    items: Iterable[Item], max_residue_count: int, get_length: Callable[[Item], int]
) -> list[list[Item]]:
    """Split `items`, in order, into batches of at most `max_residue_count` residues, or of a single item."""
    batches: list[list[Item]] = []
    residue_count = 0
    for item in items:
        residue_count += get_length(item)
        if not batches or residue_count > max_residue_count:
            batches.append([])
            residue_count = get_length(item)
        batches[-1].append(item)
    return batches


def map_batches[Result](
    process_batch: Callable[[list[str]], Sequence[Result]], sequences: Iterable[str], backend: Backend
) -> Iterator[tuple[str, Result]]:
    """Yield each distinct sequence with its result, longest first.

    Each thread takes its own batch, which scales better than dividing every matrix product among threads.
    """
    sorted_sequences = sorted(dict.fromkeys(sequences), key=len, reverse=True)
    residues_per_thread = -(-sum(map(len, sorted_sequences)) // backend.thread_count)
    batches = pack_batches(sorted_sequences, min(backend.batch_residue_count, residues_per_thread), len)
    worker_count = max(1, min(backend.thread_count, len(batches)))
    with backend.limit_threads(backend.thread_count // worker_count):
        executor = ThreadPoolExecutor(worker_count)
        try:
            for batch, results in zip(batches, executor.map(process_batch, batches), strict=True):
                yield from zip(batch, results, strict=True)
        finally:
            executor.shutdown(cancel_futures=True)
