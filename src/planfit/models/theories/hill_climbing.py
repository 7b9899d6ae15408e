"""Hill climbing: no thought beyond the next state.

appeal(a) = -greed * (the heuristic value of the state after a)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from planfit.arrays import Array
from planfit.inference.parameters import Positive, Real
from planfit.models.guidance import shortfall
from planfit.models.theories.forward import ForwardTheory
from planfit.models.theories.habits import HABITS
from planfit.pddl.task import Task
from planfit.search.appearances import apparent_distance
from planfit.search.space import StateSpace
from planfit.studies.decisions import Decisions


@dataclass(kw_only=True, eq=False)
class HillClimbing(ForwardTheory):
    parameters: ClassVar[Mapping[str, Real]] = {
        "greed": Positive(0.5, "how much looking one step further from the goal lowers an option's log odds"),
        **HABITS,
    }
    description: ClassVar[str] = "People prefer the action after which the goal looks nearest, and think no further."

    def appeal(self, decisions: Decisions, greed: Array) -> Array:
        key = "next state's value", (heuristic := self.named_heuristic)

        def values(task: Task, space: StateSpace, states: Array) -> Array:
            edges = space.edges(states)[0]
            targets, back = np.unique(space.store.edge_target[edges], return_inverse=True)
            return apparent_distance(heuristic, space, task.goal, targets)[back]

        def behind() -> Array:
            table = decisions.searchable.positions.table(key, values, decisions.position)
            return shortfall(-table[decisions.option], decisions.starts)

        return -greed * decisions.memo(key, behind)
