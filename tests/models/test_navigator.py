"""What `navigator` carries over from earlier trials, and its features of the layout."""

from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest
from mazewalks import rescue_study

import planfit
from planfit.models.mazes.carry_over import carried_into, with_traces_of
from planfit.models.mazes.features import FEATURES, option_features
from planfit.models.mazes.values import tour_steps

#        c123456789
COMB = """time: 60
?#V#?###?
.#.#.###?
...S.....
"""


def test_tours_equal_the_best_of_all_orders(tmp_path):
    study = rescue_study(tmp_path, COMB, "l")
    junction = study.tasks.position(study.decisions.position[0])
    tours = [(4, *order) for order in permutations((1, 3, 5, 9))]
    shortest = [min(sum(abs(a - b) for a, b in pairwise(t)) for t in tours if t[1] == first) for first in (3, 5)]
    assert tour_steps(junction, None).tolist() == shortest == [11, 13]
    features = dict(zip(FEATURES, option_features(junction, None).T.tolist(), strict=True))
    assert features["shortest tour"] == [1, 0]
    assert features["log reach"] == pytest.approx(np.log([2, 2]))
    assert features["away from the start"] == [0.2, 0.2]


def test_traces_by_hand(tmp_path):
    """One person goes left and finds the victim, then right and finds nobody, then left again."""
    three = rescue_study(tmp_path, COMB, "l", "r", "l")
    steps = three.steps.assign(trial=three.steps["participant"].str[1].astype(int) + 1, participant="p")
    decisions = planfit.study_of(three.tasks, steps).decisions
    is_left = np.tile([[1.0], [0.0]], (3, 1))
    known = frozendict(p=frozendict({4: (9.0, 9.0)}), other=frozendict({1: (9.0, 9.0)}))
    before = carried_into(decisions, with_traces_of(decisions, is_left, known), 2)
    np.testing.assert_allclose(before / 1.75, [[0, 0], [0.5, 0.5], [0.25 - 0.5, 0.25 + 0.5]])


@pytest.fixture(scope="module")
def fitted(mst):
    study = mst(1)
    return planfit.make_model("navigator").fit(study, (study.choices["trial"] <= 20).to_numpy())


def test_earlier_trials_change_a_prediction_and_later_ones_do_not(mst, fitted):
    study = mst(1)
    own = study.steps[study.steps["participant"] == study.steps["participant"][0]]

    # Without this, earlier trials would also tell the model of the person's weights.
    model = fitted.with_posterior(replace(fitted.posterior, information_per_decision=None))

    def thirtieth(steps):
        return model.predict(planfit.study_of(study.tasks, steps)).query("trial == 30")["probability"].to_numpy()

    np.testing.assert_allclose(thirtieth(own), thirtieth(own.query("trial <= 30")))
    assert np.abs(thirtieth(own) - thirtieth(own.query("trial >= 30"))).max() > 1e-3


def test_live_predictions_carry_over_as_those_of_a_study_do(mst, fitted, tmp_path):
    study = mst(1)
    person = study.steps["participant"][0]
    study = planfit.study_of(study.tasks, study.steps[study.steps["participant"] == person])
    study.save(tmp_path / "study")
    expected, predictor = fitted.predict(study).query("step == 1"), planfit.LivePredictor(fitted)
    for trial, steps in study.steps.query("20 < trial < 26").groupby("trial"):
        predictor.start(person, tmp_path / f"study/problems/{steps['task'].iloc[0]}.pddl", trial)
        found = predictor.predict(steps["time_ms"].iloc[0]).probabilities
        assert list(found.values()) == pytest.approx(expected.query(f"trial == {trial}")["probability"].tolist() or [1])
        for action, time_ms in zip(steps["action"], steps["time_ms"], strict=True):
            predictor.act(action, time_ms)
