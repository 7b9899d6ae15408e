"""Commands that fit, compare and use models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import ModelSettings, Reading, Splitting, with_groups
from planfit.cli.output import print_json, print_table
from planfit.cli.studies import describe

ModelFile = Annotated[Path, Argument(help="A model saved by `planfit fit`.")]

app = Typer()


@app.command(rich_help_panel="Models")
@with_groups
def compare(
    study: options.StudyFolder,
    *,
    models: options.Models = None,
    splitting: Splitting,
    json: options.Json = False,
    out: Annotated[Path | None, Option(help="Also write tables, tests and figures to this folder.")] = None,
    overwrite: options.Overwrite = False,
    covariates: options.Covariates = "",
    settings: ModelSettings,
    reading: Reading,
) -> None:
    """Score models on decisions that they were not fitted to."""
    from planfit.files import check_free

    if out:
        check_free(out, overwrite, folder=True)
    comparison = planfit.compare(
        reading.load(study, options.names(covariates)),
        None if models is None else options.names(models),
        **vars(splitting),
        **vars(settings),
    )
    if json:
        print_json(comparison.summary())
    else:
        print_comparison(comparison)
    if out:
        planfit.save_comparison(comparison, out, overwrite)


def print_comparison(comparison: "planfit.Comparison") -> None:
    table, settings = comparison.models, comparison.settings
    columns = {
        "model": "{name}",
        "accuracy": "{accuracy:.2%}",
        "95% interval": "{accuracy_low:.1%} to {accuracy_high:.1%}",
        "log-likelihood": "{log_likelihood:.3f}",
        "95% interval ": "{log_likelihood_low:.3f} to {log_likelihood_high:.3f}",
    }
    if table["accuracy_low"].isna().all():  # one participant cannot be resampled
        columns = {name: cell for name, cell in columns.items() if "interval" not in name}
    if "accuracy_dead_end" in table:
        columns.pop("95% interval ", None)
        columns["solvable"] = "{accuracy_solvable:.1%} {log_likelihood_solvable:.3f}"
        columns["dead ends"] = "{accuracy_dead_end:.1%} {log_likelihood_dead_end:.3f}"
    steps = f"the first {settings['steps']} steps" if settings["steps"] else "all steps"
    held_out = "later trials" if settings["split"] == "later" else settings["split"]
    print_table(
        f"{describe(comparison.study.summary())}\nScored on {steps} of held-out {held_out}, in {settings['splits']} "
        "split(s). Intervals resample participants.",
        list(columns),
        [[cell.format(**row) for cell in columns.values()] for row in table.to_dict("records")],
    )


@app.command(rich_help_panel="Models")
@with_groups
def fit(
    study: options.StudyFolder,
    *,
    model: Annotated[str, Option(help="The model's name.")],
    out: options.OutFile,
    steps: options.Steps = None,
    tables: Annotated[Path | None, Option(help="Also write the model's profiles to this folder.")] = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    covariates: options.Covariates = "",
    settings: ModelSettings,
    reading: Reading,
) -> None:
    """Fit one model to a whole study, and save it."""
    from planfit.files import check_free
    from planfit.models.saving import check_can_save

    check_free(out, overwrite)
    if tables:
        check_free(tables, overwrite, folder=True)
    made = planfit.make_model(model, steps=steps, seed=seed, **vars(settings))
    check_can_save(made)
    loaded = reading.load(study, options.names(covariates))
    made.fit(loaded)
    if tables and not (found := made.tables(loaded)):
        raise planfit.PlanfitError(f"{made.name} has no profiles to write. Leave out --tables.")
    planfit.save_model(made, out, overwrite)
    if tables:
        planfit.save_tables(found, tables, overwrite, loaded.simulated)
    print(f"{describe(loaded.summary())}\nFitted {made.name} and wrote {out}")


@app.command(rich_help_panel="Models")
@with_groups
def predict(
    model: ModelFile,
    study: options.StudyFolder,
    *,
    out: options.OutFile,
    steps: options.Steps = None,
    overwrite: options.Overwrite = False,
    heuristic: options.Heuristic = None,
    reading: Reading,
) -> None:
    """Write a saved model's probability for every legal option of every decision."""
    from planfit.files import staged
    from planfit.studies.tables import write_table

    with staged(out, overwrite) as draft:
        fitted = planfit.load_model(model, heuristic)
        loaded = reading.load(study, fitted.covariates)
        rows = fitted.predict(loaded, steps)
        write_table(rows, draft)
    print(f"{describe(loaded.summary())}\nWrote {len(rows):,} options to {out}")
