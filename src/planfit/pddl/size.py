"""The limit on a grounding's size, enforced inside the translator's search for reachable facts and actions."""

import math
from collections import Counter, defaultdict
from operator import itemgetter
from typing import Any

from fast_downward.translate import build_model, pddl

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
        self._facts: dict[Any, list[tuple[str, ...]]] = defaultdict(list)
        self._next_forecast = min(_FIRST_FORECAST, MAX_GROUND_FACTS)

    def push(self, predicate: Any, arguments: Any) -> None:
        if (key := (predicate, *arguments)) not in self.enqueued:
            if len(self.queue) > self._next_forecast:
                self._next_forecast = min(2 * len(self.queue), MAX_GROUND_FACTS)
                check_size(len(self.queue))
                check_size(self._forecast())
            self.enqueued.add(key)
            self.queue.append(pddl.Atom(predicate, key[1:]))

    def _forecast(self) -> int:
        for atom in self.queue[sum(map(len, self._facts.values())) :]:
            self._facts[atom.predicate].append(atom.args)
        sure = Counter({predicate: len(facts) for predicate, facts in self._facts.items()})
        for rule in self._rules:
            if len(rule.conditions) > 1:
                sure[rule.effect.predicate] = max(sure[rule.effect.predicate], _matches(rule, self._facts))
        for rule in self._rules:
            if len(rule.conditions) == 1:  # such as an action's effect, which follows from actions yet to be found too
                sure[rule.effect.predicate] = max(sure[rule.effect.predicate], sure[rule.conditions[0].predicate])
        return sure.total()


def _keeps_every_match(rule: Any) -> bool:
    """Whether each way to satisfy the rule gives a fact of its own, because the head has every variable."""
    words = {word for condition in rule.conditions for word in condition.args}
    repeats = any(len(set(condition.args)) < len(condition.args) for condition in rule.conditions)
    return all(word.startswith("?") for word in words) and words.issubset(rule.effect.args) and not repeats


def _matches(rule: Any, facts: dict[Any, list[tuple[str, ...]]]) -> int:
    """The translator's rules join two conditions, or else have conditions that share no variable."""
    shared = sorted(set.intersection(*(set(condition.args) for condition in rule.conditions)))
    counts = []
    for condition in rule.conditions:
        places = [condition.args.index(variable) for variable in shared]
        own = facts[condition.predicate]
        counts.append(Counter(map(itemgetter(*places), own)) if places else Counter({(): len(own)}))
    return sum(math.prod(count[key] for count in counts) for key in counts[0])
