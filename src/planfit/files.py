"""Reading users' text files, and writing outputs whole or not at all."""

import json
import math
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

lazy from charset_normalizer import from_bytes

from planfit.errors import PlanfitError, TooLargeError
from planfit.progress import note
from planfit.wording import first_few

type PathLike = str | Path

MAX_FILE_MB = 512


@contextmanager
def opened(path: PathLike) -> Iterator[IO[bytes]]:
    """A user's file, unless it is past the limit on size."""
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
        content = file.read()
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
    """Refuse an output path, if there is one, that holds something already. Call it before long work, to fail early."""
    if path is None or not Path(path).exists():
        return
    path = Path(path)
    if path.is_dir() != folder:
        found, wanted = ("file", "folder") if folder else ("folder", "file")
        raise PlanfitError(f"{path} is a {found}, but the output is a {wanted}. Choose another path.")
    if not overwrite and (not folder or any(path.iterdir())):
        raise PlanfitError(f"{path} already exists. Choose another path, or pass --overwrite.")


@contextmanager
def staged(path: PathLike, overwrite: bool = False, folder: bool = False) -> Iterator[Path]:
    """Yield a scratch file or folder, and move it to `path` once the block has succeeded.

    Overwriting a folder replaces the files of the same names. The others stay, and a note names them.
    """
    check_free(path, overwrite, folder)
    target = Path(path).resolve()
    scratch = next(place for place in (target, *target.parents) if place.is_dir()) / f".planfit-{uuid.uuid4().hex}"
    try:
        draft = scratch / "draft"
        (draft if folder else scratch).mkdir(parents=True)
        yield draft
        if target.is_dir():
            left = _not_replaced(target, draft)
            for file in [file for file in draft.rglob("*") if file.is_file()]:
                destination = target / file.relative_to(draft)
                destination.parent.mkdir(parents=True, exist_ok=True)
                file.replace(destination)
            if left:
                note(f"{path} also holds {first_few(left, 8)}, which this run did not write.")
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
    except OSError as error:
        raise PlanfitError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _not_replaced(target: Path, draft: Path) -> list[str]:
    """What only `target` has, shallowest first. Folders that the draft lacks are named but not searched."""
    shared = [Path(), *(folder.relative_to(draft) for folder in sorted(draft.rglob("*")) if folder.is_dir())]
    held = (folder / entry.name for folder in shared for entry in sorted((target / folder).glob("[!.]*")))
    return [name.as_posix() for name in held if not (draft / name).exists()]


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    """Write each text under its relative path, as the same bytes on every platform."""
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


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
