import pytest
from gemmi import cif

import corpus
import mkdssp_oracle
from compare_with_mkdssp import render_classic, split_output
from geometry import folds
from support.residue_rows import convert_to_binary_cif
from support.structures import HELIX, build_peptide, format_mmcif, format_pdb
from triasa.core.dssp_options import DsspOptions
from triasa.formats.structure.reader import detect_format, read_structure
from triasa.measurement.dssp import REQUIRED_DETAILS, render_dssp

FOLDS = folds.build_folds()
HELIX_ATOMS = build_peptide("ACDEFGHIKL", "LONG", first=11, angles=HELIX)


def render_block(data, **options):
    data = data.encode() if isinstance(data, str) else data
    structure = read_structure(data, detect_format(data), REQUIRED_DETAILS)
    return cif.read_string(render_dssp(structure, DsspOptions("mmcif", **options))[0]).sole_block()


def read_rows(block, category, items):
    return [" ".join(row) for row in block.find(f"_{category}.", items.split())]


@pytest.mark.parametrize("name", ["three strands", "hairpin bulge", "random chain 0"])
def test_summary_has_the_values_of_the_classic_format(name):
    lines = [line for line in split_output(render_classic(FOLDS[name].encode()))[1] if line[13] != "!"]
    items = (
        "secondary_structure helix_pp helix_3_10 helix_alpha helix_pi bend chirality ladder_1 ladder_2 sheet"
    )
    block = render_block(FOLDS[name])
    assert read_rows(block, "dssp_struct_summary", items) == [
        " ".join((line[16:25] + line[33]).upper().replace(" ", ".")) for line in lines
    ]
    assert read_rows(block, "dssp_struct_summary", "kappa alpha phi psi") == [
        " ".join(line[start : start + 6].strip() for start in range(91, 115, 6)).replace("360.0", ".")
        for line in lines
    ]
    areas = list(map(float, read_rows(block, "dssp_struct_summary", "accessibility")))
    assert areas == pytest.approx([int(line[34:38]) for line in lines], abs=0.55)


@pytest.mark.parametrize("convert", [str, convert_to_binary_cif], ids=["mmcif", "bcif"])
def test_ranges_have_the_label_and_author_ids_of_the_input(convert):
    block = render_block(convert(format_mmcif(HELIX_ATOMS, resolution=1.5)))
    label_items = "id beg_label_asym_id beg_label_seq_id end_label_seq_id"
    assert read_rows(block, "struct_conf", label_items) == ["HELX_RH_AL_P1 L0 2 9"]
    assert read_rows(block, "struct_conf", "beg_auth_asym_id beg_auth_seq_id end_auth_comp_id") == [
        "LONG 12 LYS"
    ]
    assert block.find_value("_refine.ls_d_res_high") == "1.5"
    assert len(block.find_values("_atom_site.id")) == len(HELIX_ATOMS)


def test_pdb_input_gets_label_ids_and_sheets():
    block = render_block(FOLDS["three strands"])
    assert read_rows(block, "struct_sheet", "id number_strands") == ["A 3"]
    assert read_rows(
        block, "struct_sheet_range", "id beg_auth_asym_id beg_label_seq_id end_label_seq_id"
    ) == [
        "A A 2 5",
        "B B 2 5",
        "C C 2 5",
    ]


def test_options_select_the_categories():
    block = render_block(format_mmcif(HELIX_ATOMS), write_other=True, dssp_categories=False)
    assert read_rows(block, "struct_conf", "id") == ["OTHER1", "HELX_RH_AL_P1", "OTHER2"]
    assert not any(name.startswith("_dssp") for name in block.get_mmcif_category_names())
    block = render_block(format_mmcif(HELIX_ATOMS), accessibility=False)
    assert read_rows(block, "dssp_struct_summary", "accessibility") == ["."] * 10


def test_annotating_twice_replaces_the_annotation():
    first = render_block(format_mmcif(HELIX_ATOMS), write_other=True)
    second = render_block(first.as_string())
    assert read_rows(second, "struct_conf", "id") == ["HELX_RH_AL_P1"]
    assert len(second.find_values("_dssp_struct_summary.phi")) == 10
    assert read_rows(second, "software", "name pdbx_ordinal") == ["triasa 1", "triasa 2"]


def test_single_residue_without_secondary_structure_gives_valid_mmcif():
    block = render_block(format_pdb(build_peptide("G")))
    assert read_rows(block, "dssp_struct_summary", "label_comp_id secondary_structure phi") == ["GLY . ."]
    assert read_rows(block, "struct_conf", "id") == []


def test_labels_continue_past_z():
    atoms = [
        atom
        for index in range(28)
        for strand in range(2)
        for atom in build_peptide(
            "AVAV",
            f"C{index}_{strand}",
            angles=(-119, 113),
            shift=(-0.627 * strand, 2.855 * strand, 30 * index - 3.807 * strand),
        )
    ]
    assert read_rows(render_block(format_mmcif(atoms)), "struct_sheet", "id")[24:] == ["Y", "Z", "AA", "AB"]


@pytest.mark.external
@pytest.mark.shared
@pytest.mark.parametrize("min_pp_stretch", [2, 3])
@pytest.mark.parametrize("file_name", ["1GBT.cif", "4ZHL.cif"])
def test_categories_equal_those_of_mkdssp(file_name, min_pp_stretch):
    text = mkdssp_oracle.make_one_conformer_copy(corpus.get_format_directory() / file_name)
    options = ["--output-format=mmcif", f"--min-pp-stretch={min_pp_stretch}"]
    expected = cif.read_string(mkdssp_oracle.run_mkdssp(text, *options)).sole_block()
    actual = render_block(text, min_pp_stretch=min_pp_stretch, accessibility=False)
    for category in "struct_conf", "struct_sheet_range", "dssp_struct_summary", "dssp_struct_bridge_pairs":
        actual_columns, expected_columns = (
            block.get_mmcif_category(f"_{category}") for block in (actual, expected)
        )
        assert len(actual_columns) >= 16
        for item, values in actual_columns.items():
            assert [value or None for value in values] == [
                value or None for value in expected_columns[item]
            ], item
