"""Whose rows they are, in which order they were played, and which of them a rule picks."""

import pandas as pd
import pytest
import towerlog
from towerlogs import cells

import planfit

TOWER = {"pegs": (3, 2, 1), "start": "RG||", "goal": "|G|R"}
PEBL = "sub,trial,current,end,step,reset,tries,abstime\n"


@pytest.fixture
def read(tmp_path):
    def imported(files, format="table", **options):
        for name, text in ({"log.csv": files} if isinstance(files, str) else files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("\n".join(line.strip() for line in text.splitlines()))
        return planfit.import_study(format, tmp_path, **(TOWER if format == "table" else {}) | options)

    return imported


def solved(header, *trials):
    """A log in which each trial is solved in two moves, beside the cells that are given for it."""
    return "\n".join([f"{header},from,to", *(f"{trial},1,{peg}" for trial in trials for peg in (2, 3))])


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ("screen != main", [1]),
        ("screen not in (main, R|G)", [1, 4]),
        ("SCREEN=Main,rest and wait", [3, 4]),
        ("screen=", [1, 2, 4]),
        ("screen=R|G", [1, 2, 3]),
        ("trial = 2..3", [1, 4]),
        ("trial >= 2 and logged_in", [1, 3]),
        ("Logged in", [1, 3]),
        (["trial < 2", "screen = ''"], [2, 4]),
    ],
)
def test_rules_pick_the_same_rows_for_every_option(read, rule, kept):
    log = solved("sub,trial,screen,Logged in", "p,1,main,no", "p,2,rest and wait,yes", "p,3,,0", "p,4,R|G,TRUE")
    for option in ("ignore", "practice"):
        assert read(log, **{option: rule}).trials["trial"].tolist() == kept


@pytest.mark.parametrize("rule", ["trial != 2", "trial in 1..2 and odd", "odd = false", "size > 1.5", "size = 0.50"])
def test_ignoring_rows_equals_excluding_their_trials(read, rule):
    log = solved("sub,trial,odd,size", "p,1,1,0.5", "p,2,0,1.5", "p,3,1,2.5")
    assert cells(read(log, ignore=rule).trials, "trial") == cells(planfit.exclude(read(log), rule).trials, "trial")


@pytest.mark.parametrize("rule", ["screen ~= main", "screen <> main", "screen =! main", "screen = a|main", "screen"])
def test_a_rule_in_another_language_is_refused(read, rule):
    with pytest.raises(planfit.PlanfitError, match="rule"):
        read(solved("sub,trial,screen", "p,1,main", "p,2,a"), ignore=rule)


@pytest.mark.parametrize(
    ("column", "in_file", "played"),
    [
        ("block", ["2", "1"], ["2", "1"]),
        ("block", ["1", "10", "2"], ["1", "2", "10"]),
        ("condition", ["b", "a"], ["b", "a"]),
        ("session", ["2", "1"], ["1", "2"]),
        ("timepoint", ["T10", "T2"], ["T2", "T10"]),
        ("visit", ["post", "pre"], ["pre", "post"]),
        ("session", ["2027-03-01", "2027-01-05"], ["2027-01-05", "2027-03-01"]),
    ],
)
def test_the_order_of_sittings(read, column, in_file, played):
    log = solved(f"sub,{column},trial", *(f"p,{value},{trial}" for value in in_file for trial in (1, 2)))
    assert read(log).trials[column].tolist()[::2] == played


def test_files_go_by_their_dates_and_never_by_their_names(read):
    dates = {"a": "2027-02-01", "b": "2027-01-01"}
    files = {f"{name}.csv": solved("sub,condition,trial,date", f"p,{name},1,{date}") for name, date in dates.items()}
    assert read(files).trials["condition"].tolist() == ["b", "a"]
    assert read(files, trial="", goal="|G|R", task="condition").trials["task"].tolist() == ["b", "a"]
    files = {name: text.replace("2027-0", "") for name, text in files.items()}
    with pytest.raises(planfit.PlanfitError, match="no date says which came first"):
        read(files)
    assert read(files, trial="condition,trial").trials["condition"].tolist() == ["a", "b"]


def test_a_trial_number_that_names_the_problem_gives_way_to_file_and_clock_together(read):
    rows = [f"p,{trial},1,{peg},{10 * place + peg}" for place, trial in enumerate("312") for peg in (2, 3)]
    log = "\n".join(["sub,trial,from,to,clock_s", *rows])
    assert read(log, clock_zero="session").trials["source_trial"].tolist() == list("312")
    assert read(log, clock="").trials["trial"].tolist() == [1, 2, 3]


def test_visits_under_any_name_are_not_made_retries(read):
    rows = [f"p,{trial},{step},1,{step + 1},{visit}" for trial in (1, 2) for visit in (1, 2) for step in (1, 2)]
    log = "\n".join(["sub,trial,step,from,to,mzp", *rows])
    with pytest.raises(planfit.PlanfitError, match="trial='mzp,trial'"):
        read(log)
    assert read(log, trial="mzp,trial").trials["mzp"].tolist() == list("1122")
    assert read(log, attempt="mzp").steps["attempt"].tolist() == [1, 1, 2, 2] * 2


@pytest.mark.parametrize(
    ("rows", "times"),
    [
        (["1,3,21", "3,2,22", "1,3,3", "3,1,5", "1,3,9"], [21, 1, None, 2, 4]),  # the clock was set back
        (["1,3,21", "3,2,22", "3,1,25", "1,3,23", "1,3,29"], [21, 1, 1, 2, 4]),  # a row is out of place
    ],
)
def test_the_replay_decides_between_the_clock_and_the_file(read, rows, times):
    study = read("\n".join(["sub,trial,from,to,clock_s", *(f"p,1,{row}" for row in rows)]), clock_zero="trial")
    assert cells(study.steps, "time_ms") == [(time and 1000 * time,) for time in times]


@pytest.mark.parametrize(
    ("names", "options", "people"),
    [
        (["x/tol/log.csv", "y/tol/log.csv"], {}, ["x", "y"]),
        (["lab1/x/log.csv", "lab1/y/log.csv", "lab2/z/log.csv"], {}, ["x", "y", "z"]),
        (["patients/x.csv", "controls/y.csv"], {}, ["x", "y"]),
        (["x/1.csv", "x/2.csv", "y/1.csv"], {"participant": "folder", "trial": "file,trial"}, ["x", "x", "y"]),
        (["a/1.csv", "a/2.csv", "b/1.csv"], {"participant": "path"}, ["a/1", "a/2", "b/1"]),
    ],
)
def test_people_are_named_by_what_tells_their_files_apart(read, names, options, people):
    files = dict.fromkeys(names, solved("trial", "1"))
    assert read(files, **options).trials["participant"].tolist() == people
    if options:
        with pytest.raises(planfit.PlanfitError, match="participant='folder'"):
            read(files)


def test_every_trial_that_was_shown_is_scored(read, tmp_path):
    log = """sub,trial,goal,event,from,to,rt_ms
        p,1,|G|R,,1,1,700
        p,1,|G|R,,1,2,900
        p,1,|G|R,,1,3,800
        p,2,|G|R,show,,,
        p,3,|G|R,,,,
        p,4,,timeout,,,60000
        q,1,|G|R,show,,,"""
    read(log, goal="goal").save(tmp_path / ".study")
    found = planfit.score_study(planfit.load_study(tmp_path / ".study"))
    assert cells(found.participants, "trials", "solved", "timed_out", "put_backs") == [(4, 1, 1, 1), (1, 0, 0, 0)]
    assert cells(found.trials, "first_move_ms", "total_ms")[0] == (700, 2400)


def test_starts_that_are_not_logged_follow_from_whole_moves_in_any_order(read):
    log = towerlog.whole_moves()[["participant", "trial", "step", "goal", "from", "to", "board"]]
    study = read(log.sample(frac=1, random_state=0).to_csv(index=False), start=None, goal="goal")
    assert {task[:2] for task in study.trials["task"]} == {"13"} and len(study.steps) == len(log)


def test_an_added_pebl_session_follows_the_first_even_if_its_clock_reads_later(read):
    trials = [(1, "|1|2||", 5), (2, "|1||2|", 8), (1, "|1||2|", 20), (2, "|1|2||", 30)]
    rows = [
        f"s,{trial},{board},{goal},{step},0,1,{1000 * (start + step)}\n"
        for trial, goal, start in trials
        for step, board in enumerate(["|12|||", goal])
    ]
    study = read(PEBL + "".join(rows), "pebl", preset="a")
    assert cells(study.trials, "session", "source_trial", "solved") == [(s, t, True) for s in "12" for t in "12"]
    assert set(study.steps["attempt"]) == {1}


@pytest.mark.parametrize(("preset", "heights"), [(1, (6, 6, 6)), ("A", (3, 2, 1)), ("7", (5, 5, 5)), (0, (1, 2, 3))])
def test_pebls_presets_give_the_heights(read, preset, heights):
    study = read(f"{PEBL}s,1,|1|||,||1||,0,0,1,1000\ns,1,||1||,||1||,1,0,1,2500", "pebl", preset=preset)
    assert planfit.Tower.task_of(*study.tasks.problems.values())[0].heights == heights


@pytest.mark.parametrize("back_ms", [3_000, 3_600_000])
def test_the_experiment_factorys_clock_may_go_back_anywhere(read, root, back_ms):
    log = pd.read_csv(root / "tests/studies/awkward/csv-gz/log.csv.gz")
    expected = read(log.to_csv(index=False), "expfactory").steps[["trial", "task", "action", "time_ms"]]
    for row in range(1, len(log)):
        shifted = log.assign(time_elapsed=log["time_elapsed"] + back_ms * (log.index < row))
        assert read(shifted.to_csv(index=False), "expfactory").steps[list(expected)].equals(expected)


@pytest.mark.parametrize(("written", "read_as"), [(["31.0", "007"], ["007", "31"]), (["1.0", "1.1"], ["1.0", "1.1"])])
def test_ids_that_were_saved_as_floats(read, written, read_as):
    assert read(solved("sub,trial", *(f"{name},1" for name in written))).trials["participant"].tolist() == read_as


def test_a_pebl_session_that_was_pasted_twice_is_no_added_session(read):
    rows = "s,1,|1|||,||1||,0,0,1,1000\ns,1,||1||,||1||,1,0,1,2500\n"
    with pytest.raises(planfit.PlanfitError, match="row 5: an earlier row has this trial, step and abstime"):
        read(PEBL + 2 * rows, "pebl", preset=3)


def test_the_one_whole_upload_keeps_its_folders_name(read, root):
    text = (root / "tests/studies/awkward/expfactory-outputs/server-json/a/tower-of-london-results.json").read_text()
    study = read({"a/results.json": text, "b/results.json": text[:200]}, "expfactory", skip_invalid=True)
    assert study.trials["participant"].tolist() == ["a"]
