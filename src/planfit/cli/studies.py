"""Commands that make and check studies."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import planfit
from planfit.cli import options
from planfit.cli.output import print_json
from planfit.errors import PlanfitError


def import_(
    format: Annotated[str, Argument(help="zhang2023, sokoban-keys, kryven-mst or jspsych.")],
    source: Annotated[Path, Argument(help="The folder that holds the data; for jspsych, one file will do.")],
    out: options.OutFolder,
    experiment: Annotated[int | None, Option(help="For kryven-mst: the source's folder, 1 or 4.")] = None,
    overwrite: options.Overwrite = False,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Turn data in a known format into a study."""
    from planfit.files import check_free

    check_free(out, overwrite, folder=True)
    study = planfit.import_study(format, source, experiment, skip_invalid)
    study.save(out, overwrite)
    print(f"{describe(study.summary())}\nWrote {out}")


def check(study: options.StudyFolder, skip_invalid: options.SkipInvalid = False, json: options.Json = False) -> None:
    """Read every problem of a study, replay its log, and list every bad row."""
    from planfit.studies.replay import InvalidStepsError

    try:
        checked = planfit.load_study(study, skip_invalid=skip_invalid, all_problems=True)
    except InvalidStepsError as error:
        raise PlanfitError(error.listing(len(error.faults))) from None
    for fault in checked.faults:
        print(fault, file=sys.stderr)
    if json:
        print_json(checked.summary())
    else:
        print(describe(checked.summary()))


def describe(summary: dict[str, Any]) -> str:
    text = (
        "{title}\n{participants:,} participants, {tasks:,} tasks, {trials:,} trials ({solved_trials:,} solved), "
        "{steps:,} steps ({steps_without_time:,} without a time)"
    )
    if summary["skipped_trials"]:
        text += "; {skipped_trials:,} invalid trials skipped"
    if summary["trials_without_steps"]:
        text += "; {trials_without_steps:,} more trials of trials.csv have no steps"
    if "decisions" in summary:
        text += "\n{decisions:,} decisions, besides {forced_legs:,} legs without a choice"
        text += " and {unfinished_legs:,} left unfinished"
        text += "; {late_trials:,} trials are cut at the time limit" * bool(summary["late_trials"])
    return text.format(**summary)


def load(
    folder: Path, skip_invalid: bool, covariates: str, max_states: int, max_memory: int, timeout: float, workers: int
) -> "planfit.Study":
    budget = planfit.Budget(planfit.Limits(max_states, max_memory), timeout, workers)
    return planfit.load_study(folder, skip_invalid=skip_invalid, covariates=options.names(covariates), budget=budget)
