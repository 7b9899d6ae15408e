"""Imports Sokoban key presses: a folder with `levels.json` and `keys.csv`.

A trial runs from the key that shows the board to the solving push, a restart or giving up. Its clock starts when the
board appears, and a key that changes nothing leaves it running.
"""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from planfit.errors import PlanfitError
from planfit.files import read_text
from planfit.progress import note
from planfit.puzzles.sokoban import DIRECTIONS, Level, direction_of, parse_level, sokoban_domain, sokoban_problems
from planfit.studies.folder import StudyFiles
from planfit.studies.tables import read_table
from planfit.studies.taskset import Play, TaskSet

_SIGN_OF_CODE = {8: "#", 4: " ", 3: " ", 1: "$", 2: "*", 7: ".", 5: "@", 6: "+"}
_OUTCOME_OF_KEY = {"reset": "restarted", "give_up": "gave-up"}
_KEYS = [*DIRECTIONS, "space", *_OUTCOME_OF_KEY]


class _Key(NamedTuple):
    person: str
    order: float
    step: float
    level: str
    t_ms: float
    key: str
    effect: str
    place: str


@dataclass
class _Trial:
    play: Play
    clock: float
    """When the board last changed."""
    steps: list[tuple[str, float]] = field(default_factory=list)
    outcome: str = ""
    final_pause_ms: float = math.nan


class _Game:
    """One level, played by the rules of its grounded task."""

    def __init__(self, tasks: TaskSet, level: str) -> None:
        self._tasks, self._level = tasks, level

    def replay(self, keys: list[_Key]) -> list[_Trial]:
        """One person's attempts at this level."""
        trials: list[_Trial] = []
        for previous, key in zip([keys[0], *keys], keys, strict=False):
            if key.t_ms < previous.t_ms:
                raise PlanfitError(f"{key.place}: t_ms runs backwards. It must be cumulative within a level.")
            if (effect := self._press(key, trials)) != key.effect:
                raise PlanfitError(
                    f"{key.place}: the effect is '{key.effect}', but replaying '{key.key}' on level {key.level} gives "
                    f"'{effect}'. Check that no row is missing and that levels.json holds the level that was played."
                )
        return trials

    def _press(self, key: _Key, trials: list[_Trial]) -> str:
        if key.key == "space" and (not trials or trials[-1].outcome == "restarted"):
            trials.append(_Trial(self._tasks.play(self._level), key.t_ms))
            return "show"
        if key.key == "space" or not trials or trials[-1].outcome:
            return "ignored"
        trial = trials[-1]
        if key.key in _OUTCOME_OF_KEY:
            trial.outcome, trial.final_pause_ms = _OUTCOME_OF_KEY[key.key], key.t_ms - trial.clock
            return key.key
        for action in trial.play.options:
            if direction_of(action) == key.key:
                trial.steps.append((action, key.t_ms - trial.clock))
                trial.play.act(action)
                trial.clock = key.t_ms
                if trial.play.solved:
                    trial.outcome = "solved"
                return "push" if action.startswith("(push ") else "walk"
        return "blocked"


def read_sokoban_keys(source: Path) -> StudyFiles:
    domain, problems = sokoban_domain(), sokoban_problems(_read_maps(source / "levels.json"))
    tasks = TaskSet.from_texts(domain, problems)
    games = {name: _Game(tasks, name) for name in problems}
    keys = sorted(_read_keys(source / "keys.csv", set(games)))
    steps, trials = [], []
    played: Counter[str] = Counter()
    for (person, _, level), visit in groupby(keys, lambda key: (key.person, key.order, key.level)):
        for attempt, trial in enumerate(games[level].replay(list(visit)), start=1):
            played[person] += 1
            ids = (person, played[person], level)
            steps += [(*ids, number, *step, attempt) for number, step in enumerate(trial.steps, start=1)]
            trials.append((*ids, trial.outcome, trial.final_pause_ms))
    count = Counter(key.effect for key in keys)
    note(
        f"Of {len(keys):,} key presses, {len(steps):,} are actions, {count['show']:,} show the board and start a "
        f"trial's clock, {count['reset']:,} restart and {count['give_up']:,} give up. The other "
        f"{count['blocked'] + count['ignored']:,} change nothing ({count['blocked']:,} blocked, {count['ignored']:,} "
        "ignored); within a trial, their time joins the next action's or the final pause."
    )
    ids_columns = ["participant", "trial", "task"]
    return StudyFiles(
        domain,
        problems,
        pd.DataFrame(steps, columns=[*ids_columns, "step", "action", "time_ms", "attempt"]),
        pd.DataFrame(trials, columns=[*ids_columns, "outcome", "final_pause_ms"]),
        {"title": "Sokoban", "source": f"Key presses imported from {source.resolve().name}/keys.csv"},
    )


def _read_maps(path: Path) -> dict[str, Level]:
    try:
        maps = {
            name: ["".join(_SIGN_OF_CODE[code] for code in row) for row in level["map"]]
            for name, level in json.loads(read_text(path)).items()
        }
    except json.JSONDecodeError as error:
        raise PlanfitError(f"{path}, line {error.lineno}: {error.msg}. Correct the JSON.") from None
    except (AttributeError, KeyError, TypeError) as error:
        raise PlanfitError(
            f'{path}: expected {{"LEVEL": {{"map": [[8, 8, ...], ...]}}}} with the cell codes {sorted(_SIGN_OF_CODE)} '
            f"({error!r}). Correct the file."
        ) from None
    for name in maps:
        if not name.replace("-", "").replace("_", "").isalnum():
            raise PlanfitError(f"{path}: '{name}' cannot name a task. Use letters, digits, - and _.")
    return {name: parse_level(maps[name], f"{path}, map of {name}") for name in sorted(maps)}


def _read_keys(path: Path, levels: set[str]) -> Iterator[_Key]:
    columns = ["person", "order", "step", "level", "t_ms", "key", "effect"]
    table = read_table(path, columns)[columns]
    if table.empty:
        raise PlanfitError(f"{path} has no key presses under its header. Check the export.")

    def require(column: str, valid: pd.Series, wanted: str) -> None:
        for row, value in table[column][~valid].items():
            raise PlanfitError(f"{path}, row {row}: {column} is '{value}'. It must be {wanted}.")

    table = table.assign(key=table["key"].str.lower(), effect=table["effect"].str.lower())
    require("person", table["person"] != "", "an id")
    require("level", table["level"].isin(levels), "a level in levels.json")
    require("key", table["key"].isin(_KEYS), f"one of {', '.join(_KEYS)}")
    for column in ("order", "step", "t_ms"):
        numbers = pd.to_numeric(table[column], errors="coerce")
        require(column, numbers.between(0, 2**53), "a number, 0 or more")
        table[column] = numbers
    require("step", ~table.duplicated(["person", "order", "step"]), "new for this person and order; remove the repeat")
    return (_Key._make([*values, f"{path}, row {row}"]) for row, *values in table.itertuples())
