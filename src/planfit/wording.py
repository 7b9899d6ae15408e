"""Counts, lists and names, as messages and tables spell them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache


def counted(count: int, noun: str) -> str:
    """`1 trial`, or `1,200 trials`."""
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def listed(words: Iterable[str]) -> str:
    *rest, last = words
    return f"{', '.join(rest)} and {last}" if rest else last


def first_few(words: Sequence[str], most: int = 5, joint: str = ", ") -> str:
    return joint.join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """`Time (ms)` gives `time_ms`."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")
