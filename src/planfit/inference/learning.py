"""Learns each person as they act: after every trial that a model has not seen, their effects are updated."""

from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.inference.likelihood import Likelihood, Values
from planfit.inference.posterior import Effects, Posterior
from planfit.studies.decisions import Decisions

_LARGEST_UPDATE = 2.0  # posterior standard deviations


class Learnt(NamedTuple):
    values: Values
    """With which the trials were run."""
    people_by_trial: Array
    """Each person's effects, as known when the trial began."""
    people: Effects
    """Everyone's, after the last trial."""


def with_history(decisions: Decisions, wanted: Array, is_new: Array) -> tuple[Decisions, Array]:
    """The trials of the wanted decisions and the new trials of the same people, with the rows that they had."""
    needed = np.logical_or.reduceat(wanted, decisions.trial_starts[:-1])
    same_people = np.isin(decisions.trial_participant, decisions.trial_participant[needed])
    return decisions.leading_to((needed | (same_people & is_new))[decisions.trial])


def run_in_order(likelihood: Likelihood, posterior: Posterior, is_new: Array) -> Learnt:
    """Run everyone's first trial, then their second, and so on, learning from those that are new."""
    decisions, information = likelihood.decisions, posterior.information_per_decision
    person, at, known = (
        decisions.trial_participant,
        posterior.values(decisions),
        posterior.people.of(decisions.person_keys),
    )
    by_trial = known.means[person]
    if information is None or not is_new.any():
        likelihood.run(at, np.arange(len(person)))
        return Learnt(at, by_trial, posterior.people)
    effects, covariance = known.means.copy(), known.covariances.copy()
    rank = np.arange(len(person)) - np.searchsorted(person, person)
    for trials in np.split(np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))[:-1]):
        at.effects[trials] += effects[person[trials]] - by_trial[trials]
        by_trial[trials] = effects[person[trials]]
        likelihood.run(at, trials[~is_new[trials]])
        new = trials[is_new[trials]]
        scores, who = likelihood.run(at, new, scores=True), person[new]
        # One Newton step on the posterior, with the information that so many decisions usually bring.
        reach = _LARGEST_UPDATE * np.sqrt(np.einsum("pii->pi", covariance[who]))
        gained = decisions.trial_length[new, None, None] * information
        covariance[who] = np.linalg.inv(np.linalg.inv(covariance[who]) + gained)
        effects[who] += np.clip(np.einsum("pij,pj->pi", covariance[who], np.asarray(scores)), -reach, reach)
    met = np.unique(person[is_new])
    newer = Effects.known([known.keys[number] for number in met], effects[met], covariance[met], known.spread)
    return Learnt(at, by_trial, posterior.people.updated(newer))
