"""Excel workbooks."""

import io
import re
import zlib
from collections.abc import Collection, Iterator
from functools import partial, reduce
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from planfit.errors import PlanfitError
from planfit.files import PathLike
from planfit.studies.cells.sheet import HEADER_WITHIN, Column, Sheet, cell_text, check_size, column_of, find_header
from planfit.studies.cells.unpacking import DataFile

MAX_CELLS = 20_000_000
"""Lower than for other files, as the reader holds every cell of a sheet's rectangle, empty or not."""

_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>')
_LAST_BYTES = 4_096
_USUAL_COLUMNS = 50
_SHARED_TEXT = re.compile(rb' t="s"[^>]*><(?:\w+:)?v>(\d+)')


def read_workbook(file: DataFile, expected: Collection[str]) -> Iterator[Sheet]:
    path, content = file.place, file.read()
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            _refuse_oversize(path, archive)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            for name in [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]:
                if rows := _rows(book.get_sheet_by_name(name, load_merged_cells=True)):
                    top = [[cell_text(cell) for cell in row] for row in rows[:HEADER_WITHIN]]
                    above = find_header(top, expected)
                    read = partial(_columns, rows[above + 1 :])
                    yield Sheet(
                        f"{path}, sheet '{name}'", top[above], above + 1, len(rows) - above - 1, read, name=name
                    )
    except (BadZipFile, CalamineError, zlib.error) as error:
        raise PlanfitError(
            f"{path} is not a readable workbook ({error}). Save it again as .xlsx, without a password, or as CSV."
        ) from None


def _refuse_oversize(path: PathLike, archive: ZipFile) -> None:
    """A workbook is zipped, stores a repeated text once and leaves empty cells out, so a small file can be huge."""
    size = sum(part.file_size for part in archive.infolist())
    check_size(path, size=size)
    lengths = [0]
    for name in [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]:
        lengths = [len(text) for piece in _pieces(archive.open(name), b"</si>") for text in piece.split(b"</si>")[:-1]]
    shared, size = np.array([*lengths, 0]), 0
    for name in [name for name in archive.namelist() if "worksheets/" in name and name.endswith(".xml")]:
        rows, columns, met = 0, 0, set[bytes]()
        for piece in _pieces(archive.open(name), b"row>"):
            if last_cells := _FILLED_CELL.findall(piece[-_LAST_BYTES:]) or _FILLED_CELL.findall(piece):
                rows = max(rows, int(last_cells[-1][1]))
                met |= set(_in_other_columns(met).findall(piece))
                columns = max(map(_column_number, met))
            size += int(shared.take(list(map(int, _SHARED_TEXT.findall(piece))), mode="clip").sum())
            check_size(path, rows, columns, size, MAX_CELLS)


def _in_other_columns(met: set[bytes]) -> re.Pattern[bytes]:
    """Finds filled cells, as their column's letters. Passing over the usual columns spares listing every cell."""
    usual = b"|".join(sorted(met, key=_column_number)[:_USUAL_COLUMNS])
    return re.compile(rb' r="(?!(?:%b)\d)([A-Z]+)\d+"[^>/]*>' % usual)


def _pieces(part: IO[bytes], end: bytes) -> Iterator[bytes]:
    """A part of the workbook in pieces of about a megabyte, each cut after an `end` if it has one."""
    rest = b""
    while piece := part.read(2**20):
        whole, found, after = (rest + piece).rpartition(end)
        yield whole + found if found else after
        rest = after if found else b""
    yield rest


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _rows(sheet: Any) -> list[list[Any]]:
    """Cells that are merged downwards, as a participant's id often is, all get the value."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _columns(rows: list[list[Any]]) -> list[Column]:
    return [column_of(cells) for cells in zip(*rows, strict=True)]
