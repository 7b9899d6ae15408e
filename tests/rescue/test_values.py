import math
from dataclasses import replace

import numpy as np
import pytest
from rescue.helpers import TWO_ROOMS, scribbled_maze, task_of
from rescue.plain_tree import CURVES, PlainTree, keyed
from scipy.integrate import quad

import planfit
from planfit import MazeDesign, PlanfitError, RescuePlanner, RescueSettings, RescueTask, Situation, TooLargeError
from planfit.compiled import Kernel
from planfit.rescue.costs import COSTS, time_cost


def values(task, situation, preset="consistent", timeout=20, **changes):
    return keyed(RescuePlanner(task.layout, RescueSettings.of(preset, **changes), timeout).options(situation))


def test_consistent_by_hand():
    # A step costs 0.25 * 0.4 = 0.1, and 12 fit. p is 1 for room 1, and 2/3 for room 2.
    # Left: arrive at step 2 (0.4 - 0.2). A rescue ends at 9 and adds 2 - 0.7, with no time for more; a skip leaves
    # room 2, at step 7, worth 0.2 - 0.5 with no time to rescue. So 0.2 + 1.3.
    # Right: arrive at 3 (0.2 - 0.3). A rescue ends at 9 and adds 1 - 0.6; a skip leaves room 1, at 8, worth 0.4 - 0.5.
    found = values(task_of(TWO_ROOMS), Situation("r3c3"), timeout=5)
    assert found == pytest.approx({"r3c1": 1.5, "r3c6": -0.1 + 2 / 3 * 0.4 + 1 / 3 * -0.1})


def test_paper_by_hand():
    # With r = 2: room 1 at u = 0.8 is worth 0.8 - 0.8, plus p = 2/3 of a rescue's 4 - 2.8. Room 2 follows at u = 2.8,
    # worth 0.4 - 2.8, and its rescue (2 - 2.4) does not pay. The other way round, room 2 is worth 0.4 - 1.2, and
    # room 1 comes at 3.2 s, past the timeout, so it is worth 0.
    task = task_of(TWO_ROOMS)
    found = values(task, Situation("r3c3"), "paper", timeout=3, r=2, gamma=0.5)
    assert found == pytest.approx({"r3c1": 0.8 + 0.5 * -2.4, "r3c6": -0.8})
    # At 2.4 s one step is left. Looking again from r2c1 pays 0.4 - 2.8, and room 2 is too late.
    beside_victim = Situation("r3c1", frozenset({"room1"}), frozenset({"r1c1"}), clock=2.4)
    assert values(task, beside_victim, "paper", timeout=3, r=2) == pytest.approx({"r2c1": -2.4, "r3c6": 0})


@pytest.mark.parametrize("preset", ["consistent", "paper"])
@pytest.mark.parametrize("seed", range(40))
def test_every_decision_equals_the_plain_tree(preset, seed):
    random = np.random.default_rng(seed)
    maze = scribbled_maze(seed) if seed % 2 else planfit.generate_mazes(seed=seed)["maze-01"]
    changes = {
        "timeout": float(random.uniform(1.5, 3.5) if preset == "paper" else random.uniform(2, 16)),
        "cost": list(CURVES)[seed % 3],
        "alpha": float(random.uniform(0, 1)),
        "r": float(random.uniform(0.5, 3)),
        "k": int(random.integers(0, 6)),
        "gamma": float(random.choice([1, 0.7])),
        "horizon": [None, None, 1, 2][random.integers(4)],
    }
    task, tree = RescueTask.of(maze), PlainTree(maze.rows, preset, **changes)
    # A high temperature leads the agent to poor situations as well as good ones.
    episode = planfit.plan_rescue(task, RescueSettings.of(preset, temperature=3, **changes), seed)
    for situation, options in [(episode.first, episode.first_options), *(leg[:2] for leg in episode.legs)]:
        assert keyed(options) == pytest.approx(tree.values_at(situation))
    # A person may be anywhere, at a time that is no whole number of steps.
    for cell in random.choice(task.layout.sight.cells, 3):
        wandered = task.observe(Situation(str(cell), clock=changes["timeout"] * 0.37))
        assert values(task, wandered, preset, **changes) == pytest.approx(tree.values_at(wandered))


def test_one_graph_serves_many_settings():
    maze = planfit.standard_mazes()["test-03"]
    task = RescueTask.of(maze)
    start = Situation(task.start)
    graph = RescuePlanner(task.layout, RescueSettings(), 14).graph(start)
    for preset, timeout, changes in [("consistent", 14, {"k": 0}), ("consistent", 9, {"horizon": 2}), ("paper", 6, {})]:
        options = RescuePlanner(task.layout, RescueSettings.of(preset, **changes), timeout).options(start, graph)
        assert keyed(options) == pytest.approx(PlainTree(maze.rows, preset, timeout, **changes).values_at(start))


def test_flat_reward_pays_r_whatever_the_room():
    found = task_of(TWO_ROOMS).observe(Situation("r3c1"))
    sized, flat = (values(task_of(TWO_ROOMS), found, flat_reward=flag)["rescue"] for flag in (False, True))
    assert sized - flat == pytest.approx(1)


@pytest.mark.parametrize("preset", ["consistent", "paper"])
@pytest.mark.parametrize("cost", COSTS)
def test_timeouts_from_zero_to_an_hour_give_finite_values(preset, cost):
    task = task_of(TWO_ROOMS)
    for situation in (Situation("r3c3"), task.observe(Situation("r3c1"))):
        assert not any(values(task, situation, preset, 0, cost=cost).values())
        for timeout in (1e-9, 0.4, 800, 3600):
            for scaling in ("timeout", "area"):
                found = values(task, situation, preset, timeout, cost=cost, scaling=scaling, curvature=50)
                assert found and all(math.isfinite(value or 0) for value in found.values())


@pytest.mark.parametrize("cost", [*COSTS, "math:expm1", lambda t: t * t])
@pytest.mark.parametrize("curvature", [0.001, 0.3, 2])
def test_scalings(cost, curvature):
    assert time_cost([0, 7], 7, cost, curvature) == pytest.approx([0, 7])
    area, _ = quad(lambda t: float(time_cost(t, 7, cost, curvature, "area")), 0, 7)
    assert area == pytest.approx(7**2 / 2, rel=1e-4)


def test_curves():
    assert time_cost(2, 5, "hyperbolic", 0.5) == pytest.approx(5 * math.sinh(1) / math.sinh(2.5))
    assert time_cost(2, 5, "inverse-hyperbolic", 3) == pytest.approx(5 * math.asinh(6) / math.asinh(15))
    assert time_cost(2, 5, "hyperbolic", 0) == 2


@pytest.mark.parametrize("cost", ["math:sinh", "math:cos", "math:log", lambda t: 0])
def test_a_bad_cost_function_is_refused(cost):
    with pytest.raises(PlanfitError, match="cost function"):
        time_cost([1, 2], 3600, cost)


def test_many_rooms_need_a_horizon():
    task = RescueTask.of(planfit.generate_mazes(design=MazeDesign(rooms=20))["maze-01"])
    settings = RescueSettings(timeout=600)
    with pytest.raises(TooLargeError, match=r"20 rooms are within reach.*`horizon=3`"):
        planfit.plan_rescue(task, settings)
    assert planfit.plan_rescue(task, replace(settings, horizon=3, r=5)).last.saved == set(task.victims)


@pytest.mark.parametrize("budget", [0, 10**12], ids=["compiled", "interpreted"])
def test_seven_rooms_equal_the_plain_tree(budget, monkeypatch):
    monkeypatch.setattr(Kernel, "work_worth_compiling", budget)
    maze = planfit.generate_mazes(design=MazeDesign(rooms=7))["maze-01"]
    task = RescueTask.of(maze)
    expected = PlainTree(maze.rows, "consistent", 30).values_at(Situation(task.start))
    assert values(task, Situation(task.start), timeout=30) == pytest.approx(expected)
