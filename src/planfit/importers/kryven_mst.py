"""The Maze Search Task data of Kryven, Yu, Kleiman-Weiner and Tenenbaum."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.environments.kinds import MAZE_SEARCH
from planfit.errors import PlanfitError
from planfit.files import read_text
from planfit.puzzles.grid import adjacency, cell_name
from planfit.puzzles.maze_search import SearchMaze, parse_search_maze, search_domain, search_problem
from planfit.studies.folder import StudyFiles
from planfit.studies.tables import read_table

SOURCE = "https://github.com/marta-kryven/MST"

_NOT_FITTED = "medium_library"  # the authors' fits leave this maze out


def read_kryven_mst(source: Path, experiment: int | None = None) -> StudyFiles:
    """Read one experiment of a clone of the source. `set_aside` lists each trial that is left out, and why."""
    if experiment not in (1, 4):
        raise PlanfitError("Say which experiment: `experiment=1`, or `experiment=4` for the second in the paper.")
    folder = source / f"__experiment_{experiment}"
    file, fits = folder / "csv_files" / "plandata.csv", folder / "csv_files" / "fit_models.csv"
    if not file.is_file():
        raise PlanfitError(f"{source} has no {file.relative_to(source)}. Give the folder of a clone of {SOURCE}.")
    log = read_table(file, ["subject", "world", "trialno", "path", "times"])
    fitted = set(read_table(fits, ["subject"])["subject"]) if fits.is_file() else set()
    # The maze that was played is the one that the web experiment served, where that is known.
    paths = {path.stem: path for path in [*folder.glob("mazes/*.txt"), *source.glob("MST_webcode/webfile/*/*.txt")]}
    drawings = {name: read_text(paths[name]) for name in sorted(set(log["world"]) & set(paths))}
    mazes = {name: parse_search_maze(text, str(paths[name])) for name, text in drawings.items()}
    moves = {name: {fact[2:]: fact[1] for fact in adjacency(maze.floor)} for name, maze in mazes.items()}
    steps, trials, aside = [], [], []
    for row, repeated in zip(log.itertuples(), log.duplicated(["subject", "world"]), strict=True):
        cells = [cell_name((int(y) + 1, int(x) + 1)) for x, y in re.findall(r"p\((\d+),(\d+)\)", row.path)]
        times = [time for time in row.times.split(";") if time]
        if reason := "it repeats an earlier trial" if repeated else _misfit(row, cells, times, mazes, moves):
            aside.append((row.Index, row.subject, row.trialno, row.world, reason))
            continue
        solved = cells[-1] == cell_name(mazes[row.world].exit)
        trials.append((row.subject, row.trialno, row.world, "solved" if solved else ""))
        in_fits = row.subject in fitted and row.world != _NOT_FITTED
        for step, (move, time) in enumerate(zip(pairwise(cells), times, strict=True), start=1):
            action = f"(move {moves[row.world][move]} {' '.join(move)})"
            steps.append((row.subject, row.trialno, row.world, step, action, time, in_fits))
    # Several of the copies and rotations differ a little from their originals, so shape alone would not find them.
    copy_of = {name: found[1] for name in mazes if (found := re.fullmatch("(.*)_(mirror|rotate|copy)", name))}
    return StudyFiles(
        search_domain(),
        {name: search_problem(name, maze) for name, maze in mazes.items()},
        pd.DataFrame(steps, columns=["participant", "trial", "task", "step", "action", "time_ms", "in_authors_fits"]),
        pd.DataFrame(trials, columns=["participant", "trial", "task", "outcome"]),
        settings={"title": f"Maze Search Task, folder {experiment} (Kryven et al.)", "source": SOURCE}
        | {"simulated": False, "kind": MAZE_SEARCH, "copy_of": copy_of}
        | {"source_rows": {"trials": len(trials), "trials set aside": len(aside)}},
        drawings=drawings,
        set_aside=pd.DataFrame(aside, columns=["source_row", "participant", "trial", "task", "reason"]),
    )


def _misfit(row: Any, cells: list[str], times: list[str], mazes: dict[str, SearchMaze], moves: dict[str, dict]) -> str:
    if row.world not in mazes:
        return "the maze's file is missing"
    if len(cells) < 2 or len(times) != len(cells) - 1:
        return "the path is empty or lacks a time for each move"
    if cells[0] != cell_name(mazes[row.world].start) or not set(pairwise(cells)) <= moves[row.world].keys():
        return "the path does not fit the maze"
    return ""
