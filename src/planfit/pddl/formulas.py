"""Rewrites of conditions and effects that keep their meaning, and avoid forms that the translator gets wrong."""

import itertools
from collections.abc import Iterator
from typing import Any

from planfit.pddl.syntax import Tree, head, walk


def is_quantifier(node: Any) -> bool:
    return head(node) in ("forall", "exists") and len(node) == 3 and isinstance(node[1], list)


def separate_variables(tree: Tree) -> None:
    """Give each quantifier variables of its own, in place. Its list must be in the form `?a - t ?b - t`.

    The translator confuses variables that shadow each other, and may rename a ?x to a ?x1 that is taken.
    A semicolon starts a comment, so no user's name has one.
    """
    numbers = itertools.count()
    for quantifier in reversed(list(filter(is_quantifier, walk(tree)))):
        new_name = {name: f"{name};{next(numbers)};" for name in quantifier[1][::3]}
        for node in walk(quantifier):
            node[:] = [new_name.get(word, word) if isinstance(word, str) else word for word in node]


def mend_conditions(condition: Tree) -> None:
    """Write `()` as `(and)`, and give a constant body under a quantifier a mention of its variable.

    The translator would drop that quantifier, which is wrong for a type without objects.
    """
    for node in walk(condition):
        if head(node) in ("and", "exists", "forall", ":goal"):
            first = 2 if is_quantifier(node) else 1
            node[first:] = [part or ["and"] for part in node[first:]]
    for node in filter(is_quantifier, walk(condition)):
        if node[1] and any(inner in (["and"], ["or"]) for inner in walk(node)):
            exists = ["=", node[1][0], node[1][0]]
            neutral = ["and", exists] if head(node) == "exists" else ["or", ["not", exists]]
            node[2] = [*neutral, node[2]]


def flat_effects(effect: Any, variables: Tree, conditions: Tree) -> Iterator[Any]:
    """Each simple effect under one `forall` and one `when` at most, as the translator fails on some nestings."""
    if effect == [] or head(effect) == "and":
        for part in effect[1:]:
            yield from flat_effects(part, variables, conditions)
    elif head(effect) == "forall" and is_quantifier(effect):
        yield from flat_effects(effect[2], variables + effect[1], conditions)
    elif head(effect) == "when" and len(effect) == 3:
        mend_conditions(effect[1:2])
        yield from flat_effects(effect[2], variables, [*conditions, effect[1] or ["and"]])
    else:
        guarded = ["when", ["and", *conditions], effect] if conditions else effect
        yield ["forall", variables, guarded] if variables else guarded
