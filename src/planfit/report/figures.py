"""Figures, drawn without pyplot so that they need no display and leave no global state."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import matplotlib
lazy from matplotlib.figure import Figure

from planfit.files import write_texts

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#555555")
"""Told apart under the common kinds of colour blindness."""
MEASURE_AXES = {"accuracy": ("Accuracy (%)", 100), "log_likelihood": ("Log-likelihood per decision (nats)", 1)}
"""Each one's label, and the factor that it is shown with."""

_BLUE, _ORANGE, _GREEN = COLOURS[:3]


def depth_distribution(encodings: pd.DataFrame) -> pd.DataFrame:
    """The data of the paper's Figure 2: at each depth, the share of trials, of people's means and of tasks' means.

    Trials that cannot identify a depth have a row of their own and are left out of the means.
    """
    depths = np.arange(1, int(encodings["depth_highest"].max()) + 1)
    groups = {
        "trials": encodings["depth"],
        "participants": encodings.groupby("participant")["depth"].mean(),
        "tasks": encodings.groupby("task")["depth"].mean(),
    }
    table = pd.DataFrame({"depth": [*map(str, depths), "not identified"]})
    for name, values in groups.items():
        counts = [*((np.floor(values + 0.5) == depth).sum() for depth in depths), values.isna().sum()]
        table[name] = np.array(counts) / len(values)
    return table


def depth_figure(distribution: pd.DataFrame, title: str) -> Any:
    figure = new_figure(title, (8, 4))
    axes = figure.subplots()
    places = np.arange(len(distribution), dtype=float)
    places[-1] += 0.8
    series = {"trials": "Trials", "participants": "Participants' means", "tasks": "Tasks' means"}
    for offset, (column, label), colour in zip((-0.27, 0, 0.27), series.items(), (_BLUE, _ORANGE, _GREEN), strict=True):
        axes.bar(places + offset, 100 * distribution[column], 0.27, label=label, color=colour)
    axes.set_xticks(places, [label.replace(" ", "\n") for label in distribution["depth"]], fontsize=8)
    axes.set(xlabel="Most probable search depth (the mean where several tie)", ylabel="Share (%)")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def comparison_figure(models: pd.DataFrame, title: str) -> Any:
    figure = new_figure(title, (8, 1.4 + 0.26 * len(models)))
    for axes, measure in zip(figure.subplots(1, 2, sharey=True), MEASURE_AXES, strict=True):
        draw_intervals(axes, models, measure)
    figure.supxlabel("Held-out means, with 95% intervals from a bootstrap over participants", fontsize=9)
    return figure


def draw_intervals(axes: Any, models: pd.DataFrame, measure: str) -> None:
    label, scale = MEASURE_AXES[measure]
    rows = np.arange(len(models))[::-1]
    axes.hlines(rows, scale * models[f"{measure}_low"], scale * models[f"{measure}_high"], color=_BLUE)
    axes.plot(scale * models[measure], rows, "o", color=_BLUE, markersize=4)
    axes.set(xlabel=label, ylim=(-0.6, len(models) - 0.4))
    axes.set_yticks(rows, list(models["name"]), parse_math=False)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def frequency_figure(frequencies: pd.DataFrame, correlation: pd.DataFrame, model: str, title: str) -> Any:
    figure = new_figure(title, (5.5, 5.2))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    sizes = 6 + 30 * frequencies["visits"] / frequencies["visits"].max()
    axes.scatter(frequencies["probability"], frequencies["frequency"], sizes, _BLUE, alpha=0.45, linewidths=0)
    axes.set_title("r = {r:.2f}, 95% interval {low:.2f} to {high:.2f}".format(**correlation.iloc[0]), fontsize=10)
    axes.set(xlabel=f"Probability under {model}, for the typical person", ylabel="Share of people who chose it")
    axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("A point for each option of each choice point; larger where more people came", fontsize=9)
    return figure


def svg_text(figure: Any) -> str:
    """The same text on every run. Labels stay text, which a drawing program can edit."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "planfit", "svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's own fonts draw it
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def save_figure(figure: Any, stem: Path) -> None:
    """Write SVG and PNG, the same bytes on every run."""
    write_texts(stem.parent, {f"{stem.name}.svg": svg_text(figure)})
    figure.savefig(f"{stem}.png", dpi=150)


def new_figure(title: str, size: tuple[float, float]) -> Any:
    figure = Figure(size, layout="constrained")
    figure.suptitle(title[:100], parse_math=False, fontsize=11)
    return figure
