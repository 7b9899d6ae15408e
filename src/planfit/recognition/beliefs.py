"""The belief in each candidate goal after each step of a study.

P(goal | steps 1..t) is proportional to P(goal) times the product over s <= t of
P(going on | goal) P(pause s, action s | the steps before, goal, the person as known when the trial began).
"""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array, spread, starts_of
from planfit.environments.pddl import DEFAULT_BUDGET, Budget
from planfit.files import PathLike
from planfit.models.base import Model, check_study
from planfit.progress import note, track
from planfit.recognition.candidates import HOW_TO_GIVE_MORE, Candidates, find_candidates
from planfit.recognition.cost_difference import CostDifference
from planfit.recognition.evidence import check_recognises, log_going_on, step_evidence
from planfit.recognition.hypotheses import under_each_goal
from planfit.recognition.scores import scores_by_step, step_outcomes
from planfit.studies.decisions import Decisions
from planfit.studies.results import labelled
from planfit.studies.study import Study
from planfit.wording import counted

type Recogniser = Model[Any] | CostDifference


@dataclass(frozen=True, eq=False)
class Recognition:
    """What `recognise` found."""

    beliefs: pd.DataFrame
    """A row for each candidate after each step: participant, trial, step, goal, probability and true."""
    scores: pd.DataFrame
    """A row for each step, of the trials that the model has not learnt from. It is empty if there are none."""


def recognise(
    model: Recogniser,
    study: Study,
    steps: int | None = None,
    *,
    candidates: pd.DataFrame | PathLike | None = None,
    pauses: bool = True,
    exact: bool = False,
    same_people: bool = False,
    budget: Budget = DEFAULT_BUDGET,
) -> Recognition:
    """After each step, the probability of each candidate goal, from that step and those before it.

    Each candidate's prior is multiplied by the model's likelihood of the steps so far, as if that had been the task.
    Only the column `true` reads a trial's task. Reaching a goal does not favour it, since that would use the trial's
    end, and going on from a goal multiplies its odds by 0.001. Earlier trials teach the model about the person, each
    under the likeliest goal that it reached, or the likeliest of all if it reached none. They do not change the priors.

    Real pauses hang together more than a model knows, so a trial's pace is averaged over the factors 0.7, 1 and 1/0.7,
    and the likelihood of a timed step is raised to the power 0.7. Every candidate is searched from every state that the
    person visits, so time grows with their number.

    Args:
        model: A fitted generative model, or a `CostDifference`.
        study: The data. Load it with `all_problems=True` for problems that nobody played to be candidates too.
        steps: Give only this many steps of each trial.
        candidates: A table, or its file, with the column `goal`, and optionally `condition`, `start` and `prior`. By
            default, the study's tasks that share a trial's start, with equal priors.
        pauses: False leaves the times unread.
        exact: Take the model's likelihood of pauses at its word. By default it is tempered, to suit real people.
        same_people: Take each id that the model has met for that same person, even in another study.
        budget: What the searches may spend on goals that are given as conditions.

    Returns:
        The beliefs, and their held-out scores.

    Columns of candidates:
        goal: A name. Without a condition it names a task, which is a candidate for the trials that share its start.
        condition: A goal in PDDL, such as `(and (in-cart rope) (worker-at bench))`.
        start: A task. The condition is then a candidate only from that task's start.
        prior: A weight above 0.
    """
    decisions = check_study(study).decisions
    if not isinstance(model, CostDifference):
        check_recognises(model)
        model.fitted.origin.check_rules(study.tasks)
        decisions = replace(decisions, person_keys=_person_keys(model, study, same_people))
    found = find_candidates(study, candidates, budget)
    note_unscored(decisions, found)
    table = belief_table(model, decisions, found, steps, pauses, exact)
    beliefs = study.choices[["participant", "trial", "step"]].take(table["row"]).reset_index(drop=True)
    beliefs = beliefs.assign(
        goal=table["goal"], probability=np.exp(table["log_belief"]), true=table["true"].astype(int)
    )
    held_out = table[_is_new(model, decisions)[decisions.trial[table["row"]]]]
    scores = scores_by_step(step_outcomes(held_out, decisions))
    scores.insert(0, "name", "cost-difference" if isinstance(model, CostDifference) else model.title)
    return Recognition(labelled(beliefs, study.simulated), labelled(scores, study.simulated))


def note_unscored(decisions: Decisions, candidates: Candidates) -> None:
    tasks = [decisions.task_names[task] for task in decisions.trial_task]
    if alone := sum(len(candidates.by_task[task]) == 1 for task in tasks):
        note(f"There is only one candidate goal in {counted(alone, 'trial')}, which scores omit. {HOW_TO_GIVE_MORE}")
    if missing := sum(candidates.own[task] < 0 for task in tasks):
        note(f"The task's own goal is not among the candidates in {counted(missing, 'trial')}, which scores omit.")


def belief_table(
    model: Recogniser,
    decisions: Decisions,
    candidates: Candidates,
    steps: int | None,
    pauses: bool = True,
    exact: bool = False,
) -> pd.DataFrame:
    """For each candidate after each decision: its `row` in `decisions`, `goal`, `log_prior`, `log_belief` and `true`.

    Everyone's first trial is taken, then their second, and so on. A finished trial teaches the model about the person,
    under the goal that its own actions point to.
    """
    shown = np.add.reduceat(decisions.within(steps), decisions.trial_starts[:-1], dtype=np.int64)
    if not pauses:
        decisions = replace(decisions, time_ms=np.full(len(decisions), np.nan))
    person = decisions.trial_participant
    teaches = _is_new(model, decisions) & np.append(person[1:] == person[:-1], False) & isinstance(model, Model)
    rank = np.arange(len(person)) - person.searchsorted(person)
    tables = []
    for trials in track(np.split(rank.argsort(kind="stable"), np.bincount(rank).cumsum()[:-1]), "Recognising"):
        lengths = np.where(teaches[trials], decisions.trial_length[trials], shown[trials])
        observed, rows = decisions.of_trials(trials, lengths)
        table, model = _recognise_trials(model, observed, candidates, shown[trials], teaches[trials], exact)
        tables.append(table.assign(row=rows[table["row"]]))
    table = pd.concat(tables).sort_values("row", kind="stable", ignore_index=True)
    starts = starts_of(np.unique(table["row"], return_counts=True)[1])
    log_joint = table.pop("log_joint").to_numpy()
    own = np.array([candidates.own[name] for name in decisions.task_names])[decisions.task[table["row"]]]
    return table.assign(log_belief=log_normalised(log_joint, starts), true=table.pop("candidate") == own)


def log_normalised(log_weights: Array, starts: Array) -> Array:
    shifted = log_weights - spread(np.maximum, log_weights, starts)
    return shifted - np.log(spread(np.add, np.exp(shifted), starts))


def _recognise_trials(
    model: Recogniser, observed: Decisions, candidates: Candidates, shown: Array, teaches: Array, exact: bool
) -> tuple[pd.DataFrame, Recogniser]:
    """For trials of different people: a table of the first `shown` steps, and the model once it has seen them."""
    goals = [candidates.by_task[observed.task_names[task]] for task in observed.trial_task]
    hypotheses = under_each_goal(observed, goals, candidates.tasks, model if isinstance(model, Model) else None)
    counts = np.diff(hypotheses.starts)
    # The steps that are not shown serve only to settle a finished trial's goal. Most trials settle it by reaching it.
    settled = np.add.reduceat(hypotheses.reached(), hypotheses.starts[:-1], dtype=np.int64) == 1
    lengths = np.where(settled, shown, observed.trial_length).repeat(counts)
    part, kept = hypotheses.decisions.of_trials(np.arange(len(lengths)), lengths)
    if isinstance(model, Model):
        evidence = step_evidence(model, part, exact)
        of_steps = evidence.log_pause + evidence.log_action
    else:
        of_steps = model.log_evidence(part)
    so_far = pd.Series(of_steps + log_going_on(part)).groupby(part.trial).cumsum(skipna=False).to_numpy()
    log_joint = hypotheses.log_prior[part.trial] + so_far
    if isinstance(model, Model) and teaches.any():
        likeliest = hypotheses.likeliest(log_joint[part.trial_starts[1:] - 1])
        model = model.having_seen(hypotheses.decisions.of_trials(likeliest[teaches])[0])
    columns = {
        "row": hypotheses.rows[kept],
        "candidate": (np.arange(len(lengths)) - hypotheses.starts[:-1].repeat(counts))[part.trial],
        "goal": np.array([goal.name for own in goals for goal in own], object)[part.trial],
        "log_prior": hypotheses.log_prior[part.trial],
        "log_joint": log_joint,
    }
    return pd.DataFrame(columns)[part.step < shown.repeat(counts)[part.trial]], model


def _learnt_tasks(model: Recogniser, decisions: Decisions) -> list[str]:
    """For each trial, its task as the model remembers it, or nothing if the model has not learnt from it."""
    trials = model.fitted.origin.trials if isinstance(model, Model) else {}
    learnt = {(person, trial.number): trial.task for person, own in trials.items() for trial in own}
    pairs = zip(decisions.trial_participant.tolist(), decisions.trial_number.tolist(), strict=True)
    return [learnt.get((decisions.person_keys[person], number), "") for person, number in pairs]


def _is_new(model: Recogniser, decisions: Decisions) -> Array:
    return np.array([not task for task in _learnt_tasks(model, decisions)])


def _person_keys(model: Model[Any], study: Study, same_people: bool) -> list[str]:
    """A person is told from a namesake by their choices and pauses alone, as the trials' tasks may not be read."""
    keys, trial_task = np.unique(_learnt_tasks(model, study.decisions), return_inverse=True)
    blind = copy.copy(study)
    blind.decisions = replace(study.decisions, task_names=[], task_keys=keys.tolist(), trial_task=trial_task)
    return model.fitted.origin.recognised(blind, same_people).person_keys
