"""Other people's data, as studies."""

from collections.abc import Callable
from pathlib import Path

from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.studies.folder import StudyFiles
from planfit.studies.importers.jspsych import read_jspsych
from planfit.studies.importers.kryven_mst import read_kryven_mst
from planfit.studies.importers.sokoban_keys import read_sokoban_keys
from planfit.studies.importers.zhang2023 import read_zhang2023
from planfit.studies.loading import study_from_files
from planfit.studies.study import Study

IMPORTERS: dict[str, Callable[..., StudyFiles]] = {
    "zhang2023": read_zhang2023,
    "sokoban-keys": read_sokoban_keys,
    "kryven-mst": read_kryven_mst,
    "jspsych": read_jspsych,
}


def import_study(format: str, source: PathLike, experiment: int | None = None, skip_invalid: bool = False) -> Study:
    """Read data in a known format, and check it as any study is checked. Keep it with `Study.save`."""
    if format not in IMPORTERS:
        raise PlanfitError(
            f"Unknown format '{format}'.{did_you_mean(format, IMPORTERS)} Known: {', '.join(IMPORTERS)}."
        )
    if experiment is not None and format != "kryven-mst":
        raise PlanfitError(f"{format} has only one experiment. Leave out --experiment.")
    options = {} if experiment is None else {"experiment": experiment}
    return study_from_files(IMPORTERS[format](Path(source), **options), str(source), skip_invalid)
