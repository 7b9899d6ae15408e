"""Learns each person as they act: after every trial that the model has not seen, their effects are updated."""

from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.models.replanner import inputs
from planfit.models.replanner.inputs import Learned, Prepared
from planfit.models.replanner.structure import PROFILE
from planfit.studies.decisions import Decisions

_WIDTH = len(PROFILE)
_LARGEST_UPDATE = 2.0  # posterior standard deviations


def new_trials(learned: Learned, decisions: Decisions) -> Array:
    """Which trials the model has not learnt from. It knows a trial by its participant, number and task."""
    seen = [set(inputs.person(learned, name)["trials"]) for name in decisions.participant_names]
    pairs = zip(decisions.trial_participant.tolist(), inputs.trial_names(decisions), strict=True)
    return np.array([name not in seen[person] for person, name in pairs])


def with_history(learned: Learned, decisions: Decisions, wanted: Array) -> tuple[Decisions, Array]:
    """The trials of the wanted decisions and the new trials of the same people, with the rows that they had."""
    needed = np.logical_or.reduceat(wanted, decisions.trial_starts[:-1])
    same_people = np.isin(decisions.trial_participant, decisions.trial_participant[needed])
    return decisions.leading_to((needed | (same_people & new_trials(learned, decisions)))[decisions.trial])


def run_in_order(learned: Learned, prepared: Prepared) -> dict[str, dict[str, Any]]:
    """Run everyone's first trial, then their second, and so on. Returns the records of the people who were updated."""
    decisions, weights = prepared.cues.decisions, prepared.weights
    person, names = decisions.trial_participant, decisions.participant_names
    known = [inputs.person(learned, name) for name in names]
    effects, covariance = (np.array([record[key] for record in known]) for key in ("effects", "covariance"))
    is_new = new_trials(learned, decisions)
    rank = np.arange(len(person)) - np.searchsorted(person, person)
    for trials in np.split(np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))[:-1]):
        weights.offsets[trials, :_WIDTH] += effects[person[trials]] - prepared.people[trials]
        prepared.people[trials] = effects[person[trials]]
        prepared.passes.run(weights, trials, backward=True)
        # One Newton step on the posterior, with the information that so many decisions usually bring.
        new = trials[is_new[trials]]
        who, size = person[new], len(weights.values)
        reach = _LARGEST_UPDATE * np.sqrt(np.einsum("pii->pi", covariance[who]))
        gained = decisions.trial_length[new, None, None] * learned["information_per_decision"]
        covariance[who] = np.linalg.inv(np.linalg.inv(covariance[who]) + gained)
        step = np.einsum("pij,pj->pi", covariance[who], prepared.passes.results.scores[new, size : size + _WIDTH])
        effects[who] += np.clip(step, -reach, reach)
    updated: dict[str, dict[str, Any]] = {}
    for p, trial, new in zip(person, inputs.trial_names(decisions), is_new, strict=True):
        if new:
            record = {"effects": effects[p], "covariance": covariance[p], "trials": list(known[p]["trials"])}
            updated.setdefault(names[p], record)["trials"].append(trial)
    return updated
