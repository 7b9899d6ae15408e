"""Tarski problems from compact tables of predicates and STRIPS actions."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

lazy from tarski import fstrips
lazy from tarski.syntax import land

from planfit.pddl.write import problem_text

Fact = tuple[str, ...]
Schema = tuple[str, str, str, str]
"""An action's parameters, precondition, adds and deletes, each a list with commas."""

_TYPE_OF = {"from": "cell", "to": "cell", "later": "stage", "more": "count"}
"""Any other variable is named after its type."""


def rules_of(
    name: str, predicates: Mapping[str, str], actions: Mapping[str, Schema], type_of: Mapping[str, str] | None = None
) -> Any:
    """`type_of` gives the types of further variables, or of those that mean something else in this domain."""
    language = fstrips.language(name, theories=[])
    types = {word: _TYPE_OF.get(word, word) for words in predicates.values() for word in words.split()}
    types |= type_of or {}
    sorts = {kind: language.sort(kind) for kind in dict.fromkeys(types.values())}
    variables = {word: language.variable(word, sorts[kind]) for word, kind in types.items()}
    for predicate, words in predicates.items():
        language.predicate(predicate, *(sorts[types[word]] for word in words.split()))

    def atoms(text: str) -> list[Any]:
        return [language.get(head)(*map(variables.get, rest)) for head, *rest in map(str.split, text.split(","))]

    problem = fstrips.create_fstrips_problem(language, domain_name=name)
    for action, (parameters, precondition, adds, deletes) in actions.items():
        problem.action(
            action,
            [variables[word] for word in parameters.split(", ")],
            precondition=land(*atoms(precondition), flat=True),
            effects=[*map(fstrips.AddEffect, atoms(adds)), *map(fstrips.DelEffect, atoms(deletes))],
        )
    return problem


def problem_of(problem: Any, name: str, facts: Iterable[Fact], goal: Iterable[Fact], comment: str = "") -> str:
    """Objects are declared as the facts name them, with the type that the predicate takes there."""
    problem.name = name
    language = problem.language
    constant = cache(language.constant)

    def terms(predicate: str, *words: str) -> list[Any]:
        symbol = language.get(predicate)
        return [symbol, *(constant(word, sort.name) for word, sort in zip(words, symbol.sort, strict=True))]

    for fact in facts:
        problem.init.add(*terms(*fact))
    wanted = [symbol(*objects) for symbol, *objects in (terms(*fact) for fact in goal)]
    problem.goal = land(*wanted, flat=True) if len(wanted) > 1 else wanted[0]
    return problem_text(problem, comment)
