"""Random walks refuse a vast task early, and none that is within the limits."""

import pytest

import planfit
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.search.lookahead import expand_layer
from planfit.search.packing import Packing
from planfit.search.space import StateSpace
from planfit.search.vastness import refuse_vast_space

DOMAIN = """(define (domain d) (:requirements :adl :derived-predicates) (:predicates (on ?x) (off ?x))
  (:derived (off ?x) (not (on ?x)))
  (:action press :parameters (?x) :precondition (off ?x) :effect (on ?x))
  (:action lift :parameters (?x) :precondition (on ?x) :effect (not (on ?x))))"""


def switches(count):
    """Walks spread evenly over its 2 ** count states, which is the case most like a larger task."""
    names = " ".join(f"s{number}" for number in range(count))
    problem = f"(define (problem p) (:domain d) (:objects {names}) (:init) (:goal (on s0)))"
    return ground_tasks(Source("d", DOMAIN), {"p": Source("p", problem)})["p"]


def begun(task, limits, layers=3):
    space = StateSpace(Packing(task.grounding), limits)
    space.add(task.initial)
    for _ in range(layers):
        expand_layer(space)
    return space


@pytest.mark.parametrize("limit", ["states", "memory"])
def test_a_task_that_just_fits_is_not_refused(limit):
    task = switches(18)
    megabytes = begun(task, planfit.Limits()).memory_of(2**18, 18 * 2**18) // 2**20 + 1
    limits = planfit.Limits(max_states=2**18) if limit == "states" else planfit.Limits(max_memory_mb=megabytes)
    refuse_vast_space(begun(task, limits, layers=9))
    assert planfit.inspect(task, limits).states == 2**18


@pytest.mark.parametrize(
    ("limits", "message"),
    [(planfit.Limits(max_states=2**19), "524,288 states"), (planfit.Limits(2**23, max_memory_mb=100), "100 MB")],
)
def test_a_few_thousand_states_are_enough_to_refuse_millions(limits, message):
    space = begun(switches(22), limits)
    assert space.state_count < 2000
    with pytest.raises(planfit.TooLargeError, match=message):
        refuse_vast_space(space)


def test_a_graph_is_given_up_long_before_its_limit():
    with pytest.raises(planfit.TooLargeError, match="20,000,000 states") as refusal:
        planfit.inspect(switches(40))
    assert any(entry.name == "refuse_vast_space" for entry in refusal.traceback)
