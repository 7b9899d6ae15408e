import numpy as np
import pandas as pd
import pytest
from mazewalks import rescue_study
from towerlogs import cells, tower_study

import planfit
from planfit import PlanfitError, exclude


@pytest.fixture(scope="module")
def small():
    return tower_study(
        ("007", 1, "02"), ("007", 2, "01"), ("7", 1, "02 21"), ("NA", 1, "00 00 01"),
        trials=[("007", 1, "t", "gave-up"), ("7", 2, "t", "timed-out")],
        group=["Full", "Full", "salt and, pepper", ""], outlier=["False", "TRUE", "0", "1"],
        dose=["0,50", "0,50", "2", "10"],
    )  # fmt: skip


def kept(study):
    return " ".join(
        f"{person}/{trial}" for person, trial in cells(planfit.score_study(study).trials, "participant", "trial")
    )


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("participant = 007", "007/1 007/2"),
        ("participant in ['7', NA]", "7/1 7/2 NA/1"),
        ("Participant NOT IN (7, 007)", "NA/1"),
        ("participant==007 AND trial>1", "007/2"),
        ("outlier = true", "007/2 NA/1"),
        ("group = full", "007/1 007/2"),
        ('group = "salt and, pepper"', "7/1 7/2"),
        ('group = ""', "NA/1"),
        ("dose = 0.5", "007/1 007/2"),
        ("dose >= 2", "7/1 7/2 NA/1"),
        ("outcome = gave-up, timed-out", "007/1 7/2"),
        ("solved = true and excess_moves < 1", "007/2 NA/1"),
    ],
)
def test_only_and_exclude_divide_the_trials(small, rule, expected):
    assert kept(exclude(small, only=rule)) == expected
    assert kept(exclude(small, rule)).split() == [name for name in kept(small).split() if name not in expected.split()]


def test_a_range_holds_both_its_ends(study):
    def trials(rule):
        return sorted(set(exclude(study, only=rule).steps["trial"]))

    assert trials("trial = 2..4, 7") == [2, 3, 4, 7] and trials("trial != 2..7") == [1, 8]
    banded = planfit.study_of(study.tasks, study.steps.assign(age=np.where(study.steps["trial"] == 1, "20..29", "30+")))
    assert set(exclude(banded, only="age = 20..29").steps["trial"]) == {1}


def test_outcomes_are_read_in_any_spelling():
    trials = [("a", 1, "t", "SOLVED"), ("a", 2, "t", "Timed out"), ("a", 3, "t", "gave_up")]
    study = tower_study(("a", 1, "02 21"), ("a", 2, "01"), ("a", 3, "01"), trials=trials)
    assert list(study.trials["outcome"]) == ["solved", "timed-out", "gave-up"]
    assert kept(exclude(study, "outcome = Timed out")) == "a/1 a/3"


def test_a_rule_on_steps_takes_whole_trials(small):
    assert (
        kept(exclude(small, "time_ms > 4000")) == kept(exclude(small, only="time_ms <= 4000")) == "007/1 007/2 7/1 7/2"
    )
    assert kept(exclude(small, "action = Put-Down b right1 right-tip")) == "007/2 7/2 NA/1"
    assert kept(exclude(small, "action = put-down b right1 right-tip and time_ms > 2000")) == kept(small)


def test_each_rule_is_counted_once_and_survives_saving(small, tmp_path):
    study = exclude(small, ["participant = 7", "solved = false"], max_pause_ms=4000)
    expected = [
        ("exclude participant = 7", 1, 2, 4, 0),
        ("exclude solved = false", 0, 1, 2, 0),
        ("pauses over 4000 ms left empty", 0, 0, 0, 2),
    ]
    study.set_aside = pd.DataFrame({"participant": ["=1+1"], "reason": ["practice"]})
    study.save(tmp_path)
    for read in (study, planfit.load_study(tmp_path)):
        assert cells(read.exclusions, "rule", "participants", "trials", "steps", "pauses") == expected
        assert cells(read.set_aside, "participant", "reason") == [("=1+1", "practice")]
        assert cells(planfit.score_study(read).trials, "participant", "attempt") == [("007", 2), ("NA", 1)]
        assert read.summary()["trials_without_steps"] == 0
        assert len(exclude(read, "put_backs > 0").exclusions) == 4
    assert small.exclusions.empty and small.steps["time_ms"].notna().all()


def test_the_cap_blanks_clips_or_drops(small):
    def times(how):
        steps = exclude(small, max_pause_ms=4000, long_pauses=how).steps
        return [time for (time,) in cells(steps[steps["participant"] == "NA"], "time_ms")]

    assert times("blank") == [1000, 2000, 3000, 4000, None, None]
    assert times("clip") == [1000, 2000, 3000, 4000, 4000, 4000]
    assert times("drop") == []


def test_a_capped_pause_still_ran_down_a_mazes_clock(tmp_path):
    whole = rescue_study(tmp_path / "m", "time: 20\nV?#.#?#\n.##.#V#\n...S..#\n", "rr lllll", "ll", time_ms=3000)
    exclude(whole, "participant = p1", max_pause_ms=500, long_pauses="clip").save(tmp_path / "s")
    capped = planfit.load_study(tmp_path / "s")
    clocks = [[s.tasks.junctions[n].moment.clock for n in s.decisions.position[:2]] for s in (whole, capped)]
    assert clocks[0] == clocks[1] and clocks[0][1] > 0 and capped.decisions.time_ms[0] == 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": "outlyer = true"}, "Did you mean 'outlier'"),
        ({"where": "exces_moves > 1"}, "Did you mean 'excess_moves'"),
        ({"where": "group > 3"}, "such as 'Full'"),
        ({"where": "total_ms > 60 s"}, "one plain number"),
        ({"where": "trial = 1 or trial = 2"}, "repeat `exclude`"),
        ({"where": "trial = 1,"}, "Cannot read"),
        ({"where": "group = full|none"}, "Cannot read"),
        ({"where": "len(group)"}, "Cannot read"),
        ({"only": "step <= 5"}, "`steps=N`"),
        ({"only": "group = none"}, "No trial with steps is left"),
        ({"max_pause_ms": 0}, "more than 0"),
        ({"long_pauses": "clip"}, "needs `max_pause_ms`"),
    ],
)
def test_a_mistake_is_named(small, arguments, message):
    with pytest.raises(PlanfitError, match=message):
        exclude(small, **arguments)


def test_a_value_that_matches_nothing_is_said(small, caplog):
    assert kept(exclude(small, ["group = ful", "participant = 07", "total_ms > 1e9"])) == kept(small)
    assert "Did you mean 'Full'" in caplog.text and "never '07'" in caplog.text and "empty in 1 of 5" in caplog.text


def test_excluding_equals_deleting_the_rows(study):
    rng = np.random.default_rng(0)
    for limit, trial in zip(
        study.steps["time_ms"].quantile(rng.uniform(0.9, 1, 4)), rng.integers(2, 8, 4), strict=True
    ):
        steps = study.steps
        longest = steps.groupby(["participant", "trial"])["time_ms"].transform("max")
        expected = steps[(longest <= limit) & (steps["trial"] >= trial)].reset_index(drop=True)
        found = exclude(study, f"time_ms > {limit}", only=f"trial >= {trial}")
        pd.testing.assert_frame_equal(found.steps, expected)
        assert found.exclusions["steps"].sum() == len(steps) - len(expected)


def test_every_command_that_reads_a_log_takes_exclusions(cli, study_folder, tmp_path):
    model = tmp_path / "model.json"
    for command in (
        ["check", study_folder],
        ["score", study_folder],
        ["compare", study_folder, "--models", "chance"],
        ["fit", study_folder, "--model", "chance", "--out", model],
        ["predict", model, study_folder, "--out", tmp_path / "rows.csv"],
    ):
        run = cli(*command, "--exclude", "trial = 1", "--exclude", "trial = 2", "--only", "trial < 8")
        assert "60 trials" in run.out and '"exclude trial = 2" affects 12 trials' in run.out
    assert "No trial" in cli("recover", study_folder, "--exclude", "trial > 0").err
