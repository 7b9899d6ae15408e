"""Signs that a tower's log has been read in the wrong way, although every row could be replayed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, chain, combinations, islice
from typing import NamedTuple

from planfit.errors import PlanfitError
from planfit.importers.playback import ACTION, IDLE, Playback, Trial
from planfit.importers.towers import TowerMoves
from planfit.progress import note
from planfit.puzzles.pegs import PegBoard
from planfit.puzzles.tower import Tower
from planfit.wording import counted

_SAMPLE = 500
"""The trials that are looked at again. Any way of reading the boards holds for all."""
_MANY_MOVES = 7
_MANY_TRIALS, _ALMOST_NEVER = 5, 0.1
_MANY_IDLE = 0.2


type _Move = tuple[int, int]


class _Played(NamedTuple):
    trial: Trial
    start: PegBoard
    goal: PegBoard
    made: list[_Move]
    """The moves that the replay made."""
    logged: list[_Move]
    """The whole moves that the log has, allowed or not; or else the same."""


_OTHER_READINGS: dict[str, Callable[[_Played], bool]] = {
    "each peg is read from its other end. Pass `top_first=True` if the boards list the top of a peg first, "
    "and leave it "
    "out if they list the bottom first": lambda it: _after(_upside_down(it.start), it.made) == _upside_down(it.goal),
    "start and goal are swapped. Check `start` and `goal`": lambda it: _after(it.goal, it.logged) == it.start,
    "each move is reversed. Check `from_peg` and `to_peg`": (
        lambda it: _after(it.start, [(target, source) for source, target in it.logged]) == it.goal
    ),
    "the pegs are counted from the right. Give their names from left to right, with `peg_names`": (
        lambda it: _after(it.start[::-1], it.logged) == it.goal[::-1]
    ),
}


def check_boards(played: Playback, moves: TowerMoves) -> None:
    """Refuse a reading in which the moves do not lead to the goals."""
    sample = list(_sample(played, moves))
    solved = sum(it.trial.outcome == "solved" for it in sample)
    reached, reading = max((sum(map(solves, sample)), reading) for reading, solves in _OTHER_READINGS.items())
    # By chance, some unfinished trial ends at its goal in another reading.
    if reached - solved >= max(min(2, len(sample)), 0.1 * len(sample)) and 2 * reached > len(sample):
        raise PlanfitError(
            f"{played.log.source}: {solved:,} of {counted(len(sample), 'trial')} reach their goals, but {reached:,} do "
            f"if {reading}. If the log is right as it was read, pass `as_recorded=True`."
        )
    solved = sum(trial.outcome == "solved" for trial in played.trials)
    # A timeout or giving up explains why a trial is unsolved.
    finished = solved + sum(trial.steps > 0 and not trial.outcome for trial in played.trials)
    idle = played.kind.count(IDLE) - sum(trial.put_backs for trial in played.trials)
    refused = idle > _MANY_IDLE * (idle + played.kind.count(ACTION))
    if finished >= _MANY_TRIALS and solved < finished * (0.5 if refused else _ALMOST_NEVER):
        found = f"{played.log.source}: only {solved:,} of {counted(finished, 'trial')} reach their goals"
        cure = "Check the columns of the boards and the moves, and the pegs' order and heights."
        if refused or finished >= 4 * _MANY_TRIALS:
            also = f", and the pegs do not allow {counted(idle, 'move')}" * refused
            raise PlanfitError(f"{found}{also}. {cure} If the log is right, pass `as_recorded=True`.")
        note(f"{found}. {cure}")


def note_hanoi(played: Playback, moves: TowerMoves) -> None:
    """Say so if the balls of a Tower of London could be given sizes by which none ever lay on a smaller one."""
    if not all(isinstance(puzzle, Tower) for puzzle in moves.puzzles.values()):
        return
    above: dict[str, set[str]] = defaultdict(set)
    count = 0
    for it in _sample(played, moves):
        boards = [it.goal, *accumulate(it.made, lambda board, move: _after(board, [move]), initial=it.start)]
        count += len(it.made)
        for under, upper in {pair for board in boards for stack in board for pair in combinations(stack, 2)}:
            if under in above[upper]:
                return
            above[under].add(upper)
    try:
        TopologicalSorter(above).prepare()
    except CycleError:
        return
    if count >= _MANY_MOVES:
        note(
            "Every move obeys the rule of the Tower of Hanoi, that no disc lies on a smaller one. If the task was "
            "Hanoi, pass `puzzle='hanoi'`: as a Tower of London it has other options and a lower minimum of moves."
        )


def _sample(played: Playback, moves: TowerMoves) -> Iterator[_Played]:
    tasks, inputs = (played.events[name].to_numpy() for name in ("task", "input"))
    ends = chain((trial.first_row for trial in islice(played.trials, 1, None)), [len(tasks)])
    spans = ((trial, range(trial.first_row, end)) for trial, end in zip(played.trials, ends, strict=False))
    for trial, rows in islice((span for span in spans if span[0].steps), _SAMPLE):
        task = tasks[trial.first_row]
        pegs = [
            peg for at in rows if played.action[at] for peg in moves.pegs_of(moves.puzzles[task], played.action[at])
        ]
        made = list(zip(pegs[::2], pegs[1::2], strict=False))
        given: list = [inputs[at].pegs or () for at in rows if played.kind[at] in (ACTION, IDLE)]
        logged = given if all(len(move) == 2 for move in given) else made
        yield _Played(trial, moves.towers[task].start, moves.towers[task].goal, made, logged)


def _after(board: PegBoard, moves: list[_Move]) -> PegBoard:
    """Without regard to the pegs' heights."""
    stacks = [list(stack) for stack in board]
    for source, target in moves:
        if max(source, target) < len(stacks) and stacks[source]:
            stacks[target].append(stacks[source].pop())
    return tuple(map(tuple, stacks))


def _upside_down(board: PegBoard) -> PegBoard:
    return tuple(stack[::-1] for stack in board)
