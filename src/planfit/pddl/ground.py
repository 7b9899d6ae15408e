"""From PDDL files to grounded tasks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from fast_downward.translate import pddl
from fast_downward.translate.sccs import get_sccs_adjacency_list

from planfit.files import PathLike
from planfit.pddl import translator
from planfit.pddl.arithmetic import calls
from planfit.pddl.exclusive import proven_groups
from planfit.pddl.ground_numbers import GroundAction, GroundNumbers, state_functions
from planfit.pddl.lenient import StrictDomain
from planfit.pddl.numeric import TOTAL_COST, is_placeholder
from planfit.pddl.syntax import Source
from planfit.pddl.task import Condition, Effect, Grounding, Operator, Rule, Task, ground_name
from planfit.pddl.whole_numbers import FluentNumbering, whole_costs
from planfit.progress import note, stage
from planfit.wording import first_few


def load_task(domain: PathLike, problem: PathLike) -> Task:
    """Read and ground one problem.

    With numeric fluents:

    - Effects read the state before the action, and increases of one fluent add up. An action is not legal where it
      would assign two values to one fluent, or both assign and increase it.
    - A fluent that an action changes needs a value in `:init`. If a fixed number has none, a comparison with it is
      false, and an action whose effect or cost needs it is not legal.
    - A tally is left out of the state: a function that nothing but the metric reads, or that nothing reads and only
      `increase`, or only `decrease`, changes.
    - `unmet-goals` counts a comparison as one goal. `h-add` and `h-ff` count an action that moves a comparison by a
      fixed amount as often as it takes to close the gap, and any other change once.
    - An unbounded counter is refused at once, with its name, where planfit can prove that repeating a few actions
      passes the limit of states. Other endless tasks run until they meet a limit. Models that only look ahead still
      work on them.

    Args:
        domain: The PDDL domain file.
        problem: The PDDL problem file.

    Returns:
        The task, for `solve`, `inspect` or `StateGraph.of`.
    """
    return ground_tasks(Source.read(domain), {str(problem): Source.read(problem)})[str(problem)]


@stage("Grounding")
def ground_tasks(domain: Source, problems: Mapping[str, Source]) -> dict[str, Task]:
    """Ground each named problem. Those with the same objects and static facts share one grounding."""
    strict = StrictDomain(domain)
    parsed_domain = translator.parse_domain(strict)
    parsed = {name: translator.parse_problem(strict, parsed_domain, source) for name, source in problems.items()}
    changing = {effect.literal.predicate for action in parsed_domain.actions for effect in action.effects}
    families: dict[tuple, list[str]] = defaultdict(list)
    for name, problem in parsed.items():
        _check_argument_types(parsed_domain, problem, problems[name])
        fluents = state_functions(strict.numbers, problem.numbers)
        static = {_words(fact) for fact in problem.init if fact.predicate not in changing}
        static |= {
            ("=", call.function, *call.arguments, str(value))
            for call, value in problem.numbers.values.items()
            if call.function not in fluents
        }
        objects = frozenset((item.name, item.type_name) for item in problem.objects)
        families[objects, frozenset(static), problem.numbers.metric, fluents].append(name)
    _note_unused_tallies(strict, parsed, problems)
    tasks: dict[str, Task] = {}
    for (objects, facts, *_), names in families.items():
        members, source = {name: parsed[name] for name in names}, problems[names[0]]
        numbers = GroundNumbers(strict.numbers, [problem.numbers for problem in members.values()], source)
        found = translator.instantiate_together(strict, list(members.values()), numbers, source)
        unnamed = [pair for pair in objects if pair[0] not in strict.problem_objects]
        sources = {name: problems[name] for name in names}
        tasks |= _number(domain, found, numbers, members, sources, facts, _interchangeable(unnamed, facts))
    return {name: tasks[name] for name in problems}


def _note_unused_tallies(
    strict: StrictDomain, parsed: dict[str, translator.Problem], sources: Mapping[str, Source]
) -> None:
    """Of the first problem that has one, as a study may have hundreds of problems."""
    for name, problem in parsed.items():
        measured = {call.function for call in calls(problem.numbers.metric or 0)}
        unused = strict.numbers.changing - state_functions(strict.numbers, problem.numbers) - measured
        if TOTAL_COST in unused and problem.numbers.metric is None:
            note(
                f"{sources[name].name} has no (:metric minimize (total-cost)), so the domain's action costs are "
                "unused and every action costs 1."
            )
        elif unused:
            note(
                f"No condition, goal or metric of {sources[name].name} reads {first_few(sorted(unused))}, so that "
                "count is no part of a state."
            )
        if unused:
            break


def _words(fact: Any) -> tuple[str, ...]:
    return (fact.predicate, *fact.args)


def _name(fact: Any) -> str:
    return f"({' '.join(_words(fact))})"


def _check_argument_types(domain: translator.Domain, problem: translator.Problem, source: Source) -> None:
    """Swapped arguments parse, but give a task in which nothing can be done."""
    type_of = {item.name: item.type_name for item in domain.constants + problem.objects}
    for fact in [*problem.init, problem.goal, *problem.goal.parts]:
        if not isinstance(fact, pddl.Literal) or is_placeholder(fact.predicate):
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
    numbers: GroundNumbers,
    problems: dict[str, translator.Problem],
    sources: dict[str, Source],
    static: Iterable[tuple[str, ...]],
    interchangeable: list[tuple[str, ...]],
) -> dict[str, Task]:
    actions = numbers.actions(found.actions)
    bodies = ((axiom.effect, numbers.condition(axiom.condition)) for axiom in found.axioms)
    axioms = [(head, body) for head, body in bodies if body is not None]
    goals = [[_goal_literal(literal, numbers, axioms) for literal in goal] for goal in found.goals]
    numbers.note_missing()
    in_goals = {literal.positive() for goal in goals for literal in goal}
    tests = {atom: numbers.tests[atom] for atom in _compared(numbers, actions, axioms, in_goals)}
    derived = {head for head, _ in axioms}
    # A goal atom that is static or out of reach still counts as met or unmet.
    basic = (found.atoms | in_goals) - derived - tests.keys()
    atoms = [*sorted(basic, key=_words), *tests, *sorted(derived, key=_words)]
    index = {atom: number for number, atom in enumerate(atoms)}

    def condition(literals: list[Any]) -> Condition:
        true = {index[literal] for literal in literals if not literal.negated}
        false = {index[literal.positive()] for literal in literals if literal.negated}
        return Condition(tuple(sorted(true)), tuple(sorted(false)))

    source = next(iter(sources.values()))
    changes = [change for action in actions for change in action.changes]
    fluents = FluentNumbering(source, tests.values(), changes, [p.numbers.values for p in problems.values()])
    cost_of = dict(sorted((ground_name(action.name), action.cost) for action in actions))
    costs, cost_scale = whole_costs(domain, list(cost_of.values()))
    action_index = {name: number for number, name in enumerate(cost_of)}
    operators = set()
    for action in actions:
        effects = sorted({Effect(condition(when), index[atom], adds) for when, atom, adds in action.effects})
        updates = sorted(fluents.update(change, condition(change.when)) for change in action.changes)
        number = action_index[ground_name(action.name)]
        operators.add(Operator(number, condition(action.precondition), tuple(effects), tuple(updates)))
    rules = sorted({Rule(index[head], condition(body)) for head, body in axioms})
    initial = [frozenset(index[f] for f in problem.init if f in index) for problem in problems.values()]
    groups = sorted({tuple(sorted(index[atom] for atom in group)) for group in found.exclusive_groups})
    grounding = Grounding(
        atoms=tuple(map(_name, atoms)),
        basic_count=len(basic),
        actions=tuple(cost_of),
        costs=costs,
        operators=tuple(sorted(operators)),
        strata=_stratify(domain, rules, atoms),
        exclusive_groups=proven_groups(groups, operators, initial),
        static_facts=tuple(sorted(f"({' '.join(words)})" for words in static)),
        interchangeable=tuple(interchangeable),
        cost_scale=cost_scale,
        fluents=fluents.names,
        value_scale=fluents.scale,
        comparisons=tuple(fluents.comparison(test, atom in in_goals) for atom, test in tests.items()),
    )
    return {
        name: Task(name, grounding, start | fluents.values(sources[name], problem.numbers.values), condition(goal))
        for (name, problem), start, goal in zip(problems.items(), initial, goals, strict=True)
    }


def _goal_literal(literal: Any, numbers: GroundNumbers, axioms: list[tuple[Any, list[Any]]]) -> Any:
    """A comparison of fixed numbers becomes an atom that is always or never derived."""
    if found := numbers.condition([literal]):
        return found[0]
    atom = pddl.Atom("new-axiom@never" if found is None else "new-axiom@always", ())
    if found is not None:
        axioms.append((atom, []))
    return atom


def _compared(
    numbers: GroundNumbers, actions: list[GroundAction], axioms: list[tuple[Any, list[Any]]], in_goals: set[Any]
) -> list[Any]:
    """The comparisons of fluents that are left, now that fixed numbers have ruled some actions and rules out."""
    if not numbers.tests:
        return []
    used = in_goals.union(*(body for _, body in axioms))
    for action in actions:
        used.update(action.precondition, *(when for when, _, _ in action.effects))
        used.update(*(change.when for change in action.changes))
    return sorted(used & numbers.tests.keys(), key=_words)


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
