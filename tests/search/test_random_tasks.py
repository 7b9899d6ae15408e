"""Random lifted tasks, through planfit and through a plain interpreter. Set PLANFIT_TEST_SEEDS to run more of them."""

import math
import os

import pytest
from search.plain_pddl import PlainTask, spell
from search.random_pddl import RandomTask

from planfit.compiled import Kernel
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.search.graph import StateGraph
from planfit.search.packing import Packing
from planfit.search.space import StateSpace

SEEDS = int(os.environ.get("PLANFIT_TEST_SEEDS", "16"))
MOST_STATES = 40


def ground(written):
    problems = {str(number): Source(f"problem {number}", text) for number, text in enumerate(written.problems)}
    return list(ground_tasks(Source("domain", written.domain), problems).values())


def check_options(task, plain, expected, space):
    """Walk both graphs in step, and return the number that the space gives each plain state."""
    cost_of = dict(zip(task.grounding.actions, task.grounding.costs, strict=True))
    static = set(task.grounding.static_facts)
    number_of = {plain.start: space.add(task.initial)}
    for state, options in expected.items():
        assert space.atoms(number_of[state]) - static == set(map(spell, plain.closure(state))) - static
        successors = space.successors(number_of[state])
        assert list(successors) == sorted(options)
        assert space.store.edge_end[number_of[state]] - space.store.edge_start[number_of[state]] == len(options)
        for action, (after, cost) in options.items():
            assert number_of.setdefault(after, successors[action]) == successors[action]
            assert cost_of[action] == cost
    assert len(set(number_of.values())) == len(number_of) == space.state_count
    return number_of


def check_distances(task, plain, expected):
    graph = StateGraph.of(task)
    number_of = check_options(task, plain, expected, graph.space)
    found, best = graph.distances(task.goal), plain.distances(expected)
    for state, number in number_of.items():
        assert (found.cost[number], found.steps[number]) == best.get(state, (-1, -1))
    plan = graph.plan(found)
    assert (plan is None) == (plain.start not in best)
    if plan is not None:
        state, total = plain.start, 0
        for action in plan:
            state, cost = expected[state][action]
            total += cost
        assert plain.is_goal(state)
        assert (total, len(plan)) == best[plain.start]


@pytest.mark.parametrize("wide", [False, True], ids=["narrow", "wide"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_agrees_with_a_plain_interpreter(seed, wide, monkeypatch):
    written = RandomTask(seed, wide)
    tasks = ground(written)
    assert tasks[0].grounding is tasks[1].grounding
    for task, problem in zip(tasks, written.problems, strict=True):
        plain = PlainTask(written.domain, problem)
        expected, complete = plain.explore(MOST_STATES)
        for work_left in (math.inf, 0):  # interpreted, then compiled
            monkeypatch.setattr(Kernel, "work_worth_compiling", work_left)
            if complete:
                check_distances(task, plain, expected)
            else:
                check_options(task, plain, expected, StateSpace(Packing(task.grounding)))


def test_the_random_tasks_reach_the_hard_parts():
    packings = [Packing(ground(RandomTask(seed, wide=True))[0].grounding) for seed in range(10)]
    assert sum(packing.basic_words > 1 for packing in packings) >= 5
    assert sum((packing.mask != packing.value).any() for packing in packings) >= 3  # fields shared by several atoms
    assert any(packing.rules.strata[:, 1].any() for packing in packings)  # recursion
    assert any(0 in packing.grounding.costs for packing in packings)
