"""Commands that say whether profiles can be trusted, and what they go with."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.groups import ModelSettings, Reading, Saved, Spreading, with_groups
from planfit.cli.output import print_json, print_table
from planfit.cli.studies import describe
from planfit.files import check_free, records

OutTable = Annotated[Path | None, Option("--out", help="Also write the table to this CSV file.")]

_PEOPLE = "A CSV file with the column participant, and a row for each."
_CHECKS = {
    "reliability": "reliability",
    "between_starts": "starts",
    "between_heuristics": "heuristics",
    "coverage": "coverage",
}

app = Typer()


@app.command(rich_help_panel="Profiles")
@with_groups
def diagnose(
    study: options.StudyFolder,
    *,
    model: Annotated[str | None, Option(help="The model's name.", show_default="replanner or navigator")] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    out: Annotated[Path | None, Option(help="Also write the tables and plots to this folder.")] = None,
    overwrite: options.Overwrite = False,
    covariates: options.Covariates = "",
    settings: ModelSettings,
    reading: Reading,
    _spreading: Spreading,
) -> None:
    """Check whether a model's profiles of these people can be trusted."""
    check_free(out, overwrite, folder=True)
    found = planfit.diagnose(reading.load(study, options.names(covariates)), model, seed=seed, **vars(settings))
    if out:
        planfit.save_diagnosis(found, out, overwrite)
    if json:
        print_json(found.summary())
        return
    rows = records(found.parameters)
    print_table(
        f"{describe(found.study.summary())}\nProfiles by {found.model}: the split-half reliability, the correlations "
        "with fits from other starts\nand with another heuristic, and the coverage of 90% intervals in simulation.",
        ["parameter", "verdict", *_CHECKS.values()],
        [[row["parameter"], row["verdict"], *(_number(row[name]) for name in _CHECKS)] for row in rows],
        text_columns=2,
    )
    print("", *(f"{row['parameter']}: {row['reason']}." for row in rows), sep="\n")
    print_table(
        "\nThe study's people beside people SIMULATED from the fit",
        ["statistic", "study", "simulated", "close"],
        [
            (name, _number(real), _number(made), "yes" if close else "no")
            for name, real, made, close in found.realism.values
        ],
    )


@app.command(rich_help_panel="Profiles")
@with_groups
def contrast(
    model_file: options.ModelFile,
    study: options.StudyFolder,
    *,
    by: Annotated[str, Option(help="Columns such as group or visit, with commas between.")],
    people: Annotated[Path | None, Option(help=_PEOPLE)] = None,
    json: options.Json = False,
    out: OutTable = None,
    overwrite: options.Overwrite = False,
    saved: Saved,
    reading: Reading,
) -> None:
    """Test how people's parameters differ between groups, conditions or visits."""
    check_free(out, overwrite)
    fitted = saved.load(model_file)
    loaded = reading.load(study, fitted.covariates)
    table = planfit.contrast(fitted, loaded, by, people=people, same_people=saved.same_people)
    shown = [
        (row["contrast"], row["parameter"], row["message"] or row["unit"], *_estimate(row, "estimate"))
        for row in records(table)
    ]
    _give(
        table, loaded, ["contrast", "parameter", "unit", "estimate", "95% interval", "p"], shown, json, out, overwrite
    )


@app.command(rich_help_panel="Profiles")
@with_groups
def correlate(
    model_file: options.ModelFile,
    study: options.StudyFolder,
    *,
    people: Annotated[Path, Option(help=_PEOPLE)],
    scores: Annotated[str | None, Option(help="Its columns, with commas between.", show_default="all numbers")] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    out: OutTable = None,
    overwrite: options.Overwrite = False,
    saved: Saved,
    reading: Reading,
) -> None:
    """Correlate people's parameters with outside scores, allowing for the profiles' uncertainty."""
    check_free(out, overwrite)
    fitted = saved.load(model_file)
    loaded = reading.load(study, fitted.covariates)
    table = planfit.correlate(fitted, loaded, people, scores, seed=seed, same_people=saved.same_people)
    shown = [(row["score"], row["parameter"], row["participants"], *_estimate(row, "r")) for row in records(table)]
    _give(table, loaded, ["score", "parameter", "people", "r", "95% interval", "p"], shown, json, out, overwrite)


def _give(
    table: Any, study: planfit.Study, header: list[str], shown: list[Any], json: bool, out: Path | None, overwrite: bool
) -> None:
    if out:
        planfit.save_table(table, out, overwrite)
    if json:
        print_json({"simulated": study.simulated, "rows": records(table)})
    else:
        title = f"{describe(study.summary())}\nThe p-values are not corrected for the number of tests."
        print_table(title, header, shown, text_columns=3)


def _estimate(row: dict[str, Any], column: str) -> tuple[str, str, str]:
    if row[column] is None:
        return "", "", ""
    return _number(row[column]), f"{_number(row['low'])} to {_number(row['high'])}", f"{row['p']:.2g}"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:z.2f}"
