"""Checks a log row by row, and replays it through the grounded tasks."""

from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.task import ground_name
from planfit.studies.tables import map_distinct
from planfit.values import read_numbers
from planfit.wording import counted

COLUMNS = ["participant", "trial", "task", "step", "action"]

_LISTED_FAULTS = 200
_LISTED_ACTIONS = 20


class Fault(NamedTuple):
    row: int
    participant: str
    trial: str
    message: str

    def __str__(self) -> str:
        return f"row {self.row}, participant {self.participant}, trial {self.trial}: {self.message}"


class InvalidStepsError(PlanfitError):
    """`faults` has every bad row; the message lists the first 200."""

    def __init__(self, file: str, faults: list[Fault]) -> None:
        self.file = file
        self.faults = faults
        super().__init__(self.listing(_LISTED_FAULTS))

    def listing(self, most: int) -> str:
        trials = len({(fault.participant, fault.trial) for fault in self.faults})
        lines = [f"{self.file} has {counted(len(self.faults), 'fault')}, in {counted(trials, 'trial')}:"]
        lines += [f"  {fault}" for fault in self.faults[:most]]
        if len(self.faults) > most:
            lines.append(f"  ... and {len(self.faults) - most:,} more; `planfit check` lists them all.")
        lines.append("Correct these rows, or pass `skip_invalid=True` to go on without their trials.")
        return "\n".join(lines)


def task_names(written: pd.Series, known: Iterable[str]) -> Array:
    """The problem that each cell names. Letter case and the ending `.pddl` are free where that leaves one match."""
    names = set(known)
    folded = pd.Series(sorted(names), [normalize("NFC", name.lower()) for name in sorted(names)])
    loose = folded[~folded.index.duplicated(keep=False)].to_dict()
    return map_distinct(
        written, lambda cell: cell if cell in names else loose.get(str(cell).lower().removesuffix(".pddl"), str(cell))
    )


class Replay:
    """`steps` holds the valid trials, sorted and typed, with the `position` and `option` of each row beside it."""

    def __init__(
        self, table: pd.DataFrame, tasks: TaskSet, known_tasks: Iterable[str], file: str, found: Iterable[Fault] = ()
    ) -> None:
        """`found` are faults that other checks have found in the table."""
        self._table = table
        self.faults = list(found)
        steps = typed = self._typed(table, sorted(known_tasks), file)
        participant, _ = pd.factorize(steps["participant"].to_numpy(), sort=True)
        order = np.lexsort((steps["step"], steps["trial"], participant))
        steps, participant = steps.iloc[order], participant[order]
        is_first = (np.diff(participant, prepend=-1) != 0) | (np.diff(steps["trial"], prepend=-1) != 0)
        trial = np.cumsum(is_first) - 1
        first = np.flatnonzero(is_first)
        self._check_order(steps, is_first, first[trial])
        # A trial is replayed up to its first row that is out of order, as the states after it are unknown.
        sound = (steps["step"].to_numpy() == np.arange(len(steps)) - first[trial] + 1) & (steps["trial"] >= 0)
        sound &= steps["task"].isin(tasks.problems) & (steps["task"] == steps["task"].to_numpy()[first[trial]])
        position, option, final = self._walk(steps, first, sound.to_numpy(), tasks)
        self.faults.sort()
        bad = np.zeros(len(first), bool)
        bad[trial[steps.index.isin([fault.row for fault in self.faults])]] = True
        bad[trial[steps.index.isin(_cut_short(typed))]] = True
        self.invalid_trials, self.invalid_rows = int(bad.sum()), int(bad[trial].sum())
        valid = ~bad[trial]
        self.steps = steps[valid].reset_index(drop=True)
        self.position, self.option, self.final_position = position[valid], option[valid], final[~bad]
        self.trial_length = np.bincount(trial, minlength=len(first))[~bad]

    def _blame(self, row: int, message: str) -> None:
        cells = self._table.loc[row]
        self.faults.append(Fault(int(row), str(cells["participant"]), str(cells["trial"]), message))

    def _typed(self, table: pd.DataFrame, known: list[str], file: str) -> pd.DataFrame:
        typed = {
            "participant": map_distinct(table["participant"], lambda cell: "" if pd.isna(cell) else str(cell)),
            "task": task_names(table["task"], known),
            "action": map_distinct(table["action"], lambda cell: ground_name(str(cell))),
            "time_ms": np.full(len(table), np.nan),
        }
        for row in table.index[typed["participant"] == ""]:
            self._blame(row, "the participant is empty. Give it on every row.")
        for name in sorted(set(typed["task"]) - set(known)):
            cure = did_you_mean(name, known) or f" Add problems/{name}.pddl."
            rows = table[typed["task"] == name].drop_duplicates(["participant", "trial"]).index
            for row in rows:
                self._blame(row, f"unknown task '{name}'.{cure}")
        for column, least in (("trial", 0), ("step", 1)):
            numbers, _ = read_numbers(table, column, file)
            whole = (numbers >= least) & (numbers < 2**53) & (numbers == np.floor(numbers))
            for row, cell in table[column][~whole].items():
                self._blame(row, f"{column} is '{cell}', but it must be a whole number, counted from 1.")
            typed[column] = np.where(whole, numbers, -1).astype(np.int64)
        if "time_ms" in table:
            typed["time_ms"], unreadable = read_numbers(table, "time_ms", file)
            for row, cell in table["time_ms"][unreadable].items():
                self._blame(row, f"time_ms is '{cell}', which is not a number. Give milliseconds, or leave it empty.")
            for row, cell in table["time_ms"][(typed["time_ms"] < 0) & ~unreadable].items():
                self._blame(row, f"time_ms is negative ({cell}). Give the time before the action, or leave it empty.")
        further = {name: table[name] for name in table if name not in typed}
        columns = {name: pd.Series(typed[name], table.index, typed[name].dtype) for name in [*COLUMNS, "time_ms"]}
        return pd.DataFrame(columns | further)

    def _check_order(self, steps: pd.DataFrame, is_first: Array, first_row: Array) -> None:
        step, task, rows = steps["step"].to_numpy(), steps["task"].to_numpy(), steps.index
        before = np.where(is_first, 0, np.roll(step, 1))
        placed = (step > 0) & (before >= 0) & (steps["trial"].to_numpy() >= 0)
        for i in np.flatnonzero(placed & (step == before)):
            self._blame(rows[i], f"step {step[i]} repeats row {rows[i - 1]}. Remove one, or begin a new trial.")
        for i in np.flatnonzero(placed & (step > before + 1)):
            self._blame(rows[i], f"step {before[i] + 1} is missing before step {step[i]}. Steps count from 1.")
        for i in np.flatnonzero(placed & (task != task[first_row]) & (task != np.roll(task, 1))):
            self._blame(rows[i], f"the task changes from {task[first_row[i]]} to {task[i]}. Begin a new trial.")

    def _walk(self, steps: pd.DataFrame, first: Array, sound: Array, tasks: TaskSet) -> tuple[Array, Array, Array]:
        positions = tasks.positions
        actions, names = steps["action"].tolist(), steps["task"].tolist()
        position, option, final = [0] * len(steps), [0] * len(steps), [0] * len(first)
        ends = np.append(first[1:], len(steps))
        unsound = np.append(np.flatnonzero(~sound), len(steps))
        ends = np.minimum(ends, unsound[np.searchsorted(unsound, first)])
        moves = positions.moves
        after: dict[int, int] = {}
        for trial, (start, end) in enumerate(zip(first.tolist(), ends.tolist(), strict=True)):
            here = positions.start(names[start]) if start < end else 0
            for row in range(start, end):
                taken = moves[here].get(actions[row])
                if taken is None:
                    step, legal = row - start + 1, listed_actions(list(moves[here]))
                    self._blame(steps.index[row], f"{actions[row]} is not legal at step {step}. Legal there: {legal}.")
                    break
                position[row], option[row] = here, taken
                if taken not in after:
                    after[taken] = positions.after(taken)
                here = after[taken]
            final[trial] = here
        return np.array(position, np.int64), np.array(option, np.int64), np.array(final, np.int64)


def listed_actions(actions: list[str]) -> str:
    more = f" and {len(actions) - _LISTED_ACTIONS} more" if len(actions) > _LISTED_ACTIONS else ""
    return (" ".join(actions[:_LISTED_ACTIONS]) or "nothing") + more


def _cut_short(steps: pd.DataFrame) -> pd.Index:
    """The rows whose next step stands under them without a participant or trial. Their trials would seem unfinished."""
    nameless = (steps["participant"].to_numpy() == "") | (steps["trial"].to_numpy() < 0)
    return steps.index[:-1][nameless[1:] & (np.diff(steps["step"]) == 1)]
