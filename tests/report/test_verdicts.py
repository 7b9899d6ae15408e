"""A report states only what passed its checks."""

import re
from dataclasses import replace

import numpy as np
import pytest
from corridor import walks

import planfit
from planfit.report import verdicts

pytestmark = pytest.mark.usefixtures("no_figures")


def judged(report, **changes):
    """The report again, as if every parameter had that result."""
    parameters = report.diagnosis.parameters.assign(**changes)
    return planfit.make_report(report.comparison, diagnose=replace(report.diagnosis, parameters=parameters))


def of_profiles(report):
    return " ".join(finding for finding in report.findings if re.match("By |As ", finding))


def test_the_leading_model_is_diagnosed_and_described(report):
    assert report.diagnosis.model == "replanner" and {"check_lengths", "check_pauses"} <= set(report.figures)
    assert report.tables["replanner_diagnosis"] is report.diagnosis.parameters
    assert {"replanner_realism", "replanner_realism_curves"} <= set(report.tables)
    assert "agree by construction" not in report.html
    assert "profiles of replanner was withheld if a refit from other starting points" in report.html


def test_a_finding_goes_as_far_as_its_verdict(report):
    profiles = report.tables["replanner_user_profiles"]
    depth, ability = profiles["depth"].median(), profiles["ability"].median()
    full = of_profiles(judged(report, verdict="reliable", change_of_level=0.15))
    assert f"planned {depth:.1f} steps ahead, or {depth / 2:.1f} moves, as a move is two steps" in full
    assert f"ability was {ability:.1%}" in full and full.count("middle half") == 2 and "proact" not in full
    of_groups = of_profiles(judged(report, verdict="groups only", change_of_level=0.0))
    assert "steps ahead" in of_groups and "middle half" not in of_groups
    unsteady = judged(report, verdict="reliable", change_of_level=0.16)
    assert not of_profiles(unsteady) and "its level did not hold steady" in unsteady.html
    withheld = judged(report, verdict="withheld", change_of_level=0.0)
    assert not of_profiles(withheld) and "report none as a finding" in withheld.html
    assert withheld.html.count("<button>Depth (withheld)") == 2, "for replanner's people and tasks, but not proact's"


def test_contrasts_are_stated_only_for_what_passed(study, report, tmp_path):
    slow = study.decisions.participant % 2 == 1
    steps = study.steps.assign(group=np.where(slow, "slow", "usual"), time_ms=study.steps["time_ms"] * (1 + 2 * slow))
    study.with_steps(steps).save(tmp_path / "study")
    comparison = planfit.compare(planfit.load_study(tmp_path / "study", covariates=["group"]), "replanner", repeats=1)
    parameters = report.diagnosis.parameters
    for passed in ("pause", "depth"):
        marked = parameters.assign(verdict=np.where(parameters["parameter"] == passed, "groups only", "withheld"))
        made = planfit.make_report(
            comparison, diagnose=replace(report.diagnosis, study=comparison.study, parameters=marked)
        )
        (finding,) = (finding for finding in made.findings if "group: usual against slow" in finding)
        assert [name for name in parameters["parameter"] if name in finding] == [passed]
        if passed == "pause":
            change = -made.tables["replanner_contrasts"].set_index("parameter").at["pause", "estimate"]
            assert f"pause differed by \N{MINUS SIGN}{change:.2f} seconds an action (95% interval" in finding
    assert "<td>pause (withheld)" in made.html and "Contrasts are the effects of covariates" in made.html


def test_a_pooled_model_leads_even_where_another_predicts_better(report):
    scores = report.comparison.scores
    swapped = scores | {"proact": scores["replanner"], "replanner": scores["optimal"]}
    html = planfit.make_report(replace(report.comparison, scores=swapped), diagnose=False).html
    assert html.index("As replanner sees them") < html.index("As proact sees them")


def test_the_checks_run_once_and_only_for_a_report_that_wants_them(report, cli, study_folder, monkeypatch, tmp_path):
    checked, tabled, tables = [], [], planfit.Model.tables
    monkeypatch.setattr(
        verdicts, "check_profiles", lambda _study, _name, model, *_: checked.append(model) or report.diagnosis
    )
    monkeypatch.setattr(planfit.Model, "tables", lambda model, study: tabled.append(model.name) or tables(model, study))
    planfit.make_report(report.comparison)
    assert not tabled  # the comparison has kept them
    skipped = planfit.make_report(report.comparison, diagnose=False)
    assert not of_profiles(skipped) and "were skipped" in skipped.html
    arguments = [study_folder, "--models", "proact", "--repeats", 1, "--out"]
    assert cli("report", *arguments, tmp_path / "a.html", "--no-diagnose").status == 0
    assert cli("compare", *arguments, tmp_path / "b").status == 0
    assert checked == [report.comparison.fitted("replanner")]


def test_a_check_that_fails_loses_only_the_findings_about_profiles(report, monkeypatch):
    monkeypatch.setattr(verdicts, "check_profiles", lambda *_: np.linalg.inv(np.zeros((2, 2))))
    made = planfit.make_report(report.comparison)
    assert made.diagnosis is None and not of_profiles(made) and made.findings[:4] == report.findings[:4]
    assert "could not be checked, so no finding rests on them. LinAlgError: Singular matrix" in made.html


@pytest.mark.parametrize("paths", [["abebcd"], ["abcd", "abebcd"]])
def test_a_tiny_study_has_its_profiles_withheld(paths):
    made = planfit.make_report(walks("a-b b-c c-d b-e", "d", *paths), "replanner,chance", folds=2)
    assert set(made.diagnosis.parameters["verdict"]) == {"withheld"} and not of_profiles(made)


def test_a_model_without_a_theory_of_pauses_gets_no_credit_for_them(report):
    comparison = replace(report.comparison, scores={"proact": report.comparison.scores["proact"]})
    made = planfit.make_report(comparison)
    assert made.diagnosis.model == "proact" and "agree by construction" in made.html


def test_a_diagnosis_of_something_else_is_refused(report, study):
    for change in ({"study": study}, {"model": "proact"}):
        with pytest.raises(planfit.PlanfitError, match="another study or model"):
            planfit.make_report(report.comparison, diagnose=replace(report.diagnosis, **change))
