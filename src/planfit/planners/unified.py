"""The one module that imports unified-planning. It runs in worker processes only."""

import math
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from typing import Any

from unified_planning.engines import OptimalityGuarantee
from unified_planning.environment import get_environment
from unified_planning.model import (
    Fluent,
    InstantaneousAction,
    MinimizeActionCosts,
    MinimizeSequentialPlanLength,
    Object,
    Problem,
)
from unified_planning.plans import PlanKind

from planfit.pddl.task import Condition
from planfit.planners.encoding import Encoding
from planfit.planners.engines import Engine
from planfit.planners.messages import Answer, Job, Parameters

_environment = get_environment()
_environment.credits_stream = None

_MAX_UNUSED_ATOMS = 5_000


def engines() -> list[Engine]:
    """What each installed planner says of itself."""
    found = []
    for name in _environment.factory.engines:
        engine = _environment.factory.engine(name)
        # A name with brackets is a wrapper round another engine, for problems that are not classical.
        if engine.is_oneshot_planner() and "[" not in name and (kind := engine.supported_kind()).has_action_based():
            optimal = engine.satisfies(OptimalityGuarantee.SOLVED_OPTIMALLY)
            features = kind.has_actions_cost(), kind.has_negative_conditions(), kind.has_conditional_effects()
            found.append(Engine(name, optimal, *features))
    return found


def run(job: Job) -> Answer:
    engine = _engine(job.engine, job.parameters)
    template, atoms = _template(job.encoding, job.weights, engine.supported_kind().has_plan_length())
    for number, atom in enumerate(atoms):
        template.set_initial_value(atom, number in job.start)
    result = engine.solve(template)
    log = "\n".join([*(entry.message for entry in result.log_messages or []), f"status: {result.status.name}"])
    if result.plan is None:
        return Answer(None, result.status.name, log)
    steps = result.plan.convert_to(PlanKind.SEQUENTIAL_PLAN, template).actions
    return Answer(tuple(int(step.action.name.removeprefix("a")) for step in steps), result.status.name, log)


@cache
def _engine(name: str, parameters: Parameters) -> Any:
    return _environment.factory.OneshotPlanner(name=name, params=dict(parameters))


class _Problem(Problem):
    """Listing a problem's features takes longer than solving a small one, and they do not change with its start."""

    @cached_property
    def kind(self) -> Any:
        return super().kind


@lru_cache(maxsize=64)
def _template(encoding: Encoding, weights: tuple[int, ...] | None, counts_steps: bool) -> tuple[Any, list[Any]]:
    """The problem without its start, and its atoms. Names are numbers, which no engine can trip over."""
    problem = _Problem("task")
    atoms = _declare(problem, encoding.atoms)
    expressions = _environment.expression_manager

    def literals(condition: Condition) -> list[Any]:
        return [atoms[atom] for atom in condition.true] + [expressions.Not(atoms[atom]) for atom in condition.false]

    for number, operator in enumerate(encoding.operators):
        action = InstantaneousAction(f"a{number}")
        for literal in literals(operator.precondition):
            action.add_precondition(literal)
        for when, atom, adds in operator.effects:
            action.add_effect(atoms[atom], adds, expressions.And(literals(when)))
        problem.add_action(action)
    for literal in literals(encoding.goal):
        problem.add_goal(literal)
    if weights is not None:
        problem.add_quality_metric(MinimizeActionCosts(dict(zip(problem.actions, weights, strict=True))))
    elif counts_steps:
        problem.add_quality_metric(MinimizeSequentialPlanLength())
    return problem, atoms


def _declare(problem: Any, names: tuple[str, ...]) -> list[Any]:
    """Add these atoms to the problem, keeping their predicates and arguments.

    As bare propositions they would take Fast Downward's search for invariants from milliseconds to minutes.
    """
    words = [tuple(name.strip("()").split()) for name in names]
    # unified-planning lists every atom that the types allow, so a sparse predicate gets one argument of its own.
    types = _slot_types(words)
    allowed = {atom[0]: math.prod(len(types[atom[0], slot]) for slot in range(1, len(atom))) for atom in words}
    words = [
        (atom[0], name) if allowed[atom[0]] > len(names) + _MAX_UNUSED_ATOMS else atom
        for atom, name in zip(words, names, strict=True)
    ]
    types = _slot_types(words)
    objects: dict[str, Any] = {}
    kinds, fluents = {}, {}
    for number, members in enumerate(dict.fromkeys(types.values())):
        kinds[members] = _environment.type_manager.UserType(f"t{number}")
        for name in sorted(members):
            objects[name] = problem.add_object(Object(f"o{len(objects)}", kinds[members]))
    for number, (predicate, length) in enumerate({atom[0]: len(atom) for atom in words}.items()):
        signature = {f"x{slot}": kinds[types[predicate, slot]] for slot in range(1, length)}
        fluents[predicate] = problem.add_fluent(Fluent(f"p{number}", **signature), default_initial_value=False)
    return [fluents[predicate](*(objects[name] for name in arguments)) for predicate, *arguments in words]


def _slot_types(atoms: list[tuple[str, ...]]) -> dict[tuple[str, int], frozenset[str]]:
    """For each argument slot of each predicate, the smallest flat type that holds its objects."""
    used = defaultdict(set)
    for predicate, *arguments in atoms:
        for slot, name in enumerate(arguments, start=1):
            used[predicate, slot].add(name)
    types: list[frozenset[str]] = []
    for names in used.values():
        merged = frozenset(names).union(*(kind for kind in types if kind & names))
        types = [kind for kind in types if not kind & names] + [merged]
    return {slot: next(kind for kind in types if kind & names) for slot, names in used.items()}
