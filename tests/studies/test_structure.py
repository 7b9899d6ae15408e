import itertools
import math
import random

import pandas as pd
import pytest

import planfit
from planfit.puzzles.berg import TOWER
from planfit.puzzles.tower_graph import MEASURES
from planfit.puzzles.tower_structure import tower_structure

ROADS = """(define (domain roads) (:requirements :strips :action-costs)
  (:predicates (at ?a) (road ?a ?b)) (:functions (total-cost) (toll ?a ?b))
  (:action go :parameters (?a ?b) :precondition (and (at ?a) (road ?a ?b))
    :effect (and (at ?b) (not (at ?a)) (increase (total-cost) (toll ?a ?b)))))"""


def trip(tolls, start, goal):
    towns = sorted({town for road in tolls for town in road})
    roads = " ".join(f"(road {a} {b}) (= (toll {a} {b}) {toll})" for (a, b), toll in tolls.items())
    return f"""(define (problem p) (:domain roads) (:objects {" ".join(towns)})
      (:init (at {start}) (= (total-cost) 0) {roads}) (:goal (at {goal})) (:metric minimize (total-cost)))"""


def test_the_berg_tasks_have_their_published_structure(public_data, cli, tmp_path):
    assert cli("generate", "tower", "--set", "berg", "--out", tmp_path).status == 0
    assert cli("structure", tmp_path, "--out", tmp_path / "again.csv").status == 0
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "structure.csv").read_text()
    ours = pd.read_csv(tmp_path / "again.csv", index_col=["start_berg", "goal_berg"])
    published = pd.read_csv(public_data / "berg2010.csv", index_col=["start", "goal"]).loc[:, "min_moves":"goal_code"]
    assert list(ours.index) == list(published.index)
    differing = {
        (*task, column): round(ours.loc[task, column], 2)
        for task, column in itertools.product(ours.index, published)
        if abs(ours.loc[task, column] - published.loc[task, column]) > 0.00501
    }
    assert differing == {
        (23, 45, "optimal_paths"): 3,
        (24, 64, "move_choices"): 3.17,
        (25, 44, "move_choices"): 3.29,
        (25, 63, "move_choices"): 3.43,
    }


def listed(heights, start, goal):
    """The measures from a list of every shortest path, by rules written without PDDL."""

    def moves(board):
        for a, b in itertools.permutations(range(len(board)), 2):
            if board[a] and len(board[b]) < heights[b]:
                after = [*board]
                after[a], after[b] = board[a][:-1], board[b] + board[a][-1:]
                yield tuple(after), board[a][-1], goal[a][len(board[a]) - 1 : len(board[a])] == board[a][-1:]

    paths, seen = [[(start, None, False)]], {start}
    while paths and goal not in seen:
        paths = [[*path, move] for path in paths for move in moves(path[-1][0]) if move[0] not in seen]
        seen |= {path[-1][0] for path in paths}
    if not (paths := [path for path in paths if path[-1][0] == goal]):
        return [math.nan] * 5
    choices = [len(list(moves(step[0]))) for path in paths for step in path]
    moved = [[step[1] for step in path[1:]] for path in paths]
    depth = min((n for balls in moved for n, ball in enumerate(balls) if ball not in balls[n + 1 :]), default=0)
    removals = min(sum(step[2] for step in path) for path in paths)
    return [len(paths[0]) - 1, len(paths), sum(choices) / len(choices), depth, removals]


@pytest.mark.parametrize(
    ("heights", "balls"),
    [
        ((3, 2, 1), 3),
        ((4, 3, 2), 4),
        ((5, 5, 5), 5),
        ((2, 1, 1, 2), 4),
        ((3, 3), 3),
        ((2, 2, 1), 4),
        ((1, 1), 2),
        ((2,), 1),
    ],
)
def test_tower_measures_equal_those_of_listed_paths(heights, balls):
    draw = random.Random(1)

    def board():
        pegs = [() for _ in heights]
        for ball in draw.sample("abcde"[:balls], balls):
            pegs[draw.choice([n for n, peg in enumerate(pegs) if len(peg) < heights[n]])] += (ball,)
        return tuple(pegs)

    pairs = [(board(), board()) for _ in range(15 if balls == 5 else 120)]
    table = tower_structure(planfit.Tower(heights), pairs)
    for pair, row in zip(pairs, table[list(MEASURES)].astype(float).to_numpy(), strict=True):
        assert list(row) == pytest.approx(listed(heights, *pair), nan_ok=True), pair


@pytest.mark.parametrize("whole_moves", [False, True])
def test_a_tower_is_measured_in_ball_moves_in_either_domain(whole_moves):
    # Red starts in its goal place, but on the wrong ball, so it has to leave.
    tower, boards = (
        planfit.Tower(whole_moves=whole_moves),
        map(planfit.read_board, ("blue red|green|", "green red||blue")),
    )
    tasks = planfit.TaskSet.from_texts(tower.domain(), {"t": tower.problem("t", *boards)})
    row = planfit.task_structure(tasks).iloc[0]
    assert row["min_steps"] == planfit.inspect(tasks.positions.tasks["t"]).optimal_cost
    assert row["min_moves"] * tower.steps_per_move == row["min_steps"]
    assert (row["counter_intuitive_moves"], row["start_berg"], row["goal_berg"]) == (1, "33", "62")


def test_any_task_has_its_cheapest_paths_counted(caplog):
    # From a to d: by b or c for 2, straight for 3, and by b and c for 2 but in more steps.
    tolls = {"ab": 1, "ac": 1, "bd": 1, "cd": 1, "ad": 3, "bc": 0}
    problems = {"two": trip(tolls, "a", "d"), "none": trip(tolls, "d", "a"), "there": trip(tolls, "b", "b")}
    table = planfit.task_structure(planfit.TaskSet.from_texts(ROADS, problems)).set_index("task")
    assert table.loc["two"].tolist() == [2, 2, 2, (3 + 2 + 0 + 3 + 1 + 0) / 6, ""]
    assert table.loc["there"].tolist() == [0, 0, 1, 2, ""]
    assert table.loc["none"].isna().sum() == 4 and "No moves lead" in table.loc["none", "note"]
    assert "(none)" in caplog.text


def test_paths_past_any_integer_are_counted():
    tolls = {(f"{a}{n}", f"{b}{n + 1}"): 1 for n in range(70) for a in "xy" for b in "xy"}
    table = planfit.task_structure(planfit.TaskSet.from_texts(ROADS, {"ladder": trip(tolls, "x0", "x70")}))
    assert table["optimal_paths"].tolist() == [2.0**69]


def test_edited_rules_are_measured_as_they_stand():
    domain = TOWER.domain().replace("(holding ?ball) (next ?place)", "(holding ?ball) (hand-empty) (next ?place)")
    problem = TOWER.problem("t", planfit.berg_board(21), planfit.berg_board(22))
    table = planfit.task_structure(planfit.TaskSet.from_texts(domain, {"t": problem}))
    assert "min_moves" not in table and table["min_steps"].isna().all()


def test_large_tasks_get_a_note(cli, root, tmp_path):
    stack = " ".join(f"disc{number}" for number in range(12))
    cli(
        "generate",
        "tower",
        "--pegs",
        "12,12,12",
        "--start",
        f"{stack}||",
        "--goal",
        f"||{stack}",
        "--out",
        tmp_path / "a",
    )
    cli("generate", "tower", "--set", "shallice", "--out", tmp_path / "b")
    cli("generate", "sokoban", root / "problems/sokoban/levels.txt", "--out", tmp_path / "c")
    for folder in "abc":
        run = cli("structure", tmp_path / folder, "--json", "--max-states", 10)
        assert all(row["min_steps"] is None and "limit of 10 states" in row["note"] for row in run.json["tasks"])
        assert "could not be measured" in run.err
    assert "green red|blue|" in cli("structure", tmp_path / "b").out
