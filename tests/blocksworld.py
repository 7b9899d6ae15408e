"""Random blocksworld tasks, whose spaces are far too large to enumerate."""

import random
from itertools import pairwise

import planfit

DOMAIN = """(define (domain blocks) (:predicates (on ?x ?y) (on-table ?x) (clear ?x) (holding ?x) (hand-empty))
  (:action pick-up :parameters (?x) :precondition (and (clear ?x) (on-table ?x) (hand-empty))
    :effect (and (holding ?x) (not (clear ?x)) (not (on-table ?x)) (not (hand-empty))))
  (:action put-down :parameters (?x) :precondition (holding ?x)
    :effect (and (clear ?x) (on-table ?x) (hand-empty) (not (holding ?x))))
  (:action stack :parameters (?x ?y) :precondition (and (holding ?x) (clear ?y))
    :effect (and (on ?x ?y) (clear ?x) (hand-empty) (not (holding ?x)) (not (clear ?y))))
  (:action unstack :parameters (?x ?y) :precondition (and (on ?x ?y) (clear ?x) (hand-empty))
    :effect (and (holding ?x) (clear ?y) (not (on ?x ?y)) (not (clear ?x)) (not (hand-empty)))))"""


def random_tasks(blocks, count, budget, seed=0):
    """Starts and goals have four to six towers."""
    rng = random.Random(seed)
    names = [f"b{number}" for number in range(blocks)]

    def towers():
        order = rng.sample(names, blocks)
        cuts = [0, *sorted(rng.sample(range(1, blocks), rng.randint(3, 5))), blocks]
        return [order[start:end] for start, end in pairwise(cuts)]

    def facts(stacks):
        return " ".join(f"(on-table {s[0]}) " + " ".join(f"(on {x} {y})" for y, x in pairwise(s)) for s in stacks)

    problems = {}
    for number in range(1, count + 1):
        start = towers()
        clear = " ".join(f"(clear {stack[-1]})" for stack in start)
        problems[f"task{number}"] = (
            f"(define (problem p) (:domain blocks) (:objects {' '.join(names)}) "
            f"(:init (hand-empty) {clear} {facts(start)}) (:goal (and {facts(towers())})))"
        )
    return planfit.TaskSet.from_texts(DOMAIN, problems, budget)
