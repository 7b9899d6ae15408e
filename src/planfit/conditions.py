"""Rules such as `condition = full and trial > 3`, and the rows that meet them. They are never run as code.

Every option that picks rows, trials or tasks reads its rule with `parse_rule` and applies it with `matches`.
"""

import operator
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.values import level_name, read_numbers
from planfit.wording import column_name, first_few

TRUE = frozenset({"1", "true", "yes", "y"})

_FALSE = {"", "0", "no", "n"}
_IS_TRUE = "is true"
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SIGN = r"==|!=|<=|>=|=|<|>|(?<=\s)(?:not\s+)?in(?=\s)"
_VALUE = r""""[^"]*"|'[^']*'|[^\s,"'=<>!&][^,=<>&]*?"""
_AND = r"(?<=\s)and\s"
_HEAD = re.compile(rf"\s*([^=<>!~^]+?)\s*({_SIGN})", re.IGNORECASE)
_FLAG = re.compile(rf"\s*(\w[\w.-]*)\s*({_AND}|\Z)", re.IGNORECASE)
_ITEM = re.compile(rf"\s*({_VALUE})\s*(,|{_AND}|\Z)", re.IGNORECASE)
_BRACKETS = re.compile(r"(?<=\sin)\s*[\[(]([^][()]*)[])](?=\s*$|\s+and\s)", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


class ColumnCondition(NamedTuple):
    column: str
    sign: str
    values: list[str]


def parse_rule(rule: str, table: pd.DataFrame | None = None) -> list[ColumnCondition]:
    """The conditions that `and` joins. Given the table, its own names and values need no quotes in `COLUMN=A,B`."""
    if table is not None and (spelt_out := _as_in_table(rule, table)):
        return [spelt_out]
    conditions: list[ColumnCondition] = []
    text, place, joint = _BRACKETS.sub(r" \1", rule), 0, "and"
    while joint:
        if joint != "," and (flag := _FLAG.match(text, place)):
            conditions.append(ColumnCondition(column_name(flag[1]), _IS_TRUE, []))
            place, joint = flag.end(), flag[2]
            continue
        if joint != "," and (head := _HEAD.match(text, place)):
            word = head[2].lower()
            sign = "=" if word in ("==", "in") else "!=" if word.startswith("not") else word
            conditions.append(ColumnCondition(column_name(head[1]), sign, []))
            place, joint = head.end(), ","
        if not (item := _ITEM.match(text, place) if joint == "," else None):
            raise _unreadable(rule)
        conditions[-1].values.append(item[1][1:-1] if item[1][0] in "\"'" else item[1])
        place, joint = item.end(), item[2]
    for _, sign, values in conditions:
        if sign in _ORDERS and not (len(values) == 1 and _NUMBER.fullmatch(values[0])):
            raise PlanfitError(f"In the rule '{rule}', {sign} needs one plain number, such as 60000 or 0.5.")
    return conditions


def as_rules(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def spelling(value: object) -> str:
    """As for a covariate's level, but 0.50 and 0,5 are 0.5, and `NA` is not empty. `007` stays apart from `7`."""
    text = "" if pd.isna(value) else str(value).strip().lower()
    if re.fullmatch(r"-?\d*[.,]\d+", text):
        text = str(float(text.replace(",", ".")))
    return level_name(text) or text


def matches(
    table: pd.DataFrame,
    condition: ColumnCondition,
    rule: str,
    *,
    spell: Callable = spelling,
    tolerance: float = 0,
    on_absent: Callable[[str], None] = note,
) -> Array:
    """Which rows meet the condition.

    A cell equals a value if `spell` gives both the same text, or if it is a float within `tolerance` of it.
    `on_absent` gets a message for each value that no row holds.
    """
    column, sign, values = condition
    if sign in _ORDERS:
        return _ORDERS[sign](_numbers(table, column, rule), float(values[0]))
    codes, distinct = pd.factorize(table[column], use_na_sentinel=False)
    cells = np.array([spell(cell) for cell in distinct], object)
    if sign == _IS_TRUE:
        return _are_true(cells, column, rule)[codes]
    met, held = np.zeros(len(table), bool), set(cells)
    for value in values:
        near = tolerance and table[column].dtype.kind == "f" and _NUMBER.fullmatch(value)
        if spell(value) in held and not near:  # so `20..29` is no range where a cell holds that very text
            continue
        within = np.zeros(len(table), bool)
        if ends := _span(f"{value}..{value}" if near else value):
            numbers = _numbers(table, column, rule)
            met |= (within := (numbers >= ends[0] - tolerance) & (numbers <= ends[1] + tolerance))
        if "|" in value and not any("|" in cell for cell in held):  # an attempt at "or", and no board
            raise _unreadable(rule)
        if not within.any():
            on_absent(f"Rule '{rule}': {column} is never '{value}'.{_hint(value, table[column])}")
    wanted = set(map(spell, values))
    return (met | np.array([cell in wanted for cell in cells], bool)[codes]) ^ (sign == "!=")


def _as_in_table(rule: str, table: pd.DataFrame) -> ColumnCondition | None:
    name, equals, text = rule.partition("=")
    if re.search("[!<>~^]", name) or (column := column_name(name)) not in table:
        return None
    if not equals:
        return ColumnCondition(column, _IS_TRUE, [])
    values = [value.strip() for value in text.split(",")]
    held = set(map(spelling, table[column].unique()))
    return ColumnCondition(column, "=", values) if held.issuperset(map(spelling, values)) else None


def _unreadable(rule: str) -> PlanfitError:
    return PlanfitError(
        f'Cannot read the rule \'{rule}\'. Write COLUMN SIGN VALUE, as in "phase != test", "min_moves = 4..6" or '
        '"participant = 007, 012 and trial <= 3". There is no "or": list the values, or repeat `exclude` or `ignore`. '
        'Put quotes round a value that holds a comma or a sign; "" is an empty cell.'
    )


def _are_true(cells: Array, column: str, rule: str) -> Array:
    """One further value may stand for "does not apply"; with more, the column is not one of yes and no."""
    true = np.array([cell in TRUE for cell in cells], bool)
    others = sorted({level_name(cell) for cell in cells[~true]} - _FALSE)
    if len(others) > int(true.any()):
        raise PlanfitError(
            f"Cannot read the rule '{rule}': a column alone must hold true and false, but {column} holds "
            f'{first_few(others)}. Name the values, as in "{column} = {others[0]}".'
        )
    return true


def _span(value: str) -> tuple[float, float] | None:
    """The ends of a range such as `4..6`, which includes both."""
    low, _, high = (part.strip() for part in value.partition(".."))
    return (float(low), float(high)) if _NUMBER.fullmatch(low) and _NUMBER.fullmatch(high) else None


def _numbers(table: pd.DataFrame, column: str, rule: str) -> Array:
    numbers, unreadable = read_numbers(table, column, f"Rule '{rule}'")
    if unreadable.any():
        cell = table[column].iloc[unreadable.argmax()]
        raise PlanfitError(
            f"The rule '{rule}' compares numbers, but {column} holds text, such as '{cell}'. Use = or != for text."
        )
    if empty := int(np.isnan(numbers).sum()):
        note(f"Rule '{rule}': {column} is empty in {empty:,} of {len(numbers):,} rows, which are in no range.")
    return numbers


def _hint(value: str, cells: pd.Series) -> str:
    if dashed := re.fullmatch(r"(\d+)-(\d+)", value) if cells.dtype.kind in "iuf" else None:
        return f" Write a range as ={dashed[1]}..{dashed[2]}."
    held = [str(cell) for cell in cells.dropna().unique()[:10_000] if str(cell)]
    loose = {cell.lower().lstrip("0"): cell for cell in held}
    if close := get_close_matches(value.lower().lstrip("0"), loose, n=1):
        return f" Did you mean '{loose[close[0]]}'?"
    return f" It holds: {first_few(held, 8) or 'nothing'}."
