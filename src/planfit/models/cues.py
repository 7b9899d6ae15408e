"""What can be known at a decision before it is made, in terms that fit any PDDL domain."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from planfit.arrays import Array, sums_before
from planfit.models.guidance import WORST_SHORTFALL
from planfit.models.ways import ways_of_planning
from planfit.pddl.task import Task
from planfit.search import signatures
from planfit.search.lookahead import Lookahead
from planfit.search.relaxation_kernels import UNREACHABLE
from planfit.search.space import StateSpace
from planfit.segment_kernels import greatest_rows
from planfit.studies.decisions import Decisions

SCHEMAS = 3
"""How many of a domain's action names get cues of their own, besides the commonest."""


def common_schemas(decisions: Decisions, train: Array) -> tuple[str, ...]:
    """The names of the actions taken most often in training, after the commonest, which is the reference."""
    options, counts = np.unique(decisions.option[decisions.chosen[train]], return_counts=True)
    names, schema = np.unique([decisions.tasks.positions.actions[o][1:-1].split()[0] for o in options], False, True)
    return tuple(names[np.argsort(-np.bincount(schema, counts), kind="stable")][1 : 1 + SCHEMAS].tolist())


def _option_signatures(decisions: Decisions) -> Array:
    tasks, by_name = decisions.tasks, decisions.task_keys == decisions.task_names

    def compute(task: Task, space: StateSpace, states: Array) -> Array:
        return signatures.option_signatures(task, space, states, task.name if by_name else tasks.content(task.name))

    return tasks.positions.table(("signatures", by_name), compute, decisions.position).take(decisions.option, axis=0)


def _estimated_optimal(q_values: Array, best_values: Array, decisions: Decisions) -> tuple[Array, Array]:
    """A stand-in for `Decisions.optimal`, from the lookahead alone.

    The distance is exact if the goal is in sight, and else the full depth plus the heuristic there.
    An option counts as optimal if it is the best at that depth.
    """
    sees_goal, rows = best_values >= 0, np.arange(len(best_values))
    column = np.where(sees_goal.any(axis=1), sees_goal.argmax(axis=1), best_values.shape[1] - 1)
    left = -best_values[rows, column]
    dead_end = left >= UNREACHABLE
    optimal = q_values[np.arange(len(q_values)), column[decisions.owner]] >= -left[decisions.owner] - 1e-9
    return optimal | dead_end[decisions.owner], np.where(dead_end, np.inf, column + 1 + np.ceil(left.clip(min=0)))


class Cues:
    """With the planner False, optimal actions and distances are estimated from the lookahead."""

    def __init__(
        self, decisions: Decisions, lookahead: Lookahead, planner: str | Literal[False] | None, schemas: Sequence[str]
    ) -> None:
        self.decisions = decisions
        self.schemas = schemas
        q_values = decisions.q_values(lookahead)
        self.best_values = greatest_rows(q_values, decisions.starts)
        self.optimal, self.distance = (
            _estimated_optimal(q_values, self.best_values, decisions)
            if planner is False
            else decisions.optimal(planner)
        )
        behind = self.best_values.take(decisions.owner, axis=0)
        behind -= q_values
        self.shortfall = np.minimum(behind, WORST_SHORTFALL, dtype=np.float32)
        """By option and depth: how far the option looks behind the best one."""
        self.leaf_value = q_values[:, 0].copy()
        self.signatures = _option_signatures(decisions)
        self._previous = decisions.earlier(decisions.chosen, fill=0)
        self._goes_on = decisions.step > 0

    def of_previous(self, values: Array) -> Array:
        """For each decision, the value of the option taken just before it; 0 at the start of a trial."""
        return values[self._previous] * self._goes_on

    def so_far(self, values: Array) -> Array:
        """For each decision, the sum over the earlier decisions of its trial."""
        return sums_before(values, self.decisions.trial_starts[self.decisions.trial])

    @cached_property
    def movement(self) -> Array:
        """For each option, a signature of going from the last gesture to its own."""
        gesture = self.signatures[:, signatures.GESTURE]
        return gesture + (self.of_previous(gesture) * signatures.MIX)[self.decisions.owner]

    @cached_property
    def of_options(self) -> dict[str, Array]:
        decisions = self.decisions
        words = self.signatures[:, signatures.FIRST_ARGUMENT :]
        repeated = (words == words[self._previous].take(decisions.owner, axis=0)) & (words != 0)
        repeated &= (self._goes_on[decisions.owner] & ~decisions.is_undo)[:, None]
        schema = self.signatures[:, signatures.SCHEMA]
        return {
            "undo": decisions.is_undo,
            "revisit": decisions.is_revisit & ~decisions.is_undo,
            "looks worse at once": self.shortfall[:, 0],
            "looks worse in two": self.shortfall[:, min(1, self.shortfall.shape[1] - 1)],
            **{f"repeats argument {slot + 1}": repeated[:, slot] for slot in range(signatures.ARGUMENTS)},
            **{f"is {name}": schema == signatures.signature(name) for name in self.schemas},
        }

    def ways(self) -> dict[str, Array]:
        """Further cues of options, from the theories of planning.

        Each way of planning has a mean, whose weight is how much that way is used, and contrasts that shape it.
        """
        found = ways_of_planning(self.decisions)
        long, short = found["backward chain"], found["short backward chain"]
        one, two, four = found["next goal"], found["next two goals"], found["next four goals"]
        return {
            "backward": (long + short) / 2,
            "subgoals": (one + two + four) / 3,
            "short chains against long": short - long,
            "one goal against two": one - two,
            "four goals against two": four - two,
            "detour": found["detour"],
            "follow up": found["follow up"],
        }

    def of_decisions(self) -> dict[str, Array]:
        decisions = self.decisions
        first = decisions.starts[:-1]
        dead_end = np.isinf(self.distance)
        ways_on = np.add.reduceat(~decisions.is_undo, first, dtype=np.int64)
        leaf = self.of_previous(self.leaf_value)
        # Options that look best, nearby and further off, but are not optimal.
        tempting = self.shortfall[:, [min(1, self.shortfall.shape[1] - 1), min(3, self.shortfall.shape[1] - 1)]] == 0
        misleading = np.add.reduceat(tempting > self.optimal[:, None], first, dtype=float)
        misleading /= np.add.reduceat(tempting, first, dtype=float)
        return {
            "first step": ~self._goes_on,
            "log step": np.log1p(decisions.step) / 2 - 1,
            "log distance": np.log(np.where(dead_end, 6, self.distance) / 6),
            "dead end": dead_end,
            "one way on": ways_on <= 1,
            "log ways on": np.log(np.maximum(ways_on, 1)),
            "misleading nearby": misleading[:, 0],
            "misleading further": misleading[:, 1],
            "after a slip": self.of_previous(~self.optimal),
            "after an undo": self.of_previous(decisions.is_undo),
            "after progress": (leaf > decisions.earlier(leaf, fill=0)) & (decisions.step > 1),
            **{f"after {name}": self.of_previous(self.of_options[f"is {name}"]) for name in self.schemas},
        }
