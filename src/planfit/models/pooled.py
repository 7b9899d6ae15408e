"""Models that are fitted by planfit's estimator, with partial pooling, intervals and covariates."""

import copy
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from planfit.arrays import Array, distinct_keys
from planfit.environments.base import Capability, Environment
from planfit.errors import TooLargeError, UnavailableError
from planfit.frozen import Frozen
from planfit.inference.covariates import Term, choose_terms
from planfit.inference.learning import Learnt, run_in_order, with_history
from planfit.inference.likelihood import Likelihood, Prior
from planfit.inference.parameters import Real
from planfit.inference.posterior import Effects, Posterior
from planfit.inference.tables import Scale, weight_table
from planfit.models.ability import ABILITY, Ability, corrections, find_ability
from planfit.models.base import Model, Tables, training_part
from planfit.models.contrasts import Contrasts
from planfit.models.design import Design
from planfit.models.origin import Origin
from planfit.models.pauses import steady_pauses
from planfit.models.simulation import Move, simulate
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.endings import endings_of
from planfit.studies.study import Study
lazy from planfit.inference.estimator import Start, estimate
lazy from planfit.inference.starts import find_modes

MADE_UP_PAUSE_MS = 700

_TOUR_STEPS = 40
_SAMPLE_OPTIONS = 40_000
_LEAST_SAMPLE = 8_000  # decisions


@dataclass(frozen=True, eq=False)
class Pooled[Setup](Frozen):
    setup: Setup
    """What the model chose from the training data before the estimator began."""
    terms: tuple[Term, ...]
    posterior: Posterior


@dataclass(kw_only=True, eq=False)
class PooledModel[Setup](Model[Pooled[Setup]]):
    """A subclass gives `_set_up`, `_prior`, `_likelihood`, `_weight_labels` and `_profiles`."""

    start: int = 0
    """Any other number than 0 draws other starting points, to see whether the fit depends on them."""

    learns_from_whole_trials: ClassVar[bool] = True
    reads_covariates: ClassVar[bool] = True
    pace_parameters: ClassVar[tuple[str, ...]] = ()
    """Those that pauses tell, and choices do not."""
    has_relative_profiles: ClassVar[bool] = True
    """Whether its `scales` take effects less the mean of the study's people."""

    def _set_up(self, decisions: Decisions, train: Array, terms: Sequence[Term]) -> Setup:
        raise NotImplementedError

    def _prior(self, setup: Setup, terms: Sequence[Term]) -> Prior:
        raise NotImplementedError

    def _likelihood(self, decisions: Decisions) -> Likelihood:
        raise NotImplementedError

    def _weight_labels(self) -> pd.DataFrame:
        """For each weight, the parameter that it `acts_on` and the `cue` that it multiplies."""
        raise NotImplementedError

    def _profiles(self, study: Study, likelihood: Likelihood, people: Effects) -> Tables:
        """`user_profiles` first. The likelihood has been run, and `people` are the study's."""
        raise NotImplementedError

    def _made_up_spreads(self, prior: Prior) -> list[Array]:
        """For people and for tasks, the standard deviation of each effect."""
        return [np.where(varies, 0.5, 1e-5) for varies in prior.varies]

    @property
    def posterior(self) -> Posterior:
        return self.learned.posterior

    @property
    def prior(self) -> Prior:
        return self._prior(self.learned.setup, self.learned.terms)

    @property
    def covariates(self) -> list[str]:
        return list(dict.fromkeys(term.column for term in self.learned.terms))

    def likelihood(self, decisions: Decisions) -> Likelihood:
        """The fitted model, applied to some decisions."""
        likelihood = self._likelihood(decisions)
        likelihood.use_option_effects(self.posterior.option_keys)
        return likelihood

    def _learn(self, decisions: Decisions, train: Array) -> Pooled[Setup]:
        start = self._before_data(decisions, train)
        posterior = start._estimate(decisions, train)
        if not posterior.converged:
            note(
                f"The fit of {self.title} did not converge, so its profiles and intervals are not to be trusted. "
                "More trials, or fewer covariates, may help."
            )
        return replace(start.learned, posterior=posterior)

    def _before_data(self, decisions: Decisions, train: Array) -> Self:
        terms = choose_terms(decisions, train)
        setup = self._set_up(decisions, train, terms)
        return self._with(learned=Pooled(setup, terms, Posterior.before_data(self._prior(setup, terms))))

    def _estimate(self, decisions: Decisions, train: Array) -> Posterior:
        """A large study begins from the fit to a sample of its people, so that most of the climb is cheap."""
        whole, prior = self._observing(decisions, train), self.prior
        part, rows = starting_sample(decisions)
        is_all = part is decisions
        if is_all and (self.quick or (prior.start_sd is None and not self.start)):
            return estimate(whole, prior, [self.posterior], Start.FAR, careful=not self.quick)
        sample = whole if is_all else self._observing(part, train[rows])
        modes = (
            [estimate(sample, prior, [self.posterior])]
            if self.quick
            else find_modes(sample, prior, self.posterior, self.start)
        )
        return estimate(whole, prior, modes, Start.SAMPLE, careful=not self.quick)

    def _observing(self, decisions: Decisions, train: Array) -> Likelihood:
        likelihood = self._likelihood(decisions)
        likelihood.observed = train
        return likelihood

    def posterior_of_part(self, likelihood: Likelihood, train: Array) -> Posterior:
        """From some of the likelihood's decisions, starting where this fit ended, but knowing nothing of the others."""
        decisions, start, before = likelihood.decisions, self.posterior, likelihood.observed
        people = start.people.of(distinct_keys(decisions.person_keys, decisions.participant[train])[0])
        tasks = start.tasks.of(distinct_keys(decisions.task_keys, decisions.task[train])[0])
        likelihood.observed = train
        posterior = estimate(likelihood, self.prior, [replace(start, people=people, tasks=tasks)], Start.NEAR)
        likelihood.observed = before
        likelihood.use_option_effects(posterior.option_keys)
        return posterior

    def fitted_afresh(self, study: Study, keep_spreads: bool) -> Self:
        """A copy that is fitted to a similar study. It starts at this one's weights, knowing nothing of people."""
        everything = np.ones(len(study.decisions), bool)
        decisions, observed = training_part(study.decisions, everything, endings_of(study))
        start = replace(self.posterior, people=Effects.of_nobody(self.posterior.people.spread))
        how = Start.NEAR if keep_spreads else Start.SAMPLE
        posterior = estimate(self._observing(decisions, observed), self.prior, [start], how, careful=True)
        return self._with(origin=Origin.of(study, decisions)).with_posterior(posterior)

    def fitted_with(self, study: Study, covariates: Mapping[str, Array]) -> tuple[Self, Decisions]:
        """A copy that is fitted with further covariates, given by decision, and decisions that have them."""
        other = copy.copy(study)
        other.decisions = replace(study.decisions, covariates=study.decisions.covariates | dict(covariates))
        return copy.copy(self).fit(other), other.decisions

    def with_posterior(self, posterior: Posterior) -> Self:
        return self._with(learned=replace(self.learned, posterior=posterior))

    def run(self, likelihood: Likelihood) -> Learnt:
        """Fill in every probability, each from the past and the pause alone, learning people as they act."""
        return run_in_order(likelihood, self.posterior, self.fitted.origin.is_new(likelihood.decisions))

    def probabilities(self, decisions: Decisions, wanted: Array) -> Array:
        part, rows = with_history(decisions, wanted, self.fitted.origin.is_new(decisions))
        self.run(likelihood := self.likelihood(part))
        return likelihood.probabilities[part.options_of(wanted[rows])]

    def _probabilities(self, decisions: Decisions) -> Array:
        """With each person as the model knows them now."""
        likelihood = self.likelihood(decisions)
        likelihood.run(self.posterior.values(decisions), np.arange(len(decisions.trial_length)))
        return likelihood.probabilities

    def having_seen(self, decisions: Decisions) -> Self:
        origin = self.fitted.origin
        if not origin.is_new(decisions).all():
            return self
        people = self.run(self.likelihood(decisions)).people
        return self._with(origin=origin.having_seen(decisions)).with_posterior(replace(self.posterior, people=people))

    @property
    def effect_names(self) -> list[str]:
        """The parameters, in the order of people's effects."""
        return list(self.parameters)

    @property
    def measures(self) -> Mapping[str, Real]:
        return {"ability": ABILITY, **super().measures}

    def scales(self, decisions: Decisions) -> dict[str, Scale]:
        """For each parameter in which people may differ."""
        return dict.fromkeys(self.profile_columns, Scale.of_differences(np.positive, "weight"))

    def ability(self, decisions: Decisions) -> Ability | None:
        """None where the fewest steps are not known or mean nothing, as in a maze."""

        def find() -> Ability | None:
            with suppress(TooLargeError, UnavailableError):
                return find_ability(self, decisions) if Capability.SEARCH in decisions.tasks.offers else None
            return None

        return decisions.memo(("ability", self.posterior), find) if self.profile_columns else None

    def covariate_weights(self, terms: Sequence[Term]) -> Array:
        """By term and parameter, the fitted effect of one unit; 0 for any that the fit lacks."""
        labels, scales = self._weight_labels(), {term.label: term.scale for term in self.learned.terms}
        weights = dict(zip(zip(labels["cue"], labels["acts_on"], strict=True), self.posterior.weights, strict=True))
        rows = [
            [weights.get((term.label, name), 0) / scales.get(term.label, np.inf) for name in self.effect_names]
            for term in terms
        ]
        return np.reshape(rows, (len(terms), len(self.effect_names)))

    def user_profiles(self, study: Study) -> pd.DataFrame:
        return self._with_profiles(study, self.recognised(study))[0]["user_profiles"]

    def _with_profiles(self, study: Study, decisions: Decisions) -> tuple[Tables, Likelihood, Learnt]:
        origin = self.fitted.origin
        learnt = self.run(likelihood := self.likelihood(decisions))
        people = learnt.people.of(decisions.person_keys)
        tables = self._profiles(study, likelihood, people)
        new = np.bincount(decisions.trial_participant, origin.is_new(decisions), len(decisions.person_keys))
        seen = [len(origin.trials.get(key, ())) for key in decisions.person_keys]
        tables["user_profiles"].insert(1, "trials", seen + new.astype(int))
        if ability := self.ability(decisions):
            found = ability.with_interval(people, corrections(self, ability, decisions, people))
            for place, (ending, values) in enumerate(zip(("", "_low", "_high"), found, strict=True), start=2):
                tables["user_profiles"].insert(place, f"ability{ending}", values)
        return tables, likelihood, learnt

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        tables, likelihood, learnt = self._with_profiles(study, decisions)
        weights = weight_table(self._weight_labels(), self.posterior, self.prior)
        fit = {name: getattr(self.posterior, name) for name in ("converged", "log_likelihood", "evaluations")}
        of_terms = Contrasts(self, likelihood, learnt).tables(self.learned.terms, weights) if self.learned.terms else {}
        return tables | of_terms | {"weights": weights, "fit": pd.DataFrame([fit])}

    def made_up(self, tasks: Environment) -> Self:
        def first_option(decisions: Decisions, last: Array, _: np.random.Generator) -> Move:
            return Move(decisions.choice[last], np.full(last.sum(), float(MADE_UP_PAUSE_MS)))

        self._check_suits(tasks)
        design = Design.random(tasks, 1, len(tasks.problems))
        tour = simulate(design, first_option, 0, _TOUR_STEPS, "").decisions
        begun = self._begun(Origin.of_tasks(tasks), steady_pauses(MADE_UP_PAUSE_MS))
        model = begun._before_data(tour, np.ones(len(tour), bool))
        people, of_tasks = (Effects.of_nobody(np.diag(sd**2)) for sd in self._made_up_spreads(model.prior))
        return model.with_posterior(replace(model.posterior, people=people, tasks=of_tasks))

    def with_people(self, design: Design, rng: np.random.Generator) -> Self:
        """People and tasks that the model has not met are drawn from its populations. Everyone is known exactly."""
        people = self.posterior.people.with_drawn(design.keys_of_people(), rng)
        tasks = self.posterior.tasks.with_drawn(design.keys_of_tasks(), rng)
        return self.with_posterior(replace(self.posterior, tasks=tasks)).with_effects(people)

    def with_effects(self, people: Effects) -> Self:
        """A copy that knows just these people, and exactly."""
        exact = Effects.known(people.keys, people.means, 0 * people.covariances, people.spread)
        return self.with_posterior(replace(self.posterior, people=exact, information_per_decision=None))


def starting_sample(decisions: Decisions) -> tuple[Decisions, Array]:
    """Few enough people for a rough fit to be quick, and the rows that their decisions had."""

    def compute() -> tuple[Decisions, Array] | None:
        sampled = sample_of_people(decisions, max(int(_SAMPLE_OPTIONS / decisions.option_count.mean()), _LEAST_SAMPLE))
        return decisions.of_trials(sampled) if len(sampled) < len(decisions.trial_length) else None

    return decisions.memo("starting sample", compute) or (decisions, np.arange(len(decisions)))


def sample_of_people(decisions: Decisions, size: int) -> Array:
    """The trials of people who have about that many decisions between them; all, unless there are twice as many."""
    people = np.unique(decisions.trial_participant)
    order = np.random.default_rng(0).permutation(people[decisions.participant_rank[people].argsort()])
    return np.flatnonzero(np.isin(decisions.trial_participant, order[:: max(len(decisions) // size, 1)]))
