"""Which figures a report has."""

from collections.abc import Iterator, Mapping
from typing import Any

from planfit.environments.base import Capability
from planfit.evaluation.comparison import Comparison
from planfit.evaluation.scores import MEASURES
from planfit.inference.parameters import Real
from planfit.report import charts, maze_paths, maze_planning
from planfit.report.figures import svg_text
from planfit.report.folder import Tables, explanation_figures, file_name

_PROFILED = 2


def profiled_models(explained: Mapping[str, Tables]) -> list[str]:
    """The best models that have profiles, which the page shows. The others' are among its files."""
    names = [name for name, found in explained.items() if "user_profiles" in found]
    return [name for name in names if name in names[:_PROFILED] or name in maze_planning.MEASURES]


def parameters(comparison: Comparison, name: str) -> dict[str, Real]:
    model = comparison.unfitted[name]
    return {column: model.parameters[column] for column in model.profile_columns}


def draw_figures(comparison: Comparison, tables: Tables, profiled: Mapping[str, Tables]) -> dict[str, str]:
    """The text of each SVG, by file name."""
    label = "SIMULATED data\n" * comparison.study.simulated
    check = "Search depth under proact" if "depth_distribution" in tables else "Predicted and observed choices"
    drawn = [
        *_of_results(comparison, tables, label),
        *_of_profiles(comparison, profiled, label),
        *explanation_figures(profiled, tables, label + check).items(),
    ]
    return {name: svg_text(figure) for name, figure in drawn}


def _of_results(comparison: Comparison, tables: Tables, label: str) -> Iterator[tuple[str, Any]]:
    best = list(comparison.models["name"][: charts.MAX_LINES])
    yield "trial_lengths", charts.length_figure(comparison.study.trials["steps"], f"{label}Length of trials")
    if Capability.LOOKOUTS in comparison.study.tasks.offers:
        yield "paths", maze_paths.paths_figure(comparison.study, f"{label}Paths walked")
    if "pauses" in tables:
        yield "pauses", charts.pause_figure(tables["pauses"], f"{label}Pause before each step")
    for measure in MEASURES:
        words = measure.replace("_", "-")
        yield measure, charts.measure_figure(comparison.models, measure, f"{label}Held-out {words}")
        yield (
            f"{measure}_by_step",
            charts.step_figure(tables["by_step"], best, measure, f"{label}Held-out {words} by step"),
        )
    yield "calibration", charts.calibration_figure(tables["calibration"], best, f"{label}Calibration")


def _of_profiles(comparison: Comparison, profiled: Mapping[str, Tables], label: str) -> Iterator[tuple[str, Any]]:
    for name, found in list(profiled.items())[:1]:
        for side in ("user", "task"):
            profiles = found.get(f"{side}_profiles", {})
            for column, parameter in parameters(comparison, name).items():
                if column in profiles and profiles[column].count() > 1:
                    title = label + column.replace("_", " ").capitalize()
                    yield (
                        file_name(name, f"{side}_{column}"),
                        charts.profile_figure(profiles, column, parameter.unit, parameter.average, title),
                    )
