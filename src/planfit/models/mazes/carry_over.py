"""What a person's earlier trials carry over to the next: people go on choosing as they did, the more so after a find.

A trial leaves a *trace*: for each of some features, how far its first choice stood out from the other options, and
then the same again times 1 if that choice found something and -1 if not. Traces fade from trial to trial.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from planfit.arrays import Array
from planfit.environments.mazes.maze import Junction
from planfit.models.mazes.choice import mazes_of
from planfit.studies.decisions import Decisions

CARRIED = ("shortest tour", "log steps")

_KEPT, _GAIN = 0.5, 1.75
"""A trial keeps this much of the traces before it, and its own has a gain that puts weights on the others' scale."""


@dataclass(frozen=True)
class Traces:
    """All that a person carries after a trial."""

    trial: int
    sums: tuple[float, ...]


def remembered(decisions: Decisions, known: Mapping[str, Traces], width: int) -> Array:
    """For each trial, its person's known traces, unless those come from the same trial or a later one."""
    sums = np.zeros((len(decisions.trial_length), 2 * width))
    trials = zip(decisions.trial_participant.tolist(), decisions.trial_number.tolist(), strict=True)
    for row, (person, number) in enumerate(trials):
        if (own := known.get(decisions.person_keys[person])) and own.trial < number:
            sums[row] = own.sums
    return sums


def carried_over(decisions: Decisions, features: Array, known: Mapping[str, Traces]) -> tuple[Array, dict[str, Traces]]:
    """What each trial begins with, and what each person carries after their last. `features` are by option."""
    firsts = decisions.trial_starts[:-1]
    usual = np.add.reduceat(features, decisions.starts[:-1])[firsts] / decisions.option_count[firsts, None]
    stood_out = _GAIN * (features[decisions.chosen[firsts]] - usual)
    finds, rows, _ = mazes_of(decisions).table("finds", _finds, decisions.position)
    left = np.hstack((stood_out, stood_out * finds[rows[decisions.chosen[firsts]], None]))
    before, person = remembered(decisions, known, features.shape[1]), decisions.trial_participant
    follows = np.append(False, person[1:] == person[:-1])
    for trial in np.flatnonzero(follows).tolist():
        before[trial] = _KEPT * before[trial - 1] + left[trial - 1]
    after = {
        decisions.person_keys[person[trial]]: Traces(
            int(decisions.trial_number[trial]), tuple((_KEPT * before[trial] + left[trial]).tolist())
        )
        for trial in np.flatnonzero(~np.append(follows[1:], False))
    }
    return before, after


def _finds(junction: Junction) -> Array:
    maze, cells = junction.maze, (option[1:-1].split()[1] for option in junction.options)
    return np.array([2 * maze.finds_something(junction.moment, maze.sight.cell_number[cell]) - 1 for cell in cells])
