"""Gives ground placeholders their meaning. Fixed numbers are worked out, which leaves polynomials over fluents."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from fast_downward.translate import pddl

from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl.arithmetic import (
    MAX_TERMS,
    RELATIONS,
    Call,
    ChangingDivisorError,
    Expression,
    Number,
    Operation,
    Polynomial,
    calls,
    evaluate,
)
from planfit.pddl.numeric import TOTAL_COST, TOTAL_TIME, Formula, NumericReader, ProblemNumbers, is_placeholder
from planfit.pddl.syntax import Source, as_written, spell
from planfit.progress import note
from planfit.wording import first_few

_OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", ">=": "<", ">": "<="}


class Test(NamedTuple):
    """`difference` stands in this relation to zero."""

    difference: Polynomial
    relation: str


class Change(NamedTuple):
    when: list[Any]
    fluent: Call
    assigns: bool
    """If false, `amount` is added."""
    amount: Polynomial


class GroundAction(NamedTuple):
    """Conditions are lists of the translator's literals, among which a comparison is an atom named by its text."""

    name: str
    precondition: list[Any]
    effects: list[tuple[list[Any], Any, bool]]
    """Each has a condition, an atom, and whether that is added."""
    changes: list[Change]
    cost: Number


def state_functions(reader: NumericReader, problem: ProblemNumbers) -> frozenset[str]:
    """The functions whose values belong to a state: all that change, except tallies.

    A tally, such as total-cost or a count of moves, decides nothing that can be done. It is either in the metric or
    only ever goes one way, so keeping it would make the states endless.
    """
    keywords: dict[str, set[str]] = {name: set() for name in reader.changing}
    for effect in reader.effects:
        keywords[_target(effect).function].add(effect.keyword)
    measured = {TOTAL_COST, *(call.function for call in calls(problem.metric or 0))}
    tallies = {name for name, used in keywords.items() if name in measured or used in ({"increase"}, {"decrease"})}
    tallies -= reader.compared | problem.goal_functions
    while read := tallies.intersection(
        call.function for e in reader.effects if _target(e).function not in tallies for call in calls(e.right)
    ):
        tallies -= read
    return frozenset(reader.changing - tallies)


def _target(effect: Formula) -> Call:
    assert isinstance(effect.left, Call)
    return effect.left


class GroundNumbers:
    """The numbers of problems that agree in their fixed numbers, their metric and their `state_functions`."""

    def __init__(self, reader: NumericReader, problems: Sequence[ProblemNumbers], source: Source) -> None:
        self._formulas, self._source, self._changing = reader.formulas, source, reader.changing
        self._in_state = state_functions(reader, problems[0])
        self._fixed = {call: value for call, value in problems[0].values.items() if call.function not in self._changing}
        self._fluents = {call for problem in problems for call in problem.values if call.function in self._changing}
        self._missing: set[Call] = set()
        self._has_metric = problems[0].metric is not None
        self._weights = self._metric_weights(problems[0].metric or 0)
        self._comparison = cache(self._ground_comparison)
        self._change = cache(self._ground_change)
        self.tests: dict[Any, Test] = {}
        """For each atom that is a comparison of fluents."""

    def true_arguments(self, predicate: str, choices: list[list[str]]) -> list[tuple[str, ...]] | None:
        """Of these choices for each argument, those that satisfy a comparison; None if it reads a fluent."""
        formula = self._formulas[predicate]
        if formula.functions & self._changing:
            return None

        def table(call: Call) -> Any:
            axes = [
                names if term in call.arguments else [term] for term, names in zip(formula.terms, choices, strict=True)
            ]
            bindings = (dict(zip(formula.terms, names, strict=True)) for names in itertools.product(*axes))
            values = [self._fixed.get(call.bound(binding), math.nan) for binding in bindings]
            return np.array(values, object).reshape([len(axis) for axis in axes])

        with np.errstate(invalid="ignore"):
            holds = RELATIONS[formula.keyword](evaluate(formula.left, table), evaluate(formula.right, table))
        rows = np.argwhere(holds).tolist()
        return [tuple(names[place] for names, place in zip(choices, row, strict=True)) for row in rows]

    def actions(self, actions: Sequence[Any]) -> list[GroundAction]:
        """The translator's ground actions, without those that fixed numbers rule out. Call this before `condition`."""
        for action in actions if self._formulas else ():
            for _, atom in action.del_effects:
                if is_placeholder(atom.predicate):
                    self._fluents.add(_target(self._formulas[atom.predicate]).bound(self._binding(atom)))
        return [ground for action in actions if (ground := self._action(action))]

    def condition(self, literals: list[Any]) -> list[Any] | None:
        """The literals without the comparisons of fixed numbers, or None if one of those fails."""
        if not self._formulas:
            return literals
        found = [self._comparison(literal) if is_placeholder(literal.predicate) else literal for literal in literals]
        return None if any(part is False for part in found) else [part for part in found if part is not True]

    def note_missing(self) -> None:
        if self._missing:
            note(
                f"{self._source.name} gives no value to {first_few(sorted(map(str, self._missing)))}. A comparison "
                "with such a number is false, and an action whose effect needs one is not legal."
            )

    def _action(self, action: Any) -> GroundAction | None:
        if (precondition := self.condition(action.precondition)) is None:
            return None
        effects, changes = [], []
        cost = self._weights.get(Call(TOTAL_TIME), 0) if self._has_metric else 1
        numeric = {}
        for adds, part in ((True, action.add_effects), (False, action.del_effects)):
            for written, atom in part:
                if (when := self.condition(written)) is None:
                    continue
                if is_placeholder(atom.predicate):
                    numeric[atom] = [literal for literal in when if literal not in precondition]
                else:
                    effects.append((when, atom, adds))
        for atom, when in numeric.items():
            if (change := self._change(atom)) is None:
                continue
            if not change.amount.is_defined:
                if when:
                    raise self._formulas[atom.predicate].error(
                        f"an effect of {action.name} on {change.fluent} divides by 0 or needs a number that "
                        f"{self._source.name} does not give. Give it a value in :init."
                    )
                return None
            change = change._replace(when=when)
            if change.fluent.function in self._in_state:
                changes.append(change)
            if change.fluent in self._weights:
                cost += self._cost(action.name, self._formulas[atom.predicate], change)
        if cost < 0:
            raise self._unsupported_metric(f"negative action costs, and by this metric {action.name} has one")
        return GroundAction(action.name, precondition, effects, changes, cost)

    def _cost(self, action: str, formula: Formula, change: Change) -> Number:
        if change.when or change.assigns or change.amount.fluents:
            raise formula.error(
                f"planfit does not support action costs that depend on the state, as that of {action} does. "
                "Split the action into cases that each add a fixed amount, or remove the metric."
            )
        return self._weights[change.fluent] * change.amount.constant

    def _binding(self, literal: Any) -> dict[str, str]:
        return dict(zip(self._formulas[literal.predicate].terms, literal.args, strict=True))

    def _polynomial(self, expression: Expression, literal: Any) -> Polynomial:
        formula, binding = self._formulas[literal.predicate], self._binding(literal)

        def value_of(lifted: Call) -> Any:
            if (call := lifted.bound(binding)) in self._fluents:
                return Polynomial({(call,): 1})
            if call not in self._fixed:
                self._missing.add(call)
            return self._fixed.get(call, math.nan)

        try:
            return Polynomial.of(evaluate(expression, value_of))
        except ChangingDivisorError:
            raise formula.error(
                "planfit does not support division by a number that changes. Multiply both sides by it instead."
            ) from None
        except OverflowError:
            message = f"multiplied out, a product passes the limit of {MAX_TERMS:,} terms. Use fewer factors."
            raise TooLargeError(str(formula.error(message))) from None

    def _ground_comparison(self, literal: Any) -> Any:
        """True, False, or an atom. A negated comparison is an atom of its own, so that heuristics can aim for it."""
        formula = self._formulas[literal.predicate]
        difference = self._polynomial(Operation("-", (formula.left, formula.right)), literal)
        if not difference.is_defined or not difference.fluents:
            holds = difference.is_defined and RELATIONS[formula.keyword](difference.constant, 0)
            return holds != literal.negated
        text = as_written(spell(_bound(formula.written, self._binding(literal))))
        atom = pddl.Atom(f"not {text}" if literal.negated else text[1:-1], ())
        self.tests[atom] = Test(difference, _OPPOSITE[formula.keyword] if literal.negated else formula.keyword)
        return atom

    def _ground_change(self, atom: Any) -> Change | None:
        """None for a change to a tally that the metric does not read."""
        formula = self._formulas[atom.predicate]
        fluent = _target(formula).bound(self._binding(atom))
        if fluent.function not in self._in_state and fluent not in self._weights:
            return None
        amount = {
            "decrease": Operation("-", (0, formula.right)),
            "scale-up": Operation("*", (formula.left, formula.right)),
            "scale-down": Operation("/", (formula.left, formula.right)),
        }.get(formula.keyword, formula.right)
        return Change([], fluent, formula.keyword not in ("increase", "decrease"), self._polynomial(amount, atom))

    def _metric_weights(self, metric: Expression) -> dict[Call, Number]:
        """What one unit of each fluent adds to the metric."""

        def value_of(call: Call) -> Any:
            changes = call.function in self._changing or call.function == TOTAL_TIME
            return Polynomial({(call,): 1}) if changes else self._fixed.get(call, math.nan)

        try:
            found = Polynomial.of(evaluate(metric, value_of))
        except ChangingDivisorError, OverflowError:
            found = None
        if found is None or any(len(product) > 1 for product in found.terms):
            raise self._unsupported_metric("a metric other than a weighted sum of fluents")
        if math.isnan(sum(value for product, value in found.terms.items() if product)):
            raise self._source.error("a number in the metric has no value. Give it one in :init.", near=":metric")
        return {product[0]: weight for product, weight in found.terms.items() if product}

    def _unsupported_metric(self, feature: str) -> PlanfitError:
        return self._source.error(f"planfit does not support {feature}. Minimise a sum of costs.", near=":metric")


def _bound(node: Any, binding: Mapping[str, str]) -> Any:
    return binding.get(node, node) if isinstance(node, str) else [_bound(part, binding) for part in node]
