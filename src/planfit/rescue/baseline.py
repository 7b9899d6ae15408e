"""The most victims that an all-knowing agent can save, from an off-the-shelf optimal planner."""

from planfit.errors import PlanfitError
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.planners.registry import TIMEOUT, best_optimal_planner, get_planner
from planfit.puzzles.rescue_pddl import timed_rescue_domain, timed_rescue_problem
from planfit.rescue.settings import RescueSettings
from planfit.rescue.world import RescueTask


class RescueBaseline:
    """`planner` is by default the strongest optimal one installed. It gets `patience` seconds for each plan."""

    def __init__(self, task: RescueTask, planner: str | None = None, patience: float = TIMEOUT) -> None:
        self._task, self._planner, self._patience = task, planner, patience
        self._steps: dict[tuple[int, int], int | None] = {}

    def most_saved(self, settings: RescueSettings | None = None) -> int:
        settings = settings or RescueSettings()
        timeout = self._task.timeout(settings.timeout)
        for wanted in range(1, len(self._task.victims) + 1):
            steps = self.fewest_steps(wanted, settings.k) if timeout else None
            if steps is None or steps > settings.steps_in(timeout):
                return wanted - 1
        return len(self._task.victims)

    def fewest_steps(self, wanted: int, k: int) -> int | None:
        """The length of a shortest plan that saves any `wanted` victims in the timed domain, or None if none does."""
        if (wanted, k) not in self._steps:
            cost = self._solve(wanted, max(k, 1))
            # A rescue is at least one action, so at k = 0 those actions are taken off again.
            self._steps[wanted, k] = cost - wanted if cost is not None and k == 0 else cost
        return self._steps[wanted, k]

    def _solve(self, wanted: int, rescue_steps: int) -> int | None:
        sight, name = self._task.layout.sight, f"{self._task.name} with {wanted} saved"
        moves = [
            (direction, here, sight.cells[to])
            for here, onward in zip(sight.cells, sight.moves, strict=True)
            for to, direction in onward.items()
        ]
        problem = timed_rescue_problem(moves, self._task.start, list(self._task.victims.values()), rescue_steps, wanted)
        timed = ground_tasks(Source("the timed domain", timed_rescue_domain()), {name: Source(name, problem)})[name]
        if self._planner is None:
            planner = best_optimal_planner(timed, timeout=self._patience)
        else:
            planner = get_planner(self._planner, timeout=self._patience)
        if not planner.guarantees_optimal(timed):
            raise PlanfitError(f"{planner.name} does not promise shortest plans. Use an optimal one: pyperplan-opt.")
        plan = planner.solve(timed).plan
        return None if plan is None else len(plan)
