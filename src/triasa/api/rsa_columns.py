"""The columns of `rsa`, which all measuring commands use: the reference applied to residue rows."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triasa.core.arguments import PathLike
from triasa.core.contexts import CONTEXT_CODE_COUNT, SYMBOLS, combine_symbols, get_context_names
from triasa.core.defaults import EXPOSURE_THRESHOLD, PROBE_RADIUS
from triasa.core.errors import UsageError
from triasa.core.records import SS_STATES
from triasa.core.residue_rows import LABEL_TYPE, encode_labels, wrap_floats
from triasa.measurement.options import DEFAULT_OPTIONS, MeasurementOptions, parse_choices
from triasa.reference import Reference
from triasa.reference.sources import get_side_chain_maxima

RSA_WINDOW_LENGTH = 25  # residues

_FLOAT = pa.float64()
_BASE_COLUMNS = {
    "entry_id": LABEL_TYPE,
    "chain": LABEL_TYPE,
    "resnum": pa.int32(),
    "icode": LABEL_TYPE,
    "aa": LABEL_TYPE,
    "context": LABEL_TYPE,
    "ss": LABEL_TYPE,
    "asa": _FLOAT,
    "max_asa": _FLOAT,
    "source": LABEL_TYPE,
    "rsa": _FLOAT,
    "complete": pa.bool_(),
}
INCLUDE_GROUPS = {
    "side_chain": dict.fromkeys(["side_chain_asa", "backbone_asa", "side_chain_rsa"], _FLOAT),
    "polarity": dict.fromkeys(["polar_asa", "apolar_asa"], _FLOAT),
    "torsions": dict.fromkeys(["phi", "psi"], _FLOAT),
    "confidence": dict.fromkeys(["b_factor", "plddt"], _FLOAT),
    "burial": {"exposed": pa.int8(), "rsa_window": _FLOAT},
    "ids": {"resname": pa.string(), "label_chain": pa.string(), "label_seq_id": pa.int32()},
}
# A reference applies by default only to areas measured with its own radii and a 1.4 Å probe.
_DEFAULT_REFERENCES = {"dssp": "hoa", "naccess": "naccess"}


class RsaColumns:
    """`reference` is None, and RSA empty, when none is named and none suits the radii and probe."""

    def __init__(
        self,
        options: MeasurementOptions = DEFAULT_OPTIONS,
        reference: PathLike | Reference | None = None,
        override: PathLike | Mapping[str, float] | None = None,
        include: str | Iterable[str] | None = None,
        threshold: float = EXPOSURE_THRESHOLD,
    ) -> None:
        if not 0 <= threshold <= 1:
            raise UsageError(f"threshold must be a fraction in [0, 1], got {threshold:g}")
        self.threshold = threshold
        self.include = parse_choices("include", include, [*INCLUDE_GROUPS])
        self.included_names = [name for group in self.include for name in INCLUDE_GROUPS[group]]
        self.schema = pa.schema(
            _BASE_COLUMNS
            | {name: kind for group in self.include for name, kind in INCLUDE_GROUPS[group].items()}
        )
        radii = options.radii if options.probe_radius == PROBE_RADIUS else ""
        reference = _DEFAULT_REFERENCES.get(radii) if reference is None else reference
        if reference is None and override is not None:
            raise UsageError(f"override needs a reference, and {options} has no default one")
        self.reference = None if reference is None else Reference(reference, override)
        self.label = self.reference.label if self.reference else None
        self.input_paths = [str(path) for path in self.reference.files] if self.reference else []
        # By context code.
        self.max_asa = self.reference.values if self.reference else np.full(CONTEXT_CODE_COUNT, np.nan)
        sources = self.reference.sources if self.reference else [None] * CONTEXT_CODE_COUNT
        self._sources = pa.array(sources, pa.string()).dictionary_encode()
        self._context_names = pa.array(get_context_names())
        self._side_chain_max_asa = get_side_chain_maxima(radii) if "side_chain" in self.include else None

    def format_rows(self, rows: pa.Table) -> pa.RecordBatch:
        """Convert whole entries from `MeasurementRun.measure_residues` or `build_entry_rows` to `schema`."""
        [batch] = rows.combine_chunks().to_batches()
        contexts = combine_symbols(*(batch[name].to_numpy() for name in ("prev_aa", "aa", "next_aa")))
        max_asa = self.max_asa[contexts]
        rsa = batch["asa"].to_numpy() / max_asa
        columns = dict(zip(batch.schema.names, batch.columns, strict=True)) | {
            "aa": encode_labels(batch["aa"], list(SYMBOLS)),
            "context": encode_labels(contexts, self._context_names),
            "ss": encode_labels(batch["ss"], list(SS_STATES)),
            "max_asa": wrap_floats(max_asa),
            "source": self._sources.take(contexts),
            "rsa": wrap_floats(rsa),
        }
        if self._side_chain_max_asa is not None and "side_chain_asa" in columns:
            side_chain_asa = batch["side_chain_asa"].to_numpy(zero_copy_only=False)
            columns["side_chain_rsa"] = wrap_floats(side_chain_asa / self._side_chain_max_asa[contexts])
        if "burial" in self.include:
            columns["exposed"] = pa.array(rsa >= self.threshold, mask=np.isnan(rsa))
            columns["rsa_window"] = wrap_floats(_compute_window_means(rsa, _find_chain_starts(batch)))
        empty = pa.nulls(len(batch))  # DSSP files and tables have no atoms
        return pa.record_batch(
            [columns.get(f.name, empty).cast(f.type) for f in self.schema], schema=self.schema
        )


def _find_chain_starts(batch: pa.RecordBatch) -> NDArray[np.bool_]:
    keys = np.stack([batch[name].indices.to_numpy() for name in ("entry_id", "chain")])
    return np.diff(keys, prepend=-1).any(axis=0) | (batch["position"].to_numpy() == 1)


def _compute_window_means(values: NDArray[np.float64], is_start: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The mean of the values that are not NaN in a centred window, which ends at the ends of the chain."""
    half_length = RSA_WINDOW_LENGTH // 2
    indices = np.arange(len(values)) + half_length * np.cumsum(is_start)  # leaves a gap before each chain
    padded = np.zeros((2, indices[-1] + half_length + 1))
    padded[:, indices] = np.nan_to_num(values), ~np.isnan(values)
    sums, counts = (np.convolve(row, np.ones(RSA_WINDOW_LENGTH), "same")[indices] for row in padded)
    return (sums / np.where(counts > 0, counts, np.nan)).round(6)
