"""The most victims that an all-knowing agent can save, from an off-the-shelf optimal planner."""

from planfit.errors import PlanfitError
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.planners.registry import TIMEOUT, best_optimal_planner, get_planner
from planfit.puzzles.rescue_pddl import timed_rescue_domain, timed_rescue_problem
from planfit.rescue.settings import RescueSettings
from planfit.rescue.world import RescueTask


class RescueBaseline:
    """The best that can be done in a maze by someone who knows where the victims are.

    Args:
        task: The maze.
        planner: By default the strongest optimal one installed.
        patience: The seconds that the planner gets for each plan.
    """

    def __init__(self, task: RescueTask, planner: str | None = None, patience: float = TIMEOUT) -> None:
        self._task, self._planner, self._patience = task, planner, patience
        self._steps: dict[tuple[int, int], int | None] = {}

    def most_saved(self, settings: RescueSettings | None = None) -> int:
        """Find how many victims can be saved in time.

        Args:
            settings: Gives the timeout, the time of a step and the steps of a rescue.

        Returns:
            The number of victims.
        """
        settings = settings or RescueSettings()
        timeout = self._task.timeout(settings.timeout)
        for wanted in range(1, len(self._task.victims) + 1):
            steps = self.fewest_steps(wanted, settings.k) if timeout else None
            if steps is None or steps > settings.steps_in(timeout):
                return wanted - 1
        return len(self._task.victims)

    def fewest_steps(self, wanted: int, k: int) -> int | None:
        """Find a shortest plan in the timed domain.

        Args:
            wanted: How many victims it must save, whichever they are.
            k: The steps that picking up a victim takes.

        Returns:
            The plan's length, or None if there is no such plan.
        """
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
        problem = timed_rescue_problem(moves, self._task.start, list(self._task.victims), rescue_steps, wanted)
        timed = ground_tasks(Source("the timed domain", timed_rescue_domain()), {name: Source(name, problem)})[name]
        if self._planner is None:
            planner = best_optimal_planner(timed, timeout=self._patience)
        else:
            planner = get_planner(self._planner, timeout=self._patience)
        if not planner.guarantees_optimal(timed):
            raise PlanfitError(f"{planner.name} does not promise shortest plans. Use an optimal one: pyperplan-opt.")
        plan = planner.solve(timed).plan
        return None if plan is None else len(plan)
