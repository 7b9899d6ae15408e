"""`planfit generate`: tasks as PDDL."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.errors import PlanfitError
from planfit.files import check_free
from planfit.wording import counted
lazy from planfit.rescue.settings import read_assignments, single_values
lazy from planfit.rescue.world import maze_files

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
        limits=planfit.Limits(max_states, max_memory),
    )
    planfit.save_tower_tasks(design, out, stimuli, overwrite)
    _announce(len(design.tasks), out)
    if lengths := sorted(design.structure["min_moves"].value_counts().items()):
        print(", ".join(f"{count} of {counted(moves, 'move')}" for moves, count in lengths) + ". See structure.csv.")
    if stimuli:
        print(f"Open {out / 'stimuli' / 'sheet.html'} in a browser to print it. The answers are in answers.html.")


@app.command()
def hanoi(
    out: options.OutFolder,
    discs: Annotated[
        str | None, Option(help="Move a whole tower of each of these sizes.", show_default="3,4,5")
    ] = None,
    start: Annotated[str | None, Option(help='A board, bottom disc first, with 1 the smallest: "32|1|".')] = None,
    goal: Annotated[list[str] | None, Option(help="A goal board. Repeat it for several tasks.")] = None,
    pegs: Annotated[int, Option(help="How many pegs.")] = 3,
    whole_moves: Annotated[
        bool, Option("--whole-moves", help="Make a disc's move one action, not a pick-up and a put-down.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Tower of Hanoi tasks: whole towers from the first peg to the last, or your own boards."""
    puzzle = planfit.Hanoi(pegs, whole_moves)
    tasks = planfit.hanoi_tasks(() if discs is None else options.counts(discs, "--discs"), start, goal or (), pegs)
    planfit.write_tasks(out, puzzle.domain(), puzzle.problems(tasks), overwrite)
    _announce(len(tasks), out)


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


@app.command()
def rescue(
    out: options.OutFolder,
    files: Annotated[list[Path] | None, Argument(help="Typed mazes to turn into PDDL.", show_default=False)] = None,
    task_set: Annotated[str | None, Option("--set", help="standard: 3 practice and 10 test mazes.")] = None,
    count: Annotated[int | None, Option(min=1, max=1000, help="How many random mazes.", show_default="1")] = None,
    rooms: Annotated[int | None, Option(help="Rooms in each.", show_default="3 or 4")] = None,
    victims: Annotated[int | None, Option(help="Victims in each.", show_default="2 or more")] = None,
    size: Annotated[str | None, Option(help="ROWS,COLUMNS.", show_default="follows the rooms")] = None,
    timeout: Annotated[float | None, Option(min=0, max=3600, help="Seconds.", show_default="twice the width")] = None,
    disagree: Annotated[
        list[str] | None,
        Option(help='A model, such as "cost=linear k=3". Give two, to keep the mazes that split them.'),
    ] = None,
    tries: Annotated[int, Option(min=1, max=100_000, help="How many mazes --disagree may try.")] = 500,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Search-and-rescue mazes, as text and PDDL: random ones, the standard set, or your own."""
    is_random = any(value is not None for value in (count, rooms, victims, size, timeout)) or bool(disagree)
    if is_random + bool(files) + bool(task_set) > 1 or (task_set or "standard").lower() != "standard":
        raise PlanfitError("Give one of: maze files, --set standard, or options for random mazes.")
    if size is not None and len(options.counts(size, "--size")) != 2:
        raise PlanfitError(f"--size is '{size}'. Give rows and columns, such as 9,11.")
    if disagree and len(disagree) != 2:
        raise PlanfitError("Give --disagree twice, as in --disagree cost=linear --disagree cost=hyperbolic.")
    check_free(out, overwrite, folder=True)
    shape: Any = size and tuple(options.counts(size, "--size"))
    design = planfit.MazeDesign(rooms, victims, shape, timeout)
    if files:
        mazes = {name: planfit.read_maze(file) for name, file in maze_files(files).items()}
    elif task_set:
        mazes = planfit.standard_mazes()
    elif disagree:
        first, second = (planfit.RescueSettings.of(**single_values(read_assignments([text]))) for text in disagree)
        mazes = planfit.find_disagreements(first, second, count or 1, design, seed, tries)
    else:
        mazes = planfit.generate_mazes(count or 1, design, seed)
    planfit.write_mazes(out, mazes, overwrite)
    print(f"Wrote the domain and {counted(len(mazes), 'maze')}, as text and PDDL, to {out}")


@app.command()
def warehouse(out: options.OutFolder, overwrite: options.Overwrite = False) -> None:
    """A small warehouse with 15 orders from one start, for recognising goals."""
    problems = planfit.warehouse_problems()
    planfit.write_tasks(out, planfit.warehouse_domain(), problems, overwrite)
    _announce(len(problems), out)


def _announce(count: int, out: Path) -> None:
    print(f"Wrote the domain and {counted(count, 'problem')} to {out}")
