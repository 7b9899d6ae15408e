"""The setting of the theories that judge states by a heuristic."""

from dataclasses import dataclass

from planfit.models.guidance import AUTO, ChosenLookahead, LooksAhead
from planfit.models.theories.habits import PlanningTheory
from planfit.search.heuristics import Heuristic


@dataclass(kw_only=True, eq=False)
class ForwardTheory(LooksAhead, PlanningTheory):
    """Here the heuristic `auto` is h-add with negative conditions counted, whatever the data."""

    def uses(self, setting: str) -> bool:
        return setting != "max_depth" and super().uses(setting)

    @property
    def named_heuristic(self) -> Heuristic | None:
        return None if self.heuristic == AUTO else self._lookahead(ChosenLookahead(1)).heuristic
