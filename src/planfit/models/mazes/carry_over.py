"""What a person's earlier trials carry over to the next: people go on choosing as they did, the more so after a find.

A trial leaves a *trace*: for each of some features, how far its first choice stood out from the other options, and
then the same again times 1 if that choice found something and -1 if not. Traces fade from trial to trial.
"""

from collections.abc import Iterator

import numpy as np

from planfit.arrays import Array
from planfit.environments.mazes.maze import Junction
from planfit.models.mazes.choice import mazes_of
from planfit.studies.decisions import Decisions

CARRIED = ("shortest tour", "log steps")

_KEPT, _GAIN = 0.5, 1.75
"""A trial keeps this much of the traces before it, and its own has a gain that puts weights on the others' scale."""


type Traces = frozendict[str, frozendict[int, tuple[float, ...]]]
"""By person and trial number."""


def with_traces_of(decisions: Decisions, features: Array, known: Traces) -> Traces:
    """Adds those that these trials leave. `features` are by option."""
    firsts = decisions.trial_starts[:-1]
    usual = np.add.reduceat(features, decisions.starts[:-1])[firsts] / decisions.option_count[firsts, None]
    stood_out = _GAIN * (features[decisions.chosen[firsts]] - usual)
    finds, rows, _ = mazes_of(decisions).table("finds", _finds, decisions.position)
    left = np.hstack((stood_out, stood_out * finds[rows[decisions.chosen[firsts]], None]))
    new: dict[str, dict[int, tuple[float, ...]]] = {}
    for (person, number), trace in zip(_trials(decisions), left.tolist(), strict=True):
        new.setdefault(person, {})[number] = tuple(trace)
    return known | {person: known.get(person, frozendict()) | own for person, own in new.items()}


def carried_into(decisions: Decisions, known: Traces, width: int) -> Array:
    """For each trial, the faded sum of its person's earlier traces, each of `width` numbers."""
    sums = np.zeros((len(decisions.trial_length), width))
    for person in np.unique(decisions.trial_participant).tolist():
        if width and (own := known.get(decisions.person_keys[person])):
            numbers, rows = sorted(own), decisions.trial_participant == person
            after = np.zeros((len(numbers) + 1, width))
            for count, number in enumerate(numbers):
                after[count + 1] = _KEPT * after[count] + own[number]
            sums[rows] = after[np.searchsorted(numbers, decisions.trial_number[rows])]
    return sums


def _trials(decisions: Decisions) -> Iterator[tuple[str, int]]:
    people = (decisions.person_keys[person] for person in decisions.trial_participant.tolist())
    return zip(people, decisions.trial_number.tolist(), strict=True)


def _finds(junction: Junction) -> Array:
    maze, cells = junction.maze, (option[1:-1].split()[1] for option in junction.options)
    return np.array([2 * maze.finds_something(junction.moment, maze.sight.cell_number[cell]) - 1 for cell in cells])
