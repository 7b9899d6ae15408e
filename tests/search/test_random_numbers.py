"""Random tasks with numbers, through planfit and through a plain interpreter. PLANFIT_TEST_SEEDS runs more of them."""

import math
import os
from fractions import Fraction

import pytest
from search.plain_numbers import PlainNumericTask
from search.plain_pddl import spell
from search.random_pddl import RandomTask
from search.test_random_tasks import ground

from planfit import Limits
from planfit.compiled import Kernel
from planfit.errors import TooLargeError
from planfit.pddl import translator
from planfit.search import graph as graphs
from planfit.search.heuristics import estimate
from planfit.search.packing import Packing
from planfit.search.relaxation_kernels import UNREACHABLE
from planfit.search.space import StateSpace

SEEDS = int(os.environ.get("PLANFIT_TEST_SEEDS", "24"))
MOST_STATES = 30


class RandomNumericTask(RandomTask):
    """(n) and (m ?x) change, and (toll ?x) is fixed. Three tasks in four keep their fluents near zero."""

    def __init__(self, seed):
        self.bounded, self.halves = seed % 4 > 0, seed % 3 == 0
        super().__init__(seed, wide=seed % 5 == 2)

    def number(self):
        return self.random.choice(["-2", "-1", "1", "1", "2", "3", "0.5" if self.halves else "0"])

    def fluent(self, scope):
        return "(n)" if self.chance(0.5) else f"(m {self.term(scope)})"

    def expression(self, scope, depth):
        kind = self.random.choice(["number", "number", "fluent", "toll"] + ["+", "-", "negative"] * (depth > 0))
        if kind in "+-":
            return f"({kind} {self.expression(scope, depth - 1)} {self.expression(scope, depth - 1)})"
        if kind == "negative":
            return f"(- {self.expression(scope, depth - 1)})"
        return {"number": self.number(), "fluent": self.fluent(scope), "toll": f"(toll {self.term(scope)})"}[kind]

    def condition(self, scope, depth, positive, negative):
        if not self.chance(0.35):
            return super().condition(scope, depth, positive, negative)
        left = self.fluent(scope) if self.chance(0.7) else f"(toll {self.term(scope)})"
        left = self.random.choice([left, left, f"(* {left} {self.expression(scope, 1)})", f"(/ {left} -3)"])
        return f"({self.random.choice(['<', '<=', '=', '>=', '>'])} {left} {self.expression(scope, 2)})"

    def effect(self, scope, depth):
        if not self.chance(0.3 if depth else 0.7):
            return super().effect(scope, depth)
        kind = self.random.choice(["assign", "increase", "increase", "decrease", "scale-up", "scale-down"])
        amount = {"scale-up": "-2", "scale-down": "-1"}.get(kind) or self.expression(scope, 1)
        return f"({kind} {self.fluent(scope)} {amount})"

    def action(self, name, names, declared, precondition="", effect=""):
        bounds = "(< (* (n) (n)) 9) (forall (?z) (and (< (m ?z) 3) (> (m ?z) -2)))" if self.bounded else ""
        cost = f"(increase (total-cost) (/ (toll {self.term(names)}) 4))" if self.has_costs else ""
        return super().action(name, names, declared, bounds + precondition, cost + effect + self.effect(names, 0))

    def write_domain(self):
        return super().write_domain().replace("(toll ?x) - number", "(toll ?x) (n) (m ?x) - number")

    def write_problem(self, static):
        facts, metric = static
        values = [f"(= (m {name}) {self.random.randint(-1, 1)})" for name in self.objects]
        text = super().write_problem(([*facts, *values, f"(= (n) {self.number()})"], metric))
        return text.replace("(:goal (and", "(:goal (and (> (n) -99) (forall (?z) (> (m ?z) -99))")


def check_options(task, plain, expected, space):
    """Walk both graphs in step, and return the number that the space gives each plain state."""
    grounding = task.grounding
    cost_of = dict(zip(grounding.actions, grounding.costs, strict=True))
    number_of = {plain.start: space.add(task.initial)}
    for state, options in expected.items():
        values = {spell(atom[1]): atom[2] for atom in state if atom[0] == "="}
        for fluent, stored in space.packing.values(space.states[number_of[state]]):
            assert Fraction(stored, grounding.value_scale) == values[grounding.fluents[fluent]]
        assert (space.packing.unmet(space.states, task.goal)[number_of[state]] == 0) == plain.is_goal(state)
        successors = space.successors(number_of[state])
        assert list(successors) == sorted(options)
        for action, (after, cost) in options.items():
            assert number_of.setdefault(after, successors[action]) == successors[action]
            assert grounding.true_cost(cost_of[action]) == cost
    assert len(set(number_of.values())) == len(number_of) == space.state_count
    return number_of


@pytest.mark.parametrize("seed", range(SEEDS))
def test_agrees_with_a_plain_interpreter(seed, monkeypatch):
    monkeypatch.setattr(translator, "TABULATED", range(1, 1000 * (seed % 2)))
    written = RandomNumericTask(seed)
    for task, problem in zip(ground(written), written.problems, strict=True):
        plain = PlainNumericTask(written.domain, problem)
        expected, complete = plain.explore(4 if written.wide else MOST_STATES)  # the plain one is slow
        for work_left in (math.inf, 0):  # interpreted, then compiled
            monkeypatch.setattr(Kernel, "work_worth_compiling", work_left)
            if not complete:
                check_options(task, plain, expected, StateSpace(Packing(task.grounding)))
                continue
            graph, best = graphs.StateGraph.of(task), plain.distances(expected)
            found, relaxed = graph.distances(task.goal), estimate("h-ff", graph.space, task.goal)
            for state, number in check_options(task, plain, expected, graph.space).items():
                cost, steps = best.get(state, (-1 / task.grounding.cost_scale, -1))
                assert (task.grounding.true_cost(found.cost[number]), found.steps[number]) == (cost, steps)
                assert steps < 0 or relaxed[number] < UNREACHABLE


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_task_within_the_limit_is_never_refused_early(seed, monkeypatch):
    for task in ground(RandomNumericTask(seed)):
        monkeypatch.setattr(graphs, "_FIRST_CHECK", math.inf)
        try:
            count = graphs.StateGraph.of(task, Limits(max_states=500)).space.state_count
        except TooLargeError:
            continue
        monkeypatch.setattr(graphs, "_FIRST_CHECK", 1)
        assert graphs.StateGraph.of(task, Limits(max_states=count)).space.state_count == count
