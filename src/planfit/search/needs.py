"""A task as an AND/OR graph. A *need* is met by any one of its *ways*, and a way has needs of its own.

A need is a literal, or a disjunction. Derived atoms that stand for a conjunction, as those made from `forall` do, are
replaced by their parts, and a negative literal counts like a positive one. So a puzzle gives much the same graph
whether it is written in STRIPS or in ADL. Only needs that bear on the goal or on some action are kept.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from planfit.arrays import Array, starts_of
from planfit.pddl.task import Condition, Effect, Grounding
from planfit.search.numeric_relaxation import comparison_adds, gaps
from planfit.search.packing import Packing
from planfit.segment_kernels import least_rows

type Need = Condition
"""A need is known by the condition under which it is unmet."""

FREE = -1
"""In place of an action, for a way of meeting a disjunction."""

_BATCH_CELLS = 500_000


def wanted(atom: int, true: bool) -> Need:
    return Condition(false=(atom,)) if true else Condition(true=(atom,))


class Result(NamedTuple):
    """A need that a way meets. For a comparison, `progress` and `repeats` are as in `Relaxation`."""

    need: Need
    progress: float = 0.0
    repeats: int = 1


class Way(NamedTuple):
    action: int
    effects: tuple[Effect, ...]
    """All of the action's. The way stands for those that have the condition `when`."""
    when: Condition
    needs: tuple[Need, ...]
    results: tuple[Result, ...]


class Links(NamedTuple):
    """Which way meets which need, in the order of the needs."""

    way: Array
    need: Array
    progress: Array
    repeats: Array


class NeedGraph:
    def __init__(self, grounding: Grounding, goal: Condition) -> None:
        self.grounding = grounding
        self._bodies: dict[int, list[Condition]] = defaultdict(list)
        for head, body in (rule for stratum in grounding.strata for rule in stratum):
            self._bodies[head].append(body)
        goals = self._parts(goal)
        self.ways = list(self._ways_of_actions())
        self.needs = list(dict.fromkeys([*goals, *(need for way in self.ways for need in way.needs)]))
        self.number = {need: number for number, need in enumerate(self.needs)}
        for need in self.needs:  # the list grows as the disjunctions are opened
            for way in self._ways_of_disjunction(need):
                self.ways.append(way)
                for new in (part for part in way.needs if part not in self.number):
                    self.number[new] = len(self.needs)
                    self.needs.append(new)
        self.goals = np.arange(len(goals))
        """The numbers of the needs that make up the goal."""
        self.action = np.array([way.action for way in self.ways], np.int64)

    @cached_property
    def links(self) -> Links:
        rows = [
            (self.number[result.need], number, result.progress, result.repeats)
            for number, way in enumerate(self.ways)
            for result in way.results
            if result.need in self.number
        ]
        need, way, progress, repeats = np.array(sorted(rows), float).reshape(-1, 4).T
        return Links(way.astype(np.int64), need.astype(np.int64), progress.copy(), repeats.astype(np.int64))

    @cached_property
    def links_by_need(self) -> tuple[Array, Array]:
        """The needs that have a link, and where the links of each start."""
        needs, counts = np.unique(self.links.need, return_counts=True)
        return needs, starts_of(counts)

    @cached_property
    def requires(self) -> sparse.csr_array:
        """By way and need."""
        return self.matrix(way.needs for way in self.ways)

    @cached_property
    def first_atom(self) -> Array:
        """For each need, an atom that it reads. That is its only one, unless it is a disjunction."""
        return np.array([(*need.true, *need.false, 0)[0] for need in self.needs], np.int64)

    def matrix(self, rows: Iterable[Iterable[Need]]) -> sparse.csr_array:
        """A row for each collection of needs, with 1 in the columns of those that the graph has."""
        return incidence([{self.number[need] for need in row if need in self.number} for row in rows], len(self.needs))

    def unmet(self, packing: Packing, states: Array, needs: Array | slice = slice(None)) -> Array:
        """By need and packed state."""
        signs, positives = self._tests
        signs = signs[needs]
        atoms = np.unique(signs.indices)
        truth = states.T[packing.word[atoms]] & packing.mask[atoms, None] == packing.value[atoms, None]
        return signs[:, atoms] @ truth == positives[needs, None]

    def efforts(self, packing: Packing, states: Array, unmet: Array) -> tuple[Array, Array]:
        """By need and by link, for each state: its cost in h-add, which is inf if it is out of reach."""
        links = self.links
        own = ((self.action[links.way] != FREE) * links.repeats)[:, None].astype(np.float32)
        if len(moving := np.flatnonzero(links.progress)):
            times = gaps(packing, states).T[self.first_atom[links.need[moving]]] / links.progress[moving, None]
            own = own.repeat(len(states), axis=1)
            own[moving] = np.where(times > 0, np.ceil(times), np.inf)
        achievable, starts = self.links_by_need
        of_needs = np.where(unmet, np.float32(np.inf), np.float32(0))
        while True:
            of_links = own + (self.requires @ of_needs)[links.way]
            least = np.minimum(of_needs[achievable], least_rows(of_links, starts))
            if (least == of_needs[achievable]).all():
                return of_needs, of_links
            of_needs[achievable] = least

    def batches(self, states: Array) -> list[Array]:
        """Parts that are small enough for an array by link and state."""
        size = max(1, _BATCH_CELLS // (len(self.links.way) + len(self.needs) + len(self.ways) + 1))
        return [states[first : first + size] for first in range(0, len(states), size)]

    @cached_property
    def _tests(self) -> tuple[sparse.csr_array, Array]:
        """A need is unmet where the signed sum of its atoms is as large as it can be."""
        width = len(self.grounding.atoms)
        true, false = (incidence([need[side] for need in self.needs], width) for side in (0, 1))
        return true - false, true.sum(axis=1)

    def _parts(self, *conditions: Condition) -> tuple[Need, ...]:
        """The needs that must all be met for the conditions to hold."""
        pending = [literal for condition in conditions for literal in _literals(condition)]
        seen, parts = set(), set()
        while pending:
            if (literal := pending.pop()) in seen:
                continue
            seen.add(literal)
            atom, true = literal
            bodies = self._bodies.get(atom, [])
            if true and len(bodies) == 1:
                pending += _literals(bodies[0])
            elif true or not bodies:
                parts.add(wanted(atom, true))
            else:
                for body in bodies:
                    if len(literals := _literals(body)) == 1:
                        pending.append((literals[0][0], not literals[0][1]))
                    else:
                        parts.add(body)
        return tuple(sorted(parts))

    def _ways_of_actions(self) -> Iterator[Way]:
        numeric = defaultdict(list)
        for operator, when, add in comparison_adds(self.grounding):
            numeric[operator].append((when, Result(wanted(add.atom, True), add.progress, add.repeats)))
        for operator in self.grounding.operators:
            results: dict[Condition, list[Result]] = defaultdict(list)
            added = {(effect.condition, effect.atom) for effect in operator.effects if effect.adds}
            for when, atom, adds in operator.effects:
                if adds or not added & {(when, atom), (Condition(), atom)}:
                    results[when].append(Result(wanted(atom, adds)))
            for when, result in numeric.get(operator, ()):
                results[when].append(result)
            for when, met in results.items():
                needs = self._parts(operator.precondition, when)
                yield Way(operator.action, operator.effects, when, needs, tuple(met))

    def _ways_of_disjunction(self, need: Need) -> Iterator[Way]:
        if len(literals := _literals(need)) > 1:
            options = [wanted(atom, true) for atom, true in literals]  # as conditions, these are the negations
        else:
            options = self._bodies.get(need.false[0], []) if need.false else []
        return (Way(FREE, (), Condition(), self._parts(option), (Result(need),)) for option in options)


@lru_cache(maxsize=256)
def need_graph(grounding: Grounding, goal: Condition) -> NeedGraph:
    return NeedGraph(grounding, goal)


def _literals(condition: Condition) -> list[tuple[int, bool]]:
    return [(atom, True) for atom in condition.true] + [(atom, False) for atom in condition.false]


def incidence(rows: Sequence[Collection[int]], width: int) -> sparse.csr_array:
    """A matrix with 1 in the columns that each row lists."""
    columns = np.array([column for row in rows for column in sorted(row)], np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), width))
