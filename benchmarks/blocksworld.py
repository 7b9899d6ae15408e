"""`proact` at depth 6 on simulated people who play 15-block blocksworld, whose space is far too large to enumerate.

python benchmarks/blocksworld.py FOLDER writes the study there, and runs the comparison on it.
"""

import random
import resource
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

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


def simulated_study(tasks, participants, trials, max_steps):
    """People who look three steps ahead. Their model is fitted to a single step, which sets nothing but its form."""
    step = {"participant": "p", "trial": 1, "task": "task1", "step": 1, "action": tasks.play("task1").options[0]}
    player = planfit.make_model("vanilla", max_depth=3, temperature=0.3, heuristic="unmet-goals")
    player.fit(planfit.Study(tasks, pd.DataFrame([step | {"time_ms": 500}])))
    player.result = replace(player.fitted, learned=replace(player.learned, intercept=np.array([3.0])))
    return player.simulate(planfit.Design.random(tasks, participants, trials), max_steps=max_steps)


if __name__ == "__main__":
    simulated_study(random_tasks(15, 30, planfit.Budget()), participants=20, trials=10, max_steps=40).save(sys.argv[1])
    for models in ("proact,no-undo,chance", "proact,optimal-no-undo"):
        start = time.perf_counter()
        arguments = ["compare", sys.argv[1], "--max-depth", "6", "--models", models]
        subprocess.run([sys.executable, "-m", "planfit", *arguments], check=True)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"{time.perf_counter() - start:.1f} s; the largest process so far took {peak:.0f} MB\n")
