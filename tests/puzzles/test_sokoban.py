import subprocess
import sys

import pytest

import planfit
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.puzzles.sokoban import parse_level

SHORT, LONG = "#####\n#@$.#\n#####\n", "######\n#@ $.#\n######\n"


def inspected(level):
    problem = Source("level", planfit.sokoban_problems({"level": level})["level"])
    return planfit.inspect(ground_tasks(Source("sokoban", planfit.sokoban_domain()), {"level": problem})["level"])


def played_out(rows):
    """States, moves and the shortest solution, by breadth-first search on the text itself."""

    def cells(signs):
        return frozenset((x, y) for y, row in enumerate(rows) for x, sign in enumerate(row) if sign in signs)

    walls, targets = cells("#"), cells(".+*")
    queue = [(*cells("@+"), cells("$*"))]
    depth, moves = {queue[0]: 0}, 0
    for player, boxes in queue:
        for right, down in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            to, beyond = ((player[0] + far * right, player[1] + far * down) for far in (1, 2))
            if to in walls or (to in boxes and beyond in walls | boxes):
                continue
            moves += 1
            after = (to, boxes - {to} | {beyond} if to in boxes else boxes)
            if after not in depth:
                depth[after] = depth[player, boxes] + 1
                queue.append(after)
    return len(depth), moves, min((depth[state] for state in depth if targets <= state[1]), default=None)


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "levels.txt").write_text(text, newline="\r\n")
        return planfit.read_levels(tmp_path / "levels.txt")

    return read_text


def test_the_shipped_levels_follow_the_rules_and_can_be_solved(root):
    levels = planfit.read_levels(root / "problems/sokoban/levels.txt")
    assert list(levels) == ["corner", "detour", "two-boxes", "storeroom"]
    for level in levels.values():
        found = inspected(level)
        assert found == played_out(level.rows)
        assert found.optimal_cost > 0


@pytest.mark.parametrize(
    ("middle", "cost"),
    [("#$@$ .#", 2), ("#@$$ .#", None), ("#@$.#*#", 1), ("#@$ #.#", None), ("#+$   #", None), ("#@-$_.#", 3)],
    ids=["spare box", "two in a row", "walled-off box on target", "walled-off target", "on target", "floor signs"],
)
def test_unusual_levels(middle, cost):
    rows = ["#######", middle, "#######"]
    found = inspected(parse_level(rows))
    assert found == played_out(rows)
    assert found.optimal_cost == cost


def test_only_cells_within_reach_are_kept():
    assert parse_level(["  #######", "  #@$.# #", "  #######"]).floor == {(2, 4), (2, 5), (2, 6)}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f"{SHORT}\n{LONG}", ["level-1", "level-2"]),
        (f"; My set\n\n; First One\n\n{SHORT}\n; 2\n{LONG}", ["first-one", "2"]),
        (f"; a\n{SHORT}\n; b\n{LONG}\n; the end", ["a", "b"]),
        (f"{SHORT}; a\n\n{LONG}; b\n", ["a", "b"]),
        (f"Title: a\n{SHORT}\nTitle: b\n{LONG}", ["a", "b"]),
        (f"Title: Set\n\n; 1\n{SHORT}Title: a\nAuthor: Me\n\n; 2\n{LONG}Title: b\nAuthor: Me\n", ["a", "b"]),
        (f"Title: Set\n\n; a\n{SHORT}\n; b\n{LONG}", ["a", "b"]),
        (f"# My levels\n\n; a\n{SHORT}\n; b\n{LONG}", ["a", "b"]),
        (f"; Für Zoë\n{SHORT}\n; b\n{LONG}", ["fur-zoe", "b"]),
    ],
)
def test_names(read, text, names):
    assert {name: len(level.floor) for name, level in read(text).items()} == dict(zip(names, [3, 4], strict=True))


@pytest.mark.parametrize(
    ("middle", "message"),
    [
        ("#@$x.#", "line 3, column 4: unknown sign 'x'"),
        ("#@$@.#", "line 3, column 4: this level has 2 players"),
        ("# $ .#", "line 2, column 1: this level has 0 players"),
        ("#@$  #", "line 2, column 1: this level has no target"),
        ("#@$..#", r"line 2, column 1: this level has fewer boxes \(1\) than targets \(2\)"),
        ("#@$ .", "line 3, column 5: the player can walk out"),
        (" @$ .#", "line 3, column 1: the player can walk out"),
        ("x@$ .#", "line 3, column 1: unknown sign 'x'"),
    ],
)
def test_an_error_names_the_line_and_column(read, middle, message):
    with pytest.raises(planfit.PlanfitError, match=rf"levels\.txt, {message}"):
        read(f"; one\n######\n{middle}\n######\n")


@pytest.mark.parametrize(("text", "message"), [("hello", "no Sokoban level"), (f"; a\n{SHORT}; A\n{LONG}", "line 6")])
def test_a_file_needs_levels_with_different_names(read, text, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        read(text)


def test_the_generated_files_are_fresh(root, tmp_path):
    subprocess.run([sys.executable, root / "generators/sokoban.py", tmp_path], check=True)

    def files(folder):
        paths = [folder / "domains/sokoban.pddl", *(folder / "problems/sokoban").iterdir()]
        return {path.name: path.read_text("utf-8") for path in paths}

    assert files(tmp_path) == files(root)
