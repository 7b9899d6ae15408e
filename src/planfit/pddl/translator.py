"""The one place that runs Fast Downward's translator, which has global options, prints, and exits on errors."""

import io
import itertools
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NamedTuple

from fast_downward.translate import build_model, instantiate, invariant_finder, normalize, options, pddl
from fast_downward.translate.pddl_parser import parsing_functions
from fast_downward.translate.pddl_parser.parse_error import ParseError

from planfit.errors import PlanfitError, TooLargeError, did_you_mean
from planfit.pddl.lenient import StrictDomain
from planfit.pddl.syntax import Source, spell, walk

MAX_GROUND_FACTS = 1_000_000

_OPTIONS = options.parse_args(
    [
        "domain",
        "problem",
        "--keep-no-ops",  # a useless action is still an option that a person can take
        "--condition-normalization-strategy=axiomatize_disjunctions",  # the default can blow up exponentially
        "--invariant-generation-max-candidates=1000",
        "--invariant-generation-max-time=5",
    ]
)
_LOCK = threading.RLock()


class Domain(NamedTuple):
    name: str
    requirements: Any
    types: list[Any]
    type_by_name: dict[str, Any]
    constants: list[Any]
    predicates: list[Any]
    predicate_by_name: dict[str, Any]
    functions: list[Any]
    actions: list[Any]
    axioms: list[Any]


class Problem(NamedTuple):
    name: str
    domain_name: str
    requirements: Any
    objects: list[Any]
    init: list[Any]
    goal: Any
    has_metric: bool


class Instantiation(NamedTuple):
    atoms: set[Any]
    actions: list[Any]
    axioms: list[Any]
    goals: list[list[Any]]
    """For each problem, the literals of its goal."""
    exclusive_groups: list[list[Any]]


class _BoundedQueue(build_model.Queue):
    def pop(self) -> Any:
        if len(self.queue) > MAX_GROUND_FACTS:
            raise OverflowError
        return super().pop()


@contextmanager
def _contained(source: Source, known_words: set[str]) -> Iterator[None]:
    with _LOCK, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        saved = options.options, build_model.Queue
        options.options, build_model.Queue = _OPTIONS, _BoundedQueue
        try:
            yield
        except OverflowError:
            raise TooLargeError(
                f"{source.name}: grounding passes the limit of {MAX_GROUND_FACTS:,} facts and actions. "
                "Use fewer objects, or split actions that have many parameters."
            ) from None
        except (ParseError, SystemExit) as error:
            raise _explained(source, str(error), known_words) from None
        except (AssertionError, AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            # The parser trips over some malformed lists instead of reporting them.
            raise source.error(f"a formula is malformed ({error}). Check its parentheses.") from error
        finally:
            options.options, build_model.Queue = saved


def _explained(source: Source, message: str, known_words: set[str]) -> PlanfitError:
    lines = [line.strip() for line in message.splitlines() if not re.match(r"\s*(->)?Parsing|\s*$", line)]
    got = next((line.removeprefix("Got: ") for line in lines if line.startswith("Got: ")), "")
    cause = " ".join(line for line in lines if not line.startswith("Got: ")).rstrip(".")
    cause = cause.replace("Expected logical operator or predicate name", "Undefined predicate")
    cure = (did_you_mean(got, known_words) or " Declare it, or correct it.") if cause.startswith("Undefined") else ""
    action = re.search(r"Parsing action '(.*)'", message)
    section = ":goal" if "Parsing goal" in message else ":init" if "init block" in message else ""
    text = f"{cause}: '{got[:80]}'.{cure}" if got else f"{cause}."
    return source.error(text, near=got, after=f":action {action[1]}" if action else section)


def parse_domain(strict: StrictDomain) -> Domain:
    with _contained(strict.source, strict.predicates | set(strict.constants)):
        return Domain(*parsing_functions.parse_domain_pddl(parsing_functions.Context(), strict.tree))


def parse_problem(strict: StrictDomain, domain: Domain, source: Source) -> Problem:
    tree = strict.problem_tree(source)
    constants = set(strict.constants)
    with _contained(source, strict.predicates | constants | set(tree[3][1::3])):
        context = parsing_functions.Context()
        return Problem(
            *parsing_functions.parse_problem_pddl(
                context, tree, domain.type_by_name, domain.predicate_by_name, constants
            )
        )


def instantiate_together(strict: StrictDomain, problems: list[Problem], source: Source) -> Instantiation:
    """Ground problems that share objects and static facts, from the union of their initial states."""
    domain = parse_domain(strict)  # a fresh copy, as normalising rewrites it
    _check_cost_functions(strict, domain)
    objects = domain.constants + problems[0].objects
    init = list(dict.fromkeys(fact for problem in problems for fact in problem.init if isinstance(fact, pddl.Atom)))
    init += [fact for fact in problems[0].init if isinstance(fact, pddl.Assign)]
    init += [pddl.Atom("=", (item.name, item.name)) for item in objects]
    if not problems[0].has_metric:
        for action in domain.actions:
            action.cost = None  # else an action whose unused cost has no value would vanish
    task = pddl.Task(
        *(domain.name, problems[0].name, domain.requirements, domain.types, objects, domain.predicates),
        *(domain.functions, init, pddl.Conjunction([]), domain.actions, domain.axioms, problems[0].has_metric),
    )
    with _contained(source, set()):
        objects_by_type = instantiate.get_objects_by_type(objects, domain.types)
        derived = {axiom.name for axiom in task.axioms}
        for axiom in task.axioms:
            # The translator's double negation for `forall` would make legal recursion look unstratified.
            if axiom.condition.has_universal_part() and _predicates(axiom.condition) & derived:
                axiom.condition = _without_forall(axiom.condition, objects_by_type)
                axiom.uniquify_variables()
        literal_of: dict[Any, Any] = {}
        goals = [_goal_literals(task, problem.goal, objects_by_type, literal_of) for problem in problems]
        normalize.normalize(task)
        _, atoms, actions, _, axioms, parameters = instantiate.explore(task)
        groups = _exclusive_groups(task, atoms, parameters) if len(atoms) > 63 else []  # fewer fit one word anyway
    return Instantiation(atoms, actions, axioms, goals, groups)


def _check_cost_functions(strict: StrictDomain, domain: Domain) -> None:
    """A misspelt cost function would silently remove its action."""
    declared = {function.name for function in domain.functions}
    for node in walk(strict.tree):
        if node[:2] == ["increase", ["total-cost"]] and isinstance(node[-1], list) and node[-1][0] not in declared:
            name = spell(node[-1][0])
            cure = did_you_mean(name, declared) or " Declare it under (:functions ...)."
            raise strict.source.error(f"unknown function '{name}'.{cure}", near=name)


def _predicates(condition: Any) -> set[str]:
    if isinstance(condition, pddl.Literal):
        return {condition.predicate}
    return {name for part in condition.parts for name in _predicates(part)}


def _without_forall(condition: Any, objects_by_type: dict[str, list[str]]) -> Any:
    def expand(part: Any, binding: dict[str, str]) -> Any:
        if isinstance(part, pddl.Literal):
            return part.rename_variables(binding)
        if not isinstance(part, pddl.UniversalCondition):
            return part.change_parts([expand(inner, binding) for inner in part.parts])
        names = [parameter.name for parameter in part.parameters]
        choices = itertools.product(*(objects_by_type[parameter.type_name] for parameter in part.parameters))
        return pddl.Conjunction([expand(part.parts[0], binding | dict(zip(names, c, strict=True))) for c in choices])

    return expand(condition, {}).simplified()


def _goal_literals(task: Any, goal: Any, objects_by_type: dict[str, list[str]], literal_of: dict) -> list[Any]:
    """One literal per conjunct, so that unmet goals can be counted. A complex conjunct becomes a derived atom."""
    goal = _without_forall(goal, objects_by_type)
    if isinstance(goal, pddl.Truth):
        return []
    conjuncts = goal.parts if isinstance(goal, pddl.Conjunction) else [goal]
    for part in conjuncts:
        if part not in literal_of:
            plain = isinstance(part, pddl.Literal) and part.predicate != "="
            literal_of[part] = part if plain else pddl.Atom(task.add_axiom([], part).name, [])
    return [literal_of[part] for part in conjuncts]


def _exclusive_groups(task: Any, atoms: set[Any], action_parameters: Any) -> list[list[Any]]:
    """Sets of atoms whose number of true members no action can raise."""
    groups = defaultdict(list)
    for number, invariant in enumerate(invariant_finder.find_invariants(task, action_parameters)):
        for atom in atoms:
            if atom.predicate in invariant.predicates:
                groups[number, tuple(sorted(invariant.get_parameters(atom).items()))].append(atom)
    return list(groups.values())
