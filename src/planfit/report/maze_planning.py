"""How far people plan in mazes, in a report's words, and whether the data tell people apart in it."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from planfit.environments.mazes.mazeset import MazeSet
from planfit.evaluation.comparison import Comparison
from planfit.models.mazes.values import MOST_ROOMS
from planfit.progress import collecting_notes
from planfit.report.folder import Tables
from planfit.studies.study import Study

RELIABLE = 0.7
_FEWEST_PEOPLE = 8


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
        if comparison.loses_to_chance(name) or not tables["fit"]["converged"].all():
            yield f"How far people planned cannot be told from these data, as {name}, which measures it, fits badly."
            continue
        median = tables["population"].set_index("parameter").loc[parameter, ["median", "low", "high"]]
        yield f"As {name} reads them, the median participant {in_words(*median)}."
        if (rule := _best_rule(comparison, name)) is not None:
            yield f"But {rule}, which plans nothing, predicted them as well or better: this is no proof of planning."
        reliability = split_half_reliability(comparison.unfitted[name], comparison.study, parameter)
        if math.isnan(reliability):
            yield "The data are too few to check each person's own value, so do not compare individuals by it."
        else:
            verdict = "enough to compare individuals" if reliability >= RELIABLE else "too low to compare individuals"
            yield f"Each person's own {parameter} has a split-half reliability of {reliability:.2f}, {verdict}."


def horizon_cautions(comparison: Comparison) -> Iterator[str]:
    tasks = comparison.study.tasks
    planners = [model for model in comparison.unfitted.values() if hasattr(model, "uses") and model.uses("max_depth")]
    if isinstance(tasks, MazeSet) and any(model.max_depth is None for model in planners):
        yield from filter(None, [tasks.horizon_notice()])


def split_half_reliability(model: Any, study: Study, parameter: str) -> float:
    """Of a pooled theory's parameter, from fits to people's odd and even trials, by Spearman and Brown.

    It is at least 0, and NaN where the halves are too small to fit.
    """
    decisions = study.decisions
    person = decisions.trial_participant
    is_odd = (np.arange(len(person)) - np.searchsorted(person, person)) % 2 == 1
    people = [decisions.person_keys[number] for number in np.unique(person[is_odd])]
    if len(people) < _FEWEST_PEOPLE:
        return math.nan
    with collecting_notes():  # they would seem to be about the fit to the whole study
        fits = [copy.copy(model).fit(study, half[decisions.trial]) for half in (is_odd, ~is_odd)]
    if not all(fit.posterior.converged for fit in fits):
        return math.nan
    first, second = (fit.posterior.people.means_of(people)[:, list(fit.parameters).index(parameter)] for fit in fits)
    r = max(np.corrcoef(first, second)[0, 1], 0) if np.ptp(first) and np.ptp(second) else 0
    return float(2 * r / (1 + r))


def _best_rule(comparison: Comparison, name: str) -> str | None:
    """The best of the rules that look no further than the next leg, if it is no worse than that model."""
    scores = comparison.models.set_index("name")["log_likelihood"]
    rules = ("steps", "cells", "steps-cells", "nearest", "largest", "cells-per-step", "keep-direction")
    return next((rule for rule in scores.index if rule in rules and scores[rule] >= scores[name]), None)
