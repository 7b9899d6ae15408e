"""Rules such as `condition = full and trial > 3`. They are parsed, never run as code."""

import operator
import re
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.pddl.task import ground_name
from planfit.progress import note
from planfit.studies.covariates import level_name
from planfit.studies.tables import column_name, map_distinct, read_numbers

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SIGN = r"==|!=|<=|>=|=|<|>|(?<=\s)(?:not\s+)?in(?=\s)"
_VALUE = r""""[^"]*"|'[^']*'|[^\s,"'=<>!&|][^,=<>&|]*?"""
_HEAD = re.compile(rf"\s*([^=<>!]+?)\s*({_SIGN})", re.IGNORECASE)
_ITEM = re.compile(rf"\s*({_VALUE})\s*(,|(?<=\s)and\s|\Z)", re.IGNORECASE)
_BRACKETS = re.compile(r"(?<=\sin)\s*[\[(]([^][()]*)[])](?=\s*$|\s+and\s)", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_IDS = ("participant", "task")
_SHOWN = 8


class Condition(NamedTuple):
    column: str
    sign: str
    values: list[str]


def parse_rule(rule: str) -> list[Condition]:
    """The conditions that `and` joins."""
    conditions: list[Condition] = []
    text, place, joint = _BRACKETS.sub(r" \1", rule), 0, "and"
    while joint:
        if joint != "," and (head := _HEAD.match(text, place)):
            word = head[2].lower()
            sign = "=" if word in ("==", "in") else "!=" if word.startswith("not") else word
            conditions.append(Condition(column_name(head[1]), sign, []))
            place, joint = head.end(), ","
        if joint != "," or not (item := _ITEM.match(text, place)):
            raise PlanfitError(
                f'Cannot read the rule \'{rule}\'. Write COLUMN SIGN VALUE, as in "outlier = true", "total_ms > 60000" '
                'or "participant = 007, 012 and trial <= 3". For "or", give two rules. Put quotes round a value that '
                'holds a comma or a sign; "" is an empty cell.'
            )
        conditions[-1].values.append(item[1][1:-1] if item[1][0] in "\"'" else item[1])
        place, joint = item.end(), item[2]
    for _, sign, values in conditions:
        if sign in _ORDERS and not (len(values) == 1 and _NUMBER.fullmatch(values[0])):
            raise PlanfitError(f"In the rule '{rule}', {sign} needs one plain number, such as 60000 or 0.5.")
    return conditions


def matches(table: pd.DataFrame, condition: Condition, rule: str) -> Array:
    """Which rows meet the condition."""
    column, sign, values = condition
    if sign not in _ORDERS:
        return _is_among(table, column, values, rule) ^ (sign == "!=")
    numbers, unreadable = read_numbers(table, column, "The study")
    if unreadable.any():
        cell = table[column].iloc[unreadable.argmax()]
        raise PlanfitError(f"The rule '{rule}' compares numbers, but {column} holds '{cell}'. Use = or != for text.")
    if empty := int(np.isnan(numbers).sum()):
        note(f"Rule '{rule}': {column} is empty in {empty:,} of {len(numbers):,} rows, which do not meet the rule.")
    return _ORDERS[sign](numbers, float(values[0]))


def _is_among(table: pd.DataFrame, column: str, values: list[str], rule: str) -> Array:
    spell = str if column in _IDS else ground_name if column == "action" else _spelling
    codes, cells = pd.factorize(map_distinct(table[column].astype(object), spell))
    code_of = {cell: code for code, cell in enumerate(cells)}
    for value in values:
        if spell(value) not in code_of:
            note(f"Rule '{rule}': {column} is never '{value}'.{_hint(value, table[column])}")
    return np.isin(codes, [code_of.get(spell(value), -1) for value in values])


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
