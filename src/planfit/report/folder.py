"""Results as a folder of CSV tables and figures."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.evaluation.comparison import Comparison
from planfit.evaluation.decision_table import decision_table, scores_by
from planfit.files import PathLike, staged, strict_json
from planfit.report import figures
from planfit.studies.results import with_rows, write_tables

Tables = dict[str, pd.DataFrame]


def save_comparison(
    comparison: Comparison, folder: PathLike, overwrite: bool = False, *, by: str | Sequence[str] | None = None
) -> None:
    """Write the scores, tests and decisions, and the profiles of the explaining models, fitted to the whole study.

    Args:
        comparison: From `compare`.
        folder: The folder to write.
        overwrite: Replace files that exist.
        by: Adds the scores for each value of some columns, as in `scores_by`.

    Files:
        models.csv, models.svg, models.png, summary.json: The scores.
        differences.csv: Every pair of models, with intervals from resampling participants. Use these for claims.
        participant_tests.csv: Paired t-tests with participants as the unit, and Holm's correction.
        t_tests.csv, anova.csv: Only with `repeats`. The ProAct paper's tests over splits, with Cohen's d and eta
            squared. Splits share their training data and their people, so these flatter.
        by_split.csv, by_step.csv, by_participant.csv, by_group.csv: The scores by split, step number, person (with each
            person's best model) and `by`.
        theory_frequencies.csv, theory_by_participant.csv: How common each theory is, and which suits each person.
        decisions.csv, exclusions.csv: The `decision_table`, and what each exclusion removed.
        depth_distribution.csv: With its plot, the ProAct paper's Figure 2.
        MODEL_TABLE.csv: Each model's `tables`, such as `replanner_user_profiles.csv`. A maze model also has its
            probabilities at the median parameters against the frequencies of people's choices, with a plot and a
            correlation whose interval takes its width from resampling participants.
    """
    study = comparison.study
    explained = comparison.explanations()
    tables = comparison_tables(comparison, explained, by)
    drawings = {"models": figures.comparison_figure(comparison.models, study.title)}
    drawings |= explanation_figures(explained, tables, study.title)
    with staged(folder, overwrite, folder=True) as draft:
        write_tables(tables, draft, study.simulated)
        write_summary(comparison, draft)
        for name, figure in drawings.items():
            figures.save_figure(figure, draft / name)


def comparison_tables(
    comparison: Comparison, explained: Mapping[str, Tables], by: str | Sequence[str] | None
) -> Tables:
    """By file name, without those that are empty."""
    scores = ("models", "by_split", "by_step", "by_participant", "differences", "participant_tests", "t_tests", "anova")
    tables = {"exclusions": comparison.study.exclusions, "decisions": decision_table(comparison)}
    tables |= {name: getattr(comparison, name) for name in scores}
    tables |= comparison.selection.tables() if comparison.selection else {}
    tables |= {file_name(model, name): table for model, found in explained.items() for name, table in found.items()}
    if "depth" in tables.get("proact_encodings", ()):
        tables["depth_distribution"] = figures.depth_distribution(tables["proact_encodings"])
    if by is not None:
        tables["by_group"] = scores_by(comparison, by)
    return with_rows(tables)


def explanation_figures(explained: Mapping[str, Tables], tables: Tables, title: str) -> dict[str, Any]:
    """The checks that the two papers make of their models."""
    drawings = {
        file_name(name, "choice_frequencies"): figures.frequency_figure(
            found["choice_frequencies"], found["correlation"], name, title
        )
        for name, found in explained.items()
        if "correlation" in found
    }
    if "depth_distribution" in tables:
        drawings["depth_distribution"] = figures.depth_figure(tables["depth_distribution"], title)
    return drawings


def file_name(model: str, part: str) -> str:
    return re.sub(r"[^\w-]+", "_", f"{model}_{part}")


def write_summary(comparison: Comparison, folder: Path) -> None:
    (folder / "summary.json").write_text(strict_json(comparison.summary()), encoding="utf-8")
