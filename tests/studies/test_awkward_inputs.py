"""Files that stand for kinds of awkward input. They hold no real people. Each has its right result, worked by hand."""

import gzip
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from towerlogs import cells

import planfit

FILES = Path(__file__).parent / "awkward"
PEGS = "--pegs 3,2,1"
SECONDS = f"{PEGS} --time seconds"
KEYS = f"--tasks '{FILES}/key-logs/tasks' --pattern '(? {{key}} *)' --allow-blocked"
HANOI = "--start '|321|||' --goal '|||321|'"
PLAYED = ["participant", "trial", "task", "step", "action", "time_ms"]


@pytest.fixture
def run(cli, tmp_path):
    def command(format, source, options=""):
        return cli("import", format, FILES / source, *shlex.split(options), "--out", tmp_path / "study", "--overwrite")

    return command


@pytest.fixture
def imported(run, tmp_path):
    """The study as it is loaded again."""

    def study(*arguments):
        done = run(*arguments)
        assert done.status == 0, done.err
        return planfit.load_study(tmp_path / "study")

    return study


@pytest.fixture(scope="module")
def example(root):
    return planfit.import_study(
        "table", root / "src/planfit/examples/simulated-tower.csv", pegs=(3, 2, 1), time="seconds"
    )


def scores(study, *columns):
    return cells(planfit.score_study(study).trials, *columns)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("tower-logs/dot-for-thousands.csv", PEGS, "point may separate thousands"),
        ("tower-logs/seconds-under-rt-ms.csv", PEGS, "No person's pauses are that short"),
        ("tower-logs/ms-under-seconds.csv", SECONDS, "No person's pauses are that long"),
        ("tower-logs/apostrophe-in-header.csv", f'{PEGS} --time "Subject\'s RT"', "--unit ms or --unit s"),
        ("tower-logs/running-clock-with-a-zero.csv", PEGS, "--clock time_s"),
        ("tower-logs/clock-without-seconds.csv", PEGS, "has no seconds"),
        ("tower-logs/top-ball-first.csv", SECONDS, "19 of 60 trials reach their goals, but 56 do"),
        ("tower-logs/trial-pasted-twice.csv", SECONDS, "twice.csv, row 18: this trial is a copy of the one at"),
        ("key-logs/unknown-key.csv", KEYS, "'ArrowDown' matches no action of any state"),
    ],
)
def test_a_log_that_cannot_be_right_gets_a_message(run, tmp_path, source, options, message):
    done = run("table", source, options)
    assert done.status == 2 and message in " ".join(done.err.split()) and not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("seconds-under-rt-ms", f"{PEGS} --unit s"),
        ("ms-under-seconds", f"{SECONDS} --unit ms"),
        ("apostrophe-in-header", f'{PEGS} --time "Subject\'s RT" --unit ms'),
        ("top-ball-first", f"{SECONDS} --top-first"),
        ("counterbalanced-blocks", SECONDS),
    ],
)
def test_the_cure_gives_the_clean_study(imported, example, name, options):
    study = imported("table", f"tower-logs/{name}.csv", options)
    pd.testing.assert_frame_equal(study.steps[PLAYED], example.steps[PLAYED])
    assert study.trials["solved"].sum() == 56


def test_one_wrong_reading_of_a_clock_costs_only_the_pauses_beside_it(imported, example):
    times = imported("table", "tower-logs/running-clock-with-a-zero.csv", f"{PEGS} --clock time_s").steps["time_ms"]
    assert 1 <= times.isna().sum() <= 2
    np.testing.assert_allclose(times.dropna(), example.steps["time_ms"][times.notna()])


def test_a_clock_without_seconds_can_be_left_out(imported):
    study = imported("table", "tower-logs/clock-without-seconds.csv", f"{PEGS} --clock ''")
    assert study.steps["time_ms"].isna().all()


def test_a_copy_can_be_skipped(imported, example):
    study = imported("table", "tower-logs/trial-pasted-twice.csv", f"{SECONDS} --skip-invalid")
    assert cells(study.steps, "action", "time_ms") == cells(example.steps, "action", "time_ms")
    assert study.settings["source_rows"]["actions"] == len(example.steps)


def test_visits_are_no_retries(imported):
    study = imported("table", "tower-logs/two-visits.csv", SECONDS)
    assert set(study.steps["attempt"]) == {"1"}
    assert study.trials.query("participant == 'simulated-01'")["visit"].tolist() == ["1"] * 6 + ["2"] * 6


@pytest.mark.parametrize("option", ["--practice", "--ignore"])
def test_not_equal(imported, option):
    study = imported("table", "not-equal-inverted/log.csv", f"{PEGS} --start 'RG|B|' --goal goal {option} part!=main")
    assert study.steps["trial"].tolist() == [2, 2, 3, 3]


def test_starts_follow_from_the_first_click(imported):
    study = imported("table", "start-not-logged/log.csv", f"{PEGS} --click clicked --board after --goal target")
    starts = [planfit.berg_board(task[:2]) for task in study.trials["task"]]
    assert list(map(planfit.write_board, starts)) == ["red green|blue|", "green|red|blue"]
    assert study.trials["solved"].all()


def test_hanoi_is_not_scored_as_london(run, imported):
    study = imported("table", "hanoi-scored-as-london/hanoi.csv", f"--puzzle hanoi {HANOI}")
    assert scores(study, "moves", "minimum_moves", "solved_optimally") == [(7, 7, True)]
    assert "--puzzle hanoi" in run("table", "hanoi-scored-as-london/hanoi.csv", f"--pegs 3,3,3 {HANOI}").err


def test_a_workbooks_clock_that_starts_at_midnight(imported):
    assert imported("table", "tower-logs/clock-from-midnight.xlsx", PEGS).steps["time_ms"].tolist() == [2000, 1000]


def test_a_folder_for_each_person(imported):
    assert set(imported("table", "key-logs/folder-per-person", KEYS).steps["participant"]) == {
        "simulated-02",
        "simulated-03",
    }


@pytest.mark.parametrize(
    ("source", "columns", "expected"),
    [
        (
            "pebl-timeout",
            ["outcome", "final_pause_ms"],
            [("solved", ""), ("timed-out", "120040"), ("timed-out", "115030")],
        ),
        ("pebl-put-back", ["moves", "put_backs", "first_move_ms", "execution_ms"], [(2, 1, 2400, 2700)]),
        ("pebl-reset-at-start", ["attempt", "outcome", "first_move_ms"], [(1, "restarted", None), (2, "solved", 1900)]),
        ("pebl-sessions/reset.csv", ["final_pause_ms", "first_move_ms"], [("1000", 2000), ("", 1500)]),
        ("pebl-sessions/added-session.csv", ["session", "first_move_ms"], [("1", None), ("2", 11000), ("2", 2000)]),
        ("pebl-sessions/added-session-2.csv", ["solved", "total_ms"], [(False, 3000), (True, 3000), (True, 3000)]),
    ],
)
def test_pebl(imported, source, columns, expected):
    assert scores(imported("pebl", source, "--preset 3"), *columns) == expected


def test_pebls_hanoi_needs_no_option(imported):
    assert scores(imported("pebl", "pebl-hanoi"), "moves", "minimum_moves", "total_ms") == [(3, 3, 3600)]


@pytest.mark.parametrize(
    ("source", "people", "solved", "untimed"),
    [
        ("expfactory-outputs/local-save.csv", ["local-save"], 1, 0),
        ("expfactory-outputs/server-json", ["a", "b"], 2, 0),
        ("expfactory-outputs/same-file-name", ["a", "b"], 2, 0),
        ("csv-gz/log.csv.gz", ["w1"], 2, 0),
        ("expfactory-clock-back", ["w1"], 4, 1),
    ],
)
def test_the_experiment_factory(imported, source, people, solved, untimed):
    study = imported("expfactory", source)
    assert study.steps["participant"].unique().tolist() == people
    assert study.trials["solved"].tolist() == [True] * solved and study.steps["time_ms"].isna().sum() == untimed


def test_packed_files_are_as_the_unpacked(imported, tmp_path):
    (tmp_path / "log.csv").write_bytes(gzip.decompress((FILES / "csv-gz/log.csv.gz").read_bytes()))
    assert imported("expfactory", "csv-gz").steps.equals(imported("expfactory", tmp_path / "log.csv").steps)
    with zipfile.ZipFile(FILES / "jspsych-outputs/results.jrzip") as archive:
        archive.extractall(tmp_path / "jatos")
    packed = imported("jspsych", "jspsych-outputs/results.jrzip").steps
    assert len(packed) == 4 and packed.equals(imported("jspsych", tmp_path / "jatos").steps)


def test_joined_tables_keep_their_own_headers(imported):
    steps = imported("jspsych", "jspsych-outputs/two-column-orders.txt").steps
    assert steps["participant"].tolist() == ["a"] * 4 + ["bb"] * 4


def test_a_trial_ended_by_the_page_spoils_no_other(imported):
    study = imported("jspsych", "jspsych-outputs/ended-early.json")
    assert study.trials["solved"].tolist() == [True] and len(study.set_aside) == 1


def test_one_persons_files_go_by_their_dates(imported):
    assert scores(imported("jspsych", "jspsych-reload-order"), "first_move_ms") == [(5000,), (600,), (2000,)]


def test_cut_uploads_are_named(run, tmp_path):
    assert run("jspsych", "jspsych-cut-upload").status == 2
    done = run("jspsych", "jspsych-cut-upload", "--skip-invalid")
    assert "cut.json" in done.err and "empty.json" in done.err
    assert planfit.load_study(tmp_path / "study").steps["participant"].tolist() == ["p1"] * 4


@pytest.mark.parametrize(
    ("name", "message"),
    [("ids-lost-their-zeros", "'1' of steps.csv is '001' here"), ("misspelt-setting", "Did you mean 'covariates'")],
)
def test_a_study_that_cannot_be_right_gets_a_message(cli, name, message):
    done = cli("check", FILES / "studies" / name)
    assert done.status == 2 and message in " ".join(done.err.split())


def test_times_in_whole_seconds_are_no_fault():
    assert len(planfit.load_study(FILES / "studies/whole-seconds").steps) == 382
