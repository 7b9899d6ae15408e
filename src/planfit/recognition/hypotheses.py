"""Trials replayed under each goal that they may have."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.environments.base import Environment
from planfit.models.base import Model
from planfit.recognition.candidates import Goal
from planfit.studies.decisions import Decisions


class Hypotheses(NamedTuple):
    """One for each candidate goal of each observed trial, trial after trial."""

    decisions: Decisions
    """With a trial for each hypothesis."""
    rows: Array
    """For each of those decisions, the observed one that it repeats."""
    starts: Array
    """The first hypothesis of each observed trial, and then the number of hypotheses."""
    log_prior: Array
    final_position: Array

    def reached(self) -> Array:
        """For each, whether its goal holds after the last action."""
        return self.decisions.tasks.positions.is_goal(self.final_position)

    def likeliest(self, log_posterior: Array) -> Array:
        """For each finished trial, its likeliest hypothesis among those that it reached, or else among all."""
        trial = np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))
        return np.lexsort((-log_posterior, ~self.reached(), trial))[self.starts[:-1]]


def under_each_goal(
    observed: Decisions, goals: Sequence[Sequence[Goal]], tasks: Environment, model: Model[Any] | None
) -> Hypotheses:
    """Replay each observed trial's choices in the tasks of its goals, which have the same options in the same order."""
    counts = np.array([len(own) for own in goals])
    copies, rows = observed.of_trials(np.arange(len(goals)).repeat(counts))
    numbers: dict[str, int] = {}
    trial_task = np.array([numbers.setdefault(goal.task, len(numbers)) for own in goals for goal in own])
    positions, names = tasks.positions, list(numbers)
    for name in names:
        positions.cover(name)
    taken = [observed.option_names[option] for option in observed.option[observed.chosen].tolist()]
    visited, final = [], []
    for own, first, end in zip(goals, observed.trial_starts, observed.trial_starts[1:], strict=False):
        for goal in own:
            position = positions.start(goal.task)
            for action in taken[first:end]:
                visited.append(position)
                position = positions.after(positions.moves[position][action])
            final.append(position)
    keys = model.fitted.origin.task_keys(tasks, names) if model else names
    decisions = replace(
        copies, tasks=tasks, task_names=names, task_keys=keys, trial_task=trial_task, position=np.array(visited)
    )
    return Hypotheses(decisions, rows, starts_of(counts), log_priors(goals), np.array(final))


def log_priors(goals: Sequence[Sequence[Goal]]) -> Array:
    weights = [np.array([goal.weight for goal in own]) for own in goals]
    return np.log(np.concatenate([own / own.sum() for own in weights]))
