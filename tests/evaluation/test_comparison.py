import math

import corridor
import numpy as np
import pandas as pd
import pytest
from blocksworld import random_tasks, simulated_study
from scipy import stats

import planfit
from planfit.evaluation import statistics
from planfit.evaluation.scores import Scores, calibration_error


class Fixed:
    """A user's model, which gives its rows in another order."""

    def __init__(self, chances):
        self.chances = chances

    def fit(self, study, train):
        assert train.sum() == 1

    def predict(self, study):
        return study.options.assign(probability=study.options["option"].str[-2].map(self.chances))[::-1]


def test_ties_share_the_credit():
    study = corridor.walks("a>b a>c a>d", "b", "ab", "ad")
    (row,) = planfit.compare(study, [Fixed({"b": 0.4, "c": 0.4, "d": 0.2})]).models.to_dict("records")
    assert (row["name"], row["accuracy"]) == ("Fixed", 0.25)
    assert row["log_likelihood"] == pytest.approx(math.log(0.4 * 0.2) / 2)
    with pytest.raises(planfit.PlanfitError, match="sum to 1"):
        planfit.compare(study, [Fixed({"b": 1, "c": 1, "d": 1})])


def test_dead_ends_are_scored_apart():
    study = corridor.walks("a>g a>x x>y x>z", "g", "ag", "axy")
    (row,) = planfit.compare(study, ["optimal"]).models.to_dict("records")
    assert (row["decisions_solvable"], row["accuracy_solvable"]) == (2, 0.5)
    assert (row["decisions_dead_end"], row["log_likelihood_dead_end"]) == (1, pytest.approx(math.log(0.5)))


def test_calibration_error_by_hand():
    scores = Scores(np.array([1, 0, 1, 1.0]), np.zeros(4), np.array([0.95, 0.95, 0.6, 0.6]), np.empty(0))
    assert calibration_error(scores) == pytest.approx((0.45 + 0.4) / 2)


@pytest.fixture(scope="module")
def comparison(study):
    return planfit.compare(study, "proact,proact-untimed,user,user-untimed,chance", steps=5, repeats=6)


def test_t_tests_equal_scipys(comparison):
    accuracy = comparison.by_split.pivot(index="split", columns="name", values="accuracy")
    for row in comparison.t_tests.itertuples():
        assert (row.t, row.p) == pytest.approx(tuple(stats.ttest_rel(accuracy[row.model], accuracy[row.against])))


def test_the_anova_of_a_textbook_layout():
    cells = {"user": [1, 3], "user-untimed": [2, 4], "task": [5, 7], "task-untimed": [10, 12]}
    rows = [(name, split, value) for name, values in cells.items() for split, value in enumerate(values)]
    table = statistics.two_way_anova(pd.DataFrame(rows, columns=["name", "split", "accuracy"]))
    assert table["sum_of_squares"].tolist() == pytest.approx([72, 18, 8, 8])
    assert table["F"][:3].tolist() == pytest.approx([36, 9, 4])
    assert table["partial_eta_squared"][0] == pytest.approx(0.9)
    assert table["p"][2] == pytest.approx(2 * stats.t.sf(2, 4))


def test_the_bootstrap_has_the_width_of_the_standard_error():
    means = np.random.default_rng(0).normal(size=400)
    low, high = statistics.interval(statistics.bootstrap_means(5 * means[:, None], np.full(400, 5), seed=0))
    assert (high - low)[0] == pytest.approx(2 * 1.96 * stats.sem(means), rel=0.08)


def test_differences_are_paired_and_the_seed_fixes_everything(comparison, study):
    means = comparison.models.set_index("name")["accuracy"]
    for row in comparison.differences.itertuples():
        assert row.accuracy == pytest.approx(means[row.model] - means[row.against])
        assert row.accuracy_low <= row.accuracy <= row.accuracy_high
    shuffled = planfit.Study(study.tasks, study.steps.sample(frac=1, random_state=0))
    again = planfit.compare(shuffled, list(comparison.scores), steps=5, repeats=6)
    pd.testing.assert_frame_equal(again.models, comparison.models)


def test_a_huge_space_is_never_enumerated_and_a_planner_timeout_skips_a_model(caplog):
    tasks = random_tasks(blocks=15, count=2, budget=planfit.Budget(planfit.Limits(max_states=200_000), timeout=0.001))
    study = simulated_study(tasks, participants=3, trials=2, max_steps=3)
    comparison = planfit.compare(study, ["proact", "optimal-no-undo"], max_depth=3, repeats=1)
    assert comparison.models["name"].tolist() == ["proact"]
    assert "Skipped optimal-no-undo" in caplog.text and "`timeout`" in comparison.skipped["optimal-no-undo"]


def test_tests_over_participants_equal_scipys(comparison):
    tests = comparison.participant_tests
    for row in tests.itertuples():
        means = comparison.by_participant.pivot(index="participant", columns="name", values=row.measure)
        expected = stats.ttest_rel(means[row.model], means[row.against])
        assert (row.t, row.df, row.p) == pytest.approx((expected.statistic, 11, expected.pvalue))
    least = tests[tests["measure"] == "accuracy"].nsmallest(1, "p").iloc[0]
    assert least["p_holm"] == pytest.approx(10 * least["p"])


@pytest.mark.parametrize("split", ["trials", "participants", "tasks", "decisions"])
@pytest.mark.parametrize("same_order", [False, True])
def test_renaming_people_and_tasks_changes_no_score(split, same_order, study, fitted):
    if same_order:  # only what people did tells them apart
        design = study.trials.assign(task=np.resize(study.trials["task"][:8], len(study.trials)))
        study = fitted("proact").simulate(planfit.Design(study.tasks, design[["participant", "trial", "task"]]), 0, 12)
    people = dict(zip(study.decisions.participant_names, "qwertyuiopas", strict=True))
    tasks = dict(zip(study.tasks.problems, "mnbvcxzlkj", strict=True))
    problems = {tasks[name]: source.text.replace(name, "x") for name, source in study.tasks.problems.items()}
    steps = study.steps.assign(participant=study.steps["participant"].map(people), task=study.steps["task"].map(tasks))
    renamed = planfit.Study(planfit.TaskSet.from_texts(study.tasks.domain.text, problems), steps)
    first, second = (planfit.compare(own, "proact,proact-shuffled", split=split).models for own in (study, renamed))
    pd.testing.assert_frame_equal(first, second, atol=1e-9)
