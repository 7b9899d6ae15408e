"""People who searched Minecraft mazes for victims, from the `gridworld` folder of the RITA project.

The names of the runs' files hold players' first names. Only the number is taken, and no message quotes such a file's
name or text.
"""

import math
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from planfit.environments.kinds import RESCUE
from planfit.errors import PlanfitError
from planfit.files import read_json, read_text
from planfit.importers.positions import GridMove, GridPath, Point, middle
from planfit.puzzles.grid import Cell, cell_name, connected
from planfit.puzzles.rescue import CRITICAL, DOOR, HIDDEN, MAX_WORTH, OPEN, START, VICTIM, WALL, RescueMaze, parse_maze
from planfit.puzzles.rescue_pddl import rescue_domain, rescue_problem
from planfit.studies.folder import SET_ASIDE, StudyFiles
from planfit.wording import counted

SOURCE = "https://github.com/dollabs/rita-asi"
TIME_LIMIT = 600
"""Seconds. The files give none, and no run reaches this."""

_GRIDWORLD, _RUNS = "Code/genesis-components/tom-minecraft/gridworld", "trajectories/24by24/_done"
_SIGNS = {"": OPEN, "G": OPEN, "W": WALL, "D": DOOR, "S": START, "V": VICTIM, "VV": CRITICAL}
_TOTALS = {VICTIM: "reward_v", CRITICAL: "reward_vv"}
_SIZE = 24
_REACH = 4.5  # cells
_DAY = 24 * 3600
_BELIEFS = {"step_time": 0.75, "k": 5, "expected_victims": 8, "r": 0.1}
"""Rewards go by the cell, and these rooms have ten times the cells of the rescue paper's: hence r."""
_COLUMNS = ["participant", "trial", "task", "step", "action", "time_ms", "clock_ms", "filled_in"]


class _Sample(NamedTuple):
    point: Point
    time_of_day: int
    saved: Counter[str]
    """So far, by the victims' sign."""


class _Run(NamedTuple):
    maze: str
    samples: list[_Sample]


class _MisfitError(Exception):
    """A run that cannot have happened in its maze."""


def read_minecraft_rescue(source: Path, worth: int = 1) -> StudyFiles:
    """Read a clone of the source, or its gridworld folder. A victim `VV` is `worth` so many victims `V`."""
    if not isinstance(worth, int) or not 1 <= worth <= MAX_WORTH:
        raise PlanfitError(f"`worth` is {worth}. Give a whole number from 1 to {MAX_WORTH:,}.")
    folder = source / _GRIDWORLD if (source / _GRIDWORLD).is_dir() else source
    players = _read_players(folder)
    names = sorted({run.maze for runs in players.values() for run in runs})
    mazes = {name: _read_map(folder / "maps" / f"{name}.csv", worth) for name in names}
    steps, trials, aside, samples = [], [], [], Counter[str]()
    for player, runs in players.items():
        for number, run in enumerate(_in_order_played(runs), start=1):
            ids = (str(player), number, run.maze)
            try:
                walk = _Walk(mazes[run.maze], run.samples)
            except _MisfitError as error:
                aside.append((*ids, str(error)))
                samples["samples of runs set aside"] += len(run.samples)
                continue
            steps += [(*ids, step, *row) for step, row in enumerate(walk.rows, start=1)]
            trials.append((*ids, "" if walk.unsaved else "solved"))
            samples += walk.path.samples
    if not steps:
        raise PlanfitError(f"No run fits its maze: in one, {aside[0][-1]}. Check that maps/ is the source's.")
    return StudyFiles(
        rescue_domain(worth=True),
        {name: rescue_problem(name, maze) for name, maze in mazes.items()},
        pd.DataFrame(steps, columns=_COLUMNS),
        pd.DataFrame(trials, columns=["participant", "trial", "task", "outcome"]),
        settings={"title": "Search and rescue in Minecraft", "source": SOURCE, "simulated": False, "kind": RESCUE}
        | _BELIEFS
        | {"source_rows": dict(samples.most_common())},
        drawings={name: maze.text() for name, maze in mazes.items()},
        set_aside=pd.DataFrame(aside, columns=SET_ASIDE),
    )


def _read_players(folder: Path) -> dict[int, list[_Run]]:
    files = [file for file in (folder / _RUNS).glob("*.json", case_sensitive=False) if not file.name.startswith(".")]
    if not files:
        raise PlanfitError(f"The source has no runs in {_RUNS}. Give a clone of {SOURCE}, or its {_GRIDWORLD}.")
    found = {file: re.search(r"player[ _]?(\d{1,9}).*(test\d{1,9})", file.stem.lower()) for file in sorted(files)}
    if unnamed := sum(match is None for match in found.values()):
        raise PlanfitError(
            f"{_RUNS} has {counted(unnamed, 'file')} whose name lacks a player's number or a maze's. "
            "Name each as in _player3_test1.json, or move it away."
        )
    players: dict[int, list[_Run]] = {}
    for file, match in found.items():
        assert match
        players.setdefault(int(match[1]), []).append(_read_run(file, f"player {int(match[1])}", match[2]))
    return dict(sorted(players.items()))


def _read_run(file: Path, player: str, maze: str) -> _Run:
    try:
        run = read_json(file, "")
        samples = [_sample(run["steps"][key]) for key in sorted(run["steps"], key=int)]
        played = re.fullmatch(r"(test\d{1,9})\.csv", run["map"])
    except PlanfitError, AttributeError, LookupError, OverflowError, TypeError, ValueError:
        samples, played = [], None
    if not (samples and played):  # outside the handler, so that no traceback shows the file's name either
        raise PlanfitError(
            f"The run of {player} in {maze} cannot be read. It must be JSON with a map, and with steps that each have "
            f"x, z and time. Restore that file in {_RUNS}, or move it away."
        )
    return _Run(played[1], samples)


def _sample(fields: dict) -> _Sample:
    point = float(fields["z"]), float(fields["x"])
    clock = re.search(r"T(\d\d)(\d\d)(\d)", fields["time"])  # hours, minutes and tens of seconds
    if not (clock and all(map(math.isfinite, point))):
        raise ValueError
    # One run lacks the marks new_v and new_vv, but all have these running totals.
    saved = Counter({sign: int(fields.get(total, 0)) for sign, total in _TOTALS.items()})
    return _Sample(point, 3600 * int(clock[1]) + 60 * int(clock[2]) + 10 * int(clock[3]), saved)


def _in_order_played(runs: list[_Run]) -> list[_Run]:
    """There are no dates and a session may pass midnight, so it is taken to begin after the longest break."""
    runs = sorted(runs, key=lambda run: (run.samples[0].time_of_day, run.maze))
    starts = [run.samples[0].time_of_day for run in runs]
    first = max(range(len(runs)), key=lambda number: (starts[number] - starts[number - 1]) % _DAY)
    return runs[first:] + runs[:first]


def _read_map(path: Path, worth: int) -> RescueMaze:
    """What lies behind a door is hidden. In the hall round the start, only a victim's own cell is."""
    rows = [re.split("[,;\t]", line) for line in read_text(path).split("\n") if line.strip(" ")]
    signs: dict[Cell, str] = {}
    for row, words in enumerate(rows, start=1):
        for column, word in enumerate(words, start=1):
            if (sign := _SIGNS.get(word.strip(' "').upper())) is None:
                raise PlanfitError(
                    f"{path}, row {row}, column {column}: '{word[:20]}' is not W, D, G, V, VV, S or empty. Correct it."
                )
            signs[row, column] = sign
    if len(rows) != _SIZE or any(len(words) != _SIZE for words in rows):  # an empty row or column would be floor
        raise PlanfitError(
            f"{path} must have {_SIZE} rows of {_SIZE} cells. Remove any that were added, or restore it."
        )
    between_doors = {cell for cell, sign in signs.items() if sign not in (WALL, DOOR)}
    hall = {cell for start in signs if signs[start] == START for cell in connected(start, between_doors)}
    signs |= {cell: HIDDEN for cell in between_doors - hall if signs[cell] == OPEN}
    drawing = ["".join(signs[row, column + 1] for column in range(len(words))) for row, words in enumerate(rows, 1)]
    return parse_maze("\n".join([*drawing, f"time: {TIME_LIMIT}", f"worth: {worth}"]), str(path))


class _Walk:
    """A run as `rows` of action, time_ms, clock_ms and filled_in."""

    def __init__(self, maze: RescueMaze, samples: list[_Sample]) -> None:
        self.path = GridPath(maze.floor, maze.start)
        self.unsaved = {cell: sign for sign in _TOTALS for cell in maze.marked(sign)}
        self.rows: list[tuple[str, float, int, bool]] = []
        rooms = [f"room{number}" for number in range(1, len(maze.rooms) + 1)]
        self._room_of = {cell: room for room, cells in zip(rooms, maze.rooms, strict=True) for cell in cells}
        self._unseen = dict(zip(rooms, map(set, maze.lookouts()), strict=True))
        self._clock_ms = 0
        self._explore(maze.start, False)
        saved = Counter[str]()
        for sample in samples:
            if not self.unsaved:
                self.path.samples["samples after all were saved"] += 1
                continue
            self._clock_ms = 1000 * ((sample.time_of_day - samples[0].time_of_day) % _DAY)
            self._move(self.path.follow(sample.point))
            for sign in (sample.saved - saved).elements():
                self._rescue(sign, sample.point)
            saved |= sample.saved
        if not any(row[0].startswith("(move ") for row in self.rows):
            raise _MisfitError("the player never left the start")

    def _rescue(self, sign: str, point: Point) -> None:
        """Players reach for a victim from a few cells away, but the task has them walk there."""
        in_reach = [
            cell for cell, own in self.unsaved.items() if own == sign and math.dist(middle(cell), point) <= _REACH
        ]
        if not in_reach:
            raise _MisfitError("a rescue has no victim within reach")
        victim = min(in_reach, key=self.path.steps_to)
        self._move(self.path.visit(victim))
        self._add(f"(rescue {cell_name(victim)} {self._room_of[victim]})", False)
        del self.unsaved[victim]

    def _move(self, moves: list[GridMove]) -> None:
        for direction, origin, to, filled_in in moves:
            self._add(f"(move {direction} {cell_name(origin)} {cell_name(to)})", filled_in)
            self._explore(to, filled_in)

    def _explore(self, cell: Cell, filled_in: bool) -> None:
        for room in [room for room, lookouts in self._unseen.items() if cell in lookouts]:
            del self._unseen[room]
            self._add(f"(explore {cell_name(cell)} {room})", filled_in)

    def _add(self, action: str, filled_in: bool) -> None:
        self.rows.append((action, math.nan, self._clock_ms, filled_in))
