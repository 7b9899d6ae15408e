"""A grounded task, rewritten in the part of PDDL that an engine takes. Plans keep their actions and their order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from planfit.pddl.task import Condition, Effect, Grounding, Operator, State, Task
from planfit.planners.engines import Engine

MAX_ALTERNATIVES = 5_000
"""How many conjunctions one condition, or how many copies one operator, may become."""
MAX_NEW_OPERATORS = 20_000

FINISH = -1
"""The action of the operators that mark a disjunctive goal as reached. The plan ends at the first of them."""


class UnsupportedError(Exception):
    """The message names the feature that cannot be rewritten."""


class Encoding(NamedTuple):
    """A task without derived atoms, and without a start, so that one encoding serves every state."""

    atoms: tuple[str, ...]
    operators: tuple[Operator, ...]
    goal: Condition
    complements: tuple[tuple[int, int], ...] = ()
    """Pairs of an atom and the atom that stands for its negation."""

    def start(self, state: State) -> frozenset[int]:
        basic_atoms = frozenset(part for part in state if isinstance(part, int))
        return basic_atoms | {opposite for atom, opposite in self.complements if atom not in basic_atoms}


def encode(task: Task, engine: Engine) -> Encoding:
    if task.grounding.fluents:
        raise UnsupportedError(f"numeric fluents, such as {task.grounding.fluents[0]}")
    encoding = _without_derived_atoms(task)
    if not (engine.conditional_effects and engine.negation):
        operators = _rewritten(encoding.operators, _unconditional, "conditional effects with this many cases")
        encoding = encoding._replace(operators=operators)
    if not engine.negation:
        encoding = _without_negation(encoding)
    # An action that changes nothing is in no shortest plan, and is not valid PDDL to every engine.
    return encoding._replace(operators=tuple(operator for operator in encoding.operators if operator.effects))


def _both(first: Condition, second: Condition) -> Condition | None:
    """The conjunction, or None if it is a contradiction."""
    true, false = {*first.true, *second.true}, {*first.false, *second.false}
    return None if true & false else Condition(tuple(sorted(true)), tuple(sorted(false)))


def _simplified(action: int, precondition: Condition, effects: Iterable[Effect]) -> Operator:
    """The operator without the effects that cannot happen and the effect conditions that must hold."""
    kept = set()
    for when, atom, adds in effects:
        if _both(when, precondition) is not None:
            # Deleting an atom where it is true is the same as deleting it.
            true = tuple(other for other in when.true if other not in precondition.true and (adds or other != atom))
            false = tuple(other for other in when.false if other not in precondition.false)
            kept.add(Effect(Condition(true, false), atom, adds))
    added = {atom for when, atom, adds in kept if adds and when == Condition()}
    effects = {effect for effect in kept if effect.atom not in added} | {Effect(Condition(), a, True) for a in added}
    return Operator(action, precondition, tuple(sorted(effects)))


def _rewritten(
    operators: tuple[Operator, ...], rewrite: Callable[[Operator], Iterable[Operator]], feature: str
) -> tuple[Operator, ...]:
    result: list[Operator] = []
    for operator in operators:
        for count, copy in enumerate(rewrite(operator)):
            result.append(copy)
            if count > MAX_ALTERNATIVES or len(result) > len(operators) + MAX_NEW_OPERATORS:
                raise UnsupportedError(feature)
    return tuple(dict.fromkeys(result))


class _Inliner:
    """Turns a condition on derived atoms into alternatives on basic atoms (disjunctive normal form)."""

    TOO_MANY = "derived predicates or quantified conditions with this many cases"

    def __init__(self, grounding: Grounding) -> None:
        self._grounding = grounding
        self._bodies: dict[int, list[Condition]] = defaultdict(list)
        for stratum in grounding.strata:
            for head, body in stratum:
                self._bodies[head].append(body)
        self._known: dict[tuple[int, bool], list[Condition]] = {}
        self._open: set[int] = set()

    def alternatives(self, condition: Condition) -> list[Condition]:
        return self._all_of(self._literal(atom, value) for atom, value in _literals(condition))

    def _literal(self, atom: int, value: bool) -> list[Condition]:
        if atom < self._grounding.basic_count:
            return [Condition(true=(atom,)) if value else Condition(false=(atom,))]
        if (atom, value) not in self._known:
            if atom in self._open:
                names = (self._grounding.atoms[other].strip("()").split()[0] for other in (atom, *sorted(self._open)))
                name = min(names, key=lambda predicate: "@" in predicate)  # the user's, not the translator's
                raise UnsupportedError(f"recursive derived predicates, such as '{name}'")
            self._open.add(atom)
            if value:
                found = [option for body in self._bodies[atom] for option in self.alternatives(body)]
            else:
                found = self._all_of(
                    [option for other, wanted in _literals(body) for option in self._literal(other, not wanted)]
                    for body in self._bodies[atom]
                )
            self._open.remove(atom)
            self._known[atom, value] = found
        return self._known[atom, value]

    def _all_of(self, disjunctions: Iterable[list[Condition]]) -> list[Condition]:
        found = [Condition()]
        for options in sorted(disjunctions, key=len):
            grown: dict[Condition, None] = {}
            for old in found:
                merged = [both for option in options if (both := _both(old, option)) is not None]
                grown |= dict.fromkeys([old] if old in merged else merged)
                if len(grown) > MAX_ALTERNATIVES:
                    raise UnsupportedError(self.TOO_MANY)
            found = list(grown)
        return found


def _literals(condition: Condition) -> list[tuple[int, bool]]:
    return [(atom, True) for atom in condition.true] + [(atom, False) for atom in condition.false]


def _without_derived_atoms(task: Task) -> Encoding:
    inliner = _Inliner(task.grounding)

    def inline(operator: Operator) -> Iterator[Operator]:
        effects = [e._replace(condition=when) for e in operator.effects for when in inliner.alternatives(e.condition)]
        for precondition in inliner.alternatives(operator.precondition):
            yield _simplified(operator.action, precondition, effects)

    try:
        operators = _rewritten(task.grounding.operators, inline, inliner.TOO_MANY)
        goals = inliner.alternatives(task.goal)
    except RecursionError:
        raise UnsupportedError("derived predicates that nest this deeply") from None
    atoms = task.grounding.atoms[: task.grounding.basic_count]
    if len(goals) == 1 and goals[0] != Condition():
        return Encoding(atoms, operators, goals[0])
    finishes = tuple(Operator(FINISH, goal, (Effect(Condition(), len(atoms), True),)) for goal in goals)
    return Encoding((*atoms, "(goal@)"), operators + finishes, Condition(true=(len(atoms),)))


def _unconditional(operator: Operator) -> Iterator[Operator]:
    """One copy of the operator for each way that its effects' conditions can turn out."""
    pending = [operator]
    while pending:
        action, precondition, effects, _ = operator = pending.pop()
        atom = next((atom for effect in effects for atom, _ in _literals(effect.condition)), None)
        if atom is None:
            yield operator
        else:
            true, false = precondition
            for case in (Condition(true, (*false, atom)), Condition((*true, atom), false)):
                pending.append(_simplified(action, case, effects))


def _without_negation(encoding: Encoding) -> Encoding:
    """Give each negated atom a complement, which every effect keeps up to date."""
    conditions = [encoding.goal, *(operator.precondition for operator in encoding.operators)]
    negated = sorted({atom for condition in conditions for atom in condition.false})
    opposite = {atom: number for number, atom in enumerate(negated, start=len(encoding.atoms))}

    def positive(condition: Condition) -> Condition:
        return Condition(condition.true + tuple(opposite[atom] for atom in condition.false))

    operators = []
    for action, precondition, effects, _ in encoding.operators:
        mirrored = tuple(Effect(when, opposite[atom], not adds) for when, atom, adds in effects if atom in opposite)
        operators.append(Operator(action, positive(precondition), effects + mirrored))
    atoms = encoding.atoms + tuple(f"(not@{encoding.atoms[atom][1:]}" for atom in negated)
    return Encoding(atoms, tuple(operators), positive(encoding.goal), tuple(opposite.items()))
