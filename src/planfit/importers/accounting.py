"""From a log that has been played back to a study's files, with every row and trial accounted for."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.importers.logs import Log
from planfit.importers.playback import ACTION, INVALID, PLAYED, PRACTICE, Playback
from planfit.studies.folder import FIRST_PUT_BACK, PUT_BACKS, SET_ASIDE, WITHOUT_STEPS, StudyFiles
from planfit.wording import counted

IS_INVALID = "it is invalid"
_LISTED_FAULTS, _ALIKE = 20, 3
_TAKEN = {"participant", "trial", "task", "step", "action", "time_ms", "attempt", "outcome", "final_pause_ms"}
_TAKEN |= {"steps", "solved", "option", PUT_BACKS, FIRST_PUT_BACK, WITHOUT_STEPS}


def study_files(
    played: Playback, further: Iterable[str], settings: Mapping[str, Any], skip_invalid: bool, renumber: bool = False
) -> StudyFiles:
    """`further` names the columns to keep. Trials keep the source's numbers if they can, and unless `renumber`."""
    log, events = played.log, played.events
    faults = report_faults(log, events, skip_invalid)
    invalid = events["visit"].isin(faults["visit"]).to_numpy()
    kind = np.where(invalid, INVALID, np.array(played.kind, object))
    acts = kind == ACTION
    if not acts.any():
        report_faults(log, events, skip_invalid=False)
        raise PlanfitError(f"{log.source} holds no action. Its rows are: {_listed(count_rows(kind))}.")
    trials, attempt = _trials(played, renumber)
    owner = np.where(invalid, -1, played.trial)
    steps = trials[["participant", "trial", "task"]].take(owner[acts]).reset_index(drop=True)
    steps = steps.assign(
        step=np.array(played.step)[acts],
        action=np.array(played.action, object)[acts],
        time_ms=np.array(played.time_ms)[acts].round(6),
        attempt=attempt[owner[acts]],
    )
    if "source_trial" in trials:
        steps["source_trial"] = trials["source_trial"].to_numpy()[owner[acts]]
    for column in further:
        name, cells = column, log[column][events.index]
        while name in _TAKEN or name in steps or name in trials:
            name = f"source_{name}"
        if (cells[acts] != "").any():
            steps[name] = pd.Series(cells[acts], dtype=object)
        if (values := _per_trial(cells, owner, len(trials))) is not None:
            trials[name] = values
    trials = trials[np.isin(np.arange(len(trials)), owner)].reset_index(drop=True)
    practice = events[kind == PRACTICE].drop_duplicates("visit").assign(reason=PRACTICE, fault="")
    aside = pd.concat([practice, faults.assign(reason=IS_INVALID)])
    aside = aside[SET_ASIDE].assign(source_row=log.row[aside.index], fault=aside["fault"])
    source_rows = events.index[acts]
    problems = {name: played.tasks.problems[name].text for name in sorted(set(trials["task"]) - {""})}
    return StudyFiles(
        played.tasks.domain.text,
        problems,
        steps,
        trials,
        {**settings, "source_rows": count_rows(kind)},
        {name: text for name, text in played.tasks.drawings.items() if name in problems},
        aside.reset_index(drop=True),
        place_of=lambda row: log.place(source_rows[row]),
    )


def without_trials(files: StudyFiles, faults: pd.DataFrame) -> StudyFiles:
    """Move the trials in which a study's own checks found faults to `set_aside`."""
    faults = faults.drop_duplicates(["participant", "trial"])
    bad = list(zip(faults["participant"], faults["trial"], strict=True))

    def is_bad(table: pd.DataFrame) -> Array:
        return pd.MultiIndex.from_frame(table[["participant", "trial"]].astype(str)).isin(bad)

    aside = faults[["participant", "trial"]].assign(
        task=files.steps["task"][faults["row"]].to_numpy(), reason=IS_INVALID, fault=faults["message"]
    )
    gone, settings = is_bad(files.steps), dict(files.settings)
    if ACTION in (rows := Counter(settings.get("source_rows", {}))):
        rows.update({ACTION: -int(gone.sum()), INVALID: int(gone.sum())})
        settings["source_rows"] = dict(rows)
    return replace(
        files,
        settings=settings,
        steps=files.steps[~gone],
        trials=None if files.trials is None else files.trials[~is_bad(files.trials)],
        set_aside=pd.concat([files.set_aside, aside], ignore_index=True),
    )


def mark_trials_without_steps(files: StudyFiles) -> None:
    """A trial that was shown counts. Where its outcome does not tell it from one that was deleted, a column does."""
    if files.trials is None or "outcome" not in files.trials:
        return
    key = ["participant", "trial"]
    unplayed = ~pd.MultiIndex.from_frame(files.trials[key]).isin(
        pd.MultiIndex.from_frame(files.steps.loc[files.steps["step"] == 1, key])
    )
    if (unplayed & ~files.trials["outcome"].isin(["solved", "gave-up", "timed-out"])).any():
        files.trials = files.trials.assign(**{WITHOUT_STEPS: unplayed.astype(int)})


def count_rows(kinds: Iterable[str]) -> dict[str, int]:
    """Actions first, and then the commonest."""
    return dict(sorted(Counter(kinds).items(), key=lambda item: (item[0] != ACTION, -item[1], item[0])))


def report_faults(log: Log, events: pd.DataFrame, skip_invalid: bool) -> pd.DataFrame:
    """The first faulty event of each visit, with its `fault`; or an error that lists them. Unplayed rows have none."""
    faults = events[events.index.isin(list(log.faults)) & events["kind"].isin(PLAYED)].drop_duplicates("visit")
    faults = faults.assign(fault=[f"{log.place(row)}: {log.faults[row]}" for row in faults.index])
    if len(faults) and not skip_invalid:
        lines = [f"{len(faults):,} of {counted(events['visit'].nunique(), 'trial')} had a fault. The first in each:"]
        listed = faults["fault"].groupby(log.faults.get).head(_ALIKE).iloc[:_LISTED_FAULTS]
        lines += [f"  {fault}" for fault in listed]
        lines += [f"  ... and {len(faults) - len(listed):,} more."] * (len(faults) > len(listed))
        lines.append("Correct the rows or the options, or pass `skip_invalid=True` to go on without these trials.")
        raise PlanfitError("\n".join(lines))
    return faults


def _trials(played: Playback, renumber: bool) -> tuple[pd.DataFrame, Array]:
    """One row for each trial that was played, and the number of each attempt."""
    first = played.events.iloc[[trial.first_row for trial in played.trials]].reset_index(drop=True)
    trials = first[["participant", "trial", "task"]].assign(
        outcome=[trial.outcome for trial in played.trials],
        final_pause_ms=np.round([trial.final_pause_ms for trial in played.trials], 6),
    )
    if any(trial.put_backs for trial in played.trials):
        trials[PUT_BACKS] = [trial.put_backs for trial in played.trials]
        trials[FIRST_PUT_BACK] = np.round([trial.first_put_back_ms for trial in played.trials], 6)
    numbers = pd.to_numeric(trials["trial"], errors="coerce")
    by_person = numbers.groupby(trials["participant"])
    if not renumber and (numbers.between(1, 2**31) & (numbers % 1 == 0) & (by_person.diff().fillna(1) > 0)).all():
        trials["trial"] = numbers.astype(np.int64)
    else:
        trials["trial"] = by_person.cumcount() + 1
        if not renumber:
            trials["source_trial"] = first["trial"]
    return trials, np.array([trial.attempt for trial in played.trials])


def _per_trial(cells: Array, owner: Array, count: int) -> Array | None:
    """The one value that each trial has, or None if some trial has two, or none has any."""
    filled = (cells != "") & (owner >= 0)
    values = np.full(count, "", object)
    values[owner[filled]] = cells[filled]
    return values if filled.any() and (values[owner[filled]] == cells[filled]).all() else None


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
