"""Other people's data, as studies."""

from pathlib import Path

from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.studies.sokoban_keys import read_sokoban_keys
from planfit.studies.study import Study
from planfit.studies.taskset import TaskSet
from planfit.studies.zhang2023 import read_zhang2023

IMPORTERS = {"zhang2023": read_zhang2023, "sokoban-keys": read_sokoban_keys}


def import_study(format: str, source: PathLike) -> Study:
    """Read data in a known format, and check it as any study is checked. Keep it with `Study.save`."""
    if format not in IMPORTERS:
        raise PlanfitError(
            f"Unknown format '{format}'.{did_you_mean(format, IMPORTERS)} Known: {', '.join(IMPORTERS)}."
        )
    files = IMPORTERS[format](Path(source))
    tasks = TaskSet.from_texts(files.domain, files.problems)
    return Study(tasks, files.steps, files.trials, files.settings, file=str(source))
