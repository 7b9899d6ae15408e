"""Reading users' text files, and writing outputs whole or not at all."""

import json
import math
import os
import shutil
import socket
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any
lazy import filecmp
lazy import tempfile

lazy import psutil
lazy import tomlkit
lazy from charset_normalizer import from_bytes

from planfit.errors import PlanfitError, TooLargeError
from planfit.interrupts import raise_if_interrupted
from planfit.progress import note, stage
from planfit.wording import first_few

type PathLike = str | Path

MAX_FILE_MB = 512

_SCRATCH = f".planfit-{socket.gethostname()}-"
_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


@contextmanager
def recording_inputs(known: Iterable[Path] = ()) -> Iterator[set[Path]]:
    """No output of the block may replace a file that the block has read, or one of `known`. Yields those files."""
    outer = _inputs.get()
    inputs = set() if outer is None else outer
    inputs.update(known)
    token = _inputs.set(inputs)
    try:
        yield inputs
    finally:
        _inputs.reset(token)


@contextmanager
def reading_earlier_output() -> Iterator[None]:
    """For a look at the files that a command is about to replace on purpose."""
    token = _inputs.set(None)
    try:
        yield
    finally:
        _inputs.reset(token)


def protect(path: PathLike) -> None:
    """Count a file among the inputs. `opened` does this itself."""
    if (inputs := _inputs.get()) is not None:
        inputs.add(Path(path).absolute())


def _check_spares_inputs(replaced: Iterable[Path]) -> None:
    """Files are compared by identity, so a link or another letter case hides nothing."""
    if held := {identity: path for path in replaced if (identity := _file_identity(path))}:
        for path in (held[identity] for identity in map(_file_identity, _inputs.get() or ()) if identity in held):
            raise PlanfitError(f"The output would replace {path}, which is one of its inputs. Choose another path.")


def _file_identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


@contextmanager
def opened(path: PathLike) -> Iterator[IO[bytes]]:
    """A user's file, unless it is past the limit on size."""
    protect(path)
    try:
        if Path(path).stat().st_size > MAX_FILE_MB * 2**20:
            raise TooLargeError(f"{path} is larger than the limit of {MAX_FILE_MB} MB. Split it.")
        with Path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise PlanfitError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None


def read_text(path: PathLike) -> str:
    """The text of a file saved as UTF-8, UTF-16 or Windows-1252, with its line ends made `\\n`."""
    with opened(path) as file:
        return decoded(file.read(), path)


def decoded(content: bytes, path: PathLike) -> str:
    """As `read_text`, for bytes that have been read or unpacked. `path` names them in a message."""
    # The mess threshold is off because ids and PDDL look like noise to a detector made for prose.
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False)
    # Nearly any bytes are valid Windows-1252, UTF-8 among them, so it comes last.
    if (text := min(matches, key=lambda match: match.encoding == "cp1252", default=None)) is None:
        raise PlanfitError(f"{path} is not a text file. Save it as plain text in UTF-8.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: PathLike, cure: str) -> Any:
    try:
        return json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise PlanfitError(f"{path} is not valid JSON: {error}. {cure}") from None


def is_page(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in (".html", ".htm")


def check_free(path: PathLike | None, overwrite: bool, folder: bool = False) -> None:
    """Refuse an output path, if there is one, that is taken or cannot be written. Call it before long work."""
    if path is None:
        return
    path = Path(path)
    if path.exists() and path.is_dir() != folder:
        found, wanted = ("file", "folder") if folder else ("folder", "file")
        raise PlanfitError(f"{path} is a {found}, but the output is a {wanted}. Choose another path.")
    with _writing(path):
        with suppress(FileNotFoundError):
            path.stat()  # fails for a name that is too long, or that has a file for a folder
        tempfile.TemporaryFile(dir=_scratch_place(path)).close()
        _remove_abandoned_drafts(_scratch_place(path))
    if path.exists() and not overwrite and (not folder or any(path.iterdir())):
        raise PlanfitError(f"{path} already exists. Choose another path, or pass `overwrite=True`.")
    _check_spares_inputs([path])


@contextmanager
def staged(path: PathLike, overwrite: bool = False, folder: bool = False) -> Iterator[Path]:
    """Yield a scratch file or folder, and move it to `path` once the block has succeeded.

    Overwriting a folder replaces the files of the same names. The others stay, and a note names them.
    """
    check_free(path, overwrite, folder)
    target = Path(path).resolve()
    scratch = _scratch_place(target) / f"{_SCRATCH}{os.getpid()}-{uuid.uuid4().hex}"
    try:
        with _writing(path), stage(f"Writing {target.name}"):
            draft = scratch / "draft"
            (draft if folder else scratch).mkdir(parents=True)
            yield draft
            raise_if_interrupted()
            if target.is_dir():
                left = _not_replaced(target, draft)
                _move_into(target, draft)
                if left:
                    note(f"{path} also holds {first_few(left, 8)}, which this run did not write.")
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlanfitError(f"Cannot write {path}: {error.strerror or error}. Choose another path.") from None


def _scratch_place(target: Path) -> Path:
    """The nearest folder that exists, so that the draft is on the target's disk and can be renamed."""
    return next(place for place in (target.resolve(), *target.resolve().parents) if place.is_dir())


def _remove_abandoned_drafts(place: Path) -> None:
    """A process that is killed outright cannot remove its own."""
    for scratch in place.glob(f"{_SCRATCH}*"):
        process = scratch.name.removeprefix(_SCRATCH).partition("-")[0]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(scratch, ignore_errors=True)


def _move_into(target: Path, draft: Path) -> None:
    moves = {file: target / file.relative_to(draft) for file in draft.rglob("*") if file.is_file()}
    moves = {new: old for new, old in moves.items() if not (old.is_file() and filecmp.cmp(new, old, shallow=False))}
    _check_spares_inputs(moves.values())
    for new, old in moves.items():
        old.parent.mkdir(parents=True, exist_ok=True)
        new.replace(old)


def _not_replaced(target: Path, draft: Path) -> list[str]:
    """What only `target` has, shallowest first. Folders that the draft lacks are named but not searched."""
    shared = [Path(), *(folder.relative_to(draft) for folder in sorted(draft.rglob("*")) if folder.is_dir())]
    held = (folder / entry.name for folder in shared for entry in sorted((target / folder).glob("[!.]*")))
    return [name.as_posix() for name in held if not (draft / name).exists()]


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    """Write text files, as the same bytes on every platform. Files that exist are replaced.

    Args:
        folder: Where they go.
        texts: Each file's text, by its path within the folder.
    """
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def toml_lines(values: Mapping[str, Any]) -> list[str]:
    """`key = value` for each. Tables are inline, so that a line which a user adds below does not fall into one."""
    table = _inline_table(values)
    return [f"{tomlkit.key(key).as_string()} = {table.item(key).as_string()}" for key in values]


def _inline_table(values: Mapping[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update({key: _inline_table(value) if isinstance(value, dict) else value for key, value in values.items()})
    return table


def records(table: Any) -> list[dict[str, Any]]:
    """A data frame's rows for JSON, with None in empty cells."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def strict_json(value: Any) -> str:
    """JSON that any parser reads: a number that is not finite becomes null."""
    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
