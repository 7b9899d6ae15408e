"""An engine of unified-planning as a planner."""

import itertools
import re
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import NamedTuple

from planfit.errors import TooLargeError, UnavailableError, how_to_install
from planfit.pddl.task import Condition, Grounding, Task
from planfit.planners import costs
from planfit.planners.encoding import FINISH, Encoding, UnsupportedError, encode
from planfit.planners.engines import KNOWN, Engine
from planfit.planners.interface import Plan, Planner, PlannerTimeoutError, Query
from planfit.planners.messages import Answer, Job, Parameters
from planfit.planners.pool import Worker, map_on_workers
from planfit.search.graph import StateGraph
from planfit.search.limits import Limits

_SMALL_SPACE = Limits(max_states=20_000)

_REASONS = {
    "MEMOUT": "it ran out of memory",
    "TIMEOUT": "it reached a time limit of its own",
    "UNSOLVABLE_INCOMPLETELY": "it gave up",
    "UNSUPPORTED_PROBLEM": "it does not take this problem",
}


class _Setup(NamedTuple):
    """How the engine is run for one grounding and goal."""

    encoding: Encoding
    costs: tuple[int, ...] | None
    """The cost of each action, or None if the engine is to count steps."""
    optimal: bool


class ExternalPlanner(Planner):
    def __init__(self, engine: Engine, timeout: float, workers: int) -> None:
        super().__init__(engine.name)
        self._engine, self._timeout, self._workers = engine, timeout, workers
        self._setups: dict[tuple[Grounding, Condition], _Setup | UnsupportedError] = {}
        self._parameters: dict[Grounding, Parameters] = {}

    def guarantees_optimal(self, task: Task) -> bool:
        setup = self._setup(task)
        return isinstance(setup, _Setup) and setup.optimal

    def unsupported_feature(self, task: Task) -> str:
        """What keeps the engine from taking this task, or nothing."""
        setup = self._setup(task)
        return "" if isinstance(setup, _Setup) else str(setup)

    def _search(self, queries: Sequence[Query]) -> Generator[Plan | None]:
        for task, _ in queries:
            if feature := self.unsupported_feature(task):
                raise UnavailableError(f"{self.name} cannot take {task.name}, which has {feature}. {_advice(task)}")
            if task.grounding not in self._parameters:
                self._parameters[task.grounding] = _parameters(task, self._engine)
        return map_on_workers(self._plan, queries, self._workers)

    def _setup(self, task: Task) -> _Setup | UnsupportedError:
        key = task.grounding, task.goal
        if key not in self._setups:
            try:
                self._setups[key] = _prepare(task, self._engine)
            except UnsupportedError as error:
                self._setups[key] = error
        return self._setups[key]

    def _plan(self, worker: Worker, query: Query) -> Plan | None:
        task, state = query
        setup = self._setup(task)
        assert isinstance(setup, _Setup)
        encoding, start = setup.encoding, setup.encoding.start(state)
        # Engines stumble over problems in which there is nothing to do.
        if start.issuperset(encoding.goal.true) and start.isdisjoint(encoding.goal.false):
            return ()
        if not encoding.operators:
            return None
        deadline = time.monotonic() + self._timeout

        def search(prices: tuple[int, ...] | None) -> list[int] | None:
            weights = prices and tuple(1 if op.action == FINISH else prices[op.action] for op in encoding.operators)
            try:
                job = Job(self.name, self._parameters[task.grounding], encoding, weights, start)
                answer = worker.run(job, deadline - time.monotonic())
            except TimeoutError:
                raise PlannerTimeoutError(
                    f"{self.name} found no plan for {task.name} within {self._timeout:g} s. "
                    "Raise `timeout`, or choose another planner with `planner`."
                ) from None
            return self._actions(task, encoding, answer)

        actions = search(setup.costs)
        if actions and setup.optimal and setup.costs:
            weights = costs.tie_breaking(setup.costs, len(actions))
            if not costs.safe(weights, len(actions), len(encoding.atoms)):
                raise UnavailableError(
                    f"The costs of {task.name} are too large for {self.name} on a plan of {len(actions):,} steps. "
                    "Scale the costs down, or use `planner='builtin'`."
                )
            actions = search(weights)
        return None if actions is None else tuple(task.grounding.actions[action] for action in actions)

    def _actions(self, task: Task, encoding: Encoding, answer: Answer) -> list[int] | None:
        # A plan that comes with any other status is the best so far of a search that was cut short.
        finished = answer.status.startswith("SOLVED") or not self._engine.optimal
        if answer.operators is not None and finished:
            actions = (encoding.operators[number].action for number in answer.operators)
            return list(itertools.takewhile(lambda action: action != FINISH, actions))
        if answer.operators is None and re.search(self._engine.no_plan, answer.log, re.MULTILINE):
            return None
        reason = _REASONS.get(answer.status) or "it failed: " + " ".join(answer.log.split())[-200:]
        raise UnavailableError(
            f"{self.name} neither solved {task.name} nor proved that there is no plan; {reason}. "
            "Choose another planner with `planner`."
        )


def _prepare(task: Task, engine: Engine) -> _Setup:
    encoding = encode(task, engine)
    prices, optimal = costs.reduced_costs(task.grounding), engine.optimal
    if prices:
        size = costs.PROMISED_STEPS, len(encoding.atoms)
        optimal = optimal and engine.costs and costs.safe(costs.tie_breaking(prices, costs.PROMISED_STEPS), *size)
        prices = prices if engine.costs and costs.safe(prices, *size) else None
    return _Setup(encoding, prices, optimal)


def _parameters(task: Task, engine: Engine) -> Parameters:
    if engine.module == "up_symk":
        # Its default, a search from both ends, changes direction by the clock, so its plans differ from run to run.
        return (("symk_search_config", "sym_fw()"),)
    if engine.name == "pyperplan-opt":
        # In Python, LM-cut takes hundreds of times as long as expanding a state, which a small space never repays.
        with suppress(TooLargeError):
            StateGraph.of(task, _SMALL_SPACE)
            return (("search", "bfs"),)
    return ()


def _advice(task: Task) -> str:
    """Name a planner that takes the task."""
    able = KNOWN["symk-opt"]  # no engine takes more
    try:
        encode(task, able)
    except UnsupportedError:
        return "Use `planner='builtin'`."
    return f"Use `planner='builtin'` or `planner='{able.name}'`." + (
        "" if able.installed else f" {how_to_install('planners')}"
    )
