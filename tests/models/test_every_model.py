"""Promises that hold for all models alike."""

import json

import corridor
import numpy as np
import pandas as pd
import pytest

import planfit

every_model = pytest.mark.parametrize("name", planfit.MODEL_NAMES)
KEY = ["participant", "trial", "step", "option"]


def with_another_future(study, trial, step):
    """From that step on, everyone acts at random, for another number of steps, and all later pauses change."""
    rng = np.random.default_rng(0)
    positions, rows = study.tasks.positions, []
    for (person, number), played in study.steps.groupby(["participant", "trial"]):
        task = played["task"].iloc[0]
        kept = len(played) if number < trial else step - 1 if number == trial else 0
        here = positions.start(task)
        for index in range(kept if number < trial else kept + rng.integers(1, 9)):
            action = played["action"].iloc[index] if index < kept else rng.choice(list(positions.moves[here]))
            known = index < kept or (number, index) == (trial, kept)  # the pause before the action may be used
            rows.append((person, number, task, index + 1, action, played["time_ms"].iloc[index] if known else 77.0))
            here = positions.after(positions.moves[here][action])
    return planfit.Study(study.tasks, pd.DataFrame(rows, columns=[*KEY[:2], "task", "step", "action", "time_ms"]))


@every_model
def test_no_peeking(name, study):
    """Later actions and times change neither the fit, which must keep to `train`, nor any earlier prediction."""
    predictions = []
    for version in (study, with_another_future(study, trial=7, step=4)):
        train = (version.steps["trial"] <= 5).to_numpy() & (version.decisions.participant < 10)
        model = planfit.make_model(name).fit(version, train)
        assert name != "ensemble" or model.learned["trees"]
        rows = model.predict(version)
        predictions.append(rows.query("trial < 7 or (trial == 7 and step <= 4)").reset_index(drop=True))
    assert not predictions[0]["chosen"].equals(predictions[1]["chosen"])
    pd.testing.assert_frame_equal(*(rows[[*KEY, "probability"]] for rows in predictions), atol=1e-9)


@every_model
def test_a_saved_model_predicts_the_same_on_part_of_the_study(name, study, study_folder, fitted, tmp_path):
    planfit.save_model(fitted(name), tmp_path / "model.json")
    part = f"participant == '{study.decisions.participant_names[-1]}' and trial <= 3"
    planfit.Study(study.tasks, study.steps.query(part)).save(tmp_path / "part")
    found = planfit.load_model(tmp_path / "model.json").predict(planfit.load_study(tmp_path / "part"))
    expected = fitted(name).predict(study).query(part)
    np.testing.assert_allclose(found["probability"], expected["probability"], atol=1e-9)
    np.testing.assert_allclose(found.groupby(KEY[:3])["probability"].sum(), 1)
    assert (found["probability"] > 0).all()


@every_model
def test_told_the_same_pauses_the_live_predictor_equals_predict(name, study, study_folder, fitted):
    people = f"participant in {study.decisions.participant_names[7:9]}"  # one with some new trials, and a stranger
    assert name != "ensemble" or fitted(name).learned["trees"]
    live, found = planfit.LivePredictor(fitted(name)), []
    for (person, trial), played in study.steps.query(people).groupby(KEY[:2]):
        live.start(person, study_folder / f"problems/{played['task'].iloc[0]}.pddl", trial=trial)
        for row in played.itertuples():
            found += live.predict(row.time_ms).probabilities.values()
            live.act(row.action, row.time_ms)
    np.testing.assert_allclose(found, fitted(name).predict(study).query(people)["probability"], atol=1e-9)


@pytest.mark.parametrize("split", ["trials", "participants", "tasks", "decisions", "later"])
def test_missing_times_short_trials_and_strangers_all_work(split, study):
    steps = study.steps[(study.steps["step"] <= study.steps["trial"]) & (study.decisions.participant < 6)]
    times = steps["time_ms"].where(steps.index % 3 > 0) if split in ("trials", "decisions") else np.nan
    patchy = planfit.Study(study.tasks, steps.assign(time_ms=times))
    table = planfit.compare(patchy, split=split, steps=5, repeats=1).models
    assert len(table) == len(planfit.MODEL_NAMES) and np.isfinite(table["log_likelihood"]).all()


def test_the_smallest_study_that_can_be_split():
    table = planfit.compare(corridor.walks("a-b b-g a-c", "g", "ab", "ab", times=[500])).models.set_index("name")
    assert table.loc["optimal", "accuracy"] == 1 and table.loc["chance", "accuracy"] == 0.5
    assert np.isfinite(table["log_likelihood"]).all()


@pytest.mark.parametrize("name", ["proact", "optimal-no-undo", "cloning", "replanner"])
def test_simulation_is_seeded_labelled_and_timed(name, study, fitted):
    first, again, other = (fitted(name).simulate(study, seed, max_steps=12) for seed in (1, 1, 2))
    assert first.steps.equals(again.steps) and not first.steps.equals(other.steps)
    assert first.simulated and first.title.startswith("SIMULATED")
    assert first.trials[["participant", "trial", "task"]].equals(study.trials[["participant", "trial", "task"]])
    pauses = first.steps.groupby("step")["time_ms"].median()
    assert pauses[1] > 2 * pauses[4]


def test_a_damaged_or_newer_model_file_is_refused(fitted, tmp_path):
    path = tmp_path / "model.json"
    planfit.save_model(fitted("chance"), path)
    saved = json.loads(path.read_text())
    for text, message in [
        (path.read_text()[:200], "not a whole planfit model"),
        (json.dumps(saved | {"planfit_model": 99}), "Upgrade planfit"),
        (json.dumps(saved | {"learned": {}}), "changed or damaged"),
    ]:
        path.write_text(text)
        with pytest.raises(planfit.PlanfitError, match=message):
            planfit.load_model(path)


def test_a_model_file_never_names_code_to_run(study, tmp_path):
    def count(state, goal):
        return len(goal - state)

    planfit.save_model(planfit.ProAct(heuristic=count).fit(study), tmp_path / "model.json")
    with pytest.raises(planfit.PlanfitError, match="Give it again"):
        planfit.load_model(tmp_path / "model.json")
    found = planfit.load_model(tmp_path / "model.json", heuristic=count).predict(study)
    pd.testing.assert_frame_equal(found, planfit.ProAct().fit(study).predict(study))


def test_a_model_refuses_tasks_of_another_domain(fitted):
    other = corridor.walks("a-b b-g", "g", "ab")
    for use in (fitted("no-undo").predict, fitted("no-undo").simulate):
        with pytest.raises(
            planfit.PlanfitError, match=r"fitted in \(domain tower\), but these tasks are in \(domain walk\)"
        ):
            use(other)


def test_new_simulated_people_never_take_the_names_of_old_ones(study):
    assert not set(planfit.Design.like(study, 12, 2).trials["participant"]) & set(study.steps["participant"])


@pytest.mark.parametrize("name", ["replanner", "proact", "proact-untimed", "proact-shuffled", "cloning", "no-undo"])
def test_simulating_from_the_latest_steps_equals_simulating_from_whole_trials(name, fitted, study, monkeypatch):
    quick = fitted(name).simulate(study, max_steps=30)
    assert quick.steps["step"].max() > fitted(name)._memory()
    monkeypatch.setattr(type(fitted(name)), "_memory", lambda _: None)
    monkeypatch.setattr(type(fitted(name)), "_next_probabilities", planfit.Model._next_probabilities)
    pd.testing.assert_frame_equal(quick.steps, fitted(name).simulate(study, max_steps=30).steps)
