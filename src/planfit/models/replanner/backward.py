"""The replanner's backward pass over one trial, which gives the exact gradient of its log-likelihood.

It follows `forward.py`, and keeps its terms.
"""

import math

from planfit.arrays import Array
from planfit.compiled import helper
from planfit.models.replanner.forward import LEAST_SPREAD, LEAST_THINKING_SPREAD, option_weights
from planfit.models.replanner.layout import (
    APPEAL,
    DEPTH,
    FIRST_WAY,
    FLUENCY,
    GROWTH,
    HAZARD,
    LAPSE,
    MODES,
    MOTOR,
    NOISE,
    PAUSE,
    SOLUTION,
    SOLUTION_HAZARD,
    SPREAD,
    THINKING,
    THINKING_SPREAD,
    Data,
    Gradient,
    Table,
    Workspace,
)
from planfit.vectors import add_to, clipped, exp, filled, load, rolled, store, total, with_first


@helper
def smooth_plans(data: Data, first: int, end: int, work: Workspace, gradient: Gradient) -> None:
    """Finds the slopes of the channels of plans and pauses.

    It leaves in each step's `chosen` the posterior of each hidden state together with no lapse.
    """
    log_steps = load(data.plan_steps[1].row)
    future = filled(log_steps, 1.0)  # the backward message
    for row in range(end - 1, first - 1, -1):
        step = work.steps[row - first]
        channel, slopes, later = step.channel, step.slopes, future * (1 / step.likelihood)
        of_kept, of_new = load(step.density_kept) * later, load(step.density_new) * later
        if_kept, if_new = of_kept * (load(step.chosen_kept) + step.slip), of_new * (load(step.chosen_new) + step.slip)
        afresh, prior = total(load(step.draw) * if_new), load(step.prior_kept)
        kept, new = prior * if_kept, load(step.prior_new) * if_new  # the posterior
        store(step.chosen_kept, load(step.chosen_kept) * prior * of_kept)
        store(step.chosen_new, load(step.chosen_new) * load(step.prior_new) * of_new)

        store(slopes, filled(load(slopes), 0.0))
        gain = prior * afresh - kept
        slopes[SOLUTION_HAZARD] = channel[SOLUTION_HAZARD] * gain[0]
        slopes[HAZARD] = channel[HAZARD] * total(with_first(gain, 0.0))
        longer = rolled(with_first(if_kept, afresh), 1)
        future = longer + channel[HAZARD] * (afresh - longer)
        future = with_first(future, if_kept[0] + channel[SOLUTION_HAZARD] * (afresh - if_kept[0]))

        gradient.replanning[row] = replanned = min(total(new), 1.0)
        surprise, size = new - replanned * load(step.draw), with_first(log_steps, step.log_distance)
        slopes[DEPTH], slopes[SOLUTION] = total(surprise * size), surprise[0]
        add_to(work.scores.by_plan[1].row, with_first(surprise, 0.0))

        following, thinking = kept * load(step.slope_kept), new * load(step.slope_new)
        of_motor, of_thinking = total(following), total(thinking)
        growth = total(thinking * size) * channel[THINKING] * channel[GROWTH]
        slopes[PAUSE], slopes[GROWTH] = of_motor + of_thinking, growth
        slopes[THINKING] = of_thinking * channel[THINKING] + growth
        slopes[FLUENCY] = following[0] * (channel[FLUENCY] if data.solutions_are_fluent else 1.0)
        spread, blur = channel[SPREAD], data.blur[row]
        slopes[SPREAD] = total(kept * load(step.stretch_kept)) * (spread - LEAST_SPREAD)
        slopes[THINKING_SPREAD] = total(new * load(step.stretch_new)) * (
            channel[THINKING_SPREAD] - LEAST_THINKING_SPREAD
        )
        if step.meant > 0 and not math.isnan(step.beyond):
            effect = data.effect_index[data.starts[row] + data.choice[row], MOTOR]
            gradient.option_scores[effect, 0] += of_motor
            gradient.option_scores[effect, 1] += (1 - replanned) / (3 * spread * spread + blur * blur / 3)


@helper
def score_choices(data: Data, weights: Table, first: int, end: int, work: Workspace, option_scores: Array) -> None:
    """Finds the slopes of lapse, noise and the ways of planning, and adds up the scores of all that sways a choice."""
    precision, scores = exp(clipped(load(weights.by_plan[0].row), 300.0)), work.scores
    for row in range(first, end):
        step, chosen = work.steps[row - first], data.starts[row] + data.choice[row]
        kept, new, slopes = load(step.chosen_kept), load(step.chosen_new), step.slopes
        slopes[LAPSE] = step.meant - total(kept + new)
        wasted = filled(kept, 0.0)  # the shortfall that was expected, less the chosen one
        for option in range(data.starts[row], data.starts[row + 1]):
            if_kept, if_new = option_weights(work.options[option - data.starts[first]])
            if_kept, if_new = if_kept * load(step.scale_kept), if_new * load(step.scale_new)
            taken = 1.0 if option == chosen else 0.0
            of_kept, of_new = kept * (taken - if_kept), new * (taken - if_new)
            wasted -= (of_kept + of_new) * load(data.shortfall[option].row)
            by_mode = of_kept[0], total(with_first(of_kept, 0.0)), of_new[0], total(with_first(of_new, 0.0))
            habits, slope, effect = load(data.habits[option].row), 0.0, data.effect_index[option, APPEAL]
            for mode in range(MODES):
                add_to(scores.by_mode[mode].row, by_mode[mode] * habits)
                slope += by_mode[mode]
            for way in range(data.ways.shape[1]):
                slopes[FIRST_WAY + way] += slope * data.ways[option, way]
            option_scores[effect, 0] += slope
            option_scores[effect, 1] += total(kept * if_kept * (1 - if_kept) + new * if_new * (1 - if_new))
        wasted *= precision * step.channel[NOISE]
        slopes[NOISE] = -total(wasted)
        add_to(scores.by_plan[0].row, wasted)


@helper
def sum_scores(data: Data, first: int, end: int, work: Workspace, gradient: Gradient, number: int) -> None:
    """Passes the channels' slopes on to their weights, and moves the trial's scores to its row of the gradient."""
    scores, log_likelihood = work.scores, 0.0
    for row in range(first, end):
        slopes = load(work.steps[row - first].slopes)
        for cue in range(len(scores.by_cue)):
            add_to(scores.by_cue[cue].row, data.cues[row, cue] * slopes)
        log_likelihood += math.log(work.steps[row - first].likelihood)
    gradient.log_likelihood[number], by_channel = log_likelihood, scores.by_cue[0].row
    for weight in range(len(scores.places)):
        gradient.weight_scores[number, weight] = scores.numbers[scores.places[weight]]
    for parameter in range(gradient.effect_scores.shape[1]):
        gradient.effect_scores[number, parameter] = by_channel[parameter]
    gradient.effect_scores[number, HAZARD] += by_channel[SOLUTION_HAZARD]
    for place in range(len(scores.numbers)):
        scores.numbers[place] = 0.0
