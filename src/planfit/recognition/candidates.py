"""The goals that a trial may have. Each is a task: the trial's start, with that goal."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.environments.base import Capability, Environment
from planfit.environments.pddl import Budget, TaskSet
from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.pddl.content import content_hash
from planfit.pddl.syntax import Source, head, spell
from planfit.progress import note
from planfit.studies.study import Study
from planfit.studies.tables import read_table
from planfit.values import read_numbers
from planfit.wording import listed

HOW_TO_GIVE_MORE = (
    "Add problems with the same objects and start but other goals, or give `candidates`: a table with the columns "
    "goal (a name) and condition (in PDDL)."
)
_COLUMNS = ("goal", "condition", "start", "prior")


class Goal(NamedTuple):
    name: str
    task: str
    """Its name among the tasks of `Candidates`."""
    weight: float
    """Its prior, before that is divided by the sum for the start."""


class _Row(NamedTuple):
    place: str
    goal: str
    condition: str
    start: str
    prior: float


@dataclass(frozen=True)
class Candidates:
    tasks: Environment
    by_task: Mapping[str, list[Goal]]
    """For each task that was played. Tasks with the same start share one list, which tells nothing of which it was."""
    own: Mapping[str, int]
    """For each task that was played, where its own goal is in that list, or -1. Only scoring may read this."""


@lru_cache(maxsize=256)
def start_of(problem: Source) -> str:
    """A hash of all that a problem says but its goal."""
    return content_hash(with_goal(problem, "(and)", problem.name))


def with_goal(problem: Source, condition: str, place: str) -> Source:
    """The problem with another goal. Errors will name `place`."""
    if not condition.lstrip().startswith("("):
        raise PlanfitError(f"{place}: '{condition[:60]}' is not a condition. Write PDDL, such as (and (on a b)).")
    goal = [":goal", Source(place, condition).parse()]
    return Source(place, spell([goal if head(section) == ":goal" else section for section in problem.parse()]))


def check_fully_observed(tasks: Environment) -> None:
    if Capability.SEARCH not in tasks.offers:
        raise PlanfitError("Goals can be recognised only in fully observed tasks, not in mazes with hidden cells.")


def find_candidates(study: Study, table: pd.DataFrame | PathLike | None, budget: Budget) -> Candidates:
    """Those of the table, or else all of the study's tasks. Their order is the table's, or that of their names."""
    check_fully_observed(study.tasks)
    problems = dict(sorted(study.tasks.problems.items()))
    starts = {name: start_of(problem) for name, problem in problems.items()}
    played = {starts[name] for name in study.decisions.task_names}
    first_tasks = {start: name for name, start in reversed(starts.items()) if start in played}
    rows = [_Row("", name, "", "", 1.0) for name in problems] if table is None else _read_rows(table, problems)
    goals: dict[str, dict[str, Goal]] = defaultdict(dict)
    written: dict[str, Source] = {}
    for row in rows:
        named = row.start if row.condition else row.goal
        for start in played & {starts[named]} if named else sorted(played):
            if row.goal in goals[start]:
                raise PlanfitError(f"{row.place}: an earlier row has the goal '{row.goal}' too. Rename or remove one.")
            task = f"{first_tasks[start]}/{row.goal}" if row.condition else row.goal
            if row.condition:
                written[task] = with_goal(problems[first_tasks[start]], row.condition, row.place)
            goals[start][row.goal] = Goal(row.goal, task, row.prior)
    for start in sorted(played - goals.keys()):
        raise PlanfitError(f"No goal of `candidates` has the start of the task '{first_tasks[start]}'. Add some.")
    if all(len(found) == 1 for found in goals.values()):
        raise PlanfitError(
            f"Each trial has only one candidate goal, so there is none to tell apart. {HOW_TO_GIVE_MORE}"
        )
    tasks = TaskSet(study.tasks.domain, problems | written, budget) if written else study.tasks
    by_start = {start: list(found.values()) for start, found in goals.items()}
    by_task = {name: by_start[starts[name]] for name in study.decisions.task_names}
    return Candidates(tasks, by_task, {name: _own_goal(tasks, name, found) for name, found in by_task.items()})


def _own_goal(tasks: Environment, task: str, goals: list[Goal]) -> int:
    """The task itself, or else a candidate that says the same."""
    names = [goal.task for goal in goals]
    if task in names:
        return names.index(task)
    return next((number for number, name in enumerate(names) if tasks.content(name) == tasks.content(task)), -1)


def _read_rows(given: pd.DataFrame | PathLike, problems: Mapping[str, Source]) -> Iterator[_Row]:
    table: pd.DataFrame = given if isinstance(given, pd.DataFrame) else read_table(given, ["goal"])
    file = "The table of candidates" if table is given else str(given)
    for column in (str(name) for name in table if name not in _COLUMNS):
        if suggestion := did_you_mean(column, [name for name in _COLUMNS if name not in table]):
            raise PlanfitError(f"{file}: unknown column '{column}'.{suggestion} Rename it, or remove it.")
        note(f"{file}: the column '{column}' is not read. Only {listed(_COLUMNS)} are.")
    priors = read_numbers(table, "prior", file)[0] if "prior" in table else np.ones(len(table))
    texts = table.reindex(columns=_COLUMNS[:3]).astype(object).fillna("").astype(str)
    for (number, goal, condition, start), prior in zip(texts.itertuples(), priors, strict=True):
        place = f"{file}, row {number}"
        if not goal:
            raise PlanfitError(f"{place}: the goal has no name. Give it one, in the column goal.")
        if not 0 < prior < np.inf:
            raise PlanfitError(f"{place}: the prior is not a number above 0. Give one, or remove the row.")
        if start and not condition:
            raise PlanfitError(f"{place}: there is a start but no condition. Give both, or only a task's name.")
        if (named := start if condition else goal) and named not in problems:
            cure = "Name one of the study's." if condition else "Name one of the study's, or give a condition."
            raise PlanfitError(f"{place}: there is no task '{named}'.{did_you_mean(named, problems)} {cure}")
        yield _Row(place, goal, condition, start, float(prior))
