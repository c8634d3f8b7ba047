"""The quality filters of a data set."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from triasa.core.errors import UsageError
from triasa.core.quality_rules import find_entry_rejections
from triasa.datasets.chains import Chain
from triasa.datasets.exports import ENTRY_SCHEMA, cast_export, iterate_chains


@dataclass(frozen=True)
class Filters:
    """The fields are named after the options of `triasa dataset`, and are stored in dataset.json."""

    max_resolution: float = 2.5  # Å
    max_r_factor: float = 0.25
    min_length: int = 30
    max_length: int = 5_000
    min_complete: float = 0.9  # the minimum of ExportedChain.intact_fraction
    leave_out: frozenset[str] = frozenset()  # entry ids, or chain ids as ENTRY_CHAIN

    def __post_init__(self) -> None:
        if not self.max_resolution > 0:
            raise UsageError(f"max_resolution must be above 0, got {self.max_resolution:g}")
        if not 0 < self.max_r_factor <= 1:
            raise UsageError(f"max_r_factor must be in (0, 1], got {self.max_r_factor:g}")
        if not 0 <= self.min_complete <= 1:
            raise UsageError(f"min_complete must be in [0, 1], got {self.min_complete:g}")


class FilteredChains(NamedTuple):
    chains: list[Chain]  # in order of preference: lone chains first, then by resolution
    counts: dict[str, int]  # of the chains that failed each filter, passed, or passed with an unknown value
    filters: Filters


def filter_chains(residues: pa.Table, entries: pa.Table, filters: Filters) -> FilteredChains:
    """Apply the database's entry rules and `filters`. A value that an entry does not state passes."""
    entries = cast_export(entries, ENTRY_SCHEMA, "entries")
    # Without a `precomputed` column, this policy accepts unknown quality and rejects predicted models.
    entry_rejections = find_entry_rejections(entries, filters.max_resolution, count_unknown="precomputed")
    entry_by_id = {entry["entry_id"]: entry for entry in entries.to_pylist()}
    counts, unknown_counts = Counter({"chains": 0}), Counter[str]()
    ranked_chains = []
    for chain, intact_fraction, has_checked_atoms in iterate_chains(residues):
        counts["chains"] += 1
        entry = entry_by_id.get(chain.entry_id) or dict.fromkeys(ENTRY_SCHEMA.names)
        failures = {
            "left out by id": not filters.leave_out.isdisjoint((chain.entry_id, chain.id)),
            f"failed: {entry_rejections.get(chain.entry_id)}": chain.entry_id in entry_rejections,
            "failed: r_factor": (entry["r_factor"] or 0) > filters.max_r_factor,
            "failed: length": not filters.min_length <= len(chain.sequence) <= filters.max_length,
            "failed: completeness": intact_fraction < filters.min_complete,
            "failed: symmetry copy, or no valid area": np.isnan(chain.asa).all(),
        }
        if failure := next((name for name, has_failed in failures.items() if has_failed), None):
            counts[failure] += 1
            continue
        unknown_fields = (name for name in ("method", "resolution", "r_factor") if entry[name] is None)
        unknown_counts.update(f"passed with unknown {name}" for name in unknown_fields)
        unknown_counts["passed with unchecked atoms"] += not has_checked_atoms
        sort_key = (not chain.is_lone, entry["resolution"] or np.inf, -intact_fraction, chain.id)
        ranked_chains.append((sort_key, replace(chain, deposited=entry["deposited"])))
    chains = [chain for _, chain in sorted(ranked_chains, key=lambda item: item[0])]
    return FilteredChains(chains, {**counts, "passed": len(chains), **unknown_counts}, filters)
