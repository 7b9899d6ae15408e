"""How much more often than the replanner expected people took each option, in several contexts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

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


@dataclass(frozen=True, eq=False)
class Counts(Frozen):
    keys: Stored
    sums: Stored
    """For each key: times offered, taken minus expected, and the variance of that. A last row of 0s serves others."""

    @classmethod
    def of(cls, found: ReplannerLikelihood, counted: Array) -> Counts:
        return cls._summed(_keys(found.cues, options := found.decisions.options_of(counted)), _terms(found)[options])

    def with_person(self, found: ReplannerLikelihood) -> Counts:
        """These counts, and what some more trials show of their people's own habits."""
        more = self._summed(_keys(found.cues, slice(None))[_PERSONAL], _terms(found))
        return self._summed(np.append(self.keys, more.keys)[None], np.concatenate((self.sums[:-1], more.sums[:-1])))

    @classmethod
    def _summed(cls, keys: Array, terms: Array) -> Counts:
        """`keys` has a row for each context, and a column for each row of `terms`."""
        distinct, sums = [], []
        for of_context in keys:
            codes, found = pd.factorize(of_context)
            distinct.append(found)
            sums.append(np.column_stack([np.bincount(codes, part) for part in terms.T]))
        order = (joined := np.concatenate(distinct)).argsort()
        return cls(joined[order], np.vstack((np.concatenate(sums)[order], np.zeros(terms.shape[1]))))

    def features(self, found: ReplannerLikelihood, options: Array, new_trials: Array | None) -> tuple[list[str], Array]:
        """A person's own contexts also count their earlier trials among `new_trials`, which the counts do not hold."""
        trial = found.decisions.trial[found.decisions.owner]
        needed = np.zeros(len(trial), bool) if new_trials is None else new_trials[trial]
        needed[options] = True
        rows, keys = np.flatnonzero(needed).searchsorted(options), _keys(found.cues, needed)
        sums = self.sums[lookup(self.keys, keys.T[rows].ravel())].reshape(len(options), len(CONTEXTS), -1)
        if new_trials is not None:
            terms = _terms(found)[needed] * new_trials[trial[needed], None]
            for context in range(len(CONTEXTS))[_PERSONAL]:
                sums[:, context] += _in_earlier_trials(keys[context], trial[needed], terms)[rows]
        # Rounded, so that the order of a sum cannot move a value across one of the trees' thresholds.
        gain = (sums[..., 1] / (sums[..., 2] + _PRIOR_VARIANCE)).round(6)
        return _NAMES, np.concatenate((sums[..., 0], gain), axis=1)


_NAMES = [f"{name}, {context}" for name in ("times offered", "shrunk gain") for context in CONTEXTS]


def _keys(cues: Cues, options: Array | slice) -> Array:
    """By context and option."""
    decisions, owner = cues.decisions, cues.decisions.owner[options]
    own, gesture = cues.signatures[:, signatures.OPTION], cues.signatures[:, signatures.GESTURE]
    person = np.array([signatures.signature(name) for name in decisions.person_keys])[decisions.participant]
    none = np.zeros_like(person)
    contexts = none, cues.of_previous(own), cues.so_far(own[decisions.chosen]), none, *[person] * 4
    kind = 4 * (2 * decisions.is_undo + (decisions.step == 0)[decisions.owner])
    greed = (cues.shortfall[:, 0] > 0) + 2 * (cues.of_options["looks worse in two"] > 0)
    subjects = own, own, own, cues.movement, cues.movement, gesture, kind + cues.optimal, kind + greed
    keys = np.empty((len(CONTEXTS), len(owner)), np.int64)
    for salt, (subject, context) in enumerate(zip(subjects, contexts, strict=True)):
        keys[salt] = subject[options] + (context[owner] + salt) * signatures.MIX
    return keys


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
