"""Commands that make simulated data."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import Reading, Saved, Spreading, with_groups
from planfit.cli.output import print_json, print_table
from planfit.cli.studies import describe
from planfit.errors import PlanfitError
from planfit.files import check_free
lazy from planfit.studies.folder import entry

Source = Annotated[Path, Argument(help="A study, or a folder with only domain.pddl and problems/.")]
MaxSteps = Annotated[int, Option(min=1, max=10_000, help="A simulated trial stops after this many steps.")]


app = Typer()


@app.command(rich_help_panel="Simulation")
@with_groups
def simulate(
    model_file: options.ModelFile,
    source: Source,
    *,
    out: options.OutFolder,
    participants: Annotated[int | None, Option(min=1, help="New people, instead of the study's own.")] = None,
    trials: Annotated[int | None, Option(min=1, help="Trials for each new person.")] = None,
    max_steps: MaxSteps = 100,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    saved: Saved,
    reading: Reading,
) -> None:
    """Let a saved model play a study's design, or a new one, and write the simulated study."""
    check_free(out, overwrite, folder=True)
    fitted = saved.load(model_file)
    loaded = _load(source, reading, fitted.covariates)
    if isinstance(loaded, planfit.Study):
        design = (
            planfit.Design.like(loaded, participants, trials, seed, fitted.people) if participants or trials else loaded
        )
    elif participants:
        design = planfit.Design.random(loaded, participants, trials or len(loaded.problems), seed, fitted.people)
    else:
        raise PlanfitError(f"{source} has no steps.csv to take a design from. Give --participants.")
    study = fitted.simulate(design, seed, max_steps, same_people=saved.same_people)
    study.save(out, overwrite)
    known = f"{fitted.knows(design, same_people=saved.same_people)}\n" if isinstance(design, planfit.Study) else ""
    print(f"{describe(study.summary())}\n{known}Wrote {out}")


@app.command(rich_help_panel="Simulation")
@with_groups
def recover(
    source: Source,
    *,
    models: Annotated[
        str,
        Option(help="Models that simulate, or a group such as theories.", show_default="a few, by the kind of study"),
    ] = "",
    participants: Annotated[str, Option(help="Numbers of people to try, such as 20,40.", show_default=False)] = "",
    trials: Annotated[str, Option(help="Numbers of trials for each person to try.", show_default=False)] = "",
    repeats: Annotated[int, Option(min=1, max=1000, help="Simulated studies for each design and model.")] = 3,
    max_steps: MaxSteps = 100,
    seed: options.Seed = 0,
    json: options.Json = False,
    out: Annotated[Path | None, Option(help="Also write the tables to this folder.")] = None,
    overwrite: options.Overwrite = False,
    covariates: options.Covariates = "",
    heuristic: options.Heuristic = None,
    max_depth: options.MaxDepth = None,
    reading: Reading,
    _spreading: Spreading,
) -> None:
    """Find out how well a design recovers each model and its parameters."""
    check_free(out, overwrite, folder=True)
    people, lengths = options.counts(participants, "--participants"), options.counts(trials, "--trials")
    found = planfit.recover(
        _load(source, reading, options.names(covariates)), options.names(models), participants=people, trials=lengths,
        repeats=repeats, seed=seed, max_steps=max_steps, heuristic=heuristic, max_depth=max_depth,
    )  # fmt: skip
    if json:
        print_json(found.summary())
    else:
        _print_rows("SIMULATED data: recovery of people's parameters (coverage is of 90% intervals)", found.parameters)
        _print_rows("\nSIMULATED data: the share of studies in which each model predicted best", found.confusion)
    if out:
        found.save(out, overwrite)


def _print_rows(title: str, table: Any) -> None:
    if not table.empty:
        rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
        print_table(title, list(table), rows, text_columns=4 if "parameter" in table else 3)


def _cell(value: Any) -> str:
    return f"{value:.2f}".replace("nan", "") if isinstance(value, float) else str(value)


def _load(folder: Path, reading: Reading, covariates: list[str]) -> planfit.Study | planfit.Environment:
    if not entry(folder, "steps.csv").exists():
        if reading.exclude or reading.only or reading.max_pause_ms is not None:
            raise PlanfitError(f"{folder} has no steps.csv to exclude anything from. Leave out the exclusions.")
        return planfit.load_tasks(folder, reading.budget)
    return reading.load(folder, covariates)
