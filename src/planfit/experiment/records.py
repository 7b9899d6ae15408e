"""Deleting a participant, and backups. Both work while the server runs."""

import os
from pathlib import Path

from planfit.errors import PlanfitError
from planfit.experiment.database import DATABASE_FILE, for_writing, snapshot
from planfit.experiment.store import participant_name
from planfit.files import PathLike, recording_inputs, staged
from planfit.progress import note


def delete_participant(folder: PathLike, participant: str) -> list[str]:
    """Erase a person from the experiment's database.

    Args:
        folder: The experiment's folder.
        participant: A name such as p0007, or a platform id.

    Returns:
        The names that were erased.
    """
    with for_writing(folder) as (connection, lock), lock:
        people = connection.execute("SELECT id, platform_id FROM participants ORDER BY id").fetchall()
        numbers = [number for number, _ in people if participant == participant_name(number)]
        numbers = numbers or [number for number, platform_id in people if participant and participant == platform_id]
        if not numbers:
            raise PlanfitError(
                f"{folder} has no participant '{participant}'. Give a name such as p0007, or a platform id, "
                "which `planfit experiment status` lists with `platform_ids=True`."
            )
        connection.execute(f"DELETE FROM participants WHERE id IN ({', '.join('?' * len(numbers))})", numbers)
        # The write-ahead log still holds old copies of their rows.
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            note("The database is being read, so traces stay in data.sqlite-wal until the server next stops.")
    return [participant_name(number) for number in numbers]


@recording_inputs()
def backup_experiment(folder: PathLike, out: PathLike, overwrite: bool = False) -> None:
    """Write one consistent copy of the database. It holds the platform ids.

    Args:
        folder: The experiment's folder.
        out: The file to write.
        overwrite: Replace files that exist.
    """
    if Path(out).name == DATABASE_FILE and Path(out).exists():
        raise PlanfitError(
            f"{out} may be an experiment's database, which a backup never replaces. Choose another name."
        )
    # By way of memory, because SQLite's errors do not say which of two files they are about.
    with snapshot(folder, upgraded=False) as copy:
        content = copy.serialize()
    with staged(out, overwrite) as draft:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
