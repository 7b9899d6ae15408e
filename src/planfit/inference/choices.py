"""The likelihood of a model that gives each option a probability, with no hidden state."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from planfit.arrays import Array
from planfit.inference.likelihood import Evaluation, Likelihood, ScoreRows, Values
from planfit.studies.decisions import Decisions

_NUDGE = 1e-6


class Slopes(NamedTuple):
    """The gradients of some options' log probabilities, with a row for each."""

    weights: Array
    effects: Array


class ChoiceLikelihood(Likelihood):
    """A subclass gives the probabilities and their slopes, from which the scores and Fisher's information follow."""

    @abstractmethod
    def _forward(self, at: Values, trials: Array | None) -> tuple[Array, Callable[[Array], Slopes]]:
        """For those trials, or all: the options' probabilities, and the slopes at any indices among these options."""

    def _option_scores(self, probabilities: Array, at: Values) -> tuple[Array, Array]:
        """The gradient for each option effect, and its information."""
        return np.zeros(0), np.zeros(0)

    def evaluate(self, at: Values) -> Evaluation:
        decisions = self.decisions
        probabilities, slopes_at = self._forward(at, None)
        by_trial = sparse.csr_array((1.0 * self.observed, np.arange(len(decisions)), decisions.trial_starts))
        weight_scores, effect_scores = (by_trial @ slopes for slopes in slopes_at(decisions.chosen))

        def expected_information() -> ScoreRows:
            options = decisions.options_of(self.observed)
            root, (weights, effects) = np.sqrt(probabilities[options, None]), slopes_at(options)
            scaled = root * effects
            return ScoreRows(
                decisions.trial[decisions.owner[options]], scaled if weights is effects else root * weights, scaled
            )

        log_likelihood = np.log(probabilities[decisions.chosen[self.observed]]).sum()
        of_options = self._option_scores(probabilities, at)
        return Evaluation(log_likelihood, weight_scores, effect_scores, *of_options, expected_information)

    def run(self, at: Values, trials: Array, scores: bool = False) -> Array | None:
        if not len(trials):
            return at.effects[:0]
        is_all = len(trials) == len(at.effects)
        part, rows = (self.decisions, np.arange(len(self.decisions))) if is_all else self.decisions.of_trials(trials)
        self.probabilities[self.decisions.options_of(rows)], slopes_at = self._forward(at, None if is_all else trials)
        return np.add.reduceat(slopes_at(part.chosen).effects, part.trial_starts[:-1]) if scores else None


class ForwardLikelihood(ChoiceLikelihood):
    """For a model that has only a forward function, whose slopes are taken by finite differences.

    The weights are the parameters' means, and then each covariate term's effect on each parameter that `varies`.

    Args:
        forward: From decisions, free parameters by decision, and a nudge. It gives each option's probability before
            any lapse, and a function for how its utility changes as each parameter but the last is nudged up.
        lapse: From the last free parameter to the chance of acting at random.
        terms: By decision and covariate term.
    """

    def __init__(
        self,
        decisions: Decisions,
        forward: Callable[[Decisions, Array, float], tuple[Array, Callable[[], Array]]],
        lapse: Callable[[Array], Array],
        terms: Array,
        varies: Array,
    ) -> None:
        super().__init__(decisions)
        self._model, self._lapse, self._terms, self._varies = forward, lapse, terms, varies

    def _forward(self, at: Values, trials: Array | None) -> tuple[Array, Callable[[Array], Slopes]]:
        part, rows = (self.decisions, slice(None)) if trials is None else self.decisions.of_trials(trials)
        width, terms = len(self._varies), self._terms[rows]
        free = (at.weights[:width] + at.effects).take(self.decisions.trial[rows], axis=0)
        if terms.shape[1]:
            free[:, self._varies] += terms @ at.weights[width:].reshape(terms.shape[1], self._varies.sum())
        meant, utility_changes = self._model(part, free, _NUDGE)
        lapse, owner = self._lapse(free[:, -1]), part.owner
        deliberate = (1 - lapse)[owner] * meant
        probabilities = deliberate + (lapse / part.option_count)[owner]

        @cache
        def changes() -> tuple[Array, Array, Array]:
            """Of utilities, of each decision's expected utility, and of its lapse."""
            of_utilities = utility_changes()
            expected = sparse.csr_array((meant, np.arange(len(meant)), part.starts)) @ of_utilities
            return of_utilities, expected, self._lapse(free[:, -1] + _NUDGE) - lapse

        def slopes_at(options: Array) -> Slopes:
            (of_utilities, expected, of_lapse), rows = changes(), owner[options]
            scale, effects = 1 / (_NUDGE * probabilities[options]), np.empty((len(options), width))
            np.subtract(of_utilities.take(options, axis=0), expected.take(rows, axis=0), out=effects[:, :-1])
            effects[:, -1] = 0
            effects *= (deliberate[options] * scale)[:, None]
            effects[:, -1] = of_lapse[rows] * (1 / part.option_count[rows] - meant[options]) * scale
            if not terms.shape[1]:
                return Slopes(effects, effects)
            crossed = terms[rows, :, None] * effects[:, None, self._varies]
            return Slopes(np.hstack((effects, crossed.reshape(len(effects), -1))), effects)

        return probabilities, slopes_at
