"""Simulated Tower of London logs, played by rules that are written here apart from planfit's."""

import random

import pandas as pd

HEIGHTS = (3, 2, 1)
START = ("RG", "B", "")
GOALS = {"a": ("R", "BG", ""), "b": ("", "BR", "G"), "c": ("GR", "B", "")}
PEOPLE = ("007", "NA", "Zoë")


def moved(board, source, target):
    pegs = list(board)
    pegs[source], ball = pegs[source][:-1], pegs[source][-1]
    pegs[target] += ball
    return tuple(pegs)


def whole_moves(seed=0, people=PEOPLE, length=6):
    """Random moves, each with the board after it, and the pauses before its pick-up and its put-down."""
    chance, rows = random.Random(seed), []
    for person in people:
        for trial, (task, goal) in enumerate(GOALS.items(), start=1):
            board, clock = START, 0
            for step in range(1, length + 1):
                legal = [
                    (a, b) for a in range(3) for b in range(3) if a != b and board[a] and len(board[b]) < HEIGHTS[b]
                ]
                source, target = chance.choice(legal)
                lifted = "|".join(peg[:-1] if number == source else peg for number, peg in enumerate(board))
                ball, board = board[source][-1], moved(board, source, target)
                pick, put = chance.randint(300, 4000), chance.randint(200, 900)
                clock += pick + put
                rows.append(
                    {"participant": person, "trial": trial, "task": task, "step": step, "start": "|".join(START)}
                    | {"goal": "|".join(goal), "from": source + 1, "to": target + 1, "board": "|".join(board)}
                    | {
                        "lifted": lifted,
                        "ball": ball,
                        "pick": pick,
                        "put": put,
                        "time_ms": pick + put,
                        "clock_ms": clock,
                    }
                )
                if board == goal:
                    break
    return pd.DataFrame(rows)


def clicks(moves):
    """The same moves as two clicks each."""
    picks = moves.assign(step=2 * moves["step"] - 1, click=moves["from"], board=moves["lifted"], time_ms=moves["pick"])
    puts = moves.assign(step=2 * moves["step"], click=moves["to"], time_ms=moves["put"])
    picks["clock_ms"] -= moves["put"]
    return pd.concat([picks, puts]).sort_index(kind="stable").reset_index(drop=True)


def as_pebl(moves):
    rows, now = [], 5000
    for (person, trial), played in moves.groupby(["participant", "trial"], sort=False):
        now += 3000
        boards, pauses = [played["start"].iloc[0], *played["board"]], [0, *played["time_ms"]]
        goal = played["goal"].iloc[0]
        for step, (board, pause) in enumerate(zip(boards, pauses, strict=True)):
            now += pause
            current, end = (f"|{text.translate(str.maketrans('RGB', '123'))}|" for text in (board, goal))
            rows.append(
                (person, trial, 3, current, end, step, 0, 1, 0, now, sum(pauses[: step + 1]), pause, int(board == goal))
            )
    columns = "sub trial size current end step reset tries score abstime trialtime clicktime done"
    return pd.DataFrame(rows, columns=columns.split())
