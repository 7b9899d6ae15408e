"""Leaves out trials by rule, caps pauses, and counts what each rule did."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.conditions import ColumnCondition, as_rules, matches, parse_rule, spelling
from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.task import ground_name
from planfit.progress import note
from planfit.studies.loading import study_of
from planfit.studies.study import EXCLUSION_COUNTS, TRIAL_KEY, UNCAPPED, Study, outcome_name
from planfit.studies.trial_scores import AGAINST_THE_BEST, SCORES, trial_scores
from planfit.studies.trial_table import constant_within, made_way_for

_SPELLINGS: dict[str, Callable] = {"participant": str, "task": str, "action": ground_name, "outcome": outcome_name}
_LONG_PAUSES = {"blank": "left empty", "clip": "clipped", "drop": "dropped with their trials"}


def exclude(
    study: Study,
    where: str | Sequence[str] = (),
    *,
    only: str | Sequence[str] = (),
    max_pause_ms: float | None = None,
    long_pauses: str = "blank",
) -> Study:
    """Leave out whole trials by rule, and cap pauses. Every rule reads the study as it is given.

    Rules are counted in order (`only`, `where`, the cap), each for what it adds to those before it. `participants`
    counts the people who lose their last trial. A saved study keeps the counts, and its attempt numbers. Where both CSV
    files have a column, a rule reads `steps.csv`. An unknown column is an error, and a value that no row holds gets a
    note.

    `blank` and `clip` keep the logged times in `uncapped_time_ms`, from which a rescue maze's clock still runs.

    Args:
        study: The data.
        where: Rules such as "outlier = true". A trial that meets any is left out.
        only: Rules that a trial must all meet to stay.
        max_pause_ms: A longer pause is dealt with as `long_pauses` says.
        long_pauses: `blank` leaves it empty, `clip` sets it to the cap, and `drop` leaves out its trial.

    Returns:
        The rest of the study, with the same `study_id`. Its `exclusions` counts what each rule added.
    """
    _check_cap(max_pause_ms, long_pauses)
    rules = [
        (keeps, rule, parse_rule(rule)) for keeps, given in ((True, only), (False, where)) for rule in as_rules(given)
    ]
    if not rules and max_pause_ms is None:
        return study
    trials, row = trial_scores(study, [condition.column for *_, conditions in rules for condition in conditions])
    tally = _Tally(study, trials, row)
    for keeps, rule, conditions in rules:
        met = _trials_that_meet(study, trials, row, rule, conditions, every_step=keeps)
        tally.leave_out(f"{'only' if keeps else 'exclude'} {rule.strip()}", met ^ keeps)
    steps = study.steps
    if max_pause_ms is not None:
        long = (steps["time_ms"] > max_pause_ms).to_numpy() & tally.kept[row]
        dropped = (np.bincount(row, long, len(trials)) > 0) & (long_pauses == "drop")
        tally.leave_out(f"pauses over {max_pause_ms:.10g} ms {_LONG_PAUSES[long_pauses]}", dropped, int(long.sum()))
        if long.any() and long_pauses != "drop":
            capped = steps["time_ms"].mask(long, max_pause_ms if long_pauses == "clip" else np.nan)
            steps = steps.assign(**{UNCAPPED: steps.get(UNCAPPED, steps["time_ms"])}, time_ms=capped)
    settings = study.settings | {"exclusions": tally.counts}
    rest = study_of(study.tasks, steps[tally.kept[row]], _logged_rest(study, trials, tally.kept), settings)
    rest.faults, rest.skipped_trials, rest.set_aside = study.faults, study.skipped_trials, study.set_aside
    rest.imported_from = study.imported_from
    return rest


def _check_cap(max_pause_ms: float | None, long_pauses: str) -> None:
    if long_pauses not in _LONG_PAUSES:
        raise PlanfitError(f"`long_pauses` is '{long_pauses}'. Use {', '.join(_LONG_PAUSES)}.")
    if max_pause_ms is None and long_pauses != "blank":
        raise PlanfitError("`long_pauses` needs `max_pause_ms`, which says what is long.")
    if max_pause_ms is not None and not max_pause_ms > 0:
        raise PlanfitError("`max_pause_ms` must be more than 0.")


class _Tally:
    def __init__(self, study: Study, trials: pd.DataFrame, row: Array) -> None:
        self.kept = np.ones(len(trials), bool)
        self.counts = dict(study.settings.get("exclusions", {}))
        self._person, self._steps = pd.factorize(trials["participant"])[0], np.bincount(row, minlength=len(trials))

    def leave_out(self, rule: str, trials: Array, pauses: int = 0) -> None:
        gone, self.kept = self.kept & trials, self.kept & ~trials
        if not self._steps[self.kept].any():
            raise PlanfitError(f"No trial with steps is left after the rule '{rule}'. Loosen it, or an earlier rule.")
        people = len(np.setdiff1d(self._person[gone], self._person[self.kept]))
        counts = zip(EXCLUSION_COUNTS, (people, int(gone.sum()), int(self._steps[gone].sum()), pauses), strict=True)
        self.counts[rule] = {name: count + self.counts.get(rule, {}).get(name, 0) for name, count in counts}


def _trials_that_meet(
    study: Study, trials: pd.DataFrame, row: Array, rule: str, conditions: list[ColumnCondition], every_step: bool
) -> Array:
    """A trial meets conditions on its steps if one step does or, with `every_step`, if all do."""
    steps = made_way_for(study.steps, SCORES)
    met, at_step = np.ones(len(trials), bool), None
    for condition in conditions:
        name = condition.column
        spell = _SPELLINGS.get(name, spelling)
        if name == "step":
            raise PlanfitError(
                f"The rule '{rule}' names a step, but trials are left out whole. For the first N steps of each trial "
                'use `steps=N`; for long trials, a rule such as "steps > 40".'
            )
        if f"logged_{name}" in [*trials, *steps] and name in SCORES:
            note(f"Rule '{rule}' reads planfit's score {name}. The study's own column is logged_{name}.")
        if name in steps and (name not in trials or name == "time_ms" or not constant_within(steps[[name]], row)):
            at_step = matches(steps, condition, rule, spell=spell) & (True if at_step is None else at_step)
        elif name in trials:
            met &= matches(trials, condition, rule, spell=spell)
        else:
            known = list(dict.fromkeys([*trials, *AGAINST_THE_BEST, *steps]))
            cure = did_you_mean(name, known) or f" There are: {', '.join(known)}."
            raise PlanfitError(f"The rule '{rule}' names '{name}', which is no column or score of this study.{cure}")
    if at_step is None:
        return met
    return met & ((np.bincount(row, at_step ^ every_step, len(trials)) > 0) ^ every_step)


def _logged_rest(study: Study, trials: pd.DataFrame, kept: Array) -> pd.DataFrame | None:
    """What is left of trials.csv. Attempts are written down, so that a retry does not become a first attempt."""
    logged = study.logged_trials
    if (trials["attempt"] > 1).any():
        logged = trials[[*TRIAL_KEY, "task"]] if logged is None else logged
        logged = logged.drop(columns="attempt", errors="ignore").merge(trials[[*TRIAL_KEY, "attempt"]], "outer")
        logged["attempt"] = logged["attempt"].astype("Int64")
    if logged is None:
        return None
    gone = trials[~kept]
    left_out = pd.MultiIndex.from_frame(logged[TRIAL_KEY]).isin(pd.MultiIndex.from_frame(gone[TRIAL_KEY]))
    rest = logged[~left_out & ~logged["participant"].isin(set(gone["participant"]) - set(trials["participant"][kept]))]
    rest.attrs = logged.attrs
    return rest
