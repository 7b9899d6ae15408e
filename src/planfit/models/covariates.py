"""Covariates as numbers: a numeric column is standardised, and a text column gets a contrast for each level."""

from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.tables import map_distinct
from planfit.values import level_name

MAX_LEVELS = 20

type Term = dict[str, Any]


def choose_terms(decisions: Decisions, train: Array) -> list[Term]:
    """The terms that the training decisions can tell apart. Any other is left out, with a note that says why."""
    terms: list[Term] = []
    for name, values in decisions.covariates.items():
        seen = values[train]
        if values.dtype == object:
            levels = sorted(set(seen) - {""})
            if len(levels) > MAX_LEVELS:
                raise PlanfitError(
                    f"The covariate '{name}' has {len(levels)} different texts, such as '{levels[-1]}'; the limit is "
                    f"{MAX_LEVELS}. Group them, or if it is a number, correct the cells that are not."
                )
            offered = [
                {"column": name, "label": f"{name}: {level} against {levels[0]}", "level": level, "scale": 1.0}
                | {"levels": levels, "centre": float(np.mean(seen[seen != ""] == level))}
                for level in levels[1:]
            ]
        else:
            seen = seen[~np.isnan(seen)]
            varies = len(seen) and np.ptp(seen) > 0
            offered = [{"column": name, "label": name, "centre": seen.mean(), "scale": seen.std()}] if varies else []
        if not offered:
            note(f"The covariate '{name}' does not vary in the training data, so it has no effect to estimate.")
        for term in offered:
            columns = term_values([*terms, term], decisions)[train]
            weights = np.linalg.lstsq(columns[:, :-1], columns[:, -1])[0]
            if np.std(columns[:, -1] - columns[:, :-1] @ weights) < 1e-3 * np.std(columns[:, -1]):
                others = [other for other, weight in zip(terms, weights, strict=True) if abs(weight) > 1e-6]
                for other in others:
                    other["confounded_with"] = term["label"]
                labels = ", ".join(f"'{other['label']}'" for other in others)
                note(f"The design confounds '{term['label']}' with {labels}, so their effects cannot be told apart.")
            else:
                terms.append(term)
    for term in terms:
        _check_replication(term, decisions, train)
    return terms


def _check_replication(term: Term, decisions: Decisions, train: Array) -> None:
    """A difference that rests on one person or one task cannot be told from that person's or task's own effect."""
    values = term_values([term], decisions)[train, 0]
    levels, level = np.unique(values, return_inverse=True)
    for side, codes in (("participant", decisions.participant[train]), ("task", decisions.task[train])):
        pairs = np.unique(codes * len(levels) + level)
        constant_within = len(pairs) == len(np.unique(codes))
        if len(levels) == 2 and constant_within and np.bincount(pairs % 2).min() == 1:
            term["confounded_with"] = f"one {side}"
            note(f"The design confounds '{term['label']}' with one {side}, who or which alone has that value.")


def term_values(terms: list[Term], decisions: Decisions) -> Array:
    """A column for each term. An empty cell, or a level that training never saw, counts as the training mean."""
    columns = np.zeros((len(decisions), len(terms)))
    for column, term in zip(columns.T, terms, strict=True):
        values = decisions.covariates.get(name := term["column"])
        if values is None:
            raise PlanfitError(f"The model was fitted with the covariate '{name}'. Give it here too.")
        if "level" in term:
            names = map_distinct(values, level_name)
            if unknown := set(names) - {"", *term["levels"]}:
                note(f"The model has not met the level '{min(unknown)}' of '{name}', so it counts as average.")
            values = np.where(np.isin(names, term["levels"]), names == term["level"], np.nan)
        elif values.dtype == object:
            raise PlanfitError(f"The covariate '{name}' was a number in training, but here it holds text.")
        column[:] = np.nan_to_num((values - term["centre"]) / term["scale"])
    return columns
