"""The researcher's view of the database: who took part, deleting one of them, and backups. All work while serving."""

import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from planfit.errors import PlanfitError
from planfit.experiment.database import DATABASE_FILE, opened
from planfit.experiment.store import participant_name
from planfit.files import PathLike, staged
from planfit.progress import note

_COLUMNS = [
    "participant",
    "condition",
    "finished",
    "trials_done",
    "trials",
    "consented_at",
    "last_seen_at",
    "repeat_of",
]


def experiment_status(folder: PathLike, platform_ids: bool = False) -> pd.DataFrame:
    """One row per participant. `repeat_of` names an earlier one with the same platform id."""
    with opened(folder) as connection:
        return participants_table(connection, platform_ids)


def participants_table(connection: sqlite3.Connection, platform_ids: bool) -> pd.DataFrame:
    rows = []
    first_with: dict[str, str] = {}
    for person in connection.execute("SELECT * FROM participants JOIN progress ON participant = id ORDER BY id"):
        name = participant_name(person["id"])
        is_test = [page["type"] == "trial" and not page["practice"] for page in json.loads(person["pages"])]
        done = sum(is_test[: json.loads(person["state"])["page"]])
        first = first_with.setdefault(person["platform_id"], name) if person["platform_id"] else name
        values = [name, person["condition"], bool(person["finished"]), done, sum(is_test)]
        values += [utc(person["consented_at"]), utc(person["seen_at"]), "" if first == name else first]
        parameters = json.loads(person["parameters"]) if platform_ids else {}
        row = dict(zip(_COLUMNS, values, strict=True))
        rows.append(row | {f"url_{key}" if key in row else key: value for key, value in parameters.items()})
    return pd.DataFrame(rows).fillna("") if rows else pd.DataFrame(columns=_COLUMNS)


def delete_participant(folder: PathLike, participant: str) -> list[str]:
    """Erase the person with this name or platform id from the database, and return the names that were erased."""
    with opened(folder) as connection:
        people = connection.execute("SELECT id, platform_id FROM participants ORDER BY id").fetchall()
        numbers = [number for number, _ in people if participant == participant_name(number)]
        numbers = numbers or [number for number, platform_id in people if participant and participant == platform_id]
        if not numbers:
            raise PlanfitError(
                f"{folder} has no participant '{participant}'. Give a name such as p0007, or a platform id, "
                "as `planfit experiment status --platform-ids` lists them."
            )
        connection.execute(f"DELETE FROM participants WHERE id IN ({', '.join('?' * len(numbers))})", numbers)
        # The write-ahead log still holds old copies of their rows.
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            note("The database is being read, so traces stay in data.sqlite-wal until the server next stops.")
    return [participant_name(number) for number in numbers]


def backup_experiment(folder: PathLike, out: PathLike, overwrite: bool = False) -> None:
    """Write one consistent copy of the database. It holds the platform ids."""
    if Path(out).name == DATABASE_FILE and Path(out).exists():
        raise PlanfitError(
            f"{out} may be an experiment's database, which a backup never replaces. Choose another name."
        )
    # By way of memory, because SQLite's errors do not say which of two files they are about.
    with opened(folder) as connection, closing(sqlite3.connect(":memory:")) as copy:
        connection.backup(copy)
        content = copy.serialize()
    with staged(out, overwrite) as draft:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def utc(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
