"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from operator import methodcaller
from pathlib import Path

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError, TooLargeError
from planfit.files import PathLike, read_text

MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})

_HEADER_WITHIN = 100
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"(?!-\d+$)'*[=+\-@\t\r]")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_WITH = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?(e[+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?"),
}


def column_name(header: str) -> str:
    """`Time (ms)` gives `time_ms`."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def read_table(path: PathLike, required: Sequence[str]) -> pd.DataFrame:
    """Every cell as trimmed text, indexed by row number. The header is the first row that has the required columns."""
    text = read_text(path)
    if text.count("\n") > MAX_ROWS:
        raise TooLargeError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it by participant.")
    lines = text.split("\n")
    above, separator, header = _find_header(path, lines[:_HEADER_WITHIN], required)
    width = max(map(methodcaller("count", separator), lines)) + 1
    if width > MAX_COLUMNS:
        raise TooLargeError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns. Remove those not needed.")
    body = io.StringIO(text[sum(len(line) + 1 for line in lines[:above]) :])
    try:
        raw = pd.read_csv(
            body, sep=separator, names=range(width), dtype="category", na_filter=False, skip_blank_lines=False,
            skipinitialspace=True, low_memory=False,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        raise PlanfitError(f"{path} is not a well-formed table ({error}). Look for an unclosed quote.") from None
    rows = np.arange(1, len(raw)) + above + 1
    columns = {}
    filled = np.zeros(len(rows), bool)
    is_header = np.ones(len(rows), bool)  # files joined end to end repeat their header
    for number in range(width):
        codes, distinct = raw[number].cat.codes.to_numpy(), raw[number].cat.categories.tolist()
        cells = np.array([_unguarded(cell.strip()) for cell in distinct], object)
        has_text = (cells != "")[codes[1:]]
        if number >= len(header) and has_text.any():
            raise PlanfitError(
                f"{path}, row {rows[has_text.argmax()]}: it has more cells than the header. "
                f"Put quotes round any cell that holds '{separator}'."
            )
        if number < len(header) and (header[number] or has_text.any()):
            columns[header[number] or f"column_{number + 1}"] = cells[codes[1:]]
            filled |= has_text
            is_header &= codes[1:] == codes[0]
    table = pd.DataFrame(columns, index=rows, dtype=object)[filled & ~is_header]
    table.attrs["separator"] = separator
    return table


def _find_header(path: PathLike, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    candidates = [
        (number, separator, [column_name(cell) for cell in cells])
        for number, line in enumerate(lines)
        for separator in ",;\t|"
        for cells in csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
    ]
    best = max(candidates, key=lambda candidate: len(set(required).intersection(candidate[2])))
    number, _, header = best
    if missing := [name for name in required if name not in header]:
        found = f"Row {number + 1} has: {', '.join(header)[:300]}." if any(header) else "The file has no header."
        raise PlanfitError(f"{path} lacks the column {', '.join(missing)}. {found} It needs {', '.join(required)}.")
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise PlanfitError(f"{path}, row {number + 1}: two columns are named '{repeated[0]}'. Rename one.")
    return best


def map_distinct(cells: pd.Series | Array, function: Callable, dtype: type = object) -> Array:
    """Apply a function once to each distinct value of a column."""
    codes, distinct = pd.factorize(np.asarray(cells), use_na_sentinel=False)
    return np.array([function(value) for value in distinct], dtype)[codes]


def read_numbers(table: pd.DataFrame, column: str, file: str) -> tuple[Array, Array]:
    """A column as floats, NaN where empty, and which cells are not numbers.

    Whether the comma or the point is the decimal mark is settled by the column as a whole.
    """
    if pd.api.types.is_numeric_dtype(table[column]):
        numbers = table[column].to_numpy(float, na_value=np.nan)
        return numbers, np.isinf(numbers)
    codes, distinct = pd.factorize(table[column].to_numpy(), use_na_sentinel=False)
    cells = ["" if pd.isna(cell) else "".join(str(cell).lower().split()) for cell in distinct]
    marked = [cell for cell in cells if "," in cell or "." in cell]
    fits = {mark: sum(bool(pattern.fullmatch(cell)) for cell in marked) for mark, pattern in _NUMBER_WITH.items()}
    if fits["."] == fits[","]:
        semicolons = table.attrs.get("separator") == ";"
        for cell in marked:
            if _AMBIGUOUS.fullmatch(cell) and ("," in cell or semicolons):
                raise PlanfitError(
                    f"{file}, row {table.index[np.argmax(codes == cells.index(cell))]}: {column} '{cell}' could be "
                    f"{re.sub('[.,]', '', cell)} or {cell.replace(',', '.')}. Save the column without thousands "
                    "separators, and round it or use another number of decimals."
                )
    mark, grouping = ",." if fits[","] > fits["."] else ".,"

    def number(cell: str) -> float:
        if cell.isdecimal():
            return float(cell)
        if cell in MISSING:
            return np.nan
        if _NUMBER_WITH[mark].fullmatch(cell) and re.match(r"[^e]*\d", cell):
            return float(cell.replace(grouping, "").replace(mark, "."))
        return np.inf

    numbers = np.array([number(cell) for cell in cells])[codes]
    return numbers, np.isinf(numbers)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV in which text stays text in a spreadsheet, and reads back the same through `read_table`."""
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    guarded = table.assign(**{name: map_distinct(table[name], _guarded) for name in texts})
    guarded.to_csv(path, index=False, header=[_guarded(name) for name in table], lineterminator="\n")


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell
