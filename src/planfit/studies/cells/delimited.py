"""CSV and TSV files, whatever their separator and encoding."""

import csv
import io
import re
from collections.abc import Collection
from functools import partial
from itertools import islice
from operator import methodcaller

import pandas as pd

from planfit.errors import PlanfitError
from planfit.files import PathLike, opened, read_text
from planfit.studies.cells.sheet import HEADER_WITHIN, Column, Sheet, check_size, likeness, pieces

_SEPARATORS = ",;\t|"
_without_quoted = partial(re.compile(rb'"[^"]*"').sub, b"")


def read_delimited(path: PathLike, expected: Collection[str]) -> Sheet:
    """The header is the first of the rows that have the most of the expected columns."""
    rows = _count_rows(path)
    content = io.BytesIO(read_text(path).encode())
    lines = list(islice(content, HEADER_WITHIN)) or [b""]
    candidates = [
        (above, separator, titles)
        for above, line in enumerate(lines)
        for separator in [mark for mark in _SEPARATORS if mark.encode() in line] or ","
        for titles in csv.reader([line[:100_000].decode(errors="ignore")], delimiter=separator, skipinitialspace=True)
    ]
    above, separator, titles = max(candidates, key=lambda candidate: likeness(candidate[2], expected))
    start = sum(map(len, lines[:above]))
    read = partial(_columns, path, content, start, separator, titles)
    return Sheet(str(path), titles, above + 1, rows - above - 1, read, separator)


def _count_rows(path: PathLike) -> int:
    """Refuse an oversize file by its bytes, a piece at a time. Each piece's longest line stands for its width."""
    rows, columns, separator = 0, 0, b""
    with opened(path) as file:
        for piece in pieces(file, b"\n"):
            lines = piece.splitlines() or [b""]
            top = [_without_quoted(line) for line in lines[:HEADER_WITHIN]]
            separator = separator or max((b"\t", b";", b",", b"|"), key=lambda mark: sum(mark in line for line in top))
            rows += max(piece.count(b"\n"), piece.count(b"\r"))
            columns = max(columns, _without_quoted(max(lines, key=len)).count(separator) + 1)
            check_size(path, rows, columns)
    return rows


def _columns(path: PathLike, content: io.BytesIO, start: int, separator: str, titles: list[str]) -> list[Column]:
    content.seek(start)
    counts = list(map(methodcaller("count", separator.encode()), map(_without_quoted, content)))
    width = max(len(titles), max(counts, default=0) + 1)
    check_size(path, len(counts), width)
    content.seek(start)
    try:
        raw = pd.read_csv(
            content, sep=separator, names=range(width), dtype="category", na_filter=False, skip_blank_lines=False,
            skipinitialspace=True, low_memory=False,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        raise PlanfitError(f"{path} is not a well-formed table ({error}). Look for an unclosed quote.") from None
    return [Column(cells.array.codes[1:], cells.array.categories.tolist()) for _, cells in raw.items()]
