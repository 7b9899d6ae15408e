"""A pooled model's contrasts and correlations as tables, in the units of its parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.inference.contrasts import Members, Regression, latent_correlation, measurements, regress, trial_evidence
from planfit.inference.covariates import Term, term_values
from planfit.inference.learning import Learnt
from planfit.inference.likelihood import Likelihood
from planfit.inference.tables import Scale
from planfit.models.base import Tables
from planfit.studies.decisions import Decisions
lazy from planfit.models.pooled import PooledModel

_FEWEST_PEOPLE = 5


class Contrasts:
    """The likelihood has been run by the model, which gave `learnt`."""

    def __init__(self, model: PooledModel[Any], likelihood: Likelihood, learnt: Learnt) -> None:
        self._model, self._decisions = model, (decisions := likelihood.decisions)
        people, tasks = learnt.people.of(decisions.person_keys), model.posterior.tasks.of(decisions.task_keys)
        effects = people.means[decisions.trial_participant] + tasks.means[decisions.trial_task]
        self._plain_evidence = trial_evidence(likelihood, learnt.values._replace(effects=effects))
        self._ability = model.ability(decisions)
        self._sides = [
            _members(codes, side.means, side.spread)
            for codes, side in ((decisions.trial_participant, people), (decisions.trial_task, tasks))
        ]
        self._evidence = self._plain_evidence.allowing_for(self._sides[1])

    @cached_property
    def _measures(self) -> dict[str, tuple[Array, Scale]]:
        """For each, the direction of effects that it measures."""
        axes = dict(zip(self._model.effect_names, np.eye(len(self._model.effect_names)), strict=True))
        measures = {name: (axes[name], scale) for name, scale in self._model.scales(self._decisions).items()}
        if ability := self._ability:
            return {"ability": (ability.direction, Scale.of_differences(ability.at, "share of tasks"))} | measures
        return measures

    def tables(self, terms: Sequence[Term], weights: pd.DataFrame) -> Tables:
        """`contrasts`, and `covariates` on the free scale with 90% intervals."""
        by_trial = [term for term in terms if is_constant(term_values([term], self._decisions), self._decisions.trial)]
        rows = weights[weights["cue"].isin([term.label for term in terms if term not in by_trial])]
        scale = rows["cue"].map({term.label: term.scale for term in terms}).astype(float)
        numbers = rows[["estimate", "standard_error", "low", "high"]].div(scale, axis=0)
        covariates = [rows[["acts_on"]].assign(covariate=rows["cue"], **numbers, message="")] if len(rows) else []
        if not by_trial:
            return {"covariates": covariates[0]} if covariates else {}
        found = self._regression(by_trial, self._decisions)
        table = self._frame(by_trial, "acts_on", "covariate", found.estimate, *found.bounds(0.9))
        table.insert(3, "standard_error", found.error.ravel())
        own = table[table["acts_on"] != "ability"]
        return {
            "covariates": pd.concat([own, *covariates], ignore_index=True),
            "contrasts": self._shown(by_trial, found),
        }

    def contrasts(self, terms: Sequence[Term], covariates: Mapping[str, Array]) -> pd.DataFrame:
        """For terms that are constant within trials, which the model need not have been fitted with."""
        return self._shown(terms, self._regression(terms, self._with(covariates)))

    def correlations(self, scores: Mapping[str, Array], seed: int) -> pd.DataFrame:
        """Each score has a value for each participant, or NaN."""
        people, rng, rows = self._sides[0], np.random.default_rng(seed), []
        present = np.unique(self._decisions.trial_participant)
        for label, score in scores.items():
            score, known = score[present], ~np.isnan(score[present])
            for name, (direction, _) in self._measures.items():
                measured, variances = measurements(self._evidence, people, direction)
                row = {"score": label, "parameter": name, "participants": int(known.sum())}
                if known.sum() >= _FEWEST_PEOPLE and np.ptp(score[known]) > 0:
                    draws = latent_correlation(measured[known], variances[known], score[known], rng)
                    row |= dict(zip(("r", "low", "high"), np.quantile(draws, (0.5, 0.025, 0.975)), strict=True))
                    row["p"] = 2 * max(min((draws > 0).mean(), (draws < 0).mean()), 1 / len(draws))
                    row["r_of_estimates"] = np.corrcoef(people.effects[known] @ direction, score[known])[0, 1]
                rows.append(row)
        return pd.DataFrame(
            rows, columns=["score", "parameter", "participants", "r", "low", "high", "p", "r_of_estimates"]
        )

    def _with(self, covariates: Mapping[str, Array]) -> Decisions:
        return replace(self._decisions, covariates=self._decisions.covariates | dict(covariates))

    def _regression(self, terms: Sequence[Term], decisions: Decisions) -> Regression:
        """By term and measure. Tasks are the units for a term that only tasks differ in, and else people are."""
        values = term_values(terms, decisions)[decisions.trial_starts[:-1]] * [term.scale for term in terms]
        fitted, directions = self._model.covariate_weights(terms), np.array([d for d, _ in self._measures.values()])
        people, tasks = self._sides
        found = regress(self._evidence, people, values, fitted, directions)
        of_tasks = np.array([is_constant(own, tasks.of_trial) > is_constant(own, people.of_trial) for own in values.T])
        if of_tasks.any():
            # A model without effects of tasks says nothing of their spread, so people's serves as the working guess.
            tasks = tasks._replace(spread=tasks.spread + people.spread * (not self._model.prior.varies[1].any()))
            by_task = regress(self._plain_evidence, tasks, values, fitted, directions)
            found = Regression(*(np.where(of_tasks[:, None], *pair) for pair in zip(by_task, found, strict=True)))
        confounded = np.array([[bool(term.confounded_with)] for term in terms])
        return Regression(*(np.where(confounded, np.nan, part) for part in found))

    def _shown(self, terms: Sequence[Term], found: Regression) -> pd.DataFrame:
        scales = [scale for _, scale in self._measures.values()]
        changes = (
            np.column_stack([scale.change(column) for scale, column in zip(scales, part.T, strict=True)])
            for part in (found.estimate, *found.bounds(0.95))
        )
        table = self._frame(terms, "parameter", "contrast", *changes)
        table.insert(5, "unit", [scale.unit for scale in scales] * len(terms))
        tests = {"t": found.estimate / found.error, "df": found.freedom, "p": found.p}
        return table.assign(**{name: part.ravel() for name, part in tests.items()}, message=table.pop("message"))

    def _frame(self, terms: Sequence[Term], measure: str, term: str, *numbers: Array) -> pd.DataFrame:
        pairs = [(name, own.label) for own in terms for name in self._measures]
        table = pd.DataFrame(pairs, columns=[measure, term])
        table[["estimate", "low", "high"]] = np.column_stack([part.ravel() for part in numbers])
        causes = [
            own.confounded_with and f"confounded with {own.confounded_with}" for own in terms for _ in self._measures
        ]
        unknown = np.where(table["estimate"].isna(), "the data cannot tell", "")
        return table.assign(message=[cause or other for cause, other in zip(causes, unknown.tolist(), strict=True)])


def is_constant(values: Array, groups: Array) -> bool:
    """Within each group."""
    return bool((pd.Series(values.ravel()).groupby(groups).nunique(dropna=False) <= 1).all())


def _members(codes: Array, effects: Array, spread: Array) -> Members:
    present, of_trial = np.unique(codes, return_inverse=True)
    return Members(of_trial, effects[present], spread)
