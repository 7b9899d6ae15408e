"""How far a state looks from the goal, to the theories that search forwards."""

import numpy as np

from planfit.arrays import Array
from planfit.pddl.task import Condition
from planfit.search.heuristics import Heuristic, estimate
from planfit.search.needs import need_graph
from planfit.search.relaxation_kernels import UNREACHABLE
from planfit.search.space import StateSpace


def apparent_distance(heuristic: Heuristic | None, space: StateSpace, goal: Condition, states: Array) -> Array:
    """The heuristic's value for some distinct states.

    None stands for h-add on the graph of needs, which sees negative conditions and so does not depend on the wording.
    """
    if heuristic is not None:
        part = StateSpace(space.packing, space.limits)
        part.numbers(space.states[states], add=True)
        return estimate(heuristic, part, goal)
    graph = need_graph(space.grounding, goal)
    values = [np.zeros(0)]
    for batch in graph.batches(space.states[states]):
        efforts, _ = graph.efforts(space.packing, batch, graph.unmet(space.packing, batch))
        values.append(np.nan_to_num(efforts[graph.goals], posinf=UNREACHABLE).sum(axis=0))
    return np.concatenate(values)
