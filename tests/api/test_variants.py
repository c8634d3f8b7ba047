"""`triasa variants` and `annotate_variants`."""

import csv
import io
import json
import tarfile

import openpyxl
import pandas as pd
import pytest
from Bio.SeqUtils import seq3

import corpus
import triasa
from support.structures import build_peptide, build_peptide_pdb, format_mmcif, format_pdb

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEQUENCE = "MQIFVKTLTGKTITLEVEPSDTIENVKAKW"
RSA_COLUMNS = [
    "entry_id",
    "chain",
    "resnum",
    "icode",
    "aa",
    "context",
    "ss",
    "asa",
    "max_asa",
    "source",
    "rsa",
]


def format_header(sequence, *uniprot_ranges):
    """SEQRES and DBREF records of chain A. A range is (first, last, UniProt start, UniProt end)."""
    lines = [
        f"DBREF  1ABC A {first:4}  {last:4}  UNP    {'P12345':8} {'TEST_HUMAN':12} {start:5}  {end:5} "
        for first, last, start, end in uniprot_ranges
    ]
    for offset in range(0, len(sequence), 13):
        names = " ".join(seq3(letter).upper() for letter in sequence[offset : offset + 13])
        lines.append(f"SEQRES {offset // 13 + 1:3} A {len(sequence):4}  {names}")
    return "".join(f"{line:80}\n" for line in lines)


@pytest.fixture
def monomer(write_file):
    return write_file("structures/1abc.pdb", build_peptide_pdb(SEQUENCE))


@pytest.fixture
def dimer(write_file):
    atoms = build_peptide("MQIFVK") + build_peptide("MQLFAK", "B", shift=(0, 0, 5))
    return write_file("structures/2abc.pdb", format_pdb(atoms))


def annotate_mutations(mutations, structures, **options):
    return triasa.annotate_variants(pd.DataFrame({"mutation": mutations.split()}), structures, **options)


@pytest.mark.parametrize(
    "text",
    [
        "pdbid,chainid,variant,score\n1ABC,A,I3A,1\n2ABC,B,A5G,2\n",
        "Table S2\n\nPDB,Chain,Mutation\npdb_00001abc,,p.Ile3Ala\n2abc.pdb,b,Ala5Gly\n",
        "#Pdb;Mutation(s)_cleaned;Mutation(s)_PDB\n1ABC_A_B;IA9A;IA3A\n2ABC_A_B;AB9G;AB5G\n",
        "id\tuniprot\tpdb_id\twild_type\tposition\tmutation\n1\tP1\t1abc_A\tI\t3\tA\n2\tP2\t2abcB\tAla\t5.0\tGly\n",
        "protein,mutant\n1abc,A:I3A\n2abc,A5G\n",
    ],
)
def test_published_layouts_give_the_rows_of_rsa(monomer, dimer, write_file, text):
    rows = triasa.annotate_variants(write_file("t.csv", text), "structures")
    expected = triasa.rsa("structures").iloc[[2, len(SEQUENCE) + 10]].reset_index(drop=True)
    assert list(rows.status) == ["ok", "ok"]
    pd.testing.assert_frame_equal(rows[RSA_COLUMNS], expected[RSA_COLUMNS])


def test_every_status(monomer, dimer, write_file, run_cli):
    cases = {
        "1abc,,I3A": "ok",
        "1abc,A,W3A": "wild_type_mismatch",
        "1abc,A,I99A": "not_modelled",
        "1abc,Z,I3A": "not_modelled",
        "2abc,,F4A": "ambiguous_chain",
        "2abc,AB,F4A": "ambiguous_chain",
        "2abc,,L3A": "ok",
        "9xyz,A,I3A": "no_structure",
        ",A,I3A": "no_structure",
        "1abc,A,oops": "invalid",
        "2abc,A,B:L3A": "invalid",
    }
    write_file("t.csv", "pdb,Chain,mutation\n" + "\n".join(cases))
    result = run_cli("variants", "t.csv", "--structures", monomer, dimer)
    assert {f"{row['pdb']},{row['Chain']},{row['mutation']}": row["status"] for row in result.rows} == cases
    for row in result.rows:
        values = [row[name] for name in ("asa", "rsa", "exposed", "delta_asa", "region")]
        assert all(values) if row["status"] == "ok" else not any(values)
    assert (result.rows[1]["aa"], result.rows[6]["chain"]) == ("I", "B")
    for message in (
        "11 sites: 2 ok, 1 wild_type_mismatch",
        "pdb '9xyz'",
        "Row 11: 'oops'",
        "1abc chain Z: No such",
    ):
        assert message in result.stderr


def test_multiple_mutations_and_input_columns(monomer, write_file, run_cli):
    write_file("t.csv", 'id,mutation,rsa,note,ddg\n007,"K6E,I3A",old,=1+1,1.50\n1e10,V5A,old,,NA\n')
    result = run_cli("variants", "t.csv", "--structures", monomer)
    assert [list(row.values())[:6] for row in result.rows] == [
        *[["007", "K6E,I3A", "old", "'=1+1", "1.50", "ok"]] * 2,
        ["1e10", "V5A", "old", "", "NA", "ok"],
    ]
    assert [(row["site"], row["resnum"]) for row in result.rows] == [("K6E", "6"), ("I3A", "3"), ("V5A", "5")]
    assert "triasa_rsa" in result.stderr
    rows = json.loads(run_cli("variants", "t.csv", "--structures", monomer, "--format", "json").stdout)
    assert [(row["id"], row["ddg"]) for row in rows[1:]] == [("007", 1.5), ("1e10", None)]
    assert rows[0]["triasa_rsa"] == triasa.rsa(monomer).rsa[5]


def test_numbers_are_normalised_and_other_text_is_not(monomer, write_file):
    path = write_file("t.csv", "mutation;ddg;reads;note\nI3A;−0,4;1,234;a−b\nV5A;2;12;1,2\n")
    rows = triasa.annotate_variants(path, monomer)
    assert rows[["ddg", "reads", "note"]].values.tolist() == [[-0.4, "1,234", "a−b"], [2, "12", "1,2"]]


def test_a_dataframe_keeps_its_index_and_values(monomer):
    frame = pd.DataFrame({"variant": ["I3A:V5A", None, "K6E"], "mixed": [1, "x", 2.5]}, index=list("abc"))
    rows = triasa.annotate_variants(frame, monomer)
    assert list(zip(rows.index, rows.mixed, rows.status, strict=True)) == [
        *[("a", 1, "ok")] * 2,
        ("b", "x", "invalid"),
        ("c", 2.5, "ok"),
    ]


def test_insertion_codes_and_negative_numbers(write_file):
    keys = {1: (-1, ""), 2: (0, ""), 3: (52, ""), 4: (52, "A"), 5: (53, "")}
    atoms = [
        atom._replace(resnum=keys[atom.resnum][0], icode=keys[atom.resnum][1])
        for atom in build_peptide("MQIFV")
    ]
    path = write_file("p.pdb", format_pdb(atoms))
    assert list(annotate_mutations("M-1A I52A F52AG FA52aG", path).aa) == list("MIFF")
    columns = {"wt": ["F", "F", "I"], "pos": ["52A", 52, 52], "icode": [None, "A", None]}
    assert set(triasa.annotate_variants(pd.DataFrame(columns), path).status) == {"ok"}


def test_options_name_the_columns(monomer, dimer, write_file, run_cli):
    write_file("t.csv", "Struktur,Kette,Alt,Pos (UniProt),Pos (PDB),Neu\n2abc,B,F,104,4,A\n")
    arguments = ["variants", "t.csv", "--structures", "structures"]
    assert "--wild-type-column" in run_cli(*arguments, status=1).stderr
    arguments += ["--wild-type-column", "alt", "--position-column", "Pos (PDB)", "--mutant-column", "Neu"]
    assert "--id-column" in run_cli(*arguments, status=2).stderr
    [row] = run_cli(*arguments, "--id-column", "Struktur", "--chain-column", "Kette").rows
    assert (row["status"], row["chain"], row["site"]) == ("ok", "B", "F4A")


def test_one_structure_is_not_used_for_another_pdb_id(monomer):
    frame = pd.DataFrame({"pdb": ["9xyz"], "mutation": ["I3A"]})
    assert list(triasa.annotate_variants(frame, monomer).status) == ["no_structure"]
    assert list(triasa.annotate_variants(frame, monomer, id_column="").status) == ["ok"]


@pytest.mark.parametrize(
    ("mutations", "expected"),
    [
        ("I13A V15A K16E L18A", "offset of -10"),
        ("I2A", "offset of +1"),
        ("W3A F5A P6E D8A", None),
        ("W3A", None),
    ],
)
def test_an_offset_is_reported_and_not_applied(monomer, mutations, expected):
    rows = annotate_mutations(mutations, monomer)
    hints = [message for message in rows.attrs["messages"] if "would match" in message]
    assert [expected in hint for hint in hints] == ([True] if expected else [])
    assert (rows.status != "ok").sum() >= len(rows) - 1  # I13 matches by chance


def test_uniprot_numbering(write_file):
    atoms = [atom for atom in build_peptide(SEQUENCE) if atom.resnum > 2]
    path = write_file(
        "1abc.pdb", format_header(SEQUENCE, (1, 10, 101, 110), (21, 30, 1, 10)) + format_pdb(atoms)
    )
    rows = annotate_mutations("I103A W10A Q102A T112A", path, numbering="uniprot")
    assert list(rows.status) == ["ok", "ok", "not_modelled", "not_modelled"]
    assert list(rows.resnum[:2]) == [3, 30]
    with pytest.warns(UserWarning, match="would match with --numbering uniprot"):
        annotate_mutations("I103A V105A", path)
    with pytest.warns(UserWarning, match="would match with --numbering author"):
        annotate_mutations("I3A V5A", path, numbering="uniprot")


def test_uniprot_numbering_follows_the_sequence_where_author_numbers_jump(write_file):
    atoms = [atom for atom in build_peptide(SEQUENCE) if atom.resnum not in (1, 9, 10)]
    text = format_pdb([atom._replace(resnum=atom.resnum + 50 * (atom.resnum > 15)) for atom in atoms])
    path = write_file("1abc.pdb", format_header(SEQUENCE, (1, 80, 201, 230)) + text)
    assert list(annotate_mutations("I203A K211A W230A", path, numbering="uniprot").resnum) == [3, 11, 80]
    path = write_file("1abc.pdb", format_header(SEQUENCE, (1, 80, 201, 233)) + text)
    with pytest.warns(UserWarning, match="use --numbering sequence"):
        assert list(annotate_mutations("I203A", path, numbering="uniprot").status) == ["not_modelled"]


def test_uniprot_numbering_of_a_predicted_model_is_the_authors(write_file, monomer):
    title = "TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION FOR A TEST PROTEIN (P12345)\n"
    write_file("structures/AF-P12345-F1-model_v4.pdb", title + build_peptide_pdb(SEQUENCE))
    frame = pd.DataFrame({"UniProt ID": ["P12345", "1abc"], "HGVSp": ["p.Ile3Ala"] * 2})
    assert list(triasa.annotate_variants(frame, "structures", numbering="uniprot").status) == [
        "ok",
        "not_modelled",
    ]


def test_sequence_numbering(write_file):
    atoms = [atom for atom in build_peptide(SEQUENCE, first=501) if atom.resnum not in (501, 510, 511)]
    path = write_file("p.pdb", format_pdb(atoms + build_peptide("GGSGGSGG", "B", shift=(0, 0, 40))))
    fasta = write_file("p.fasta", f">other\n{'ACDHY' * 8}\n>tagged\nHHHHHH{SEQUENCE}\n")
    rows = annotate_mutations("I9A W36A G16A H1A A9G", path, numbering="sequence", sequence=fasta)
    assert list(rows.status) == ["ok", "ok", "not_modelled", "not_modelled", "wild_type_mismatch"]
    assert list(rows.resnum[:2]) == [503, 530]
    with pytest.warns(UserWarning, match="No FASTA record matches"):
        annotate_mutations("B:G1A", path, numbering="sequence", sequence=fasta)
    with pytest.raises(triasa.TriasaError, match="--sequence FASTA"):
        annotate_mutations("I9A", path, numbering="sequence")


def test_measurement_options_match_interface(write_file):
    operators = [(1, 0), (2, 5)]
    remarks = ["BIOMOLECULE: 1", "APPLY THE FOLLOWING TO CHAINS: A"] + [
        f"  BIOMT{row + 1} {number:3}"
        + "".join(f"{row == i:10.6f}" for i in range(3))
        + f"{shift * (row == 2):15.5f}"
        for number, shift in operators
        for row in range(3)
    ]
    path = write_file(
        "1abc.pdb", "".join(f"REMARK 350 {line}\n" for line in remarks) + build_peptide_pdb("MQIFVK")
    )
    options = {"assembly": 1, "reference": "tien", "include": "side_chain,burial", "threshold": 0.5}
    rows = annotate_mutations("M1A Q2A I3A F4A V5A K6A A-2:M1A", path, **options)
    expected = triasa.measure_interface(path, **options)[:7]
    assert expected.delta_asa.sum() > 0
    names = ["chain", "asa", "rsa", "delta_asa", "region", "exposed", "side_chain_rsa", "rsa_window"]
    pd.testing.assert_frame_equal(rows[names], expected[names])


def test_only_named_structures_are_measured_and_each_once(monomer, write_file, run_cli):
    write_file("structures/1abc.cif", format_mmcif(build_peptide(SEQUENCE)))
    write_file("structures/3bad.pdb", "not a structure")
    with tarfile.open("structures.tar.gz", "w:gz") as archive:
        archive.add("structures")
    frame = pd.DataFrame({"pdb": ["1abc", "1ABC", "1abc_A"], "mutation": "I3A"})
    for source in ("structures", "structures.tar.gz"):
        counts = []
        rows = triasa.annotate_variants(
            frame, source, jobs=1, progress=lambda done, _, counts=counts: counts.append(done)
        )
        assert (list(rows.status), counts[-1]) == (["ok"] * 3, 1)
    write_file("t.csv", "pdb,mutation\n3bad,I3A\n1abc,I3A\n")
    result = run_cli("variants", "t.csv", "--structures", "structures", "--jobs", 1, status=1)
    assert [row["status"] for row in result.rows] == ["no_structure", "ok"]
    assert "3bad.pdb: " in result.stderr


def test_structures_with_the_same_name_are_not_guessed(write_file):
    paths = [write_file(f"{directory}/model.pdb", build_peptide_pdb("MQI")) for directory in ("run1", "run2")]
    rows = triasa.annotate_variants(
        pd.DataFrame({"model": ["model", "run2/model"], "mutation": "I3A"}), paths
    )
    assert list(rows.status) == ["no_structure", "ok"]
    assert "Several structures match model 'model'" in rows.attrs["messages"][-1]


def test_structure_objects(monomer):
    import gemmi

    assert annotate_mutations("I3A", gemmi.read_structure(str(monomer))).asa[0] == triasa.rsa(monomer).asa[2]


def test_plot(monomer, write_file, run_cli, tmp_path):
    write_file("t.csv", "mutation,$ddg$,tm\nI3A,2,50\nV5A,1.5,51\nK6E,0.1,60\nL8A,,61\nI3A:V5A,4,40\n")
    arguments = ["variants", "t.csv", "--structures", monomer, "--plot", "p.svg"]
    assert "'$ddg$', 'tm' with --score" in run_cli(*arguments, status=2).stderr
    assert "omits 3 sites" in run_cli(*arguments, "--score", "$ddg$").stderr
    correlation = pd.Series([2, 1.5, 0.1]).corr(triasa.rsa(monomer).rsa[[2, 4, 5]].reset_index(drop=True))
    svg = (tmp_path / "p.svg").read_text(encoding="utf-8").replace("−", "-")
    assert f"3 mutations, Pearson r = {correlation:.2f}" in svg
    assert ">$ddg$<" in svg


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b\n1,2\n", "no column named mutation or position"), ("mutation\n", "no rows"), ("", "empty")],
)
def test_table_errors_are_one_line(monomer, write_file, run_cli, text, cause):
    [message] = run_cli(
        "variants", write_file("t.csv", text), "--structures", monomer, status=1
    ).stderr.splitlines()
    assert "t.csv: " in message
    assert cause in message


def test_the_table_is_not_overwritten(monomer, write_file, run_cli):
    path = write_file("t.csv", "mutation\nI3A\n")
    run_cli("variants", path, "--structures", monomer, "-o", path, status=2)
    assert path.read_text() == "mutation\nI3A\n"


@pytest.mark.shared
def test_s669_gives_the_areas_of_rsa_in_any_saved_form(write_file):
    directory = corpus.get_context_directory() / "s669"
    rows = triasa.annotate_variants(directory / "s669.csv", directory / "structures")
    # The file labels the N atom of Val129 as Arg128, so that residue has no complete backbone.
    assert rows[rows.status != "ok"][["pdbid", "variant"]].values.tolist() == [
        ["3DV0", "V129A"],
        ["3DV0", "V129G"],
    ]
    residues = (
        triasa.rsa(directory / "structures").query("icode == ''").set_index(["entry_id", "chain", "resnum"])
    )
    keys = list(zip(rows.pdbid.str.lower(), rows.chainid, rows.variant.str[1:-1].astype(int), strict=True))
    assert len(keys) == 669
    pd.testing.assert_frame_equal(
        rows[["asa", "rsa"]], residues.reindex(keys)[["asa", "rsa"]].reset_index(drop=True)
    )

    header, *cells = csv.reader(io.StringIO(text := (directory / "s669.csv").read_text()))
    workbook = openpyxl.Workbook()
    for row in [["S669"], header, *([*row[:3], float(row[3])] for row in cells)]:
        workbook.active.append(row)
    workbook.save("t.xlsx")
    write_file("t.csv", "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"))
    for path in ("t.xlsx", "t.csv"):
        pd.testing.assert_frame_equal(triasa.annotate_variants(path, directory / "structures"), rows)
