"""The atom_site category of mmCIF and BinaryCIF files."""

import numpy as np
import pytest

from support.residue_rows import convert_to_binary_cif
from support.structure_atoms import list_atoms, list_expected_atoms, read_error_message, read_text
from support.structures import build_peptide, format_mmcif
from triasa.core.errors import InputError
from triasa.core.structure import MALFORMED, NO_LABEL_SEQ_ID, NON_POLYMER, UNRESOLVED, Details
from triasa.formats.structure import cif_binary
from triasa.formats.structure.reader import read_cif_block, read_structure

ATOMS = build_peptide("MHCE")
TEXT = format_mmcif(ATOMS, method="SOLUTION NMR")
MINIMAL_ITEMS = "label_atom_id label_comp_id label_seq_id Cartn_x Cartn_y Cartn_z"


def format_loop(rows, extra_items=""):
    tags = "".join(f"_atom_site.{item}\n" for item in f"{MINIMAL_ITEMS} {extra_items}".split())
    return f"data_test\nloop_\n{tags}{rows}\n"


def read_in_format(text, format, details=Details.NONE):
    return read_structure(convert_to_binary_cif(text) if format == "bcif" else text.encode(), format, details)


@pytest.mark.parametrize(
    "text",
    [
        TEXT.removesuffix("\n#\n"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", " "),
        TEXT.replace("_atom_site.", "  _ATOM_SITE.").replace("loop_", "LOOP_"),
        "data_other\n_cell.length_a 1\n" + TEXT + format_mmcif(build_peptide("W")),
        TEXT.replace("loop_", "_struct.title\n;\nloop_\n_atom_site.id\n;\n_a.b 'c _atom_site.id'\nloop_"),
        TEXT.replace("loop_", "# loop_ _atom_site.id\nloop_ # the atoms"),
    ],
    ids=range(7),
)
def test_variants_of_the_text_give_the_same_atoms(text):
    structure = read_text(text, "mmcif")
    assert list_atoms(structure) == list_expected_atoms(ATOMS)
    assert structure.header.method == "SOLUTION NMR"


def test_single_atom_as_pairs():
    pairs = zip(MINIMAL_ITEMS.split(), ["CA", "GLY", 7, 1, 2, 3], strict=True)
    text = "data_test\n" + "".join(f"_atom_site.{item} {value}\n" for item, value in pairs)
    assert list_atoms(read_text(text, "mmcif")) == [("CA", "GLY", "", 7, "", [1, 2, 3])]


def test_number_with_insertion_code_and_coordinate_with_uncertainty():
    text = format_loop("CA GLY 1 1.5(2) 2e1 -.5 15A\nCA GLY 2 9 9 9 ?", "auth_seq_id")
    assert [atom[3:] for atom in list_atoms(read_text(text, "mmcif"))] == [
        (15, "A", [1.5, 20, -0.5]),
        (2, "", [9, 9, 9]),
    ]


@pytest.mark.parametrize("format", ["mmcif", "bcif"])
def test_long_chain_ids_that_differ_in_the_last_letter(format):
    chain_ids = ["subunit-number-1", "subunit-number-2"]
    text = format_loop("\n".join(f"CA GLY 1 0 0 0 {chain}" for chain in chain_ids), "auth_asym_id")
    assert read_in_format(text, format).topology.chain_ids == chain_ids


@pytest.mark.parametrize(("value", "flags"), [("nan", UNRESOLVED), ("?", MALFORMED), ("1,5", MALFORMED)])
def test_coordinate_that_is_not_a_number(value, flags):
    structure = read_text(format_loop(f"N GLY 1 0 0 0\nCA GLY 1 0 {value} 0"), "mmcif")
    assert structure.topology.atoms.flags.tolist() == [0, flags]
    assert np.isnan(structure.coordinates[0, 1]).all()


@pytest.mark.parametrize("format", ["mmcif", "bcif"])
def test_entity_types_and_label_ids(format):
    rows = "CA GLY 1 0 0 0 1 A\nCA GLY . 9 0 0 2 B\nC1 NAG . 0 9 0 3 C\nCA PHE . 0 0 9 4 D"
    entities = "loop_\n_entity.id\n_entity.type\n1 polymer\n2 branched\n3 branched\n4 non-polymer\n"
    text = format_loop(rows, "label_entity_id label_asym_id") + entities
    topology = read_in_format(text, format, Details.LABEL_IDS).topology
    assert topology.atoms.flags.tolist() == [0, 0, NON_POLYMER, NON_POLYMER]
    assert topology.label_ids.chain_ids == ["A", "B", "C", "D"]
    assert topology.label_ids.seq_id.tolist() == [1] + [NO_LABEL_SEQ_ID] * 3


@pytest.mark.parametrize("format", ["mmcif", "bcif"])
def test_interleaved_models(format):
    rows = "N GLY 1 0 0 1 5\nN GLY 1 0 0 2 6\nCA GLY 1 0 0 3 5\nCA GLY 1 0 0 4 6"
    lengths = "".join(f"_cell.length_{axis} 10\n" for axis in "abc")
    angles = "_cell.angle_alpha 90\n_cell.angle_beta 90\n_cell.angle_gamma 120\n"
    text = format_loop(rows, "pdbx_PDB_model_num") + lengths + angles
    first, every = read_in_format(text, format), read_in_format(text, format, Details.ALL_MODELS)
    assert (first.model_count, first.coordinates[..., 2].tolist()) == (2, [[1, 3]])
    assert every.coordinates[..., 2].tolist() == [[1, 3], [2, 4]]
    np.testing.assert_allclose(every.boxes, [[[10, 0, 0], [-5, 8.660254, 0], [0, 0, 10]]] * 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[: TEXT.index("ATOM 20 ") + 20], "cut-off"),
        (TEXT[: TEXT.index("loop_")], "cut off"),
        (TEXT[: TEXT.index("ATOM 20 ")].replace("loop_", "# \nloop_"), "cut off"),
        (TEXT + "loop_\n_atom_type.symbol\n_atom_type.radius\nC 1.7\nN", "cut-off"),
        (TEXT + "_struct.title\n;A title", "cut-off"),
        (TEXT.replace(" 1.00 20.00 ", " 1.00 ", 1), "not a multiple of its 17 columns"),
        (TEXT.replace(" 20.00 ", " '20.00 ", 1), "a quote at line 21"),
        (TEXT.replace("Cartn_y", "fract_y"), "has no atom_site.Cartn_y"),
        (TEXT.replace("occupancy", "Cartn_y"), "duplicate tag"),
        (TEXT + TEXT.partition("NMR'")[2], "second atom_site"),
        (format_loop(""), "holds no atoms"),
    ],
    ids=range(11),
)
def test_damaged_file(text, message):
    assert message in read_error_message(text, "mmcif")


@pytest.mark.parametrize("format", ["mmcif", "bcif"])
def test_read_cif_block(format):
    data = convert_to_binary_cif(TEXT) if format == "bcif" else TEXT.encode()
    assert read_cif_block(data, format).get_mmcif_category_names() == ["_exptl.", "_atom_site."]
    block = read_cif_block(data, format, ["exptl", "absent"])
    assert block.get_mmcif_category_names() == ["_exptl."]
    assert block.get_mmcif_category("_exptl.") == {"method": ["SOLUTION NMR"]}


def test_binary_cif_that_declares_too_many_atoms_is_not_decoded():
    data = convert_to_binary_cif(TEXT)
    declaration = b"\xa7srcSize" + bytes([len(ATOMS)])  # in MessagePack
    assert declaration in data
    with pytest.raises(InputError, match="the limit"):
        read_structure(data.replace(declaration, b"\xa7srcSize\xce\x7f\xff\xff\xff"), "bcif")


def test_panic_in_the_binary_cif_decoder_is_an_input_error(monkeypatch):
    class PanicException(BaseException):
        pass

    def raise_panic(_):
        raise PanicException("index out of bounds")

    monkeypatch.setattr(cif_binary.BinaryCIFFile, "read", raise_panic)
    with pytest.raises(InputError, match="index out of bounds"):
        read_structure(b"\x81", "bcif")
