"""The real corpus, loaded once, against figures from an independent script."""

import shutil

import pytest

import corpus
import triasa
from triasa.core import resources

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module")
def dssp_database(tmp_path_factory):
    database = triasa.connect(tmp_path_factory.mktemp("corpus") / "dssp.duckdb")
    summary = database.ingest(corpus.get_dssp_directory(), metadata=corpus.DATA / "dssp" / "entries.csv")
    assert not summary.failed
    return database


@pytest.fixture(scope="module")
def corpus_database(dssp_database):
    """The DSSP files and the structures, which replace the DSSP files of the same entries."""
    database = triasa.connect(shutil.copy(dssp_database.path, dssp_database.path.with_name("corpus.duckdb")))
    database.settings(count_unknown="none")
    summary = database.ingest(corpus.get_structure_directory())
    assert not summary.failed
    assert summary.replaced == 274  # the ids that occur in both directories
    return database


def test_dssp_corpus_gives_expected_maxima(dssp_database):
    status = dssp_database.status()
    items = "entries", "residues", "observations", "contexts_observed", "contexts_above_min_count"
    assert [status[item] for item in items] == [7_140, 3_024_841, 2_918_267, 8_782, 8_121]
    actual = dssp_database.hoa("QSG", "ADA", "AEA", "APA", "LRA", ".MK")[["n", "hoa"]].values.tolist()
    assert actual == [[505, 143], [1282, 165], [1518, 202], [718, 137], [1208, 237], [292, 253]]
    assert dssp_database.check() == []


@pytest.mark.parametrize("name", ["1ahsA", "1bvyF", "1cbs", "1dx5I", "1GBT.mkdssp3", "2BEG", "2BEG_noheader"])
def test_each_dssp_generation_agrees_with_biopython(name):
    from Bio.PDB.DSSP import make_dssp_dict

    path = corpus.get_format_directory() / f"{name}.dssp"
    expected = [
        (chain, resnum, icode.strip(), "C" if aa.islower() else aa, ss.replace("-", "C"), area)
        for (chain, (_, resnum, icode)), (aa, ss, area, *_) in make_dssp_dict(path)[0].items()
    ]
    actual = triasa.rsa(path)[["chain", "resnum", "icode", "aa", "ss", "asa"]]
    assert list(actual.itertuples(index=False, name=None)) == expected


def test_casp_table_loads(db):
    assert db.ingest(corpus.DATA / "predict" / "casp11.csv.gz").loaded == 27


def test_corpus_reproduces_bundled_release(corpus_database, tmp_path):
    corpus_database.release("rebuilt", tmp_path / "release")
    expected, actual = triasa.Reference(resources.BUNDLED_RELEASE), triasa.Reference(tmp_path / "release")
    assert actual.values == pytest.approx(expected.values, abs=0.5, nan_ok=True)  # one surface point


def test_holdout_entries_rarely_exceed_reference(corpus_database, tmp_path):
    database = triasa.connect(shutil.copy(corpus_database.path, tmp_path))
    is_holdout = "md5_number_lower(entry_id) % 10 = 0"
    holdout = database.sql(f"SELECT context, asa FROM observations WHERE {is_holdout}")
    database.remove(database.sql(f"SELECT entry_id FROM entries WHERE {is_holdout}").entry_id)
    database.release("training", tmp_path / "release")
    hoa_rsa, ahmad_rsa = (
        holdout.asa / triasa.Reference(reference).max_asa(contexts=holdout.context)
        for reference in (tmp_path / "release", "ahmad")
    )
    assert 0 < (hoa_rsa > 1).mean() <= (ahmad_rsa > 1).mean() / 2
    assert hoa_rsa.max() <= 1.5
