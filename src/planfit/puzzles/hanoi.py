"""The Tower of Hanoi as STRIPS, with its notations and its drawing.

The discs are `disc1`, the smallest, `disc2` and so on. A disc may rest only on a larger one, so the peg of each disc
settles the board.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, pairwise, permutations
from typing import Any
lazy from html import escape

from planfit.errors import PlanfitError
from planfit.pddl.syntax import Source
from planfit.pddl.write import domain_text
from planfit.progress import note
from planfit.puzzles.notation import split_boards
from planfit.puzzles.pegs import PegBoard, PegPuzzle, stated_facts, write_board
from planfit.puzzles.schemas import Fact, problem_of, rules_of

MAX_DISCS, MAX_PEGS = 20, 9

_COMMENT = """The Tower of Hanoi. The top disc of a peg goes to an empty peg, or onto a larger disc.
Each peg has a base, which counts as a disc that is larger than all others and never moves."""
_TYPE_OF = {"from": "peg", "to": "peg", "under": "disc", "onto": "disc"}
_PREDICATES = {"at": "disc peg", "on": "disc under", "top": "disc peg", "smaller": "disc under"}
_ON_PEG, _IN_HAND = "at disc peg, on disc under, top disc peg, hand-empty", "holding disc, top under peg"
_BEFORE = "at disc from, on disc under, top disc from, top onto to"
_AFTER = "at disc to, on disc onto, top disc to, top under from"
# Each of these is looked up by `whole_moves`.
_DOMAIN = {False: "hanoi", True: "hanoi-moves"}
_ARGUMENTS = {
    False: _PREDICATES | {"holding": "disc", "hand-empty": ""},
    True: _PREDICATES | {"other-peg": "from to"},
}
_ACTIONS = {
    False: {
        "pick-up": ("disc, peg, under", _ON_PEG, _IN_HAND, _ON_PEG),
        "put-down": ("disc, peg, under", f"{_IN_HAND}, smaller disc under", _ON_PEG, _IN_HAND),
    },
    True: {
        "move": ("disc, from, to, under, onto", f"{_BEFORE}, smaller disc onto, other-peg from to", _AFTER, _BEFORE)
    },
}
_SIZE_WORDS = ["tiny", "s", "small", "m", "medium", "l", "large", "big", "huge"]
_FILLS = ["#f0e442", "#56b4e9", "#e69f00", "#6fd08c", "#e3a6c7"]
_THICKNESS, _NARROWEST, _WIDER_BY, _MARGIN = 18, 26, 12, 6


@dataclass(frozen=True)
class Hanoi(PegPuzzle):
    """The Tower of Hanoi on `peg_count` pegs. `domain()` and `problems(hanoi_tasks(...))` give its PDDL.

    Args:
        peg_count: How many pegs there are.
        whole_moves: One action moves a disc from peg to peg. Otherwise a move is a pick-up and a put-down.
    """

    peg_count: int = 3
    whole_moves: bool = False
    piece = "disc"

    def __post_init__(self) -> None:
        if not 3 <= self.peg_count <= MAX_PEGS:
            raise PlanfitError(f"A Tower of Hanoi has 3 to {MAX_PEGS} pegs, not {self.peg_count}. Check `peg_count`.")

    @classmethod
    def with_pegs(cls, pegs: Sequence[int] | None) -> Hanoi:
        """Heights mean nothing here, so one number is the count of pegs."""
        return cls() if not pegs else cls(pegs[0] if len(pegs) == 1 else len(pegs))

    @classmethod
    def task_of(cls, problem: Source) -> tuple[Hanoi, PegBoard, PegBoard] | None:
        if not (stated := stated_facts(problem, list(_DOMAIN.values()))):
            return None
        domain, start, goal = stated
        tops = [fact[1:-1].split()[-1] for fact in start if fact.startswith("(top ")]
        if not 3 <= len(tops) <= MAX_PEGS:  # another Hanoi domain of the same name
            return None
        hanoi = cls(len(tops), domain == _DOMAIN[True])
        board = hanoi.board(start)
        return (hanoi, board, hanoi.board(goal)) if set(tops) == set(hanoi.pegs) and any(board) else None

    @property
    def pegs(self) -> list[str]:
        """The pegs' names in the PDDL, from left to right."""
        return ["left", "middle", "right"] if self.peg_count == 3 else [f"peg{n + 1}" for n in range(self.peg_count)]

    def domain(self) -> str:
        return domain_text(self._rules(), _COMMENT, arguments=_ARGUMENTS[self.whole_moves])

    def problem(self, name: str, start: PegBoard, goal: PegBoard) -> str:
        self._check(start, goal)
        discs, bases = sorted(chain(*start), key=_size), [f"{peg}-base" for peg in self.pegs]
        facts: list[Fact] = [("smaller", *pair) for pair in combinations(discs, 2)]
        facts += [("smaller", disc, base) for disc in discs for base in bases]
        for peg, base, stack in zip(self.pegs, bases, start, strict=True):
            facts += [("on", disc, under) for under, disc in pairwise([base, *stack])]
            facts += [("top", [base, *stack][-1], peg), *(("at", disc, peg) for disc in stack)]
        facts += (
            [("other-peg", *pair) for pair in permutations(self.pegs, 2)] if self.whole_moves else [("hand-empty",)]
        )
        wanted = [("at", disc, peg) for peg, stack in zip(self.pegs, goal, strict=True) for disc in stack]
        comment = f"From {write_board(start)} to {write_board(goal)}, bottom disc first."
        return problem_of(self._rules(), f"hanoi-{name}", facts, wanted, comment)

    def pegs_of(self, action: str) -> tuple[int, ...]:
        return tuple(self.pegs.index(word) for word in action[1:-1].split()[2:] if word in self.pegs)

    def board(self, atoms: frozenset[str]) -> PegBoard:
        placed = [found.groups() for atom in atoms if (found := re.fullmatch(r"\(at (disc\d+) (\S+)\)", atom))]
        return tuple(_stacked(disc for disc, place in placed if place == peg) for peg in self.pegs)

    def read_boards(self, cells: Iterable[str], top_first: bool = False) -> dict[str, PegBoard]:
        """Stacks, as in `32|1|`; or as PEBL has it, the peg of each disc from the largest, as in `112`."""
        cells = set(cells)
        boards = _as_discs(split_boards(cells, self.peg_count, top_first))
        digits = [str(number) for number in range(1, self.peg_count + 1)]
        for cell in cells:
            if (pegs := cell.removesuffix(".0")) and set(pegs) <= set(digits):
                discs = [(f"disc{len(pegs) - place}", peg) for place, peg in enumerate(pegs)]
                boards[cell] = tuple(tuple(disc for disc, peg in discs if peg == digit) for digit in digits)
        return boards

    def svg(self, board: PegBoard, held: str | None = None) -> str:
        """With room above for the disc in the hand, so that every state of a task has the same size."""
        discs = sorted([*chain(*board), *filter(None, [held])], key=_size)
        gap, rod = _NARROWEST + _WIDER_BY * len(discs), _THICKNESS * len(discs) + _MARGIN
        width, floor = gap * self.peg_count + 2 * _MARGIN, rod + _THICKNESS + 2 * _MARGIN

        def disc(name: str, x: int, top: int) -> str:
            rank = discs.index(name)
            wide = _NARROWEST + _WIDER_BY * rank
            return (
                f'<rect x="{x - wide // 2}" y="{top}" width="{wide}" height="{_THICKNESS}" rx="7" stroke="#222" '
                f'fill="{_FILLS[rank % len(_FILLS)]}"/><text x="{x}" y="{top + 14}">{_size(name)}</text>'
            )

        parts = [f'<rect x="{_MARGIN}" y="{floor}" width="{width - 2 * _MARGIN}" height="8" fill="#8a8178"/>']
        for peg, stack in enumerate(board):
            x = _MARGIN + gap * peg + gap // 2
            parts.append(f'<rect x="{x - 3}" y="{floor - rod}" width="6" height="{rod + 3}" rx="3" fill="#8a8178"/>')
            parts += [disc(name, x, floor - _THICKNESS * level) for level, name in enumerate(stack, start=1)]
        parts += [disc(held, width // 2, _MARGIN)] if held else []
        height = floor + 8 + _MARGIN
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            'font-family="sans-serif" font-size="13" font-weight="bold" text-anchor="middle" role="img" '
            f'aria-label="{escape(write_board(board))}">{"".join(parts)}</svg>'
        )

    def _rules(self) -> Any:
        whole = self.whole_moves
        return rules_of(_DOMAIN[whole], _ARGUMENTS[whole], _ACTIONS[whole], _TYPE_OF)

    def _check(self, start: PegBoard, goal: PegBoard) -> None:
        discs = sorted(chain(*start))
        if discs != sorted(set(chain(*goal))) or len(discs) != sum(map(len, goal)) or not 1 <= len(discs) <= MAX_DISCS:
            raise PlanfitError(
                f"The start '{write_board(start)}' and the goal '{write_board(goal)}' must hold the same discs, each "
                f"once, and 1 to {MAX_DISCS} of them."
            )
        for disc in discs:
            if not re.fullmatch(r"disc[1-9]\d*", disc):
                raise PlanfitError(f"'{disc}' cannot name a disc. Use disc1 for the smallest, disc2 and so on.")
        for board in (start, goal):
            if len(board) != self.peg_count:
                raise PlanfitError(f"The board '{write_board(board)}' does not have {self.peg_count} pegs.")
            if any(tuple(stack) != _stacked(stack) for stack in board):
                raise PlanfitError(f"The board '{write_board(board)}', bottom disc first, has a disc on a smaller one.")


def hanoi_tasks(
    discs: Sequence[int] = (), start: str | None = None, goals: Sequence[str] = (), peg_count: int = 3
) -> dict[str, tuple[PegBoard, PegBoard]]:
    """Tower of Hanoi tasks, by number of discs or from boards. Without any argument, those of 3, 4 and 5 discs.

    A board lists the pegs from the left, bottom disc first. Discs may be numbered or lettered from either end (`32|1|`,
    `AB|C|`), since what lies on what shows which is larger; they become `disc1`, the smallest, and so on. Digits
    without bars give each disc's peg, largest disc first, as PEBL does: `112`.

    Args:
        discs: For each of these numbers, the whole tower goes from the first peg to the last.
        start: Instead of `discs`, a board such as `32|1|`; by default the tower on the first peg.
        goals: Boards to reach from the start; by default the tower on the last peg.
        peg_count: How many pegs there are.

    Returns:
        The start and goal of each task by name, for `Hanoi.problems`.
    """
    hanoi, empty = Hanoi(peg_count), ((),) * (peg_count - 1)
    if not (written := [*filter(None, [start]), *goals]):
        if not all(1 <= count <= MAX_DISCS for count in discs):
            raise PlanfitError(f"`discs` must be from 1 to {MAX_DISCS}.")
        towers = [_stacked(f"disc{size + 1}" for size in range(count)) for count in discs or (3, 4, 5)]
        return {f"discs-{len(tower)}": ((tower, *empty), (*empty, tower)) for tower in towers}
    if discs:
        raise PlanfitError("Give `discs`, or boards with `start` and `goals`, but not both.")
    boards = hanoi.read_boards(written)
    for text in [text for text in written if text not in boards]:
        raise PlanfitError(f"'{text}' is no board. List the pegs from the left, bottom disc first, as in '32|1|'.")
    tower = _stacked(chain(*boards[written[0]]))
    first = boards[start] if start else (tower, *empty)
    lasts = [boards[goal] for goal in goals] or [(*empty, tower)]
    return {f"{_peg_digits(first)}-to-{_peg_digits(last)}": (first, last) for last in lasts}


def _peg_digits(board: PegBoard) -> str:
    """The peg of each disc, from the largest."""
    peg_of = {disc: str(peg) for peg, stack in enumerate(board, start=1) for disc in stack}
    return "".join(peg_of[disc] for disc in _stacked(peg_of))


def _size(disc: str) -> int:
    return int(disc.removeprefix("disc"))


def _stacked(discs: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(discs, key=_size, reverse=True))


def _as_discs(boards: dict[str, PegBoard]) -> dict[str, PegBoard]:
    """A log may number or letter its discs from either end. What lies on what shows which."""

    def order(label: str) -> tuple:
        known = _SIZE_WORDS.index(label) if labels <= set(_SIZE_WORDS) else 0
        return known, int(re.sub(r"\D", "", label)[:9] or 0), label

    labels = {label for board in boards.values() for label in chain(*board)}
    ranked = sorted(labels, key=order)
    stacked = [(under, upper) for board in boards.values() for stack in board for under, upper in pairwise(stack)]
    if 2 * sum(order(under) < order(upper) for under, upper in stacked) > len(stacked):
        note(f"Boards are read bottom disc first, so '{ranked[0]}' is taken to be the largest disc.")
        ranked.reverse()
    name = {label: f"disc{size}" for size, label in enumerate(ranked, start=1)}
    return {cell: tuple(tuple(name[label] for label in stack) for stack in board) for cell, board in boards.items()}
