"""A grounded task: the small interface that every search is written against. Atoms and actions are numbered."""

from dataclasses import dataclass
from typing import NamedTuple


class Condition(NamedTuple):
    """A conjunction of atoms that must be true and atoms that must be false."""

    true: tuple[int, ...] = ()
    false: tuple[int, ...] = ()


class Effect(NamedTuple):
    """Conditions are read in the state before the action, and an add wins over a delete of the same atom."""

    condition: Condition
    atom: int
    adds: bool


class Operator(NamedTuple):
    """One way for an action to be legal. The operators of one action have the same effects."""

    action: int
    precondition: Condition
    effects: tuple[Effect, ...]


class Rule(NamedTuple):
    """The derived atom `head` is true where `body` holds."""

    head: int
    body: Condition


@dataclass(frozen=True, eq=False)
class Grounding:
    """The rules shared by all problems that have the same objects and static facts."""

    atoms: tuple[str, ...]
    """Such as `(at red left1)`. The first `basic_count` are changed by actions; the rest are derived."""
    basic_count: int
    actions: tuple[str, ...]
    """In alphabetical order, as the options of a decision are."""
    costs: tuple[int, ...]
    operators: tuple[Operator, ...]
    """In the order of their actions."""
    strata: tuple[tuple[Rule, ...], ...]
    """Each stratum is run to its fixed point before the next."""
    exclusive_groups: tuple[tuple[int, ...], ...]
    """At most one atom of a group is true in any reachable state, which lets states pack tightly."""
    static_facts: tuple[str, ...]
    interchangeable: tuple[tuple[str, ...], ...]
    """Sets of objects that the rules cannot tell apart."""


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    grounding: Grounding
    initial: frozenset[int]
    """The basic atoms that are true at the start."""
    goal: Condition


def ground_name(text: str) -> str:
    """The one spelling of a ground action or atom: `Pick-Up(Red, left1)` gives `(pick-up red left1)`."""
    return "(" + " ".join(text.lower().replace("(", " ").replace(")", " ").replace(",", " ").split()) + ")"
