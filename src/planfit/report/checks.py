"""A diagnosis as files and figures."""

from typing import Any

import pandas as pd

from planfit.evaluation.diagnosis import Diagnosis
from planfit.files import PathLike, staged, strict_json
from planfit.models.base import Model
from planfit.report.figures import COLOURS, new_figure, save_figure
from planfit.report.folder import Tables, file_name
from planfit.studies.results import write_tables

PLOTS = {
    "lengths": ("Step", "Trials that get this far (%)"),
    "errors": ("Step", "Actions that are not optimal (%)"),
    "pauses": ("Pause (s)", "Pauses no longer than this (%)"),
    "giving up": ("Step", "Trials given up or restarted by then (%)"),
}
"""The labels of each one's axes."""


def save_diagnosis(diagnosis: Diagnosis, folder: PathLike, overwrite: bool = False) -> None:
    """Write the tables `parameters`, `realism` and `realism_curves`, `summary.json`, and a plot of each check.

    Args:
        diagnosis: From `diagnose`.
        folder: The folder to write.
        overwrite: Replace files that exist.
    """
    tables = {"parameters": diagnosis.parameters, "realism": diagnosis.realism, "realism_curves": diagnosis.curves}
    with staged(folder, overwrite, folder=True) as draft:
        write_tables(tables, draft, diagnosis.study.simulated)
        (draft / "summary.json").write_text(strict_json(diagnosis.summary()), encoding="utf-8")
        for name, figure in check_figures(diagnosis).items():
            save_figure(figure, draft / name)


def check_tables(diagnosis: Diagnosis) -> Tables:
    """By their file names among a report's other tables."""
    tables = {"diagnosis": diagnosis.parameters, "realism": diagnosis.realism, "realism_curves": diagnosis.curves}
    return {file_name(diagnosis.model, name): table for name, table in tables.items()}


def borrows_pauses(model: Model[Any]) -> bool:
    """Whether its simulated people draw their pauses from the study's, which makes that check no test."""
    return type(model).player is Model.player


def check_figures(diagnosis: Diagnosis) -> dict[str, Any]:
    """By file name, for the checks that the real data have."""
    curves, label = diagnosis.curves, "SIMULATED data\n" * diagnosis.study.simulated
    names = {
        "real": "The study" if diagnosis.study.simulated else "Real people",
        "simulated": f"Simulated by {diagnosis.model}",
    }
    return {
        f"check_{check.replace(' ', '_')}": _figure(curves[curves["check"] == check], check, label, names)
        for check in curves.loc[curves["data"] == "real", "check"].unique()
    }


def _figure(points: pd.DataFrame, check: str, label: str, names: dict[str, str]) -> Any:
    figure = new_figure(label + check.capitalize(), (4.9, 3.3))
    axes = figure.subplots()
    if check == "errors":  # the simulation has more trials, and so points at steps where the study has none
        points = points[points["x"] <= points.loc[points["data"] == "real", "x"].max()]
    for (data, own), colour, style in zip(points.groupby("data"), COLOURS, ("-", "--"), strict=False):
        axes.plot(own["x"], 100 * own["y"], style, color=colour, label=names[str(data)])
    axes.set(xlabel=PLOTS[check][0], ylabel=PLOTS[check][1], ylim=(0, None))
    if check == "pauses":
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.locator_params(axis="x", integer=True)
    for text in axes.legend(frameon=False, fontsize=9).get_texts():
        text.set_parse_math(False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
