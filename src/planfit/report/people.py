"""What the report says of single people: their places in the group, and how their depths differ by model."""

import json
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.evaluation.comparison import Comparison
from planfit.report import cells, charts
from planfit.report.folder import Tables, file_name
from planfit.report.verdicts import Verdicts
from planfit.report.viewer import pack

_STANDARD_SCORES = ("share_solved", "solved_optimally", "median_first_move_ms")
_FEWEST_TO_CORRELATE = 5


def finder_data(tables: Tables, model: str | None, measures: Mapping, verdicts: Verdicts, figures: Mapping) -> str:
    """For each measure, a value, a place in the group and a point in its chart for each of `names`."""
    scores = tables["participant_scores"].set_index("participant")
    found: list[dict[str, Any]] = [
        {"label": cells.column_heading(column), "values": cells.numbers(scores, column)}
        | {"places": _places(scores[column])}
        for column in _STANDARD_SCORES
        if scores[column].count()
    ]
    if model:
        profiles = tables[file_name(model, "user_profiles")].set_index("participant")
        everyone = profiles.reindex(scores.index)
        for column in (column for column in measures if profiles[column].count()):
            measure: dict[str, Any] = {
                "label": f"{cells.heading(column)}, by {model}",
                "values": cells.numbers(everyone, column),
            }
            if verdicts.passed(model, column, for_individuals=True):
                measure["places"] = _places(everyone[column])
            else:
                measure["verdict"] = verdicts.of(model, column)
            if (chart := file_name(model, f"user_{column}")) in figures:
                points = charts.profile_points(figures[chart], profiles[column])
                measure |= {"chart": chart, "points": [points.get(name) for name in scores.index]}
            found.append(measure)
    return pack(json.dumps({"names": list(scores.index), "measures": found}, separators=(",", ":")))


def _places(values: pd.Series) -> list[str]:
    """Counted from the highest. People who tie share a range of places."""
    first, last = (values.astype(float).rank(method=end, ascending=False) for end in ("min", "max"))
    count = values.count()
    return [
        "" if np.isnan(a) else f"{a:,.0f}{f' to {b:,.0f}' * (a < b)} of {count:,}{', tied' * (a < b)}"
        for a, b in zip(first, last, strict=True)
    ]


class Depths(NamedTuple):
    meanings: dict[str, str]
    """By model."""
    advice: str


def depths(comparison: Comparison, shown: Mapping[str, Tables], verdicts: Verdicts) -> Depths:
    """Of those models on the page that give people a `depth`."""
    values = {
        name: found["user_profiles"].set_index("participant")["depth"]
        for name, found in shown.items()
        if "depth" in found.get("user_profiles", ())
    }
    meanings = {name: getattr(comparison.fitted(name).measures.get("depth"), "meaning", "") for name in values}
    return Depths(meanings, " ".join(_advice(comparison, values, verdicts)))


def _advice(comparison: Comparison, values: Mapping[str, pd.Series], verdicts: Verdicts) -> Iterator[str]:
    for first, second in combinations(values, 2):
        both = pd.concat([values[first], values[second]], axis=1).dropna()
        if len(both) >= _FEWEST_TO_CORRELATE and (both.nunique() > 1).all():
            r = cells.number(both.corr().iloc[0, 1], 2)
            yield f"Over {len(both):,} participants, the depths of {first} and {second} correlate at {r}."
    model = verdicts.model
    if model is None or not verdicts.passed(model, "depth") or comparison.loses_to_chance(model):
        yield "No depth here has passed the checks, so report none as a finding."
        return
    scope = "" if verdicts.passed(model, "depth", for_individuals=True) else ", for groups only"
    yield f"Report the depth of {model}, which passed the checks{scope}, and name the model."
    if not verdicts.has_level(model, "depth"):
        yield "Report differences in it, as its level did not hold steady."


def with_trial_means(profiles: pd.DataFrame, encodings: pd.DataFrame | None) -> pd.DataFrame:
    """ProAct's profiles, with the plain means of trials' depths that the paper's chart is drawn from."""
    if encodings is None or "depth" not in encodings:
        return profiles
    who = profiles.columns[0]
    means = profiles[who].map(encodings.groupby(who)["depth"].mean())
    return profiles.drop(columns="depth_profile").assign(mean_depth_of_trials=means)
