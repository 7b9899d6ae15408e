"""A grounded task: the small interface that every search is written against. Atoms and actions are numbered."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_NUMBER = 10**18
"""The most that a stored value, or the terms of an expression, may come to. It fits a signed word."""

Terms = tuple[tuple[int, tuple[int, ...]], ...]
"""A polynomial: the sum of each coefficient times the stored values of its fluents."""


class Value(NamedTuple):
    fluent: int
    stored: int
    """The value times the grounding's `value_scale`."""


State = frozenset[int | Value]
"""The basic atoms that are true, and the value of each fluent."""


class Condition(NamedTuple):
    """A conjunction of atoms that must be true and atoms that must be false."""

    true: tuple[int, ...] = ()
    false: tuple[int, ...] = ()


class Effect(NamedTuple):
    """Conditions are read in the state before the action, and an add wins over a delete of the same atom."""

    condition: Condition
    atom: int
    adds: bool


class NumericComparison(NamedTuple):
    """`terms` is `>=`, `=` or `!=` zero."""

    terms: Terms
    relation: str
    in_goal: bool


class Update(NamedTuple):
    """Assigns or adds `terms / divisor` to a fluent. Like its condition, that is read in the state before the action.

    Additions to one fluent add up. An action is not legal where it would both assign and add, or assign two values.
    """

    fluent: int
    condition: Condition
    assigns: bool
    terms: Terms
    divisor: int


class Operator(NamedTuple):
    """One way for an action to be legal. The operators of one action have the same effects."""

    action: int
    precondition: Condition
    effects: tuple[Effect, ...]
    updates: tuple[Update, ...] = ()
    """In the order of their fluents."""


class Rule(NamedTuple):
    """The derived atom `head` is true where `body` holds."""

    head: int
    body: Condition


@dataclass(frozen=True, eq=False)
class Grounding:
    """The rules shared by all problems that have the same objects and static facts."""

    atoms: tuple[str, ...]
    """Such as `(at red left1)`. The first `basic_count` are changed by actions; the rest are derived from them."""
    basic_count: int
    actions: tuple[str, ...]
    """In alphabetical order, as the options of a decision are."""
    costs: tuple[int, ...]
    """Times `cost_scale`, so that they add up exactly."""
    operators: tuple[Operator, ...]
    """In the order of their actions."""
    strata: tuple[tuple[Rule, ...], ...]
    """Each stratum is run to its fixed point before the next."""
    exclusive_groups: tuple[tuple[int, ...], ...]
    """At most one atom of a group is true in any reachable state, which lets states pack tightly."""
    static_facts: tuple[str, ...]
    interchangeable: tuple[tuple[str, ...], ...]
    """Sets of objects that the rules cannot tell apart."""
    cost_scale: int = 1
    fluents: tuple[str, ...] = ()
    """The numbers that belong to a state, such as `(level jug1)`."""
    value_scale: int = 1
    comparisons: tuple[NumericComparison, ...] = ()
    """What the first derived atoms mean, such as `(< (level jug1) 3)`. They are settled before any stratum."""

    def true_cost(self, scaled: int) -> float:
        """A sum of `costs` as the PDDL counts it; an int if it is whole."""
        return _unscaled(scaled, self.cost_scale)

    def value_atom(self, value: Value) -> str:
        return f"(= {self.fluents[value.fluent]} {_unscaled(value.stored, self.value_scale)})"


def _unscaled(number: int, scale: int) -> float:
    return number / scale if number % scale else number // scale


@dataclass(frozen=True, eq=False)
class Task:
    """One grounded problem, from `load_task`.

    Attributes:
        name: What messages call it.
        grounding: The atoms, actions and rules.
        initial: The state at the start.
        goal: The atoms that must be true, and those that must be false.
    """

    name: str
    grounding: Grounding
    initial: State
    goal: Condition

    @property
    def initial_atoms(self) -> list[str]:
        """The basic atoms that are true at the start."""
        return [self.grounding.atoms[atom] for atom in sorted(part for part in self.initial if isinstance(part, int))]


def ground_name(text: str) -> str:
    """The one spelling of a ground action or atom: `Pick-Up(Red, left1)` gives `(pick-up red left1)`."""
    return "(" + " ".join(text.lower().replace("(", " ").replace(")", " ").replace(",", " ").split()) + ")"
