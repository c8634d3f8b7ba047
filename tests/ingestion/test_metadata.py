from support.loads import make_tripeptide_dssp
from support.structures import build_peptide_pdb

RESOLUTION_INDEX = (
    "PROTEIN DATA BANK LIST\nMon Jan 1\n\nIDCODE\t\tRESOLUTION\n------\t-\t----------\n"
    "1ABC\t;\t1.9\n2ABC\t;\t-1.00\n3ABC\t;\t2.4\n3ABC\t;\t1.2\n4ABC\t;\t\n"
)
ENTRY_TYPES = "1abc\tprot\tdiffraction\n2abc\tprot-nuc\tNMR\n3abc\tprot\tdiffraction\n"


def test_metadata_persists_and_overrides_only_non_null_values(db, write_file):
    db.ingest(metadata=write_file("a.csv", "entry_id,resolution\n1ABC,3.0\n2abc,\n"))
    text = build_peptide_pdb("AGA", method="X-RAY DIFFRACTION", resolution=2.0)
    db.ingest([write_file("1abc.pdb", text), write_file("2abc.pdb", text)])
    db.ingest(metadata=write_file("b.csv", "entry_id,r_factor\n1abc,0.2\n"))
    rows = db.sql("SELECT method, resolution, coalesce(r_factor, 0) FROM entries ORDER BY entry_id")
    assert rows.values.tolist() == [["X-RAY DIFFRACTION", 3.0, 0.2], ["X-RAY DIFFRACTION", 2.0, 0]]
    assert set(db.table("observations").entry_id) == {"2abc"}


def test_wwpdb_indexes_are_metadata(db, write_file, run_cli):
    write_file("in/resolu.idx", RESOLUTION_INDEX)
    write_file("in/pdb_entry_type.txt", ENTRY_TYPES)
    write_file("in/1abc.dssp", make_tripeptide_dssp())
    write_file("in/2abc.dssp", make_tripeptide_dssp())
    write_file("in/3abc.pdb", build_peptide_pdb("AGA", method="NEUTRON DIFFRACTION"))
    run_cli("ingest", "in", "--metadata", "in/resolu.idx", "--metadata", "in/pdb_entry_type.txt")
    rows = db.sql("SELECT method, coalesce(resolution, 0) FROM entries ORDER BY entry_id").values.tolist()
    assert rows == [["X-RAY DIFFRACTION", 1.9], ["NMR", 0], ["NEUTRON DIFFRACTION", 1.2]]


def test_summary_names_unused_columns_and_reference_coverage(db, write_file, run_cli):
    metadata = write_file("m.csv", "entry_id,method,resolution,beamline\n1abc,X-ray,1.5,ID23\n")
    db.settings(min_count=0)
    path = write_file("1abc.dssp", make_tripeptide_dssp(100))
    lines = run_cli("ingest", path, "--metadata", metadata).stderr.splitlines()
    assert [line for line in lines if line.startswith(f"warning: {metadata}") and "beamline" in line]
    assert lines[-1].startswith("Reference: 1 of 8,820 contexts")


def test_invalid_input_creates_no_database(write_file, run_cli, tmp_path):
    path = write_file("1abc.dssp", make_tripeptide_dssp())
    run_cli("ingest", path, "--metadata", "absent.csv", status=1)
    run_cli("ingest", "absent.pdb", status=1)
    run_cli("ingest", path, "--shield", "water", status=2)
    assert list(tmp_path.iterdir()) == [path]
