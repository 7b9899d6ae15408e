"""Rules such as `condition = full and trial > 3`, for exclusions and for choosing tasks. They are never run as code."""

import operator
import re
from typing import NamedTuple

from planfit.errors import PlanfitError
from planfit.wording import column_name

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

_SIGN = r"==|!=|<=|>=|=|<|>|(?<=\s)(?:not\s+)?in(?=\s)"
_VALUE = r""""[^"]*"|'[^']*'|[^\s,"'=<>!&][^,=<>&]*?"""
_HEAD = re.compile(rf"\s*([^=<>!]+?)\s*({_SIGN})", re.IGNORECASE)
_ITEM = re.compile(rf"\s*({_VALUE})\s*(,|(?<=\s)and\s|\Z)", re.IGNORECASE)
_BRACKETS = re.compile(r"(?<=\sin)\s*[\[(]([^][()]*)[])](?=\s*$|\s+and\s)", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")


class Condition(NamedTuple):
    column: str
    sign: str
    values: list[str]


def parse_rule(rule: str, boards: bool = False) -> list[Condition]:
    """The conditions that `and` joins. A bare `|` is refused as an attempt at "or", unless values may be `boards`."""
    conditions: list[Condition] = []
    text, place, joint = _BRACKETS.sub(r" \1", rule), 0, "and"
    while joint:
        if joint != "," and (head := _HEAD.match(text, place)):
            word = head[2].lower()
            sign = "=" if word in ("==", "in") else "!=" if word.startswith("not") else word
            conditions.append(Condition(column_name(head[1]), sign, []))
            place, joint = head.end(), ","
        item = _ITEM.match(text, place) if joint == "," else None
        if not item or (not boards and "|" in item[1] and item[1][0] not in "\"'"):
            raise PlanfitError(
                f'Cannot read the rule \'{rule}\'. Write COLUMN SIGN VALUE, as in "outlier = true", "min_moves = 4..6" '
                'or "participant = 007, 012 and trial <= 3". There is no "or": list the values, or repeat --exclude. '
                'Put quotes round a value that holds a comma or a sign; "" is an empty cell.'
            )
        conditions[-1].values.append(item[1][1:-1] if item[1][0] in "\"'" else item[1])
        place, joint = item.end(), item[2]
    for _, sign, values in conditions:
        if sign in ORDERS and not (len(values) == 1 and _NUMBER.fullmatch(values[0])):
            raise PlanfitError(f"In the rule '{rule}', {sign} needs one plain number, such as 60000 or 0.5.")
    return conditions


def span(value: str) -> tuple[float, float] | None:
    """The ends of a range such as `4..6`, which includes both."""
    low, _, high = (part.strip() for part in value.partition(".."))
    return (float(low), float(high)) if _NUMBER.fullmatch(low) and _NUMBER.fullmatch(high) else None
