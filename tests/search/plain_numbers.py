"""The plain interpreter with numbers. A state holds ("=", fluent, value) beside its atoms."""

import math
import operator
from collections import defaultdict
from fractions import Fraction

from search.plain_pddl import PlainTask, bound, parse, spell

RELATIONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
COST = ("total-cost",)


def value(expression, atoms, binding):
    match expression:
        case str():
            return Fraction(expression)
        case ("+" | "*" | "-" | "/" as sign, *parts):
            first, *rest = (value(part, atoms, binding) for part in parts)
            if sign in "+*":
                return first + sum(rest) if sign == "+" else first * math.prod(rest)
            return first / rest[0] if sign == "/" else first - rest[0] if rest else -first
    [found] = [atom[2] for atom in atoms if atom[:2] == ("=", bound(expression, binding))]
    return found


class PlainNumericTask(PlainTask):
    def __init__(self, domain, problem):
        super().__init__(domain, problem)
        [init] = [section[1:] for section in parse(problem)[2:] if section[0] == ":init"]
        self.start |= {("=", fact[1], Fraction(fact[2])) for fact in init if fact[0] == "="}

    def holds(self, formula, atoms, binding):
        if formula[0] in RELATIONS and not all(isinstance(part, str) for part in formula):
            return RELATIONS[formula[0]](*(value(part, atoms, binding) for part in formula[1:]))
        return super().holds(formula, atoms, binding)

    def changes(self, effect, atoms, binding):
        if effect[0] not in ("assign", "increase", "decrease", "scale-up", "scale-down"):
            yield from super().changes(effect, atoms, binding)
            return
        kind, fluent, amount = effect[0], bound(effect[1], binding), value(effect[2], atoms, binding)
        if kind.startswith("scale"):
            amount = value(fluent, atoms, {}) * (amount if kind == "scale-up" else 1 / amount)
        yield fluent, ("+" if kind.endswith("crease") else "=", -amount if kind == "decrease" else amount)

    def options(self, state):
        atoms, options = self.closure(state), {}
        for name, parameters, precondition, effect in self.actions:
            for binding in self.bindings(parameters, {}):
                if self.holds(precondition, atoms, binding):
                    found = defaultdict(list)
                    for kind, item in self.changes(effect, atoms, binding):
                        found[kind].append(item)
                    cost = sum(amount for _, amount in found.pop(COST, [])) if self.has_metric else 1
                    found.pop(COST, None)
                    after = state.difference(found.pop("delete", [])).union(found.pop("add", []))
                    if (after := updated(after, found)) is not None:
                        options[spell((name, *binding.values()))] = after, cost
        return options


def updated(state, updates):
    """None if a fluent is assigned and also changed in another way."""
    for fluent, changes in updates.items():
        old = value(fluent, state, {})
        if all(kind == "+" for kind, _ in changes):
            new = old + sum(amount for _, amount in changes)
        elif len(set(changes)) == 1:
            new = changes[0][1]
        else:
            return None
        state = state - {("=", fluent, old)} | {("=", fluent, new)}
    return state
