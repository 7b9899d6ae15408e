"""Readings of a log that no person could have produced. They are of a wrong unit, column or copy, not of behaviour."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.studies.replay import Fault
from planfit.studies.study import Study
from planfit.values import read_numbers
from planfit.wording import counted, first_few

AS_RECORDED = "as_recorded"
"""The setting of study.toml that turns these checks off."""

_TOO_SHORT_MS, _TOO_LONG_MS = 20, 100_000
_FEW, _SEVERAL, _MANY = 3, 10, 20
_BY_CHANCE = 1e-3
"""A repeat is taken for a copy if so few as close are expected by chance in the whole study."""
_COPIES_OF_ANOTHER = 5


def check_times(study: Study, place: str, column: str, cures: dict[str, str]) -> None:
    """`cures` says what to do about the `unit`, about a `clock`, and if the times are `right` after all."""
    times, person = study.replayed.time_ms, study.replayed.trial_participant[study.replayed.trial]
    found = _wrong_scale(times[~np.isnan(times)])
    # One file of many may have another unit.
    odd = (times > 0) & ((times < _TOO_SHORT_MS) | (times > _TOO_LONG_MS))
    for number in np.flatnonzero(np.bincount(person, odd) >= _FEW) if not found else ():
        own = times[slice(*np.searchsorted(person, [number, number + 1]))]
        if len(own := own[~np.isnan(own)]) >= _SEVERAL and (wrong := _wrong_scale(own)):
            found = f"for participant {study.replayed.participant_names[number]}, {wrong}"
            break
    if found:
        raise PlanfitError(f"{place}: by {column}, {found}. {cures['unit']} {cures['right']}")
    if _is_running_clock(times, study.replayed.trial, study.replayed.trial_length):
        raise PlanfitError(
            f"{place}: {column} almost never falls within a trial, so it is a running clock and not the time before "
            f"each step. {cures['clock']} {cures['right']}"
        )


def _wrong_scale(times: Array) -> str:
    positive = times[times > 0]
    if len(times) >= _SEVERAL and len(positive) < len(times) / 2 and not (positive % 10_000).any():
        return f"{len(times) - len(positive):,} of {len(times):,} pauses are 0 ms, so the clock is too coarse for steps"
    if len(positive) < 2:
        return ""
    if (median := np.median(positive)) > _TOO_LONG_MS:
        return f"the median pause is {median / 1000:,.0f} s. No person's pauses are that long"
    short = positive[positive < _TOO_SHORT_MS]
    has_decimals = 2 * np.count_nonzero(short % 1) > len(short)
    if median < _TOO_SHORT_MS and (has_decimals or (len(positive) >= _SEVERAL and np.ptp(positive))):
        return f"the median pause is {median:.3g} ms. No person's pauses are that short"
    if has_decimals and len(short) >= max(2, len(positive) / 50) and positive.max() < 1000 and short.min() >= 1:
        return (
            f"{len(short):,} of {len(positive):,} pauses are as short as {short[0]:.3f} ms, and none reaches 1,000. "
            "No person's pauses are that short, so the point may separate thousands"
        )
    return ""


def _is_running_clock(times: Array, trial: Array, trial_length: Array) -> bool:
    """Two steps prove nothing, as one action may always be the slower."""
    changes = np.diff(times)[(np.diff(trial) == 0) & (trial_length[trial[1:]] > 2)]
    rises = changes[changes > 0]
    # Made-up times often grow by a fixed amount.
    return len(rises) >= max(_MANY, 10 * (changes < 0).sum()) and len(np.unique(rises)) > _FEW


def copied_trials(
    study: Study, steps: pd.DataFrame, place_of: Callable[[int], str], of_others: bool = False
) -> list[Fault]:
    """A fault at the first row of each trial that repeats an earlier one in every action and time.

    `steps` is the table that the study was made from. `place_of` names one of its rows. Copies of another person's
    trials get a note, as published data has them; with `of_others`, many of them are faults too.
    """
    actions = study.replayed
    starts = actions.trial_starts[:-1]

    def fingerprint(**columns: Array) -> Array:
        rows = pd.DataFrame({"place": np.arange(len(actions.trial)) - starts[actions.trial], **columns})
        return np.add.reduceat(pd.util.hash_pandas_object(rows, index=False).to_numpy(), starts)

    trials = pd.DataFrame({"person": actions.trial_participant, "task": actions.trial_task})
    trials["moves"], trials["times"] = fingerprint(choice=actions.choice), fingerprint(time=actions.time_ms)
    if not trials.duplicated(["task", "moves", "times"]).any():
        return []
    chance = np.add.reduceat(np.log(_chance_of_same_time(actions.time_ms)), starts)
    chance[actions.trial_length < 2] = 0

    def originals(*same: str) -> pd.Series:
        """For each copy, the first trial that is the same."""
        sizes = trials.groupby([*same, "task", "moves"]).size()
        pairs = max((sizes * (sizes - 1) // 2).sum(), 1)
        first = trials.assign(at=trials.index).groupby([*same, "task", "moves", "times"])["at"].transform("first")
        return first[(first != trials.index) & (chance + np.log(pairs) < np.log(_BY_CHANCE))]

    own = originals("person")
    borrowed = originals().drop(own.index, errors="ignore")
    many = trials["person"][borrowed.index].groupby(trials["person"]).transform("size") >= _COPIES_OF_ANOTHER
    many &= of_others
    ids = study.steps.loc[starts, ["participant", "trial"]].to_numpy()
    if len(noted := borrowed[~many]):
        pairs = dict.fromkeys(f"{ids[copy][0]} and {ids[first][0]}" for copy, first in noted.items())
        note(
            f"{counted(len(noted), 'trial')} had the same actions and times, to the millisecond, as another "
            f"participant's: {first_few(list(pairs), 3, '; ')}. One person's data may be there under two ids."
        )
    if (copies := pd.concat([own, borrowed[many]])).empty:
        return []
    firsts = steps[read_numbers(steps, "step", "steps.csv")[0] == 1]
    keys = zip(firsts["participant"].astype(str), read_numbers(firsts, "trial", "steps.csv")[0], strict=True)
    row_of = dict(zip(keys, firsts.index, strict=True))
    return [
        Fault(
            int(row_of[tuple(ids[copy])]),
            ids[copy][0],
            str(ids[copy][1]),
            f"this trial is a copy of the one at {place_of(row_of[tuple(ids[first])])}, with the same actions and "
            "times to the millisecond. Remove one.",
        )
        for copy, first in copies.sort_index().items()
    ]


def _chance_of_same_time(times: Array) -> Array:
    """How likely another pause is to equal each by chance: by the clock's resolution, or by how often others do."""
    known = np.nan_to_num(times)
    resolution = max(np.gcd.reduce(np.minimum(known, 2**53).round().astype(np.int64)), 1)
    codes = pd.factorize(known)[0]
    # One person's pauses are more alike than everyone's.
    usual = 3 * (np.bincount(codes)[codes] - 2) / len(known)
    return np.minimum(np.maximum(2 * resolution / np.maximum(known, 1), usual), 1)


def note_unreached_goals(study: Study, place: str) -> None:
    """Only a note, since a study whose trials were cut short on purpose is valid."""
    solved = study.trials["solved"]
    if Capability.SEARCH in study.tasks.offers and len(solved) >= _MANY and solved.mean() < 0.05:
        note(
            f"{place}: only {solved.sum():,} of {counted(len(solved), 'trial')} reach their goals. Unless they were "
            "cut short on purpose, check that each has the right task."
        )
