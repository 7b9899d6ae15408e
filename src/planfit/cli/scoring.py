"""`planfit score`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import Reading, with_groups
from planfit.cli.output import print_json, print_table
from planfit.cli.studies import describe
from planfit.files import check_free

_SHOWN = {
    "trials": "trials",
    "solved": "solved",
    "solved_optimally": "optimally",
    "rescued": "rescued",
    "moves": "moves",
    "excess_moves": "excess",
    "mean_first_move_ms": "first move",
    "mean_execution_ms": "execution",
}

app = Typer()


@app.command(rich_help_panel="Studies")
@with_groups
def score(
    study: options.StudyFolder,
    *,
    json: options.Json = False,
    out: Annotated[Path | None, Option(help="Also write the tables of people, trials and decisions here.")] = None,
    overwrite: options.Overwrite = False,
    reading: Reading,
) -> None:
    """Give the standard scores of each trial and person: solved, moves and times."""
    check_free(out, overwrite, folder=True)
    found = planfit.score_study(reading.load(study))
    if out:
        found.save(out, overwrite)
    if json:
        print_json(found.summary())
    else:
        _print_people(found)


def _print_people(found: planfit.Performance) -> None:
    table = found.participants.set_index("participant").filter(_SHOWN).dropna(axis=1, how="all").astype(float)
    times = [name.endswith("_ms") for name in table]

    def cells(values: list[float], digits: int) -> list[str]:
        pairs = zip(values, times, strict=True)
        return [(f"{v / 1000:,.1f} s" if time else f"{v:,.{digits}f}") if v == v else "" for v, time in pairs]

    rows = [[person, *cells(values, 0)] for person, *values in table.itertuples()]
    if len(table) > 1:
        rows += [[], ["mean", *cells(list(table.mean()), 1)], ["SD", *cells(list(table.std()), 1)]]
    moves = "A move takes a ball or disc to another peg. " * ("put_backs" in found.trials)
    print_table(
        f"{describe(found.study.summary())}\n{moves}Times are means. Excess moves and execution are of solved trials.",
        ["participant", *(_SHOWN[name] for name in table)],
        rows,
    )
