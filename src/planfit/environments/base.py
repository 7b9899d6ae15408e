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
    def domain(self) -> Source: ...

    @property
    def problems(self) -> dict[str, Source]: ...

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
        """The numbers of all options of these positions, and how many each has."""

    def position(self, number: int) -> Any:
        """The position as an object that a theory can read."""

    def read(self, log: Log) -> tuple[Decided, Mapping[str, int]]:
        """The decisions in a log, and counts of what in it was no decision."""

    def play(self, task: str) -> Play:
        """An attempt in `pddl`."""

    def follow(self, task: str) -> Attempt: ...

    def begin(self, tasks: Sequence[str], max_steps: int) -> Trials: ...

    def content(self, task: str) -> str:
        """A hash that stays the same when the task is renamed or laid out otherwise."""

    def family(self, task: str) -> str:
        """Tasks of one family are too alike for one to be held out while another is learnt from."""

    def identity(self) -> list[Any]:
        """All that searches depend on, for telling whether saved work is of the same tasks."""
