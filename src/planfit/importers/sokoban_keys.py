"""Imports Sokoban key presses: a folder with `levels.json` and `keys.csv`.

A trial runs from the key that shows the board to the solving push, a restart or giving up. Its clock starts when the
board appears, and a key that changes nothing leaves it running.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.files import read_json
from planfit.importers.accounting import study_files
from planfit.importers.logs import Log, read_log
from planfit.importers.ordering import changes, in_visits, one_task_a_visit
from planfit.importers.patterns import PatternMoves
from planfit.importers.playback import ACTION, GAVE_UP, IDLE, INPUT, OUTSIDE, RESTART, SHOWN, Playback
from planfit.puzzles.grid import DIRECTIONS
from planfit.puzzles.sokoban import Level, parse_level, sokoban_domain, sokoban_problems
from planfit.studies.folder import StudyFiles
from planfit.studies.tables import map_distinct, map_rows

_SIGN_OF_CODE = {8: "#", 4: " ", 3: " ", 1: "$", 2: "*", 7: ".", 5: "@", 6: "+"}
_KIND_OF_KEY = dict.fromkeys(DIRECTIONS, INPUT) | {"space": SHOWN, "reset": RESTART, "give_up": GAVE_UP}
_EFFECT = {ACTION: "walk", IDLE: "blocked", OUTSIDE: "ignored", SHOWN: "show", RESTART: "reset", GAVE_UP: "give_up"}


def read_sokoban_keys(source: Path, skip_invalid: bool = False) -> StudyFiles:
    tasks = TaskSet.from_texts(sokoban_domain(), sokoban_problems(_read_maps(source / "levels.json")))
    log = read_log(source / "keys.csv", ["person", "order", "step", "level", "t_ms", "key", "effect"])
    played = Playback(log, _events(log, tasks), tasks, PatternMoves(tasks, "(? {key} *)", True), gated=True)
    for row, logged, kind, action in zip(
        played.events.index, log.words("effect")[played.events.index], played.kind, played.action, strict=True
    ):
        if (effect := "push" if action.startswith("(push ") else _EFFECT.get(kind, logged)) != logged:
            log.faults.setdefault(
                row,
                f"the effect is '{logged}', but replaying the key gives '{effect}'. Check that no row is missing and "
                "that levels.json holds the level that was played.",
            )
    settings = {"title": "Sokoban", "source": f"Key presses imported from {source.resolve().name}/keys.csv"}
    return study_files(played, (), settings, skip_invalid, renumber=True)


def _events(log: Log, tasks: TaskSet) -> pd.DataFrame:
    key = log.words("key")
    log.require("level", np.isin(log.ids("level"), list(tasks.problems)), "a level in levels.json")
    log.require("key", np.isin(key, list(_KIND_OF_KEY)), f"one of {', '.join(_KIND_OF_KEY)}")
    order, step, clock = (log.numbers(column, needed=True) for column in ("order", "step", "t_ms"))
    events = pd.DataFrame(
        {"participant": log.ids("person"), "trial": log["order"], "task": log.ids("level")}, dtype=object
    )
    events = events.assign(
        kind=map_distinct(key, lambda name: _KIND_OF_KEY.get(name, INPUT)), input=map_rows([key], lambda *cells: cells)
    )
    events = one_task_a_visit(log, in_visits(log, events, [order], [step]))
    rows, first = events.index.to_numpy(), changes(events["visit"].to_numpy())
    log.blame(rows[~first & ~changes(step[rows])], lambda row: f"step is '{step[row]:g}' again. Remove the repeat.")
    pause = np.where(first, 0, np.diff(clock[rows], prepend=0))
    log.blame(rows[pause < 0], lambda _: "t_ms runs backwards. It must be cumulative within a level.")
    return events.assign(pause=pause)


def _read_maps(path: Path) -> dict[str, Level]:
    try:
        maps = {
            name: ["".join(_SIGN_OF_CODE[code] for code in row) for row in level["map"]]
            for name, level in read_json(path, "Correct the file.").items()
        }
    except (AttributeError, KeyError, TypeError) as error:
        raise PlanfitError(
            f'{path}: expected {{"LEVEL": {{"map": [[8, 8, ...], ...]}}}} with the cell codes {sorted(_SIGN_OF_CODE)} '
            f"({error!r}). Correct the file."
        ) from None
    for name in maps:
        if not name.replace("-", "").replace("_", "").isalnum():
            raise PlanfitError(f"{path}: '{name}' cannot name a task. Use letters, digits, - and _.")
    return {name: parse_level(maps[name], f"{path}, map of {name}") for name in sorted(maps)}
