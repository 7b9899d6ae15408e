"""Belief in the true goal against step, and the folder that holds it."""

from typing import Any

import pandas as pd

from planfit.errors import PlanfitError
from planfit.files import PathLike, staged
from planfit.report.figures import COLOURS, new_figure, save_figure
from planfit.studies.results import write_tables

_PANELS = {
    "belief": ("Mean probability of the true goal (%)", 100),
    "accuracy": ("Likeliest goal is right (%)", 100),
    "nats": ("Log probability over chance (nats)", 1),
}
_LEAST_SHARE = 0.1
"""Of the trials. Later steps, which only the slowest reach, are in the table alone."""


def belief_figure(scores: pd.DataFrame, title: str) -> Any:
    scores = scores[scores["trials"] >= _LEAST_SHARE * scores["trials"].max()]
    figure = new_figure(title, (10, 4))
    for axes, (measure, (label, scale)) in zip(figure.subplots(1, 3), _PANELS.items(), strict=True):
        for number, (name, own) in enumerate(scores.groupby("name", sort=False)):
            colour, low, high = COLOURS[number % len(COLOURS)], own[f"{measure}_low"], own[f"{measure}_high"]
            axes.plot(own["step"], scale * own[measure], "o-", color=colour, markersize=3, label=name)
            axes.fill_between(own["step"], scale * low, scale * high, color=colour, alpha=0.15, linewidth=0)
        chance = own.get(f"chance_{measure}", 0 * own["step"])
        axes.plot(own["step"], scale * chance, ":", color="0.4", label="chance")
        axes.set(xlabel="Steps seen", ylabel=label)
        axes.locator_params(axis="x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    for text in figure.axes[0].legend(frameon=False, fontsize=8).get_texts():
        text.set_parse_math(False)
    figure.supxlabel("Held-out trials that last that long, with 95% intervals over participants", fontsize=9)
    return figure


def save_recognition_scores(scores: pd.DataFrame, folder: PathLike, overwrite: bool = False) -> None:
    """Write `scores.csv`, and the plot of belief against step as `belief.svg` and `belief.png`.

    Args:
        scores: From `compare_recognisers`, or a `Recognition`'s.
        folder: The folder to write.
        overwrite: Replace files that exist.
    """
    if scores.empty:
        raise PlanfitError(
            "No trial can be scored: it must be new to the model, and have its own goal among several candidates. "
            "Use other trials, or compare recognisers, which holds some out."
        )
    simulated = "simulated" in scores
    with staged(folder, overwrite, folder=True) as draft:
        write_tables({"scores": scores}, draft, simulated)
        title = f"{'SIMULATED data: ' * simulated}Recognising goals, step by step"
        save_figure(belief_figure(scores, title), draft / "belief")
