"""What studies, models and the simulator may ask of any environment."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple, Protocol

import pandas as pd

from planfit.arrays import Array
from planfit.pddl.syntax import Source
from planfit.search.positions import Positions
lazy from planfit.environments.pddl import Play, TaskSet

UNCAPPED = "uncapped_time_ms"
"""The column in which a cap on pauses keeps the times as they were logged."""


class Capability(Enum):
    """What an environment may offer and a model may need. Each value ends the sentence "It needs ..."."""

    SEARCH = "fully observed tasks, in which it can look ahead"
    LOOKOUTS = "mazes with hidden cells"
    VICTIMS = "rescue mazes"
    HIDDEN_EXIT = "mazes of the Maze Search Task"


class Log(NamedTuple):
    """Actions that have been replayed, trial after trial. Each array but `trial_starts` has a value for each action."""

    trial_tasks: Sequence[str]
    trial_starts: Array
    actions: pd.Series
    position: Array
    choice: Array
    time_ms: Array
    numbers: Callable[[str], Array | None]
    """Gives a further column of the log as numbers, or None if there is no such column."""


class Decided(NamedTuple):
    """Each array has a value for each decision."""

    row: Array
    """The action with which the decision begins."""
    position: Array
    choice: Array
    time_ms: Array


class Attempt(Protocol):
    """One trial, followed action by action."""

    @property
    def options(self) -> list[str]:
        """The actions that are legal now."""

    @property
    def solved(self) -> bool: ...

    @property
    def log(self) -> list[tuple[str, float]]:
        """Each action so far, with the time before it."""

    def act(self, action: str, time_ms: float) -> None:
        """Make a legal action, or all the actions of an option of the open decision."""

    def decided(self) -> list[tuple[int, int, int, float]]:
        """The decisions that have been made, as rows of `Decided`."""

    def open_decision(self, pause_ms: float) -> tuple[int, int, int, float] | None:
        """The one that is being made, with 0 for its choice; None if nothing is left to decide."""


class Trials(Protocol):
    """Many simulated trials, played side by side. `trials` holds indices into the tasks that they began with."""

    def open_decisions(self, trials: Array) -> tuple[Array, Array]:
        """The position at which each has to decide, or -1 if it is over, and how many steps each has made."""

    def choose(self, trials: Array, choice: Array, time_ms: Array) -> None: ...

    def log(self) -> pd.DataFrame:
        """A row for each action: `played` (the trial's index), `step`, `action` and `time_ms`."""


class Environment(Protocol):
    """A domain with its tasks. Positions and options are numbered, and the numbers last as long as the environment."""

    kind: str
    offers: frozenset[Capability]
    drawings: dict[str, str]
    """The text of each maze, for the folder `mazes`."""

    @property
    def settings(self) -> dict[str, Any]:
        """What study.toml must say for these tasks to be read again."""

    @property
    def domain(self) -> Source:
        """The domain's PDDL."""

    @property
    def problems(self) -> dict[str, Source]:
        """Each task's PDDL, by name."""

    @property
    def pddl(self) -> TaskSet:
        """The same tasks with nothing hidden, in which every action is a decision. Logs are checked against these."""

    @property
    def positions(self) -> Positions:
        """Those of `pddl`."""

    @property
    def option_names(self) -> list[str]:
        """By option number."""

    def options(self, positions: Array) -> tuple[Array, Array]:
        """The legal options of some positions.

        Args:
            positions: Position numbers, with the shape (positions,).

        Returns:
            The numbers of all their options end to end, with the shape (options,), and how many each position has, with
            the shape (positions,).
        """

    def position(self, number: int) -> Any:
        """The position as an object that a theory can read.

        Args:
            number: A position's number, as in `decisions.position`.

        Returns:
            A `Position` for PDDL tasks; in a maze, what the person knows there.
        """

    def read(self, log: Log) -> tuple[Decided, Mapping[str, int]]:
        """Find the decisions in a log.

        Args:
            log: Actions that have been replayed in `pddl`.

        Returns:
            The decisions, and counts of what in the log was no decision.
        """

    def play(self, task: str) -> Play:
        """Begin an attempt in `pddl`, to step through by hand.

        Args:
            task: The task's name.

        Returns:
            The attempt, at the task's start.
        """

    def follow(self, task: str) -> Attempt:
        """Begin to follow one trial live.

        Args:
            task: The task's name.

        Returns:
            An attempt that is told each action, and knows which decision is open.
        """

    def begin(self, tasks: Sequence[str], max_steps: int) -> Trials:
        """Begin many simulated trials.

        Args:
            tasks: The task of each trial, by name.
            max_steps: The most steps that a trial may have.

        Returns:
            The trials, to be played side by side.
        """

    def content(self, task: str) -> str:
        """Identify a task by what it says.

        Args:
            task: The task's name.

        Returns:
            A hash that stays the same when the task is renamed or laid out otherwise.
        """

    def family(self, task: str) -> str:
        """Tasks of one family are too alike for one to be held out while another is learnt from.

        Args:
            task: The task's name.

        Returns:
            A key that the tasks of one family share.
        """

    def identity(self) -> list[Any]:
        """All that searches depend on, for telling whether saved work is of the same tasks."""
