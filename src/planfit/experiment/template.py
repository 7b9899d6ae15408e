"""Writes the settings file that a new experiment starts from."""

import re
from pathlib import Path
from string import Template
from typing import Any

lazy import tomlkit

from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike, staged, toml_lines, write_texts
from planfit.pddl.syntax import Source
from planfit.progress import note
from planfit.puzzles.berg import BOARDS, TOWER, berg_tasks
from planfit.puzzles.pegs import PegBoard, write_board
from planfit.puzzles.rescue import read_maze
from planfit.puzzles.rescue_generator import standard_mazes
from planfit.puzzles.tower import tower_task
from planfit.rescue.world import maze_files
from planfit.studies.folder import problem_files

SETTINGS_FILE = "experiment.toml"
TEMPLATES = Path(__file__).parent / "templates"
STATIC = Path(__file__).parent / "static"
COMPLETION_URL = r"(https?://\S+)?"

_BERG_PAGE = """tasks = ["2*"] # the 117 tasks of Berg, Byrd, McNamara and Case (2010)
draw = 39      # for each person, so that all tasks are played equally often in each condition"""


def init_experiment(
    kind: str, folder: PathLike, overwrite: bool = False, tasks: PathLike | None = None, completion_url: str = ""
) -> Path:
    """Write the `experiment.toml` that an experiment starts from. Collected data is never touched.

    The standard tower experiment has consent, instructions, two practice tasks, 39 of the 117 Berg tasks, and a box for
    comments. Half of the people are told to plan first. A click, a tap or the keys 1 to 3 pick up and put down, and a
    drag that ends on another peg does both. Each ball has its own letter, and one of three shapes. A button to give up
    appears after two minutes.

    The standard rescue experiment has consent, instructions, three practice mazes, a quiz that must be passed, ten test
    mazes, the question on strategy, and three last questions. An arrow key, or a click or tap on that side of the
    player, takes one step. Stepping on a victim starts a rescue of 2 s. A maze ends at twice its width in seconds, or
    when all are saved. The order of the pages and the question on strategy are the paper's; the mazes, the quiz and the
    last questions are planfit's own.

    In both, a peg or wall that refuses a move flashes and says why. A held key, a swipe, and a second tap on one peg
    within 0.3 s do nothing. The screen stays blank until 0.5 s after the last press, so a double click cannot reach the
    next page or board.

    Args:
        kind: `tower` or `rescue`.
        folder: The folder to write.
        overwrite: Replace files that exist.
        tasks: A folder from `planfit generate`, whose tasks take the place of the standard test tasks.
        completion_url: The recruiting platform's link, which people get at the end.

    Returns:
        The file's path.
    """
    writers = {"tower": _towers, "rescue": _mazes}
    if kind not in writers:
        raise PlanfitError(f"Unknown experiment '{kind}'.{did_you_mean(kind, writers)} Use tower or rescue.")
    if not re.fullmatch(COMPLETION_URL, completion_url):
        raise PlanfitError(f"'{completion_url}' is not a web address. Paste the whole link, beginning with https://.")
    own, common, labels = ((TEMPLATES / f"{name}.toml").read_text("utf-8") for name in (kind, "common", "labels"))
    names, lines = writers[kind](None if tasks is None else Path(tasks))
    tested = [name for name in names if not name.startswith("practice-")]
    standard = {"tower": (_BERG_PAGE, 39), "rescue": ('tasks = ["test-*"]', len(tested))}[kind]
    page, count = standard if tasks is None else (toml_lines({"tasks": tested})[0], len(tested))
    common = Template(common).substitute(completion_url=tomlkit.string(completion_url).as_string())
    text = "\n".join([Template(own).substitute(test_tasks=page, count=count), common, labels, *lines, ""])
    with staged(folder, overwrite, folder=True) as draft:
        write_texts(draft, {SETTINGS_FILE: text})
    return Path(folder) / SETTINGS_FILE


def _towers(folder: Path | None) -> tuple[list[str], list[str]]:
    # Practice starts from boards that no Berg task starts from.
    practice = {"practice-1": (BOARDS["11"], BOARDS["13"]), "practice-2": (BOARDS["45"], BOARDS["42"])}
    standard = practice if folder else practice | berg_tasks()
    tasks = {name: _definition(TOWER.heights, *boards) for name, boards in standard.items()}
    for name, file in problem_files(folder).items() if folder else ():
        if not (found := tower_task(Source.read(file))):
            raise PlanfitError(f"{file} is not a tower task. Give a folder from `planfit generate tower`.")
        tasks[name] = _definition(found[0].heights, *found[1:])
    if any("pegs" in definition for definition in tasks.values()):
        note("The instructions and the practice tasks are for pegs of heights 3, 2 and 1. Edit them to suit yours.")
    return list(tasks), [
        "# A board lists the pegs from left to right, bottom ball first. Add pegs = [3, 3, 3] for other heights.",
        "[tasks]",
        *toml_lines(tasks),
    ]


def _definition(heights: tuple[int, ...], start: PegBoard, goal: PegBoard) -> dict[str, Any]:
    pegs = {} if heights == TOWER.heights else {"pegs": list(heights)}
    return {"start": write_board(start), "goal": write_board(goal)} | pegs


def _mazes(folder: Path | None) -> tuple[list[str], list[str]]:
    standard = standard_mazes().items()
    mazes = {name: "\n".join([*maze.rows, ""]) for name, maze in standard if not folder or name.startswith("practice-")}
    mazes |= {name: read_maze(file).text() for name, file in maze_files([folder] if folder else []).items()}
    # Each maze begins on a line of its own, so that its rows stand one under another.
    tasks = {name: {"maze": tomlkit.value(f"'''\n{text}'''")} for name, text in mazes.items()}
    return list(mazes), [
        "# In a maze, # is a wall, . an open cell, ? a hidden cell, V a hidden victim and S the start.",
        "# It lasts twice its width in seconds, unless it begins with a line such as: time: 30",
        tomlkit.dumps({"tasks": tasks}),
    ]
