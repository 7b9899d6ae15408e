"""The report's own figures. Each is one panel, narrow enough to read on a phone or to fill a journal's column."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from planfit.inference.parameters import Real
from planfit.models.registry import ALL_NAMES
from planfit.report.figures import COLOURS, MEASURE_AXES, draw_intervals, new_figure

MAX_LINES = 6
MAX_MEMBERS = 250
FEWEST_DECISIONS = 20
"""A point of fewer decisions is mostly noise, so it is drawn only where no point has that many."""

_WIDTH = 4.9
_LINE_COLOURS = (*COLOURS[:5], "#d55e00", "#882255", "#332288", "#999933")
_MARKERS = "os^Dv<>P"
_OFTEN_TOGETHER = (
    ("replanner", "means-ends", "subgoals", "best-first", "boltzmann", "habits", "proact", "ensemble", "optimal"),
    ("navigator", "keep-direction", "eu", "du", "pw", "steps-cells", "du-pooled"),
    ("navigator", "keep-direction", "linear", "hyperbolic", "inverse-hyperbolic", "nearest", "horizon-pooled"),
)
"""The models of each differ in colour. The lines of any others are broken."""
_STYLE_NUMBERS = {name: number for names in (ALL_NAMES, *_OFTEN_TOGETHER) for number, name in enumerate(names)}
_WITHHELD_COLOURS = "0.45", "0.75"
_MAX_POINTS = 24
_MAX_NAMED = 20


def measure_figure(models: pd.DataFrame, measure: str, title: str) -> Any:
    figure = new_figure(title, (_WIDTH, 1.2 + 0.26 * len(models)))
    draw_intervals(figure.subplots(), models, measure)
    return figure


def step_figure(by_step: pd.DataFrame, names: Sequence[str], measure: str, title: str) -> Any:
    """Neighbouring steps are pooled where trials are long."""
    width = -(-_well_filled(by_step)["step"].max() // _MAX_POINTS)
    weighted = by_step[["step", measure]].mul(by_step["decisions"], axis=0).assign(decisions=by_step["decisions"])
    sums = weighted.groupby([by_step["name"], (by_step["step"] - 1) // width]).sum()
    points = _well_filled(sums.assign(**{key: sums[key] / sums["decisions"] for key in ("step", measure)}))
    label, scale = MEASURE_AXES[measure]
    figure, axes = _panel(title, 3.9)
    _draw_lines(figure, axes, {name: (points.loc[name, "step"], scale * points.loc[name, measure]) for name in names})
    axes.set(xlabel="Step of the trial" + (f", pooled in runs of {width}" if width > 1 else ""), ylabel=label)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    return figure


def calibration_figure(calibration: pd.DataFrame, names: Sequence[str], title: str) -> Any:
    figure, axes = _panel(title, 4.6)
    axes.plot([0, 100], [0, 100], color="0.6", linewidth=1, linestyle="--")
    points = {name: _well_filled(calibration[calibration["name"] == name]) for name in names}
    _draw_lines(figure, axes, {name: (100 * p["confidence"], 100 * p["accuracy"]) for name, p in points.items()})
    axes.set(xlabel="Probability given to the likeliest option (%)", ylabel="How often it was chosen (%)")
    return figure


def pause_figure(pauses: pd.DataFrame, title: str) -> Any:
    figure, axes = _panel(title, 3.2)
    shown = pauses[pauses["step"] <= _well_filled(pauses)["step"].max()].head(_MAX_POINTS)
    axes.vlines(shown["step"], shown["lower_quartile_s"], shown["upper_quartile_s"], color=COLOURS[0], alpha=0.5)
    axes.plot(shown["step"], shown["median_s"], "o", color=COLOURS[0], markersize=4)
    axes.set(xlabel="Step of the trial", ylabel="Pause (s)", ylim=(0, None))
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    return figure


def length_figure(steps: pd.Series, title: str) -> Any:
    figure, axes = _panel(title, 3.2)
    cap = int(steps.quantile(0.99, interpolation="higher"))
    width = -(-cap // 40)
    edges = np.arange(0.5, cap + width, width)
    axes.hist(steps.clip(upper=cap), edges, color=COLOURS[0], rwidth=0.85)
    last_bar = f" (the last bar: {edges[-2] + 0.5:.0f} or more)" * int(steps.max() > edges[-1])
    axes.set(xlabel=f"Steps in the trial{last_bar}", ylabel="Trials")
    axes.locator_params(integer=True, min_n_ticks=1)
    return figure


def profile_figure(profiles: pd.DataFrame, column: str, parameter: Real, title: str, withheld: bool) -> Any:
    """People or tasks in order of one parameter, with its intervals if it has any."""
    ranked = profiles.dropna(subset=column).sort_values(column, kind="stable")
    ranks = np.unique(np.linspace(0, len(ranked) - 1, MAX_MEMBERS).round().astype(int))
    shown, few = ranked.iloc[ranks], len(ranked) <= _MAX_NAMED
    dots, bars = _WITHHELD_COLOURS if withheld else (COLOURS[0], COLOURS[4])
    figure, axes = _panel(title + " (withheld)" * withheld, 3.3 if few else 2.7, 3.5)
    if f"{column}_low" in shown:
        # One broken line, as a line for each member would treble the file.
        ends = np.column_stack((shown[f"{column}_low"], shown[f"{column}_high"], np.full(len(shown), np.nan)))
        axes.plot(ranks.repeat(3) + 1, ends.ravel(), color=bars, linewidth=min(1.5, 120 / len(shown)))
    if parameter.average is not None:
        axes.axhline(parameter.average, color="0.5", linewidth=0.8, linestyle="--")
    axes.plot(ranks + 1, shown[column], "o", color=dots, markersize=4 if few else 2)
    axes.set(xlabel=f"{profiles.columns[0].capitalize()}s, in order", ylabel=parameter.unit)
    if few:
        names = [name if len(name) <= 12 else f"{name[:5]}…{name[-6:]}" for name in shown.iloc[:, 0]]
        axes.set_xticks(ranks + 1, names, rotation=90, fontsize=8, parse_math=False)
    return figure


def profile_points(figure: Any, values: pd.Series) -> dict[Any, list[float]]:
    """Where each member lies in a `profile_figure` that has been saved, as shares of its width and height."""
    ranked = values.dropna().sort_values(kind="stable")
    to_shares = figure.axes[0].transData + figure.transFigure.inverted()
    points = to_shares.transform(np.column_stack((np.arange(len(ranked)) + 1, ranked)))
    return dict(zip(ranked.index, points.round(4).tolist(), strict=True))


def line_styles(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """A model's style follows from its name, so that it is the same in every report. A user's own is dotted."""
    styles = {"chance": {"color": COLOURS[5], "marker": "x"}}
    for name in set(names) - set(styles):
        number = _STYLE_NUMBERS.get(name, zlib.crc32(name.encode()))
        styles[name] = {
            "color": _LINE_COLOURS[number % len(_LINE_COLOURS)],
            "marker": _MARKERS[number % len(_MARKERS)],
            "linestyle": "-" if any(name in group for group in _OFTEN_TOGETHER) else "--" if name in ALL_NAMES else ":",
        }
    return styles


def _well_filled(points: pd.DataFrame) -> pd.DataFrame:
    enough = points["decisions"] >= FEWEST_DECISIONS
    return points[enough] if enough.any() else points


def _panel(title: str, height: float, width: float = _WIDTH) -> tuple[Any, Any]:
    figure = new_figure(title, (width, height))
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)
    return figure, axes


def _draw_lines(figure: Any, axes: Any, lines: dict[str, tuple[Any, Any]]) -> None:
    styles = line_styles(lines)
    drawn = [
        axes.plot(x, y, markersize=4, linewidth=1.2, zorder=9 - rank, **styles[name])[0]
        for rank, (name, (x, y)) in enumerate(lines.items())
    ]
    legend = figure.legend(drawn, list(lines), loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    for text in legend.get_texts():
        text.set_parse_math(False)
