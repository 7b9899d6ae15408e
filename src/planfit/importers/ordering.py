"""Puts a log's rows in the order of play, and finds where visits and attempts begin."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.importers.logs import Log
from planfit.importers.playback import INPUT, PLAYED, PRACTICE, RESTART, SHOWN
from planfit.wording import counted

_IN_ORDER = 3
"""Within the trials of a file that is in order, steps rise this many times as often as retries make them fall."""


def changes(*columns: Array) -> Array:
    """Whether each row differs from the one before in any of the columns. The first row does."""
    return np.append(True, np.any([cells[1:] != cells[:-1] for cells in columns], axis=0))


def with_text(events: pd.DataFrame, **columns: Array) -> pd.DataFrame:
    """As `assign`, but the strings stay Python's own, which pandas would copy to Arrow and back at every use."""
    return events.assign(**{name: pd.Series(cells, events.index, object) for name, cells in columns.items()})


def likeliest_order(group: Array, orders: Sequence[Array], breaks: Callable[[Array, Array], Array]) -> Array:
    """For each group, the first of the orders in which the fewest rows fail to follow the row before.

    Each order lists the same rows, sorted by group. `breaks` takes the rows before and the rows themselves.
    """
    own = group[orders[0]]
    inside = ~changes(own)
    counts = [np.bincount(own, breaks(np.roll(order, 1), order) & inside) for order in orders]
    return np.choose(np.argmin(counts, axis=0)[own], orders)


def in_visits(log: Log, events: pd.DataFrame, trial: Sequence[Array], within: Sequence[Array] = ()) -> pd.DataFrame:
    """Sort by participant, then the keys of `trial`, then those `within` it, then as in the file; and number visits."""
    person, _ = pd.factorize(events["participant"].to_numpy(), sort=True)
    keys = [person, (events["kind"] != PRACTICE).to_numpy(), *(np.nan_to_num(key, nan=-1) for key in trial)]
    order = np.lexsort([*keys, *within][::-1])
    events = events.iloc[order].assign(visit=np.cumsum(changes(*(key[order] for key in keys))) - 1)
    rows, begins = events.index.to_numpy(), changes(events["visit"].to_numpy())
    before = pd.Series(np.roll(rows, 1), rows)
    # Not one trial's fault, to be skipped: the trial that the row belongs to would stay, and seem unfinished.
    if len(nameless := rows[(events["participant"] == "") & events["kind"].isin(PLAYED)]):
        raise PlanfitError(
            f"{log.place(nameless.min())}: the participant is empty, as in {counted(len(nameless), 'row')} in all. "
            "Give it on every row. If an empty cell means the same as above, fill the column down."
        )
    log.blame(
        rows[changes(log.part[rows]) & ~begins],
        lambda row: (
            f"this participant and trial are also in {log.place(before[row])}. Remove one copy, or give "
            "each session its own ids or trial numbers."
        ),
    )
    return events


def blame_returns(log: Log, events: pd.DataFrame, key: Array, attempt: Array, is_step: bool, cure: str) -> None:
    """A trial that comes again after others, in a file that is in order, is of another session or a second copy.

    `key` is the step number or the clock of each row of the log, if there is one.
    """
    played = events.loc[events["kind"].isin(PLAYED), ["participant", "visit", "kind"]]
    played = played.iloc[np.lexsort((played.index, pd.factorize(played["participant"])[0]))]
    rows, visit = played.index.to_numpy(), played["visit"].to_numpy()
    if not len(rows):
        return
    begins = changes(visit, attempt[rows])
    runs = played.assign(attempt=attempt[rows], row=rows, first=key[rows])[begins].reset_index(drop=True)
    runs["last"] = np.fmax.reduceat(key[rows], np.flatnonzero(begins))
    earlier = runs.groupby(["visit", "attempt"])[["row", "first", "last"]].shift()
    again = earlier["row"].notna() & (runs["kind"] != RESTART)
    if not np.isnan(key).all():  # then rows may be in any order, so only whole trials in order count
        rises = np.diff(key[rows])[~begins[1:]]
        again &= (rises > 0).sum() > max(_IN_ORDER * (rises < 0).sum(), begins.sum() / 2)
        overlaps = (runs["first"] <= earlier["last"]) & (runs["last"] >= earlier["first"])
        again &= overlaps if is_step else overlaps | (again.groupby(runs["participant"]).transform("sum") > 1)
    before = pd.Series(earlier["row"][again].to_numpy(np.int64), runs["row"][again])
    log.blame(
        before.index.to_numpy(),
        lambda row: f"this participant and trial come again, after {log.place(before[row])} and other trials. {cure}",
    )


def one_task_a_visit(log: Log, events: pd.DataFrame) -> pd.DataFrame:
    """A task that is given on some rows of a visit holds for all. Two tasks in one visit are a fault."""
    given = events["task"].where(events["task"] != "")
    task = given.groupby(events["visit"]).transform("first").fillna("")
    log.blame(
        events.index[given.notna() & (given != task)].to_numpy(),
        lambda row: (
            f"the task changes from {task[row]} to {given[row]} within a trial. If trial numbers start again "
            "in each block, name both columns, as in `trial='block,trial'`."
        ),
    )
    log.blame(
        events.index[(task == "") & (events["kind"] == INPUT)].to_numpy(),
        lambda _: "no row of this trial gives its task, or its start and goal.",
    )
    return events.assign(task=task)


def by_key(events: pd.DataFrame, key: Array, attempt: Array, is_step: bool) -> pd.DataFrame:
    """Sort each attempt by its step or clock. Where that starts again in a retry, only the file gives the order."""
    rows, visit, kind = events.index.to_numpy(), events["visit"].to_numpy(), events["kind"].to_numpy()
    group = np.cumsum(changes(visit, attempt[rows]))
    key = key[rows]
    code = pd.factorize(kind)[0]
    repeated = pd.DataFrame({"group": group, "key": key, "kind": code}).duplicated().to_numpy() & (kind == INPUT)
    begins_again = ((kind == RESTART) & (np.isnan(key) | (not is_step))) | (repeated & is_step)
    begins_again |= (kind == SHOWN) & pd.DataFrame({"group": group, "kind": code}).duplicated().to_numpy()
    key = np.where(np.isnan(key), np.where(kind == SHOWN, -np.inf, np.inf), key)
    return events.iloc[np.lexsort((np.where(np.isin(group, group[begins_again]), 0, key), group))]


def retries_by_step(log: Log, events: pd.DataFrame, steps: Array, column: str) -> Array:
    """Which events begin another attempt, as the step number starts again. A gap or a repeat is a fault."""
    frame = events.assign(step=steps[events.index], attempt=events["retry"].cumsum(), at=np.arange(len(events)))
    frame["marks"] = frame["kind"].isin([RESTART, SHOWN]).cumsum()
    frame = frame[frame["step"].notna()]
    step, rows, is_input = frame["step"].to_numpy(), frame.index.to_numpy(), (frame["kind"] == INPUT).to_numpy()
    first, before = changes(frame["visit"].to_numpy(), frame["attempt"].to_numpy()), np.roll(step, 1)
    lowest = frame.groupby("visit")["step"].transform("min").to_numpy()
    marked = changes(frame["marks"].to_numpy()) | np.roll((frame["kind"] == RESTART).to_numpy(), 1)
    again = is_input & ~first & ~marked & (step == lowest) & (before > step)
    follows = (step == before + 1) | (marked & (step <= before)) | (~np.roll(is_input, 1) & (step == before))
    odd = is_input & ~first & ~again & ~follows
    previous = pd.Series(before, rows)
    log.blame(
        rows[odd],
        lambda row: (
            f"{column} goes from {previous[row]:g} to {steps[row]:g}. Check for a missing or repeated row. "
            f'Give `attempt=COLUMN` for retries, or `step=""` if {column} does not number the rows.'
        ),
    )
    opening = changes(frame["visit"].to_numpy())
    if np.median(step[opening]) <= 1:
        log.blame(
            rows[opening & (step > 1)], lambda row: f"the trial begins at {column} {steps[row]:g}. Add its start."
        )
    return np.isin(np.arange(len(events)), frame["at"][again])
