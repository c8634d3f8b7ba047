"""scripts/tripeptide_areas.py against `triasa.rsa` on files that contain only the tripeptide."""

import numpy as np
import pytest

import triasa
from support.structures import HELIX, STRAND, build_peptide, format_pdb
from triasa.core.contexts import SYMBOLS
from triasa.formats.structure.reader import read_structure
from triasa.measurement.selection import select_atoms
from tripeptide_areas import measure_isolated

SEQUENCE = "AWKGPLYS"


@pytest.mark.parametrize("has_previous", [True, False])
@pytest.mark.parametrize("has_next", [True, False])
def test_measure_isolated_matches_rsa_of_extracted_residues(write_file, has_previous, has_next):
    atoms = build_peptide(SEQUENCE, angles=[HELIX] * 3 + [STRAND] * 2 + [HELIX] * 3)
    structure = read_structure(format_pdb(atoms).encode(), "pdb")
    selection, centres = select_atoms(structure), np.arange(1, len(SEQUENCE) - 1)
    coordinates = selection.take_coordinates(structure.coordinates[0])
    samples = measure_isolated(selection, coordinates, centres, has_previous, has_next)

    for resnum, actual in zip(centres + 1, samples.itertuples(), strict=True):
        fragment = [atom for atom in atoms if resnum - has_previous <= atom.resnum <= resnum + has_next]
        if not has_next:
            [nitrogen] = (atom for atom in atoms if (atom.resnum, atom.name) == (resnum + 1, "N"))
            fragment.append(fragment[-1]._replace(name="OXT", xyz=nitrogen.xyz))
        rows = triasa.rsa(write_file("fragment.pdb", format_pdb(fragment)), include="side_chain")
        expected = rows.set_index("resnum").loc[resnum]
        assert SYMBOLS[actual.prev_aa] + SYMBOLS[actual.aa] + SYMBOLS[actual.next_aa] == expected.context
        # One surface point is about 0.3 Å².
        assert (actual.asa, actual.side_chain_asa) == pytest.approx(
            (expected.asa, expected.side_chain_asa), abs=0.4
        )
