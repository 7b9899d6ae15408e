"""Printing. Results go to standard output; notes, progress and errors go to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
lazy from rich.table import Table
lazy from rich.text import Text

from planfit.files import strict_json
from planfit.interrupts import raise_if_interrupted

_SECONDS_BETWEEN_LINES = 30


def print_json(value: Any) -> None:
    raise_if_interrupted()
    print(strict_json(value))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]], text_columns: int = 1) -> None:
    """Print a table whose first `text_columns` are aligned left. Cells are never read as Rich markup."""
    raise_if_interrupted()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, name in enumerate(header):
        table.add_column(Text(name), justify="left" if number < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(Text(f"{title}\n"), table)


def show_progress(items: Sequence[Any], label: str) -> Iterable[Any]:
    if len(items) < 2:
        return items
    return _with_bar(items, label) if sys.stderr.isatty() else _with_lines(items, label)


def _with_lines(items: Sequence[Any], label: str) -> Iterator[Any]:
    """For a log file, which cannot show a bar."""
    said = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - said >= _SECONDS_BETWEEN_LINES:
            print(f"{label}: {done:,} of {len(items):,}", file=sys.stderr, flush=True)
            said = time.monotonic()
        yield item


def _with_bar(items: Sequence[Any], label: str) -> Iterator[Any]:
    """Work within work gets a second bar under the first."""
    bars = _bars()
    bars.start()
    task = bars.add_task(label, total=len(items))
    try:
        for item in items:
            yield item
            bars.advance(task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> Any:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
