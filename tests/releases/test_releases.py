import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import triasa
from support.dssp_text import make_dssp_text
from support.structures import build_peptide_pdb
from triasa.core import resources
from triasa.releases import creation


@pytest.fixture
def files(write_file):
    areas = {"1abc": ("AGAS", [1, 70, 9, 9]), "2abc": ("AGA", [1, 70, 1]), "3abc": ("AGAW", [1, 90, 1, 1])}
    return [write_file(f"{name}.dssp", make_dssp_text(chain)) for name, chain in areas.items()]


def create_release_files(name, files, version="1"):
    db = triasa.connect(f"{name}.duckdb")
    for file in files:
        db.ingest(file)
    db.settings(min_count=1, fallback="esa")
    db.release(version, name, allow_unknown=True)
    return {path.name: path.read_bytes() for path in Path(name).iterdir()}


def test_release_bytes_do_not_depend_on_load_order(files):
    assert create_release_files("a", files) == create_release_files("b", files[::-1])


def test_release_contents(files, run_cli):
    content = create_release_files("a", files[:2], "2027.1")
    manifest = json.loads(content["datapackage.json"])
    assert (manifest["version"], manifest["format_version"], manifest["settings"]["min_count"]) == (
        "2027.1",
        1,
        1,
    )
    assert manifest["programs"] == {"DSSP NKI version 4.4.0": 2}
    for resource in manifest["resources"]:
        assert resource["hash"] == f"sha256:{hashlib.sha256(content[resource['path']]).hexdigest()}"
    for table in (pd.read_csv("a/reference.tsv", sep="\t"), pd.read_parquet("a/reference.parquet")):
        row = table.set_index("context").loc["AGA"]
        assert (len(table), row.max_asa, row.hoa, row.n, row.source, row.entry_id) == (
            8820,
            70,
            70,
            2,
            "observed",
            "1abc",
        )
    checksums = pd.read_parquet("a/entries.parquet").checksum
    assert list(checksums) == [hashlib.sha256(file.read_bytes()).hexdigest() for file in files[:2]]
    assert "Reference: a 2027.1" in run_cli("rsa", files[0], "--reference", "a").stderr


def test_create_rejects_unknown_quality_and_existing_output(db, files, run_cli, tmp_path):
    assert "no residue counts" in run_cli("release", "create", "1", "-o", "r", status=1).stderr
    db.ingest(files)
    assert "--allow-unknown" in run_cli("release", "create", "1", "-o", "r", status=1).stderr
    assert not (tmp_path / "r").exists()
    run_cli("release", "create", "1", "-o", "r", "--allow-unknown")
    assert "exists" in run_cli("release", "create", "2", "-o", "r", "--allow-unknown", status=1).stderr
    assert triasa.Reference("r").version == "1"


def test_failed_write_leaves_no_files(db, files, tmp_path, monkeypatch):
    db.ingest(files)
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(creation, "compute_checksum", lambda _: Path("/dev/full").write_text("x"))
    with pytest.raises(triasa.TriasaError, match="cannot write"):
        db.release("1", "r", allow_unknown=True)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("reference.tsv", b"\t70\t", b"\t71\t", "does not match"),
        ("entries.parquet", b"PAR1", b"PAR2", "does not match"),
        ("datapackage.json", b'"entries": 2', b'"entries": 3', "states 3 entries"),
        ("datapackage.json", b'"format_version": 1', b'"format_version": 2', "newer triasa"),
        ("datapackage.json", b"{", b"[", "corrupt"),
    ],
)
def test_verify_finds_changes(files, run_cli, write_file, name, old, new, cause):
    content = create_release_files("a", files[:2])
    run_cli("release", "verify", "a")
    write_file(f"a/{name}", content[name].replace(old, new))
    assert cause in run_cli("release", "verify", "a", status=1).stderr


def test_diff_lists_each_change(files, run_cli):
    create_release_files("a", files[:2])
    create_release_files("b", files[1:])
    rows = {row["context"] or row["entry_id"]: row for row in run_cli("release", "diff", "a", "b").rows}
    assert {key: rows[key]["change"] for key in ("AGA", "GAW", "GAS", "1abc", "3abc")} == {
        "AGA": "raised",
        "GAW": "newly observed",
        "GAS": "no longer observed",
        "1abc": "entry removed",
        "3abc": "entry added",
    }
    assert [rows["AGA"][key] for key in ("old_hoa", "new_hoa", "old_entry_id", "entry_id")] == [
        "70",
        "90",
        "1abc",
        "3abc",
    ]
    assert "lowered" in {row["change"] for row in run_cli("release", "diff", "b", "a").rows}


def test_bundled_release_is_used_without_database(run_cli, tmp_path):
    run_cli("release", "verify", resources.BUNDLED_RELEASE)
    result = run_cli("hoa", "Gln-Ser-Gly")
    assert "bundled release" in result.stderr
    assert float(result.rows[0]["max_asa"]) == triasa.Reference()["QSG"]
    assert len(run_cli("export", "reference").rows) == 8820
    assert run_cli("sql", "SELECT min(n) > 0 AS seen FROM hoa").rows == [{"seen": "true"}]
    assert not list(tmp_path.iterdir())


@pytest.mark.external
@pytest.mark.parametrize("origin", ["new", "bundled"])
def test_release_is_valid_frictionless_package(files, origin):
    import frictionless

    if origin == "new":
        create_release_files("a", files)
    else:
        shutil.copytree(resources.BUNDLED_RELEASE, "a")
    report = frictionless.validate("a/datapackage.json")
    assert report.flatten(["type", "note"]) == []
    assert len(report.tasks) == 4


@pytest.mark.parametrize("fallback", ["terminus", "tripeptide"])
def test_sql_rsa_and_convert_agree(db, write_file, fallback):
    files = [
        write_file(
            "1abc.dssp",
            make_dssp_text(
                ("MKGXA!GSKG", [200, 150, 70, 5, 55, 60, 9, 140, 80]), ("MKG", [230, 170, 75]), ("MA", [9, 9])
            ),
        ),
        write_file("2abc.pdb", build_peptide_pdb("MKGSA", method="X-RAY DIFFRACTION", resolution=1.0)),
    ]
    db.ingest(files)
    db.settings(min_count=1, fallback=fallback)
    db.release("1", "r", allow_unknown=True)
    by_sql = db.sql("FROM residue_rsa ORDER BY entry_id, chain, position")
    assert {"observed", "esa", fallback} <= set(by_sql.source)
    columns = ["context", "max_asa", "source", "rsa"]
    pd.testing.assert_frame_equal(triasa.rsa(files, reference="r")[columns], by_sql[columns])
    pd.testing.assert_frame_equal(triasa.rsa(files, reference=db.path)[columns], by_sql[columns])
    converted = triasa.convert(by_sql[["entry_id", "chain", "resnum", "aa", "asa"]], "rsa", reference="r")
    pd.testing.assert_series_equal(converted.rsa, by_sql.rsa)
