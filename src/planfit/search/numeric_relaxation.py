"""Which actions can make a comparison true, and how often they must be repeated, for h-add and h-FF.

An action that always moves a comparison by the same amount is needed gap / amount times, rounded up, and is no help if
it moves it the wrong way. Any other change to one of its fluents is taken to satisfy it at once, unless it assigns a
fixed number that does not.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.pddl.task import Condition, Grounding, NumericComparison, Operator, Terms, Update
from planfit.search.packing import Packing


class Add(NamedTuple):
    atom: int
    progress: float = 0.0
    repeats: int = 1


class _Move(NamedTuple):
    """What some updates do to a comparison's terms. Both numbers are None if that depends on the state."""

    operator: Operator
    when: Condition
    adds: float | None
    results_in: float | None


def value_of(terms: Terms, values: Array) -> Array:
    """The polynomial for each row of stored values, in the type of those."""
    products = (coefficient * values[:, fluents].prod(axis=1) for coefficient, fluents in terms)
    return sum(products, np.zeros(len(values), values.dtype))


def gaps(packing: Packing, states: Array) -> Array:
    """For each state and atom, what must be added to the terms of a comparison to make them zero."""
    grounding = packing.grounding
    found = np.zeros((len(states), len(grounding.atoms) if grounding.comparisons else 0))
    for atom, comparison in enumerate(grounding.comparisons, start=grounding.basic_count):
        found[:, atom] = -value_of(comparison.terms, states[:, packing.fluent_words])
    return found


def comparison_adds(grounding: Grounding) -> Iterator[tuple[Operator, Condition, Add]]:
    changers = defaultdict(set)
    for number, operator in enumerate(grounding.operators):
        for update in operator.updates:
            changers[update.fluent].add(number)
    for atom, comparison in enumerate(grounding.comparisons, start=grounding.basic_count):
        read = {fluent for _, fluents in comparison.terms for fluent in fluents}
        numbers = sorted({number for fluent in read for number in changers[fluent]})
        moves = [move for n in numbers for move in _moves(grounding.operators[n], comparison.terms, read)]
        amounts = {move.adds for move in moves if move.results_in is None}
        for move in moves:
            if move.adds is not None:
                add = Add(atom) if comparison.relation == "!=" else Add(atom, progress=move.adds)
            elif move.results_in is None or _holds(comparison, move.results_in):
                add = Add(atom)
            else:  # a reset, from which other actions must go on
                rest = [1 if amount is None else _repeats(comparison, move.results_in, amount) for amount in amounts]
                if (fewest := min(rest, default=math.inf)) == math.inf:
                    continue
                add = Add(atom, repeats=1 + int(fewest))
            yield move.operator, move.when, add


def _holds(comparison: NumericComparison, value: float) -> bool:
    return {">=": value >= 0, "=": value == 0, "!=": value != 0}[comparison.relation]


def _repeats(comparison: NumericComparison, value: float, amount: float) -> float:
    if comparison.relation == "!=":
        return 1
    return math.ceil(-value / amount) if value * amount < 0 else math.inf


def _moves(operator: Operator, terms: Terms, read: set[int]) -> Iterator[_Move]:
    together: dict[Condition, list[Update]] = defaultdict(list)
    for update in operator.updates:
        if update.fluent in read:
            together[update.condition].append(update)
    is_linear = all(len(fluents) <= 1 for _, fluents in terms)
    weight = {fluents[0]: coefficient for coefficient, fluents in terms if fluents}
    for when, updates in together.items():
        adds = results_in = None
        if is_linear and not any(fluents for update in updates for _, fluents in update.terms):
            total = sum(weight[update.fluent] * _constant(update.terms) / update.divisor for update in updates)
            if not any(update.assigns for update in updates):
                adds = total
            elif sorted(update.fluent for update in updates if update.assigns) == sorted(read):
                results_in = total + _constant(terms)
        if adds != 0:
            yield _Move(operator, when, adds, results_in)


def _constant(terms: Terms) -> int:
    return sum(coefficient for coefficient, fluents in terms if not fluents)
