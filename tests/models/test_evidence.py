from dataclasses import replace

import numpy as np
import pytest

import planfit


def test_the_steps_of_a_trial_multiply_to_its_likelihood(study, tower_tasks):
    model, decisions = planfit.Replanner.example(tower_tasks), study.decisions
    probabilities, pauses = model.evidence(decisions)[0]
    by_trial = np.bincount(decisions.trial, np.log(probabilities[decisions.chosen] * pauses))
    likelihood = model.likelihood(decisions)
    smoothed = likelihood.smooth(model.posterior.values(decisions))
    np.testing.assert_allclose(by_trial, smoothed.log_likelihood)


def test_a_pause_that_goes_on_has_the_chance_of_all_longer_pauses(study, tower_tasks):
    model = planfit.Replanner.example(tower_tasks)
    log_ms = np.linspace(np.log(1500), np.log(1500) + 20, 2000)
    copies, _ = study.decisions.of_trials(np.zeros(len(log_ms), int), np.full(len(log_ms), 3))
    time_ms = copies.time_ms.copy()
    time_ms[2::3] = np.exp(log_ms)
    copies = replace(copies, time_ms=time_ms)
    density, lasts = (model.evidence(copies, waiting)[0].pauses[2::3] for waiting in (False, True))
    assert lasts[0] - lasts[100] == pytest.approx(np.trapezoid(density[:101], log_ms[:101]), rel=2e-3)
    assert lasts[0] == pytest.approx(np.trapezoid(density, log_ms), rel=2e-3)


def test_a_model_without_a_theory_of_time_takes_every_pause_as_certain(study, fitted):
    assert (fitted("optimal").evidence(study.decisions)[0].pauses == 1).all()
