"""What all of the theories share, so that none wins a comparison by its habits.

P(a) is proportional to exp(appeal(a) + the sum over habits of weight * whether a is of that kind)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.inference.parameters import Real
from planfit.models.theory import Theory
from planfit.studies.decisions import Decisions

HABITS = {
    "undo": Real(-1.0, "the liking for undoing the last action", shared=True),
    "revisit": Real(0.0, "the liking for returning to an earlier state of the trial", shared=True),
    "detour": Real(0.0, "the liking for reaching in two actions what one would have reached", shared=True),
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
        kinds = decisions.memo("habits", lambda: habit_kinds(decisions))
        habits = sum(values.pop(name) * kinds[name] for name in HABITS)
        return self.appeal(decisions, **values) + habits


def habit_kinds(decisions: Decisions) -> dict[str, Array]:
    """For each habit, whether each option is of its kind. They read states alone, so no wording of the PDDL matters."""
    leads_to = decisions.searchable.positions.next_state(decisions.option)
    from_here = decisions.position[decisions.owner] << 32 | leads_to
    from_before = decisions.earlier(decisions.position, fill=-1)[decisions.owner] << 32 | leads_to
    return {
        "undo": decisions.is_undo,
        "revisit": decisions.is_revisit & ~decisions.is_undo,
        "detour": np.isin(from_before, from_here) & ~decisions.is_undo,
    }
