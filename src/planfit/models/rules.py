"""Baselines that follow a rule, and otherwise lapse: p = (1 - lapse) / preferred options + lapse / all options."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from planfit.arrays import Array, is_best, normalised
from planfit.models.base import Model
from planfit.studies.decisions import Decisions
from planfit.studies.taskset import PDDL, RESCUE, SEARCH


def fit_lapse(ruled: Array, option_count: Array) -> float:
    """The likeliest lapse, given the chosen options' probabilities without one.

    A Beta(2, 2) prior keeps it off 0, where a held-out slip would have no likelihood, and off 1.
    """
    pairs, counts = np.unique(ruled + 1j / option_count, return_counts=True)
    low, high = 0.0, 1.0
    for _ in range(40):  # the log-likelihood is concave, so bisect on its slope
        lapse = (low + high) / 2
        slope = counts @ ((pairs.imag - pairs.real) / (pairs.real + lapse * (pairs.imag - pairs.real)))
        low, high = (lapse, high) if slope + 1 / lapse - 1 / (1 - lapse) > 0 else (low, lapse)
    return lapse


def with_lapse(probabilities: Array, lapse: float, decisions: Decisions) -> Array:
    return (1 - lapse) * probabilities + lapse / decisions.option_count[decisions.owner]


@dataclass(kw_only=True, eq=False)
class Rule(Model):
    def rank(self, decisions: Decisions) -> Array:
        """A number for each option. The rule prefers those that tie for the highest."""
        raise NotImplementedError

    def _ruled(self, decisions: Decisions) -> Array:
        return normalised(1.0 * is_best(1.0 * self.rank(decisions), decisions.starts), decisions.starts)

    def _memory(self) -> int | None:
        return 2  # to know an undo

    def _fit(self, decisions: Decisions, train: Array) -> None:
        self.learned["lapse"] = fit_lapse(
            self._ruled(decisions)[decisions.chosen[train]], decisions.option_count[train]
        )

    def _probabilities(self, decisions: Decisions) -> Array:
        return with_lapse(self._ruled(decisions), self.learned["lapse"], decisions)


@dataclass(kw_only=True, eq=False)
class Chance(Rule):
    """Any legal option."""

    kinds: ClassVar[tuple[str, ...]] = (PDDL, RESCUE, SEARCH)

    def rank(self, decisions: Decisions) -> Array:
        return np.zeros(len(decisions.option))


@dataclass(kw_only=True, eq=False)
class NoUndo(Rule):
    """Any action that does not return to the state of the step before."""

    def rank(self, decisions: Decisions) -> Array:
        return ~decisions.is_undo


@dataclass(kw_only=True, eq=False)
class Optimal(Rule):
    """Any optimal action from the current state."""

    planner: str | None = None

    def rank(self, decisions: Decisions) -> Array:
        return decisions.optimal(self.planner)[0]


@dataclass(kw_only=True, eq=False)
class OptimalNoUndo(Optimal):
    """An optimal action that is no undo, else any that is no undo."""

    def rank(self, decisions: Decisions) -> Array:
        return ~decisions.is_undo * (1 + super().rank(decisions))


@dataclass(kw_only=True, eq=False)
class FirstAction(Rule):
    """The first action of a planner's plan from the current state, optimal or not."""

    engine: str

    def rank(self, decisions: Decisions) -> Array:
        return decisions.tasks.oracle.first_actions(decisions.position, self.engine)[decisions.option]


@dataclass(kw_only=True, eq=False)
class OptimalOpenLoop(Rule):
    """The paper's baseline: one optimal plan from the start, right for as long as the person stays on it."""

    planner: str | None = None

    def rank(self, decisions: Decisions) -> Array:
        planned = self._planned(decisions)
        return (decisions.option == planned[decisions.owner]) & ~self._has_left(decisions, planned)[decisions.owner]

    def _memory(self) -> int | None:
        return None

    def abstains(self, decisions: Decisions) -> Array:
        planned = self._planned(decisions)
        has_plan = planned[decisions.trial_starts[:-1]] >= 0  # without a plan, all options tie
        return self._has_left(decisions, planned) & has_plan[decisions.trial]

    def _has_left(self, decisions: Decisions, planned: Array) -> Array:
        slips = np.cumsum(decisions.earlier(decisions.option[decisions.chosen] != planned, fill=0))
        return slips > slips[decisions.trial_starts[decisions.trial]]

    def _planned(self, decisions: Decisions) -> Array:
        """For each decision, the number of the option that the task's plan has at that step, or -1."""
        positions = decisions.tasks.positions
        plans = np.full((len(decisions.task_names), decisions.trial_length.max()), -1)
        for task in np.unique(decisions.trial_task):
            here = positions.start(decisions.task_names[task])
            plan = decisions.tasks.oracle.plan(decisions.task_names[task], self.planner)
            for step, action in enumerate(plan[: plans.shape[1]]):
                plans[task, step] = positions.moves[here][action]
                here = positions.after(plans[task, step])
        return plans[decisions.task, decisions.step]
