import pytest

SOLVABLE = ["conditional-toggle", "either-parameter", "nested-and", "or-precondition", "useless-actions"]


@pytest.fixture
def case(root):
    return lambda name: [root / "tests/pddl/cases" / name / file for file in ("domain.pddl", "problem.pddl")]


@pytest.mark.parametrize("planner", ["builtin", "pyperplan-opt"])
@pytest.mark.parametrize("name", SOLVABLE)
def test_solve_prints_json(cli, case, name, planner):
    found = cli("solve", *case(name), "--planner", planner, "--json").json
    assert list(found) == ["plan", "cost", "optimal"]
    assert (len(found["plan"]), found["cost"], found["optimal"]) == (1, 1, True)


def test_solve_prints_a_plan_file(cli, case):
    action, comment = cli("solve", *case("nested-and"), "--planner", "pyperplan").out.splitlines()
    assert (action[0], comment) == ("(", "; cost 1, not guaranteed optimal")


@pytest.mark.parametrize("planner", ["builtin", "pyperplan"])
def test_no_plan_is_no_error(cli, case, planner):
    arguments = "solve", *case("unreachable-goal"), "--planner", planner
    assert cli(*arguments, "--json").json == {"plan": None, "cost": None, "optimal": False}
    assert cli(*arguments).out == "; no plan exists\n"


def test_an_unknown_planner_is_the_users_mistake(cli, case):
    run = cli("solve", *case("nested-and"), "--planner", "bultin")
    assert (run.status, run.out) == (2, "")
    assert "Did you mean 'builtin'?" in run.err


def test_planners_lists_guarantees(cli):
    rows = {row["name"]: (row["installed"], row["guarantees"]) for row in cli("planners", "--json").json["planners"]}
    assert rows["builtin"] == (True, "optimal")
    assert rows["pyperplan-opt"] == (True, "optimal for equal costs")
    assert rows["pyperplan"] == (True, "a valid plan")
    assert "symk-opt" in cli("planners").out
