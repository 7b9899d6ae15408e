"""The estimator of every pooled model.

It finds the posterior mode in rounds. Each round takes the information, re-estimates how much people, tasks and
options vary (EM under Laplace's approximation), and runs L-BFGS in coordinates in which that information is the
identity.

Where a model cannot give Fisher's information, the outer products of the trials' scores stand in. They serve for
intervals only when trials far outnumber weights and the model is right. So a careful fit of few trials takes the
information from the exact gradient by finite differences instead, and one of many trials does so for each person's own
effects. Any careful fit widens the weights' errors to the sandwich estimate that treats each person as one cluster.
"""

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize
from threadpoolctl import threadpool_limits

from planfit.arrays import Array, distinct_keys, lookup_each
from planfit.inference.curvature import Covariances, Curvature, Estimate, Information
from planfit.inference.likelihood import Evaluation, Likelihood, Prior, Values
from planfit.inference.posterior import Effects, Posterior
from planfit.inference.spreads import estimate_spread, largest_change, with_uncertain_spread
from planfit.inference.sums import outer_sums, summed, summing_matrix

_ROUNDS = 9
_ROUNDS_OF_POOLING = 3
_MOST_ROUNDS_OF_POOLING = 10
_SETTLED = 0.04
"""Spreads are left alone once no standard deviation changes by this share in a round."""
_RETILT = 0.1
"""The Laplace term is worked out again once a standard deviation has changed by this share."""
_STEPS = 8
_TOLERANCE = 1e-3
"""Converged when a Newton step would move the estimates by less than this many variances each, on average."""
_ROUGH_TOLERANCE = 2e-2
_NEAR_THE_MODE = 0.05
_DAMPING = 0.015  # per trial
_NUDGE = 1e-6
_TILT_NUDGE = 1e-2
_TRIALS_PER_WEIGHT = 6
_FEWEST_CLUSTERS = 8


class Start(Enum):
    FAR = auto()
    SAMPLE = auto()
    """A fit to a sample of the same data."""
    NEAR = auto()
    """A fit to nearly the same data, whose spreads are kept."""


class _Mode(NamedTuple):
    point: Estimate
    at: Evaluation
    spreads: list[Array]
    information: Information
    curvature: Curvature
    log_evidence: float
    converged: bool


def estimate(
    likelihood: Likelihood, prior: Prior, starts: Sequence[Posterior], how: Start = Start.FAR, careful: bool = False
) -> Posterior:
    """The posterior given the likelihood's observed decisions, round the best mode that the starts lead to.

    Only a `careful` one is fit to be interpreted.
    """
    with threadpool_limits(1):  # the matrices are too small to gain from threads, which would spin against a model's
        fitting = _Fitting(likelihood, prior, how, careful)
        return fitting.posterior(max(map(fitting.find_mode, starts), key=lambda mode: mode.log_evidence))


class _Fitting:
    def __init__(self, likelihood: Likelihood, prior: Prior, how: Start, careful: bool) -> None:
        decisions = likelihood.decisions
        self._likelihood, self._prior, self._how, self._careful = likelihood, prior, how, careful
        self._people, person = distinct_keys(decisions.person_keys, decisions.trial_participant)
        # Tasks that do not differ count as one, which keeps the matrices small.
        self._tasks, task = distinct_keys(decisions.task_keys, decisions.trial_task * prior.varies[1].any())
        self._groups = person, task
        self._of_trials = [summing_matrix(codes) for codes in self._groups]
        self._keys = tuple(likelihood.keys_to_learn())
        self._kinds = np.arange(len(self._keys)).repeat([len(keys) + 1 for keys in self._keys])
        likelihood.use_option_effects(self._keys)
        self._evaluations = 0

    def find_mode(self, start: Posterior) -> _Mode:
        how, careful = self._how, self._careful
        self._tilt = np.zeros((len(self._people), len(self._prior.intercepts)))
        self._tilted_for: Array | None = None
        spreads = [start.people.spread, start.tasks.spread, *start.option_variances.reshape(-1, 1, 1)]
        known = [np.append(start.option_effects[index], 0) for index in lookup_each(start.option_keys, self._keys)]
        people, is_known = start.people.means_of(self._people), np.isin(self._people, start.people.keys)
        guess = self._likelihood.guess_effects(self._groups[0], people.shape[1]) * self._prior.varies[0]
        level = (people - guess)[is_known].mean(axis=0) if is_known.any() else 0
        people[~is_known] = (guess + level * guess.any(axis=0))[~is_known]
        effects = people, start.tasks.means_of(self._tasks)
        point = Estimate(start.weights.copy(), *effects, np.concatenate([np.zeros(0), *known]))
        at = self._evaluate(point)
        # With Fisher's information a round needs few evaluations, so more rounds and a closer fit are affordable.
        has_fisher = at.expected_information is not None
        thorough = careful and has_fisher and not self._keys
        damped_rounds = _ROUNDS_OF_POOLING if how is Start.FAR else 0
        until_settled = careful or (has_fisher and how is Start.FAR)
        most_pooling = 0 if how is Start.NEAR else _MOST_ROUNDS_OF_POOLING if until_settled else _ROUNDS_OF_POOLING
        tolerance = _TOLERANCE / 10 if thorough else _TOLERANCE if careful else _ROUGH_TOLERANCE
        pooling, unexplained = most_pooling > 0, np.inf
        for number in range(most_pooling + _ROUNDS + 1):
            # Near the mode the information hardly moves, and that from outer products is costly to factor.
            is_stale = has_fisher or unexplained > _NEAR_THE_MODE or number <= damped_rounds + 1
            if is_stale:
                curvature: Any = None  # before the next one is made, as it is large
                information = self._information(at, centred=True)
            if pooling and number:
                before, spreads = spreads, self._respread(point, at, information, spreads)
                settled = number > damped_rounds + thorough and largest_change(before, spreads) < _SETTLED
                pooling = number < most_pooling and not settled
                if thorough and number >= damped_rounds:
                    self._retilt(point, information, spreads[0])
            precision = self._prior_precision(spreads)
            if is_stale:
                # Far from the mode the outer products understate the curvature, so early rounds are damped.
                damping = _DAMPING * len(at.weight_scores) / 10 ** max(0, number + 1 - damped_rounds)
                damped = precision._replace(
                    weights=precision.weights + damping, options=precision.options + damping / 20
                )
                curvature = Curvature(information, damped, self._groups)
            unexplained = self._unexplained(curvature.whiten(self._log_posterior(point, at, spreads)[1]))
            converged = not pooling and unexplained < tolerance
            if converged or number == most_pooling + _ROUNDS:
                break
            point, at = self._climb(point, at, spreads, curvature, _STEPS if pooling else 3 * _STEPS, tolerance)
        del curvature
        information = information if has_fisher else self._information(at)
        curvature = Curvature(information, precision, self._groups)
        evidence = self._log_posterior(point, at, spreads)[0] + self._log_volume(curvature, spreads)
        return _Mode(point, at, spreads, information, curvature, float(evidence), bool(converged))

    def posterior(self, mode: _Mode) -> Posterior:
        point, at, spreads, information, curvature, log_evidence, converged = mode
        precision, careful = self._prior_precision(spreads), self._careful
        exact = self._effect_differences(point, at) if careful and at.expected_information is None else None
        has_few_trials = len(at.weight_scores) < _TRIALS_PER_WEIGHT * len(point.weights)
        if exact and self._how is not Start.NEAR and has_few_trials:
            with suppress(np.linalg.LinAlgError):  # not quite at a mode; the outer products are always positive
                exact = exact._replace(weights=self._weight_differences(point, at))
                curvature, exact = Curvature(exact, precision, self._groups), None
        found = curvature.covariances(self._prior.intercepts)
        if exact:
            found = self._with_own_curvature(found, information, exact, precision.people)
        variances = np.diag(found.weights)
        if careful and len(self._people) >= _FEWEST_CLUSTERS:
            variances = np.maximum(variances, self._sandwich_variances(at, found))
        people, tasks = (
            Effects(keys, point[1 + side], found.effects[side], found.centred[side], found.total[side], spreads[side])
            for side, keys in enumerate((self._people, self._tasks))
        )
        people, more = with_uncertain_spread(people, self._prior.varies[0])
        variances = variances + np.bincount(self._prior.intercepts, more, len(variances))
        return Posterior(
            weights=point.weights,
            weight_errors=np.sqrt(variances),
            people=people,
            tasks=tasks,
            option_keys=self._keys,
            option_effects=point.options,
            option_variances=np.ravel(spreads[2:]),
            information_per_decision=information.effects.sum(axis=0) / self._likelihood.observed.sum(),
            log_likelihood=float(at.log_likelihood),
            log_evidence=log_evidence,
            converged=converged,
            evaluations=self._evaluations,
        )

    def _unexplained(self, slope: Array) -> float:
        """The mean squared Newton step, in variances. The many option effects are judged apart from the rest."""
        return max(float(np.mean(part**2)) for part in np.split(slope, [len(slope) - len(self._kinds)]) if len(part))

    def _log_volume(self, curvature: Curvature, spreads: list[Array]) -> float:
        """What Laplace's approximation adds to the log posterior, leaving out what all fits of these data share."""
        counts = len(self._people), len(self._tasks), *(len(keys) + 1 for keys in self._keys)
        of_priors = sum(count * np.linalg.slogdet(spread)[1] for count, spread in zip(counts, spreads, strict=True))
        return -(of_priors + curvature.log_determinant()) / 2

    def _evaluate(self, point: Estimate) -> Evaluation:
        person, task = self._groups
        self._evaluations += 1
        return self._likelihood.evaluate(Values(point.weights, point.people[person] + point.tasks[task], point.options))

    def _information(self, at: Evaluation, centred: bool = False) -> Information:
        if at.expected_information:
            weights, effects, by_trial = at.expected_information()
            mixed = [summed(members, by_trial) for members in self._of_trials]
            return Information(weights, effects, mixed, at.option_information)
        weights, effects = at.weight_scores, at.effect_scores
        if centred:
            weights, effects = self._centred(weights), self._centred(effects)
        mixed = [outer_sums(codes, codes.max() + 1, effects, weights) for codes in self._groups]
        return Information(weights.T @ weights, effects[:, :, None] * effects[:, None], mixed, at.option_information)

    def _centred(self, scores: Array) -> Array:
        """Less most of each person's and task's mean, which far from the mode tells misfit and not curvature."""
        lengths, scores = self._likelihood.decisions.trial_length, scores.copy()
        for members, codes in zip(self._of_trials, self._groups, strict=True):
            share = (1 - np.bincount(codes) ** -0.5) / (members @ lengths)
            scores -= members.T.multiply(lengths[:, None]) @ (share[:, None] * (members @ scores))
        return scores

    def _weight_differences(self, point: Estimate, at: Evaluation) -> Array:
        weights = np.empty((len(point.weights),) * 2)
        for row, nudge in zip(weights, _NUDGE * np.eye(len(weights)), strict=True):
            moved = self._evaluate(point._replace(weights=point.weights + nudge))
            row[:] = (at.weight_scores - moved.weight_scores).sum(axis=0) / _NUDGE
        return weights

    def _effect_differences(self, point: Estimate, at: Evaluation) -> Information:
        """The information, but for that among the weights, which takes many more evaluations."""
        effects, mixed, before = [], [], [members @ at.weight_scores for members in self._of_trials]
        for nudge in _NUDGE * np.eye(point.people.shape[1]):  # all people at once, as a trial has only one
            moved = self._evaluate(point._replace(people=point.people + nudge))
            effects.append((at.effect_scores - moved.effect_scores) / _NUDGE)
            after = (members @ moved.weight_scores for members in self._of_trials)
            mixed.append([(old - new) / _NUDGE for old, new in zip(before, after, strict=True)])
        by_side = [np.stack(parts, 1) for parts in zip(*mixed, strict=True)]
        return Information(np.zeros(0), np.stack(effects, 1), by_side, at.option_information)

    def _with_own_curvature(
        self, found: Covariances, rough: Information, exact: Information, prior: Array
    ) -> Covariances:
        """The inverse of one person's few outer products is too large, so that part of their covariance is replaced."""
        before, after = (summed(self._of_trials[0], part.effects) + prior for part in (rough, exact))
        after = (after + after.mT) / 2
        at_a_mode = np.linalg.eigvalsh(after - prior / 2)[:, :1, None] > 0
        change = np.linalg.inv(np.where(at_a_mode, after, before)) - np.linalg.inv(before)
        return found.with_people_changed(change)

    def _retilt(self, point: Estimate, information: Information, spread: Array) -> None:
        """The tilt is costly, so it is kept while the spread stays. It moves by halves, lest the two swing."""
        if self._tilted_for is None or largest_change([self._tilted_for], [spread]) > _RETILT:
            share = 1 if self._tilted_for is None else 0.5
            self._tilt += share * (self._laplace_tilt(point, information, spread) - self._tilt)
            self._tilted_for = spread

    def _laplace_tilt(self, point: Estimate, information: Information, spread: Array) -> Array:
        """The gradient of -log |H| / 2 for each person's parameters, where H is the precision of their effects.

        Integrating people out adds that term to the log posterior. Without it the mode prefers whatever makes
        people's effects look sharp, such as too low a lapse.
        """

        def log_determinants(of_trials: Array) -> Array:
            return np.linalg.slogdet(summed(self._of_trials[0], of_trials) + np.linalg.inv(spread))[1]

        nudged = [
            log_determinants(self._information(self._evaluate(point._replace(people=point.people + nudge))).effects)
            for nudge in _TILT_NUDGE * np.eye(len(spread))
        ]
        return (log_determinants(information.effects) - nudged).T / (2 * _TILT_NUDGE)

    def _sandwich_variances(self, at: Evaluation, found: Covariances) -> Array:
        """From how far each person's scores move the weights, directly and by way of the tasks' effects."""
        through_tasks = np.einsum("te,tew->tw", at.effect_scores, found.with_weights[1][self._groups[1]])
        moves = self._of_trials[0] @ (at.weight_scores @ found.weights + through_tasks)
        return len(moves) * moves.var(axis=0, ddof=1)

    def _prior_precision(self, spreads: list[Array]) -> Estimate:
        people, tasks = (np.linalg.inv(spread) for spread in spreads[:2])
        return Estimate(self._prior.sd**-2.0, people, tasks, 1 / np.ravel(spreads[2:])[self._kinds])

    def _log_posterior(self, point: Estimate, at: Evaluation, spreads: list[Array]) -> tuple[float, Estimate]:
        """With its gradient."""
        deviations = point._replace(weights=point.weights - self._prior.mean)
        precision = self._prior_precision(spreads)
        penalty_gradient = Estimate(
            deviations.weights * precision.weights,
            deviations.people @ precision.people,
            deviations.tasks @ precision.tasks,
            deviations.options * precision.options,
        )
        penalty = sum((slope * part).sum() for slope, part in zip(penalty_gradient, deviations, strict=True)) / 2
        people, tasks = (members @ at.effect_scores for members in self._of_trials)
        scores = Estimate(at.weight_scores.sum(axis=0), people + self._tilt, tasks, at.option_scores)
        scores.weights[self._prior.intercepts] += self._tilt.sum(axis=0)
        tilt = (self._tilt * (point.people + point.weights[self._prior.intercepts])).sum()
        return at.log_likelihood - penalty + tilt, Estimate(*map(np.subtract, scores, penalty_gradient, strict=True))

    def _climb(
        self, start: Estimate, at: Evaluation, spreads: list[Array], curvature: Curvature, steps: int, tolerance: float
    ) -> tuple[Estimate, Evaluation]:
        value, gradient = self._log_posterior(start, at, spreads)
        slope = curvature.whiten(gradient)
        best_value, best, best_slope = value, (start, at), slope
        # L-BFGS-B begins with a step of length 1: make that a Newton step, or half of one by the outer products.
        scale = np.linalg.norm(slope) / (1 if at.expected_information else 2)
        if not scale:
            return best

        def objective(step: Array) -> tuple[float, Array]:
            nonlocal best_value, best, best_slope
            if not step.any():
                return 0.0, -slope / scale
            point = Estimate(*map(np.add, start, curvature.colour(step * scale), strict=True))
            here = self._evaluate(point)
            found, gradient = self._log_posterior(point, here, spreads)
            whitened = curvature.whiten(gradient)
            if not np.isfinite(found) or not np.isfinite(whitened).all():
                return 1e6, step
            if found > best_value:
                best_value, best, best_slope = found, (point, here), whitened
            return (value - found) / scale**2, -whitened / scale

        def stop_when_flat(_: Array) -> None:
            if self._unexplained(best_slope) < tolerance / 2:
                raise StopIteration

        options = {"maxiter": steps, "maxcor": 20, "ftol": 0, "gtol": 0}
        optimize.minimize(objective, 0 * slope, jac=True, method="L-BFGS-B", callback=stop_when_flat, options=options)
        return best

    def _respread(self, point: Estimate, at: Evaluation, information: Information, spreads: list[Array]) -> list[Array]:
        # Centred scores may leave a member a slope with no information, which would send the spread to infinity.
        own = at.effect_scores[:, :, None] * at.effect_scores[:, None]
        by_trial = information.effects if at.expected_information else own
        parts = [
            (effects, summed(members, by_trial), members @ at.effect_scores)
            for effects, members in zip((point.people, point.tasks), self._of_trials, strict=True)
        ]
        for kind in range(len(self._keys)):
            own = self._kinds == kind
            parts.append(
                (point.options[own, None], at.option_information[own, None, None], at.option_scores[own, None])
            )
        varies = [*self._prior.varies, *np.reshape(self._prior.has_option_effects, (-1, 1))]
        return [estimate_spread(*part, *rest) for part, *rest in zip(parts, spreads, varies, strict=True)]
