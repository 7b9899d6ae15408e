"""The paper's tests over repeated splits, and intervals from a bootstrap over participants."""

from itertools import combinations

import numpy as np
import pandas as pd
lazy from scipy import stats

from planfit.arrays import Array
from planfit.models.registry import PROFILES
from planfit.running.parts import run_parts

RESAMPLES = 2_000
_BATCH = 100


def bootstrap_means(totals: Array, counts: Array, seed: int) -> Array:
    """Means per decision with participants resampled, given each participant's row of totals and their count."""
    if len(counts) == 1:
        return np.full((1, totals.shape[1]), np.nan)
    shared, batches = (totals, counts, seed), range(RESAMPLES // _BATCH)
    return np.concatenate(run_parts("Resampling", _resample, shared, batches, lambda: shared, begin_here=True))


def _resample(shared: tuple[Array, Array, int], batch: int) -> Array:
    totals, counts, seed = shared
    drawn = np.random.default_rng([seed, batch]).integers(len(counts), size=(_BATCH, len(counts)))
    drawn += len(counts) * np.arange(_BATCH)[:, None]
    weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
    with np.errstate(invalid="ignore"):  # a user's model may have an infinite log-likelihood
        return weights @ totals / (weights @ counts)[:, None]


def interval(samples: Array) -> Array:
    """The central 95%, as rows of low and high."""
    return np.percentile(samples, [2.5, 97.5], axis=0)


def paired_t_tests(by_split: pd.DataFrame) -> pd.DataFrame:
    """Every pair of models, on accuracy, with splits as the unit. `cohens_d` is the mean difference over its SD."""
    accuracy = by_split.pivot(index="split", columns="name", values="accuracy")
    rows = []
    for first, second in combinations(by_split["name"].unique(), 2):
        difference = accuracy[first] - accuracy[second]
        d = difference.mean() / difference.std() if difference.std() > 1e-12 else np.nan
        t, freedom = d * len(difference) ** 0.5, len(difference) - 1
        rows.append((first, second, difference.mean(), t, freedom, 2 * stats.t.sf(abs(t), freedom), d))
    return pd.DataFrame(rows, columns=["model", "against", "accuracy_difference", "t", "df", "p", "cohens_d"])


def two_way_anova(by_split: pd.DataFrame) -> pd.DataFrame | None:
    """Accuracy by kind of profile and by timing, as in the paper; None without two splits of the models for it.

    The paper's eta squared is the partial one.
    """
    accuracy = by_split.pivot(index="split", columns="name", values="accuracy")
    kinds = [name for name in PROFILES if name in accuracy and f"{name}-untimed" in accuracy]
    if len(kinds) < 2 or len(accuracy) < 2:
        return None
    cells = np.array([[accuracy[name], accuracy[f"{name}-untimed"]] for name in kinds], float)
    cells -= cells.mean()
    profile, timing = cells.mean(axis=(1, 2), keepdims=True), cells.mean(axis=(0, 2), keepdims=True)
    means = cells.mean(axis=2, keepdims=True)
    parts = {
        "profile": (profile, len(kinds) - 1),
        "timing": (timing, 1),
        "profile x timing": (means - profile - timing, len(kinds) - 1),
        "residual": (cells - means, cells.size - means.size),
    }
    rows = [(name, (np.broadcast_to(part, cells.shape) ** 2).sum(), df) for name, (part, df) in parts.items()]
    table = pd.DataFrame(rows, columns=["effect", "sum_of_squares", "df"])
    _, residual, residual_df = rows[-1]
    squares = table["sum_of_squares"].where(table["effect"] != "residual")
    f = squares / table["df"] / (residual / residual_df or np.nan)
    return table.assign(
        F=f,
        p=stats.f.sf(f, table["df"], residual_df),
        partial_eta_squared=squares / (squares + residual),
        eta_squared=squares / table["sum_of_squares"].sum(),
    )
