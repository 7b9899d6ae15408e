"""Turns decisions and a fitted replanner's `learned` into the arrays that its kernels take."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from planfit.arrays import Array, lookup_each
from planfit.models.base import rows_by_name
from planfit.models.covariates import term_values
from planfit.models.cues import Cues
from planfit.models.replanner import kernels
from planfit.models.replanner.passes import Passes
from planfit.models.replanner.structure import PROFILE, Structure
from planfit.search import signatures
from planfit.studies.decisions import Decisions

Learned = dict[str, Any]


class Prepared(NamedTuple):
    cues: Cues
    passes: Passes
    weights: kernels.Weights
    people: Array
    """By trial: the person's effects, as known when it began."""


def structure_of(learned: Learned) -> Structure:
    cues = ("constant", *learned["cues"], *(term["label"] for term in learned["terms"]))
    return _structure(
        cues, len(learned["terms"]), tuple(learned["habits"]), tuple(learned["schemas"]), learned["depth"]
    )


_structure = lru_cache(maxsize=32)(Structure)


def person(learned: Learned, name: str) -> dict[str, Any]:
    """The posterior of a person's effects, and the trials that it rests on. A stranger has the population's."""
    stranger = {"effects": np.zeros(len(PROFILE)), "covariance": learned["spreads"][0], "trials": []}
    return learned["people"].get(name, stranger)


def trial_names(decisions: Decisions) -> list[str]:
    pairs = zip(decisions.trial_number.tolist(), decisions.trial_task.tolist(), strict=True)
    return [f"{number} {decisions.task_names[task]}" for number, task in pairs]


def option_keys(cues: Cues) -> list[Array]:
    """By option, the signatures that its appeal and its motor time go by."""
    return [cues.signatures[:, signatures.OPTION], cues.movement]


def offsets(effects: Array) -> Array:
    padded = np.zeros((len(effects), kernels.WIDTH))
    padded[:, : len(PROFILE)] = effects
    return padded


def kernel_data(learned: Learned, cues: Cues, keys: list[Array]) -> kernels.Data:
    decisions = cues.decisions
    columns = [np.ones(len(decisions)), *(cues.of_decisions[name] for name in learned["cues"])]
    shortfall = np.empty((len(cues.optimal), 1 + cues.shortfall.shape[1]))
    shortfall[:, 0], shortfall[:, 1:] = ~cues.optimal, cues.shortfall
    return kernels.Data(
        trial_starts=decisions.trial_starts,
        starts=decisions.starts,
        choice=decisions.choice,
        status=np.full(len(decisions), kernels.OBSERVED),
        known_plan=np.full(len(decisions), -1),
        log_time=decisions.log_time if learned["timed"] else np.full(len(decisions), np.nan),
        cues=np.array([*columns, *term_values(learned["terms"], decisions).T]).T.copy(),
        distance=cues.distance,
        habits=np.array([cues.of_options[name] for name in learned["habits"]], float).T.copy(),
        shortfall=shortfall,
        effect_index=np.array(lookup_each(keys, option_keys(cues))).T.copy(),
    )


def prepare(learned: Learned, cues: Cues) -> Prepared:
    """With each person as the model knows them now. Nothing is run yet."""
    decisions = cues.decisions
    people = np.array([person(learned, name)["effects"] for name in decisions.participant_names])
    people = people[decisions.trial_participant]
    tasks = rows_by_name(learned["tasks"], decisions.task_names, len(PROFILE))[decisions.trial_task]
    values, effects = learned["weights"], learned["option_effects"]
    weights = kernels.Weights(structure_of(learned).links, values, effects, offsets(people + tasks))
    return Prepared(
        cues, Passes(kernel_data(learned, cues, learned["keys"]), len(values), len(effects)), weights, people
    )
