import pandas as pd
import pytest
from PIL import Image
from rescue.helpers import TWO_ROOMS


@pytest.fixture
def maze(tmp_path):
    (tmp_path / "two.txt").write_text(TWO_ROOMS)
    return tmp_path / "two.txt"


def test_plan_prints_and_draws(cli, maze, tmp_path):
    run = cli("rescue", "plan", maze, "--timeout", 5, "--out", tmp_path / "out")
    assert "  3  1 * S . . ." in run.out and "1.500" in run.out and "Saved 1 of 1 victims" in run.out
    assert list(pd.read_csv(tmp_path / "out/legs.csv")["end"]) == [0.8, 3.6]
    assert {file.stem for file in (tmp_path / "out").glob("*.png")} == {"path", "steps", "costs"}
    with Image.open(tmp_path / "out/animation.gif") as animation:
        assert animation.n_frames == 1 + 4 + 1  # the start, the moves, the rescue
    assert "--overwrite" in cli("rescue", "plan", maze, "--out", tmp_path / "out").err


def test_typed_mazes_become_pddl_that_plans_alike(cli, maze, tmp_path):
    assert cli("generate", "rescue", maze, "--out", tmp_path / "set").status == 0
    as_pddl = cli(
        "rescue", "plan", tmp_path / "set/problems/two.pddl", "--domain", tmp_path / "set/domain.pddl", "--json"
    )
    assert as_pddl.json == cli("rescue", "plan", maze, "--json").json
    assert as_pddl.json["path"] == "r3c3 r3c4 r3c5 r3c6 r3c5 r3c4 r3c3 r3c2 r3c1 r2c1 r1c1"


def test_sweep(cli, maze, tmp_path):
    lists = "--cost", "linear,math:sqrt", "--timeout", "0,3.6", "--set", "k=5,6", "--horizon", "1,none"
    assert (
        cli("rescue", "sweep", maze, *lists, "--planner", "pyperplan-opt", "--out", tmp_path / "runs.csv").status == 0
    )
    runs = pd.read_csv(tmp_path / "runs.csv")
    # Four moves and five steps of picking up take 3.6 s.
    assert len(runs) == 16 and list(runs["most_saved"]) == list((runs["timeout"] == 3.6) & (runs["k"] == 5))
    assert list(runs["saved"]) == list(runs["most_saved"])


def test_the_papers_study(cli):
    study = cli("rescue", "paper", "--json").json
    runs, claims = pd.DataFrame(study["runs"]), pd.DataFrame(study["claims"])
    assert len(runs) == 10 * 2 * 3 * 2
    orders = runs.query("maze == 'test-02' and preset == 'consistent' and cost == 'linear'")["room_order"]
    assert list(orders) == ["room1 room3", "room3 room1"]
    for words, holds in {"flip": ["yes", "yes"], "loiter": ["no", "yes"], "higher value": ["no", "no"]}.items():
        assert list(claims.loc[claims["claim"].str.contains(words), "holds"]) == holds


def test_the_study_writes_its_figures(cli, root, tmp_path):
    assert cli("rescue", "paper", root / "problems/rescue/test-09.txt", "--out", tmp_path).status == 0
    assert {"runs.csv", "claims.csv", "costs-5s.png", "paths-test-09.png"} <= {f.name for f in tmp_path.rglob("*")}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "gama=1"], "Did you mean 'gamma'?"),
        (["--set", "gamma=nan"], "from 0 to 1"),
        (["--set", "gamma"], "NAME=VALUE"),
        (["--set", "k=2.5"], "whole number"),
        (["--set", "late_options=maybe"], "true or false"),
        (["--timeout", "3601"], "from 0 to 3,600"),
        (["--timeout", "5,10"], "planfit rescue sweep"),
        (["--cost", "hyperbolc"], "Did you mean 'hyperbolic'?"),
        (["--planner", "pyperplan"], "does not promise shortest plans"),
    ],
)
def test_bad_settings(cli, maze, arguments, message):
    run = cli("rescue", "plan", maze, *arguments)
    assert (run.status, run.out) == (2, "") and message in run.err


@pytest.mark.parametrize(
    "arguments", [["--rooms", 1], ["--victims", 5], ["--size", "5,5"], ["--set", "standard", "--count", 2]]
)
def test_bad_designs_write_nothing(cli, tmp_path, arguments):
    assert cli("generate", "rescue", *arguments, "--out", tmp_path / "out").status == 2
    assert not list(tmp_path.iterdir())
