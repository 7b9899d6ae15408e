"""Boltzmann-rational choice (Baker, Saxe and Tenenbaum, 2009).

appeal(a) = -rationality * (the least cost of a plan that begins with a)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from planfit.arrays import Array
from planfit.inference.parameters import Positive, Real
from planfit.models.guidance import shortfall
from planfit.models.theories.habits import HABITS, PlanningTheory
from planfit.studies.decisions import Decisions

_NO_PLAN = 1e15


@dataclass(kw_only=True, eq=False)
class Boltzmann(PlanningTheory):
    planner: str | None = None

    parameters: ClassVar[Mapping[str, Real]] = {
        "rationality": Positive(1.0, "how much one wasted action lowers an option's log odds"),
        **HABITS,
    }
    description: ClassVar[str] = "People know what each option costs in the end, and prefer cheaper ones by a softmax."

    def appeal(self, decisions: Decisions, rationality: Array) -> Array:
        def wasted() -> Array:
            cost = decisions.searchable.oracle.cost_by(decisions.position, self.planner)[decisions.option]
            return shortfall(-np.minimum(cost, _NO_PLAN), decisions.starts)

        return -rationality * decisions.memo(("wasted cost", self.planner), wasted)
