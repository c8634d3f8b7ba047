"""Random valid files give the atoms that gemmi reads."""

import random

import gemmi
import pytest

from compare_with_gemmi import find_differences
from support.structure_atoms import list_atoms, list_expected_atoms, read_text
from support.structures import Atom, format_mmcif, format_pdb
from triasa.core.elements import ATOMIC_NUMBERS
from triasa.formats.structure.gemmi_export import read_gemmi_structure


def generate_atoms(generator, chain_ids, atom_names):
    atoms = []
    for chain in generator.sample(chain_ids, generator.randint(1, 3)):
        for number in generator.sample(range(-999, 9999), generator.randint(1, 8)):
            residue, code = (
                generator.choice(["ALA", "MSE", "DA", "U", "LIG"]),
                generator.choice(["", "", "B"]),
            )
            is_hetero = generator.random() < 0.3
            for name in generator.sample(atom_names, generator.randint(1, 5)):
                xyz = tuple(generator.uniform(-0.9, 9) * 10 ** generator.randint(-1, 3) for _ in range(3))
                altloc, element = generator.choice(["", "", "A", "2"]), generator.choice(list(ATOMIC_NUMBERS))
                atoms.append(Atom(name, residue, chain, number, xyz, code, altloc, is_hetero, element))
    return atoms


def format_random_syntax(text, generator):
    """Shuffle the columns of the loop, and vary its quoting, whitespace and comments."""
    table = gemmi.cif.read_string(text)[0].find_mmcif_category("_atom_site.")
    order = generator.sample(range(table.width()), table.width())
    tokens = [table.tags[column] for column in order]
    for row in table:
        for column in order:
            value, tag = row[column], table.tags[column]
            if tag.endswith(("atom_id", "comp_id", "asym_id")) and generator.random() < 0.3:
                value = generator.choice(['"{}"', "'{}'", "\n;{}\n;"]).format(gemmi.cif.as_string(value))
            tokens.append(value)
    separators = [" "] * 20 + ["\n", "\t", "\r\n", " " * 70, " # it's _a.b ; loop_\n"]
    return "data_test\nloop_" + "".join(generator.choice(separators) + token for token in tokens)


@pytest.mark.parametrize("seed", range(40))
def test_random_pdb_file(seed):
    atoms = generate_atoms(random.Random(seed), ["A", "a", "1", "Z"], ["N", "CA", "O5'", "HD21", "1HB", "C*"])
    text = format_pdb(atoms)
    assert find_differences(text.encode(), "pdb") == (len(atoms), [])
    assert list_atoms(read_text(text)) == list_expected_atoms(atoms)


@pytest.mark.parametrize("seed", range(60))
def test_random_mmcif_file(seed):
    generator = random.Random(seed)
    chain_ids = ["A", "a", "1", "A_2", "A#", "A;", "chain-with-a-long-id", "X" * 70]
    atoms = generate_atoms(generator, chain_ids, ["N", "CA", "O5'", "H5''", "loop_", "_C", "#1"])
    text = format_random_syntax(format_mmcif(atoms), generator)
    assert find_differences(text.encode(), "mmcif") == (len(atoms), [])
    assert list_atoms(read_text(text, "mmcif")) == list_expected_atoms(atoms)


def test_comparison_detects_a_difference():
    text = format_pdb([Atom("CA", "ALA", chain, 1, (0, 0, 0)) for chain in "AB"]).replace(
        "\nATOM", "\nEND\nATOM"
    )
    assert find_differences(text.encode(), "pdb")[1]


@pytest.mark.parametrize("separator", ["\n", "\nEND\n"])
def test_gemmi_export_has_the_same_atoms(separator):
    atoms = [
        Atom("CA", "ALA", "A", 1, (1, 2, 3), "B", "A"),
        Atom("CA", "ALA", "A", 1, (1, 2, 4), "B", "B"),
        Atom("ZN", "ZN", "B", 2, (5, 6, 7), hetero=True, element="ZN"),
    ]
    data = format_pdb(atoms).replace("\nHETATM", separator + "HETATM").encode()
    exported = read_gemmi_structure(data, "pdb")
    assert [(site.atom.altloc, site.atom.element.name) for site in exported[0].all()] == [
        ("A", "C"),
        ("B", "C"),
        ("\0", "Zn"),
    ]
    assert list_atoms(read_text(exported.make_pdb_string())) == list_expected_atoms(atoms)
