"""How much people, tasks or options vary: the covariance of their effects."""

from dataclasses import replace

import numpy as np

from planfit.arrays import Array
from planfit.inference.posterior import NO_VARIANCE, TYPICAL_SPREAD, Effects

SPREAD_PRIOR_COUNT = 2.0
"""The prior on each spread counts as this many members whose effects are of the typical size."""


def estimate_spread(effects: Array, information: Array, scores: Array, spread: Array, varies: Array) -> Array:
    """EM for the covariance of effects whose log-likelihoods are taken to be quadratic, under a weak prior."""
    if not varies.any():
        return spread
    found, own = NO_VARIANCE * np.eye(len(spread)), np.ix_(varies, varies)
    gradient_at_zero = (np.einsum("gij,gj->gi", information, effects) + scores)[:, varies]
    information, spread = information[:, *own], spread[own]
    prior = SPREAD_PRIOR_COUNT * TYPICAL_SPREAD**2 * np.eye(len(spread))
    for _ in range(30):
        precision = information + np.linalg.inv(spread)
        covariance = 1 / precision if len(spread) == 1 else np.linalg.inv(precision)
        means = np.einsum("gij,gj->gi", covariance, gradient_at_zero)
        spread = (means.T @ means + covariance.sum(axis=0) + prior) / (len(effects) + SPREAD_PRIOR_COUNT)
    found[own] = spread
    return found


def with_uncertain_spread(effects: Effects, varies: Array) -> tuple[Effects, Array]:
    """Widen the variances, to first order, for not knowing the spread. Also gives what the intercepts' gain.

    After Morris (1983): an effect that is shrunk by the share B moves by B times itself with the log of the spread.
    """
    spread, own = np.diag(effects.spread), np.einsum("mii->mi", effects.covariances)
    shrunk = np.minimum(own / spread, 1)
    of_log_spread = varies * 2 / (((1 - shrunk) ** 2).sum(axis=0) + SPREAD_PRIOR_COUNT)
    larger = (1 + varies.sum()) * varies / (len(own) + SPREAD_PRIOR_COUNT)  # the spread's mean, over its estimate
    more = (shrunk * effects.means) ** 2 * of_log_spread + shrunk * own * larger
    widened = replace(
        effects, centred_variances=effects.centred_variances + more, total_variances=effects.total_variances + more
    )
    return widened, spread * larger / len(own)


def largest_change(before: list[Array], after: list[Array]) -> float:
    return max(np.abs(np.log(np.diag(new) / np.diag(old))).max() / 2 for old, new in zip(before, after, strict=True))
