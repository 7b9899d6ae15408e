"""`navigator`: a mixed logit over options, with a lapse.

    P(option) = (1 - lapse) softmax(features · (weights + the person's) + appeal) + lapse / options

Some features are multiplied by the pause before the leg, by its being a trial's first, by a covariate, or by what the
person's earlier trials carry over. People's weights are partly pooled. So are the three parts of an option's appeal:
at this choice point, at the same point in any mirror image of the maze, and there for this person.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from planfit.arrays import Array, distinct_keys
from planfit.environments.base import Capability
from planfit.inference.covariates import Term, term_values
from planfit.inference.likelihood import Likelihood, Prior
from planfit.inference.parameters import Real
from planfit.inference.posterior import Effects
from planfit.inference.tables import profile_table
from planfit.models.base import Tables
from planfit.models.design import Design
from planfit.models.mazes.carry_over import CARRIED, Traces, carried_into, with_traces_of
from planfit.models.mazes.choice import mazes_of
from planfit.models.mazes.features import FEATURES, PERSONAL, columns_of, option_features, option_keys
from planfit.models.mazes.frequencies import frequency_tables
from planfit.models.mazes.mixed_logit import MixedLogit
from planfit.models.pooled import Pooled, PooledModel
from planfit.models.simulation import MAX_STEPS
from planfit.search.signatures import MIX, signature
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

_CONTEXTS = ("pause", "no hesitation", "first leg")
_CARRY_OVER = ("earlier trials", "earlier finds")
_WEIGHT_SD, _CROSSED_SD, _COVARIATE_SD = 0.7, 0.25, 0.5
"""A study has few distinct choice points, so loose priors would let the weights learn those by heart."""
_DECISIVE, _DECISIVE_SD = ("rescue", "too late"), 2.0
_LAPSE_LOG_ODDS, _LAPSE_SD = -4.0, 2**0.5
_PAUSES_TO_TRUST = 3


@dataclass(frozen=True)
class Pace:
    timed: bool
    usual: tuple[float, float]
    """The median log pause before later legs, and before first ones."""
    people: frozendict[str, float]
    """How much longer each person's are."""


@dataclass(frozen=True)
class NavigatorSetup:
    features: tuple[str, ...]
    personal: int
    """People have their own weights for this many of the first features."""
    carried: tuple[str, ...]
    """The features of which earlier trials leave traces."""
    pace: Pace
    traces: Traces = frozendict()
    """Of the trials that the model has seen."""


@dataclass(kw_only=True, eq=False)
class Navigator(PooledModel[NavigatorSetup]):
    max_depth: int | None = None
    """How many rooms ahead people plan in a rescue maze. By default all, where that is affordable."""
    seed: int = 0

    learned_type: ClassVar[Any] = Pooled[NavigatorSetup]
    needs: ClassVar[frozenset[Capability]] = frozenset({Capability.LOOKOUTS})
    memory: ClassVar[int | None] = 1
    description: ClassVar[str] = (
        "Weighs planned value, distance, cells revealed, direction and earlier trials, with weights for each person."
    )

    @property
    def parameters(self) -> Mapping[str, Real]:  # type: ignore[override]
        setup = self.result and self.learned and self.learned.setup
        return {
            name.replace(" ", "_"): Real(
                meaning=f"the liking for {FEATURES[name]}", unit="Relative weight", average=0.0
            )
            for name in (setup.features[: setup.personal] if setup else list(FEATURES)[:PERSONAL])
        }

    def probabilities(self, decisions: Decisions, wanted: Array) -> Array:
        return super(Navigator, self._with_traces_of(decisions)).probabilities(decisions, wanted)

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        return super(Navigator, self._with_traces_of(decisions))._tables(study, decisions)

    def having_seen(self, decisions: Decisions) -> Self:
        return super().having_seen(decisions)._with_traces_of(decisions)

    def with_people(self, design: Design, rng: np.random.Generator) -> Self:
        return super().with_people(design, rng)._without_carry_over()

    def trajectories(self, design: Study | Design, max_steps: int = MAX_STEPS, seed: int = 0) -> pd.DataFrame:
        return PooledModel.trajectories(self._without_carry_over(), design, max_steps, seed)

    def _set_up(self, decisions: Decisions, train: Array, terms: Sequence[Term]) -> NavigatorSetup:
        traces = with_traces_of(decisions, self._features(decisions, CARRIED), frozendict())
        return NavigatorSetup(tuple(FEATURES), PERSONAL, CARRIED, _pace(decisions, train), traces)

    def _prior(self, setup: NavigatorSetup, terms: Sequence[Term]) -> Prior:
        sd = np.concatenate(
            (
                np.where(np.isin(setup.features, _DECISIVE), _DECISIVE_SD, _WEIGHT_SD),
                np.repeat([_CROSSED_SD] * len(_CONTEXTS) + [_COVARIATE_SD] * len(terms), setup.personal),
                np.full(len(_CARRY_OVER) * len(setup.carried), _WEIGHT_SD),
                [_LAPSE_SD],
            )
        )
        mean, everyone = np.append(np.zeros(len(sd) - 1), _LAPSE_LOG_ODDS), np.ones(setup.personal, bool)
        return Prior(mean, sd, np.arange(setup.personal), (everyone, ~everyone), (True,) * 3)

    def _likelihood(self, decisions: Decisions) -> Likelihood:
        setup, mazes, owner = self.learned.setup, mazes_of(decisions), decisions.owner
        key_of = dict(zip(decisions.task_names, decisions.task_keys, strict=True))
        by_name = self.fitted.origin.named_tasks is not None
        keys, rows, _ = mazes.table(
            ("keys", by_name), lambda at: option_keys(at, key_of[at.maze.name]), decisions.position
        )
        exact, mirrored = keys[rows].T
        people = np.array([signature(key) for key in decisions.person_keys])[decisions.participant]
        traces = carried_into(decisions, setup.traces, len(_CARRY_OVER) * len(setup.carried))[decisions.trial]
        contexts = np.column_stack((*_contexts(decisions, setup.pace), term_values(self.learned.terms, decisions)))
        plain = self._features(decisions, setup.features)
        crossed = (contexts[owner, :, None] * plain[:, None, : setup.personal]).reshape(len(owner), -1)
        carried = traces[owner] * np.tile(self._features(decisions, setup.carried), len(_CARRY_OVER))
        features = np.hstack((plain, crossed, carried))
        return MixedLogit(decisions, features, [exact, mirrored, mirrored + (people * MIX)[owner]])

    def _features(self, decisions: Decisions, names: Sequence[str]) -> Array:
        mazes, compute = mazes_of(decisions), partial(option_features, horizon=self.max_depth)
        if self.max_depth is None:
            mazes.announce_horizon()
        table, rows, _ = mazes.table(("features", self.max_depth), compute, decisions.position)
        return table[:, columns_of(names)][rows]

    def _with_traces_of(self, decisions: Decisions) -> Self:
        setup = self.learned.setup
        traces = with_traces_of(decisions, self._features(decisions, setup.carried), setup.traces)
        return self._with(learned=replace(self.learned, setup=replace(setup, traces=traces)))

    def _without_carry_over(self) -> Self:
        """Simulated trials are played side by side, so none has an earlier one."""
        carries = self._weight_labels()["cue"].isin(_CARRY_OVER).to_numpy()
        return self.with_posterior(replace(self.posterior, weights=np.where(carries, 0, self.posterior.weights)))

    def _weight_labels(self) -> pd.DataFrame:
        setup, contexts = self.learned.setup, [*_CONTEXTS, *(term.label for term in self.learned.terms)]
        labels = [(name, name, "constant") for name in setup.features]
        crossed = [(name, context) for context in contexts for name in setup.features[: setup.personal]]
        crossed += [(name, context) for context in _CARRY_OVER for name in setup.carried]
        labels += [(f"{name} x {context}", name.replace(" ", "_"), context) for name, context in crossed]
        return pd.DataFrame(
            [*labels, ("log odds of a lapse", "lapse", "constant")], columns=["feature", "acts_on", "cue"]
        )

    def _profiles(self, study: Study, likelihood: Likelihood, people: Effects) -> Tables:
        """People's own weights, and the choices of the average person."""
        decisions = likelihood.decisions
        shown = dict.fromkeys(self.parameters, np.positive)
        profiles = profile_table("participant", decisions.participant_names, people, shown, centred=True)
        average = self.with_posterior(replace(self.posterior, people=Effects.of_nobody(people.spread)))
        return {"user_profiles": profiles} | frequency_tables(study, average._probabilities(decisions), self.seed)


def _pace(decisions: Decisions, train: Array) -> Pace:
    people, person = distinct_keys(decisions.person_keys, decisions.participant[train])
    log_time, first = decisions.log_time[train], _is_first_leg(decisions)[train]
    known = ~np.isnan(log_time)
    later, opening = (float(np.median(log_time[p])) if p.any() else 0.0 for p in (known & ~first, known & first))
    extra = np.where(known, log_time - np.where(first, opening, later), 0)
    pace = np.bincount(person, extra) / (np.bincount(person, known) + _PAUSES_TO_TRUST)
    return Pace(bool(known.any()), (later, opening), frozendict(zip(people, pace.tolist(), strict=True)))


def _contexts(decisions: Decisions, pace: Pace) -> tuple[Array, Array, Array]:
    """In the order of `_CONTEXTS`."""
    first = _is_first_leg(decisions)
    own_pace = np.array([pace.people.get(key, 0.0) for key in decisions.person_keys])[decisions.participant]
    pause = np.nan_to_num((decisions.log_time - np.take(pace.usual, 1 * first) - own_pace) * pace.timed).clip(-3, 3)
    return pause, np.minimum(pause, 0), first


def _is_first_leg(decisions: Decisions) -> Array:
    junctions, (distinct, inverse) = mazes_of(decisions).junctions, np.unique(decisions.position, return_inverse=True)
    moments = (junctions[number].moment for number in distinct.tolist())
    return np.array([not moment.heading and not moment.saved for moment in moments])[inverse]
