"""One agent's run through one maze. It replans after every observation."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.progress import stage
from planfit.rescue.agents import RescueAgent
from planfit.rescue.settings import RescueSettings
from planfit.rescue.values import LOOK_AGAIN, RESCUE, SKIP, Option
from planfit.rescue.world import RescueTask, Situation

_OPTION_COLUMNS = ["leg", "clock", "kind", "rooms", "cell", "steps", "allowed", "value", "probability", "chosen"]
_LEG_COLUMNS = ["leg", "kind", "rooms", "from", "to", "moves", "start", "end", "value", "found", "saved"]


class Leg(NamedTuple):
    before: Situation
    options: list[Option]
    probabilities: list[float]
    choice: Option
    moments: list[Situation]
    """The situation after each move, and after a rescue or a skip. A new room or the timeout cuts a leg short."""

    @property
    def after(self) -> Situation:
        return self.moments[-1] if self.moments else self.before

    @property
    def cells(self) -> list[str]:
        """The cell where it began, and each cell entered."""
        return list(dict.fromkeys(moment.cell for moment in [self.before, *self.moments]))


@dataclass(frozen=True, eq=False)
class Episode:
    """One run of an agent through a maze, from `plan_rescue`.

    Attributes:
        task: The maze.
        settings: The agent.
        timeout: The seconds that it had.
        first: What it knew at the start.
        first_options: The options of its first decision.
        legs: Each choice, with the cells that were walked and the situations before and after.
        actions: Ground actions that replay in the PDDL. An instant rescue is not one, and is left out.
    """

    task: RescueTask
    settings: RescueSettings
    timeout: float
    first: Situation
    first_options: list[Option]
    legs: list[Leg]
    actions: list[str]

    @property
    def last(self) -> Situation:
        """What the agent knew at the end."""
        return self.legs[-1].after if self.legs else self.first

    @property
    def room_order(self) -> list[str]:
        """The rooms, in the order in which they were seen."""
        return [action[1:-1].split()[2] for action in self.actions if action.startswith("(explore ")]

    @property
    def path(self) -> list[str]:
        """The cells that were walked, from the start."""
        return [self.first.cell, *(cell for leg in self.legs for cell in leg.cells[1:])]

    def summary(self) -> dict[str, Any]:
        """`value` is the agent's own value of its first choice."""
        return {
            "saved": len(self.last.saved),
            "found": len(self.last.found),
            "victims": len(self.task.victims),
            "rooms_seen": len(self.last.seen),
            "rooms": len(self.task.layout.sizes),
            "moves": len(self.path) - 1,
            "looks_again": sum(
                leg.choice.kind == LOOK_AGAIN and leg.after.cell == leg.choice.cell for leg in self.legs
            ),
            "seconds": round(self.last.clock, 6),
            "value": self.legs[0].choice.value if self.legs else 0.0,
            "room_order": " ".join(self.room_order),
            "path": " ".join(self.path),
        }

    def leg_table(self) -> pd.DataFrame:
        """A row for each leg: its kind, cells, times and value, and the victims found and saved."""
        rows = [
            (
                *(number, leg.choice.kind, " ".join(leg.choice.rooms), leg.before.cell, leg.after.cell),
                *(len(leg.cells) - 1, leg.before.clock, leg.after.clock, leg.choice.value),
                " ".join(sorted(leg.after.found - leg.before.found)),
                " ".join(leg.after.saved - leg.before.saved),
            )
            for number, leg in enumerate(self.legs, start=1)
        ]
        return pd.DataFrame(rows, columns=_LEG_COLUMNS).round({"start": 6, "end": 6})

    def option_table(self) -> pd.DataFrame:
        """A row for every option of every leg; if the agent could not set out, the options that it had."""
        decisions = [(leg.before, leg.options, leg.probabilities, leg.choice) for leg in self.legs]
        stuck = [(self.first, self.first_options, [0.0] * len(self.first_options), None)]
        rows = [
            (number, round(before.clock, 6), option.kind, " ".join(option.rooms), *option[2:], chance, option is choice)
            for number, (before, options, probabilities, choice) in enumerate(decisions or stuck, start=1)
            for option, chance in zip(options, probabilities, strict=True)
        ]
        return pd.DataFrame(rows, columns=_OPTION_COLUMNS)


@stage("Planning")
def plan_rescue(task: RescueTask, settings: RescueSettings | None = None, seed: int = 0) -> Episode:
    """Run an agent until all victims are saved, the time is up, or it has no option left.

    Args:
        task: From `load_rescue`.
        settings: The agent; by default the preset `consistent`.
        seed: The seed of all randomness.

    Returns:
        What it did.
    """
    settings = settings or RescueSettings()
    run = _Run(task, settings)
    agent, random = RescueAgent(task.layout, settings, run.timeout), np.random.default_rng(seed)
    first, legs = run.now, []
    first_options = options = agent.options(first)
    while run.timeout and (probabilities := agent.probabilities(options)).any():
        before, choice = run.now, options[random.choice(len(options), p=probabilities)]
        legs.append(Leg(before, options, probabilities.tolist(), choice, run.follow(choice, agent)))
        if run.timed_out or len(run.now.saved) == len(task.victims):
            break
        options = agent.options(run.now)
    return Episode(task, settings, run.timeout, first, first_options, legs, run.actions)


class _Run:
    """The world's side of an episode: it moves the agent, runs the clock and shows what comes into view."""

    def __init__(self, task: RescueTask, settings: RescueSettings) -> None:
        self._task, self._settings = task, settings
        self.timeout = task.timeout(settings.timeout)
        self.timed_out = False
        self.actions: list[str] = []
        self.now = Situation(task.start)
        self._steps = 0
        self._look()

    def follow(self, option: Option, agent: RescueAgent) -> list[Situation]:
        instant = option.kind == RESCUE and self._settings.instant_rescue
        moments: list[Situation] = []
        for cell in [] if instant else agent.route(self.now, option):
            if not self._spend(1):
                return moments
            sight = self._task.layout.sight
            heading = sight.moves[sight.cell_number[self.now.cell]][sight.cell_number[cell]]
            self.actions.append(f"(move {heading} {self.now.cell} {cell})")
            self.now = replace(self.now, cell=cell, heading=heading)
            saw_more = self._look()
            moments.append(self.now)
            if saw_more:
                return moments
        if option.kind == RESCUE:
            if not instant:
                if not self._spend(self._settings.k):
                    return moments
                self.actions.append(f"(rescue {option.cell} {option.rooms[0]})")
            self.now = replace(self.now, saved=self.now.saved | {option.cell})
        if option.kind in (RESCUE, SKIP):
            self.now = replace(self.now, waiting=self.now.waiting[1:])
            moments.append(self.now)
        return moments

    def _spend(self, steps: int) -> bool:
        self.timed_out = self._steps + steps > self._settings.steps_in(self.timeout)
        if not self.timed_out:
            self._steps += steps
            self.now = replace(self.now, clock=self._steps * self._settings.step_time)
        return not self.timed_out

    def _look(self) -> bool:
        before, self.now = self.now, self._task.observe(self.now)
        rooms = [room for room in self._task.layout.in_view(before.cell) if room not in before.seen]
        self.actions += [f"(explore {before.cell} {room})" for room in rooms]
        return bool(rooms)
