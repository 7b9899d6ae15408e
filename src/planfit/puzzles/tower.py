"""The Tower of London as STRIPS, for any peg heights and number of balls.

A board is a tuple of pegs, each a tuple of balls from the bottom up. A peg of height 2 named `middle` has the places
`middle1` and `middle2`, and `middle-tip` above them, which no ball can take.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from planfit.errors import PlanfitError
from planfit.pddl.write import domain_text, problem_text

Board = tuple[tuple[str, ...], ...]

_COMMENT = """The Tower of London. A ball is picked up from the top of a peg and put down on any peg with room.
(next ?place) marks the lowest empty place of each peg, or the peg's tip when it is full."""


@dataclass(frozen=True)
class Tower:
    heights: tuple[int, ...] = (3, 2, 1)

    def __post_init__(self) -> None:
        if not self.heights or not all(1 <= height <= 50 for height in self.heights):
            raise PlanfitError(f"Peg heights must be from 1 to 50, but they are {self.heights}.")

    @property
    def pegs(self) -> list[str]:
        count = len(self.heights)
        return ["left", "middle", "right"] if count == 3 else [f"peg{number}-" for number in range(1, count + 1)]

    def places(self, peg: int) -> list[str]:
        """A peg's places from the bottom up, and then its tip."""
        name = self.pegs[peg]
        return [*(f"{name}{level}" for level in range(1, self.heights[peg] + 1)), f"{name.rstrip('-')}-tip"]

    def peg_of(self, action: str) -> int:
        """The peg, counted from 0, that a ground action touches."""
        place = action.split()[2]
        return next(peg for peg in range(len(self.heights)) if place in self.places(peg))

    def board(self, atoms: frozenset[str]) -> Board:
        """The board of a state. A ball in the hand is not on it."""
        ball_at = {words[2]: words[1] for words in (atom[1:-1].split() for atom in atoms) if words[0] == "at"}
        pegs = range(len(self.heights))
        return tuple(tuple(ball_at[place] for place in self.places(peg) if place in ball_at) for peg in pegs)

    def domain(self) -> str:
        arguments = {"at": "ball place", "below": "place above", "next": "place", "holding": "ball"}
        return domain_text(_rules(), _COMMENT, arguments=arguments)

    def problem(self, name: str, start: Board, goal: Board) -> str:
        from tarski.syntax import land

        self._check(start, goal)
        problem = _rules()
        problem.name = f"tower-{name}"
        language = problem.language
        at, below, next_place, hand_empty = language.get("at", "below", "next", "hand-empty")
        balls = {ball: language.constant(ball, "ball") for peg in start for ball in peg}
        wanted = []
        for peg in range(len(self.heights)):
            places = [language.constant(place, "place") for place in self.places(peg)]
            for place, above in pairwise(places):
                problem.init.add(below, place, above)
            for ball, place in zip(start[peg], places, strict=False):
                problem.init.add(at, balls[ball], place)
            problem.init.add(next_place, places[len(start[peg])])
            wanted += [at(balls[ball], place) for ball, place in zip(goal[peg], places, strict=False)]
        problem.init.add(hand_empty)
        problem.goal = land(*wanted, flat=True) if len(wanted) > 1 else wanted[0]
        return problem_text(problem, f"From {write_board(start)} to {write_board(goal)}, bottom ball first.")

    def problems(self, tasks: Mapping[str, tuple[Board, Board]]) -> dict[str, str]:
        return {name: self.problem(name, start, goal) for name, (start, goal) in tasks.items()}

    def _check(self, start: Board, goal: Board) -> None:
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
                raise PlanfitError(f"'{ball}' cannot name a ball. Use a lower-case word such as 'red' or 'disc1'.")


def read_board(text: str) -> Board:
    """A board from text such as `red green|blue|`: pegs from left to right, bottom ball first."""
    return tuple(tuple(peg.lower().replace(",", " ").split()) for peg in text.split("|"))


def write_board(board: Sequence[Sequence[str]]) -> str:
    return "|".join(" ".join(peg) for peg in board)


_WORDS = ("object", "ball", "place", "at", "below", "next", "holding", "hand-empty")


def _rules() -> Any:
    from tarski import fstrips
    from tarski.fstrips import AddEffect, DelEffect
    from tarski.syntax import land

    language = fstrips.language("tower", theories=[])
    ball_type, place_type = language.sort("ball"), language.sort("place")
    at = language.predicate("at", ball_type, place_type)
    below = language.predicate("below", place_type, place_type)
    next_place = language.predicate("next", place_type)
    holding = language.predicate("holding", ball_type)
    hand_empty = language.predicate("hand-empty")
    ball = language.variable("ball", ball_type)
    place, above = language.variable("place", place_type), language.variable("above", place_type)

    problem = fstrips.create_fstrips_problem(language, domain_name="tower")
    on_peg = [at(ball, place), next_place(above), hand_empty()]
    in_hand = [holding(ball), next_place(place)]
    for name, before, after in (("pick-up", on_peg, in_hand), ("put-down", in_hand, on_peg)):
        problem.action(
            name,
            [ball, place, above],
            precondition=land(*before, below(place, above), flat=True),
            effects=[*map(AddEffect, after), *map(DelEffect, before)],
        )
    return problem
