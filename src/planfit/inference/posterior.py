"""What the estimator finds: a normal approximation to the posterior, round its mode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from planfit.arrays import Array
from planfit.frozen import Frozen, Stored
from planfit.inference.likelihood import Prior, Values
from planfit.studies.decisions import Decisions

NO_VARIANCE = 1e-10
TYPICAL_SPREAD = 0.3
"""The prior's guess at the standard deviation of any kind of effect."""


@dataclass(frozen=True, eq=False)
class Effects(Frozen):
    """Of people, or of tasks. Arrays are by member and parameter."""

    keys: tuple[str, ...]
    means: Stored
    covariances: Stored
    centred_variances: Stored
    """Of each effect less the members' mean, in which what it shares with the intercept cancels."""
    total_variances: Stored
    """Of each effect plus the intercept."""
    spread: Stored
    """The covariance of effects in the population."""

    @classmethod
    def known(cls, keys: Sequence[str], means: Array, covariances: Array, spread: Array) -> Effects:
        """For members whose errors are independent of the weights'."""
        variances = np.einsum("mii->mi", covariances).copy()
        return cls(tuple(keys), means, covariances, variances, variances, spread)

    @classmethod
    def of_nobody(cls, spread: Array) -> Effects:
        return cls.known((), np.zeros((0, len(spread))), np.zeros((0, *spread.shape)), spread)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    def means_of(self, keys: Sequence[str]) -> Array:
        nothing = np.zeros(len(self.spread))
        return np.array([self.means[self._rows[key]] if key in self._rows else nothing for key in keys])

    def of(self, keys: Sequence[str]) -> Effects:
        """Those members, in that order. One who is not here is like anyone of the population."""
        stranger = self.known([""], np.zeros((1, len(self.spread))), self.spread[None], self.spread)
        return self._joined(stranger, keys, [self._rows.get(key, -1) for key in keys])

    def updated(self, newer: Effects) -> Effects:
        rows = self._rows | {key: len(self.keys) + row for key, row in newer._rows.items()}
        return self._joined(newer, list(rows), list(rows.values()))

    def with_drawn(self, keys: Sequence[str], rng: np.random.Generator) -> Effects:
        """With effects from the population, known exactly, for those of the members who are not here."""
        new, width = [key for key in dict.fromkeys(keys) if key not in self._rows], len(self.spread)
        drawn = rng.standard_normal((len(new), width)) @ np.linalg.cholesky(self.spread).T
        return self.updated(Effects.known(new, drawn, np.zeros((len(new), width, width)), self.spread))

    def _joined(self, other: Effects, keys: Sequence[str], rows: list[int]) -> Effects:
        names = ("means", "covariances", "centred_variances", "total_variances")
        arrays = {name: np.concatenate((getattr(self, name), getattr(other, name)))[rows] for name in names}
        return replace(self, keys=tuple(keys), **arrays)


@dataclass(frozen=True, eq=False)
class Posterior(Frozen):
    weights: Stored
    weight_errors: Stored
    people: Effects
    tasks: Effects
    option_keys: tuple[Stored, ...]
    """Of each kind, in rising order."""
    option_effects: Stored
    """Kind after kind, each with a last 0 for keys that were not met."""
    option_variances: Stored
    """By kind."""
    information_per_decision: Stored | None
    """What a decision usually tells of a person's effects. Without it, people are not learnt as they act."""
    log_likelihood: float = 0.0
    log_evidence: float = 0.0
    """By Laplace's approximation, up to a constant. It ranks the modes that several starts reach."""
    converged: bool = True
    evaluations: int = 0

    @classmethod
    def before_data(cls, prior: Prior) -> Posterior:
        variances = [np.where(varies, TYPICAL_SPREAD**2, NO_VARIANCE) for varies in prior.varies]
        people, tasks = (Effects.of_nobody(np.diag(own)) for own in variances)
        kinds = len(prior.has_option_effects)
        return cls(
            weights=prior.mean,
            weight_errors=prior.sd,
            people=people,
            tasks=tasks,
            option_keys=(np.zeros(0, np.int64),) * kinds,
            option_effects=np.zeros(kinds),
            option_variances=np.where(prior.has_option_effects, TYPICAL_SPREAD**2, NO_VARIANCE),
            information_per_decision=None,
        )

    def values(self, decisions: Decisions) -> Values:
        """New arrays, with which to run these decisions' trials."""
        people = self.people.means_of(decisions.person_keys)[decisions.trial_participant]
        tasks = self.tasks.means_of(decisions.task_keys)[decisions.trial_task]
        return Values(self.weights.copy(), people + tasks, self.option_effects.copy())
