"""Giving up, restarting, running out of time, and times that were rounded."""

import corridor
import numpy as np
import pandas as pd
import pytest

import planfit
from planfit.evaluation.scores import score
from planfit.models.pauses import resolution_ms

RING = "a-b b-c c-d d-a x-g"


def cut(study, kept, **columns):
    """The study with only those rows, and those columns of trials.csv for the trials that lost some."""
    shorter = study.with_steps(study.steps[kept]).trials
    trials = shorter[["participant", "trial"]].assign(**columns)[~shorter["solved"]]
    return planfit.Study(study.tasks, study.steps[kept], trials)


@pytest.mark.parametrize("name", ["no-undo", "replanner"])
def test_simulated_people_stop_as_often_as_the_real_ones(name):
    rng = np.random.default_rng(0)
    study = corridor.walks(RING, "g", *[("abcd" * 30)[: 1 + length] for length in rng.geometric(0.15, 200)])
    study = cut(study, study.steps["step"] > 0, outcome=rng.choice(["gave-up", "restarted"], 200, p=[0.75, 0.25]))
    played = planfit.make_model(name).fit(study).simulate(planfit.Design.like(study, 400, 1)).trials
    assert played["steps"].mean() == pytest.approx(study.trials["steps"].mean(), rel=0.2)
    assert (played["outcome"] == "restarted").mean() == pytest.approx(0.25, abs=0.08)


def test_trials_that_were_cut_short_on_purpose_teach_no_stopping(study):
    first_steps = study.with_steps(study.steps.query("step <= 4"))
    assert planfit.make_model("no-undo").fit(first_steps).fitted.stopping is None
    assert planfit.make_model("no-undo").fit(study, study.steps["step"] <= 3).fitted.stopping is None


@pytest.fixture(scope="module")
def against_the_clock(tower_tasks):
    whole = planfit.Replanner.example(tower_tasks).simulate(planfit.Design.random(tower_tasks, 30, 10), max_steps=60)
    clock = whole.steps.groupby(["participant", "trial"])["time_ms"].cumsum()
    kept = clock <= 20_000
    used = clock[kept].groupby([whole.steps["participant"], whole.steps["trial"]]).max()
    return cut(whole, kept, outcome="timed-out", final_pause_ms=20_000 - used.to_numpy())


def test_a_time_limit_is_learnt_and_simulated(against_the_clock):
    study = against_the_clock
    model = planfit.Replanner().fit(study)
    played = model.simulate(study)
    assert model.fitted.stopping.hazard is None
    assert 19_000 < played.steps.groupby(["participant", "trial"])["time_ms"].sum().max() <= 20_000
    assert played.trials["solved"].mean() == pytest.approx(study.trials["solved"].mean(), abs=0.1)
    assert set(played.trials.loc[~played.trials["solved"], "outcome"]) == {"timed-out"}


def test_a_pause_that_the_limit_cut_short_counts_as_long(against_the_clock):
    study = against_the_clock
    trials, person = study.logged_trials, study.logged_trials["participant"].mode()[0]
    pauses = trials["final_pause_ms"].mask(trials["participant"] == person, 60_000)
    frozen = planfit.Study(study.tasks, study.steps, trials.assign(final_pause_ms=pauses))
    usual, slow = (
        planfit.Replanner(quick=True).fit(own).posterior.people.means_of([person])[0] for own in (study, frozen)
    )
    assert slow[2:4].sum() > usual[2:4].sum() + 0.05


@pytest.mark.parametrize(
    ("times", "step"), [([0, 1000, 3000], 1000), ([100, 700, 2500], 100), ([731, 1000], 0), ([500], 0)]
)
def test_the_rounding_of_times_is_found(times, step):
    assert resolution_ms(np.array([*times, np.nan])) == step


def test_times_in_whole_seconds_give_the_same_pace_and_still_help(zhang):
    sample = zhang.with_steps(zhang.steps[zhang.decisions.participant < 20])
    train, exact = (sample.steps["trial"] % 4 > 0).to_numpy(), sample.steps["time_ms"]
    scores, profiles = [], []
    for time_ms in (exact, (exact / 1000).round() * 1000, np.nan):
        study = sample.with_steps(sample.steps.assign(time_ms=time_ms))
        model = planfit.Replanner(quick=True).fit(study, train)
        scores.append(score(model, study, ~train).log_likelihood.mean())
        profiles.append(
            pd.DataFrame(model.posterior.people.means_of(study.decisions.person_keys), columns=model.effect_names)
        )
    assert min(scores[:2]) > scores[2] + 0.005
    assert profiles[0].corrwith(profiles[1])[["pause", "thinking"]].min() > 0.85


def test_a_study_in_whole_seconds_converges(root):
    study = planfit.load_study(root / "tests/studies/awkward/studies/whole-seconds")
    model = planfit.Replanner().fit(study)
    assert model.posterior.converged and model.structure.resolution_ms == 1000
    assert (model.simulate(study, max_steps=10).steps["time_ms"] % 1000 == 0).all()


def test_without_the_state_graph_the_replanner_says_so_and_is_exact_near_the_goal(caplog):
    study = corridor.walks("a-b b-g a-c c-d d-g c>x x-y", "g", "abg", "acdg", "acabg")
    bounded, exact = (planfit.Replanner(planner=name, max_depth=5).fit(study) for name in ("none", None))
    assert "from its own bounded lookahead" in caplog.text and bounded.tables(study)["fit"]["bounded_search"].all()
    for name in ("optimal", "distance"):
        np.testing.assert_array_equal(*(getattr(model.cues(study.decisions), name) for model in (bounded, exact)))
