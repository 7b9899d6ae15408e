"""What the readers give, and the limits that they share."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO, NamedTuple

from planfit.arrays import Array
from planfit.errors import TooLargeError
from planfit.files import MAX_FILE_MB, PathLike
from planfit.wording import column_name

MAX_ROWS = 5_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 100_000_000
HEADER_WITHIN = 100

_PIECE = 2**20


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


def pieces(file: IO[bytes], end: bytes) -> Iterator[bytes]:
    """A file in pieces of about a megabyte, each cut after an `end` if it has one."""
    rest = b""
    while piece := file.read(_PIECE):
        whole, found, after = (rest + piece).rpartition(end)
        yield whole + found if found else after
        rest = after if found else b""
    yield rest


def cell_text(value: object) -> str:
    """A typed cell as it would be in a CSV file. Spreadsheets store the id 7 as 7.0."""
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return "" if value is None else str(value)
