"""Commands that make and check studies."""

import sys
from typing import Any

from typer import Typer

from planfit.cli import options
from planfit.cli.groups import Reading, with_groups
from planfit.cli.output import print_json
from planfit.errors import PlanfitError
from planfit.progress import as_shown
from planfit.wording import counted
lazy from planfit.studies.replay import InvalidStepsError

app = Typer()


@app.command(rich_help_panel="Studies")
@with_groups
def check(study: options.StudyFolder, *, json: options.Json = False, reading: Reading) -> None:
    """Read every problem of a study, replay its log, and list every bad row."""
    try:
        checked = reading.load(study, all_problems=True)
    except InvalidStepsError as error:
        raise PlanfitError(error.listing(len(error.faults))) from None
    for fault in checked.faults:
        print(as_shown(str(fault)), file=sys.stderr)
    if json:
        print_json(checked.summary())
    else:
        print(describe(checked.summary()))


def describe(summary: dict[str, Any]) -> str:
    def count(key: str, noun: str) -> str:
        return counted(summary[key], noun)

    text = (
        f"{summary['title']}\n{count('participants', 'participant')}, {count('tasks', 'task')}, "
        f"{count('trials', 'trial')} ({summary['solved_trials']:,} solved), "
        f"{count('steps', 'step')} ({summary['steps_without_time']:,} without a time)"
    )
    if summary["skipped_trials"]:
        text += f"; {count('skipped_trials', 'invalid trial')} skipped"
    if summary["trials_without_steps"]:
        text += f"; {count('trials_without_steps', 'more trial')} of trials.csv without steps"
    if "decisions" in summary:
        text += f"\n{count('decisions', 'decision')}, besides {count('forced_legs', 'leg')} without a choice"
        text += f" and {summary['unfinished_legs']:,} left unfinished"
        text += f"; {count('late_trials', 'trial')} cut at the time limit" * bool(summary["late_trials"])
    return "\n".join([text, *map(_describe_rule, summary["exclusions"])])


def _describe_rule(row: dict[str, Any]) -> str:
    counts = [counted(count, name.removesuffix("s")) for name, count in row.items() if name != "rule" and count]
    return f'Rule "{row["rule"]}" affects {", ".join(counts) or "nothing"}'
