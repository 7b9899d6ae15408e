import contextlib
import os

import pandas as pd
import pytest

import planfit
from planfit import progress
from planfit.evaluation import folds
from planfit.running import checkpoints, fingerprints, parts

MODELS = ["proact", "optimal"]


class Own:
    def fit(self, study, train):
        pass

    def predict(self, study):
        return 1 / study.decisions.option_count[study.decisions.owner]


@pytest.fixture(autouse=True)
def every_run_is_long(monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "LONG_SECONDS", 0)
    monkeypatch.setenv("PLANFIT_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def scored(monkeypatch):
    """Gains an item for each part of a comparison that is made."""
    made, score = [], folds.score
    monkeypatch.setattr(folds, "score", lambda *arguments: made.append(1) or score(*arguments))
    return made


@contextlib.contextmanager
def stopped_after(count, stage="Fitting"):
    def display(items, label):
        for number, item in enumerate(items):
            if label == stage and number == count:
                raise KeyboardInterrupt
            yield item

    token = progress.display.set(display)
    with pytest.raises(KeyboardInterrupt):
        yield
    progress.display.reset(token)


def saved():
    return [file for file in checkpoints.cache_folder().rglob("*") if file.is_file()]


def compare(study, models=MODELS, **changes):
    return planfit.compare(study, models, **{"folds": 3, "steps": 5, "workers": 1} | changes)


def test_a_stopped_run_goes_on_where_it_stopped_and_then_leaves_nothing(study, study_folder, scored, caplog):
    whole = compare(study).models
    with stopped_after(4):
        compare(study)
    assert len(saved()) == 4 and "4 finished parts kept" in caplog.text
    scored.clear()
    pd.testing.assert_frame_equal(compare(planfit.load_study(study_folder)).models, whole)
    assert len(scored) == 2 and not saved()


def with_steps(study, **columns):
    return planfit.Study(study.tasks, study.steps.assign(**columns))


def with_domain(study):
    problems = {name: source.text for name, source in study.tasks.problems.items()}
    return planfit.Study(planfit.TaskSet.from_texts(study.tasks.domain.text + " ", problems), study.steps)


@pytest.mark.parametrize(
    "other",
    [
        lambda study: compare(study, seed=1),
        lambda study: compare(study, steps=4),
        lambda study: compare(study, split="participants"),
        lambda study: compare(study, resume=False),
        lambda study: compare(with_steps(study, time_ms=study.steps["time_ms"].mask(study.steps.index == 7, 1))),
        lambda study: compare(with_steps(study, participant=study.steps["participant"] + "x")),
        lambda study: compare(planfit.Study(study.tasks, study.steps, settings={"covariates": ["trial"]})),
        lambda study: compare(with_steps(study, uncapped_time_ms=study.steps["time_ms"] + 1)),
        lambda study: compare(with_domain(study)),
    ],
)
def test_other_work_never_uses_the_saved_parts(study, scored, other):
    with stopped_after(5):
        compare(study)
    scored.clear()
    other(study)
    assert len(scored) == 6


def test_a_changed_model_alone_is_fitted_again(study, scored):
    with stopped_after(4):
        compare(study)
    scored.clear()
    compare(study, max_depth=3)
    assert len(scored) == 4


def test_new_code_or_a_damaged_file_is_not_used(study, scored, monkeypatch):
    with stopped_after(4):
        compare(study)
    saved()[0].write_bytes(saved()[0].read_bytes()[:-9] + bytes(9))
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "code_fingerprint", lambda: "a later commit")
        scored.clear()
        compare(study)
        assert len(scored) == 6
    scored.clear()
    compare(study)
    assert len(scored) == 3


@pytest.mark.parametrize("own", [Own(), planfit.ProAct(heuristic=lambda state, goal: len(goal - state))])
def test_the_results_of_a_users_code_are_never_saved(study, own):
    with stopped_after(4):
        compare(study, [own, "optimal"])
    assert len(saved()) == 2


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="needs POSIX permissions")
def test_parts_that_others_could_have_written_are_not_read(study, scored, caplog):
    with stopped_after(4):
        compare(study)
    saved()[0].parent.parent.chmod(0o777)
    scored.clear()
    compare(study)
    assert len(scored) == 6 and "others can write to it" in caplog.text


def test_a_run_works_without_a_cache_folder(study, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the way")
    assert len(compare(study).models) == 2 and "cannot be resumed" in caplog.text


def test_recovery_and_sweeps_resume(study, root, caplog):
    mazes = planfit.load_rescues(sorted((root / "problems/rescue").glob("practice*.pddl")))
    runs = {
        "Recovering": lambda: planfit.recover(study, ["proact", "optimal"], repeats=2, max_steps=8, workers=1).runs,
        "Running agents": lambda: planfit.sweep_rescue(mazes, {"agent": ["random"]}, repeats=2, workers=1),
    }
    for stage, run in runs.items():
        whole = run()
        with stopped_after(3, stage):
            run()
        pd.testing.assert_frame_equal(run(), whole, check_exact=True)
        assert f"{stage}: 3 of" in caplog.text and not saved()
