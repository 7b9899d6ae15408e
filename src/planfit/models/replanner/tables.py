"""What a fitted replanner says of people, tasks and steps."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.inference.posterior import Effects
from planfit.inference.tables import profile_table
from planfit.models.base import Tables
from planfit.models.replanner import kernels
from planfit.models.replanner.structure import OF_TIMES, PROFILE
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
lazy from planfit.models.replanner.model import Replanner

_DEPTH_EFFECTS = np.linspace(-6, 6, 121)


def replanner_tables(model: Replanner, study: Study, decisions: Decisions, people: Effects) -> Tables:
    tasks = model.posterior.tasks.of(decisions.task_keys)
    depths = _first_plan_depths(model, decisions)
    shifted = zip(tasks.means[:, kernels.DEPTH], depths, strict=True)
    average = np.mean([np.interp(_DEPTH_EFFECTS + effect, _DEPTH_EFFECTS, row) for effect, row in shifted], axis=0)

    def depths_of_tasks(effects: Array) -> Array:
        return np.array([np.interp(row, _DEPTH_EFFECTS, curve) for row, curve in zip(effects, depths, strict=True)])

    def depths_of_people(effects: Array) -> Array:
        return np.interp(effects, _DEPTH_EFFECTS, average)

    return {
        "user_profiles": _profiles(model, "participant", decisions.participant_names, people, depths_of_people),
        "task_profiles": _profiles(model, "task", decisions.task_names, tasks, depths_of_tasks),
        "replanning": _beliefs(model, study, decisions),
    }


def _beliefs(model: Replanner, study: Study, decisions: Decisions) -> pd.DataFrame:
    likelihood = model.likelihood(decisions)
    beliefs = likelihood.smooth(likelihood.weights(model.run(likelihood).values)).beliefs
    return study.steps[["participant", "trial", "task", "step", "time_ms"]].assign(
        replanning=beliefs[:, kernels.REPLANNING],
        replanning_in_hindsight=beliefs[:, kernels.REPLANNING_IN_HINDSIGHT],
        holds_solution=beliefs[:, kernels.HOLDS_SOLUTION],
    )


def _first_plan_depths(model: Replanner, decisions: Decisions) -> Array:
    """By task and depth effect: the expected number of steps in the first plan, at average covariates."""
    trials = np.unique(decisions.trial_task, return_index=True)[1]
    starts, _ = decisions.of_trials(trials, np.ones_like(trials))
    starts = replace(starts, time_ms=np.full(len(starts), np.nan))
    likelihood, at = model.likelihood(starts), model.posterior.values(starts)
    likelihood.data.cues[:, 1 + len(model.structure.cues) :] = 0
    at.effects[:] = 0
    depths = np.empty((len(trials), len(_DEPTH_EFFECTS)))
    for column, effect in enumerate(_DEPTH_EFFECTS):
        at.effects[:, kernels.DEPTH] = effect
        likelihood.run(at, np.arange(len(trials)))
        depths[:, column] = likelihood.results.beliefs[:, kernels.NEW_PLAN_DEPTH]
    return depths


def _profiles(
    model: Replanner, label: str, names: list[str], effects: Effects, depths: Callable[[Array], Array]
) -> pd.DataFrame:
    """Depth in steps, and the others as factors on the average of these members."""
    mean_depth = effects.means[:, kernels.DEPTH].mean()
    shown: dict[str, Callable[[Array], Array] | None] = dict.fromkeys(PROFILE, np.exp)
    shown["depth"] = lambda centred: depths(centred + mean_depth)
    table = profile_table(label, names, effects, shown, centred=True)
    if not model.structure.timed:
        table[[column for column in table if column.startswith(OF_TIMES)]] = np.nan
    return table
