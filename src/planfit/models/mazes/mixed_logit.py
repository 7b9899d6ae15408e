"""The likelihood of `navigator`: a softmax over weighted features and option effects, with a lapse."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from planfit.arrays import Array, ranges, softmax, starts_of
from planfit.inference.likelihood import Evaluation, Fisher, Likelihood, Values
from planfit.studies.decisions import Decisions


class MixedLogit(Likelihood):
    """Effects add to the weights of the first features. The last weight is the log odds of a lapse."""

    def __init__(self, decisions: Decisions, features: Array, option_keys: Sequence[Array]) -> None:
        super().__init__(decisions, option_keys)
        self._features = np.column_stack((features, np.zeros(len(features))))  # a column for the lapse's slope

    def evaluate(self, at: Values) -> Evaluation:
        decisions, width = self.decisions, at.effects.shape[1]
        probabilities, slopes_at = self._forward(at, None)
        by_trial = sparse.csr_array((1.0 * self.observed, np.arange(len(decisions)), decisions.trial_starts))
        scores = by_trial @ slopes_at(decisions.chosen)

        def expected_information() -> Fisher:
            options = decisions.options_of(self.observed)
            rows = np.sqrt(probabilities[options, None]) * slopes_at(options)
            return Fisher.of_rows(rows, decisions.trial[decisions.owner[options]], at.effects.shape)

        log_likelihood = np.log(probabilities[decisions.chosen[self.observed]]).sum()
        of_options = self._option_scores(probabilities, at)
        return Evaluation(log_likelihood, scores, scores[:, :width], *of_options, expected_information)

    def run(self, at: Values, trials: Array, scores: bool = False) -> Array | None:
        if not len(trials):
            return at.effects[:0]
        is_all = len(trials) == len(at.effects)
        part, rows = (self.decisions, np.arange(len(self.decisions))) if is_all else self.decisions.of_trials(trials)
        self.probabilities[self.decisions.options_of(rows)], slopes_at = self._forward(at, None if is_all else rows)
        if not scores:
            return None
        return np.add.reduceat(slopes_at(part.chosen)[:, : at.effects.shape[1]], part.trial_starts[:-1])

    def _forward(self, at: Values, rows: Array | None) -> tuple[Array, Callable[[Array], Array]]:
        """For those decisions, or all: the options' probabilities, and the slopes of their logs at any of them."""
        decisions, width = self.decisions, at.effects.shape[1]
        options = slice(None) if rows is None else decisions.options_of(rows)
        rows = np.arange(len(decisions)) if rows is None else rows
        counts = decisions.option_count[rows]
        starts, owner, features = starts_of(counts), np.arange(len(rows)).repeat(counts), self._features[options]
        personal = np.einsum("of,of->o", features[:, :width], at.effects[decisions.trial[rows][owner]])
        appeal = at.option_effects[self.option_index[options]].sum(axis=1)
        meant, lapse = softmax(features @ at.weights + personal + appeal, starts), _lapse(at)
        probabilities = (1 - lapse) * meant + lapse / counts[owner]

        def slopes_at(wanted: Array) -> Array:
            deliberate = (1 - lapse) * meant[wanted] / probabilities[wanted]
            # An option's features less their mean under the softmax, as one sparse product, which is far faster.
            rivals, ends = ranges(starts[owner[wanted]], counts[owner[wanted]]), starts_of(counts[owner[wanted]])
            row = np.arange(len(wanted)).repeat(counts[owner[wanted]])
            shares = deliberate[row] * ((rivals == wanted[row]) - meant[rivals])
            slopes = sparse.csr_array((shares, rivals, ends), (len(wanted), len(meant))) @ features
            slopes[:, -1] = 1 - lapse - deliberate
            return slopes

        return probabilities, slopes_at

    def _option_scores(self, probabilities: Array, at: Values) -> tuple[Array, Array]:
        decisions, lapse = self.decisions, _lapse(at)
        meant = probabilities - lapse / decisions.option_count[decisions.owner]
        deliberate = self.observed * meant[decisions.chosen] / probabilities[decisions.chosen]
        scores = -meant / (1 - lapse) * deliberate[decisions.owner]
        scores[decisions.chosen] += deliberate
        each = scores.repeat(self.option_index.shape[1])
        gradient, squares = (np.bincount(self.option_index.ravel(), each**n, self.option_effect_count) for n in (1, 2))
        return gradient, squares


def _lapse(at: Values) -> float:
    return 1 / (1 + np.exp(-at.weights[-1]))
