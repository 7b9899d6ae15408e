"""Optimal when the goal is within reach, and otherwise on habit: a baseline of Olieslagers and colleagues.

    P(sees the solution) = 1 / (1 + (steps to the goal / reach)^4)

This stands for a sharp limit, which would give `reach` no gradient. Seeing it, a person takes any optimal action.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from planfit.arrays import Array, normalised
from planfit.inference.parameters import Positive, Real
from planfit.models.theories.habits import HABITS, PlanningTheory
from planfit.studies.decisions import Decisions

_SHARPNESS = 4


@dataclass(kw_only=True, eq=False)
class NearGoal(PlanningTheory):
    planner: str | None = None

    parameters: ClassVar[Mapping[str, Real]] = {
        "reach": Positive(6.0, "the distance from which the solution is seen half of the time", unit="Steps"),
        **HABITS,
    }
    description: ClassVar[str] = "People act optimally once the goal is within their reach, and on habit until then."

    def appeal(self, decisions: Decisions, reach: Array) -> Array:
        optimal, distance = decisions.optimal(self.planner)
        sees = 1 / (1 + (distance / reach[decisions.starts[:-1]]) ** _SHARPNESS)
        guess = np.maximum(1 - sees, 1e-300) / decisions.option_count
        return np.log(sees[decisions.owner] * normalised(1.0 * optimal, decisions.starts) + guess[decisions.owner])
