"""A posterior as tables. Intervals are central and hold 90%."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.inference.likelihood import Prior
from planfit.inference.posterior import Effects, Posterior

Z_90 = 1.6449
"""Standard errors on each side of a central 90% interval."""

_UNINFORMED = 0.9
"""The data cannot tell an unknown whose posterior keeps this share of its prior's variance."""


class Scale(NamedTuple):
    """How a parameter's effects are shown."""

    value: Callable[[Array], Array]
    """For people who have these effects."""
    change: Callable[[Array], Array]
    """What an effect of this size does to the average person."""
    unit: str
    """Of that change."""

    @classmethod
    def of_differences(cls, value: Callable[[Array], Array], unit: str) -> Scale:
        return cls(value, lambda effect: value(effect / 2) - value(-effect / 2), unit)


def profile_table(
    label: str,
    names: Sequence[str],
    effects: Effects,
    shown: Mapping[str, Callable[[Array], Array] | None],
    centred: bool = False,
) -> pd.DataFrame:
    """A row for each member, with `NAME`, `NAME_low` and `NAME_high` for each parameter.

    `shown` has the parameters in order. Each takes effects, by member and column, to values; one that has None is left
    out. With `centred` the effects are first taken relative to the members' mean.
    """
    means = effects.means - centred * effects.means.mean(axis=0)
    errors = np.sqrt(effects.centred_variances if centred else effects.total_variances)
    informed = np.einsum("mii->mi", effects.covariances) <= _UNINFORMED * np.diag(effects.spread)
    table = pd.DataFrame({label: names})
    for number, (name, show) in enumerate(shown.items()):
        if show:
            values = show(means[:, number, None] + Z_90 * np.outer(errors[:, number], (0, -1, 1)))
            values[:, 1:].sort(axis=1)
            table[[name, f"{name}_low", f"{name}_high"]] = np.where(informed[:, number, None], values, np.nan)
    return table


def weight_table(labels: pd.DataFrame, posterior: Posterior, prior: Prior) -> pd.DataFrame:
    """`labels` names each weight. One that the data cannot tell has no numbers, as they would be its prior's."""
    identified = posterior.weight_errors**2 <= _UNINFORMED * prior.sd**2
    estimate, error = (np.where(identified, part, np.nan) for part in (posterior.weights, posterior.weight_errors))
    low, high = estimate - Z_90 * error, estimate + Z_90 * error
    return labels.assign(estimate=estimate, standard_error=error, low=low, high=high, identified=identified)
