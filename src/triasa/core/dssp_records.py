"""Everything that DSSP output reports about a structure, independent of the output format."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from triasa.core.residue_names import PackedNames

MAX_BOND_ENERGY = -500  # cal/mol; a hydrogen bond has a lower energy

# Columns of `Annotation.angles` and of `Annotation.flags`, in the order of the classic format.
ANGLE_NAMES = ("TCO", "kappa", "alpha", "phi", "psi")
FLAG_NAMES = ("helix_pp", "helix_3_10", "helix_alpha", "helix_pi", "bend", "chirality")

Integers = NDArray[np.int64]


class Ladders(NamedTuple):
    """Arrays of shape (ladders,)."""

    direction: Integers  # 1 for parallel, -1 for antiparallel
    bridge_count: Integers
    bond_count: Integers  # hydrogen bonds, as DSSP estimates them from the ladder's length
    sheet: Integers  # from 0


class Annotation(NamedTuple):
    """What DSSP derives from the backbone of n residues. An index of -1 means none."""

    states: NDArray[np.uint8]  # (n,): indices into SS_STATES
    flags: NDArray[np.uint8]  # (n, 6): ASCII, blank where unset
    angles: NDArray[np.float64]  # (n, 5): degrees, except the cosine TCO; NaN where undefined
    bond_partners: (
        Integers  # (n, 4): the best acceptor, the best donor, the second acceptor, the second donor
    )
    bond_energies: Integers  # (n, 4): cal/mol
    bridge_partners: Integers  # (n, 2): residue indices
    bridge_ladders: Integers  # (n, 2): indices into `ladders`
    sheets: Integers  # (n,)
    ladders: Ladders  # sorted by sheet


class DsspResidues(NamedTuple):
    """The n measured residues of one structure, in file order."""

    chain: NDArray[np.str_]  # the author's id; "" when blank
    resnum: NDArray[np.int32]
    icode: NDArray[np.str_]
    residue_name: PackedNames
    bonded: NDArray[np.bool_]  # a peptide bond joins it to the previous residue
    ca_coordinates: NDArray[np.float32]  # (n, 3) in Å
    asa: NDArray[np.float64] | None  # Å²; None if areas were not requested
    disulfides: list[tuple[int, int]]  # residue indices, in the order of the file's records
    annotation: Annotation

    def number_disulfides(self) -> Integers:
        """Each residue's disulfide, from 1; 0 for none. As in mkdssp, a bond to itself has no number."""
        numbers = np.zeros(len(self.resnum), np.int64)
        for number, pair in enumerate((pair for pair in self.disulfides if pair[0] != pair[1]), 1):
            numbers[list(pair)] = number
        return numbers
