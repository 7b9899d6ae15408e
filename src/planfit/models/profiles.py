"""The ProAct framework, for any encoding z of a trial.

1. Encode each training trial as the z that maximises prior(z) * product over its steps of p(a | prefix, z).
2. Fit z = intercept + user profile + task profile + noise by least squares (the paper's eq. 1).
3. Predict with z = intercept + the person's profile + the task's profile.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.models.base import Model, rows_by_name
from planfit.models.rollout import Design
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

_TIE = 1e-9
_RIDGE = 1e-8


@dataclass(kw_only=True, eq=False)
class ProfileModel(Model):
    """Subclasses give the encoding: `_candidates`, `_component_names`, perhaps `_log_prior`, and `_given`."""

    users: bool = True
    tasks: bool = True
    """Without either profile, one z that is best for all training trials together serves for everyone."""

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

    def _fit(self, decisions: Decisions, train: Array) -> None:
        log_likelihoods = self._log_likelihoods(decisions, train)
        sides = {"users": (decisions.participant_names, decisions.trial_participant)} if self.users else {}
        sides |= {"tasks": (decisions.task_names, decisions.trial_task)} if self.tasks else {}
        z, _ = self._most_probable(log_likelihoods if sides else log_likelihoods.sum(axis=0, keepdims=True))
        levels = {side: np.unique(codes, return_inverse=True) for side, (_, codes) in sides.items()}
        intercept, effects = additive_effects(z, [inverse for _, inverse in levels.values()])
        self.learned |= {"intercept": intercept.tolist(), "users": {}, "tasks": {}}
        for (side, (seen, _)), effect in zip(levels.items(), effects, strict=True):
            self.learned[side] = dict(zip([sides[side][0][code] for code in seen], effect.tolist(), strict=True))

    def _most_probable(self, log_likelihoods: Array) -> tuple[Array, Array]:
        """For each row, the mean of the candidates that tie for the maximum, and which those are."""
        posterior = log_likelihoods + self._log_prior()
        best = posterior >= posterior.max(axis=1, keepdims=True) - _TIE
        return best @ self._candidates() / best.sum(axis=1, keepdims=True), best

    def _probabilities(self, decisions: Decisions) -> Array:
        return self._given(decisions, self._encodings(decisions))

    def _encodings(self, decisions: Decisions) -> Array:
        """For each decision, the z that the profiles give."""
        width = len(self.learned["intercept"])
        users = rows_by_name(self.learned["users"], decisions.participant_names, width)[decisions.participant]
        tasks = rows_by_name(self.learned["tasks"], decisions.task_names, width)[decisions.task]
        return self.learned["intercept"] + users + tasks

    def populated(self, design: Design, rng: np.random.Generator) -> Self:
        """Each new person borrows the profile of someone in the training data."""
        known = list(self.learned["users"].values())
        new = sorted(set(design.trials["participant"].astype(str)) - set(self.learned["users"])) if known else []
        return self._with({"users": self.learned["users"] | {name: known[rng.integers(len(known))] for name in new}})

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        """Each trial's encoding, and the profiles. A value is left empty where the data cannot identify it."""
        self.check_fitted()
        decisions, _ = study.decisions.leading_to(study.decisions.within(self.steps))
        log_likelihoods = self._log_likelihoods(decisions, np.ones(len(decisions), bool))
        z, best = self._most_probable(log_likelihoods)
        identified = np.ptp(log_likelihoods, axis=1) > _TIE
        trials = study.trials[["participant", "trial", "task"]].assign(identified=identified)
        for name, values, candidates in zip(self._component_names(), z.T, self._candidates().T, strict=True):
            trials[name] = np.where(identified, values, np.nan)
            trials[f"{name}_lowest"] = np.where(best, candidates, np.inf).min(axis=1)
            trials[f"{name}_highest"] = np.where(best, candidates, -np.inf).max(axis=1)
        tables = {"encodings": trials}
        for side, key in (("users", "participant"), ("tasks", "task")):
            if self.learned[side]:
                profiles = trials.groupby(key)["identified"].agg(trials="size", identified_trials="sum").reset_index()
                effects = rows_by_name(self.learned[side], list(profiles[key]), z.shape[1])
                effects[profiles["identified_trials"] == 0] = np.nan
                for number, name in enumerate(self._component_names()):
                    profiles[f"{name}_profile"] = effects[:, number]
                    profiles[name] = self.learned["intercept"][number] + effects[:, number]
                tables[f"{side[:-1]}_profiles"] = profiles
        return tables


@dataclass(kw_only=True, eq=False)
class CustomProAct(ProfileModel):
    """The framework with the user's own encoding, likelihood and prior."""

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
