"""The arrays that go into the replanner's kernel, and those that come out.

Numba's cache watches only kernels.py, so touch that file after changing this one.
"""

from typing import NamedTuple

from planfit.arrays import Array

# Each channel is a sum of weighted cues, plus the effects of the person and the task.
CHANNELS = (
    "depth", "noise", "pause", "thinking", "hazard", "backward", "subgoals", "solution", "solution hazard", "lapse",
    "fluency", "growth", "spread", "thinking spread",
)  # fmt: skip
DEPTH, NOISE, PAUSE, THINKING, HAZARD, FIRST_WAY = range(6)
SOLUTION, SOLUTION_HAZARD, LAPSE, FLUENCY, GROWTH, SPREAD = range(7, 13)
MODES = 4
"""Habits have a weight for each 2 * fresh + (the plan is partial)."""
HIDDEN, OBSERVED, WAITING, CUT_SHORT = range(4)
APPEAL, MOTOR = range(2)
REPLANNING, HOLDS_SOLUTION, PAUSE_SURPRISE, NEW_PLAN_DEPTH, PAUSE_LIKELIHOOD = range(5)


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
    distance: Array
    habits: Array
    ways: Array
    """By option and way of planning: how much that way favours it. Each is weighed by its channel."""
    shortfall: Array
    """By option and plan. For a whole solution, 1 if the option is not optimal."""
    effect_index: Array
    """By option: where its APPEAL and its MOTOR time are in `Weights.option_effects`."""


class Weights(NamedTuple):
    links: Array
    """Rows of (cue, channel), one for each of the first `values`."""
    habit_links: Array
    """Rows of (habit, mode), one for each of the next."""
    values: Array
    """The links' weights; then habits by mode; then the log precision of each plan; then each plan's log prior."""
    option_effects: Array
    offsets: Array
    """By trial and channel."""
    solutions_are_fluent: bool
    """Whether following a whole solution can only be quicker than following a partial plan, as in format 2."""


class Results(NamedTuple):
    probability: Array
    """By option, given the past and the pause."""
    beliefs: Array
    """By decision, from the past and the pause."""


class Gradient(NamedTuple):
    log_likelihood: Array
    """By trial."""
    scores: Array
    """By trial: the gradient for `Weights.values` and then for the trial's offsets."""
    option_scores: Array
    """For each option effect: the gradient and the expected information."""
    replanning: Array
    """By decision: its probability in hindsight."""
