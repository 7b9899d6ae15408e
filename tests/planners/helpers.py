"""Small tasks whose answers can be worked out on paper, and the rule for optional engines."""

import os
import platform
import sys

import pytest

from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.planners.engines import KNOWN
from planfit.planners.registry import get_planner

OPTIMAL = ["pyperplan-opt", "fast-downward-opt", "symk-opt"]
ENGINES = [*OPTIMAL, "pyperplan", "fast-downward"]


def require(name):
    if name in KNOWN and not KNOWN[name].installed:
        reason = f'needs {name}: pip install ".[planners]"'
        has_wheel = platform.machine() != "aarch64" and not (sys.platform == "win32" and name.startswith("symk"))
        if os.environ.get("CI") and has_wheel:
            pytest.fail(reason)
        pytest.skip(reason)


def planner(name, **options):
    require(name)
    return get_planner(name, **options)


def task_of(domain, problem):
    return ground_tasks(Source("domain", domain), {"problem": Source("problem", problem)})["problem"]


def roads(*tolls):
    """From `a` to `z` along one-way roads, each given as (from, to, cost)."""
    places = " ".join(sorted({"a", "z", *(place for road in tolls for place in road[:2])}))
    facts = " ".join(f"(road {here} {there}) (= (toll {here} {there}) {cost})" for here, there, cost in tolls)
    return task_of(
        """(define (domain roads) (:predicates (at ?x) (road ?x ?y)) (:functions (total-cost) (toll ?x ?y))
           (:action go :parameters (?x ?y) :precondition (and (at ?x) (road ?x ?y))
            :effect (and (not (at ?x)) (at ?y) (increase (total-cost) (toll ?x ?y)))))""",
        f"""(define (problem trip) (:domain roads) (:objects {places}) (:init (at a) {facts}) (:goal (at z))
            (:metric minimize (total-cost)))""",
    )


def pigeon_texts(pigeons, holes):
    """With too few holes there is no plan, which only a search of every seating can show."""
    birds, places = [f"p{n}" for n in range(pigeons)], [f"h{n}" for n in range(holes)]
    return (
        """(define (domain pigeons) (:types pigeon hole) (:predicates (seated ?p - pigeon) (free ?h - hole))
           (:action seat :parameters (?p - pigeon ?h - hole) :precondition (free ?h)
            :effect (and (seated ?p) (not (free ?h)))))""",
        f"""(define (problem loft) (:domain pigeons) (:objects {" ".join(birds)} - pigeon {" ".join(places)} - hole)
            (:init {" ".join(f"(free {hole})" for hole in places)})
            (:goal (and {" ".join(f"(seated {bird})" for bird in birds)})))""",
    )


def pigeons(count, holes):
    return task_of(*pigeon_texts(count, holes))
