"""Commands that fit, compare and use models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import Comparing, Cores, ModelSettings, Reading, Saved, Spreading, with_groups
from planfit.cli.output import print_json, print_table
from planfit.cli.selection import print_selection
from planfit.cli.studies import describe
from planfit.errors import PlanfitError
from planfit.files import check_free, records
from planfit.progress import collecting_notes, note
from planfit.wording import counted
lazy from planfit.evaluation.peeking import check_does_not_peek
lazy from planfit.models.registry import is_built_in, unused_settings
lazy from planfit.models.saving import check_can_save

_ACCURACY_INTERVAL = "{accuracy_low:.1%} to {accuracy_high:.1%}"

app = Typer()


@app.command(rich_help_panel="Models")
@with_groups
def compare(
    study: options.StudyFolder,
    *,
    models: options.Models = None,
    comparing: Comparing,
    json: options.Json = False,
    out: Annotated[Path | None, Option(help="Also write tables, tests and figures to this folder.")] = None,
    overwrite: options.Overwrite = False,
    _spreading: Spreading,
) -> None:
    """Score models on decisions that they were not fitted to."""
    check_free(out, overwrite, folder=True)
    loaded, by = comparing.load(study), comparing.by
    if by is not None:  # a misspelt column must not wait for the fit
        planfit.group_decisions(loaded, by, comparing.settings.planner)
    comparison = planfit.compare(loaded, models, explain=bool(out), **comparing.keywords)
    grouped = {} if by is None else {"by_group": records(planfit.scores_by(comparison, by))}
    if json:
        print_json(comparison.summary() | grouped)
    else:
        print_comparison(comparison)
        for rows in grouped.values():
            _print_groups(rows)
    if out:
        planfit.save_comparison(comparison, out, overwrite, by=by)


def _print_groups(rows: list[dict[str, Any]]) -> None:
    by = list(rows[0])[: list(rows[0]).index("name")]

    def cells(row: dict[str, Any]) -> list[str]:
        labels = ["(empty)" if row[name] in (None, "") else row[name] for name in by]
        shown = ["{name}", "{decisions:,}", "{participants:,}", "{accuracy:.1%}", "", "{log_likelihood:.3f}"]
        if row["accuracy_low"] is not None:
            shown[4] = _ACCURACY_INTERVAL
        return [*labels, *(cell.format(**row) for cell in shown)]

    header = [*by, "model", "decisions", "people", "accuracy", "95% interval", "log-likelihood"]
    print_table(f"\nBy {', '.join(by)}", header, map(cells, rows), text_columns=len(by) + 1)


def print_comparison(comparison: planfit.Comparison) -> None:
    table, settings = comparison.models, comparison.settings
    columns = {
        "model": "{name}",
        "accuracy": "{accuracy:.2%}",
        "95% interval": _ACCURACY_INTERVAL,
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
        f"{describe(comparison.study.summary())}\nScored on {steps} of held-out {held_out}, in "
        f"{counted(settings['splits'], 'split')}. Intervals resample participants.",
        list(columns),
        [[cell.format(**row) for cell in columns.values()] for row in table.to_dict("records")],
    )
    print_selection(comparison)


@app.command(rich_help_panel="Models")
@with_groups
def fit(
    study: options.StudyFolder,
    *,
    model: Annotated[str, Option(help="The model's name, or your own theory as module:Class.")],
    out: options.OutFile,
    steps: options.Steps = None,
    tables: Annotated[Path | None, Option(help="Also write the model's profiles to this folder.")] = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    covariates: options.Covariates = "",
    settings: ModelSettings,
    reading: Reading,
    _cores: Cores,
) -> None:
    """Fit one model to a whole study, and save it."""
    check_free(out, overwrite)
    check_free(tables, overwrite, folder=True)
    given = vars(settings) | {"steps": steps}
    with collecting_notes():  # a setting that changes nothing is refused instead
        made = planfit.make_model(model, seed=seed, **given)
    check_can_save(made)
    for name in unused_settings([made], given | {"covariates": covariates or None}):
        raise PlanfitError(f"{model} does not use --{name.replace('_', '-')}. Leave it out, or fit a model that does.")
    if tables and not made.has_tables:
        raise PlanfitError(f"{model} has no profiles to write. Leave out --tables.")
    if steps and made.learns_from_whole_trials:
        note(f"With --steps, {model} learns from those steps alone. It predicts them better when fitted without.")
    loaded = reading.load(study, options.names(covariates))
    if not is_built_in(made):
        check_does_not_peek(model, made, loaded)
    made.fit(loaded)
    if tables:  # before the model, which may be saved into this folder
        planfit.save_tables(made.tables(loaded), tables, overwrite, loaded.simulated)
    planfit.save_model(made, out, overwrite)
    print(f"{describe(loaded.summary())}\nFitted {made.name} and wrote {out}")


@app.command(rich_help_panel="Models")
@with_groups
def predict(
    model_file: options.ModelFile,
    study: options.StudyFolder,
    *,
    out: options.OutFile,
    steps: options.Steps = None,
    overwrite: options.Overwrite = False,
    saved: Saved,
    reading: Reading,
    _cores: Cores,
) -> None:
    """Write a saved model's probability for every legal option of every decision."""
    check_free(out, overwrite)
    fitted = saved.load(model_file)
    loaded = reading.load(study, fitted.covariates)
    rows = fitted.predict(loaded, steps, same_people=saved.same_people)
    planfit.save_table(rows, out, overwrite)
    known = fitted.knows(loaded, same_people=saved.same_people)
    print(f"{describe(loaded.summary())}\n{known}\nWrote {counted(len(rows), 'option')} to {out}")
