import numpy as np
import pandas as pd
import pytest
from corridor import walks
from mazewalks import rescue_study
from towerlogs import cells

import planfit


@pytest.fixture(scope="module")
def comparison(study):
    banded = planfit.Study(study.tasks, study.steps.assign(band=(study.steps["trial"] + 5).astype(str), name="x"))
    return planfit.compare(banded, ["chance", "optimal"], repeats=4)


def test_the_facts_of_each_decision():
    table = planfit.decision_table(walks("a-b b-c b>x x-y", "c", "ababxy", "abcb"))
    assert cells(table, "distance", "options", "undo", "optimal", "dead_end") == [
        (2, 1, False, True, False),
        (1, 3, True, False, False),
        (2, 1, True, True, False),
        (1, 3, False, False, False),
        (None, 1, False, None, True),
        (2, 1, False, True, False),
        (1, 3, False, True, False),
        (0, 1, True, False, False),
    ]


def test_a_maze_has_a_row_for_each_leg_with_a_choice(tmp_path):
    table = planfit.decision_table(rescue_study(tmp_path, "time: 20\nV?#.#?#\n.##.#V#\n...S..#\n", "rr u!"))
    assert cells(table, "kind", "options", "distance", "undo") == [("look", 2, None, None), ("rescue", 2, None, None)]


def test_probabilities_are_held_out_means(comparison):
    study, table = comparison.study, planfit.decision_table(comparison)
    each = []
    for train, test in comparison.splits:
        rows = planfit.make_model("optimal").fit(study, train).predict(study)
        each.append(np.where(test, rows["probability"][rows["chosen"] == 1], np.nan))
    np.testing.assert_allclose(table["p_optimal"], pd.DataFrame(each).mean())
    assert {0, 1, 2} <= set(table["times_held_out"]) and table["p_chance"].isna().eq(table["times_held_out"] == 0).all()


def test_grouped_scores_equal_a_plain_groupby(comparison):
    table = planfit.decision_table(comparison).iloc[comparison.held_out]
    groups = table.assign(accuracy=comparison.scores["optimal"].accuracy).groupby(["kind", "distance"])
    found = planfit.scores_by(comparison, "Kind, distance").query("name == 'optimal'")
    assert cells(found, "kind", "distance") == list(groups.groups)
    np.testing.assert_allclose(found["accuracy"], groups["accuracy"].mean())
    assert cells(found, "decisions", "participants") == list(
        zip(groups.size(), groups["participant"].nunique(), strict=True)
    )
    assert found["accuracy_low"].isna().eq(found["participants"] == 1).all()


def test_one_group_gives_the_comparisons_own_intervals(comparison):
    found = planfit.scores_by(comparison, ["name"]).drop(columns=["logged_name", "participants"])
    pd.testing.assert_frame_equal(found, comparison.models[list(found)])


def test_numbers_in_text_sort_as_numbers_and_trial_scores_group_too(comparison):
    assert planfit.scores_by(comparison, "band")["band"].unique().tolist() == [str(n) for n in range(6, 14)]
    assert planfit.scores_by(comparison, "minimum_moves")["minimum_moves"].between(4, 7).all()


def test_compare_by(cli, study, study_folder, tmp_path, monkeypatch):
    found = cli("compare", study_folder, "--models", "chance", "--by", "options", "--json", "--out", tmp_path).json
    assert [row["accuracy"] * row["options"] for row in found["by_group"]] == pytest.approx(
        [1] * len(found["by_group"])
    )
    assert len(pd.read_csv(tmp_path / "by_group.csv")) == len(found["by_group"])
    assert pd.read_csv(tmp_path / "decisions.csv")["p_chance"].count() == len(study.steps)
    assert "put-down" in cli("compare", study_folder, "--models", "chance", "--by", "kind,participant").out
    monkeypatch.setattr(planfit, "compare", pytest.fail)
    assert "Did you mean 'distance'" in cli("compare", study_folder, "--by", "distanse").err
