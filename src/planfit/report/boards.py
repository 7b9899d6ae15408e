"""What the report's viewer shows of a task: its puzzle's own drawing, or a maze as far as it has been seen."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, cast

from planfit.environments.base import Capability, Environment
from planfit.environments.mazes.maze import Maze, Moment, RescueMazeRules, SearchMazeRules
from planfit.environments.mazes.mazeset import MazeSet
from planfit.environments.pddl import TaskSet
from planfit.puzzles.registry import PUZZLES, view_of
from planfit.puzzles.rescue import HIDDEN, START, VICTIM
from planfit.puzzles.squares import Grid, grid_drawing
from planfit.puzzles.view import Drawing
from planfit.report.rescue_board import RESCUE_SQUARES, SAVED, SEEN, UNSEEN_VICTIM, Board
from planfit.search.sight import bits

_EXIT = "E"
_GLYPHS = {START: "S", VICTIM: "+", UNSEEN_VICTIM: "?", SAVED: "✓"}
SQUARES = {sign: (*square, _GLYPHS.get(sign, "")) for sign, square in RESCUE_SQUARES.items()} | {
    HIDDEN: (RESCUE_SQUARES[HIDDEN][0], "not seen", ""),
    SEEN: (RESCUE_SQUARES[SEEN][0], "seen", ""),
    _EXIT: (RESCUE_SQUARES[SAVED][0], "exit, which the person has to find", "E"),
}
"""For each sign of a grid: its colour, its meaning, and a glyph for those who cannot tell the colours apart."""
for _puzzle in PUZZLES.values():
    SQUARES |= _puzzle.squares


class Artist:
    """Draws positions as the task's puzzle does. For a maze, `draw` takes a moment."""

    def __init__(self, tasks: TaskSet, name: str) -> None:
        self.positions = tasks.positions
        self.view = view_of(tasks.problems[name], tasks.positions.tasks[name])
        self.goal = self.view.goal

    def draw(self, place: Any) -> Drawing:
        return self.view.draw(self.positions.atoms(place))

    def labels(self, options: Sequence[str]) -> list[str]:
        return [self.view.label(option) for option in options]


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
        return grid_drawing(self._squares(moment), [position[cells[cell]] for cell in walked]) | {"marks": marks}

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


def artist_for(tasks: Environment, name: str) -> Artist:
    hides_cells = Capability.LOOKOUTS in tasks.offers
    return MazeArtist(cast("MazeSet", tasks).mazes[name]) if hides_cells else Artist(tasks.pddl, name)


def _letter(number: int) -> str:
    return ascii_uppercase[number % 26] + str(number // 26 or "")
