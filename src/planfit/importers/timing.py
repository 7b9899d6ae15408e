"""The pause before each row, from times per step or from a running clock. A time that is unknown stays unknown."""

import re

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.importers.logs import Log
from planfit.importers.ordering import changes
from planfit.importers.playback import PLAYED, RESTART, SHOWN
from planfit.progress import note
from planfit.values import MISSING
from planfit.wording import column_name, counted

_MS_IN = {"ms": 1, "s": 1000}
_UNIT_WORDS = {"ms": {"ms", "msec", "millis", "milliseconds"}, "s": {"s", "sec", "secs", "seconds"}}
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_STAMP = re.compile(rf"{_DATE.pattern}([ T]\d\d:\d\d.*)?")  # a workbook gives midnight as the date alone
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?(\.\d*)?")
_DURATION = re.compile(r"\d+:\d\d:\d\d([.,]\d+)?")
_RARE = 0.02
_DAY_MS = 86_400_000


def is_timestamp(log: Log, column: str) -> bool:
    return bool(_STAMP.fullmatch(_first_cell(log, column)))


def milliseconds(log: Log, column: str, unit: str | None, used: Array) -> Array:
    """A column of numbers, of durations such as 0:00:01.5, or of timestamps such as 2027-01-04 15:53:19.250."""
    first, cells = _first_cell(log, column), log.cells[column]
    if _STAMP.fullmatch(first) or _DURATION.fullmatch(first):
        if _STAMP.fullmatch(first):
            times = _stamps(cells)
        else:
            spans = pd.to_timedelta(cells.str.replace(",", ".").where(cells.str.contains(":")), errors="coerce")
            times = (spans / pd.Timedelta(milliseconds=1)).to_numpy(float)
        log.require(column, ~used | ~np.isnan(times) | cells.str.lower().isin(MISSING).to_numpy(), f"like '{first}'")
        return times
    if ":" in first:
        raise PlanfitError(
            f"{log.source}: {column} has times such as '{first}', which can be read in more than one way. "
            "Format them as 2027-01-31 15:53:19.250 or 0:01:02.500, or as numbers."
        )
    unit = unit or _unit_in(log.titles.get(column, column))
    if unit not in _MS_IN:
        raise PlanfitError(
            f"Is {column}, such as '{first}', in milliseconds or seconds? Pass `unit='ms'` or `unit='s'`."
        )
    times = log.numbers(column, used=used) * _MS_IN[unit]
    log.require(column, ~used | ~(times < 0), "0 or more, or empty if it is unknown")
    return np.where(times < 0, np.nan, times)


def _unit_in(title: str) -> str | None:
    """The s of `Subject's RT` is no unit, nor that of `S RT`."""
    first, *others = column_name(re.sub(r"(?<=\w)['`\u2019\u00b4]s\b", "", title.lower())).split("_")
    words = {*others, *([first] if first != "s" or not others else [])}
    return next((unit for unit, names in _UNIT_WORDS.items() if names & words), None)


def past_midnight(log: Log, column: str, times: Array, visit: Array) -> Array:
    """Times of day, with a day added to those after a midnight that falls within their trial."""
    if not _DURATION.fullmatch(_first_cell(log, column)) or (times >= _DAY_MS).any():
        return times
    return times + _DAY_MS * (pd.Series(times).groupby(visit).transform("max").to_numpy() - times > _DAY_MS / 2)


def _first_cell(log: Log, column: str) -> str:
    return next((cell for cell in log[column] if cell.lower() not in MISSING), "")


def dates_of(log: Log) -> Array:
    """For each row, the milliseconds of the log's finest column of dates or Unix times; NaN if there is none."""
    found = [np.full(len(log), np.nan)]
    for column in log.cells:
        first = _first_cell(log, column)
        if _DATE.match(first):
            found.append(_stamps(log.cells[column]))
        elif _UNIX_TIME.fullmatch(first) and re.search("time|date|clock|epoch", column):
            found.append(pd.to_numeric(log.cells[column], errors="coerce").to_numpy(float))
    return max(found, key=lambda dates: len(np.unique(dates[~np.isnan(dates)])))


def _stamps(cells: pd.Series) -> Array:
    stamps = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    return ((stamps - stamps.min()) / pd.Timedelta(milliseconds=1)).to_numpy(float)


def refuse_whole_minutes(log: Log, column: str, clock: Array) -> None:
    known = clock[~np.isnan(clock)]
    if len(known) > 1 and not (known % 60_000).any():
        raise PlanfitError(
            f"{log.source}: {column} has no seconds, as in '{_first_cell(log, column)}', so it cannot time a step. A "
            'spreadsheet may have cut them off. Export it with them, or pass `clock=""` for a study without times.'
        )


def _without_clock_faults(log: Log, events: pd.DataFrame, since: Array, column: str) -> Array:
    """A clock that is set back now and then costs those pauses. One that often falls is no clock."""
    falls = since < 0
    if falls.sum() > min(max(1, _RARE * len(since)), (since >= 0).sum() / 2):
        log.blame(events.index[falls].to_numpy(), lambda _: f"{column} runs backwards. It must rise within a trial.")
    elif falls.any():
        note(
            f"{column} goes back at {counted(int(falls.sum()), 'row')}, first at {log.place(events.index[falls][0])}. "
            "The pauses there are left empty."
        )
        # If it jumps forward again at once, it was one reading that was wrong, and so are both pauses round it.
        falls[1:] |= falls[:-1] & (since[1:] + since[:-1] >= 0)
    return np.where(falls, np.nan, since)


def pauses_of_clock(log: Log, events: pd.DataFrame, clock: Array, column: str, zero: str | None) -> Array:
    """`zero` says whether the clock starts with each "trial" or runs through the "session"; None finds out."""
    timed = events["kind"].isin(PLAYED).to_numpy()
    pauses, events = np.full(len(events), np.nan), events[timed]
    if np.isnan(clock[events.index]).all():
        return pauses
    now, kind = clock[events.index], events["kind"].to_numpy()
    since = np.diff(now, prepend=np.nan)
    first = changes(events["visit"].to_numpy())
    after_restart = np.roll(kind == RESTART, 1) & ~first
    unmarked_retry = events["retry"].to_numpy() & ~first & ~after_restart & (kind != RESTART)
    if zero is None and (kind[first] != SHOWN).any():
        between = since[first & ~changes(events["participant"].to_numpy())]
        if not len(between) or (between < 0).mean() < 0.5:
            raise PlanfitError(
                f"Where does the clock {column} start? If it is 0 when each board appears, pass `clock_zero='trial'`. "
                "If it runs on, mark the rows at which boards appear with `shown='COLUMN=VALUE'`, or pass "
                "`clock_zero='session'`, which leaves each trial's first step without a time."
            )
        zero = "trial"
    retry = after_restart | unmarked_retry
    if (since[retry] < 0).any():  # this clock starts again with each attempt
        first = first | retry
    since[unmarked_retry | (kind == SHOWN)] = np.nan
    since[first] = now[first] if zero == "trial" else np.nan
    pauses[timed] = _without_clock_faults(log, events, since, column)
    return pauses
