import corridor
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import planfit
from planfit.models.profiles import additive_effects


def by_the_equations(study, detector, row, depth):
    """Eqs. 6 and 7, for one decision."""
    decisions = study.decisions
    t = decisions.step[row]
    q = decisions.q_values(planfit.Lookahead(depth))[decisions.owner == row]
    if detector is None:
        return softmax(q[:, depth - t % depth - 1])
    weights = detector.last_planning(decisions.time_ms[row - t : row + 1], depth)[-1]
    return sum(weight * softmax(q[:, depth - lag - 1]) for lag, weight in enumerate(weights)) / weights.sum()


@pytest.mark.parametrize("name", ["user", "task-untimed", "vanilla"])
def test_encoding_profiles_and_prediction_follow_the_paper(name, study):
    small = planfit.Study(study.tasks, study.steps[(study.decisions.participant < 3) & (study.steps["step"] <= 5)])
    model = planfit.make_model(name, max_depth=6).fit(small)
    series = [trial["time_ms"] for _, trial in small.steps.groupby(["participant", "trial"])]
    detector = None if name.endswith("untimed") else planfit.ReplanningDetector.fit(series)
    rows = range(len(small.steps))
    chosen = [[by_the_equations(small, detector, r, d)[small.decisions.choice[r]] for d in range(1, 7)] for r in rows]
    likelihood = pd.DataFrame(np.log(chosen), columns=range(1, 7)).groupby(small.decisions.trial).sum()
    if name == "vanilla":
        depth = np.full(len(likelihood), likelihood.sum().idxmax())
    else:
        encoded = likelihood.apply(lambda row: np.mean(row.index[row > row.max() - 1e-9]), axis=1)
        depth = encoded.groupby(small.trials["participant" if name == "user" else "task"]).transform("mean")
    expected = [by_the_equations(small, detector, r, int(depth[small.decisions.trial[r]] + 0.5)) for r in rows]
    np.testing.assert_allclose(model.predict(small)["probability"], np.concatenate(expected))


def test_profiles_are_the_centred_least_squares_solution():
    rng = np.random.default_rng(0)
    users, tasks = np.append(np.arange(5), rng.integers(5, size=35)), np.append(np.arange(7), rng.integers(7, size=33))
    z = rng.normal(size=(40, 2))
    intercept, (of_users, of_tasks) = additive_effects(z, [users, tasks])
    design = np.hstack((np.eye(5)[users], np.eye(7)[tasks]))
    np.testing.assert_allclose(
        intercept + of_users[users] + of_tasks[tasks], design @ np.linalg.lstsq(design, z)[0], atol=1e-6
    )
    np.testing.assert_allclose([of_users.mean(axis=0), of_tasks.mean(axis=0)], 0, atol=1e-12)


def test_a_users_own_vector_encoding_likelihood_and_prior():
    def likelihood(decisions, z):
        """z holds the chance of the first option at the first step, and at later steps."""
        first = z[np.arange(len(z)), np.minimum(decisions.step, 1)][decisions.owner]
        return np.where(np.arange(len(first)) == decisions.starts[decisions.owner], first, 1 - first)

    study = corridor.walks("a>b a>c b>d b>e c>d c>e", "d", "abe", "acd")
    grid = [(a, b) for a in (0.2, 0.8) for b in (0.3, 0.7)]
    model = planfit.CustomProAct(candidates=grid, likelihood=likelihood, tasks=False, components=["early", "late"])
    profiles = model.fit(study).tables(study)["user_profiles"]
    np.testing.assert_allclose(profiles[["early", "late"]], [[0.8, 0.3], [0.2, 0.7]])
    assert model.predict(study).query("chosen == 1")["probability"].tolist() == pytest.approx([0.8, 0.7, 0.8, 0.7])
    model.log_prior = lambda z: -5 * (z[0] > 0.5)
    assert model.fit(study).tables(study)["user_profiles"]["early"].tolist() == pytest.approx([0.2, 0.2])


def test_an_uninformative_heuristic_is_replaced_and_a_flat_likelihood_gives_no_depth(caplog):
    study = corridor.walks("a-b b-c c-d d-e e-f f-g a-x", "g", "abc", "axab")
    assert planfit.ProAct().fit(study).learned.setup.lookahead.heuristic == "h-ff"
    assert "uses h-ff" in caplog.text
    tables = planfit.ProAct(heuristic="unmet-goals", max_depth=3).fit(study).tables(study)
    assert "depth is not identified" in caplog.text
    assert tables["encodings"]["depth"].isna().all() and tables["user_profiles"]["depth"].isna().all()


def test_the_tower_keeps_unmet_goals(fitted):
    assert fitted("proact").learned.setup.lookahead.heuristic == "unmet-goals"


def test_the_shuffled_control_ignores_the_real_times(study, fitted):
    other = planfit.Study(study.tasks, study.steps.assign(time_ms=study.steps["time_ms"][::-1].to_numpy()))
    for name, same in (("proact-shuffled", True), ("proact", False)):
        assert np.allclose(*(fitted(name).predict(s, same_people=True)["probability"] for s in (study, other))) == same


def test_whole_trajectories_come_from_iterating():
    study = corridor.walks("a-b b-c c-g a-x", "g", "abcg")
    assert planfit.ProAct().fit(study).trajectories(study)["action"].tolist() == ["(go a b)", "(go b c)", "(go c g)"]


def test_the_papers_table_is_reproduced(zhang):
    paper = {"vanilla": (66.86, 62.44), "user": (68.34, 62.56), "task": (68.61, 65.02), "proact": (70.14, 65.48)}
    paper = {
        name + kind: value for name, pair in paper.items() for kind, value in zip(("", "-untimed"), pair, strict=True)
    }
    table = planfit.compare(zhang, [*paper, "optimal-no-undo"], steps=5, repeats=10).models
    ours = 100 * table.set_index("name")["accuracy"]
    for name, value in paper.items():
        assert ours[name] == pytest.approx(value, abs=1.5 if name.startswith("proact") else 3)
    assert ours["optimal-no-undo"] > ours["proact"] + 5
