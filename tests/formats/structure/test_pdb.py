"""Records, chains and models of PDB files."""

import numpy as np
import pytest

from support.structure_atoms import (
    list_atoms,
    list_expected_atoms,
    list_residue_keys,
    read_error_message,
    read_text,
)
from support.structures import HELIX, Atom, build_peptide, format_mmcif, format_pdb, format_pdb_records
from triasa.core.structure import ALTERNATE, HETERO, MALFORMED, NON_POLYMER, UNRESOLVED, Details

ATOMS = build_peptide("MHCE", angles=HELIX)
RECORDS = format_pdb_records(ATOMS)
WATER = format_pdb_records([Atom("O", "HOH", "A", 200, (9, 9, 9), hetero=True)])
FULL_HEADER = "HEADER    PEPTIDE\nSEQRES   1 A    4  MET HIS CYS GLU\n"


def format_chain(sequence="AG", chain="A", *, first=1, height=0, segment=""):
    records = format_pdb_records(build_peptide(sequence, chain, first=first, shift=(0, 0, height)))
    return replace_columns(records, 72, segment.ljust(4))


def replace_columns(records, start, field):
    return "".join(f"{line[:start]}{field}{line[start + len(field) :]}\n" for line in records.splitlines())


def read_keys(text, **options):
    return " ".join(list_residue_keys(read_text(text, **options)))


@pytest.mark.parametrize(
    "text",
    [
        RECORDS.replace("\n", "\r\n"),
        RECORDS.replace("\n", "\r"),
        "\ufeff" + RECORDS,
        RECORDS.rstrip(),
        "".join(line[:54] + "\n" for line in RECORDS.splitlines()),
        "MODEL        1\n" + RECORDS,
        FULL_HEADER + RECORDS + "TER\nATOM_PAIR 0.5\nmodel 1\ntotal_score -12.5\n",
        FULL_HEADER + RECORDS + "END\nREMARK written by a script\n",
        RECORDS + "ANISOU 9999  O   HOH A 200     2406   1892   1614    198    519   -328\n",
    ],
    ids=range(9),
)
def test_variants_of_the_text_give_the_same_atoms(text):
    structure = read_text(text)
    assert list_atoms(structure) == list_expected_atoms(ATOMS)
    assert structure.model_count == 1


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (["  -2 ", "  -1 ", "   0 ", "   0A"], "A-2 A-1 A0 A0A"),
        (["9999 ", "10000", "10001"], "A9999 A10000 A10001"),
        (["9999 ", "   0 ", "   1 "], "A9999 A10000 A10001"),
        (["9999 ", "2710 ", "2719 ", "271a ", "2720 "], "A9999 A10000 A10009 A10010 A10016"),
        (["2709 ", "2710 ", "2711 "], "A2709 A2710 A2711"),
        (["9999 ", "A000 ", "A00F ", "A00G ", "A010 "], "A9999 A10000 A10015 A10016 A10036"),
        (["A00F ", "A010 ", "A020 "], "A10015 A10016 A10032"),
        (["ZZZZ ", "a000 "], "A1223055 A1223056"),
    ],
)
def test_residue_number_notations(fields, expected):
    residues = [replace_columns(format_chain("G", height=9 * i), 22, field) for i, field in enumerate(fields)]
    assert read_keys("".join(residues)) == expected


def test_numbers_do_not_wrap_into_the_next_chain():
    assert read_keys(format_chain("G", first=9999) + format_chain("G", "B", first=0, height=9)) == "A9999 B0"


@pytest.mark.parametrize(
    ("columns_17_to_22", "residue_name", "chain_id", "flags"),
    [
        (" HISDA", "HISD", "A", 0),
        (" NALA ", "NALA", "", 0),
        (" TIP3W", "TIP3", "W", 0),
        ("GLUP A", "GLUP", "A", 0),
        ("DISU A", "DISU", "A", 0),
        ("CALA A", "ALA", "A", ALTERNATE),
        (" ALAAB", "ALA", "AB", 0),
        ("B DAAB", "DA", "AB", ALTERNATE),
    ],
)
def test_four_letter_names_and_two_letter_chain_ids(columns_17_to_22, residue_name, chain_id, flags):
    structure = read_text(replace_columns(format_chain("G"), 16, columns_17_to_22))
    assert {atom[1:3] for atom in list_atoms(structure)} == {(residue_name, chain_id)}
    assert set(structure.topology.atoms.flags) == {flags}


def test_line_numbers_of_old_entries_are_not_elements():
    text = "HEADER".ljust(62) + "1ABC      1ABC   1\n" + replace_columns(RECORDS, 72, "1ABCH   ") + "END\n"
    assert not read_text(text).topology.atoms.element.any()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (format_chain(chain="") + "TER\n" + replace_columns(WATER, 21, " "), "1 2"),
        (format_chain(chain="", segment="1ABC"), "1 2"),
        (format_chain(chain="") + "TER\n" + format_chain(chain="", first=3, height=9), "A1 A2 B3 B4"),
        (format_chain(chain="", first=2) + format_chain(chain="", height=9), "A2 A3 B1 B2"),
        (format_chain() + "TER\n" + format_chain(height=9), "A1 A2 A-21 A-22"),
        (format_chain() + "TER\n" + format_chain(first=7, height=9), "A1 A2 A7 A8"),
        (format_chain(first=7) + format_chain(height=9), "A7 A8 A1 A2"),
        (format_chain() + "END\n" + format_chain(chain="B", height=9), "A1 A2 B1 B2"),
        (format_chain() + "END\n" + format_chain("WW", height=9), "A1 A2 A-21 A-22"),
        (format_chain(chain="", segment="X") + format_chain(chain="", height=9, segment="Y"), "X1 X2 Y1 Y2"),
        (
            format_chain(chain="P", segment="X") + format_chain(chain="P", height=9, segment="Y"),
            "X1 X2 Y1 Y2",
        ),
        (format_chain(segment="X") + format_chain(first=7, height=9, segment="Y"), "A1 A2 A7 A8"),
    ],
    ids=range(12),
)
def test_chain_ids(text, expected):
    assert read_keys(text) == expected


@pytest.mark.parametrize(("format", "write"), [("pdb", format_pdb), ("mmcif", format_mmcif)])
@pytest.mark.parametrize(
    ("numbers", "expected"), [([1, 2, 2, 2], "A1 A2 A2A A2B"), ([1, 2, 1, 2], "A1 A2 A1A A2A")]
)
def test_repeated_numbers_in_a_bonded_chain_get_insertion_codes(format, write, numbers, expected):
    atoms = build_peptide("AGGW")
    structure = read_text(write([atom._replace(resnum=numbers[atom.resnum - 1]) for atom in atoms]), format)
    keys = [f"{chain}{number}{code}" for _, _, chain, number, code, _ in list_atoms(structure)]
    assert keys == [expected.split()[atom.resnum - 1] for atom in atoms]


@pytest.mark.parametrize("separator", ["", "TER\n"])
@pytest.mark.parametrize("chain", ["A", ""])
def test_overlapping_frames_without_a_separator(chain, separator):
    text = format_chain("AGSK", chain) + separator + format_chain("AGSK", chain, height=0.8)
    assert "overlap" in read_error_message(text)


def test_duplicate_residue_at_the_same_coordinates_is_a_conformer():
    repeated = format_chain("A", height=0.2)
    flags = read_text(format_chain("AGSK") + repeated).topology.atoms.flags
    assert flags.tolist() == [0] * 24 + [ALTERNATE] * 5


@pytest.mark.parametrize(
    "template",
    ["MODEL        1\n{}ENDMDL\n", "MODEL 1\n{}", "{}ENDMDL\n", "{}END\n", "MODEL 1\n{}ENDMDL\nEND\n"],
)
def test_frames(template):
    text = "".join(
        f"CRYST1   {10 + index}.000   20.000   30.000  90.00  90.00  90.00\n"
        + template.format(format_chain(height=index))
        for index in range(3)
    )
    first, every = read_text(text), read_text(text, details=Details.ALL_MODELS)
    assert (first.model_count, every.model_count, len(first.coordinates), len(first.boxes)) == (3, 3, 1, 1)
    assert every.coordinates[:, 0, 2].tolist() == [0, 1, 2]
    np.testing.assert_allclose(every.boxes, [np.diag([10 + index, 20, 30]) for index in range(3)])


def test_frames_with_end_between_their_chains():
    frames = [
        format_chain(height=z) + "END\n" + format_chain("W", "B", height=9 + z) + "END\n" for z in (0, 1)
    ]
    structure = read_text("".join(frames), details=Details.ALL_MODELS)
    assert list_residue_keys(structure) == ["A1", "A2", "B1"]
    assert structure.coordinates[:, [0, 9], 2].tolist() == [[0, 9], [1, 10]]


def test_frames_may_differ_in_solvent():
    assert read_text(RECORDS + WATER + "END\n" + RECORDS + "END\n").model_count == 2


@pytest.mark.parametrize(
    ("second", "message"),
    [(RECORDS + WATER, "model 2 has 34 atoms"), (RECORDS.replace(" SG ", " OG "), "atom 24")],
)
def test_all_models_must_have_the_same_atoms(second, message):
    text = RECORDS + "ENDMDL\n" + second
    assert read_text(text).model_count == 2
    assert message in read_error_message(text, details=Details.ALL_MODELS)


def test_models_of_an_assembly_file_are_copies():
    models = [format_chain("G"), format_chain("G", height=9) + format_chain("G", "B"), format_chain("G")]
    structure = read_text("".join(f"MODEL 1\n{model}ENDMDL\n" for model in models), copies_as_models=True)
    assert (structure.topology.chain_ids, structure.model_count) == (["A", "A-2", "B", "A-3"], 1)


def test_ligands_follow_the_last_ter_of_their_chain():
    modified = format_pdb_records([atom._replace(hetero=True) for atom in build_peptide("G", first=5)])
    free_amino_acid = format_chain("G", first=100, height=20)
    text = format_chain("G") + "TER\n" + modified + "TER\n" + free_amino_acid + WATER + "TER\n"
    expected = [0] * 4 + [HETERO] * 4 + [NON_POLYMER] * 4 + [NON_POLYMER | HETERO]
    assert read_text(text).topology.atoms.flags.tolist() == expected


@pytest.mark.parametrize("start", [30, 38, 46])
@pytest.mark.parametrize("field", ["********", "", "12,345", "12.3x5", "5  23.45", "1.2.3", "-", "4-1.5"])
def test_invalid_coordinate(field, start):
    invalid_water, invalid_protein = (
        replace_columns(text, start, field.rjust(8)) for text in (WATER, RECORDS)
    )
    assert read_error_message(WATER + invalid_protein).startswith("line 2 has")
    structure = read_text(RECORDS + invalid_water)
    assert structure.topology.atoms.flags[-1] == HETERO | MALFORMED
    assert np.isnan(structure.coordinates[0, -1]).all()


@pytest.mark.parametrize("field", ["     nan", "    -NaN"])
def test_nan_coordinates_are_unresolved(field):
    assert set(read_text(replace_columns(RECORDS, 38, field)).topology.atoms.flags) == {UNRESOLVED}


@pytest.mark.parametrize(
    "field", ["0.5     ", "      .5", "   +.500", "000.5000", "      5.", "      -5", "  1.5e-1"]
)
def test_other_notations_of_a_coordinate(field):
    assert read_text(replace_columns(WATER, 38, field)).coordinates[0, 0, 1] == np.float32(field)


@pytest.mark.parametrize("shift", [-2, -1, 1, 2, 3])
def test_shifted_protein_columns(shift):
    lines = [
        line[:6] + " " * shift + line[6 + max(-shift, 0) :] for line in RECORDS.splitlines(keepends=True)
    ]
    assert "shifted" in read_error_message("".join(lines))


def test_file_cut_off_inside_a_record():
    for length in range(1, 78):
        assert "cut off" in read_error_message(RECORDS[: 81 * 20 + length])


@pytest.mark.parametrize("text", [FULL_HEADER, FULL_HEADER + RECORDS, FULL_HEADER + RECORDS + "ANISOU  33\n"])
def test_archive_file_cut_off_between_records(text):
    assert "cut off" in read_error_message(text)


def test_short_record_is_reported_with_its_line_number():
    lines = RECORDS.splitlines()
    lines[11] = lines[11][:40]
    assert read_error_message("\n".join(lines)).startswith("line 12 has")
