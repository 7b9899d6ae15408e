"""Fits a likelihood with shared weights and partly pooled effects of people, tasks and options.

The estimate is the posterior mode. Each round takes the information from the outer products of the trials' scores,
re-estimates how much people, tasks and options vary (EM under Laplace's approximation), and runs L-BFGS in
coordinates in which that information is the identity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse

from planfit.arrays import Array

_ROUNDS = 12
_ROUNDS_OF_POOLING = 3
_STEPS = 8
_TOLERANCE = 1e-3
"""Converged when a Newton step would move the estimates by less than this many variances each, on average."""
_SPREAD_PRIOR = 0.3
_SPREAD_PRIOR_COUNT = 2.0


class Estimate(NamedTuple):
    weights: Array
    people: Array
    tasks: Array
    options: Array
    """Effects of any number of kinds, each with a variance of its own."""


class Evaluation(NamedTuple):
    log_likelihood: float
    weight_scores: Array
    """A row for each trial."""
    effect_scores: Array
    """For each trial, the gradient for the effects of its person, which is also that for its task."""
    option_scores: Array
    option_information: Array


@dataclass
class PooledFit:
    estimate: Estimate
    spreads: list[Array]
    """The covariance of the effects of people, of tasks, and of each kind of option effect."""
    weight_covariance: Array
    effect_covariances: list[Array]
    """For each person, and for each task, the posterior covariance of their effects."""
    trial_information: Array
    """Summed over all trials."""
    log_likelihood: float
    converged: bool
    evaluations: int


class Pooling:
    """`groups` gives each trial's person and task. `kinds` gives each option effect's kind, in rising order.

    `frozen` says which effects stay at 0: those of people, of tasks, and of each kind.
    """

    def __init__(
        self,
        evaluate: Callable[[Estimate], Evaluation],
        prior: tuple[Array, Array],
        groups: tuple[Array, Array],
        kinds: Array,
        frozen: tuple[bool, ...],
    ) -> None:
        self._evaluate = evaluate
        self._mean, self._precision = prior
        self._groups = groups
        self._kinds = kinds
        self._frozen = frozen
        trials = np.arange(len(groups[0]))
        self._members = [sparse.csr_array((np.ones(len(codes)), (codes, trials))) for codes in groups]
        self._evaluations = 0

    def fit(self, start: Estimate, spreads: list[Array] | None = None, tolerance: float = _TOLERANCE) -> PooledFit:
        """With `spreads`, those are kept, and `start` is taken to be near the answer."""
        pooling_rounds = 0 if spreads else _ROUNDS_OF_POOLING
        widths = (start.people.shape[1], start.tasks.shape[1], *[1] * (len(self._frozen) - 2))
        spreads = spreads or [
            np.eye(width) * (1e-10 if frozen else _SPREAD_PRIOR**2)
            for width, frozen in zip(widths, self._frozen, strict=True)
        ]
        estimate, at = start, self._evaluate(start)
        for number in range(_ROUNDS + 1):
            if 0 < number <= pooling_rounds:
                spreads = self._respread(estimate, at, spreads)
            curvature = _Curvature(
                at, self._precision, self._option_precision(spreads), self._groups, estimate, spreads
            )
            slope = curvature.whiten(self._posterior(estimate, at, spreads)[1])
            converged = number >= pooling_rounds and slope @ slope < tolerance * len(slope)
            if converged or number == _ROUNDS:
                break
            steps = _STEPS if number < pooling_rounds else 3 * _STEPS
            estimate, at = self._climb(estimate, at, spreads, curvature, steps, tolerance)
        return PooledFit(
            estimate, spreads, *curvature.covariances(), at.effect_scores.T @ at.effect_scores,
            at.log_likelihood, bool(converged), self._evaluations,
        )  # fmt: skip

    def _posterior(self, estimate: Estimate, at: Evaluation, spreads: list[Array]) -> tuple[float, Estimate]:
        """The log posterior and its gradient."""
        deviations = (estimate.weights - self._mean, *estimate[1:])
        pulls = [self._precision * deviations[0]]
        pulls += [effects @ np.linalg.inv(spread) for effects, spread in zip(estimate[1:3], spreads, strict=False)]
        pulls.append(estimate.options * self._option_precision(spreads))
        value = at.log_likelihood - sum((pull * part).sum() for pull, part in zip(pulls, deviations, strict=True)) / 2
        scores = [at.weight_scores.sum(axis=0), *(members @ at.effect_scores for members in self._members)]
        scores.append(at.option_scores)
        return value, Estimate(*(score - pull for score, pull in zip(scores, pulls, strict=True)))

    def _option_precision(self, spreads: list[Array]) -> Array:
        return 1 / np.ravel(spreads[2:])[self._kinds]

    def _climb(
        self, start: Estimate, at: Evaluation, spreads: list[Array], curvature: "_Curvature", steps: int,
        tolerance: float,
    ) -> tuple[Estimate, Evaluation]:  # fmt: skip
        value, gradient = self._posterior(start, at, spreads)
        slope = curvature.whiten(gradient)
        best = (value, start, at, slope)
        scale = np.linalg.norm(slope) / 2  # L-BFGS-B begins with a step of length 1: make that half a Newton step

        def objective(point: Array) -> tuple[float, Array]:
            nonlocal best
            if not point.any():
                return 0.0, -slope / scale
            estimate = Estimate(*map(np.add, start, curvature.colour(point * scale)))
            here = self._evaluate(estimate)
            self._evaluations += 1
            found, gradient = self._posterior(estimate, here, spreads)
            whitened = curvature.whiten(gradient)
            if not np.isfinite(found) or not np.isfinite(whitened).all():
                return 1e6, point
            if found > best[0]:
                best = (found, estimate, here, whitened)
            return (value - found) / scale**2, -whitened / scale

        def stop_when_flat(_: Array) -> None:
            if best[3] @ best[3] < tolerance * len(slope) / 2:
                raise StopIteration

        options = {"maxiter": steps, "maxcor": 20, "ftol": 0, "gtol": 0}
        optimize.minimize(objective, 0 * slope, jac=True, method="L-BFGS-B", callback=stop_when_flat, options=options)
        return best[1], best[2]

    def _respread(self, estimate: Estimate, at: Evaluation, spreads: list[Array]) -> list[Array]:
        outer = (at.effect_scores[:, :, None] * at.effect_scores[:, None, :]).reshape(len(at.effect_scores), -1)
        width = at.effect_scores.shape[1]
        parts = [
            (effects, (members @ outer).reshape(-1, width, width), members @ at.effect_scores)
            for effects, members in zip(estimate[1:3], self._members, strict=True)
        ]
        for kind in range(len(spreads) - 2):
            own = self._kinds == kind
            parts.append(
                (estimate.options[own, None], at.option_information[own, None, None], at.option_scores[own, None])
            )
        kept = zip(parts, spreads, self._frozen, strict=True)
        return [spread if frozen else _spread(*part, spread) for part, spread, frozen in kept]


def _spread(effects: Array, information: Array, scores: Array, spread: Array) -> Array:
    """EM for the covariance of effects whose log-likelihoods are taken to be quadratic, under a weak prior."""
    pull = np.einsum("gij,gj->gi", information, effects) + scores
    prior = _SPREAD_PRIOR_COUNT * _SPREAD_PRIOR**2 * np.eye(len(spread))
    for _ in range(30):
        precision = information + np.linalg.inv(spread)
        covariance = 1 / precision if len(spread) == 1 else np.linalg.inv(precision)
        means = np.einsum("gij,gj->gi", covariance, pull)
        spread = (means.T @ means + covariance.sum(axis=0) + prior) / (len(effects) + _SPREAD_PRIOR_COUNT)
    return spread


class _Curvature:
    """A Cholesky factor of the posterior's information.

    The more numerous of people and tasks form a block diagonal and are eliminated first, which leaves a small dense
    matrix for the others and the weights. Options are taken to be independent of the rest.
    """

    def __init__(
        self,
        at: Evaluation,
        precision: Array,
        option_precision: Array,
        groups: tuple[Array, Array],
        estimate: Estimate,
        spreads: list[Array],
    ) -> None:
        self._shapes = [part.shape for part in estimate]
        self._many = 0 if len(estimate.people) >= len(estimate.tasks) else 1
        self._few = 1 - self._many
        self._width = width = at.effect_scores.shape[1]
        many, few = (_by_group(at.effect_scores, groups[side]) for side in (self._many, self._few))
        few_prior = np.kron(np.eye(few.shape[1] // width), np.linalg.inv(spreads[self._few]))
        mixed = few.T @ at.weight_scores
        weights = at.weight_scores.T @ at.weight_scores + np.diag(precision)
        dense = np.block([[(few.T @ few).toarray() + few_prior, mixed], [mixed.T, weights]])
        blocks = np.zeros((many.shape[1] // width, width, width)) + np.linalg.inv(spreads[self._many])
        np.add.at(blocks, groups[self._many], at.effect_scores[:, :, None] * at.effect_scores[:, None, :])
        self._inverse_blocks = np.linalg.inv(np.linalg.cholesky(blocks))
        cross = np.hstack(((many.T @ few).toarray(), many.T @ at.weight_scores))
        self._cross = (self._inverse_blocks @ cross.reshape(len(blocks), width, -1)).reshape(len(cross), -1)
        remainder = dense - self._cross.T @ self._cross
        self._factor = linalg.cholesky(remainder + np.diag(1e-10 * np.diag(dense)), lower=True)
        self._option_root = np.sqrt(at.option_information + option_precision)

    def whiten(self, gradient: Estimate) -> Array:
        many = np.einsum("gij,gj->gi", self._inverse_blocks, gradient[1 + self._many]).ravel()
        rest = np.concatenate((gradient[1 + self._few].ravel(), gradient.weights)) - many @ self._cross
        rest = linalg.solve_triangular(self._factor, rest, lower=True, check_finite=False)
        return np.concatenate((many, rest, gradient.options / self._option_root))

    def colour(self, point: Array) -> Estimate:
        many, rest, options = np.split(point, np.cumsum(self._cross.shape))
        rest = linalg.solve_triangular(self._factor, rest, lower=True, trans="T", check_finite=False)
        many = np.einsum("gji,gj->gi", self._inverse_blocks, (many - self._cross @ rest).reshape(-1, self._width))
        few, weights = np.split(rest, [len(rest) - self._shapes[0][0]])
        effects = [many, few.reshape(-1, self._width)]
        return Estimate(weights, effects[self._many], effects[self._few], options / self._option_root)

    def covariances(self) -> tuple[Array, list[Array]]:
        """Of the weights, and of the effects of each person and each task."""
        root = linalg.solve_triangular(self._factor, np.eye(len(self._factor)), lower=True).T
        few, weights = np.split(root, [len(root) - self._shapes[0][0]])
        back = self._inverse_blocks.transpose(0, 2, 1)
        many = np.concatenate((back, back @ (self._cross @ root).reshape(len(back), self._width, -1)), axis=2)
        effects = [part @ part.transpose(0, 2, 1) for part in (many, few.reshape(-1, self._width, len(root)))]
        return weights @ weights.T, [effects[self._many], effects[self._few]]


def _by_group(scores: Array, codes: Array) -> sparse.csr_array:
    """Each trial's scores, placed in the columns of its own group."""
    width = scores.shape[1]
    columns = (codes[:, None] * width + np.arange(width)).ravel()
    return sparse.csr_array((scores.ravel(), columns, np.arange(len(scores) + 1) * width))
