"""Intervals and tests with participants as the unit, and the paper's tests over repeated splits."""

from itertools import combinations

import numpy as np
import pandas as pd
lazy from scipy import stats
lazy from statsmodels.formula.api import ols
lazy from statsmodels.stats.anova import anova_lm
lazy from statsmodels.stats.multitest import multipletests

from planfit.arrays import Array
from planfit.models.registry import PROFILES

RESAMPLES = 2_000


def bootstrap_means(totals: Array, counts: Array, seed: int) -> Array:
    """Means per decision with participants resampled, given each participant's row of totals and their count."""
    if len(counts) == 1:
        return np.full((1, totals.shape[1]), np.nan)
    times_drawn = np.random.default_rng(seed).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), RESAMPLES)
    with np.errstate(invalid="ignore"):  # a user's model may have an infinite log-likelihood
        return times_drawn @ totals / (times_drawn @ counts)[:, None]


def interval(samples: Array) -> Array:
    """The central 95%, as rows of low and high."""
    return np.percentile(samples, [2.5, 97.5], axis=0)


def paired_t_tests(means: pd.DataFrame, unit: str, measure: str, names: list[str]) -> pd.DataFrame:
    """Every pair of the named models. `cohens_d` is the mean difference over its SD among the units."""
    wide, pairs = means.pivot(index=unit, columns="name", values=measure), list(combinations(names, 2))
    table = pd.DataFrame(pairs, columns=["model", "against"])
    with np.errstate(invalid="ignore"):
        differences = wide[table["model"]].to_numpy() - wide[table["against"]].to_numpy()
        testable = np.ptp(differences, axis=0) > 1e-12
        table[f"{measure}_difference"] = differences.mean(axis=0)
    table[["t", "df", "p"]] = np.nan, len(wide) - 1, np.nan
    if testable.any():
        test = stats.ttest_1samp(differences[:, testable], 0)
        table.loc[testable, "t"], table.loc[testable, "p"] = test.statistic, test.pvalue
    return table.assign(cohens_d=table["t"] / len(wide) ** 0.5)


def holm(p: pd.Series) -> pd.Series:
    """p-values corrected for all the tests that were made."""
    known = p.dropna()
    return pd.Series(multipletests(known, method="holm")[1] if len(known) else [], known.index, float).reindex(p.index)


def two_way_anova(by_split: pd.DataFrame) -> pd.DataFrame | None:
    """Accuracy by kind of profile and by timing, as in the paper; None without two splits of the models for it.

    The paper's eta squared is the partial one.
    """
    names = set(by_split["name"])
    kinds = [name for name in PROFILES if {name, f"{name}-untimed"} <= names]
    if len(kinds) < 2 or by_split["split"].nunique() < 2:
        return None
    cells = by_split.assign(profile=by_split["name"].str.removesuffix("-untimed"))
    cells = cells.assign(timing=cells["profile"] == cells["name"])[cells["profile"].isin(kinds)]
    found = anova_lm(ols("accuracy ~ profile * timing", cells).fit(), typ=2).reset_index(drop=True)
    squares, residual = found["sum_sq"].iloc[:-1], found["sum_sq"].iloc[-1]
    return pd.DataFrame(
        {
            "effect": ["profile", "timing", "profile x timing", "residual"],
            "sum_of_squares": found["sum_sq"],
            "df": found["df"].astype(int),
            "F": found["F"],
            "p": found["PR(>F)"],
            "partial_eta_squared": squares / (squares + residual),
            "eta_squared": squares / found["sum_sq"].sum(),
        }
    )
