"""A raw log: the rows of one file, or of all files of a folder, each of which knows where it came from."""

from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError, did_you_mean
from planfit.progress import note, track
from planfit.studies.cells.delimited import read_delimited
from planfit.studies.cells.sheet import Sheet, check_size, likeness
from planfit.studies.tables import map_distinct, require_columns, table_of
from planfit.values import read_numbers
from planfit.wording import counted, first_few
lazy from planfit.studies.cells.parquet import read_parquet
lazy from planfit.studies.cells.workbook import read_workbook

_TEXT, _WORKBOOK, _PARQUET = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm"), (".parquet", ".pq")


class Log:
    """`cells` holds text, and its rows count from 0. Faults are gathered, so that they can be told in one go."""

    def __init__(self, source: Path, parts: dict[str, pd.DataFrame], names: Iterable[str]) -> None:
        self.source = source
        self.places = list(parts)
        self.names = np.array([normalize("NFC", name) for name in names], object)
        """For each part, the name of its file or sheet."""
        tables = list(parts.values())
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


def read_log(source: Path, required: Collection[str], likely: Collection[str] = (), sheet: str | None = None) -> Log:
    """Files and sheets without the required columns, such as notes beside the data, are passed over with a note."""
    expected = {*required, *likely}
    files = data_files(source, (*_TEXT, *_WORKBOOK, *_PARQUET))
    check_size(source, size=sum(file.stat().st_size for file in files if source.is_dir()))
    found, rows = [], 0
    for file in track(files, "Reading"):
        for part in _sheets(file, expected):
            found.append((file, part))
            check_size(source, rows := rows + part.rows, len(part.titles))
    if sheet is not None:
        names = [part.name for _, part in found if part.name]
        found = [(file, part) for file, part in found if part.name.lower() == sheet.lower()]
        if not found:
            raise PlanfitError(f"{source} has no sheet '{sheet}'.{did_you_mean(sheet, names)} Check --sheet.")
    if not found:
        raise PlanfitError(f"{source} holds no table. Give a CSV, TSV, xlsx or Parquet file, or a folder of them.")
    best = max((part for _, part in found), key=lambda part: likeness(part.titles, expected))
    require_columns(best, required)
    # A file that has most of the log's columns is part of it, so that it is not lost for one that is missing.
    known = expected.intersection(best.header)
    fits = [2 * len(known.intersection(part.header)) > len(known) or part is best for _, part in found]
    if others := [part.place for (_, part), fit in zip(found, fits, strict=True) if not fit]:
        note(f"Passed over {counted(len(others), 'table')} without the log's columns: {first_few(others, joint='; ')}.")
    found = [item for item, fit in zip(found, fits, strict=True) if fit]
    for _, part in found:
        require_columns(part, required)
        if lacking := sorted(known.difference(part.header)):
            note(f"{part.place} lacks the column {', '.join(lacking)} of {best.place}, so those cells are empty.")
    tables = {part.place: table_of(part) for _, part in found}
    several_sheets = len(found) > len({file for file, _ in found})
    if several_sheets:
        note(f"Read {len(found):,} sheets that have the log's columns. To read only one, pass --sheet NAME.")
    return Log(source, tables, (part.name if several_sheets and part.name else file.stem for file, part in found))


def data_files(source: Path, endings: Collection[str]) -> list[Path]:
    """The file itself, or those within a folder, apart from hidden files and Excel's lock files."""
    if not source.is_dir():
        return [source]
    files = (file for file in sorted(source.rglob("*")) if file.suffix.lower() in endings and file.is_file())
    return [file for file in files if not any(name.startswith((".", "~$")) for name in file.relative_to(source).parts)]


def _sheets(file: Path, expected: Collection[str]) -> Iterator[Sheet]:
    ending = file.suffix.lower()
    if ending in _WORKBOOK:
        yield from read_workbook(file, expected)
    elif ending in _PARQUET:
        yield read_parquet(file)
    elif ending in (".xls", ".xlsb", ".ods", ".numbers"):
        raise PlanfitError(f"planfit does not read {ending} files. Save {file} as .xlsx or CSV.")
    else:
        yield read_delimited(file, expected)
