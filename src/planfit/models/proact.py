"""ProAct with search depth as the encoding (Zhang, Liu, Kulic, Carreno-Medrano and Burke, 2025, eqs. 2 to 7).

A person looks d steps ahead and then acts on that search, which has d - k steps left k steps later:

    p(a_t | prefix, d) = sum over k < d of w_k softmax(Q_(d-k)(s_t, .) / temperature)

With times, w_k is the detector's P(Pl = t - k), normalised over the window. Without them a person replans only when
the plan runs out, so all the weight is on k = t mod d.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from planfit import citations
from planfit.arrays import Array, softmax, starts_of
from planfit.errors import PlanfitError
from planfit.inference.parameters import Positive, Real
from planfit.models.base import Forecast, Model, Tables
from planfit.models.detector import ReplanningDetector
from planfit.models.guidance import ChosenLookahead, LooksAhead, shortfall
from planfit.models.pauses import draw_pauses
from planfit.models.pooled import Pooled
from planfit.models.profiles import ProfileModel, Profiles, sum_by_trial
from planfit.models.theory import Theory, TheorySetup
from planfit.progress import note
from planfit.search.lookahead import Lookahead
from planfit.studies.decisions import Decisions, log_seconds
from planfit.studies.study import Study


@dataclass(frozen=True)
class DepthSetup:
    lookahead: ChosenLookahead
    detector: ReplanningDetector | None


@dataclass(kw_only=True, eq=False)
class _ActsOnLookahead(LooksAhead, Model[Any]):
    """The paper's likelihood, whichever way the depths are estimated."""

    times: Literal["used", "ignored", "shuffled"] = "used"
    """`shuffled` is a control: each pause is replaced by one from the training data at the same step number."""
    step_cost: float = 0.0
    temperature: float = 1.0
    seed: int = 0

    parameters: ClassVar[Mapping[str, Real]] = {
        "depth": Positive(4.0, "the depth of the lookahead that best explains the person's actions", unit="Steps")
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0.05 <= self.temperature < np.inf:
            raise PlanfitError("`temperature` must be 0.05 or more.")

    @property
    def _setup(self) -> DepthSetup:
        raise NotImplementedError

    @property
    def depth(self) -> int:
        """The deepest lookahead."""
        return self._setup.lookahead.depth

    @property
    def _own_lookahead(self) -> Lookahead:
        return self._lookahead(self._setup.lookahead, self.step_cost, may_undo=True)

    @property
    def _pauses(self) -> Array:
        return self.fitted.pauses

    def method(self) -> str:
        return self._describe_lookahead(self._setup.lookahead)

    def citation(self) -> citations.Citation:
        return citations.PROACT

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        return super().forecast(trial, waiting)._replace(replanning=self.replanning(trial)[-1])

    def _choose(self, decisions: Decisions, train: Array) -> DepthSetup:
        lookahead = self._choose_lookahead(decisions, train)
        if self.times == "ignored":
            return DepthSetup(lookahead, None)
        if not self.fitted.is_timed:
            note("There are no thinking times to learn from, so ProAct weighs all planning steps alike.")
        detector = decisions.memo(
            ("detector", train.tobytes()),
            lambda: ReplanningDetector.fit_logs(decisions.log_time[train], decisions.trial[train]),
        )
        return DepthSetup(lookahead, detector)

    def recent_decisions(self) -> int:
        return self.depth

    def _key(self) -> tuple:
        """All that p(a | prefix, d) depends on, so that models which differ only in their profiles share the work."""
        shuffle = (self.seed, self._pauses.tobytes()) if self.times == "shuffled" else None
        return self._own_lookahead, self.temperature, self._setup.detector, shuffle

    def _all_by_depth(self, decisions: Decisions) -> Array:
        return decisions.memo(
            ("by depth", self._key()), lambda: self._by_depth(decisions, decisions.option, decisions.owner)
        )

    def _by_depth(self, decisions: Decisions, options: Array, owner: Array, only: Array | None = None) -> Array:
        """p(a | prefix, d) for these options of these decisions, with a column for each d. `only` lists the owners."""
        choice = self._softmax_by_option(decisions)
        depths = np.arange(1, self.depth + 1)
        if self.times == "ignored":
            left: Array = depths - np.arange(decisions.step.max() + 1)[:, None] % depths
            cells = (left - 1).take(decisions.step[owner], axis=0)
            cells += len(depths) * options[:, None]
            return choice.take(cells)
        weights, choice = self._weights(decisions, only).T.take(owner, axis=1), choice.T.take(options, axis=1)
        totals = weights.cumsum(axis=0)
        for column in reversed(range(len(depths))):  # in place, as each depth reads only itself and shallower ones
            window = min(column + 1, len(weights))
            choice[column] = np.einsum("ko,ko->o", weights[:window], choice[column::-1][:window]) / totals[window - 1]
        return choice.T

    def _softmax_by_option(self, decisions: Decisions) -> Array:
        positions = decisions.tasks.positions
        visited = np.flatnonzero(np.bincount(decisions.position))
        options, counts = positions.options(visited)
        q_values = positions.q_values(self._own_lookahead, visited)[options]
        table = np.empty((options.max() + 1, q_values.shape[1]))
        table[options] = softmax(-shortfall(q_values, starts_of(counts)) / self.temperature, starts_of(counts))
        return table

    def _weights(self, decisions: Decisions, only: Array | None = None) -> Array:
        log_time = decisions.log_time
        if self.times == "shuffled":
            uniform = self._shuffling_numbers(decisions)
            log_time = log_seconds(draw_pauses(self._pauses, decisions.step, uniform))
        elif not len(self._pauses):
            log_time = np.full(len(decisions), np.nan)
        window = min(self.depth, decisions.trial_length.max())
        assert self._setup.detector
        return self._setup.detector.weights(log_time, decisions.step, window, only)

    def replanning(self, decisions: Decisions) -> Array:
        """The detector's probability that each step is a planning step."""
        return self._weights(decisions)[:, 0] if self.times != "ignored" else np.full(len(decisions), np.nan)

    def _shuffling_numbers(self, decisions: Decisions) -> Array:
        """Uniform numbers that a trial gets whatever else is in the study. A model of format 1 drew them by id."""
        if self.fitted.origin.named_tasks is None:
            hashes = pd.util.hash_array(np.array(decisions.task_keys, object))[decisions.task]
        else:
            hashes = pd.util.hash_array(np.array(decisions.participant_names, object))[decisions.participant]
        for part in (decisions.trial_number[decisions.trial], decisions.step, np.array([self.seed])):
            hashes = pd.util.hash_array(hashes + part.astype(np.uint64))
        return (hashes >> 11) / 2**53


@dataclass(kw_only=True, eq=False)
class ProAct(_ActsOnLookahead, ProfileModel[DepthSetup]):
    """ProAct with the paper's estimator: each trial's likeliest depth, split into profiles by least squares.

    The paper leaves several choices open, which are read as follows.

    - The prior over depths is uniform. Depths that tie give their mean, and the table of encodings also has the lowest
      and highest.
    - A sum of profiles is rounded to the nearest depth, and clipped to the range. Profiles are centred, and an unseen
      person or task has 0.
    - The weights w_k are the detector's probabilities, normalised over the window. Untimed, all weight is on k = t mod
      d.
    - Log times are standardised by the training median and median absolute deviation. An unknown time has probability
      0.5, and makes no update.
    - The prior for planning steps has the mean and variance of the training times that are more than 2 deviations
      above their trial's median.
    - The Normal-Gamma priors have kappa = alpha = 1, and the prior variance as beta. Likelihoods are the posterior
      predictive, at the time of the step weighed.

    Where every depth explains a trial equally well, its depth is empty and `identified` is false. So is the depth of a
    person or task with only such trials. Those trials still enter the least squares at the middle of the range.

    Args:
        users: Whether people have profiles.
        tasks: Whether tasks have.
        times: Whether pauses are `used`, `ignored` or `shuffled`.
        heuristic: `auto`, `unmet-goals`, `h-add`, `h-ff`, or a function of (state, goal).
        max_depth: By default, the depth that just solves the longest training task.
        step_cost: Of each step of the lookahead.
        temperature: Of the softmax.
    """

    learned_type: ClassVar[Any] = Profiles[DepthSetup]

    @property
    def _setup(self) -> DepthSetup:
        return self.learned.setup

    @property
    def explains(self) -> bool:
        return self.users and self.tasks and self.times == "used"

    def describe(self) -> str:
        if self.times == "shuffled":
            return "A control: ProAct with each pause replaced by a training pause of the same step number."
        sides = " and ".join(["the person"] * self.users + ["the task"] * self.tasks)
        depth = f"depends on {sides}" if sides else "is the same for all"
        return f"ProAct: a lookahead to a depth that {depth}.{' It ignores the pauses.' * (self.times == 'ignored')}"

    def _set_up(self, decisions: Decisions, train: Array) -> DepthSetup:
        return self._choose(decisions, train)

    def _candidates(self) -> Array:
        return np.arange(1.0, self.depth + 1)[:, None]

    def _component_names(self) -> list[str]:
        return ["depth"]

    def _log_likelihoods(self, decisions: Decisions, train: Array) -> Array:
        def compute() -> Array:
            chosen = self._by_depth(decisions, decisions.option[decisions.chosen], np.arange(len(decisions)))
            return sum_by_trial(chosen, decisions, train)

        return decisions.memo(("encoded", self._key(), train.tobytes()), compute)

    def _given(self, decisions: Decisions, z: Array) -> Array:
        return self._at_depth(self._all_by_depth(decisions), z, decisions.owner)

    def _at_depth(self, by_depth: Array, z: Array, owner: Array) -> Array:
        column = np.clip(np.floor(z[:, 0] + 0.5 + 1e-6).astype(int), 1, self.depth) - 1
        return by_depth[np.arange(len(by_depth)), column[owner]]

    def _next_probabilities(self, decisions: Decisions, last: Array) -> Array:
        options = decisions.options_of(last)
        owner = decisions.owner[options]
        by_depth = self._by_depth(decisions, decisions.option[options], owner, np.flatnonzero(last))
        return self._at_depth(by_depth, self._encodings(decisions), owner)

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        tables = super()._tables(study, decisions)
        if self.times == "used" and self.fitted.is_timed:
            steps = study.steps[["participant", "trial", "task", "step", "time_ms"]]
            tables["replanning"] = steps.assign(replanning=self.replanning(decisions))
        return tables


@dataclass(kw_only=True, eq=False)
class PooledProAct(_ActsOnLookahead, Theory[DepthSetup]):
    """ProAct's likelihood with planfit's estimator. A person's depth is a smooth blend of the whole depths round it."""

    learned_type: ClassVar[Any] = Pooled[TheorySetup[DepthSetup]]
    description: ClassVar[str] = "ProAct's lookahead with a lapse, and a depth for each person that is partly pooled."

    @property
    def _setup(self) -> DepthSetup:
        return self.chosen

    def choice_probabilities(self, decisions: Decisions, **values: Array) -> Array:
        distance = np.arange(1, self.depth + 1) - np.minimum(values["depth"], self.depth + 3)[:, None]
        weights = np.exp(-(distance**2))
        return (weights * self._all_by_depth(decisions)).sum(axis=1) / weights.sum(axis=1)
