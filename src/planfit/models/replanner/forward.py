"""The replanner's forward pass over one trial: the chance of each hidden state, and the likelihood of each step.

The hidden state of a step is (fresh, plan). `fresh` is 1 if the plan is new, and 0 if it was kept. `plan` is 0 for a
whole solution, or the number of steps left of a partial plan. A vector has a number for each plan, unless its name says
otherwise. docs/models.md has the equations.
"""

import math
from typing import Any

from planfit.compiled import helper
from planfit.inference.likelihood import Values
from planfit.models.replanner.layout import (
    APPEAL,
    CUT_SHORT,
    DEPTH,
    FIRST_WAY,
    FLUENCY,
    GROWTH,
    HAZARD,
    HIDDEN,
    LAPSE,
    MOTOR,
    NOISE,
    PAUSE,
    SOLUTION,
    SOLUTION_HAZARD,
    SPREAD,
    THINKING,
    THINKING_SPREAD,
    WAITING,
    Data,
    Table,
    Workspace,
)
from planfit.vectors import Vector, clipped, exp, filled, load, rolled, store, total, with_first, with_sign

# Without floors, the effects in a small study could pass through every pause.
LEAST_SPREAD, LEAST_THINKING_SPREAD = 0.05, 0.2


@helper
def find_channels(data: Data, weights: Table, at: Values, trial: int, work: Workspace) -> None:
    """Sum each channel, and put it on its own scale. That of noise becomes its inverse."""
    effects = work.steps[0].channel
    store(effects, filled(load(effects), 0.0))
    for parameter in range(at.effects.shape[1]):
        effects[parameter] = at.effects[trial, parameter]
    effects[SOLUTION_HAZARD] = effects[HAZARD]  # a person or a task has one effect on both
    offsets, first = load(effects), data.trial_starts[trial]
    for row in range(first, data.trial_starts[trial + 1]):
        sums = offsets
        for cue in range(len(weights.by_cue)):
            sums += data.cues[row, cue] * load(weights.by_cue[cue].row)
        sums, channel = clipped(sums, 30.0), work.steps[row - first].channel
        raised = exp(sums)
        store(channel, sums)
        channel[NOISE], channel[THINKING], channel[GROWTH] = 1 / raised[NOISE], raised[THINKING], raised[GROWTH]
        channel[HAZARD] = raised[HAZARD] / (1 + raised[HAZARD])
        channel[SOLUTION_HAZARD] = raised[SOLUTION_HAZARD] / (1 + raised[SOLUTION_HAZARD])
        channel[LAPSE] = raised[LAPSE] / (1 + raised[LAPSE])
        channel[SPREAD] = LEAST_SPREAD + raised[SPREAD]
        channel[THINKING_SPREAD] = LEAST_THINKING_SPREAD + raised[THINKING_SPREAD]
        if data.solutions_are_fluent:
            channel[FLUENCY] = -raised[FLUENCY]


@helper
def find_choices(data: Data, weights: Table, at: Values, first: int, end: int, work: Workspace) -> None:
    """An option's probability before lapses is its part for the mode, times its part for the plan, times the scale."""
    precision, first_option = exp(clipped(load(weights.by_plan[0].row), 300.0)), data.starts[first]
    for row in range(first, end):
        step = work.steps[row - first]
        sharpness = precision * step.channel[NOISE]
        for option in range(data.starts[row], data.starts[row + 1]):
            found, appeal = work.options[option - first_option], at.option_effects[data.effect_index[option, APPEAL]]
            for way in range(data.ways.shape[1]):
                appeal += step.channel[FIRST_WAY + way] * data.ways[option, way]
            habits, of = load(data.habits[option].row), weights.by_mode
            of_kept = total(habits * load(of[0].row)), total(habits * load(of[1].row))
            of_new = total(habits * load(of[2].row)), total(habits * load(of[3].row))
            store(found.by_mode, clipped(appeal + load(of_kept + of_new), 100.0))
            store(found.by_plan, clipped(-sharpness * load(data.shortfall[option].row), 300.0))
    for found in work.options[: data.starts[end] - first_option]:  # apart, so that the processor can overlap them
        store(found.by_mode, exp(load(found.by_mode)))
        store(found.by_plan, exp(load(found.by_plan)))
    for row in range(first, end):
        step, kept, new = work.steps[row - first], filled(precision, 0.0), filled(precision, 0.0)
        for option in range(data.starts[row], data.starts[row + 1]):
            if_kept, if_new = option_weights(work.options[option - first_option])
            kept, new = kept + if_kept, new + if_new
        both = 1 / (kept * new)
        store(step.scale_kept, new * both)
        store(step.scale_new, kept * both)


@helper
def option_weights(option: Any) -> tuple[Vector, Vector]:
    """For a plan that was kept and for a new one. Times the step's scale, they are the option's probability."""
    by_mode, by_plan = load(option.by_mode), load(option.by_plan)
    kept, new = with_first(filled(by_plan, by_mode[1]), by_mode[0]), with_first(filled(by_plan, by_mode[3]), by_mode[2])
    return kept * by_plan, new * by_plan


@helper
def find_plans_and_pauses(data: Data, weights: Table, at: Values, first: int, end: int, work: Workspace) -> None:
    """A partial plan is shorter than the distance to the goal, and there is no solution at a dead end."""
    for row in range(first, end):
        step, distance = work.steps[row - first], data.distance[row]
        step.log_distance = math.log(distance) if distance < math.inf else 0.0
        channel, size = step.channel, with_first(load(data.plan_steps[1].row), step.log_distance)
        odds = exp(clipped(with_first(load(weights.by_plan[1].row), channel[SOLUTION]) + channel[DEPTH] * size, 700.0))
        odds *= with_first(load(data.plan_steps[0].row) < distance, 1.0 if distance < math.inf else 0.0)
        store(step.draw, odds * (1 / total(odds)))
    for row in range(first, end):
        step, status, blur = work.steps[row - first], data.status[row], data.blur[row]
        channel, size = step.channel, with_first(load(data.plan_steps[1].row), step.log_distance)
        step.beyond = math.nan if status == HIDDEN else data.log_time[row] - channel[PAUSE]
        motor = at.option_effects[data.effect_index[data.starts[row] + data.choice[row], MOTOR]]
        density, slope, stretch = following_pause(step, motor, blur, status)
        store(step.density_kept, density)
        store(step.slope_kept, slope)
        store(step.stretch_kept, stretch)
        unexplained = step.beyond - channel[THINKING] * (1 + channel[GROWTH] * size)
        density, slope, stretch = _pause(unexplained, channel[THINKING_SPREAD], blur, status)
        store(step.density_new, density)
        store(step.slope_new, slope)
        store(step.stretch_new, stretch)


@helper
def following_pause(step: Any, motor: float, blur: float, status: int) -> tuple[Vector, Vector, Vector]:
    """Before an action with that motor time. All partial plans share a pace."""
    beyond = step.beyond if status == CUT_SHORT else step.beyond - motor
    unexplained = with_first(filled(load(step.draw), beyond), beyond - step.channel[FLUENCY])
    return _pause(unexplained, step.channel[SPREAD], blur, status)


@helper
def _pause(distance: Vector, spread: float, blur: float, status: int) -> tuple[Vector, Vector, Vector]:
    """The logistic density of a log pause so far beyond the mean, and its log's slopes in the mean and the spread.

    A rounded pause has the mean density over its range, and one that goes on the chance of lasting longer.
    """
    if math.isnan(distance[0]):
        return filled(distance, 1.0), filled(distance, 0.0), filled(distance, 0.0)
    sharpness = 1 / spread
    z = clipped(abs(distance) * sharpness, 200.0)
    if status >= WAITING:
        lasts = 1 / (1 + exp(with_sign(z, distance)))
        return lasts, (1 - lasts) * sharpness, (1 - lasts) * distance * (sharpness * sharpness)
    if blur > 0:
        half = min(blur * sharpness, 400.0)
        inner, outer = 1 / (1 + exp(z - half)), 1 / (1 + exp(z + half))  # the chances beyond its two ends
        at_inner, at_outer, scale = inner * (1 - inner), outer * (1 - outer), sharpness / (inner - outer)
        stretch = ((z - half) * at_inner - (z + half) * at_outer) * scale
        return (inner - outer) * (0.5 / blur), with_sign((at_inner - at_outer) * scale, distance), stretch
    tail = exp(-z)
    share = 1 / (1 + tail)
    steepness = (1 - tail) * share * sharpness
    return tail * share * share * sharpness, with_sign(steepness, distance), steepness * z - sharpness


@helper
def filter_plans(data: Data, first: int, end: int, work: Workspace) -> None:
    """Each step's prior over hidden states given the past, and its likelihood.

    A plan is kept, one step shorter, unless it has run out or the hazard strikes.
    """
    steps_left = load(data.plan_steps[0].row)
    belief = filled(steps_left, 0.0)
    for row in range(first, end):
        step, status = work.steps[row - first], data.status[row]
        channel, count = step.channel, data.starts[row + 1] - data.starts[row]
        if status in (HIDDEN, CUT_SHORT):  # no action counts as a certain lapse among one option
            step.meant, step.slip = 0.0, 1.0
        else:
            step.meant, step.slip = 1 - channel[LAPSE], channel[LAPSE] / count
        if_kept, if_new = option_weights(work.options[data.starts[row] + data.choice[row] - data.starts[first]])
        if_kept, if_new = step.meant * if_kept * load(step.scale_kept), step.meant * if_new * load(step.scale_new)
        store(step.chosen_kept, if_kept)
        store(step.chosen_new, if_new)

        shorter = rolled(with_first(belief, 0.0), -1) * (1 - channel[HAZARD])
        kept = with_first(shorter, belief[0] * (1 - channel[SOLUTION_HAZARD]))
        new = max(1 - total(kept), 1e-14) * load(step.draw)
        store(step.prior_kept, kept)
        store(step.prior_new, new)
        joint = kept * (load(step.density_kept) * (if_kept + step.slip))
        joint += new * (load(step.density_new) * (if_new + step.slip))
        step.likelihood = total(joint)
        belief = joint * (1 / step.likelihood)
        if data.known_plan[row] >= 0:
            belief = abs(steps_left - data.known_plan[row]) < 0.5
