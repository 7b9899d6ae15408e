"""Shows early that a task has far more states than the limits allow, by the birthday problem.

Take m random walks, each independent of the others. If only N states can be reached, then however unevenly the walks
spread over them, no fewer are likely to end where an earlier one did than if they spread evenly: about m² / 2N. So if
far fewer do, there are more than N. A task within the limits is refused with a chance below one in a million million,
and the seed is fixed. Where the walks do not spread enough to tell, the search goes on until it meets a limit.
"""

import math

import numpy as np

from planfit.arrays import Array
from planfit.search import successor_kernels as kernels
from planfit.search.space import StateSpace

_MEETINGS = 150
"""How many walks are expected to meet an earlier one, if they spread evenly over the most states that are allowed."""
_FEW_MEETINGS = 55
"""A Poisson count with that mean is as low as this with a chance below 1e-17, which allows for many tries."""
_LEAST_STATES = 100_000
"""With fewer states than this, meetings are not so rare as to follow that law."""
_ROUNDS = ((4, math.inf), (20, 1.5 * _MEETINGS), (40, _MEETINGS), (80, 0))
"""How many steps to walk on for, and how many meetings then make it hopeless to walk further."""


def refuse_vast_space(space: StateSpace) -> None:
    """Walk on from the states met so far, and raise TooLargeError if that shows a limit to be passed."""
    random, limits, rules = np.random.default_rng(0), space.limits, space.packing.rules
    ends = space.states[random.integers(space.state_count, size=_walks_for(limits.max_states))]
    legal, fault = np.empty(len(rules.action), np.int64), np.full(2, -1)
    batch = np.empty((1, space.packing.basic_words), np.int64)
    for steps, hopeless in _ROUNDS:
        seeds = random.integers(2**63, size=len(ends))
        kernels.walk.sized(20 * steps * len(ends))(rules, ends, seeds, steps, legal, batch, fault)
        if fault.max() >= 0:  # such arithmetic is refused where the search really meets it
            return
        meetings = _refuse_if_few_meet(space, ends, degree=0)
        # States with many actions fill the memory sooner, so fewer of them need be shown.
        degrees = _degrees(space, ends)
        usual = int(np.median(degrees))
        if min(meetings, _refuse_if_few_meet(space, ends[degrees >= usual], usual)) > hopeless:
            return


def _walks_for(states: int) -> int:
    return math.isqrt(2 * _MEETINGS * states)


def _refuse_if_few_meet(space: StateSpace, ends: Array, degree: int) -> float:
    """Each of the ends has at least `degree` edges. Returns the number of meetings, or inf for too few ends."""
    most = min(space.limits.max_states, space.limits.max_memory_mb * 2**20 // space.memory_of(1, degree))
    if len(ends) < (walks := _walks_for(most)):
        return math.inf
    distinct = StateSpace(space.packing)
    distinct.numbers(ends[:walks], add=True)
    if (meetings := walks - distinct.state_count) <= _FEW_MEETINGS and most >= _LEAST_STATES:
        space.limits.check(most + 1, space.memory_of(most + 1, (most + 1) * degree))
    return meetings


def _degrees(space: StateSpace, states: Array) -> Array:
    """They and their successors are all reachable, so if these pass a limit then so does the task."""
    near = StateSpace(space.packing, space.limits)
    return near.edges(near.numbers(states, add=True))[1]
