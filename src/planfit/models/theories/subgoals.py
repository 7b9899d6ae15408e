"""Planning for the next few goals, to a limited depth (Correa and colleagues, 2019).

At each step a person aims at k more goals and can look d steps ahead, both drawn from geometric distributions. If
those goals are further off than d, they settle for fewer, and with none in reach they guess. With D_k the distance,

    P(plans for k goals or more) = ambition^(k - 1) * (foresight / (1 + foresight))^(D_k - 1)
    P(a | plans for k) is proportional to exp(-precision * (the steps to those goals by way of a))
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import bare_kernel
from planfit.inference.parameters import Positive, Real, Share
from planfit.models.guidance import WORST_SHORTFALL
from planfit.models.theories.habits import HABITS, PlanningTheory
from planfit.search.subgoal_distances import MOST_GOALS, SubgoalSearch
from planfit.segment_kernels import least_rows
from planfit.studies.decisions import Decisions
from planfit.vectors import as_rows, clipped, exp, filled, load, rolled, store, total, with_first


class SubgoalTable(NamedTuple):
    """Each has a column for each number of goals, from 1. The last also stands for any greater number."""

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
        (distance, shortfall), first = subgoal_table(decisions), decisions.starts[:-1]
        values = ambition[first], -np.log1p(1 / foresight[first]), precision[first]
        room, planned = np.empty((decisions.option_count.max(), MOST_GOALS)), np.empty(len(shortfall))
        _plan.compiled(decisions.starts, as_rows(distance), as_rows(shortfall), *values, as_rows(room), planned)
        return np.log(planned + 1e-300)


@bare_kernel
def _plan(
    starts: Array, distance: Array, shortfall: Array, ambition: Array, log_further: Array, precision: Array,
    weights: Array, planned: Array,
) -> None:  # fmt: skip
    """Each option's probability, by the equations above. A vector has a number for each k."""
    for row in range(len(starts) - 1):
        first, count, more = starts[row], starts[row + 1] - starts[row], ambition[row]
        in_sight = exp(clipped(log_further[row] * (load(distance[row].row) - 1), 700.0))
        at_least = load((1.0, more, more * more, more * more * more)) * in_sight
        exactly, sums = at_least - rolled(with_first(at_least, 0.0), -1), filled(at_least, 0.0)
        for option in range(count):
            store(weights[option].row, exp(clipped(-precision[row] * load(shortfall[first + option].row), 700.0)))
            sums += load(weights[option].row)
        for option in range(count):
            planned[first + option] = (1 - at_least[0]) / count + total(load(weights[option].row) * (exactly / sums))


def subgoal_table(decisions: Decisions) -> SubgoalTable:
    def compute() -> SubgoalTable:
        positions, searches = decisions.searchable.positions, dict[SubgoalSearch, int]()
        of_task = np.zeros(len(decisions.task_names), np.int64)
        for number in np.unique(decisions.trial_task).tolist():
            search = positions.subgoal_search(decisions.task_names[number])
            of_task[number] = searches.setdefault(search, len(searches))
        steps, of_decision = np.empty((len(decisions.option), MOST_GOALS), np.float32), of_task[decisions.task]
        for search, number in searches.items():
            options = decisions.options_of(members := np.flatnonzero(of_decision == number))
            table = positions.subgoal_distances(search, decisions.position[members])
            steps[options] = table.take(decisions.option[options], axis=0)
        distance = least_rows(steps, decisions.starts)
        wasted = steps.clip(max=1e6) - distance.clip(max=1e6).take(decisions.owner, axis=0)
        return SubgoalTable(distance, wasted.clip(max=WORST_SHORTFALL))

    return decisions.memo("subgoals", compute)
