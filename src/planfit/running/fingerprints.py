"""Names for work that change whenever its result could: with the data, the settings, the code or a library."""

import hashlib
import json
import platform
import re
import sys
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parent.parent
_REFERENCE = re.compile(r"(?!planner:)[\w.]+:[\w.]+")


class _UsersCodeError(Exception):
    pass


def fingerprint(value: Any) -> str | None:
    """None if the value holds or names a user's own code, whose result may depend on anything."""
    try:
        return hashlib.sha256(json.dumps(_plain(value)).encode()).hexdigest()[:32]
    except _UsersCodeError:
        return None


def _plain(value: Any) -> Any:
    match value:
        case str() if _REFERENCE.fullmatch(value):
            raise _UsersCodeError
        case None | str() | int() | float():
            return value
        case np.ndarray() | np.generic():
            content = repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
            return [value.dtype.str, value.shape, hashlib.sha256(content).hexdigest()]
        case list() | tuple():
            return [_plain(item) for item in value]
        case dict():
            return [[repr(key), _plain(item)] for key, item in value.items()]
        case _ if is_dataclass(value) and type(value).__module__.startswith("planfit."):
            return [type(value).__qualname__, _plain(vars(value))]
    raise _UsersCodeError


def verbatim(value: Any) -> np.ndarray:
    """Marks data, such as a list of ids, in which `a:b` is no reference to code."""
    return np.frombuffer(repr(value).encode(), np.uint8)


@cache
def code_fingerprint() -> str:
    """Of planfit's source, since a version number does not change with every commit."""
    files = sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256(b"".join(file.read_bytes().replace(b"\r", b"") for file in files)).hexdigest()[:32]


def installation() -> list[str]:
    """planfit's code, Python, and every installed package with its version."""
    packages = sorted({entry.name for folder in sys.path if folder for entry in Path(folder).glob("*.dist-info")})
    return [code_fingerprint(), sys.version, platform.machine(), *packages]
