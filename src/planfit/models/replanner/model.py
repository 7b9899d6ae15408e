"""The replanner as a model."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.models.base import Forecast
from planfit.models.covariates import choose_terms
from planfit.models.cues import Cues, common_schemas
from planfit.models.guidance import LookaheadModel
from planfit.models.replanner import inputs, kernels, learning
from planfit.models.replanner.structure import PARTS, PROFILE
from planfit.models.replanner.tables import replanner_tables
from planfit.models.rollout import Design, Move, Player, roll_out
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
from planfit.studies.taskset import TaskSet
lazy from planfit.models.replanner.estimation import estimate

DEEPEST_PARTIAL_PLAN = 8

_SAMPLE_DECISIONS = 60_000
_FEWEST_SAMPLES = 4
_EXAMPLE_PAUSE_MS = 700
_EXAMPLE_SPREADS = ([0.6, 0.3, 0.25, 0.25, 0.5], [0.3, 0.15, 0.05, 0.1, 0.3], [0.5], [0.1])


@dataclass(kw_only=True, eq=False)
class Replanner(LookaheadModel):
    planner: str | None = None
    without: tuple[str, ...] = ()
    """Parts to take away, for an ablation: see `structure.PARTS`."""

    learns_from_whole_trials: ClassVar[bool] = True
    reads_covariates: ClassVar[bool] = True
    profile_columns: ClassVar[tuple[str, ...]] = PROFILE

    def __post_init__(self) -> None:
        super().__post_init__()
        self.without = tuple(self.without)
        if unknown := set(self.without) - set(PARTS):
            raise PlanfitError(f"The replanner has no part '{min(unknown)}'. Its parts are {', '.join(PARTS)}.")

    @classmethod
    def example(cls, tasks: TaskSet, **settings: Any) -> Self:
        """A replanner with round, made-up parameters, for simulating tasks that nobody has played yet."""

        def first_option(decisions: Decisions, last: Array, _: np.random.Generator) -> Move:
            return Move(decisions.choice[last], decisions.time_ms[last])

        model = cls(name="replanner", **settings)
        tour = roll_out(Design.random(tasks, 1, len(tasks.problems)), first_option, seed=0, max_steps=4, title="")
        model.learned = {
            "domain": tasks.domain.text,
            "kind": tasks.kind,
            "simulated": True,
            "pauses": [[_EXAMPLE_PAUSE_MS]],
        }
        model._choose_inputs(tour.decisions, np.ones(len(tour.steps), bool))
        weights, precision = inputs.structure_of(model.learned).prior(np.log(_EXAMPLE_PAUSE_MS / 1000), model.without)
        model.learned |= {
            "weights": weights,
            "weight_errors": 0 * precision,
            "spreads": [np.diag(np.square(deviations)) for deviations in _EXAMPLE_SPREADS],
            "people": {}, "tasks": {}, "task_covariances": {},
            "keys": [np.zeros(0, np.int64)] * 2,
            "option_effects": np.zeros(2),
            "information_per_decision": np.zeros((len(PROFILE), len(PROFILE))),
            "log_likelihood": 0.0, "converged": True, "evaluations": 0,
        }  # fmt: skip
        return model

    def cues(self, decisions: Decisions) -> Cues:
        self.check_fitted()
        return Cues(decisions, self._lookahead(step_cost=0.0, may_undo=False), self.planner, self.learned["schemas"])

    def _choose_inputs(self, decisions: Decisions, train: Array) -> Cues:
        decisions.optimal(self.planner)  # first, since it is what a large task may refuse
        self._choose_lookahead(decisions, train, DEEPEST_PARTIAL_PLAN)
        terms = choose_terms(decisions, train)
        self.learned |= {
            "timed": bool(self.learned["pauses"]) and "times" not in self.without,
            "schemas": common_schemas(decisions, train),
            "terms": terms,
            "covariates": list(dict.fromkeys(term["column"] for term in terms)),
        }
        cues = self.cues(decisions)
        self.learned |= {"cues": list(cues.of_decisions), "habits": list(cues.of_options)}
        return cues

    def _fit(self, decisions: Decisions, train: Array) -> None:
        cues = self._choose_inputs(decisions, train)
        # The ensemble holds a replanner too, so a comparison asks for each fit twice.
        key = ("replanner", self._lookahead(0.0, False), self.planner, self.without, train.tobytes())
        self.learned |= decisions.memo(key, lambda: self._estimate(cues, train), travels=True)
        if not self.learned["converged"]:
            note(
                "The fit of replanner did not converge, so its profiles and intervals are not to be trusted. "
                "More trials, or fewer covariates, may help."
            )

    def _estimate(self, cues: Cues, train: Array) -> dict[str, Any]:
        """A large study begins from the fit to a sample of its trials, so that most of the climb is cheap."""
        decisions, one_in = cues.decisions, int(train.sum()) // _SAMPLE_DECISIONS
        drawn = np.random.default_rng(0).permutation(len(decisions.trial_length)) % max(one_in, 1) == 0
        if one_in < _FEWEST_SAMPLES or not (sample := train & drawn[decisions.trial]).any():
            return estimate(self.learned, cues, train, self.without, "afresh")
        part, rows = decisions.leading_to(sample)
        rough = estimate(self.learned, self.cues(part), sample[rows], self.without, "afresh")
        return estimate(self.learned | rough, cues, train, self.without, "from a sample")

    def refitted(self, decisions: Decisions, train: Array) -> Self:
        """A copy that is fitted to part of this model's training data, starting from where this one ended."""
        part, rows = decisions.leading_to(train)
        return self._with(estimate(self.learned, self.cues(part), train[rows], self.without, "refit"))

    def prepare(self, decisions: Decisions) -> inputs.Prepared:
        return inputs.prepare(self.learned, self.cues(decisions))

    def filter(self, cues: Cues) -> inputs.Prepared:
        """The probabilities and beliefs at every decision, each from the past and the pause alone."""
        prepared = inputs.prepare(self.learned, cues)
        learning.run_in_order(self.learned, prepared)
        return prepared

    def filter_trial(self, trial: Decisions, waiting: bool) -> inputs.Prepared:
        prepared = self.prepare(trial)
        if waiting:
            prepared.passes.data.status[-1] = kernels.WAITING
        prepared.passes.run(prepared.weights, np.zeros(1, np.int64), backward=False)
        return prepared

    def probabilities(self, decisions: Decisions, wanted: Array) -> Array:
        self.check_fitted()
        part, rows = learning.with_history(self.learned, decisions, wanted)
        return self.filter(self.cues(part)).passes.results.probability[part.options_of(wanted[rows])]

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        results = self.filter_trial(trial, waiting).passes.results
        return Forecast(results.probability[trial.starts[-2] :], results.beliefs[-1, kernels.REPLANNING])

    def having_seen(self, decisions: Decisions) -> Self:
        updated = learning.run_in_order(self.learned, self.prepare(decisions))
        return self._with({"people": self.learned["people"] | updated})

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        self.check_fitted()
        return replanner_tables(self.learned, study, self.cues)

    def populated(self, design: Design, rng: np.random.Generator) -> Self:
        """People and tasks that the model has not met are drawn from its populations. Everyone is known exactly."""
        people, tasks = dict(self.learned["people"]), dict(self.learned["tasks"])
        for name in sorted(set(design.trials["participant"].astype(str)) - set(people)):
            effects = np.linalg.cholesky(self.learned["spreads"][0]) @ rng.standard_normal(len(PROFILE))
            people[name] = {"effects": effects, "trials": []}
        for name in sorted(set(design.trials["task"]) - set(tasks)):
            tasks[name] = np.linalg.cholesky(self.learned["spreads"][1]) @ rng.standard_normal(len(PROFILE))
        exact = {"covariance": 1e-20 * np.eye(len(PROFILE))}
        return self._with({"people": {name: record | exact for name, record in people.items()}, "tasks": tasks})

    def _memory(self) -> int:
        return 3  # cues look two steps back, and the plan in hand sums up the rest

    def _player(self) -> Player:
        plan_in: dict[tuple[int, int], int] = {}

        def play(decisions: Decisions, last: Array, rng: np.random.Generator) -> Move:
            prepared = self.prepare(decisions)
            trials = list(zip(decisions.trial_participant.tolist(), decisions.trial_number.tolist(), strict=True))
            if plan_in:
                prepared.passes.data.known_plan[np.flatnonzero(last) - 1] = [plan_in[trial] for trial in trials]
            fresh, plan, choice, log_time = prepared.passes.draw_last(prepared.weights, rng).T
            plan_in.update(zip(trials, plan.astype(int).tolist(), strict=True))
            time_ms = np.ceil(1000 * np.exp(log_time)) if self.learned["timed"] else np.full(len(trials), np.nan)
            return Move(
                choice.astype(int), time_ms, {"true_replanning": fresh.astype(int), "true_plan": plan.astype(int)}
            )

        return play
