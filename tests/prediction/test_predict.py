"""`triasa.predict`: its inputs, models and columns."""

import inspect
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import triasa
from support.stub_model import OTHER_PROBABILITIES, install_stub_model, update_manifest
from support.synthetic import make_sequence, write_fasta
from triasa.core.errors import InputError, UsageError
from triasa.formats.tables.writer import convert_to_dataframe
from triasa.prediction import predictor
from triasa.prediction.predictor import Predictor
from triasa.prediction.registry import SHIPPED_MODELS_DIRECTORY, load_model
from triasa.prediction.table import stream_predictions
from triasa.prediction.window import WindowModel
from triasa.reference import Reference

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
COLUMNS = ["id", "position", "aa", "asa", "rsa", "p_exposed", "exposed"]


def test_all_input_types_give_the_same_rows(tmp_path):
    expected = triasa.predict({"ubq": UBIQUITIN}, "window")
    assert list(expected) == COLUMNS
    path = write_fasta(tmp_path / "ubq.fasta", {"ubq": UBIQUITIN})
    record = SeqRecord(Seq(UBIQUITIN), "ubq")
    for sequences in (
        path,
        str(path),
        [str(path)],
        path.read_text(),
        record,
        iter([record]),
        {"ubq": record},
    ):
        assert_frame_equal(triasa.predict(sequences, "window"), expected)
    for sequences in (UBIQUITIN.lower() + "*", [UBIQUITIN], Seq(UBIQUITIN), pd.Series([UBIQUITIN], [1])):
        assert_frame_equal(triasa.predict(sequences, "window"), expected.assign(id="1"))


@pytest.mark.parametrize(
    ("sequences", "message"),
    [
        ("missing.fasta", "No such file"),
        ("data/sequences", "No such file"),
        ([], "no sequence"),
        ([None], "must be text"),
        ({"a": "MK:M?"}, "sequence a_2: '\\?' is not a residue"),
    ],
)
def test_invalid_input_raises(sequences, message):
    with pytest.raises(triasa.TriasaError, match=message):
        triasa.predict(sequences, "window")


@pytest.mark.parametrize("separator", [":", "/"])
def test_chains_of_a_string_are_predicted_separately(separator):
    expected = triasa.predict({"1_1": UBIQUITIN, "1_2": "MKVLAEDW"}, "window")
    text = f"{UBIQUITIN}{separator}MKVLAEDW"
    for sequences in (text, {1: text.lower()}, f">1\n{text}\n"):
        assert_frame_equal(triasa.predict(sequences, "window"), expected)


def test_dataframe_equals_the_streamed_table_and_is_writable():
    lengths = [1, 63, 64, 65, 128, 70_000, 200]
    records = [(f"é{length}", make_sequence(length, length - 1) + "X") for length in lengths]
    expected = convert_to_dataframe(stream_predictions(Predictor("lookup"), records).read_all())
    actual = triasa.predict(dict(records), "lookup")
    assert_frame_equal(actual, expected)
    for frame in (actual, expected):
        frame.loc[200, ["id", "aa", "asa", "position"]] = ["changed", "W", 1.5, 7]
    assert_frame_equal(actual, expected)


def test_default_model_depends_only_on_profiles(tmp_path, monkeypatch):
    write_fasta(tmp_path / "1.a3m", {"1": UBIQUITIN})
    expected = triasa.predict(UBIQUITIN, "window", profiles=tmp_path)
    assert_frame_equal(triasa.predict(UBIQUITIN, profiles=tmp_path), expected)

    def fail_to_load(name, **options):
        raise triasa.TriasaError(f"{name} is unavailable")

    monkeypatch.setattr(predictor, "load_model", fail_to_load)
    with pytest.raises(triasa.TriasaError, match="esm-fast is unavailable"):
        triasa.predict(UBIQUITIN)


def test_secondary_structure_columns_follow_the_released_columns(tmp_path, monkeypatch):
    rows = triasa.predict(["AG", "VK"], install_stub_model(tmp_path / "model", monkeypatch))
    ss3_columns, ss8_columns = (
        [f"p_ss3_{state}" for state in "CEH"],
        [f"p_ss8_{state}" for state in "BCEGHIST"],
    )
    assert list(rows) == [*COLUMNS, "ss3", "ss8", *ss3_columns, *ss8_columns]
    assert ("".join(rows["ss3"]), "".join(rows["ss8"])) == ("HCCH", "HEEH")
    assert rows.loc[:1, ss3_columns].to_numpy().tolist() == [[0.1, 0.1, 0.8], [0.6, 0.4, 0.0]]
    assert rows.loc[1, ss8_columns].tolist() == OTHER_PROBABILITIES


def test_predict_is_a_plain_function():
    assert inspect.isfunction(triasa.predict)
    assert list(inspect.signature(triasa.predict).parameters)[:2] == ["sequences", "model"]


def test_window_imports_neither_torch_nor_training():
    code = "import sys, triasa; triasa.predict('MKV', 'window'); "
    code += "print({'torch', 'triasa.training'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_window_limits_blas_threads_only_while_predicting(monkeypatch):
    def get_blas_thread_counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def record_thread_counts(model, batch):
        recorded_counts.append(get_blas_thread_counts())
        return np.zeros(len(batch.aa))

    recorded_counts = []
    monkeypatch.setattr(WindowModel, "predict_rsa", record_thread_counts)
    with threadpool_limits(2, user_api="blas"):
        triasa.predict("MKV", "window")
        assert (recorded_counts, get_blas_thread_counts()) == ([{1}], {2})


@settings(max_examples=10)
@given(
    st.lists(st.text("ADEFHIKLMPQRSVWYXBZ", min_size=1, max_size=40), min_size=1, max_size=4),
    st.sampled_from(["window", "lookup"]),
    st.sampled_from([0.05, 0.2, 0.5]),
)
def test_reference_and_threshold_do_not_change_areas(sequences, model, threshold):
    rows = triasa.predict(sequences, model, reference="tien", threshold=threshold)
    separate_rows = pd.concat([triasa.predict(sequence, model) for sequence in sequences], ignore_index=True)
    np.testing.assert_allclose(rows["asa"], separate_rows["asa"], atol=0.011)
    max_asa = np.concatenate([Reference("tien").max_asa(sequence) for sequence in sequences])
    np.testing.assert_allclose(rows["rsa"], rows["asa"] / max_asa, atol=2e-4)
    assert "".join(rows["aa"]) == "".join(sequences)
    assert rows["p_exposed"].between(0, 1).all()
    assert (rows["exposed"] == (rows["p_exposed"] >= 0.5)).all()
    assert (rows["exposed"] == (rows["rsa"] >= threshold))[rows["rsa"].notna()].all()
    stricter_rows = triasa.predict(sequences, model, reference="tien", threshold=threshold + 0.1)
    assert (stricter_rows["p_exposed"] <= rows["p_exposed"]).all()


def test_two_state_model_has_no_areas_and_one_cutoff():
    rows = triasa.predict([UBIQUITIN, "X"], "balanced", reference="chothia", threshold=0.25)
    assert rows[["asa", "rsa"]].isna().all(axis=None)
    assert rows["p_exposed"].between(0, 1).all()
    for options in ({"threshold": 0.2}, {"reference": "tien"}):
        with pytest.raises(UsageError, match=r"only classifies residues at RSA 0\.25 on chothia"):
            triasa.predict(UBIQUITIN, "balanced", **options)


def test_stream_reads_records_lazily():
    records = iter([("ubq", UBIQUITIN)] * 5000)
    stream_predictions(Predictor("window"), records).read_next_batch()
    assert len(list(records)) > 4000


def test_copy_of_the_shipped_pssm_model_finds_its_templates(tmp_path):
    directory = shutil.copytree(SHIPPED_MODELS_DIRECTORY / "balanced-pssm", tmp_path / "model")
    assert len(list(SHIPPED_MODELS_DIRECTORY.glob("*/templates.npz"))) == 1
    assert (load_model(directory, with_profiles=True).library.ids == load_model("balanced").library.ids).all()


def test_loader_reads_every_version_up_to_that_of_the_kind(tmp_path, monkeypatch):
    directory = install_stub_model(tmp_path / "model", monkeypatch)
    for version in (1, 2):
        update_manifest(directory, format_version=version)
        assert load_model(directory).manifest["format_version"] == version
    for fields, message in [
        ({"format_version": 3}, "format_version is 3, but .* reads up to 2"),
        ({"kind": "lookup", "format_version": 2}, "reads up to 1"),
        ({"format_version": "1"}, "positive integer"),
        ({"kind": "model"}, "kind must be one of"),
    ]:
        update_manifest(directory, **fields)
        with pytest.raises(InputError, match=message):
            load_model(directory)


def test_pickled_weights_are_rejected(tmp_path):
    directory = shutil.copytree(SHIPPED_MODELS_DIRECTORY / "window", tmp_path / "model")
    np.savez(directory / "weights.npz", errors=np.array([{"needs": "pickle"}]))
    with pytest.raises(InputError, match=r"weights\.npz: not a readable \.npz archive"):
        triasa.predict("MKV", directory)
