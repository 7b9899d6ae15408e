import math

import numpy as np
import pytest
from scipy import stats

import planfit


def milliseconds(*standardised):
    return [1000 * math.exp(x) for x in standardised]


def test_a_hand_worked_case():
    """Planning prior N(3, 1), ordinary prior N(0, 1), kappa = alpha = 1. The series is x = 3, 0, 0.

    Planning, updated with 3: kappa 2, alpha 3/2, beta 1, so a t with 3 degrees, centre 3 and scale 1; at 3 it is
    2 / (pi sqrt 3). Ordinary, not updated: 2 degrees, scale sqrt 2; at 3 it is (1/4) (13/4)^(-3/2). Ordinary, updated
    with 0: 3 degrees, scale 1; at 3 it is 2 / (pi sqrt 3) / 16.
    """
    weights = planfit.ReplanningDetector(planning_mean=3).last_planning(milliseconds(3, 0, 0), window=3)
    planning = 2 / (math.pi * math.sqrt(3))
    assert weights[0, 0] == weights[1, 1] == pytest.approx(planning / (planning + 0.25 * 3.25**-1.5))
    assert weights[2, 2] == pytest.approx(16 / 17)
    assert weights[0, 1] == weights[1, 2] == 0


def predictive(x, mean, variance, observations, strength):
    kappa, alpha, beta = strength, strength, strength * variance
    for seen in observations:
        beta += kappa * (seen - mean) ** 2 / (2 * (kappa + 1))
        mean, kappa, alpha = (kappa * mean + seen) / (kappa + 1), kappa + 1, alpha + 0.5
    return stats.t.pdf(x, 2 * alpha, mean, math.sqrt(beta * (kappa + 1) / (alpha * kappa)))


def test_equals_sequential_updates_and_passes_over_unknown_times():
    x = np.random.default_rng(0).normal(1, 1.5, 9)
    x[4] = np.nan
    weights = planfit.ReplanningDetector(0, 1, 2.5, 0.7, 3).last_planning(milliseconds(*x), window=6)
    for t in range(9):
        for r in range(max(t - 5, 0), t + 1):
            planning = predictive(x[r], 2.5, 0.7, [x[r]], 3)
            ordinary = predictive(x[r], 0, 1, [seen for seen in x[r + 1 : t] if not np.isnan(seen)], 3)
            assert weights[t, t - r] == pytest.approx(0.5 if r == 4 else planning / (planning + ordinary))


def test_alone_on_series_it_finds_the_long_pauses():
    series = [[9000, 600, 700, 650, 5000, 720], [12000, 550, 800, 610], [700, 640]]
    detector = planfit.ReplanningDetector.fit(series)
    assert detector.centre == pytest.approx(math.log(0.7))
    assert (detector.replanning(series[0]) > 0.5).tolist() == [True, False, False, False, True, False]


@pytest.mark.parametrize("series", [[], [[]], [[500] * 5], [[np.nan, 0]]])
def test_degenerate_training_data_gives_probabilities(series):
    found = planfit.ReplanningDetector.fit(series).replanning([0, 500, 1e9])
    assert ((found > 0) & (found <= 1)).all()
