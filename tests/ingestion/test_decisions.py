"""When a file is loaded, replaces an entry, or is passed over."""

import gzip
import itertools
import os
import shutil
from pathlib import Path

import pytest

import triasa
from support.dssp_text import make_dssp_text
from support.loads import get_counts, list_entry_ids, make_tar, make_tripeptide_dssp
from support.structures import build_peptide_mmcif, build_peptide_pdb
from triasa.files import discovery
from triasa.ingestion import decisions, file_cache, pending
from triasa.measurement.options import MEASUREMENT_VERSION

SEQUENCE = "KVFGRCELAAAMKRHGLDNYRGYSLGNWVCAAKFESNFNT"


def get_glycine_areas(db):
    return dict(db.sql("SELECT entry_id, asa FROM residues WHERE aa = 'G'").values.tolist())


@pytest.mark.parametrize("name", ["1abc", "model"])
def test_same_content_is_unchanged_and_modified_file_replaces(db, write_file, name):
    path = write_file(f"a/{name}.dssp", make_tripeptide_dssp(40))
    db.ingest(path)
    compressed_path = write_file(f"b/{name}.dssp.gz", gzip.compress(path.read_bytes()))
    assert get_counts(db.ingest([path, compressed_path])) == (0, 2, 0, 0)

    status = path.stat()
    path.write_text(make_tripeptide_dssp(30))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))  # same size and modification time
    summary = db.ingest(path)
    assert (summary.replaced, summary.maxima_lowered) == (1, 1)
    assert db.hoa("AGA")[["n", "hoa", "entry_id"]].values.tolist() == [[1, 30, name]]


def test_different_checksum_requires_replace(db, write_file, run_cli):
    first = write_file("a/1abc.dssp", make_tripeptide_dssp(40))
    second = write_file("b/1abc.dssp", make_tripeptide_dssp(50))
    assert "load only one" in db.ingest([first, second], replace=True).failed[0][1]
    for _ in range(2):
        messages = run_cli("ingest", second, status=1).stderr
        assert (
            f"{second}: entry_id 1abc exists with a different checksum, from {first}; use --replace"
            in messages
        )
    assert db.hoa("AGA").hoa[0] == 40
    assert f"replaced: 1abc: {first} by {second}" in run_cli("ingest", second, "--replace").stderr
    assert db.hoa("AGA").hoa[0] == 50


@pytest.mark.parametrize("is_single_load", [True, False])
def test_preferred_format_wins_in_any_order(db, write_file, is_single_load):
    builders = {
        "mmcif": lambda name: write_file(f"{name}.cif", build_peptide_mmcif("AGA")),
        "pdb": lambda name: write_file(f"pdb{name}.ent", build_peptide_pdb("AGA")),
        "dssp": lambda name: write_file(f"{name}.dssp", make_tripeptide_dssp()),
        "table": lambda name: write_file(f"{name}.csv", f"entry_id,aa,asa\n{name.upper()},A,5\n"),
    }
    orders = {f"1a{index:02}": order for index, order in enumerate(itertools.permutations(builders, 2))}
    firsts, seconds = ([builders[order[step]](name) for name, order in orders.items()] for step in (0, 1))
    summaries = list(map(db.ingest, [firsts + seconds] if is_single_load else [firsts, seconds]))
    assert (len(summaries[-1].replacements), len(summaries[-1].skipped), summaries[-1].failed) == (6, 6, [])
    actual = dict(db.sql("SELECT entry_id, format FROM entries").values.tolist())
    assert actual == {name: min(order, key=list(builders).index) for name, order in orders.items()}
    assert db.check() == []


@pytest.mark.parametrize(
    "content",
    [
        build_peptide_mmcif(SEQUENCE[:20]),
        build_peptide_mmcif(SEQUENCE[::-1]),
        build_peptide_mmcif(SEQUENCE, method="THEORETICAL MODEL"),
    ],
    ids=["fragment", "other protein", "prediction"],
)
def test_other_format_with_different_protein_requires_replace(db, write_file, content):
    crystal = write_file("xtal/1aki.pdb", build_peptide_pdb(SEQUENCE, method="X-RAY DIFFRACTION"))
    other = write_file("pred/1aki.cif", content)
    other_order = write_file("pred/2aki.cif", content), write_file("xtal/2aki.pdb", crystal.read_text())
    conflicts = [("1aki", str(crystal), str(other)), ("2aki", *map(str, other_order))]
    _, stored_paths, new_paths = zip(*conflicts, strict=True)
    db.ingest(stored_paths)
    for _ in range(2):
        assert db.ingest(new_paths).failed == [
            (new_path, f"entry_id {entry_id} exists with a different protein, from {old_path}; use --replace")
            for entry_id, old_path, new_path in conflicts
        ]
    assert db.ingest(new_paths, replace=True).replacements == conflicts
    assert db.ingest(stored_paths, replace=True).replaced == 2


@pytest.mark.parametrize("commit_row_count", [1, 1000])
def test_different_proteins_in_one_load_conflict(db, write_file, monkeypatch, commit_row_count):
    monkeypatch.setattr(pending, "_COMMIT_ROWS", commit_row_count)
    monkeypatch.setattr("triasa.batch.measurement._BATCH_FILES", 1)
    write_file("in/a/1aki.dssp", make_dssp_text((SEQUENCE, [5] * len(SEQUENCE))))
    write_file("in/b/1aki.cif", build_peptide_mmcif(SEQUENCE[:20]))
    write_file("in/c/1aki.pdb", build_peptide_pdb(SEQUENCE[:20] + "A" + SEQUENCE[21:]))
    summary = db.ingest("in")
    assert [(path[-10:], "different protein" in reason) for path, reason in summary.failed] == [
        ("b/1aki.cif", True)
    ]
    assert list(db.table("entries").format) == ["pdb"]  # one substitution is the same protein


@pytest.mark.parametrize("name", ["ranked_0", "1000"])
@pytest.mark.parametrize("container", ["directory", "small archive", "large archive"])
def test_equal_file_names_are_prefixed_with_directories(
    db, write_file, run_cli, monkeypatch, container, name
):
    if container == "large archive":
        monkeypatch.setattr(discovery, "_MAX_UNSPLIT_ARCHIVE_BYTES", 0)
    paths = [f"x/run1/{name}.dssp", f"x/run2/{name}.dssp", "x/run2/other.dssp"]
    files = {path: make_tripeptide_dssp(area) for area, path in enumerate(paths, 1)}
    for file in files.items():
        write_file(*file)
    path = "x" if container == "directory" else write_file("x.tgz", make_tar(files, "w:gz"))
    db.ingest(path)
    assert list_entry_ids(db) == ["other", f"run1/{name}", f"run2/{name}"]
    assert sorted({row["entry_id"] for row in run_cli("rsa", path).rows}) == list_entry_ids(db)
    assert get_counts(db.ingest(path)) == (0, 3, 0, 0)


def test_later_file_with_same_name_never_replaces_entry(db, write_file):
    for area, directory in enumerate(("a/out", "b/out", "c/out"), 1):
        db.ingest(write_file(f"{directory}/model.dssp", make_tripeptide_dssp(area)), replace=True)
    db.ingest([write_file("m.pdb", build_peptide_pdb("AG")), write_file("m.cif", build_peptide_mmcif("AG"))])
    assert list_entry_ids(db) == ["c/out/model", "m.cif", "m.pdb", "model", "out/model"]


@pytest.mark.parametrize("is_archive", [False, True])
def test_duplicate_is_loaded_when_original_changes(db, write_file, is_archive):
    original, text = "in/a1/m.dssp", make_tripeptide_dssp(40)
    write_file(original, text)
    write_file(*(("in/a2.tar", make_tar({"m.dssp": text})) if is_archive else ("in/a2/m.dssp", text)))
    assert get_counts(db.ingest("in")) == (1, 1, 0, 0)
    write_file(original, make_tripeptide_dssp(30))
    assert get_counts(db.ingest("in")) == (2, 0, 0, 0)
    assert get_glycine_areas(db) == {"a1/m": 30, "a2.tar/m" if is_archive else "a2/m": 40}
    assert get_counts(db.ingest("in")) == (0, 2, 0, 0)


@pytest.mark.parametrize("move", ["rename", "copy, then delete"])
def test_moved_directory_keeps_its_entries(db, write_file, move):
    write_file("old/m.dssp", make_tripeptide_dssp(40))
    write_file("old/1abc.dssp", make_tripeptide_dssp(40))
    db.ingest("old")
    (os.rename if move == "rename" else shutil.copytree)("old", "new")
    assert get_counts(db.ingest("new")) == (0, 2, 0, 0)
    assert {Path(source).parent.name for source in db.table("entries").source} == {
        "new" if move == "rename" else "old"
    }
    shutil.rmtree("old", ignore_errors=True)
    write_file("new/m.dssp", make_tripeptide_dssp(30))
    write_file("new/1abc.dssp", make_tripeptide_dssp(20))
    assert db.ingest("new").replaced == 2
    assert get_glycine_areas(db) == {"m": 30, "1abc": 20}


def test_moved_table_keeps_its_entries(db, write_file):
    db.ingest(write_file("old.csv", "entry_id,aa,asa\nx,G,5\ny,G,6\n"))
    os.rename("old.csv", "new.csv")
    assert get_counts(db.ingest("new.csv")) == (0, 2, 0, 0)
    assert get_counts(db.ingest(write_file("new.csv", "entry_id,aa,asa\nx,G,7\ny,G,6\n"))) == (1, 1, 0, 0)
    assert get_glycine_areas(db) == {"x": 7, "y": 6}


def test_other_options_measure_structures_again(db, write_file, run_cli):
    path = write_file("in/1abc.pdb", build_peptide_pdb("AGA", method="X-RAY DIFFRACTION", resolution=1.0))
    write_file(
        "in/a.tar", make_tar({"2abc.cif": build_peptide_mmcif("AGA"), "3abc.dssp": make_tripeptide_dssp()})
    )
    write_file("in/t.csv", "entry_id,aa,asa\nt,G,5\n")
    db.ingest("in")
    default_areas = get_glycine_areas(db)

    messages = run_cli("ingest", "in", "--radii", "protor", "--probe-radius", 1, "--shield", "ligands").stderr
    assert "2 replaced); 2 unchanged" in messages
    assert "Measured again: 2 entries" in messages
    options = {"radii": "protor", "probe_radius": 1, "shield": "ligands"}
    expected_area = triasa.rsa(path, **options).asa[1]
    assert expected_area != default_areas["1abc"]
    assert get_glycine_areas(db) == pytest.approx(
        default_areas | {"1abc": expected_area, "2abc": expected_area}
    )
    assert "1abc" not in set(db.table("observations").entry_id)

    assert get_counts(db.ingest("in", **options)) == (0, 4, 0, 0)
    assert db.ingest("in").remeasured == 2
    assert get_glycine_areas(db) == default_areas


def test_new_measurement_version_measures_structures_again(db, write_file, monkeypatch):
    write_file("in/1abc.pdb", build_peptide_pdb("AGA"))
    write_file("in/2abc.dssp", make_tripeptide_dssp())
    with monkeypatch.context() as patch:
        for module in (triasa.batch.measurement, decisions, file_cache):
            patch.setattr(module, "MEASUREMENT_VERSION", MEASUREMENT_VERSION - 1)
        db.ingest("in")
    summary = db.ingest("in")
    assert (summary.remeasured, summary.unchanged) == (1, 1)
    assert sorted(db.table("entries").measurement_version) == [0, MEASUREMENT_VERSION]


def test_removing_unknown_entry_fails_after_removing_others(db, write_file, run_cli):
    db.ingest(
        [write_file("1abc.dssp", make_tripeptide_dssp(40)), write_file("2abc.dssp", make_tripeptide_dssp(30))]
    )
    assert "9zzz" in run_cli("remove", "pdb_00001ABC", "9zzz", status=1).stderr
    assert db.hoa("AGA").hoa[0] == 30
