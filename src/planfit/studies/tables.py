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
from planfit.studies.cells.sheet import Sheet

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"(?!-\d+$)'*[=+\-@\t\r]")


def read_table(path: PathLike, required: Sequence[str]) -> pd.DataFrame:
    """A text file's cells as trimmed text, indexed by row number. The header is the row with the required columns."""
    sheet = read_delimited(path, required)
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
    """The rows under the header that hold something, as trimmed text."""
    header = sheet.header
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise PlanfitError(f"{sheet.place}, row {sheet.header_row}: two columns are named '{repeated[0]}'. Rename one.")
    columns = {}
    found = sheet.read()
    rows = np.arange(len(found[0].codes) if found else 0) + sheet.header_row + 1
    filled = np.zeros(len(rows), bool)
    is_header = np.ones(len(rows), bool)  # files joined end to end repeat their header
    for number, (codes, distinct) in enumerate(found):
        cells = np.array([_unguarded(normalize("NFC", cell.strip())) for cell in distinct], object)
        has_text = (cells != "")[codes]
        if number >= len(header) and has_text.any():
            raise PlanfitError(
                f"{sheet.place}, row {rows[has_text.argmax()]}: it has more cells than the header. "
                f"Put quotes round any cell that holds '{sheet.separator}'."
            )
        if number < len(header) and (header[number] or has_text.any()):
            columns[header[number] or f"column_{number + 1}"] = cells, codes
            filled |= has_text
            is_header &= (cells == sheet.titles[number].strip())[codes]
    kept = filled & ~is_header
    table = pd.DataFrame(
        {name: cells[codes[kept]] for name, (cells, codes) in columns.items()}, rows[kept], dtype=object, copy=False
    )
    table.attrs["separator"] = sheet.separator
    return table


def map_distinct(cells: pd.Series | Array, function: Callable, dtype: type = object) -> Array:
    """Apply a function once to each distinct value of a column."""
    codes, distinct = pd.factorize(np.asarray(cells), use_na_sentinel=False)
    return np.array([function(value) for value in distinct], dtype)[codes]


def map_rows(columns: list[Array], function: Callable) -> Array:
    """Apply a function once to each distinct combination of cells."""
    codes = np.zeros(len(columns[0]), np.int64)
    for cells in columns:
        own, distinct = pd.factorize(cells, use_na_sentinel=False)
        codes, _ = pd.factorize(codes * len(distinct) + own)
    rows = np.unique(codes, return_index=True)[1]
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
