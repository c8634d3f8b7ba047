from datetime import date

import numpy as np
import pytest

from compare_with_mkdssp import render_classic, split_output
from support.structures import HELIX, build_peptide, build_peptide_pdb, format_mmcif, format_pdb
from triasa.core.dssp_records import Annotation, DsspResidues, Ladders
from triasa.core.errors import InputError
from triasa.core.residue_names import pack_names
from triasa.formats.dssp.classic_writer import format_classic

LINE_FORMAT = "%5d%5d A A           %4d%4d %4d " + "%11s" * 4 + "%8.3f" + "%6.1f" * 4 + "%7.1f" * 3


def render_lines(text):
    return split_output(render_classic(text.encode()))


def build_random_residues(residue_count, seed):
    """Arbitrary values in every numeric field, many of them exactly between two printed values."""
    random = np.random.default_rng(seed)

    def draw_floats(limit, *shape):
        values = random.uniform(-limit, limit, (residue_count, *shape)).astype(np.float32)
        return np.where(random.random(values.shape) < 0.5, values, np.round(values * 16) / 16)

    bond_partners = random.integers(-1, residue_count, (residue_count, 4))
    annotation = Annotation(
        states=np.ones(residue_count, np.uint8),
        flags=np.full((residue_count, 6), ord(" "), np.uint8),
        angles=np.column_stack([draw_floats(1), draw_floats(180, 2), draw_floats(0.2, 2)]).astype(float),
        bond_partners=bond_partners,
        bond_energies=np.where(bond_partners < 0, 0, random.integers(-990, 0, (residue_count, 4)) * 10),
        bridge_partners=random.integers(0, residue_count, (residue_count, 2)),
        bridge_ladders=np.full((residue_count, 2), -1),
        sheets=np.full(residue_count, -1),
        ladders=Ladders(*np.zeros((4, 0), np.int64)),
    )
    return DsspResidues(
        chain=np.full(residue_count, "A"),
        resnum=random.integers(-9999, 100_000, residue_count, np.int32),
        icode=np.full(residue_count, ""),
        residue_name=pack_names(["ALA"] * residue_count),
        bonded=np.ones(residue_count, bool),
        ca_coordinates=draw_floats(999, 3),
        asa=abs(draw_floats(400)).astype(float),
        disulfides=[],
        annotation=annotation,
    )


def test_numbers_are_formatted_as_by_printf():
    residues = build_random_residues(10_100, seed=0)
    annotation = residues.annotation
    _, lines = split_output(format_classic(residues, []).decode())
    assert len(lines) == 10_100
    for index, line in enumerate(lines):
        bonds = [
            f"{partner - index},{energy / 1000:.1f}" if partner >= 0 else "0, 0.0"
            for partner, energy in zip(
                annotation.bond_partners[index], annotation.bond_energies[index], strict=True
            )
        ]
        assert line == LINE_FORMAT % (
            index + 1,
            residues.resnum[index],
            *(annotation.bridge_partners[index] + 1) % 10_000,
            residues.asa[index] + 0.5,
            *bonds,
            *annotation.angles[index],
            *residues.ca_coordinates[index],
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (format_mmcif(build_peptide("AG", "AB")), "chain id 'AB' .* limit of 1 character"),
        (format_mmcif(build_peptide("AG", first=99_999)), "residue number 100000 .* limit of 5 characters"),
        (format_mmcif(build_peptide("AG", first=-10_000)), "residue number -10000 .* limit of 5 characters"),
        (format_mmcif(build_peptide("AG", shift=(0, -12_000, 0))), "CA coordinate -12000.0 .* limit of 7"),
    ],
    ids=["chain", "high number", "low number", "coordinate"],
)
def test_value_too_wide_for_its_columns_points_to_mmcif(text, cause):
    with pytest.raises(InputError, match=f"{cause}.*write mmCIF"):
        render_lines(text)


def test_too_many_residues_point_to_mmcif():
    with pytest.raises(InputError, match=r"sequential number 100000 .*write mmCIF"):
        format_classic(build_random_residues(100_000, seed=1), [])


def test_coordinate_below_minus_999_does_not_shift_the_columns():
    _, lines = render_lines(format_mmcif(build_peptide("AG", shift=(-5000, 0, 0))))
    assert lines[0][115:] == "-4998.5    0.0    0.0"


def test_long_id_of_a_chain_without_protein_is_accepted():
    water = build_peptide("G", "WAT", shift=(30, 0, 0))[3]._replace(residue="HOH", hetero=True)
    _, lines = render_lines(format_mmcif([*build_peptide("AG"), water]))
    assert [line[11] for line in lines] == ["A", "A"]


def test_disulfides_get_lower_case_letters_in_record_order():
    # A 7 bonds to its own symmetry mate, and to a residue that is not in the file.
    pairs = [("A", 5, "B", 1), ("A", 7, "A", 7), ("A", 1, "A", 3), ("A", 7, "B", 99)]
    records = "".join(f"SSBOND   1 CYS {a} {i:4}    CYS {b} {j:4}\n" for a, i, b, j in pairs)
    atoms = build_peptide("CACACAC") + build_peptide("CA", "B", shift=(0, 0, 20))
    header, lines = render_lines(records + format_pdb(atoms))
    assert "".join(line[13:15].strip() for line in lines) == "bAbAaAC!*aA"
    assert header[6].startswith("    9  2  3  1  2 TOTAL NUMBER OF RESIDUES")


def test_only_the_twenty_standard_names_get_letters():
    _, lines = render_lines(
        build_peptide_pdb("AMHWY", angles=HELIX).replace("MET", "MSE").replace("HIS", "HIE")
    )
    assert "".join(line[13] for line in lines) == "AXXWY"


def test_header_copies_pdb_title_records():
    records = (
        f"HEADER    {'HYDROLASE':40}17-SEP-91   1XYZ\nCOMPND    MOL_ID: 1;\nCOMPND   2 MOLECULE: TRYPSIN\n"
        + "AUTHOR    J.MÜLLER,\n"
        + "AUTHOR   2 A.N.OTHER,\n" * 20
    )
    header, _ = render_lines((records + build_peptide_pdb("AG")).replace("\n", "\r\n"))
    assert "program DSSP, triasa " in header[0]
    assert [line[:-1].rstrip() for line in header[2:5]] == [
        f"HEADER    {'HYDROLASE':40}17-SEP-91   1XYZ",
        "COMPND    MOL_ID: 1; MOLECULE: TRYPSIN",
        "SOURCE",
    ]
    assert header[5].startswith("AUTHOR    J.M?LLER, A.N.OTHER, ")
    assert header[5].endswith("... .")
    assert {len(line) for line in header} == {128}


def test_header_summarises_mmcif_categories():
    categories = """
_entry.id 1XYZ
_struct_keywords.pdbx_keywords HYDROLASE
_entity.id 1
_entity.type polymer
_entity.pdbx_description
;beta
trypsin
;
_entity_src_nat.entity_id 1
_entity_src_nat.pdbx_organism_scientific 'Bos taurus'
loop_
_audit_author.name
'Other, A.N.'
Consortium
"""
    text = format_mmcif(build_peptide("AG"), deposited=date(2001, 9, 7)).replace("\n", categories, 1)
    header, _ = render_lines(text)
    assert [line[:-1].rstrip() for line in header[2:6]] == [
        f"HEADER    {'HYDROLASE':40}07-SEP-01   1XYZ",
        "COMPND    MOL_ID: 1; MOLECULE: beta trypsin",
        "SOURCE    MOL_ID: 1; ORGANISM_SCIENTIFIC: Bos taurus",
        "AUTHOR    A.N.Other; Consortium",
    ]
