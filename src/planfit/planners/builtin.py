"""The state graph as a planner."""

from collections.abc import Generator, Sequence

from planfit.pddl.task import Task
from planfit.planners.interface import Plan, Planner, Query
from planfit.search.graph_cache import GraphCache

BUILTIN = "builtin"


class BuiltinPlanner(Planner):
    """Bounded by the cache's limits rather than by time: past them it raises TooLargeError."""

    def __init__(self, graphs: GraphCache) -> None:
        super().__init__(BUILTIN)
        self._graphs = graphs

    def guarantees_optimal(self, task: Task) -> bool:
        return True

    def _search(self, queries: Sequence[Query]) -> Generator[Plan | None]:
        for task, state in queries:
            plan = self._graphs.plan(task, state)
            yield None if plan is None else tuple(plan)
