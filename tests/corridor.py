"""A domain small enough to work by hand: walking along the edges of a graph."""

import pandas as pd

import planfit

DOMAIN = """(define (domain walk) (:predicates (at ?x) (road ?x ?y))
  (:action go :parameters (?x ?y) :precondition (and (at ?x) (road ?x ?y)) :effect (and (at ?y) (not (at ?x)))))"""


def problem(roads, start, goal):
    """`roads` is as in "a-b b>c": a dash is two-way and an arrow one-way."""
    pairs = [(road[0], road[2]) for road in roads.split()] + [(r[2], r[0]) for r in roads.split() if r[1] == "-"]
    places = " ".join(sorted({place for pair in pairs for place in pair}))
    facts = " ".join(f"(road {x} {y})" for x, y in pairs)
    return f"(define (problem p) (:domain walk) (:objects {places}) (:init (at {start}) {facts}) (:goal (at {goal})))"


def walks(roads, goal, *paths, times=None, budget=None):
    """A study in which person n walks the n-th path, such as "abcb"."""
    tasks = planfit.TaskSet.from_texts(DOMAIN, {"t": problem(roads, paths[0][0], goal)}, budget or planfit.Budget())
    rows = [
        (f"p{person}", 1, "t", step + 1, f"go {path[step]} {path[step + 1]}", times[step] if times else None)
        for person, path in enumerate(paths)
        for step in range(len(path) - 1)
    ]
    return planfit.Study(
        tasks, pd.DataFrame(rows, columns=["participant", "trial", "task", "step", "action", "time_ms"])
    )
