"""Which rows of a study's tables meet a condition."""

import re
from collections.abc import Callable
from difflib import get_close_matches

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.conditions import ORDERS, Condition, span
from planfit.errors import PlanfitError
from planfit.pddl.task import ground_name
from planfit.progress import note
from planfit.studies.covariates import level_name
from planfit.studies.study import outcome_name
from planfit.studies.tables import map_distinct, read_numbers

_SPELLINGS: dict[str, Callable] = {"participant": str, "task": str, "action": ground_name, "outcome": outcome_name}
_SHOWN = 8


def matches(table: pd.DataFrame, condition: Condition, rule: str) -> Array:
    """Which rows meet the condition."""
    column, sign, values = condition
    if sign in ORDERS:
        return ORDERS[sign](_numbers(table, column, rule), float(values[0]))
    return _is_among(table, column, values, rule) ^ (sign == "!=")


def _numbers(table: pd.DataFrame, column: str, rule: str) -> Array:
    numbers, unreadable = read_numbers(table, column, "The study")
    if unreadable.any():
        cell = table[column].iloc[unreadable.argmax()]
        raise PlanfitError(f"The rule '{rule}' compares numbers, but {column} holds '{cell}'. Use = or != for text.")
    if empty := int(np.isnan(numbers).sum()):
        note(f"Rule '{rule}': {column} is empty in {empty:,} of {len(numbers):,} rows, which are in no range.")
    return numbers


def _is_among(table: pd.DataFrame, column: str, values: list[str], rule: str) -> Array:
    """A value such as `20..29` is a range, unless a cell holds that very text."""
    spell = _SPELLINGS.get(column, _spelling)
    codes, cells = pd.factorize(map_distinct(table[column].astype(object), spell))
    code_of = {cell: code for code, cell in enumerate(cells)}
    met = np.isin(codes, [code_of.get(spell(value), -1) for value in values])
    for value in [value for value in values if spell(value) not in code_of]:
        if ends := span(value):
            numbers = _numbers(table, column, rule)
            met |= (within := (numbers >= ends[0]) & (numbers <= ends[1]))
        if not (ends and within.any()):
            note(f"Rule '{rule}': {column} is never '{value}'.{_hint(value, table[column])}")
    return met


def _hint(value: str, cells: pd.Series) -> str:
    held = [str(cell) for cell in cells.dropna().unique()[:10_000] if str(cell)]
    loose = {cell.lower().lstrip("0"): cell for cell in held}
    if close := get_close_matches(value.lower().lstrip("0"), loose, n=1):
        return f" Did you mean '{loose[close[0]]}'?"
    return f" It holds: {', '.join(held[:_SHOWN]) or 'nothing'}{' and more' * (len(held) > _SHOWN)}."


def _spelling(value: object) -> str:
    """As for a covariate's level, but 0.50 and 0,5 are 0.5, and `NA` is not empty. `007` stays apart from `7`."""
    text = "" if pd.isna(value) else str(value).strip().lower()
    if re.fullmatch(r"-?\d*[.,]\d+", text):
        text = str(float(text.replace(",", ".")))
    return level_name(text) or text
