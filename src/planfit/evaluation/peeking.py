"""Checks that a model does not peek: when what comes after a decision changes, its prediction must not."""

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array, ranges
from planfit.errors import PlanfitError
from planfit.evaluation.scores import predicted
from planfit.progress import collecting_notes
from planfit.studies.study import TRIAL_KEY, Study

_PEOPLE = 24
_TRAINING_SHARE = 0.6
_TOLERANCE = 1e-3
"""A probability may move this much, as it can when a library's optimiser is handed arrays of another size."""
_BEYOND_NOISE = 3.0


class _Version(NamedTuple):
    study: Study
    train: Array
    probed: Array
    """The decisions of the trials that are cut, up to the cut."""


def check_does_not_peek(name: str, unfitted: Any, study: Study) -> None:
    """Raise PlanfitError if the model's predictions move with data that it may not use.

    It is fitted to the earlier trials of some of the people, twice: with the log as it is, and with each person's next
    trial cut short at a decision that now goes another way, and their later trials gone.
    """
    with collecting_notes():  # they are of the probe's studies, not the user's
        if (versions := _versions(study)) is None:
            return
        real, altered = (_predictions(unfitted, version) for version in versions)
        moved = np.abs(real - altered)
        if moved.max() <= _TOLERANCE:
            return
        noise = np.abs(real - _predictions(unfitted, versions[0]))  # a model may have randomness without a seed
    if moved.mean() > _BEYOND_NOISE * noise.mean():
        raise PlanfitError(
            f"{name} peeks: its probabilities moved by up to {moved.max():.2g} when only the predicted action and "
            "later data were changed. A model may use the training rows, the person's earlier steps, and the pause "
            "before the action. It may not read 'chosen', a trial's length or outcome, or sums over all rows."
        )


def _predictions(unfitted: Any, version: _Version) -> Array:
    model = copy.deepcopy(unfitted)
    model.fit(version.study, version.train.copy())
    return predicted(model, version.study, version.probed)


def _versions(whole: Study) -> tuple[_Version, _Version] | None:
    """None if no decision after the training ones offers a choice."""
    actions = whole.replayed
    sampled = whole.decisions.participant_rank % -(-len(actions.participant_names) // _PEOPLE) == 0
    sampled &= np.isin(np.arange(len(sampled)), whole.decisions.participant)
    study = whole.with_steps(whole.steps[sampled[actions.participant]])
    decisions, rng = study.decisions, np.random.default_rng(0)
    person = decisions.trial_participant
    earlier = np.arange(len(person)) - person.searchsorted(person)
    trains = earlier < (_TRAINING_SHARE * np.bincount(person)[person]).astype(int)
    if not trains.any():  # everyone has one trial
        trains = decisions.participant_rank[person] < max(int(_TRAINING_SHARE * len(person)), 1)
    candidates = pd.DataFrame({"person": decisions.participant, "trial": decisions.trial})
    candidates = candidates[~trains[decisions.trial] & (decisions.option_count > 1)]
    if candidates.empty:
        return None
    candidates = candidates[candidates["trial"] == candidates.groupby("person")["trial"].transform("min")]
    cuts = candidates.groupby("person").sample(random_state=rng).index.to_numpy()
    last_row = np.full(len(decisions.participant_names), len(study.steps))
    last_row[decisions.participant[cuts]] = study.decision_rows[cuts]
    kept = np.arange(len(study.steps)) < last_row[study.replayed.participant]
    steps = pd.concat([study.steps[kept], *(_other_way(study, cut) for cut in cuts)], ignore_index=True)
    keys = study.choices[TRIAL_KEY]
    altered = Study(study.tasks, steps, _without_endings(study.logged_trials, keys.iloc[cuts]), study.settings)
    first = decisions.trial_starts[decisions.trial[cuts]]
    probed = np.isin(np.arange(len(decisions)), ranges(first, cuts - first + 1))
    wanted = [
        pd.MultiIndex.from_frame(study.choices[[*TRIAL_KEY, "step"]][mask])
        for mask in (trains[decisions.trial], probed)
    ]
    there = pd.MultiIndex.from_frame(altered.choices[[*TRIAL_KEY, "step"]])
    return _Version(study, trains[decisions.trial], probed), _Version(altered, *(there.isin(rows) for rows in wanted))


def _other_way(study: Study, decision: int) -> pd.DataFrame:
    """The rows of `steps` with which the decision would have gone to its next option, after the same pause."""
    decisions, steps, row = study.decisions, study.steps, study.decision_rows[decision]
    attempt, before = study.tasks.follow(steps["task"][row]), decisions.step[decision]
    for action, time_ms in steps[["action", "time_ms"]][row - before : row].itertuples(index=False):
        attempt.act(action, time_ms)
    other = decisions.starts[decision] + (decisions.choice[decision] + 1) % decisions.option_count[decision]
    attempt.act(decisions.option_names[decisions.option[other]], steps["time_ms"][row])
    actions, times = zip(*attempt.log[before:], strict=True)
    numbers = steps["step"][row] + np.arange(len(actions))
    return steps.loc[[row] * len(actions)].assign(step=numbers, action=actions, time_ms=times)


def _without_endings(trials: pd.DataFrame | None, cut: pd.DataFrame) -> pd.DataFrame | None:
    """trials.csv without the trials after the cut ones, and without how those ended."""
    if trials is None:
        return None
    last = trials["participant"].map(cut.set_index("participant")["trial"]).fillna(np.inf)
    endings = {
        name: trials[name].astype(object).mask(trials["trial"] == last, "")
        for name in ("outcome", "final_pause_ms")
        if name in trials
    }
    return trials.assign(**endings)[trials["trial"] <= last]
