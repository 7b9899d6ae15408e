import numpy as np
import pytest

from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.search.graph import StateGraph, inspect
from planfit.search.limits import Limits
from planfit.search.packing import Packing
from planfit.search.space import StateSpace

SWITCHES = """(define (domain switches) (:predicates (on ?x))
  (:action flip :parameters (?x) :effect (and (when (on ?x) (not (on ?x))) (when (not (on ?x)) (on ?x)))))"""
RING = """(define (domain ring) (:predicates (at ?x) (next ?x ?y))
  (:action step :parameters (?x ?y) :precondition (and (at ?x) (next ?x ?y)) :effect (and (not (at ?x)) (at ?y)))
  (:action sweep :parameters (?x) :precondition (next ?x ?x) :effect (not (at ?x))))"""


def task_of(domain, count, init, goal):
    objects = " ".join(f"o{number}" for number in range(count))
    name = domain.split()[2].rstrip(")")
    problem = f"(define (problem p) (:domain {name}) (:objects {objects}) (:init {init}) (:goal {goal}))"
    return ground_tasks(Source(name, domain), {"p": Source("p", problem)})["p"]


def switches(count):
    return task_of(SWITCHES, count, "", "(forall (?x) (on ?x))")


def test_a_graph_that_outgrows_its_arrays_many_times():
    task = switches(14)
    graph = StateGraph.of(task)
    assert (graph.space.state_count, graph.space.edge_count) == (2**14, 14 * 2**14)
    still_off = 14 - graph.space.packing.truth(graph.space.states).sum(axis=1)
    assert np.array_equal(graph.distances(task.goal).steps, still_off)


def test_a_huge_space_is_expanded_only_where_asked():
    space = StateSpace(Packing(switches(130).grounding))
    start = space.add([])
    successors = space.successors(start)
    assert space.state_count == 131
    assert {action: space.atoms(state) for action, state in successors.items()} == {
        f"(flip o{number})": {f"(on o{number})"} for number in range(130)
    }
    assert space.successors(successors["(flip o99)"])["(flip o99)"] == start


def test_a_state_asked_for_twice_is_expanded_once():
    space = StateSpace(Packing(switches(3).grounding))
    start = space.add([])
    edges, degrees = space.edges(np.array([start, start]))
    assert (edges.tolist(), degrees.tolist(), space.edge_count) == ([0, 1, 2, 0, 1, 2], [3, 3], 3)


def test_looking_up_adds_nothing():
    packing = Packing(switches(3).grounding)
    space = StateSpace(packing)
    known = space.add([1])
    assert space.numbers(np.stack([packing.pack([0]), packing.pack([1])])).tolist() == [-1, known]
    assert space.state_count == 1


@pytest.mark.parametrize("count", [127, 128, 511])
def test_exclusive_atoms_share_a_field_and_deleting_one_spares_the_rest(count):
    # With 2**n - 1 atoms, the last one's value fills the whole field.
    links = " ".join(f"(next o{number} o{(number + 1) % count})" for number in range(count))
    task = task_of(RING, count, f"(at o0) {links} (next o99 o99)", f"(at o{count - 1})")
    graph = StateGraph.of(task)
    assert graph.space.packing.words == 1
    assert graph.space.successors(0) == {"(step o0 o1)": 1, "(sweep o99)": 0}
    assert inspect(task) == (count + 1, 2 * count + 2, count - 1)


@pytest.mark.parametrize(
    ("limits", "option"), [(Limits(max_states=1000), "`max_states`"), (Limits(max_memory_mb=1), "`max_memory_mb`")]
)
def test_a_refusal_names_the_option(limits, option):
    with pytest.raises(TooLargeError, match=option):
        inspect(switches(60), limits)


def test_limits_must_be_positive():
    with pytest.raises(PlanfitError, match="`max_states` must be"):
        Limits(max_states=0)
