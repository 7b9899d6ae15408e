import corridor
import numpy as np
import pandas as pd
import pytest

import planfit

CLEAN = """participant,trial,task,step,action,time_ms,group
007,1,t,1,(go a b),1200.5,x
007,1,t,2,(go b g),300,x
NA,3,t,1,(go a b),,y
Zoë,1,t,1,(go a c),2500,y
"""
HEADER = "participant,trial,task,step,action,time_ms\n"


@pytest.fixture
def folder(tmp_path):
    """Makes a study with this steps.csv."""
    planfit.write_tasks(tmp_path, corridor.DOMAIN, {"t": corridor.problem("a-b b-g a-c", "a", "g")})

    def with_steps(text, encoding="utf-8"):
        (tmp_path / "steps.csv").write_bytes(text.encode(encoding))
        return tmp_path

    return with_steps


def test_a_clean_study(folder):
    study = planfit.load_study(folder(CLEAN))
    assert study.steps["participant"].tolist() == ["007", "007", "NA", "Zoë"]
    np.testing.assert_array_equal(study.steps["time_ms"], [1200.5, 300, np.nan, 2500])
    assert study.trials["solved"].tolist() == [True, False, False]
    assert study.options.query("participant == '007'")[["option", "chosen"]].to_numpy().tolist() == [
        ["(go a b)", 1], ["(go a c)", 0], ["(go b a)", 0], ["(go b g)", 1],
    ]  # fmt: skip
    assert study.state(1) == {"(at b)"}


LINES = CLEAN.splitlines(keepends=True)
VARIANTS = {
    "byte-order mark": (CLEAN, "utf-8-sig"),
    "utf-16": (CLEAN.replace(",", "\t"), "utf-16"),
    "windows": (CLEAN.replace("\n", "\r\n"), "cp1252"),
    "semicolons and decimal commas": (CLEAN.replace(",", ";").replace(".", ","), "utf-8"),
    "thousands": (CLEAN.replace("1200.5", '"1,200.5"').replace("2500", '"2,500"'), "utf-8"),
    "title and empty rows": ("My study, 2027\n\n" + CLEAN.replace("x\n", "x\n,,,,,,\n\n"), "utf-8"),
    "headers": (CLEAN.replace("participant,trial", " Participant , TRIAL").replace("time_ms", "Time (ms)"), "utf-8"),
    "letter case and no parentheses": (CLEAN.replace("(go a b)", "GO  A b").replace(",t,", ",T.pddl,"), "utf-8"),
    "rows out of order": (LINES[0] + "".join(LINES[:0:-1]), "utf-8"),
    "joined files": ("".join([*LINES[:3], LINES[0], *LINES[3:]]), "utf-8"),
    "trailing separators": (LINES[0] + "".join(line.replace("\n", ",,\n") for line in LINES[1:]), "utf-8"),
    "whole numbers as floats": (CLEAN.replace(",1,t,1,", ",1.0,t,1.0,").replace(",,y", ",NA,y"), "utf-8"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them_read_the_same(variant, folder):
    expected = planfit.load_study(folder(CLEAN)).steps
    pd.testing.assert_frame_equal(planfit.load_study(folder(*VARIANTS[variant])).steps, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + 'p,1,t,1,go a b,"1,234"\n', "row 2: time_ms '1,234' could be 1234 or 1.234"),
        ((HEADER + "p,1,t,1,go a b,1.234\n").replace(",", ";"), "could be 1234 or 1.234"),
        (HEADER + "p,1,t,1,go a b,1,5\n", "row 2: it has more cells than the header"),
        (HEADER.replace("action", "move"), "lacks the column action"),
        (HEADER.replace("time_ms", "Step"), "two columns are named 'step'"),
        (HEADER + 'p,1,t,1,"go a b,1\n', "unclosed quote"),
        (HEADER, "has no rows"),
        ("", "has no header"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(text, message, folder):
    with pytest.raises(planfit.PlanfitError, match=message):
        planfit.load_study(folder(text))


BAD = (
    HEADER
    + """ok,1,t,1,go a b,10
p,1,t,1,go a g,10
p,2,tt,1,go a b,10

p,3,t,1,go a b,-5
q,1,t,1,go a b,10
q,1,t,1,go a c,10
q,2,t,2,go a b,soon
"""
)


def test_all_bad_rows_are_reported_in_one_go(folder, cli):
    run = cli("check", folder(BAD))
    assert run.status == 2
    assert "steps.csv has 6 faults, in 5 trials" in run.err
    for line in (
        "row 3, participant p, trial 1: (go a g) is not legal at step 1. Legal there: (go a b) (go a c).",
        "row 4, participant p, trial 2: unknown task 'tt'. Did you mean 't'?",
        "row 6, participant p, trial 3: time_ms is negative (-5)",
        "row 8, participant q, trial 1: step 1 repeats row 7",
        "row 9, participant q, trial 2: step 1 is missing",
        "row 9, participant q, trial 2: time_ms is 'soon'",
    ):
        assert line in run.err


def test_skip_invalid_goes_on_and_counts(folder, cli):
    run = cli("check", folder(BAD), "--skip-invalid", "--json")
    assert (run.json["trials"], run.json["skipped_trials"]) == (1, 5)
    assert "Left out 5 invalid trials, 6 rows" in run.err


def test_a_row_without_a_trial_spoils_no_other_trial(folder):
    study = planfit.load_study(
        folder(HEADER + "p,1,t,1,go a b,1\np,,t,1,go a b,1\n,1,t,1,go a b,1\n"), skip_invalid=True
    )
    assert (len(study.steps), study.skipped_trials) == (1, 2)


def test_trials_csv_never_invalidates_a_study_and_can_hold_covariates(folder):
    path = folder(CLEAN)
    (path / "trials.csv").write_text("participant,trial,task,outcome,age\n007,1,t,gave-up,30\ngone,1,t,solved,41\n")
    study = planfit.load_study(path, covariates=["Age", "group"])
    assert study.summary()["trials_without_steps"] == 1
    assert study.trials["outcome"].fillna("").tolist() == ["gave-up", "", ""]
    np.testing.assert_array_equal(study.decisions.covariates["age"], [30, 30, np.nan, np.nan])
    assert study.decisions.covariates["group"].tolist() == ["x", "x", "y", "y"]
    assert planfit.load_study(path).decisions.covariates == {}
    with pytest.raises(planfit.PlanfitError, match="tells the future"):
        planfit.load_study(path, covariates=["outcome"])


def test_ids_that_look_like_formulas_stay_text_and_read_back(folder, tmp_path):
    study = planfit.load_study(folder(CLEAN.replace("007", "=1+1").replace("NA", "''@x").replace("Zoë", "-3")))
    study.save(tmp_path / "copy")
    assert "\n'=1+1," in (tmp_path / "copy/steps.csv").read_text()
    assert set(planfit.load_study(tmp_path / "copy").steps["participant"]) == {"=1+1", "'@x", "-3"}


@pytest.mark.parametrize(("written", "read"), [("a\u22121", "a\u22121"), ("Zoe\u0308", "Zoë")])
def test_utf_8_is_never_taken_for_windows_text_and_accents_have_one_form(folder, written, read):
    rows = [f"{written},{trial},t,1,go a b,10,{'x' * 200}\n" for trial in range(1, 30)]
    assert set(planfit.load_study(folder(LINES[0] + "".join(rows))).steps["participant"]) == {read}


def test_a_later_format_is_refused(folder):
    (folder(CLEAN) / "study.toml").write_text("format = 2")
    with pytest.raises(planfit.PlanfitError, match="Upgrade planfit"):
        planfit.load_study(folder(CLEAN))


def test_zhang2023_is_imported_whole(zhang):
    summary = zhang.summary()
    counts = [summary[key] for key in ("participants", "tasks", "trials", "solved_trials", "steps")]
    assert counts == [200, 117, 7800, 7800, 119_914]
    assert set(zhang.tasks.problems) == set(planfit.berg_tasks())
    first = zhang.steps.query("participant == '5' and trial == 1")
    assert (len(first), first["time_ms"].iloc[0], first["condition"].iloc[0]) == (18, 12232, "full")
    assert set(zhang.steps["outlier"]) == {True, False}


def test_any_settings_survive_saving_and_lines_may_be_added_below(study, tmp_path):
    own = {"lab notes": 'a "b"\\\n\x7f\N{GRINNING FACE}', "a.b": {"c": [{"d": 1.5}]}, "top": float("inf")}
    planfit.Study(study.tasks, study.steps, settings=own).save(tmp_path / "study")
    with (tmp_path / "study/study.toml").open("a") as file:
        file.write('title = "Added"\n')
    assert planfit.load_study(tmp_path / "study").settings == own | {"format": 1, "title": "Added"}
    with pytest.raises(planfit.PlanfitError, match="Leave out those that are None"):
        planfit.Study(study.tasks, study.steps, settings={"mine": None}).save(tmp_path / "other")
