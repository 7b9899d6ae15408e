"""What a fitted replanner says of people, tasks, covariates and steps. Intervals are central and hold 90%."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.models.base import Z_90
from planfit.models.cues import Cues
from planfit.models.replanner import inputs, kernels, learning
from planfit.models.replanner.inputs import Learned
from planfit.models.replanner.structure import PROFILE
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

_UNINFORMED = 0.9
"""An effect is not identified where its posterior keeps this share of the population's variance."""
_DEPTH_EFFECTS = np.linspace(-6, 6, 121)
_OF_TIMES = ("pause", "thinking")


def replanner_tables(learned: Learned, study: Study, cues_of: Callable[[Decisions], Cues]) -> dict[str, pd.DataFrame]:
    decisions = study.decisions
    prepared = inputs.prepare(learned, cues_of(decisions))
    people = learned["people"] | learning.run_in_order(learned, prepared)
    beliefs = prepared.passes.results.beliefs
    steps = study.steps[["participant", "trial", "task", "step", "time_ms"]].assign(
        replanning=beliefs[:, kernels.REPLANNING],
        replanning_in_hindsight=beliefs[:, kernels.REPLANNING_IN_HINDSIGHT],
        holds_solution=beliefs[:, kernels.HOLDS_SOLUTION],
    )
    depths = _first_plan_depths(learned, decisions, cues_of)
    task_effects = [learned["tasks"].get(name, np.zeros(len(PROFILE))) for name in decisions.task_names]
    average = np.mean(
        [np.interp(_DEPTH_EFFECTS + e[0], _DEPTH_EFFECTS, row) for e, row in zip(task_effects, depths, strict=True)], 0
    )
    names, tasks = decisions.participant_names, decisions.task_names
    covariances = [learned["task_covariances"].get(name, learned["spreads"][1]) for name in tasks]
    of_people = [people[name]["effects"] for name in names], [people[name]["covariance"] for name in names]
    users = _profiles(learned, 0, names, *of_people, [average] * len(names))
    users.insert(1, "trials", [len(people[name]["trials"]) for name in names])
    weights = _weights(learned)
    return {
        "user_profiles": users,
        "task_profiles": _profiles(learned, 1, tasks, task_effects, covariances, list(depths)),
        "replanning": steps,
        "covariates": _covariates(learned, weights),
        "weights": weights,
        "fit": pd.DataFrame([{key: learned[key] for key in ("converged", "log_likelihood", "evaluations", "timed")}]),
    }


def _first_plan_depths(learned: Learned, decisions: Decisions, cues_of: Callable[[Decisions], Cues]) -> Array:
    """By task and depth effect: the expected number of steps in the first plan, at average covariates."""
    trials = np.unique(decisions.trial_task, return_index=True)[1]
    starts, _ = decisions.leading_to(np.isin(np.arange(len(decisions)), decisions.trial_starts[trials]))
    starts = replace(starts, time_ms=np.full(len(starts), np.nan))
    prepared = inputs.prepare(learned, cues_of(starts))
    prepared.passes.data.cues[:, 1 + len(learned["cues"]) :] = 0
    prepared.weights.offsets[:] = 0
    depths = np.empty((len(trials), len(_DEPTH_EFFECTS)))
    for column, effect in enumerate(_DEPTH_EFFECTS):
        prepared.weights.offsets[:, kernels.DEPTH] = effect
        prepared.passes.run(prepared.weights, np.arange(len(trials)), backward=False)
        depths[starts.trial_task, column] = prepared.passes.results.beliefs[:, kernels.NEW_PLAN_DEPTH]
    return depths


def _profiles(
    learned: Learned, side: int, names: list[str], effects: list[Array], covariances: list[Array], depths: list[Array]
) -> pd.DataFrame:
    """For people (side 0) or tasks (1): depth in steps, and the others as factors on the average of these members."""
    variances = np.array([np.diag(covariance) for covariance in covariances])
    fitted = learned.get("centred_variances", ({}, {}))[side]
    centred = np.array([fitted.get(name, own) for name, own in zip(names, variances, strict=True)])
    informed = variances <= _UNINFORMED * np.diag(learned["spreads"][side])
    table = pd.DataFrame({("participant", "task")[side]: names})
    for number, (name, effect) in enumerate(zip(PROFILE, np.transpose(effects), strict=True)):
        if name == "depth":
            bounds = effect[:, None] + Z_90 * np.outer(np.sqrt(variances[:, number]), (0, -1, 1))
            values = np.array(
                [np.interp(row, _DEPTH_EFFECTS, curve) for row, curve in zip(bounds, depths, strict=True)]
            )
        else:
            values = np.exp(
                (effect - effect.mean())[:, None] + Z_90 * np.outer(np.sqrt(centred[:, number]), (0, -1, 1))
            )
        values[~informed[:, number] | (name in _OF_TIMES and not learned["timed"])] = np.nan
        table[[name, f"{name}_low", f"{name}_high"]] = values
    return table


def _weights(learned: Learned) -> pd.DataFrame:
    table = pd.DataFrame(inputs.structure_of(learned).names, columns=["acts_on", "cue"])
    estimate, error = learned["weights"], learned["weight_errors"]
    return table.assign(
        estimate=estimate, standard_error=error, low=estimate - Z_90 * error, high=estimate + Z_90 * error
    )


def _covariates(learned: Learned, weights: pd.DataFrame) -> pd.DataFrame:
    """The effect of one unit of each covariate, or a message where the design cannot give one."""
    numbers = ["estimate", "standard_error", "low", "high"]
    first = len(learned["cues"]) + 1
    cue_of_link = inputs.structure_of(learned).links[:, 0]
    parts = []
    for cue, term in enumerate(learned["terms"], first):
        rows = weights.iloc[np.flatnonzero(cue_of_link == cue)].rename(columns={"cue": "covariate"})
        rows = rows if learned["timed"] else rows[~rows["acts_on"].isin(_OF_TIMES)]
        other = term.get("confounded_with")
        scaled = rows[numbers] / (np.nan if other else term["scale"])
        parts.append(rows.assign(**scaled, message=f"confounded with {other}" if other else ""))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
