"""Best-first search under a budget (van Opheusden and colleagues, 2023; Zhi-Xuan and colleagues, 2020).

    P(expands b states or more) = (budget / (1 + budget))^(b - 1)
    P(a) = guessing / n + (1 - guessing) * the sum over b of P(b) * (the share of such searches that settle on a)

b is rounded down to a power of two, and n is the number of options.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from planfit.arrays import Array
from planfit.inference.parameters import Positive, Real, Share
from planfit.models.theories.forward import ForwardTheory
from planfit.models.theories.habits import HABITS
from planfit.search.best_first import BestFirstSearch
from planfit.studies.decisions import Decisions


@dataclass(kw_only=True, eq=False)
class BestFirst(ForwardTheory):
    parameters: ClassVar[Mapping[str, Real]] = {
        "budget": Positive(10.0, "how many states a search expands beyond the first, on average", unit="States"),
        "guessing": Share(0.2, "the chance of acting on habit, without a search"),
        **HABITS,
    }
    description: ClassVar[str] = (
        "People search forwards, most promising state first, until they stop, and head for the best state seen."
    )

    def appeal(self, decisions: Decisions, budget: Array, guessing: Array) -> Array:
        search = BestFirstSearch(self.named_heuristic)

        def gains() -> Array:
            """By budget: how much more often than the one before it settles on each option."""
            table = decisions.searchable.positions.table(search, search.first_actions, decisions.position)
            return np.diff(table[decisions.option].T, axis=0, prepend=0).copy()

        goes_on, at_least, searched = budget / (1 + budget), np.ones(len(budget)), np.zeros(len(budget))
        for gain in decisions.memo(search, gains):
            searched += at_least * gain
            at_least *= at_least * goes_on  # of twice the budget
        return np.log((1 - guessing) * searched + guessing / decisions.option_count[decisions.owner])
