"""Other people's data, as studies."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.progress import note
from planfit.studies.folder import StudyFiles
from planfit.studies.importers.accounting import without_trials
from planfit.studies.importers.columns import TableOptions, flag
from planfit.studies.importers.expfactory import read_expfactory
from planfit.studies.importers.jspsych import read_jspsych
from planfit.studies.importers.kryven_mst import read_kryven_mst
from planfit.studies.importers.pebl import read_pebl
from planfit.studies.importers.sokoban_keys import read_sokoban_keys
from planfit.studies.importers.table import read_any_table
from planfit.studies.importers.zhang2023 import read_zhang2023
from planfit.studies.loading import study_from_files
from planfit.studies.study import Study

IMPORTERS: dict[str, Callable[..., StudyFiles]] = {
    "table": read_any_table,
    "expfactory": read_expfactory,
    "pebl": read_pebl,
    "jspsych": read_jspsych,
    "zhang2023": read_zhang2023,
    "sokoban-keys": read_sokoban_keys,
    "kryven-mst": read_kryven_mst,
}


def import_study(
    format: str,
    source: PathLike,
    experiment: int | None = None,
    skip_invalid: bool = False,
    *,
    title: str | None = None,
    simulated: bool = False,
    **options: Any,
) -> Study:
    """Read data in a known format, and check it as any study is checked. Keep it with `Study.save`.

    `options` are the format's own, named as on the command line, such as `pegs=(3, 2, 1)` or `from_peg="source"`.
    The study's `settings["source_rows"]` counts what the source's rows were, and `set_aside` lists the trials left out.
    """
    if format not in IMPORTERS:
        raise PlanfitError(
            f"Unknown format '{format}'.{did_you_mean(format, IMPORTERS)} Known: {', '.join(IMPORTERS)}."
        )
    options = {name: value for name, value in {"experiment": experiment, **options}.items() if value is not None}
    accepted = set(inspect.signature(IMPORTERS[format]).parameters)
    accepted |= set(TableOptions.__dataclass_fields__) if format == "table" else set()
    for name in options.keys() - accepted:
        raise PlanfitError(
            f"The format {format} has no option {flag(name)}.{did_you_mean(name, accepted)} Leave it out."
        )
    options |= {"skip_invalid": skip_invalid} if "skip_invalid" in accepted else {}
    files = IMPORTERS[format](Path(source), **options)
    files.settings |= ({"title": title} if title else {}) | ({"simulated": True} if simulated else {})
    study = study_from_files(files, str(source), skip_invalid)
    if study.faults:
        study = study_from_files(without_trials(files, pd.DataFrame(study.faults)), str(source))
    study.settings["study_id"] = _study_id(study)
    if study.set_aside is not None and len(study.set_aside):
        reasons = ", ".join(f"{count:,} ({why})" for why, count in study.set_aside["reason"].value_counts().items())
        note(f"Trials set aside: {reasons}. The study's set_aside.csv lists each.")
    return study


def _study_id(study: Study) -> str:
    """From what people did, so that the same log gets the same id wherever it is kept and however it is saved."""
    rows = pd.util.hash_pandas_object(study.steps[["participant", "trial", "task", "action", "time_ms"]], index=False)
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()[:16]
