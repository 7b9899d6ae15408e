import re
from collections import Counter
from xml.etree import ElementTree

import pandas as pd
import pytest

import planfit
from planfit.experiment.settings import read_settings
from planfit.experiment.tasks import prepare_tasks
from planfit.puzzles.berg import BOARDS
from planfit.puzzles.tower_drawing import tower_svg

SVG = "{http://www.w3.org/2000/svg}"


def test_berg_numbers_go_both_ways(cli):
    assert planfit.berg_board(24) == (("red",), ("green", "blue"), ())
    assert [planfit.berg_number(planfit.berg_board(number)) for number in BOARDS] == list(BOARDS)
    assert planfit.berg_name("11", "red|blue|green") == "21-25"
    assert cli("berg", "21", "Green Red|blue|", "--json").json["boards"] == [
        {"number": "21", "board": "red blue green||"},
        {"number": "63", "board": "green red|blue|"},
    ]
    assert [cli("berg", board).status for board in ("27", "a|b|c")] == [2, 2]


def test_filters_alone_give_the_berg_tasks():
    assert planfit.design_tower_tasks(where="min_moves=4..7").tasks == planfit.berg_tasks()


def test_tasks_that_differ_only_in_colour_are_kept_on_request():
    few, every = (planfit.design_tower_tasks(all_colourings=asked).structure for asked in (False, True))
    assert len(every) == 36 * 35 and len(few) == 6 * 35 == every["berg_task"].nunique()
    assert few["berg_task"].tolist() == few["task"].tolist()
    assert len(planfit.design_tower_tasks(goals=["11", "21"]).tasks) == 35


def test_shallices_tasks_have_their_known_lengths():
    assert planfit.design_tower_tasks("shallice").structure["min_moves"].tolist() == [2, 2, 3, 3, *[4] * 4, *[5] * 4]


@pytest.mark.parametrize(
    ("ours", "query"),
    [
        (["min_moves=4,6", "search_depth>1"], "min_moves in (4, 6) and search_depth > 1"),
        (["Goal hierarchy != Flat,tower"], "goal_code == 2"),
        (["move_choices=3.13"], "move_choices == 3.125"),
        (["start_berg=22", "optimal_paths<=1"], "start_board == 'red blue||green' and optimal_paths == 1"),
    ],
)
def test_filters_agree_with_pandas(ours, query):
    expected = planfit.design_tower_tasks("berg").structure.query(query)["task"].tolist()
    assert list(planfit.design_tower_tasks("berg", where=ours).tasks) == expected


def test_a_balanced_sample_follows_its_seed():
    def design(seed, sample=12):
        columns = ["min_moves", "start_hierarchy"]
        return planfit.design_tower_tasks(where="min_moves=4,5", balance=columns, sample=sample, seed=seed)

    assert design(1).structure.value_counts(["min_moves", "start_hierarchy"]).tolist() == [2] * 6
    assert design(1).tasks == design(1).tasks != design(2).tasks
    smallest = (
        planfit.design_tower_tasks(where="min_moves=4,5").structure.value_counts(["min_moves", "start_code"]).min()
    )
    assert len(design(1, None).tasks) == 6 * smallest


def test_five_discs_are_sampled_from_every_colouring():
    # 45 pegs with a disc on them among the 21 shapes, two pegs to move to, and 120 orders of the discs.
    with pytest.raises(planfit.PlanfitError, match=f"only {45 * 2 * 120:,} such"):
        planfit.design_tower_tasks("ward-allport", where="min_moves=1", all_colourings=True, sample=20_000)
    design = planfit.design_tower_tasks("ward-allport", where="min_moves=1", all_colourings=True, sample=300)
    assert len(set(design.tasks.values())) == 300 and set(design.structure["min_moves"]) == {1}


def test_recolouring_keeps_names_and_structure():
    plain = planfit.design_tower_tasks("berg")
    other = planfit.design_tower_tasks("berg", colours=["Yellow", "white", "black"])
    shuffled = planfit.design_tower_tasks("berg", recolour=True)
    assert other.tasks["21-11"][1] == (("yellow", "white", "black"), (), ())
    assert shuffled.structure["start_berg"].nunique() > 24
    same = [*plain.structure.loc[:, :"min_cost"], "berg_task"]
    for design in (other, shuffled):
        pd.testing.assert_frame_equal(design.structure[same], plain.structure[same])


def test_unsolvable_tasks_are_left_out_of_a_pool(caplog):
    # On two pegs the balls keep their order, so each of the 3 shapes reaches 2 of the other 5 boards.
    assert len(planfit.design_tower_tasks(pegs=(2, 2)).tasks) == 6
    assert "Left out 9" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--where min_moves=1,8 --where search_depth>0 --balance min_moves", "min_moves=1 has 0"),
        ("--balance min_moves --sample 96", "min_moves=8 has 11"),
        ("--balance min_moves --sample 10", "such as 16"),
        ("--where min_moves=4,9", "min_moves is never '9'"),
        ("--where min_moves>8", "No task passes"),
        ("--where min_move=4", "Did you mean 'min_moves'"),
        ("--where min_moves=4-6", "=4..6"),
        ("--where goal_hierarchy>flat", "one plain number"),
        ("--where goal_hierarchy>1", "holds text"),
        ("--where min_moves", "Cannot read the rule"),
        ("--set shalice", "Did you mean 'shallice'"),
        ("--set berg --pegs 3,3,3", "own pegs"),
        ("--start 27", "no Berg-Byrd number"),
        ("--start 21 --goal a|b|c", "same balls"),
        ("--colours red,red,blue", "3 different names"),
        ("--colours red,green,<b>", "cannot name a ball"),
        ("--balls 6", "cannot move"),
        ("--pegs 50,50,50,50,50,50", "limit of 1,000,000"),
        ("--pegs 6,6,6 --balls 6", "at least 20,159 tasks, more than the limit of 5,000"),
        ("--pegs 4,4,4 --all-colourings", "limit of 5,000"),
    ],
)
def test_mistakes_are_named(arguments, message, cli, tmp_path):
    run = cli("generate", "tower", *arguments.split(), "--out", tmp_path / "tasks")
    assert run.status == 2 and message in run.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("min_moves in (2, 3)", [2, 2, 3, 3]),
        ("Min moves = 2..3 and min_moves != 2", [3, 3]),
        ("min_moves not in 3..5", [2, 2]),
        ("start_board = green red|blue| and min_moves < 3", [2, 2]),
    ],
)
def test_filters_are_written_as_exclusion_rules_are(rule, expected):
    assert sorted(planfit.design_tower_tasks("shallice", where=rule).structure["min_moves"]) == expected


def test_problems_left_from_an_earlier_set_are_named(cli, tmp_path):
    cli("generate", "tower", "--set", "shallice", "--stimuli", "--out", tmp_path)
    run = cli("generate", "tower", "--start", "21", "--goal", "11", "--out", tmp_path, "--overwrite")
    assert "also holds stimuli, problems/63-11.pddl, " in run.err
    assert "and 5 more, which this run did not write" in run.err


def test_a_set_becomes_the_tasks_of_an_experiment(cli, tmp_path):
    cli("generate", "tower", "--pegs", "4,3,2", "--sample", "5", "--recolour", "--out", tmp_path / "set")
    assert "Edit them" in cli("experiment", "init", "tower", tmp_path / "lab", "--tasks", tmp_path / "set").err
    served = prepare_tasks(read_settings(tmp_path / "lab"), tmp_path / "lab")
    assert "There are 5 puzzles" in (tmp_path / "lab/experiment.toml").read_text("utf-8")
    problems = {name: task.text.problem for name, task in served.items() if "practice" not in name}
    assert problems == {file.stem: file.read_text() for file in (tmp_path / "set/problems").iterdir()}


def test_generated_mazes_become_the_tasks_of_an_experiment(cli, tmp_path):
    cli("generate", "rescue", "--count", "2", "--timeout", "33", "--out", tmp_path / "set")
    cli("experiment", "init", "rescue", tmp_path / "lab", "--tasks", tmp_path / "set")
    served = prepare_tasks(read_settings(tmp_path / "lab"), tmp_path / "lab")
    drawings = {name: task.text.drawing for name, task in served.items() if "practice" not in name}
    assert drawings == {file.stem: file.read_text() for file in (tmp_path / "set/mazes").iterdir()}
    assert "not a tower task" in cli("experiment", "init", "tower", tmp_path / "x", "--tasks", tmp_path / "set").err


def drawn(svg):
    """The letter and fill of each ball, by its centre."""
    centres = [(int(each.get("cx")), int(each.get("cy")), each.get("fill")) for each in svg.iter(f"{SVG}circle")]
    letters = [each.text for each in svg.iter(f"{SVG}text")]
    return {(x, y): (letter, fill) for (x, y, fill), letter in zip(centres, letters, strict=True)}


@pytest.mark.parametrize("names", ["red green blue", "blue black brown <a>", " ".join(f"disc{n}" for n in range(12))])
def test_balls_look_distinct_and_keep_their_looks(names):
    *rest, last = balls = names.split()
    tower = planfit.Tower((12, 12, 12))
    before = drawn(ElementTree.fromstring(tower_svg(tower.heights, (balls, (), ()))))
    after = drawn(ElementTree.fromstring(tower_svg(tower.heights, ((), rest, ()), held=last)))
    assert list(before.values()) == list(after.values())
    assert [len(set(looks)) for looks in zip(*before.values(), strict=True)] == [len(balls)] * 2
    assert [y for _, y in after] == sorted((y for _, y in after), reverse=True)


def test_a_board_draws_itself():
    assert planfit.berg_board(63)._repr_svg_() == tower_svg((3, 2, 1), (("green", "red"), ("blue",), ()))


def test_stimuli_show_the_tasks_and_keep_the_answers_apart(cli, tmp_path):
    cli("generate", "tower", "--set", "shallice", "--whole-moves", "--out", tmp_path)
    assert "(domain tower-moves)" in (tmp_path / "domain.pddl").read_text()
    planfit.save_stimuli(tmp_path, tmp_path / "stimuli")
    sheet, key = ((tmp_path / f"stimuli/{page}.html").read_text("utf-8") for page in ("sheet", "answers"))
    assert "→" not in sheet and "63-" not in sheet
    lengths = Counter()
    for number, name, moves in re.findall(r"<tr><td>(\d+)<td>([\d-]+)<td>\d+<td>(.*)", key):
        start, goal = map(planfit.berg_board, name.split("-"))
        picture = (tmp_path / f"stimuli/{name}.svg").read_text("utf-8")
        assert f"Problem {number}</h2>{picture}" in sheet
        assert 0 < picture.index(tower_svg((3, 2, 1), start)) < picture.index(tower_svg((3, 2, 1), goal))
        pegs = [list(peg) for peg in start]
        for source, target in re.findall(r"(\d)→(\d)", moves):
            pegs[int(target) - 1].append(pegs[int(source) - 1].pop())
        assert tuple(map(tuple, pegs)) == goal
        lengths[moves.count("→")] += 1
    assert lengths == {2: 2, 3: 2, 4: 4, 5: 4}
