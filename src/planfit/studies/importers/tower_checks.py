"""Signs that a tower's log has been read in the wrong way, although every row could be replayed."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, islice

from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.puzzles.pegs import Board
from planfit.puzzles.tower import Tower
from planfit.studies.importers.playback import ACTION, IDLE, Playback, Trial
from planfit.studies.importers.towers import TowerMoves
from planfit.wording import counted

_SAMPLE = 500
"""The trials that are looked at again. Any way of reading the boards holds for all."""
_MANY_MOVES = 7
_MANY_TRIALS, _ALMOST_NEVER = 5, 0.1
_MANY_IDLE = 0.2


def check_boards(played: Playback, moves: TowerMoves) -> None:
    """Refuse a reading in which the moves do not lead to the goals."""
    sample = _sample(played, moves)
    solved = sum(trial.outcome == "solved" for trial, _, _ in sample)
    upside_down = sum(
        _after(_upside_down(moves.towers[task].start), pegs) == _upside_down(moves.towers[task].goal)
        for _, task, pegs in sample
    )
    # By chance, some unfinished trial of a small log ends at its goal upside down.
    if upside_down - solved >= max(min(2, len(sample)), 0.1 * len(sample)) and 2 * upside_down > len(sample):
        raise PlanfitError(
            f"{played.log.source}: {solved:,} of {counted(len(sample), 'trial')} reach their goals, but "
            f"{upside_down:,} do if each peg is read from its other end. Pass --top-first if the boards list the top "
            "of a peg first, and leave it out if they list the bottom first."
        )
    solved = sum(trial.outcome == "solved" for trial in played.trials)
    # A timeout or giving up explains why a trial is unsolved.
    finished = solved + sum(trial.steps > 0 and not trial.outcome for trial in played.trials)
    idle = played.kind.count(IDLE) - sum(trial.put_backs for trial in played.trials)
    refused = idle > _MANY_IDLE * (idle + played.kind.count(ACTION))
    if finished >= _MANY_TRIALS and solved < finished * (0.5 if refused else _ALMOST_NEVER):
        found = f"{played.log.source}: only {solved:,} of {counted(finished, 'trial')} reach their goals"
        cure = "Check that --start and --goal, and --from and --to, are not swapped, and the pegs' order and heights."
        if refused or finished >= 4 * _MANY_TRIALS:
            also = f", and the pegs do not allow {counted(idle, 'move')}" * refused
            raise PlanfitError(f"{found}{also}. {cure} If the log is right, pass --as-recorded.")
        note(f"{found}. {cure}")


def note_hanoi(played: Playback, moves: TowerMoves) -> None:
    """Say so if the balls of a Tower of London could be given sizes by which none ever lay on a smaller one."""
    if not all(isinstance(puzzle, Tower) for puzzle in moves.puzzles.values()):
        return
    above: dict[str, set[str]] = defaultdict(set)
    count = 0
    for _, task, pegs in _sample(played, moves):
        board = moves.towers[task].start
        boards = [board, moves.towers[task].goal]
        for move in zip(pegs[::2], pegs[1::2], strict=False):
            boards.append(board := _after(board, list(move)))
        count += len(boards) - 2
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
            "Hanoi, pass --puzzle hanoi: as a Tower of London it has other options and a lower minimum of moves."
        )


def _sample(played: Playback, moves: TowerMoves) -> list[tuple[Trial, str, list[int]]]:
    """Trials with their tasks, and the pegs that their pieces were taken from and put on in turn."""
    tasks, found = played.events["task"].to_numpy(), []
    for number, trial in islice(((n, trial) for n, trial in enumerate(played.trials) if trial.steps), _SAMPLE):
        task, at, pegs = tasks[trial.first_row], trial.first_row, []
        for _ in range(trial.steps):
            while not played.action[at] or played.trial[at] != number:
                at += 1
            pegs += moves.pegs_of(moves.puzzles[task], played.action[at])
            at += 1
        found.append((trial, task, pegs))
    return found


def _after(board: Board, pegs: list[int]) -> Board:
    stacks = [list(stack) for stack in board]
    for source, target in zip(pegs[::2], pegs[1::2], strict=False):
        stacks[target].append(stacks[source].pop())
    return tuple(map(tuple, stacks))


def _upside_down(board: Board) -> Board:
    return tuple(stack[::-1] for stack in board)
