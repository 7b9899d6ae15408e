"""Decisions as flat arrays: the form in which every model sees a study."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from planfit.arrays import Array, ranges, starts_of
from planfit.environments.base import Capability, Environment
from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.running.fingerprints import verbatim
from planfit.search.lookahead import Lookahead
from planfit.studies.features import feature_rows

_MEMO_SIZE = 12
_PER_TRIAL = ("trial_participant", "trial_number", "trial_task")
_PER_DECISION = ("position", "step", "choice", "time_ms")


def log_seconds(time_ms: Array) -> Array:
    """The log of a pause in seconds, NaN where it is unknown. A pause under 10 ms counts as 10 ms."""
    return np.log(np.maximum(time_ms, 10) / 1000)


@dataclass(frozen=True, eq=False, kw_only=True)
class Decisions:
    """Trials in order of participant and trial number, each a run of decisions from its first.

    An array has a value for each trial (those named `trial_...`), for each decision, or for each option. The options
    of all decisions lie end to end: `starts` says where those of each decision begin, and `values[decisions.owner]`
    repeats a decision's value for each of its options.
    """

    tasks: Environment
    participant_names: list[str]
    task_names: list[str]
    person_keys: list[str]
    """What a fitted model knows each participant by: their id, unless it is also the id of someone else."""
    task_keys: list[str]
    """What a fitted model knows each task by: its content."""
    trial_participant: Array
    trial_number: Array
    trial_task: Array
    trial_length: Array
    position: Array
    """For each decision, the environment's number for where it was made."""
    step: Array
    """For each decision, how many actions its trial has had before it."""
    choice: Array
    """Which of its options each decision took, from 0. A decision still to be made holds 0, which nothing may read."""
    time_ms: Array
    """The pause before each decision; NaN where it is unknown."""
    covariates: dict[str, Array] = field(default_factory=dict)
    """For each decision, floats or text."""
    forgotten: Array | None = None
    """By trial, the positions before its first decision here. A simulation shows a model only the latest ones."""
    endings: pd.DataFrame | None = None
    """By trial, its `outcome` and `final_pause_ms`. Only a fit is given them, for trials that it learns to the end."""

    def __len__(self) -> int:
        return len(self.position)

    def __getstate__(self) -> dict[str, Any]:
        """Workers are not sent what they can quickly work out."""
        memory = {key: entry for key, entry in vars(self).get("_memo", {}).items() if entry[1]}
        return {part.name: getattr(self, part.name) for part in fields(self)} | {"_memo": memory}

    def identity(self) -> list[Any]:
        """All that a model can read, for telling whether saved work is of the same data."""
        trials = [self.trial_participant, self.trial_number, self.trial_task, self.trial_length]
        names = verbatim([self.participant_names, self.task_names])
        return [self.tasks.identity(), names, trials, self.step, self.choice, self.time_ms, self.covariates]

    @cached_property
    def trial_starts(self) -> Array:
        """The index of each trial's first decision, and then the number of decisions."""
        return starts_of(self.trial_length)

    @cached_property
    def trial(self) -> Array:
        """For each decision, the index of its trial in the `trial_` arrays."""
        return np.arange(len(self.trial_length)).repeat(self.trial_length)

    @cached_property
    def participant(self) -> Array:
        """For each decision, an index into `participant_names`."""
        return self.trial_participant[self.trial]

    @cached_property
    def task(self) -> Array:
        """For each decision, an index into `task_names`."""
        return self.trial_task[self.trial]

    @property
    def option_names(self) -> list[str]:
        """Indexed by `option`."""
        return self.tasks.option_names

    @cached_property
    def log_time(self) -> Array:
        """For each decision, the log of its pause in seconds."""
        return log_seconds(self.time_ms)

    @cached_property
    def _options(self) -> tuple[Array, Array]:
        return self.tasks.options(self.position)

    @property
    def option(self) -> Array:
        """For each option, the environment's number for it."""
        return self._options[0]

    @property
    def option_count(self) -> Array:
        """For each decision, how many options it has."""
        return self._options[1]

    @cached_property
    def starts(self) -> Array:
        """The index of each decision's first option, and then the number of options."""
        return starts_of(self.option_count)

    @cached_property
    def owner(self) -> Array:
        """For each option, the index of its decision."""
        return np.arange(len(self)).repeat(self.option_count)

    @cached_property
    def chosen(self) -> Array:
        """For each decision, the index of the option taken."""
        return self.starts[:-1] + self.choice

    @property
    def searchable(self) -> TaskSet:
        """The tasks, if they are fully observed."""
        if Capability.SEARCH not in self.tasks.offers:
            raise PlanfitError(f"Undoing, lookahead and optimal actions need {Capability.SEARCH.value}.")
        return self.tasks.pddl

    @cached_property
    def is_undo(self) -> Array:
        """For each option, whether it returns to the state of the step before."""
        positions = self.searchable.positions
        before = self.earlier(positions.state(self.position), fill=-1)
        return positions.next_state(self.option) == before[self.owner]

    @cached_property
    def is_revisit(self) -> Array:
        """For each option, whether it leads to a state in which its trial has been."""
        positions = self.searchable.positions
        trial, next_state = self.trial[self.owner], positions.next_state(self.option)
        here, there = self.trial << 32 | positions.state(self.position), trial << 32 | next_state
        order = here.argsort(kind="stable")
        first_visit = order[np.minimum(here[order].searchsorted(there), len(here) - 1)]
        found = (here[first_visit] == there) & (first_visit <= self.owner)
        if self.forgotten is not None:
            found |= (positions.state(self.forgotten).astype(np.int32)[trial] == next_state[:, None]).any(axis=1)
        return found

    def earlier(self, values: Array, fill: float) -> Array:
        """Shift values one decision on, within each trial.

        Args:
            values: One for each decision, with the shape (decisions,).
            fill: What the first decision of a trial gets.

        Returns:
            For each decision, the value of the one before it.
        """
        shifted = np.empty_like(values)
        shifted[1:] = values[:-1]
        shifted[self.trial_starts[:-1]] = fill
        return shifted

    def q_values(self, lookahead: Lookahead) -> Array:
        """Value every option by looking ahead.

        Args:
            lookahead: The search.

        Returns:
            The value at each depth from 1, with the shape (options, `lookahead.depth`).
        """
        return self.searchable.positions.q_values(lookahead, self.position).take(self.option, axis=0)

    def optimal(self, planner: str | None = None) -> tuple[Array, Array]:
        """Find the optimal options.

        Args:
            planner: Where optimal actions come from; by default the state graph.

        Returns:
            Whether each option is optimal, with the shape (options,), and the steps to the goal, with the shape
            (decisions,), which are inf at a dead end.
        """

        def compute() -> tuple[Array, Array]:
            steps, optimal = self.searchable.oracle.steps_by(self.position, planner).take(self.option, axis=0).T
            found = optimal == 1, np.minimum.reduceat(np.where(optimal == 1, steps, np.inf), self.starts[:-1])
            for values in found:
                values.flags.writeable = False
            return found

        return self.memo(("optimal", planner), compute)

    def feature(self, compute: Callable[..., ArrayLike], *arguments: Hashable) -> Array:
        """A feature of your own for each option, worked out once for each position and then remembered.

        Args:
            compute: Takes a position and the arguments, and gives a number, or a row of numbers, for each of its
                options in order. The position is a `Position`, or in a maze a junction with its `options` and `ways`.
                It must read nothing else that may change.
            arguments: Further plain values for `compute`, such as a depth.

        Returns:
            An array with the shape (options,) or (options, columns).
        """
        return feature_rows(self, compute, arguments)

    def options_of(self, decisions: Array) -> Array:
        """Find the options of some decisions.

        Args:
            decisions: A mask with the shape (decisions,), or indices.

        Returns:
            Indices into any array that has a value for each option.
        """
        return ranges(self.starts[:-1][decisions], self.option_count[decisions])

    def leading_to(self, wanted: Array) -> tuple[Decisions, Array]:
        """Cut off what comes after the wanted decisions.

        Args:
            wanted: A mask with the shape (decisions,).

        Returns:
            The wanted decisions with the earlier steps of their trials, and the indices that they had here.
        """
        if wanted[self.trial_starts[1:] - 1].all():
            return self, np.arange(len(self))

        def cut() -> tuple[Decisions, Array]:
            first = self.trial_starts[:-1]
            lengths = np.maximum(np.maximum.reduceat(wanted * np.arange(1, len(self) + 1), first) - first, 0)
            return self.of_trials(np.flatnonzero(lengths), lengths[lengths > 0])

        return self.memo(("leading to", wanted.tobytes()), cut, travels=True)

    def of_trials(self, trials: Array, lengths: Array | None = None) -> tuple[Decisions, Array]:
        """Keep some trials.

        Args:
            trials: Their indices.
            lengths: How many of its first decisions each keeps; by default all.

        Returns:
            Those decisions, and the indices that they had here.
        """
        lengths = self.trial_length[trials] if lengths is None else lengths
        rows = ranges(self.trial_starts[trials], lengths)
        parts: dict[str, Any] = {name: getattr(self, name)[trials] for name in _PER_TRIAL}
        parts |= {name: getattr(self, name)[rows] for name in _PER_DECISION}
        parts["forgotten"] = None if self.forgotten is None else self.forgotten[trials]
        if self.endings is not None:
            whole = pd.Series(lengths == self.trial_length[trials])
            parts["endings"] = self.endings.iloc[trials].reset_index(drop=True).where(whole, axis=0)
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        return replace(self, trial_length=lengths, covariates=covariates, **parts), rows

    @cached_property
    def task_rank(self) -> Array:
        """For each task, a number that no renaming changes. Tasks with the same content share one."""
        return np.unique(self.task_keys, return_inverse=True)[1]

    @cached_property
    def participant_rank(self) -> Array:
        """For each participant, a number that no renaming changes.

        People are in the order of the tasks that they were given, and if those are the same, of what they did first.
        """
        people = np.arange(len(self.participant_names) + 1)
        trials = self.trial_participant.searchsorted(people)
        rows = self.trial_starts[trials]
        given = np.column_stack((self.task_rank[self.trial_task], self.trial_number)).astype(">i8")
        done = np.column_stack((np.nan_to_num(self.time_ms, nan=-1), self.choice))

        def record(person: int) -> tuple[bytes, bytes, str]:
            own, covariates = slice(*rows[person : person + 2]), self.covariates.values()
            first = str([values[own][:1] for values in covariates])
            return given[slice(*trials[person : person + 2])].tobytes(), done[own].tobytes(), first

        return np.argsort(sorted(people[:-1], key=record))

    def in_rank_order(self) -> tuple[Decisions, Array]:
        """With people and tasks in the order of their ranks, so that no name can change a fit."""
        people, tasks = self.participant_rank.argsort(), self.task_rank.argsort(kind="stable")
        part, rows = self.of_trials(self.participant_rank[self.trial_participant].argsort(kind="stable"))
        return replace(
            part,
            participant_names=[self.participant_names[person] for person in people],
            person_keys=[self.person_keys[person] for person in people],
            task_names=[self.task_names[task] for task in tasks],
            task_keys=[self.task_keys[task] for task in tasks],
            trial_participant=self.participant_rank[part.trial_participant],
            trial_task=tasks.argsort()[part.trial_task],
        ), rows

    def within(self, steps: int | None) -> Array:
        """Find the decisions that are early in their trial.

        Args:
            steps: How many of a trial's first steps count; None for all.

        Returns:
            A mask with the shape (decisions,).
        """
        if steps is not None and steps < 1:
            raise PlanfitError("`steps` must be 1 or more.")
        return self.step < (steps or np.inf)

    def memo[Value](self, key: Hashable, compute: Callable[[], Value], travels: bool = False) -> Value:
        """Share a result between the models that are fitted to one split. Only the latest few are kept.

        Args:
            key: Tells this result from others.
            compute: Is called if the result is not there.
            travels: The result is worth sending to workers.

        Returns:
            What `compute` gave.
        """
        memory: dict[Hashable, Any] = self.__dict__.setdefault("_memo", {})
        memory[key] = memory.pop(key) if key in memory else (compute(), travels)
        if len(memory) > _MEMO_SIZE:
            del memory[next(iter(memory))]
        return memory[key][0]
