"""How well beliefs about goals agree with the truth, step by step."""

import numpy as np
import pandas as pd

from planfit.arrays import Array, is_best, starts_of
from planfit.evaluation.statistics import bootstrap_means, interval
from planfit.studies.decisions import Decisions

_BINS = 10
_MEASURES = ["accuracy", "belief", "nats"]
_ENDINGS = ("", "_low", "_high")
_COLUMNS = [
    *("step", "trials", "chance_accuracy", "chance_belief", "calibration_error"),
    *(measure + ending for ending in _ENDINGS for measure in _MEASURES),
]


def step_outcomes(beliefs: pd.DataFrame, decisions: Decisions) -> pd.DataFrame:
    """From a `belief_table`, a row for each decision that has several candidates with the true one among them."""
    by_row = beliefs.groupby("row")["true"]
    beliefs = beliefs[by_row.transform("any") & (by_row.transform("size") > 1)]
    rows, counts = np.unique(beliefs["row"], return_counts=True)
    starts, true = starts_of(counts), beliefs["true"].to_numpy()
    log_belief, log_prior = beliefs["log_belief"].to_numpy(), beliefs["log_prior"].to_numpy()

    def right(values: Array) -> Array:
        """k goals that tie for best earn 1/k if the true one is among them."""
        best = is_best(values, starts)
        return best[true] / np.add.reduceat(best, starts[:-1], dtype=float)

    return pd.DataFrame(
        {
            "participant": decisions.participant[rows],
            "step": decisions.step[rows] + 1,
            "accuracy": right(log_belief),
            "belief": np.exp(log_belief[true]),
            "nats": (log_belief - log_prior)[true],
            "confidence": np.exp(np.maximum.reduceat(log_belief, starts[:-1])),
            "chance_accuracy": right(log_prior),
            "chance_belief": np.exp(log_prior[true]),
        }
    )


def scores_by_step(outcomes: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Means over the trials that have each step, with 95% intervals from resampling participants."""
    rows = []
    for step, own in outcomes.groupby("step"):
        people = own.groupby("participant")[_MEASURES]
        low, high = interval(bootstrap_means(people.sum().to_numpy(), people.size().to_numpy(), seed))
        chance = own[["chance_accuracy", "chance_belief"]].mean()
        rows.append([step, len(own), *chance, calibration_error(own), *own[_MEASURES].mean(), *low, *high])
    return pd.DataFrame(rows, columns=_COLUMNS)


def calibration_error(outcomes: pd.DataFrame) -> float:
    """The mean gap between the likeliest goal's probability and how often it is right, in ten bins of equal width."""
    bins = np.minimum(outcomes["confidence"].to_numpy() * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, outcomes["accuracy"] - outcomes["confidence"])).sum() / len(outcomes))
