"""Planning for the next few goals, to a limited depth (Correa and colleagues, 2019).

At each step a person aims at k more goals and can look d steps ahead, both drawn from geometric distributions. If
those goals are further off than d, they settle for fewer, and with none in reach they guess. With D_k the distance,

    P(plans for k goals or more) = ambition^(k - 1) * (foresight / (1 + foresight))^(D_k - 1)
    P(a | plans for k) is proportional to exp(-precision * (the steps to those goals by way of a))
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.inference.parameters import Positive, Real, Share
from planfit.models.guidance import WORST_SHORTFALL
from planfit.models.theories.habits import HABITS, PlanningTheory
from planfit.search.subgoal_distances import MOST_GOALS, subgoal_search
from planfit.studies.decisions import Decisions


class SubgoalTable(NamedTuple):
    """Each has a row for each number of goals, from 1. The last row also stands for any greater number."""

    distance: Array
    """By decision; inf beyond the horizon."""
    shortfall: Array
    """By option: the steps that it wastes. Where the goals are beyond the horizon, all options have 0."""


@dataclass(kw_only=True, eq=False)
class Subgoals(PlanningTheory):
    parameters: ClassVar[Mapping[str, Real]] = {
        "ambition": Share(0.5, "the chance of planning for one more goal"),
        "foresight": Positive(8.0, "how many steps beyond the first a plan can have, on average", unit="Steps"),
        "precision": Positive(2.0, "how much a wasted step lowers an option's log odds"),
        **HABITS,
    }
    description: ClassVar[str] = (
        "People plan for the next few goals, in the order that the task imposes, as far as they can foresee."
    )

    def appeal(self, decisions: Decisions, ambition: Array, foresight: Array, precision: Array) -> Array:
        first, table = decisions.starts[:-1], subgoal_table(decisions)
        log_further, more = -np.log1p(1 / foresight[first]), ambition[first]
        wanted, at_least = np.ones(len(first)), np.exp(log_further * (table.distance - 1))
        for row in at_least:
            row *= wanted
            wanted *= more
        planned = ((1 - at_least[0]) / decisions.option_count)[decisions.owner]
        for exactly, shortfall in zip(-np.diff(at_least, axis=0, append=0), table.shortfall, strict=True):
            weights = np.exp(-precision * shortfall)
            planned += weights * (exactly / np.bincount(decisions.owner, weights))[decisions.owner]
        return np.log(planned + 1e-300)


def subgoal_table(decisions: Decisions) -> SubgoalTable:
    def compute() -> SubgoalTable:
        positions = decisions.searchable.positions
        tasks_of = defaultdict(list)
        for number in np.unique(decisions.trial_task).tolist():
            task = positions.tasks[decisions.task_names[number]]
            tasks_of[subgoal_search(task, positions.atlas.packing(task), positions.atlas.limits)].append(number)
        steps = np.empty((MOST_GOALS, len(decisions.option)))
        for search, tasks in tasks_of.items():
            options = decisions.options_of(members := np.isin(decisions.task, tasks))
            table = positions.subgoal_distances(search, decisions.position[members])
            steps[:, options] = table[decisions.option[options]].T
        while len(steps) > 1 and np.array_equal(steps[-1], steps[-2]):  # as where the tasks have few goals
            steps = steps[:-1]
        distance = np.minimum.reduceat(steps, decisions.starts[:-1], axis=1)
        wasted = steps.clip(max=1e6) - distance.clip(max=1e6)[:, decisions.owner]
        return SubgoalTable(distance, wasted.clip(max=WORST_SHORTFALL))

    return decisions.memo("subgoals", compute)
