"""The entries and residues that readers and measurements return, whatever the format."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

SS_STATES = "BCEGHIPST"  # DSSP's letters, with C for loop
NO_SS = 255
X_RAY = "X-RAY DIFFRACTION"
PREDICTED = "PREDICTED"


@dataclass(slots=True)
class Header:
    """A file's metadata; None where the file does not state a value."""

    method: str | None = None  # wwPDB's upper-case term, several joined by "; ", or PREDICTED
    resolution: float | None = None  # Å
    r_factor: float | None = None
    deposited: date | None = None
    program: str | None = None  # the program that measured the areas


@dataclass(slots=True)
class Residues:
    """Measured residues in file order, as arrays of shape (n,)."""

    chain: NDArray[np.str_]  # the author's id; "" when blank
    resnum: NDArray[np.int32]
    icode: NDArray[np.str_]  # "" when there is none
    aa: NDArray[np.uint8]  # index into contexts.SYMBOLS
    bonded: NDArray[np.bool_]  # a peptide bond joins it to the previous row
    asa: NDArray[np.float64]  # Å²
    ss: NDArray[np.uint8]  # index into SS_STATES, or NO_SS
    phi: NDArray[np.float64]  # degrees; NaN where undefined
    psi: NDArray[np.float64]
    complete: NDArray[np.int8]  # has all its heavy atoms: 1, 0, or -1 where the file cannot show it
    binds_dna: NDArray[np.int8]  # 1, 0, or -1 where the file cannot show it
    asa_alone: NDArray[np.float64] | None = None  # Å², in its chain alone; None or NaN if not measured
    symmetry_copy: NDArray[np.bool_] | None = None  # in a second or later copy of a chain; None for none
    included_columns: dict[str, NDArray[Any]] = field(default_factory=dict)  # see measurement.columns


@dataclass(slots=True)
class Entry:
    """One entry of one file."""

    name: str  # from the file's name, or from a table's entry_id column
    format: str  # one of core.entry_ids.FORMATS' values
    checksum: str  # SHA-256 of the decompressed file, or of a table's rows for this entry
    header: Header | None = None  # None when the checksum was already known and the file was not parsed
    n_residues: int = 0
    omitted_residue_count: int = 0  # polymer residues without a full backbone
    options: str = ""  # str(MeasurementOptions); "" for the defaults and for precomputed areas
    measurement_version: int = 0  # 0 for precomputed areas
    standard_options: bool = True  # MeasurementOptions.gives_observations
