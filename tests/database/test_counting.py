"""The counting rules and the reference, on cases small enough to compute manually."""

import statistics

import duckdb
import numpy as np
import pandas as pd
import pytest

import triasa
from support.dssp_text import make_dssp_text
from support.structures import build_peptide, build_peptide_pdb, format_pdb
from triasa.core import resources
from triasa.core.quality_rules import find_entry_rejections, find_residue_rejections
from triasa.core.scales import SCALES, THREE_LETTER
from triasa.measurement.interfaces import classify_regions

X_RAY = {"method": "X-RAY DIFFRACTION", "resolution": 2.0}


def get_rejection_reasons(db):
    return {
        (row.entry_id, row.chain, row.position): row.reason for row in db.table("rejections").itertuples()
    }


def read_reference(db):
    return {row.context: (row.max_asa, row.source) for row in db.table("reference").itertuples()}


def test_each_rule_rejects_its_residues(db, write_file):
    db.ingest(
        write_file(
            "1abc.dssp", make_dssp_text(("GAXAGS!SGG", [164, 5, 5, 5, 5, 5, 5, 105, 165]), ("G", [224]))
        )
    )
    assert get_rejection_reasons(db) == {
        ("1abc", "A", 2): "non-standard neighbour",
        ("1abc", "A", 3): "non-standard residue",
        ("1abc", "A", 4): "non-standard neighbour",
        ("1abc", "A", 6): "beside a break",
        ("1abc", "A", 7): "beside a break",
        ("1abc", "A", 8): "impossible area",  # Tien's 104
        ("1abc", "A", 9): "impossible area",  # 104 + 60
    }
    assert list(db.table("observations").context) == [".GA", "AGS", ".G."]
    assert list(db.table("residues").context[5:7]) == ["GS.", ".SG"]


def test_missing_atom_rejects_residue_and_neighbours(db, write_file):
    atoms = [atom for atom in build_peptide("AAKAAA") if atom.name != "NZ"]
    db.ingest(
        [
            write_file("1abc.pdb", format_pdb(atoms, **X_RAY)),
            write_file("2abc.dssp", make_dssp_text(("GG", [9, 9]))),
        ]
    )
    assert get_rejection_reasons(db) == {("1abc", "A", position): "missing atoms" for position in (2, 3, 4)}
    assert dict(db.sql("SELECT DISTINCT entry_id, checked FROM hoa").values) == {"1abc": True, "2abc": False}


@pytest.mark.parametrize(
    ("count_unknown", "expected_ids"),
    [
        ("precomputed", {"good", "edge", "plain"}),
        ("none", {"good", "edge"}),
        ("all", {"good", "edge", "plain", "frame", "model"}),
    ],
)
def test_count_unknown_selects_entries(db, write_file, count_unknown, expected_ids):
    headers = {
        "good": X_RAY,
        "edge": X_RAY | {"resolution": 2.5},
        "poor": X_RAY | {"resolution": 2.51},
        "nmr": {"method": "SOLUTION NMR"},
        "cryo": {"method": "ELECTRON MICROSCOPY", "resolution": 1.5},
        "model": {"method": "THEORETICAL MODEL"},
        "frame": {},
    }
    files = [
        write_file(f"{name}.pdb", build_peptide_pdb("AGA", **header)) for name, header in headers.items()
    ]
    db.ingest([*files, write_file("plain.dssp", make_dssp_text(("AGA", [1, 2, 3])))])
    db.settings(count_unknown=count_unknown)
    assert set(db.table("observations").entry_id) == expected_ids
    assert db.hoa("AGA").n[0] == len(expected_ids)


def test_ties_are_broken_by_entry_chain_and_position(db, write_file):
    tied_chain = ("AGAGA", [1, 50, 1, 50, 1])
    db.ingest(write_file("2abc.dssp", make_dssp_text(tied_chain)))
    db.ingest(write_file("1abc.dssp", make_dssp_text(("AGA", [1, 49, 1]), tied_chain, tied_chain)))
    db.ingest(write_file("3abc.dssp", make_dssp_text(tied_chain)))
    assert db.hoa("AGA")[["n", "hoa", "entry_id", "chain", "resnum"]].values.tolist() == [
        [9, 50, "1abc", "B", 2]
    ]


def test_reference_sources_of_other_fallbacks(db, write_file):
    chains = [("MKW", [200, 190, 10]), ("MKW", [210, 180, 20]), ("MAG", [220, 1, 1])]
    db.ingest(write_file("1abc.dssp", make_dssp_text(*chains)))
    db.settings(min_count=1, fallback="terminus")
    reference = read_reference(db)
    assert reference[".MK"] == (210, "observed")
    assert reference[".MA"] == reference[".MY"] == (220, "terminus")
    assert reference["KW."] == (180.375, "floor")
    assert reference["MAG"] == (110.2, "esa")  # one observation is not more than one
    assert reference[".M."] == reference["AM."] == (200.1, "esa")

    db.settings(floor=0, fallback="esa")
    reference = read_reference(db)
    assert reference["KW."] == (20, "observed")
    assert reference[".MA"] == (200.1, "esa")
    db.settings(fallback="none")
    table = db.table("reference")
    assert len(table) == 8820
    assert set(table.dropna().context) == {".MK", "MKW", "KW."}


def test_tripeptide_fallback_is_greater_of_hoa_and_lower_quartile(db, write_file, run_cli):
    quartiles = pd.read_csv(resources.DATA / "tripeptide_areas.csv", keep_default_na=False, index_col=0).q25
    chains = [("QSG", [1, 150, 1]), ("QSG", [1, 10, 1]), ("AKA", [1, 230, 1])]
    db.ingest(write_file("1abc.dssp", make_dssp_text(*chains)))
    db.settings(min_count=1, floor=0)

    reference = read_reference(db)
    assert reference["QSG"] == (150, "observed")
    assert reference[".QS"] == (quartiles[".QS"], "tripeptide")  # its HOA is lower
    assert reference["AKA"] == (quartiles["AKA"], "tripeptide")  # its HOA is higher, but n is 1
    assert db.table("reference").set_index("context").max_asa.to_dict() == quartiles.to_dict() | {"QSG": 150}
    assert db.status()["reference_observed"] == 1
    assert (
        "1 of 8,820 contexts take an observed maximum (others: 8,819 tripeptide)" in run_cli("status").stderr
    )


def test_area_limit_is_tien_maximum_of_each_amino_acid(db, write_file):
    limits = dict(zip(THREE_LETTER, SCALES["tien"], strict=True))
    sequence = "".join(2 * aa for aa in limits)
    areas = [int(limit) + excess for limit in limits.values() for excess in (0, 1)]
    db.ingest(write_file("1abc.dssp", make_dssp_text((f"A{sequence}A", [1, *areas, 1]))))

    assert db.sql("SELECT aa, asa FROM rejections ORDER BY position").values.tolist() == [
        [aa, limit + 1] for aa, limit in limits.items()
    ]


def test_symmetry_copies_and_non_standard_options_never_count(db, write_file):
    chains = [("x", "A", 10, 0), ("x", "A-2", 20, 1), ("y", "A", 30, 0)]
    rows = [
        f"{entry_id},{chain},G,{asa},{is_copy}" for entry_id, chain, asa, is_copy in chains for _ in range(40)
    ]
    table = write_file("areas.csv", "\n".join(["entry_id,chain,aa,asa,symmetry_copy", *rows]))
    db.ingest(table, metadata=write_file("entries.csv", "entry_id,resolution,standard_options\ny,2,false\n"))

    with db.reading():
        assert db.hoa("GGG")[["n", "hoa"]].values.tolist() == [[38, 10]]
        assert db.table("chain_burial")[["entry_id", "chain"]].values.tolist() == [["x", "A"]]
        assert db.table("rejection_counts")[["reason", "residues"]].values.tolist() == [
            ["non-standard options", 40],
            ["symmetry copy", 40],
        ]
        assert set(db.table("bundled_rsa").dropna(subset="rsa").entry_id) == {"x"}


def test_rules_on_exported_tables_equal_views(db, write_file):
    chain = "GAXAGS!SGG", [164, 5, 5, 5, 5, 5, 5, 105, 165]
    files = [write_file(f"{number}abc.dssp", make_dssp_text(chain)) for number in (1, 2)]
    db.ingest(files, metadata=write_file("m.csv", "entry_id,method\n2abc,NMR\n"))
    classified = db.arrow("FROM classified_residues WHERE entry_id = '1abc' ORDER BY position")
    residues_of_format_0001 = classified.drop_columns(["reason", "symmetry_copy"])

    assert find_entry_rejections(db.arrow("FROM entries"), 2.5, "precomputed") == {"2abc": "not X-ray"}
    assert find_residue_rejections(residues_of_format_0001).to_pylist() == classified["reason"].to_pylist()


def test_bundled_rsa_equals_rsa_command(db, write_file):
    path = write_file("1abc.dssp", make_dssp_text(("MQSGXAW!CYK", range(50, 60)), ("G", [99])))
    db.ingest(path)

    actual, expected = db.sql("FROM bundled_rsa ORDER BY chain, position"), triasa.rsa(path)

    np.testing.assert_array_equal(actual.max_asa, expected.max_asa)
    np.testing.assert_allclose(actual.rsa, expected.rsa, atol=1e-4)


def test_interface_residues_equal_python_regions(db, write_file):
    max_asa = triasa.Reference()["GGG"]
    fractions = [(0.1, 0.1), (0.2, 0.1), (0.25, 0.249), (0.249, 0.2), (0.9, 0.25), (0.9, 0), (0.5, 0.5)]
    rows = [f"x,G,{alone * max_asa},{bound * max_asa}" for alone, bound in fractions]
    db.ingest(write_file("areas.csv", "\n".join(["entry_id,aa,asa_alone,asa", *rows])))

    actual = db.sql("FROM interface_residues ORDER BY position")

    assert actual.position.tolist() == [2, 3, 4, 5, 6]
    assert actual.delta_asa.tolist() == pytest.approx([(a - b) * max_asa for a, b in fractions[1:-1]])
    assert actual.region.tolist() == ["support", "core", "support", "rim", "core"]
    assert (
        actual.region.tolist() == classify_regions(actual.rsa_alone, actual.rsa, actual.delta_asa).to_pylist()
    )


def test_residue_rsa(db, write_file):
    db.ingest(write_file("1abc.dssp", make_dssp_text(("AGXA!G", [150, 10, 5, 55, 60]))))
    db.settings(min_count=0, fallback="terminus")
    rows = db.sql("FROM residue_rsa ORDER BY position")
    assert rows.rsa.tolist() == pytest.approx(
        [1, 10 / 78.7, float("nan"), 55 / 110.2, 60 / 78.7], nan_ok=True
    )


def test_context_statistics(db, write_file):
    areas = [5, 80, 20, 20, 41, 7, 80]
    db.ingest(write_file("1abc.dssp", make_dssp_text(*[("AGA", [area // 2, area, 0]) for area in areas])))
    rows = db.table("context_statistics").set_index("context")
    row = rows.loc["AGA"]
    assert (row.n, row["min"], row.q25, row["median"], row.q75, row.runner_up, row.hoa) == (
        7,
        5,
        7,
        20,
        80,
        80,
        80,
    )
    assert (row["mean"], row.sd) == pytest.approx((statistics.mean(areas), statistics.stdev(areas)))


def test_release_detects_new_maximum_outside_top_observations(db, write_file):
    rows = [f"e{area},G,{area}" for area in range(1, 10)]
    db.ingest(write_file("areas.csv", "\n".join(["entry_id,aa,asa", *rows])))
    with duckdb.connect(db.path) as connection:
        connection.execute("UPDATE residues SET asa = 50 WHERE entry_id = 'e1'")

    with pytest.raises(triasa.TriasaError, match="check --repair"):
        db.release("1", "release", allow_unknown=True)


def test_setting_changed_by_plain_sql_updates_maxima(db, write_file, run_cli):
    files = [write_file(f"{n}abc.dssp", make_dssp_text(("AGA", [1, 10 * n, 1]))) for n in (1, 2, 3)]
    metadata = write_file("m.csv", "entry_id,method,resolution\n1abc,X-ray,1\n2abc,X-ray,2\n3abc,X-ray,1\n")
    db.ingest(files[:2], metadata=metadata)
    with duckdb.connect(db.path) as connection:
        connection.execute("UPDATE settings SET max_resolution = 1.5")
        assert connection.sql("SELECT n, hoa FROM hoa WHERE context = 'AGA'").fetchall() == [(1, 10)]
        with pytest.raises(duckdb.ConstraintException):
            connection.execute("UPDATE settings SET fallback = 'typo'")
    run_cli("check")
    db.ingest(files[2])
    assert db.sql("SELECT n, hoa FROM maxima WHERE context = 'AGA'").values.tolist() == [[2, 30]]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE residues SET asa = 70 WHERE aa = 'G' AND entry_id = '1abc'",
        "DELETE FROM residues WHERE entry_id = '2abc'",
        "DELETE FROM entries WHERE entry_id = '2abc'",
        "UPDATE entries SET method = 'SOLUTION NMR' WHERE entry_id = '2abc'",
        "UPDATE maxima SET n = n + 1",
        "UPDATE residues SET resnum = 99 WHERE aa = 'G' AND entry_id = '2abc'",
        "UPDATE residues SET asa = 5 WHERE aa = 'G' AND entry_id = '1abc'",  # the runner-up
    ],
)
def test_check_detects_rows_changed_by_plain_sql(db, write_file, run_cli, change):
    db.ingest([write_file(f"{n}abc.dssp", make_dssp_text(("AGA", [1, 10 * n, 1]))) for n in (1, 2)])
    with duckdb.connect(db.path) as connection:
        connection.execute(change)
    assert "check --repair" in run_cli("check", status=1).stderr
    assert (
        "check --repair" in run_cli("release", "create", "1", "-o", "r", "--allow-unknown", status=1).stderr
    )
    run_cli("check", "--repair")
    run_cli("check")
    expected = db.sql("SELECT count(*), max(asa) FROM observations WHERE context = 'AGA'")
    assert db.hoa("AGA")[["n", "hoa"]].values.tolist() == expected.values.tolist()
