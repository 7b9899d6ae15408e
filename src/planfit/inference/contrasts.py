"""How people's parameters go with their group, condition, visit or an outside score.

Each person's likelihood is taken to be quadratic round the fit, which undoes the shrinkage of their profile. A
random-effects regression then weighs the people, with cluster-robust errors (of the kind HC2). So a test rests on how
much people really differ, and not on the model's being right about that.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy import stats

from planfit.arrays import Array
from planfit.inference.likelihood import Likelihood, Values

_NUDGE = 1e-4
_SLOPE_VARIANCE = 0.1
"""A working guess at how much a within-person effect varies, as a share of the variance between people."""
_WIDEST_ERROR = 2.0
"""In the population's standard deviations. The data cannot tell an effect whose error is larger."""
_DRAWS = 20_000


class TrialEvidence(NamedTuple):
    scores: Array
    """By trial and parameter."""
    information: Array
    """By trial, and by parameter twice."""

    def allowing_for(self, tasks: Members) -> TrialEvidence:
        """What is left once each trial has paid its share for its task's effects.

        They lean towards their trials, so without this the residuals would look smaller than they are.
        """
        totals = np.zeros((len(tasks.effects), *tasks.spread.shape))
        np.add.at(totals, tasks.of_trial, self.information)
        totals, _ = _positive(totals)
        shares = (
            totals @ np.linalg.inv(totals + np.linalg.inv(tasks.spread)) / np.bincount(tasks.of_trial)[:, None, None]
        )
        paid = shares[tasks.of_trial] @ self.information
        return self._replace(information=self.information - (paid + paid.mT) / 2)


class Members(NamedTuple):
    """People, or tasks: whichever the regression takes as its independent units."""

    of_trial: Array
    effects: Array
    spread: Array


class Regression(NamedTuple):
    """Each array is by term and direction. The estimate is NaN where the data cannot tell."""

    estimate: Array
    error: Array
    freedom: Array

    @property
    def p(self) -> Array:
        return 2 * stats.t.sf(np.abs(self.estimate) / self.error, self.freedom)

    def bounds(self, share: float) -> tuple[Array, Array]:
        reach = stats.t.ppf((1 + share) / 2, self.freedom) * self.error
        return self.estimate - reach, self.estimate + reach


def trial_evidence(likelihood: Likelihood, at: Values) -> TrialEvidence:
    here = likelihood.evaluate(at)
    width = at.effects.shape[1]
    if here.expected_information:
        return TrialEvidence(here.effect_scores, here.expected_information().effects)
    moved = [
        likelihood.evaluate(at._replace(effects=at.effects + nudge)).effect_scores for nudge in _NUDGE * np.eye(width)
    ]
    information = (here.effect_scores[:, None] - np.stack(moved, axis=1)) / _NUDGE
    return TrialEvidence(here.effect_scores, (information + information.mT) / 2)


def regress(evidence: TrialEvidence, members: Members, terms: Array, fitted: Array, directions: Array) -> Regression:
    """The effect of each term along each direction.

    Args:
        terms: Their values by trial, centred.
        fitted: By term and parameter, the effects that the fit had already; 0 for a term that it lacked.
        directions: A row of weights on the parameters for each thing to be measured.
    """
    count, scale = len(members.effects), terms.std(axis=0)[:, None]
    design = np.column_stack((np.ones(len(terms)), terms / scale.T))
    point = np.hstack((members.effects, np.tile((fitted * scale).ravel(), (count, 1))))
    information, gradient = _quadratics(evidence, members.of_trial, design, point)
    working = np.kron(np.diag([1, *[_SLOPE_VARIANCE] * len(fitted)]), members.spread)
    shrink = np.eye(len(working)) + information @ working
    weights, sums = np.linalg.solve(shrink, information), np.linalg.solve(shrink, gradient[..., None])
    deviations = np.tile(np.sqrt(np.diag(members.spread)), design.shape[1])
    total = weights.sum(axis=0) + np.diag((100 * deviations) ** -2.0)  # a vague prior, for what nothing tells
    reading = np.kron(np.eye(design.shape[1])[1:], directions)
    inverse = reading @ np.linalg.inv(total)
    solution = np.linalg.solve(total, sums.sum(axis=0))
    estimate, residuals = (reading @ solution)[:, 0], sums - weights @ solution
    # A member's plain influence is too small, as the fit leans towards them, and that of leaving them out too large.
    plain, left_out = inverse @ residuals, reading @ np.linalg.solve(total - weights, residuals)
    error = np.sqrt(np.abs(plain * left_out).sum(axis=0))[:, 0]
    # Satterthwaite's degrees of freedom, which are few where an effect rests on a few members.
    shares = np.einsum("ij,mjk,ik->mi", inverse, weights, inverse)
    with np.errstate(invalid="ignore", divide="ignore"):
        freedom = np.minimum(shares.sum(axis=0) ** 2 / (shares**2).sum(axis=0) - 1, count - design.shape[1])
    usual = np.tile(np.einsum("di,ij,dj->d", directions, members.spread, directions), len(fitted))
    known = ((inverse * reading).sum(axis=1) < _WIDEST_ERROR**2 * usual) & (freedom >= 1)
    estimate, error, freedom = (
        np.where(known, part, np.nan).reshape(len(fitted), -1) for part in (estimate, error, freedom)
    )
    return Regression(estimate / scale, error / scale, freedom)


def _quadratics(evidence: TrialEvidence, member: Array, design: Array, point: Array) -> tuple[Array, Array]:
    """For each member, the information about their intercepts and slopes, and the gradient where all are 0."""
    (count, size), width = point.shape, evidence.scores.shape[1]
    information, scores = np.zeros((count, size, size)), np.zeros((count, size))
    for row, first in enumerate(design.T):
        np.add.at(scores[:, row * width : (row + 1) * width], member, first[:, None] * evidence.scores)
        for column, second in enumerate(design.T):
            block = information[:, row * width : (row + 1) * width, column * width : (column + 1) * width]
            np.add.at(block, member, (first * second)[:, None, None] * evidence.information)
    information, curved = _positive(information)
    return information, (information @ point[..., None] + curved @ scores[..., None])[..., 0]


def _positive(information: Array) -> tuple[Array, Array]:
    """Away from its own mode, a member's log-likelihood may curve upwards. That counts as no information.

    Also gives the projection onto the other directions, since a slope without a curvature would have no end.
    """
    values, vectors = np.linalg.eigh(information)
    vectors = vectors * (values > 0)[:, None]
    return vectors * values[:, None] @ vectors.mT, vectors @ vectors.mT


def measurements(evidence: TrialEvidence, people: Members, direction: Array) -> tuple[Array, Array]:
    """Each person's effects along a direction as their own trials alone tell them, and the variance of that."""
    information, gradient = _quadratics(evidence, people.of_trial, np.ones((len(people.of_trial), 1)), people.effects)
    # Only the direction is freed of its prior. The other effects keep theirs, or little would be known of any.
    prior = np.linalg.inv(people.spread) - np.outer(direction, direction) / (direction @ people.spread @ direction)
    along = np.linalg.solve(information + prior + 1e-9 * np.linalg.inv(people.spread), direction)
    return (along * gradient).sum(axis=1), along @ direction


def latent_correlation(measured: Array, variances: Array, score: Array, rng: np.random.Generator) -> Array:
    """Draws from the posterior of the correlation between a score and what lies behind some noisy measurements.

    measured = intercept + slope * score + the person's own part + noise, with flat priors on the correlation and the
    deviation of what is measured. The score's own deviation is uncertain too.
    """
    score, typical = (score - score.mean()) / score.std(), np.median(variances)
    largest = 4 * np.sqrt(np.cov(measured, aweights=1 / (variances + typical)))
    r, deviation = (
        axis.ravel() for axis in np.meshgrid(np.linspace(-0.995, 0.995, 200), np.linspace(0, largest, 121)[1:])
    )
    log_posterior = np.empty(len(r))
    for part in np.array_split(np.arange(len(r)), 1 + len(score) // 100):
        weights = 1 / (variances + (deviation[part] ** 2 * (1 - r[part] ** 2))[:, None])
        residuals = measured - (r * deviation)[part, None] * score
        residuals -= np.average(residuals, axis=1, weights=weights)[:, None]
        log_posterior[part] = (np.log(weights) - weights * residuals**2).sum(axis=1) / 2 - np.log(
            weights.sum(axis=1)
        ) / 2
    chances = np.exp(log_posterior - log_posterior.max())
    drawn = rng.choice(r, _DRAWS, p=chances / chances.sum()) + rng.uniform(-0.005, 0.005, _DRAWS)
    slope = drawn * np.sqrt(len(score) / rng.chisquare(len(score) - 1, _DRAWS))
    return slope / np.sqrt(slope**2 + 1 - drawn**2)
