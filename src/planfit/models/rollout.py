"""Plays all the trials of a design side by side, one step at a time."""

import itertools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array, starts_of
from planfit.errors import PlanfitError, TooLargeError
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
from planfit.studies.taskset import TaskSet
from planfit.wording import counted

MAX_STEPS = 100
MAX_TRIALS = 500_000


@dataclass(frozen=True)
class Design:
    """Who plays what: `trials` has the columns participant, trial and task, and one for each covariate."""

    tasks: TaskSet
    trials: pd.DataFrame
    covariates: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, study: Study) -> Design:
        """The people, tasks and covariates of a study, without what anyone did."""
        actions = study.replayed
        covariates = {name: values[actions.trial_starts[:-1]] for name, values in actions.covariates.items()}
        for name, values in covariates.items():
            if name != "step" and not pd.Series(values[actions.trial]).equals(pd.Series(actions.covariates[name])):
                note(f"The covariate '{name}' changes within trials. A simulated trial keeps its first value.")
        trials = study.trials[["participant", "trial", "task"]]
        own = {name: values for name, values in covariates.items() if name not in ("trial", "step")}
        return cls(study.tasks, trials.assign(**own), list(covariates))

    @classmethod
    def random(
        cls, tasks: TaskSet, participants: int, trials: int, seed: int = 0, besides: Collection[str] = ()
    ) -> Design:
        """New people, each of whom plays tasks in an order of their own and repeats none before having played all.

        None of them is given a name among `besides`.
        """
        if participants < 1 or trials < 1:
            raise PlanfitError("A design needs at least one participant and one trial.")
        if participants * trials > MAX_TRIALS:
            raise TooLargeError(f"The design passes the limit of {MAX_TRIALS:,} trials. Use fewer people or trials.")
        rng = np.random.default_rng(seed)
        names = sorted(tasks.problems)
        taken = {name.rpartition("-")[0] for name in besides}
        prefix = next(word for n in itertools.count(1) if (word := f"simulated{n if n > 1 else ''}") not in taken)
        rounds = -(-trials // len(names))
        rows = [
            (f"{prefix}-{person:0{len(str(participants))}}", number, task)
            for person in range(1, participants + 1)
            for number, task in enumerate(np.concatenate([rng.permutation(names) for _ in range(rounds)])[:trials], 1)
        ]
        return cls(tasks, pd.DataFrame(rows, columns=["participant", "trial", "task"]).astype({"task": str}))

    @classmethod
    def like(
        cls, study: Study, participants: int | None, trials: int | None, seed: int = 0, besides: Collection[str] = ()
    ) -> Design:
        """New people on a study's tasks. Each has the covariates of one real person, trial by trial."""
        real = cls.of(study)
        played = np.bincount(study.replayed.trial_participant)
        participants, trials = participants or len(played), trials or round(played.mean())
        design = cls.random(study.tasks, participants, trials, seed, [*besides, *study.replayed.participant_names])
        rng = np.random.default_rng([seed, 1])
        donor = np.resize(rng.permutation(len(played)), participants).repeat(trials)
        rows = starts_of(played)[donor] + (design.trials["trial"].to_numpy() - 1) % played[donor]
        borrowed = {
            name: real.trials[name].to_numpy()[rows] for name in real.covariates if name not in ("trial", "step")
        }
        return cls(study.tasks, design.trials.assign(**borrowed), real.covariates)

    def ordered(self) -> pd.DataFrame:
        if unknown := sorted(set(self.trials["task"]) - set(self.tasks.problems)):
            raise PlanfitError(f"The design has the task '{unknown[0]}', which is not among the problems.")
        return self.trials.astype({"participant": str}).sort_values(["participant", "trial"], ignore_index=True)


class Move(NamedTuple):
    choice: Array
    time_ms: Array
    hidden: Mapping[str, Array] = {}
    """Truths that only a simulation knows. They become further columns."""


Player = Callable[[Decisions, Array, np.random.Generator], Move]
"""Is given the unfinished trials and the mask of their last decisions, which it makes."""


@dataclass(frozen=True, eq=False)
class _Latest(Decisions):
    """Only the latest steps of each trial, so that a step costs the same however many came before it."""

    forgotten: int = field(kw_only=True)
    visited: Array = field(kw_only=True)
    """By trial, every state so far."""

    @property
    def step(self) -> Array:
        return np.tile(self.forgotten + np.arange(self.trial_length[0]), len(self.trial_length))

    @property
    def is_revisit(self) -> Array:
        """Known for the last step alone."""
        options, found = self.options_of(self.trial_starts[1:] - 1), np.zeros(len(self.option), bool)
        there = self.tasks.positions.next_state(self.option[options]).astype(np.int32)
        found[options] = (self.visited[self.trial[self.owner[options]]] == there[:, None]).any(axis=1)
        return found


def roll_out(design: Design, player: Player, seed: int, max_steps: int, title: str, memory: int | None = None) -> Study:
    """A trial ends at the goal, where no action is legal, or after `max_steps`.

    The player is shown the last `memory` steps, the one to be made included; by default all.
    """
    trials = design.ordered()
    positions = design.tasks.positions
    participant, participant_names = pd.factorize(trials["participant"])
    task, task_names = pd.factorize(trials["task"], sort=True)
    for name in task_names:
        positions.cover(name)
    rng = np.random.default_rng(seed)
    active = np.arange(len(trials))
    path = np.array([positions.start(name) for name in task_names])[task, None]
    choices, times = np.zeros(path.shape, np.int64), np.full(path.shape, np.nan)
    visited = np.empty((len(trials), 0), np.int32)
    played = []
    for step in range(1, max_steps + 1):
        goes_on = ~positions.is_goal(path[:, -1]) & (positions.options(path[:, -1])[1] > 0)
        shown = min(step, memory or step)
        path, choices, times = (part[goes_on, -shown:] for part in (path, choices, times))
        if not len(active := active[goes_on]):
            break
        visited = np.column_stack((visited[goes_on], positions.state(path[:, -1]).astype(np.int32)))
        fields: list[Any] = [
            *(design.tasks, list(participant_names), list(task_names)),
            *(participant[active], trials["trial"].to_numpy()[active], task[active], np.full(len(active), shown)),
            *(path.ravel(), choices.ravel(), times.flatten()),
            {name: np.repeat(trials[name].to_numpy()[active], shown) for name in design.covariates if name != "step"},
        ]
        decisions = _Latest(*fields, forgotten=step - shown, visited=visited) if shown < step else Decisions(*fields)
        if "step" in design.covariates:
            decisions.covariates["step"] = decisions.step + 1.0
        last = decisions.step == step - 1
        move = player(decisions, last, rng)
        choices[:, -1], times[:, -1] = move.choice, move.time_ms
        taken, inverse = np.unique(decisions.option[decisions.starts[:-1][last] + move.choice], return_inverse=True)
        actions = np.array([positions.actions[option] for option in taken], object)[inverse]
        played.append(trials.iloc[active].assign(step=step, action=actions, time_ms=move.time_ms, **move.hidden))
        path = np.column_stack((path, np.array([positions.after(option) for option in taken])[inverse]))
        choices = np.pad(choices, ((0, 0), (0, 1)))
        times = np.pad(times, ((0, 0), (0, 1)), constant_values=np.nan)
    if not played:
        raise PlanfitError("There is nothing to play: every task starts at its goal or has no legal action.")
    if idle := len(trials) - len(played[0]):
        note(f"There is no step in {counted(idle, 'simulated trial')}, whose task starts at its goal or has no action.")
    settings = {"title": title, "simulated": True, "covariates": design.covariates}
    return Study(design.tasks, pd.concat(played, ignore_index=True), settings=settings)


def sample_options(probabilities: Array, counts: Array, rng: np.random.Generator) -> Array:
    """Draw one option from each run of probabilities, and return its index within the run."""
    first = starts_of(counts)[:-1]
    cumulative = np.cumsum(probabilities)
    drawn = np.searchsorted(cumulative, (cumulative - probabilities)[first] + rng.random(len(counts)), side="right")
    return np.clip(drawn - first, 0, counts - 1)
