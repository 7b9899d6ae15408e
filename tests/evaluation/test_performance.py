import json

import numpy as np
import pandas as pd
import pytest
from corridor import walks
from mazewalks import rescue_study
from towerlogs import cells, tower_study

import planfit
from planfit.errors import UnavailableError

MOVES = ("solved", "solved_optimally", "moves", "minimum_moves", "excess_moves")
TIMES = ("first_move_ms", "execution_ms", "total_ms")


def test_a_ball_put_back_or_left_in_the_hand_is_no_move():
    study = tower_study(("p", 1, "01"), ("p", 2, "00 01"), ("p", 3, "02 21"), ("p", 4, "02 2"))
    found = planfit.score_study(study)
    assert cells(found.trials, *MOVES, "put_backs", "attempt", *TIMES) == [
        (True, True, 1, 1, 0, 0, 1, 1000, 2000, 3000),
        (True, True, 1, 1, 0, 1, 2, 1000, 9000, 10000),
        (True, False, 2, 1, 1, 0, 3, 1000, 9000, 10000),
        (False, False, 1, 1, None, 0, 4, 1000, 5000, 6000),
    ]
    person = found.participants.iloc[0]
    counts = ["trials", "tasks", "solved", "tasks_solved", "solved_first_attempt", "solved_optimally", "moves"]
    assert person[[*counts, "excess_moves", "share_solved"]].tolist() == [4, 1, 3, 1, 1, 2, 5, 1, 0.75]
    assert person["mean_total_ms"] == pytest.approx(23000 / 3)


def test_clicks_and_whole_moves_give_the_same_counts():
    clicks, whole = (
        planfit.score_study(tower_study(("p", 1, "02 21"), ("q", 1, "01"), whole_moves=whole)).trials
        for whole in (False, True)
    )
    assert cells(clicks, *MOVES) == cells(whole, *MOVES) == [(True, False, 2, 1, 1), (True, True, 1, 1, 0)]


def test_a_trial_that_ended_before_any_action_counts_but_a_deleted_one_does_not():
    logged = [
        ("p", 1, "t", "Timed out"), ("p", 2, "t", "solved"), ("p", 3, "t", "solved"), ("p", 4, "t", "restarted"),
        ("deleted", 1, "t", "solved"), ("deleted", 2, "t", "gave-up"), ("idle", 1, "t", "timed-out"),
    ]  # fmt: skip
    found = planfit.score_study(tower_study(("p", 2, "01"), trials=logged, condition=["full"]))
    assert cells(found.trials, "participant", "trial", "attempt", "solved", "total_ms", "condition") == [
        ("idle", 1, 1, False, None, None),
        ("p", 1, 1, False, None, "full"),
        ("p", 2, 2, True, 3000, "full"),
    ]
    assert cells(found.participants, "share_solved", "timed_out", "excess_moves", "condition") == [
        (0, 1, None, None),
        (0.5, 1, 0, "full"),
    ]


def test_a_trial_skipped_as_invalid_is_not_scored_as_a_timeout(tmp_path):
    good = tower_study(("p", 1, "01"), ("p", 2, "02"), trials=[("p", 1, "t", "solved"), ("p", 2, "t", "timed-out")])
    steps = good.steps.assign(action=[*good.steps["action"][:3], "(fly)"])
    study = planfit.Study(good.tasks, steps, good.logged_trials, skip_invalid=True)
    study.save(tmp_path)
    for read in (study, planfit.load_study(tmp_path)):
        assert cells(planfit.score_study(read).participants, "trials", "solved") == [(1, 1)]


def test_what_is_unknown_is_empty():
    unsolvable = planfit.score_study(walks("a-b c>a", "c", "aba", times=[5, None]))
    assert cells(unsolvable.trials, "solvable", *MOVES, *TIMES) == [(False, False, False, 2, None, None, 5, None, None)]
    assert cells(unsolvable.participants, "unsolvable", "share_solved", "mean_total_ms") == [(1, None, None)]
    assert cells(planfit.score_study(walks("a-b", "b", "ab")).trials, *TIMES) == [(None, None, None)]


def test_a_graph_past_the_limits_goes_to_a_planner_or_stays_empty(monkeypatch, caplog):
    def study():
        roads = "a-b b-c c-d d-e e-f f-g g-h h-i"
        return walks(roads, "c", "ababc", budget=planfit.Budget(planfit.Limits(max_states=6)))

    def refuse(name):
        raise UnavailableError("it timed out.")

    assert cells(planfit.score_study(study()).trials, *MOVES) == [(True, False, 4, 2, 2)]
    stuck = study()
    monkeypatch.setattr(stuck.tasks.oracle, "plan", refuse)
    found = planfit.score_study(stuck)
    assert cells(found.trials, *MOVES) == [(True, None, 4, None, None)] and "timed out" in caplog.text
    assert cells(found.participants, "solved", "solved_optimally", "excess_moves") == [(1, None, None)]


def test_optimal_means_least_cost():
    domain = """(define (domain d) (:requirements :action-costs) (:predicates (half) (there)) (:functions (total-cost))
      (:action taxi :parameters () :precondition (and) :effect (and (there) (increase (total-cost) 9)))
      (:action walk :parameters () :precondition (and) :effect (and (half) (increase (total-cost) 1)))
      (:action bus :parameters () :precondition (half) :effect (and (there) (increase (total-cost) 2))))"""
    problem = "(define (problem p) (:domain d) (:init) (:goal (there)) (:metric minimize (total-cost)))"
    steps = pd.DataFrame({"participant": ["p", "q", "q"], "step": [1, 1, 2], "action": ["taxi", "walk", "bus"]})
    study = planfit.Study(planfit.TaskSet.from_texts(domain, {"t": problem}), steps.assign(trial=1, task="t"))
    assert cells(planfit.score_study(study).trials, "solved_optimally", "cost", "minimum_cost", "excess_cost") == [
        (False, 9, 3, 6),
        (True, 3, 3, 0),
    ]


def test_a_maze_has_moves_and_rescues_but_no_minimum(tmp_path):
    study = rescue_study(tmp_path, "time: 20\nV?#.#?#\n.##.#V#\n...S..#\n", "rr u!", time_ms=100)
    trials = planfit.score_study(study).trials
    assert cells(trials, *MOVES, "rescued", "first_move_ms") == [(False, None, 3, None, None, 1, 100)]


def test_the_studys_own_columns_are_carried_and_never_replaced():
    study = tower_study(("p", 1, "01"), ("p", 2, "02"), solved=["yes", "no"], age=["30", "30"], attempt=["2", "3"])
    found = planfit.score_study(study)
    assert cells(found.trials, "solved", "logged_solved", "attempt") == [(True, "yes", 2), (False, "no", 3)]
    assert "logged_solved" not in found.participants and found.participants["age"].tolist() == ["30"]


def test_the_real_towers_minimum_is_the_published_one(zhang, public_data):
    trials = planfit.score_study(zhang).trials
    berg = pd.read_csv(public_data / "berg2010.csv")
    published = dict(zip(berg["start"].astype(str) + "-" + berg["goal"].astype(str), berg["min_moves"], strict=True))
    assert (trials["minimum_moves"] == trials["task"].map(published)).all()
    assert (2 * (trials["moves"] + trials["put_backs"]) == trials["steps"]).all() and trials["excess_moves"].min() == 0
    np.testing.assert_allclose(trials["total_ms"], zhang.steps.groupby(["participant", "trial"])["time_ms"].sum())


def test_the_command_prints_and_writes_the_scores(cli, study, study_folder, tmp_path):
    assert cli("score", study_folder).out.startswith("SIMULATED")
    found = json.loads(cli("score", study_folder, "--json", "--out", tmp_path).out, parse_constant=pytest.fail)
    assert sum(row["solved"] for row in found["participants"]) == study.trials["solved"].sum()
    for name, rows in (("participants", 12), ("trials", 96), ("decisions", len(study.steps))):
        assert pd.read_csv(tmp_path / f"{name}.csv")["simulated"].sum() == rows
    assert "is a study" in cli("score", study_folder, "--out", study_folder, "--overwrite").err
