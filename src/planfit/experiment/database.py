"""The SQLite file of an experiment: who may write it when, and commits that are on disk before anyone is told so."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from planfit.errors import PlanfitError
from planfit.experiment.schema import FORMAT, format_of, upgrade
from planfit.experiment.template import SETTINGS_FILE
from planfit.files import PathLike, protect

DATABASE_FILE = "data.sqlite"
LOCK_FILE = "data.sqlite-lock"

# fullfsync is for macOS, where a plain sync leaves the data in the drive's cache.
_PRAGMAS = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"


class WriteLock:
    """Held for every write and checkpoint, by whichever process makes it.

    SQLite's own locks let one process checkpoint while another commits, which before 3.51.3 could lose a commit.
    The lock is a transaction on an empty database, so it works on every platform and ends with its process.
    """

    def __init__(self, empty: sqlite3.Connection) -> None:
        self._empty = empty
        empty.execute("PRAGMA journal_mode = MEMORY")

    def acquire(self) -> None:
        self._empty.execute("BEGIN IMMEDIATE")

    def release(self) -> None:
        self._empty.rollback()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *_: object) -> None:
        self.release()


@contextmanager
def for_writing(folder: PathLike, create: bool = False) -> Iterator[tuple[sqlite3.Connection, WriteLock]]:
    """The database, and the lock to hold while writing it. `create` makes it, or brings it to the current format."""
    with _opened(folder, create) as connection, closing(_connect(Path(folder) / LOCK_FILE)) as empty:
        lock = WriteLock(empty)
        if create:
            with lock:
                connection.execute("PRAGMA journal_mode = WAL")  # a restored backup needs it again
                upgrade(connection)
        yield connection, lock


@contextmanager
def snapshot(folder: PathLike, upgraded: bool = True) -> Iterator[sqlite3.Connection]:
    """A copy in memory, of one moment. Reading it holds up no server, and leaves an older format's file as it is."""
    with closing(_connect(":memory:")) as copy, _opened(folder) as connection:
        connection.backup(copy)
        if upgraded:
            upgrade(copy)
        yield copy


@contextmanager
def _opened(folder: PathLike, create: bool = False) -> Iterator[sqlite3.Connection]:
    path = Path(folder) / DATABASE_FILE
    if not path.exists() and not create:
        raise PlanfitError(f"{path} does not exist, so there is no data. Run `planfit experiment serve {folder}`.")
    for name in (DATABASE_FILE, f"{DATABASE_FILE}-wal", f"{DATABASE_FILE}-shm", LOCK_FILE, SETTINGS_FILE):
        protect(Path(folder) / name)
    try:
        if not path.exists():
            path.touch(mode=0o600)
        with closing(_connect(path)) as connection:
            connection.executescript(_PRAGMAS)
            if not (0 if create else 1) <= (found := format_of(connection)) <= FORMAT:
                raise PlanfitError(
                    f"{path} has schema version {found}, but this planfit reads 1 to {FORMAT}. "
                    "Use the planfit that wrote it, or a later one."
                )
            yield connection
    except (sqlite3.Error, PermissionError) as error:
        raise PlanfitError(
            f"Cannot use {path}: {error}. Check the disk and permissions, or restore a backup."
        ) from None


def _connect(path: PathLike) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    return connection


class GroupCommit:
    """Runs jobs one at a time, and gives their results once they are on disk. Jobs that wait share one sync."""

    def __init__(self, connection: sqlite3.Connection, lock: WriteLock) -> None:
        self._connection, self._lock = connection, lock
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
        with self._lock:
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    async def _work(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                # Only the two calls that can wait, for a lock or for the disk, leave the event loop.
                await asyncio.to_thread(self._begin)
                results = [self._alone(job) for job, _ in batch]
                await asyncio.to_thread(self._connection.commit)
            except sqlite3.Error as error:
                results = [error] * len(batch)
                self._connection.rollback()
            finally:
                self._lock.release()
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)

    def _begin(self) -> None:
        self._lock.acquire()
        self._connection.execute("BEGIN IMMEDIATE")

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
