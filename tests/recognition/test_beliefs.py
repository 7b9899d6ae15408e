import numpy as np
import pandas as pd
import pytest
from theories import Stubborn

import planfit
from planfit.recognition.evidence import OVERRUN, PACES, TEMPERING
from planfit.recognition.scores import calibration_error

KEY = ["participant", "trial", "step", "goal"]


def beliefs(model, study, *arguments, **settings):
    return planfit.recognise(model, study, *arguments, **settings).beliefs.set_index(KEY)["probability"]


def with_steps(study, steps):
    return planfit.Study(study.tasks, steps, settings=study.settings)


def rivals(study, task):
    return [name for name in study.tasks.problems if name[:2] == task[:2]]


def enumerated(study, steps, log_likelihood):
    """Bayes' rule, with each beginning of the trial made into a study of each goal's task."""
    rows = []
    for length in range(1, len(steps) + 1):
        joint = []
        for goal in rivals(study, steps["task"].iloc[0]):
            play, passed = study.tasks.play(goal), 0
            for action in steps["action"][:length]:
                passed += play.solved
                play.act(action)
            joint.append(OVERRUN**passed * np.exp(log_likelihood(with_steps(study, steps[:length].assign(task=goal)))))
        rows += list(np.array(joint) / sum(joint))
    return rows


@pytest.fixture(scope="module")
def stranger(played):
    """The first trial of someone whom no model here has met."""
    return played.steps.query("participant == 'simulated-6' and trial == 1")


@pytest.mark.parametrize("name", ["boltzmann", "theories:Stubborn", "proact", "optimal-no-undo", "replanner"])
def test_the_posterior_of_actions_equals_enumeration(name, played, stranger):
    model = planfit.make_model(name, quick=True).fit(played, played.decisions.participant < 4)
    steps = stranger[:6].assign(time_ms=np.nan) if name == "replanner" else stranger[:6]
    expected = enumerated(played, steps, lambda one: np.log(model.predict(one).query("chosen == 1").probability).sum())
    np.testing.assert_allclose(beliefs(model, with_steps(played, steps)), expected, rtol=1e-8)


def test_the_posterior_of_actions_and_pauses_equals_enumeration(replanner, played, stranger):
    def joint(one, pace=1.0):
        likelihood, at = replanner.likelihood(one.decisions), replanner.posterior.values(one.decisions)
        at.effects[:, replanner.effect_names.index("pause")] += np.log(pace)
        return likelihood.evaluate(at).log_likelihood

    def tempered(one):
        return TEMPERING * np.log(sum(chance * np.exp(joint(one, pace)) for pace, chance in PACES.items()))

    steps = stranger[:5]
    study = with_steps(played, steps)
    np.testing.assert_allclose(beliefs(replanner, study, exact=True), enumerated(played, steps, joint), rtol=1e-8)
    np.testing.assert_allclose(beliefs(replanner, study), enumerated(played, steps, tempered), rtol=1e-8)
    assert not np.allclose(beliefs(replanner, study), beliefs(replanner, study, pauses=False))


def test_the_cost_difference_rule_by_hand(corridor):
    # A step away from a goal wastes two actions. Going on from d rules d out, but reaching it does not favour it.
    after_d, after_e = np.array([np.exp(-1), 1, 1]), np.array([np.exp(-2), OVERRUN, 1])
    found = beliefs(planfit.CostDifference(0.5), corridor("cde"))
    np.testing.assert_allclose(found, [*after_d / after_d.sum(), *after_e / after_e.sum()])


def test_scores_by_hand(corridor):
    first = planfit.recognise(planfit.CostDifference(0.5), corridor("cde")).scores.iloc[0]
    belief = 1 / (2 + np.exp(-1))
    expected = {"accuracy": 0.5, "chance_accuracy": 1 / 3, "belief": belief, "nats": np.log(3 * belief)}
    assert first[list(expected)].to_dict() == pytest.approx(expected)
    outcomes = pd.DataFrame({"confidence": [0.25, 0.25, 0.9, 1.0], "accuracy": [1, 0, 1, 0]})
    assert calibration_error(outcomes) == pytest.approx((0.5 + 0.9) / 4)


@pytest.mark.parametrize("trial, step", [(1, 1), (2, 3), (4, 5)])
def test_later_data_changes_no_earlier_row(replanner, played, trial, step):
    earlier = played.steps.query("trial < @trial or (trial == @trial and step <= @step)")
    part = beliefs(replanner, with_steps(played, earlier))
    np.testing.assert_allclose(part, beliefs(replanner, played)[part.index], rtol=1e-9)


def test_fewer_steps_give_the_same_rows(replanner, played):
    assert not played.trials["solved"].all()
    few = beliefs(replanner, played, 3)
    assert few.index.get_level_values("step").max() == 3
    np.testing.assert_allclose(few, beliefs(replanner, played)[few.index], rtol=1e-9)


def test_only_the_column_true_reads_a_trials_task(replanner, played):
    """Every trial is given another task with its start, those that the model has learnt from too."""
    others = {task: max(set(rivals(played, task)) - {task}) for task in played.tasks.problems}
    swapped = with_steps(played, played.steps.assign(task=played.steps["task"].map(others)))
    before, after = (planfit.recognise(replanner, study).beliefs for study in (played, swapped))
    pd.testing.assert_frame_equal(before.drop(columns="true"), after.drop(columns="true"), check_exact=True)
    assert before.query("true == 1")["goal"].tolist() == played.steps["task"].tolist()
    assert after.query("true == 1")["goal"].tolist() == swapped.steps["task"].tolist()


def test_a_solved_trial_teaches_the_person_as_if_its_goal_were_known(replanner, played):
    person = played.trials.query("trial == 1 and solved and participant > 'simulated-4'")["participant"].iloc[0]
    first, second = (
        with_steps(played, played.steps.query(f"participant == '{person}' and trial == {n}")) for n in (1, 2)
    )
    taught = beliefs(replanner.having_seen(first.decisions), second)
    np.testing.assert_allclose(beliefs(replanner, played)[taught.index], taught, rtol=1e-8)
    assert not np.allclose(beliefs(replanner, second), taught)


def test_scores_leave_out_what_the_model_has_learnt_from(replanner, played):
    assert planfit.recognise(replanner, played).scores["trials"].iloc[0] == 2 * 4


def test_models_beat_chance_on_held_out_people(played):
    scores = planfit.compare_recognisers(played, ["replanner", Stubborn, "cost-difference"], folds=2, steps=6)
    last = scores.query("step == 6").set_index("name")
    assert list(last.index) == ["replanner", "replanner without pauses", "Stubborn", "cost-difference"]
    assert (last["trials"] == len(played.trials)).all() and (last["nats"] > 0).all()


def test_what_cannot_recognise_is_refused(played, replanner, rescuers):
    with pytest.raises(planfit.PlanfitError, match="ensemble is not a generative model"):
        planfit.compare_recognisers(played, "ensemble")
    with pytest.raises(planfit.PlanfitError, match="whole trials"):
        planfit.compare_recognisers(played, split="decisions")
    with pytest.raises(planfit.PlanfitError, match="fully observed"):
        planfit.recognise(planfit.CostDifference(), rescuers)
