"""The cost-difference rule, after Ramírez and Geffner (2010), for an observer who sees every action.

P(goal | actions) is proportional to prior * exp(-rationality * difference), where the difference is the cost of the
actions, plus the least cost from there to the goal, less the least cost from the start.
"""

from dataclasses import dataclass

import numpy as np

from planfit.arrays import Array
from planfit.models.guidance import WORST_SHORTFALL
from planfit.studies.decisions import Decisions


@dataclass(frozen=True)
class CostDifference:
    """A baseline that stands in for a model in `recognise`. It knows nothing of people or of time.

    Args:
        rationality: How much one wasted action lowers a goal's log odds. `compare_recognisers` fits it.
    """

    rationality: float = 1.0

    def log_evidence(self, decisions: Decisions) -> Array:
        """For each of the `decisions`, the cost that it wasted, times minus `rationality`."""
        cost = decisions.searchable.oracle.cost_by(decisions.position)[decisions.option]
        with np.errstate(invalid="ignore"):  # where the goal is out of reach, every action counts as the worst
            wasted = cost[decisions.chosen] - np.minimum.reduceat(cost, decisions.starts[:-1])
        return -self.rationality * np.fmin(wasted, WORST_SHORTFALL)
