"""The replanner's forward and backward passes, with the exact gradient of its log-likelihood.

The hidden state of a step is (fresh, plan). `fresh` is 1 if the person has just replanned. `plan` is 0 for a whole
solution, or the number of steps left of a partial plan. docs/models.md has the equations.

Trials are taken a few at a time, so that their tables stay in the processor's cache. The last axis of every table is
the decision or the option, so that most loops compile to vector instructions.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import Kernel, helper
from planfit.models.replanner.layout import (
    APPEAL,
    CUT_SHORT,
    DEPTH,
    FIRST_WAY,
    FLUENCY,
    GROWTH,
    HAZARD,
    HIDDEN,
    HOLDS_SOLUTION,
    LAPSE,
    MODES,
    MOTOR,
    NEW_PLAN_DEPTH,
    NOISE,
    PAUSE,
    PAUSE_LIKELIHOOD,
    PAUSE_SURPRISE,
    REPLANNING,
    SOLUTION,
    SOLUTION_HAZARD,
    SPREAD,
    THINKING,
    WAITING,
    Data,
    Gradient,
    Results,
    Weights,
)  # fmt: skip

# While following and while replanning. Without floors, the effects in a small study could pass through every pause.
_LEAST_SPREAD = (0.05, 0.2)
_DENSITY, _SLOPE, _STRETCH = range(3)
_ROUNDER = 1.5 * 2.0**52
"""Adding this rounds a float to a whole number, which is then in the lowest bits."""
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


_over_block = partial(helper, inline=False)
"""Inlining a function that loops over a whole block gains nothing, and takes long to compile."""


class _Block(NamedTuple):
    """Where some trials are in the data. All but `rows` and `options` count from the block's start."""

    trial_starts: Array
    option_starts: Array
    """By trial."""
    rows: Array
    chosen: Array
    options: Array
    owner: Array


class _Plans(NamedTuple):
    size: Array
    """By plan: the log of its number of steps."""
    draw: Array
    """By plan: its chance for someone who replans."""


class _Choices(NamedTuple):
    """An option's probability before lapses is its part for the mode, times its part for the plan, times the scale."""

    by_mode: Array
    by_plan: Array
    scale: Array
    shortfall: Array


@helper
def _exp(x: float, limit: float) -> float:
    """Of x clipped to a limit of at most 700. The C library's takes one number at a time, and is four times slower."""
    x = min(max(x, -limit), limit)
    twos = np.float64(x * (1 / math.log(2)) + _ROUNDER).view(np.int64)
    rest, series = x - np.int32(twos) * math.log(2), 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * np.int64((twos + 1023) << 52).view(np.float64)


@_over_block
def _block_of(trial_starts: Array, starts: Array, choice: Array, trials: Array) -> _Block:
    firsts, option_firsts = np.zeros(len(trials) + 1, np.uint32), np.zeros(len(trials) + 1, np.uint32)
    for t in range(len(trials)):
        first, end = trial_starts[trials[t]], trial_starts[trials[t] + 1]
        firsts[t + 1], option_firsts[t + 1] = firsts[t] + end - first, option_firsts[t] + starts[end] - starts[first]
    count, option_count, i, option = np.int64(firsts[-1]), np.int64(option_firsts[-1]), 0, 0
    rows, chosen = np.zeros(count, np.uint32), np.zeros(count, np.uint32)
    options, owner = np.zeros(option_count, np.uint32), np.zeros(option_count, np.uint32)
    for trial in trials:
        for row in range(trial_starts[trial], trial_starts[trial + 1]):
            rows[i], chosen[i] = row, option + choice[row]
            for place in range(starts[row], starts[row + 1]):
                options[option], owner[option] = place, i
                option += 1
            i += 1
    return _Block(firsts, option_firsts, rows, chosen, options, owner)


@_over_block
def _take(values: Array, places: Array) -> Array:
    taken = np.empty(len(places))
    for i in range(len(places)):
        taken[i] = values[places[i]]
    return taken


@_over_block
def _columns(table: Array, rows: Array) -> Array:
    taken = np.empty((table.shape[1], len(rows)))
    for i in range(len(rows)):
        for column in range(len(taken)):
            taken[column, i] = table[rows[i], column]
    return taken


@_over_block
def _add_links(links: Array, values: Array, inputs: Array, sums: Array) -> None:
    """Each link is a row of (input, sum), and adds the one to the other with its weight."""
    for link in range(len(links)):
        source, target, weight = np.uint32(links[link, 0]), np.uint32(links[link, 1]), values[link]
        for i in range(sums.shape[1]):
            sums[target, i] += weight * inputs[source, i]


@_over_block
def _channels(weights: Weights, cues: Array, trial_starts: Array, trials: Array) -> Array:
    """Sum each channel, and put it on its own scale. That of noise becomes its inverse."""
    channel = np.empty((weights.offsets.shape[1], cues.shape[1]))
    for t in range(len(trials)):
        for c in range(len(channel)):
            # A person or a task has one effect on both hazards.
            offset = weights.offsets[trials[t], c] + (c == SOLUTION_HAZARD) * weights.offsets[trials[t], HAZARD]
            for i in range(trial_starts[t], trial_starts[t + 1]):
                channel[c, i] = offset
    _add_links(weights.links, weights.values, cues, channel)
    for c in range(len(channel)):
        is_chance, is_fluency = c in (HAZARD, SOLUTION_HAZARD, LAPSE), c == FLUENCY and weights.solutions_are_fluent
        is_raised = is_chance or is_fluency or c in (NOISE, THINKING) or c >= GROWTH
        direction, sign = -1.0 if is_chance or c == NOISE else 1.0, -1.0 if is_fluency else 1.0
        floor = _LEAST_SPREAD[c - SPREAD] if c >= SPREAD else 1.0 * is_chance
        for i in range(channel.shape[1]):
            value = channel[c, i]
            channel[c, i] = floor + sign * _exp(direction * value, 30.0) if is_raised else min(max(value, -30.0), 30.0)
        for i in range(channel.shape[1] if is_chance else 0):
            channel[c, i] = 1 / channel[c, i]
    return channel


@_over_block
def _plans(channel: Array, log_prior: Array, distance: Array) -> _Plans:
    """A partial plan is shorter than the distance to the goal, and there is no solution at a dead end."""
    count = len(distance)
    size, draw, total = np.empty((len(log_prior), count)), np.empty((len(log_prior), count)), np.zeros(count)
    for i in range(count):
        size[0, i] = math.log(distance[i]) if distance[i] < math.inf else 0.0
    for i in range(count):
        weight = _exp(channel[SOLUTION, i] + channel[DEPTH, i] * size[0, i], 700.0)
        total[i] = draw[0, i] = weight if distance[i] < math.inf else 0.0
    for k in range(1, len(draw)):
        level, log_depth = log_prior[k], math.log(k)
        for i in range(count):
            weight = _exp(level + channel[DEPTH, i] * log_depth, 700.0)
            size[k, i], draw[k, i] = log_depth, weight if k < distance[i] else 0.0
            total[i] += draw[k, i]
    for k in range(len(draw)):
        for i in range(count):
            draw[k, i] /= total[i]
    return _Plans(size, draw)


@_over_block
def _pauses(beyond: Array, growth: Array, size: Array, spread: Array, blur: Array, status: Array) -> Array:
    """By row of `size`: the logistic density of each log pause, and its log's slopes in the mean and the spread.

    The pause lies `beyond` the mean by so much, less `growth` for each unit of `size`.
    """
    found = np.empty((3, len(size), len(spread)))
    for k in range(len(size)):
        for i in range(len(spread)):
            distance, sharpness = beyond[i] - growth[i] * size[k, i], 1 / spread[i]
            z = min(abs(distance) * sharpness, 200.0)
            tail = _exp(-z, 200.0)
            share = 1 / (1 + tail)
            steepness = (1 - tail) * share * sharpness
            found[_DENSITY, k, i] = tail * share * share * sharpness
            found[_SLOPE, k, i], found[_STRETCH, k, i] = math.copysign(steepness, distance), steepness * z - sharpness
    for i in range(len(spread)):
        if math.isnan(beyond[i]) or blur[i] > 0 or status[i] >= WAITING:
            for k in range(len(size)):
                found[_DENSITY, k, i], found[_SLOPE, k, i], found[_STRETCH, k, i] = _inexact_pause(
                    beyond[i] - growth[i] * size[k, i], blur[i], spread[i], status[i] >= WAITING
                )
    return found


@_over_block
def _inexact_pause(distance: float, blur: float, spread: float, waiting: bool) -> tuple[float, float, float]:
    """A rounded pause has the mean density over its range, and one that goes on the chance of lasting longer."""
    if math.isnan(distance):
        return 1.0, 0.0, 0.0
    z, half = min(abs(distance) / spread, 200.0), blur / spread
    if waiting:
        lasts = 1 / (1 + math.exp(math.copysign(z, distance)))
        return lasts, (1 - lasts) / spread, (1 - lasts) * distance / (spread * spread)
    inner, outer = 1 / (1 + math.exp(z - half)), 1 / (1 + math.exp(z + half))  # the chances beyond its two ends
    at_inner, at_outer, mass = inner * (1 - inner), outer * (1 - outer), inner - outer
    stretch = ((z - half) * at_inner - (z + half) * at_outer) / (mass * spread)
    return mass / (2 * blur), math.copysign((at_inner - at_outer) / (mass * spread), distance), stretch


@_over_block
def _following_pauses(
    channel: Array, beyond: Array, blur: Array, status: Array, motor: Array, options: Array, rows: Array
) -> Array:
    """Before each of the options, with a row for a solution and one for all partial plans, which share a pace."""
    unexplained, is_solution = _take(beyond, rows), np.zeros((2, len(rows)))
    for i in range(len(rows)):
        unexplained[i] -= motor[options[i]] * (status[rows[i]] != CUT_SHORT)
        is_solution[0, i] = 1.0
    fluency, spread = _take(channel[FLUENCY], rows), _take(channel[SPREAD], rows)
    return _pauses(unexplained, fluency, is_solution, spread, _take(blur, rows), _take(status, rows))


@_over_block
def _replanning_pauses(channel: Array, size: Array, beyond: Array, blur: Array, status: Array) -> Array:
    unexplained, growth = np.empty(len(beyond)), np.empty(len(beyond))
    for i in range(len(beyond)):
        unexplained[i], growth[i] = beyond[i] - channel[THINKING, i], channel[THINKING, i] * channel[GROWTH, i]
    return _pauses(unexplained, growth, size, channel[SPREAD + 1], blur, status)


@_over_block
def _logits(channel: Array, appeal: Array, ways: Array, owner: Array) -> Array:
    """By mode, before habits."""
    logits = np.empty((MODES, len(owner)))
    for way in range(len(ways)):
        for option in range(len(owner)):
            appeal[option] += channel[FIRST_WAY + way, owner[option]] * ways[way, option]
    for mode in range(MODES):
        for option in range(len(owner)):
            logits[mode, option] = appeal[option]
    return logits


@_over_block
def _softmax(logits: Array, shortfall: Array, log_precision: Array, sharpness: Array, owner: Array) -> _Choices:
    by_plan, scale = np.empty(shortfall.shape), np.zeros((2, len(shortfall), len(sharpness)))
    of_options = _take(sharpness, owner)
    for mode in range(MODES):
        for option in range(len(owner)):
            logits[mode, option] = _exp(logits[mode, option], 100.0)
    for k in range(len(by_plan)):
        precision, kind = math.exp(log_precision[k]), min(k, 1)
        for option in range(len(owner)):
            by_plan[k, option] = _exp(-precision * of_options[option] * shortfall[k, option], 300.0)
        for option in range(len(owner)):
            scale[0, k, owner[option]] += logits[kind, option] * by_plan[k, option]
            scale[1, k, owner[option]] += logits[2 + kind, option] * by_plan[k, option]
        for fresh in range(2):
            for i in range(len(sharpness)):
                scale[fresh, k, i] = 1 / scale[fresh, k, i]
    return _Choices(logits, by_plan, scale, shortfall)


@_over_block
def _evidence(
    choices: _Choices, chosen: Array, meant: Array, slip: Array, following: Array, replanning: Array
) -> tuple[Array, Array]:
    """By hidden state: the likelihood of the pause and the action, and the part of it that is no lapse."""
    evidence, deliberate = np.empty(choices.scale.shape), np.empty(choices.scale.shape)
    by_mode = np.empty((MODES, len(chosen)))
    for mode in range(MODES):
        for i in range(len(chosen)):
            by_mode[mode, i] = choices.by_mode[mode, chosen[i]] * meant[i]
    for k in range(len(choices.by_plan)):
        by_plan = _take(choices.by_plan[k], chosen)
        for fresh in range(2):
            density, mode = replanning[_DENSITY, k] if fresh else following[_DENSITY, min(k, 1)], 2 * fresh + min(k, 1)
            for i in range(len(chosen)):
                deliberate[fresh, k, i] = part = density[i] * by_mode[mode, i] * by_plan[i] * choices.scale[fresh, k, i]
                evidence[fresh, k, i] = part + density[i] * slip[i]
    return evidence, deliberate


@_over_block
def _forward(channel: Array, draw: Array, evidence: Array, known: Array, trial_starts: Array) -> tuple[Array, Array]:
    """Each decision's prior over hidden states given the past, and its likelihood.

    A plan is kept, one step shorter, unless it has run out or the hazard strikes.
    """
    prior, likelihood, belief = np.empty(evidence.shape), np.empty(len(known)), np.zeros(len(draw) + 1)
    afresh = np.zeros(len(known))
    _add_products(afresh, draw, evidence[1])
    for t in range(len(trial_starts) - 1):
        for i in range(trial_starts[t], trial_starts[t + 1]):
            goes_on = i > trial_starts[t]
            prior[0, 0, i] = kept = belief[0] * (1 - channel[SOLUTION_HAZARD, i]) * goes_on
            followed, keeps = kept * evidence[0, 0, i], (1 - channel[HAZARD, i]) * goes_on
            for k in range(1, len(draw)):
                prior[0, k, i] = chance = belief[k + 1] * keeps
                kept += chance
                followed += chance * evidence[0, k, i]
            replans = max(1 - kept, 1e-14)
            likelihood[i] = followed + replans * afresh[i]
            scale = 1 / likelihood[i]
            for k in range(len(draw)):
                prior[1, k, i] = new = replans * draw[k, i]
                belief[k] = (prior[0, k, i] * evidence[0, k, i] + new * evidence[1, k, i]) * scale
            for k in range(len(draw) if known[i] >= 0 else 0):
                belief[k] = k == known[i]
    return prior, likelihood


@_over_block
def _add_products(total: Array, first: Array, second: Array) -> None:
    for k in range(len(first)):
        for i in range(len(total)):
            total[i] += first[k, i] * second[k, i]


@_over_block
def _expect_choices(choices: _Choices, mass: Array, owner: Array) -> tuple[Array, Array, Array]:
    """Sums over hidden states, weighed by their `mass`.

    They are of an option's probability, by mode; of its square; and of the shortfall, by plan and decision.
    """
    by_mode, by_plan, scale, shortfall = choices
    taken, squares, wasted = np.zeros(by_mode.shape), np.zeros(len(owner)), np.zeros(mass[0].shape)
    for k in range(len(by_plan)):
        kept, new = min(k, 1), 2 + min(k, 1)
        for option in range(len(owner)):
            i = owner[option]
            if_kept = by_mode[kept, option] * by_plan[k, option] * scale[0, k, i]
            if_new = by_mode[new, option] * by_plan[k, option] * scale[1, k, i]
            of_kept, of_new = mass[0, k, i] * if_kept, mass[1, k, i] * if_new
            taken[kept, option] += of_kept
            taken[new, option] += of_new
            squares[option] += of_kept * if_kept + of_new * if_new
            wasted[k, i] += (of_kept + of_new) * shortfall[k, option]
    return taken, squares, wasted


@_over_block
def _by_mode(mass: Array) -> Array:
    sums = np.zeros((MODES, mass.shape[2]))
    for fresh in range(2):
        for k in range(mass.shape[1]):
            mode = 2 * fresh + min(k, 1)
            for i in range(mass.shape[2]):
                sums[mode, i] += mass[fresh, k, i]
    return sums


@_over_block
def _multiply(table: Array, by: Array) -> None:
    for k in range(len(table)):
        for i in range(table.shape[1]):
            table[k, i] *= by[k, i]


@_over_block
def _predict(
    block: _Block, channel: Array, choices: _Choices, mass: Array, following: Array, count: Array, results: Results
) -> None:
    """From the past and the pause. The `mass` of replanning includes the pause, but that of following does not."""
    joint, of_modes = _expect_choices(choices, mass, block.owner)[0], _by_mode(mass)
    totals = np.zeros(of_modes.shape)
    for mode in range(MODES):
        for option in range(len(block.owner)):
            i = block.owner[option]
            chance = joint[mode, option] * (1 - channel[LAPSE, i]) + of_modes[mode, i] * channel[LAPSE, i] / count[i]
            joint[mode, option] = chance * following[_DENSITY, mode, option] if mode < 2 else chance
            totals[mode, i] += joint[mode, option]
    for i in range(len(count)):
        row, total = block.rows[i], totals[0, i] + totals[1, i] + totals[2, i] + totals[3, i]
        results.beliefs[row, REPLANNING] = min((totals[2, i] + totals[3, i]) / total, 1.0)
        results.beliefs[row, HOLDS_SOLUTION] = min((totals[0, i] + totals[2, i]) / total, 1.0)
        results.beliefs[row, PAUSE_LIKELIHOOD] = total
    for option in range(len(block.owner)):
        total = results.beliefs[block.rows[block.owner[option]], PAUSE_LIKELIHOOD]
        chance = joint[0, option] + joint[1, option] + joint[2, option] + joint[3, option]
        results.probability[block.options[option]] = chance / total


@_over_block
def _expect_plans(rows: Array, channel: Array, plans: _Plans, prior: Array, beyond: Array, beliefs: Array) -> None:
    for i in range(len(rows)):
        depth, extra = plans.draw[0, i] * math.exp(plans.size[0, i]), prior[0, 0, i] * channel[FLUENCY, i]
        for k in range(len(plans.draw)):
            depth += plans.draw[k, i] * k
            extra += prior[1, k, i] * channel[THINKING, i] * (1 + channel[GROWTH, i] * plans.size[k, i])
        beliefs[rows[i], NEW_PLAN_DEPTH], beliefs[rows[i], PAUSE_SURPRISE] = depth, beyond[i] - extra


@_over_block
def _backward(
    channel: Array, draw: Array, evidence: Array, prior: Array, likelihood: Array, trial_starts: Array, slopes: Array
) -> None:
    """Fills in the hazards' `slopes`, and turns the `prior` into what, times the evidence, is the posterior."""
    future = np.empty(len(draw))  # the backward message, by plan
    for t in range(len(trial_starts) - 1):
        for k in range(len(draw)):
            future[k] = 1.0
        for back in range(np.int64(trial_starts[t + 1] - trial_starts[t])):
            i = np.uint32(trial_starts[t + 1] - 1 - back)
            scale, afresh, held, kept, solution = 1 / likelihood[i], 0.0, 0.0, 0.0, prior[0, 0, i]
            for k in range(len(draw)):
                later = scale * future[k]
                afresh += draw[k, i] * evidence[1, k, i] * later
                future[k] = evidence[0, k, i] * later
                held += prior[0, k, i]
                kept += prior[0, k, i] * future[k]
                prior[0, k, i] *= later
                prior[1, k, i] *= later
            hazard, of_solution = channel[HAZARD, i], solution * (afresh - future[0])
            slopes[SOLUTION_HAZARD, i] = channel[SOLUTION_HAZARD, i] * of_solution
            slopes[HAZARD, i] = hazard * (held * afresh - kept - of_solution)
            for k in range(len(draw) - 1, 1, -1):
                future[np.uint32(k)] = hazard * afresh + (1 - hazard) * future[np.uint32(k - 1)]
            future[0], future[1] = future[0] + channel[SOLUTION_HAZARD, i] * (afresh - future[0]), afresh


@_over_block
def _plan_slopes(plans: _Plans, posterior: Array, of_modes: Array, slopes: Array) -> Array:
    """Fills in the `slopes` of the channels that draw plans. Gives those of each plan's log prior."""
    surprise = np.empty(posterior.shape)
    for k in range(len(surprise)):
        for i in range(surprise.shape[1]):
            surprise[k, i] = posterior[k, i] - (of_modes[2, i] + of_modes[3, i]) * plans.draw[k, i]
    _add_products(slopes[DEPTH], surprise, plans.size)
    for i in range(surprise.shape[1]):
        slopes[SOLUTION, i], surprise[0, i] = surprise[0, i], 0.0
    return surprise


@_over_block
def _pause_slopes(
    channel: Array, size: Array, new: Array, of_modes: Array, following: Array, replanning: Array, slopes: Array
) -> Array:
    """Fills in the `slopes` of the pause's channels, from the posterior of `new` plans. Gives the motor time's."""
    of_motor = np.zeros(size.shape[1])
    _add_products(of_motor, following[_SLOPE], of_modes)
    _add_products(slopes[SPREAD], following[_STRETCH], of_modes)
    _add_products(slopes[SPREAD + 1], replanning[_STRETCH], new)
    _add_products(slopes[PAUSE], replanning[_SLOPE], new)
    _multiply(replanning[_SLOPE], new)
    _add_products(slopes[GROWTH], replanning[_SLOPE], size)
    for i in range(len(of_motor)):
        slopes[FLUENCY, i] = of_modes[0, i] * following[_SLOPE, 0, i]
        slopes[GROWTH, i] *= channel[THINKING, i] * channel[GROWTH, i]
        slopes[THINKING, i] = slopes[PAUSE, i] * channel[THINKING, i] + slopes[GROWTH, i]
        slopes[PAUSE, i] += of_motor[i]
        for fresh in range(2):
            slopes[SPREAD + fresh, i] *= channel[SPREAD + fresh, i] - _LEAST_SPREAD[fresh]
    return of_motor


@_over_block
def _choice_slopes(
    block: _Block, channel: Array, choices: _Choices, deliberate: Array, log_precision: Array, meant: Array,
    slopes: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """Fills in the `slopes` of lapse and noise, from the posterior of each hidden state together with no lapse.

    Gives the slopes of the logits by mode, each option's information, and the slopes of each plan's log precision.
    """
    of_logits, information, of_precision = _expect_choices(choices, deliberate, block.owner)
    of_modes = _by_mode(deliberate)
    for mode in range(MODES):
        for option in range(len(information)):
            information[option] = of_logits[mode, option] + (information[option] if mode else -information[option])
            of_logits[mode, option] *= -1
        for i in range(len(meant)):
            of_logits[mode, block.chosen[i]] += of_modes[mode, i]
            slopes[LAPSE, i] += meant[i] / MODES - of_modes[mode, i]
    for k in range(len(of_precision)):
        precision, wasted = math.exp(log_precision[k]), _take(choices.shortfall[k], block.chosen)
        for i in range(len(meant)):
            expected = of_precision[k, i] - (deliberate[0, k, i] + deliberate[1, k, i]) * wasted[i]
            of_precision[k, i] = slope = expected * precision * channel[NOISE, i]
            slopes[NOISE, i] -= slope
    return of_logits, information, of_precision


@_over_block
def _score_links(links: Array, inputs: Array, slopes: Array, starts: Array, scores: Array, column: int) -> None:
    """By trial, the gradient for each link's weight, into the scores from that column on."""
    for link in range(len(links)):
        source, target = np.uint32(links[link, 0]), np.uint32(links[link, 1])
        for t in range(len(scores)):
            total = 0.0
            for i in range(starts[t], starts[t + 1]):
                total += inputs[source, i] * slopes[target, i]
            scores[t, column + link] = total


@_over_block
def _score_sums(slopes: Array, starts: Array, scores: Array, column: int) -> None:
    for k in range(len(slopes)):
        for t in range(len(scores)):
            total = 0.0
            for i in range(starts[t], starts[t + 1]):
                total += slopes[k, i]
            scores[t, column + k] = total


@_over_block
def _draw_last(
    block: _Block, channel: Array, size: Array, choices: _Choices, prior: Array, motor: Array, count: Array,
    drawn: Array,
) -> None:  # fmt: skip
    """Turn each trial's three uniform numbers into its last step's (fresh, plan, choice, log pause)."""
    for t in range(len(block.trial_starts) - 1):
        i, end = np.int64(block.trial_starts[t + 1]) - 1, np.int64(block.option_starts[t + 1])
        first, fresh, plan, choice = end - np.int64(count[i]), 0, 0, 0
        for state in range(2 * len(size)):
            if drawn[t, 0] >= 0 and prior[state % 2, state // 2, i] > 0:
                fresh, plan = state % 2, state // 2
                drawn[t, 0] -= prior[fresh, plan, i]
        for option in range(first, end):
            if drawn[t, 1] >= 0:
                choice, lapse = option, channel[LAPSE, i]
                weight = choices.by_mode[2 * fresh + min(plan, 1), option] * choices.by_plan[plan, option]
                drawn[t, 1] -= (1 - lapse) * weight * choices.scale[fresh, plan, i] + lapse / count[i]
        following = motor[choice] + channel[FLUENCY, i] * (plan == 0)
        extra = channel[THINKING, i] * (1 + channel[GROWTH, i] * size[plan, i]) if fresh else following
        noise = channel[SPREAD + fresh, i] * math.log(drawn[t, 2] / (1 - drawn[t, 2]))
        drawn[t, 0], drawn[t, 1], drawn[t, 2] = fresh, plan, choice - first
        drawn[t, 3] = channel[PAUSE, i] + extra + noise


@partial(Kernel, reordering=True)
def run(
    data: Data, weights: Weights, all_trials: Array, blocks: Array, results: Results, gradient: Gradient, drawn: Array
) -> None:
    """Filter the trials, in `blocks` that begin at those places. Outputs by trial are in their order.

    Any of `results`, `gradient` and `drawn` that is not empty is filled in.
    """
    links, plan_count, values = len(weights.links), data.shortfall.shape[1], weights.values
    first_column = int(np.int64(0))  # a literal would have `_score_links` compiled twice
    precisions = links + len(weights.habit_links)
    priors, offsets = precisions + plan_count, len(values)
    for number in range(len(blocks) - 1):
        begin, end = blocks[number], blocks[number + 1]
        block = _block_of(data.trial_starts, data.starts, data.choice, all_trials[begin:end])
        trial_starts, option_starts, rows, chosen, options, owner = block
        cues, habits, ways = _columns(data.cues, rows), _columns(data.habits, options), _columns(data.ways, options)
        channel = _channels(weights, cues, trial_starts, all_trials[begin:end])
        plans = _plans(channel, values[priors:], _take(data.distance, rows))

        appeal, motor = np.empty(len(options)), np.empty(len(options))
        for option in range(len(options)):
            appeal[option] = weights.option_effects[data.effect_index[options[option], APPEAL]]
            motor[option] = weights.option_effects[data.effect_index[options[option], MOTOR]]
        logits = _logits(channel, appeal, ways, owner)
        _add_links(weights.habit_links, values[links:], habits, logits)
        choices = _softmax(logits, _columns(data.shortfall, options), values[precisions:], channel[NOISE], owner)

        # A decision without an action counts as a certain lapse among one option.
        status, blur, known, beyond, count, meant, slip = np.empty((7, len(rows)))
        each = np.zeros(len(rows), np.uint32)
        for i, row in enumerate(rows):
            each[i], status[i], blur[i], known[i] = i, data.status[row], data.blur[row], data.known_plan[row]
            beyond[i] = math.nan if status[i] == HIDDEN else data.log_time[row] - channel[PAUSE, i]
            count[i], acts = data.starts[row + 1] - data.starts[row], status[i] != HIDDEN and status[i] != CUT_SHORT
            meant[i], slip[i] = (1 - channel[LAPSE, i], channel[LAPSE, i] / count[i]) if acts else (0.0, 1.0)
        following = _following_pauses(channel, beyond, blur, status, motor, chosen, each)
        replanning = _replanning_pauses(channel, plans.size, beyond, blur, status)
        evidence, deliberate = _evidence(choices, chosen, meant, slip, following, replanning)
        prior, likelihood = _forward(channel, plans.draw, evidence, known, trial_starts)

        if len(drawn):
            _draw_last(block, channel, plans.size, choices, prior, motor, count, drawn[begin:end])
        if len(results.probability):
            _expect_plans(rows, channel, plans, prior, beyond, results.beliefs)
            mass, every = prior.copy(), np.zeros(len(options), np.uint32)
            _multiply(mass[1], replanning[_DENSITY])
            for option in range(len(options)):
                every[option] = option
            before_each = _following_pauses(channel, beyond, blur, status, motor, every, owner)
            _predict(block, channel, choices, mass, before_each, count, results)
        if not len(gradient.scores):
            continue

        slopes, scores = np.zeros(channel.shape), gradient.scores[begin:end]
        _backward(channel, plans.draw, evidence, prior, likelihood, trial_starts, slopes)
        for fresh in range(2):
            _multiply(deliberate[fresh], prior[fresh])
            _multiply(evidence[fresh], prior[fresh])
        posterior, of_modes = evidence, _by_mode(evidence)
        of_prior = _plan_slopes(plans, posterior[1], of_modes, slopes)
        of_motor = _pause_slopes(channel, plans.size, posterior[1], of_modes, following, replanning, slopes)
        of_logits, information, of_precision = _choice_slopes(
            block, channel, choices, deliberate, values[precisions:], meant, slopes
        )
        for option in range(len(options)):
            slope = of_logits[0, option] + of_logits[1, option] + of_logits[2, option] + of_logits[3, option]
            for way in range(len(ways)):
                slopes[FIRST_WAY + way, owner[option]] += slope * ways[way, option]
            effect = data.effect_index[options[option], APPEAL]
            gradient.option_scores[effect, 0] += slope
            gradient.option_scores[effect, 1] += information[option]
        for i, row in enumerate(rows):
            slopes[FLUENCY, i] *= channel[FLUENCY, i] if weights.solutions_are_fluent else 1.0
            gradient.replanning[row] = replanned = min(of_modes[2, i] + of_modes[3, i], 1.0)
            if meant[i] > 0 and not math.isnan(beyond[i]):
                effect, spread = data.effect_index[options[chosen[i]], MOTOR], channel[SPREAD, i]
                gradient.option_scores[effect, 0] += of_motor[i]
                gradient.option_scores[effect, 1] += (1 - replanned) / (3 * spread * spread + blur[i] * blur[i] / 3)
        _score_links(weights.links, cues, slopes, trial_starts, scores, first_column)
        _score_links(weights.habit_links, habits, of_logits, option_starts, scores, links)
        for column, table in ((precisions, of_precision), (priors, of_prior), (offsets, slopes)):
            _score_sums(table, trial_starts, scores, column)
        for t in range(len(scores)):
            scores[t, offsets + HAZARD] += scores[t, offsets + SOLUTION_HAZARD]
            for i in range(trial_starts[t], trial_starts[t + 1]):
                gradient.log_likelihood[begin + t] += math.log(likelihood[i])
