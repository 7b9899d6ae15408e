"""The limit on a grounding's size, enforced inside the translator's search for reachable facts and actions."""

import math
from collections import Counter, defaultdict
from typing import Any

from fast_downward.translate import build_model

MAX_GROUND_FACTS = 1_000_000
_FIRST_FORECAST = 10_000


def check_size(count: int) -> None:
    if count > MAX_GROUND_FACTS:
        raise OverflowError


class BoundedQueue(build_model.Queue):
    """Each time that it has doubled, it works out how many facts those in it are sure to lead to."""

    def __init__(self, rules: list[Any], atoms: list[Any]) -> None:
        super().__init__(atoms)
        self._rules = [rule for rule in rules if _keeps_every_match(rule)]
        self._next_forecast = _FIRST_FORECAST

    def push(self, predicate: Any, arguments: Any) -> None:
        check_size(len(self.queue))
        if len(self.queue) > self._next_forecast:
            self._next_forecast = 2 * len(self.queue)
            facts = defaultdict(list)
            for atom in self.queue:
                facts[atom.predicate].append(atom.args)
            check_size(sum({rule.effect.predicate: _matches(rule, facts) for rule in self._rules}.values()))
        super().push(predicate, arguments)


def _keeps_every_match(rule: Any) -> bool:
    """Whether each way to satisfy the rule gives a fact of its own, because the head has every variable."""
    words = {word for condition in rule.conditions for word in condition.args}
    return all(word.startswith("?") for word in words) and words.issubset(rule.effect.args)


def _matches(rule: Any, facts: dict[Any, list[tuple[str, ...]]]) -> int:
    """The translator's rules join two conditions, or else have conditions that share no variable."""
    shared = sorted(set.intersection(*(set(condition.args) for condition in rule.conditions)))
    counts = []
    for condition in rule.conditions:
        places = [condition.args.index(variable) for variable in shared]
        counts.append(Counter(tuple(fact[place] for place in places) for fact in facts[condition.predicate]))
    return sum(math.prod(count[key] for count in counts) for key in counts[0])
