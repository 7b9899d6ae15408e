"""ProAct with search depth as the encoding (Zhang, Liu, Kulic, Carreno-Medrano and Burke, 2025, eqs. 2 to 7).

A person looks d steps ahead and then acts on that search, which has d - k steps left k steps later:

    p(a_t | prefix, d) = sum over k < d of w_k softmax(Q_(d-k)(s_t, .) / temperature)

With times, w_k is the detector's P(Pl = t - k), normalised over the window. Without them a person replans only when
the plan runs out, so all the weight is on k = t mod d.
"""

from dataclasses import asdict, dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from planfit.arrays import Array, softmax, starts_of
from planfit.errors import PlanfitError
from planfit.models.base import Forecast
from planfit.models.detector import ReplanningDetector
from planfit.models.guidance import LookaheadModel, shortfall
from planfit.models.pauses import draw_pauses
from planfit.models.profiles import ProfileModel, sum_by_trial
from planfit.progress import note
from planfit.studies.decisions import Decisions, log_seconds
from planfit.studies.study import Study


@dataclass(kw_only=True, eq=False)
class ProAct(ProfileModel, LookaheadModel):
    times: Literal["used", "ignored", "shuffled"] = "used"
    """`shuffled` is a control: each pause is replaced by one from the training data at the same step number."""
    step_cost: float = 0.0
    temperature: float = 1.0
    seed: int = 0

    profile_columns: ClassVar[tuple[str, ...]] = ("depth",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0.05 <= self.temperature < np.inf:
            raise PlanfitError("--temperature must be 0.05 or more.")

    def _candidates(self) -> Array:
        return np.arange(1.0, self.learned["depth"] + 1)[:, None]

    def _component_names(self) -> list[str]:
        return ["depth"]

    def _fit(self, decisions: Decisions, train: Array) -> None:
        self._choose_lookahead(decisions, train)
        if self.times != "ignored":
            if not self.learned["pauses"]:
                note("There are no thinking times to learn from, so ProAct weighs all planning steps alike.")
            self.learned["detector"] = decisions.memo(
                ("detector", train.tobytes()),
                lambda: asdict(ReplanningDetector.fit_logs(decisions.log_time[train], decisions.trial[train])),
            )
        super()._fit(decisions, train)
        if np.ptp(self._log_likelihoods(decisions, train).sum(axis=0)) < 1e-9:
            note("Every depth explains these decisions equally well, so depth is not identified. Try --heuristic.")

    def _log_likelihoods(self, decisions: Decisions, train: Array) -> Array:
        def compute() -> Array:
            chosen = self._by_depth(decisions, decisions.option[decisions.chosen], np.arange(len(decisions)))
            return sum_by_trial(chosen, decisions, train)

        return decisions.memo(("encoded", self._key(), train.tobytes()), compute)

    def _given(self, decisions: Decisions, z: Array) -> Array:
        by_depth = decisions.memo(
            ("by depth", self._key()), lambda: self._by_depth(decisions, decisions.option, decisions.owner)
        )
        return self._at_depth(by_depth, z, decisions.owner)

    def _at_depth(self, by_depth: Array, z: Array, owner: Array) -> Array:
        column = np.clip(np.floor(z[:, 0] + 0.5 + 1e-6).astype(int), 1, self.learned["depth"]) - 1
        return by_depth[np.arange(len(by_depth)), column[owner]]

    def _memory(self) -> int:
        return self.learned["depth"]

    def _next_probabilities(self, decisions: Decisions, last: Array) -> Array:
        options = decisions.options_of(last)
        owner = decisions.owner[options]
        by_depth = self._by_depth(decisions, decisions.option[options], owner, np.flatnonzero(last))
        return self._at_depth(by_depth, self._encodings(decisions), owner)

    def _key(self) -> tuple:
        """All that p(a | prefix, d) depends on, so that models which differ only in their profiles share the work."""
        shuffle = (self.seed, str(self.learned["pauses"])) if self.times == "shuffled" else None
        return self._lookahead(self.step_cost, True), self.temperature, str(self.learned.get("detector")), shuffle

    def _by_depth(self, decisions: Decisions, options: Array, owner: Array, only: Array | None = None) -> Array:
        """p(a | prefix, d) for these options of these decisions, with a column for each d. `only` lists the owners."""
        choice = self._softmax_by_option(decisions)
        depths = np.arange(1, self.learned["depth"] + 1)
        if self.times == "ignored":
            left = depths - np.arange(decisions.step.max() + 1)[:, None] % depths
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
        q_values = positions.q_values(self._lookahead(self.step_cost, True), visited)[options]
        table = np.empty((options.max() + 1, q_values.shape[1]))
        table[options] = softmax(-shortfall(q_values, starts_of(counts)) / self.temperature, starts_of(counts))
        return table

    def _weights(self, decisions: Decisions, only: Array | None = None) -> Array:
        log_time = decisions.log_time
        if self.times == "shuffled":
            # Drawn by name, so that a trial gets the same pauses whatever else is in the study.
            people = pd.util.hash_array(np.array(decisions.participant_names, object))[decisions.participant]
            for part in (decisions.trial_number[decisions.trial], decisions.step, np.array([self.seed])):
                people = pd.util.hash_array(people + part.astype(np.uint64))
            log_time = log_seconds(draw_pauses(self.learned["pauses"], decisions.step, (people >> 11) / 2**53))
        elif not self.learned["pauses"]:
            log_time = np.full(len(decisions), np.nan)
        window = min(self.learned["depth"], decisions.trial_length.max())
        return ReplanningDetector(**self.learned["detector"]).weights(log_time, decisions.step, window, only)

    def replanning(self, decisions: Decisions) -> Array:
        """The detector's probability that each step is a planning step."""
        return self._weights(decisions)[:, 0] if self.times != "ignored" else np.full(len(decisions), np.nan)

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        return super().forecast(trial, waiting)._replace(replanning=self.replanning(trial)[-1])

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        tables = super().tables(study)
        if self.times == "used" and self.learned["pauses"]:
            steps = study.steps[["participant", "trial", "task", "step", "time_ms"]]
            tables["replanning"] = steps.assign(replanning=self.replanning(study.decisions))
        return tables
