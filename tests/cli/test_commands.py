import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import planfit


def test_fit_then_predict(cli, study, study_folder, tmp_path):
    model, out = tmp_path / "model.json", tmp_path / "rows.csv"
    assert cli("fit", study_folder, "--model", "proact", "--steps", 5, "--out", model).status == 0
    assert "SIMULATED" in cli("predict", model, study_folder, "--steps", 3, "--out", out).out
    rows = pd.read_csv(out)
    assert list(rows)[:6] == ["participant", "trial", "step", "option", "probability", "chosen"]
    assert rows["step"].max() == 3 and rows["simulated"].all()
    np.testing.assert_allclose(rows["probability"], planfit.ProAct(steps=5).fit(study).predict(study, 3)["probability"])


def test_a_model_can_be_saved_beside_its_tables(cli, study_folder, tmp_path):
    run = cli("fit", study_folder, "--model", "proact", "--out", tmp_path / "model.json", "--tables", tmp_path)
    assert run.status == 0 and {"model.json", "user_profiles.csv"} <= {path.name for path in tmp_path.iterdir()}


def test_overwriting_names_the_tables_of_an_earlier_run(cli, study, study_folder, tmp_path):
    arguments = ["compare", study_folder, "--models", "optimal,chance", "--repeats", 1, "--out", tmp_path]
    assert "also holds" not in cli(*arguments, "--by", "kind").err
    assert "also holds by_group.csv, which this run did not write" in cli(*arguments, "--overwrite").err
    assert len(pd.read_csv(tmp_path / "by_group.csv")) == 4
    assert len(pd.read_csv(tmp_path / "decisions.csv")) == len(study.steps)


def test_compare_writes_the_papers_tests_and_the_profiles(cli, study_folder, tmp_path):
    names = "proact,proact-untimed,task,task-untimed,replanner"
    found = cli("compare", study_folder, "--models", names, "--repeats", 2, "--json", "--out", tmp_path).json
    assert found["simulated"] and {row["name"] for row in found["models"]} == set(names.split(","))
    for (
        table
    ) in "models anova t_tests differences proact_user_profiles proact_replanning replanner_task_profiles".split():  # noqa: SIM905
        assert pd.read_csv(tmp_path / f"{table}.csv")["simulated"].all()
    shares = pd.read_csv(tmp_path / "depth_distribution.csv")[["trials", "participants", "tasks"]].sum()
    np.testing.assert_allclose(shares, 1)
    assert "SIMULATED" in (tmp_path / "depth_distribution.svg").read_text()


def test_a_users_class_and_heuristic_are_found_in_the_working_directory(cli, study_folder, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "def count(state, goal): return len(goal - state)\n"
        "class Even:\n"
        "    def fit(self, study, train): pass\n"
        "    def predict(self, study):\n"
        "        return 1 / study.options.groupby(['participant', 'trial', 'step'])['option'].transform('size')\n"
    )
    monkeypatch.chdir(tmp_path)

    def scores(*arguments):
        return [row["log_likelihood"] for row in cli("compare", study_folder, "--json", *arguments).json["models"]]

    assert scores("--models", "mine:Even,task", "--heuristic", "mine:count") == pytest.approx(
        scores("--models", "chance,task")
    )


def test_simulate_takes_a_study_or_bare_tasks(cli, study_folder, fitted, tmp_path):
    planfit.save_model(fitted("replanner"), tmp_path / "model.json")
    cli("generate", "tower", "--start", "a b|c|", "--goal", "c|b|a", "--out", tmp_path / "tasks")
    for source in (study_folder, tmp_path / "tasks"):
        arguments = ["--participants", 3, "--trials", 2, "--out", tmp_path / "new", "--overwrite"]
        assert cli("simulate", tmp_path / "model.json", source, *arguments).status == 0
        summary = planfit.load_study(tmp_path / "new").summary()
        assert (summary["simulated"], summary["participants"], summary["trials"]) == (True, 3, 6)


def test_recover_tries_each_design(cli, study_folder):
    arguments = ["--models", "optimal,no-undo", "--participants", "5,8", "--repeats", 2, "--max-steps", 10, "--json"]
    confusion = cli("recover", study_folder, *arguments).json["confusion"]
    assert [row["participants"] for row in confusion] == [5, 5, 8, 8]
    assert all(row[row["generated_by"]] == 1 for row in confusion)


def test_the_demo_says_that_it_is_simulated(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli("demo", "--participants", 3)
    page = tmp_path / "planfit-demo" / "report.html"
    assert run.out.endswith(f"{page}\n") and "These data are simulated" in page.read_text("utf-8")
    assert run.out.startswith("SIMULATED") and all(
        f"\n{name} " in run.out for name in ("replanner", "subgoals", "chance")
    )


def test_nothing_is_overwritten_unasked_or_left_half_written(cli, study_folder, tmp_path):
    mine = tmp_path / "mine.txt"
    mine.write_text("precious")
    for arguments in (
        ["generate", "tower", "--set", "berg", "--out", tmp_path],
        ["fit", study_folder, "--model", "chance", "--out", mine],
        ["compare", study_folder, "--out", tmp_path],
        ["predict", mine, study_folder, "--out", tmp_path / "new" / "rows.csv"],
    ):
        assert cli(*arguments).status == 2
    assert list(tmp_path.iterdir()) == [mine]
    assert cli("generate", "tower", "--set", "berg", "--out", tmp_path, "--overwrite").status == 0
    assert mine.read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--models", "proakt"], "Did you mean 'proact'?"),
        (["--models", "nowhere:Model"], "Cannot load 'nowhere:Model'"),
        (["--models", "proact", "--heuristic", "hff"], "Did you mean 'h-ff'?"),
        (["--models", "optimal", "--planner", "pyperplan-optimal"], "Did you mean 'pyperplan-opt'?"),
        (["--covariates", "age"], "'age' is not a column"),
    ],
)
def test_a_mistake_exits_with_2_and_a_cure(arguments, message, cli, study_folder):
    run = cli("compare", study_folder, *arguments)
    assert (run.status, run.out) == (2, "") and message in run.err


def test_small_work_never_starts_the_heavy_libraries(study_folder):
    script = f"""import sys, planfit.cli.main
assert not {{"numpy", "pandas", "charset_normalizer"}} & set(sys.modules)
import planfit
planfit.compare(planfit.load_study({str(study_folder)!r}), ["proact", "optimal"])
print(sorted({{"numba", "sklearn", "unified_planning", "matplotlib"}} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    ("model", "option"),
    [("optimal", "--temperature=3"), ("replanner", "--step-cost=1"), ("proact", "--planner=builtin"),
     ("no-undo", "--heuristic=h-ff"), ("proact", "--covariates=trial"), ("du", "--max-depth=2")],
)  # fmt: skip
def test_fit_refuses_an_option_that_would_change_nothing(model, option, cli, study_folder, tmp_path):
    run = cli("fit", study_folder, "--model", model, option, "--out", tmp_path / "model.json")
    assert run.status == 2 and f"{model} does not use {option.partition('=')[0]}" in run.err


def test_fit_learns_from_the_steps_that_it_is_given(cli, study, study_folder, tmp_path):
    run = cli("fit", study_folder, "--model", "replanner", "--steps", 2, "--out", tmp_path / "model.json")
    assert "learns from those steps alone" in run.err
    expected = planfit.Replanner().fit(study, study.steps["step"] <= 2).predict(study)
    pd.testing.assert_frame_equal(planfit.load_model(tmp_path / "model.json").predict(study), expected)


def test_the_papers_tests_are_written_only_with_its_design(cli, study_folder, tmp_path):
    cli("compare", study_folder, "--models", "proact,proact-untimed,task,task-untimed", "--out", tmp_path)
    written = {path.name for path in tmp_path.iterdir()}
    assert "participant_tests.csv" in written and not {"t_tests.csv", "anova.csv"} & written
