"""Whose rows they are, where only the names of files and folders say so."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.importers.logs import Log
from planfit.wording import first_few


def add_place_columns(log: Log, named: Collection[str]) -> None:
    """Options may name three columns that the log lacks: `file`, the first `folder` that differs, and the `path`."""
    paths = _differing(log)
    columns = {
        "file": [path[-1] for path in log.paths],
        "folder": [path[0] for path in paths],
        "path": ["/".join(path) for path in paths],
    }
    for name in [name for name in columns if name in named and name not in log.cells]:
        log.cells[name] = pd.Series(np.array(columns[name], object)[log.part], dtype=object)


def people_by_place(log: Log) -> Array:
    """Each file is a person, named by the file or, where files share a name, by the folder that tells them apart."""
    paths = _differing(log)
    # Two files of one name in one folder, such as a CSV file and its workbook, are one person's.
    people = len(set(log.paths))
    for names in ([path[-1] for path in log.paths], [path[0] for path in paths]):
        if len(set(names)) == people:
            return np.array(names, object)[log.part]
    if len({path[-1] for path in log.paths}) == 1 and len({path[-1] for path in paths}) == people:
        return np.array([path[-1] for path in paths], object)[log.part]
    raise PlanfitError(
        f"No column of {log.source} names the participant, and the files' names do not settle it: "
        f"{first_few(['/'.join(path) for path in paths])}. Pass `participant='folder'` if each folder is a person, "
        "`participant='file'` if files of one name are one person, or `participant='path'` if every file is another."
    )


def _differing(log: Log) -> list[tuple[str, ...]]:
    """Each part's path, without the levels at which all are alike."""
    levels = zip(*log.paths, strict=False)
    alike = {level for level, names in enumerate(levels) if len(set(names)) == 1}
    return [tuple(name for level, name in enumerate(path) if level not in alike) or path[-1:] for path in log.paths]
