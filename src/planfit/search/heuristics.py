"""How far a state looks from the goal: the values at the leaves of a lookahead."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.task import Condition, Grounding
from planfit.progress import stage
from planfit.search.numeric_relaxation import Add, comparison_adds, gaps
from planfit.search.relaxation_kernels import UNREACHABLE, Relaxation, Scratch, relaxed_costs
from planfit.search.space import StateSpace

HeuristicFunction = Callable[[frozenset[str], frozenset[str]], float]
"""Takes the true atoms of a state and the atoms of the goal, each spelt like `(at red left1)` or `(= (n) 3)`."""
Heuristic = str | HeuristicFunction

NAMES = ("unmet-goals", "h-add", "h-ff")

_CHUNK = 4096


def estimate(heuristic: Heuristic, space: StateSpace, goal: Condition) -> Array:
    """The heuristic value of every state in the space; 0 at a goal, and never infinite."""
    unmet = space.packing.unmet(space.states, goal)
    if heuristic == "unmet-goals":
        return unmet.astype(float)
    if callable(heuristic):
        values = _from_function(heuristic, space, goal)
    elif heuristic in NAMES:
        values = _relaxed(space, goal, extract_plan=heuristic == "h-ff")
    else:
        raise PlanfitError(f"Unknown heuristic '{heuristic}'.{did_you_mean(heuristic, NAMES)}")
    return np.where(unmet == 0, 0.0, values)


def _from_function(function: HeuristicFunction, space: StateSpace, goal: Condition) -> Array:
    wanted = frozenset(space.grounding.atoms[atom] for atom in goal.true)
    name = getattr(function, "__name__", "function")
    values = np.empty(space.state_count)
    with stage(f"Calling the heuristic {name}", "states", space.state_count) as calling:
        for state in range(space.state_count):
            calling.reach(state)
            atoms = space.atoms(state)
            try:
                values[state] = function(atoms, wanted)
                if not values[state] > -np.inf:
                    raise ValueError(f"it returned {values[state]}")
            except Exception as error:
                raise PlanfitError(
                    f"The heuristic {name}(state, goal) failed on the state {' '.join(sorted(atoms))[:300]}: "
                    f"{error!r}. It must take two sets of atoms and return a number."
                ) from error
    return np.where(np.isinf(values), UNREACHABLE, values)


def _relaxed(space: StateSpace, goal: Condition, extract_plan: bool) -> Array:
    steps = _relaxation(space.grounding)
    kernel = relaxed_costs.sized(space.state_count * (len(steps.needs) + len(space.grounding.atoms)))
    costs, wanted = np.empty(space.state_count), np.array(goal.true, np.int64)
    for first in range(0, len(costs), _CHUNK):
        states = space.states[first : first + _CHUNK]
        truth = np.ones((len(states), len(space.grounding.atoms) + 1), bool)
        truth[:, :-1] = space.packing.truth(states)
        found = costs[first : first + _CHUNK]
        kernel(steps, truth, gaps(space.packing, states), wanted, extract_plan, found, Scratch.of(steps, wanted))
    # The relaxation cannot see negative goals, so each one that is unmet counts as a step.
    return np.maximum(costs + space.packing.unmet(space.states, Condition(false=goal.false)), 1)


@lru_cache(maxsize=64)
def _relaxation(grounding: Grounding) -> Relaxation:
    """Drop deletes and negative conditions. A step that needs nothing needs an extra atom, which is always true."""
    always = (len(grounding.atoms),)
    adds: dict[tuple[int, tuple[int, ...]], list[Add]] = defaultdict(list, {(-1, always): []})
    for operator in grounding.operators:
        for effect in operator.effects:
            if effect.adds:
                needs = tuple(sorted({*operator.precondition.true, *effect.condition.true}))
                adds[operator.action, needs or always].append(Add(effect.atom))
    for operator, when, add in comparison_adds(grounding):
        adds[operator.action, tuple(sorted({*operator.precondition.true, *when.true})) or always].append(add)
    for stratum in grounding.strata:
        for rule in stratum:
            adds[-1, rule.body.true or always].append(Add(rule.head))
    readers: list[list[int]] = [[] for _ in range(len(grounding.atoms) + 1)]
    for step, (_, needs) in enumerate(adds):
        for atom in needs:
            readers[atom].append(step)

    def flat(lists: list) -> tuple[Array, Array]:
        return starts_of([len(part) for part in lists]), np.array([x for part in lists for x in part], np.int64)

    actions = np.array([action for action, _ in adds], np.int64)
    every = [add for part in adds.values() for add in part]
    return Relaxation(
        *flat([needs for _, needs in adds]),
        *flat([[add.atom for add in part] for part in adds.values()]),
        *flat(readers),
        action=actions,
        progress=np.array([add.progress for add in every], float),
        repeats=np.array([add.repeats for add in every], np.int64),
    )
