"""Chooses the heuristic and the depth range of a model's lookahead, from its training decisions."""

from dataclasses import dataclass

import numpy as np

from planfit.arrays import Array, spread, starts_of
from planfit.errors import PlanfitError, did_you_mean
from planfit.models.base import Model
from planfit.plugins import load_object
from planfit.progress import note
from planfit.search.heuristics import NAMES, Heuristic
from planfit.search.lookahead import Lookahead
from planfit.studies.decisions import Decisions

AUTO = "auto"
WORST_SHORTFALL = 10.0
"""Models take an option to be at most this far behind the best, so that a dead end stays a possible choice."""

_PROBE = Lookahead(depth=3)


@dataclass(kw_only=True, eq=False)
class LookaheadModel(Model):
    heuristic: Heuristic = AUTO
    """`auto`, `unmet-goals`, `h-add`, `h-ff`, a function of (state, goal), or such a function as `module:name`."""
    max_depth: int | None = None
    """By default, the depth that just solves the longest training task."""

    def __post_init__(self) -> None:
        if isinstance(self.heuristic, str) and ":" in self.heuristic:
            load_object(self.heuristic)  # now, so that workers can be sent the function

    def _choose_lookahead(self, decisions: Decisions, train: Array, deepest: int | None = None) -> None:
        names = [decisions.task_names[task] for task in np.unique(decisions.trial_task)]
        depth = self.max_depth or decisions.tasks.positions.depth_range(names)
        self.learned["depth"] = depth if self.max_depth or not deepest else min(depth, deepest)
        if self.heuristic == AUTO:
            tied = decisions.memo(("tied", train.tobytes()), lambda: _share_tied(decisions, train))
            self.learned["heuristic"] = "h-ff" if tied > 0.5 else "unmet-goals"
            if tied > 0.5:
                note(
                    "Counting unmet goals leaves all options tied in most training decisions, so the lookahead uses "
                    "h-ff. Pass --heuristic to choose for yourself."
                )

    def _lookahead(self, step_cost: float, may_undo: bool) -> Lookahead:
        heuristic = self.learned.get("heuristic", self.heuristic)
        if isinstance(heuristic, str) and heuristic not in NAMES:
            if ":" not in heuristic:
                raise PlanfitError(
                    f"Unknown heuristic '{heuristic}'.{did_you_mean(heuristic, NAMES)} "
                    f"Use {AUTO}, {', '.join(NAMES)} or module:function."
                )
            heuristic = load_object(heuristic)
        return Lookahead(self.learned["depth"], heuristic, step_cost, may_undo)


def shortfall(q_values: Array, starts: Array) -> Array:
    """How far each option's value lies below the best of its decision, at each depth."""
    return np.minimum(spread(np.maximum, q_values, starts) - q_values, WORST_SHORTFALL)


def _share_tied(decisions: Decisions, train: Array) -> float:
    """Of the training decisions that offer a choice, the share whose options all tie at every depth up to 3."""
    choices = train & (decisions.option_count > 1)
    if not choices.any():
        return 0.0
    positions = decisions.tasks.positions
    visits = np.bincount(decisions.position[choices])
    visited = np.flatnonzero(visits)
    options, counts = positions.options(visited)
    q_values, first = positions.q_values(_PROBE, visited)[options], starts_of(counts)[:-1]
    tied = (np.maximum.reduceat(q_values, first) == np.minimum.reduceat(q_values, first)).all(axis=1)
    return float(np.average(tied, weights=visits[visited]))
