"""Check that the optimal planners agree on the Tower of London: on each task's cost, and on optimal actions.

Exits with status 1 if any planner differs from the state graph.
"""

import argparse
import random
import sys
import time
from pathlib import Path

import numpy as np

from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.pddl.task import Task
from planfit.planners.interface import Planner, Query
from planfit.planners.registry import get_planner
from planfit.search.graph import StateGraph

ROOT = Path(__file__).parent.parent
ENGINES = ["pyperplan-opt", "fast-downward-opt", "symk-opt"]

Decision = tuple[Query, dict[str, Query]]
"""A state, and the state that each legal action leads to."""


def sample_decisions(tasks: list[Task], count: int, random_source: random.Random) -> list[Decision]:
    """Distinct pairs of a goal and a reachable state that falls short of it."""
    decisions = []
    for task in {task.goal: task for task in tasks}.values():
        space = StateGraph.of(task).space
        truth = space.packing.truth(space.states)[:, : task.grounding.basic_count]
        queries = [(task, frozenset(np.flatnonzero(row).tolist())) for row in truth]
        for state in np.flatnonzero(space.packing.unmet(space.states, task.goal)):
            decisions.append((queries[state], {action: queries[to] for action, to in space.successors(state).items()}))
    return random_source.sample(decisions, count)


def optimal_actions(planner: Planner, decisions: list[Decision]) -> list[set[str]]:
    """The actions after which the best plan is shortest. Every action of the Tower costs 1."""
    solutions = iter(planner.solve_from([query for _, options in decisions for query in options.values()]))
    costs = [{action: next(solutions).cost for action in options} for _, options in decisions]
    return [{action for action, cost in after.items() if cost == min(after.values())} for after in costs]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planners", nargs="+", default=ENGINES)
    parser.add_argument("--tasks", type=int, default=117)
    parser.add_argument("--states", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)

    problems = {path.stem: Source.read(path) for path in sorted((ROOT / "problems/tower").glob("*.pddl"))}
    every_task = list(ground_tasks(Source.read(ROOT / "domains/tower.pddl"), problems).values())
    random_source = random.Random(options.seed)
    decisions = sample_decisions(every_task, options.states, random_source)
    tasks = random_source.sample(every_task, options.tasks)
    starts = [(task, task.initial) for task in tasks]

    builtin = get_planner("builtin")
    costs, actions = [found.cost for found in builtin.solve_from(starts)], optimal_actions(builtin, decisions)
    print(f"builtin: {len(tasks)} tasks cost {sum(costs)} in all; {sum(map(len, actions))} optimal actions")
    agreed = True

    def report(name: str, check: str, matches: list[bool], began: float) -> None:
        nonlocal agreed
        agreed &= all(matches)
        seconds = time.perf_counter() - began
        print(f"{name:18} {check:31} {sum(matches):3}/{len(matches):<3} {seconds:6.1f} s", flush=True)

    for name in options.planners:
        plans = []
        for workers in (1, 2):
            began = time.perf_counter()
            planner = get_planner(name, workers=workers)  # a new one, with nothing cached
            plans.append(planner.solve_from(starts))
            matches = [found.optimal and found.cost == cost for found, cost in zip(plans[-1], costs, strict=True)]
            report(name, f"costs, {workers} at a time", matches, began)
        report(name, "same plans both times", [a == b for a, b in zip(*plans, strict=True)], time.perf_counter())
        began = time.perf_counter()
        found = optimal_actions(planner, decisions)
        report(name, "optimal actions, 2 at a time", [a == b for a, b in zip(found, actions, strict=True)], began)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
