import json

import pandas as pd
import pytest
import towerlog

import planfit

MOVES = towerlog.whole_moves()
PEBL_HEADER = "sub,trial,size,current,end,step,reset,tries,score,abstime,trialtime,clicktime,done\n"


@pytest.fixture(scope="module")
def sample(public_data):
    return pd.read_csv(public_data / "expfactory/tower_of_london.csv")


def test_the_expfactory_sample_is_accounted_for_and_replays_to_its_boards(sample, public_data):
    study = planfit.import_study("expfactory", public_data / "expfactory")
    test = sample[sample["exp_stage"] == "test"]
    clicks, closing = test[test["rt"] >= 0], test[test["trial_id"] == "feedback"]
    rows = study.settings["source_rows"]
    assert (sum(rows.values()), rows["actions"], rows["practice"]) == (
        len(sample),
        len(clicks),
        len(sample) - len(test),
    )
    assert len(study.set_aside) == 20 and study.trials["solved"].sum() == closing["correct"].sum()
    clicks = clicks.sort_values(["worker_id", "time_elapsed"])
    assert study.steps["time_ms"].tolist() == clicks["rt"].tolist()
    for step, logged in zip(study.steps.itertuples(), clicks["current_position"], strict=True):
        if step.step == 1:
            play = study.tasks.play(step.task)
        play.act(step.action)
        expected = tuple(tuple(f"ball{ball}" for ball in peg if ball) for peg in json.loads(logged))
        assert planfit.Tower().board(play.state) == expected
    late = study.trials.query("outcome == 'timed-out'").set_index(["participant", "trial"])["final_pause_ms"]
    assert (
        (late + study.steps.groupby(["participant", "trial"])["time_ms"].sum()).dropna().between(19_990, 20_100).all()
    )
    assert len(late) == (~study.trials["solved"]).sum()


def test_expfactory_from_a_shuffled_file_for_each_person(sample, tmp_path):
    two = sample[sample["worker_id"].isin(["s005", "s007"])]
    for person, rows in two.groupby("worker_id"):
        rows = pd.concat([rows, pd.DataFrame({"trial_id": ["instruction"], "time_elapsed": [5]})])
        rows.drop(columns="worker_id").sample(frac=1, random_state=0).to_csv(tmp_path / f"{person}.csv", index=False)
    study = planfit.import_study("expfactory", tmp_path)
    clicks = two.query("exp_stage == 'test' and rt >= 0")
    assert (
        study.steps[["participant", "time_ms"]].to_numpy().tolist() == clicks[["worker_id", "rt"]].to_numpy().tolist()
    )
    assert study.settings["source_rows"]["instructions and other screens"] == 2


@pytest.mark.parametrize(
    ("row", "column", "value", "message"),
    [
        (11, "correct", 0, "row 13: correct is '0.0', but the replay reaches the target"),
        (48, "correct", 1, "row 50: correct is '1.0', but the replay does not reach"),
        (8, "current_position", "[[1, 2, 0], [3, 0], [0]]", "row 10: the log's board is"),
    ],
)
def test_expfactory_checks_the_source_against_the_replay(sample, tmp_path, row, column, value, message):
    wrong = sample[sample["worker_id"] == "s005"].copy()
    wrong.loc[row, column] = value
    wrong.to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(planfit.PlanfitError, match=message):
        planfit.import_study("expfactory", tmp_path)
    reasons = planfit.import_study("expfactory", tmp_path, skip_invalid=True).set_aside["reason"]
    assert reasons.tolist() == ["practice", "it is invalid"]


def test_pebl_gives_whole_moves_with_their_times(tmp_path):
    for person, rows in towerlog.as_pebl(MOVES).groupby("sub"):
        (tmp_path / person).mkdir()
        rows.iloc[::-1].to_csv(tmp_path / person / f"tol-{person}.csv", index=False)
        (tmp_path / person / "tol-summary.txt").write_text("Total time: 20 s")
    study = planfit.import_study("pebl", tmp_path, pegs=(3, 2, 1))
    columns = ["participant", "trial", "step", "time_ms"]
    assert study.steps[columns].to_numpy().tolist() == MOVES[columns].to_numpy().tolist()
    tower = planfit.Tower(whole_moves=True)
    assert [tower.pegs_of(action) for action in study.steps["action"]] == list(
        zip(MOVES["from"] - 1, MOVES["to"] - 1, strict=True)
    )
    assert study.settings["source_rows"] == {"actions": len(MOVES), "starts of trials": 9}
    with pytest.raises(planfit.PlanfitError, match=r"pegs=\(3, 2, 1\)"):
        planfit.import_study("pebl", tmp_path)
    with pytest.raises(planfit.PlanfitError, match=r"no one move leads .* Check `pegs`"):
        planfit.import_study("pebl", tmp_path, pegs=(2, 2, 1))


def test_a_pebl_reset_begins_another_trial(tmp_path):
    rows = [("21|3|", 0, 0, 1000), ("2|3|1", 1, 0, 1500), ("2|3|1", 1, 0, 1600), ("|32|1", 2, 0, 1900)]
    rows += [("21|3|", 0, 1, 4000), ("2|31|", 1, 1, 4700)]
    lines = [f"1,0,3,|{board}|,|2|31||,{step},{reset},1,0,{now},0,0,0\n" for board, step, reset, now in rows]
    (tmp_path / "tol.csv").write_text(PEBL_HEADER + "".join(lines))
    study = planfit.import_study("pebl", tmp_path / "tol.csv", pegs=(3, 3, 3))
    assert study.steps[["trial", "attempt", "time_ms"]].to_numpy().tolist() == [[1, 1, 500], [1, 1, 400], [2, 2, 700]]
    assert study.trials["outcome"].tolist() == ["restarted", "solved"] and study.trials["final_pause_ms"][0] == 2100
