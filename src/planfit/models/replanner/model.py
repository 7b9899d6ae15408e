"""The replanner as a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.base import Environment
from planfit.errors import PlanfitError, TooLargeError, UnavailableError
from planfit.inference.covariates import Term
from planfit.inference.likelihood import Likelihood, Prior
from planfit.inference.parameters import Real
from planfit.inference.posterior import Effects, Posterior
from planfit.inference.tables import Scale
from planfit.models.ability import Ability
from planfit.models.base import Evidence, Forecast, Tables
from planfit.models.cues import Cues, common_schemas
from planfit.models.guidance import LooksAhead
from planfit.models.pauses import log_ranges, resolution_ms
from planfit.models.pooled import Pooled, PooledModel
from planfit.models.replanner import layout
from planfit.models.replanner.likelihood import ReplannerLikelihood
from planfit.models.replanner.structure import PARAMETERS, PARTS, USUAL_PAUSE, WAYS, Structure
from planfit.models.replanner.tables import belief_table, replanner_scales, replanner_tables
from planfit.models.simulation import Move, Player
from planfit.planners.oracle import NO_PLANNER
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.endings import with_last_pauses
from planfit.studies.study import Study

DEEPEST_PARTIAL_PLAN = 8

_MADE_UP_SPREADS = ([0.6, 0.3, 0.25, 0.25, 0.5, 0.2, 0.2], [0.3, 0.15, 0.05, 0.1, 0.3, 0.1, 0.1])


@dataclass(kw_only=True, eq=False)
class Replanner(LooksAhead, PooledModel[Structure]):
    """A hidden Markov model of the plan in mind, which explains actions and pauses together.

    Args:
        heuristic: `auto`, `unmet-goals`, `h-add`, `h-ff`, or a function of (state, goal).
        max_depth: The longest partial plan; by default 8, or less for short tasks.
        planner: Where optimal actions come from; by default the state graph. With `none`, or where they cannot
            be had, it estimates them from its lookahead.
        without: For an ablation, any of: times, people, tasks, appeal, motor, habits, commitment, solutions, ways.
    """

    planner: str | None = None
    without: tuple[str, ...] = ()

    learned_type: ClassVar[Any] = Pooled[Structure]
    parameters: ClassVar[Mapping[str, Real]] = PARAMETERS
    pace_parameters: ClassVar[tuple[str, ...]] = ("thinking", "pause")
    description: ClassVar[str] = "Keeps or renews a hidden plan at each step, and explains the action and the pause."
    memory: ClassVar[int | None] = 3  # cues look two steps back, and the plan in hand sums up the rest

    def __post_init__(self) -> None:
        super().__post_init__()
        self.without = tuple(self.without)
        if unknown := set(self.without) - set(PARTS):
            raise PlanfitError(f"The replanner has no part '{min(unknown)}'. Its parts are {', '.join(PARTS)}.")

    @classmethod
    def example(cls, tasks: Environment, **settings: Any) -> Self:
        """A replanner with round, made-up parameters, for simulating tasks that nobody has played yet."""
        return cls(name="replanner", **settings).made_up(tasks)

    @property
    def structure(self) -> Structure:
        return self.learned.setup

    @property
    def explains_pauses(self) -> bool:
        return self.structure.timed

    def method(self) -> str:
        how = ", as estimated from that lookahead without the state graph" * self.structure.bounded
        return f"{self._describe_lookahead(self.structure.lookahead)}, or held a whole solution{how}"

    @property
    def is_bounded(self) -> bool:
        return self.structure.bounded

    @property
    def planner_of_optimal_actions(self) -> str | Literal[False] | None:
        return False if self.structure.bounded else self.planner

    def ability(self, decisions: Decisions) -> Ability | None:
        return None if self.structure.bounded else super().ability(decisions)

    def cues(self, decisions: Decisions) -> Cues:
        return Cues(
            decisions,
            self._lookahead(self.structure.lookahead),
            self.planner_of_optimal_actions,
            self.structure.schemas,
        )

    def likelihood(self, decisions: Decisions) -> ReplannerLikelihood:
        likelihood = ReplannerLikelihood(self.structure, self.learned.terms, self.cues(decisions))
        likelihood.use_option_effects(self.posterior.option_keys)
        return likelihood

    def run_trial(self, trial: Decisions, waiting: bool) -> ReplannerLikelihood:
        likelihood = self.likelihood(trial)
        if waiting:
            likelihood.data.status[-1] = layout.WAITING
        likelihood.run(self.posterior.values(trial), np.zeros(1, np.int64))
        return likelihood

    def evidence(self, decisions: Decisions, waiting: bool = False, paces: Sequence[float] = (1.0,)) -> list[Evidence]:
        likelihood, at = self.likelihood(decisions), self.posterior.values(decisions)
        data, results, found = likelihood.data, likelihood.results, []
        if waiting:
            data.status[decisions.trial_starts[1:] - 1] = layout.WAITING
        for pace in paces:
            likelihood.data = data._replace(log_time=data.log_time - np.log(pace))
            likelihood.run(at, np.arange(len(decisions.trial_length)))
            found.append(Evidence(results.probability.copy(), results.beliefs[:, layout.PAUSE_LIKELIHOOD].copy()))
        return found

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        results = self.run_trial(trial, waiting).results
        return Forecast(results.probability[trial.starts[-2] :], results.beliefs[-1, layout.REPLANNING])

    def _set_up(self, decisions: Decisions, train: Array, terms: Sequence[Term]) -> Structure:
        bounded = not self._knows_optimal_actions(decisions)
        lookahead = self._choose_lookahead(decisions, train, DEEPEST_PARTIAL_PLAN)
        schemas = common_schemas(decisions, train)
        cues = Cues(decisions.of_trials(np.zeros(1, np.int64))[0], self._lookahead(lookahead), False, schemas)
        timed = self.fitted.is_timed and "times" not in self.without
        ways = () if "ways" in self.without else WAYS
        resolution = resolution_ms(time_ms := decisions.time_ms[train])
        return Structure(
            cues=tuple(cues.of_decisions()),
            covariates=tuple(term.label for term in terms),
            habits=(*cues.of_options, *(name for name in cues.ways() if ways and name not in WAYS)),
            ways=ways,
            bounded=bounded,
            schemas=schemas,
            lookahead=lookahead,
            timed=timed,
            typical_log_time=float(np.nanquantile(log_ranges(time_ms, resolution)[0], USUAL_PAUSE)) if timed else 0.0,
            resolution_ms=resolution,
        )

    def _knows_optimal_actions(self, decisions: Decisions) -> bool:
        """It goes on without them, unless a planner was asked for."""
        try:
            decisions.optimal(self.planner)
        except (TooLargeError, UnavailableError) as error:
            if self.planner not in (None, NO_PLANNER):
                raise
            note(
                f"{self.title} estimates optimal actions and distances from its own bounded lookahead, so its whole "
                f"solutions are approximate, and it gives no ability. The exact ones cannot be had: {error}"
            )
            return False
        return True

    def _prior(self, setup: Structure, terms: Sequence[Term]) -> Prior:
        return setup.prior(self.without)

    def _likelihood(self, decisions: Decisions) -> Likelihood:
        return ReplannerLikelihood(self.structure, self.learned.terms, self.cues(decisions))

    def _observing(self, decisions: Decisions, train: Array) -> Likelihood:
        """A pause that the time limit cut short tells that it would have been longer."""
        longer, made = with_last_pauses(decisions) if self.structure.timed else (decisions, np.ones(len(train), bool))
        likelihood = ReplannerLikelihood(self.structure, self.learned.terms, self.cues(longer))
        likelihood.observed, likelihood.cut_short = made.copy(), ~made
        likelihood.observed[made] = train
        return likelihood

    def _estimate(self, decisions: Decisions, train: Array) -> Posterior:
        # The ensemble holds a replanner too, so a comparison asks for each fit twice.
        key = (
            "replanner",
            self._lookahead(self.structure.lookahead),
            self.planner,
            self.without,
            self.quick,
            self.start,
            train.tobytes(),
        )
        estimate = super()._estimate
        return decisions.memo(key, lambda: estimate(decisions, train), travels=True)

    def _made_up_spreads(self, prior: Prior) -> list[Array]:
        return [np.array(spreads[: len(prior.intercepts)]) for spreads in _MADE_UP_SPREADS]

    def _weight_labels(self) -> pd.DataFrame:
        return pd.DataFrame(self.structure.names, columns=["acts_on", "cue"])

    def _profiles(self, study: Study, likelihood: Likelihood, people: Effects) -> Tables:
        return replanner_tables(self, study, likelihood, people)

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        tables = super()._tables(study, decisions)
        tables["fit"][["timed", "bounded_search"]] = self.structure.timed, self.structure.bounded
        return tables | {"replanning": belief_table(self, study, decisions)}

    @property
    def effect_names(self) -> list[str]:
        return list(self.structure.profile)

    def scales(self, decisions: Decisions) -> dict[str, Scale]:
        return replanner_scales(self, decisions)

    def player(self) -> Player:
        plan_in: dict[tuple[int, int], int] = {}

        def play(decisions: Decisions, last: Array, rng: np.random.Generator) -> Move:
            likelihood = self.likelihood(decisions)
            trials = list(zip(decisions.trial_participant.tolist(), decisions.trial_number.tolist(), strict=True))
            if plan_in:
                likelihood.data.known_plan[np.flatnonzero(last) - 1] = [plan_in[trial] for trial in trials]
            fresh, plan, choice, log_time = likelihood.draw_last(self.posterior.values(decisions), rng).T
            plan_in.update(zip(trials, plan.astype(int).tolist(), strict=True))
            unit = (self.structure.resolution_ms or 1) if self.structure.timed else np.nan
            time_ms = unit * np.round(1000 * np.exp(log_time) / unit)
            hidden = {"true_replanning": fresh.astype(int), "true_plan": plan.astype(int)}
            return Move(choice.astype(int), time_ms, hidden)

        return play
