"""The one place that runs Fast Downward's translator, which has global options, prints, and exits on errors."""

import io
import itertools
import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NamedTuple

from fast_downward.translate import build_model, instantiate, invariant_finder, normalize, options, pddl, pddl_to_prolog
from fast_downward.translate.pddl_parser import parsing_functions
from fast_downward.translate.pddl_parser.parse_error import ParseError

from planfit.errors import PlanfitError, TooLargeError, did_you_mean
from planfit.pddl.formulas import as_written
from planfit.pddl.lenient import StrictDomain
from planfit.pddl.syntax import Source, spell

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
_CONNECTIVES = ("and", "or", "not", "imply", "exists", "forall", "when")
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
    def push(self, predicate: Any, arguments: Any) -> None:
        _check_size(len(self.queue))
        super().push(predicate, arguments)


def _check_size(count: int) -> None:
    if count > MAX_GROUND_FACTS:
        raise OverflowError


@contextmanager
def _contained(source: Source, known_words: set[str]) -> Iterator[None]:
    with _LOCK, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        saved = options.options, build_model.Queue
        options.options, build_model.Queue = _OPTIONS, _BoundedQueue
        try:
            yield
        except OverflowError:
            raise TooLargeError(
                f"{source.name}: grounding passes the limit of {MAX_GROUND_FACTS:,} facts, actions or effects. "
                "Use fewer objects, or split actions and quantifiers that have many variables."
            ) from None
        except (ParseError, SystemExit) as error:
            raise _explained(source, as_written(str(error)), known_words) from None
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
    if cause == "Undefined predicate" and got in _CONNECTIVES:
        cause, cure = "Misplaced keyword", " Effects take literals, and, forall and when; :init takes atoms alone."
    action = re.search(r"Parsing action '(.*)'", message)
    section = ":goal" if "Parsing goal" in message else ":init" if "init block" in message else ""
    text = f"{cause}: '{got[:80]}'.{cure}" if got else f"{cause}."
    return source.error(
        text,
        near=f"({got}" if cause == "Undefined predicate" else got,
        after=f":action {action[1]}" if action else section,
    )


def parse_domain(strict: StrictDomain) -> Domain:
    with _contained(strict.source, strict.predicates | set(strict.constants)):
        domain = Domain(*parsing_functions.parse_domain_pddl(parsing_functions.Context(), strict.tree))
        _check_derived(strict.source, domain)
        for action in domain.actions:
            if action.cost and isinstance(action.cost.expression, pddl.PrimitiveNumericExpression):
                terms = {item.name for item in action.parameters + domain.constants}
                _check_cost_term(strict.source, domain, action.cost.expression, terms, f":action {action.name}")
    return domain


def parse_problem(strict: StrictDomain, domain: Domain, source: Source) -> Problem:
    tree = strict.problem_tree(source)
    constants = set(strict.constants)
    with _contained(source, strict.predicates | constants | set(tree[3][1::3])):
        context = parsing_functions.Context()
        problem = Problem(
            *parsing_functions.parse_problem_pddl(
                context, tree, domain.type_by_name, domain.predicate_by_name, constants
            )
        )
        terms = constants | {item.name for item in problem.objects}
        derived = {axiom.name for axiom in domain.axioms}
        for fact in problem.init:
            if isinstance(fact, pddl.Atom) and fact.predicate in derived:
                message = f"'{fact.predicate}' is derived, so :init cannot set it. Remove it there."
                raise source.error(message, near=f"({fact.predicate}", after=":init")
            if isinstance(fact, pddl.Assign) and fact.fluent.symbol != "total-cost":
                _check_cost_term(source, domain, fact.fluent, terms, ":init")
    return problem


def instantiate_together(strict: StrictDomain, problems: list[Problem], source: Source) -> Instantiation:
    """Ground problems that share objects and static facts, from the union of their initial states."""
    domain = parse_domain(strict)  # a fresh copy, as normalising rewrites it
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
        normalize.eliminate_universal_quantifiers(task)
        for place in normalize.all_conditions(task):
            place.set(_with_exists_apart(place.condition))
        normalize.normalize(task)
        model = build_model.compute_model(pddl_to_prolog.translate(task))
        per_action = {
            a: sum(_choices(e.parameters, objects_by_type) for e in a.effects if e.parameters) for a in task.actions
        }
        _check_size(sum(per_action.get(atom.predicate, 0) for atom in model))
        _, atoms, actions, _, axioms, parameters = instantiate.instantiate(task, model)
        groups = _exclusive_groups(task, atoms, parameters) if len(atoms) > 63 else []  # fewer fit one word anyway
    return Instantiation(atoms, actions, axioms, goals, groups)


def _check_derived(source: Source, domain: Domain) -> None:
    for axiom in domain.axioms:
        declared = domain.predicate_by_name.get(axiom.name)
        if declared and len(declared.arguments) != len(axiom.parameters):
            message = f"'{axiom.name}' is declared with {len(declared.arguments)} arguments. Give its rule as many."
            raise source.error(message, near=f":derived ({axiom.name}")
    unchangeable = {"="} | {axiom.name for axiom in domain.axioms}
    for action in domain.actions:
        for name in sorted(unchangeable.intersection(effect.literal.predicate for effect in action.effects)):
            message = f"'{name}' is derived or built in, so the effect of '{action.name}' cannot change it. Remove it."
            raise source.error(message, near=f":action {action.name}")


def _check_cost_term(source: Source, domain: Domain, term: Any, known: set[str], place: str) -> None:
    """An action whose cost has no value is not legal, so a misspelling here would silently remove it."""
    arity = {function.name: len(function.arguments) for function in domain.functions}
    name, written = spell(term.symbol), spell([term.symbol, *term.args])
    if name not in arity:
        cause = f"unknown function '{name}'.{did_you_mean(name, arity) or ' Declare it under (:functions ...).'}"
    elif len(term.args) != arity[name]:
        cause = f"in {written}, '{name}' takes {arity[name]} arguments. Match its declaration."
    elif unknown := [word for word in map(spell, term.args) if word not in known]:
        cause = f"in {written}, '{unknown[0]}' is not declared.{did_you_mean(unknown[0], known) or ' Correct it.'}"
    else:
        return
    raise source.error(cause, near=written, after=place)


def _choices(variables: Any, objects_by_type: dict[str, list[str]]) -> int:
    return math.prod(len(objects_by_type[variable.type_name]) for variable in variables)


def _predicates(condition: Any) -> set[str]:
    if isinstance(condition, pddl.Literal):
        return {condition.predicate}
    return {name for part in condition.parts for name in _predicates(part)}


def _without_forall(condition: Any, objects_by_type: dict[str, list[str]]) -> Any:
    def size(part: Any) -> int:
        copies = _choices(part.parameters, objects_by_type) if isinstance(part, pddl.UniversalCondition) else 1
        return copies * max(1, sum(map(size, part.parts)))

    def expand(part: Any, binding: dict[str, str]) -> Any:
        if isinstance(part, pddl.Literal):
            return part.rename_variables(binding)
        if isinstance(part, pddl.ExistentialCondition) and not _choices(part.parameters, objects_by_type):
            return pddl.Falsity()  # simplifying would drop the quantifier if its body became constant
        if not isinstance(part, pddl.UniversalCondition):
            return part.change_parts([expand(inner, binding) for inner in part.parts])
        names = [parameter.name for parameter in part.parameters]
        choices = itertools.product(*(objects_by_type[parameter.type_name] for parameter in part.parameters))
        return pddl.Conjunction([expand(part.parts[0], binding | dict(zip(names, c, strict=True))) for c in choices])

    _check_size(size(condition))
    return expand(condition, {}).simplified()


def _with_exists_apart(condition: Any) -> Any:
    """The translator grounds `exists` side by side as one product. An `or` round each gives it a rule of its own."""
    parts = [_with_exists_apart(part) for part in condition.parts]
    if isinstance(condition, pddl.Conjunction) and sum(part.has_existential_part() for part in parts) > 1:
        parts = [pddl.Disjunction([part]) if isinstance(part, pddl.ExistentialCondition) else part for part in parts]
    return condition.change_parts(parts)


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
    """Sets of atoms whose number of true members, the translator believes, no action can raise."""
    groups = defaultdict(list)
    for number, invariant in enumerate(invariant_finder.find_invariants(task, action_parameters)):
        for atom in atoms:
            if atom.predicate in invariant.predicates:
                groups[number, tuple(sorted(invariant.get_parameters(atom).items()))].append(atom)
    return list(groups.values())
