"""From PDDL files to grounded tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from fast_downward.translate import pddl
from fast_downward.translate.sccs import get_sccs_adjacency_list

from planfit.files import PathLike
from planfit.pddl import translator
from planfit.pddl.exclusive import proven_groups
from planfit.pddl.lenient import StrictDomain
from planfit.pddl.syntax import Source
from planfit.pddl.task import Condition, Effect, Grounding, Operator, Rule, Task, ground_name
from planfit.progress import note

MAX_COST = 1_000_000


def load_task(domain: PathLike, problem: PathLike) -> Task:
    """Read and ground one problem."""
    return ground_tasks(Source.read(domain), {str(problem): Source.read(problem)})[str(problem)]


def ground_tasks(domain: Source, problems: Mapping[str, Source]) -> dict[str, Task]:
    """Ground each named problem. Those with the same objects and static facts share one grounding."""
    strict = StrictDomain(domain)
    parsed_domain = translator.parse_domain(strict)
    parsed = {name: translator.parse_problem(strict, parsed_domain, source) for name, source in problems.items()}
    if strict.has_costs and (plain := [name for name, problem in parsed.items() if not problem.has_metric]):
        note(
            f"{problems[plain[0]].name} has no (:metric minimize (total-cost)), so the domain's action costs are "
            "unused and every action costs 1."
        )
    changing = {effect.literal.predicate for action in parsed_domain.actions for effect in action.effects}
    families: dict[tuple, list[str]] = defaultdict(list)
    for name, problem in parsed.items():
        _check_argument_types(parsed_domain, problem, problems[name])
        static = frozenset(_words(fact) for fact in problem.init if getattr(fact, "predicate", None) not in changing)
        objects = frozenset((item.name, item.type_name) for item in problem.objects)
        families[objects, static, problem.has_metric].append(name)
    tasks: dict[str, Task] = {}
    for (objects, static, _), names in families.items():
        members = {name: parsed[name] for name in names}
        found = translator.instantiate_together(strict, list(members.values()), problems[names[0]])
        tasks |= _number(domain, found, members, static, _interchangeable(objects, static))
    return {name: tasks[name] for name in problems}


def _words(fact: Any) -> tuple[str, ...]:
    if isinstance(fact, pddl.Assign):
        return ("=", fact.fluent.symbol, *fact.fluent.args, str(fact.expression.value))
    return (fact.predicate, *fact.args)


def _name(fact: Any) -> str:
    return f"({' '.join(_words(fact))})"


def _check_argument_types(domain: translator.Domain, problem: translator.Problem, source: Source) -> None:
    """Swapped arguments parse, but give a task in which nothing can be done."""
    type_of = {item.name: item.type_name for item in domain.constants + problem.objects}
    for fact in [*problem.init, problem.goal, *problem.goal.parts]:
        if not isinstance(fact, pddl.Literal):
            continue
        for name, slot in zip(fact.args, domain.predicate_by_name[fact.predicate].arguments, strict=True):
            kind = type_of.get(name)  # None for a quantified variable
            if kind and slot.type_name not in (kind, *domain.type_by_name[kind].supertype_names):
                raise source.error(
                    f"in {_name(fact)}, '{name}' has type {kind}, but '{fact.predicate}' takes {slot.type_name} "
                    "there. Check the order of the arguments and the object's type.",
                    near=_name(fact),
                )


def _interchangeable(objects: Iterable[tuple[str, str]], static: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Objects of one type whose static facts are the same but for their own name."""
    facts_of = defaultdict(set)
    for predicate, *arguments in static:
        for name in arguments:
            facts_of[name].add((predicate, *("?" if word == name else word for word in arguments)))
    classes = defaultdict(list)
    for name, kind in sorted(objects):
        classes[kind, frozenset(facts_of[name])].append(name)
    return [tuple(names) for names in classes.values() if len(names) > 1]


def _number(
    domain: Source,
    found: translator.Instantiation,
    problems: dict[str, translator.Problem],
    static: Iterable[tuple[str, ...]],
    interchangeable: list[tuple[str, ...]],
) -> dict[str, Task]:
    derived = {axiom.effect for axiom in found.axioms}
    # A goal atom that is static or out of reach still counts as met or unmet.
    basic = (found.atoms | {literal.positive() for goal in found.goals for literal in goal}) - derived
    atoms = sorted(basic, key=_words) + sorted(derived, key=_words)
    index = {atom: number for number, atom in enumerate(atoms)}

    def condition(literals: list[Any]) -> Condition:
        true = {index[literal] for literal in literals if not literal.negated}
        false = {index[literal.positive()] for literal in literals if literal.negated}
        return Condition(tuple(sorted(true)), tuple(sorted(false)))

    cost_of = dict(sorted((ground_name(action.name), action.cost) for action in found.actions))
    if max(cost_of.values(), default=0) > MAX_COST:
        raise domain.error(f"an action costs more than the limit of {MAX_COST:,}. Scale the costs down.")
    action_index = {name: number for number, name in enumerate(cost_of)}
    operators = set()
    for action in found.actions:
        effects = {Effect(condition(when), index[atom], True) for when, atom in action.add_effects}
        effects |= {Effect(condition(when), index[atom], False) for when, atom in action.del_effects}
        number = action_index[ground_name(action.name)]
        operators.add(Operator(number, condition(action.precondition), tuple(sorted(effects))))
    rules = sorted({Rule(index[axiom.effect], condition(axiom.condition)) for axiom in found.axioms})
    initial = [frozenset(index[f] for f in problem.init if f in index) for problem in problems.values()]
    groups = sorted({tuple(sorted(index[atom] for atom in group)) for group in found.exclusive_groups})
    grounding = Grounding(
        atoms=tuple(map(_name, atoms)),
        basic_count=len(basic),
        actions=tuple(cost_of),
        costs=tuple(cost_of.values()),
        operators=tuple(sorted(operators)),
        strata=_stratify(domain, rules, atoms),
        exclusive_groups=proven_groups(groups, operators, initial),
        static_facts=tuple(sorted(f"({' '.join(words)})" for words in static)),
        interchangeable=tuple(interchangeable),
    )
    return {
        name: Task(name, grounding, start, condition(goal))
        for name, start, goal in zip(problems, initial, found.goals, strict=True)
    }


def _stratify(domain: Source, rules: list[Rule], atoms: list[Any]) -> tuple[tuple[Rule, ...], ...]:
    """Order the rules so that every atom is settled before a later stratum reads it."""
    readers: list[list[int]] = [[] for _ in atoms]
    rules_for = defaultdict(list)
    for rule in rules:
        rules_for[rule.head].append(rule)
        for atom in rule.body.true + rule.body.false:
            readers[atom].append(rule.head)
    strata = []
    for component in get_sccs_adjacency_list(readers) if rules else []:
        members = set(component)
        stratum = tuple(rule for atom in sorted(members) for rule in rules_for[atom])
        if any(members.intersection(rule.body.false) for rule in stratum):
            name = min((atoms[atom].predicate for atom in members), key=lambda predicate: "@" in predicate)
            raise domain.error(
                f"the derived predicate '{name}' depends on its own negation. Break the cycle.",
                near=f":derived ({name}",
            )
        if stratum:
            strata.append(stratum)
    return tuple(strata)
