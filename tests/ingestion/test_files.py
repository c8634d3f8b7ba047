"""Which files a load reads, and how it reports those that it cannot."""

import gzip
import zipfile
from compression import zstd

import pandas as pd
import pytest

import triasa
from support.dssp_text import make_dssp_text
from support.loads import get_counts, list_entry_ids, make_tar, make_tripeptide_dssp
from support.structures import build_peptide_pdb
from triasa.core import limits
from triasa.files.discovery import InputFile

DSSP_TEXT = make_tripeptide_dssp()


def test_entry_ids_come_from_file_names(db, write_file):
    for name in ("pdb1ABC.dssp", "pdb_00002abc.DSSP", "PDB_10021abc.dssp", "My.Model.dssp", "1e10.dssp"):
        write_file(f"in/{name}", DSSP_TEXT)
    write_file("in/pdb3abc.ent.gz", gzip.compress(build_peptide_pdb("AG").encode()))
    write_file("in/3abc.pdb2", build_peptide_pdb("AG"))
    write_file("in/4abc.dssp.zst", zstd.compress(DSSP_TEXT.encode()))
    write_file("in/more.tar.zst", make_tar({"5abc.dssp": DSSP_TEXT}, "w:zst"))
    pd.DataFrame({"entry_id": ["6abc"], "aa": ["A"], "asa": [5]}).to_excel("in/areas.xlsx", index=False)
    for ignored_name in ("notes.txt", "._1abc.dssp", "~$areas.xlsx"):
        write_file(f"in/{ignored_name}", "not data")
    assert get_counts(db.ingest("in")) == (10, 0, 0, 0)
    expected = "1abc 1e10 2abc 3abc 3abc-assembly2 4abc 5abc 6abc My.Model pdb_10021abc"
    assert list_entry_ids(db) == expected.split()


def test_invalid_files_are_reported_and_others_load(db, write_file, run_cli):
    invalid_files = {
        "empty.dssp": ("", "empty"),
        "short.dssp": (DSSP_TEXT[:-137], "residues"),
        "page.dssp": ("<html>404</html>", "not a DSSP file"),
        "broken.dssp.gz": (gzip.compress(DSSP_TEXT.encode())[:-20], "ended before"),
        "broken.dssp.zst": ("not zstd", "Zstandard"),
        "broken.tar": (make_tar({"2abc.dssp": DSSP_TEXT, "3abc.dssp": DSSP_TEXT})[:1536], "truncated"),
        "broken.zip": ("PK", "corrupt archive"),
        "broken.bcif": (b"\x83\xa7version" + bytes(range(200)), ""),
        "broken.parquet": (b"PAR1" + b"\xff" * 40 + b"PAR1", ""),
        "scores.csv": ("a,b\n1,2\n", "entry_id"),
    }
    paths = [write_file(name, content) for name, (content, _) in invalid_files.items()]
    lines = run_cli(
        "ingest", write_file("1abc.dssp", DSSP_TEXT), *paths, "absent.pdb", status=1
    ).stderr.splitlines()
    for name, (_, cause) in (invalid_files | {"absent.pdb": ("", "No such file")}).items():
        [line] = [line for line in lines if f"/{name}: " in line]
        assert line.startswith("error: ")
        assert cause.lower() in line.partition(f"/{name}: ")[2].lower()
    assert list_entry_ids(db) == ["1abc", "2abc"]


def test_corrupted_file_keeps_its_entry(db, write_file):
    db.ingest(write_file("1abc.dssp", DSSP_TEXT))
    assert db.ingest(write_file("1abc.dssp", DSSP_TEXT[:300])).failed
    assert db.hoa("AGA").hoa[0] == 40


def test_file_without_protein_is_skipped_and_cached(db, write_file, run_cli):
    write_file(
        "in/ion.pdb", "HETATM    1 CA    CA A   1       0.000   0.000   0.000  1.00  0.00          CA\n"
    )
    write_file("in/scores.csv", "model,score\n1,2\n")
    for _ in range(2):
        assert "0 unchanged, 2 skipped, 0 failed" in run_cli("ingest", "in").stderr
    assert "protein" in db.sql("SELECT skipped FROM files WHERE file LIKE '%ion.pdb'").skipped[0]


def test_nested_archives_are_read_in_memory_up_to_limit(db, write_file, tmp_path):
    members = {"../../1abc.dssp.gz": gzip.compress(DSSP_TEXT.encode()), "/2abc.dssp": DSSP_TEXT}
    inner_archive = make_tar(members, "w:xz")
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("inner.tar.xz", inner_archive)
    assert get_counts(db.ingest("in.zip")) == (2, 0, 0, 0)
    assert {path.name for path in tmp_path.iterdir()} == {"in.zip", "triasa.duckdb"}
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        inner_archive = make_tar({"deeper.tar": inner_archive})
    assert "nested deeper" in db.ingest(write_file("deep.tar", inner_archive)).failed[0][1]


def test_table_over_row_limit_is_refused(db, write_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 2)
    [(_, reason)] = db.ingest(write_file("t.csv", "entry_id,aa,asa\n" + "x,A,1\n" * 3)).failed
    assert "limit of 2 rows" in reason


def test_second_load_reads_only_changes(db, write_file, monkeypatch):
    write_file("in/1abc.dssp", DSSP_TEXT)
    write_file("in/1abc.pdb", build_peptide_pdb("AGA"))
    write_file("in/t.csv", "entry_id,aa,asa\nt1,A,5\nt2,A,5\n")
    write_file("in/a.tar", make_tar({"2abc.dssp": DSSP_TEXT, "3abc.dssp": DSSP_TEXT}))
    db.ingest("in")
    read_names, read_file = [], InputFile.read
    monkeypatch.setattr(InputFile, "read", lambda file: read_names.append(file.name) or read_file(file))
    write_file("in/4abc.dssp", DSSP_TEXT)
    db.remove("3ABC")
    assert get_counts(db.ingest("in")) == (2, 4, 1, 0)
    assert read_names == ["4abc", "3abc"]


def test_special_characters_in_names_stay_text(db, write_file, run_cli):
    names = ["it's; DROP TABLE entries; --", 'say "hi", [a]*?', "héllo wörld", "=1+2", "%s :x {y} $1"]
    for name in names:
        write_file(f"fold[e]r's/{name}.dssp", DSSP_TEXT)
    run_cli("ingest", "fold[e]r's", "--db", "o'dd ?é%.duckdb")
    other_db = triasa.connect("o'dd ?é%.duckdb")
    assert list_entry_ids(other_db) == sorted(names)
    run_cli("export", "residues", "-o", "out.csv", "--db", other_db.path)
    assert "'=1+2" in set(pd.read_csv("out.csv").entry_id)
    db.ingest("out.csv")
    assert list_entry_ids(db) == sorted(names)
    run_cli("remove", "--db", other_db.path, *names)
    assert list_entry_ids(other_db) == []


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "csv.gz"])
def test_export_round_trip_preserves_views(db, write_file, run_cli, suffix):
    write_file("in/1e10.dssp", make_dssp_text(("AGXA!GS", [1, 2, 3, 4, 5, 6]), ("K", [7])))
    write_file("in/NAN.pdb", build_peptide_pdb("TFK", chain="1", method="X-RAY DIFFRACTION", resolution=1.0))
    write_file("in/frame.pdb", build_peptide_pdb("AGA", chain=" "))
    db.ingest("in")
    for name in ("residues", "entries"):
        run_cli("export", name, "-o", f"{name}.{suffix}")
    copy = triasa.connect("copy.duckdb")
    copy.ingest(f"residues.{suffix}", metadata=f"entries.{suffix}")
    with db.reading(), copy.reading():
        for view in ("observations", "rejections", "hoa", "reference", "context_statistics", "residue_rsa"):
            query = f"FROM {view} ORDER BY ALL"
            pd.testing.assert_frame_equal(db.sql(query), copy.sql(query))


def test_rsa_result_in_directory_loads_only_when_explicit(db, write_file, run_cli):
    write_file("in/model.pdb", build_peptide_pdb("AGA"))
    run_cli("rsa", "in", "-o", "in/all.csv")
    assert get_counts(db.ingest("in")) == (1, 0, 1, 0)
    assert db.status()["observations"] == 0
    db.remove("model")
    assert get_counts(db.ingest("in/all.csv")) == (1, 0, 0, 0)
