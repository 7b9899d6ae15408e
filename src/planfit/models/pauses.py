"""The pauses of the training data by step number, for models that need times without having a theory of them."""

import numpy as np

from planfit.arrays import Array
from planfit.studies.decisions import Decisions

_STEPS_APART = 10  # later steps share the last row
_QUANTILES = (np.arange(100) + 0.5) / 100


def pause_quantiles(decisions: Decisions, train: Array) -> list[list[float]]:
    timed = train & ~np.isnan(decisions.time_ms)
    if not timed.any():
        return []
    times, steps = decisions.time_ms[timed], np.minimum(decisions.step[timed], _STEPS_APART - 1)
    pools = [np.sort(times[steps == step] if (steps == step).any() else times) for step in range(steps.max() + 1)]
    return [pool[(_QUANTILES * len(pool)).astype(int)].tolist() for pool in pools]


def draw_pauses(quantiles: list[list[float]], steps: Array, uniform: Array) -> Array:
    if not quantiles:
        return np.full(len(steps), np.nan)
    return np.array(quantiles)[np.minimum(steps, len(quantiles) - 1), (uniform * len(_QUANTILES)).astype(int)]
