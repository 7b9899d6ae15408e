from itertools import pairwise

import pandas as pd
import pytest

import planfit

TASKS = ("21-11", "21-31", "21-42", "21-64", "23-41", "23-52", "23-66")


@pytest.fixture(scope="package")
def tasks(root):
    """Four goals from one start, and three from another."""
    problems = {name: (root / f"problems/tower/{name}.pddl").read_text() for name in TASKS}
    return planfit.TaskSet.from_texts((root / "domains/tower.pddl").read_text(), problems)


@pytest.fixture(scope="package")
def played(tasks):
    """Six simulated people, with four trials each."""
    return planfit.Replanner.example(tasks).simulate(planfit.Design.random(tasks, 6, 4), max_steps=16)


@pytest.fixture(scope="package")
def replanner(played):
    """It knows the first four people."""
    return planfit.make_model("replanner", quick=True).fit(played, played.decisions.participant < 4)


@pytest.fixture(scope="package")
def folder(played, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recognition")
    played.save(folder)
    return folder


@pytest.fixture(scope="package")
def corridor():
    """Makes a study of walks from c in the corridor a b c d e, whose goals are a, d and e."""
    domain = """(define (domain corridor) (:predicates (at ?x) (next ?x ?y))
      (:action go :parameters (?x ?y) :precondition (and (at ?x) (next ?x ?y)) :effect (and (not (at ?x)) (at ?y))))"""
    links = " ".join(f"(next {x} {y}) (next {y} {x})" for x, y in zip("abcd", "bcde", strict=True))
    problem = "(define (problem p) (:domain corridor) (:objects a b c d e) (:init (at c) {}) (:goal (at {})))"
    tasks = planfit.TaskSet.from_texts(domain, {goal: problem.format(links, goal) for goal in "ade"})

    def walk(path, task="e"):
        actions = [f"(go {x} {y})" for x, y in pairwise(path)]
        steps = {"participant": "p", "trial": 1, "task": task, "step": range(1, len(path)), "action": actions}
        return planfit.Study(tasks, pd.DataFrame(steps).assign(time_ms=900.0))

    return walk
