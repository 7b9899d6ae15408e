"""Random-effects model selection against exact answers."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import planfit
from planfit.evaluation.selection import exceedance, select


def exact(evidence):
    """Mean frequencies and the omnibus risk, by summing over every way of giving people their theories."""
    people, width = evidence.shape
    total, frequencies = 0.0, np.zeros(width)
    for theories in itertools.product(range(width), repeat=people):
        counts = np.bincount(theories, minlength=width)
        prior = math.prod(map(math.factorial, [*counts, width - 1])) / math.factorial(people + width - 1)
        weight = prior * np.exp(evidence[range(people), theories].sum())
        total += weight
        frequencies += weight * (counts + 1) / (people + width)
    null = np.exp(evidence).mean(axis=1).prod()
    return frequencies / total, null / (null + total)


def of(evidence):
    selection = select(pd.DataFrame(evidence, columns=list("abc")[: evidence.shape[1]]))
    return selection, selection.theories.sort_values("name")


def test_seven_of_eight_by_hand():
    selection, table = of(np.array([[0, -np.inf]] * 7 + [[-500.0, 0]]))
    risk = 2**-8 / (2**-8 + special.beta(8, 2))
    exceeds = 1 - 10 / 512  # of Beta(8, 2) over a half
    assert selection.omnibus_risk == pytest.approx(risk) and table["participants"].tolist() == [7, 1]
    first = table.iloc[0]
    assert first["frequency"] == pytest.approx(0.8)
    assert first["protected_exceedance"] == pytest.approx((1 - risk) * exceeds + risk / 2, abs=1e-4)
    assert (first["frequency_low"], first["frequency_high"]) == pytest.approx(stats.beta(8, 2).interval(0.95))


@pytest.mark.parametrize("seed", range(4))
def test_the_variational_answer_is_close_to_the_exact_one(seed):
    evidence = np.random.default_rng(seed).normal([4, 0, 0], 6, (8, 3))
    (selection, table), (frequencies, risk) = of(evidence), exact(evidence)
    np.testing.assert_allclose(table["frequency"], frequencies, atol=0.02)
    assert risk - 1e-9 <= selection.omnibus_risk < risk + 0.1  # a lower bound on the evidence can only raise it


def test_frequencies_and_exceedance_equal_those_of_another_implementation():
    """From groupBMC 1.0, a port of the VBA toolbox, given the flat prior."""
    evidence = [[10, 12, 11], [20, 19, 25], [7, 9.5, 9], [15, 18, 14.5], [30, 34, 33], [5, 5.5, 8]]
    _, table = of(-np.array(evidence))
    np.testing.assert_allclose(table["frequency"], [0.697127, 0.162055, 0.140818], atol=1e-5)
    np.testing.assert_allclose(table["exceedance"], [0.954719, 0.026111, 0.019170], atol=1e-5)


@pytest.mark.parametrize("counts", [[1, 1, 1], [3.5, 2, 7, 1], [520, 480, 1]])
def test_exceedance_equals_sampling(counts):
    winners = np.random.default_rng(0).dirichlet(counts, 200_000).argmax(axis=1)
    sampled = np.bincount(winners, minlength=len(counts)) / len(winners)
    np.testing.assert_allclose(exceedance(np.array(counts, float)), sampled, atol=0.004)


def test_theories_that_tie_suit_nobody():
    selection, table = of(np.zeros((20, 3)))
    assert set(selection.participants["likeliest"]) == {""} and selection.omnibus_risk > 0.5
    np.testing.assert_allclose(table["protected_exceedance"], 1 / 3)


def test_a_mixed_cohort_is_sorted_and_shown_everywhere(tower_tasks, cli, tmp_path):
    parts = []
    for name, people in (("subgoals", 7), ("hill-climbing", 3)):
        played = planfit.make_model(name).made_up(tower_tasks).simulate(planfit.Design.random(tower_tasks, people, 10))
        parts.append(played.steps.assign(participant=name + " " + played.steps["participant"]))
    planfit.Study(tower_tasks, pd.concat(parts), settings={"simulated": True}).save(tmp_path / "study")
    arguments = [tmp_path / "study", "--models", "subgoals,hill-climbing,optimal-no-undo", "--folds", 2, "--workers", 1]
    selection = cli("compare", *arguments, "--json", "--out", tmp_path / "out").json["selection"]
    assert [(row["name"], row["participants"]) for row in selection["theories"]] == [
        ("subgoals", 7),
        ("hill-climbing", 3),
    ]
    people = pd.read_csv(tmp_path / "out/theory_by_participant.csv")
    assert (people["participant"].str.split().str[0] == people["likeliest"]).all()
    assert "Which theory suits each of 10" in cli("report", *arguments, "--out", tmp_path / "page.html").out
    assert "subgoals was the likeliest for 7 of 10" in (tmp_path / "page.html").read_text("utf-8")


def test_a_decision_that_is_held_out_twice_counts_once(study):
    comparison = planfit.compare(study, ["no-undo", "chance"], repeats=8, steps=2)
    person = study.decisions.participant[comparison.held_out]
    scores = pd.DataFrame({name: each.log_likelihood for name, each in comparison.scores.items()})
    evidence = scores.groupby([person, comparison.held_out]).mean().groupby(level=0).sum()
    pd.testing.assert_frame_equal(comparison.selection.theories, select(evidence).theories)
    assert planfit.compare(study, ["chance"]).summary()["selection"] is None
