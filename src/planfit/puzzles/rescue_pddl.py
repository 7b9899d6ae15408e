"""Rescue mazes as unit-cost STRIPS, and a timed form in which every action is one step of the clock."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise

from planfit.files import PathLike, staged, write_texts
from planfit.pddl.write import domain_text, task_files
from planfit.puzzles.grid import adjacency, cell_name
from planfit.puzzles.rescue import CRITICAL, RescueMaze, centre
from planfit.puzzles.schemas import Fact, Schema, problem_of, rules_of
from planfit.search.sight import Move

_COMMENT = """Search and rescue. A room is explored from any cell that sees it, and only then can its victim be rescued.
Walls are simply not cells. No action reads (centre ?cell ?room): it is where an agent expects an unseen victim."""
_PREDICATES = {
    "at": "cell",
    "adjacent": "direction from to",
    "in-room": "cell room",
    "centre": "cell room",
    "sees": "cell room",
    "hidden": "room",
    "explored": "room",
    "victim-at": "cell",
    "saved": "cell",
}
_WORTH_COMMENT = """
Nor does any read (worth ?cell ?points), as in (worth r2c5 points3): that victim counts as three ordinary ones."""
_WORTH_PREDICATES = _PREDICATES | {"worth": "cell points"}
_ACTIONS: dict[str, Schema] = {
    "move": ("direction, from, to", "at from, adjacent direction from to", "at to", "at from"),
    "explore": ("cell, room", "at cell, sees cell room, hidden room", "explored room", "hidden room"),
    "rescue": (
        "cell, room",
        "at cell, victim-at cell, in-room cell room, explored room",
        "saved cell",
        "victim-at cell",
    ),
}

_TIMED_COMMENT = """Search and rescue for an agent that knows where the victims are. Each action is one step of time.
A rescue goes once round the ring of stages. Exploring is left out: it takes no time, and entering a room shows it."""
_TIMED_PREDICATES = {name: _PREDICATES[name] for name in ("at", "adjacent", "victim-at")} | {
    "in-stage": "stage",
    "idle": "stage",
    "busy": "stage",
    "follows": "stage later",
    "total": "count",
    "one-more": "count more",
}
_TIMED_ACTIONS: dict[str, Schema] = {
    "move": (
        "direction, from, to, stage",
        "at from, adjacent direction from to, in-stage stage, idle stage",
        "at to",
        "at from",
    ),
    "rescue": (
        "cell, stage, later, count, more",
        "at cell, victim-at cell, in-stage stage, idle stage, follows stage later, total count, one-more count more",
        "in-stage later, total more",
        "victim-at cell, in-stage stage, total count",
    ),
    "lift": ("stage, later", "in-stage stage, busy stage, follows stage later", "in-stage later", "in-stage stage"),
}


@cache
def rescue_domain(worth: bool = False) -> str:
    """The PDDL domain of the rescue mazes.

    Args:
        worth: Add the predicate that mazes with critical victims need.

    Returns:
        The domain's text.
    """
    predicates = _WORTH_PREDICATES if worth else _PREDICATES
    return domain_text(
        rules_of("rescue", predicates, _ACTIONS), _COMMENT + worth * _WORTH_COMMENT, arguments=predicates
    )


def rescue_problem(name: str, maze: RescueMaze) -> str:
    """The goal is to save every victim. PDDL has no clock here, so the time limit goes in the opening comment.

    Args:
        name: The task's name.
        maze: The maze.

    Returns:
        The PDDL of a problem of `rescue_domain`.
    """
    facts: list[Fact] = [("at", cell_name(maze.start))]
    facts += adjacency(maze.floor)
    for number, (cells, lookouts) in enumerate(zip(maze.rooms, maze.lookouts(), strict=True), start=1):
        room = f"room{number}"
        facts += [("hidden", room), ("centre", cell_name(centre(cells)), room)]
        facts += [("in-room", cell_name(cell), room) for cell in cells]
        facts += [("sees", cell_name(cell), room) for cell in lookouts]
    facts += [("victim-at", cell_name(cell)) for cell in maze.victims]
    facts += [("worth", cell_name(cell), f"points{maze.critical_worth}") for cell in maze.marked(CRITICAL)]
    goal = [("saved", cell_name(cell)) for cell in maze.victims]
    title = "-".join(["rescue", *re.findall(r"[a-z0-9_]+", name.lower())])
    return problem_of(rules_of("rescue", _WORTH_PREDICATES, _ACTIONS), title, facts, goal, maze.text())


def write_mazes(folder: PathLike, mazes: Mapping[str, RescueMaze], overwrite: bool = False) -> None:
    """Write `domain.pddl`, `problems/NAME.pddl` and `mazes/NAME.txt`.

    Args:
        folder: The folder to write.
        mazes: The mazes, by task name.
        overwrite: Replace files that exist.
    """
    domain = rescue_domain(worth=any(maze.critical_worth for maze in mazes.values()))
    texts = task_files(domain, {name: rescue_problem(name, maze) for name, maze in mazes.items()})
    with staged(folder, overwrite, folder=True) as draft:
        write_texts(draft, texts | {f"mazes/{name}.txt": maze.text() for name, maze in mazes.items()})


@cache
def timed_rescue_domain() -> str:
    """The PDDL of the rescue domain in which picking up a victim takes steps, as `RescueBaseline` uses it.

    Returns:
        The domain's text.
    """
    rules = rules_of("rescue-timed", _TIMED_PREDICATES, _TIMED_ACTIONS)
    return domain_text(rules, _TIMED_COMMENT, arguments=_TIMED_PREDICATES)


def timed_rescue_problem(
    moves: Iterable[Move], start: str, victims: Sequence[str], rescue_steps: int, wanted: int
) -> str:
    """The goal is to save any `wanted` victims, each in `rescue_steps` actions (one or more)."""
    stages = [f"stage{number}" for number in range(rescue_steps)]
    counts = [f"n{number}" for number in range(wanted + 1)]
    facts: list[Fact] = [("at", start), ("in-stage", stages[0]), ("idle", stages[0]), ("total", counts[0])]
    facts += [("adjacent", *move) for move in moves] + [("victim-at", cell) for cell in victims]
    facts += [("busy", stage) for stage in stages[1:]] + [("one-more", *pair) for pair in pairwise(counts)]
    facts += [("follows", *pair) for pair in pairwise([*stages, stages[0]])]
    rules = rules_of("rescue-timed", _TIMED_PREDICATES, _TIMED_ACTIONS)
    return problem_of(rules, f"save-{wanted}", facts, [("total", counts[-1]), ("in-stage", stages[0])])
