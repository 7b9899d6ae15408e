"""Contrasts, correlations, ability, draws and diagnoses, on simulated people whose truth is known."""

import arviz_stats
import corridor
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from theories import Stubborn

import planfit
from planfit.inference.contrasts import Members, TrialEvidence, latent_correlation, regress


@pytest.fixture(scope="module")
def cohort(tower_tasks):
    """The true model, its study, and the fit."""
    design = planfit.Design.random(tower_tasks, 60, 12)
    truth = Stubborn().made_up(tower_tasks).with_people(design, np.random.default_rng(1))
    study = truth.simulate(design, 1, 25)
    return truth, study, Stubborn().fit(study)


def exactly_measured(values):
    """One trial for each member, which tells their effect exactly."""
    evidence = TrialEvidence(np.zeros((len(values), 1)), np.full((len(values), 1, 1), 1e9))
    return evidence, Members(np.arange(len(values)), values[:, None], np.eye(1))


def test_for_people_who_are_measured_exactly_a_contrast_is_welchs_test():
    group = np.arange(26) % 2
    values = np.random.default_rng(0).normal(0.5 * group, 1 + group)
    found = regress(*exactly_measured(values), group[:, None] - 0.5, np.zeros((1, 1)), np.eye(1))
    expected = stats.ttest_ind(values[group == 1], values[group == 0], equal_var=False)
    assert (found.estimate / found.error).item() == pytest.approx(expected.statistic, rel=1e-3)
    assert found.freedom.item() == pytest.approx(24)


def test_random_groups_differ_as_often_as_the_test_says(cohort):
    _, study, model = cohort
    rng, names = np.random.default_rng(0), study.decisions.participant_names
    people = pd.DataFrame({"participant": names} | {f"g{n}": rng.permutation(len(names)) % 2 for n in range(80)})
    rows = pd.concat([planfit.contrast(model, study, f"g{n}", people=people) for n in range(80)])
    assert 0.01 < (rows["p"] < 0.05).mean() < 0.1 and rows["t"].std() == pytest.approx(1, abs=0.17)


def test_a_change_between_visits_is_found_in_seconds_with_or_without_the_covariate(study):
    visit = np.where(study.steps["trial"] > 4, "second", "first")
    steps = study.steps.assign(visit=visit, time_ms=study.steps["time_ms"] * np.where(visit == "second", 1.5, 1))
    plain, adjusted = (planfit.Study(study.tasks, steps, settings={"covariates": names}) for names in ([], ["visit"]))
    usual = steps.loc[steps["step"] > 1, "time_ms"].median() / 1000
    asked = planfit.contrast(planfit.Replanner(quick=True).fit(plain), plain, "visit")
    for table in (asked, planfit.Replanner(quick=True).fit(adjusted).tables(adjusted)["contrasts"]):
        rows = table.set_index("parameter")
        assert rows.at["pause", "estimate"] == pytest.approx(usual * (1.5**0.5 - 1.5**-0.5), rel=0.3)
        assert rows.at["pause", "p"] < 1e-4 < rows.at["noise", "p"]
        assert (rows.at["depth", "unit"], rows.at["hazard", "unit"]) == ("steps", "odds ratio")


def test_a_property_of_tasks_is_tested_over_tasks(cohort):
    _, study, model = cohort
    steps = study.steps.assign(odd=study.replayed.task % 2)
    assert planfit.contrast(model, study.with_steps(steps), "odd")["df"].max() <= 8


def test_the_latent_correlation_undoes_noise_and_its_interval_covers():
    rng, found = np.random.default_rng(0), []
    for _ in range(40):
        true, score = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 80).T
        variances = rng.uniform(0.3, 1.5, 80)
        found.append(
            np.quantile(
                latent_correlation(rng.normal(true, variances**0.5), variances, score, rng), (0.025, 0.5, 0.975)
            )
        )
    low, middle, high = np.transpose(found)
    assert middle.mean() == pytest.approx(0.6, abs=0.06) and ((low < 0.6) & (high > 0.6)).mean() >= 0.85


def test_commands_contrast_and_correlate_a_table_of_people(cli, study, study_folder, fitted, tmp_path):
    planfit.save_model(fitted("replanner"), tmp_path / "m.json")
    pace = np.log(study.steps["time_ms"]).groupby(study.steps["participant"]).mean()
    rows = [
        f"{name};{str(value).replace('.', ',')};{'slow' if value > pace.median() else 'fast'}"
        for name, value in pace.items()
    ]
    (tmp_path / "people.csv").write_text("Our people\nParticipant;Pace;Group\n" + "\n".join(rows))
    common = [tmp_path / "m.json", study_folder, "--people", tmp_path / "people.csv"]
    correlations = {row["parameter"]: row for row in cli("correlate", *common, "--json").json["rows"]}
    assert correlations["pause"]["low"] > 0.5
    assert "group: slow against fast" in cli("contrast", *common, "--by", "group").out
    assert "changes within trials" in cli("contrast", *common, "--by", "step").err
    (tmp_path / "people.csv").write_text("participant,pace\n1,2\n2,3\n")
    assert "lacks 12 participants" in cli("correlate", *common).err
    planfit.save_model(fitted("proact"), tmp_path / "m.json", overwrite=True)
    assert "-pooled" in cli("contrast", *common[:2], "--by", "trial").err


def test_ability_equals_the_chance_of_a_flawless_walk_worked_by_hand():
    """At a and at b, one way leads on and one aside."""
    tasks = corridor.walks("a>b a>x b>g b>y", "g", "ab").tasks
    design = planfit.Design.random(tasks, 40, 30)
    truth = Stubborn().made_up(tasks).with_people(design, np.random.default_rng(0))
    profiles = truth.user_profiles(truth.simulate(design))
    each_step = 0.98 / (1 + np.exp(-profiles["care"])) + 0.01
    np.testing.assert_allclose(profiles["ability"], each_step**2, atol=0.05)


def test_arviz_reads_draws_that_agree_with_the_profiles(cohort):
    _, study, model = cohort
    found, profiles = planfit.draws(model, study), model.user_profiles(study)
    for name in ("care", "undo", "ability"):
        summary = arviz_stats.eti(found, prob=0.9, var_names=[name])
        expected = profiles[[f"{name}_low", f"{name}_high"]].dropna()
        np.testing.assert_allclose(summary[name].to_numpy()[expected.index], expected, atol=0.05, rtol=0.05)


def test_a_weight_that_nothing_tells_has_no_interval(study, fitted):
    weights = fitted("replanner").tables(study)["weights"]
    assert weights.loc[weights["cue"] == "dead end", ["estimate", "low", "high"]].isna().all().all()
    assert weights.query("acts_on == 'pause' and cue == 'constant'")["identified"].all()


def test_a_diagnosis_passes_what_differs_and_withholds_what_nothing_tells(cohort, tmp_path):
    class WithAnIdleParameter(Stubborn):
        parameters = Stubborn.parameters | {"idle": planfit.Real(0)}

        def utility(self, decisions, care, undo, idle):
            return super().utility(decisions, care, undo)

    found = planfit.diagnose(cohort[1], WithAnIdleParameter(), workers=1)
    assert found.passed("care", for_individuals=True) and not found.passed("idle")
    assert found.realism["close"].mean() > 0.8
    planfit.save_diagnosis(found, tmp_path)
    assert {"parameters.csv", "check_lengths.svg", "check_errors.png"} <= {path.name for path in tmp_path.iterdir()}


def test_profiles_of_people_whose_halves_are_strangers_are_not_reliable(cli, cohort, tmp_path):
    study = cohort[1]
    people = np.array(study.decisions.participant_names)
    shuffled = study.steps.assign(participant=people[(study.replayed.participant + study.steps["trial"]) % len(people)])
    study.with_steps(shuffled).save(tmp_path)
    rows = cli("diagnose", tmp_path, "--model", "optimal-pooled", "--json").json["parameters"]
    assert len(rows) == 2 and "reliable" not in {row["verdict"] for row in rows}
