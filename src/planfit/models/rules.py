"""Baselines that follow a rule, and otherwise lapse: p = (1 - lapse) / preferred options + lapse / all options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
lazy from scipy import optimize

from planfit.arrays import Array, is_best, normalised
from planfit.environments.base import Capability
from planfit.inference.parameters import Real, Share
from planfit.models.base import Model
from planfit.models.theory import Theory
from planfit.studies.decisions import Decisions


def fit_lapse(ruled: Array, option_count: Array) -> float:
    """The likeliest lapse, given the chosen options' probabilities without one.

    A Beta(2, 2) prior keeps it off 0, where a held-out slip would have no likelihood, and off 1.
    """
    gain = 1 / option_count - ruled

    def slope(lapse: float) -> float:
        return (gain / (ruled + lapse * gain)).sum() + 1 / lapse - 1 / (1 - lapse)

    return float(optimize.brentq(slope, 1e-12, 1 - 1e-12, xtol=1e-11))


def with_lapse(probabilities: Array, lapse: float, decisions: Decisions) -> Array:
    return (1 - lapse) * probabilities + lapse / decisions.option_count[decisions.owner]


@dataclass(kw_only=True, eq=False)
class Rule(Model[float]):
    """It learns the lapse alone."""

    learned_type: ClassVar[Any] = float
    needs: ClassVar[frozenset[Capability]] = frozenset({Capability.SEARCH})
    memory: ClassVar[int | None] = 2  # to know an undo

    def rank(self, decisions: Decisions) -> Array:
        """A number for each option. The rule prefers those that tie for the highest."""
        raise NotImplementedError

    def ruled(self, decisions: Decisions) -> Array:
        return normalised(1.0 * is_best(1.0 * self.rank(decisions), decisions.starts), decisions.starts)

    def _learn(self, decisions: Decisions, train: Array) -> float:
        return fit_lapse(self.ruled(decisions)[decisions.chosen[train]], decisions.option_count[train])

    def _probabilities(self, decisions: Decisions) -> Array:
        return with_lapse(self.ruled(decisions), self.learned, decisions)


@dataclass(kw_only=True, eq=False)
class Chance(Rule):
    description: ClassVar[str] = "Every legal option is equally likely."
    needs: ClassVar[frozenset[Capability]] = frozenset()

    def rank(self, decisions: Decisions) -> Array:
        return np.zeros(len(decisions.option))


@dataclass(kw_only=True, eq=False)
class NoUndo(Rule):
    description: ClassVar[str] = "A rule: any action that does not return to the previous state."

    def rank(self, decisions: Decisions) -> Array:
        return ~decisions.is_undo


@dataclass(kw_only=True, eq=False)
class Optimal(Rule):
    planner: str | None = None

    description: ClassVar[str] = "A rule: any action on a shortest way to the goal."

    def rank(self, decisions: Decisions) -> Array:
        return decisions.optimal(self.planner)[0]


@dataclass(kw_only=True, eq=False)
class OptimalNoUndo(Optimal):
    description: ClassVar[str] = "A rule: an optimal action that undoes nothing, else any action that undoes nothing."

    def rank(self, decisions: Decisions) -> Array:
        return ~decisions.is_undo * (1 + super().rank(decisions))


@dataclass(kw_only=True, eq=False)
class FirstAction(Rule):
    engine: str

    description: ClassVar[str] = "A rule: the first action of the plan that this planner finds."

    def rank(self, decisions: Decisions) -> Array:
        return decisions.searchable.oracle.first_actions(decisions.position, self.engine)[decisions.option]


@dataclass(kw_only=True, eq=False)
class OptimalOpenLoop(Rule):
    """The paper's baseline: one optimal plan from the start. Once the person has left it, all options tie."""

    planner: str | None = None

    description: ClassVar[str] = "A rule: one optimal plan from the start, and a guess once the person has left it."
    memory: ClassVar[int | None] = None

    def rank(self, decisions: Decisions) -> Array:
        planned = self._planned(decisions)
        return (decisions.option == planned[decisions.owner]) & ~self._has_left(decisions, planned)[decisions.owner]

    def _has_left(self, decisions: Decisions, planned: Array) -> Array:
        slips = np.cumsum(decisions.earlier(decisions.option[decisions.chosen] != planned, fill=0))
        return slips > slips[decisions.trial_starts[decisions.trial]]

    def _planned(self, decisions: Decisions) -> Array:
        """For each decision, the number of the option that the task's plan has at that step, or -1."""
        positions = decisions.tasks.positions
        plans = np.full((len(decisions.task_names), decisions.trial_length.max()), -1)
        for task in np.unique(decisions.trial_task):
            here = positions.start(decisions.task_names[task])
            plan = decisions.searchable.oracle.plan(decisions.task_names[task], self.planner)
            for step, action in enumerate(plan[: plans.shape[1]]):
                plans[task, step] = positions.moves[here][action]
                here = positions.after(plans[task, step])
        return plans[decisions.task, decisions.step]


@dataclass(kw_only=True, eq=False)
class PooledRule(Theory):
    """A rule from which each person lapses at a rate of their own."""

    rule: str
    planner: str | None = None

    needs: ClassVar[frozenset[Capability]] = Rule.needs
    memory: ClassVar[int | None] = Rule.memory
    parameters: ClassVar[Mapping[str, Real]] = {"lapse": Share(0.2, "the chance of acting at random")}
    description: ClassVar[str] = "The rule of that name, from which each person lapses at a rate of their own."

    def choice_probabilities(self, decisions: Decisions, **_: Array) -> Array:
        rules = {"optimal": Optimal, "optimal-no-undo": OptimalNoUndo}
        return (rules[self.rule](planner=self.planner) if self.rule in rules else NoUndo()).ruled(decisions)
