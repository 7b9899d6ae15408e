"""Pauses as models take them: how finely they were logged, and their distribution by step number."""

import numpy as np

from planfit.arrays import Array
from planfit.studies.decisions import Decisions, log_seconds

_RESOLUTIONS_MS = (1000.0, 500.0, 250.0, 200.0, 100.0)
_STEPS_APART = 10  # later steps share the last row
_QUANTILES = (np.arange(100) + 0.5) / 100


def pause_quantiles(decisions: Decisions, train: Array) -> Array:
    timed = train & ~np.isnan(decisions.time_ms)
    if not timed.any():
        return np.empty((0, len(_QUANTILES)))
    times, steps = decisions.time_ms[timed], np.minimum(decisions.step[timed], _STEPS_APART - 1)
    pools = [np.sort(times[steps == step] if (steps == step).any() else times) for step in range(steps.max() + 1)]
    return np.array([pool[(_QUANTILES * len(pool)).astype(int)] for pool in pools])


def draw_pauses(quantiles: Array, steps: Array, uniform: Array) -> Array:
    if not len(quantiles):
        return np.full(len(steps), np.nan)
    return quantiles[np.minimum(steps, len(quantiles) - 1), (uniform * len(_QUANTILES)).astype(int)]


def steady_pauses(time_ms: float | None) -> Array:
    """Quantiles at which every pause is the same, or unknown."""
    return np.full((int(time_ms is not None), len(_QUANTILES)), time_ms or 0.0)


def resolution_ms(time_ms: Array) -> float:
    """The step to which the pauses were rounded, or 0 if it is too fine to matter."""
    known = time_ms[~np.isnan(time_ms)]
    coarse = (step for step in _RESOLUTIONS_MS if np.ptp(known) > 0 and np.mean(known % step == 0) > 0.95)
    return next(coarse, 0.0) if len(known) else 0.0


def log_ranges(time_ms: Array, resolution: float | None) -> tuple[Array, Array]:
    """The middle and half the width of the range in which each log pause lay. With None, all are taken as exact.

    Any whole number of seconds counts as rounded, so that one study can mix finer and coarser logs.
    """
    if resolution is None:
        return log_seconds(time_ms), np.zeros(len(time_ms))
    half = np.where(time_ms % 1000 == 0, 500.0, resolution / 2)
    low, high = log_seconds(time_ms - half), log_seconds(time_ms + half)
    return (low + high) / 2, np.nan_to_num(high - low) / 2
