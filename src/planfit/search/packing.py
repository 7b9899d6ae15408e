"""How a state packs into 64-bit words, and the task's rules as masks on those words.

A group of n exclusive atoms shares a field that counts from 0 (none is true) to n. Any other atom has a bit of its
own, and each fluent a whole word. Derived atoms follow in words of their own, which play no part in a state's identity.

The translator proposes the groups, and each is proved on the ground actions before it is used. An atom that some
condition negates keeps its own bit. Static facts take no room.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.pddl.task import Condition, Grounding, State, Terms, Value
from planfit.search.successor_kernels import AT_LEAST, BLOCK, EQUAL, UNEQUAL, Rules

_BITS_PER_WORD = 63  # words are signed, as NumPy turns a mix of signed and unsigned integers into floats
_RELATIONS = {">=": AT_LEAST, "=": EQUAL, "!=": UNEQUAL}


class Packing:
    def __init__(self, grounding: Grounding) -> None:
        self.grounding = grounding
        count = len(grounding.atoms)
        self._word, self._mask, self._value = ([0] * count for _ in range(3))
        first_fluent = self._place(_fields(grounding), first_word=0)
        self.basic_words = first_fluent + len(grounding.fluents) or 1
        self.fluent_words = slice(first_fluent, first_fluent + len(grounding.fluents))
        derived: list[tuple[int, ...]] = [(atom,) for atom in range(grounding.basic_count, count)]
        self.words = self.basic_words + self._place(derived, self.basic_words)
        self.word, self.mask, self.value = (np.array(part, np.int64) for part in (self._word, self._mask, self._value))

    def pack(self, state: Iterable[int | Value]) -> Array:
        packed = np.zeros(self.words, np.int64)
        for part in state:
            if isinstance(part, Value):
                packed[self.fluent_words][part.fluent] = part.stored
            else:
                packed[self._word[part]] |= self._value[part]
        return packed

    def unpack(self, packed: Array) -> State:
        atoms = np.flatnonzero(self.truth(packed)[: self.grounding.basic_count]).tolist()
        return frozenset([*atoms, *self.values(packed)])

    def values(self, packed: Array) -> list[Value]:
        return [Value(*pair) for pair in enumerate(packed[self.fluent_words].tolist())]

    def truth(self, states: Array) -> Array:
        """A row of truth values, one per atom, for each packed state."""
        return states[..., self.word] & self.mask == self.value

    def unmet(self, states: Array, goal: Condition) -> Array:
        """How many of the goal's literals fail in each packed state."""
        count = np.zeros(len(states), np.int32)
        for atoms, fails in ((goal.true, np.not_equal), (goal.false, np.equal)):
            for atom in atoms:
                count += fails(states[:, self._word[atom]] & self._mask[atom], self._value[atom])
        return count

    def _place(self, fields: list[tuple[int, ...]], first_word: int) -> int:
        """Put each field, widest first, in the first word with room. Returns the number of words taken."""
        used: list[int] = []
        for atoms in sorted(fields, key=len, reverse=True):
            width = len(atoms).bit_length()
            word = next((i for i, bits in enumerate(used) if bits + width <= _BITS_PER_WORD), len(used))
            if word == len(used):
                used.append(0)
            for number, atom in enumerate(atoms, start=1):
                self._word[atom] = first_word + word
                self._mask[atom], self._value[atom] = (2**width - 1) << used[word], number << used[word]
            used[word] += width
        return len(used)

    def _tests(self, condition: Condition) -> list[tuple[int, int, int]]:
        """The triples (word, mask, value) for which state[word] & mask == value exactly where the condition holds."""
        masks: dict[int, int] = defaultdict(int)
        values: dict[int, int] = defaultdict(int)
        wanted = [(atom, self._value[atom]) for atom in condition.true] + [(atom, 0) for atom in condition.false]
        for atom, value in wanted:
            word, mask = self._word[atom], self._mask[atom]
            if masks[word] & mask and values[word] & mask != value:
                return [(0, 0, 1)]  # a contradiction
            masks[word] |= mask
            values[word] |= value
        return [(word, masks[word], values[word]) for word in masks]

    @cached_property
    def rules(self) -> Rules:
        operators = self.grounding.operators
        conditions: list[Condition] = []
        clears, sets = np.zeros((2, len(operators), self.basic_words), np.int64)
        guarded: list[list[tuple[int, ...]]] = []
        for number, operator in enumerate(operators):
            guarded.append([])
            for when, atom, adds in sorted(operator.effects, key=lambda effect: effect.adds):
                word, mask, value = self._word[atom], self._mask[atom], self._value[atom] if adds else 0
                if not adds and mask.bit_count() > 1 and atom not in operator.precondition.true:
                    when = Condition((*when.true, atom), when.false)  # else another atom of its field is wiped
                if when.true or when.false:
                    guarded[-1].append((len(conditions), word, mask, value))
                    conditions.append(when)
                else:
                    clears[number, word] |= mask
                    sets[number, word] |= value
        derivations, strata = [], []
        for stratum in self.grounding.strata:
            for rule in stratum:
                derivations.append((len(conditions), self._word[rule.head], self._value[rule.head]))
                conditions.append(rule.body)
            strata.append((len(derivations), len({rule.head for rule in stratum}) > 1))
        terms: list[tuple[int, int, int]] = []
        factors: list[int] = []

        def span(polynomial: Terms) -> tuple[int, int]:
            for coefficient, fluents in polynomial:
                terms.append((coefficient, len(factors), len(factors) + len(fluents)))
                factors.extend(self.fluent_words.start + fluent for fluent in fluents)
            return len(terms) - len(polynomial), len(terms)

        comparisons = [
            (*span(test.terms), _RELATIONS[test.relation], self._word[atom], self._value[atom])
            for atom, test in enumerate(self.grounding.comparisons, start=self.grounding.basic_count)
        ]
        updates = []
        for update in (update for operator in operators for update in operator.updates):
            word = self.fluent_words.start + update.fluent
            updates.append((*span(update.terms), update.divisor, len(conditions), word, update.assigns))
            conditions.append(update.condition)
        tests = [self._tests(condition) for condition in conditions]
        preconditions = [self._tests(operator.precondition) for operator in operators]
        blocks = [_sieves(preconditions[first : first + BLOCK]) for first in range(0, len(operators) or 1, BLOCK)]
        return Rules(
            test_start=starts_of([len(part) for part in tests]),
            tests=_table([test for part in tests for test in part], 3),
            sieve_start=starts_of([len(places) for places, _ in blocks]).astype(np.uint32),
            sieve_byte=_table([place for places, _ in blocks for place in places], 2).astype(np.uint32),
            sieves=np.concatenate([sieves for _, sieves in blocks]),
            action=np.array([operator.action for operator in operators], np.int64),
            clears=clears,
            sets=sets,
            guarded_start=starts_of([len(part) for part in guarded]),
            guarded=_table([effect for part in guarded for effect in part], 4),
            derivations=_table(derivations, 3),
            strata=_table(strata, 2),
            terms=_table(terms, 3),
            factors=np.array(factors, np.int64),
            comparisons=_table(comparisons, 5),
            update_start=starts_of([len(operator.updates) for operator in operators]),
            updates=_table(updates, 6),
        )


def _sieves(preconditions: list[list[tuple[int, int, int]]]) -> tuple[list[tuple[int, int]], Array]:
    """For a block of operators, each (word, shift) of a byte that they test, and whom each of its values lets by."""
    wanted: dict[tuple[int, int], list[tuple[int, int, int]]] = defaultdict(list)
    for number, tests in enumerate(preconditions):
        for word, mask, value in tests:
            for shift in range(0, 64, 8):
                if (mask | value) >> shift & 255:
                    wanted[word, shift].append((1 << number, mask >> shift & 255, value >> shift & 255))
    places = list(wanted) or [(0, 0)]
    everyone = 2 ** len(preconditions) - 1
    sieves = np.empty((len(places), 256), np.int64)
    for row, place in enumerate(places):
        bits, masks, values = _table(wanted[place], 3).T
        sieves[row] = everyone - (np.arange(256)[:, None] & masks != values) @ bits
    finest_first = np.argsort(np.bitwise_count(sieves).sum(axis=1), kind="stable")
    return [places[row] for row in finest_first], sieves[finest_first]


def _table(rows: list, columns: int) -> Array:
    return np.array(rows, np.int64).reshape(len(rows), columns)


def _fields(grounding: Grounding) -> list[tuple[int, ...]]:
    """Cover the basic atoms greedily with exclusive groups. A negated atom stays alone: one mask cannot test it."""
    conditions = [rule.body for stratum in grounding.strata for rule in stratum]
    for operator in grounding.operators:
        conditions += [operator.precondition, *(effect.condition for effect in operator.effects)]
        conditions += [update.condition for update in operator.updates]
    free = set(range(grounding.basic_count))
    negated = {atom for condition in conditions for atom in condition.false}
    fields: list[tuple[int, ...]] = [(atom,) for atom in sorted(free & negated)]
    free -= negated
    largest = [(-len(group), group) for group in grounding.exclusive_groups]
    heapq.heapify(largest)
    while largest:
        _, group = heapq.heappop(largest)
        left = tuple(atom for atom in group if atom in free)
        if left == group:
            fields.append(group)
            free -= set(group)
        elif len(left) > 1:
            heapq.heappush(largest, (-len(left), left))
    return fields + [(atom,) for atom in sorted(free)]
