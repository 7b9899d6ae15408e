"""The report, and the two commands for trying planfit out."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import Comparing, Spreading, with_groups
from planfit.cli.modelling import print_comparison
from planfit.files import check_free, is_page

app = Typer()

_Diagnose = Annotated[
    bool, Option("--diagnose/--no-diagnose", help="Check the profiles. Without that, no finding rests on them.")
]


@app.command(rich_help_panel="Models")
@with_groups
def report(
    study: options.StudyFolder,
    *,
    out: Annotated[Path, Option(help="A folder for the page, figures and tables, or FILE.html for the page alone.")],
    models: options.Models = None,
    comparing: Comparing,
    diagnose: _Diagnose = True,
    overwrite: options.Overwrite = False,
    _spreading: Spreading,
) -> None:
    """Compare models, and write it all up as one HTML page."""
    check_free(out, overwrite, folder=not is_page(out))
    made = planfit.make_report(comparing.load(study), models, by=comparing.by, diagnose=diagnose, **comparing.keywords)
    print_comparison(made.comparison)
    _print_place(made.save(out, overwrite))


@app.command(rich_help_panel="Simulation")
def demo(
    participants: Annotated[int, Option(min=2, help="How many people to simulate.")] = 40,
    seed: options.Seed = 0,
    out: Annotated[Path | None, Option(help="The report's folder, or FILE.html.", show_default="planfit-demo")] = None,
    diagnose: _Diagnose = True,
    overwrite: options.Overwrite = False,
) -> None:
    """Simulate a cohort on the 117 Berg tasks, compare models on it, and write a report."""
    check_free(out, overwrite, folder=not is_page(out))
    comparison = planfit.run_demo(participants, seed, explain=True)
    print_comparison(comparison)
    print("\nThese people are simulated by `replanner`, so it ought to lead. The README shows how to use real data.")
    made = planfit.make_report(comparison, diagnose=diagnose)
    _print_place(made.save(out, overwrite) if out else planfit.save_demo_report(made, overwrite))


@app.command(rich_help_panel="Simulation")
def examples(out: options.OutFolder, overwrite: options.Overwrite = False) -> None:
    """Write the simulated logs and the Sokoban levels that the tutorials start from."""
    planfit.write_examples(out, overwrite)
    print(f"Wrote the tutorials' files to {out}")


def _print_place(page: Path) -> None:
    print(f"\nWrote the report. Open it in a browser: {page.resolve()}")
