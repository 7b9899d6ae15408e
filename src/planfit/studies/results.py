"""Tables of results as CSV files. Those of simulated data say so in a column."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from planfit.files import PathLike, staged
from planfit.studies.tables import write_table


def save_table(table: pd.DataFrame, path: PathLike, overwrite: bool = False, simulated: bool = False) -> None:
    """Write a frame as CSV, whole or not at all.

    Args:
        table: The frame.
        path: The file to write.
        overwrite: Replace files that exist.
        simulated: Label the rows as simulated.
    """
    with staged(path, overwrite) as draft:
        write_table(labelled(table, simulated), draft)


def save_tables(
    tables: Mapping[str, pd.DataFrame], folder: PathLike, overwrite: bool = False, simulated: bool = False
) -> None:
    """Write each table that has rows as `NAME.csv`.

    Args:
        tables: Frames by name.
        folder: The folder to write.
        overwrite: Replace files that exist.
        simulated: Label the rows as simulated.
    """
    with staged(folder, overwrite, folder=True) as draft:
        write_tables(tables, draft, simulated)


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path, simulated: bool) -> None:
    for name, table in with_rows(tables).items():
        write_table(labelled(table, simulated), folder / f"{name}.csv")


def with_rows(tables: Mapping[str, pd.DataFrame | None]) -> dict[str, pd.DataFrame]:
    return {name: table for name, table in tables.items() if table is not None and not table.empty}


def labelled(table: pd.DataFrame, simulated: bool) -> pd.DataFrame:
    return table.assign(simulated=True) if simulated else table
