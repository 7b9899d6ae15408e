"""Recognisers, scored on trials that they were not fitted to."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.optimize import minimize_scalar

from planfit.arrays import Array, starts_of
from planfit.environments.pddl import DEFAULT_BUDGET, Budget
from planfit.errors import PlanfitError
from planfit.evaluation.splits import make_splits
from planfit.files import PathLike
from planfit.models.base import check_study
from planfit.models.registry import named_models
from planfit.progress import track
from planfit.recognition.beliefs import belief_table, log_normalised, note_unscored
from planfit.recognition.candidates import Candidates, find_candidates
from planfit.recognition.cost_difference import CostDifference
from planfit.recognition.evidence import check_recognises
from planfit.recognition.scores import scores_by_step, step_outcomes
from planfit.studies.decisions import Decisions
from planfit.studies.results import labelled
from planfit.studies.study import Study

COST_DIFFERENCE = "cost-difference"
_SPLITS = ("participants", "tasks", "trials", "later")
_MOST_RATIONAL = 20.0


def compare_recognisers(
    study: Study,
    models: str | Sequence[Any] | Mapping[str, Any] = "replanner,boltzmann",
    *,
    split: str = "participants",
    steps: int | None = None,
    repeats: int | None = None,
    folds: int | None = None,
    seed: int = 0,
    candidates: pd.DataFrame | PathLike | None = None,
    exact: bool = False,
    budget: Budget = DEFAULT_BUDGET,
) -> pd.DataFrame:
    """Score how well models recognise the goals of held-out trials. The cost-difference rule is always among them.

    Args:
        study: The data.
        models: Generative models, by name or as objects.
        split: Hold out participants, tasks, trials or later trials.
        steps: Score only this many steps of each trial. Models learn from whole trials.
        repeats: This many random 80/20 splits, instead of folds.
        folds: This many folds; five by default.
        seed: Of the splits and the intervals.
        candidates: As in `recognise`.
        exact: As in `recognise`.
        budget: As in `recognise`.

    Returns:
        A row for each recogniser and step. A model of pauses is also scored without, as "NAME without pauses".
    """
    if split not in _SPLITS:
        raise PlanfitError(f"Goals are scored on whole trials, so `split` must be one of {', '.join(_SPLITS)}.")
    found = find_candidates(check_study(study), candidates, budget)
    note_unscored(study.decisions, found)
    if not isinstance(models, Mapping):
        given = [name.strip() for name in models.split(",")] if isinstance(models, str) else models
        models = [model for model in given if model not in (COST_DIFFERENCE, "")]
    named = named_models(models, {"quick": True, "seed": seed}) if models else {}
    for model in named.values():
        check_recognises(model)
    splits = track(make_splits(study.decisions, split, repeats, folds, seed), "Splits")
    outcomes = pd.concat(held_out_outcomes(study, named, train, test, found, steps, exact) for train, test in splits)
    if outcomes.empty:
        raise PlanfitError("No held-out trial has its own goal among several candidates. Add it to `candidates`.")
    return labelled(scores_by_name(outcomes, seed), study.simulated)


def scores_by_name(outcomes: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    scores = {name: scores_by_step(own, seed) for name, own in outcomes.groupby("name", sort=False)}
    return pd.concat(scores, names=["name"]).reset_index("name").reset_index(drop=True)


def held_out_outcomes(
    study: Study,
    models: Mapping[str, Any],
    train: Array,
    test: Array,
    candidates: Candidates,
    steps: int | None,
    exact: bool,
) -> pd.DataFrame:
    """The `step_outcomes` of each recogniser, by `name`. The masks hold whole trials."""
    decisions = study.decisions
    learnt, tested = (decisions.of_trials(np.unique(decisions.trial[mask]))[0] for mask in (train, test))
    beliefs = {}
    for name, model in models.items():
        fitted = copy.copy(model).fit(study, train)
        beliefs[name] = belief_table(fitted, tested, candidates, steps, exact=exact)
        if fitted.explains_pauses:
            beliefs[f"{name} without pauses"] = belief_table(fitted, tested, candidates, steps, pauses=False)
    beliefs[COST_DIFFERENCE] = belief_table(fit_cost_difference(learnt, candidates, steps), tested, candidates, steps)
    return pd.concat(step_outcomes(table, tested).assign(name=name) for name, table in beliefs.items())


def fit_cost_difference(decisions: Decisions, candidates: Candidates, steps: int | None) -> CostDifference:
    """With the rationality that gives these trials' own goals the highest log probability over their steps."""
    blind, unit = (belief_table(CostDifference(value), decisions, candidates, steps) for value in (0.0, 1.0))
    starts, true = starts_of(np.unique(blind["row"], return_counts=True)[1]), blind["true"].to_numpy()
    # Log beliefs are linear in the rationality, but for a constant at each step.
    base, slope = blind["log_belief"].to_numpy(), (unit["log_belief"] - blind["log_belief"]).to_numpy()
    best = minimize_scalar(
        lambda value: -log_normalised(base + value * slope, starts)[true].sum(), bounds=(0, _MOST_RATIONAL)
    )
    return CostDifference(float(best.x))
