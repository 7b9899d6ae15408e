import math
import os
import subprocess
import sys

import pandas as pd
import pytest

import planfit
from planfit.pddl.syntax import Source
from planfit.puzzles.berg import BOARDS, TOWER
from planfit.puzzles.tower import tower_task


def test_the_berg_tasks_equal_the_published_table(public_data, root):
    published = pd.read_csv(public_data / "berg2010.csv")
    costs = {
        file.stem: planfit.inspect(planfit.load_task(root / "domains/tower.pddl", file)).optimal_cost
        for file in (root / "problems/tower").iterdir()
    }
    assert costs == {f"{row.start}-{row.goal}": 2 * row.min_moves for row in published.itertuples()}
    assert len(costs) == 117


def test_generated_files_are_current_and_do_not_depend_on_the_hash_seed(root, tmp_path):
    for number, script in enumerate(sorted((root / "generators").glob("*.py"))):
        subprocess.run([sys.executable, script, tmp_path], check=True, env=os.environ | {"PYTHONHASHSEED": str(number)})

    def contents(folder):
        return {file.relative_to(folder): file.read_bytes() for file in folder.glob("[dp]*/**/*.pddl")}

    shipped = {name: text for name, text in contents(root).items() if name.parts[0] in ("domains", "problems")}
    assert contents(tmp_path) == shipped, "Stale: run the scripts in generators/."


@pytest.mark.parametrize(("name", "length"), [("21-11", 8), ("21-31", 12)])
def test_other_tools_read_the_files_as_written(name, length, cli, tmp_path):
    from unified_planning.io import PDDLReader
    from unified_planning.shortcuts import OneshotPlanner, get_environment

    assert cli("generate", "tower", "--set", "berg", "--out", tmp_path).status == 0
    files = [str(tmp_path / "domain.pddl"), str(tmp_path / f"problems/{name}.pddl")]
    subprocess.run([sys.executable, "-m", "pyperplan", *files], check=True, capture_output=True)
    assert len((tmp_path / f"problems/{name}.pddl.soln").read_text().splitlines()) == length
    get_environment().credits_stream = None
    with OneshotPlanner(name="pyperplan-opt") as planner:
        assert len(planner.solve(PDDLReader().parse_problem(*files)).plan.actions) == length


@pytest.mark.parametrize(("pegs", "balls"), [(3, 5), (4, 3), (2, 1), (11, 2)])
def test_tall_pegs_have_as_many_states_as_counting_gives(pegs, balls, cli, tmp_path):
    def boards(count):
        return math.factorial(count) * math.comb(count + pegs - 1, pegs - 1)

    stack = " ".join(f"disc{number}" for number in range(balls))
    heights, rest = ",".join([str(balls)] * pegs), "|" * (pegs - 1)
    cli("generate", "tower", "--pegs", heights, "--start", stack + rest, "--goal", rest + stack, "--out", tmp_path)
    found = cli("inspect", tmp_path / "domain.pddl", tmp_path / "problems/task1.pddl", "--json").json
    assert found["states"] == boards(balls) + balls * boards(balls - 1)


def test_a_board_reads_back_from_its_state():
    positions = planfit.TaskSet.from_texts(
        TOWER.domain(), {"t": TOWER.problem("t", BOARDS["24"], BOARDS["11"])}
    ).positions
    assert TOWER.board(positions.atoms(positions.start("t"))) == (("red",), ("green", "blue"), ())


@pytest.mark.parametrize(
    ("start", "goal", "message"),
    [("a|b|c d", "a|b c d|", "does not fit"), ("a||", "b||", "same balls"), ("a) (b||", "|a) (b|", "cannot name")],
)
def test_bad_boards_are_refused(start, goal, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        TOWER.problem("t", planfit.read_board(start), planfit.read_board(goal))


def test_whole_moves_take_half_the_steps_of_picking_up_and_putting_down():
    whole, tasks = planfit.Tower(whole_moves=True), dict(list(planfit.berg_tasks().items())[::10])
    both = [planfit.TaskSet.from_texts(tower.domain(), tower.problems(tasks)) for tower in (whole, TOWER)]
    for name in tasks:
        moves, clicks = (planfit.inspect(each.positions.tasks[name]) for each in both)
        assert (moves.states, moves.transitions, 2 * moves.optimal_cost) == (36, 108, clicks.optimal_cost)
    assert [whole.pegs_of(action) for action in both[0].play("21-11").options] == [(0, 1), (0, 2)]


@pytest.mark.parametrize("whole_moves", [False, True])
@pytest.mark.parametrize(
    ("heights", "start", "goal"), [((3, 2, 1), "a b||c", "c|b a|"), ((2, 1, 12, 2), "a|||b", "||b a|")]
)
def test_a_problem_gives_back_its_tower_and_boards(heights, start, goal, whole_moves):
    tower, boards = planfit.Tower(heights, whole_moves), [planfit.read_board(text) for text in (start, goal)]
    assert tower_task(Source("t", tower.problem("t", *boards))) == (tower, *boards)
    assert tower_task(Source("t", "(define (problem p) (:domain tower) (:init (on a b)) (:goal (on b a)))")) is None
