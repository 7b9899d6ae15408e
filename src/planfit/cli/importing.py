"""`planfit import`: other formats as studies."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.output import print_json
from planfit.cli.studies import describe
from planfit.files import check_free
from planfit.wording import counted

app = Typer()

_ROWS, _STEPS, _TASKS = "table: whose row it is", "table: the step (give one kind)", "table: the tasks"
_TIMES, _EVENTS = "table: times", "table: other rows (rules, as in 'phase != test'; each may be repeated)"


def _text(panel: str, help: str, *names: str, metavar: str = "COLUMN") -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


@app.command("import", rich_help_panel="Studies")
def import_(
    context: Context,
    format: Annotated[
        str, Argument(help="table, expfactory, pebl, jspsych, zhang2023, sokoban-keys, kryven-mst or minecraft-rescue.")
    ],
    source: Annotated[Path, Argument(help="The file, or the folder that holds the data.")],
    out: options.OutFolder,
    pegs: Annotated[str | None, Option(help="For pebl and table: the pegs' heights, such as 3,2,1.")] = None,
    preset: Annotated[str | None, Option(help="For pebl: the key chosen in its menu, which gives --pegs.")] = None,
    puzzle: Annotated[str | None, Option(help="For table: london or hanoi.", show_default="london")] = None,
    as_recorded: Annotated[
        bool, Option("--as-recorded", help="Accept times and moves that no person is likely to have produced.")
    ] = False,
    sheet: Annotated[str | None, Option(help="The one sheet of a workbook to read.")] = None,
    experiment: Annotated[int | None, Option(help="For kryven-mst: the source's folder, 1 or 4.")] = None,
    worth: Annotated[int | None, Option(help="For minecraft-rescue: a victim VV's worth.", show_default="1")] = None,
    title: Annotated[str | None, Option(help="The study's title.")] = None,
    simulated: Annotated[bool, Option("--simulated", help="Label the study as simulated.")] = False,
    overwrite: options.Overwrite = False,
    skip_invalid: options.SkipInvalid = False,
    json: options.Json = False,
    participant: Annotated[str | None, _text(_ROWS, "The person's id. Without one, each file is a person.")] = None,
    trial: Annotated[str | None, _text(_ROWS, "Orders a person's trials. May be several, as in block,trial.")] = None,
    step: Annotated[str | None, _text(_ROWS, "Numbers a trial's rows.")] = None,
    attempt: Annotated[str | None, _text(_ROWS, "Numbers the retries within a trial.")] = None,
    click: Annotated[str | None, _text(_STEPS, "The peg that was clicked, to pick up or put down.")] = None,
    from_peg: Annotated[str | None, _text(_STEPS, "The peg that a whole move leaves.", "--from")] = None,
    to_peg: Annotated[str | None, _text(_STEPS, "The peg that a whole move reaches.", "--to")] = None,
    board: Annotated[str | None, _text(_STEPS, "The board after the step.")] = None,
    action: Annotated[str | None, _text(_STEPS, "A ground action.")] = None,
    pattern: Annotated[str | None, _text(_STEPS, 'Such as "(slide {car} ? {to})".', metavar="PATTERN")] = None,
    peg_names: Annotated[str | None, _text(_STEPS, "The pegs from left to right.", metavar="A,B,C")] = None,
    allow_blocked: Annotated[
        bool | None,
        _text(_STEPS, "An action or pattern that is not legal moves nothing.", "--allow-blocked", metavar=""),
    ] = None,
    tasks: Annotated[Path | None, _text(_TASKS, "Holds domain.pddl and problems/.", metavar="FOLDER")] = None,
    task: Annotated[str | None, _text(_TASKS, "The task's name.")] = None,
    start: Annotated[str | None, _text(_TASKS, "The start board; or one board for all tasks.")] = None,
    goal: Annotated[str | None, _text(_TASKS, "The goal board; or one board for all tasks.")] = None,
    top_first: Annotated[
        bool | None, _text(_TASKS, "Boards list the top of each peg first.", "--top-first", metavar="")
    ] = None,
    time: Annotated[str | None, _text(_TIMES, "The time since the row before.")] = None,
    clock: Annotated[str | None, _text(_TIMES, "A running clock.")] = None,
    unit: Annotated[str | None, _text(_TIMES, "Unless the column's name says it.", metavar="ms|s")] = None,
    clock_zero: Annotated[str | None, _text(_TIMES, "Where the clock starts.", metavar="trial|session")] = None,
    practice: Annotated[list[str] | None, _text(_EVENTS, "Practice, to set aside.", metavar="ROWS")] = None,
    shown: Annotated[list[str] | None, _text(_EVENTS, "The board appears.", metavar="ROWS")] = None,
    restart: Annotated[list[str] | None, _text(_EVENTS, "The board goes back to its start.", metavar="ROWS")] = None,
    timed_out: Annotated[list[str] | None, _text(_EVENTS, "Time runs out.", metavar="ROWS")] = None,
    gave_up: Annotated[list[str] | None, _text(_EVENTS, "The person gives up.", metavar="ROWS")] = None,
    ignore: Annotated[list[str] | None, _text(_EVENTS, "Rows that are only counted.", metavar="ROWS")] = None,
) -> None:
    """Turn a log into a study. Columns with usual names, such as subject or rt_ms, need no option."""
    check_free(out, overwrite, folder=True)
    given = {name: value for name, value in context.params.items() if name not in ("out", "overwrite", "json")}
    given = {name: None if value == () else value for name, value in given.items()}  # a rule that was not given
    given["pegs"] = None if pegs is None else options.counts(pegs, "--pegs")
    given["peg_names"] = None if peg_names is None else options.names(peg_names)
    study = planfit.import_study(**given)
    study.save(out, overwrite)
    rows = study.settings.get("source_rows", {})
    aside = 0 if study.set_aside is None else len(study.set_aside)
    if json:
        print_json(study.summary() | {"source_rows": rows, "trials_set_aside": aside})
        return
    print(f"{describe(study.summary())}\n{counted(sum(rows.values()), 'row')} read:")
    for label, count in rows.items():
        print(f"{count:>11,}  {label}")
    print(f"Wrote {out}")
