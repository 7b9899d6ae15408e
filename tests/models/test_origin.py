"""Which people, tasks and rules a saved model knows."""

import re

import corridor
import numpy as np
import pandas as pd
import pytest

import planfit

with_profiles = pytest.mark.parametrize("name", ["replanner", "ensemble", "proact"])


def changed(study, steps=None, problems=None, domain=None, **settings):
    texts = {name: source.text for name, source in study.tasks.problems.items()}
    tasks = planfit.TaskSet.from_texts(domain or study.tasks.domain.text, problems or texts)
    return planfit.Study(tasks, study.steps if steps is None else steps, settings=settings)


def chances(model, study, **options):
    return model.predict(study, **options)["probability"].to_numpy()


def as_strangers(study):
    return changed(study, study.steps.assign(participant="other " + study.steps["participant"]))


@with_profiles
def test_another_cohort_with_the_same_ids_are_strangers(name, study, fitted, caplog):
    others = planfit.Replanner.example(study.tasks).simulate(planfit.Design.random(study.tasks, 12, 3, seed=5), 5, 12)
    model = fitted(name)
    assert others.decisions.participant_names == study.decisions.participant_names
    np.testing.assert_allclose(chances(model, others), chances(model, as_strangers(others)), atol=1e-9)
    assert model.knows(others)[:2] == (0, 12) and "their trials differ" in caplog.text
    assert model.knows(others, same_people=True)[:2] == (8, 12)
    assert not np.allclose(chances(model, others), chances(model, others, same_people=True))


def test_only_the_pauses_may_show_that_they_are_others():
    first, second, capped = (
        corridor.walks("a-b b-g", "g", "abg", times=t) for t in ([900, 400], [700, 500], [500, 400])
    )
    model = planfit.make_model("no-undo").fit(first)
    assert (model.knows(second).participants, model.knows(capped).participants) == (0, 1)


def test_a_study_id_tells_people_apart_where_no_trial_can(cli, study, tmp_path):
    earlier = changed(study, study.steps.query("trial <= 5"), study_id="a")
    planfit.save_model(planfit.make_model("replanner").fit(earlier), tmp_path / "model.json")
    for study_id, options, known in [("a", [], 12), ("b", [], 0), ("b", ["--same-people"], 12), (None, [], 12)]:
        later = changed(study, study.steps.query("trial > 5"), **{"study_id": study_id} if study_id else {})
        later.save(tmp_path / "later", overwrite=True)
        run = cli(
            "predict", tmp_path / "model.json", tmp_path / "later", "--out", tmp_path / "p", "--overwrite", *options
        )
        assert f"The model knows {known} of 12 participants" in run.out


def test_each_import_has_an_id_of_its_own(root, tmp_path):
    log = (root / "src/planfit/examples/simulated-tower.csv").read_text().splitlines()
    ids = []
    for number, lines in enumerate([log, log, log[:200]]):
        (tmp_path / f"{number}.csv").write_text("\n".join(lines))
        imported = planfit.import_study("table", tmp_path / f"{number}.csv", pegs=(3, 2, 1), time="seconds")
        ids.append(imported.settings["study_id"])
    assert ids[0] == ids[1] != ids[2]


def test_people_stay_known_when_their_trials_are_cut_short(study, fitted):
    assert fitted("proact").knows(changed(study, study.steps.query("step <= 2 and trial > 2"))).participants == 8


@with_profiles
def test_tasks_are_known_by_their_content(name, study, fitted):
    names = list(study.tasks.problems)
    rotated = dict(zip(names, [*names[1:], names[0]], strict=True))
    problems = {rotated[old]: f"; again\n{source.text.upper()}" for old, source in study.tasks.problems.items()}
    swapped = changed(study, study.steps.assign(task=study.steps["task"].map(rotated)), problems)
    np.testing.assert_allclose(chances(fitted(name), swapped), chances(fitted(name), study), atol=1e-9)


def test_a_known_name_with_another_goal_is_a_new_task():
    model = planfit.ProAct().fit(corridor.walks("a-b b-g a-c", "g", "abg", "aca"))
    assert model.knows(corridor.walks("a-c b-g a-b", "g", "ab")).tasks == 1
    assert model.knows(corridor.walks("a-b b-g a-c", "c", "ab")).tasks == 0


def test_rules_are_known_by_their_content():
    study = corridor.walks("a-b b-g a-c", "g", "abg")
    model = planfit.make_model("no-undo").fit(study)
    respelt = re.sub(r"\?x\b", "?here", corridor.DOMAIN).replace(
        "(at ?y) (not (at ?here))", "(not (at ?here))\n(at ?y)"
    )
    pd.testing.assert_frame_equal(model.predict(changed(study, domain=respelt)), model.predict(study))
    with pytest.raises(planfit.PlanfitError, match="another domain of that name, with other rules"):
        model.predict(changed(study, domain=corridor.DOMAIN.replace("(not (at ?x))", "")))


def test_what_was_learnt_under_one_complex_goal_is_not_used_under_another():
    study = corridor.walks("a-b a-c b-g c-h g-x h-y", "g", *["abg"] * 6)

    def keys(name, goal):
        text = study.tasks.problems["t"].text.replace("(:goal (at g))", f"(:goal (or {goal}))")
        other = changed(study, study.steps.assign(task=name), {name: text})
        return set(planfit.Replanner(quick=True).fit(other).posterior.option_keys[0])

    learnt = keys("t", "(at x) (at h)")
    assert learnt and learnt == keys("u", "(at x) (at h)") and not learnt & keys("t", "(at x) (at y)")
