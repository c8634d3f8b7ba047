"""`triasa.measure_atoms`: the area of each atom."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from triasa.api.measuring import ErrorCallback, MeasurementRun, raise_input_error
from triasa.core.arguments import ProgressCallback, ignore_progress
from triasa.core.defaults import PROBE_RADIUS
from triasa.core.residue_rows import encode_labels
from triasa.measurement.atom_rows import ATOM_SCHEMA, tabulate_atoms
from triasa.measurement.options import MeasurementOptions, split_list_option
from triasa.measurement.pipeline import get_required_details

if TYPE_CHECKING:
    import pandas as pd

_MIN_BATCH_ROWS = 1 << 16  # text formatting has a fixed cost per batch


def generate_atom_batches(
    run: MeasurementRun, chains: str | Iterable[str] | None
) -> Iterator[pa.RecordBatch]:
    tabulate = partial(tabulate_atoms, options=run.options, chains=split_list_option(chains) or None)
    batches: list[pa.RecordBatch] = []
    for entry_id, batch in run.map_structures(tabulate, get_required_details()):
        entry_ids = encode_labels(np.zeros(len(batch), np.int32), [entry_id])
        batches.append(batch.add_column(0, "entry_id", entry_ids))
        if sum(map(len, batches)) >= _MIN_BATCH_ROWS:
            yield pa.concat_batches(batches)
            batches = []
    if batches:
        yield pa.concat_batches(batches)


def measure_atoms(
    inputs: Any,
    *,
    chains: str | Iterable[str] | None = None,
    assembly: str | int | None = None,
    shield: str | Iterable[str] | None = None,
    radii: str = "dssp",
    probe_radius: float = PROBE_RADIUS,
    jobs: int | None = None,
    on_error: ErrorCallback = raise_input_error,
    progress: ProgressCallback = ignore_progress,
) -> pd.DataFrame:
    """Measure the accessible area of each heavy atom of the protein.

    Parameters
    ----------
    inputs
        Structures, as for `rsa`. DSSP files have no atoms.
    chains, assembly, shield, radii, probe_radius, jobs, on_error, progress
        As for `rsa`.

    Returns
    -------
    pandas.DataFrame
        One row per atom: `entry_id`, `chain`, `resnum`, `icode`, `aa`, `resname`, `atom`, `element`,
        `radius` (Å) and `asa` (Å²). `attrs` is as for `rsa`.

    Raises
    ------
    TriasaError
        If an argument is invalid, or an input cannot be measured and `on_error` is not given.
    """
    options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
    run = MeasurementRun(inputs, options, jobs=jobs, on_error=on_error, progress=progress)
    return run.create_dataframe(pa.Table.from_batches(generate_atom_batches(run, chains), ATOM_SCHEMA))
