"""The tables that the report adds to a comparison's: what the data holds, what was set aside, and calibration."""

import pandas as pd

from planfit.environments.base import Capability
from planfit.evaluation.comparison import Comparison
from planfit.evaluation.performance import score_study
from planfit.evaluation.scores import confidence_bins
from planfit.report.folder import Tables
from planfit.studies.results import with_rows
from planfit.studies.structure import task_structure
from planfit.studies.study import Study
from planfit.wording import counted

_HELD = {
    "participants": "Participants",
    "tasks": "Tasks",
    "trials": "Trials",
    "solved_trials": "Trials solved",
    "steps": "Steps",
    "steps_without_time": "Untimed steps",
    "decisions": "Decisions",
}
_LEFT_OUT = {
    "skipped_trials": ("Trials with an invalid row", "trials"),
    "trials_without_steps": ("Had no step", "trials"),
    "late_trials": ("Cut at the time limit", "trials"),
    "forced_legs": ("Offered no choice", "legs"),
    "unfinished_legs": ("Left unfinished", "legs"),
}


def overview_tables(comparison: Comparison) -> Tables:
    study = comparison.study
    summary, performance = study.summary(), score_study(study)
    labels = _HELD | ({"trials": "Trials with steps"} if summary["trials_without_steps"] else {})
    held = [(label, summary[key]) for key, label in labels.items() if key in summary]
    tables = {
        "study": pd.DataFrame(held, columns=["what", "count"]),
        "source_rows": pd.DataFrame(study.settings.get("source_rows", {}).items(), columns=["what", "rows"]),
        "set_aside_counts": _set_aside_counts(study, summary),
        "set_aside": study.set_aside,
        "pauses": _pauses(study),
        "calibration": _calibration(comparison),
        "participant_scores": performance.participants,
        "trial_scores": performance.trials,
        "tasks": _tasks(study, performance.trials),
    }
    return with_rows(tables)


def stepless_trials(study: Study, scores: pd.DataFrame) -> str:
    """What every section says of the trials without a step, if there are any. `scores` has a row for each trial."""
    total, scored = study.summary()["trials_without_steps"], int((scores["steps"] == 0).sum())
    if not total:
        return ""
    some = "none of them" if not scored else "them" if scored == total else f"{scored:,} of them"
    why = ", such as those given up or timed out at once" * (0 < scored < total)
    return f"The study lists {counted(total, 'more trial')} without a step. Standard scores count {some}{why}."


def _set_aside_counts(study: Study, summary: dict) -> pd.DataFrame:
    rows = [(reason, summary[key], unit) for key, (reason, unit) in _LEFT_OUT.items() if summary.get(key)]
    if study.set_aside is not None and "reason" in study.set_aside:
        rows += [
            (f"At import: {why}", count, "trials") for why, count in study.set_aside["reason"].value_counts().items()
        ]
    return pd.DataFrame(rows, columns=["reason", "count", "of"])


def _pauses(study: Study) -> pd.DataFrame:
    seconds = (study.steps["time_ms"] / 1000).dropna()
    grouped = seconds.groupby(study.replayed.step[study.steps["time_ms"].notna()] + 1)
    quartiles = {"lower_quartile_s": 0.25, "median_s": 0.5, "upper_quartile_s": 0.75}
    table = pd.DataFrame({"decisions": grouped.size()} | {name: grouped.quantile(q) for name, q in quartiles.items()})
    return table.rename_axis("step").reset_index()


def _calibration(comparison: Comparison) -> pd.DataFrame:
    """Held-out decisions in ten bins of the probability that the likeliest option was given."""
    parts = []
    for name in comparison.models["name"]:
        scores = comparison.scores[name]
        bins = confidence_bins(scores)
        grouped = pd.DataFrame({"confidence": scores.confidence, "accuracy": scores.accuracy}).groupby(bins)
        parts.append(grouped.mean().assign(name=name, decisions=grouped.size()))
    return pd.concat(parts, ignore_index=True)[["name", "decisions", "confidence", "accuracy"]]


def _tasks(study: Study, trials: pd.DataFrame) -> pd.DataFrame:
    """How each task went, beside its structure. A maze's shortest plan knows what is hidden, so it says nothing."""
    table = (
        trials[trials["task"] != ""]
        .groupby("task", as_index=False)
        .agg(
            trials=("solved", "size"),
            share_solved=("solved", "mean"),
            share_solved_optimally=("solved_optimally", "mean"),
            median_moves=("moves", "median"),
            median_first_move_ms=("first_move_ms", "median"),
        )
    )
    return (
        table.merge(task_structure(study), on="task", how="left") if Capability.SEARCH in study.tasks.offers else table
    )
