import itertools
import math

import corridor
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax

import planfit
from planfit.compiled import Kernel
from planfit.evaluation.scores import score
from planfit.inference import estimator
from planfit.inference.likelihood import Values
from planfit.models.replanner import kernels, layout


@pytest.fixture(scope="module")
def scrambled():
    """Random weights, on a walk that slips, undoes and ends in a dead end, with times missing and rounded."""
    study = corridor.walks("a-b b-c c-d d-g a-e b>x x-y x-z", "g", "aeabxy", times=[4000, 512, None, 0, 2070])
    with pytest.MonkeyPatch.context() as patch:  # so that every option and movement has an effect
        for name in ("VISITS", "MOVEMENTS", "MOVERS"):
            patch.setattr(f"planfit.models.replanner.likelihood._FEWEST_{name}", 1)
        model = planfit.Replanner(max_depth=3, heuristic="unmet-goals", quick=True).fit(study)
    likelihood, rng = model.likelihood(study.decisions), np.random.default_rng(0)
    fitted = model.posterior.values(study.decisions)
    return likelihood, Values(*(part + rng.normal(0, 0.3, part.shape) for part in fitted))


def step_probability(likelihood, weights, t, before, fresh, plan):
    """P(state, pause, action | the plan before), from the equations in the docs."""
    data, structure = likelihood.data, likelihood.structure
    data = data._replace(
        shortfall=data.shortfall["row"].astype(float), habits=data.habits["row"][:, : len(structure.habits)]
    )
    value = dict(zip(structure.names, weights.weights, strict=True))
    channel = {
        name: offset + sum(value.get((name, cue), 0) * x for cue, x in zip(structure.inputs, data.cues[t], strict=True))
        for name, offset in itertools.zip_longest(layout.CHANNELS, weights.effects[0], fillvalue=0)
    }
    channel["solution hazard"] += weights.effects[0, layout.HAZARD]
    label = "solution" if plan == 0 else f"depth {plan}"
    hazard = 1 if before in (None, 1) else expit(channel["hazard" if before else "solution hazard"])
    distance = data.distance[t]
    draws = {d: math.exp(value["log prior", f"depth {d}"]) * d ** channel["depth"] for d in (1, 2, 3) if d < distance}
    if distance < math.inf:
        draws[0] = math.exp(channel["solution"]) * distance ** channel["depth"]
    moved = (
        hazard * draws.get(plan, 0) / sum(draws.values())
        if fresh
        else (1 - hazard) * (plan == max((before or 0) - 1, 0))
    )
    if moved == 0:
        return 0
    options = slice(data.starts[t], data.starts[t + 1])
    appeal, motor = weights.option_effects[data.effect_index[options]].T
    mode = f"choice, {'new' if fresh else 'following'} {'partial plan' if plan else 'solution'}"
    logits = appeal + data.habits[options] @ [value[mode, habit] for habit in structure.habits]
    logits += data.ways[options] @ [channel["backward"], channel["subgoals"]]
    logits -= math.exp(value["log precision", label] - channel["noise"]) * data.shortfall[options, plan]
    lapse = expit(channel["lapse"])
    acted = (1 - lapse) * softmax(logits)[data.choice[t]] + lapse / len(logits)
    if fresh:
        extra = math.exp(channel["thinking"]) * (1 + math.exp(channel["growth"]) * math.log(plan or distance))
    else:
        extra = motor[data.choice[t]] - math.exp(channel["fluency"]) * (plan == 0)
    spread = (0.2 if fresh else 0.05) + math.exp(channel["thinking spread" if fresh else "spread"])
    pause, ms = stats.logistic(channel["pause"] + extra, spread), likelihood.decisions.time_ms[t]
    if data.status[t] == layout.CUT_SHORT:
        return moved * pause.sf(math.log(ms / 1000) + motor[data.choice[t]] * (not fresh))
    if ms % 1000 == 0:
        ends = np.log([max(ms - 500, 10) / 1000, (ms + 500) / 1000])
        return moved * acted * np.diff(pause.cdf(ends))[0] / np.diff(ends)[0]
    return moved * acted * (1 if np.isnan(ms) else pause.pdf(math.log(ms / 1000)))


@pytest.mark.parametrize("last", [layout.OBSERVED, layout.CUT_SHORT])
def test_the_likelihood_and_hindsight_equal_a_sum_over_all_hidden_paths(scrambled, last):
    likelihood, weights = scrambled
    likelihood.data.status[:] = *[layout.OBSERVED] * 4, last
    states = list(itertools.product((0, 1), range(4)))
    table = {
        (t, before, state): step_probability(likelihood, weights, t, before, *state)
        for t in range(5)
        for before in ([None] if t == 0 else range(4))
        for state in states
    }
    total, replanned = 0, np.zeros(5)
    for path in itertools.product(states, repeat=5):
        mass = math.prod(table[t, path[t - 1][1] if t else None, path[t]] for t in range(5))
        total += mass
        replanned += mass * np.array([fresh for fresh, _ in path])
    results = likelihood.smooth(weights)
    assert results.log_likelihood[0] == pytest.approx(math.log(total))
    np.testing.assert_allclose(results.replanning, replanned / total, atol=1e-9)


@pytest.mark.parametrize(("row", "status"), [(0, layout.OBSERVED), (1, layout.HIDDEN), (4, layout.CUT_SHORT)])
def test_the_gradient_equals_finite_differences(scrambled, row, status):
    likelihood, weights = scrambled
    likelihood.data.status[:] = layout.OBSERVED
    likelihood.data.status[row] = status
    results = likelihood.smooth(weights)
    analytic = {
        "weights": results.weight_scores[0], "effects": results.effect_scores[0],
        "option_effects": results.option_scores[:, 0],
    }  # fmt: skip
    for name, gradient in analytic.items():
        at = getattr(weights, name)

        def nudged(nudge, name=name, at=at):
            moved = weights._replace(**{name: at + nudge.reshape(at.shape)})
            return likelihood.smooth(moved).log_likelihood[0]

        numeric = [(nudged(nudge) - nudged(-nudge)) / 2e-6 for nudge in 1e-6 * np.eye(at.size)]
        np.testing.assert_allclose(gradient, numeric, atol=1e-6)
    likelihood.data.status[:] = layout.OBSERVED


def test_simulation_draws_from_the_models_own_probabilities(tower_tasks, fitted):
    """Under the truth, chosen minus predicted has mean 0, and so has replanning minus its filtered probability."""
    design = planfit.Design.random(tower_tasks, 60, 10, seed=1)
    truth = fitted("replanner").with_people(design, np.random.default_rng(0))
    simulated = truth.simulate(design, seed=3, max_steps=15)
    rows, steps = truth.predict(simulated, same_people=True), truth.tables(simulated, same_people=True)["replanning"]
    for happened, chance in (
        (rows["chosen"], rows["probability"]),
        (simulated.steps["true_replanning"], steps["replanning"]),
    ):
        for part in (chance < 0.3, chance.between(0.3, 0.7), chance > 0.7):
            assert abs((happened - chance)[part].sum()) < 4 * math.sqrt((chance * (1 - chance))[part].sum())


def test_recovery_finds_people_and_the_generating_model(tower_tasks):
    found = planfit.recover(
        tower_tasks, ["replanner", "no-undo"], participants=[25], trials=[30], repeats=1, max_steps=30
    )
    parameters = found.parameters.set_index("parameter")
    assert parameters.loc["depth", "correlation"] > 0.7
    assert parameters.loc["replanning_in_hindsight", "auc"] > 0.85
    assert parameters["coverage"].mean() == pytest.approx(0.9, abs=0.09)
    assert found.confusion.set_index("generated_by").loc["replanner", "replanner"] == 1


def test_a_covariates_effect_is_found_and_confounds_are_named(study, caplog):
    slow = study.decisions.participant % 2 == 1
    steps = study.steps.assign(
        time_ms=study.steps["time_ms"] * np.where(study.steps["trial"] > 4, 2, 1),
        late=1.0 * (study.steps["trial"] > 4),
        group=np.where(slow, "b", "a"),
        site=np.where(slow, "x", "y"),
        lone=1.0 * (study.decisions.participant == 0),
    )
    changed = planfit.Study(study.tasks, steps, settings={"covariates": ["late", "group", "site", "lone"]})
    effects = planfit.Replanner().fit(changed).tables(changed)["covariates"].query("acts_on == 'pause'")
    late, group, lone = effects.to_dict("records")
    assert late["estimate"] == pytest.approx(math.log(2), abs=3 * late["standard_error"])
    assert late["standard_error"] < 0.1
    assert group["message"] == "confounded with site: y against x" and np.isnan(group["estimate"])
    assert lone["message"] == "confounded with one participant"
    assert "The design confounds" in caplog.text


def test_without_times_the_time_profiles_are_not_numbers(study, fitted):
    untimed = planfit.Study(study.tasks, study.steps.assign(time_ms=np.nan))
    profiles = planfit.Replanner().fit(untimed).tables(untimed)["user_profiles"]
    assert profiles[["pause", "thinking"]].isna().all().all()
    assert fitted("replanner").tables(study)["user_profiles"][["pause", "thinking"]].notna().all().all()


def test_a_failure_to_converge_is_reported(study, monkeypatch, caplog):
    monkeypatch.setattr(estimator, "_ROUNDS", 1)
    monkeypatch.setattr(estimator, "_STEPS", 1)
    fresh = planfit.Study(study.tasks, study.steps)
    assert not planfit.Replanner().fit(fresh).tables(fresh)["fit"]["converged"][0]
    assert "did not converge" in caplog.text


@pytest.mark.parametrize("name", ["replanner", "ensemble"])
def test_during_a_pause_the_prediction_averages_over_how_long_it_may_last(name, fitted, study_folder, study):
    live = planfit.LivePredictor(fitted(name))
    live.start("new", study_folder / f"problems/{study.steps['task'][0]}.pddl")
    for action in study.steps["action"][:2]:
        live.act(action, 800)
    chances = [live.predict(waiting_ms=ms).replanning for ms in (0, 500, 1500, 5000)]
    assert chances == sorted(chances) and chances[-1] > 0.9
    assert live.predict(waiting_ms=0).probabilities == pytest.approx(live.predict().probabilities, abs=1e-3)
    assert live.predict(waiting_ms=1500).replanning > live.predict(pause_ms=1500).replanning


def test_it_learns_a_stranger_as_they_act(fitted, study_folder, study):
    live = planfit.LivePredictor(fitted("replanner"))
    person = study.steps["participant"][0]
    for _, played in study.steps.query("participant == @person").groupby("trial"):
        live.start("slow", study_folder / f"problems/{played['task'].iloc[0]}.pddl")
        for row in played.itertuples():
            live.act(row.action, 3 * row.time_ms)
    live.finish()
    slow, usual = live.model.posterior.people.means_of(["slow", person])[:, layout.PAUSE]
    assert slow - usual == pytest.approx(math.log(3), abs=0.25)
    assert "slow" not in fitted("replanner").people


def test_on_real_people_the_ensemble_leads_and_both_beat_the_baselines(zhang):
    sample = planfit.Study(zhang.tasks, zhang.steps[zhang.decisions.participant < 50])
    train = (sample.steps["trial"] % 4 > 0).to_numpy()
    names = ["ensemble", "replanner", "optimal-no-undo", "proact"]
    found = [score(planfit.make_model(name).fit(sample, train), sample, ~train).log_likelihood.mean() for name in names]
    assert found[0] > found[1] > max(found[2:]) + 0.1


@pytest.mark.parametrize(("people", "trials"), [(3, 5), (8, 8)])
def test_a_small_real_pilot_converges_and_beats_the_baseline(people, trials, zhang):
    pilot = planfit.Study(zhang.tasks, zhang.steps[zhang.decisions.participant < people])
    train = (pilot.steps["trial"] <= trials).to_numpy()
    model, baseline = (planfit.make_model(name).fit(pilot, train) for name in ("replanner", "optimal-no-undo"))
    assert model.posterior.converged
    assert score(model, pilot, ~train).log_likelihood.mean() > score(baseline, pilot, ~train).log_likelihood.mean()


def test_a_fit_that_starts_from_a_sample_ends_where_one_from_scratch_does(tower_tasks, monkeypatch):
    played = planfit.Replanner.example(tower_tasks).simulate(planfit.Design.random(tower_tasks, 30, 20), max_steps=25)
    afresh = planfit.Replanner().fit(played)
    monkeypatch.setattr("planfit.models.pooled._SAMPLE_OPTIONS", 0)
    monkeypatch.setattr("planfit.models.pooled._LEAST_SAMPLE", len(played.steps) // 4)
    sampled = planfit.Replanner().fit(planfit.Study(tower_tasks, played.steps))
    assert sampled.posterior.converged and sampled.posterior.log_likelihood != afresh.posterior.log_likelihood
    first, second = (model.tables(played)["user_profiles"] for model in (afresh, sampled))
    assert min(first[name].corr(second[name]) for name in afresh.profile_columns) > 0.98


def test_the_interval_of_a_way_of_planning_includes_the_error_of_its_level(study):
    """The average of people's weights is less certain than their independent errors alone would make it."""
    model = planfit.Replanner().fit(study)
    profiles, people = model.user_profiles(study), model.posterior.people.of(study.decisions.person_keys)
    for name, has_level in (("subgoals", True), ("backward", True), ("pause", False)):
        ends = profiles[[f"{name}_low", f"{name}_high"]].to_numpy()
        errors = np.diff(ends if has_level else np.log(ends))[:, 0] / (2 * stats.norm.ppf(0.95))
        more = (errors**2 - people.centred_variances[:, model.effect_names.index(name)])[~np.isnan(errors)]
        assert len(more) and (more.min() > 1e-3 if has_level else np.abs(more).max() < 1e-5)


def test_the_kernel_gives_the_same_through_numbas_own_calls(scrambled, monkeypatch):
    """That is how it runs outside Linux."""
    likelihood, weights = scrambled
    bare = likelihood.smooth(weights)
    monkeypatch.setattr(kernels, "run", Kernel(kernels.run._function))
    for found, expected in zip(likelihood.smooth(weights), bare, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)
