"""Which trial each row of a table belongs to, and the order in which a person played their trials.

The evidence, best first: dates; the numbers of sessions and trials; and the order of rows within one file. The number
of a condition or block is only a label, since those are counterbalanced, so there the file's order comes before it.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.importers import timing
from planfit.importers.columns import IGNORED, TableOptions
from planfit.importers.logs import Log
from planfit.importers.ordering import changes, in_visits
from planfit.importers.people import people_by_place
from planfit.importers.playback import INPUT, PLAYED, PRACTICE
from planfit.progress import note
from planfit.studies.cells.unpacking import ARCHIVE_ENDINGS
from planfit.studies.tables import map_distinct, map_rows
from planfit.values import MISSING
from planfit.wording import first_few, listed

_IN_TIME = ("wave", "visit", "timepoint", "time_point", "occasion", "week", "day", "session", "sitting", "run")
_SITTINGS = (*_IN_TIME, "block", "condition")
"""Names of columns in each value of which trial numbers may start again, the widest first."""
_SITTING = re.compile(rf"({'|'.join(_SITTINGS)})(_?(id|no|nr|num|number|name))?")
_STAGES = {"baseline": 0, "pre": 1, "pretest": 1, "before": 1, "post": 2, "posttest": 2, "after": 2, "followup": 3}
_COUNTS_ATTEMPTS = re.compile(r"tries|try|retry|retries|attempts")


def visits_of(options: TableOptions, log: Log, kind: Array, attempt: Array) -> pd.DataFrame:
    """The log's rows by participant, trial and attempt, as `in_visits` gives them."""
    participant = _participants(options, log)
    evidence = _Evidence(options, log, kind, participant)
    if named := options.columns("trial"):
        columns = [*_sittings(options, log, kind, participant), *named]
        for name in columns:
            given = ~np.isin(log.words(name), list(MISSING))
            log.require(name, given | (kind == IGNORED), "given on every row that `ignore` does not pick")
        keys = evidence.ranks(columns, named)
        trial = map_rows([log[name] for name in columns], lambda *cells: "/".join(cells))
    else:
        keys = [trial := _trials_by_task(options, log, kind, participant, evidence)]
    events = pd.DataFrame({"participant": participant, "trial": trial, "kind": kind}, dtype=object)
    return in_visits(log, events, keys, [attempt])


def attempts_of(options: TableOptions, log: Log) -> Array:
    """Numbers sort as numbers, and other labels as the file first has them."""
    if not options.attempt:
        return np.zeros(len(log))
    numbers = _numbers(log[options.attempt])
    if (np.isnan(numbers) & ~np.isin(log.words(options.attempt), [*MISSING, "practice"])).any():
        return pd.factorize(log[options.attempt])[0]
    return pd.Series(numbers).ffill().fillna(-1).to_numpy()


def refuse_sittings_as_retries(options: TableOptions, log: Log, events: pd.DataFrame) -> None:
    """Someone who seems to retry every trial, just where another column changes, may have come twice."""
    if options.attempt or not events["retry"].any():
        return
    events = events[events["kind"].isin(PLAYED)]
    tries = events.groupby("visit").agg(person=("participant", "first"), retries=("retry", "sum"))
    people = tries.groupby("person")["retries"].agg(["min", "max", "size"]).query("min > 0 and size > 1")
    events = events[events["participant"].isin(people.index)]
    if events.empty:
        return
    within = ~changes(events["visit"].to_numpy())
    for name in [name for name in log.cells if not _COUNTS_ATTEMPTS.fullmatch(name)]:
        cells = log.cells[name][events.index]
        few = (cells.groupby(events["participant"]).nunique() <= people["max"] + 1).all()
        if few and (changes(cells.to_numpy()) == events["retry"])[within].all():
            raise PlanfitError(
                f"{log.place(events.index[events['retry']][0])}: every trial of this participant begins again where "
                f"{name} changes. If that is another visit or session, "
                f"pass `trial='{name},{options.trial or 'trial'}'`. "
                f"If it is a retry, pass `attempt='{name}'`."
            )


def _participants(options: TableOptions, log: Log) -> Array:
    if options.participant:
        return log.ids(options.participant)
    if log.source.is_dir() or len(log.paths) > 1 or log.source.suffix.lower() in ARCHIVE_ENDINGS:
        note("No column names the participant, so each file or sheet is one. Otherwise, pass `participant=COLUMN`.")
        return people_by_place(log)
    raise PlanfitError(
        f"Which column of {log.source} names the participant? It has {', '.join(log.cells)[:300]}. Pass "
        "`participant=COLUMN`, or give a folder with a file for each person."
    )


def _sittings(options: TableOptions, log: Log, kind: Array, participant: Array) -> list[str]:
    """The columns, such as session, in each value of which the trial numbers start again."""
    own = options.columns("trial")
    taken = options.columns("participant", "trial", "task", "step", "attempt") + options.move_columns
    width = {name: _SITTINGS.index(match[1]) for name in log.cells if (match := _SITTING.fullmatch(name))}
    names = sorted((name for name in width if name not in taken), key=width.__getitem__)
    cells = log.cells[[*names, *own]].assign(**{"": participant})[kind == INPUT]
    found: list[str] = []
    for name in names:
        if cells[cells[name] != ""].groupby(["", *found, *own])[name].nunique().max() > 1:
            found.append(name)
    if found:
        note(f"Trial numbers start again in each {listed(found)}, so trials go by {listed([*found, *own])}.")
    return found


def _trials_by_task(options: TableOptions, log: Log, kind: Array, participant: Array, evidence: _Evidence) -> Array:
    if not (columns := [name for name in options.columns("task", "start", "goal") if name in log.cells]):
        raise PlanfitError(f"Which column of {log.source} numbers the trials? Pass `trial=COLUMN`.")
    note("No column numbers the trials, so one begins wherever the task changes. Otherwise, pass `trial=COLUMN`.")
    sittings = [name for name in log.cells if _in_time(name) and name not in options.columns("participant")]
    if len(log.paths) > 1 and pd.Series(log.part).groupby(participant).nunique().max() > 1:
        sittings.append("")
    ranks = evidence.ranks([*sittings, None], [""])
    order = np.lexsort([np.arange(len(log)), *ranks[::-1]])
    tasks = log.cells[columns].where((log.cells[columns] != "") & (kind != IGNORED)[:, None])
    tasks = tasks.assign(**{f" {level}": rank for level, rank in enumerate(ranks)}).iloc[order]
    tasks = tasks.groupby(participant[order]).ffill().fillna("")
    begins = (tasks != tasks.groupby(participant[order]).shift()).any(axis=1)
    return begins.groupby(participant[order]).cumsum().sort_index().to_numpy()


class _Evidence:
    def __init__(self, options: TableOptions, log: Log, kind: Array, participant: Array) -> None:
        self._log, self._clock = log, options.clock
        self._counts = (kind != IGNORED) & (kind != PRACTICE)
        self._person = pd.factorize(participant)[0]

    @cached_property
    def _dates(self) -> Array:
        return timing.dates_of(self._log)

    def ranks(self, columns: Sequence[str | None], named: Collection[str]) -> list[Array]:
        """A key to sort by for each column, within those before it. "" is the file, and None stands for the trial."""
        group, keys = self._person, []
        for level, name in enumerate(columns):
            if name is None:
                break
            cells = self._log[name] if name else np.array(self._log.places, object)[self._log.part]
            number = self._numbered(name, cells)
            is_last = level == len(columns) - 1
            # Labels, and practice, have keys below any number.
            value = np.where(np.isnan(number), -2.0 - pd.factorize(cells)[0], number)
            rows = pd.DataFrame({"group": group, "value": value, "number": number, "part": self._log.part})
            rows = rows[self._counts].sort_values("group", kind="stable")
            falls = ~changes(rows["group"].to_numpy()) & ~(np.diff(rows["number"], prepend=0) >= 0)
            if len(rows) and (falls.any() or rows["number"].isna().any() or not is_last):
                inner = None if is_last else columns[-1]
                order = self._order(rows, name, cells, is_last, inner, name in named)
                found = order.reindex(pd.MultiIndex.from_arrays([group, value])).to_numpy()
                value = np.where(np.isnan(found), value, found)
            missing = pd.Series(cells).isin([cell for cell in pd.unique(cells) if cell.lower() in MISSING])
            keys.append(key := pd.Series(value).mask(missing).ffill().fillna(-1).to_numpy())
            group = pd.factorize(group * len(key) + pd.factorize(key)[0])[0]
        return keys

    def _numbered(self, name: str, cells: Array) -> Array:
        """The cells as numbers, or all NaN unless every one that counts gives a place in time."""
        numbers = _numbers(cells)
        if _in_time(name) and np.isnan(numbers[self._counts]).any():
            same_wording = len({re.sub(r"\d+", "", cell) for cell in pd.unique(cells[self._counts])}) == 1
            numbers = map_distinct(cells, _number_within if same_wording else _stage, float)
        unreadable = [
            cell for cell in pd.unique(cells[np.isnan(numbers) & self._counts]) if cell.lower() not in MISSING
        ]
        return np.full(len(cells), np.nan) if unreadable else numbers

    def _order(
        self, rows: pd.DataFrame, name: str, cells: Array, is_last: bool, inner: str | None, is_named: bool
    ) -> pd.Series:
        """The place of each value within its group. `rows` are those that count, by group and then as in the file."""
        at = rows.index.to_numpy()
        begins = changes(rows["group"].to_numpy(), rows["value"].to_numpy())
        rows = rows.assign(row=at, begins=begins, date=self._dates[at], label=cells[at], back=False)
        if inner:
            rows["back"] = ~begins & (np.diff(_numbers(self._log[inner])[at], prepend=0) < 0)
        values = rows.groupby(["group", "value"], sort=False).agg(
            row=("row", "min"), number=("number", "first"), date=("date", "min"), label=("label", "first"),
            runs=("begins", "sum"), back=("back", "any"),
        )  # fmt: skip
        group = values.index.get_level_values("group")

        def throughout(holds: Array | pd.Series) -> pd.Series:
            return pd.Series(holds, values.index).groupby(group).transform("all")

        one_file = pd.Series((rows.groupby("group")["part"].nunique() == 1)[group].to_numpy(), values.index)
        dated = throughout(values["date"].notna() & ~values.assign(of=group).duplicated(["of", "date"]))
        numbered = throughout(values["number"].notna())
        # A file that was sorted by the column as text, 10 before 2, says nothing of the order of play.
        labels = values["label"].to_numpy()
        is_sorted = throughout(changes(group.to_numpy()) | (labels > np.roll(labels, 1)))
        in_order = one_file & ~is_sorted & throughout((values["runs"] == 1) & ~values["back"])
        if is_last:
            by_file = in_order & self._runs_on(rows)[group].to_numpy()
            by_date = dated & ~numbered
        else:
            by_file, by_date = in_order & (not _in_time(name)), dated
        unsure = ~one_file & ~by_date & (~numbered | name.startswith("condition")) & group.duplicated(keep=False)
        if unsure.any():
            self._tell_unknown_order(name, values[group == group[unsure][0]], is_named)
        elif is_last and not (numbered | by_date).all():
            note(f"{name} is not all numbers, so its values are taken in the order in which the file first has them.")
        place = np.select([by_date, by_file | ~numbered], [values["date"], values["row"]], values["number"])
        return pd.Series(place, values.index).groupby(group).rank(method="first")

    def _runs_on(self, rows: pd.DataFrame) -> pd.Series:
        """For each group, whether a clock rises through all its rows in the file's order, and so bears that out."""
        clock = rows["date"]
        if clock.isna().all() and self._clock:
            clock = pd.Series(_numbers(self._log[self._clock])[rows.index], rows.index)
        rises = clock.groupby(rows["group"]).diff()
        is_first = changes(rows["group"].to_numpy())
        return (is_first | (rises > 0) | ((rises == 0) & ~rows["begins"])).groupby(rows["group"]).all()

    def _tell_unknown_order(self, name: str, values: pd.DataFrame, is_named: bool) -> None:
        found = (
            f"{self._log.place(values['row'].iloc[0])}: this participant's {name or 'file'}s "
            f"({first_few(values['label'].tolist())}) are in several files, and no date says which came first."
        )
        if not is_named:
            raise PlanfitError(
                f"{found} Add a column session that numbers them. If their order does not matter, pass "
                f"`trial='{name},trial'`."
            )
        note(f"{found} They are taken in the order of their names.")


def _in_time(name: str) -> bool:
    match = _SITTING.fullmatch(name)
    return bool(match and match[1] in _IN_TIME)


def _numbers(cells: Array) -> Array:
    codes, distinct = pd.factorize(cells)
    return pd.to_numeric(pd.Series(distinct).str.replace(",", "."), errors="coerce").to_numpy(float)[codes]


def _number_within(label: str) -> float:
    """`T2` and `visit 2` give 2."""
    return float(found[1]) if (found := re.fullmatch(r"\D*(\d+)\D*", label)) else np.nan


def _stage(label: str) -> float:
    return _STAGES.get(re.sub(r"[\W_]", "", label.lower()), np.nan)
