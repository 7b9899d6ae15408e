"""Readings that no person could have produced, in a log and in a study's own files."""

import shutil

import numpy as np
import pandas as pd
import pytest

import planfit


@pytest.fixture
def edited(study_folder, tmp_path):
    """Loads the simulated study after a change to its steps."""

    def load(change=lambda steps: steps, settings="", **options):
        shutil.copytree(study_folder, tmp_path, dirs_exist_ok=True)
        change(pd.read_csv(tmp_path / "steps.csv", dtype={"participant": str})).to_csv(
            tmp_path / "steps.csv", index=False
        )
        (tmp_path / "study.toml").write_text(settings)
        return planfit.load_study(tmp_path, **options)

    return load


def timed(change):
    return lambda steps: steps.assign(time_ms=change(steps["time_ms"].round(), steps))


def running(times, steps):
    return times.groupby([steps["participant"], steps["trial"]]).cumsum()


def with_copy(steps):
    return pd.concat([steps, steps.iloc[: (steps["trial"] == 2).argmax()].assign(trial=99)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (timed(lambda times, _: times / 1000), "that short"),
        (timed(lambda times, _: np.ceil(times / 1000)), "that short"),
        (timed(lambda times, _: times * 1000), "that long"),
        (timed(lambda times, _: times.where(times < 1000, times / 1000)), "thousands"),
        (
            timed(lambda times, steps: times.mask(steps["participant"] == steps["participant"][0], times / 1000)),
            "for part",
        ),
        (timed(running), "running clock"),
        (timed(lambda times, steps: running(times, steps).mask(steps.index % 40 == 5, 0)), "running clock"),
        (timed(lambda _, steps: 60_000 * (steps.index % 30 == 0)), "too coarse"),
        (with_copy, "trial 99: this trial is a copy of the one at row 2,"),
    ],
)
def test_a_studys_own_steps_are_checked_unless_it_says_otherwise(edited, change, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        edited(change)
    assert edited(change, "as_recorded = true").skipped_trials == 0


@pytest.mark.parametrize("tick_ms", [1, 1000 / 60, 100, 1000])
def test_coarse_clocks_and_repeated_tasks_raise_no_alarm(edited, study, tick_ms, caplog):
    """Each person plays their first trial forty times, in the same way, with pauses that vary by a fifth."""

    def repeated(steps):
        steps = pd.concat([steps[steps["trial"] == 1].query("step <= 4").assign(trial=n) for n in range(1, 41)])
        pauses = np.where(steps["step"] == 1, 2000, 600) * np.random.default_rng(0).lognormal(0, 0.2, len(steps))
        return steps.assign(time_ms=((pauses / tick_ms).round() * tick_ms).round())

    assert len(edited(repeated).trials) == 40 * 12 and "same actions" not in caplog.text


def test_a_copy_is_skipped_on_request(edited, study):
    kept = edited(with_copy, skip_invalid=True)
    assert (len(kept.steps), kept.skipped_trials) == (len(study.steps), 1)


def test_trials_that_were_cut_short_are_valid_but_noted(edited, caplog):
    assert len(edited(lambda steps: steps[steps["step"] == 1]).steps) == 96
    assert "only 0 of 96 trials reach their goals" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [("Simulated = true", "'simulated'"), ("step-time = 1", "'step_time'"), ("[study]\ncovariates = []", r"\[study\]")],
)
def test_a_setting_that_would_not_be_read_is_named(edited, settings, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        edited(settings=settings)
    assert edited(settings='lab = "B2"\nnotes = "x"\ndate = 2027').settings["lab"] == "B2"


@pytest.fixture
def example(root, tmp_path):
    def imported(change, **options):
        change(pd.read_csv(root / "src/planfit/examples/simulated-tower.csv")).to_csv(tmp_path / "log.csv", index=False)
        return planfit.import_study("table", tmp_path / "log.csv", pegs=(3, 2, 1), time="seconds", **options)

    return imported


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log.rename(columns={"From": "To", "To": "From"}), "each move is reversed"),
        (lambda log: log.rename(columns={"Start": "Goal", "Goal": "Start"}), "start and goal are swapped"),
        (lambda log: log.replace({"From": {"1": "3", "3": "1"}, "To": {1: 3, 3: 1}}), "counted from the right"),
        (lambda log: log.assign(Goal="GRB||"), "only . of .. trials reach their goals"),
        (lambda log: pd.concat([log, log[log["Subject"] == "simulated-01"].assign(Subject="z")]), "is a copy"),
    ],
)
def test_a_misread_tower_log_is_refused(example, change, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        example(change)
    assert example(change, as_recorded=True).settings["as_recorded"]


def test_a_tower_of_london_is_not_taken_for_hanoi(example, caplog):
    example(lambda log: log)
    assert "Hanoi" not in caplog.text
