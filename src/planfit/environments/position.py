"""A position of a PDDL task, as a researcher's own search walks through it."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from planfit.pddl.task import Condition, Grounding
from planfit.search.space import StateSpace


@dataclass(frozen=True)
class Position:
    """A state, with the goal in view. Atoms and actions are spelt as `(on a b)`. Equal positions hash alike."""

    _space: StateSpace = field(repr=False)
    _number: int
    _goal: Condition = field(repr=False)

    @cached_property
    def state(self) -> frozenset[str]:
        """The atoms that are true here, apart from `facts`."""
        return self._space.atoms(self._number)

    @property
    def facts(self) -> frozenset[str]:
        """The static facts: those that no action changes."""
        return _facts(self._space.grounding)

    @property
    def goal(self) -> frozenset[str]:
        """The atoms that the goal wants true. `is_goal` also judges what else it asks."""
        return _goal_atoms(self._space.grounding, self._goal)

    @property
    def is_goal(self) -> bool:
        """Whether the goal holds here."""
        return not self._space.packing.unmet(self._space.states[self._number : self._number + 1], self._goal)[0]

    @property
    def successors(self) -> dict[str, Position]:
        """Where each legal action leads, in the order of a decision's options."""
        reached = self._space.successors(self._number)
        return {action: Position(self._space, state, self._goal) for action, state in reached.items()}


@lru_cache(maxsize=256)
def _facts(grounding: Grounding) -> frozenset[str]:
    return frozenset(grounding.static_facts)


@lru_cache(maxsize=256)
def _goal_atoms(grounding: Grounding, goal: Condition) -> frozenset[str]:
    return frozenset(grounding.atoms[atom] for atom in goal.true)
