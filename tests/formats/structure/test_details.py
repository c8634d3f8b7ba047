"""Assemblies, sequences, UniProt ranges, disulfides and pLDDT."""

import numpy as np
import pytest

from support.structure_atoms import read_text
from support.structures import build_peptide_mmcif, build_peptide_pdb
from triasa.core.structure import Details, ResidueKey, UniProtRange

IDENTITY = np.eye(3, 4)
ROTATION = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0]])
TRANSLATION = np.array([[1, 0, 0, 10], [0, 1, 0, 0], [0, 0, 1, 0]])
ALL_DETAILS = ~Details.NONE


def format_category(name, items, *rows):
    return "\n".join(["loop_", *(f"_{name}.{item}" for item in items.split()), *rows, ""])


def read_mmcif_topology(categories):
    return read_text(build_peptide_mmcif("AG") + categories, "mmcif", ALL_DETAILS).topology


def read_pdb_topology(*lines):
    return read_text("\n".join([*lines, build_peptide_pdb("AG")]), "pdb", ALL_DETAILS).topology


def read_generators(expression):
    items = " ".join(f"matrix[{i}][1] matrix[{i}][2] matrix[{i}][3] vector[{i}]" for i in "123")
    matrices = {"1": IDENTITY, "2": ROTATION, "3": TRANSLATION, "X0": TRANSLATION}
    rows = [" ".join([key, *map(str, matrix.flat)]) for key, matrix in matrices.items()]
    return read_mmcif_topology(
        format_category("pdbx_struct_oper_list", f"id {items}", *rows)
        + format_category(
            "pdbx_struct_assembly_gen", "assembly_id oper_expression asym_id_list", f"1 '{expression}' L0,L1"
        )
    ).assemblies["1"]


@pytest.mark.parametrize(
    ("expression", "expected_images"),
    [
        ("1", [[1, 0, 0]]),
        ("X0, 2", [[11, 0, 0], [0, 1, 0]]),
        ("(1-3)", [[1, 0, 0], [0, 1, 0], [11, 0, 0]]),
        ("(2)(3)", [[0, 11, 0]]),
        ("(1,3)(1-2)", [[1, 0, 0], [0, 1, 0], [11, 0, 0], [10, 1, 0]]),
    ],
)
def test_operator_expressions(expression, expected_images):
    (generator,) = read_generators(expression)
    assert (generator.chain_ids, generator.uses_label_ids) == (("L0", "L1"), True)
    assert (generator.operators @ [1, 0, 0, 1]).tolist() == expected_images


@pytest.mark.parametrize("expression", ["4", "3-1", "()", "1-999999999", "(1-3)" * 40])
def test_invalid_or_excessive_expression_gives_no_generators(expression):
    assert read_generators(expression) == []


def format_biomt(matrix):
    return [
        f"REMARK 350   BIOMT{number}   1{x:10.6f}{y:10.6f}{z:10.6f}{shift:15.5f}"
        for number, (x, y, z, shift) in enumerate(matrix, 1)
    ]


def test_remark_350():
    assemblies = read_pdb_topology(
        "REMARK 350 BIOMOLECULE: 1",
        "REMARK 350 APPLY THE FOLLOWING TO CHAINS: A, B,",
        "REMARK 350                    AND CHAINS: C",
        *format_biomt(IDENTITY),
        *format_biomt(ROTATION),
        "REMARK 350 APPLY THE FOLLOWING TO CHAINS: D",
        *format_biomt(TRANSLATION),
        "REMARK 350 BIOMOLECULE: 2",
        "REMARK 350 APPLY THE FOLLOWING TO CHAINS: A",
        *format_biomt(IDENTITY)[:2],
    ).assemblies
    assert [(generator.chain_ids, generator.operators.tolist()) for generator in assemblies["1"]] == [
        (("A", "B", "C"), [IDENTITY.tolist(), ROTATION.tolist()]),
        (("D",), [TRANSLATION.tolist()]),
    ]
    assert assemblies["2"] == []


def test_pdb_sequences_ranges_and_disulfides():
    topology = read_pdb_topology(
        "DBREF  1ABC A    1     4B UNP    P04386   GAL4_YEAST      11     14",
        "DBREF  1ABC B    1     2  PDB    1ABC     1ABC             1      2",
        "DBREF1 1ABC C   -1     9  UNP                  A0A024R7T2_HUMAN",
        "DBREF2 1ABC C     A0A024R7T2                         21          31",
        "SEQRES   1 A    4  MSE ALA GLY",
        "SEQRES   2 A    4  HYP",
        "SEQRES   1 B    2   DA  DT",
        "SSBOND   1 CYS A    6A   CYS B  127",
    )
    assert topology.sequences == {"A": "MAGX"}
    assert topology.uniprot_ranges == [
        UniProtRange("P04386", 11, 14, ResidueKey("A", 1, ""), ResidueKey("A", 4, "B"), None),
        UniProtRange("A0A024R7T2", 21, 31, ResidueKey("C", -1, ""), ResidueKey("C", 9, ""), None),
    ]
    assert topology.disulfides == [(("A", 6, "A"), ("B", 127, ""))]


def test_mmcif_ranges_and_disulfides():
    alignment_items = """ref_id pdbx_strand_id db_align_beg db_align_end seq_align_beg
        pdbx_auth_seq_align_beg pdbx_auth_seq_align_end"""
    bond_items = "conn_type_id ptnr1_auth_asym_id ptnr1_auth_seq_id ptnr2_auth_asym_id ptnr2_auth_seq_id"
    topology = read_mmcif_topology(
        format_category("struct_ref", "id db_name pdbx_db_accession", "1 UNP P04386", "2 PDB 1ABC")
        + format_category("struct_ref_seq", alignment_items, "1 A 11 14 2 5 8", "2 B 1 2 1 1 2")
        + format_category("struct_conn", bond_items, "metalc A 1 A 300", "disulf A 6 B 127")
    )
    assert topology.uniprot_ranges == [("P04386", 11, 14, ("A", 5, ""), ("A", 8, ""), 2)]
    assert topology.disulfides == [(("A", 6, ""), ("B", 127, ""))]


def test_modelcif_sequence_range_and_plddt():
    reference_items = "target_entity_id db_name db_accession seq_db_align_begin seq_db_align_end"
    score_items = "model_id metric_id label_asym_id label_seq_id metric_value"
    text = (
        build_peptide_mmcif("AG").replace("occupancy", "label_entity_id")
        + format_category("entity_poly_seq", "entity_id num mon_id", "1.00 1 ALA", "1.00 1 SER", "1.00 2 GLY")
        + format_category("ma_target_ref_db_details", reference_items, "1.00 UNP Q8WZ42 201 202")
        + format_category("ma_qa_metric", "id type", "1 other", "2 pLDDT")
        + format_category("ma_qa_metric_local", score_items, "1 2 L0 1 0.75", "1 1 L0 2 9", "2 2 L0 1 0.1")
    )
    topology = read_text(text, "mmcif", ALL_DETAILS).topology
    assert topology.sequences == {"A": "AG"}
    assert topology.uniprot_ranges == [("Q8WZ42", 201, 202, ("A", 1, ""), ("A", 2, ""), 1)]
    assert topology.local_plddt == {("L0", 1): 0.75}
