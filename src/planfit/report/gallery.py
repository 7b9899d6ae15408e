"""Which figures a report has."""

from collections.abc import Iterator, Mapping
from typing import Any

from planfit.environments.base import Capability
from planfit.evaluation.comparison import Comparison
from planfit.evaluation.scores import MEASURES
from planfit.inference.parameters import Real
from planfit.models.pooled import PooledModel
from planfit.report import charts, maze_paths, maze_planning
from planfit.report.checks import check_figures
from planfit.report.folder import Tables, explanation_figures, file_name
from planfit.report.verdicts import Verdicts

_PROFILED = 2


def profiled_models(comparison: Comparison, explained: Mapping[str, Tables]) -> dict[str, Tables]:
    """The models whose profiles the page shows; the others' are among its files.

    The best pooled one leads, as only those have intervals and contrasts. The best of the rest follows.
    """
    names = [name for name, found in explained.items() if "user_profiles" in found]
    pooled = [name for name in names if isinstance(comparison.unfitted[name], PooledModel)]
    lead = [name for name in pooled if not comparison.loses_to_chance(name)][:1]
    shown = list(dict.fromkeys(lead + names))[:_PROFILED] + [name for name in names if name in maze_planning.MEASURES]
    return {name: explained[name] for name in shown}


def measures(comparison: Comparison, name: str, found: Tables) -> dict[str, Real]:
    """Those that the model's profiles of people have."""
    return {column: own for column, own in comparison.fitted(name).measures.items() if column in found["user_profiles"]}


def draw_profiles(
    comparison: Comparison, tables: Tables, profiled: Mapping[str, Tables], verdicts: Verdicts
) -> dict[str, Any]:
    """By file name. These depend on the verdicts."""
    label = _label(comparison)
    depth = "Search depth under proact" + " (withheld)" * verdicts.is_withheld("proact", "depth")
    check = depth if "depth_distribution" in tables else "Predicted and observed choices"
    drawn = dict(_of_profiles(comparison, profiled, verdicts, label))
    drawn |= explanation_figures(profiled, tables, label + check)
    return drawn | (check_figures(verdicts.diagnosis) if verdicts.diagnosis else {})


def _label(comparison: Comparison) -> str:
    return "SIMULATED data\n" * comparison.study.simulated


def draw_results(comparison: Comparison, tables: Tables) -> Iterator[tuple[str, Any]]:
    """Of the data and the scores, with their file names."""
    best, label = list(comparison.models["name"][: charts.MAX_LINES]), _label(comparison)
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


def _of_profiles(
    comparison: Comparison, profiled: Mapping[str, Tables], verdicts: Verdicts, label: str
) -> Iterator[tuple[str, Any]]:
    for name, found in list(profiled.items())[:1]:
        for side in ("user", "task"):
            profiles = found.get(f"{side}_profiles", {})
            for column, parameter in measures(comparison, name, found).items():
                if column in profiles and profiles[column].count() > 1:
                    title = label + column.replace("_", " ").capitalize()
                    yield (
                        file_name(name, f"{side}_{column}"),
                        charts.profile_figure(profiles, column, parameter, title, verdicts.is_withheld(name, column)),
                    )
