import numpy as np
import pytest
from scipy import stats

import triasa
from support.stub_model import install_stub_model
from support.synthetic import make_areas, make_sequence
from triasa.core.errors import UsageError
from triasa.core.records import NO_SS, SS_STATES
from triasa.evaluation.comparison import build_score_table, compare_predictions
from triasa.evaluation.metrics import compute_area_scores, compute_state_scores
from triasa.formats.tables.labels import Labels
from triasa.prediction.predictor import Predictor
from triasa.reference import Reference

SEQUENCE = make_sequence(0, 76)


def compute_scores(predictor, sequence, **label_arrays):
    labels = Labels(["a"], [sequence], np.ones(len(sequence), bool), **label_arrays)
    rows = build_score_table(compare_predictions(predictor, labels), by_residue=True).to_pylist()
    return {(row["subset"], row["metric"]): row["value"] for row in rows}


def test_state_scores_match_their_definitions():
    observed = np.array([0.0] * 10 + [1] * 20 + [np.nan])
    predicted = np.array([0] * 8 + [1] * 2 + [0] * 7 + [1] * 13 + [1], bool)
    scores = compute_state_scores(np.arange(31) % 5, observed, predicted)
    mcc = stats.pearsonr(observed[:30], predicted[:30] * 1.0).statistic
    assert {name: score.value for name, score in scores.items()} == pytest.approx(
        {"accuracy": 0.7, "sensitivity": 0.8, "specificity": 0.65, "gap": 0.15, "mcc": mcc}
    )


def test_intervals_resample_proteins_not_residues():
    rng = np.random.default_rng(0)
    protein_index, bias = np.repeat(np.arange(60), 100), rng.uniform(0, 20, 60)
    observed = rng.uniform(0, 200, 6000)
    predicted = observed + bias[protein_index]
    scores = compute_area_scores(protein_index, observed, predicted, "asa")
    expected = stats.bootstrap((bias,), np.mean, method="percentile", rng=1).confidence_interval
    assert scores["mae_asa"] == pytest.approx((bias.mean(), *expected), abs=0.2)
    assert scores["r_asa"].value == pytest.approx(stats.pearsonr(observed, predicted).statistic)


def test_scores_match_those_of_the_predicted_table():
    asa = make_areas(SEQUENCE)
    rows = triasa.predict(SEQUENCE, "window", reference="tien", threshold=0.2)
    rsa = Reference("tien").to_rsa(asa, SEQUENCE)
    predictor = Predictor("window", reference="tien", threshold=0.2)
    for label_arrays in ({"asa": asa}, {"rsa": rsa}, {"rsa": rsa, "exposed": 1.0 * (rsa >= 0.2)}):
        scores = compute_scores(predictor, SEQUENCE, **label_arrays)
        assert scores["all", "accuracy"] == pytest.approx((rows["exposed"] == (rsa >= 0.2)).mean(), abs=1e-4)
        assert scores["all", "r_rsa"] == pytest.approx(np.corrcoef(rows["rsa"], rsa)[0, 1], abs=1e-3)
        lysine_errors = (rows["asa"] - asa)[rows["aa"] == "K"]
        assert scores["K", "mae_asa"] == pytest.approx(lysine_errors.abs().mean(), abs=0.01)


def test_rsa_labels_require_their_reference_and_threshold():
    rsa = np.linspace(0, 0.75, 76).round(2)
    label_arrays = {"rsa": rsa, "exposed": 1.0 * (rsa >= 0.2)}
    with pytest.raises(UsageError, match="--reference"):
        compute_scores(Predictor("window"), SEQUENCE, **label_arrays)
    with pytest.raises(UsageError, match=r"exposed from RSA 0\.2, not 0\.25"):
        compute_scores(Predictor("window", reference="tien"), SEQUENCE, **label_arrays)


@pytest.mark.parametrize(
    ("states", "expected"),
    [("HGE?PSET", {"q3": 5 / 7, "q8": 2 / 7}), ("HHCCEEEC", {"q3": 3 / 8}), ("????????", {})],
)
def test_q3_and_q8(tmp_path, monkeypatch, states, expected):
    """The stub predicts HHHHCCCC in three states, and HHHHEEEE in eight."""
    predictor = Predictor(install_stub_model(tmp_path / "model", monkeypatch))
    ss = np.array([NO_SS if state == "?" else SS_STATES.index(state) for state in states], np.uint8)
    scores = compute_scores(predictor, "AAAAVVVV", asa=np.full(8, 50.0), ss=ss)
    actual = {metric: scores["all", metric] for metric in ("q3", "q8") if ("all", metric) in scores}
    assert actual == pytest.approx(expected, abs=1e-4)
