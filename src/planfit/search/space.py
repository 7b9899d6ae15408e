"""The states met so far, numbered, with the edges of those that have been expanded."""

from collections.abc import Iterable

import numpy as np

from planfit.arrays import Array, grown, ranges
from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl.task import Value
from planfit.search import successor_kernels as kernels
from planfit.search.limits import DEFAULT_LIMITS, Limits
from planfit.search.packing import Packing

_MAX_LOAD = 0.6


class StateSpace:
    def __init__(self, packing: Packing, limits: Limits = DEFAULT_LIMITS) -> None:
        self.packing = packing
        self.grounding = packing.grounding
        self.limits = limits
        self.state_count = 0
        self.edge_count = 0
        # The tables of effects, and a batch of successors, take three states' room for each operator.
        limits.check(0, 24 * packing.basic_words * len(self.grounding.operators))
        rules = packing.rules
        largest_batch = kernels.BATCH + len(rules.action)
        self._batch = np.empty((largest_batch, packing.basic_words), np.int64)
        self._scratch = np.empty((2, largest_batch), np.int64)
        self._work_per_state = 60 + len(rules.sieves) // 2 + 2 * len(rules.derivations) + 3 * len(rules.terms)
        self.store = kernels.Store(
            states=np.empty((1, packing.words), np.int64),
            slots=np.full(1, -1, np.int32),
            edge_start=np.empty(1, np.int32),
            edge_end=np.empty(1, np.int32),
            edge_action=np.empty(1, np.int16 if len(self.grounding.actions) < 2**15 else np.int32),
            edge_target=np.empty(1, np.int32),
            fault=np.full(2, -1, np.int64),
        )
        self._make_room()

    @property
    def states(self) -> Array:
        return self.store.states[: self.state_count]

    def add(self, state: Iterable[int | Value]) -> int:
        """The number of the state that has these true atoms and values."""
        return int(self.numbers(self.packing.pack(state)[None], add=True)[0])

    def numbers(self, packed: Array, add: bool = False) -> Array:
        """The number of each packed state, or -1 for one that is not here and is not to be added."""
        if add:
            self._make_room(len(packed))
        batch = np.ascontiguousarray(packed[:, : self.packing.basic_words])
        scratch = np.empty((2, len(batch)), np.int64)
        look_up = kernels.look_up.sized(5 * len(batch))
        self.state_count = look_up(self.packing.rules, self.store, self.state_count, batch, scratch, add)
        self._check_arithmetic()
        return scratch[0]

    def expand(self, states: Array) -> None:
        """Give these states their edges, one per legal action, in the order of the actions."""
        self._expand(states[self.store.edge_start[states] < 0].astype(np.int32, copy=False))

    def expand_in_order(self, first: int, end: int) -> int:
        """Expand the states from `first` up to `end`, including those found on the way. Returns where it stopped."""
        self._expand(np.arange(first, end, dtype=np.int32))
        return min(end, self.state_count)

    def _expand(self, wanted: Array) -> None:
        while len(wanted) and wanted[0] < self.state_count:
            room = self._make_room()
            done, self.state_count, self.edge_count = kernels.expand.sized(len(wanted) * self._work_per_state)(
                *(self.packing.rules, self.store, self.state_count, self.edge_count),
                *(wanted, room, self._batch, self._scratch),
            )
            self._check_arithmetic()
            wanted = wanted[done:]
            self.limits.check(self.state_count, self.memory_of(self.state_count, self.edge_count))

    def memory_of(self, states: int, edges: int) -> int:
        """In bytes, with what goal distances or lookahead will need on top of the store."""
        return states * (8 * self.packing.words + 28) + edges * 12

    def edges(self, states: Array) -> tuple[Array, Array]:
        """The numbers of the edges that leave these states, and how many leave each."""
        self.expand(states)
        first = self.store.edge_start[states]
        degrees = self.store.edge_end[states] - first
        return ranges(first, degrees), degrees

    def successors(self, state: int) -> dict[str, int]:
        """The state that each legal action leads to."""
        if self.store.edge_start[state] < 0:
            self.expand(np.array([state]))
        edges = slice(self.store.edge_start[state], self.store.edge_end[state])
        pairs = zip(self.store.edge_action[edges].tolist(), self.store.edge_target[edges].tolist(), strict=True)
        return {self.grounding.actions[action]: target for action, target in pairs}

    def atoms(self, state: int) -> frozenset[str]:
        """The atoms that are true in a state, with each fluent's value as `(= (level jug1) 3)`.

        Static facts, the translator's own derived atoms, and comparisons that are in no goal are left out.
        """
        grounding, packed = self.grounding, self.store.states[state]
        shown = self.packing.truth(packed)
        for atom, test in enumerate(grounding.comparisons, start=grounding.basic_count):
            shown[atom] &= test.in_goal
        names = [grounding.atoms[atom] for atom in np.flatnonzero(shown)]
        names += map(grounding.value_atom, self.packing.values(packed))
        return frozenset(name for name in names if not name.startswith("(new-axiom@"))

    def _check_arithmetic(self) -> None:
        too_large, not_whole = self.store.fault.tolist()
        if too_large < 0 and not_whole < 0:
            return
        word = too_large if too_large >= 0 else not_whole
        self.store.edge_start[:] = -1  # some edges are wrong, so any later use must end here too
        fluent, scale = self.grounding.fluents[word - self.packing.fluent_words.start], self.grounding.value_scale
        if too_large >= 0:
            raise TooLargeError(f"Arithmetic on {fluent} passes the limit of 18 digits. Bound it with a precondition.")
        raise PlanfitError(
            f"planfit does not support fluents that are divided ever more finely, and {fluent} would be no multiple "
            f"of 1/{scale}. Let the action divide only where the result is whole, or count in smaller units."
        )

    def _make_room(self, new_states: int = 0) -> int:
        try:
            return self._grow(new_states)
        except MemoryError:
            raise TooLargeError(
                f"The search ran out of memory at {self.state_count:,} states. Give it more, or use a smaller task."
            ) from None

    def _grow(self, new_states: int) -> int:
        """Grow the store to take another batch, and return how many states it can hold."""
        states = self.state_count + max(new_states, len(self._batch))
        edges = self.edge_count + len(self._batch)
        for name in ("states", "edge_start", "edge_end", "edge_action", "edge_target"):
            rows = edges if name in ("edge_action", "edge_target") else states
            if rows > len(getattr(self.store, name)):
                self.store = self.store._replace(**{name: grown(getattr(self.store, name), rows)})
        if states > _MAX_LOAD * len(self.store.slots):
            self.store = self.store._replace(slots=np.full(2 ** int(states / _MAX_LOAD).bit_length(), -1, np.int32))
            rehash = kernels.rehash.sized(3 * self.state_count)
            rehash(self.store.states, self.state_count, self.packing.basic_words, self.store.slots)
        most = max(self.limits.max_states + len(self._batch), states)
        return min(len(self.store.states), int(_MAX_LOAD * len(self.store.slots)), most)
