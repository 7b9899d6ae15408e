"""Backward chaining, after Olieslagers and colleagues' AND/OR model of Rush Hour.

    appeal(a) = focus * log(guessing / n + the sum over lengths l of persistence^(l - 1) * m_l(a))

m_l(a) is the probability that a chain from the goal ends in a with l actions, and n is the number of options.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from planfit.arrays import Array
from planfit.inference.parameters import Positive, Real, Share
from planfit.models.theories.habits import HABITS, PlanningTheory
from planfit.search.backward_chains import chain_masses
from planfit.studies.decisions import Decisions


@dataclass(kw_only=True, eq=False)
class MeansEnds(PlanningTheory):
    parameters: ClassVar[Mapping[str, Real]] = {
        "persistence": Share(0.7, "the chance of following a chain of reasoning for one more link"),
        "focus": Positive(1.0, "how strongly the options that chains end in are preferred"),
        "guessing": Positive(0.1, "the weight of a guess, against that of a finished chain", shared=True),
        **HABITS,
    }
    description: ClassVar[str] = (
        "People reason backwards from the goal, to what is in its way and what is in the way of that, "
        "until they come to a legal action."
    )

    def appeal(self, decisions: Decisions, persistence: Array, focus: Array, guessing: Array) -> Array:
        return focus * chain_appeal(decisions, persistence, guessing)


def chain_appeal(decisions: Decisions, persistence: Array | float, guessing: Array | float) -> Array:
    """The appeal at a focus of 1, shifted so that an option in which no chain ends has 0."""

    def by_length() -> Array:
        """n * m_l(a)."""
        table = decisions.searchable.positions.table("backward chains", chain_masses, decisions.position)
        counts = decisions.option_count[decisions.owner].astype(np.float32)
        return np.multiply(table.take(decisions.option, axis=0).T, counts, order="C")

    total = np.zeros(len(decisions.option))
    for masses in decisions.memo("backward chains", by_length)[::-1]:
        total *= persistence
        total += masses
    return np.log(1 + total / guessing)
