"""Which cues feed which of the replanner's channels, and where each weight starts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.inference.likelihood import Prior
from planfit.inference.parameters import Positive, Real
from planfit.models.guidance import ChosenLookahead
from planfit.models.replanner.layout import CHANNEL_WIDTH, CHANNELS, HABIT_WIDTH, MODES, plan_width

_FACTOR: dict[str, Any] = {"unit": "Times the average", "average": 1.0}
PARAMETERS = {
    "depth": Real(meaning="the expected length of a trial's first plan, which may be a whole solution", unit="Steps"),
    "noise": Positive(meaning="how loosely actions follow the plan", **_FACTOR),
    "pause": Positive(meaning="the time that any action takes", **_FACTOR),
    "thinking": Positive(meaning="the extra time that replanning takes", **_FACTOR),
    "hazard": Positive(meaning="the odds of dropping a plan", **_FACTOR),
    "backward": Real(meaning="the weight of reasoning backwards from the goal; 0 is none", unit="Weight"),
    "subgoals": Real(meaning="the weight of heading for the next goals in their order; 0 is none", unit="Weight"),
}
PROFILE = tuple(PARAMETERS)
"""The channels on which people and tasks have effects of their own. They come first among the channels."""
WAYS = ("backward", "subgoals")
"""Each of these channels weighs the cue of options that has its name."""
USUAL_PAUSE = 0.35
"""At about this quantile lie the pauses of following a plan."""
COVARIATE_CHANNELS = ("depth", "noise", "pause", "thinking")
PARTS = ("times", "people", "tasks", "appeal", "motor", "habits", "commitment", "solutions", "ways")
"""What an ablation can take away."""

_AFTER = ("after a slip", "after an undo", "after progress", "after SCHEMA")
_DIFFICULTY = ("log distance", "dead end", "misleading nearby", "misleading further")
_CUES_OF = {
    "depth": ("first step", "log step", "after SCHEMA"),
    "noise": ("first step", "log distance", "dead end"),
    "pause": ("log step", "log distance", "dead end", "one way on", "log ways on", *_AFTER),
    "thinking": ("first step", "log step", "one way on", *_DIFFICULTY, *_AFTER),
    "hazard": ("log step", "dead end", "one way on", "log ways on", *_AFTER),
    **dict.fromkeys(WAYS, ("first step", "log distance")),
    "solution": ("first step", "log step", "log distance", "misleading nearby", "misleading further", *_AFTER),
    "solution hazard": ("log step", "log distance", "one way on", "misleading nearby", *_AFTER),
    "lapse": ("first step",),
    "fluency": ("log distance", "after SCHEMA"),
    "growth": ("first step",),
    "spread": ("after SCHEMA",),
    "thinking spread": ("first step",),
}
_START = {
    "thinking": -0.3, "hazard": -1.5, "solution": 1.0, "solution hazard": -2.5, "lapse": -4.5, "growth": -1.5,
    "fluency": -1.5, "spread": -1.9, "thinking spread": -1.6,
}  # fmt: skip
_PRIOR_SD = 1.5
_SPREAD_PRIOR_SD = 0.25
_FIXED = 1e-4


@dataclass(frozen=True)
class Structure:
    cues: tuple[str, ...]
    """Of decisions."""
    covariates: tuple[str, ...]
    """The labels of their terms."""
    habits: tuple[str, ...]
    schemas: tuple[str, ...]
    lookahead: ChosenLookahead
    timed: bool
    typical_log_time: float
    resolution_ms: float | None = None
    """To which the training pauses were rounded. A model of format 1 takes every pause as exact."""
    ways: tuple[str, ...] = ()
    """The ways of planning that it draws on besides lookahead."""
    bounded: bool = False
    """Whether it does without exact optimal actions."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("constant", *self.cues, *self.covariates)

    @property
    def profile(self) -> tuple[str, ...]:
        return tuple(name for name in PROFILE if name not in WAYS or name in self.ways)

    @cached_property
    def links(self) -> Array:
        """Rows of (input, channel)."""
        pairs = []
        for channel, name in enumerate(CHANNELS):
            if name in WAYS and name not in self.ways:
                continue
            wanted = [cue.replace("SCHEMA", s) for cue in _CUES_OF[name] for s in (self.schemas or ["SCHEMA"])]
            pairs += [(0, channel), *((cue, channel) for cue, label in enumerate(self.cues, 1) if label in wanted)]
            if name in COVARIATE_CHANNELS:
                pairs += [(cue, channel) for cue in range(1 + len(self.cues), len(self.inputs))]
        return np.array(pairs, np.int64)

    @cached_property
    def places(self) -> Array:
        """Where each weight is in the kernel's `Table`."""
        habits = len(self.inputs) * CHANNEL_WIDTH
        precisions, plans = habits + MODES * HABIT_WIDTH, np.arange(self.lookahead.depth + 1)
        by_habit = np.arange(habits, precisions).reshape(MODES, -1)[:, : len(self.habits)].ravel()
        priors = precisions + plan_width(self.lookahead.depth)
        return np.concatenate((self.links @ [CHANNEL_WIDTH, 1], by_habit, precisions + plans, priors + plans))

    @cached_property
    def names(self) -> list[tuple[str, str]]:
        """What each weight acts on, and what it multiplies."""
        modes = [f"choice, {how} {plan}" for how in ("following", "new") for plan in ("solution", "partial plan")]
        plans = ["solution", *(f"depth {depth}" for depth in range(1, self.lookahead.depth + 1))]
        return [
            *((CHANNELS[channel], self.inputs[cue]) for cue, channel in self.links),
            *((mode, habit) for mode in modes for habit in self.habits),
            *((kind, plan) for kind in ("log precision", "log prior") for plan in plans),
        ]

    def prior(self, without: tuple[str, ...]) -> Prior:
        mean, sd = np.zeros(len(self.names)), np.full(len(self.names), _PRIOR_SD)
        for number, (target, cue) in enumerate(self.names):
            if cue == "constant":
                mean[number] = self.typical_log_time if target == "pause" else _START.get(target, 0.0)
            elif (target, cue) == ("thinking", "first step"):
                mean[number] = 0.7
            elif cue == "undo":
                mean[number] = -3.0 if "following" in target else -1.0
            elif target == "log precision":
                mean[number], sd[number] = (1.5, 1.0) if cue == "solution" else (0.5, 0.5)
            elif target == "log prior":
                sd[number] = 1.0
            if "spread" in target:
                sd[number] = _SPREAD_PRIOR_SD
            removed = {
                "habits": target.startswith("choice"),
                "commitment": "hazard" in target,
                "solutions": target == "solution",
            }
            for part in without:
                if removed.get(part):
                    constant = {"commitment": 12.0, "solutions": -25.0}.get(part, 0.0)
                    mean[number], sd[number] = constant * (cue == "constant"), _FIXED
        is_level = [cue == "constant" and "spread" not in target and target != "pause" for target, cue in self.names]
        start_sd = np.where(is_level, 0.5, 0.15) * sd
        intercepts = np.array([self.names.index((name, "constant")) for name in self.profile])
        people, tasks = (np.full(len(self.profile), side not in without) for side in ("people", "tasks"))
        return Prior(mean, sd, intercepts, (people, tasks), ("appeal" not in without, "motor" not in without), start_sd)
