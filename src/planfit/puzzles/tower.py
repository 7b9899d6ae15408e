"""The Tower of London as STRIPS, for any peg heights and number of balls.

A board is a tuple of pegs, each a tuple of balls from the bottom up. A peg of height 2 named `middle` has the places
`middle1` and `middle2`, and `middle-tip` above them, which no ball can take.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations, product
from typing import Any

lazy from tarski import fstrips
lazy from tarski.fstrips import AddEffect, DelEffect
lazy from tarski.syntax import land

from planfit.errors import PlanfitError
from planfit.pddl.syntax import Source
from planfit.pddl.write import domain_text, problem_text
from planfit.puzzles.notation import split_boards
from planfit.puzzles.pegs import PegBoard, PegPuzzle, stated_facts, write_board
from planfit.puzzles.tower_drawing import DrawnBoard, tower_svg

_COLOURS = {"r": "red", "g": "green", "b": "blue"}
_NEXT = "(next ?place) marks the lowest empty place of each peg, or the peg's tip when it is full."
_PLACES = {"at": "ball place", "below": "place above", "next": "place"}
# Each of these is looked up by `whole_moves`.
_DOMAIN = {False: "tower", True: "tower-moves"}
_ARGUMENTS = {False: _PLACES | {"holding": "ball", "hand-empty": ""}, True: _PLACES | {"other-peg": "from to"}}
_COMMENT = {
    False: "The Tower of London. A ball is picked up from the top of a peg and put down on any peg with room.",
    True: "The Tower of London in whole moves. A ball goes from the top of a peg to another with room.",
}
_WORDS = ("object", "ball", "place", *_ARGUMENTS[False], *_ARGUMENTS[True])


@dataclass(frozen=True)
class Tower(PegPuzzle):
    """The Tower of London. `domain()` and `problems(tasks)` give its PDDL.

    Args:
        heights: How many balls each peg holds, from left to right.
        whole_moves: One action moves a ball from peg to peg, for logs that time only that. Otherwise a move is two
            actions.
    """

    heights: tuple[int, ...] = (3, 2, 1)
    whole_moves: bool = False

    def __post_init__(self) -> None:
        if not self.heights or not all(1 <= height <= 50 for height in self.heights):
            raise PlanfitError(f"Peg heights must be from 1 to 50, but they are {self.heights}.")

    @classmethod
    def with_pegs(cls, pegs: Sequence[int] | None) -> Tower:
        if not pegs:
            raise PlanfitError(
                "The log does not say how many balls each peg holds, and that decides which moves are legal. Give the "
                "heights from left to right: `pegs=(3, 2, 1)` for Shallice's tower, or such as `pegs=(3, 3, 3)` or "
                "`pegs=(5, 5, 5)`. For the Tower of Hanoi, pass `puzzle='hanoi'`."
            )
        return cls(tuple(pegs))

    @classmethod
    def task_of(cls, problem: Source) -> tuple[Tower, PegBoard, PegBoard] | None:
        return tower_task(problem)

    @property
    def pegs(self) -> list[str]:
        """The pegs' names in the PDDL, from left to right."""
        count = len(self.heights)
        return ["left", "middle", "right"] if count == 3 else [f"peg{number}-" for number in range(1, count + 1)]

    def places(self, peg: int) -> list[str]:
        """A peg's places from the bottom up, and then its tip."""
        name = self.pegs[peg]
        return [*(f"{name}{level}" for level in range(1, self.heights[peg] + 1)), f"{name.rstrip('-')}-tip"]

    def peg_of(self, action: str) -> int:
        """The peg, counted from 0, that a ground action touches first."""
        return self.pegs_of(action)[0]

    def pegs_of(self, action: str) -> tuple[int, ...]:
        """The peg that a pick-up or put-down touches, or the two pegs of a whole move."""
        places = action.split()[2 : 4 if self.whole_moves else 3]
        return tuple(peg for place in places for peg in range(len(self.heights)) if place in self.places(peg))

    def board(self, atoms: frozenset[str]) -> PegBoard:
        """The board of a state. A ball in the hand is not on it."""
        ball_at = {words[2]: words[1] for words in (atom[1:-1].split() for atom in atoms) if words[0] == "at"}
        pegs = range(len(self.heights))
        return tuple(tuple(ball_at[place] for place in self.places(peg) if place in ball_at) for peg in pegs)

    def domain(self) -> str:
        whole = self.whole_moves
        return domain_text(_rules(whole), f"{_COMMENT[whole]}\n{_NEXT}", arguments=_ARGUMENTS[whole])

    def problem(self, name: str, start: PegBoard, goal: PegBoard) -> str:
        self._check(start, goal)
        problem = _rules(self.whole_moves)
        problem.name = f"tower-{name}"
        language = problem.language
        at, below, next_place = language.get("at", "below", "next")
        balls = {ball: language.constant(ball, "ball") for peg in start for ball in peg}
        wanted = []
        pegs = [[language.constant(place, "place") for place in self.places(peg)] for peg in range(len(self.heights))]
        for peg, places in enumerate(pegs):
            for place, above in pairwise(places):
                problem.init.add(below, place, above)
            for ball, place in zip(start[peg], places, strict=False):
                problem.init.add(at, balls[ball], place)
            problem.init.add(next_place, places[len(start[peg])])
            wanted += [at(balls[ball], place) for ball, place in zip(goal[peg], places, strict=False)]
        if self.whole_moves:
            for one, other in permutations(pegs, 2):
                for here, there in product(one[:-1], other[:-1]):
                    problem.init.add(language.get("other-peg"), here, there)
        else:
            problem.init.add(language.get("hand-empty"))
        problem.goal = land(*wanted, flat=True) if len(wanted) > 1 else wanted[0]
        return problem_text(problem, f"From {write_board(start)} to {write_board(goal)}, bottom ball first.")

    def read_boards(self, cells: Iterable[str], top_first: bool = False) -> dict[str, PegBoard]:
        boards = split_boards(cells, len(self.heights), top_first, self.heights)
        balls = {ball for board in boards.values() for peg in board for ball in peg}
        names = {ball: f"ball{ball}" if ball[0].isdecimal() else ball for ball in balls}
        names |= _COLOURS if balls >= set(_COLOURS) else {}
        return {cell: tuple(tuple(names[ball] for ball in peg) for peg in board) for cell, board in boards.items()}

    def svg(self, board: PegBoard, held: str | None = None) -> str:
        return tower_svg(self.heights, board, held)

    def _check(self, start: PegBoard, goal: PegBoard) -> None:
        for board in (start, goal):
            if len(board) != len(self.heights) or any(len(peg) > h for peg, h in zip(board, self.heights, strict=True)):
                raise PlanfitError(f"The board '{write_board(board)}' does not fit pegs of heights {self.heights}.")
        balls = [Counter(ball for peg in board for ball in peg) for board in (start, goal)]
        if balls[0] != balls[1] or set(balls[0].values()) != {1}:
            raise PlanfitError(
                f"The start '{write_board(start)}' and the goal '{write_board(goal)}' must hold the same balls, "
                "each once, and at least one."
            )
        taken = {place for peg in range(len(self.heights)) for place in self.places(peg)} | set(_WORDS)
        for ball in balls[0]:
            if not re.fullmatch(r"[a-z][a-z0-9_-]*", ball) or ball in taken:
                raise PlanfitError(f"'{ball}' cannot name a ball. Use a to z and digits, as in 'red' or 'disc1'.")


def read_board(text: str) -> PegBoard:
    """Read a tower's board.

    Args:
        text: Pegs from left to right, bottom ball first, such as `red green|blue|`.

    Returns:
        A tuple of balls for each peg, which a notebook draws.
    """
    return DrawnBoard(tuple(peg.lower().replace(",", " ").split()) for peg in text.split("|"))


def tower_task(problem: Source) -> tuple[Tower, PegBoard, PegBoard] | None:
    """The tower, start and goal of a problem that `Tower.problem` wrote; None for any other problem."""
    if not (stated := stated_facts(problem, list(_DOMAIN.values()))):
        return None
    domain, start, goal = stated
    levels = Counter(re.findall(r"\(below (left|middle|right|peg\d+-)\d+ ", " ".join(start)))
    pegs = Tower((1,) * max(len(levels), 1)).pegs
    if set(levels) != set(pegs):
        return None
    tower = Tower(tuple(levels[peg] for peg in pegs), domain == _DOMAIN[True])
    return tower, tower.board(start), tower.board(goal)


def _rules(whole_moves: bool) -> Any:
    language = fstrips.language("tower", theories=[])
    sorts = {name: language.sort(name) for name in ("ball", "place")}
    words = _ARGUMENTS[whole_moves]
    predicates = {
        name: language.predicate(name, *(sorts.get(word, sorts["place"]) for word in arguments.split()))
        for name, arguments in words.items()
    }
    at, below, next_place = (predicates[name] for name in ("at", "below", "next"))
    ball = language.variable("ball", sorts["ball"])
    problem = fstrips.create_fstrips_problem(language, domain_name=_DOMAIN[whole_moves])

    def action(name: str, parameters: list[Any], before: list[Any], after: list[Any], *static: Any) -> None:
        effects = [*map(AddEffect, after), *map(DelEffect, before)]
        problem.action(name, parameters, precondition=land(*before, *static, flat=True), effects=effects)

    if whole_moves:
        places = [language.variable(name, sorts["place"]) for name in ("from", "to", "above-from", "above-to")]
        here, there, above_here, above_there = places
        action(
            "move",
            [ball, *places],
            [at(ball, here), next_place(above_here), next_place(there)],
            [at(ball, there), next_place(here), next_place(above_there)],
            below(here, above_here),
            below(there, above_there),
            predicates["other-peg"](here, there),
        )
    else:
        place, above = (language.variable(name, sorts["place"]) for name in ("place", "above"))
        on_peg = [at(ball, place), next_place(above), predicates["hand-empty"]()]
        in_hand = [predicates["holding"](ball), next_place(place)]
        action("pick-up", [ball, place, above], on_peg, in_hand, below(place, above))
        action("put-down", [ball, place, above], in_hand, on_peg, below(place, above))
    return problem
