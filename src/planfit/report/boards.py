"""What the report's viewer shows of a task: a tower, a grid, or for any other domain the atoms that are true."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from planfit.errors import PlanfitError
from planfit.pddl.syntax import Source, head, spell
from planfit.puzzles.rescue import HIDDEN, START, VICTIM
from planfit.puzzles.tower import Tower, tower_task, write_board
from planfit.puzzles.tower_drawing import tower_svg
from planfit.puzzles.tower_graph import balls_of
from planfit.report.rescue_board import RESCUE_SQUARES, SAVED, SEEN, UNSEEN_VICTIM, Board, Grid
from planfit.search.sight import arguments_of, bits
from planfit.studies.mazes.maze import Maze, Moment, RescueMazeRules, SearchMazeRules
from planfit.studies.mazes.mazeset import MazeSet
from planfit.studies.taskset import TaskSet

Drawing = dict[str, Any]
"""Has the key `svg`, `grid` or `atoms`, which tells the page how to show it."""

_BOX, _TARGET, _BOX_ON_TARGET, _EXIT = "$o*E"
_GLYPHS = {START: "S", VICTIM: "+", UNSEEN_VICTIM: "?", SAVED: "✓"}
SQUARES = {sign: (*square, _GLYPHS.get(sign, "")) for sign, square in RESCUE_SQUARES.items()} | {
    HIDDEN: (RESCUE_SQUARES[HIDDEN][0], "not seen", ""),
    SEEN: (RESCUE_SQUARES[SEEN][0], "seen", ""),
    _BOX: ("#e69f00", "box", "□"),
    _TARGET: (RESCUE_SQUARES[START][0], "target", "○"),
    _BOX_ON_TARGET: (RESCUE_SQUARES[SAVED][0], "box on a target", "✓"),
    _EXIT: (RESCUE_SQUARES[SAVED][0], "exit, which the person has to find", "E"),
}
"""For each sign of a grid: its colour, its meaning, and a glyph for those who cannot tell the colours apart."""


class Artist:
    """Lists the atoms. `draw` takes a position, or for a maze a moment."""

    def __init__(self, tasks: TaskSet, name: str) -> None:
        self.positions = tasks.positions
        self.goal: Drawing | str = {"wanted": _goal_parts(tasks.problems[name])}

    def draw(self, place: Any) -> Drawing:
        return {"atoms": sorted(self.positions.atoms(place))}

    def labels(self, options: Sequence[str]) -> list[str]:
        return list(options)


class TowerArtist(Artist):
    def __init__(self, tasks: TaskSet, tower: Tower, goal: Any) -> None:
        self.positions, self.tower, self.goal = tasks.positions, tower, _tower_drawing(tower, goal, None)

    def draw(self, place: int) -> Drawing:
        atoms = self.positions.atoms(place)
        held = next((words[0] for words in arguments_of("holding", atoms)), None)
        return _tower_drawing(self.tower, self.tower.board(atoms), held)

    def labels(self, options: Sequence[str]) -> list[str]:
        forms = {"pick-up": "pick up {} from {}", "put-down": "put {} on {}", "move": "move {} from {} to {}"}
        labels = []
        for option in options:
            verb, *words = option[1:-1].split()
            pegs = [self.tower.pegs[peg].rstrip("-") for peg in self.tower.pegs_of(option)]
            usual = verb in forms and forms[verb].count("{}") == 1 + len(pegs)  # the domain may have been edited
            labels.append(forms[verb].format(words[0], *pegs) if usual else option)
        return labels


@lru_cache(4096)
def _tower_drawing(tower: Tower, board: Any, held: str | None) -> Drawing:
    text = f"Pegs from the left, bottom ball first: {write_board(board)}" + (f". In the hand: {held}" if held else "")
    return {"svg": tower_svg(tower.heights, board, held), "text": text}


class SokobanArtist(Artist):
    def __init__(self, tasks: TaskSet, name: str) -> None:
        self.positions, self.goal = tasks.positions, "Push a box onto every target."
        grounding = tasks.positions.tasks[name].grounding
        self.targets = _cells("box-at", _goal_parts(tasks.problems[name]))
        self.stuck = _cells("box-at", grounding.static_facts)
        floor = {cell for words in arguments_of("leads", grounding.static_facts) for cell in words[1:]}
        self.grid = Grid(name, floor | self.targets | self.stuck | _cells("player-at", grounding.atoms))

    def draw(self, place: int) -> Drawing:
        atoms = [atom for atom in self.positions.atoms(place) if not atom.startswith("(clear ")]
        boxes = {
            cell: _BOX_ON_TARGET if cell in self.targets else _BOX for cell in _cells("box-at", atoms) | self.stuck
        }
        squares = self.grid.filled(dict.fromkeys(self.targets, _TARGET) | boxes)
        return _grid_drawing(squares, [self.grid.position[cell] for cell in _cells("player-at", atoms)])

    def labels(self, options: Sequence[str]) -> list[str]:
        return [" ".join(option[1:-1].split()[:2]) for option in options]


class MazeArtist(Artist):
    def __init__(self, maze: Maze) -> None:
        self.maze = maze
        if isinstance(maze, RescueMazeRules):
            self.grid: Grid = Board(maze.task)
            self.goal = f"Find and save the victims within {maze.timeout:g} s."
        else:
            self.grid, self.goal = Grid(maze.name, maze.sight.cells), "Find the exit in the fewest steps."

    def follow(self, actions: Sequence[str]) -> tuple[list[Moment], tuple[int, ...]]:
        """The moment before each action and after the last, and their cells."""
        maze, moments = self.maze, [self.maze.start]
        for verb, *words in (action[1:-1].split() for action in actions):
            now = moments[-1]
            if verb == "move":
                now = maze.moved(now, maze.sight.cell_number[words[-1]])
            moments.append(now._replace(saved=now.saved | {now.cell}) if verb == "rescue" else now)
        return moments, tuple(moment.cell for moment in moments)

    def draw(self, place: tuple[Moment, tuple[int, ...], tuple[str, ...]]) -> Drawing:
        """A moment, with the cells walked so far and the options on offer."""
        moment, walked, options = place
        position, cells = self.grid.position, self.maze.sight.cells
        marks = [(*position[option[1:-1].split()[1]], _letter(number)) for number, option in enumerate(options)]
        return _grid_drawing(self._squares(moment), [position[cells[cell]] for cell in walked]) | {"marks": marks}

    def _squares(self, moment: Moment) -> list[list[str]]:
        maze, cells = self.maze, self.maze.sight.cells
        if isinstance(maze, RescueMazeRules) and isinstance(self.grid, Board):
            saved, waiting = (frozenset(cells[cell] for cell in some) for some in (moment.saved, maze.waiting(moment)))
            return self.grid.squares(replace(maze.situation(moment), found=saved | waiting, saved=saved))
        assert isinstance(maze, SearchMazeRules)
        regions = maze.sight.regions
        signs = dict.fromkeys(regions, HIDDEN) | {regions[seen]: SEEN for seen in bits(moment.seen, len(regions))}
        return self.grid.filled(signs | {cells[maze.start.cell]: START, cells[maze.exit]: _EXIT})

    def labels(self, options: Sequence[str]) -> list[str]:
        named = (option[1:-1].replace("look", "look from").replace("rescue", "rescue at") for option in options)
        return [f"{_letter(number)}: {name}" for number, name in enumerate(named)]


def artist_for(tasks: TaskSet, name: str) -> Artist:
    if isinstance(tasks, MazeSet):
        return MazeArtist(tasks.mazes[name])
    # A goal that places only some of the balls is no board.
    if (found := tower_task(tasks.problems[name])) and sorted(balls_of(found[1])) == sorted(balls_of(found[2])):
        return TowerArtist(tasks, found[0], found[2])
    grounding = tasks.positions.tasks[name].grounding
    if {atom[1:-1].split()[0] for atom in grounding.atoms} - {"box-at", "clear"} == {"player-at"} and (
        all(part.startswith("(box-at ") for part in _goal_parts(tasks.problems[name]))
        and arguments_of("leads", grounding.static_facts)
    ):
        with suppress(PlanfitError):  # cells that are not named by row and column
            return SokobanArtist(tasks, name)
    return Artist(tasks, name)


def _grid_drawing(squares: list[list[str]], path: Sequence[tuple[int, int]]) -> Drawing:
    """The person stands at the end of the path."""
    return {"grid": "\n".join(map("".join, squares)), "path": path}


def _goal_parts(problem: Source) -> list[str]:
    goal = next(part[1] for part in problem.parse() if head(part) == ":goal")
    return [spell(part) for part in (goal[1:] if head(goal) == "and" else [goal])]


def _cells(predicate: str, atoms: Sequence[str]) -> set[str]:
    return {cell for words in arguments_of(predicate, atoms) for cell in words}


def _letter(number: int) -> str:
    return ascii_uppercase[number % 26] + str(number // 26 or "")
