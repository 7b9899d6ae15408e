"""A softmax with a lapse, its scores and Fisher's information.

A *run* is a stretch of a trial's decisions in which the parameters keep their values. A vector has a number for each
parameter: first those of the utility, then the weights of the linear features, and last the lapse.
"""

import math
from typing import NamedTuple

from planfit.arrays import Array
from planfit.compiled import bare_kernel, helper
from planfit.vectors import add_to, filled, load, store


class Choices(NamedTuple):
    run_starts: Array
    starts: Array
    chosen: Array
    observed: Array
    utility: Array
    """By option, without the linear features."""
    features: Array
    """By linear feature and option."""
    values: Array
    """By run and parameter."""


class Slopes(NamedTuple):
    """With respect to the free parameters. It is all empty where only probabilities are wanted."""

    changes: Array
    """By parameter of the utility, and option: how far the utility moves when the parameter is nudged."""
    factors: Array
    """A row for each run, which turns those changes, the features and a change of the lapse into slopes."""
    room: Array
    """A row of 0s for each option of the largest decision, one more, and last a row with 1 at the lapse."""
    scores: Array
    """A row for each run."""
    information: Array
    """A row for each run and parameter."""


@helper
def _add_scores(choices: Choices, slopes: Slopes, run: int, row: int, meant: Array) -> None:
    first, count = choices.starts[row], choices.starts[row + 1] - choices.starts[row]
    width, nudged, room = choices.values.shape[1], len(slopes.changes), slopes.room
    for option in range(count):
        for parameter in range(nudged):
            room[option].row[parameter] = slopes.changes[parameter, first + option]
        for feature in range(len(choices.features)):
            room[option].row[nudged + feature] = choices.features[feature, first + option]
    factors, is_lapse, lapse = load(slopes.factors[run].row), load(room[-1].row), choices.values[run, -1]
    expected, kept = filled(factors, 0.0), room[-2].row
    for option in range(count):
        expected += meant[first + option] * load(room[option].row)
    for option in range(count):
        chance = meant[first + option]
        slope = factors * ((1 - lapse) * chance * (load(room[option].row) - expected) + (1 / count - chance) * is_lapse)
        of_log = slope * (1 / ((1 - lapse) * chance + lapse / count))
        store(kept, slope)
        for parameter in range(width):
            add_to(slopes.information[run * width + parameter].row, kept[parameter] * of_log)
        if first + option == choices.chosen[row]:
            add_to(slopes.scores[run].row, of_log)


@bare_kernel
def softmax_with_lapse(choices: Choices, slopes: Slopes, probabilities: Array) -> None:
    first_weight = choices.values.shape[1] - 1 - len(choices.features)
    for run in range(len(choices.run_starts) - 1):
        for row in range(choices.run_starts[run], choices.run_starts[run + 1]):
            first, end, best, whole = choices.starts[row], choices.starts[row + 1], -math.inf, 0.0
            for option in range(first, end):
                utility = choices.utility[option]
                for feature in range(len(choices.features)):
                    utility += choices.values[run, first_weight + feature] * choices.features[feature, option]
                probabilities[option], best = utility, max(best, utility)
            for option in range(first, end):
                probabilities[option] = math.exp(probabilities[option] - best)
                whole += probabilities[option]
            for option in range(first, end):
                probabilities[option] /= whole
            if len(slopes.scores) and choices.observed[row]:
                _add_scores(choices, slopes, run, row, probabilities)
            lapse = choices.values[run, -1]
            for option in range(first, end):
                probabilities[option] += lapse * (1 / (end - first) - probabilities[option])
