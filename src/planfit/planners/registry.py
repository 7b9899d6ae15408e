"""Planners by name."""

from typing import NamedTuple

from planfit.errors import PlanfitError, UnavailableError, did_you_mean, how_to_install
from planfit.pddl.task import Task
from planfit.planners.builtin import BUILTIN, BuiltinPlanner
from planfit.planners.engines import KNOWN, Engine
from planfit.planners.external import ExternalPlanner
from planfit.planners.interface import Planner, Solution
from planfit.planners.pool import installed_engines
from planfit.progress import as_shown
from planfit.search.graph_cache import GraphCache
from planfit.search.limits import DEFAULT_LIMITS, TIMEOUT, Limits


class PlannerInfo(NamedTuple):
    name: str
    installed: bool
    guarantees: str
    takes: str


def solve(task: Task, planner: str = BUILTIN, timeout: float = TIMEOUT, limits: Limits = DEFAULT_LIMITS) -> Solution:
    """Plan from a task's start.

    Args:
        task: From `load_task`.
        planner: A name from `installed_planners`.
        timeout: The seconds that an off-the-shelf planner may take.
        limits: The bounds on the built-in planner's search.

    Returns:
        The plan and its cost, and whether it is sure to be optimal.
    """
    return get_planner(planner, timeout=timeout, graphs=GraphCache(limits)).solve(task)


def get_planner(name: str, *, timeout: float = TIMEOUT, workers: int = 1, graphs: GraphCache | None = None) -> Planner:
    """A planner to use for many tasks.

    An engine gets the grounded task, rewritten to suit it. Negative conditions become complementary atoms for
    pyperplan. Disjunctions, quantifiers and derived predicates become a copy of the action for each case, as do
    conditional effects for pyperplan and `fast-downward-opt`. Recursion is refused, and so are over 5,000 cases of one
    condition or action, or 20,000 added copies in all. Action costs are hidden from pyperplan, whose plans are then not
    called optimal.

    With unequal costs an optimal engine runs twice, to find the fewest steps at the least cost. Fast Downward holds a
    path's cost in 30 bits, so optimality is promised only if the costs are safe for a plan of 100 steps: after dividing
    by their common factor, up to about 8,800 in a task of 500 atoms. If a longer plan makes them unsafe, that is an
    error.

    Every plan is replayed by planfit's own rules, which give its cost. Answers are cached by goal and state, and do not
    depend on the number of workers. Engines run in reused processes, each with a temporary folder. The first timeout,
    which leaves out a worker's start-up, kills the running engines and raises `PlannerTimeoutError`. `builtin` has no
    timeout.

    Args:
        name: `builtin`, or an engine of unified-planning.
        timeout: The seconds that an engine may take for one plan.
        workers: How many of an engine's processes run at once.
        graphs: State graphs for `builtin` to read its plans from.

    Returns:
        An object whose `solve(task)` gives a `Solution`. It also has `guarantees_optimal(task)`, and
        `solve_from([(task, state)])` for any states, each as the numbers of its true basic atoms.
    """
    _check(timeout, workers)
    if name == BUILTIN:
        return BuiltinPlanner(graphs or GraphCache())
    engines = KNOWN if name in KNOWN else _all_engines()
    if name not in engines:
        raise PlanfitError(
            f"There is no planner '{name}'.{did_you_mean(name, [BUILTIN, *engines])} `planfit planners` lists them; "
            "any other engine of unified-planning joins the list once its package is installed."
        )
    if not engines[name].installed:
        raise UnavailableError(f"The planner {name} is not installed. {how_to_install('planners')}")
    return ExternalPlanner(engines[name], timeout, workers)


def best_optimal_planner(task: Task, *, timeout: float = TIMEOUT, workers: int = 1) -> Planner:
    """The strongest installed off-the-shelf planner that guarantees optimal plans for this task."""
    _check(timeout, workers)
    planners = {engine: ExternalPlanner(engine, timeout, workers) for engine in KNOWN.values() if engine.optimal}
    for engine, planner in planners.items():
        if engine.installed and planner.guarantees_optimal(task):
            return planner
    for planner in planners.values():
        if planner.guarantees_optimal(task):
            raise UnavailableError(
                f"No installed planner guarantees optimal plans for {task.name}, but {planner.name} does. "
                f"{how_to_install('planners')}"
            )
    feature = min(planner.unsupported_feature(task) for planner in planners.values()) or "action costs this large"
    raise UnavailableError(
        f"No off-the-shelf planner guarantees optimal plans for {task.name}, which has {feature}. "
        "Use `planner='builtin'`, with a higher `max_states` and `max_memory_mb` if it needs them."
    )


def installed_planners() -> list[PlannerInfo]:
    """The planners that planfit knows, installed or not, and any other that unified-planning finds.

    Returns:
        For each, its name, whether it is installed, and what it guarantees.
    """
    rows = [
        PlannerInfo(
            BUILTIN, True, "optimal", as_shown("all that planfit reads, within `max_states` and `max_memory_mb`")
        )
    ]
    for engine in _all_engines().values():
        guarantees = "a valid plan" if not engine.optimal else "optimal" if engine.costs else "optimal for equal costs"
        takes = "no numeric fluents or recursive derived predicates"
        takes += "" if engine.conditional_effects else "; few conditional effects"
        rows.append(PlannerInfo(engine.name, engine.installed, guarantees, takes))
    return rows


def _all_engines() -> dict[str, Engine]:
    return KNOWN | {engine.name: engine for engine in installed_engines() if engine.name not in KNOWN}


def _check(timeout: float, workers: int) -> None:
    if not timeout > 0:
        raise PlanfitError(f"`timeout` is {timeout:g}. Give a number of seconds above 0.")
    if workers < 1:
        raise PlanfitError(f"`workers` is {workers}. Give 1 or more.")
