"""The numerical parts of training, each against an independent computation."""

import numpy as np
import pycrfsuite
import pytest
from scipy import special, stats

from support.synthetic import make_chain, make_sequence, mutate_sequence
from triasa.core.contexts import CONTEXT_CODE_COUNT
from triasa.prediction.network import Network, WindowInputs
from triasa.training.balanced import build_template_library, exclude_self_matches
from triasa.training.calibration import fit_calibration_table
from triasa.training.crf import fit_crf
from triasa.training.examples import Examples
from triasa.training.local_structure import fit_out_of_fold
from triasa.training.network import compute_gradients


@pytest.mark.parametrize(
    ("loss", "output_count", "compute_loss"),
    [
        ("absolute", 1, lambda outputs, targets: np.abs(outputs - targets).mean()),
        ("squared", 1, lambda outputs, targets: ((outputs - targets) ** 2).mean()),
        ("cross_entropy", 3, lambda outputs, targets: -(targets * np.log(outputs)).sum(axis=1).mean()),
    ],
)
def test_gradients_match_finite_differences(loss, output_count, compute_loss):
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=shape) for shape in [(5, 4), 4, (4, output_count), output_count]]
    network, inputs = Network(*arrays), rng.normal(size=(9, 5))
    targets = rng.random((9, 1)) if output_count == 1 else np.eye(3)[rng.integers(3, size=9)]
    for array, gradient in zip(arrays, compute_gradients(network, inputs, targets, loss), strict=True):
        for index in np.ndindex(array.shape):
            initial_loss = compute_loss(network.compute_activations(inputs)[1], targets)
            array[index] += 1e-7
            derivative = (compute_loss(network.compute_activations(inputs)[1], targets) - initial_loss) / 1e-7
            assert derivative == pytest.approx(gradient[index], abs=1e-5)


def test_crf_marginals_match_crfsuite(tmp_path):
    rng = np.random.default_rng(0)
    features = rng.normal(-0.5, 1, (20, 30, 4))
    scores = features[..., 0] - np.roll(features[..., 1], 1, 1) + rng.normal(size=(20, 30))
    labels = (scores > 0).astype(np.int8)
    crf = fit_crf(zip(features, labels, strict=True), l2_penalty=1)

    trainer = pycrfsuite.Trainer(params={"c2": 1, "feature.minfreq": -1e9}, verbose=False)
    items = [[dict(zip("abcd", row, strict=True)) for row in chain] for chain in features.tolist()]
    for chain, states in zip(items, labels, strict=True):
        trainer.append(chain, list(map(str, states)))
    trainer.train(str(tmp_path / "crf"))
    with pycrfsuite.Tagger().open(str(tmp_path / "crf")) as tagger:
        tagger.set(items[0])
        expected = [tagger.marginal("1", index) for index in range(30)]
    np.testing.assert_allclose(special.expit(crf.compute_log_odds(features[0])), expected, atol=1e-3)
    assert crf.feature_weights[0] > 0.5


def test_calibration_table_recovers_a_known_error_distribution():
    rng = np.random.default_rng(0)
    predicted = rng.random(100_000)
    table = fit_calibration_table(predicted, predicted + rng.normal(0, 0.05 + 0.2 * predicted))
    for rsa, cutoff in [(0.1, 0.2), (0.5, 0.25), (0.8, 0.9)]:
        expected = stats.norm.sf(cutoff, rsa, 0.05 + 0.2 * rsa)
        assert table[round(rsa * 100), round(cutoff * 200)] == pytest.approx(expected, abs=0.02)


def test_query_chain_is_excluded_from_templates():
    query = make_chain("1abc", make_sequence(0, 100))
    identities = {"1abc": 0.8, "2abc": 1.0, "3abc": 0.9}
    homologues = [
        make_chain(name, mutate_sequence(query.sequence, value)) for name, value in identities.items()
    ]
    library = build_template_library([query, *homologues], np.full(CONTEXT_CODE_COUNT, 30.0))
    [matches] = library.find_matches([query.sequence])
    assert len(matches) == 4
    assert [library.ids[match.target] for match in exclude_self_matches(library, query, matches)] == [
        "3abc_A"
    ]


def test_secondary_structure_features_are_out_of_fold():
    """The labels are random, so only a network that was trained on a residue can predict it."""
    chains = [make_chain(f"p{index}", make_sequence(index, 40), cluster=index) for index in range(6)]
    for index, chain in enumerate(chains):
        chain.ss[:] = np.random.default_rng(100 + index).choice([2, 4], 40)
    examples = Examples.from_chains(chains)
    network, probabilities = fit_out_of_fold("ss", examples, np.ones(240, bool), seed=0)
    labels = examples.concatenate_field("ss")
    assert (network.predict(WindowInputs(examples.batch)).argmax(axis=1) == labels).mean() > 0.95
    assert (probabilities.argmax(axis=1) == labels).mean() < 0.62
