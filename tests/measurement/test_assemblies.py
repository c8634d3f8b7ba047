"""Assemblies, against the same copies written out as a file and against gemmi."""

import gemmi
import numpy as np
import pytest

import corpus
import triasa
from support.structures import HELIX, build_peptide, format_mmcif, format_pdb
from triasa.measurement import assemblies

CHAIN = build_peptide("AKWGD", angles=HELIX)
OTHER_CHAIN = build_peptide("GS", "B", shift=(0, 30, 0))
IDENTITY = np.eye(3, 4)
HALF_TURN = np.array([[-1, 0, 0, -4], [0, -1, 0, 0], [0, 0, 1, 0]], float)
TRANSLATION = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 9]], float)
OPERATORS = [IDENTITY, HALF_TURN, TRANSLATION]
VALUE_COLUMNS = ["resnum", "aa", "context", "ss", "asa", "rsa"]


def transform_atoms(atoms, operator, chain):
    return [a._replace(chain=chain, xyz=operator @ [*np.round(a.xyz, 3), 1]) for a in atoms]


def format_remark_350(chains, operators):
    lines = ["BIOMOLECULE: 1", f"APPLY THE FOLLOWING TO CHAINS: {chains}"]
    for number, operator in enumerate(operators, 1):
        for row, (*rotation, shift) in enumerate(operator, 1):
            lines.append(
                f"  BIOMT{row}{number:4}" + "".join(f"{v:10.6f}" for v in rotation) + f"{shift:15.5f}"
            )
    return "".join(f"REMARK 350 {line}\n" for line in lines)


def format_assembly_categories(expression, label_chains="L0"):
    lines = [
        "loop_",
        *(f"_pdbx_struct_assembly_gen.{tag}" for tag in ("assembly_id", "oper_expression", "asym_id_list")),
    ]
    lines += [f"1 '{expression}' {label_chains}", "loop_", "_pdbx_struct_oper_list.id"]
    for row in "123":
        lines += [f"_pdbx_struct_oper_list.matrix[{row}][{column}]" for column in "123"]
        lines.append(f"_pdbx_struct_oper_list.vector[{row}]")
    lines += [f"{number} " + " ".join(map(str, op.ravel())) for number, op in enumerate(OPERATORS, 1)]
    return "\n".join(lines) + "\n#\n"


def assert_equals_explicit_copies(actual, operators, write_file):
    copies = [
        a for op, chain in zip(operators, "ABCD", strict=False) for a in transform_atoms(CHAIN, op, chain)
    ]
    expected = triasa.rsa(write_file("explicit.pdb", format_pdb(copies)))
    assert actual[VALUE_COLUMNS].equals(expected[VALUE_COLUMNS])
    assert actual.chain.unique().tolist() == ["A", "A-2", "A-3", "A-4"][: len(operators)]


def test_remark_350(write_file):
    path = write_file("a.pdb", format_remark_350("A", OPERATORS) + format_pdb(CHAIN + OTHER_CHAIN))
    assert_equals_explicit_copies(triasa.rsa(path, assembly=1), OPERATORS, write_file)


@pytest.mark.parametrize(
    ("expression", "operators"),
    [
        ("1,2", OPERATORS[:2]),
        ("(1-3)", OPERATORS),
        ("(1,3)(1,2)", [IDENTITY, HALF_TURN, TRANSLATION, HALF_TURN + TRANSLATION - IDENTITY]),
    ],
)
def test_mmcif_operator_expressions(write_file, expression, operators):
    path = write_file("a.cif", format_mmcif(CHAIN + OTHER_CHAIN) + format_assembly_categories(expression))
    assert_equals_explicit_copies(triasa.rsa(path, assembly="1"), operators, write_file)


@pytest.mark.parametrize(
    ("chains", "operators", "differs"),
    [("A, B", [IDENTITY], False), ("A", [IDENTITY], True), ("A, B", OPERATORS[:2], True)],
)
def test_a_default_run_says_when_assembly_1_differs(write_file, run_cli, chains, operators, differs):
    path = write_file("a.pdb", format_remark_350(chains, operators) + format_pdb(CHAIN + OTHER_CHAIN))
    assert ("Assembly 1 differs" in run_cli("rsa", path).stderr) == differs
    assert "Assembly 1 differs" not in run_cli("rsa", path, "--assembly", "1").stderr


def test_a_missing_assembly_lists_those_present(write_file):
    with pytest.raises(triasa.TriasaError, match=r"a\.pdb: has no assembly '2'; its assemblies are '1'"):
        triasa.rsa(write_file("a.pdb", format_remark_350("A", OPERATORS) + format_pdb(CHAIN)), assembly=2)
    with pytest.raises(triasa.TriasaError, match="it defines none"):
        triasa.rsa(write_file("b.pdb", format_pdb(CHAIN)), assembly=1)


def test_an_assembly_past_the_limit_is_refused(write_file, monkeypatch):
    monkeypatch.setattr(assemblies, "MAX_ASSEMBLY_ATOMS", 100)
    with pytest.raises(triasa.TriasaError, match=f"has {3 * len(CHAIN)} atoms; the limit is 100"):
        triasa.rsa(write_file("a.pdb", format_remark_350("A", OPERATORS) + format_pdb(CHAIN)), assembly=1)


def test_a_copy_never_takes_the_id_of_another_chain(write_file):
    atoms = CHAIN + [a._replace(chain="A-2") for a in OTHER_CHAIN]
    path = write_file("a.cif", format_mmcif(atoms) + format_assembly_categories("1,3", "L0,L1"))
    assert triasa.rsa(path, assembly=1).chain.nunique() == 4


def test_symmetry_copies_are_stored_but_not_counted(write_file, db):
    text = format_remark_350("A", OPERATORS[:2]) + format_pdb(
        CHAIN, method="X-RAY DIFFRACTION", resolution=1.5
    )
    db.ingest(write_file("1abc.pdb", text), assembly="1")
    residues = db.table("residues")
    assert residues.symmetry_copy.tolist() == [False] * 5 + [True] * 5
    assert residues.asa_alone[:5].tolist() == triasa.rsa("1abc.pdb").asa.tolist()
    assert (residues.asa < residues.asa_alone).any()
    assert db.table("hoa").n.tolist() == [1] * 5


@pytest.mark.shared
def test_corpus_assemblies_equal_gemmis():
    paths = sorted(corpus.get_structure_directory().glob("*.cif"))[::40]
    for path in [*paths, corpus.get_context_directory() / "assemblies" / "3pqr.pdb"]:
        structure = gemmi.read_structure(str(path))
        structure.transform_to_assembly("1", gemmi.HowToNameCopiedChain.AddNumber)
        expected, actual = triasa.rsa(structure), triasa.rsa(path, assembly=1)
        # Chains may come in another order, and rounding to float32 can move one surface point.
        assert np.sort(actual.asa) == pytest.approx(np.sort(expected.asa), abs=0.7), path.name
        assert actual.asa.sum() == pytest.approx(expected.asa.sum(), rel=1e-4), path.name
