"""Commands that end in a report."""

from typing import Annotated

from typer import Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.modelling import print_comparison

app = Typer()


@app.command(rich_help_panel="Simulation")
def demo(
    participants: Annotated[int, Option(min=2, help="How many people to simulate.")] = 40, seed: options.Seed = 0
) -> None:
    """Simulate a cohort on the 117 Berg tasks, and compare all models on it."""
    print_comparison(planfit.run_demo(participants, seed))
    print("\nThese people are simulated by `replanner`, so it ought to lead. The README shows how to use real data.")
