"""CSV and TSV files, whatever their separator and encoding."""

import csv
import io
import re
from collections.abc import Collection
from functools import partial
from itertools import islice

import pandas as pd

from planfit.errors import PlanfitError
from planfit.files import decoded
from planfit.studies.cells.sheet import HEADER_WITHIN, Column, Sheet, check_size, find_header
from planfit.studies.cells.unpacking import DataFile

_SEPARATORS = ",;\t|"
_QUOTED = re.compile(rb'"[^"\n]*"')


def read_delimited(file: DataFile, expected: Collection[str]) -> Sheet:
    """The separator is the one that gives the most likely header."""
    raw = file.read()
    check_size(file.place, rows := max(raw.count(b"\n"), raw.count(b"\r")))
    content = decoded(raw, file.place).encode()
    lines = list(islice(io.BytesIO(content), HEADER_WITHIN)) or [b""]
    candidates = [
        (above, separator, titles)
        for above, line in enumerate(lines)
        for separator in [mark for mark in _SEPARATORS if mark.encode() in line] or ","
        for titles in csv.reader([line[:100_000].decode(errors="ignore")], delimiter=separator, skipinitialspace=True)
    ]
    above, separator, titles = candidates[find_header([titles for *_, titles in candidates], expected)]
    read = partial(_columns, file.place, content[sum(map(len, lines[:above])) :], separator, titles)
    return Sheet(file.place, titles, above + 1, rows - above - 1, read, separator)


def _columns(place: str, content: bytes, separator: str, titles: list[str]) -> list[Column]:
    def read(width: int) -> pd.DataFrame:
        check_size(place, content.count(b"\n"), width)
        return pd.read_csv(
            io.BytesIO(content), sep=separator, names=range(width), dtype="category", na_filter=False,
            skip_blank_lines=False, skipinitialspace=True, low_memory=False,
        )  # fmt: skip

    try:
        raw = read(max(len(titles), 1))
    except pd.errors.ParserError:  # a row is wider than the header, which is no fault if its further cells are empty
        widest = max(line.count(separator.encode()) for line in _QUOTED.sub(b"", content).splitlines()) + 1
        try:
            raw = read(widest)
        except pd.errors.ParserError as error:
            raise PlanfitError(f"{place} is not a well-formed table ({error}). Look for an unclosed quote.") from None
    return [Column(cells.array.codes[1:], cells.array.categories.tolist()) for _, cells in raw.items()]
