"""What a fitted replanner says of people, tasks and steps."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.inference.likelihood import Likelihood
from planfit.inference.posterior import Effects
from planfit.inference.tables import Scale, profile_table
from planfit.models.base import Tables
from planfit.models.replanner import layout
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
lazy from planfit.models.replanner.model import Replanner

_DEPTH_EFFECTS = np.linspace(-6, 6, 121)


def replanner_scales(model: Replanner, decisions: Decisions) -> dict[str, Scale]:
    """For effects less the mean of the study's people."""
    tasks, mean = model.posterior.tasks.means_of(decisions.task_keys), _mean_person(model, decisions)
    shifted = zip(tasks[:, layout.DEPTH] + mean[layout.DEPTH], _first_plan_depths(model, decisions), strict=True)
    depths = np.mean([np.interp(_DEPTH_EFFECTS + effect, _DEPTH_EFFECTS, row) for effect, row in shifted], axis=0)
    scales = {
        "depth": Scale.of_differences(lambda effects: np.interp(effects, _DEPTH_EFFECTS, depths), "steps"),
        "noise": Scale(np.exp, np.exp, "ratio"),
        "hazard": Scale(np.exp, np.exp, "odds ratio"),
    }
    if model.structure.timed:
        first, *later = np.maximum(np.median(model.fitted.pauses, axis=1), 100) / 1000
        usual = float(np.median(later or first))
        extra = max(np.log(first / usual), 0.1)
        pause = Scale.of_differences(lambda effects: usual * np.exp(effects), "seconds an action")
        thinking = Scale.of_differences(lambda effects: usual * np.exp(extra * np.exp(effects)), "seconds at the start")
        scales |= {"pause": pause._replace(value=np.exp), "thinking": thinking._replace(value=np.exp)}
    for number, name in enumerate(model.structure.ways, start=layout.FIRST_WAY):
        level = model.posterior.weights[model.prior.intercepts[number]] + mean[number] + tasks[:, number].mean()
        scales[name] = Scale.of_differences(partial(np.add, level), "weight")
    return {name: scales[name] for name in model.structure.profile if name in scales}


def _mean_person(model: Replanner, decisions: Decisions) -> Array:
    return model.posterior.people.means_of(decisions.person_keys).mean(axis=0)


def replanner_tables(model: Replanner, study: Study, likelihood: Likelihood, people: Effects) -> Tables:
    decisions = likelihood.decisions
    scales, tasks = model.scales(decisions), model.posterior.tasks.of(decisions.task_keys)
    shown = {name: scales[name].value if name in scales else _unknown for name in model.structure.profile}
    depths, mean_depth = _first_plan_depths(model, decisions), tasks.means[:, layout.DEPTH].mean()

    def depths_of_tasks(effects: Array) -> Array:
        rows = zip(effects + mean_depth, depths, strict=True)
        return np.array([np.interp(row, _DEPTH_EFFECTS, curve) for row, curve in rows])

    of_level = _level_variances(model)
    people, tasks = (replace(side, centred_variances=side.centred_variances + of_level) for side in (people, tasks))
    return {
        "user_profiles": profile_table("participant", decisions.participant_names, people, shown, centred=True),
        "task_profiles": profile_table(
            "task", decisions.task_names, tasks, shown | {"depth": depths_of_tasks}, centred=True
        ),
    }


def _level_variances(model: Replanner) -> Array:
    """By parameter, what the error of the average person's weight in the average task adds to everyone's.

    Only the ways of planning are shown with that weight. Its error is that of the intercept plus the mean person, less
    the part that the mean task makes up for.
    """
    people, tasks = model.posterior.people, model.posterior.tasks
    with_mean_person = (people.total_variances - people.centred_variances).sum(axis=0) / max(len(people.keys), 1)
    variances = (with_mean_person - np.diag(tasks.spread) / max(len(tasks.keys), 1)).clip(min=0)
    return np.where(np.isin(model.structure.profile, model.structure.ways), variances, 0)


def _unknown(effects: Array) -> Array:
    return np.nan * effects


def belief_table(model: Replanner, study: Study, decisions: Decisions) -> pd.DataFrame:
    likelihood = model.likelihood(decisions)
    hindsight = likelihood.smooth(model.run(likelihood).values).replanning
    beliefs = likelihood.results.beliefs
    return study.steps[["participant", "trial", "task", "step", "time_ms"]].assign(
        replanning=beliefs[:, layout.REPLANNING],
        replanning_in_hindsight=hindsight,
        holds_solution=beliefs[:, layout.HOLDS_SOLUTION],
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
        at.effects[:, layout.DEPTH] = effect
        likelihood.run(at, np.arange(len(trials)))
        depths[:, column] = likelihood.results.beliefs[:, layout.NEW_PLAN_DEPTH]
    return depths
