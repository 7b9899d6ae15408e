"""The finished parts of a run, in the user's cache folder until the run has ended well."""

import os
import pickle
import shutil
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

lazy from platformdirs import user_cache_path

from planfit.progress import note
from planfit.wording import counted
lazy from planfit.running.fingerprints import fingerprint, installation

KEPT_DAYS = 30


def cache_folder() -> Path:
    return Path(os.environ.get("PLANFIT_CACHE") or user_cache_path("planfit", appauthor=False)) / "unfinished"


class Checkpoints:
    """`basis` gives all that every part depends on, and `describe` the rest for one part. Both are called lazily."""

    def __init__(self, label: str, basis: Callable[[], Any], describe: Callable[[int], Any]) -> None:
        self._stage_folder = cache_folder() / label.lower().replace(" ", "-")
        self._basis, self._describe = basis, describe
        self._files: list[Path] = []
        self._writable = True

    def load(self, count: int) -> dict[int, Any]:
        found = {}
        if _is_private(self._stage_folder) and self._folder and self._folder.is_dir():
            for number in range(count):
                if file := self._file(number):
                    with suppress(OSError, zlib.error):  # zlib's checksum tells a damaged or half-written file
                        found[number] = pickle.loads(zlib.decompress(file.read_bytes()))
                        self._files.append(file)
        return found

    def save(self, number: int, outcome: Any) -> None:
        if not (self._writable and (file := self._file(number))):
            return
        try:
            if not self._files:
                self._prepare()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(zlib.compress(pickle.dumps(outcome), 0))  # for its checksum
            self._files.append(file)
        except OSError as error:
            self._writable = False
            note(
                f"This run cannot be resumed if it stops, as {self._stage_folder} cannot be used ({error.strerror}). "
                "Set PLANFIT_CACHE to a folder of your own."
            )

    def discard(self) -> None:
        for file in self._files:
            file.unlink(missing_ok=True)
        for folder in (self._files[0].parent, self._stage_folder) if self._files else ():
            with suppress(OSError):  # another run's parts are in it
                folder.rmdir()

    @staticmethod
    def announce(stages: Sequence[Checkpoints]) -> None:
        if kept := sum(len(stage._files) for stage in stages):
            note(f"Stopped, with {counted(kept, 'finished part')} kept. Run the same again to go on from there.")

    @cached_property
    def _folder(self) -> Path | None:
        name = fingerprint([installation(), self._basis()])
        return self._stage_folder / name if name else None

    def _file(self, number: int) -> Path | None:
        name = self._folder and fingerprint(self._describe(number))
        return self._folder / name if self._folder and name else None

    def _prepare(self) -> None:
        self._stage_folder.mkdir(0o700, parents=True, exist_ok=True)
        if not _is_private(self._stage_folder):
            raise PermissionError(0, "others can write to it")
        for old in self._stage_folder.parent.glob("*/" + "[0-9a-f]" * 32):
            with suppress(OSError):
                if old != self._folder and time.time() - old.stat().st_mtime > KEPT_DAYS * 86_400:
                    shutil.rmtree(old)


def _is_private(folder: Path) -> bool:
    """Parts are pickles, so those that somebody else could have written are never read."""
    try:
        status = folder.stat()
    except OSError:
        return False
    return not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)
