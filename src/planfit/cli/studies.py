"""Commands that make and check studies."""

import sys
from typing import Any

from typer import Typer

from planfit.cli import options
from planfit.cli.groups import Reading, with_groups
from planfit.cli.output import print_json
from planfit.errors import PlanfitError

app = Typer()


@app.command(rich_help_panel="Studies")
@with_groups
def check(study: options.StudyFolder, *, json: options.Json = False, reading: Reading) -> None:
    """Read every problem of a study, replay its log, and list every bad row."""
    from planfit.studies.replay import InvalidStepsError

    try:
        checked = reading.load(study, all_problems=True)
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
    return "\n".join([text.format(**summary), *map(_describe_rule, summary["exclusions"])])


def _describe_rule(row: dict[str, Any]) -> str:
    counts = [
        f"{count:,} {name[: -1 if count == 1 else None]}" for name, count in row.items() if name != "rule" and count
    ]
    return f'Rule "{row["rule"]}" affects {", ".join(counts) or "nothing"}'
