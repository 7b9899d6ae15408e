"""`planfit generate`: tasks as PDDL."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.search.limits import Limits
from planfit.wording import counted

app = Typer(no_args_is_help=True, help="Write a domain and its problems.")

_FROM, _CHOOSE, _LOOK = "Tasks to choose from", "Choosing", "Colours and pictures"


@app.command()
def tower(
    out: options.OutFolder,
    task_set: Annotated[
        str | None,
        Option("--set", help="berg (117 tasks), shallice (12) or ward-allport (five discs).", rich_help_panel=_FROM),
    ] = None,
    start: Annotated[
        str | None,
        Option(help='A Berg-Byrd number, or a board, bottom ball first: "red green|blue|".', rich_help_panel=_FROM),
    ] = None,
    goal: Annotated[
        list[str] | None, Option(help="A goal board or number. Repeat it for several tasks.", rich_help_panel=_FROM)
    ] = None,
    pegs: Annotated[
        str | None, Option(help="The heights of the pegs.", show_default="3,2,1", rich_help_panel=_FROM)
    ] = None,
    balls: Annotated[
        int | None,
        Option(min=1, help="How many balls.", show_default="the tallest peg's height", rich_help_panel=_FROM),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(help='A filter on structure.csv: min_moves=4..6, "search_depth>0". Repeat it.', rich_help_panel=_CHOOSE),
    ] = None,
    sample: Annotated[int | None, Option(min=1, help="Draw this many tasks in all.", rich_help_panel=_CHOOSE)] = None,
    balance: Annotated[
        list[str] | None,
        Option(help="Columns, with commas between, whose cells get equally many tasks.", rich_help_panel=_CHOOSE),
    ] = None,
    all_colourings: Annotated[
        bool, Option("--all-colourings", help="Keep tasks that differ only in colour.", rich_help_panel=_CHOOSE)
    ] = False,
    colours: Annotated[
        str, Option(help="New names for the balls: yellow,purple,orange.", show_default=False, rich_help_panel=_LOOK)
    ] = "",
    recolour: Annotated[
        bool, Option("--recolour", help="Shuffle the colours of each task.", rich_help_panel=_LOOK)
    ] = False,
    stimuli: Annotated[
        bool, Option("--stimuli", help="Draw each task, and a sheet to print.", rich_help_panel=_LOOK)
    ] = False,
    whole_moves: Annotated[
        bool, Option("--whole-moves", help="Make a ball move one action, not a pick-up and a put-down.")
    ] = False,
    seed: options.Seed = 0,
    max_states: options.MaxStates = 2_000_000,
    max_memory: options.MaxMemory = options.MAX_MEMORY,
    overwrite: options.Overwrite = False,
) -> None:
    """Tower of London tasks: a standard set, your own boards, or a sample chosen by structure."""
    from planfit.files import check_free
    from planfit.report.tower_folder import save_tower_tasks

    check_free(out, overwrite, folder=True)
    design = planfit.design_tower_tasks(
        task_set,
        start=start,
        goals=goal or (),
        pegs=None if pegs is None else options.counts(pegs, "--pegs"),
        balls=balls,
        where=where or (),
        sample=sample,
        balance=options.names(",".join(balance or ())),
        all_colourings=all_colourings,
        colours=options.names(colours),
        recolour=recolour,
        whole_moves=whole_moves,
        seed=seed,
        limits=Limits(max_states, max_memory),
    )
    save_tower_tasks(design, out, stimuli, overwrite)
    _announce(len(design.tasks), out)
    if lengths := sorted(design.structure["min_moves"].value_counts().items()):
        print(", ".join(f"{count} of {counted(moves, 'move')}" for moves, count in lengths) + ". See structure.csv.")
    if stimuli:
        print(f"Open {out / 'stimuli' / 'sheet.html'} in a browser to print it. The answers are in answers.html.")


@app.command()
def sokoban(
    levels: Annotated[Path, Argument(help="A text file of levels in the usual notation.")],
    out: options.OutFolder,
    overwrite: options.Overwrite = False,
) -> None:
    """Sokoban levels."""
    problems = planfit.sokoban_problems(planfit.read_levels(levels))
    planfit.write_tasks(out, planfit.sokoban_domain(), problems, overwrite)
    _announce(len(problems), out)


def _announce(count: int, out: Path) -> None:
    print(f"Wrote the domain and {counted(count, 'problem')} to {out}")
