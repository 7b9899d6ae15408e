"""The replanner's kernel. It takes each trial forwards, and then predicts it, draws its last step, or scores it."""

import math
from typing import Any

from planfit.arrays import Array
from planfit.compiled import bare_kernel, helper
from planfit.inference.likelihood import Values
from planfit.models.replanner.backward import score_choices, smooth_plans, sum_scores
from planfit.models.replanner.forward import (
    filter_plans,
    find_channels,
    find_choices,
    find_plans_and_pauses,
    following_pause,
    option_weights,
)
from planfit.models.replanner.layout import (
    FLUENCY,
    GROWTH,
    HOLDS_SOLUTION,
    LAPSE,
    MOTOR,
    NEW_PLAN_DEPTH,
    PAUSE,
    PAUSE_LIKELIHOOD,
    PAUSE_SURPRISE,
    REPLANNING,
    SPREAD,
    THINKING,
    Data,
    Gradient,
    Results,
    Table,
    Workspace,
)
from planfit.vectors import Vector, clipped, filled, load, total, with_first


@helper
def _acting(step: Any, option: Any, count: int) -> tuple[Vector, Vector]:
    """The option's probability, lapses included, for a plan that was kept and for a new one."""
    (kept, new), lapse = option_weights(option), step.channel[LAPSE]
    meant, slip = 1 - lapse, lapse / count
    return meant * kept * load(step.scale_kept) + slip, meant * new * load(step.scale_new) + slip


@helper
def _predict(data: Data, at: Values, first: int, end: int, work: Workspace, results: Results) -> None:
    """From the past and the pause."""
    for row in range(first, end):
        step, begin, stop = work.steps[row - first], data.starts[row], data.starts[row + 1]
        new, kept = load(step.prior_new) * load(step.density_new), filled(load(step.draw), 0.0)
        for option in range(begin, stop):
            motor = at.option_effects[data.effect_index[option, MOTOR]]
            if_kept, if_new = _acting(step, work.options[option - data.starts[first]], stop - begin)
            if_kept *= load(step.prior_kept) * following_pause(step, motor, data.blur[row], data.status[row])[0]
            results.probability[option] = total(if_kept + new * if_new)
            kept += if_kept
        results.beliefs[row, PAUSE_LIKELIHOOD] = whole = total(kept + new)
        for option in range(begin, stop):
            results.probability[option] /= whole
        results.beliefs[row, REPLANNING] = min(total(new) / whole, 1.0)
        results.beliefs[row, HOLDS_SOLUTION] = min((kept[0] + new[0]) / whole, 1.0)
        channel, size = step.channel, with_first(load(data.plan_steps[1].row), step.log_distance)
        thinking = total(load(step.prior_new) * (1 + channel[GROWTH] * size)) * channel[THINKING]
        results.beliefs[row, PAUSE_SURPRISE] = step.beyond - step.prior_kept[0] * channel[FLUENCY] - thinking
        lengths = clipped(with_first(load(data.plan_steps[0].row), data.distance[row]), 1e300)
        results.beliefs[row, NEW_PLAN_DEPTH] = total(load(step.draw) * lengths)


@helper
def _draw_last(data: Data, at: Values, first: int, end: int, work: Workspace, drawn: Array, number: int) -> None:
    """Turn the trial's three uniform numbers into its last step's (fresh, plan, choice, log pause)."""
    step, begin, stop = work.steps[end - 1 - first], data.starts[end - 1], data.starts[end]
    left, fresh, plan, choice = drawn[number, 0], 0, 0, 0
    for state in range(2 * len(step.draw)):
        chance = step.prior_new[state >> 1] if state & 1 else step.prior_kept[state >> 1]
        if left >= 0 and chance > 0:
            left, fresh, plan = left - chance, state & 1, state >> 1
    left, is_plan = drawn[number, 1], abs(load(data.plan_steps[0].row) - plan) < 0.5
    for option in range(begin, stop):
        if left >= 0:
            if_kept, if_new = _acting(step, work.options[option - data.starts[first]], stop - begin)
            left, choice = left - total((if_new if fresh else if_kept) * is_plan), option
    channel, size = step.channel, data.plan_steps[1].row[plan] if plan else step.log_distance
    following = at.option_effects[data.effect_index[choice, MOTOR]] + (0.0 if plan else channel[FLUENCY])
    extra = channel[THINKING] * (1 + channel[GROWTH] * size) if fresh else following
    noise = channel[SPREAD + fresh] * math.log(drawn[number, 2] / (1 - drawn[number, 2]))
    drawn[number, 0], drawn[number, 1], drawn[number, 2] = fresh, plan, choice - begin
    drawn[number, 3] = channel[PAUSE] + extra + noise


@bare_kernel
def run(
    data: Data, weights: Table, at: Values, trials: Array, work: Workspace, results: Results, gradient: Gradient,
    drawn: Array,
) -> None:  # fmt: skip
    """Any of `results`, `gradient` and `drawn` that is not empty is filled in. Rows by trial follow `trials`."""
    for number in range(len(trials)):
        trial = trials[number]
        first, end = data.trial_starts[trial], data.trial_starts[trial + 1]
        find_channels(data, weights, at, trial, work)
        find_choices(data, weights, at, first, end, work)
        find_plans_and_pauses(data, weights, at, first, end, work)
        filter_plans(data, first, end, work)
        if len(drawn):
            _draw_last(data, at, first, end, work, drawn, number)
        if len(results.probability):
            _predict(data, at, first, end, work, results)
        if len(gradient.log_likelihood):
            smooth_plans(data, first, end, work, gradient)
            score_choices(data, weights, first, end, work, gradient.option_scores)
            sum_scores(data, first, end, work, gradient, number)
