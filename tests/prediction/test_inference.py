"""The numerical parts of inference, each against a slower, direct computation."""

from itertools import product

import numpy as np
import pytest
from Bio.Align import substitution_matrices

from support.synthetic import make_sequence, mutate_sequence
from triasa.core.contexts import AMINO_ACIDS
from triasa.prediction.crf import Crf
from triasa.prediction.model import Batch
from triasa.prediction.network import WindowInputs
from triasa.prediction.templates import TemplateLibrary


def test_window_inputs_match_the_published_encoding():
    blosum = substitution_matrices.load("BLOSUM62")
    sequences = ["MK", make_sequence(0, 30), "W"]
    expected = []
    for sequence in sequences:
        composition = [10 * sequence.count(letter) / len(sequence) - 0.5 for letter in AMINO_ACIDS]
        for centre in range(len(sequence)):
            row = []
            for index in range(centre - 8, centre + 9):
                is_inside = 0 <= index < len(sequence)
                row += [blosum[sequence[index]][letter] / 4 if is_inside else 0 for letter in AMINO_ACIDS]
                row.append(not is_inside)
            expected.append([*row, *composition, np.log(max(len(sequence), 20) / 200)])
    actual = WindowInputs(Batch("abc", sequences))[:]
    assert actual.shape == (33, 378)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("length", [1, 2, 7])
def test_crf_marginals_match_enumeration(length):
    rng = np.random.default_rng(length)
    crf, features = Crf(rng.normal(size=3), rng.normal(size=(2, 2))), rng.normal(size=(length, 3))
    paths = np.array(list(product((0, 1), repeat=length)))
    transition_scores = crf.transition_weights[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    weights = np.exp(paths @ features @ crf.feature_weights + transition_scores)
    expected = np.log(weights @ paths / (weights @ (1 - paths)))
    np.testing.assert_allclose(crf.compute_log_odds(features), expected)


def test_template_profile_counts_the_ten_best_templates():
    sequence = make_sequence(0, 100)
    templates = [mutate_sequence(sequence, 0.6 if index > 9 else 0.95, index) for index in range(14)]
    area_ratios = np.repeat([0.0] * 3 + [3.0] * 11, 100)
    library = TemplateLibrary.from_sequences([f"t{index}" for index in range(14)], templates, area_ratios)
    query = sequence + "G" * 30
    profile = library.compute_profile(query, library.find_matches([query])[0])
    np.testing.assert_allclose(profile[10:90, :2], [[0.3, 0.7]] * 80)
    assert not profile[105:].any()
