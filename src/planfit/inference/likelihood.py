"""What the estimator asks of a model.

A model has three kinds of unknown. *Weights* are shared by all. Each person and each task has an *effect* on each of
the model's parameters, and a trial is played with the sum of the two. *Option effects* belong to keys that the model
gives to options. Effects of both kinds are partly pooled: how much they vary is estimated too.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array, lookup_each
from planfit.inference.sums import outer_sums
from planfit.studies.decisions import Decisions


class Prior(NamedTuple):
    mean: Array
    sd: Array
    """Of each weight's normal prior. The mean is also where fitting starts."""
    intercepts: Array
    """For each parameter, the weight to which its effects are added."""
    varies: tuple[Array, Array]
    """For each parameter, whether people differ in it, and whether tasks do."""
    has_option_effects: tuple[bool, ...] = ()
    """For each kind of key."""
    start_sd: Array | None = None
    """For a likelihood that may have several modes: how far from its mean each weight may start."""


class Values(NamedTuple):
    weights: Array
    effects: Array
    """By trial and parameter."""
    option_effects: Array


class Fisher(NamedTuple):
    """The expected information."""

    weights: Array
    effects: Array
    """By trial, and by parameter twice."""
    mixed: Array
    """By trial, parameter and weight."""

    @classmethod
    def of_rows(cls, rows: Array, trial: Array, shape: tuple[int, ...]) -> Fisher:
        """The sum of the rows' outer products, where effects of that `shape` add to the first weights."""
        count, width = shape
        mixed = outer_sums(trial, count, rows[:, :width], rows)
        return cls(rows.T @ rows, mixed[:, :, :width], mixed)


class Evaluation(NamedTuple):
    """The log-likelihood of the observed decisions, and its gradients, which are called scores."""

    log_likelihood: float
    weight_scores: Array
    """By trial and weight."""
    effect_scores: Array
    """By trial and parameter."""
    option_scores: Array
    option_information: Array
    """Of each option effect on its own."""
    expected_information: Callable[[], Fisher] | None = None
    """Fisher's, from a model that can work it out. Otherwise the trials' scores stand in."""


class Likelihood(ABC):
    """A model applied to some decisions."""

    def __init__(self, decisions: Decisions, option_keys: Sequence[Array] = ()) -> None:
        self.decisions = decisions
        self.option_keys = option_keys
        """Of each kind, a key for each option."""
        self.observed = np.ones(len(decisions), bool)
        """The other decisions only lead up to these. Their choices and pauses are not scored."""
        self.probabilities = np.empty(len(decisions.option))
        """For each option of the trials that have been run."""

    def keys_to_learn(self) -> list[Array]:
        """Of each kind, in rising order, the keys that get an option effect."""
        observed = self.decisions.options_of(self.observed)
        return [np.unique(keys[observed]) for keys in self.option_keys]

    def use_option_effects(self, known_keys: Sequence[Array]) -> None:
        """Say which keys the option effects belong to. Each kind has one more, at `other_keys`, which stays 0."""
        index = np.array(lookup_each(known_keys, self.option_keys), np.int64)
        self.option_index = index.reshape(len(known_keys), len(self.probabilities)).T.copy()
        self.option_effect_count = sum(len(keys) + 1 for keys in known_keys)
        self.other_keys = np.cumsum([len(keys) + 1 for keys in known_keys], dtype=np.int64) - 1

    def guess_effects(self, person: Array, width: int) -> Array:
        """Where to start the effects of people who are not known yet. `person` numbers them, for each trial."""
        return np.zeros((person.max() + 1, width))

    @abstractmethod
    def evaluate(self, at: Values) -> Evaluation: ...

    def run(self, at: Values, trials: Array, scores: bool = False) -> Array | None:
        """Fill in the probabilities of these trials, each from its own past. On request, give their effect scores."""
        raise NotImplementedError
