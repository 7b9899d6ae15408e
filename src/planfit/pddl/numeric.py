"""Reads the numeric parts of a domain and its problems, which the translator does not take.

Each comparison and each numeric effect is replaced by a placeholder: an atom over the same variables and objects. The
translator grounds the placeholders with the rest, and `ground_numbers` gives them their meaning back.
"""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.arithmetic import OPERATIONS, RELATIONS, Call, Expression, Number, Operation, calls, evaluate
from planfit.pddl.formulas import is_quantifier
from planfit.pddl.syntax import Source, Tree, head, spell, walk

TOTAL_COST = "total-cost"
TOTAL_TIME = "total-time"
"""A metric may count the steps under this name."""
CHANGES = ("assign", "increase", "decrease", "scale-up", "scale-down")

_NUMERAL = re.compile(r"[-+]?(\d{1,30}(\.\d{0,30})?|\.\d{1,30})(e[-+]?\d\d?)?")
_PLACEHOLDER = ";numeric"  # a semicolon starts a comment, so no user's name has one


class Formula(NamedTuple):
    """A comparison of `left` with `right`, or an effect that changes `left` by `right`."""

    keyword: str
    left: Expression
    right: Expression
    terms: tuple[str, ...]
    """Its variables and objects, which are the arguments of its placeholder."""
    written: Tree
    source: Source

    @property
    def functions(self) -> set[str]:
        return {call.function for side in (self.left, self.right) for call in calls(side)}

    def error(self, message: str) -> PlanfitError:
        return self.source.error(message, near=spell(self.written))


class ProblemNumbers(NamedTuple):
    values: dict[Call, Number]
    metric: Expression | None
    """What is to be minimised."""
    goal_functions: frozenset[str]


def is_placeholder(predicate: str) -> bool:
    return predicate.startswith(_PLACEHOLDER)


class NumericReader:
    def __init__(self, functions: Tree, predicates: set[str]) -> None:
        """`functions` are declarations in the form `(name ?a - type ?b - type)`."""
        self._arity = {TOTAL_COST: 0} | {function[0]: len(function) // 3 for function in functions}
        self._predicates = predicates
        self._placeholders: dict[str, str] = {}
        self.formulas: dict[str, Formula] = {}
        """By the predicate of the placeholder."""
        self.effects: list[Formula] = []
        self.compared: set[str] = set()
        """The functions that the domain's own conditions read."""

    @property
    def changing(self) -> set[str]:
        return {effect.left.function for effect in self.effects if isinstance(effect.left, Call)}

    def replace_in_conditions(self, source: Source, conditions: Tree) -> None:
        """Put placeholders into the domain's conditions, in place."""
        for node in walk(conditions):
            if self._is_comparison(node):
                self.compared |= self._replace(source, node).functions
            elif head(node) in CHANGES and self._is_numeric(node):
                raise _error(source, node, "an effect stands in a condition. Move it to :effect.")

    def replace_in_effect(self, source: Source, effect: Any, variables: Sequence[str] = ()) -> None:
        """Put placeholders into one of the `flat_effects`, in place."""
        if is_quantifier(effect):
            self.replace_in_effect(source, effect[2], effect[1][::3])
        elif head(effect) == "when" and len(effect) == 3:
            self.replace_in_conditions(source, effect[1:2])
            self.replace_in_effect(source, effect[2], variables)
        elif head(effect) in CHANGES and self._is_numeric(effect):
            name = f"{_PLACEHOLDER}-effect{len(self.effects)}"
            # It happens once for each choice under `forall`, even of a variable that it does not mention.
            self.effects.append(self._replace(source, effect, name, variables))
        elif self._is_comparison(atom := effect[-1] if head(effect) == "not" else effect):
            raise _error(source, atom, "a comparison stands as an effect. Use assign, increase or decrease.")

    def read_problem(
        self, source: Source, init: Tree, goal: Tree, metrics: list[Tree], objects: set[str]
    ) -> ProblemNumbers:
        """Takes the numbers out of `init`, and puts placeholders into `goal`."""
        values: dict[Call, Number] = {}
        for fact in filter(self._is_value, init):
            call, value = self._sides(source, fact)
            number = evaluate(value, lambda _: math.nan)
            if not isinstance(call, Call) or isinstance(number, float):
                raise source.error(f"in :init, {spell(fact)} must give a function a plain number.", near=spell(fact))
            _check_objects(source, call, objects, ":init")
            if values.setdefault(call, number) != number:
                raise source.error(f"{call} is given two values. Keep one.", near=spell(fact))
        init[:] = [fact for fact in init if not self._is_value(fact)]
        compared = [self._replace(source, node) for node in walk(goal) if self._is_comparison(node)]
        functions = frozenset(name for formula in compared for name in formula.functions)
        return ProblemNumbers(values, self._metric(source, metrics, objects), functions)

    def _metric(self, source: Source, metrics: list[Tree], objects: set[str]) -> Expression | None:
        if not metrics:
            return None
        if len(metrics) > 1 or len(metrics[0]) != 3 or metrics[0][1] not in ("minimize", "maximize"):
            raise source.error("expected one metric, such as (:metric minimize (total-cost)).", near=":metric")
        _, direction, written = metrics[0]
        metric = self._expression(source, written, {TOTAL_TIME: 0} | self._arity)
        for call in calls(metric):
            _check_objects(source, call, objects, ":metric")
        return metric if direction == "minimize" else Operation("-", (0, metric))

    def _is_numeric(self, node: Tree) -> bool:
        """A domain may have a predicate named `assign` or `<`."""
        return head(node) not in self._predicates or any(isinstance(part, list) for part in node)

    def _is_value(self, node: Any) -> bool:
        """Whether this `=` is between numbers, not objects."""
        if head(node) != "=":
            return False
        has_function = any(isinstance(part, list) or self._arity.get(part) == 0 for part in node[1:])
        return has_function or all(map(_NUMERAL.fullmatch, node[1:]))

    def _is_comparison(self, node: Tree) -> bool:
        return self._is_value(node) if head(node) == "=" else head(node) in RELATIONS and self._is_numeric(node)

    def _replace(self, source: Source, node: Tree, name: str = "", variables: Sequence[str] = ()) -> Formula:
        """Equal comparisons share a placeholder. Equal effects must not, since they add up."""
        left, right = self._sides(source, node)
        if node[0] in CHANGES and not isinstance(left, Call):
            raise source.error(f"'{node[0]}' must be followed by a function, as in ({node[0]} (f) 1).", near=node[0])
        mentioned = [word for side in (left, right) for call in calls(side) for word in call.arguments]
        terms = tuple(dict.fromkeys([*mentioned, *variables]))
        name = name or self._placeholders.setdefault(spell(node), f"{_PLACEHOLDER}-test{len(self._placeholders)}")
        formula = self.formulas.setdefault(name, Formula(node[0], left, right, terms, list(node), source))
        node[:] = [name, *terms]
        return formula

    def _sides(self, source: Source, node: Tree) -> tuple[Expression, Expression]:
        if len(node) != 3:
            raise _error(source, node, f"'{node[0]}' takes two numbers. Check the parentheses.")
        return self._expression(source, node[1], self._arity), self._expression(source, node[2], self._arity)

    def _expression(self, source: Source, node: Any, arity: dict[str, int]) -> Expression:
        if isinstance(node, str) and _NUMERAL.fullmatch(node):
            number = Fraction(node)
            return int(number) if number.denominator == 1 else number
        if isinstance(node, str) and node.startswith("?"):
            raise _error(source, node, "a variable stands for an object. Give it a number by a function: (size ?x).")
        name, *rest = [node] if isinstance(node, str) else node or ["()"]
        if name in OPERATIONS:
            operands = tuple(self._expression(source, part, arity) for part in rest)
            if name == "-" and len(operands) == 1:
                return Operation(name, (0, *operands))
            if len(operands) < 2 or (name in "-/" and len(operands) > 2):
                raise _error(source, node, f"'{name}' takes two numbers. Check the parentheses.")
            return Operation(name, operands)
        if name not in arity:
            cure = did_you_mean(name, arity) or " Declare it under (:functions ...). Arithmetic has + - * / alone."
            raise source.error(f"unknown function '{name}'.{cure}", near=spell(node))
        if len(rest) != arity[name] or any(isinstance(part, list) for part in rest):
            raise _error(source, node, f"'{name}' takes {arity[name]} arguments. Match its declaration.")
        return Call(name, tuple(rest))


def _error(source: Source, node: Any, message: str) -> PlanfitError:
    return source.error(f"in {spell(node)}, {message}", near=spell(node))


def _check_objects(source: Source, call: Call, objects: set[str], section: str) -> None:
    for word in call.arguments:
        if word not in objects:
            cure = did_you_mean(word, objects) or " Correct it."
            raise source.error(f"in {call}, '{word}' is not declared.{cure}", near=str(call), after=section)
