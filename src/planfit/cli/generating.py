"""`planfit generate`: tasks as PDDL."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.errors import PlanfitError

app = Typer(no_args_is_help=True, help="Write a domain and its problems.")


@app.command()
def tower(
    out: options.OutFolder,
    task_set: Annotated[str | None, Option("--set", help="A standard set: berg, the 117 Berg tasks.")] = None,
    start: Annotated[str | None, Option(help='A board, bottom ball first, such as "red green|blue|".')] = None,
    goal: Annotated[list[str] | None, Option(help="A goal board. Repeat it for several tasks.")] = None,
    pegs: Annotated[str, Option(help="The heights of the pegs.")] = "3,2,1",
    overwrite: options.Overwrite = False,
) -> None:
    """Tower of London tasks: a standard set, or your own boards on any pegs."""
    puzzle = planfit.Tower(tuple(options.counts(pegs, "--pegs")))
    if (task_set or "").lower() == "berg" and not (start or goal) and puzzle == planfit.Tower():
        tasks = planfit.berg_tasks()
    elif start and goal and not task_set:
        tasks = {f"task{n}": (planfit.read_board(start), planfit.read_board(text)) for n, text in enumerate(goal, 1)}
    else:
        raise PlanfitError("Give either --set berg alone, or --start and --goal with any --pegs.")
    _write(out, puzzle.domain(), puzzle.problems(tasks), overwrite)


@app.command()
def sokoban(
    levels: Annotated[Path, Argument(help="A text file of levels in the usual notation.")],
    out: options.OutFolder,
    overwrite: options.Overwrite = False,
) -> None:
    """Sokoban levels."""
    _write(out, planfit.sokoban_domain(), planfit.sokoban_problems(planfit.read_levels(levels)), overwrite)


def _write(out: Path, domain: str, problems: dict[str, str], overwrite: bool) -> None:
    planfit.write_tasks(out, domain, problems, overwrite)
    print(f"Wrote the domain and {len(problems)} problem(s) to {out}")
