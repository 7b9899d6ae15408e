"""A raw log: the rows of one file, or of all files of a folder, each of which knows where it came from."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError, TooLargeError, did_you_mean
from planfit.progress import note, track
from planfit.studies.cells.delimited import read_delimited
from planfit.studies.cells.records import JSON_ENDINGS, OnFault, read_json_sheet
from planfit.studies.cells.sheet import Sheet, check_size, likeness
from planfit.studies.cells.unpacking import DataFile, data_files
from planfit.studies.tables import map_distinct, require_columns, table_of
from planfit.values import read_numbers
from planfit.wording import counted, first_few
lazy from planfit.studies.cells.parquet import read_parquet
lazy from planfit.studies.cells.workbook import read_workbook

_WORKBOOK, _PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
TABLE_ENDINGS = (".csv", ".tsv", ".txt", *_WORKBOOK, *_PARQUET)


class Log:
    """`cells` holds text, and its rows count from 0. Faults are gathered, so that they can be told in one go."""

    def __init__(self, source: Path, sheets: Sequence[Sheet], paths: Sequence[Sequence[str]]) -> None:
        self.source = source
        self.places = [sheet.place for sheet in sheets]
        self.paths = [tuple(normalize("NFC", name) for name in path) for path in paths]
        """For each part: its folders within the source, and then the name of its file or sheet."""
        self.titles = {name: title for sheet in sheets for name, title in zip(sheet.header, sheet.titles, strict=True)}
        """Each column's name as it was written."""
        tables = [table_of(sheet) for sheet in sheets]
        self.part = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        self.row = np.concatenate([table.index for table in tables])
        self._attrs = [table.attrs for table in tables]
        columns = list(dict.fromkeys(name for table in tables for name in table))
        check_size(source, len(self.row), len(columns))
        self.cells = pd.concat([table.reindex(columns=columns, fill_value="") for table in tables], ignore_index=True)
        self.faults: dict[int, str] = {}
        if self.cells.empty:
            raise PlanfitError(f"{source} has no rows under its header. Check the export.")

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, column: str) -> Array:
        return self.cells[column].to_numpy(object)

    def place(self, row: int) -> str:
        return f"{self.places[self.part[row]]}, row {self.row[row]}"

    def words(self, column: str) -> Array:
        return map_distinct(self[column], str.lower)

    def ids(self, column: str) -> Array:
        """Text, but `31.0` is the `31` that pandas or SPSS saved as a float, unless other ids have decimals."""
        codes, distinct = pd.factorize(self[column])
        if any(re.fullmatch(r"\d+\.(?!0$)\d+", name) for name in distinct):
            return self[column]
        return np.array([re.sub(r"^(\d+)\.0$", r"\1", name) for name in distinct], object)[codes]

    def numbers(self, column: str, needed: Array | bool = False, used: Array | bool = True) -> Array:
        """NaN where a cell is empty. Text in a `used` row is a fault, and so is an empty cell in a `needed` one."""
        cells, found = self[column], []
        edges = np.searchsorted(self.part, np.arange(len(self.places) + 1))
        for place, attrs, first, last in zip(self.places, self._attrs, edges, edges[1:], strict=False):
            table = pd.DataFrame({column: cells[first:last]}, self.row[first:last], dtype=object)
            table.attrs = attrs
            found.append(read_numbers(table, column, place)[0])
        numbers = np.concatenate(found)
        self.require(column, ~(np.isinf(numbers) & used) & ~(np.isnan(numbers) & needed), "a number")
        return np.where(np.isinf(numbers), np.nan, numbers)

    def blame(self, rows: Array, message: Callable[[int], str]) -> None:
        """`rows` is a mask or the rows' numbers. A row keeps its first fault."""
        for row in (np.flatnonzero(rows) if rows.dtype == bool else rows).tolist():
            if row not in self.faults:
                self.faults[row] = message(row)

    def require(self, column: str, valid: Array, wanted: str) -> None:
        cells = self[column]
        self.blame(~valid, lambda row: f"{column} is '{cells[row][:80]}'. It must be {wanted}.")


class Unreadable:
    """Stops at a file, or a result within one, that cannot be read; or with `skip`, names it and goes on."""

    def __init__(self, skip: bool) -> None:
        self._skip = skip

    def __call__(self, error: PlanfitError) -> None:
        if isinstance(error, TooLargeError):
            raise error
        if not self._skip:
            raise PlanfitError(f"{error} Export it again, or pass `skip_invalid=True` to go on without it.") from None
        note(f"Left out: {error}")


def read_log(
    source: Path,
    required: Collection[str],
    likely: Collection[str] = (),
    sheet: str | None = None,
    skip_invalid: bool = False,
    endings: Collection[str] = TABLE_ENDINGS,
) -> Log:
    """Files and sheets without the required columns, such as notes beside the data, are passed over with a note."""
    expected = {*required, *likely}
    found, rows = [], 0
    for file in track(data_files(source, endings), "Reading"):
        for part in sheets_of(file, expected, Unreadable(skip_invalid)):
            found.append((file, part))
            check_size(source, rows := rows + part.rows, len(part.titles))
    if sheet is not None:
        names = [part.name for _, part in found if part.name]
        found = [(file, part) for file, part in found if part.name.lower() == sheet.lower()]
        if not found:
            raise PlanfitError(f"{source} has no sheet '{sheet}'.{did_you_mean(sheet, names)} Check `sheet`.")
    if not found:
        raise PlanfitError(f"{source} holds no table. Give a CSV, TSV, xlsx or Parquet file, or a folder of them.")
    best = max((part for _, part in found), key=lambda part: likeness(part.titles, expected))
    require_columns(best, required)
    # A file that has most of the log's columns is part of it, so that it is not lost for one that is missing.
    known = expected.intersection(best.header)
    fits = [2 * len(known.intersection(part.header)) > len(known) or part is best for _, part in found]
    if others := [part.place for (_, part), fit in zip(found, fits, strict=True) if not fit]:
        note(f"Passed over {counted(len(others), 'table')} without the log's columns: {first_few(others, joint='; ')}.")
    namesakes = Counter(name for _, name in {(file.place, file.name.name) for file, _ in found})
    found = [item for item, fit in zip(found, fits, strict=True) if fit]
    for _, part in found:
        require_columns(part, required)
        if lacking := sorted(known.difference(part.header)):
            note(f"{part.place} lacks the column {', '.join(lacking)} of {best.place}, so those cells are empty.")
    several_sheets = len(found) > len({file.place for file, _ in found})
    if several_sheets:
        note(f"Read {len(found):,} sheets that have the log's columns. To read only one, pass `sheet=NAME`.")
    paths = [
        (*file.name.with_suffix("").parts, *([part.name] if several_sheets and part.name else []))
        for file, part in found
    ]
    # A file whose namesakes were all left out is still known by its folder.
    if len(paths) == 1 and namesakes[found[0][0].name.name] > 1:
        paths = [paths[0][:-1] or paths[0]]
    return Log(source, [part for _, part in found], paths)


def sheets_of(file: DataFile, expected: Collection[str], unreadable: OnFault) -> Iterator[Sheet]:
    if file.ending in _WORKBOOK:
        yield from read_workbook(file, expected)
    elif file.ending in _PARQUET:
        yield read_parquet(file)
    elif file.ending in JSON_ENDINGS:
        yield read_json_sheet(file, unreadable)
    elif file.ending in (".xls", ".xlsb", ".ods", ".numbers"):
        raise PlanfitError(f"planfit does not read {file.ending} files. Save {file.place} as .xlsx or CSV.")
    else:
        yield read_delimited(file, expected)
