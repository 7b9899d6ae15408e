import corridor
import numpy as np
import pandas as pd
import pytest

import planfit
from planfit.inference.covariates import choose_terms, term_values


def with_covariate(*values):
    study = corridor.walks("a-b b-g", "g", *["ab"] * len(values))
    return planfit.Study(
        study.tasks, study.steps.assign(x=pd.Series(values, dtype=object)), settings={"covariates": ["x"]}
    )


def terms_of(study):
    return choose_terms(study.decisions, np.ones(len(study.steps), bool))


def test_none_is_a_level_and_na_is_missing():
    (term,) = terms_of(with_covariate("None", "none", "visual", "visual", "NA"))
    assert (term.label, term.centre) == ("x: visual against none", 0.5)


def test_levels_keep_their_meaning_when_only_numeric_ones_are_left(caplog):
    terms = terms_of(with_covariate("ctrl", "ctrl", "1", "1", "2", "2"))
    expected = term_values(terms, with_covariate("1", "2", "ctrl").decisions)[:2]
    np.testing.assert_array_equal(term_values(terms, with_covariate(1, "2.0").decisions), expected)
    assert not term_values(terms, with_covariate("typo").decisions).any()
    assert "has not met the level 'typo'" in caplog.text


def test_truth_values_are_numbers_however_they_are_written():
    assert with_covariate(True, "FALSE", np.True_, "0").decisions.covariates["x"].tolist() == [1, 0, 1, 0]


def test_a_stray_word_among_numbers_is_named():
    with pytest.raises(planfit.PlanfitError, match=r"participant p2, trial 1: the covariate x is '#DIV/0!'"):
        with_covariate("20", "21", "#DIV/0!", "23", "35")


def test_trials_csv_that_does_not_match_is_reported(caplog):
    study = corridor.walks("a-b b-g", "g", "ab", "ab")
    trials = pd.DataFrame({"participant": ["p0", "P01"], "trial": 1, "task": "t", "x": [1, 2]})
    planfit.Study(study.tasks, study.steps, trials, {"covariates": ["x"]})
    assert "empty at 1 of 2 steps" in caplog.text
    with pytest.raises(planfit.PlanfitError, match="Number the trials alike"):
        planfit.Study(study.tasks, study.steps, trials.assign(task="u"), {"covariates": ["x"]})
