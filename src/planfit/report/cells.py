"""A data frame as the text of a table that a person reads."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

MAX_ROWS = 2_000
_MAX_CELLS = 30_000
_HEADINGS = {"name": "model", "log_likelihood": "log-likelihood"}
_SHARES = ("accuracy", "confidence", "calibration_error")


class Cells(NamedTuple):
    headings: list[str]
    is_text: list[bool]
    rows: list[tuple[str, ...]]
    total: int
    """How many rows the frame has, which may be more than are shown."""


def cells_of(table: pd.DataFrame, shares: Collection[str] = ()) -> Cells:
    """A column with `_low` and `_high` beside it takes them in as its interval. Shares show as percentages."""
    shown = table.head(min(MAX_ROWS, _MAX_CELLS // len(table.columns)))
    bounds = {f"{name}_{end}" for name in table for end in ("low", "high")}
    headings, is_text, columns = [], [], []
    for name in (name for name in table if name not in bounds):
        values, heading = shown[name], name
        for word, plain in _HEADINGS.items():
            heading = heading.replace(word, plain) if heading.startswith(word) else heading
        heading = heading.replace("_", " ")
        heading = f"{heading[:-2]} (s)" if heading.endswith(" s") else heading.replace(" ms", " (ms)")
        is_text.append(not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values))
        if is_text[-1]:
            columns.append([_text(value) for value in values])
        else:
            share = name in shares or name.startswith(_SHARES)
            heading += " (%)" * share
            ends = [f"{name}_low", f"{name}_high"] if f"{name}_low" in table and f"{name}_high" in table else []
            numbers = shown[[name, *ends]].to_numpy(float, na_value=np.nan) * (100 if share else 1)
            digits = 1 if share else 3 if name.startswith("log_likelihood") else _digits(numbers[:, 0])
            columns.append([with_interval(*row, digits=digits) for row in numbers.tolist()])
        headings.append(heading[:1].upper() + heading[1:])
    return Cells(headings, is_text, list(zip(*columns, strict=True)), len(table))


def number(value: float, digits: int) -> str:
    if np.isnan(value):
        return ""
    return f"{value:z,.{digits}f}".replace("-", "\N{MINUS SIGN}").replace("inf", "∞")


def with_interval(value: float, low: float = np.nan, high: float = np.nan, *, digits: int) -> str:
    interval = "" if np.isnan([value, low, high]).any() else f" ({number(low, digits)} to {number(high, digits)})"
    return number(value, digits) + interval


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def _digits(numbers: Any) -> int:
    """About three significant digits for the column's usual value, and none after whole numbers."""
    known = np.abs(numbers[np.isfinite(numbers)])
    if (known == known.round()).all():
        return 0
    usual = np.median(known[known > 0])
    return 0 if usual >= 100 else 1 if usual >= 10 else 2 if usual >= 0.05 else 3


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if pd.isna(value) else str(value)
