"""A board of squares as rows of signs, for figures, the report and the terminal."""

from collections.abc import Collection, Mapping, Sequence

from planfit.errors import PlanfitError
from planfit.puzzles.grid import Cell, named_cell
from planfit.puzzles.rescue import OPEN, WALL
from planfit.puzzles.view import Drawing

_MAX_SQUARES = 40_000


class Grid:
    """Positions come from the cells' names, such as r2c5, so an edited PDDL problem is drawn as it is."""

    def __init__(self, task_name: str, cells: Collection[str]) -> None:
        self.position: dict[str, Cell] = {name: at for name in cells if (at := named_cell(name))}
        self.height, self.width = (max((at[axis] for at in self.position.values()), default=0) for axis in (0, 1))
        if len(self.position) < len(cells) or self.height * self.width > _MAX_SQUARES:
            raise PlanfitError(
                f"{task_name} cannot be drawn. Name each cell by its row and column, as in r2c5, within "
                f"{_MAX_SQUARES:,} squares; or use `json` without `out`."
            )

    def filled(self, signs: Mapping[str, str]) -> list[list[str]]:
        """The sign of each square, within a border of wall, so that a cell's row and column are its indices."""
        squares = [[WALL] * (self.width + 2) for _ in range(self.height + 2)]
        for name, (row, column) in self.position.items():
            squares[row][column] = signs.get(name, OPEN)
        return squares


def grid_drawing(squares: list[list[str]], path: Sequence[Cell]) -> Drawing:
    """The person stands at the end of the path."""
    return {"grid": "\n".join(map("".join, squares)), "path": path}
