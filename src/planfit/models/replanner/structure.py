"""Which cues feed which of the replanner's channels, and where each weight starts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from planfit.arrays import Array
from planfit.models.replanner.kernels import CHANNELS

PROFILE = ("depth", "noise", "pause", "thinking", "hazard")
"""The channels on which people and tasks have effects of their own. They come first among the channels."""
COVARIATE_CHANNELS = ("depth", "noise", "pause", "thinking")
PARTS = ("times", "people", "tasks", "appeal", "motor", "habits", "commitment", "solutions")
"""What an ablation can take away."""

_AFTER = ("after a slip", "after an undo", "after progress", "after SCHEMA")
_DIFFICULTY = ("log distance", "dead end", "misleading nearby", "misleading further")
_CUES_OF = {
    "depth": ("first step", "log step", "after SCHEMA"),
    "noise": ("first step", "log distance", "dead end"),
    "pause": ("log step", "log distance", "dead end", "one way on", "log ways on", *_AFTER),
    "thinking": ("first step", "log step", "one way on", *_DIFFICULTY, *_AFTER),
    "hazard": ("log step", "dead end", "one way on", "log ways on", *_AFTER),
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
    "spread": -1.9, "thinking spread": -1.6,
}  # fmt: skip
_PRIOR_SD = 1.5
_SPREAD_PRIOR_SD = 0.25
_FIXED = 1e-4


@dataclass(frozen=True)
class Structure:
    cues: tuple[str, ...]
    """Of decisions; the first is the constant and the last are the covariates' terms."""
    covariates: int
    habits: tuple[str, ...]
    schemas: tuple[str, ...]
    depth: int

    @cached_property
    def links(self) -> Array:
        pairs = []
        for channel, name in enumerate(CHANNELS):
            wanted = [cue.replace("SCHEMA", s) for cue in _CUES_OF[name] for s in (self.schemas or ["SCHEMA"])]
            own = self.cues[: len(self.cues) - self.covariates]
            pairs += [(cue, channel) for cue, label in enumerate(own) if cue == 0 or label in wanted]
            if name in COVARIATE_CHANNELS:
                pairs += [(cue, channel) for cue in range(len(own), len(self.cues))]
        return np.array(pairs, np.int64)

    @cached_property
    def names(self) -> list[tuple[str, str]]:
        """What each weight acts on, and what it multiplies."""
        modes = [f"choice, {how} {plan}" for how in ("following", "new") for plan in ("solution", "partial plan")]
        plans = ["solution", *(f"depth {depth}" for depth in range(1, self.depth + 1))]
        return [
            *((CHANNELS[channel], self.cues[cue]) for cue, channel in self.links),
            *((mode, habit) for mode in modes for habit in self.habits),
            *((kind, plan) for kind in ("log precision", "log prior") for plan in plans),
        ]

    def prior(self, typical_log_time: float, without: tuple[str, ...]) -> tuple[Array, Array]:
        """The mean and precision of each weight's Gaussian prior. The mean is also where fitting starts."""
        mean, sd = np.zeros(len(self.names)), np.full(len(self.names), _PRIOR_SD)
        for number, (target, cue) in enumerate(self.names):
            if cue == self.cues[0]:
                mean[number] = typical_log_time if target == "pause" else _START.get(target, 0.0)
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
                    mean[number], sd[number] = constant * (cue == self.cues[0]), _FIXED
        return mean, sd**-2
