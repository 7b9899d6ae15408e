import csv
import os
import runpy
from dataclasses import replace
from itertools import islice, pairwise

import pytest
from planners.helpers import ENGINES, OPTIMAL, pigeons, planner, require, roads, task_of
from search.plain_pddl import PlainTask, spell
from search.random_pddl import RandomTask

from planfit.errors import UnavailableError
from planfit.pddl.ground import load_task
from planfit.pddl.task import Condition
from planfit.planners.pool import close_idle_workers

SEEDS = int(os.environ.get("PLANFIT_TEST_SEEDS", "40"))
COST_OPTIMAL = ["builtin", "fast-downward-opt", "symk-opt"]


@pytest.mark.parametrize("name", OPTIMAL)
def test_a_sample_of_the_tower_agrees_with_the_state_graph(name, root):
    require(name)
    tasks, states = ("40", "20") if name == "pyperplan-opt" else ("2", "1")
    main = runpy.run_path(str(root / "benchmarks/planner_agreement.py"))["main"]
    assert main(["--planners", name, "--tasks", tasks, "--states", states]) == 0


@pytest.mark.parametrize("name", COST_OPTIMAL)
def test_least_cost_comes_first_and_fewest_steps_second(name):
    free_detour = [("a", "b", 0), ("b", "c", 0), ("c", "d", 0), ("d", "z", 2)]
    task = roads(*free_detour, ("a", "y", 2), ("y", "z", 0), ("a", "z", 3))
    assert planner(name).solve(task) == (("(go a y)", "(go y z)"), 2, True)


def test_no_number_of_steps_outweighs_one_unit_of_cost():
    stops = ["a", *(f"m{n}" for n in range(150)), "z"]
    task = roads(*((stops[n], stops[n + 1], 0) for n in range(151)), ("a", "z", 1))
    found = planner("fast-downward-opt").solve(task)
    assert (len(found.plan), found.cost, found.optimal) == (151, 0, True)


def test_pyperplan_claims_nothing_under_unequal_costs():
    task = roads(("a", "b", 1), ("b", "z", 1), ("a", "z", 10))
    assert planner("pyperplan-opt").solve(task) == (("(go a z)",), 10, False)


@pytest.mark.parametrize("cost", [0, 7])
def test_equal_costs_count_as_unit_costs(cost):
    task = roads(("a", "b", cost), ("b", "z", cost), ("a", "z", cost))
    assert planner("pyperplan-opt").solve(task) == (("(go a z)",), cost, True)


def test_costs_that_could_overflow_are_not_called_optimal():
    task = roads(("a", "b", 999_999), ("b", "z", 1_000_000))
    assert planner("fast-downward-opt").solve(task) == (("(go a b)", "(go b z)"), 1_999_999, False)


@pytest.mark.parametrize("name", ["builtin", *ENGINES])
def test_a_dead_end_is_proven(name):
    assert planner(name).solve(pigeons(4, 3)) == (None, None, False)


@pytest.mark.parametrize("name", ["pyperplan", "fast-downward"])
def test_a_satisficing_plan_is_not_called_optimal(name):
    assert planner(name).solve(pigeons(3, 3))[1:] == (3, False)


def test_a_crash_of_fast_downward_is_no_proof(tmp_path, monkeypatch):
    # unified-planning reads the exit status 1 of a Python error as "proven unsolvable".
    script = "import os, sys\nif any(a.endswith('fast-downward.py') for a in sys.argv): os._exit(1)"
    (tmp_path / "sitecustomize.py").write_text(script)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    close_idle_workers()
    try:
        with pytest.raises(UnavailableError, match="neither solved"):
            planner("fast-downward-opt").solve(pigeons(2, 2))
    finally:
        close_idle_workers()


def test_answers_are_cached_by_goal_and_state():
    task = roads(("a", "b", 1), ("b", "z", 1))
    at_b, at_z = (frozenset({task.grounding.atoms.index(f"(at {place})")}) for place in "bz")
    solver = planner("pyperplan-opt", workers=2)
    found = solver.solve_from([(task, at_b), (task, task.initial), (task, at_z), (task, at_b)])
    assert [solution.cost for solution in found] == [1, 2, 0, 1]
    assert found[0] is found[3]
    assert solver.solve(task) is found[1]


def random_cases():
    """Tasks with their (cost, steps) by a plain interpreter, or None. Few random goals need a plan, so add far ones."""
    for seed in range(SEEDS):
        written = RandomTask(seed, wide=False)
        plain, task = PlainTask(written.domain, written.problems[0]), task_of(written.domain, written.problems[0])
        graph, complete = plain.explore(40)
        if complete and len(graph) > 2:
            yield task, plain.distances(graph).get(plain.start)
            farthest = list(graph)[-1]
            plain.is_goal = farthest.__eq__
            changing = {spell(atom) for state in graph for atom in state ^ farthest}
            true = changing.intersection(map(spell, farthest))
            numbers = (tuple(sorted(map(task.grounding.atoms.index, names))) for names in (true, changing - true))
            yield replace(task, goal=Condition(*numbers)), plain.distances(graph)[plain.start]


@pytest.mark.parametrize(("name", "share"), [("pyperplan-opt", 1), ("fast-downward-opt", 3), ("symk-opt", 10)])
def test_random_tasks_agree_with_a_plain_interpreter(name, share):
    solver = planner(name, workers=2)
    cases = [case for case in islice(random_cases(), 2 * SEEDS // share) if not solver.unsupported_feature(case[0])]
    solutions = solver.solve_from([(task, task.initial) for task, _ in cases])
    for (_, best), found in zip(cases, solutions, strict=True):
        assert (found.plan is None) == (best is None)
        assert not found.optimal or (found.cost, len(found.plan)) == best
    assert sum(bool(found.optimal and found.plan) for found in solutions) >= len(cases) // 5 > 0


def test_a_sparse_predicate_is_not_multiplied_out():
    names = [f"n{number}" for number in range(40)]
    links = " ".join(f"(next {here} {there})" for here, there in pairwise(names))
    task = task_of(
        """(define (domain diagonal) (:predicates (at ?a ?b ?c ?d ?e) (next ?a ?b))
           (:action go :parameters (?a ?b) :precondition (and (at ?a ?a ?a ?a ?a) (next ?a ?b))
            :effect (and (not (at ?a ?a ?a ?a ?a)) (at ?b ?b ?b ?b ?b))))""",
        f"""(define (problem p) (:domain diagonal) (:objects {" ".join(names)}) (:init (at n0 n0 n0 n0 n0) {links})
            (:goal (at n39 n39 n39 n39 n39)))""",
    )
    assert planner("pyperplan-opt", timeout=10).solve(task).cost == 39


def test_competition_problems_have_their_published_costs(public_data):
    with (public_data / "ipc/expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if int(row["states"]) < 5000]
    tasks = [load_task(public_data / "ipc" / r["domain_file"], public_data / "ipc" / r["problem_file"]) for r in rows]
    found = planner("fast-downward-opt", workers=2).solve_from([(task, task.initial) for task in tasks])
    assert [solution[1:] for solution in found] == [(int(row["optimal_cost"]), True) for row in rows]
