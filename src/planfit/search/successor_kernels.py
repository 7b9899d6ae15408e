"""The successor generator: the one place where actions are applied to states.

Each byte of a state picks, from a table, the set of actions that its value allows, and the legal actions are those in
every set. The state graph, lookahead and replay all use it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.compiled import bare_kernel, helper

BATCH = 256
"""Successors are made in batches and then looked up together, so that the waits for memory overlap."""
BLOCK = 63
"""Preconditions are tested for this many operators at once, one in each bit of a signed word."""

# Powers of two leave different remainders after division by 67, so a remainder tells which bit it came from.
_PLACE_OF_BIT = np.zeros(67, np.int64)
_PLACE_OF_BIT[[2**place % 67 for place in range(BLOCK)]] = range(BLOCK)

AT_LEAST, EQUAL, UNEQUAL = range(3)
TOO_LARGE, NOT_WHOLE = range(2)
"""What can go wrong in arithmetic."""
_MAX_NUMBER = 1e18


class Rules(NamedTuple):
    test_start: Array
    """Condition c is tests[test_start[c]:test_start[c + 1]]."""
    tests: Array
    """Rows of (word, mask, value)."""
    sieve_start: Array
    """The preconditions of block b are sieves[sieve_start[b]:sieve_start[b + 1]]."""
    sieve_byte: Array
    """Rows of (word, shift): the byte of the state that a sieve reads."""
    sieves: Array
    """For each of that byte's 256 values, a bit for each operator of the block that the value allows."""
    action: Array
    clears: Array
    sets: Array
    guarded_start: Array
    guarded: Array
    """Conditional effects, deletes first: rows of (condition, word, mask, value), with value 0 for a delete."""
    derivations: Array
    """Rows of (condition, word, bit)."""
    strata: Array
    """Rows of (end in `derivations`, whether recursive)."""
    terms: Array
    """Rows of (coefficient, start, end): the coefficient times the state's words factors[start:end]."""
    factors: Array
    comparisons: Array
    """Rows of (start in `terms`, end, relation to zero, word, bit)."""
    update_start: Array
    updates: Array
    """In the order of their words, rows of (start in `terms`, end, divisor, condition, word, whether it assigns)."""


class Store(NamedTuple):
    states: Array
    slots: Array
    """An open-addressing hash table of state numbers, -1 where empty."""
    edge_start: Array
    """-1 for a state that has not been expanded."""
    edge_end: Array
    edge_action: Array
    edge_target: Array
    fault: Array
    """For each thing that can go wrong in arithmetic, the word of a fluent to which it happened, or -1."""


@helper
def _holds(rules: Rules, condition: int, states: Array, row: int) -> bool:
    for test in range(rules.test_start[condition], rules.test_start[condition + 1]):
        if states[row, rules.tests[test, 0]] & rules.tests[test, 1] != rules.tests[test, 2]:
            return False
    return True


@helper
def _sum(rules: Rules, start: int, end: int, states: Array, row: int, fault: Array) -> int:
    """The value of a polynomial. Its size is kept as a float too, since whole numbers overflow without a sign."""
    total, total_size, word = 0, 0.0, 0
    for term in range(start, end):
        product, size = rules.terms[term, 0], float(rules.terms[term, 0])
        for factor in range(rules.terms[term, 1], rules.terms[term, 2]):
            word = rules.factors[factor]
            product *= states[row, word]
            size *= states[row, word]
        total += product
        total_size += abs(size)
    fault[TOO_LARGE] = word if total_size > _MAX_NUMBER else fault[TOO_LARGE]
    return total


@helper
def _derive(rules: Rules, states: Array, first: int, end: int, fault: Array) -> None:
    """Settle the comparisons and derived atoms of these states."""
    for row in range(first, end):
        for word in range(rules.sets.shape[1], states.shape[1]):
            states[row, word] = 0
        for test in range(len(rules.comparisons)):
            value = _sum(rules, rules.comparisons[test, 0], rules.comparisons[test, 1], states, row, fault)
            relation = rules.comparisons[test, 2]
            if value >= 0 if relation == AT_LEAST else (value == 0) == (relation == EQUAL):
                states[row, rules.comparisons[test, 3]] |= rules.comparisons[test, 4]
        start = 0
        for stratum in range(len(rules.strata)):
            again = True
            while again:
                again = False
                for rule in range(start, rules.strata[stratum, 0]):
                    word, bit = rules.derivations[rule, 1], rules.derivations[rule, 2]
                    if not states[row, word] & bit and _holds(rules, rules.derivations[rule, 0], states, row):
                        states[row, word] |= bit
                        again = rules.strata[stratum, 1] == 1
            start = rules.strata[stratum, 0]


@helper
def _applicable(rules: Rules, block: int, states: Array, row: int) -> int:
    """One bit for each operator of the block whose precondition holds."""
    passed = -1
    for sieve in range(rules.sieve_start[block], rules.sieve_start[block + 1]):
        passed &= rules.sieves[sieve, states[row, rules.sieve_byte[sieve, 0]] >> rules.sieve_byte[sieve, 1] & 255]
        if not passed:
            break
    return passed


@helper
def _apply(rules: Rules, operator: int, states: Array, row: int, batch: Array, out: int) -> None:
    for word in range(batch.shape[1]):
        batch[out, word] = states[row, word] & ~rules.clears[operator, word] | rules.sets[operator, word]
    for effect in range(rules.guarded_start[operator], rules.guarded_start[operator + 1]):
        if _holds(rules, rules.guarded[effect, 0], states, row):
            word, mask, value = rules.guarded[effect, 1], rules.guarded[effect, 2], rules.guarded[effect, 3]
            if value == 0:
                value = rules.sets[operator, word] & mask  # an add wins over a delete
            batch[out, word] = batch[out, word] & ~mask | value


@helper
def _update(rules: Rules, operator: int, states: Array, row: int, batch: Array, out: int, fault: Array) -> bool:
    """Change the successor's fluents. False if the action is not legal, as it would change one in two ways."""
    legal, changed, assigned = True, -1, False
    for update in range(rules.update_start[operator], rules.update_start[operator + 1]):
        if _holds(rules, rules.updates[update, 3], states, row):
            divisor, word, assigns = rules.updates[update, 2], rules.updates[update, 4], rules.updates[update, 5] == 1
            amount = _sum(rules, rules.updates[update, 0], rules.updates[update, 1], states, row, fault)
            if divisor > 1:
                fault[NOT_WHOLE] = word if amount % divisor else fault[NOT_WHOLE]
                amount //= divisor
            if word == changed and (assigns != assigned or (assigns and amount != batch[out, word])):
                legal = False
            changed, assigned = word, assigns
            batch[out, word] = amount if assigns else batch[out, word] + amount
            fault[TOO_LARGE] = word if abs(batch[out, word]) > _MAX_NUMBER else fault[TOO_LARGE]
    return legal


@helper
def _home(states: Array, row: int, words: int, slots: Array) -> int:
    mixed = 0
    for word in range(words):
        mixed = (mixed ^ states[row, word]) * 0x2545F4914F6CDD1D
        mixed ^= mixed >> 29
    return mixed * 0x369DEA0F31A53F85 >> 32 & len(slots) - 1


@helper
def _slot_of(store: Store, batch: Array, row: int, slot: int) -> int:
    """Probing from `slot`, the slot that holds this state or the empty one where it belongs."""
    while store.slots[slot] >= 0:
        known = store.slots[slot]
        difference = 0
        for word in range(batch.shape[1]):
            difference |= store.states[known, word] ^ batch[row, word]
        if difference == 0:
            break
        slot = slot + 1 & len(store.slots) - 1
    return slot


@helper
def _look_up(store: Store, count: int, batch: Array, size: int, scratch: Array, add: bool) -> int:
    """Put the number of each state of the batch in scratch[0], adding new states if asked. Returns the new count."""
    words = batch.shape[1]
    for row in range(size):
        scratch[0, row] = _home(batch, row, words, store.slots)
    for row in range(size):  # loads that depend on no branch, to bring the table and the states into the cache
        scratch[1, row] = store.states[max(store.slots[scratch[0, row]], 0), 0]
    for row in range(size):
        slot = _slot_of(store, batch, row, scratch[0, row])
        if add and store.slots[slot] < 0:
            store.slots[slot] = count
            store.edge_start[count] = -1
            for word in range(words):
                store.states[count, word] = batch[row, word]
            count += 1
        scratch[0, row] = store.slots[slot]
    return count


@bare_kernel
def look_up(rules: Rules, store: Store, count: int, batch: Array, scratch: Array, add: bool) -> int:
    known = _look_up(store, count, batch, len(batch), scratch, add)
    _derive(rules, store.states, count, known, store.fault)
    return known


@bare_kernel
def rehash(states: Array, count: int, words: int, slots: Array) -> None:
    for row in range(count):
        slot = _home(states, row, words, slots)
        while slots[slot] >= 0:
            slot = slot + 1 & len(slots) - 1
        slots[slot] = row


@partial(bare_kernel, patience=4)
def expand(
    rules: Rules, store: Store, count: int, edges: int, wanted: Array, room: int, batch: Array, scratch: Array
) -> tuple[int, int, int]:
    """Give the wanted states their edges, until `room` states or the edge arrays are nearly full.

    A wanted state may be one that this call has yet to find; the work stops at the first that it does not find.
    Returns how many of the wanted states are done, and the new counts of states and edges.
    """
    done = 0
    while done < len(wanted) and count + len(batch) <= room and edges + len(batch) <= len(store.edge_target):
        if wanted[done] >= count or max(store.fault[TOO_LARGE], store.fault[NOT_WHOLE]) >= 0:
            break
        size = 0
        while done < len(wanted) and size < BATCH and wanted[done] < count:
            row = wanted[done]
            done += 1
            if store.edge_start[row] >= 0:
                continue
            store.edge_start[row] = edges + size
            previous = -1
            for block in range(len(rules.sieve_start) - 1):
                legal = _applicable(rules, block, store.states, row)
                while legal:
                    operator = block * BLOCK + _PLACE_OF_BIT[(legal & -legal) % 67]
                    legal &= legal - 1
                    if rules.action[operator] != previous:  # an action that is legal in two ways is one option
                        previous = rules.action[operator]
                        store.edge_action[edges + size] = previous
                        _apply(rules, operator, store.states, row, batch, size)
                        if not len(rules.updates) or _update(
                            rules, operator, store.states, row, batch, size, store.fault
                        ):
                            size += 1
            store.edge_end[row] = edges + size
        before, count = count, _look_up(store, count, batch, size, scratch, True)
        if store.states.shape[1] > batch.shape[1]:
            _derive(rules, store.states, before, count, store.fault)
        for number in range(size):
            store.edge_target[edges + number] = scratch[0, number]
        edges += size
    return done, count, edges


@bare_kernel
def walk(rules: Rules, states: Array, seeds: Array, steps: int, legal: Array, batch: Array, fault: Array) -> None:
    """Move each of the states on by so many random actions. `legal` has room for every operator."""
    for row in range(len(states)):
        random = seeds[row]
        for _ in range(steps):
            count = 0
            for block in range(len(rules.sieve_start) - 1):
                bits = _applicable(rules, block, states, row)
                while bits:
                    legal[count] = block * BLOCK + _PLACE_OF_BIT[(bits & -bits) % 67]
                    bits &= bits - 1
                    count += 1
            if not count:
                break
            random = random * 6364136223846793005 + 1442695040888963407  # Knuth's generator; its top bits are used
            operator = legal[(random >> 32 & 0xFFFFFFFF) * count >> 32]
            _apply(rules, operator, states, row, batch, 0)
            if _update(rules, operator, states, row, batch, 0, fault):
                for word in range(batch.shape[1]):
                    states[row, word] = batch[0, word]
                _derive(rules, states, row, row + 1, fault)
