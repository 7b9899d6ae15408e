"""Results as a folder of CSV tables and figures."""

import copy
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from planfit.evaluation.comparison import Comparison
from planfit.files import PathLike, staged, strict_json
from planfit.models.base import Model
from planfit.models.mazes.base import MazeModel
from planfit.report import figures
from planfit.studies.tables import write_table

_EXPLAINING = ("proact", "replanner")


def save_comparison(comparison: Comparison, folder: PathLike, overwrite: bool = False) -> None:
    """Write the scores and tests, and the profiles of the explaining models, fitted to the whole study."""
    study = comparison.study
    tables = {
        "models": comparison.models,
        "by_split": comparison.by_split,
        "by_step": comparison.by_step,
        "by_participant": comparison.by_participant,
        "differences": comparison.differences,
        "t_tests": comparison.t_tests,
        "anova": comparison.anova,
    }
    drawings = {"models": figures.comparison_figure(comparison.models, study.title)}
    for name, model in comparison.unfitted.items():
        if isinstance(model, MazeModel) or (name in _EXPLAINING and isinstance(model, Model)):
            found = copy.deepcopy(model).fit(study).tables(study)
            label = re.sub(r"[^\w-]+", "_", name)
            tables |= {f"{label}_{table}": rows for table, rows in found.items()}
            if "correlation" in found:
                drawn = figures.frequency_figure(found["choice_frequencies"], found["correlation"], name, study.title)
                drawings[f"{label}_choice_frequencies"] = drawn
    if "depth" in tables.get("proact_encodings", ()):
        tables["depth_distribution"] = figures.depth_distribution(tables["proact_encodings"])
        drawings["depth_distribution"] = figures.depth_figure(tables["depth_distribution"], study.title)
    with staged(folder, overwrite, folder=True) as draft:
        _write_tables(tables, draft, study.simulated)
        (draft / "summary.json").write_text(strict_json(comparison.summary()), encoding="utf-8")
        for name, figure in drawings.items():
            figures.save_figure(figure, draft / name)


def save_tables(
    tables: Mapping[str, pd.DataFrame], folder: PathLike, overwrite: bool = False, simulated: bool = False
) -> None:
    with staged(folder, overwrite, folder=True) as draft:
        _write_tables(tables, draft, simulated)


def _write_tables(tables: Mapping[str, pd.DataFrame | None], folder: Path, simulated: bool) -> None:
    for name, table in tables.items():
        if table is not None and not table.empty:
            write_table(table.assign(simulated=True) if simulated else table, folder / f"{name}.csv")
