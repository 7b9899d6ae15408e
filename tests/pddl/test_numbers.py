"""Puzzles with numbers, written as people write them, against answers from textbooks or worked by hand."""

import math

import numpy as np
import pytest

import planfit
from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError, TooLargeError, UnavailableError
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.search.graph import StateGraph
from planfit.search.heuristics import estimate
from planfit.search.lookahead import Lookahead
from planfit.search.signatures import POSITION, option_signatures

JUGS = """(:types jug) (:functions (amount ?j - jug) (capacity ?j - jug))
(:action fill :parameters (?j - jug) :precondition (< (amount ?j) (capacity ?j))
  :effect (assign (amount ?j) (capacity ?j)))
(:action empty :parameters (?j - jug) :precondition (> (amount ?j) 0) :effect (assign (amount ?j) 0))
(:action pour :parameters (?a ?b - jug)
  :precondition (and (not (= ?a ?b)) (> (amount ?a) 0) (< (amount ?b) (capacity ?b)))
  :effect (and
    (when (<= (amount ?a) (- (capacity ?b) (amount ?b)))
      (and (assign (amount ?a) 0) (assign (amount ?b) (+ (amount ?a) (amount ?b)))))
    (when (>= (amount ?a) (- (capacity ?b) (amount ?b)))
      (and (assign (amount ?b) (capacity ?b)) (assign (amount ?a) (- (+ (amount ?a) (amount ?b)) (capacity ?b)))))))"""

MISSIONARIES = """(:types bank load) (:predicates (boat ?b - bank))
(:functions (m ?b - bank) (c ?b - bank) (ms ?l - load) (cs ?l - load) (trips))
(:action cross :parameters (?l - load ?from ?to - bank)
  :precondition (and (boat ?from) (not (= ?from ?to)) (>= (m ?from) (ms ?l)) (>= (c ?from) (cs ?l))
    (or (= (m ?from) (ms ?l)) (>= (- (m ?from) (ms ?l)) (- (c ?from) (cs ?l))))
    (imply (> (+ (m ?to) (ms ?l)) 0) (>= (+ (m ?to) (ms ?l)) (+ (c ?to) (cs ?l)))))
  :effect (and (not (boat ?from)) (boat ?to) (increase (trips) 1)
    (decrease (m ?from) (ms ?l)) (increase (m ?to) (ms ?l))
    (decrease (c ?from) (cs ?l)) (increase (c ?to) (cs ?l))))"""
LOADS = {"m": (1, 0), "mm": (2, 0), "c": (0, 1), "cc": (0, 2), "mc": (1, 1)}

BRIDGE = """(:predicates (at ?p ?s) (torch ?s) (across ?s ?t)) (:functions (minutes ?p) (elapsed))
(:action walk :parameters (?slow ?fast ?s ?t)
  :precondition (and (at ?slow ?s) (at ?fast ?s) (torch ?s) (across ?s ?t) (>= (minutes ?slow) (minutes ?fast)) {})
  :effect (and (not (at ?slow ?s)) (not (at ?fast ?s)) (not (torch ?s)) (at ?slow ?t) (at ?fast ?t) (torch ?t)
    (increase (elapsed) (minutes ?slow))))"""
BRIDGE_PROBLEM = """(:objects a b c d near far)
(:init (at a near) (at b near) (at c near) (at d near) (torch near) (across near far) (across far near) (= (elapsed) 0)
  (= (minutes a) 1) (= (minutes b) 2) (= (minutes c) 5) (= (minutes d) 10))
(:goal (and (at a far) (at b far) (at c far) (at d far)))"""


def texts(domain, problem):
    return f"(define (domain d)\n{domain})", f"(define (problem p) (:domain d)\n{problem})"


def task_of(domain, problem):
    domain, problem = texts(domain, problem)
    return ground_tasks(Source("domain.pddl", domain), {"task": Source("problem.pddl", problem)})["task"]


def jugs(small=3, big=5, goal="(= (amount big) 4)"):
    return f"""(:objects small big - jug) (:goal {goal})
    (:init (= (capacity small) {small}) (= (capacity big) {big}) (= (amount small) 0) (= (amount big) 0))"""


def counter(*actions, goal="(= (x) 5)", start="(= (x) 0) (= (y) 0)", metric=""):
    """Each action is a precondition and an effect."""
    rules = " ".join(
        f"(:action a{number} :precondition (and {needs}) :effect (and {does}))"
        for number, (needs, does) in enumerate(actions)
    )
    return task_of(f"(:predicates (p)) (:functions (x) (y))\n{rules}", f"(:init {start}) (:goal {goal}) {metric}")


def at_start(heuristic, task):
    return estimate(heuristic, StateGraph.of(task).space, task.goal)[0]


@pytest.mark.parametrize(("small", "big", "wanted"), [(3, 5, 4), (0.3, 0.5, 0.4), (3e9, 5e9, 4e9)])
def test_water_jugs_take_six_steps_in_any_unit(small, big, wanted):
    task = task_of(JUGS, jugs(small, big, f"(= (amount big) {wanted})"))
    assert planfit.inspect(task) == (16, 58, 6)
    assert planfit.solve(task).plan[:2] == ("(fill big)", "(pour big small)")


@pytest.mark.parametrize(("people", "crossings"), [(2, 5), (3, 11), (4, None)])
def test_missionaries_and_cannibals(people, crossings, caplog):
    loads = " ".join(f"(= (ms {name}) {m}) (= (cs {name}) {c})" for name, (m, c) in LOADS.items())
    problem = f"""(:objects left right - bank {" ".join(LOADS)} - load) (:goal (and (= (m left) 0) (= (c left) 0)))
    (:init (boat left) (= (m left) {people}) (= (c left) {people}) (= (m right) 0) (= (c right) 0) {loads})"""
    found = planfit.inspect(task_of(MISSIONARIES, problem))
    assert found.optimal_cost == crossings and (people != 3 or found.states == 16)
    assert "reads trips" in caplog.text


@pytest.mark.parametrize(
    ("metric", "cost"),
    [
        ("minimize (elapsed)", 17),
        ("maximize (- 100 elapsed)", 17),
        ("minimize (total-time)", 5),
        ("minimize (+ (* 0.1 (elapsed)) (total-time))", 6.7),
    ],
)
def test_bridge_and_torch_under_each_metric(metric, cost):
    task = task_of(BRIDGE.format(""), f"{BRIDGE_PROBLEM} (:metric {metric})")
    assert planfit.inspect(task)[::2] == (30, cost) and not task.grounding.fluents
    assert planfit.solve(task).cost == cost


@pytest.mark.parametrize(("deadline", "cost"), [(17, 17), (16, None)])
def test_a_cost_that_a_precondition_reads_belongs_to_the_state(deadline, cost):
    domain = BRIDGE.format(f"(<= (+ (elapsed) (minutes ?slow)) {deadline})")
    assert planfit.inspect(task_of(domain, f"{BRIDGE_PROBLEM} (:metric minimize (elapsed))")).optimal_cost == cost


def test_a_grid_by_its_coordinates():
    domain = """(:predicates (at ?c)) (:functions (x ?c) (y ?c))
    (:action jump :parameters (?a ?b) :effect (and (at ?b) (not (at ?a))) :precondition (and (at ?a)
      (= (+ (* (- (x ?a) (x ?b)) (- (x ?a) (x ?b))) (* (- (y ?a) (y ?b)) (- (y ?a) (y ?b)))) 5)))"""
    cells = {f"c{x}{y}": (x, y) for x in range(8) for y in range(8)}
    places = " ".join(f"(= (x {cell}) {x}) (= (y {cell}) {y})" for cell, (x, y) in cells.items())
    task = task_of(domain, f"(:objects {' '.join(cells)}) (:init (at c00) {places}) (:goal (at c77))")
    assert planfit.inspect(task) == (64, 336, 6)  # a knight's moves


def test_a_sum_under_forall_counts_each_object_once():
    domain = """(:predicates (coin ?c) (near ?c ?d) (done)) (:functions (purse))
    (:action count :precondition (not (done)) :effect (and (done)
      (forall (?c) (when (exists (?d) (near ?c ?d)) (increase (purse) 1)))
      (increase (purse) 10) (increase purse 10)))"""
    problem = "(:objects a b c) (:init (= (purse) 0) (near a b) (near a c) (near b c)) (:goal (= (purse) 22))"
    assert planfit.inspect(task_of(domain, problem)) == (2, 1, 1)


def test_effects_read_the_state_before_the_action():
    swap = counter(("", "(assign (x) (y)) (assign (y) (x))"), start="(= (x) -7) (= (y) 5)", goal="(= (y) -7)")
    assert planfit.inspect(swap) == (2, 2, 1)


def test_an_action_that_changes_a_fluent_in_two_ways_is_not_legal():
    assert planfit.inspect(counter(("", "(assign (x) 5) (increase (x) 1)"))) == (1, 0, None)
    assert planfit.inspect(counter(("", "(assign (x) 5) (assign (x) (+ (y) 5))"))) == (2, 2, 1)


def test_halving_where_the_result_is_whole():
    task = counter(("(> (x) 5)", "(scale-down (x) 2)"), ("(< (x) 0)", "(scale-up (x) -8)"), start="(= (x) -5)")
    assert planfit.inspect(task) == (5, 4, 4)


def test_a_long_counter():
    task = counter(("(< (x) 300000)", "(increase (x) 1)"), goal="(= (x) 299999)")
    assert planfit.inspect(task) == (300_001, 300_000, 299_999)


def test_a_counter_that_only_reachability_bounds():
    task = counter(("(not (= (y) 0))", "(increase (x) 3) (decrease (y) 1)"), start="(= (x) -1) (= (y) 5000)")
    assert planfit.inspect(task) == (5001, 5000, 2)


@pytest.mark.parametrize(
    "actions",
    [
        [("", "(increase (x) 1)")],
        [("(< (x) 1000000000)", "(increase (x) 1)")],
        [("", "(increase (x) 1)"), ("(> (x) 0)", "(decrease (x) 1)"), ("", "(scale-up (x) 2)")],
        [("(< (y) 500)", "(increase (y) 1)"), ("(= (y) 500)", "(decrease (x) (y))")],
        [("(< (y) 59)", "(increase (y) 1)"), ("(= (y) 59)", "(assign (y) 0) (increase (x) 1)")],
        [("(p)", "(not (p)) (increase (x) 2)"), ("(not (p)) (>= (x) (y))", "(p) (increase (y) 1)")],
    ],
)
def test_an_endless_counter_is_refused_long_before_the_states_are_made(actions):
    with pytest.raises(TooLargeError, match=r"limit of 20,000,000 states, as repeating \(a\d\).* takes \(x\)"):
        planfit.inspect(counter(*actions), planfit.Limits(max_memory_mb=5))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (("", "(scale-up (x) 3)"), r"\(x\) passes the limit of 18 digits"),
        (("(> (* (x) (x) (x)) 0)", "(increase (x) 10000000)"), r"\(x\) passes the limit of 18 digits"),
        (("", "(increase (x) 1e19)"), "limit of 18 digits"),
        (("", "(scale-down (x) 2)"), r"divided ever more finely, and \(x\)"),
        (("(> (/ 6 (x)) 1)", "(increase (x) 1)"), "line 3: .*division by a number that changes"),
        (("", "(increase (x) (y)) (increase (y) 1)"), r"problem.pddl, line 2: \(y\) has no value at the start"),
        (("(< (mod (x) 2) 1)", "(p)"), "line 3: unknown function 'mod'"),
        (("(< (x) ?n)", "(p)"), "line 3: .*a variable stands for an object"),
        (("(< 0 (x) 5)", "(p)"), "line 3: .*'<' takes two numbers"),
        (("(< (x 1) 5)", "(p)"), "line 3: .*'x' takes 0 arguments"),
        (("", "(= (x) 5)"), "line 3: .*a comparison stands as an effect"),
        (("(increase (x) 1)", "(p)"), "line 3: .*an effect stands in a condition"),
        (("", "(increase 1 (x))"), "line 3: 'increase' must be followed by a function"),
    ],
)
def test_a_refusal_names_its_cause(action, message):
    with pytest.raises(PlanfitError, match=message):
        planfit.inspect(counter(action, start="(= (x) 1)"))


@pytest.mark.parametrize("start", ["(= (x) 1) (= (x) 2)", "(= (x) (y))", "(= (x) (/ 1 0))"])
def test_a_start_needs_one_plain_value(start):
    with pytest.raises(PlanfitError, match=r"problem.pddl, line 2: .*(two values|a plain number)"):
        counter(("", "(p)"), start=start)


def test_a_missing_fixed_number_is_noted(caplog):
    task = task_of(JUGS, jugs().replace("(= (capacity small) 3)", ""))
    assert planfit.inspect(task) == (2, 2, None)
    assert "no value to (capacity small)" in caplog.text


@pytest.mark.parametrize(("goal", "cost"), [("(and (p) (< (y) 1) (= 2 2))", 1), ("(and (p) (not (< (y) 1)))", None)])
def test_a_goal_may_compare_fixed_numbers(goal, cost):
    assert planfit.solve(counter(("", "(p)"), goal=goal), "pyperplan-opt").cost == cost


def test_fractional_costs_add_up_exactly():
    steps = [(f"(= (x) {x})", f"(increase (x) {by}) (increase (total-cost) {cost})") for x, by, cost in DETOUR]
    task = counter(*steps, goal="(= (x) 2)", metric="(:metric minimize (total-cost))")
    assert planfit.solve(task) == (("(a2)",), 0.8, True)  # in floats, 0.1 + 0.7 is less than 0.8
    space = StateGraph.of(task).space
    values = Lookahead(1, step_cost=10).q_values(space, task.goal, np.array([0]), whole=True)
    assert values[:, 0] == pytest.approx([-1 - 1, -8])


DETOUR = [(0, 1, 0.1), (1, 1, 0.7), (0, 2, 0.8)]


def test_costs_with_many_decimals_are_rounded(caplog):
    cost = f"(p) (increase (total-cost) {math.sqrt(2)})"
    assert planfit.solve(counter(("", cost), goal="(p)", metric="(:metric minimize (total-cost))")).cost == 1.414214
    assert "rounded" in caplog.text


def test_a_planner_that_takes_no_fluents_says_so():
    with pytest.raises(UnavailableError, match=r"numeric fluents, such as \(amount big\). Use `planner='builtin'`"):
        planfit.solve(task_of(JUGS, jugs()), "pyperplan-opt")


UP, DOWN, RESET = ("(< (x) 20)", "(increase (x) 2)"), ("(> (x) -20)", "(decrease (x) 1)"), ("", "(assign (x) 0)")


@pytest.mark.parametrize("heuristic", ["h-add", "h-ff"])
@pytest.mark.parametrize(
    ("actions", "start", "goal", "steps"),
    [
        ([UP, DOWN, RESET], 0, "(= (x) 10)", 5),
        ([UP, DOWN], 0, "(> (x) 10)", 6),
        ([UP, DOWN], 0, "(not (>= (x) -3))", 4),
        ([UP, DOWN], 0, "(not (= (x) 0))", 1),
        ([UP, DOWN], 0, "(or (= (x) 8) (= (x) -7))", 4),
        ([UP, DOWN, RESET], 18, "(= (x) 4)", 3),
        ([UP, ("(>= (x) 6)", "(p)")], 0, "(p)", 4),
        ([UP], 6, "(= (x) 4)", 1000),
    ],
)
def test_relaxed_heuristics_count_repeats(heuristic, actions, start, goal, steps):
    assert at_start(heuristic, counter(*actions, start=f"(= (x) {start})", goal=goal)) == steps


def test_heuristics_on_two_numeric_goals():
    task = counter(("(< (x) 9)", "(increase (x) 1) (increase (y) 2)"), goal="(and (>= (x) 3) (>= (y) 8) (< (x) 7))")
    assert [at_start(name, task) for name in ("unmet-goals", "h-add", "h-ff")] == [2, 3 + 4, 4]


def test_a_state_shows_its_values_and_the_goals_that_it_meets():
    domain, problem = texts(JUGS, jugs(1.5, 5, "(> (amount small) 1)"))
    play = TaskSet.from_texts(domain, {"p": problem}).play("p")
    play.act("fill small")
    assert play.state == {"(= (amount big) 0)", "(= (amount small) 1.5)", "(> (amount small) 1)"}


def test_positions_that_differ_in_a_value_have_different_signatures():
    task = task_of(JUGS, jugs())
    space = StateGraph.of(task).space
    assert len(set(option_signatures(task, space, np.arange(16))[:, POSITION])) == 16
