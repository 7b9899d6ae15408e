"""Costs and fluents as whole numbers, which the searches add and compare exactly.

Both count in parts of one: with costs of 1.5 and 2 the scale is 2, and they are stored as 3 and 4.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from planfit.errors import TooLargeError
from planfit.pddl.arithmetic import Call, Number, Polynomial
from planfit.pddl.ground_numbers import Change, Test
from planfit.pddl.numeric import TOTAL_COST
from planfit.pddl.syntax import Source
from planfit.pddl.task import MAX_NUMBER, Condition, NumericComparison, Terms, Update, Value
from planfit.progress import note

MAX_COST = 1_000_000
_FINEST_COST_SCALE = 1_000_000


def whole_costs(domain: Source, costs: Sequence[Number]) -> tuple[tuple[int, ...], int]:
    """The costs and their scale."""
    if max(costs, default=0) > MAX_COST:
        raise domain.error(f"an action costs more than the limit of {MAX_COST:,}. Scale the costs down.")
    if (scale := _common_denominator(costs)) > _FINEST_COST_SCALE:
        scale = _FINEST_COST_SCALE
        note(f"The action costs of {domain.name} are rounded to six decimals.")
    return tuple(round(cost * scale) for cost in costs), scale


class FluentNumbering:
    """Numbers the fluents that these tests and changes mention, and writes both in whole numbers."""

    def __init__(
        self, source: Source, tests: Iterable[Test], changes: Sequence[Change], starts: Iterable[Mapping[Call, Number]]
    ) -> None:
        self._source = source
        amounts = [change.amount for change in changes]
        mentioned = {change.fluent for change in changes}
        mentioned.update(*(part.fluents for part in [*amounts, *(test.difference for test in tests)]))
        self._number = {fluent: number for number, fluent in enumerate(sorted(mentioned))}
        self.names = tuple(map(str, self._number))
        self.scale = _common_denominator(
            [
                *(start.get(fluent, 0) for start in starts for fluent in mentioned),
                *(coefficient for amount in amounts for coefficient in amount.terms.values()),
            ]
        )

    def values(self, source: Source, start: Mapping[Call, Number]) -> set[Value]:
        start = {Call(TOTAL_COST): 0, **start}
        if missing := next((fluent for fluent in self._number if fluent not in start), None):
            raise source.error(f"{missing} has no value at the start. Add one, as in (= {missing} 0).", near=":init")
        return {Value(number, self._whole(start[fluent] * self.scale)) for fluent, number in self._number.items()}

    def comparison(self, test: Test, in_goal: bool) -> NumericComparison:
        difference, relation = test
        if relation in ("<", "<="):
            difference, relation = difference * -1, relation.replace("<", ">")
        terms = self._terms(difference)[0]
        if relation == ">":  # among whole numbers, p > 0 is p - 1 >= 0
            terms, relation = ((-1, ()), *terms), ">="
        return NumericComparison(terms, relation, in_goal)

    def update(self, change: Change, when: Condition) -> Update:
        return Update(self._number[change.fluent], when, change.assigns, *self._terms(change.amount * self.scale))

    def _terms(self, polynomial: Polynomial) -> tuple[Terms, int]:
        """The polynomial as terms over the stored values, and a number to divide their sum by."""
        exact = {product: Fraction(value, self.scale ** len(product)) for product, value in polynomial.terms.items()}
        divisor = self._whole(_common_denominator(exact.values()))
        terms = (
            (self._whole(exact[product] * divisor), tuple(self._number[fluent] for fluent in product))
            for product in sorted(exact)
        )
        return tuple(terms), divisor

    def _whole(self, number: Number) -> int:
        if not -MAX_NUMBER <= number <= MAX_NUMBER:
            raise TooLargeError(
                f"{self._source.name}: a number passes the limit of 18 digits, decimals included. Use smaller numbers."
            )
        return int(number)


def _common_denominator(numbers: Iterable[Number]) -> int:
    return math.lcm(*{number.denominator for number in numbers})
