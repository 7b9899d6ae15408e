import numpy as np

import planfit
from planfit.puzzles.berg import BOARDS, TOWER, berg_name
from planfit.search.signatures import POSITION, option_signatures


def at_start(start, goal):
    problems = {"t": TOWER.problem("t", BOARDS[start], BOARDS[goal])}
    positions = planfit.TaskSet.from_texts(TOWER.domain(), problems).positions
    here = np.array([positions.start("t")])
    return positions.table("signatures", option_signatures, here)[positions.options(here)[0]]


def test_tasks_share_a_signature_exactly_when_they_are_recolourings():
    # Shape 5 to shape 3 can be coloured in 36 ways, which are 6 different puzzles.
    by_puzzle = {}
    for first in "123456":
        for second in "123456":
            name = berg_name(BOARDS[f"{first}5"], BOARDS[f"{second}3"])
            rows = at_start(f"{first}5", f"{second}3")
            by_puzzle.setdefault(name, set()).add((rows[0, POSITION], frozenset(rows[:, 1])))
    assert [len(found) for found in by_puzzle.values()] == [1] * 6
    assert len(set.union(*by_puzzle.values())) == 6
