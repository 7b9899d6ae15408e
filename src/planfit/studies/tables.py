"""Tables as people and spreadsheets save them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import BinaryIO
from unicodedata import normalize

import numpy as np
import pandas as pd
lazy import pyarrow
lazy from pyarrow import compute, csv

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.files import PathLike
from planfit.studies.cells.delimited import read_delimited
from planfit.studies.cells.sheet import Sheet, check_size, is_header
from planfit.studies.cells.unpacking import DataFile
from planfit.wording import column_name

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"(?!-\d+$)'*[=+\-@\t\r]")


def read_table(path: PathLike, required: Sequence[str]) -> pd.DataFrame:
    """A text file's cells as trimmed text, indexed by row number. The header is the row with the required columns."""
    sheet = read_delimited(DataFile.at(path), required)
    require_columns(sheet, required)
    return table_of(sheet)


def require_columns(sheet: Sheet, required: Collection[str]) -> None:
    if missing := [name for name in required if name not in sheet.header]:
        names = ", ".join(filter(None, sheet.header))[:300]
        found = f"Row {sheet.header_row} has: {names}." if names else "The file has no header."
        raise PlanfitError(
            f"{sheet.place} lacks the column {', '.join(missing)}. {found} It needs {', '.join(required)}."
        )


def table_of(sheet: Sheet) -> pd.DataFrame:
    """The rows under the header that hold something, as trimmed text.

    Files that were joined end to end each keep their own header, whatever the order of its columns.
    """
    columns = [
        (np.array([_unguarded(normalize("NFC", cell.strip())) for cell in distinct], object), codes)
        for codes, distinct in sheet.read()
    ]
    filled = np.zeros(len(columns[0][1]) if columns else 0, bool)
    for cells, codes in columns:
        filled |= (cells != "")[codes]
    later = _later_headers(columns, sheet.titles, len(filled))
    filled[list(later)] = False
    headers = [tuple(sheet.header), *later.values()]
    kind_of = {header: number for number, header in enumerate(dict.fromkeys(headers))}
    under = np.repeat([kind_of[header] for header in headers], np.diff([0, *later, len(filled)]))
    check_size(sheet.place, len(filled), len({name for header in kind_of for name in header}))
    parts = [_part(sheet, header, columns, filled & (under == kind)) for header, kind in kind_of.items()]
    table = parts[0] if len(parts) == 1 else pd.concat(parts).sort_index().fillna("")
    table.attrs = {"separator": sheet.separator}
    return table


def _later_headers(columns: list[tuple[Array, Array]], titles: list[str], rows: int) -> dict[int, tuple[str, ...]]:
    written = {form(title.strip()) for title in titles for form in (str, str.lower, str.upper)} - {""}
    names = {column_name(title) for title in written}
    hits = np.zeros(rows, np.int16)
    for cells, codes in columns:
        if found := written.intersection(cells):
            hits += np.isin(cells, list(found))[codes]
    likely = np.flatnonzero(hits >= min(2, max(len(names), 1))).tolist()
    texts = ((row, [cells[codes[row]] for cells, codes in columns]) for row in likely)
    return {row: _trimmed([column_name(cell) for cell in cells]) for row, cells in texts if is_header(cells, names)}


def _trimmed(header: list[str]) -> tuple[str, ...]:
    """Without the empty cells that pad a row to the widest."""
    while header and not header[-1]:
        header.pop()
    return tuple(header)


def _part(sheet: Sheet, header: Sequence[str], columns: list[tuple[Array, Array]], kept: Array) -> pd.DataFrame:
    """The rows that stand under one header."""
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise PlanfitError(f"{sheet.place}, row {sheet.header_row}: two columns are named '{repeated[0]}'. Rename one.")
    rows, named = np.flatnonzero(kept) + sheet.header_row + 1, {}
    for number, (cells, codes) in enumerate(columns):
        if number < len(header) and header[number]:
            named[header[number]] = cells[codes[kept]]
        elif (has_text := (cells != "")[codes[kept]]).any():
            if number >= max(len(header), len(sheet.header)):
                raise PlanfitError(
                    f"{sheet.place}, row {rows[has_text.argmax()]}: it has more cells than the header. "
                    f"Put quotes round any cell that holds '{sheet.separator}'."
                )
            named[f"column_{number + 1}"] = cells[codes[kept]]
    return pd.DataFrame(named, rows, dtype=object, copy=False)


def coded(cells: pd.Series | Array) -> tuple[Array, Array]:
    """A code for each cell, and the value of each code. None or NaN, if there is any, is the last value."""
    cells = np.asarray(cells)
    if len(cells) and isinstance(cells[0], tuple):  # rows share their boards, which are slow to hash
        same, _ = pd.factorize(np.fromiter(map(id, cells), np.int64, len(cells)))
        codes, distinct = pd.factorize(cells[_a_row_of_each(same)])
        codes = codes[same]
    else:
        codes, distinct = pd.factorize(cells)
    if (missing := codes < 0).any():
        return np.where(missing, len(distinct), codes), np.concatenate([distinct, cells[missing][:1]])
    return codes, distinct


def _a_row_of_each(codes: Array) -> Array:
    rows = np.zeros(codes.max(initial=-1) + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return rows


def map_distinct(cells: pd.Series | Array, function: Callable, dtype: type = object) -> Array:
    """Apply a function once to each distinct value of a column."""
    codes, distinct = coded(cells)
    return np.array([function(value) for value in distinct], dtype)[codes]


def map_rows(columns: list[Array], function: Callable) -> Array:
    """Apply a function once to each distinct combination of cells."""
    codes = np.zeros(len(columns[0]), np.int64)
    for cells in columns:
        own, distinct = coded(cells)
        codes, _ = pd.factorize(codes * len(distinct) + own)
    rows = _a_row_of_each(codes)
    return np.fromiter((function(*(cells[row] for cells in columns)) for row in rows), object, len(rows))[codes]


def write_table(table: pd.DataFrame, target: Path | BinaryIO) -> None:
    """Write CSV in which text stays text in a spreadsheet, and reads back the same through `read_table`."""

    def column(cells: pd.Series) -> pyarrow.Array:
        if cells.dtype.kind in "iuf":
            return pyarrow.array(cells, from_pandas=True)
        codes, distinct = pd.factorize(cells)
        texts.append(pyarrow.array([_guarded(cell) for cell in distinct], pyarrow.string()))
        return pyarrow.DictionaryArray.from_arrays(codes, texts[-1], mask=codes < 0)

    texts = [header := pyarrow.array([_guarded(name) for name in table], pyarrow.string())]
    content = pyarrow.table([column(cells) for _, cells in table.items()], header.to_pylist())
    # Arrow quotes all text or none.
    quoted = any(compute.any(compute.match_substring_regex(part, '[,"\r\n]')).as_py() for part in texts)
    style = "needed" if quoted else "none"
    csv.write_csv(content, target, csv.WriteOptions(quoting_style=style, quoting_header=style))


def _guarded(cell: object) -> str:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else str(cell)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell
