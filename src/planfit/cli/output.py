"""Printing. Results go to standard output; notes, progress and errors go to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any


def print_json(value: Any) -> None:
    from planfit.files import strict_json

    print(strict_json(value))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]], text_columns: int = 1) -> None:
    """Print a table whose first `text_columns` are aligned left. Cells are never read as Rich markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(header):
        table.add_column(Text(name), justify="left" if number < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    print(title, end="\n\n")
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def show_progress(items: Sequence[Any], label: str) -> Iterable[Any]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(items, escape(label), console=Console(stderr=True), transient=True)
