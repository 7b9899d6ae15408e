import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from corridor import walks

import planfit
from planfit import demo
from planfit.report import cells, page
from planfit.studies.tables import read_table

ROADS = "a-b b-c c-d b-e"


def test_the_folder_holds_every_figure_and_table_labelled_as_simulated(report, odd_study, tmp_path):
    assert report.save(tmp_path / "out") == tmp_path / "out" / "report.html"
    figures, tables = (list((tmp_path / "out").glob(f"*.{ending}")) for ending in ("svg", "csv"))
    assert len(figures) == report.html.count("<img") > 10 and len(tables) == len(report.tables)
    texts = {file.stem: list(ElementTree.parse(file).getroot().itertext()) for file in figures}
    assert all("SIMULATED data" in text for text in texts.values())
    assert {"=1+1", "$x^$", "山田", "<scri…cript>"} <= set(texts["replanner_user_pause"])
    assert all(pd.read_csv(file)["simulated"].all() for file in tables)
    assert report.html.count("<figcaption>") == report.html.count('<figcaption><b class="simulated">')
    for name in ("participant_scores", "replanner_user_profiles", "decisions"):
        file = tmp_path / "out" / f"{name}.csv"
        assert set(read_table(file, ["participant"])["participant"]) == set(odd_study.steps["participant"])
        assert "\n=1+1" not in file.read_text("utf-8")


def test_the_findings_are_those_worked_by_hand(no_figures):
    # Options: a has 1, b has 3, c has 2 and e has 1. Guessing gets (4 * 1 + 4 / 3 + 2 / 2) / 10.
    study = walks(ROADS, "d", "abcd", "abebcd", "aba", times=[4000, 500, 500, 700, 500])
    made = planfit.make_report(study, ["chance"], split="participants", folds=3)
    assert made.findings[0] == (
        "3 participants played 3 trials of 1 task, and solved 2 (66.7%). "
        "The median pause was 4.0 s before a first step, and 0.5 s later on."
    )
    assert made.findings[1].endswith("where guessing gets 63.3%.")
    assert "Only 3 participants" in made.html and "3-fold cross-validation, holding out whole participants" in made.html
    assert "imulated" not in re.search("<body>.*</main>", made.html, re.DOTALL)[0]


def test_a_lead_is_claimed_only_where_its_interval_excludes_zero(report, no_figures):
    assert "replanner led the next model" in report.findings[2] and "excludes zero" in report.findings[2]
    mixed = planfit.make_report(
        walks(ROADS, "d", *["abcd"] * 3, "abcba", "abebcd", "abebe", "abcbcd"), "optimal,no-undo"
    )
    assert mixed.tables["differences"]["log_likelihood_low"][0] < 0
    assert "do not separate the two" in mixed.findings[2]


def test_calibration_bins_add_up_to_the_comparisons_error(report):
    for model in report.comparison.models.itertuples():
        bins = report.tables["calibration"].query("name == @model.name")
        gaps = (bins["confidence"] - bins["accuracy"]).abs()
        assert np.average(gaps, weights=bins["decisions"]) == pytest.approx(model.calibration_error)


def test_a_report_refits_nothing_and_is_the_same_each_time(report, monkeypatch):
    monkeypatch.setattr(planfit.Model, "fit", None)
    monkeypatch.setattr(page, "MAX_DOWNLOAD_BYTES", 20_000)
    again = planfit.make_report(report.comparison, diagnose=report.diagnosis)
    assert (again.figures, again.findings) == (report.figures, report.findings)
    assert "decisions.csv" in again.html.split("Too large for the page")[1] and "Too large" not in report.html
    with pytest.raises(planfit.PlanfitError, match="already made"):
        planfit.make_report(report.comparison, steps=3)


def test_the_command_counts_exclusions_and_never_overwrites(cli, no_figures, study, study_folder, tmp_path):
    out = tmp_path / "page.html"
    arguments = ["report", study_folder, "--models", "optimal", "--exclude", "trial = 1", "--by", "kind", "--seed", 7]
    assert str(out) in cli(*arguments, "--out", out).out and list(tmp_path.iterdir()) == [out]
    text = out.read_text("utf-8")
    steps = (study.steps["trial"] == 1).sum()
    assert re.search(rf"<td>exclude trial = 1<td>0<td>12<td>{steps}<td>", text)
    assert "with the seed 7" in text and "<td>pick-up" in text
    run = cli(*arguments, "--out", out)
    assert (run.status, run.out) == (2, "") and "--overwrite" in run.err


def test_the_default_models_give_way_in_a_task_that_is_too_large(no_figures, monkeypatch):
    def refuse(*_):
        raise planfit.TooLargeError("Too many states.")

    monkeypatch.setattr("planfit.planners.oracle.Oracle._distances", refuse)
    made = planfit.make_report(walks(ROADS, "d", "abcd", "abebcd"), folds=2, workers=1)
    assert set(made.comparison.scores) >= {"means-ends", "subgoals", "best-first", "proact", "chance"}
    assert "boltzmann" in made.comparison.skipped and "Skipped" in made.html


def test_the_demo_keeps_clear_of_what_is_there(report, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "planfit-demo").write_text("precious")
    places = [demo.save_demo_report(report).parent.name for _ in range(2)]
    assert places == ["planfit-demo-2", "planfit-demo-3"] and (tmp_path / "planfit-demo").read_text() == "precious"


def test_the_demo_survives_a_folder_that_cannot_be_written(report, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(demo, "FOLDER", "file/below")
    monkeypatch.setattr(demo.tempfile, "mkdtemp", lambda prefix: tmp_path / "spare")
    monkeypatch.chdir(tmp_path)
    assert demo.save_demo_report(report) == tmp_path / "spare" / "report.html"


def test_cells_take_in_intervals_and_sort_ids_as_numbers():
    table = pd.DataFrame(
        {"participant": ["p10", "p9"], "accuracy": [0.5, 0.125], "gap": [-1.5, np.nan], "none": np.nan}
    )
    found = cells.cells_of(table.assign(gap_low=-2.25, gap_high=-0.001, time_ms=[1234.5, 100]))
    assert found.headings == ["Participant", "Accuracy (%)", "Gap", "Time (ms)"]
    plain = [[cell.replace("\N{MINUS SIGN}", "-") for cell in row] for row in found.rows]
    assert plain == [["p9", "12.5", "", "100"], ["p10", "50.0", "-1.50 (-2.25 to 0.00)", "1,234"]]
    assert [cells.percent(share) for share in (0, 0.0001, 0.9999, 1)] == ["0%", "0.1%", "99.9%", "100%"]
