"""Exact arithmetic on PDDL's numeric expressions. A number that has no value is NaN, as is a division by zero."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

MAX_TERMS = 10_000

type Number = int | Fraction
type Expression = Number | Call | Operation


class Call(NamedTuple):
    """A function with its arguments, such as `(level ?jug)`. With objects for arguments, it names one number."""

    function: str
    arguments: tuple[str, ...] = ()

    def bound(self, binding: Mapping[str, str]) -> Call:
        return Call(self.function, tuple(binding.get(word, word) for word in self.arguments))

    def __str__(self) -> str:
        return f"({' '.join((self.function, *self.arguments))})"


class Operation(NamedTuple):
    sign: str
    operands: tuple[Expression, ...]


class ChangingDivisorError(Exception):
    """A quotient is no polynomial."""


class Polynomial:
    """An expression over fluents. `terms` has the coefficient of each product of fluents, and of `()` for none."""

    def __init__(self, terms: Mapping[tuple[Call, ...], Any]) -> None:
        self.terms = {fluents: coefficient for fluents, coefficient in terms.items() if coefficient != 0}

    @classmethod
    def of(cls, value: Any) -> Polynomial:
        return value if isinstance(value, Polynomial) else cls({(): value})

    @property
    def fluents(self) -> set[Call]:
        return {fluent for product in self.terms for fluent in product}

    @property
    def constant(self) -> Number:
        return self.terms.get((), 0)

    @property
    def is_defined(self) -> bool:
        return not any(isinstance(coefficient, float) for coefficient in self.terms.values())

    def __add__(self, other: Any) -> Polynomial:
        terms = defaultdict(int, self.terms)
        for product, coefficient in Polynomial.of(other).terms.items():
            terms[product] += coefficient
        return Polynomial(terms)

    def __mul__(self, other: Any) -> Polynomial:
        other = Polynomial.of(other)
        if not (self.is_defined and other.is_defined):
            return Polynomial.of(math.nan)
        if len(self.terms) * len(other.terms) > MAX_TERMS:
            raise OverflowError
        terms: dict[tuple[Call, ...], Any] = defaultdict(int)
        for left, first in self.terms.items():
            for right, second in other.terms.items():
                terms[tuple(sorted(left + right))] += first * second
        return Polynomial(terms)

    def __sub__(self, other: Any) -> Polynomial:
        return self + other * -1

    def __rsub__(self, other: Any) -> Polynomial:
        return self * -1 + other

    __radd__, __rmul__ = __add__, __mul__


def _quotient(dividend: Any, divisor: Any) -> Any:
    divisor = Polynomial.of(divisor)
    if divisor.fluents:
        raise ChangingDivisorError
    return dividend * (Fraction(1) / divisor.constant if divisor.constant else math.nan)


OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.frompyfunc(_quotient, 2, 1),
}
RELATIONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}


def evaluate(expression: Expression, value_of: Callable[[Call], Any]) -> Any:
    """`value_of` may give numbers, polynomials, or arrays of number objects."""
    if isinstance(expression, Call):
        return value_of(expression)
    if isinstance(expression, Operation):
        return reduce(OPERATIONS[expression.sign], (evaluate(part, value_of) for part in expression.operands))
    return expression


def calls(expression: Expression) -> Iterator[Call]:
    if isinstance(expression, Call):
        yield expression
    elif isinstance(expression, Operation):
        for part in expression.operands:
            yield from calls(part)
