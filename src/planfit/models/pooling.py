"""Fits a likelihood with shared weights and partly pooled effects of people, tasks and options.

The estimate is the posterior mode. Each round takes the information from the outer products of the trials' scores,
re-estimates how much people, tasks and options vary (EM under Laplace's approximation), and runs L-BFGS in
coordinates in which that information is the identity.

Outer products serve for intervals only when trials far outnumber weights and the model is right. So on request the
information is taken from the exact gradient by finite differences instead, and the weights' errors are widened to
the sandwich estimate that treats each person as one cluster.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from planfit.arrays import Array
from planfit.models.curvature import Curvature, Estimate, Information

_ROUNDS = 12
_ROUNDS_OF_POOLING = 3
_SLOW_ROUND = 5
_STEPS = 8
_TOLERANCE = 1e-3
"""Converged when a Newton step would move the estimates by less than this many variances each, on average."""
_DAMPING = 0.015  # per trial
_NUDGE = 1e-6
_FEWEST_CLUSTERS = 8
_SPREAD_PRIOR = 0.3
_SPREAD_PRIOR_COUNT = 2.0


class Evaluation(NamedTuple):
    log_likelihood: float
    weight_scores: Array
    """A row for each trial."""
    effect_scores: Array
    """For each trial, the gradient for the effects of its person, which is also that for its task."""
    option_scores: Array
    option_information: Array
    """From the squares of the scores."""
    option_expected_information: Array | float = 0.0


@dataclass
class PooledFit:
    estimate: Estimate
    spreads: list[Array]
    """The covariance of the effects of people, of tasks, and of each kind of option effect."""
    weight_errors: Array
    effect_covariances: list[Array]
    """For each person, and for each task, the posterior covariance of their effects."""
    centred_variances: list[Array]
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

    def fit(
        self,
        start: Estimate,
        spreads: list[Array] | None = None,
        tolerance: float = _TOLERANCE,
        exact: bool = False,
        from_sample: bool = False,
    ) -> PooledFit:
        """With `spreads`, `start` is taken to be near the answer. They are kept, unless they come from a sample."""
        pooling_rounds = _ROUNDS_OF_POOLING if from_sample or not spreads else 0
        far = 0 if spreads else pooling_rounds
        widths = (start.people.shape[1], start.tasks.shape[1], *[1] * (len(self._frozen) - 2))
        spreads = spreads or [
            np.eye(width) * (1e-10 if frozen else _SPREAD_PRIOR**2)
            for width, frozen in zip(widths, self._frozen, strict=True)
        ]
        estimate, at = start, self._evaluate(start)
        for number in range(_ROUNDS + 1):
            information = self._outer_products(at)
            if 0 < number <= pooling_rounds:
                spreads = self._respread(estimate, at, information, spreads)
            # Far from the mode the outer products understate the curvature, so early rounds are damped.
            damping = _DAMPING * len(at.weight_scores) / 10 ** max(0, number + 1 - far)
            precision = self._prior_precision(spreads)
            damped = precision._replace(weights=precision.weights + damping, options=precision.options + damping / 20)
            guide = at.option_information
            if from_sample or number >= _SLOW_ROUND:
                # A motor time that fits its few pauses well has scores near 0, however sharply the likelihood curves.
                guide = np.maximum(guide, at.option_expected_information)
            curvature = Curvature(information._replace(options=guide), damped, self._groups)
            slope = curvature.whiten(self._posterior(estimate, at, spreads)[1])
            converged = number >= pooling_rounds and slope @ slope < tolerance * len(slope)
            if converged or number == _ROUNDS:
                break
            steps = _STEPS if number < pooling_rounds else 3 * _STEPS
            estimate, at = self._climb(estimate, at, spreads, curvature, steps, tolerance)
        curvature = Curvature(information, precision, self._groups)
        if exact:
            with suppress(np.linalg.LinAlgError):  # not quite at a mode; the outer products are always positive
                curvature = Curvature(self._differences(estimate, at), precision, self._groups)
        of_weights, of_effects, between, centred = curvature.covariances()
        variances = np.diag(of_weights)
        if exact and len(estimate.people) >= _FEWEST_CLUSTERS:
            # Each person's pull on the weights. Their pull on their own effects is 0 at the mode.
            pulls = at.weight_scores @ of_weights + np.einsum(
                "te,tew->tw", at.effect_scores, between[1][self._groups[1]]
            )
            variances = np.maximum(variances, len(estimate.people) * (self._members[0] @ pulls).var(axis=0, ddof=1))
        return PooledFit(
            estimate, spreads, np.sqrt(variances), of_effects, centred, information.effects.sum(axis=0),
            at.log_likelihood, bool(converged), self._evaluations,
        )  # fmt: skip

    def _outer_products(self, at: Evaluation) -> Information:
        effects, weights = at.effect_scores, at.weight_scores
        mixed = [np.stack([members.multiply(column) @ weights for column in effects.T], 1) for members in self._members]
        return Information(weights.T @ weights, effects[:, :, None] * effects[:, None, :], mixed, at.option_information)

    def _differences(self, estimate: Estimate, at: Evaluation) -> Information:
        weights = np.empty((len(estimate.weights),) * 2)
        for row, nudge in zip(weights, _NUDGE * np.eye(len(weights)), strict=True):
            moved = self._evaluate(estimate._replace(weights=estimate.weights + nudge))
            row[:] = (at.weight_scores - moved.weight_scores).sum(axis=0) / _NUDGE
        effects, mixed = [], []
        for nudge in _NUDGE * np.eye(estimate.people.shape[1]):  # all people at once, as a trial has only one
            moved = self._evaluate(estimate._replace(people=estimate.people + nudge))
            effects.append((at.effect_scores - moved.effect_scores) / _NUDGE)
            mixed.append([members @ (at.weight_scores - moved.weight_scores) / _NUDGE for members in self._members])
        by_side = [np.stack(parts, 1) for parts in zip(*mixed, strict=True)]
        return Information(weights, np.stack(effects, 1), by_side, at.option_information)

    def _prior_precision(self, spreads: list[Array]) -> Estimate:
        people, tasks = (np.linalg.inv(spread) for spread in spreads[:2])
        return Estimate(self._precision, people, tasks, 1 / np.ravel(spreads[2:])[self._kinds])

    def _posterior(self, estimate: Estimate, at: Evaluation, spreads: list[Array]) -> tuple[float, Estimate]:
        """The log posterior and its gradient."""
        deviations = (estimate.weights - self._mean, *estimate[1:])
        precision = self._prior_precision(spreads)
        pulls = [
            deviations[0] * precision.weights, estimate.people @ precision.people, estimate.tasks @ precision.tasks,
            estimate.options * precision.options,
        ]  # fmt: skip
        value = at.log_likelihood - sum((pull * part).sum() for pull, part in zip(pulls, deviations, strict=True)) / 2
        scores = [at.weight_scores.sum(axis=0), *(members @ at.effect_scores for members in self._members)]
        scores.append(at.option_scores)
        return value, Estimate(*(score - pull for score, pull in zip(scores, pulls, strict=True)))

    def _climb(
        self, start: Estimate, at: Evaluation, spreads: list[Array], curvature: Curvature, steps: int,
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
            estimate = Estimate(*map(np.add, start, curvature.colour(point * scale), strict=True))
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

    def _respread(
        self, estimate: Estimate, at: Evaluation, information: Information, spreads: list[Array]
    ) -> list[Array]:
        outer = information.effects.reshape(len(information.effects), -1)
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
