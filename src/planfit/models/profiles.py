"""The ProAct framework, for any encoding z of a trial.

1. Encode each training trial as the z that maximises prior(z) * product over its steps of p(a | prefix, z).
2. Fit z = intercept + user profile + task profile + noise by least squares (the paper's eq. 1).
3. Predict with z = intercept + the person's profile + the task's profile.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from planfit.arrays import Array, distinct_keys
from planfit.errors import PlanfitError
from planfit.frozen import Frozen, Stored
from planfit.models.base import Model, Tables
from planfit.models.design import Design
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

_TIE = 1e-9
_RIDGE = 1e-8


@dataclass(frozen=True, eq=False)
class Profiles[Setup](Frozen):
    setup: Setup
    """What the likelihood takes from the training data."""
    intercept: Stored
    users: frozendict[str, tuple[float, ...]]
    tasks: frozendict[str, tuple[float, ...]]


@dataclass(kw_only=True, eq=False)
class ProfileModel[Setup](Model[Profiles[Setup]]):
    """Subclasses give the encoding: `_candidates`, `_component_names`, perhaps `_log_prior`, and `_given`."""

    users: bool = True
    tasks: bool = True
    """Without either profile, one z that is best for all training trials together serves for everyone."""

    def _set_up(self, decisions: Decisions, train: Array) -> Any:
        return None

    def _candidates(self) -> Array:
        """One row for each z that a trial may be encoded as."""
        raise NotImplementedError

    def _component_names(self) -> Sequence[str]:
        raise NotImplementedError

    def _log_prior(self) -> Array:
        return np.zeros(len(self._candidates()))

    def _log_likelihoods(self, decisions: Decisions, train: Array) -> Array:
        """By trial and candidate, the log-likelihood of the trial's training decisions."""
        everywhere = np.ones((len(decisions), 1))
        chosen = [self._given(decisions, z * everywhere)[decisions.chosen] for z in self._candidates()]
        return sum_by_trial(np.column_stack(chosen), decisions, train)

    def _given(self, decisions: Decisions, z: Array) -> Array:
        """p(a | prefix, z) for every option, where z has a row for each decision."""
        raise NotImplementedError

    def _learn(self, decisions: Decisions, train: Array) -> Profiles[Setup]:
        begun = Profiles(self._set_up(decisions, train), np.zeros(0), frozendict(), frozendict())
        return self._with(learned=begun)._profiled(decisions, train)

    def _profiled(self, decisions: Decisions, train: Array) -> Profiles[Setup]:
        log_likelihoods = self._log_likelihoods(decisions, train)
        if np.ptp(log_likelihoods.sum(axis=0)) < _TIE < log_likelihoods.shape[1] - 1:
            name = " and ".join(self._component_names())
            note(f"Every {name} explains these decisions equally well, so {name} is not identified. Try `heuristic`.")
        sides = {"users": (decisions.person_keys, decisions.trial_participant)} if self.users else {}
        sides |= {"tasks": (decisions.task_keys, decisions.trial_task)} if self.tasks else {}
        z, _ = self._most_probable(log_likelihoods if sides else log_likelihoods.sum(axis=0, keepdims=True))
        members = {side: distinct_keys(*coded) for side, coded in sides.items()}
        intercept, effects = additive_effects(z, [member for _, member in members.values()])
        profiles: dict[str, Any] = {
            side: frozendict(zip(keys, map(tuple, effect.tolist()), strict=True))
            for (side, (keys, _)), effect in zip(members.items(), effects, strict=True)
        }
        return replace(self.learned, intercept=intercept, **profiles)

    def _most_probable(self, log_likelihoods: Array) -> tuple[Array, Array]:
        """For each row, the mean of the candidates that tie for the maximum, and which those are."""
        posterior = log_likelihoods + self._log_prior()
        best = posterior >= posterior.max(axis=1, keepdims=True) - _TIE
        return best @ self._candidates() / best.sum(axis=1, keepdims=True), best

    def _probabilities(self, decisions: Decisions) -> Array:
        return self._given(decisions, self._encodings(decisions))

    def _encodings(self, decisions: Decisions) -> Array:
        """For each decision, the z that the profiles give."""
        users = self._rows(self.learned.users, decisions.person_keys)[decisions.participant]
        return self.learned.intercept + users + self._rows(self.learned.tasks, decisions.task_keys)[decisions.task]

    def _rows(self, profiles: Mapping[str, tuple[float, ...]], keys: Sequence[str]) -> Array:
        unseen = (0.0,) * len(self.learned.intercept)
        return np.array([profiles.get(key, unseen) for key in keys])

    def with_people(self, design: Design, rng: np.random.Generator) -> Self:
        """Each new person borrows the profile of someone in the training data."""
        users = self.learned.users
        known = list(users.values())
        new = {key: known[rng.integers(len(known))] for key in design.keys_of_people() if known and key not in users}
        return self._with(learned=replace(self.learned, users=users | new))

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        """Each trial's encoding, and the profiles. A value is left empty where the data cannot identify it."""
        decisions, _ = decisions.leading_to(decisions.within(self.steps))
        log_likelihoods = self._log_likelihoods(decisions, np.ones(len(decisions), bool))
        z, best = self._most_probable(log_likelihoods)
        identified = np.ptp(log_likelihoods, axis=1) > _TIE
        trials = study.trials[["participant", "trial", "task"]].assign(identified=identified)
        for name, values, candidates in zip(self._component_names(), z.T, self._candidates().T, strict=True):
            trials[name] = np.where(identified, values, np.nan)
            trials[f"{name}_lowest"] = np.where(best, candidates, np.inf).min(axis=1)
            trials[f"{name}_highest"] = np.where(best, candidates, -np.inf).max(axis=1)
        tables = {"encodings": trials}
        sides = {
            "user": ("participant", self.learned.users, decisions.participant_names, decisions.person_keys),
            "task": ("task", self.learned.tasks, decisions.task_names, decisions.task_keys),
        }
        for side, (column, learned, names, keys) in sides.items():
            if learned:
                profiles = (
                    trials.groupby(column)["identified"].agg(trials="size", identified_trials="sum").reset_index()
                )
                key_of = dict(zip(names, keys, strict=True))
                effects = self._rows(learned, [key_of[name] for name in profiles[column]])
                effects[(profiles["identified_trials"] == 0) | ~profiles[column].map(key_of).isin(learned)] = np.nan
                for number, name in enumerate(self._component_names()):
                    profiles[f"{name}_profile"] = effects[:, number]
                    profiles[name] = self.learned.intercept[number] + effects[:, number]
                tables[f"{side}_profiles"] = profiles
        return tables


@dataclass(kw_only=True, eq=False)
class CustomProAct(ProfileModel[None]):
    """ProAct's framework with your own encoding z, likelihood and prior. It can be compared, but not saved.

    In prediction z is a sum of profiles, so it may lie between candidates.

    Example::

        def likelihood(decisions, z):
            depth, undo_penalty = z[decisions.owner].T
            q = decisions.q_values(planfit.Lookahead(depth=8))
            weight = np.exp(q[np.arange(len(q)), depth.round().astype(int) - 1] - undo_penalty * decisions.is_undo)
            return weight / np.bincount(decisions.owner, weight)[decisions.owner]

        mine = planfit.CustomProAct(
            candidates=[(depth, penalty) for depth in range(1, 9) for penalty in (0, 2, 4)],
            components=["depth", "undo_penalty"],
            likelihood=likelihood,
            log_prior=lambda z: -0.1 * z[0],
        )
        print(mine.fit(study).tables(study)["user_profiles"])
    """

    candidates: ArrayLike
    """The values of z that are tried for each trial: numbers, or rows of numbers."""
    likelihood: Callable[[Decisions, Array], Array]
    """p(a | prefix, z) for every option of the decisions. z has a row per decision, within the candidates' range."""
    log_prior: Callable[[Array], Any] | None = None
    """Of one candidate; uniform by default."""
    components: Sequence[str] = ()
    """Names for the parts of z, used in the tables."""

    def _candidates(self) -> Array:
        candidates = np.asarray(self.candidates, float)
        return candidates.reshape(len(candidates), -1)

    def _component_names(self) -> Sequence[str]:
        return self.components or [f"z{number + 1}" for number in range(self._candidates().shape[1])]

    def _log_prior(self) -> Array:
        if self.log_prior is None:
            return super()._log_prior()
        return np.array([self.log_prior(z) for z in self._candidates()], float).ravel()

    def _given(self, decisions: Decisions, z: Array) -> Array:
        candidates = self._candidates()
        found = np.asarray(self.likelihood(decisions, z.clip(candidates.min(axis=0), candidates.max(axis=0))), float)
        if found.shape != decisions.option.shape or not np.allclose(np.add.reduceat(found, decisions.starts[:-1]), 1):
            raise PlanfitError("The likelihood must return one probability per option, summing to 1 in each decision.")
        return found


def sum_by_trial(probabilities: Array, decisions: Decisions, train: Array) -> Array:
    """Sum the logs of the training decisions' rows within each trial."""
    logs = np.maximum(probabilities, 1e-300)
    np.log(logs, out=logs)
    logs[~train] = 0
    return np.add.reduceat(logs, decisions.trial_starts[:-1])


def additive_effects(z: Array, factors: list[Array]) -> tuple[Array, list[Array]]:
    """The least-squares intercept and centred effects for z = intercept + one effect for each of up to two factors."""
    mean = z.mean(axis=0)
    sums = [np.column_stack([np.bincount(codes, column) for column in (z - mean).T]) for codes in factors]
    counts = [np.bincount(codes)[:, None] for codes in factors]
    effects = [total / count for total, count in zip(sums, counts, strict=True)]
    if len(factors) == 2:
        # The normal equations, with the larger factor eliminated. A vanishing ridge picks the smallest solution.
        few, many = np.argsort([len(count) for count in counts])
        crossed = np.zeros((len(counts[many]), len(counts[few])))
        np.add.at(crossed, (factors[many], factors[few]), 1)
        shares = (crossed / (counts[many] + _RIDGE)).T
        matrix = np.diag(counts[few][:, 0] + _RIDGE) - shares @ crossed
        effects[few] = np.linalg.solve(matrix, sums[few] - shares @ sums[many])
        effects[many] = (sums[many] - crossed @ effects[few]) / (counts[many] + _RIDGE)
    return mean + sum(part.mean(axis=0) for part in effects), [part - part.mean(axis=0) for part in effects]
