import pandas as pd
import pytest

import planfit


@pytest.fixture
def problems(folder):
    return lambda task: sorted(folder.glob(f"problems/{task[:2]}-*.pddl"))


def test_live_beliefs_equal_those_of_the_study_over_several_trials(replanner, played, problems):
    expected = planfit.recognise(replanner, played).beliefs.set_index(["participant", "trial", "step"]).sort_index()
    live = planfit.LiveRecogniser(replanner)
    for step in played.steps.query("participant > 'simulated-4'").itertuples():
        if step.step == 1:
            live.start(step.participant, problems(step.task))
        live.act(step.action, step.time_ms)
        rows = expected.loc[step.participant, step.trial, step.step]
        assert live.predict().goals == pytest.approx(dict(zip(rows["goal"], rows["probability"], strict=True)))


@pytest.mark.parametrize("pause", [{}, {"pause_ms": 4000}, {"waiting_ms": 4000}])
def test_the_next_action_is_the_mixture_over_goals(replanner, problems, pause):
    live = planfit.LiveRecogniser(replanner, exact=True)
    live.start("new", problems("21"))
    live.act(first := live.options[0], 3000)
    belief, expected = live.predict(**pause), dict.fromkeys(live.options, 0)
    for file in problems("21"):
        known = planfit.LivePredictor(replanner)
        known.start("new", file)
        known.act(first, 3000)
        for action, probability in known.predict(**pause).probabilities.items():
            expected[action] += belief.goals[file.stem] * probability
    assert belief.actions == pytest.approx(expected)
    assert (belief.goals == pytest.approx(live.predict().goals)) == (not pause)


def test_waiting_where_a_goal_holds_points_to_that_goal(replanner, played, problems):
    trial = next(played.trials.query("solved").itertuples())
    live = planfit.LiveRecogniser(replanner)
    live.start("new", problems(trial.task))
    for step in played.steps.query("participant == @trial.participant and trial == @trial.trial").itertuples():
        live.act(step.action, step.time_ms)
    finished = [live.predict(waiting_ms=ms).finished for ms in (0, 2000, 600_000)]
    assert finished == sorted(finished) and finished[-1] > 0.9
    assert live.predict(waiting_ms=600_000).goal == trial.task
    before, going_on = live.predict().goals[trial.task], live.predict(pause_ms=800)
    after = going_on.goals[trial.task]
    assert after / (1 - after) < 0.01 * before / (1 - before) and going_on.finished == 0


def test_a_goal_that_is_told_is_the_one_learnt_from(replanner, problems):
    live, known = planfit.LiveRecogniser(replanner), planfit.LivePredictor(replanner)
    live.start("new", problems("21"))
    known.start("new", problems("21")[2])
    for follower in (live, known):
        follower.act(follower.options[0], 3000)
    with pytest.raises(planfit.PlanfitError, match="not one of this trial's goals"):
        live.finish("23-41")
    live.finish(problems("21")[2].stem)
    known.finish()
    assert live.model.posterior.people.means == pytest.approx(known.model.posterior.people.means)


def test_goals_as_conditions_with_priors_and_no_action_left(tmp_path):
    domain = """(define (domain fork) (:predicates (start) (left) (right))
      (:action west :parameters () :precondition (start) :effect (and (not (start)) (left)))
      (:action east :parameters () :precondition (start) :effect (and (not (start)) (right))))"""
    (tmp_path / "p.pddl").write_text(problem := "(define (problem p) (:domain fork) (:init (start)) (:goal (left)))")
    steps = pd.DataFrame([{"participant": "a", "trial": 1, "task": "p", "step": 1, "action": "(west)"}])
    study = planfit.Study(planfit.TaskSet.from_texts(domain, {"p": problem}), steps)
    live = planfit.LiveRecogniser(planfit.make_model("chance").fit(study))
    live.start("new", tmp_path / "p.pddl", {"left": "(left)", "right": "(right)"}, {"left": 3, "right": 1})
    assert live.predict().goals == pytest.approx({"left": 0.75, "right": 0.25})
    live.act("(west)")
    assert live.predict().action is None and live.predict().finished == pytest.approx(0.75)


def test_bad_goals_are_refused(replanner, problems):
    live, (one, two, *_) = planfit.LiveRecogniser(replanner), problems("21")
    for arguments, message in [
        ((one,), "several goals"),
        (([one, one],), "Two of the"),
        (([one, problems("23")[0]],), "another start"),
        (([one, two], None, {one.stem: 1}), "number above 0"),
        (([one, two], None, {"other": 1}), "not one of the goals"),
        ((one, {"a": "(at red left1)", "b": "(at pink left1)"}), "the goal 'b'"),
    ]:
        with pytest.raises(planfit.PlanfitError, match=message):
            live.start("new", *arguments)
