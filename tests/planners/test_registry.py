import pytest
from planners.helpers import planner, require, roads, task_of

from planfit.errors import PlanfitError, UnavailableError
from planfit.planners.engines import KNOWN
from planfit.planners.pool import installed_engines
from planfit.planners.registry import best_optimal_planner, get_planner, solve

RECURSIVE = task_of(
    """(define (domain pipes) (:predicates (open ?x ?y) (source ?x) (wet ?x))
       (:derived (wet ?x) (or (source ?x) (exists (?y) (and (wet ?y) (open ?y ?x)))))
       (:action turn :parameters (?x ?y) :precondition (and) :effect (open ?x ?y)))""",
    "(define (problem p) (:domain pipes) (:objects a b c) (:init (source a)) (:goal (wet c)))",
)
SWITCHBOARD = task_of(
    """(define (domain lamps) (:predicates (on ?x))
       (:action flip :parameters () :precondition (and)
        :effect (forall (?x) (and (when (on ?x) (not (on ?x))) (when (not (on ?x)) (on ?x))))))""",
    "(define (problem p) (:domain lamps) (:objects a b c d e f g h i j k l m n) (:init) (:goal (on a)))",
)


@pytest.fixture
def base_install(monkeypatch):
    for name, engine in KNOWN.items():
        if not name.startswith("pyperplan"):
            monkeypatch.setitem(KNOWN, name, engine._replace(module="a_package_that_is_missing"))


def test_the_table_of_engines_matches_what_they_say_of_themselves():
    described = {engine.name: engine[:5] for engine in installed_engines() if engine.name in KNOWN}
    assert described == {name: engine[:5] for name, engine in KNOWN.items() if engine.installed}


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(PlanfitError, match=r"Did you mean 'pyperplan-opt'\?"):
        get_planner("piperplan-opt")


@pytest.mark.parametrize("timeout", [0, -1, float("nan")])
def test_a_timeout_must_be_positive(timeout):
    with pytest.raises(PlanfitError, match="`timeout`"):
        get_planner("pyperplan", timeout=timeout)


def test_the_base_install_falls_back_on_pyperplan_or_says_what_to_install(base_install):
    assert best_optimal_planner(roads(("a", "z", 1))).name == "pyperplan-opt"
    with pytest.raises(UnavailableError, match=r'pip install ".\[planners\]"'):
        best_optimal_planner(roads(("a", "b", 1), ("b", "z", 2)))
    with pytest.raises(UnavailableError, match=r'pip install ".\[planners\]"'):
        get_planner("symk-opt")


def test_too_many_conditional_effects_go_to_symk():
    assert not planner("pyperplan-opt").guarantees_optimal(SWITCHBOARD)
    with pytest.raises(UnavailableError, match=r"conditional effects.*symk-opt"):
        solve(SWITCHBOARD, "pyperplan-opt")
    require("symk-opt")
    best = best_optimal_planner(SWITCHBOARD)
    assert (best.name, best.solve(SWITCHBOARD)) == ("symk-opt", (("(flip)",), 1, True))


def test_recursive_derived_predicates_need_the_state_graph():
    assert solve(RECURSIVE) == (("(turn a c)",), 1, True)
    for attempt in (lambda: solve(RECURSIVE, "pyperplan"), lambda: best_optimal_planner(RECURSIVE)):
        with pytest.raises(UnavailableError, match=r"recursive derived predicates, such as 'wet'.*builtin"):
            attempt()
