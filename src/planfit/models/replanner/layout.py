"""The arrays that go into the replanner's kernel, and those that come out."""

from functools import cache
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.vectors import as_rows

# Each channel is a sum of weighted cues, plus the effects of the person and the task.
CHANNELS = (
    "depth", "noise", "pause", "thinking", "hazard", "backward", "subgoals", "solution", "solution hazard", "lapse",
    "fluency", "growth", "spread", "thinking spread",
)  # fmt: skip
DEPTH, NOISE, PAUSE, THINKING, HAZARD, FIRST_WAY = range(6)
SOLUTION, SOLUTION_HAZARD, LAPSE, FLUENCY, GROWTH, SPREAD, THINKING_SPREAD = range(7, 14)
MODES = 4
"""Habits have a weight for each 2 * fresh + (the plan is partial)."""
HIDDEN, OBSERVED, WAITING, CUT_SHORT = range(4)
APPEAL, MOTOR = range(2)
REPLANNING, HOLDS_SOLUTION, PAUSE_SURPRISE, NEW_PLAN_DEPTH, PAUSE_LIKELIHOOD = range(5)
CHANNEL_WIDTH = HABIT_WIDTH = 16


def plan_width(depth: int) -> int:
    """The length of a vector by plan. It is rounded up, since each length has a kernel to compile."""
    return 8 if depth < 8 else 12 if depth < 12 else 1 << depth.bit_length()


class Data(NamedTuple):
    trial_starts: Array
    starts: Array
    choice: Array
    status: Array
    """A HIDDEN decision's time and action are unknown. A WAITING one's pause has lasted this long and goes on.
    One that was CUT_SHORT had lasted this long when time ran out, and has no action.
    """
    known_plan: Array
    """The plan at each decision where a simulation knows it, else -1."""
    log_time: Array
    blur: Array
    """For a pause that was rounded, half the width of the range round `log_time` in which it lay; else 0."""
    cues: Array
    """By decision. The first is 1."""
    distance: Array
    habits: Array
    """A row for each option."""
    ways: Array
    """By option and way of planning: how much that way favours it. Each is weighed by its channel."""
    shortfall: Array
    """For each option, a row by plan. For a whole solution, 1 if the option is not optimal."""
    effect_index: Array
    """By option: where its APPEAL and its MOTOR time are among the option effects."""
    plan_steps: Array
    """Two rows by plan: a partial plan's steps, and their log. A place that only fills the row has infinite steps."""
    solutions_are_fluent: bool
    """Whether following a whole solution can only be quicker than following a partial plan, as in format 2."""


class Table(NamedTuple):
    """The weights, or their scores, laid out in rows. Each part is a view of `numbers`."""

    numbers: Array
    places: Array
    """Where in `numbers` each of the model's weights is."""
    by_cue: Array
    """Rows by channel."""
    by_mode: Array
    """Rows by habit."""
    by_plan: Array
    """A row of log precisions, and one of log priors."""

    @classmethod
    def of_zeros(cls, data: Data, places: Array) -> Table:
        shapes = (data.cues.shape[1], CHANNEL_WIDTH), (MODES, HABIT_WIDTH), data.plan_steps["row"].shape
        numbers, parts, start = np.zeros(sum(rows * width for rows, width in shapes)), [], 0
        for rows, width in shapes:
            parts.append(as_rows(numbers[start : (start := start + rows * width)].reshape(rows, width)))
        return cls(numbers, places, *parts)


class Workspace(NamedTuple):
    """Room for one trial: what the forward pass finds, for the passes after it."""

    steps: Array
    options: Array
    scores: Table


@cache
def workspace_types(width: int) -> tuple[np.dtype, np.dtype]:
    """Of a step's record and an option's. A name that ends in `_kept` or `_new` is by plan, for that value of fresh."""
    of_both = ("prior", "scale", "chosen", "density", "slope", "stretch")
    by_plan = ["draw", *(f"{name}_{how}" for name in of_both for how in ("kept", "new"))]
    numbers = ("log_distance", "beyond", "meant", "slip", "likelihood")
    step = [(name, float, CHANNEL_WIDTH) for name in ("channel", "slopes")] + [(name, float, width) for name in by_plan]
    option = [("by_mode", float, MODES), ("by_plan", float, width)]
    return np.dtype([*step, *((name, float) for name in numbers)]), np.dtype(option)


class Results(NamedTuple):
    probability: Array
    """By option, given the past and the pause."""
    beliefs: Array
    """By decision, from the past and the pause."""


class Gradient(NamedTuple):
    log_likelihood: Array
    """By trial."""
    weight_scores: Array
    effect_scores: Array
    """Both by trial."""
    option_scores: Array
    """For each option effect: the gradient and the expected information."""
    replanning: Array
    """By decision: its probability in hindsight."""
