"""What the puzzles of pieces on pegs share. A board is a tuple of pegs, each a tuple of pieces from the bottom up."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Self

from planfit.pddl.syntax import Source, head, spell, walk
from planfit.pddl.task import Task
from planfit.puzzles.view import Drawing, Puzzle, TaskView

PegBoard = tuple[tuple[str, ...], ...]

_LABELS = {"pick-up": "pick up {} from {}", "put-down": "put {} on {}", "move": "move {} from {} to {}"}


class PegPuzzle(Puzzle, ABC):
    """A frozen dataclass. Its actions are `pick-up` and `put-down`, or `move`, and they name the piece first."""

    whole_moves: bool
    piece = "ball"

    @classmethod
    @abstractmethod
    def with_pegs(cls, pegs: Sequence[int] | None) -> Self:
        """The puzzle that the option `pegs` describes."""

    @classmethod
    @abstractmethod
    def task_of(cls, problem: Source) -> tuple[Self, PegBoard, PegBoard] | None:
        """The puzzle, start and goal of a problem that `problem` wrote; None for any other."""

    @property
    @abstractmethod
    def pegs(self) -> list[str]:
        """Their names, from left to right."""

    @abstractmethod
    def domain(self) -> str:
        """The domain's PDDL."""

    @abstractmethod
    def problem(self, name: str, start: PegBoard, goal: PegBoard) -> str:
        """Write one task.

        Args:
            name: The task's name.
            start: The board at the start.
            goal: The board to reach.

        Returns:
            The problem's PDDL.
        """

    @abstractmethod
    def pegs_of(self, action: str) -> tuple[int, ...]:
        """The peg that a pick-up or put-down touches, or the two pegs of a whole move, counted from 0."""

    @abstractmethod
    def board(self, atoms: frozenset[str]) -> PegBoard:
        """The board of a state. A piece in the hand is not on it.

        Args:
            atoms: The true atoms, as from `Study.state`.

        Returns:
            The pieces of each peg, from the bottom up.
        """

    @abstractmethod
    def read_boards(self, cells: Iterable[str], top_first: bool = False) -> dict[str, PegBoard]:
        """Read the boards in a log.

        Args:
            cells: The texts of the log's cells.
            top_first: They list the top of each peg first.

        Returns:
            The board of each cell that holds one, by its text.
        """

    @abstractmethod
    def svg(self, board: PegBoard, held: str | None = None) -> str:
        """Draw a board.

        Args:
            board: The pieces of each peg, from the bottom up.
            held: The piece in the hand, if any.

        Returns:
            The text of an SVG image.
        """

    @property
    def steps_per_move(self) -> int:
        """How many actions take a piece from one peg to another."""
        return 1 if self.whole_moves else 2

    def problems(self, tasks: Mapping[str, tuple[PegBoard, PegBoard]]) -> dict[str, str]:
        """Write many tasks.

        Args:
            tasks: The start and goal of each, by name.

        Returns:
            Each problem's PDDL, by name.
        """
        return {name: self.problem(name, start, goal) for name, (start, goal) in tasks.items()}

    @classmethod
    def view_of(cls, problem: Source, task: Task) -> TaskView | None:
        if not (found := cls.task_of(problem)):
            return None
        puzzle, start, goal = found
        # A goal that places only some of the pieces is no board.
        view = _BoardView(puzzle, goal) if sorted(chain(*start)) == sorted(chain(*goal)) else TaskView(problem)
        view.steps_per_move = puzzle.steps_per_move
        return view


class _BoardView(TaskView):
    def __init__(self, puzzle: PegPuzzle, goal: PegBoard) -> None:
        self._puzzle, self.goal = puzzle, _drawing(puzzle, goal, None)

    def draw(self, atoms: frozenset[str]) -> Drawing:
        held = next((atom[1:-1].split()[1] for atom in atoms if atom.startswith("(holding ")), None)
        return _drawing(self._puzzle, self._puzzle.board(atoms), held)

    def label(self, action: str) -> str:
        verb, *words = action[1:-1].split()
        pegs = [self._puzzle.pegs[peg].rstrip("-") for peg in self._puzzle.pegs_of(action)]
        usual = verb in _LABELS and _LABELS[verb].count("{}") == 1 + len(pegs)  # the domain may have been edited
        return _LABELS[verb].format(words[0], *pegs) if usual else action


@lru_cache(4096)
def _drawing(puzzle: PegPuzzle, board: PegBoard, held: str | None) -> Drawing:
    text = f"Pegs from the left, bottom {puzzle.piece} first: {write_board(board)}"
    return {"svg": puzzle.svg(board, held), "text": text + (f". In the hand: {held}" if held else "")}


def write_board(board: Sequence[Sequence[str]]) -> str:
    """The inverse of `read_board`.

    Args:
        board: The pieces of each peg, from the bottom up.

    Returns:
        Text such as `red green|blue|`.
    """
    return "|".join(" ".join(peg) for peg in board)


def stated_facts(problem: Source, domains: Sequence[str]) -> tuple[str, frozenset[str], frozenset[str]] | None:
    """The domain's name, the start and the goal of a problem of one of these domains."""
    sections = {head(part): part[1:] for part in problem.parse()}
    if sections.get(":domain") not in [[name] for name in domains]:
        return None
    start, goal = (frozenset(map(spell, list(walk(sections.get(name, [])))[1:])) for name in (":init", ":goal"))
    return sections[":domain"][0], start, goal
