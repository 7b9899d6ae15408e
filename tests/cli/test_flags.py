import ast
import re

import pytest

import planfit
from planfit.cli.flags import with_flags
from planfit.cli.main import app


def test_no_text_outside_the_command_line_holds_a_flag(root):
    package = root / "src/planfit"
    files = {*package.rglob("*.py")} - {*package.glob("cli/*.py"), package / "pddl/translator.py"}  # Fast Downward's
    assert len(files) > 100
    assert not [
        f"{file.relative_to(package)}:{node.lineno}"
        for file in sorted(files)
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Constant) and re.search(r"(?<![-\w(])--[a-z]|\s--$", str(node.value))
    ]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Raise `max_depth`.", "Raise --max-depth."),
        ("(see `max_states` and `max_memory_mb`)", "(see --max-states and --max-memory)"),
        ("Check `from_peg`, or PEBL's `preset`, or 'x'", "Check --from, or PEBL's --preset, or 'x'"),
        ("pass `overwrite=True`.", "pass --overwrite."),
        ("`planner='builtin'` or `sheet=NAME`", "--planner builtin or --sheet NAME"),
        ("`pegs=(3, 2, 1)`, `peg_names=('a', 'b')`", "--pegs 3,2,1, --peg-names a,b"),
        ("""`start="RG|B|"`; `clock=''`""", '--start "RG|B|"; --clock ""'),
        ('`practice="phase=a `seed` b"`.', '--practice "phase=a `seed` b".'),
    ],
)
def test_arguments_become_flags(message, shown):
    assert with_flags(message, app) == shown


@pytest.mark.parametrize(
    "message",
    ["The split `later`.", "See `planfit planners`.", "No column 'the `seed` used'.", "a/`seed`/b", "`seed`.csv"],
)
def test_other_text_stays(message):
    assert with_flags(message, app) == message


def test_each_reader_gets_a_name_that_they_can_pass(cli, study, study_folder, tmp_path):
    taken = tmp_path / "my `seed` file"
    taken.touch()
    run = cli("fit", study_folder, "--model", "optimal", "--out", taken)
    assert f"{taken} already exists. Choose another path, or pass --overwrite." in run.err
    with pytest.raises(planfit.PlanfitError, match="or pass `overwrite=True`"):
        study.save(study_folder)


def test_an_error_from_a_worker_names_the_flag(cli, study_folder):
    run = cli("compare", study_folder, "--models", "proact", "--max-states", 3, "--workers", 2)
    assert run.status == 2 and "--max-states" in run.err and "`" not in run.err


def test_the_reason_for_skipping_a_model_names_the_flag(cli, study_folder):
    limits = ["--timeout", 0.0001, "--planner", "pyperplan-opt"]
    run = cli("compare", study_folder, "--models", "chance,optimal", "--json", *limits)
    (skipped,) = run.json["skipped"]
    assert "Raise --timeout" in skipped["reason"] and skipped["reason"] in run.err


def test_a_reason_in_a_table_names_the_flag(cli, study_folder):
    run = cli("structure", study_folder, "--max-states", 3, "--json")
    assert "Raise --max-states" in run.out
