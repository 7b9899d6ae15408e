"""The inner loops of the expected-utility search. Time is counted in steps from the root of the graph."""

from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import bare_kernel, helper


class Links(NamedTuple):
    """A graph of places and looks. Each group holds those with the same knowledge, and leads only to later groups."""

    group_places: Array
    group_looks: Array
    """Where each group starts among the places, and among the looks."""
    group_depth: Array
    """How many regions have been revealed since the root."""
    loops: bool
    """Whether there are repeated looks, which lead back into their own group."""
    legs: Array
    """Where each place's legs start."""
    leg_look: Array
    leg_steps: Array
    look_repeats: Array
    look_stay: Array
    """The place after a look, and (`look_after`) after its detour; -1 where the graph ends."""
    look_after: Array
    look_detour: Array
    """The moves from the lookout to the target; -1 where there is no way."""


class Payoffs(NamedTuple):
    gain: Array
    """For each look: its sure reward, the chance of a target, and the reward for fetching that target."""
    chance: Array
    prize: Array
    cost: Array
    """For each step, the cost of the time up to it, and how much of that earlier legs have paid."""
    paid: Array
    gamma: float
    last_step: int
    pickup_steps: int
    horizon: int
    detour_delays: bool
    detour_must_fit: bool
    late_legs_count: bool


class Rows(NamedTuple):
    """A row of values for each place, or each look: at step t, from `first` to `last`, it is values[offset + t]."""

    first: Array
    last: Array
    offset: Array
    values: Array


@bare_kernel
def flood(starts: Array, neighbours: Array, stops: Array, sources: Array, steps: Array, queue: Array) -> None:
    """Breadth-first search from each source, which enters stops but does not leave them."""
    for row in range(len(sources)):
        queue[0] = sources[row]
        steps[row, queue[0]] = 0
        head, tail, own = 0, 1, row % len(stops)
        while head < tail:
            here = queue[head]
            head += 1
            for move in range(starts[here], starts[here + 1]):
                to = neighbours[move]
                if steps[row, to] < 0:
                    steps[row, to] = steps[row, here] + 1
                    if not stops[own, to]:
                        queue[tail] = to
                        tail += 1


@helper
def _widen(rows: Rows, node: int, first: int, last: int, last_step: int) -> None:
    if node >= 0 and first <= min(last, last_step):
        rows.first[node] = min(rows.first[node], first)
        rows.last[node] = max(rows.last[node], min(last, last_step))


@bare_kernel
def find_windows(links: Links, pay: Payoffs, places: Rows, looks: Rows) -> None:
    """The first and last step at which the agent can be at each place and look. Only those states get a value."""
    end = pay.last_step
    _widen(places, 0, 0, 0, end)
    for group in range(len(links.group_depth)):
        if links.group_depth[group] >= pay.horizon:
            continue
        begin, stop = links.group_places[group], links.group_places[group + 1]
        soonest = end + 1
        for place in range(begin, stop):
            soonest = min(soonest, places.first[place])
        for place in range(begin, stop):
            if links.loops:
                _widen(places, place, soonest, end, end)
            for leg in range(links.legs[place], links.legs[place + 1]):
                steps = links.leg_steps[leg]
                _widen(looks, links.leg_look[leg], places.first[place] + steps, places.last[place] + steps, end)
        for look in range(links.group_looks[group], links.group_looks[group + 1]):
            _widen(places, links.look_stay[look], looks.first[look], looks.last[look], end)
            if pay.detour_delays:
                delay = links.look_detour[look] + pay.pickup_steps
                _widen(places, links.look_after[look], looks.first[look] + delay, looks.last[look] + delay, end)


@helper
def _future(pay: Payoffs, places: Rows, place: int, step: int) -> float:
    inside = place >= 0 and step <= pay.last_step
    value = places.values[(places.offset[place] + step) * inside]
    return pay.gamma * value if inside else 0.0


@helper
def branches(links: Links, pay: Payoffs, places: Rows, look: int, step: int) -> tuple[float, float]:
    """The values of fetching the target and of leaving it, for a look at this step, before the refund of `paid`."""
    onward = _future(pay, places, links.look_stay[look], step)
    leave = pay.gain[look] - pay.cost[step] + onward
    done = step + links.look_detour[look] + pay.pickup_steps
    possible = (links.look_detour[look] >= 0) & (done <= pay.last_step or not pay.detour_must_fit)
    after = links.look_after[look]
    delayed = _future(pay, places, after if pay.detour_delays else -1, done)
    fetch = pay.gain[look] + pay.prize[look] - pay.cost[done] + (delayed if pay.detour_delays else onward)
    return fetch if possible else -np.inf, leave


@helper
def _value_look(links: Links, pay: Payoffs, places: Rows, looks: Rows, look: int, first: int, last: int) -> None:
    """Q = p max(fetch, leave) + (1 - p) leave."""
    for step in range(max(first, looks.first[look]), min(last, looks.last[look]) + 1):
        fetch, leave = branches(links, pay, places, look, step)
        looks.values[looks.offset[look] + step] = leave + pay.chance[look] * max(fetch - leave, 0.0)


@helper
def _value_place(links: Links, pay: Payoffs, places: Rows, looks: Rows, place: int, first: int, last: int) -> None:
    """V = the best Q among the legs that end in time, or 0 if there is none."""
    first, last = max(first, places.first[place]), min(last, places.last[place])
    row, longest = places.offset[place], 0
    for step in range(first, last + 1):
        places.values[row + step] = -np.inf
    for leg in range(links.legs[place], links.legs[place + 1]):
        steps = links.leg_steps[leg]
        longest = max(longest, steps)
        arrival = looks.offset[links.leg_look[leg]] + steps
        for step in range(first, min(last, pay.last_step - steps) + 1):
            places.values[row + step] = max(places.values[row + step], looks.values[arrival + step])
    for step in range(first, last + 1):
        best = places.values[row + step] + pay.paid[step]
        if best == -np.inf or (pay.late_legs_count and step + longest > pay.last_step):
            best = max(best, 0.0)
        places.values[row + step] = best


@helper
def _back_up(links: Links, pay: Payoffs, places: Rows, looks: Rows) -> None:
    """Fill in the values, from the last group to the first. Places past the horizon keep their zeros."""
    end = pay.last_step
    for group in range(len(links.group_depth) - 1, -1, -1):
        if links.group_depth[group] >= pay.horizon:
            continue
        begin, stop = links.group_places[group], links.group_places[group + 1]
        for look in range(links.group_looks[group], links.group_looks[group + 1]):
            if not links.look_repeats[look]:
                _value_look(links, pay, places, looks, look, 0, end)
        if not links.loops:
            for place in range(begin, stop):
                _value_place(links, pay, places, looks, place, 0, end)
            continue
        # A repeated look takes at least one step, so going back in time breaks the loops.
        for step in range(end, places.first[begin] - 1, -1):
            for place in range(begin, stop):
                _value_place(links, pay, places, looks, place, step, step)
            for look in range(links.group_looks[group], links.group_looks[group + 1]):
                if links.look_repeats[look]:
                    _value_look(links, pay, places, looks, look, step, step)


@bare_kernel
def back_up(links: Links, pay: Payoffs, places: Rows, looks: Rows) -> None:
    _back_up(links, pay, places, looks)


@bare_kernel
def back_up_each(
    links: Links, pay: Payoffs, places: Rows, looks: Rows, costs: Array, paid: Array, gammas: Array, horizons: Array,
    errand: bool, values: Array,
) -> None:  # fmt: skip
    """For each setting, fill a column of `values`: Q of the root's legs, or its errand's advantage over leaving it."""
    for n in range(len(gammas)):
        own = Payoffs(
            pay.gain, pay.chance, pay.prize, costs[n], paid[n], gammas[n], pay.last_step, pay.pickup_steps, horizons[n],
            pay.detour_delays, pay.detour_must_fit, pay.late_legs_count,
        )  # fmt: skip
        places.values[:] = 0.0
        _back_up(links, own, places, looks)
        for leg in range(len(values)):
            look, steps = links.leg_look[leg], links.leg_steps[leg]
            if errand:
                fetch, leave = branches(links, own, places, look, 0)
                values[leg, n] = fetch - leave
            elif steps <= pay.last_step:
                values[leg, n] = looks.values[looks.offset[look] + steps] + paid[n, 0]
