import re

import pytest

import triasa
from support.dssp_text import make_dssp_text
from triasa.core import resources


def test_demo_is_repeatable_and_preserves_other_files(db, run_cli, write_file, tmp_path):
    database_bytes = db.path.read_bytes()
    first_output = run_cli("demo").stderr
    user_paths = [
        write_file(f"triasa-demo/{name}", "edited") for name in ("notes.txt", "synthetic-mutations.csv")
    ]
    assert run_cli("demo").stderr == first_output
    assert " went from " in first_output
    assert re.search(r"A:A15W +ok +H +0\.[01]\d +core", first_output)
    assert re.search(r"A:E9K +ok +H +0\.[5-9]\d +surface", first_output)
    run_cli("release", "verify", "triasa-demo/release")
    assert (tmp_path / "triasa-demo" / "report.html").exists()
    assert db.path.read_bytes() == database_bytes
    assert [path.read_text() for path in user_paths] == ["edited", "edited"]

    [buried_area] = triasa.measure_interface("triasa-demo/synthetic-dimer.pdb", summary=True).buried_area
    assert float(re.search(r"bury ([\d,]+)", first_output)[1].replace(",", "")) == pytest.approx(
        buried_area, abs=1
    )

    triasa.connect("triasa-demo/demo.duckdb").ingest(write_file("user.dssp", make_dssp_text(("AG", [1, 1]))))
    assert "you have loaded files" in run_cli("demo", status=1).stderr


def test_demo_rejects_non_empty_directory(run_cli, write_file):
    existing_path = write_file("work/demo.duckdb", "content")
    run_cli("demo", "-o", "work", status=1)
    assert existing_path.read_text() == "content"


def test_demo_data_is_under_3_mb():
    assert sum(path.stat().st_size for path in (resources.DATA / "demo").iterdir()) <= 3_000_000
