"""Printing. Results go to standard output; notes, progress and errors go to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from planfit.files import strict_json
from planfit.interrupts import raise_if_interrupted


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
