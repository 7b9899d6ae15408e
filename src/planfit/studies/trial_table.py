"""Every trial that a person faced, with the study's own columns that describe it as a whole."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.studies.folder import WITHOUT_STEPS
from planfit.studies.replay import COLUMNS, task_names
from planfit.studies.study import TRIAL_KEY, UNCAPPED, Study, outcome_name
from planfit.studies.tables import map_distinct
from planfit.values import read_numbers

ENDS_UNSOLVED = ["gave-up", "timed-out", "restarted"]

_ENDS_A_VISIT = ENDS_UNSOLVED[:2]
_OF_A_STEP = [*COLUMNS, "time_ms", UNCAPPED]


def trial_table(study: Study) -> tuple[pd.DataFrame, Array]:
    """One row per trial, in order, with `attempt` and `outcome`; and the row that each of `study.steps` belongs to."""
    steps, trial = study.steps, study.replayed.trial
    own = constant_within(steps.drop(columns=_OF_A_STEP, errors="ignore"), trial)
    table = steps.iloc[study.replayed.trial_starts[:-1]][[*TRIAL_KEY, "task", *own]].set_index(TRIAL_KEY)
    played = table.index
    personal = table[constant_within(table[own], study.replayed.trial_participant)].groupby("participant").first()
    if (logged := study.logged_trials) is not None:
        logged = logged.set_index(TRIAL_KEY)
        if "task" in logged:
            logged["task"] = task_names(logged["task"].fillna(""), study.tasks.problems)
        table = table.reindex(played.append(_unplayed(logged, played))).sort_index()
        logged, stepless = logged.reindex(table.index), ~table.index.isin(played)
        for name in logged.columns.drop(WITHOUT_STEPS, errors="ignore"):
            table[name] = table[name].astype(object).mask(stepless, logged[name]) if name in table else logged[name]
    row = table.index.get_indexer(played)[trial]
    table = table.reset_index().fillna({"task": ""})
    for name in personal.columns.drop(
        "attempt", errors="ignore"
    ):  # a trial without steps is still in its person's condition
        table[name] = table[name].where(table[name].notna(), table["participant"].map(personal[name]))
    table.attrs = steps.attrs
    outcome = _outcomes(table)
    outcome[solved_rows(study, row, len(table)) & (outcome == "")] = "solved"
    if "attempt" in table and read_numbers(table, "attempt", "steps.csv")[1].any():
        table = made_way_for(table, ["attempt"])
    return table.assign(attempt=_attempts(table), outcome=outcome), row


def solved_rows(study: Study, row: Array, trials: int) -> Array:
    solved = np.zeros(trials, bool)
    solved[row[study.replayed.trial_starts[:-1]]] = study.trials["solved"]
    return solved


def constant_within(table: pd.DataFrame, group: Array) -> list[str]:
    """The columns that hold one value in each group. A group's rows must lie together."""
    inside = np.diff(group) == 0
    return [name for name in table if not np.diff(pd.factorize(table[name].to_numpy())[0])[inside].any()]


def made_way_for(table: pd.DataFrame, computed: Iterable[str]) -> pd.DataFrame:
    """The study's own columns, with `logged_` before any name that planfit gives a column of its own."""
    return table.rename(columns={name: f"logged_{name}" for name in computed})


def _unplayed(logged: pd.DataFrame, played: pd.MultiIndex) -> pd.MultiIndex:
    """The trials that ended before any action, as against those that were deleted from steps.csv."""
    outcome = pd.Series(_outcomes(logged), logged.index)
    marked = WITHOUT_STEPS in logged and read_numbers(logged, WITHOUT_STEPS, "trials.csv")[0] == 1
    never_solved = (outcome.isin(ENDS_UNSOLVED) | marked).groupby("participant").transform("all")
    takes_part = never_solved | logged.index.get_level_values("participant").isin(played.unique("participant"))
    return logged.index[(outcome.isin(_ENDS_A_VISIT) | marked) & takes_part & ~logged.index.isin(played)]


def _outcomes(table: pd.DataFrame) -> Array:
    return map_distinct(table["outcome"] if "outcome" in table else np.full(len(table), ""), outcome_name)


def _attempts(table: pd.DataFrame) -> Array:
    """The study's own count where it has one, since that still holds when earlier attempts have been left out."""
    counted = table.groupby(["participant", "task"]).cumcount().to_numpy() + 1
    if "attempt" not in table:
        return np.where(table["task"] == "", 1, counted)
    logged = read_numbers(table, "attempt", "steps.csv")[0]
    logged = logged + (logged == 0).any()  # some logs count from 0
    return np.where(np.isfinite(logged), logged, counted).astype(np.int64)
