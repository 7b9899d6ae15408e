import json

import corridor
import numpy as np
import pandas as pd
import pytest

import planfit


@pytest.mark.parametrize("split", ["trials", "participants", "tasks", "decisions", "later"])
def test_missing_times_short_trials_and_strangers_all_work(split, study):
    steps = study.steps[(study.steps["step"] <= study.steps["trial"]) & (study.decisions.participant < 6)]
    times = steps["time_ms"].where(steps.index % 3 > 0) if split in ("trials", "decisions") else np.nan
    patchy = planfit.Study(study.tasks, steps.assign(time_ms=times))
    table = planfit.compare(patchy, "all", split=split, steps=5, repeats=1).models
    assert len(table) == len(planfit.MODEL_NAMES) and np.isfinite(table["log_likelihood"]).all()


def test_the_smallest_study_that_can_be_split():
    table = planfit.compare(corridor.walks("a-b b-g a-c", "g", "ab", "ab", times=[500]), "all").models.set_index("name")
    assert table.loc["optimal", "accuracy"] == 1 and table.loc["chance", "accuracy"] == 0.5
    assert np.isfinite(table["log_likelihood"]).all()


def test_simulated_pauses_follow_the_training_data(study, fitted):
    for name in ("proact", "replanner"):
        pauses = fitted(name).simulate(study, max_steps=12).steps.groupby("step")["time_ms"].median()
        assert pauses[1] > 2 * pauses[4]


def test_a_damaged_or_newer_model_file_is_refused(fitted, tmp_path):
    path = tmp_path / "model.json"
    planfit.save_model(fitted("chance"), path)
    saved = json.loads(path.read_text())
    for text, message in [
        (path.read_text()[:200], "not a whole planfit model"),
        (json.dumps(saved | {"planfit_model": 99}), "Upgrade planfit"),
        (json.dumps(saved | {"fit": {}}), "changed or damaged"),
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
    assert quick.steps["step"].max() > fitted(name).recent_decisions()
    monkeypatch.setattr(type(fitted(name)), "recent_decisions", lambda _: None)
    monkeypatch.setattr(type(fitted(name)), "_next_probabilities", planfit.Model._next_probabilities)
    pd.testing.assert_frame_equal(quick.steps, fitted(name).simulate(study, max_steps=30).steps)
