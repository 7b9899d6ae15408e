"""The one place that runs Fast Downward's translator, which has global options, prints, and exits on errors."""

import io
import itertools
import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, NamedTuple

from fast_downward.translate import build_model, instantiate, invariant_finder, normalize, options, pddl, pddl_to_prolog
from fast_downward.translate.pddl_parser import parsing_functions
from fast_downward.translate.pddl_parser.parse_error import ParseError

from planfit.errors import PlanfitError, TooLargeError, did_you_mean
from planfit.pddl import size
from planfit.pddl.ground_numbers import GroundNumbers
from planfit.pddl.lenient import StrictDomain
from planfit.pddl.numeric import ProblemNumbers, is_placeholder
from planfit.pddl.syntax import Source, as_written, head, walk

TABULATED = range(1_000, 5_000_000)
"""A comparison of fixed numbers with this many cases becomes static facts, which keeps the grounding small."""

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
    numbers: ProblemNumbers


class Instantiation(NamedTuple):
    atoms: set[Any]
    actions: list[Any]
    axioms: list[Any]
    goals: list[list[Any]]
    """For each problem, the literals of its goal."""
    exclusive_groups: list[list[Any]]


class _Carried(pddl.NegatedAtom):
    """Carries a placeholder through grounding. The translator ignores negative literals in what is reachable."""

    stands_for = pddl.Atom

    def instantiate(self, binding: dict[str, str], _init: Any, _fluent_facts: Any, result: list[Any]) -> None:
        result.append(self.stands_for(self.predicate, [binding.get(word, word) for word in self.args]))


class _CarriedNegation(_Carried):
    stands_for = pddl.NegatedAtom


@contextmanager
def _contained(source: Source, known_words: set[str]) -> Iterator[None]:
    with _LOCK, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        saved = options.options, build_model.Queue
        options.options = _OPTIONS
        try:
            yield
        except OverflowError:
            raise TooLargeError(
                f"{source.name}: grounding passes the limit of {size.MAX_GROUND_FACTS:,} facts, actions or effects. "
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
    return domain._replace(constants=[item for item in domain.constants if item.name in strict.constants])


def parse_problem(strict: StrictDomain, domain: Domain, source: Source) -> Problem:
    tree, numbers = strict.read_problem(source)
    constants = set(strict.constants)
    with _contained(source, strict.predicates | constants | set(tree[3][1::3])):
        context = parsing_functions.Context()
        predicates = domain.predicate_by_name | {
            node[0]: pddl.Predicate(node[0], [pddl.TypedObject(term, "object") for term in node[1:]])
            for node in walk(tree[-1])
            if is_placeholder(head(node))
        }
        parts = parsing_functions.parse_problem_pddl(context, tree, domain.type_by_name, predicates, constants)
        problem = Problem(*parts)._replace(numbers=numbers)
        derived = {axiom.name for axiom in domain.axioms}
        for fact in problem.init:
            if isinstance(fact, pddl.Atom) and fact.predicate in derived:
                message = f"'{fact.predicate}' is derived, so :init cannot set it. Remove it there."
                raise source.error(message, near=f"({fact.predicate}", after=":init")
    return problem


def instantiate_together(
    strict: StrictDomain, problems: list[Problem], numbers: GroundNumbers, source: Source
) -> Instantiation:
    """Ground problems that share objects and static facts, from the union of their initial states."""
    domain = parse_domain(strict)  # a fresh copy, as normalising rewrites it
    objects = domain.constants + problems[0].objects
    init = list(dict.fromkeys(fact for problem in problems for fact in problem.init if isinstance(fact, pddl.Atom)))
    init += [pddl.Atom("=", (item.name, item.name)) for item in objects]
    task = pddl.Task(
        *(domain.name, problems[0].name, domain.requirements, domain.types, objects, domain.predicates),
        *(domain.functions, init, pddl.Conjunction([]), domain.actions, domain.axioms, False),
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
        _prepare_numeric_effects(task)
        normalize.eliminate_universal_quantifiers(task)
        for place in normalize.all_conditions(task):
            place.set(_with_exists_apart(place.condition))
        normalize.normalize(task)
        if strict.numbers.formulas:
            _carry_placeholders(task, numbers, objects_by_type)
        program = pddl_to_prolog.translate(task)
        build_model.Queue = partial(size.BoundedQueue, program.rules)  # until `_contained` puts it back
        model = build_model.compute_model(program)
        per_action = {
            a: sum(_choices(e.parameters, objects_by_type) for e in a.effects if e.parameters) for a in task.actions
        }
        size.check_size(sum(per_action.get(atom.predicate, 0) for atom in model))
        _, atoms, actions, _, axioms, parameters = instantiate.instantiate(task, model)
        for action in task.actions:
            action.effects = [effect for effect in action.effects if not is_placeholder(effect.literal.predicate)]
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


def _prepare_numeric_effects(task: Any) -> None:
    """The translator repeats an effect for each witness of an `exists` in its condition, which a sum would count.

    An `or` round the condition makes it one derived atom instead.
    """
    for effect in (effect for action in task.actions for effect in action.effects):
        if is_placeholder(effect.literal.predicate) and effect.condition.has_existential_part():
            effect.condition = pddl.Disjunction([effect.condition])


def _carry_placeholders(task: Any, numbers: GroundNumbers, objects_by_type: dict[str, list[str]]) -> None:
    facts: dict[Any, None] = {}

    def carried(condition: Any, type_of: dict[str, str]) -> Any:
        if not isinstance(condition, pddl.Literal):
            return condition.change_parts([carried(part, type_of) for part in condition.parts])
        if not is_placeholder(condition.predicate) or isinstance(condition, _Carried):  # split actions share effects
            return condition
        choices = [objects_by_type[type_of[word]] if word in type_of else [word] for word in condition.args]
        if math.prod(map(len, choices)) in TABULATED:
            true = numbers.true_arguments(condition.predicate, choices)
            if true is not None and len(true) < size.MAX_GROUND_FACTS // 4:
                facts.update(dict.fromkeys(pddl.Atom(condition.predicate, arguments) for arguments in true))
                return condition
        return (_CarriedNegation if condition.negated else _Carried)(condition.predicate, condition.args)

    for place in normalize.all_conditions(task, goal=False):
        place.set(carried(place.condition, place.get_type_map()))
    task.init += facts
    for effect in (effect for action in task.actions for effect in action.effects):
        if is_placeholder(effect.literal.predicate):
            effect.literal = _CarriedNegation(effect.literal.predicate, effect.literal.args)


def _choices(variables: Any, objects_by_type: dict[str, list[str]]) -> int:
    return math.prod(len(objects_by_type[variable.type_name]) for variable in variables)


def _predicates(condition: Any) -> set[str]:
    if isinstance(condition, pddl.Literal):
        return {condition.predicate}
    return {name for part in condition.parts for name in _predicates(part)}


def _without_forall(condition: Any, objects_by_type: dict[str, list[str]]) -> Any:
    def literals(part: Any) -> int:
        copies = _choices(part.parameters, objects_by_type) if isinstance(part, pddl.UniversalCondition) else 1
        return copies * max(1, sum(map(literals, part.parts)))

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

    size.check_size(literals(condition))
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
