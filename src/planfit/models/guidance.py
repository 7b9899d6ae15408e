"""Chooses the heuristic and the depth range of a model's lookahead, from its training decisions."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from planfit.arrays import Array, spread, starts_of
from planfit.environments.base import Capability
from planfit.errors import PlanfitError, did_you_mean
from planfit.plugins import load_object
from planfit.progress import note
from planfit.search.heuristics import NAMES, Heuristic
from planfit.search.lookahead import MAX_DEPTH, Lookahead
from planfit.studies.decisions import Decisions
from planfit.wording import counted

AUTO = "auto"
WORST_SHORTFALL = 10.0
"""Models take an option to be at most this far behind the best, so that a dead end stays a possible choice."""

_PROBE = Lookahead(depth=3)


@dataclass(frozen=True)
class ChosenLookahead:
    depth: int
    heuristic: Literal["unmet-goals", "h-ff"] | None = None
    """What `auto` came to. A saved model must not be able to name code here."""


@dataclass(kw_only=True, eq=False)
class LooksAhead:
    """The settings of a model that has a lookahead."""

    heuristic: Heuristic = AUTO
    """`auto`, `unmet-goals`, `h-add`, `h-ff`, a function of (state, goal), or such a function as `module:name`."""
    max_depth: int | None = None
    """By default, the depth that just solves the longest training task."""

    needs: ClassVar[frozenset[Capability]] = frozenset({Capability.SEARCH})

    def __post_init__(self) -> None:
        if isinstance(self.heuristic, str) and ":" in self.heuristic:
            load_object(self.heuristic)  # now, so that workers can be sent the function

    def _choose_lookahead(self, decisions: Decisions, train: Array, deepest: int | None = None) -> ChosenLookahead:
        names = [decisions.task_names[task] for task in np.unique(decisions.trial_task)]
        depth = self.max_depth or min(decisions.tasks.positions.depth_range(names), deepest or MAX_DEPTH)
        if self.heuristic != AUTO:
            return ChosenLookahead(depth)
        if decisions.memo(("tied", train.tobytes()), lambda: _share_tied(decisions, train)) <= 0.5:
            return ChosenLookahead(depth, "unmet-goals")
        note(
            "Counting unmet goals leaves all options tied in most training decisions, so the lookahead uses "
            "h-ff. Pass `heuristic` to choose for yourself."
        )
        return ChosenLookahead(depth, "h-ff")

    def _lookahead(self, chosen: ChosenLookahead, step_cost: float = 0.0, may_undo: bool = False) -> Lookahead:
        heuristic = chosen.heuristic or self.heuristic
        if isinstance(heuristic, str) and heuristic not in NAMES:
            if ":" not in heuristic:
                raise PlanfitError(
                    f"Unknown heuristic '{heuristic}'.{did_you_mean(heuristic, NAMES)} "
                    f"Use {AUTO}, {', '.join(NAMES)} or module:function."
                )
            heuristic = load_object(heuristic)
        return Lookahead(chosen.depth, heuristic, step_cost, may_undo)

    def _describe_lookahead(self, chosen: ChosenLookahead) -> str:
        heuristic = chosen.heuristic or str(getattr(self.heuristic, "__name__", str(self.heuristic)))
        return f"looked up to {counted(chosen.depth, 'step')} ahead with the heuristic {heuristic}"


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
