"""The library's messages name Python arguments in backticks. Here they become the command line's flags.

`max_depth`         --max-depth
`overwrite=True`    --overwrite
`unit='ms'`         --unit ms
`pegs=(3, 2, 1)`    --pegs 3,2,1
`trial=COLUMN`      --trial COLUMN
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from typer import Typer
from typer.main import get_command

_OPTION_OF_ARGUMENT = {
    "columns": "by",
    "goals": "goal",
    "max_memory_mb": "max_memory",
    "peg_count": "pegs",
}
"""Where the library and the commands' functions name one thing differently."""

_QUOTED = r"(?<!\w)'.*?'(?!\w)"
_ARGUMENT = r"(?<![^\s(])`(?P<name>\w+)(?:=(?P<value>'.*?'|\".*?\"|[^`]+))?`(?=[.,;:)?]*(?:\s|$))"


def with_flags(message: str, app: Typer, typed: Sequence[str] = ()) -> str:
    """The user's own text stays as it is: what the message quotes, and what was `typed` on the command line."""
    if "`" not in message:
        return message

    def rewritten(match: re.Match[str]) -> str:
        flag = _flags(app).get(_OPTION_OF_ARGUMENT.get(match["name"], match["name"]))
        if flag is None:
            return match[0]
        return flag if match["value"] in (None, "True") else f"{flag} {_as_typed(match['value'])}"

    own = [re.escape(text) for text in typed if "`" in text]
    return re.sub("|".join([*own, _QUOTED, _ARGUMENT]), rewritten, message)


def _as_typed(value: str) -> str:
    if value.startswith("("):
        return re.sub(r"[()' ]", "", value)
    if value.startswith(("'", '"')):
        text = value[1:-1]
        return text if shlex.quote(text) == text else f'"{text}"'
    return value


@cache
def _flags(app: Typer) -> dict[str, str]:
    return {option.name: flag for option in _parameters(get_command(app)) if (flag := option.opts[0]).startswith("--")}


def _parameters(command: Any) -> Iterator[Any]:
    yield from command.params
    for inner in getattr(command, "commands", {}).values():
        yield from _parameters(inner)
