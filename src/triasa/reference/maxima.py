"""`Reference`: the maximum area of every context, and the conversion between area and RSA."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triasa.core import resources
from triasa.core.arguments import PathLike
from triasa.core.contexts import ABSENT, UNKNOWN, compute_context_codes, encode_sequence, get_context_names
from triasa.core.errors import InputError, UsageError
from triasa.core.scales import NACCESS_SCALE, SCALES
from triasa.files.outputs import RELEASE_MANIFEST, is_duckdb_file
from triasa.reference.release import Release
from triasa.reference.sources import (
    CENTRAL_CODES,
    NEXT_CODES,
    PREVIOUS_CODES,
    convert_columns,
    create_esa_maxima,
    expand_to_contexts,
    label_areas,
    read_bundled_table,
    read_database_reference,
    read_highest_possible_areas,
)

if TYPE_CHECKING:
    import pandas as pd

_SCALES = SCALES | {"naccess": NACCESS_SCALE}
_EARLIER_RELEASES = {"hoa@2027.1": "hoa-2027.1.csv.gz"}  # the values of releases that were once bundled
NAMES = ("hoa", "hpa", *_SCALES, *_EARLIER_RELEASES)


class Reference:
    """The maximum areas that RSA is a fraction of.

    Parameters
    ----------
    source
        "hoa" for the bundled release; "hpa" for the highest possible areas; the name of a published scale,
        such as "tien"; "hoa@2027.1" for the release of triasa 0.1.0; or the path of a release directory, of
        a triasa database, or of a table with `max_asa` by `context` or by `aa`.
    override
        Maximum areas in Å² for single contexts or residues, as such a table or as a mapping.

    Raises
    ------
    TriasaError
        If `source` is neither a known name nor a valid file.
    """

    name: str
    values: NDArray[np.float64]  # Å² by context code; NaN where there is none
    sources: NDArray[np.object_]  # by context code: where each value comes from

    def __init__(
        self, source: PathLike | Reference = "hoa", override: PathLike | Mapping[str, float] | None = None
    ) -> None:
        self.version: str | None = None
        self.files: list[Path] = []  # those that it was read from
        if isinstance(source, Reference):
            self.name, self.version, self.files = source.name, source.version, list(source.files)
            self.values, self.sources = source.values.copy(), source.sources.copy()
        elif isinstance(source, str) and source.lower() in NAMES:
            self._load_name(source.lower())
        else:
            self.name = os.fspath(source)
            self._load_path(Path(source))
        if override is not None:
            self._apply_table(override, "override")

    def _load_name(self, name: str) -> None:
        self.name = name
        if name == "hoa":
            self._load_path(resources.BUNDLED_RELEASE)
        elif name in _EARLIER_RELEASES:
            self.name, self.version = name.split("@")
            self.values, self.sources = read_bundled_table(_EARLIER_RELEASES[name])
        else:
            areas = read_highest_possible_areas() if name == "hpa" else expand_to_contexts(_SCALES[name])
            self.values, self.sources = label_areas(areas, name)

    def _load_path(self, path: Path) -> None:
        if not path.exists():
            raise UsageError(
                f"reference {str(path)!r} is not a file or directory, and not one of {', '.join(NAMES)}"
            )
        if path.is_dir() or path.name == RELEASE_MANIFEST:
            release = Release(path if path.is_dir() else path.parent)
            self.version, self.files = release.version, list(release.directory.iterdir())
            self.values, self.sources = convert_columns(release.read_columns("reference.tsv"))
        elif path.suffix == ".duckdb" or is_duckdb_file(path):
            self.files = [path]
            self.values, self.sources = read_database_reference(path)
        else:
            self.values, self.sources = create_esa_maxima()
            self._apply_table(path, "table")

    def _apply_table(self, table: PathLike | Mapping[str, float], source: str) -> None:
        from triasa.formats.tables.maxima import convert_mapping_to_maxima, read_maxima

        if isinstance(table, Mapping):
            maxima = convert_mapping_to_maxima(table)
        else:
            maxima = read_maxima(Path(table), every_residue=source == "table")
            self.files.append(Path(table))
        values = np.where(
            np.isnan(maxima.by_context), expand_to_contexts(maxima.by_residue), maxima.by_context
        )
        self.values = np.where(np.isnan(values), self.values, values)
        self.sources[~np.isnan(values)] = source

    @property
    def label(self) -> str:
        """The name and version, as a methods section should give them."""
        label = f"{self.name} {self.version}" if self.version else self.name
        return f"{label} with overrides" if (self.sources == "override").any() else label

    @property
    def needs_context(self) -> bool:
        """Whether a residue's maximum depends on its neighbours."""
        without_neighbours = self.values[(PREVIOUS_CODES == ABSENT) & (NEXT_CODES == ABSENT)][CENTRAL_CODES]
        return not np.array_equal(self.values, without_neighbours, equal_nan=True)

    def __repr__(self) -> str:
        return f"Reference({self.label!r})"

    def __getitem__(self, context: str) -> float:
        """The maximum area in Å² of a context such as "QSG" or "Gln-Ser-Gly"."""
        return float(self.max_asa(contexts=[context])[0])

    def table(self) -> pd.DataFrame:
        """List the 8,820 contexts.

        Returns
        -------
        pandas.DataFrame
            `context`, `max_asa` (Å²) and `source`, sorted by context.
        """
        import pandas as pd

        frame = pd.DataFrame({"context": get_context_names(), "max_asa": self.values, "source": self.sources})
        is_standard = (CENTRAL_CODES < UNKNOWN) & (PREVIOUS_CODES != UNKNOWN) & (NEXT_CODES != UNKNOWN)
        return frame[is_standard].sort_values("context", ignore_index=True)

    def max_asa(self, sequence: Any = None, *, contexts: Any = None) -> NDArray[np.float64]:
        """Look up the maximum area of each residue of a chain, or of each context.

        Parameters
        ----------
        sequence
            One unbroken chain, as a string, a list of letters, or a Biopython Seq or SeqRecord.
        contexts
            Contexts such as "QSG" or "Gln-Ser-Gly", instead of `sequence`.

        Returns
        -------
        numpy.ndarray
            Areas in Å²; NaN for a non-standard residue.

        Raises
        ------
        TriasaError
            If both or neither are given, or one has a symbol that is not a residue.
        """
        if (sequence is None) == (contexts is None):
            raise UsageError("exactly one of sequence and contexts must be given")
        return self.values[_encode_chain(sequence) if contexts is None else _encode_contexts(contexts)]

    def to_rsa(self, asa: ArrayLike, sequence: Any = None, *, contexts: Any = None) -> NDArray[np.float64]:
        """Divide areas by their maxima.

        Parameters
        ----------
        asa
            Areas in Å². The last axis runs along the residues.
        sequence, contexts
            As for `max_asa`.

        Returns
        -------
        numpy.ndarray
            RSA as fractions, never clipped.

        Raises
        ------
        TriasaError
            If the numbers of areas and residues differ.
        """
        maxima = self.max_asa(sequence, contexts=contexts)
        return _validate_values("asa", asa, len(maxima)) / maxima

    def to_asa(self, rsa: ArrayLike, sequence: Any = None, *, contexts: Any = None) -> NDArray[np.float64]:
        """Multiply RSA values by their maxima.

        Parameters
        ----------
        rsa
            Fractions. The last axis runs along the residues.
        sequence, contexts
            As for `max_asa`.

        Returns
        -------
        numpy.ndarray
            Areas in Å².

        Raises
        ------
        TriasaError
            If the numbers of values and residues differ.
        """
        maxima = self.max_asa(sequence, contexts=contexts)
        return _validate_values("rsa", rsa, len(maxima)) * maxima


def _validate_values(parameter: str, values: ArrayLike, residue_count: int) -> NDArray[np.float64]:
    array = np.atleast_1d(np.asarray(values, np.float64))
    if array.shape[-1] != residue_count:
        raise InputError(f"{parameter} has {array.shape[-1]:,} values for {residue_count:,} residues")
    return array


def _encode_chain(sequence: Any) -> NDArray[np.int16]:
    if isinstance(sequence, list | tuple | np.ndarray) or hasattr(sequence, "to_numpy"):
        if any(len(letter) != 1 for letter in sequence):
            raise InputError("sequence must consist of one-letter codes; pass tripeptides as contexts")
        sequence = "".join(sequence)
    text = "".join(str(getattr(sequence, "seq", sequence)).split()).rstrip("*")
    if text and not (text.isascii() and text.isalpha()):
        invalid = next(letter for letter in text if not (letter.isascii() and letter.isalpha()))
        raise InputError(f"sequence has {invalid!r}, which is not a residue")
    return compute_context_codes(encode_sequence(text))


def _encode_contexts(contexts: Any) -> NDArray[np.int16]:
    from triasa.formats.tables.residue_columns import parse_contexts  # imports Arrow

    return parse_contexts(contexts)
