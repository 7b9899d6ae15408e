"""ProAct's replanning detector, which reads planning as an anomaly in a series of thinking times.

Log times are standardised by the median and the median absolute deviation of the training data. Ordinary steps have
the prior N(0, 1). Planning steps have the mean and variance of the training times that stand out from the median of
their own series. To weigh "the last planning was at step r" at step t, the planning distribution is updated with x_r
and the ordinary one with x_(r+1) ... x_(t-1), both by Normal-Gamma updates. Then

    P(Pl = r) = L_planning(x_r) / (L_planning(x_r) + L_ordinary(x_r))

where each L is the posterior predictive density, a Student t.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from planfit.arrays import Array, starts_of
from planfit.errors import PlanfitError
from planfit.studies.decisions import log_seconds

_STANDS_OUT = 2.0  # standard deviations above the series' median
_MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class ReplanningDetector:
    """Tells planning steps from the others by their pauses alone. Make one with `fit`.

    Example::

        series = [[9000, 600, 700, 650, 5000, 720], [12000, 550, 800, 610]]  # milliseconds
        print(planfit.ReplanningDetector.fit(series).replanning([8000, 640, 4200, 590]))
    """

    centre: float = 0.0
    scale: float = 1.0
    """The centre and spread of the log of the time in seconds."""
    planning_mean: float = 2 * _STANDS_OUT
    planning_variance: float = 1.0
    prior_strength: float = 1.0
    """Both kappa and alpha of the Normal-Gamma priors; beta is this times the prior's variance."""

    @classmethod
    def fit(cls, series: Iterable[ArrayLike], prior_strength: float = 1.0) -> ReplanningDetector:
        """Take the priors from data.

        Args:
            series: For each trial, its pauses in milliseconds.
            prior_strength: How much the priors weigh against a trial's own pauses.

        Returns:
            A new detector.
        """
        logs = [_log_series(times) for times in series]
        trial = np.repeat(np.arange(len(logs)), [len(part) for part in logs])
        return cls.fit_logs(np.concatenate([[], *logs]), trial, prior_strength)

    @classmethod
    def fit_logs(cls, log_time: Array, trial: Array, prior_strength: float = 1.0) -> ReplanningDetector:
        """As `fit`, from `log_time` (log seconds) and the `trial` of each, both with the shape (steps,)."""
        known = ~np.isnan(log_time)
        log_time, trial = log_time[known], trial[known]
        if not len(log_time):
            return cls(prior_strength=prior_strength)
        centre = float(np.median(log_time))
        scale = float(_MAD_TO_SD * np.median(np.abs(log_time - centre))) or float(log_time.std().round(9)) or 1.0
        x = (log_time - centre) / scale
        lengths = np.unique(trial, return_counts=True)[1]
        ordered, first = x[np.lexsort((x, trial))], starts_of(lengths)[:-1]
        medians = (ordered[first + (lengths - 1) // 2] + ordered[first + lengths // 2]) / 2
        outliers = ordered[ordered - np.repeat(medians, lengths) > _STANDS_OUT]
        if len(outliers) < 2:
            return cls(centre, scale, prior_strength=prior_strength)
        return cls(centre, scale, float(outliers.mean()), max(float(outliers.var()), 0.01), prior_strength)

    def replanning(self, times_ms: ArrayLike) -> Array:
        """Find the planning steps of one trial.

        Args:
            times_ms: Its pauses, with the shape (steps,).

        Returns:
            The probability that each is a planning step, with the shape (steps,); 0.5 where the time is unknown.
        """
        return self.last_planning(times_ms, window=1)[:, 0]

    def last_planning(self, times_ms: ArrayLike, window: int) -> Array:
        """Weigh when the last planning step was, at each step of one trial.

        Args:
            times_ms: Its pauses, with the shape (steps,).
            window: How many steps to look back over.

        Returns:
            An array with the shape (steps, window). Row t, column k is P(Pl = t - k) as weighed at step t, before
            normalising; 0 where k > t.
        """
        log_time = _log_series(times_ms)
        return self.weights(log_time, np.arange(len(log_time)), window)

    def weights(self, log_time: Array, step: Array, window: int, only: Array | None = None) -> Array:
        """As `last_planning`, for many series laid end to end, where `step` counts from 0 in each.

        Given `only`, the other rows are left at 0.
        """
        x = (log_time - self.centre) / self.scale
        known = ~np.isnan(x)
        x = np.where(known, x, 0.0)
        shifted = x - self.planning_mean
        planning = self._log_predictive(shifted, self.planning_variance, np.ones(len(x), np.int64), shifted, shifted**2)
        weights = np.zeros((len(x), window))
        count, total, squares = np.zeros(len(x), np.int64), np.zeros(len(x)), np.zeros(len(x))
        now = np.arange(len(x)) if only is None else only
        for lag in range(window):
            now = now[step[now] >= lag]
            then = now - lag
            ordinary = self._log_predictive(x[then], 1.0, count[now], total[now], squares[now])
            weights[now, lag] = np.where(known[then], 1 / (1 + np.exp(np.minimum(ordinary - planning[then], 50))), 0.5)
            if lag:
                count[now] += known[then]
                total[now] += x[then]
                squares[now] += x[then] ** 2
        return weights

    def _log_predictive(self, x: Array, variance: float, count: Array, total: Array, squares: Array) -> Array:
        """The log density at x after observations with that count, sum and sum of squares, from a prior mean of 0."""
        strength = self.prior_strength
        kappa, alpha = strength + count, strength + count / 2
        mean = total / kappa
        beta = strength * variance + (squares - total * mean) / 2
        spread = 2 * beta * (kappa + 1) / kappa
        alphas = strength + np.arange(count.max(initial=0) + 1) / 2
        constant = np.array([math.lgamma(a + 0.5) - math.lgamma(a) for a in alphas])[count]
        return constant - np.log(np.pi * spread) / 2 - (alpha + 0.5) * np.log1p((x - mean) ** 2 / spread)


def _log_series(times_ms: ArrayLike) -> Array:
    times = np.asarray(times_ms, float)
    if times.ndim != 1 or (times < 0).any() or np.isinf(times).any():
        raise PlanfitError("A series is a flat list of times in milliseconds, none negative; NaN stands for unknown.")
    return log_seconds(times)
