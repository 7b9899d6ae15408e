"""The tasks and the inputs of a table's rows, for each kind of step."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.syntax import Source
from planfit.puzzles.berg import BOARDS, TOWER
from planfit.puzzles.tower import Board, tower_task
from planfit.studies.folder import problem_files
from planfit.studies.importers.boards import NOTATIONS, read_boards, read_pegs
from planfit.studies.importers.columns import TableOptions, flag, require_column
from planfit.studies.importers.logs import Log
from planfit.studies.importers.patterns import PatternMoves
from planfit.studies.importers.playback import GAVE_UP, INPUT, OUTCOMES, PRACTICE, SHOWN, TIMED_OUT
from planfit.studies.importers.towers import TowerInput, TowerMoves, TowerTask, name_tasks, peg_heights
from planfit.studies.loading import load_tasks
from planfit.studies.mazes.mazeset import MazeSet
from planfit.studies.replay import task_names
from planfit.studies.tables import map_distinct, map_rows
from planfit.values import MISSING
from planfit.wording import column_name


class Moves(NamedTuple):
    read: PatternMoves | TowerMoves
    task: Array
    inputs: Array
    """None where a row has no readable input."""
    at_start: Array
    """Whether each row shows its task's start, and names no peg."""
    settings: dict[str, Any]


def pattern_moves(options: TableOptions, log: Log, kind: Array) -> Moves:
    if options.tasks is None:
        raise PlanfitError("Actions need their rules. Pass --tasks FOLDER, with domain.pddl and problems/TASK.pddl.")
    tasks = load_tasks(options.tasks)
    columns = [log[name] for name in options.move_columns]
    inputs = map_rows(columns, lambda *cells: cells if any(cell.lower() not in MISSING for cell in cells) else None)
    log.require(options.move_columns[0], (kind != INPUT) | pd.notna(inputs), "a step, unless --ignore picks the row")
    read = PatternMoves(tasks, options.pattern or f"{{{options.action}}}", options.allow_blocked)
    marked = np.isin(kind, [SHOWN, *OUTCOMES])
    inputs[marked] = map_rows([inputs[marked]], lambda cells: cells if read.is_step(cells) else None)
    settings = {"kind": tasks.kind, **tasks.settings} if isinstance(tasks, MazeSet) else {}
    return Moves(read, _known_tasks(options, log, list(tasks.problems)), inputs, np.zeros(len(log), bool), settings)


def tower_moves(options: TableOptions, log: Log, kind: Array, visit: Array) -> Moves:
    """`visit` follows the log's rows."""
    is_input = kind == INPUT
    if options.tasks is not None:
        task, tasks = _towers_of_folder(options, log)
        count = max((len(task.heights) for task in tasks.values()), default=len(TOWER.heights))
        boards = read_boards(log[options.board] if options.board else (), count)
    else:
        task, tasks, boards, count = _towers_of_boards(options, log, kind, visit)
    pegs_at = options.columns("click") or options.columns("from_peg", "to_peg")
    board = map_rows([log[options.board]], boards.get) if options.board else np.full(len(log), None)
    at_start = map_rows([task, board], lambda name, after: name in tasks and after == tasks[name].start).astype(bool)
    if options.board:
        log.require(options.board, ~is_input | pd.notna(board), NOTATIONS)
    may_move = np.isin(kind, [INPUT, TIMED_OUT, GAVE_UP])
    written = {cell for name in pegs_at for cell in pd.unique(log[name][may_move])}
    pegs = read_pegs(written, count, options.peg_names) if written else {}
    for name in pegs_at:
        at_start &= np.isin(log.words(name), list(MISSING))
        known = log.cells[name].isin(pegs).to_numpy() | at_start
        log.require(name, ~is_input | known, "a peg (see --peg-names), unless --ignore or --timed-out picks the row")

    def given(after: Board | None, *cells: str) -> TowerInput | None:
        if not cells:
            return TowerInput(None, after) if after else None
        return TowerInput(tuple(map(pegs.__getitem__, cells)), after) if set(cells) <= set(pegs) else None

    def lacks_a_ball(name: str, after: Board | None) -> bool:
        return bool(after and name in tasks and sum(map(len, after)) < sum(map(len, tasks[name].start)))

    # Where clicks are logged, every other board has a ball in the hand.
    in_hand = not pegs_at and map_rows([task, board], lacks_a_ball)[is_input].sum() > is_input.sum() / 4
    read = TowerMoves(log, task, tasks, whole_moves=not (options.click or in_hand))
    inputs = map_rows([board, *(log[name] for name in pegs_at)], given)
    return Moves(read, task, inputs, at_start, {})


def _known_tasks(options: TableOptions, log: Log, known: list[str]) -> Array:
    if not options.task and len(known) > 1:
        raise PlanfitError(f"Which column of {log.source} names the task in {options.tasks}? Pass --task COLUMN.")
    names = task_names(log.cells[options.task], known) if options.task else np.full(len(log), known[0], object)
    cures = {name: did_you_mean(name, known) for name in set(names) - {"", *known}}
    log.blame(
        pd.Series(names).isin(cures).to_numpy(),
        lambda row: (
            f"unknown task '{names[row]}'.{cures[names[row]] or f' Add it to the problems of {options.tasks}.'}"
        ),
    )
    return names


def _towers_of_folder(options: TableOptions, log: Log) -> tuple[Array, dict[str, TowerTask]]:
    files = problem_files(Path(options.tasks or ""))
    task, tasks = _known_tasks(options, log, list(files)), {}
    for name in sorted(set(task) & set(files)):
        if (found := tower_task(Source.read(files[name]))) is None:
            raise PlanfitError(
                f"{files[name]} is no task from `planfit generate tower`, so it has no pegs or boards. "
                "Give the steps with --action COLUMN or --pattern."
            )
        tasks[name] = TowerTask(found[0].heights, *found[1:])
    return task, tasks


def _towers_of_boards(
    options: TableOptions, log: Log, kind: Array, visit: Array
) -> tuple[Array, dict[str, TowerTask], dict[str, Board], int]:
    start, goal = _starts_and_goals(options, log, visit)
    cells = {*pd.unique(start), *pd.unique(goal), *(pd.unique(log[options.board]) if options.board else ())}
    numbered = any(cell in BOARDS for cell in pd.unique(goal))
    heights = TOWER.heights if numbered and not options.pegs else peg_heights(options.pegs)
    boards = read_boards(cells, len(heights))
    for name, written in (("start", start), ("goal", goal)):
        unknown = ~pd.Series(written).isin([*boards, ""]).to_numpy()
        log.blame(unknown, lambda row: f"the {name} is '{written[row]}'. It must be {NOTATIONS}.")  # noqa: B023
    tasks = map_rows([start, goal], lambda *ends: TowerTask.between(heights, *map(boards.get, ends)))
    tasks[kind == PRACTICE] = None
    return *name_tasks(tasks, log[options.task] if options.task else None), boards, len(heights)


def _starts_and_goals(options: TableOptions, log: Log, visit: Array) -> tuple[Array, Array]:
    """Each row's start and goal as they are written. What one row of a visit gives holds for its empty cells too."""

    def filled(cells: Array) -> Array:
        given = pd.Series(cells, dtype=object).where(cells != "")
        return given.fillna(given.groupby(visit).transform("first")).fillna("").to_numpy(object)

    def cells(role: str) -> Array:
        text = getattr(options, role)
        if text not in log.cells and read_boards([text], len(options.pegs or TOWER.heights)):
            return np.full(len(log), text, object)
        require_column(log, column_name(text), flag(role))
        return filled(log[text])

    if options.start and options.goal:
        return cells("start"), cells("goal")
    if options.goal and options.board and options.step and (is_zero := log.numbers(options.step) == 0).any():
        return filled(np.where(is_zero, log[options.board], "")), cells("goal")
    if (
        options.task
        and not options.goal
        and any(re.fullmatch("[1-6]{2}-[1-6]{2}", name) for name in set(log[options.task]))
    ):
        names = filled(log[options.task])
        return map_distinct(names, lambda name: name.partition("-")[0]), map_distinct(
            names, lambda name: name.partition("-")[2]
        )
    raise PlanfitError(
        f"What are the tasks of {log.source}? Give their boards with --start and --goal, each a column or one board "
        'for all, such as --start "RG|B|"; or give a folder from `planfit generate tower` with --tasks.'
    )
