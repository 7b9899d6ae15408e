"""How far people plan in mazes, in a report's words, and whether the data tell people apart in it."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from planfit.environments.mazes.mazeset import MazeSet
from planfit.evaluation.comparison import Comparison
from planfit.evaluation.diagnosis import LARGEST_CHANGE_OF_LEVEL, RELIABLE, diagnose
from planfit.models.mazes.values import MOST_ROOMS
from planfit.report.folder import Tables


class _Measure(NamedTuple):
    parameter: str
    in_words: Callable[[float, float, float], str]
    """Of the median and the ends of its interval. It follows "the median participant"."""


def _legs_ahead(*discounts: float) -> str:
    """The weights 1, gamma, gamma², ... add up to 1 / (1 - gamma) whole legs."""
    legs, low, high = (f"{1 / (1 - gamma):.1f}" if gamma < 0.95 else "20 or more" for gamma in discounts)
    return (
        f"planned about {legs} legs ahead, the next one included (90% interval {low} to {high}): each further leg "
        f"counted {discounts[0]:.2f} times as much as the one before"
    )


def _rooms_ahead(rooms: float, low: float, high: float) -> str:
    return (
        f"planned {rooms:.1f} rooms ahead, the next one included (90% interval {low:.1f} to {high:.1f}), "
        f"on a scale from 1 to {MOST_ROOMS}"
    )


MEASURES = {"du-pooled": _Measure("gamma", _legs_ahead), "horizon-pooled": _Measure("horizon", _rooms_ahead)}
"""By the model that gives each."""


def planning_findings(comparison: Comparison, explained: Mapping[str, Tables]) -> Iterator[str]:
    for name in [name for name in MEASURES if "population" in explained.get(name, ())]:
        (parameter, in_words), tables = MEASURES[name], explained[name]
        can_tell = tables["fit"]["converged"].all() and not comparison.loses_to_chance(name)
        checks = _checks(comparison, name, parameter) if can_tell else None
        if checks is None or checks["change_of_level"] > LARGEST_CHANGE_OF_LEVEL:
            yield f"How far people planned cannot be told from these data, as {name}, which measures it, fits badly."
            continue
        median = tables["population"].set_index("parameter").loc[parameter, ["median", "low", "high"]]
        yield f"As {name} reads them, the median participant {in_words(*median)}."
        if (rule := _best_rule(comparison, name)) is not None:
            yield f"But {rule}, which plans nothing, predicted them as well or better: this is no proof of planning."
        if not math.isnan(checks["reliability"]):
            yield f"Each person's own {parameter} has a split-half reliability of {checks['reliability']:.2f}."
        if checks["verdict"] == RELIABLE:
            yield "Individuals can be compared by it."
        else:
            yield f"Do not compare individuals by it: {checks['reason']}."


def _checks(comparison: Comparison, name: str, parameter: str) -> pd.Series:
    diagnosis = diagnose(comparison.study, comparison.fitted(name), seed=comparison.settings["seed"])
    return diagnosis.parameters.set_index("parameter").loc[parameter]


def horizon_cautions(comparison: Comparison) -> Iterator[str]:
    tasks = comparison.study.tasks
    planners = [model for model in comparison.unfitted.values() if hasattr(model, "uses") and model.uses("max_depth")]
    if isinstance(tasks, MazeSet) and any(model.max_depth is None for model in planners):
        yield from filter(None, [tasks.horizon_notice()])


def _best_rule(comparison: Comparison, name: str) -> str | None:
    """The best of the rules that look no further than the next leg, if it is no worse than that model."""
    scores = comparison.models.set_index("name")["log_likelihood"]
    rules = ("steps", "cells", "steps-cells", "nearest", "largest", "cells-per-step", "keep-direction")
    return next((rule for rule in scores.index if rule in rules and scores[rule] >= scores[name]), None)
