"""The theories of planning against plain implementations, and on PDDL that is written in other ways."""

import numpy as np
import pytest
from models.plain_theories import Plain
from rewordings import reworded

import planfit
from planfit.models.registry import GROUPS, listed_models
from planfit.models.theory import Theory
from planfit.models.ways import ways_of_planning

HABITS = {"undo": -1.5, "revisit": -0.4, "detour": -0.8, "follow_up": 0.6}
VALUES = {
    "means-ends": {"persistence": 0.8, "focus": 1.3, "guessing": 0.05},
    "subgoals": {"ambition": 0.4, "foresight": 5.0, "precision": 1.5},
    "best-first": {"budget": 9.0, "guessing": 0.2},
    "boltzmann": {"rationality": 0.7},
    "hill-climbing": {"greed": 0.6},
    "near-goal": {"reach": 5.0},
    "habits": {},
}
BLOCKS = """(define (domain blocks) (:requirements :strips :typing :equality) (:types block column - support)
  (:predicates (on ?b - block ?s - support) (clear ?s - support))
  (:action move :parameters (?b - block ?from ?to - support)
    :precondition (and (on ?b ?from) (clear ?b) (clear ?to) (not (= ?b ?to)))
    :effect (and (on ?b ?to) (clear ?from) (not (on ?b ?from)) (not (clear ?to)))))"""
PILE = """(define (problem pile) (:domain blocks) (:objects a b c d - block left middle right - column)
  (:init (on a middle) (on c a) (on d left) (on b d) (clear c) (clear b) (clear right))
  (:goal (and (on d middle) (on c d) (on b c) (on a b))))"""
JUG = """(define (domain jug) (:requirements :fluents) (:predicates (open)) (:functions (level))
  (:action open :precondition (not (open)) :effect (open))
  (:action pour :precondition (and (open) (< (level) 9)) :effect (increase (level) 1))
  (:action sip :precondition (> (level) 0) :effect (decrease (level) 1)))"""


def wandering(tasks, people=2, steps=14):
    design = planfit.Design.random(tasks, people, min(2, len(tasks.problems)))
    return planfit.make_model("habits").made_up(tasks).simulate(design, max_steps=steps)


def probabilities(name, study):
    """By participant, trial, step and option."""
    values = {key: np.full(len(study.options), value) for key, value in (VALUES[name] | HABITS).items()}
    return study.options.assign(p=planfit.make_model(name).choice_probabilities(study.decisions, **values))


@pytest.fixture(scope="module")
def studies(tower_tasks, root):
    sokoban = (
        (root / "domains/sokoban.pddl").read_text(),
        {"two": (root / "problems/sokoban/two-boxes.pddl").read_text()},
    )
    return {
        "blocks": wandering(planfit.TaskSet.from_texts(BLOCKS, {"pile": PILE})),
        "tower": wandering(tower_tasks),
        "sokoban": wandering(planfit.TaskSet.from_texts(*sokoban)),
    }


@pytest.mark.parametrize("name", GROUPS["theories"])
@pytest.mark.parametrize("puzzle", ["blocks", "tower", "sokoban"])
def test_a_theory_equals_its_plain_implementation(name, puzzle, studies):
    study, expected = studies[puzzle], []
    for _, trial in study.steps.groupby(["participant", "trial"]):
        plain = Plain(study.tasks.positions.tasks[trial["task"].iloc[0]])
        path = [plain.start]
        for action in trial["action"]:
            meant = getattr(plain, name.replace("-", "_"))(path[-1], **VALUES[name])
            expected += plain.with_habits(meant, path, **HABITS).values()
            path.append(plain.successors(path[-1])[action])
    np.testing.assert_allclose(probabilities(name, study)["p"], expected, atol=1e-6)


@pytest.mark.parametrize("name", GROUPS["theories"])
@pytest.mark.parametrize("puzzle", ["blocks", "sokoban"])
def test_the_wording_of_a_puzzle_hardly_matters(name, puzzle, studies):
    first, second = (probabilities(name, each) for each in (studies[puzzle], reworded(studies[puzzle])))
    first, second = (np.log(rows["p"][rows["chosen"] == 1].to_numpy()) for rows in (first, second))
    if name in ("means-ends", "best-first"):  # one sees other achievers, and the other breaks ties otherwise
        assert np.corrcoef(first, second)[0, 1] > 0.97 and abs((first - second).mean()) < 0.05
    else:
        np.testing.assert_allclose(first, second)


@pytest.mark.parametrize("name", ["means-ends", "subgoals"])
def test_the_shortcut_for_the_slopes_of_habits_changes_no_fit(name, study, monkeypatch):
    quick = planfit.make_model(name).fit(study)
    monkeypatch.setattr(type(quick), "_forward", Theory._forward)
    slow = planfit.make_model(name).fit(study)
    np.testing.assert_allclose(quick.posterior.weights, slow.posterior.weights, atol=1e-3)
    population = quick.tables(study)["population"].set_index("parameter")
    assert abs(population.at["follow_up", "median"]) < 1e-3  # every option of the Tower is one


@pytest.mark.parametrize("name", [name for name in GROUPS["theories"] if name != "habits"])
def test_a_number_is_moved_the_right_way(name):
    problem = "(define (problem p) (:domain jug) (:init (open) (= (level) {})) (:goal (= (level) 4)))"
    tasks = planfit.TaskSet.from_texts(JUG, {"low": problem.format(2), "high": problem.format(7)})
    study = wandering(tasks, people=1, steps=1)
    rows = probabilities(name, study)
    best = rows.loc[rows.groupby("trial")["p"].idxmax(), "option"]
    assert dict(zip(study.steps["task"], best, strict=True)) == {"low": "(pour)", "high": "(sip)"}


def test_a_number_that_is_far_from_its_goal_still_guides():
    problem = "(define (problem p) (:domain jug) (:init (open) (= (level) 3)) (:goal (<= (level) -5000)))"
    tasks = planfit.TaskSet.from_texts(JUG.replace("(> (level) 0)", "(open)"), {"p": problem})
    pour, sip = probabilities("hill-climbing", wandering(tasks, people=1, steps=1))["p"]
    assert np.log(sip / pour) == pytest.approx(2 * 0.6)


def test_boltzmann_weighs_costs_and_not_steps():
    domain = """(define (domain trip) (:requirements :action-costs) (:predicates (home) (stop) (there))
      (:functions (total-cost))
      (:action taxi :precondition (home) :effect (and (there) (not (home)) (increase (total-cost) 80)))
      (:action walk :precondition (home) :effect (and (stop) (not (home)) (increase (total-cost) 10)))
      (:action bus :precondition (stop) :effect (and (there) (not (stop)) (increase (total-cost) 20))))"""
    problem = "(define (problem p) (:domain trip) (:init (home)) (:goal (there)) (:metric minimize (total-cost)))"
    taxi, walk = probabilities("boltzmann", wandering(planfit.TaskSet.from_texts(domain, {"p": problem}), 1, 1))["p"]
    assert np.log(walk / taxi) == pytest.approx(0.7 * (80 - 30) / 20)


def test_only_two_theories_need_the_state_graph(monkeypatch):
    blocks = [f"b{number}" for number in range(12)]
    pile = " ".join(f"(on {upper} {lower})" for lower, upper in zip(["left", *blocks], blocks, strict=False))
    problem = f"""(define (problem tall) (:domain blocks)
      (:objects {" ".join(blocks)} - block left middle right - column)
      (:init {pile} (clear b11) (clear middle) (clear right)) (:goal (and (on b10 right) (on b0 b10))))"""
    budget = planfit.Budget(planfit.Limits(max_states=10_000))
    study = wandering(planfit.TaskSet.from_texts(BLOCKS, {"tall": problem}, budget), people=4, steps=6)
    monkeypatch.setattr("planfit.planners.oracle.MAX_PLANNER_CALLS", 0)
    comparison = planfit.compare(study, "theories", folds=2, workers=1)
    assert set(comparison.skipped) == {"boltzmann", "near-goal"} and len(comparison.scores) == 5


def test_the_generating_theory_wins(studies):
    names = ["means-ends", "subgoals", "hill-climbing"]
    found = planfit.recover(studies["blocks"].tasks, names, participants=[40], repeats=1, max_steps=30, workers=1)
    assert found.winners["winner"].tolist() == names and (found.confusion["people_right"] > 0.6).all()


def test_the_ways_of_planning_of_a_trial_do_not_depend_on_the_other_trials(study):
    ways = ways_of_planning(study.decisions)
    task = study.steps["task"].iloc[-1]
    tasks = planfit.TaskSet(study.tasks.domain, {task: study.tasks.problems[task]})
    alone = ways_of_planning(planfit.Study(tasks, study.steps[study.steps["task"] == task]).decisions)
    options = study.decisions.options_of((study.steps["task"] == task).to_numpy())
    for name, values in ways.items():
        np.testing.assert_allclose(alone[name], values[options], atol=1e-6)
        assert abs(values).max() < 3


def test_groups_mix_with_names_and_objects(tower_tasks, rescuers):
    own = planfit.make_model("subgoals")
    listed, all_named = listed_models(["ensemble", "Default", own, "theories", "chance"], tower_tasks)
    assert listed[:2] == ["ensemble", "replanner"] and listed[-1] == "chance" and not all_named
    assert own in listed and "subgoals" not in listed and len(set(listed)) == len(listed)
    assert listed_models("all", tower_tasks)[0] == list(planfit.MODEL_NAMES)
    assert listed_models("proact, chance", tower_tasks) == (["proact", "chance"], True)
    assert "linear" in listed_models("paper", rescuers.tasks)[0]
    with pytest.raises(planfit.PlanfitError, match="No model of the group 'theories'"):
        planfit.compare(rescuers, "theories")
    with pytest.raises(planfit.PlanfitError, match="is a group"):
        planfit.make_model("paper")
