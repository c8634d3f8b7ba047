import gzip

import gemmi
import numpy as np
import pyarrow as pa
import pytest
from Bio.PDB import MMCIFParser, PDBParser
from Bio.SeqUtils import seq3
from hypothesis import given, settings
from hypothesis import strategies as st

import triasa
from triasa.core.errors import InputError, UsageError
from triasa.plotting.painting import NO_VALUE, paint_residues, paint_sequences

SEQUENCE = "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQAPILSRVGDGTQDNLSGAEKAVQVKVK"
BACKBONE = {"N": 0.0, "CA": 1.2, "C": 2.4, "O": 2.5}
WATER = "HETATM 9999  O   HOH A   1      50.000  50.000  50.000  1.00 20.00           O\n"


def format_chain(sequence, chain="A", missing=(), y=0):
    """A straight chain, numbered from 1, that is broken where residues are missing."""
    return "".join(
        f"ATOM  {i:5d}  {name:<3s} {seq3(aa).upper()} {chain}{i + 1:4d}    "
        f"{3.6 * i + x:8.3f}{y:8.3f}{name == 'O':8.3f}  1.00 20.00           {name[0]}\n"
        for i, aa in enumerate(sequence)
        if i not in missing
        for name, x in BACKBONE.items()
    )


def write_pdb(directory, text):
    (directory / "in.pdb").write_text(text + "END\n")
    return directory / "in.pdb"


def read_b_factors(path):
    parser = PDBParser(QUIET=True) if path.suffix == ".pdb" else MMCIFParser(QUIET=True)
    actual = {}
    for residue in parser.get_structure("", path).get_residues():
        (actual[residue.parent.id, residue.id[1], residue.id[0].strip()],) = {
            atom.bfactor for atom in residue
        }
    return actual


def make_table(chain, resnum, rsa):
    return pa.table({"chain": chain, "resnum": resnum, "icode": [""] * len(rsa), "rsa": rsa})


@pytest.mark.parametrize("name", ["out.pdb", "out.cif"])
def test_water_with_the_same_number_is_not_painted(tmp_path, name):
    source = tmp_path / "in.pdb.gz"
    source.write_bytes(gzip.compress((format_chain("MKTA") + "TER\n" + WATER + "END\n").encode()))
    values = make_table(["A"] * 4, [1, 2, 3, 4], [0.5, None, 1.25, float("nan")])
    assert paint_residues(source, values, "rsa", tmp_path / name) == 2
    expected = {(1, ""): 0.5, (2, ""): NO_VALUE, (3, ""): 1.25, (4, ""): NO_VALUE, (1, "W"): NO_VALUE}
    assert read_b_factors(tmp_path / name) == {("A", *key): value for key, value in expected.items()}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 8), st.integers(15, 35), st.integers(0, 10), st.integers(52, 60))
def test_chain_with_missing_residues_is_aligned_to_its_sequence(tmp_path_factory, first, gap, size, end):
    directory = tmp_path_factory.mktemp("paint")
    missing = {*range(first), *range(gap, gap + size), *range(end, 60)}
    source = write_pdb(directory, format_chain(SEQUENCE, missing=missing))
    paint_sequences(source, {SEQUENCE: np.arange(1, 61)}, directory / "out.pdb")
    assert read_b_factors(directory / "out.pdb") == {
        ("A", i + 1, ""): i + 1 for i in range(60) if i not in missing
    }


def test_each_chain_matches_its_sequence_despite_a_tag_and_a_mutation(tmp_path):
    tagged, other = "HHHHHH" + SEQUENCE[:20] + "W" + SEQUENCE[21:], SEQUENCE[::-1]
    text = format_chain(tagged) + format_chain(other, "B", y=10) + format_chain("CWCWPNDYCWPN", "C", y=20)
    values = {other: np.full(60, 99), SEQUENCE: np.arange(1, 61)}
    assert paint_sequences(write_pdb(tmp_path, text), values, tmp_path / "out.pdb") == 120
    actual = read_b_factors(tmp_path / "out.pdb")
    assert [actual["A", i, ""] for i in range(1, 67)] == [NO_VALUE] * 6 + list(range(1, 61))
    assert {(chain, value) for (chain, _, _), value in actual.items() if chain != "A"} == {
        ("B", 99),
        ("C", NO_VALUE),
    }


def test_errors_name_the_cause_and_write_nothing(tmp_path):
    source = write_pdb(tmp_path, format_chain(SEQUENCE))
    before, values = source.read_bytes(), {SEQUENCE: np.zeros(60)}
    with pytest.raises(InputError, match="none of its chains matches"):
        paint_sequences(source, {SEQUENCE[::-1]: np.zeros(60)}, tmp_path / "out.pdb")
    with pytest.raises(UsageError, match="input"):
        paint_sequences(source, values, source)
    with pytest.raises(UsageError, match=r"\.pdb or \.cif"):
        paint_sequences(source, values, tmp_path / "out.png")
    with pytest.raises(UsageError, match="can be painted"):
        paint_sequences(tmp_path / "in.dssp", values, tmp_path / "out.pdb")
    assert list(tmp_path.iterdir()) == [source]
    assert source.read_bytes() == before


def test_a_long_chain_id_needs_mmcif(tmp_path):
    structure = gemmi.read_pdb_string(format_chain("MKTA"))
    structure.setup_entities()
    structure[0][0].name = "AAA"
    structure.make_mmcif_document().write_file(str(tmp_path / "in.cif"))
    values = make_table(["AAA"], [2], [0.25])
    with pytest.raises(UsageError, match=r"use \.cif"):
        paint_residues(tmp_path / "in.cif", values, "rsa", tmp_path / "out.pdb")
    paint_residues(tmp_path / "in.cif", values, "rsa", tmp_path / "out.cif")
    assert read_b_factors(tmp_path / "out.cif")["AAA", 2, ""] == 0.25


ASSEMBLY_REMARKS = """\
REMARK 350 BIOMOLECULE: 1
REMARK 350 APPLY THE FOLLOWING TO CHAINS: A
REMARK 350   BIOMT1   1  1.000000  0.000000  0.000000        0.00000
REMARK 350   BIOMT2   1  0.000000  1.000000  0.000000        0.00000
REMARK 350   BIOMT3   1  0.000000  0.000000  1.000000        0.00000
REMARK 350   BIOMT1   2  1.000000  0.000000  0.000000        5.00000
REMARK 350   BIOMT2   2  0.000000  1.000000  0.000000        4.00000
REMARK 350   BIOMT3   2  0.000000  0.000000  1.000000        0.00000
"""
HEADER = f"{'HEADER    PEPTIDE':50}01-JAN-00   9XYZ\n"


def get_expected_b_factors(frame, column):
    return {(row.chain, row.resnum, ""): getattr(row, column) for row in frame.itertuples()}


@pytest.mark.parametrize("assembly", [None, 1])
@pytest.mark.parametrize(("header", "entry_id"), [(HEADER, "9XYZ"), ("", "in")])
def test_mmcif_has_the_entry_id_and_every_copy_of_the_assembly(tmp_path, header, entry_id, assembly):
    source = write_pdb(tmp_path, header + ASSEMBLY_REMARKS + format_chain("MKTA"))
    frame = triasa.rsa(source, assembly=assembly, paint=tmp_path / "out.cif")
    assert set(frame.chain) == ({"A", "A-2"} if assembly else {"A"})
    expected = get_expected_b_factors(frame, "rsa")
    assert read_b_factors(tmp_path / "out.cif") == pytest.approx(expected, abs=1e-4)
    assert triasa.rsa(tmp_path / "out.cif").asa.tolist() == frame.asa.tolist()

    triasa.rsa(tmp_path / "out.cif", paint=tmp_path / "again.cif")
    for name in "out.cif", "again.cif":
        block = gemmi.cif.read(str(tmp_path / name)).sole_block()
        assert (block.name, block.find_value("_entry.id")) == (entry_id, entry_id)


def create_source(directory, kind):
    text = format_chain("MKTA")
    if kind == "object":
        return gemmi.read_pdb_string(text)
    records = text.splitlines()
    if kind == "pqr":
        text = "".join(f"{line[:54]}  0.1000 1.8000\n" for line in records)
    elif kind == "gro":
        lines = [
            f"{line[22:26]:>5}{line[17:20]:5}{line[12:16].strip():>5}{serial:5}"
            + "".join(f"{float(line[start : start + 8]) / 10:8.3f}" for start in (30, 38, 46))
            for serial, line in enumerate(records, 1)
        ]
        text = "\n".join(["peptide", str(len(lines)), *lines, "9 9 9", ""])
    elif kind == "pdb":
        text = f"{format_chain('MKTA', ' ')}TER\n{format_chain('WY', ' ', y=5)}"
    else:
        text = f"MODEL        1\n{text}ENDMDL\nMODEL        2\n{format_chain('MKTA', y=5)}ENDMDL\n"
    (path := directory / f"in.{kind}").write_text(text)
    return path


@pytest.mark.parametrize("kind", ["pqr", "gro", "pdb", "pdb1", "object"])
def test_every_kind_of_input_is_painted_under_the_chain_ids_of_its_rows(tmp_path, kind):
    frame = triasa.rsa(create_source(tmp_path, kind), paint=tmp_path / "out.cif")
    model = gemmi.read_structure(str(tmp_path / "out.cif"))[0]
    actual = {(chain.name, residue.seqid.num, ""): residue[0].b_iso for chain in model for residue in chain}
    assert actual == pytest.approx(get_expected_b_factors(frame, "rsa"), abs=1e-4)
