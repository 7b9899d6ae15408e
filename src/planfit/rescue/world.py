"""A grounded rescue task, split into the layout, which the agent knows, and the victims, which it does not."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from planfit.errors import PlanfitError
from planfit.files import PathLike
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.pddl.task import Task
from planfit.puzzles.rescue import RescueMaze, read_maze, read_time_limit
from planfit.puzzles.rescue_pddl import rescue_domain, rescue_problem
from planfit.running.fingerprints import verbatim
from planfit.search.maze_rules import RESCUE_ACTIONS, cannot_follow, check_start_and_goal, checked_actions
from planfit.search.sight import SightMap, arguments_of, bits
from planfit.wording import counted

_ARITIES = {"move": 3, "explore": 2, "at": 1, "victim-at": 1, "in-room": 2, "centre": 2, "worth": 2}


@dataclass(frozen=True)
class Situation:
    """All that the agent knows at one moment. Cells and rooms have their PDDL names, and a victim that of its cell."""

    cell: str
    seen: frozenset[str] = frozenset()
    found: frozenset[str] = frozenset()
    """Every victim seen so far, saved or not."""
    saved: frozenset[str] = frozenset()
    waiting: tuple[str, ...] = ()
    """The found victims that the agent has yet to rescue or skip, in the order in which it decides."""
    clock: float = 0.0
    heading: str = ""
    """The direction of the last move."""
    worth: frozendict[str, int] = frozendict()
    """How many ordinary victims each found one counts as, where that is not 1."""


class Layout:
    def __init__(self, sight: SightMap, centres: dict[str, str]) -> None:
        self.sight = sight
        self.centres = [sight.cell_number[centres[room]] for room in sight.regions]
        self.sizes = [len(cells) for cells in sight.members]
        self.room_of = {sight.cells[cell]: room for room, cells in enumerate(sight.members) for cell in cells}

    def room_set(self, rooms: Iterable[str]) -> int:
        return sum(1 << self.sight.region_number[room] for room in set(rooms))

    def in_view(self, cell: str) -> list[str]:
        """The rooms that a cell sees, in their fixed order."""
        sight = self.sight
        return [sight.regions[room] for room in bits(sight.sees[sight.cell_number[cell]], len(sight.regions))]


@dataclass(frozen=True, eq=False)
class RescueTask:
    """A rescue maze as its PDDL has it, from `load_rescue`. `layout` is the part that an agent may know."""

    name: str
    layout: Layout
    start: str
    victims: dict[str, int]
    """Each victim's cell, and how many ordinary victims it counts as."""
    time_limit: float | None

    @classmethod
    def of(cls, maze: RescueMaze, name: str = "maze", domain: PathLike | None = None) -> RescueTask:
        """Make a task from a maze.

        Args:
            maze: The maze.
            name: The task's name.
            domain: A PDDL file to use in place of planfit's own rescue domain.

        Returns:
            The task.
        """
        return _ground(name, Source(name, rescue_problem(name, maze)), domain)

    @classmethod
    def grounded(cls, task: Task, problem: Source) -> RescueTask:
        """From a rescue `problem` and the `task` that it has been grounded to."""
        return _split(task, problem)

    def identity(self) -> Any:
        """All that a run depends on, for telling whether saved work is of the same maze."""
        sight = self.layout.sight
        layout = [sight.cells, sight.regions, sight.members, sight.moves, sight.sees, self.layout.centres]
        return verbatim([self.name, self.start, self.victims, self.time_limit, layout])

    def observe(self, situation: Situation) -> Situation:
        """Explore the rooms in view. This is the only way in which a victim becomes known.

        Args:
            situation: What the agent knew on reaching its cell.

        Returns:
            What it knows after looking.
        """
        rooms = [room for room in self.layout.in_view(situation.cell) if room not in situation.seen]
        victims = tuple(victim for room in rooms for victim in self.victims_in(room, situation.cell))
        seen, found = situation.seen.union(rooms), situation.found.union(victims)
        return replace(situation, seen=seen, found=found, waiting=situation.waiting + victims, worth=self.worth(found))

    def victims_in(self, room: str, nearest_to: str) -> list[str]:
        """The nearest to that cell first."""
        sight = self.layout.sight
        inside = [cell for cell in self.victims if sight.regions[self.layout.room_of[cell]] == room]
        if len(inside) > 1:
            steps = sight.distances(sight.cell_number[nearest_to])
            inside.sort(key=lambda cell: (steps[sight.cell_number[cell]], sight.cell_number[cell]))
        return inside

    def worth(self, victims: Iterable[str]) -> frozendict[str, int]:
        """As a `Situation` holds it."""
        return frozendict({cell: self.victims[cell] for cell in victims if self.victims[cell] != 1})

    def timeout(self, override: float | None) -> float:
        """The time limit in seconds: `override`, or the maze's own if that is None."""
        if (seconds := self.time_limit if override is None else override) is None:
            raise PlanfitError(f"{self.name} has no time limit. Give `timeout`, or add a comment such as '; time: 20'.")
        return float(seconds)


def load_rescue(path: PathLike, domain: PathLike | None = None) -> RescueTask:
    """Read a rescue maze as a task.

    Args:
        path: The maze's text file, or a `.pddl` problem.
        domain: A PDDL file to use in place of planfit's own rescue domain. Without it, a problem takes the rescue
            domain in `domain.pddl` beside it or beside its `problems` folder, if any.

    Returns:
        The task.
    """
    path = Path(path)
    if path.suffix.lower() == ".pddl":
        return _ground(path.stem, Source.read(path), domain or _domain_beside(path))
    return RescueTask.of(read_maze(path), path.stem, domain)


def load_rescues(paths: Iterable[PathLike], domain: PathLike | None = None) -> list[RescueTask]:
    """Read many rescue mazes, as `load_rescue` does.

    Args:
        paths: Files and folders. A folder with PDDL problems stands for those, since they hold the rules and may have
            been edited.
        domain: A PDDL file to use in place of planfit's own rescue domain.

    Returns:
        The tasks.
    """
    files: list[Path] = []
    for path in map(Path, paths):
        problems = sorted(path.glob("problems/*.pddl")) or (
            [] if any(path.glob("*.txt")) else sorted(set(path.glob("*.pddl")) - {path / "domain.pddl"})
        )
        files += problems or [path]
    return [load_rescue(file, domain) for file in maze_files(files).values()]


def maze_files(paths: Iterable[PathLike]) -> dict[str, Path]:
    """The files by maze name. A folder stands for its `.txt` files, or for those of its `mazes` folder."""
    files: dict[str, Path] = {}
    for path in map(Path, paths):
        listed = sorted(path.glob("*.txt")) or sorted(path.glob("mazes/*.txt")) if path.is_dir() else [path]
        if not listed:
            raise PlanfitError(f"{path} holds no maze. Give .txt or .pddl files, or a folder of .txt files.")
        for file in listed:
            if files.setdefault(file.stem, file) != file:
                raise PlanfitError(f"{files[file.stem]} and {file} would both be called '{file.stem}'. Rename one.")
    return files


def _domain_beside(problem: Path) -> Path | None:
    folder = problem.absolute().parent
    domain = (folder.parent if folder.name == "problems" else folder) / "domain.pddl"
    return domain if domain.is_file() and ["domain", "rescue"] in Source.read(domain).parse() else None


def _ground(name: str, problem: Source, domain: PathLike | None) -> RescueTask:
    rules = Source("planfit's rescue domain", rescue_domain(worth=True)) if domain is None else Source.read(domain)
    return _split(ground_tasks(rules, {name: problem})[name], problem)


def _split(task: Task, problem: Source) -> RescueTask:
    facts = _initial_facts(task, problem)
    starts, centres = arguments_of("at", facts), {room: cell for cell, room in arguments_of("centre", facts)}
    if len(starts) != 1:
        raise problem.error(f"the agent starts in {len(starts)} cells. Give one (at CELL).", near=":init")
    actions = checked_actions(task, problem, RESCUE_ACTIONS)
    sight = SightMap.of(actions, facts, starts[0][0])
    for room, cells in zip(sight.regions, sight.members, strict=True):
        if sight.cell_number.get(centres.get(room, "")) not in cells:
            raise problem.error(f"{room} has no centre among its cells. Add (centre CELL {room}).", near=":init")
    layout = Layout(sight, centres)
    victims = _victims(problem, layout, facts)
    start = [f"(at {starts[0][0]})", *(f"(victim-at {cell})" for cell in victims)]
    start += [f"(hidden {room})" for room in sight.regions]
    check_start_and_goal(task, problem, start, [f"(saved {cell})" for cell in victims])
    _check_rescues(problem, layout, starts[0][0], victims, actions)
    comments = {n: line.replace(";", " ") for n, line in enumerate(problem.text.split("\n"), 1) if line[:1] == ";"}
    return RescueTask(task.name, layout, starts[0][0], victims, read_time_limit(comments, problem.name))


def _victims(problem: Source, layout: Layout, facts: list[str]) -> dict[str, int]:
    cells = [cell for (cell,) in arguments_of("victim-at", facts)]
    if not cells:
        raise problem.error("the maze has no victim. Add (victim-at CELL) for a cell of a room.", near=":init")
    if outside := [cell for cell in cells if cell not in layout.room_of]:
        raise problem.error(f"the victim at {outside[0]} is in no room. Put it in one.", f"(victim-at {outside[0]})")
    worth: dict[str, int] = {}
    for cell, points in arguments_of("worth", facts):
        if cell in worth or cell not in cells or not re.fullmatch("points[1-9][0-9]{0,3}", points):
            raise problem.error(
                f"{cell} cannot be worth {points}. Give a victim's cell one worth, as in (worth r2c5 points3).",
                near=f"(worth {cell} {points})",
            )
        worth[cell] = int(points.removeprefix("points"))
    return dict.fromkeys(cells, 1) | worth


def _check_rescues(problem: Source, layout: Layout, start: str, victims: Iterable[str], actions: list[str]) -> None:
    """The agent takes it that any victim whom it can see and reach can be rescued, once that room is explored."""
    sight = layout.sight
    reached = [cell for cell, steps in enumerate(sight.distances(sight.cell_number[start])) if steps >= 0]
    rescues = arguments_of("rescue", actions)
    for cell in victims:
        room = sight.regions[layout.room_of[cell]]
        rooms = {other for place, other in rescues if place == cell}
        if rooms - {room}:
            raise cannot_follow(problem, f"the victim at {cell} can be rescued without exploring {room}")
        seen = sight.seeing(1 << sight.region_number[room])[reached].any()
        if not rooms and seen and sight.cell_number[cell] in reached:
            raise cannot_follow(problem, f"(rescue {cell} {room}) is never legal", near=f"(victim-at {cell})")


def _initial_facts(task: Task, problem: Source) -> list[str]:
    facts = [*task.grounding.static_facts, *task.initial_atoms]
    for name, arity in _ARITIES.items():
        if any(len(words) != arity for words in arguments_of(name, [*facts, *task.grounding.actions])):
            raise PlanfitError(
                f"{problem.name} is not a rescue task: '{name}' must take {counted(arity, 'argument')}. "
                "Start from the files that `planfit generate rescue` writes."
            )
    return facts
