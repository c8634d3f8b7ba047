"""Each analysis view against the same statistic computed in pandas from the rows that were loaded."""

import hashlib
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import triasa
from triasa.core import resources
from triasa.core.defaults import EXPOSURE_THRESHOLD, MEDIUM_LENGTH_RANGE
from triasa.core.scales import SCALES, THREE_LETTER
from triasa.database.shared_scan import PRECOMPUTED_VIEWS, build_shared_scan_query, precompute_views
from triasa.report.stability import compare_rules_between_halves

ESA, CHOTHIA = (dict(zip(THREE_LETTER, SCALES[name], strict=True)) for name in ("ahmad", "chothia"))
ANALYSIS_VIEWS = [
    path.stem[3:]
    for path in sorted(resources.SCHEMA.glob("[4-9]*.sql"))
    if "REPLACE VIEW" in path.read_text("utf-8")
]


@pytest.fixture(scope="module")
def counted_residues(residues):
    return residues[residues.entry_id != "1a21"]


@pytest.fixture(scope="module")
def observations(counted_residues):
    chains = counted_residues.groupby(["entry_id", "chain"]).aa
    rows = counted_residues.assign(
        context=chains.shift(1).fillna(".") + counted_residues.aa + chains.shift(-1).fillna(".")
    )
    rows = rows[~rows.context.str.contains("X")]
    return rows.assign(inner=~rows.context.str.contains(".", regex=False), esa=rows.aa.map(ESA))


@pytest.fixture(scope="module")
def observations_with_reference(database, observations):
    return observations.merge(database.table("reference")[["context", "max_asa"]])


@pytest.fixture(scope="module")
def witnesses(observations):
    ordered = observations.sort_values(
        ["asa", "entry_id", "chain", "position"], ascending=[False, True, True, True]
    )
    return ordered.assign(n=ordered.groupby("context").asa.transform("size")).drop_duplicates("context")


def test_hoa_histogram(database, witnesses):
    kind = np.select([witnesses.n <= 30, witnesses.inner], ["rare", "inner"], "terminal")
    expected = witnesses.groupby(["aa", kind, witnesses.asa // 5 * 5]).size()
    actual = database.table("hoa_histogram").set_index(["aa", "kind", "area_from"]).contexts
    assert actual.to_dict() == expected.to_dict()


def test_chain_end_context_is_terminal_above_min_count(build_database):
    rows = pd.DataFrame({"entry_id": list("aabb"), "aa": list("AGAS"), "asa": [50, 5, 55, 4.99]})
    rows = pd.concat([rows, rows[:2].assign(entry_id="c")])
    actual = build_database(rows, min_count=1).table("hoa_histogram").to_numpy().tolist()
    assert actual == [
        ["A", "rare", 55, 1],
        ["A", "terminal", 50, 1],
        ["G", "terminal", 5, 1],
        ["S", "rare", 0, 1],
    ]


def test_context_histogram(database, observations):
    expected = observations.groupby(["context", observations.asa // 5 * 5]).size()
    actual = database.table("context_histogram").set_index(["context", "area_from"]).n
    assert actual.to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    "settings", [{}, {"floor": 0, "fallback": "esa"}, {"fallback": "none", "min_count": 10}]
)
def test_esa_comparison(build_database, residues, observations, settings):
    database = build_database(residues, nmr=["1a21"], **settings)
    actual = database.table("esa_comparison").set_index("aa")
    assert list(actual.index) == list("AGQSW")
    for aa, rows in observations.merge(database.table("reference")[["context", "max_asa"]]).groupby("aa"):
        above_esa, ala = rows.asa > rows.esa, rows[rows.context == f"A{aa}A"]
        assert actual.loc[aa].to_dict() == approx(
            {
                "esa": ESA[aa],
                "n": len(rows),
                "percent_above": 100 * above_esa.mean(),
                "inner_percent_above": 100 * above_esa[rows.inner].mean(),
                "inner_hoa": rows.asa[rows.inner].max(),
                "ala_n": len(ala),
                "ala_hoa": ala.asa.max(),
                "correlation": (rows.asa / rows.esa).corr(rows.asa / rows.max_asa),
            },
            abs=1e-6,
        )


def test_esa_comparison_of_areas_equal_to_esa(build_database):
    rows = pd.DataFrame({"entry_id": "a", "aa": list("GGGGGGG"), "asa": 78.7})
    [actual] = build_database(rows).arrow("FROM esa_comparison").to_pylist()
    assert (actual["percent_above"], actual["correlation"], actual["ala_n"]) == (0, None, 0)


def test_witness_structure(database, observations, witnesses):
    actual = database.table("witness_structure").set_index("ss")
    assert actual.witnesses.to_dict() == witnesses.ss.value_counts().to_dict()
    percentages = {
        "witness_percent": witnesses,
        "inner_witness_percent": witnesses[witnesses.inner],
        "percent": observations,
    }
    for name, rows in percentages.items():
        assert actual[name].to_dict() == approx(
            (100 * rows.ss.value_counts(normalize=True)).to_dict(), abs=1e-6
        )


@pytest.fixture(scope="module")
def differences(observations_with_reference):
    """For each scale: binding minus non-binding percentage, by sample (the data first) and bin."""
    rows = observations_with_reference[
        observations_with_reference.groupby("entry_id").binds_dna.transform("any")
    ]
    entry, names = pd.factorize(rows.entry_id, sort=True)
    n = len(names)
    assert n == 7  # of the 8 with DNA, one is NMR
    sampled_indices = [range(n)] + [
        [int(hashlib.md5(f"{sample}:{draw}".encode()).hexdigest()[:8], 16) % n for draw in range(n)]
        for sample in range(1, 1001)
    ]
    result = {}
    for scale, max_asa in {"hoa": rows.max_asa, "esa": rows.esa, "absolute": rows.asa.max()}.items():
        counts = np.zeros((n, 2, 10))
        np.add.at(counts, (entry, rows.binds_dna, np.minimum(10 * rows.asa / max_asa, 9).astype(int)), 1)
        samples = counts[np.array(sampled_indices)].sum(axis=1)
        percentages = 100 * samples / samples.sum(axis=2, keepdims=True)
        result[scale] = percentages[:, 1] - percentages[:, 0]
    return result


def approximate_with_interval(samples):
    return approx(np.array([samples[0], *np.quantile(samples[1:], [0.025, 0.975], axis=0)]), abs=1e-5)


def test_dna_enrichment(database, differences):
    actual = database.table("dna_enrichment")
    for scale, samples in differences.items():
        assert (
            approximate_with_interval(samples)
            == actual[actual.scale == scale][["difference", "low", "high"]].to_numpy().T
        )


def test_dna_separation(database, differences):
    actual = database.table("dna_separation").set_index("scale")
    separations = {scale: samples.clip(0).sum(axis=1) for scale, samples in differences.items()}
    for scale, samples in separations.items():
        assert actual.loc[scale, ["separation", "low", "high"]].to_numpy() == approximate_with_interval(
            samples
        )
        gain = actual.loc[scale, ["hoa_gain", "hoa_gain_low", "hoa_gain_high"]].to_numpy()
        assert gain == approximate_with_interval(separations["hoa"] - samples)


def test_one_complex_gives_no_interval(build_database, residues):
    actual = build_database(residues[residues.entry_id == "1a03"]).table("dna_enrichment")
    assert len(actual) == 30 and actual.difference.notna().all() and actual.low.isna().all()


def test_burial(database, counted_residues):
    """It also checks that the constants in SQL equal those in core/defaults.py."""
    rows = counted_residues.assign(
        buried=counted_residues.asa / counted_residues.aa.map(CHOTHIA) < EXPOSURE_THRESHOLD,
        classified=counted_residues.aa != "X",
    )
    chains = rows.groupby(["entry_id", "chain"]).agg(
        length=("aa", "size"), buried=("buried", "sum"), classified=("classified", "sum")
    )
    assert {39, 40, 149, 150, 300, 301} <= set(chains.length)
    chains = chains[chains.length >= 40].assign(percent=lambda c: 100 * c.buried / c.classified)
    actual = database.table("chain_burial").set_index(["entry_id", "chain"])
    assert actual.percent_buried.to_dict() == approx(chains.percent.to_dict(), abs=1e-6)

    classes = chains.groupby(
        pd.cut(
            chains.length,
            [39, MEDIUM_LENGTH_RANGE[0] - 1, MEDIUM_LENGTH_RANGE[1], 999],
            labels=["short", "medium", "long"],
        ),
        observed=True,
    ).sum()
    actual = database.table("burial_by_class").set_index("length_class")
    assert actual.percent_buried.to_dict() == approx(
        (100 * classes.buried / classes.classified).to_dict(), abs=1e-6
    )

    edges = np.array([40, 48, 57, 68, 80, 96, 114, 135, 160, 191, 227, 270, 320, 381])
    bins = chains.groupby(edges[np.searchsorted(edges, chains.length, "right") - 1]).percent
    actual = database.table("burial_by_length").set_index("length_from")
    for name, expected in {"mean": bins.mean(), "q10": bins.quantile(0.1), "q90": bins.quantile(0.9)}.items():
        assert actual[name].to_dict() == approx(expected.to_dict(), abs=1e-6)


def test_coverage(database, witnesses):
    actual = database.table("coverage")
    assert actual.groupby("aa").contexts.sum().tolist() == [441] * 20
    assert actual.unseen.sum() == 8820 - len(witnesses)
    quartiles = witnesses.context.map(database.table("tripeptide_areas").set_index("context").q25)
    is_observed = (witnesses.n > 30) & (witnesses.asa >= np.maximum(quartiles, 0.75 * witnesses.esa))
    assert actual[actual.source == "observed"].contexts.sum() == is_observed.sum() > 0


def test_rejection_counts(database, residues, counted_residues, observations):
    non_standard_count = (counted_residues.aa == "X").sum()
    actual = database.table("rejection_counts")
    assert list(zip(actual.reason, actual.residues, strict=True)) == [
        ("not X-ray", len(residues) - len(counted_residues)),
        ("non-standard residue", non_standard_count),
        ("non-standard neighbour", len(counted_residues) - len(observations) - non_standard_count),
    ]
    assert actual.entries.tolist()[:2] == [1, counted_residues[counted_residues.aa == "X"].entry_id.nunique()]
    assert actual.percent.sum() == approx(100 - 100 * len(observations) / len(residues), abs=1e-5)


def test_hoa_margins(database, observations):
    expected = observations.groupby("context").asa.agg(lambda areas: -areas.nlargest(2).diff().iloc[-1])
    actual = database.table("hoa_margins").set_index("context").margin
    assert actual.to_dict() == approx(expected.to_dict(), nan_ok=True)
    assert actual.dropna().is_monotonic_decreasing and np.isnan(actual.iloc[-1])


def test_hpa_comparison(database, observations):
    isolated = pd.read_csv(resources.DATA / "tripeptide_areas.csv", keep_default_na=False)
    maxima = observations[observations.inner].groupby(["aa", "context"]).asa.max().reset_index()
    groups = maxima.merge(isolated).groupby("aa")
    expected = groups.agg(
        contexts=("asa", "size"), hoa=("asa", "mean"), q25=("q25", "mean"), hpa=("q99", "mean")
    )
    expected["percent_of_hpa"] = 100 * expected.hoa / expected.hpa
    actual = database.table("hpa_comparison").set_index("aa")
    assert list(actual.index) == list(expected.index)
    assert actual[expected.columns].to_numpy() == approx(expected.to_numpy())


def test_reference_stability(database, observations):
    order = sorted(observations.entry_id.unique(), key=lambda name: hashlib.md5(name.encode()).hexdigest())
    is_second_half = observations.entry_id.isin(order[12:])  # of 23
    halves = observations.groupby([is_second_half.astype(int), "context"]).asa.agg(["size", "max"])
    assert (
        database.table("hoa_halves").set_index(["half", "context"]).hoa.to_dict() == halves["max"].to_dict()
    )

    isolated = database.table("tripeptide_areas").set_index("context").q25
    isolated = isolated[~isolated.index.str.contains(".", regex=False)]
    esa = pd.Series(isolated.index.str[1].map(ESA), isolated.index)
    maxima = [halves.loc[half].query("size > 30")["max"].reindex(isolated.index) for half in (0, 1)]
    references = {
        "esa": [hoa.fillna(esa) for hoa in maxima],
        "terminus": [np.maximum(hoa.fillna(esa), 0.75 * esa) for hoa in maxima],
        "tripeptide": [np.maximum(np.fmax(hoa, isolated), 0.75 * esa) for hoa in maxima],
    }
    expected = {name: 100 * (abs(a - b) > 0.05 * (a + b)).mean() for name, (a, b) in references.items()}
    with database.reading() as connection:
        actual = {
            row["fallback"]: row["percent_different"] for row in compare_rules_between_halves(connection)
        }
    assert actual == approx(expected)
    assert expected["esa"] > 0


def test_hoa_growth(database, observations):
    order = sorted(observations.entry_id.unique(), key=lambda name: hashlib.md5(name.encode()).hexdigest())
    actual = database.table("hoa_growth").set_index("entries")
    assert list(actual.index) == [1, 2, 3, 6, 12, 23]
    previous_maxima = pd.Series(dtype=float)
    for entries, row in actual.iterrows():
        rows = observations[observations.entry_id.isin(order[:entries])]
        counts, inner = rows.context.value_counts(), rows[rows.inner].groupby("context")
        ratios = (inner.asa.max() / inner.esa.max()).quantile([0.1, 0.5, 0.9])
        expected = [
            len(rows),
            len(counts),
            (counts > 30).sum(),
            *ratios,
            (inner.asa.max() - previous_maxima).mean(),
        ]
        assert row.tolist() == approx(expected, abs=1e-6, nan_ok=True)
        previous_maxima = inner.asa.max()


def test_views_are_independent_of_load_order(database, build_database, residues):
    reversed_database = build_database(
        residues.sort_values(["entry_id", "chain"], ascending=False, kind="stable"), nmr=["1a21"]
    )
    with (
        duckdb.connect(database.path, read_only=True) as first,
        duckdb.connect(reversed_database.path, read_only=True) as second,
    ):
        for view in ANALYSIS_VIEWS:
            query = f"FROM {view} ORDER BY ALL"
            assert first.execute(query).fetchall() == second.execute(query).fetchall() != [], view


def test_shared_scan_gives_rows_of_views(database):
    with database.reading() as connection:
        expected = {view: database.arrow(f"FROM {view}") for view in PRECOMPUTED_VIEWS}
        with precompute_views(connection):
            actual = {view: database.arrow(f"FROM temp.{view}") for view in PRECOMPUTED_VIEWS}
        assert connection.sql("FROM duckdb_tables() WHERE temporary").fetchall() == []
    assert actual == expected


def test_shared_scan_does_not_store_residues(database):
    with database.reading() as connection:
        [(_, plan)] = connection.sql(
            f"EXPLAIN (ANALYZE, FORMAT json) {build_shared_scan_query(connection)}"
        ).fetchall()
    assert re.findall(r'"CTE Name": *"annotated_residues"[^}]*"Execution Mode": *"(\w+)"', plan) == [
        "STREAMING_FANOUT"
    ]


def test_empty_database_has_rows_only_in_coverage(build_database):
    database = build_database()
    with database.reading():
        assert [view for view in ANALYSIS_VIEWS if len(database.arrow(f"FROM {view}"))] == ["coverage"]


@pytest.mark.shared
def test_dssp_corpus_gives_documented_figures(tmp_path):
    import corpus

    database = triasa.connect(tmp_path / "corpus.duckdb")
    database.ingest(corpus.get_dssp_directory(), metadata=corpus.DATA / "dssp" / "entries.csv")
    above_esa = database.table("esa_comparison").set_index("aa").inner_percent_above
    assert (round(above_esa["D"], 1), round(above_esa["G"], 1)) == (3.3, 1.9)
    assert round(database.table("witness_structure").set_index("ss").inner_witness_percent["T"]) == 32
