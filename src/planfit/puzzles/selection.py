"""Choosing tasks by the columns of their structure table: filters, and balanced samples."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.conditions import matches, parse_rule
from planfit.errors import PlanfitError, TooLargeError, did_you_mean
from planfit.progress import note
from planfit.wording import column_name, counted

MAX_TASKS = 5_000

# Values equal what they round to, so that move_choices=3.14 finds 22/7.
_ROUNDING = 0.005 + 1e-9


def passing(table: pd.DataFrame, filters: Sequence[str]) -> Array:
    """Which rows pass every filter, such as `min_moves=4..6`, `goal_hierarchy=flat,tower` or `search_depth>0`."""
    kept = np.ones(len(table), bool)
    for text, column, passes in _applied(table, filters):
        if not (kept & passes).any():
            values = ", ".join(f"{v:.3g}" if isinstance(v, float) else str(v) for v in _levels(table[column][kept]))
            raise PlanfitError(
                f"No task passes '{text}'. Among the {kept.sum():,} before this filter, {column} is "
                f"{values[:200] or 'empty'}. Widen the filters."
            )
        kept &= passes
    return kept


def balanced_sample(
    table: pd.DataFrame,
    kept: Array,
    filters: Sequence[str],
    balance: Sequence[str],
    size: int | None,
    draw: random.Random,
    copies: int = 1,
) -> list[tuple[int, int]]:
    """Equally many kept tasks from each cell of the balanced columns; without a size, as many as can be had.

    Each row stands for `copies` tasks, and the result names each task by its row and its copy.
    """
    columns = list(dict.fromkeys(_column(table, name) for name in balance))
    levels = []
    for column in columns:
        # A value that was asked for stays a cell even if other filters empty it.
        own = [passes for _, name, passes in _applied(table, filters) if name == column]
        levels.append(_levels(table[column][np.logical_and.reduce(own) if own else kept]))
    count = math.prod(map(len, levels))
    if not 0 < count <= max(kept.sum(), 1000):
        raise PlanfitError(
            f"{', '.join(columns)} make {count:,} cells for {kept.sum():,} tasks. Balance other columns."
        )
    if size is not None and size % count:
        raise PlanfitError(
            f"{size} tasks cannot be shared equally among the {count} cells of {' by '.join(columns)}. "
            f"Sample a multiple of {count}, such as {count * math.ceil(size / count)}."
        )
    cells: dict[tuple, list[int]] = {cell: [] for cell in product(*levels)}
    for row, *cell in table.loc[kept, columns].dropna().itertuples():
        cells[tuple(cell)].append(row)
    each = size // count if size else max(copies * min(map(len, cells.values())), 1)
    if short := [(cell, copies * len(rows)) for cell, rows in cells.items() if copies * len(rows) < each]:
        if not columns:
            raise PlanfitError(f"There are only {short[0][1]:,} such tasks, not {size:,}. Sample fewer.")
        named = [
            ", ".join(map("{}={}".format, columns, cell, strict=True)) + f" has {found}" for cell, found in short[:8]
        ]
        raise PlanfitError(
            f"Each cell needs {counted(each, 'task')}, but {len(short)} of the {count} cells are short: "
            f"{'; '.join(named)}. Sample fewer, or leave these values out with `where`."
        )
    if each * count > MAX_TASKS:
        raise too_many_tasks(f"{each * count:,}")
    picks = ((rows, pick) for rows in cells.values() for pick in draw.sample(range(copies * len(rows)), each))
    return sorted((rows[pick // copies], pick % copies) for rows, pick in picks)


def too_many_tasks(count: str) -> TooLargeError:
    return TooLargeError(
        f"That is {count} tasks, more than the limit of {MAX_TASKS:,} in a set. Draw some with `sample`, "
        "or narrow them with `where`."
    )


def _levels(values: pd.Series) -> list:
    return sorted(values.dropna().unique().tolist())


def _column(table: pd.DataFrame, name: str) -> str:
    column = column_name(name)
    if column not in table:
        raise PlanfitError(f"There is no column '{name}'.{did_you_mean(column, table)} Use one of {', '.join(table)}.")
    return column


def _applied(table: pd.DataFrame, filters: Sequence[str]) -> Iterator[tuple[str, str, Array]]:
    """For each condition: its filter, its column, and the rows that meet it."""
    for text in filters:
        for condition in parse_rule(text):
            column = _column(table, condition.column)
            absent: list[str] = []
            passes = matches(table, condition, text, tolerance=_ROUNDING, on_absent=absent.append)
            if absent and condition.sign == "=":  # a design must not quietly lack a level that was asked for
                raise PlanfitError(f"{absent[0]} No task passes that, so correct it or leave it out.")
            for message in absent:
                note(message)
            yield text, column, passes
