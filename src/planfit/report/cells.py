"""A data frame as the text of a table that a person reads."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from planfit.search.sight import natural_order

MAX_ROWS = 2_000
_MAX_CELLS = 30_000
_SHARES = ("accuracy", "confidence", "calibration_error", "share_solved")


class Cells(NamedTuple):
    names: list[str]
    headings: list[str]
    is_text: list[bool]
    rows: list[tuple[str, ...]]
    total: int
    """How many rows the frame has, which may be more than are shown."""


def cells_of(table: pd.DataFrame, withheld: Collection[str] = ()) -> Cells:
    """A column with `_low` and `_high` beside it takes them in as its interval. Empty columns are left out."""
    if (key := table.columns[0]) in ("participant", "task"):
        table = table.sort_values(key, key=lambda names: names.map(natural_order), kind="stable")
    if {"estimate", "low", "high"} <= set(table):
        table = table.rename(columns={"low": "estimate_low", "high": "estimate_high"})
    shown = table.head(min(MAX_ROWS, _MAX_CELLS // len(table.columns)))
    bounds = {f"{name}_{end}" for name in table for end in ("low", "high")}
    names = [name for name in table if name not in bounds and table[name].dropna().astype(str).ne("").any()]
    is_text = [not is_numeric_dtype(table[name]) or is_bool_dtype(table[name]) for name in names]
    columns = [
        [_text(value) for value in shown[name]] if text else numbers(shown, name)
        for name, text in zip(names, is_text, strict=True)
    ]
    headings = [
        (heading(name) if text else column_heading(name)) + " (withheld)" * (name in withheld)
        for name, text in zip(names, is_text, strict=True)
    ]
    return Cells(names, headings, is_text, list(zip(*columns, strict=True)), len(table))


def heading(name: str) -> str:
    words = "model" if name == "name" else name.replace("log_likelihood", "log-likelihood").replace("_", " ")
    return re.sub(r" (m?s)$", r" (\1)", words[:1].upper() + words[1:])


def column_heading(name: str) -> str:
    """Of a column of numbers."""
    return heading(name) + " (%)" * name.startswith(_SHARES)


def numbers(table: pd.DataFrame, name: str) -> list[str]:
    ends = [f"{name}_low", f"{name}_high"] if f"{name}_low" in table and f"{name}_high" in table else []
    share = name.startswith(_SHARES)
    values = table[[name, *ends]].to_numpy(float, na_value=np.nan) * (100 if share else 1)
    if name in ("p", "p_holm"):
        return ["<0.001" if value < 0.001 else number(value, 3) for value in values[:, 0]]
    digits = 1 if share else 3 if name.startswith("log_likelihood") else _digits(values[:, 0])
    return [with_interval(*row, digits=digits) for row in values.tolist()]


def significant(value: float) -> str:
    """Two decimals, or as many as two significant digits need."""
    return number(value, max(2, 1 - int(np.floor(np.log10(abs(value))))) if value and np.isfinite(value) else 2)


def sentence(words: str) -> str:
    return words and f"{words[0].upper()}{words[1:]}."


def number(value: float, digits: int) -> str:
    if np.isnan(value):
        return ""
    return f"{value:z,.{digits}f}".replace("-", "\N{MINUS SIGN}").replace("inf", "∞")


def with_interval(value: float, low: float = np.nan, high: float = np.nan, *, digits: int) -> str:
    interval = "" if np.isnan([value, low, high]).any() else f" ({number(low, digits)} to {number(high, digits)})"
    return number(value, digits) + interval


def percent(share: float) -> str:
    """Never rounded to none or all unless it is."""
    return f"{min(max(share, 0.001), 0.999):.1%}" if 0 < share < 1 else f"{share:.0%}"


def _digits(values: Any) -> int:
    """About three significant digits for the column's usual value, and none after whole numbers."""
    known = np.abs(values[np.isfinite(values)])
    if (known == known.round()).all():
        return 0
    usual = np.median(known[known > 0])
    return 0 if usual >= 100 else 1 if usual >= 10 else 2 if usual >= 0.05 else 3


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if pd.isna(value) else str(value)
