"""Parsed structures in forms that are easy to compare."""

import numpy as np
import pytest

from triasa.core.errors import InputError
from triasa.core.structure import Details
from triasa.formats.structure.reader import read_structure


def read_text(text, format="pdb", details=Details.NONE, **options):
    return read_structure(text.encode(), format, details, **options)


def read_error_message(text, format="pdb", details=Details.NONE):
    with pytest.raises(InputError) as caught:
        read_text(text, format, details)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def list_atoms(structure):
    """(name, residue name, chain id, residue number, insertion code, coordinates) of each atom."""
    atoms = structure.topology.atoms
    return list(
        zip(
            atoms.name.view("S8").astype(str).tolist(),
            atoms.residue_name.view("S8").astype(str).tolist(),
            np.array(structure.topology.chain_ids)[atoms.chain_index].tolist(),
            atoms.residue_number.tolist(),
            atoms.insertion_code.view("S1").astype(str).tolist(),
            structure.coordinates[0].astype(float).round(3).tolist(),
            strict=True,
        )
    )


def list_expected_atoms(atoms):
    """What `list_atoms` must give for a file written from support.structures.Atom values."""
    return [
        (atom.name, atom.residue, atom.chain, atom.resnum, atom.icode, [float(f"{x:.3f}") for x in atom.xyz])
        for atom in atoms
    ]


def list_residue_keys(structure):
    """The chain id, number and insertion code of each CA atom, joined as in A12B."""
    return [
        f"{chain}{number}{code}" for name, _, chain, number, code, _ in list_atoms(structure) if name == "CA"
    ]


def format_pqr(atoms, separator=" "):
    rows = [
        (
            "ATOM",
            serial,
            atom.name,
            atom.residue,
            atom.chain,
            f"{atom.resnum}{atom.icode}",
            *numbers,
            "-0.30 1.80",
        )
        for serial, atom in enumerate(atoms, 1)
        for numbers in [[f"{x:.3f}" for x in atom.xyz]]
    ]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def format_gro(atoms, box="3.0 4.0 5.0", decimal_count=4):
    lines = [
        f"{atom.resnum % 100_000:5}{atom.residue:5}{atom.name:>5}{serial % 100_000:5}"
        + "".join(f"{round(x, 3) / 10:{decimal_count + 5}.{decimal_count}f}" for x in atom.xyz)
        for serial, atom in enumerate(atoms, 1)
    ]
    return "\n".join(["title", f"{len(atoms):5}", *lines, box]) + "\n"
