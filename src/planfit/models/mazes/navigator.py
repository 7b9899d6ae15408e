"""`navigator`: a mixed logit over options, with a lapse.

    P(option) = (1 - lapse) softmax(features · (weights + the person's + the maze's) + appeal) + lapse / options

Some features are multiplied by the pause before the leg, by its being a trial's first, or by a covariate. People's and
mazes' weights are partly pooled. So are the three parts of an option's appeal: at this choice point, at the same
point in any mirror image of the maze, and there for this person.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from planfit.arrays import Array, distinct_keys, softmax, starts_of
from planfit.environments.base import Capability
from planfit.inference.choices import ChoiceLikelihood, Slopes
from planfit.inference.covariates import Term, term_values
from planfit.inference.likelihood import Likelihood, Prior, Values
from planfit.inference.parameters import Real
from planfit.inference.posterior import Effects
from planfit.inference.tables import profile_table
from planfit.models.base import Tables
from planfit.models.mazes.choice import mazes_of
from planfit.models.mazes.features import FEATURES, PERSONAL, option_features, option_keys
from planfit.models.mazes.frequencies import frequency_tables
from planfit.models.pooled import Pooled, PooledModel
from planfit.search.signatures import MIX, signature
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

_CONTEXTS = ("pause", "no hesitation", "first leg")
_LAPSE_LOG_ODDS = -4.0
_PAUSES_TO_TRUST = 3


@dataclass(frozen=True)
class Pace:
    timed: bool
    usual: tuple[float, float]
    """The median log pause before later legs, and before first ones."""
    people: frozendict[str, float]
    """How much longer each person's are."""


@dataclass(kw_only=True, eq=False)
class Navigator(PooledModel[Pace]):
    max_depth: int | None = None
    """How many rooms ahead people plan in a rescue maze; all by default."""
    seed: int = 0

    learned_type: ClassVar[Any] = Pooled[Pace]
    needs: ClassVar[frozenset[Capability]] = frozenset({Capability.LOOKOUTS})
    memory: ClassVar[int | None] = 1
    description: ClassVar[str] = (
        "Weighs planned value, distance, cells revealed and direction, with weights for each person and maze."
    )
    parameters: ClassVar[Mapping[str, Real]] = {
        name.replace(" ", "_"): Real(meaning=f"the liking for {meaning}", unit="Relative weight", average=0.0)
        for name, meaning in list(FEATURES.items())[:PERSONAL]
    }

    def _set_up(self, decisions: Decisions, train: Array, terms: Sequence[Term]) -> Pace:
        people, person = distinct_keys(decisions.person_keys, decisions.participant[train])
        log_time, first = decisions.log_time[train], _is_first_leg(decisions)[train]
        known = ~np.isnan(log_time)
        later, opening = (float(np.median(log_time[p])) if p.any() else 0.0 for p in (known & ~first, known & first))
        extra = np.where(known, log_time - np.where(first, opening, later), 0)
        pace = np.bincount(person, extra) / (np.bincount(person, known) + _PAUSES_TO_TRUST)
        return Pace(bool(known.any()), (later, opening), frozendict(zip(people, pace.tolist(), strict=True)))

    def _prior(self, setup: Pace, terms: Sequence[Term]) -> Prior:
        crossed = PERSONAL * (len(_CONTEXTS) + len(terms))
        sd = np.concatenate((np.full(len(FEATURES), 2**0.5), np.full(crossed, 0.5), [2**0.5]))
        mean, everywhere = np.append(np.zeros(len(sd) - 1), _LAPSE_LOG_ODDS), np.ones(PERSONAL, bool)
        return Prior(mean, sd, np.arange(PERSONAL), (everywhere, everywhere), (True,) * 3)

    def _likelihood(self, decisions: Decisions) -> Likelihood:
        mazes, pace, origin = mazes_of(decisions), self.learned.setup, self.fitted.origin
        compute = partial(option_features, horizon=self.max_depth)
        table, rows, _ = mazes.table(("features", self.max_depth), compute, decisions.position)
        key_of = dict(zip(decisions.task_names, decisions.task_keys, strict=True))
        by_name = origin.named_tasks is not None
        keys = mazes.table(("keys", by_name), lambda at: option_keys(at, key_of[at.maze.name]), decisions.position)[0]
        people = np.array([signature(key) for key in decisions.person_keys])[decisions.participant]
        exact, mirrored = keys[rows].T
        first = _is_first_leg(decisions)
        own_pace = np.array([pace.people.get(key, 0.0) for key in decisions.person_keys])[decisions.participant]
        pause = np.nan_to_num((decisions.log_time - np.take(pace.usual, 1 * first) - own_pace) * pace.timed).clip(-3, 3)
        contexts = np.column_stack((pause, np.minimum(pause, 0), first, term_values(self.learned.terms, decisions)))
        crossed = contexts[decisions.owner, :, None] * table[rows, None, :PERSONAL]
        features = np.hstack((table[rows], crossed.reshape(len(rows), -1)))
        return _MixedLogit(decisions, features, [exact, mirrored, mirrored + (people * MIX)[decisions.owner]])

    def _weight_labels(self) -> pd.DataFrame:
        contexts = [*_CONTEXTS, *(term.label for term in self.learned.terms)]
        labels = [(name, name, "constant") for name in FEATURES]
        personal = list(zip(FEATURES, self.parameters, strict=False))
        labels += [(f"{name} x {context}", column, context) for context in contexts for name, column in personal]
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


class _MixedLogit(ChoiceLikelihood):
    """The last weight is the log odds of a lapse."""

    def __init__(self, decisions: Decisions, features: Array, option_keys: Sequence[Array]) -> None:
        super().__init__(decisions, option_keys)
        self._features = features

    def _forward(self, at: Values, trials: Array | None) -> tuple[Array, Callable[[Array], Slopes]]:
        decisions = self.decisions
        rows = np.arange(len(decisions)) if trials is None else decisions.of_trials(trials)[1]
        options, counts = slice(None) if trials is None else decisions.options_of(rows), decisions.option_count[rows]
        starts, owner, features = starts_of(counts), np.arange(len(rows)).repeat(counts), self._features[options]
        personal = np.einsum("of,of->o", features[:, :PERSONAL], at.effects[decisions.trial[rows]][owner])
        appeal = at.option_effects[self.option_index[options]].sum(axis=1)
        meant, lapse = softmax(features @ at.weights[:-1] + personal + appeal, starts), _lapse(at)
        probabilities = (1 - lapse) * meant + lapse / counts[owner]

        def slopes_at(wanted: Array) -> Slopes:
            deliberate = (1 - lapse) * meant[wanted] / probabilities[wanted]
            usual = np.add.reduceat(meant[:, None] * features, starts[:-1])
            slopes = deliberate[:, None] * (features[wanted] - usual[owner[wanted]])
            return Slopes(np.column_stack((slopes, 1 - lapse - deliberate)), slopes[:, :PERSONAL])

        return probabilities, slopes_at

    def _option_scores(self, probabilities: Array, at: Values) -> tuple[Array, Array]:
        decisions, lapse = self.decisions, _lapse(at)
        meant = probabilities - lapse / decisions.option_count[decisions.owner]
        deliberate = self.observed * meant[decisions.chosen] / probabilities[decisions.chosen]
        scores = -meant / (1 - lapse) * deliberate[decisions.owner]
        scores[decisions.chosen] += deliberate
        each = scores.repeat(self.option_index.shape[1])
        gradient, squares = (np.bincount(self.option_index.ravel(), each**n, self.option_effect_count) for n in (1, 2))
        return gradient, squares


def _lapse(at: Values) -> float:
    return 1 / (1 + np.exp(-at.weights[-1]))


def _is_first_leg(decisions: Decisions) -> Array:
    moments = (mazes_of(decisions).junctions[number].moment for number in decisions.position.tolist())
    return np.array([not moment.heading and not moment.saved for moment in moments])
