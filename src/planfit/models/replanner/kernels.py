"""The replanner's forward and backward passes, with the exact gradient of its log-likelihood.

The hidden state of a step is (fresh, plan). `fresh` is 1 if the person has just replanned. `plan` is 0 for a whole
solution, or the number of steps left of a partial plan. docs/models.md has the equations.
"""

import math
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import Kernel, helper

# Each channel is a sum of weighted cues, plus the effects of the person and the task.
CHANNELS = (
    "depth", "noise", "pause", "thinking", "hazard", "backward", "subgoals", "solution", "solution hazard", "lapse",
    "fluency", "growth", "spread", "thinking spread",
)  # fmt: skip
DEPTH, NOISE, PAUSE, THINKING, HAZARD, FIRST_WAY = range(6)
SOLUTION, SOLUTION_HAZARD, LAPSE, FLUENCY, GROWTH, SPREAD = range(7, 13)
WIDTH = len(CHANNELS)
MODES = 4
"""Habits have a weight for each 2 * fresh + (the plan is partial)."""
HIDDEN, OBSERVED, WAITING, CUT_SHORT = range(4)
APPEAL, MOTOR = range(2)
REPLANNING, HOLDS_SOLUTION, PAUSE_SURPRISE, NEW_PLAN_DEPTH, PAUSE_LIKELIHOOD, REPLANNING_IN_HINDSIGHT = range(6)

# While following and while replanning. Without floors, the effects in a small study could pass through every pause.
LEAST_SPREAD = (0.05, 0.2)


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
    """By decision, from the past and the pause; hindsight needs a backward pass."""
    log_likelihood: Array
    scores: Array
    """By trial: the gradient for `Weights.values` and then for the trial's offsets."""
    option_scores: Array
    """For each option effect: the gradient and the expected information."""


class Work(NamedTuple):
    """The tables of the latest trial, by step or by option, and then by (fresh, plan)."""

    plans: Array
    """How many plans are possible. The tables hold nothing for the others."""
    channel: Array
    draw: Array
    size: Array
    prior: Array
    mean: Array
    stretch: Array
    slope: Array
    """The gradients of a pause's log density, for its spread and its mean."""
    evidence: Array
    choose: Array
    belief: Array


class _Shared(NamedTuple):
    by_cue: Array
    by_habit: Array
    precision: Array
    log_prior: Array
    log_depth: Array
    solutions_are_fluent: bool


@helper
def _link(data: Data, shared: _Shared, offsets: Array, channel: Array, row: int) -> None:
    """Sum each channel, and put it on its own scale."""
    for c in range(WIDTH):
        channel[c] = offsets[c]
    channel[SOLUTION_HAZARD] += offsets[HAZARD]  # a person or a task has one effect on both hazards
    for cue in range(len(shared.by_cue)):
        value = data.cues[row, cue]
        if value != 0:
            for c in range(WIDTH):
                channel[c] += shared.by_cue[cue, c] * value
    for c in range(WIDTH):
        channel[c] = min(max(channel[c], -30.0), 30.0)
    for c in (HAZARD, SOLUTION_HAZARD, LAPSE):
        channel[c] = 1 / (1 + math.exp(-channel[c]))
    for c in (THINKING, GROWTH):
        channel[c] = math.exp(channel[c])
    if shared.solutions_are_fluent:
        channel[FLUENCY] = -math.exp(channel[FLUENCY])
    for fresh in range(2):
        channel[SPREAD + fresh] = LEAST_SPREAD[fresh] + math.exp(channel[SPREAD + fresh])
    channel[NOISE] = math.exp(-channel[NOISE])  # from here on, the precision


@helper
def _plan(shared: _Shared, work: Work, distance: float, known_plan: int, t: int) -> None:
    """The prior over (fresh, plan): a plan is kept, one step shorter, unless it has run out or the hazard strikes."""
    channel, draw, size = work.channel[t], work.draw[t], work.size[t]
    before = work.plans[t - 1] if t > 0 else 0
    work.plans[t] = plans = max(int(min(distance, len(draw))), before - 1, known_plan + 1)
    size[0] = math.log(distance) if distance < math.inf else 0.0
    draw[0] = math.exp(channel[SOLUTION] + channel[DEPTH] * size[0]) if distance < math.inf else 0.0
    total = draw[0]
    for k in range(1, plans):
        size[k] = shared.log_depth[k]
        draw[k] = math.exp(shared.log_prior[k] + channel[DEPTH] * size[k]) if k < distance else 0.0
        total += draw[k]
    work.prior[t, 0, 0] = work.belief[t - 1, 0] * (1 - channel[SOLUTION_HAZARD]) if t > 0 else 0.0
    replans = 1 - work.prior[t, 0, 0]
    for k in range(1, plans):
        work.prior[t, 0, k] = work.belief[t - 1, k + 1] * (1 - channel[HAZARD]) if k + 1 < before else 0.0
        replans -= work.prior[t, 0, k]
    for k in range(plans):
        draw[k] /= total
        work.prior[t, 1, k] = max(replans, 1e-14) * draw[k]
        work.mean[t, 0, k] = channel[PAUSE] + (channel[FLUENCY] if k == 0 else 0.0)
        work.mean[t, 1, k] = channel[PAUSE] + channel[THINKING] * (1 + channel[GROWTH] * size[k])


@helper
def _pause(distance: float, blur: float, spread: float, waiting: bool) -> tuple[float, float, float]:
    """For a log pause this far above its mean: the logistic density, after the log density's slopes in spread and mean.

    A rounded pause has the mean density over its range. One that goes on has the chance of lasting longer instead.
    """
    if math.isnan(distance):
        return 0.0, 0.0, 1.0
    z, half = min(abs(distance) / spread, 200.0), blur / spread
    tail = math.exp(-z)
    share = 1 / (1 + tail)
    if waiting:
        lasts = tail * share if distance > 0 else share
        return (1 - lasts) * distance / spread**2, (1 - lasts) / spread, lasts
    if blur == 0:
        slope = (1 - tail) * share / spread
        return slope * z - 1 / spread, math.copysign(slope, distance), tail * share * share / spread
    inner, outer = 1 / (1 + math.exp(z - half)), 1 / (1 + math.exp(z + half))  # the chances beyond its two ends
    at_inner, at_outer, mass = inner * (1 - inner), outer * (1 - outer), inner - outer
    stretch = ((z - half) * at_inner - (z + half) * at_outer) / (mass * spread)
    return stretch, math.copysign((at_inner - at_outer) / (mass * spread), distance), mass / (2 * blur)


@helper
def _choose(data: Data, effects: Array, shared: _Shared, work: Work, scratch: Array, row: int, t: int, at: int) -> None:
    """The softmax over options in each state, before lapses. It is a product of a habit part and a plan part."""
    first, count, plans = data.starts[row], data.starts[row + 1] - data.starts[row], work.plans[t]
    for k in range(plans):
        scratch[0, k] = scratch[1, k] = 0.0
    for option in range(count):
        appeal = effects[data.effect_index[first + option, APPEAL]]
        for way in range(data.ways.shape[1]):
            appeal += work.channel[t, FIRST_WAY + way] * data.ways[first + option, way]
        for mode in range(MODES):
            scratch[2, mode] = appeal
        for habit in range(len(shared.by_habit)):
            value = data.habits[first + option, habit]
            for mode in range(MODES):
                scratch[2, mode] += shared.by_habit[habit, mode] * value
        for mode in range(MODES):
            scratch[2, mode] = math.exp(min(max(scratch[2, mode], -100.0), 100.0))
        for k in range(plans):
            behind = work.channel[t, NOISE] * shared.precision[k] * data.shortfall[first + option, k]
            guided = math.exp(-min(behind, 300.0)) if behind > 0 else 1.0
            for fresh in range(2):
                weight = guided * scratch[2, 2 * fresh + (k > 0)]
                work.choose[at + option, fresh, k] = weight
                scratch[fresh, k] += weight
    for fresh in range(2):
        for k in range(plans):
            scale = 1 / scratch[fresh, k]
            for option in range(count):
                work.choose[at + option, fresh, k] *= scale


@helper
def _observe(data: Data, effects: Array, work: Work, results: Results, row: int, t: int, at: int) -> float:
    """Predict the action from the past and the pause, then learn from it. Returns the likelihood of the step."""
    first, count, plans = data.starts[row], data.starts[row + 1] - data.starts[row], work.plans[t]
    channel, prior, mean, evidence = work.channel[t], work.prior[t], work.mean[t], work.evidence[t]
    hidden, cut_short = data.status[row] == HIDDEN, data.status[row] == CUT_SHORT
    waiting = cut_short or data.status[row] == WAITING
    log_time = math.nan if hidden else data.log_time[row]
    means, slips = 1 - channel[LAPSE], channel[LAPSE] / count
    replanned = expected = 0.0
    results.beliefs[row, NEW_PLAN_DEPTH] = work.draw[t, 0] * data.distance[row] if work.draw[t, 0] > 0 else 0.0
    for k in range(plans):
        stretch, slope, evidence[1, k] = _pause(log_time - mean[1, k], data.blur[row], channel[SPREAD + 1], waiting)
        work.stretch[t, 1, k], work.slope[t, 1, k] = stretch, slope
        replanned += prior[1, k] * evidence[1, k]
        results.beliefs[row, NEW_PLAN_DEPTH] += work.draw[t, k] * k
        expected += prior[0, k] * mean[0, k] + prior[1, k] * mean[1, k]
    total, solved = 0.0, prior[1, 0] * evidence[1, 0]
    for option in range(count):
        joint = 0.0
        for k in range(plans):
            if k < 2:  # all partial plans are followed at one pace
                motor = effects[data.effect_index[first + option, MOTOR]] * (not cut_short)
                stretch, slope, density = _pause(
                    log_time - mean[0, k] - motor, data.blur[row], channel[SPREAD], waiting
                )
            followed = prior[0, k] * density * (means * work.choose[at + option, 0, k] + slips)
            joint += followed + prior[1, k] * evidence[1, k] * (means * work.choose[at + option, 1, k] + slips)
            solved += followed * (k == 0)
            if option == data.choice[row]:
                work.stretch[t, 0, k], work.slope[t, 0, k], evidence[0, k] = stretch, slope, density
        results.probability[first + option] = joint
        total += joint
    likelihood = 1.0 if hidden else total if cut_short else results.probability[first + data.choice[row]]
    for option in range(count):
        results.probability[first + option] /= total
    results.beliefs[row, REPLANNING] = min(replanned / total, 1.0)
    results.beliefs[row, HOLDS_SOLUTION] = min(solved / total, 1.0)
    results.beliefs[row, PAUSE_SURPRISE] = log_time - expected
    results.beliefs[row, PAUSE_LIKELIHOOD] = total
    for k in range(plans):
        for fresh in range(0 if hidden else 2):
            acted = 1.0 if cut_short else means * work.choose[at + data.choice[row], fresh, k] + slips
            evidence[fresh, k] *= acted / likelihood
        work.belief[t, k] = prior[0, k] * evidence[0, k] + prior[1, k] * evidence[1, k]
        if data.known_plan[row] >= 0:
            work.belief[t, k] = k == data.known_plan[row]
    return likelihood


@helper
def _plan_gradient(work: Work, future: Array, posterior: Array, slopes: Array, prior_scores: Array, t: int) -> float:
    """The posterior of step t and the gradient of its transition; returns the posterior of replanning.

    Moves `future`, the backward message, one step back.
    """
    channel, draw, evidence = work.channel[t], work.draw[t], work.evidence[t]
    replanned = afresh = 0.0
    for k in range(work.plans[t]):
        for fresh in range(2):
            posterior[fresh, k] = work.prior[t, fresh, k] * evidence[fresh, k] * future[k]
        replanned += posterior[1, k]
        afresh += draw[k] * evidence[1, k] * future[k]
    slopes[SOLUTION] = posterior[1, 0] - replanned * draw[0]
    for k in range(work.plans[t]):
        surprise = posterior[1, k] - replanned * draw[k]
        slopes[DEPTH] += surprise * work.size[t, k]
        prior_scores[k] += surprise * (k > 0)
    for k in range(work.plans[t - 1] - 1 if t > 0 else -1, -1, -1):
        if k == 1:
            future[1] = afresh
        else:
            c = HAZARD if k else SOLUTION_HAZARD
            kept = evidence[0, max(k - 1, 0)] * future[max(k - 1, 0)]
            slopes[c] += work.belief[t - 1, k] * channel[c] * (1 - channel[c]) * (afresh - kept)
            future[k] = channel[c] * afresh + (1 - channel[c]) * kept
    return min(replanned, 1.0)


@helper
def _pause_gradient(work: Work, posterior: Array, slopes: Array, t: int) -> float:
    """Returns the gradient for the motor time."""
    channel = work.channel[t]
    following = replanning = growth = 0.0
    for fresh in range(2):
        stretch = 0.0
        for k in range(work.plans[t]):
            push = posterior[fresh, k] * work.slope[t, fresh, k]
            stretch += posterior[fresh, k] * work.stretch[t, fresh, k]
            following += push * (1 - fresh)
            replanning += push * fresh
            growth += push * fresh * work.size[t, k]
        slopes[SPREAD + fresh] = stretch * (channel[SPREAD + fresh] - LEAST_SPREAD[fresh])
    slopes[PAUSE] = following + replanning
    slopes[FLUENCY] = posterior[0, 0] * work.slope[t, 0, 0]
    slopes[GROWTH] = growth * channel[THINKING] * channel[GROWTH]
    slopes[THINKING] = replanning * channel[THINKING] + slopes[GROWTH]
    return following


@helper
def _choice_gradient(
    data: Data, shared: _Shared, work: Work, results: Results, posterior: Array, slopes: Array, scores: Array,
    pull: Array, row: int, t: int, at: int,
) -> None:  # fmt: skip
    """`scores` starts at the habits. `posterior` is overwritten with that of acting without a lapse."""
    first, count, plans = data.starts[row], data.starts[row + 1] - data.starts[row], work.plans[t]
    habits, lapse = len(shared.by_habit), work.channel[t, LAPSE]
    deliberate = 0.0
    for fresh in range(2):
        for k in range(plans):
            meant = (1 - lapse) * work.choose[at + data.choice[row], fresh, k]
            posterior[fresh, k] *= meant / (meant + lapse / count)
            deliberate += posterior[fresh, k]
    slopes[LAPSE] = 1 - lapse - deliberate
    for option in range(count):
        taken = 1.0 if option == data.choice[row] else 0.0
        pull[1] = pull[3] = appeal = information = 0.0
        for k in range(plans):
            kept = posterior[0, k] * (taken - work.choose[at + option, 0, k])
            new = posterior[1, k] * (taken - work.choose[at + option, 1, k])
            if k == 0:
                pull[0], pull[2] = kept, new
            else:
                pull[1] += kept
                pull[3] += new
            appeal += kept + new
            for fresh in range(2):
                chance = work.choose[at + option, fresh, k]
                information += posterior[fresh, k] * chance * (1 - chance)
            sharpening = (kept + new) * work.channel[t, NOISE] * shared.precision[k] * data.shortfall[first + option, k]
            scores[MODES * habits + k] -= sharpening
            slopes[NOISE] += sharpening
        for habit in range(habits):
            value = data.habits[first + option, habit]
            if value != 0:
                for mode in range(MODES):
                    scores[mode * habits + habit] += pull[mode] * value
        for way in range(data.ways.shape[1]):
            slopes[FIRST_WAY + way] += appeal * data.ways[first + option, way]
        _add_score(results, data.effect_index[first + option, APPEAL], appeal, information)


@helper
def _add_score(results: Results, index: int, score: float, information: float) -> None:
    results.option_scores[index, 0] += score
    results.option_scores[index, 1] += information


@helper
def _draw_last(data: Data, weights: Weights, work: Work, trial: int, drawn: Array) -> None:
    """Turn the row's three uniform numbers into the last step's (fresh, plan, choice, log pause)."""
    first, row = data.trial_starts[trial], data.trial_starts[trial + 1] - 1
    t, at, count = row - first, data.starts[row] - data.starts[first], data.starts[row + 1] - data.starts[row]
    fresh = plan = choice = 0
    for state in range(2 * work.plans[t]):
        if drawn[0] >= 0 and work.prior[t, state % 2, state // 2] > 0:
            fresh, plan = state % 2, state // 2
            drawn[0] -= work.prior[t, fresh, plan]
    lapse = work.channel[t, LAPSE]
    for option in range(count):
        if drawn[1] >= 0:
            choice = option
            drawn[1] -= (1 - lapse) * work.choose[at + option, fresh, plan] + lapse / count
    motor = 0.0 if fresh else weights.option_effects[data.effect_index[data.starts[row] + choice, MOTOR]]
    drawn[3] = work.mean[t, fresh, plan] + motor + work.channel[t, SPREAD + fresh] * math.log(drawn[2] / (1 - drawn[2]))
    drawn[0], drawn[1], drawn[2] = fresh, plan, choice


@helper
def _forward(
    data: Data, weights: Weights, shared: _Shared, work: Work, results: Results, scratch: Array, trial: int
) -> None:
    first = data.trial_starts[trial]
    results.log_likelihood[trial] = 0.0
    for row in range(first, data.trial_starts[trial + 1]):
        t, at = row - first, data.starts[row] - data.starts[first]
        _link(data, shared, weights.offsets[trial], work.channel[t], row)
        _plan(shared, work, data.distance[row], data.known_plan[row], t)
        _choose(data, weights.option_effects, shared, work, scratch, row, t, at)
        results.log_likelihood[trial] += math.log(_observe(data, weights.option_effects, work, results, row, t, at))


@helper
def _backward(
    data: Data, weights: Weights, shared: _Shared, work: Work, results: Results, pull: Array, posterior: Array,
    future: Array, slopes: Array, cue_scores: Array, trial: int,
) -> None:  # fmt: skip
    first, scores = data.trial_starts[trial], results.scores[trial]
    links, size = len(weights.links), len(weights.values)
    scores[:], cue_scores[:], future[:] = 0.0, 0.0, 1.0
    for row in range(data.trial_starts[trial + 1] - 1, first - 1, -1):
        t, at = row - first, data.starts[row] - data.starts[first]
        slopes[:] = 0.0
        replanned = _plan_gradient(work, future, posterior, slopes, scores[size - len(future) : size], t)
        results.beliefs[row, REPLANNING_IN_HINDSIGHT] = replanned
        if data.status[row] == OBSERVED:
            if not math.isnan(data.log_time[row]):
                motor = data.effect_index[data.starts[row] + data.choice[row], MOTOR]
                information = (1 - replanned) / (3 * work.channel[t, SPREAD] ** 2 + data.blur[row] ** 2 / 3)
                _add_score(results, motor, _pause_gradient(work, posterior, slopes, t), information)
            _choice_gradient(data, shared, work, results, posterior, slopes, scores[links:], pull, row, t, at)
        elif data.status[row] == CUT_SHORT:
            _pause_gradient(work, posterior, slopes, t)
        if shared.solutions_are_fluent:
            slopes[FLUENCY] *= work.channel[t, FLUENCY]
        for cue in range(len(cue_scores)):
            value = data.cues[row, cue]
            if value != 0:
                for c in range(WIDTH):
                    cue_scores[cue, c] += slopes[c] * value
    for link in range(links):
        scores[link] = cue_scores[weights.links[link, 0], weights.links[link, 1]]
    for c in range(WIDTH):
        scores[size + c] = cue_scores[0, c]  # the first cue is the constant
    scores[size + HAZARD] += cue_scores[0, SOLUTION_HAZARD]


@Kernel
def run(
    data: Data, weights: Weights, trials: Array, work: Work, results: Results, backward: bool, drawn: Array
) -> None:
    """Filter each of the trials. With `backward`, also smooth them and add up their scores.

    If `drawn` has a row for each trial, each one's last step is simulated into it.
    """
    plans, links, size = data.shortfall.shape[1], len(weights.links), len(weights.values)
    shared = _Shared(
        np.zeros((data.cues.shape[1], WIDTH)),
        weights.values[links : size - 2 * plans].reshape(MODES, -1).T.copy(),
        np.exp(weights.values[size - 2 * plans : size - plans]),
        weights.values[size - plans :],
        np.log(np.maximum(np.arange(plans), 1)),
        weights.solutions_are_fluent,
    )
    for link in range(links):
        shared.by_cue[weights.links[link, 0], weights.links[link, 1]] = weights.values[link]
    scratch, posterior = np.empty((3, max(plans, MODES))), np.empty((2, plans))
    future, slopes, cue_scores = np.empty(plans), np.empty(WIDTH), np.empty_like(shared.by_cue)
    for trial in trials:
        _forward(data, weights, shared, work, results, scratch, trial)
        if len(drawn):
            _draw_last(data, weights, work, trial, drawn[trial])
        if backward:
            _backward(data, weights, shared, work, results, scratch[2], posterior, future, slopes, cue_scores, trial)
