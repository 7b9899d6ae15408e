"""The tasks and the inputs of a table's rows, for each kind of step."""

import re
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError, did_you_mean
from planfit.importers.boards import NOTATIONS, read_boards, read_pegs
from planfit.importers.columns import TableOptions, require_column
from planfit.importers.logs import Log
from planfit.importers.patterns import PatternMoves
from planfit.importers.playback import GAVE_UP, INPUT, OUTCOMES, PRACTICE, SHOWN, TIMED_OUT
from planfit.importers.timing import milliseconds
from planfit.importers.towers import PEG_PUZZLES, TowerInput, TowerMoves, TowerTask, name_tasks, peg_puzzle
from planfit.pddl.syntax import Source
from planfit.progress import note
from planfit.puzzles.berg import BOARDS, TOWER
from planfit.puzzles.pegs import PegBoard, PegPuzzle
from planfit.studies.folder import problem_files
from planfit.studies.loading import load_tasks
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
        raise PlanfitError("Actions need their rules. Pass `tasks=FOLDER`, with domain.pddl and problems/TASK.pddl.")
    tasks = load_tasks(options.tasks)
    columns = [log[name] for name in options.move_columns]
    inputs = map_rows(columns, lambda *cells: cells if any(cell.lower() not in MISSING for cell in cells) else None)
    log.require(options.move_columns[0], (kind != INPUT) | pd.notna(inputs), "a step, unless `ignore` picks the row")
    read = PatternMoves(tasks.pddl, options.pattern or f"{{{options.action}}}", options.allow_blocked)
    if options.allow_blocked and not options.as_recorded:
        strange = map_rows([inputs], read.strange_cell)
        log.blame(
            (kind == INPUT) & (strange != ""),
            lambda row: (
                f"'{strange[row]}' matches no action of any state, so it cannot be told from a blocked move. Spell it "
                "as the tasks do, or pick such rows with `ignore`. If it does move nothing, pass `as_recorded=True`."
            ),
        )
    marked = np.isin(kind, [SHOWN, *OUTCOMES])
    inputs[marked] = map_rows([inputs[marked]], lambda cells: cells if read.is_step(cells) else None)
    settings = dict(tasks.settings)
    return Moves(read, _known_tasks(options, log, list(tasks.problems)), inputs, np.zeros(len(log), bool), settings)


def tower_moves(options: TableOptions, log: Log, kind: Array, visit: Array) -> Moves:
    """`visit` follows the log's rows."""
    is_input = kind == INPUT
    if options.tasks is not None:
        task, tasks = _towers_of_folder(options, log)
        puzzle = max((task.puzzle for task in tasks.values()), key=lambda puzzle: len(puzzle.pegs), default=TOWER)
        boards = read_boards(puzzle, log[options.board] if options.board else (), options.top_first)
    else:
        task, tasks, boards, puzzle = _towers_of_boards(options, log, kind, visit)
    pegs_at = options.columns("click") or options.columns("from_peg", "to_peg")
    board = map_rows([log[options.board]], boards.get) if options.board else np.full(len(log), None)
    at_start = map_rows([task, board], lambda name, after: name in tasks and after == tasks[name].start).astype(bool)
    if options.board:
        log.require(options.board, ~is_input | pd.notna(board), NOTATIONS)
    may_move = np.isin(kind, [INPUT, TIMED_OUT, GAVE_UP])
    written = {cell for name in pegs_at for cell in pd.unique(log[name][may_move])}
    pegs = read_pegs(written, len(puzzle.pegs), options.peg_names) if written else {}
    for name in pegs_at:
        at_start &= np.isin(log.words(name), list(MISSING))
        known = log.cells[name].isin(pegs).to_numpy() | at_start
        log.require(name, ~is_input | known, "a peg (see `peg_names`), unless `ignore` or `timed_out` picks the row")

    def given(after: PegBoard | None, *cells: str) -> TowerInput | None:
        if not cells:
            return TowerInput(None, after) if after else None
        return TowerInput(tuple(map(pegs.__getitem__, cells)), after) if set(cells) <= set(pegs) else None

    def lacks_a_ball(name: str, after: PegBoard | None) -> bool:
        return bool(after and name in tasks and sum(map(len, after)) < sum(map(len, tasks[name].start)))

    # Where clicks are logged, every other board has a ball in the hand.
    in_hand = not pegs_at and map_rows([task, board], lacks_a_ball)[is_input].sum() > is_input.sum() / 4
    read = TowerMoves(log, task, tasks, whole_moves=not (options.click or in_hand))
    inputs = map_rows([board, *(log[name] for name in pegs_at)], given)
    return Moves(read, task, inputs, at_start, {})


def _known_tasks(options: TableOptions, log: Log, known: list[str]) -> Array:
    if not options.task and len(known) > 1:
        raise PlanfitError(f"Which column of {log.source} names the task in {options.tasks}? Pass `task=COLUMN`.")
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
        problem = Source.read(files[name])
        if not (found := next(filter(None, (puzzle.task_of(problem) for puzzle in PEG_PUZZLES.values())), None)):
            raise PlanfitError(
                f"{files[name]} is no task from `planfit generate tower` or `hanoi`, so it has no pegs or boards. "
                "Give the steps with `action=COLUMN` or `pattern`."
            )
        tasks[name] = TowerTask(*found)
    return task, tasks


def _towers_of_boards(
    options: TableOptions, log: Log, kind: Array, visit: Array
) -> tuple[Array, dict[str, TowerTask], dict[str, PegBoard], PegPuzzle]:
    start, goal = _starts_and_goals(options, log, visit)
    logged = start is not None
    start = np.full(len(log), "", object) if start is None else start
    cells = {*pd.unique(start), *pd.unique(goal), *(pd.unique(log[options.board]) if options.board else ())}
    numbered = any(cell in BOARDS for cell in pd.unique(goal))
    is_berg = numbered and not options.pegs and (options.puzzle or "london") == "london"
    puzzle = TOWER if is_berg else peg_puzzle(options.puzzle, options.pegs)
    boards = read_boards(puzzle, cells, options.top_first)
    for name, written in (("start", start), ("goal", goal)):
        unknown = ~pd.Series(written).isin([*boards, ""]).to_numpy()
        log.blame(unknown, lambda row: f"the {name} is '{written[row]}'. It must be {NOTATIONS}.")  # noqa: B023
    start = (
        map_rows([start], boards.get) if logged else _unlogged_starts(options, log, kind, visit, puzzle, boards, goal)
    )
    tasks = map_rows([start, goal], lambda first, last: TowerTask.between(puzzle, first, boards.get(last)))
    tasks[kind == PRACTICE] = None
    return *name_tasks(tasks, log[options.task] if options.task else None), boards, puzzle


def _unlogged_starts(
    options: TableOptions,
    log: Log,
    kind: Array,
    visit: Array,
    puzzle: PegPuzzle,
    boards: dict[str, PegBoard],
    goal: Array,
) -> Array:
    """Each row's start: the board after its trial's first click or move, with that taken back."""
    columns = options.columns("click") or options.columns("from_peg", "to_peg")
    written = {cell for name in columns for cell in pd.unique(log[name][kind == INPUT])}
    pegs = read_pegs(written, len(puzzle.pegs), options.peg_names)
    order = np.zeros(len(log))
    if options.step:
        order = log.numbers(options.step, used=False)
    elif options.clock:
        order = milliseconds(log, options.clock, options.unit, np.zeros(len(log), bool))
    rows = np.flatnonzero((kind == INPUT) | ((kind == SHOWN) & log.cells[options.board].isin(boards).to_numpy()))
    rows = rows[np.lexsort((order[rows], kind[rows] != SHOWN, visit[rows]))]
    rows = rows[np.unique(visit[rows], return_index=True)[1]]

    def before(after: str, wanted: str, *cells: str) -> PegBoard | None:
        if after not in boards or wanted not in boards:
            return None
        stacks = [list(stack) for stack in boards[after]]
        touched = [pegs[cell] for cell in cells if pegs.get(cell, len(stacks)) < len(stacks)]
        if len(touched) == 2 and stacks[touched[1]]:
            stacks[touched[0]].append(stacks[touched[1]].pop())
        elif len(touched) == 1:
            stacks[touched[0]] += sorted(set(chain(*boards[wanted])) - set(chain(*stacks)))  # the piece in the hand
        return tuple(map(tuple, stacks))

    note("No start is given, so each is worked out from its trial's first step and the board after it.")
    starts = np.full(visit.max() + 1, None)
    starts[visit[rows]] = map_rows(
        [log[options.board or ""][rows], goal[rows], *(log[name][rows] for name in columns)], before
    )
    return starts[visit]


def _starts_and_goals(options: TableOptions, log: Log, visit: Array) -> tuple[Array | None, Array]:
    """Each row's start and goal as they are written; no starts if they follow from the first steps.

    What one row of a visit gives holds for its empty cells too.
    """

    def filled(cells: Array) -> Array:
        given = pd.Series(cells, dtype=object).where(cells != "")
        return given.fillna(given.groupby(visit).transform("first")).fillna("").to_numpy(object)

    def cells(role: str) -> Array:
        text = getattr(options, role)
        if text not in log.cells and (text.isdecimal() or TOWER.read_boards([text])):
            return np.full(len(log), text, object)
        require_column(log, column_name(text), role)
        return filled(log[text])

    if options.start and options.goal:
        return cells("start"), cells("goal")
    if options.goal and options.board and options.step and (is_zero := log.numbers(options.step) == 0).any():
        return filled(np.where(is_zero, log[options.board], "")), cells("goal")
    if options.goal and options.board and (options.click or options.from_peg):
        return None, cells("goal")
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
        f"What are the tasks of {log.source}? Give their boards with `start` and `goal`, each a column or one board "
        'for all, such as `start="RG|B|"`; or give a folder from `planfit generate tower` with `tasks`. '
        "Starts that were not logged follow from `board`, together with `click` or with `from_peg` and `to_peg`."
    )
