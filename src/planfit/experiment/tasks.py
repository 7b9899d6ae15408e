"""What a page gets of a task: its ground actions, the input that takes each, and what each atom looks like.

The actions come with their conditions and effects, not as a table of states. So the size grows with the maze, and not
with the subsets of its rooms, and a page needs to know no more than how to apply a ground action.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from planfit.errors import PlanfitError, TooLargeError
from planfit.experiment.settings import Settings
from planfit.experiment.template import SETTINGS_FILE
from planfit.files import PathLike
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.pddl.task import Task
from planfit.puzzles.grid import cell_name
from planfit.puzzles.rescue import parse_maze
from planfit.puzzles.tower import Tower
from planfit.search.graph_cache import GraphCache
from planfit.search.limits import Limits
from planfit.studies.recordings import TaskText, task_text

Json = dict[str, Any]


class PreparedTask(NamedTuple):
    text: TaskText
    playable: str
    """The JSON that a page plays, and that the server replays."""


def prepare_tasks(settings: Settings, folder: PathLike) -> dict[str, PreparedTask]:
    """Ground every task that a page uses."""
    definitions, texts = {}, {}
    place = f"{Path(folder) / SETTINGS_FILE}, tasks"
    for name in settings.matching([pattern for page in settings.pages for pattern in page.tasks]):
        task = settings.tasks[name]
        definitions[name] = {"maze": task.maze} if task.maze else task.model_dump(exclude={"maze"})
        try:
            texts[name] = task_text(name, definitions[name])
        except PlanfitError as error:
            raise PlanfitError(f"{place}, {name}: {error}") from None
    domain = Source("domain.pddl", next(iter(texts.values())).domain)
    prepared = {}
    graphs = GraphCache(Limits(max_states=5000))
    for name, grounded in ground_tasks(domain, {name: Source(name, t.problem) for name, t in texts.items()}).items():
        if grounded.initial.issuperset(grounded.goal.true):
            raise PlanfitError(f"{place}, {name}: the start is the goal already. Change one of them.")
        with suppress(TooLargeError):  # a larger tower goes unchecked
            if settings.kind == "tower" and graphs.plan(grounded, grounded.initial) is None:
                raise PlanfitError(f"{place}, {name}: no moves lead from the start to the goal. Add room on the pegs.")
        describe = _maze if settings.kind == "rescue" else _tower
        playable = {
            "name": name,
            "kind": settings.kind,
            "definition": definitions[name],
            "initial": sorted(grounded.initial),
            "goal": grounded.goal.true,
            **describe(grounded, definitions[name], settings),
        }
        prepared[name] = PreparedTask(texts[name], json.dumps(playable, separators=(",", ":")))
    return prepared


def _actions(task: Task) -> Iterator[Json]:
    """Both domains are plain STRIPS: no negative conditions, and no conditional effects."""
    for operator in task.grounding.operators:
        yield {
            "name": task.grounding.actions[operator.action],
            "needs": operator.precondition.true,
            "adds": [effect.atom for effect in operator.effects if effect.adds],
            "deletes": [effect.atom for effect in operator.effects if not effect.adds],
        }


def _atoms(task: Task) -> Iterator[tuple[int, str, list[str]]]:
    for number, atom in enumerate(task.grounding.atoms):
        predicate, *objects = atom[1:-1].split()
        yield number, predicate, objects


def _tower(task: Task, definition: Mapping[str, Any], settings: Settings) -> Json:
    tower = Tower(tuple(definition["pegs"]))
    spots = {
        place: {"peg": peg, "level": level}
        for peg in range(len(tower.heights))
        for level, place in enumerate(tower.places(peg))
    }
    give_up = settings.timing.give_up_after_s
    return {
        "actions": [action | {"input": tower.peg_of(action["name"])} for action in _actions(task)],
        "give_up_ms": None if give_up is None else 1000 * give_up,
        "pegs": tower.heights,
        "looks": {
            atom: {"ball": objects[0], **(spots[objects[1]] if predicate == "at" else {"held": True})}
            for atom, predicate, objects in _atoms(task)
            if predicate in ("at", "holding")
        },
    }


def _maze(task: Task, definition: Mapping[str, Any], settings: Settings) -> Json:
    maze = parse_maze(definition["maze"])
    cells = {cell_name(cell): [cell] for cell in maze.floor}
    cells |= {f"room{number}": list(room) for number, room in enumerate(maze.rooms, start=1)}
    look_of = {"at": "player", "hidden": "hidden", "victim-at": "victim", "saved": "saved"}
    # Nobody chooses these two: each happens by itself, so long after it becomes legal.
    delay_of = {"explore": 0, "rescue": settings.timing.rescue_ms}
    actions = []
    for action in _actions(task):
        verb, direction = action["name"][1:].split()[:2]
        actions.append(action | ({"after_ms": delay_of[verb]} if verb in delay_of else {"input": direction}))
    return {
        "actions": actions,
        "limit_ms": 1000 * maze.time_limit,
        "size": [len(maze.rows), len(maze.rows[0])],
        "floor": sorted(maze.floor),
        "looks": {
            atom: {"look": look_of[predicate], "cells": cells[objects[0]]}
            for atom, predicate, objects in _atoms(task)
            if predicate in look_of
        },
    }
