"""The likelihood of a model that has only a forward function. Its slopes are taken by finite differences."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.inference.choice_kernels import Choices, Slopes, softmax_with_lapse
from planfit.inference.likelihood import Evaluation, Fisher, Likelihood, Values
from planfit.studies.decisions import Decisions
from planfit.vectors import PART, as_rows

_NUDGE = 1e-6


class Forward(NamedTuple):
    """An option's probability is a softmax of its utility plus its weighted features, and then a lapse."""

    utility: Callable[[list[Array]], Array]
    """From the value of each of its parameters at each option."""
    features: Array
    """By feature and option. The parameters after those of the utility weigh them, and the last is the lapse."""


class _ByRun(NamedTuple):
    probabilities: Array
    first_rows: Array
    """Of each run of decisions that share their trial and their covariates."""
    scores: Array
    information: Array


class ForwardLikelihood(Likelihood):
    """The weights are the parameters' means, and then each covariate term's effect on each parameter that `varies`.

    Args:
        forward: The model, applied to some decisions.
        value: From a parameter's number and its free values to its values.
        terms: By decision and covariate term.
    """

    def __init__(
        self,
        decisions: Decisions,
        forward: Callable[[Decisions], Forward],
        value: Callable[[int, Array], Array],
        terms: Array,
        varies: Array,
    ) -> None:
        super().__init__(decisions)
        self._forward, self._value, self._terms, self._varies = forward, value, terms, varies

    def evaluate(self, at: Values) -> Evaluation:
        decisions = self.decisions
        found = self._by_run(at, decisions, slice(None), self.observed)
        terms, first_runs = self._terms[found.first_rows], found.first_rows.searchsorted(decisions.trial_starts[:-1])

        def by_trial(of_runs: Array) -> Array:
            return of_runs if len(of_runs) == len(first_runs) else np.add.reduceat(of_runs, first_runs)

        def by_weight(of_runs: Array) -> Array:
            """The last axis goes from parameters to weights."""
            crossed = [(of_runs[..., self._varies].T * term).T for term in terms.T]
            return np.concatenate([of_runs, *crossed], axis=-1) if crossed else of_runs

        def expected_information() -> Fisher:
            mixed = by_weight(found.information)
            weights = np.vstack([mixed.sum(axis=0), *np.tensordot(terms.T, mixed, 1)[:, self._varies]])
            return Fisher(weights, by_trial(found.information), by_trial(mixed))

        log_likelihood = np.log(found.probabilities[decisions.chosen[self.observed]]).sum()
        scores = by_trial(by_weight(found.scores)), by_trial(found.scores)
        return Evaluation(log_likelihood, *scores, np.zeros(0), np.zeros(0), expected_information)

    def run(self, at: Values, trials: Array, scores: bool = False) -> Array | None:
        if not len(trials):
            return at.effects[:0]
        is_all = len(trials) == len(at.effects)
        part, rows = (self.decisions, np.arange(len(self.decisions))) if is_all else self.decisions.of_trials(trials)
        found = self._by_run(at, part, rows, np.full(len(part), scores))
        self.probabilities[slice(None) if is_all else self.decisions.options_of(rows)] = found.probabilities
        return np.add.reduceat(found.scores, found.first_rows.searchsorted(part.trial_starts[:-1])) if scores else None

    def information_by_decision(self, at: Values) -> Array:
        """Of each parameter on its own, at each observed decision."""
        found = self._by_run(at, self.decisions, slice(None), self.observed, apart=True)
        return np.einsum("dii->di", found.information)[self.observed]

    def _by_run(self, at: Values, part: Decisions, rows: Array | slice, scored: Array, apart: bool = False) -> _ByRun:
        """`part` is those rows of the decisions. With `apart`, each decision is a run."""
        width, terms = len(self._varies), self._terms[rows]
        begins = np.append(True, (terms[1:] != terms[:-1]).any(axis=1) | apart)
        begins[part.trial_starts[:-1]] = True
        first_rows = np.flatnonzero(begins)
        free = at.weights[:width] + at.effects[self.decisions.trial[rows][first_rows]]
        free[:, self._varies] += terms[first_rows] @ at.weights[width:].reshape(terms.shape[1], self._varies.sum())

        run_starts, forward = np.append(first_rows, len(part)), self._forward(part)
        values, lengths = self._values(free), np.diff(part.starts[run_starts])
        arguments = [values[:, number].repeat(lengths) for number in range(width - 1 - len(forward.features))]
        utility = np.ascontiguousarray(forward.utility(arguments))
        choices = Choices(run_starts, part.starts, part.chosen, scored, utility, forward.features, values)

        runs, padded = len(first_rows) * bool(scored.any()), width + -width % PART
        changes, factors = np.empty((len(arguments) * bool(runs), len(utility))), np.zeros((runs, padded))
        if runs:
            nudged = self._values(free + _NUDGE)
            for number, change in enumerate(changes):
                moved = [*arguments[:number], nudged[:, number].repeat(lengths), *arguments[number + 1 :]]
                np.subtract(forward.utility(moved), utility, out=change)
            factors[:, :width] = (nudged - values) / _NUDGE
            factors[:, : len(changes)] = 1 / _NUDGE
        room = np.zeros((part.option_count.max() + 2, padded))
        room[-1, width - 1] = 1
        scores, information = np.zeros((runs, padded)), np.zeros((runs * width, padded))
        slopes = Slopes(changes, *map(as_rows, (factors, room, scores, information)))
        softmax_with_lapse.compiled(choices, slopes, probabilities := np.empty(len(utility)))
        return _ByRun(probabilities, first_rows, scores[:, :width], information[:, :width].reshape(-1, width, width))

    def _values(self, free: Array) -> Array:
        return np.column_stack([self._value(number, column) for number, column in enumerate(free.T)])
