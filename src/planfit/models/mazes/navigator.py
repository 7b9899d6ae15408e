"""`navigator`: a mixed logit over options, with a lapse.

    P(option) = (1 - lapse) softmax(features · (weights + the person's + the maze's) + appeal) + lapse / options

Some features are multiplied by the pause before the leg, by its being a trial's first, or by a covariate. People's and
mazes' weights are partly pooled. So are the three parts of an option's appeal: at this choice point, at the same
point in any mirror image of the maze, and there for this person.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
lazy from threadpoolctl import threadpool_limits

from planfit.arrays import Array, lookup_each, softmax, starts_of
from planfit.models.base import Z_90, rows_by_name
from planfit.models.covariates import choose_terms, term_values
from planfit.models.mazes.base import MazeModel, frequency_tables
from planfit.models.mazes.features import FEATURES, PERSONAL, option_features, option_keys
from planfit.models.rollout import Design
from planfit.progress import note
from planfit.search.signatures import MIX, signature
from planfit.studies.decisions import Decisions
from planfit.studies.mazes.study import MazeDecisions
from planfit.studies.study import Study
lazy from planfit.models.curvature import Estimate
lazy from planfit.models.pooling import Evaluation, Pooling

_CONTEXTS = ("pause", "no hesitation", "first leg")
_LAPSE_LOG_ODDS = -4.0
_PAUSES_TO_TRUST = 3


class _Inputs(NamedTuple):
    features: Array
    keys: Array


@dataclass(kw_only=True, eq=False)
class Navigator(MazeModel):
    reads_covariates: ClassVar[bool] = True
    profile_columns: ClassVar[tuple[str, ...]] = tuple(name.replace(" ", "_") for name in FEATURES[:PERSONAL])

    def _inputs(self, decisions: Decisions) -> _Inputs:
        assert isinstance(decisions, MazeDecisions)
        tasks, compute = decisions.tasks, partial(option_features, horizon=self.max_depth)
        table, rows, _ = tasks.table(("features", self.max_depth), compute, decisions.position)
        keys = tasks.table("keys", option_keys, decisions.position)[0][rows]
        people = np.array([signature(name) for name in decisions.participant_names])[decisions.participant]
        keys = np.column_stack((keys, keys[:, 1] + (people * MIX)[decisions.owner]))
        first = decisions.is_first_leg
        pace = rows_by_name(self.learned["pace"], decisions.participant_names, 1)[decisions.participant, 0]
        pause = decisions.log_time - np.take(self.learned["usual_pause"], 1 * first) - pace
        pause = np.nan_to_num(pause * self.learned["timed"]).clip(-3, 3)
        contexts = np.column_stack((pause, np.minimum(pause, 0), first, term_values(self.learned["terms"], decisions)))
        crossed = contexts[decisions.owner, :, None] * table[rows, None, :PERSONAL]
        return _Inputs(np.hstack((table[rows], crossed.reshape(len(rows), -1))), keys)

    def _fit(self, decisions: Decisions, train: Array) -> None:
        assert isinstance(decisions, MazeDecisions)
        (people, person), (mazes, maze) = (
            np.unique(codes[train], return_inverse=True) for codes in (decisions.participant, decisions.task)
        )
        names = [decisions.participant_names[code] for code in people]
        terms = choose_terms(decisions, train)
        self.learned |= {"terms": terms, "covariates": list(dict.fromkeys(term["column"] for term in terms))}
        self._learn_pace(decisions.log_time[train], decisions.is_first_leg[train], person, names)
        features, keys = (part[decisions.options_of(train)] for part in self._inputs(decisions))
        known = [np.unique(column) for column in keys.T]
        kinds, key = (
            np.arange(len(known)).repeat([len(part) + 1 for part in known]),
            np.column_stack(lookup_each(known, keys.T)),
        )
        counts = decisions.option_count[train]
        starts, owner = starts_of(counts), np.arange(len(counts)).repeat(counts)
        chosen = starts[:-1] + decisions.choice[train]

        def evaluate(at: Estimate) -> Evaluation:
            effects = (at.people[person] + at.tasks[maze])[owner]
            meant, lapse = _softmax(features, at.weights, effects, at.options[key].sum(axis=1), starts)
            likelihood = (1 - lapse) * meant[chosen] + lapse / counts
            deliberate = (1 - lapse) * meant[chosen] / likelihood
            surprise = -meant * deliberate[owner]
            surprise[chosen] += deliberate
            scores = np.add.reduceat(surprise[:, None] * features, starts[:-1])
            by_key = [np.bincount(key.ravel(), (surprise**n).repeat(len(known)), len(kinds)) for n in (1, 2)]
            all_scores = np.column_stack((scores, 1 - lapse - deliberate))
            return Evaluation(np.log(likelihood).sum(), all_scores, scores[:, :PERSONAL], *by_key)

        mean = np.append(np.zeros(features.shape[1]), _LAPSE_LOG_ODDS)
        precision = np.where(np.isin(np.arange(len(mean)), range(len(FEATURES), features.shape[1])), 4.0, 0.5)
        pooling = Pooling(evaluate, (mean, precision), (person, maze), kinds, (False,) * (2 + len(known)))
        start = Estimate(
            mean, np.zeros((len(people), PERSONAL)), np.zeros((len(mazes), PERSONAL)), np.zeros(len(kinds))
        )
        with threadpool_limits(1):  # the matrices are too small to gain from threads
            fit = pooling.fit(start, exact=bool(terms))
        if not fit.converged:
            note("The fit of navigator did not converge, so its profiles and intervals are not to be trusted.")
        errors = np.sqrt(np.einsum("pii->pi", fit.effect_covariances[0]))
        self.learned |= {
            "weights": fit.estimate.weights,
            "weight_errors": fit.weight_errors,
            "users": dict(zip(names, fit.estimate.people, strict=True)),
            "user_errors": dict(zip(names, errors, strict=True)),
            "tasks": dict(zip([decisions.task_names[code] for code in mazes], fit.estimate.tasks, strict=True)),
            "spread": fit.spreads[0],
            "keys": known,
            "appeal": fit.estimate.options,
            "converged": fit.converged,
        }

    def _learn_pace(self, log_time: Array, first: Array, person: Array, names: list[str]) -> None:
        """The usual log pause before later legs and before first ones, and how much longer each person's are."""
        known = ~np.isnan(log_time)
        usual = [float(np.median(log_time[part])) if part.any() else 0.0 for part in (known & ~first, known & first)]
        extra = np.where(known, log_time - np.take(usual, 1 * first), 0)
        pace = np.bincount(person, extra) / (np.bincount(person, known) + _PAUSES_TO_TRUST)
        self.learned |= {
            "timed": bool(known.any()),
            "usual_pause": usual,
            "pace": dict(zip(names, pace[:, None], strict=True)),
        }

    def _probabilities(self, decisions: Decisions) -> Array:
        learned, (features, keys) = self.learned, self._inputs(decisions)
        effects = rows_by_name(learned["users"], decisions.participant_names, PERSONAL)[decisions.participant]
        effects += rows_by_name(learned["tasks"], decisions.task_names, PERSONAL)[decisions.task]
        appeal = learned["appeal"][np.array(lookup_each(learned["keys"], keys.T))].sum(axis=0)
        meant, lapse = _softmax(features, learned["weights"], effects[decisions.owner], appeal, decisions.starts)
        return (1 - lapse) * meant + lapse / decisions.option_count[decisions.owner]

    def populated(self, design: Design, rng: np.random.Generator) -> Self:
        new = sorted(set(design.trials["participant"].astype(str)) - set(self.learned["users"]))
        drawn = rng.standard_normal((len(new), PERSONAL)) @ np.linalg.cholesky(self.learned["spread"]).T
        return self._with({"users": self.learned["users"] | dict(zip(new, drawn, strict=True))})

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        """People's own weights and the shared ones, with 90% intervals, and the choices of the average person."""
        self.check_fitted()
        learned, names = self.learned, study.decisions.participant_names
        profiles = pd.DataFrame({"participant": names})
        effects, errors = (rows_by_name(learned[key], names, PERSONAL) for key in ("users", "user_errors"))
        for column, effect, error, spread in zip(
            self.profile_columns, effects.T, errors.T, np.diag(learned["spread"]), strict=True
        ):
            known = np.where(
                profiles["participant"].isin(learned["users"]) & (error**2 < 0.95 * spread), effect, np.nan
            )
            profiles[[column, f"{column}_low", f"{column}_high"]] = known[:, None] + Z_90 * np.outer(error, (0, -1, 1))
        contexts = [*_CONTEXTS, *(term["label"] for term in learned["terms"])]
        labels = [*FEATURES, *(f"{name} x {context}" for context in contexts for name in FEATURES[:PERSONAL])]
        estimate, error = learned["weights"], learned["weight_errors"]
        weights = pd.DataFrame(
            {"feature": [*labels, "log odds of a lapse"], "estimate": estimate, "standard_error": error}
        )
        average = self._with({"users": {}})._probabilities(study.decisions)
        return {
            "user_profiles": profiles,
            "weights": weights.assign(low=estimate - Z_90 * error, high=estimate + Z_90 * error),
            "fit": pd.DataFrame([{"converged": learned["converged"]}]),
        } | frequency_tables(study, average, self.seed)


def _softmax(features: Array, weights: Array, effects: Array, appeal: Array, starts: Array) -> tuple[Array, float]:
    logits = features @ weights[:-1] + np.einsum("of,of->o", features[:, :PERSONAL], effects) + appeal
    return softmax(logits, starts), 1 / (1 + np.exp(-weights[-1]))
