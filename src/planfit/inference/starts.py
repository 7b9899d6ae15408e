"""Looks for the modes of a posterior, from several starting points."""

from dataclasses import replace

import numpy as np

from planfit.inference.estimator import estimate
from planfit.inference.likelihood import Likelihood, Prior
from planfit.inference.posterior import Posterior

_STARTS = 4
_SAME_MODE = 0.8
"""Two rough fits are at one mode if people's effects on every parameter correlate this well."""
_RIVAL_NATS = 50.0
"""A rough fit's evidence is only so exact, so a mode this close to the best may yet be better."""


def find_modes(likelihood: Likelihood, prior: Prior, start: Posterior, seed: int = 0) -> list[Posterior]:
    """Rough fits at the best mode, and at a close rival if there is one.

    With the seed 0, the first start is the prior's mean, which is the only one for a prior without `start_sd`.
    """
    if prior.start_sd is None and not seed:
        return [estimate(likelihood, prior, [start])]
    start_sd = 0.25 * prior.sd if prior.start_sd is None else prior.start_sd
    offsets = start_sd * np.random.default_rng(seed).standard_normal((_STARTS, len(prior.mean)))
    offsets[0] *= bool(seed)
    fits = [estimate(likelihood, prior, [replace(start, weights=prior.mean + offset)]) for offset in offsets]
    best, *others = sorted(fits, key=lambda fit: -fit.log_evidence)
    elsewhere = [fit for fit in others if not _agree(best, fit)]
    return [best, *(fit for fit in elsewhere[:1] if best.log_evidence - fit.log_evidence < _RIVAL_NATS)]


def _agree(first: Posterior, second: Posterior) -> bool:
    """Effects that the data hardly move say nothing of the mode."""
    one, other = first.people.means, second.people.means
    informed = one.var(axis=0) > 0.3 * np.diag(first.people.spread)
    return all(np.corrcoef(a, b)[0, 1] >= _SAME_MODE for a, b in zip(one.T[informed], other.T[informed], strict=True))
