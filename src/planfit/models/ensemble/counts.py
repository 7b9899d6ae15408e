"""How much more often than the replanner expected people took each option, in several contexts."""

from dataclasses import dataclass

import numpy as np

from planfit.arrays import Array, lookup, sums_before
from planfit.frozen import Frozen, Stored
from planfit.models.cues import Cues
from planfit.models.replanner.likelihood import ReplannerLikelihood
from planfit.search import signatures

CONTEXTS = (
    "position",
    "position and last action",
    "whole path",
    "movement",
    "person's movement",
    "person's gesture",
    "person's optimality",
    "person's greed",
)

_PERSONAL = slice(4, None)
_PRIOR_VARIANCE = 3.0
_SALT = np.arange(len(CONTEXTS))


@dataclass(frozen=True, eq=False)
class Counts(Frozen):
    keys: Stored
    sums: Stored
    """For each key: times offered, taken minus expected, and the variance of that. A last row of 0s serves others."""

    @classmethod
    def of(cls, found: ReplannerLikelihood, counted: Array) -> Counts:
        options = found.decisions.options_of(counted)
        return cls._summed(_keys(found.cues)[options].ravel(), np.repeat(_terms(found)[options], len(CONTEXTS), axis=0))

    def with_person(self, found: ReplannerLikelihood) -> Counts:
        """These counts, and what some more trials show of their people's own habits."""
        keys = _keys(found.cues)[:, _PERSONAL]
        terms = np.repeat(_terms(found), keys.shape[1], axis=0)
        return self._summed(np.append(self.keys, keys), np.concatenate((self.sums[:-1], terms)))

    @classmethod
    def _summed(cls, keys: Array, terms: Array) -> Counts:
        distinct, inverse = np.unique(keys, return_inverse=True)
        return cls(distinct, np.column_stack([np.bincount(inverse, part, len(distinct) + 1) for part in terms.T]))

    def features(self, found: ReplannerLikelihood, options: Array, new_trials: Array | None) -> tuple[list[str], Array]:
        """A person's own contexts also count their earlier trials among `new_trials`, which the counts do not hold."""
        keys = _keys(found.cues)
        sums = self.sums[lookup(self.keys, keys[options].ravel())].reshape(len(options), len(CONTEXTS), -1)
        if new_trials is not None:
            trial = found.decisions.trial[found.decisions.owner]
            terms = _terms(found) * new_trials[trial, None]
            for context in range(len(CONTEXTS))[_PERSONAL]:
                sums[:, context] += _in_earlier_trials(keys[:, context], trial, terms)[options]
        # Rounded, so that the order of a sum cannot move a value across one of the trees' thresholds.
        gain = (sums[..., 1] / (sums[..., 2] + _PRIOR_VARIANCE)).round(6)
        return _NAMES, np.concatenate((sums[..., 0], gain), axis=1)


_NAMES = [f"{name}, {context}" for name in ("times offered", "shrunk gain") for context in CONTEXTS]


def _keys(cues: Cues) -> Array:
    decisions = cues.decisions
    own, gesture = cues.signatures[:, signatures.OPTION], cues.signatures[:, signatures.GESTURE]
    person = np.array([signatures.signature(name) for name in decisions.person_keys])[decisions.participant]
    none = np.zeros_like(person)
    contexts = np.array([none, cues.of_previous(own), cues.so_far(own[decisions.chosen]), none, *[person] * 4]).T
    kind = 4 * (2 * decisions.is_undo + (decisions.step == 0)[decisions.owner])
    greed = (cues.shortfall[:, 0] > 0) + 2 * (cues.of_options["looks worse in two"] > 0)
    subjects = np.array([own, own, own, cues.movement, cues.movement, gesture, kind + cues.optimal, kind + greed]).T
    return subjects + ((contexts + _SALT) * signatures.MIX)[decisions.owner]


def _terms(found: ReplannerLikelihood) -> Array:
    probability = found.probabilities
    terms = np.column_stack((np.ones(len(probability)), -probability, probability * (1 - probability)))
    terms[found.decisions.chosen, 1] += 1
    return terms


def _in_earlier_trials(keys: Array, trial: Array, terms: Array) -> Array:
    """For each row, the sum of the rows of earlier trials that have its key."""
    order = keys.argsort(kind="stable")
    keys, trial, rows = keys[order], trial[order], np.arange(len(keys))
    new_key = np.append(True, keys[1:] != keys[:-1])
    new_trial = new_key | np.append(True, trial[1:] != trial[:-1])
    earlier = np.empty_like(terms)
    totals = sums_before(terms[order], np.maximum.accumulate(rows * new_key))
    earlier[order] = totals[np.maximum.accumulate(rows * new_trial)]
    return earlier
