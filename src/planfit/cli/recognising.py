"""Commands that recognise goals."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import Cores, Reading, Saved, with_groups
from planfit.cli.output import print_json, print_table
from planfit.cli.studies import describe
from planfit.files import check_free, records
from planfit.wording import counted

_STEPS_PRINTED = 12
_COLUMNS = {
    "recogniser": "{name}",
    "step": "{step}",
    "trials": "{trials:,}",
    "right": "{accuracy:.1%}",
    "chance": "{chance_accuracy:.1%}",
    "nats over chance": "{nats:.2f}",
    "calibration error": "{calibration_error:.3f}",
}

CandidatesFile = Annotated[
    Path | None,
    Option(
        help="A table of goals, with the column goal and optionally condition, start and prior.",
        show_default="the tasks with the same start",
    ),
]
Exact = Annotated[bool, Option("--exact", help="Take the model's likelihood of pauses at its word, untempered.")]

app = Typer()


@app.command(rich_help_panel="Models")
@with_groups
def recognise(
    model_file: options.ModelFile,
    study: options.StudyFolder,
    *,
    out: options.OutFile,
    steps: options.Steps = None,
    candidates: CandidatesFile = None,
    pauses: Annotated[bool, Option(help="Read the pauses as well as the actions.")] = True,
    exact: Exact = False,
    scores: Annotated[Path | None, Option(help="Also write held-out scores and their plot to this folder.")] = None,
    overwrite: options.Overwrite = False,
    saved: Saved,
    reading: Reading,
    _cores: Cores,
) -> None:
    """Write the probability of each candidate goal after every step."""
    check_free(out, overwrite)
    check_free(scores, overwrite, folder=True)
    fitted = saved.load(model_file)
    loaded = reading.load(study, fitted.covariates, all_problems=True)
    found = planfit.recognise(
        fitted,
        loaded,
        steps,
        candidates=candidates,
        pauses=pauses,
        exact=exact,
        same_people=saved.same_people,
        budget=reading.budget,
    )
    if scores:  # first, since it may refuse, and the beliefs may go into this folder
        planfit.save_recognition_scores(found.scores, scores, overwrite)
    planfit.save_table(found.beliefs, out, overwrite)
    print(describe(loaded.summary()))
    if found.scores.empty:
        print("No trial that is new to the model can be scored. `planfit compare-recognisers` holds some out.")
    else:
        _print_scores("Scored on the trials that the model has not learnt from.", records(found.scores))
    print(f"Wrote {counted(len(found.beliefs), 'row')} to {out}")


@app.command(rich_help_panel="Models")
@with_groups
def compare_recognisers(
    study: options.StudyFolder,
    *,
    models: Annotated[str, Option(help="Generative models, with commas between.")] = "replanner,boltzmann",
    split: Annotated[str, Option(help="Hold out participants, tasks, trials or later trials.")] = "participants",
    steps: options.Steps = None,
    repeats: Annotated[int | None, Option(help="This many random 80/20 splits, instead of folds.")] = None,
    folds: Annotated[int | None, Option(help="This many folds.", show_default="5")] = None,
    seed: options.Seed = 0,
    candidates: CandidatesFile = None,
    exact: Exact = False,
    json: options.Json = False,
    out: Annotated[Path | None, Option(help="Also write the scores and their plot to this folder.")] = None,
    overwrite: options.Overwrite = False,
    covariates: options.Covariates = "",
    reading: Reading,
    _cores: Cores,
) -> None:
    """Score models and the cost-difference rule on the goals of held-out trials."""
    check_free(out, overwrite, folder=True)
    loaded = reading.load(study, options.names(covariates), all_problems=True)
    scores = planfit.compare_recognisers(
        loaded,
        models,
        split=split,
        steps=steps,
        repeats=repeats,
        folds=folds,
        seed=seed,
        candidates=candidates,
        exact=exact,
        budget=reading.budget,
    )
    if json:
        print_json({"study": loaded.summary(), "split": split, "scores": records(scores)})
    else:
        held_out = "later trials" if split == "later" else split
        _print_scores(f"{describe(loaded.summary())}\nScored on held-out {held_out}.", records(scores))
    if out:
        planfit.save_recognition_scores(scores, out, overwrite)


def _print_scores(title: str, rows: list[dict[str, Any]]) -> None:
    shown = [row for row in rows if row["step"] <= _STEPS_PRINTED]
    more = f" These are the first {_STEPS_PRINTED} steps." if len(shown) < len(rows) else ""
    print_table(title + more, list(_COLUMNS), [[cell.format(**row) for cell in _COLUMNS.values()] for row in shown])
