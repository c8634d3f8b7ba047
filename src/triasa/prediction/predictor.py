"""A model with its source of profiles, reference and threshold."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import ThreadpoolController

from triasa.core.arguments import PathLike, ProgressCallback, ignore_progress
from triasa.core.arrays import Floats
from triasa.core.defaults import EXPOSURE_THRESHOLD
from triasa.core.errors import InputError, UsageError
from triasa.formats.sequence.records import ErrorCallback, Record, raise_error
from triasa.homology.profiles import ProfileSource
from triasa.prediction.model import Batch, Prediction, fill_missing_max_asa
from triasa.prediction.registry import get_default_model_name, load_model
from triasa.reference import Reference


class Predictor:
    """`reference` and `threshold` default to those of a two-state model, and otherwise to hoa and 0.25."""

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        reference: PathLike | Reference | None = None,
        threshold: float | None = None,
        profile_source: ProfileSource | None = None,
        encoder: PathLike | None = None,
        download_progress: ProgressCallback = ignore_progress,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"threshold must be a fraction in [0, 1], such as 0.25, got {threshold:g}")
        with_profiles = profile_source is not None
        model = get_default_model_name(with_profiles=with_profiles) if model is None else model
        self.model_name = str(model)
        self.model = load_model(
            model, with_profiles=with_profiles, download_progress=download_progress, encoder=encoder
        )
        self.profile_source = profile_source
        self.is_two_state = self.model.threshold is not None
        self.has_explicit_reference = reference is not None
        self.threshold = (self.model.threshold or EXPOSURE_THRESHOLD) if threshold is None else threshold
        self.max_asa = self.model.max_asa  # Å², by context code
        if self.has_explicit_reference or not self.is_two_state:
            self.max_asa = Reference("hoa" if reference is None else reference).values
        self.cutoff_asa = self.threshold * fill_missing_max_asa(self.max_asa)  # Å², by context code
        self._thread_pools = ThreadpoolController()

    @property
    def supports_cutoff(self) -> bool:
        """False for a two-state model that was trained with another threshold or reference."""
        return not self.is_two_state or (
            self.threshold == self.model.threshold
            and np.array_equal(self.max_asa, self.model.max_asa, equal_nan=True)
        )

    def describe_trained_cutoff(self) -> str:
        return f"RSA {self.model.threshold} on {self.model.reference_label}"

    def predict_batch(self, batch: Batch, cutoff_asa: Floats | None = None) -> Prediction:
        """`cutoff_asa` is per residue; by default it follows the contexts of unbroken chains."""
        with self._thread_pools.limit(limits=self.model.blas_thread_count, user_api="blas"):
            return self.model.predict(
                batch, self.cutoff_asa[batch.contexts] if cutoff_asa is None else cutoff_asa
            )

    def iterate_batches(
        self, records: Iterable[Record], on_error: ErrorCallback = raise_error
    ) -> Iterator[Batch]:
        """Group records in order into batches of bounded size. `on_error` receives each profile error."""
        for group in _group_records(records, self.model.batch_residue_count):
            pssms: list[Floats] = []
            if self.profile_source:
                group, pssms = _compute_profiles(self.profile_source, group, on_error)
            if group:
                ids, sequences = zip(*group, strict=True)
                yield Batch(ids, sequences, np.concatenate(pssms) if pssms else None)


def _group_records(records: Iterable[Record], min_residue_count: int) -> Iterator[list[Record]]:
    group: list[Record] = []
    residue_count = 0
    for record in records:
        group.append(record)
        residue_count += len(record[1])
        if residue_count >= min_residue_count:
            yield group
            group, residue_count = [], 0
    yield group


def _compute_profiles(
    profile_source: ProfileSource, records: list[Record], on_error: ErrorCallback
) -> tuple[list[Record], list[Floats]]:
    """Return the records that have a valid profile, and their PSSMs."""
    valid_records, pssms = [], []
    executor = ThreadPoolExecutor(os.process_cpu_count())
    try:
        futures = [executor.submit(profile_source, *record) for record in records]
        for record, future in zip(records, futures, strict=True):
            try:
                pssms.append(future.result())
                valid_records.append(record)
            except InputError as error:
                on_error(error)
    finally:
        executor.shutdown(cancel_futures=True)
    return valid_records, pssms
