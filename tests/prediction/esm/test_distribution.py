import numpy as np
import pytest
from scipy import stats

from triasa.prediction.esm.distribution import (
    BIN_EDGES,
    compute_exceedance_probability,
    compute_interval,
    compute_quantile,
    fit_calibration,
    scale_logits,
)


def draw_gamma_distributions(count):
    """Return `count` distributions, their CDFs at the bin edges, and one sample of each."""
    rng = np.random.default_rng(0)
    distributions = stats.gamma(3, scale=rng.uniform(0.02, 0.12, (count, 1)))
    return distributions, distributions.cdf(BIN_EDGES), distributions.rvs(random_state=rng)[:, 0]


def test_probabilities_and_quantiles_match_continuous_distribution():
    distributions, cdf, _ = draw_gamma_distributions(200)
    for threshold in (0, 0.05, 0.2, 0.25, 0.9, 3):
        actual = compute_exceedance_probability(cdf, np.full(200, threshold))
        assert actual == pytest.approx(distributions.sf(threshold)[:, 0], abs=0.01)
    for level in (0.1, 0.5, 0.9):
        assert compute_quantile(cdf, level) == pytest.approx(distributions.ppf(level)[:, 0], abs=0.004)


def test_calibration_corrects_overconfidence():
    _, cdf, observed = draw_gamma_distributions(5_000)
    calibration = fit_calibration(scale_logits(cdf, 1.25), observed)
    assert calibration.logit_scale == pytest.approx(0.8, abs=0.03)
    assert calibration.tail_probability == pytest.approx(0.1, abs=0.01)


def test_interval_coverage_with_point_mass_at_zero():
    _, cdf, observed = draw_gamma_distributions(5_000)
    cdf, observed = 0.3 + 0.7 * cdf, np.where(np.arange(5_000) % 10 < 3, 0, observed)
    calibration = fit_calibration(cdf, observed)
    lower, upper = compute_interval(scale_logits(cdf, calibration.logit_scale), calibration.tail_probability)
    assert not lower.any()
    assert np.mean(observed <= upper) == pytest.approx(0.8, abs=0.005)
