"""A proof, by induction over the ground operators, that at most one atom of a group is ever true.

The translator proposes the groups, but some of its proposals are false where effects are conditional, and packing a
false group would merge different states.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from planfit.pddl.task import Condition, Effect, Operator

Group = tuple[int, ...]


def proven_groups(
    proposed: list[Group], operators: Iterable[Operator], starts: list[frozenset[int]]
) -> tuple[Group, ...]:
    members = [frozenset(group) for group in proposed]
    holding = {number for number, group in enumerate(members) if all(len(group & start) <= 1 for start in starts)}
    groups_of = defaultdict(list)
    for number in holding:
        for atom in members[number]:
            groups_of[atom].append(number)
    for operator in operators if holding else []:
        effects_on = defaultdict(list)
        for effect in operator.effects:
            for number in groups_of[effect.atom]:
                effects_on[number].append(effect)
        holding -= {n for n, effects in effects_on.items() if not _keeps(members[n], operator.precondition, effects)}
    return tuple(proposed[number] for number in sorted(holding))


def _keeps(group: frozenset[int], precondition: Condition, effects: list[Effect]) -> bool:
    """Whether at most one atom is added, and it replaces the one that was true."""

    def known(*fired: Effect) -> tuple[set[int], set[int]] | None:
        """The atoms that are true and false when these effects fire together, or None if they cannot."""
        true = set(precondition.true).union(*(effect.condition.true for effect in fired))
        false = set(precondition.false).union(*(effect.condition.false for effect in fired))
        return None if true & false or len(true & group) > 1 else (true, false)

    adds = [effect for effect in effects if effect.adds]
    if any(first.atom != second.atom and known(first, second) for first, second in combinations(adds, 2)):
        return False
    for add in adds:
        if (facts := known(add)) and add.atom not in facts[0]:
            true, false = facts
            deletes = (effect.condition for effect in effects if not effect.adds and effect.atom in true)
            if not any(true.issuperset(when.true) and false.issuperset(when.false) for when in deletes):
                return False
    return True
