"""The errors that a user can cause, and can cure."""

import difflib
from collections.abc import Iterable

_PACKAGES_OF_EXTRA = {
    "cluster": '"dask[distributed]"',
    "experiment": 'fastapi "uvicorn[standard]"',
    "planners": "up-fast-downward up-symk",
}


class PlanfitError(Exception):
    """A mistake in the user's input. The message names the place, the cause and the cure."""


class TooLargeError(PlanfitError):
    """The work would pass a stated limit."""


class UnavailableError(PlanfitError):
    """A model cannot run on this study or machine; a comparison skips it with a note."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known word, or nothing."""
    close = difflib.get_close_matches(word, sorted(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def how_to_install(extra: str) -> str:
    """A sentence that also serves someone who has no clone. planfit itself is not on PyPI."""
    return f'Run `pip install {_PACKAGES_OF_EXTRA[extra]}`, or in a clone of planfit `pip install ".[{extra}]"`.'
