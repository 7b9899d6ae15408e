"""The structure of tasks: how long their solutions are, how many there are, and what makes them hard."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from planfit.environments.pddl import TaskSet
from planfit.errors import TooLargeError
from planfit.files import PathLike
from planfit.pddl.syntax import Source
from planfit.pddl.task import Grounding, Task
from planfit.progress import as_shown, track
from planfit.puzzles.tower import Tower, tower_task
from planfit.puzzles.tower_graph import Pair, balls_of
from planfit.puzzles.tower_structure import UNSOLVABLE, note_unmeasured, tower_structure, with_whole_counts
from planfit.search.graph_cache import GraphCache
from planfit.search.limits import Limits
from planfit.search.optimal_paths import OptimalPaths
from planfit.studies.loading import load_tasks
from planfit.studies.study import Study

_COLUMNS = ["task", "min_steps", "min_cost", "optimal_paths", "move_choices", "note"]


def task_structure(tasks: TaskSet | Study | PathLike, limits: Limits | None = None) -> pd.DataFrame:
    """One row for each task of a task set, a study or a folder. Towers have further columns, and count ball moves.

    A task that is unsolvable, or whose state graph passes the limits, has empty cells and says why under `note`.

    A tower whose domain has been edited gets the general columns alone. A maze is measured as its PDDL states it, with
    nothing hidden from the planner.

    Args:
        tasks: A task set, a study or a folder.
        limits: The bounds on each search; by default the tasks' own.

    Returns:
        The tasks' measures, such as the fewest steps and the number of optimal paths.

    Columns:
        min_steps, min_cost: The actions and cost of an optimal plan, in the domain's own actions.
        optimal_paths: How many optimal plans there are.
        move_choices: The mean number of legal actions over the states of all optimal paths, both ends included. A state
            counts once for each path through it.

    Columns of towers:
        min_moves: The fewest ball moves.
        start_hierarchy, goal_hierarchy: `tower` (all balls on one peg), `flat` (spread as evenly as their number
            allows) or `partial`.
        start_code, goal_code: The same as 3, 1 and 2.
        search_depth: The moves before the first that puts a ball in its goal place for good, as the least over the
            optimal paths.
        counter_intuitive_moves: The moves that take a ball out of its goal place (the right peg at the right height),
            likewise as the least.
        start_board, goal_board, start_berg, goal_berg: The boards, and their Berg-Byrd numbers if they have any.
        berg_task: The task's name once it is recoloured to start from 21 to 26, for any three balls on pegs 3, 2, 1.
    """
    tasks = as_task_set(tasks)
    limits = limits or tasks.positions.atlas.limits
    towers = towers_of(tasks)
    parts = [
        tower_structure(tower, list(pairs.values()), limits).assign(task=list(pairs)) for tower, pairs in towers.items()
    ]
    measured = {name for pairs in towers.values() for name in pairs}
    families: dict[Grounding, list[Task]] = defaultdict(list)
    for name, task in tasks.positions.tasks.items():
        if name not in measured:
            families[task.grounding].append(task)
    if rows := [row for family in track(list(families.values()), "Measuring") for row in _rows(family, limits)]:
        parts.append(pd.DataFrame(rows, columns=_COLUMNS))
    table = with_whole_counts(pd.concat(parts).set_index("task").loc[list(tasks.problems)].reset_index())
    note_unmeasured(table)
    return table.assign(note=table["note"].map(as_shown))


def as_task_set(tasks: TaskSet | Study | PathLike) -> TaskSet:
    found = load_tasks(tasks) if isinstance(tasks, str | Path) else tasks.tasks if isinstance(tasks, Study) else tasks
    return found.pddl


def towers_of(tasks: TaskSet) -> dict[Tower, dict[str, Pair]]:
    """The tasks that go from one whole board to another by a tower's own, unedited rules."""
    found: dict[Tower, dict[str, Pair]] = defaultdict(dict)
    for name, source in tasks.problems.items():
        if task := tower_task(source):
            tower, start, goal = task
            if balls_of(start) and sorted(balls_of(start)) == sorted(balls_of(goal)):
                found[tower][name] = start, goal
    rules = tasks.domain.parse()
    return {tower: pairs for tower, pairs in found.items() if Source("tower", tower.domain()).parse() == rules}


def _rows(family: list[Task], limits: Limits) -> Iterator[tuple]:
    graphs = GraphCache(limits)  # one for each grounding, so that the graphs of many large tasks do not pile up
    for task in family:
        try:
            graph = graphs.graph(task)
        except TooLargeError as error:
            yield task.name, *[np.nan] * 4, str(error)
            continue
        start = graph.space.numbers(graphs.packing(task).pack(task.initial)[None])
        measures = OptimalPaths(graph, task.goal, start).measures()[0]
        yield task.name, *measures, UNSOLVABLE if np.isnan(measures[0]) else ""
