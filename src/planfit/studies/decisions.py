"""Decisions as flat arrays: the form in which every model sees a study."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from planfit.arrays import Array, ranges, starts_of
from planfit.errors import PlanfitError
from planfit.running.fingerprints import verbatim
from planfit.search.lookahead import Lookahead
from planfit.studies.taskset import TaskSet

_MEMO_SIZE = 8


def log_seconds(time_ms: Array) -> Array:
    """The log of a pause in seconds, NaN where it is unknown. A pause under 10 ms counts as 10 ms."""
    return np.log(np.maximum(time_ms, 10) / 1000)


@dataclass(frozen=True, eq=False)
class Decisions:
    """Trials in order of participant and trial number, each a run of decisions from its first step.

    The options of all decisions lie end to end; `starts` says where those of each decision begin.
    """

    tasks: TaskSet
    participant_names: list[str]
    task_names: list[str]
    trial_participant: Array
    trial_number: Array
    trial_task: Array
    trial_length: Array
    position: Array
    choice: Array
    """Which of its options each decision took, from 0. A decision still to be made holds 0, which nothing may read."""
    time_ms: Array
    covariates: dict[str, Array] = field(default_factory=dict)
    """For each decision, floats or text."""

    _PER_DECISION: ClassVar[tuple[str, ...]] = ("position", "choice", "time_ms")

    def __len__(self) -> int:
        return len(self.position)

    def __getstate__(self) -> dict[str, Any]:
        """Workers are not sent what they can quickly work out."""
        memory = {key: entry for key, entry in vars(self).get("_memo", {}).items() if entry[1]}
        return {part.name: getattr(self, part.name) for part in fields(self)} | {"_memo": memory}

    def identity(self) -> list[Any]:
        trials = [self.trial_participant, self.trial_number, self.trial_task, self.trial_length]
        names = verbatim([self.participant_names, self.task_names])
        return [self.tasks.identity(), names, trials, self.choice, self.time_ms, self.covariates]

    @cached_property
    def trial_starts(self) -> Array:
        return starts_of(self.trial_length)

    @cached_property
    def trial(self) -> Array:
        """For each decision, the index of its trial in the `trial_` arrays."""
        return np.arange(len(self.trial_length)).repeat(self.trial_length)

    @cached_property
    def step(self) -> Array:
        """Counted from 0."""
        return np.arange(len(self)) - self.trial_starts[self.trial]

    @cached_property
    def participant(self) -> Array:
        return self.trial_participant[self.trial]

    @cached_property
    def task(self) -> Array:
        return self.trial_task[self.trial]

    @property
    def task_family(self) -> Array:
        """Tasks with the same number here are held out together."""
        return self.task

    @property
    def option_names(self) -> list[str]:
        return self.tasks.positions.actions

    @cached_property
    def log_time(self) -> Array:
        return log_seconds(self.time_ms)

    @cached_property
    def _options(self) -> tuple[Array, Array]:
        return self.tasks.positions.options(self.position)

    @property
    def option(self) -> Array:
        """For each option, its number in the tables of `tasks.positions`."""
        return self._options[0]

    @property
    def option_count(self) -> Array:
        return self._options[1]

    @cached_property
    def starts(self) -> Array:
        return starts_of(self.option_count)

    @cached_property
    def owner(self) -> Array:
        """For each option, the index of its decision."""
        return np.arange(len(self)).repeat(self.option_count)

    @cached_property
    def chosen(self) -> Array:
        """For each decision, the index of the option taken."""
        return self.starts[:-1] + self.choice

    @cached_property
    def is_undo(self) -> Array:
        """For each option, whether it returns to the state of the step before."""
        positions = self.tasks.positions
        before = self.earlier(positions.state(self.position), fill=-1)
        return positions.next_state(self.option) == before[self.owner]

    @property
    def is_revisit(self) -> Array:
        """For each option, whether it leads to a state in which its trial has been."""
        positions = self.tasks.positions
        here = self.trial << 32 | positions.state(self.position)
        there = self.trial[self.owner] << 32 | positions.next_state(self.option)
        order = here.argsort(kind="stable")
        first_visit = order[np.minimum(here[order].searchsorted(there), len(here) - 1)]
        return (here[first_visit] == there) & (first_visit <= self.owner)

    def earlier(self, values: Array, fill: float) -> Array:
        """For each decision, the value of the decision before it, or `fill` at the start of a trial."""
        shifted = np.empty_like(values)
        shifted[1:] = values[:-1]
        shifted[self.trial_starts[:-1]] = fill
        return shifted

    def q_values(self, lookahead: Lookahead) -> Array:
        """For each option, its value at each depth."""
        return self.tasks.positions.q_values(lookahead, self.position)[self.option]

    def optimal(self, planner: str | None = None) -> tuple[Array, Array]:
        """Whether each option is optimal, and the steps to the goal from each decision (inf at a dead end)."""
        steps, optimal = self.tasks.oracle.steps_by(self.position, planner)[self.option].T
        return optimal == 1, np.minimum.reduceat(np.where(optimal == 1, steps, np.inf), self.starts[:-1])

    def options_of(self, decisions: Array) -> Array:
        """The indices of the options of some decisions, which are given as a mask or as indices."""
        return ranges(self.starts[:-1][decisions], self.option_count[decisions])

    def leading_to(self, wanted: Array) -> tuple[Decisions, Array]:
        """The wanted decisions with the earlier steps of their trials, and the indices that they had here."""
        if wanted[self.trial_starts[1:] - 1].all():
            return self, np.arange(len(self))
        return self.memo(("leading to", wanted.tobytes()), lambda: self._cut(wanted), travels=True)

    def _cut(self, wanted: Array) -> tuple[Decisions, Array]:
        first = self.trial_starts[:-1]
        lengths = np.maximum(np.maximum.reduceat(wanted * np.arange(1, len(self) + 1), first) - first, 0)
        kept = lengths > 0
        rows = ranges(self.trial_starts[:-1][kept], lengths[kept])
        part = replace(
            self,
            trial_participant=self.trial_participant[kept],
            trial_number=self.trial_number[kept],
            trial_task=self.trial_task[kept],
            trial_length=lengths[kept],
            **{name: getattr(self, name)[rows] for name in self._PER_DECISION},
            covariates={name: values[rows] for name, values in self.covariates.items()},
        )
        return part, rows

    def within(self, steps: int | None) -> Array:
        """Which decisions are among the first `steps` of their trial."""
        if steps is not None and steps < 1:
            raise PlanfitError("--steps must be 1 or more.")
        return self.step < (steps or np.inf)

    def memo[Value](self, key: Hashable, compute: Callable[[], Value], travels: bool = False) -> Value:
        """Share a result between the models that are fitted to one split. Only the latest few are kept.

        One that `travels` is worth sending to workers.
        """
        memory: dict[Hashable, Any] = self.__dict__.setdefault("_memo", {})
        memory[key] = memory.pop(key) if key in memory else (compute(), travels)
        if len(memory) > _MEMO_SIZE:
            del memory[next(iter(memory))]
        return memory[key][0]
