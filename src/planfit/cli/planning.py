"""Commands that run or list planners."""

from typing import Annotated

from typer import Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.output import print_json, print_table
from planfit.errors import how_to_install

app = Typer()


@app.command(rich_help_panel="Tasks")
def solve(
    domain: options.DomainFile,
    problem: options.ProblemFile,
    planner: Annotated[str, Option(help="A name from `planfit planners`.")] = "builtin",
    timeout: options.Timeout = options.TIMEOUT,
    json: options.Json = False,
    max_states: options.MaxStates = options.MAX_STATES,
    max_memory: options.MaxMemory = options.MAX_MEMORY,
) -> None:
    """Find a plan for a task."""
    found = planfit.solve(planfit.load_task(domain, problem), planner, timeout, planfit.Limits(max_states, max_memory))
    if json:
        print_json(found._asdict())
    elif found.plan is None:
        print("; no plan exists")
    else:
        quality = "optimal" if found.optimal else "not guaranteed optimal"
        print(*found.plan, f"; cost {found.cost:,}, {quality}", sep="\n")


@app.command(rich_help_panel="Tasks")
def planners(json: options.Json = False) -> None:
    """List the planners, which are installed, and what each guarantees."""
    rows = planfit.installed_planners()
    if json:
        print_json({"planners": [row._asdict() for row in rows]})
        return
    cells = [(row.name, "yes" if row.installed else "no", row.guarantees, row.takes) for row in rows]
    print_table("Planners", ["name", "installed", "guarantees", "PDDL"], cells, text_columns=4)
    if not all(row.installed for row in rows):
        print(f"\nSome are not installed. {how_to_install('planners')}")
