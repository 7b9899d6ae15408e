"""`planfit import`: other formats as studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.studies import describe

app = Typer()


@app.command("import", rich_help_panel="Studies")
def import_(
    format: Annotated[str, Argument(help="zhang2023, sokoban-keys, kryven-mst or jspsych.")],
    source: Annotated[Path, Argument(help="The folder that holds the data; for jspsych, one file will do.")],
    out: options.OutFolder,
    experiment: Annotated[int | None, Option(help="For kryven-mst: the source's folder, 1 or 4.")] = None,
    overwrite: options.Overwrite = False,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Turn data in a known format into a study."""
    from planfit.files import check_free

    check_free(out, overwrite, folder=True)
    study = planfit.import_study(format, source, experiment, skip_invalid)
    study.save(out, overwrite)
    print(f"{describe(study.summary())}\nWrote {out}")
