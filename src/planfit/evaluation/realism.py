"""Predictive checks: do people who are simulated from a fit behave as the real ones did?"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.errors import TooLargeError, UnavailableError
from planfit.studies.endings import TIMED_OUT, endings_of
from planfit.studies.study import Study

_FACTOR = 1.25
_POINTS = 0.05
"""A simulated amount is close within that factor of the real one, and a share within that many points."""
_FEWEST_AT_A_STEP = 20


def realism_table(real: Study, simulated: Study, planner: str | None) -> pd.DataFrame:
    """A row for each statistic, with its `real` and `simulated` values and whether they are `close`."""
    ours, theirs = (dict(_statistics(study, planner)) for study in (real, simulated))
    table = pd.DataFrame(
        [(name, ours[name], theirs.get(name, 0.0)) for name in ours], columns=["statistic", "real", "simulated"]
    )
    gap, ratio = (table["simulated"] - table["real"]).abs(), table["simulated"] / table["real"]
    return table.assign(
        close=np.where(table["statistic"].str.startswith("share"), gap <= _POINTS, ratio.between(1 / _FACTOR, _FACTOR))
    )


def realism_curves(real: Study, simulated: Study, planner: str | None) -> pd.DataFrame:
    """The points of four plots: `check` is lengths, errors, pauses or giving up, and `data` is real or simulated."""
    parts = [
        pd.DataFrame({"check": check, "data": label, "x": curve.index, "y": curve.to_numpy()})
        for label, study in (("real", real), ("simulated", simulated))
        for check, curve in _curves(study, planner)
    ]
    return pd.concat(parts, ignore_index=True)


def _statistics(study: Study, planner: str | None) -> Iterator[tuple[str, float]]:
    trials, decisions = study.trials, study.decisions
    yield "median steps in a trial", trials["steps"].median()
    yield "90th percentile of steps", trials["steps"].quantile(0.9)
    yield "share of trials solved", trials["solved"].mean()
    if (errors := _errors(study, planner)) is not None:
        flawless = np.add.reduceat(np.nan_to_num(errors, nan=1), decisions.trial_starts[:-1]) == 0
        yield "share solved in the fewest steps", (flawless & trials["solved"]).mean()
        yield "share of actions that are not optimal", float(pd.Series(errors).mean())
        yield "share of actions that undo", decisions.is_undo[decisions.chosen].mean()
    if (endings := endings_of(study)) is not None:
        for outcome, count in endings["outcome"].value_counts().sort_index().items():
            yield (
                f"share of trials {str(outcome).replace('gave-up', 'given up').replace('-', ' ')}",
                count / len(trials),
            )
    seconds = pd.Series(decisions.time_ms / 1000)
    first = np.isin(np.arange(len(decisions)), decisions.trial_starts)
    for name, own in (("first", seconds[first].dropna()), ("later", seconds[~first].dropna())):
        if len(own):
            yield f"median {name} pause, s", own.median()
            yield f"90th percentile of {name} pauses, s", own.quantile(0.9)


def _curves(study: Study, planner: str | None) -> Iterator[tuple[str, pd.Series]]:
    decisions, steps = study.decisions, study.trials["steps"]
    going = steps.value_counts().reindex(range(1, steps.max() + 1), fill_value=0)[::-1].cumsum()[::-1]
    yield "lengths", going / len(steps)
    if (errors := _errors(study, planner)) is not None:
        by_step = pd.Series(errors).groupby(decisions.step + 1)
        yield "errors", by_step.mean()[by_step.count() >= _FEWEST_AT_A_STEP]
    if len(seconds := pd.Series(decisions.time_ms / 1000).dropna()):
        shares = np.linspace(0.005, 0.995, 100)
        yield "pauses", pd.Series(shares, seconds.quantile(shares).clip(lower=0.01))
    if (endings := endings_of(study)) is not None:
        stopped = steps[endings["outcome"].notna() & (endings["outcome"] != TIMED_OUT)]
        yield "giving up", stopped.value_counts().reindex(going.index, fill_value=0).cumsum() / len(steps)


def _errors(study: Study, planner: str | None) -> Array | None:
    """For each decision, 1 if it was not optimal, and NaN at a dead end."""
    if Capability.SEARCH in study.tasks.offers:
        with suppress(TooLargeError, UnavailableError):
            optimal, distance = study.decisions.optimal(planner)
            return np.where(np.isinf(distance), np.nan, ~optimal[study.decisions.chosen])
    return None
