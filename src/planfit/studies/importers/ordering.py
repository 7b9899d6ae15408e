"""Puts a log's rows in the order of play, and finds where visits and attempts begin."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.studies.importers.logs import Log
from planfit.studies.importers.playback import INPUT, PRACTICE, RESTART, SHOWN


def changes(*columns: Array) -> Array:
    """Whether each row differs from the one before in any of the columns. The first row does."""
    return np.append(True, np.any([cells[1:] != cells[:-1] for cells in columns], axis=0))


def in_visits(log: Log, events: pd.DataFrame, trial: Sequence[Array], within: Sequence[Array] = ()) -> pd.DataFrame:
    """Sort by participant, then the keys of `trial`, then those `within` it, then as in the file; and number visits."""
    person, _ = pd.factorize(events["participant"].to_numpy(), sort=True)
    keys = [person, (events["kind"] != PRACTICE).to_numpy(), *(np.nan_to_num(key, nan=-1) for key in trial)]
    order = np.lexsort([*keys, *within][::-1])
    events = events.iloc[order].assign(visit=np.cumsum(changes(*(key[order] for key in keys))) - 1)
    rows, begins = events.index.to_numpy(), changes(events["visit"].to_numpy())
    before = pd.Series(np.roll(rows, 1), rows)
    log.blame(rows[events["participant"] == ""], lambda _: "the participant is empty. Give it on every row.")
    log.blame(
        rows[changes(log.part[rows]) & ~begins],
        lambda row: (
            f"this participant and trial are also in {log.place(before[row])}. Remove one copy, or give "
            "each session its own ids or trial numbers."
        ),
    )
    return events


def one_task_a_visit(log: Log, events: pd.DataFrame) -> pd.DataFrame:
    """A task that is given on some rows of a visit holds for all. Two tasks in one visit are a fault."""
    given = events["task"].where(events["task"] != "")
    task = given.groupby(events["visit"]).transform("first").fillna("")
    log.blame(
        events.index[given.notna() & (given != task)].to_numpy(),
        lambda row: (
            f"the task changes from {task[row]} to {given[row]} within a trial. If trial numbers start again "
            "in each block, name both columns, as in --trial block,trial."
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
    repeated = pd.DataFrame({"group": group, "key": key}).assign(kind=kind).duplicated().to_numpy() & (kind == INPUT)
    begins_again = ((kind == RESTART) & (np.isnan(key) | (not is_step))) | (repeated & is_step)
    begins_again |= (kind == SHOWN) & pd.DataFrame({"group": group, "kind": kind}).duplicated().to_numpy()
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
            f'Give --attempt COLUMN for retries, or --step "" if {column} does not number the rows.'
        ),
    )
    opening = changes(frame["visit"].to_numpy())
    if np.median(step[opening]) <= 1:
        log.blame(
            rows[opening & (step > 1)], lambda row: f"the trial begins at {column} {steps[row]:g}. Add its start."
        )
    return np.isin(np.arange(len(events)), frame["at"][again])
