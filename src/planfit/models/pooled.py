"""Models that are fitted by planfit's estimator, with partial pooling, intervals and covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.base import Environment
from planfit.frozen import Frozen
from planfit.inference.covariates import Term, choose_terms
from planfit.inference.learning import Learnt, run_in_order, with_history
from planfit.inference.likelihood import Likelihood, Prior
from planfit.inference.posterior import Effects, Posterior
from planfit.inference.tables import covariate_table, weight_table
from planfit.models.base import Model, Tables, training_part
from planfit.models.design import Design
from planfit.models.origin import Origin
from planfit.models.pauses import steady_pauses
from planfit.models.simulation import Move, simulate
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
lazy from planfit.inference.estimator import Start, estimate

MADE_UP_PAUSE_MS = 700

_TOUR_STEPS = 40
_SAMPLE_DECISIONS = 60_000
_FEWEST_SAMPLES = 4
_TRIALS_PER_WEIGHT = 15
"""With fewer than this, or with covariates to report, careful intervals are worth their cost."""


@dataclass(frozen=True, eq=False)
class Pooled[Setup](Frozen):
    setup: Setup
    """What the model chose from the training data before the estimator began."""
    terms: tuple[Term, ...]
    posterior: Posterior


@dataclass(kw_only=True, eq=False)
class PooledModel[Setup](Model[Pooled[Setup]]):
    """A subclass gives `_set_up`, `_prior`, `_likelihood`, `_weight_labels` and `_profiles`."""

    learns_from_whole_trials: ClassVar[bool] = True
    reads_covariates: ClassVar[bool] = True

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
        """A large study begins from the fit to a sample of its trials, so that most of the climb is cheap."""
        trials, one_in = len(decisions.trial_length), int(train.sum()) // _SAMPLE_DECISIONS
        careful = bool(self.learned.terms) or trials < _TRIALS_PER_WEIGHT * len(self.posterior.weights)
        drawn = np.random.default_rng(0).permutation(trials) % max(one_in, 1) == 0
        if one_in < _FEWEST_SAMPLES or not (sample := train & drawn[decisions.trial]).any():
            return estimate(self._observing(decisions, train), self.prior, self.posterior, Start.FAR, careful)
        part, rows = decisions.leading_to(sample)
        rough = estimate(self._observing(part, sample[rows]), self.prior, self.posterior)
        return estimate(self._observing(decisions, train), self.prior, rough, Start.SAMPLE, careful)

    def _observing(self, decisions: Decisions, train: Array) -> Likelihood:
        likelihood = self._likelihood(decisions)
        likelihood.observed = train
        return likelihood

    def refitted(self, decisions: Decisions, train: Array) -> Self:
        """A copy that is fitted to part of this model's training data, starting from where this one ended."""
        part, observed = training_part(decisions, train)
        posterior = estimate(self._observing(part, observed), self.prior, self.posterior, Start.NEAR)
        return self._with(origin=self.fitted.origin.limited_to(part)).with_posterior(posterior)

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

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        posterior, origin = self.posterior, self.fitted.origin
        people = self.run(likelihood := self.likelihood(decisions)).people
        tables = self._profiles(study, likelihood, people.of(decisions.person_keys))
        new = np.bincount(decisions.trial_participant, origin.is_new(decisions), len(decisions.person_keys))
        seen = [len(origin.trials.get(key, ())) for key in decisions.person_keys]
        tables["user_profiles"].insert(1, "trials", seen + new.astype(int))
        weights = weight_table(self._weight_labels(), posterior, self.prior)
        fit = {name: getattr(posterior, name) for name in ("converged", "log_likelihood", "evaluations")}
        shared = {"covariates": covariate_table(self.learned.terms, weights), "weights": weights}
        return tables | shared | {"fit": pd.DataFrame([fit])}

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
        people = _with_drawn(self.posterior.people, design.keys_of_people(), rng)
        tasks = _with_drawn(self.posterior.tasks, design.keys_of_tasks(), rng)
        exact = Effects.known(people.keys, people.means, 0 * people.covariances, people.spread)
        return self.with_posterior(replace(self.posterior, people=exact, tasks=tasks, information_per_decision=None))


def _with_drawn(effects: Effects, keys: Sequence[str], rng: np.random.Generator) -> Effects:
    known, width = set(effects.keys), len(effects.spread)
    new = [key for key in dict.fromkeys(keys) if key not in known]
    drawn = rng.standard_normal((len(new), width)) @ np.linalg.cholesky(effects.spread).T
    return effects.updated(Effects.known(new, drawn, np.zeros((len(new), width, width)), effects.spread))
