"""Boards of squares, and a rescue maze as one: for figures, the report and the terminal."""

from collections.abc import Sequence

from planfit.puzzles.grid import Cell
from planfit.puzzles.rescue import HIDDEN, OPEN, START, VICTIM, WALL
from planfit.puzzles.squares import Grid
from planfit.rescue.episodes import Episode
from planfit.rescue.values import SKIP
from planfit.rescue.world import RescueTask, Situation

SEEN, SAVED, UNSEEN_VICTIM = ":", "R", "v"
RESCUE_SQUARES = {
    WALL: ("#8c6d54", "wall"),
    OPEN: ("#ffffff", ""),
    START: ("#a6d4f2", "start"),
    HIDDEN: ("#9a9a9a", "room not seen"),
    SEEN: ("#e8e8e8", "room seen"),
    UNSEEN_VICTIM: ("#a85f7d", "victim not seen"),
    VICTIM: ("#ffa9c6", "victim seen, not saved"),
    SAVED: ("#6fd08c", "victim saved"),
}
"""The colour and the meaning of each sign."""


class Board(Grid):
    def __init__(self, task: RescueTask) -> None:
        super().__init__(task.name, task.layout.sight.cells)
        self.task = task

    def squares(self, situation: Situation) -> list[list[str]]:
        layout = self.task.layout
        signs = {self.task.start: START}
        for name, room in layout.room_of.items():
            signs[name] = SEEN if layout.sight.regions[room] in situation.seen else HIDDEN
        for name in self.task.victims:
            signs[name] = SAVED if name in situation.saved else VICTIM if name in situation.found else UNSEEN_VICTIM
        return self.filled(signs)

    def leg_ends(self, episode: Episode, numbers: Sequence[int]) -> dict[Cell, list[int]]:
        """The legs, counted from 1, that end on each square. A rescue ends on its victim, and a skip nowhere."""
        ends: dict[Cell, list[int]] = {}
        for number in numbers:
            leg = episode.legs[number - 1]
            if leg.choice.kind != SKIP:
                (cell,) = leg.after.saved - leg.before.saved or {leg.after.cell}
                ends.setdefault(self.position[cell], []).append(number)
        return ends


def path_text(episode: Episode) -> str:
    """The maze at the end of an episode, with the path, the rows' and columns' numbers, and a key."""
    board = Board(episode.task)
    signs = board.squares(episode.last)
    marks = {board.position[cell]: "*" for cell in episode.path}
    marks |= {at: str(legs[0]) for at, legs in board.leg_ends(episode, range(1, len(episode.legs) + 1)).items()}
    for (row, column), mark in marks.items():
        if signs[row][column] in (OPEN, SEEN):
            signs[row][column] = mark
    size = 1 + max(len(str(board.width)), *map(len, marks.values()))
    rows = [["", *map(str, range(1, board.width + 1))], *([str(n), *row[1:-1]] for n, row in enumerate(signs[1:-1], 1))]
    lines = [f"{row[0]:>3} " + "".join(sign.rjust(size) for sign in row[1:]) for row in rows]
    key = "S start   * path   1 end of leg 1   R victim saved   V left   v never seen   : room seen   ? not seen"
    return "\n".join([*lines, "", key])
