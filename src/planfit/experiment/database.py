"""The SQLite file of an experiment: its schema, and commits that are on disk before anyone is told so."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from planfit.errors import PlanfitError
from planfit.files import PathLike

DATABASE_FILE = "data.sqlite"
SCHEMA_VERSION = 1


_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS experiment (id TEXT NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL);
-- Rows of tasks are never changed: an edited task is a new row.
CREATE TABLE IF NOT EXISTS tasks (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL, domain TEXT NOT NULL, problem TEXT NOT NULL, drawing TEXT NOT NULL, playable TEXT NOT NULL
);
-- What a person was given. AUTOINCREMENT, so that a deleted person's number is never given again.
CREATE TABLE IF NOT EXISTS participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT, token_hash TEXT NOT NULL UNIQUE, consented_at REAL NOT NULL,
    condition TEXT NOT NULL, platform_id TEXT NOT NULL, parameters TEXT NOT NULL, completion_url TEXT NOT NULL,
    consent_text TEXT NOT NULL, pages TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS progress (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    slot INTEGER NOT NULL, seen_at REAL NOT NULL, finished INTEGER NOT NULL, state TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS events (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    n INTEGER NOT NULL, page INTEGER NOT NULL, received_at REAL NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (participant, n)
) WITHOUT ROWID;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
# fullfsync is for macOS, where a plain sync leaves the data in the drive's cache.
_PRAGMAS = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"


@contextmanager
def opened(folder: PathLike, create: bool = False) -> Iterator[sqlite3.Connection]:
    path = Path(folder) / DATABASE_FILE
    if not path.exists() and not create:
        raise PlanfitError(f"{path} does not exist, so there is no data. Run `planfit experiment serve {folder}`.")
    try:
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)) as connection:
            connection.row_factory = sqlite3.Row
            connection.executescript(_PRAGMAS)
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version not in (SCHEMA_VERSION, 0 if create else SCHEMA_VERSION):
                raise PlanfitError(
                    f"{path} has schema version {version}, but this planfit reads {SCHEMA_VERSION}. "
                    "Use the planfit that wrote it, or a later one."
                )
            if create:  # a restored backup needs its journal mode again
                connection.executescript(f"PRAGMA journal_mode = WAL; {_SCHEMA}")
            yield connection
    except (sqlite3.Error, PermissionError) as error:
        raise PlanfitError(
            f"Cannot use {path}: {error}. Check the disk and permissions, or restore a backup."
        ) from None


class GroupCommit:
    """Runs jobs one at a time, and gives their results once they are on disk. Jobs that wait share one sync."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future]] = []
        self._worker: asyncio.Task | None = None

    async def run[Result](self, job: Callable[[], Result]) -> Result:
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        result = await future
        if isinstance(result, Exception):
            raise result
        return result

    def checkpoint(self) -> None:
        """Move the write-ahead log into the main file, so that the file alone holds everything."""
        self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    async def _work(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                # Only the two calls that can wait, for a lock or for the disk, leave the event loop.
                await asyncio.to_thread(self._connection.execute, "BEGIN IMMEDIATE")
                results = [self._alone(job) for job, _ in batch]
                await asyncio.to_thread(self._connection.commit)
            except sqlite3.Error as error:
                results = [error] * len(batch)
                self._connection.rollback()
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)

    def _alone(self, job: Callable[[], Any]) -> Any:
        """A job's result or its error. One that fails leaves nothing behind, and does not undo the others."""
        self._connection.execute("SAVEPOINT job")
        try:
            result = job()
        except sqlite3.Error:
            raise
        except Exception as error:
            self._connection.execute("ROLLBACK TO job")
            result = error
        self._connection.execute("RELEASE job")
        return result
