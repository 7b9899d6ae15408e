"""Commands that describe tasks and boards."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.output import print_json, print_table
from planfit.files import check_free, records
from planfit.wording import counted
lazy from planfit.puzzles.berg import BOARDS

app = Typer()


@app.command(rich_help_panel="Tasks")
def inspect(
    domain: options.DomainFile,
    problem: options.ProblemFile,
    json: options.Json = False,
    max_states: options.MaxStates = options.MAX_STATES,
    max_memory: options.MaxMemory = options.MAX_MEMORY,
) -> None:
    """Count a task's reachable states and transitions, and find its optimal cost."""
    found = planfit.inspect(planfit.load_task(domain, problem), planfit.Limits(max_states, max_memory))
    if json:
        print_json(found._asdict())
    else:
        cost = "no plan" if found.optimal_cost is None else f"optimal cost {found.optimal_cost}"
        print(f"{counted(found.states, 'state')}, {counted(found.transitions, 'transition')}, {cost}")


_HEADINGS = {
    "task": "task", "start_board": "start", "goal_board": "goal", "start_hierarchy": "from", "goal_hierarchy": "to",
    "min_moves": "moves", "min_steps": "steps", "min_cost": "cost", "optimal_paths": "paths", "move_choices": "choices",
    "search_depth": "depth", "counter_intuitive_moves": "counter",
}  # fmt: skip


@app.command(rich_help_panel="Tasks")
def structure(
    folder: Annotated[Path, Argument(help="A study, or any folder with domain.pddl and problems/.")],
    out: Annotated[Path | None, Option(help="A CSV file to write, with every column.")] = None,
    json: options.Json = False,
    overwrite: options.Overwrite = False,
    max_states: options.MaxStates = options.MAX_STATES,
    max_memory: options.MaxMemory = options.MAX_MEMORY,
) -> None:
    """Measure each task: least moves, optimal paths, choices, and a tower's hierarchy and search depth."""
    check_free(out, overwrite)
    table = planfit.task_structure(folder, planfit.Limits(max_states, max_memory))
    if out:
        planfit.save_table(table, out, overwrite)
    rows = records(table)
    if json:
        print_json({"tasks": rows})
    elif out:
        print(f"Wrote the structure of {counted(len(table), 'task')} to {out}")
    else:
        only_towers = "start_board" in table and table["start_board"].notna().all()
        shown = [
            name for name in _HEADINGS if name in table and not (only_towers and name in ("min_steps", "min_cost"))
        ]
        cells = [[_cell(row[name]) for name in shown] for row in rows]
        title = "Task structure. --out and --json give every column."
        print_table(title, [_HEADINGS[name] for name in shown], cells, 5 if "start_board" in table else 1)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value + 1e-9:.2f}" if value < 1e6 else f"{value:.3g}"  # halves round up, as in published tables
    return "" if value is None else str(value)


@app.command(rich_help_panel="Tasks")
def berg(
    boards: Annotated[
        list[str] | None,
        Argument(help='Numbers such as 21, or boards such as "red green|blue|".', show_default="all 36"),
    ] = None,
    json: options.Json = False,
) -> None:
    """Translate between Tower of London boards and their Berg-Byrd numbers."""
    rows = [(number, planfit.write_board(BOARDS[number])) for number in map(planfit.berg_number, boards or BOARDS)]
    if json:
        print_json({"boards": [{"number": number, "board": board} for number, board in rows]})
    else:
        print_table("Pegs from the tallest, bottom ball first", ["number", "board"], rows, text_columns=2)
