"""Commands on one PDDL task."""

from typer import Typer

from planfit.cli import options
from planfit.cli.output import print_json
from planfit.search.limits import Limits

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
    from planfit.pddl.ground import load_task
    from planfit.search import graph

    found = graph.inspect(load_task(domain, problem), Limits(max_states, max_memory))
    if json:
        print_json(found._asdict())
    else:
        cost = "no plan" if found.optimal_cost is None else f"optimal cost {found.optimal_cost}"
        print(f"{found.states:,} states, {found.transitions:,} transitions, {cost}")
