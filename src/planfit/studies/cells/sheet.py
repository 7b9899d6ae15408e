"""What the readers give, and the limits that they share."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import TooLargeError
from planfit.files import MAX_FILE_MB, PathLike
from planfit.wording import column_name

MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 100_000_000
HEADER_WITHIN = 100

_NAMES_OF_A_HEADER = 3


class Column(NamedTuple):
    codes: Array
    distinct: list[str]


@dataclass
class Sheet:
    place: str
    """The file, and the sheet of a workbook, for messages."""
    titles: list[str]
    """The header as it was written."""
    header_row: int
    rows: int
    """About how many lie under the header."""
    read: Callable[[], list[Column]]
    """Loads the cells under the header."""
    separator: str = ""
    name: str = ""
    """Of a workbook's sheet."""

    @cached_property
    def header(self) -> list[str]:
        return [column_name(title) for title in self.titles]


def likeness(cells: Sequence[str], expected: Collection[str]) -> tuple[int, int]:
    """How much a row looks like the header: by the names that it has, or else by its width."""
    found = len({column_name(cell[:200]) for cell in cells}.intersection(expected))
    return found, sum(map(bool, cells)) if found <= 1 else 0


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The row that looks most like the header, or an earlier one if files with other columns were joined."""
    best = max(range(len(rows)), key=lambda number: likeness(rows[number], expected))
    names = {column_name(title) for title in rows[best]} - {""}
    return next((number for number in range(best) if is_header(rows[number], names)), best)


def is_header(cells: Sequence[str], names: Collection[str]) -> bool:
    """Whether a row has some of another header's names, and no number."""
    words = [column_name(cell[:200]) for cell in cells]
    shared = len(set(words).intersection(names))
    return shared >= max(min(_NAMES_OF_A_HEADER, len(names)), 1) and not any(
        w[:1].isdigit() for w in words if w not in names
    )


def check_size(path: PathLike, rows: int = 0, columns: int = 0, size: int = 0, most_cells: int = MAX_CELLS) -> None:
    """`rows` may count a header. `size` is in bytes, once unpacked."""
    if rows > MAX_ROWS + 1:
        raise TooLargeError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it by participant.")
    if columns > MAX_COLUMNS:
        raise TooLargeError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns. Remove those not needed.")
    if (rows - 1) * columns > most_cells:
        raise TooLargeError(
            f"{path} spans {columns:,} columns and at least {rows:,} rows, more than the limit of {most_cells:,} "
            "cells. Remove the columns that are not needed, and any stray cell far from the table."
        )
    if size > MAX_FILE_MB * 2**20:
        raise TooLargeError(f"{path} holds more than the limit of {MAX_FILE_MB} MB. Remove the columns not needed.")


def column_of(cells: Iterable[object]) -> Column:
    codes, distinct = pd.factorize(np.array([cell_text(cell) for cell in cells], object))
    return Column(codes, distinct.tolist())


def cell_text(value: object) -> str:
    """A typed cell as it would be in a CSV file. Spreadsheets store the id 7 as 7.0."""
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return "" if value is None else str(value)
