import numpy as np
import pytest

import planfit
from planfit.evaluation.splits import make_splits


@pytest.fixture(scope="module")
def retried(tower_tasks, fitted):
    """Fifteen trials on ten tasks, so everyone retries some."""
    return fitted("chance").simulate(planfit.Design.random(tower_tasks, 10, 15), max_steps=4)


@pytest.mark.parametrize(
    ("kind", "unit"), [("trials", ["participant", "task"]), ("participants", ["participant"]), ("tasks", ["task"])]
)
def test_a_unit_is_on_one_side_and_folds_test_everything_once(kind, unit, retried):
    folds, repeats = make_splits(retried.decisions, kind, folds=5), make_splits(retried.decisions, kind, repeats=3)
    assert (sum(split.test for split in folds) == 1).all()
    for train, test in folds + repeats:
        sides = retried.steps.assign(test=test).groupby(unit)["test"].mean()
        assert (train != test).all() and set(sides) == {0, 1} and sides.mean() == pytest.approx(0.2)
    assert not np.array_equal(repeats[0].test, repeats[1].test)


def test_decisions_are_split_evenly_within_each_person(retried):
    for _, test in make_splits(retried.decisions, "decisions", folds=4):
        assert np.bincount(retried.decisions.participant[test]).tolist() == [15] * 10


def test_later_trains_only_on_earlier_trials(retried):
    def trials(mask):
        return sorted(set(retried.steps["trial"][mask]))

    ((train, test),) = make_splits(retried.decisions, "later")
    assert (trials(train), trials(test)) == (list(range(1, 13)), [13, 14, 15])
    assert [(trials(a)[-1], trials(b)) for a, b in make_splits(retried.decisions, "later", folds=2)] == [
        (5, [6, 7, 8, 9, 10]),
        (10, [11, 12, 13, 14, 15]),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "task"}, "Did you mean 'tasks'"),
        ({"repeats": 2, "folds": 2}, "not both"),
        ({"folds": 1}, "`folds` from 2"),
        ({"kind": "participants", "folds": 11}, "has 10 participants"),
    ],
)
def test_impossible_splits_are_explained(arguments, message, retried):
    with pytest.raises(planfit.PlanfitError, match=message):
        make_splits(retried.decisions, **arguments)
