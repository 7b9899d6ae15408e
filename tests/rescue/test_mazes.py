import subprocess
import sys

import pytest
from rescue.helpers import TWO_ROOMS
from rescue.plain_tree import PlainTree

import planfit
from planfit import MazeDesign, PlanfitError, RescueSettings, RescueTask, parse_maze
from planfit.puzzles.rescue import centre


def test_a_typed_maze():
    maze = parse_maze(TWO_ROOMS)
    assert (maze.time_limit, maze.start, maze.victims) == (20, (3, 3), ((1, 1),))
    assert maze.rooms == (((1, 1), (2, 1)), ((2, 6),))
    assert parse_maze("; mine\n\n  v#####  \n  ?####? ; two rooms\n\t..s...\nTime limit = 20,0 s") == maze
    assert parse_maze(maze.text()) == maze
    assert parse_maze("S.V").time_limit == 6


def test_the_centre_of_a_ring_is_one_of_its_cells():
    assert centre(parse_maze("???.\n?#?S\n??V.").rooms[0]) == (1, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S.V\n..\n...", "line 2, column 3: this row has 2 cells"),
        ("time: 5\nS.V.\n...\n...", "line 2, column 4: this row has 4 cells"),
        ("\n  S.V\n  .x.", "line 3, column 4: unknown symbol 'x'"),
        ("\n..V", "line 2, column 1: .* no start"),
        ("S.V\n.S.", "line 2, column 2: .* second start; the first is at line 1, column 1"),
        ("S.V\n###\n#?#", "line 3, column 2: this room cannot be reached"),
        ("S.V\n.C?", "line 2, column 2: this critical victim has no worth"),
        ("worth: 1.5\nS.C", "line 1: give one worth"),
        ("worth: 0\nS.C", "line 1: give one worth"),
        ("worth: 2\nS.C\nworth: 3", "line 3: give one worth"),
        ("S.?", "no victim"),
        ("time: -1\nS.V", "line 1, column 7: the time limit"),
        ("time: 1,500\nS.V", "line 1, column 7: the time limit"),
        ("time: 5\nS.V\ntime: 6", "line 3, column 7: .* second time limit"),
        ("", "holds no maze"),
        ("SV" + "." * 10_000, "limit of 10,000 cells"),
        ("SV" + ".?" * 200, "limit of 200 rooms"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_name_their_place(text, message):
    with pytest.raises(PlanfitError, match=message):
        parse_maze(text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(at r3c3)", "", "starts in 0 cells"),
        ("(centre r2c6 room2)", "", "room2 has no centre"),
        ("(victim-at r1c1)", "(victim-at r1c1) (victim-at r3c2)", "victim at r3c2 is in no room"),
        ("; time: 20", "", "no time limit"),
    ],
)
def test_mistakes_in_edited_pddl(old, new, message, tmp_path):
    (tmp_path / "m.pddl").write_text(planfit.rescue_problem("m", parse_maze(TWO_ROOMS)).replace(old, new))
    with pytest.raises(PlanfitError, match=message):
        planfit.plan_rescue(planfit.load_rescue(tmp_path / "m.pddl"))


def test_generated_mazes_are_like_the_papers():
    mazes = planfit.generate_mazes(40, seed=3)
    assert mazes == planfit.generate_mazes(40, seed=3) and len({maze.rows for maze in mazes.values()}) == 40
    for maze in mazes.values():
        assert 60 <= len("".join(maze.rows)) <= 100 and len(maze.rooms) in (3, 4) and len(maze.victims) >= 2
        assert maze.time_limit == 2 * len(maze.rows[0])
        tree = PlainTree(maze.rows, "consistent", 1)
        assert not tree.sees[maze.start]
        assert len({frozenset(tree.sees[cell]) for cell in tree.lookouts(maze.start, set(), set())}) > 1


def test_a_large_maze():
    (maze,) = planfit.generate_mazes(design=MazeDesign(80, 7, (40, 60), 90)).values()
    assert (len(maze.rooms), len(maze.victims), len(maze.rows), len(maze.rows[0]), maze.time_limit) == (
        80,
        7,
        40,
        60,
        90,
    )


def test_found_mazes_split_the_models():
    models = RescueSettings(agent="nearest"), RescueSettings()
    mazes = planfit.find_disagreements(*models, count=3)
    assert len(mazes) == 3
    for maze in mazes.values():
        one, other = (planfit.plan_rescue(RescueTask.of(maze), model) for model in models)
        assert (one.room_order, one.last.saved) != (other.room_order, other.last.saved)
    with pytest.raises(PlanfitError, match="0 of 3 mazes"):
        planfit.find_disagreements(RescueSettings(), RescueSettings(curvature=2), tries=3)


def test_the_shipped_files_are_fresh(root, tmp_path):
    subprocess.run([sys.executable, root / "generators/rescue.py", tmp_path], check=True)
    written = [file.relative_to(tmp_path) for file in tmp_path.rglob("*.*")]
    assert len(written) == 2 + 2 * 13
    assert [file for file in written if (tmp_path / file).read_text() != (root / file).read_text()] == []
