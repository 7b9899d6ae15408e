"""What all of the theories share, so that none wins a comparison by its habits.

P(a) is proportional to exp(appeal(a) + the sum over habits of weight * whether a is of that kind)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from planfit.arrays import Array, lookup
from planfit.environments.base import Capability
from planfit.inference.choices import Forward
from planfit.inference.parameters import Real
from planfit.models.theory import Theory
from planfit.pddl.task import Task
from planfit.search.signatures import MIX
from planfit.search.space import StateSpace
from planfit.studies.decisions import Decisions

HABITS = {
    "undo": Real(-1.0, "the liking for undoing the last action", shared=True),
    "revisit": Real(0.0, "the liking for returning to an earlier state of the trial", shared=True),
    "detour": Real(0.0, "the liking for reaching in two actions what one would have reached", shared=True),
    "follow_up": Real(0.0, "the liking for a change that the last action has made possible", shared=True),
}


@dataclass(kw_only=True, eq=False)
class PlanningTheory[Chosen = None](Theory[Chosen]):
    """A subclass gives `appeal`, and `parameters` that end with `HABITS`."""

    needs: ClassVar[frozenset[Capability]] = frozenset({Capability.SEARCH})
    memory: ClassVar[int | None] = 2
    parameters: ClassVar[Mapping[str, Real]] = HABITS

    def appeal(self, decisions: Decisions, *_: Any, **values: Any) -> Array:
        """Each option's log probability without habits, up to a constant for each decision."""
        raise NotImplementedError

    def utility(self, decisions: Decisions, *_: Any, **values: Any) -> Array:
        kinds = habit_kinds(decisions)
        habits = sum(values.pop(name) * kinds[name] for name in HABITS)
        return self.appeal(decisions, **values) + habits

    def _forward(self, decisions: Decisions) -> Forward:
        """Habits are linear, so a fit need not work out the appeal again to find their slopes."""

        def appeal(arguments: list[Array]) -> Array:
            return self.appeal(decisions, **dict(zip(self.parameters, arguments, strict=False)))

        return Forward(appeal, _habit_table(decisions))


@dataclass(kw_only=True, eq=False)
class Habits(PlanningTheory):
    description: ClassVar[str] = "People act on the habits that all the theories share, and take no notice of the goal."

    def appeal(self, decisions: Decisions) -> Array:
        return np.zeros(len(decisions.option))


def habit_kinds(decisions: Decisions) -> dict[str, Array]:
    """For each habit, whether each option is of its kind. They read states alone, so no wording of the PDDL matters."""
    return dict(zip(HABITS, _habit_table(decisions), strict=True))


def _habit_table(decisions: Decisions) -> Array:
    return decisions.memo("habits", lambda: np.array(list(_kinds(decisions).values())))


def _kinds(decisions: Decisions) -> dict[str, Array]:
    positions = decisions.searchable.positions
    here, before = decisions.position[decisions.owner], decisions.earlier(decisions.position, fill=-1)[decisions.owner]

    def was_on_offer(keys: Array) -> Array:
        """Whether the decision before had an option with the same key."""
        return lookup(np.sort(keys + MIX * here), keys + MIX * before) < len(keys)

    change = positions.table("changes", _changes, decisions.position)[decisions.option]
    return {
        "undo": decisions.is_undo,
        "revisit": decisions.is_revisit & ~decisions.is_undo,
        "detour": was_on_offer(positions.next_state(decisions.option)) & ~decisions.is_undo,
        "follow_up": ~was_on_offer(change),
    }


def _changes(_: Task, space: StateSpace, states: Array) -> Array:
    """A hash for each option, equal for those that add and delete the same atoms and add the same to each fluent."""
    edges, degrees = space.edges(states)
    packing, basic = space.packing, space.grounding.basic_count
    weights = np.random.default_rng(0).integers(2**63, size=basic + len(space.grounding.fluents))

    def hashes(numbers: Array) -> Array:
        packed = space.states[numbers]
        return packing.truth(packed)[:, :basic] @ weights[:basic] + packed[:, packing.fluent_words] @ weights[basic:]

    targets, back = np.unique(space.store.edge_target[edges], return_inverse=True)
    return hashes(targets)[back] - hashes(states).repeat(degrees)
