import io

import numpy as np
import pandas as pd
import pytest
import towerlog

import planfit
from planfit.puzzles.tower import tower_task

IDS = ["participant", "trial", "task", "step"]
BOARDS = ["start", "goal"]
MOVES = towerlog.whole_moves()
CLICKS = towerlog.clicks(MOVES)
TOWER = {"pegs": (3, 2, 1), "start": "RG|B|", "goal": "R|BG|"}


@pytest.fixture
def read(tmp_path):
    def imported(log, **options):
        text = log if isinstance(log, str) else log.to_csv(index=False)
        (tmp_path / "log.csv").write_text("\n".join(line.strip() for line in text.splitlines()), "utf-8")
        study = planfit.import_study("table", tmp_path / "log.csv", **options)
        assert sum(study.settings["source_rows"].values()) == len(pd.read_csv(io.StringIO(text.strip())))
        return study

    return imported


def boards_after(study):
    """The board after each step, in the notation of the simulated log."""
    boards = []
    for (_, _, task), steps in study.steps.groupby(IDS[:3]):
        play, tower = study.tasks.play(task), tower_task(study.tasks.problems[task])[0]
        for action in steps["action"]:
            play.act(action)
            boards.append("|".join("".join(ball[0].upper() for ball in peg) for peg in tower.board(play.state)))
    return boards


def outcomes(study, tmp_path):
    study.save(tmp_path / "study", overwrite=True)
    trials = pd.read_csv(tmp_path / "study/trials.csv")
    return list(zip(trials["outcome"].fillna(""), trials["final_pause_ms"].fillna(-1), strict=True))


@pytest.mark.parametrize("time", ["time_ms", "clock_ms"])
@pytest.mark.parametrize(
    ("log", "columns", "verb"),
    [
        (MOVES, ["from", "to"], "move"),
        (MOVES, ["board"], "move"),
        (MOVES, ["from", "to", "board"], "move"),
        (CLICKS, ["click"], "pick-up"),
        (CLICKS, ["board"], "pick-up"),
    ],
)
def test_each_kind_of_tower_step_gives_the_boards_and_times_in_any_row_order(read, log, columns, verb, time):
    study = read(log[[*IDS, *BOARDS, *columns, time]].sample(frac=1, random_state=1), pegs=(3, 2, 1))
    assert study.steps[[*IDS, "time_ms"]].to_numpy().tolist() == log[[*IDS, "time_ms"]].to_numpy().tolist()
    assert boards_after(study) == log["board"].tolist()
    assert study.steps["action"][0].startswith(f"({verb} ")
    assert study.trials["solved"].sum() == (log["board"] == log["goal"]).sum() > 0


def test_actions_patterns_and_pegs_agree_on_a_folder_of_tasks(read, tmp_path):
    expected = read(CLICKS[[*IDS, *BOARDS, "click", "time_ms"]], pegs=(3, 2, 1))
    expected.save(tasks := tmp_path / "tasks")
    log = CLICKS.assign(action=expected.steps["action"].str.upper(), place=expected.steps["action"].str.split().str[2])
    for column, options in (("action", {}), ("place", {"pattern": "(? ? {Place} ?)"}), ("click", {})):
        study = read(log[[*IDS, column, "time_ms"]], tasks=tasks, **options)
        assert study.steps["action"].tolist() == expected.steps["action"].tolist()
    assert boards_after(read(MOVES[[*IDS, "from", "to"]], tasks=tasks)) == MOVES["board"].tolist()
    with pytest.raises(planfit.PlanfitError, match=r"row 2: \(pick-up \*\) matches 2 legal actions"):
        read("participant,trial,task,verb\np,1,a,pick-up", tasks=tasks, pattern="({verb} *)")
    blocked = "participant,trial,task,ball,time_ms\np,1,a,red,100\np,1,a,?,20\np,1,a,green,3"
    with pytest.raises(planfit.PlanfitError, match=r"row 2: .* matches no legal action.*allow_blocked=True"):
        read(blocked, tasks=tasks, pattern="(? {ball} *)")
    options = {"tasks": tasks, "pattern": "(? {ball} *)", "allow_blocked": True}
    with pytest.raises(planfit.PlanfitError, match=r"row 3: '\?' matches no action of any state"):
        read(blocked, **options)
    assert read(blocked, **options, as_recorded=True).steps["time_ms"].tolist() == [123]


def test_the_public_sokoban_keys_give_the_same_steps_as_a_table(public_data, tmp_path):
    keys = pd.read_csv(public_data / "sokoban/keys.csv").query("person < 'p004'")
    keys.to_csv(tmp_path / "keys.csv", index=False)
    (tmp_path / "levels.json").write_bytes((public_data / "sokoban/levels.json").read_bytes())
    expected = planfit.import_study("sokoban-keys", tmp_path)
    expected.save(tmp_path / "tasks")
    study = planfit.import_study(
        "table", tmp_path / "keys.csv", tasks=tmp_path / "tasks", pattern="(? {key} *)", allow_blocked=True,
        trial="order", clock="t_ms", shown="effect=show", ignore="effect=ignored",
    )  # fmt: skip
    pd.testing.assert_frame_equal(study.steps[list(expected.steps)], expected.steps)
    assert study.trials["outcome"].tolist() == expected.trials["outcome"].tolist()


def test_practice_retries_timeouts_and_idle_clicks_are_counted(read, tmp_path):
    study = read(
        """Subject,Phase,Trial,Peg,RT (s),Age,Mood
        p,practice,1,1,1,30,
        p,test,1,right,0.5,30,
        p,test,1,left,1.25,30,
        p,test,1,right,1,30,
        p,test,1,reset,2,30,
        p,test,1,left,3,30,
        p,test,1,middle,0.25,30,good
        p,test,2,middle,1,30,
        p,test,2,Timeout,19,30,bad
        p,test,2,left,1,30,
        p,test,3,give up,7,30,""",
        **TOWER,
    )
    assert study.settings["source_rows"] == {
        "actions": 5, "practice": 1, "clicks or keys that move nothing": 1, "restarts": 1, "timeouts": 1,
        "give-ups": 1, "clicks or keys outside a trial": 1,
    }  # fmt: skip
    assert study.steps[["trial", "source_trial", "attempt", "time_ms"]].to_numpy().tolist() == [
        [1, "1", 1, 1750], [1, "1", 1, 1000], [2, "1", 2, 3000], [2, "1", 2, 250], [3, "2", 1, 1000],
    ]  # fmt: skip
    assert outcomes(study, tmp_path) == [("restarted", 2000), ("solved", -1), ("timed-out", 19000), ("gave-up", 7000)]
    assert study.trials["mood"].tolist() == ["", "good", "bad"] and set(study.steps["age"]) == {"30"}
    assert study.set_aside[["participant", "trial", "reason"]].to_numpy().tolist() == [["p", "1", "practice"]]
    assert planfit.load_study(tmp_path / "study").settings["source_rows"] == study.settings["source_rows"]


@pytest.mark.parametrize(
    ("header", "rows", "options", "times"),
    [
        ("clock_s", ["1,3,2.5", "3,1,4"], {"clock_zero": "trial"}, [2500, 1500]),
        ("clock_s", ["1,3,2.5", "3,1,4"], {"clock_zero": "session"}, [np.nan, 1500]),
        ("clock_s", ["start,,100", "1,3,102.5", "3,1,104"], {}, [2500, 1500]),
        ("timestamp", ["1,3,2027-01-04 23:59:59", "3,1,2027-01-05 00:00:00.500"], {}, [np.nan, 1500]),
        ("time", ["1,3,0:00:02.5", "3,1,0:01:00"], {}, [2500, 60000]),
        ("time_ms", ["3,1,NA", "1,3,20", "3,1,30"], {}, [np.nan, 30]),
        (
            "step,clock_ms",
            ["1,3,1,10", "3,1,2,", "1,3,3,50", "3,1,4,70"],
            {"clock_zero": "trial"},
            [10, np.nan, np.nan, 20],
        ),
        ("step,clock_ms", ["1,3,1,10", "3,1,2,30", "1,3,1,7"], {"clock_zero": "trial"}, [10, 20, 7]),
        ("attempt,clock_ms", ["3,1,1,30", "1,3,2,70", "1,3,1,10"], {"clock_zero": "trial"}, [10, 20, np.nan]),
        ("clock_ms", ["1,3,10", "reset,,30", "1,3,5"], {"clock_zero": "trial"}, [10, 5]),
        ("clock_ms", ["1,3,10", "reset,,30", "1,3,35"], {"clock_zero": "trial"}, [10, 5]),
        (
            "event,clock_ms",
            ["1,3,move,10", ",,hover,15", "3,1,move,30"],
            {"clock_zero": "trial", "ignore": "event=hover"},
            [10, 20],
        ),
    ],
)
def test_no_time_is_invented(read, header, rows, options, times):
    text = "\n".join([f"participant,trial,from,to,{header}", *(f"p,1,{row}" for row in rows)])
    np.testing.assert_array_equal(read(text, **TOWER, **options).steps["time_ms"], times)


def test_a_flag_on_a_move_gives_the_outcome_and_keeps_the_move(read, tmp_path):
    study = read("participant,trial,from,to,late\np,1,1,3,1\np,1,3,1,1\np,2,1,3,0", **TOWER, timed_out="late")
    assert len(study.steps) == 3 and outcomes(study, tmp_path) == [("timed-out", -1), ("", -1)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("start,goal,board\np,1,13,15,15", {}),
        ("task,from,to\np,1,13-15,1,3", {}),
        ("start,goal,board\np,1,red green|blue|,red|blue|green,red|blue|green", {"pegs": (3, 2, 1)}),
        ("start,goal,from,to\np,1,rg/b/-,r/b/g,0,2", {"pegs": (3, 2, 1)}),
        (
            "start,goal,from,to\np,1,|RG|B||,|R|B|G|,tall,short",
            {"pegs": (3, 2, 1), "peg_names": ["tall", "mid", "short"]},
        ),
    ],
)
def test_notations_of_one_task(read, text, options):
    # Berg and Byrd's 13 is RG|B| and their 15 is R|B|G.
    study = read(f"participant,trial,{text}", **options)
    assert (study.steps["task"][0], boards_after(study), study.trials["solved"][0]) == ("13-15", ["R|B|G"], True)


@pytest.mark.parametrize("moves", [{}, {"from_peg": "a", "to_peg": "b"}])
def test_step_0_gives_the_start_and_the_time_at_which_it_appeared(read, tmp_path, moves):
    study = read(
        """sub,trial,step,goal,board,a,b,clock_s,outcome,screen
        p,1,0,R|BG|,RG|B|,,,60,Timed out,
        p,1,1,,,,,61,,hint
        p,1,1,,R|B|G,1,3,62,Timed out,
        ,,,,,,,99,,total""",
        pegs=(3, 2, 1), board="board", ignore="screen=hint,total", **moves,
    )  # fmt: skip
    assert study.steps["time_ms"].tolist() == [2000] and boards_after(study) == ["R|B|G"]
    assert outcomes(study, tmp_path) == [("timed-out", -1)]


def test_overwriting_a_study_leaves_none_of_its_trials_set_aside(read, tmp_path):
    first = read("sub,trial,from,to\np,practice,1,3\np,1,1,3", **TOWER)
    first.save(tmp_path / "study")
    assert len(planfit.load_study(tmp_path / "study").set_aside) == 1
    planfit.Study(first.tasks, first.steps).save(tmp_path / "study", overwrite=True)
    assert planfit.load_study(tmp_path / "study").set_aside.empty


def test_blocks_and_missing_trial_numbers(read):
    log = MOVES[[*IDS, *BOARDS, "from", "to"]]
    blocks = log.assign(block=np.where(log["trial"] == 3, 2, 1), trial=log["trial"].replace(3, 1))
    with pytest.raises(planfit.PlanfitError, match=r"trial='\w+,trial'"):
        read(parts := blocks.rename(columns={"block": "part"}), pegs=(3, 2, 1))
    for table, trial in (blocks, None), (parts, "part,trial"), (log.drop(columns="trial"), None):
        study = read(table, pegs=(3, 2, 1), trial=trial)
        assert study.steps[IDS].to_numpy().tolist() == log[IDS].to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("vp,trial,from,to\np,1,1,3", {}, "participant=COLUMN"),
        ("sub,person,trial,from,to\np,p,1,1,3", {}, "sub or person could be the participant"),
        ("sub,trial,what\np,1,1", {}, "click=COLUMN"),
        ("sub,trial,what\np,1,1", {"click": "waht"}, "Did you mean 'what'"),
        ("sub,trial,from,to\np,1,1,3", {"pegs": None}, "`pegs=.3, 2, 1.`"),
        ("sub,trial,from,to\np,1,1,3", {"goal": None}, "`start` and `goal`"),
        ("sub,trial,from,to\np,1,1,3", {"pegs": (1, 2, 3)}, "row 2: The board .* does not fit"),
        ("sub,trial,from,to\np,1,1,2", {}, "`peg_names="),
        ("sub,trial,from,to\np,1,1,3\np,1,3,9", {}, "row 3: to is '9'"),
        ("sub,trial,from,to,rt\np,1,1,3,2", {}, "`unit='ms'` or `unit='s'`"),
        ("sub,trial,from,to,rt_ms\np,1,1,3,-1", {}, "row 2: rt_ms is '-1'"),
        ("sub,trial,from,to,clock_ms\np,1,1,3,5\np,2,1,3,9", {}, "clock_zero='trial'"),
        ("sub,trial,step,from,to\np,1,1,1,3\np,1,3,3,1", {}, "row 3: step goes from 1 to 3"),
        ("sub,trial,step,from,to\np,1,1,1,3\np,1,1,1,3", {}, "row 3: step goes from 1 to 1"),
        ("sub,trial,board\np,1,|BR|G", {}, "row 2: no one move leads from"),
        ("sub,trial,from,to,board\np,1,1,3,R|BG|", {}, "row 2: the log's board is"),
        ("sub,trial,from,to\np,1,3,1", {}, "holds no action. Its rows are: 1 clicks"),
        ("sub,trial,action\np,1,go", {"action": "action"}, "tasks=FOLDER"),
        ("sub,trial,from,to\np,1,1,3", {"experiment": 1}, "no option `experiment`"),
    ],
)
def test_errors_teach_the_options(read, text, options, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        read(text, **TOWER | options)


def test_skipped_trials_are_set_aside(cli, tmp_path):
    (tmp_path / "log.csv").write_text("sub,trial,board\np,1,R|BG|\np,2,R|B|G\np,2,BGR||\np,3,R|BG|\n")
    command = ["import", "table", tmp_path / "log.csv", "--out", tmp_path / "study", "--pegs", "3,2,1"]
    command += ["--start", "RG|B|", "--goal", "R|BG|"]
    assert cli(*command).status == 2 and not (tmp_path / "study").exists()
    assert cli(*command, "--skip-invalid", "--json").json["source_rows"] == {"actions": 2, "rows of invalid trials": 2}
    aside = pd.read_csv(tmp_path / "study/set_aside.csv")
    assert aside[["participant", "trial", "source_row"]].to_numpy().tolist() == [["p", 2, 4]]
    assert pd.read_csv(tmp_path / "study/trials.csv")["trial"].tolist() == [1, 3]


TWO_TRIALS = pd.DataFrame(
    {"subject": "a", "trial": [1, 1, 2, 2], "goal": "|G|R", "step": [1, 2] * 2, "from": 1, "to": [2, 3] * 2}
).assign(clock_ms=[900, 1500, 800, 1600])
SHORT = {"pegs": (3, 2, 1), "start": "RG||", "clock_zero": "trial"}


@pytest.mark.parametrize("order", [[], ["step"], ["clock_ms"]])
def test_two_sessions_with_the_same_trial_numbers_stay_apart(read, order):
    one = TWO_TRIALS[["subject", "trial", "goal", "from", "to", *order]]
    log = pd.concat([one.assign(Session=1), one.assign(Session=2)])
    trials = read(log, **SHORT).trials
    assert trials[["session", "steps", "solved"]].to_numpy().tolist() == [[s, 2, True] for s in "1122"]
    with pytest.raises(planfit.PlanfitError, match=r"row 6: this participant and trial come again, after .*row 2"):
        read(log.drop(columns="Session"), **SHORT)


def test_a_row_without_a_participant_cannot_be_skipped(read):
    with pytest.raises(planfit.PlanfitError, match=r"row 3: the participant is empty, as in 3 rows .* fill the column"):
        read(TWO_TRIALS.assign(subject=["a", "", "", ""]), skip_invalid=True, **SHORT)


def test_skipping_a_nameless_step_of_a_study_does_not_leave_its_trial_unfinished(read):
    study = read(TWO_TRIALS, **SHORT)
    kept = planfit.Study(study.tasks, study.steps.assign(participant=["a", "", "a", "a"]), skip_invalid=True)
    assert kept.trials[["trial", "solved"]].to_numpy().tolist() == [[2, True]]


def test_a_time_of_day_passes_midnight(read):
    log = TWO_TRIALS.drop(columns=["step", "clock_ms"]).assign(clock=["23:59:58", "00:00:01", "00:00:05", "00:00:07"])
    study = read(log, **SHORT | {"clock_zero": "session"})
    assert study.steps["time_ms"].fillna(-1).tolist() == [-1, 3000, -1, 2000] and study.trials["solved"].all()


@pytest.mark.parametrize(
    ("column", "practice", "test"),
    [("trial_type", "Practice", "test"), ("block", "practice1", "main"), ("IsPractice", "TRUE", "FALSE")],
)
def test_practice_under_its_usual_labels_is_set_aside(read, column, practice, test):
    study = read(TWO_TRIALS.assign(**{column: [practice] * 2 + [test] * 2}), **SHORT)
    assert study.trials["trial"].tolist() == [2] and study.set_aside["reason"].tolist() == ["practice"]


def test_practice_in_another_column_is_asked_about(read):
    log = TWO_TRIALS.assign(group=["practice"] * 2 + ["control"] * 2)
    with pytest.raises(planfit.PlanfitError, match='practice="group=practice"'):
        read(log, **SHORT)
    assert [len(read(log, practice=rule, **SHORT).trials) for rule in ("", "group=practice")] == [2, 1]


def test_a_study_is_not_written_among_problems_of_another_domain(read, study, tmp_path):
    study.save(tmp_path / "old")
    with pytest.raises(planfit.PlanfitError, match="problems of another domain"):
        read(TWO_TRIALS, **SHORT).save(tmp_path / "old", overwrite=True)
    assert len(planfit.load_study(tmp_path / "old").steps) == len(study.steps)
