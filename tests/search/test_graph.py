import csv

import pytest

import planfit
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source

ROADS = """(define (domain roads) (:predicates (at ?x)) (:functions (total-cost) (toll ?x ?y))
  (:action go :parameters (?x ?y) :precondition (at ?x)
    :effect (and (not (at ?x)) (at ?y) (increase (total-cost) (toll ?x ?y)))))"""


def roads(**tolls):
    """A trip from a to z, on one-way roads given as in `ab=3`."""
    facts = " ".join(f"(= (toll {start} {end}) {toll})" for (start, end), toll in tolls.items())
    problem = f"""(define (problem trip) (:domain roads) (:objects a b c d z) (:init (at a) {facts})
      (:goal (at z)) (:metric minimize (total-cost)))"""
    return ground_tasks(Source("roads", ROADS), {"trip": Source("trip", problem)})["trip"]


def best_plan(task):
    graph = planfit.StateGraph.of(task)
    return graph.plan(graph.distances(task.goal))


def test_competition_problems(public_data):
    folder = public_data / "ipc"
    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    expected = {r["problem_file"]: (int(r["states"]), int(r["transitions"]), int(r["optimal_cost"])) for r in rows}
    tasks = {r["problem_file"]: planfit.load_task(folder / r["domain_file"], folder / r["problem_file"]) for r in rows}
    assert len(rows) >= 19
    assert {name: planfit.inspect(task) for name, task in tasks.items()} == expected


def test_least_cost_comes_before_fewest_steps():
    assert best_plan(roads(az=5, ab=1, bc=1, cz=2)) == ["(go a b)", "(go b c)", "(go c z)"]


def test_free_cycles_do_not_lengthen_a_plan():
    assert best_plan(roads(aa=0, ab=0, ba=0, bc=0, cz=4, ad=4, dz=0)) == ["(go a d)", "(go d z)"]


def test_a_dead_end_has_no_distance():
    task = roads(ab=1, az=9)
    graph = planfit.StateGraph.of(task)
    distances, dead_end = graph.distances(task.goal), graph.space.successors(0)["(go a b)"]
    assert (distances.cost[dead_end], distances.steps[dead_end]) == (-1, -1)
    assert graph.plan(distances, dead_end) is None


def test_a_task_without_actions():
    assert planfit.inspect(roads()) == (1, 0, None)


def test_the_limit_on_states_is_exact():
    task = roads(ab=1, bc=1, cz=1)
    assert planfit.inspect(task, planfit.Limits(max_states=4)).states == 4
    with pytest.raises(planfit.TooLargeError, match=r"3 states\. Raise `max_states`"):
        planfit.inspect(task, planfit.Limits(max_states=3))
