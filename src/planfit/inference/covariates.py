"""Covariates as numbers: a numeric column is standardised, and a text column gets a contrast for each level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.tables import map_distinct
from planfit.values import level_name

MAX_LEVELS = 20


@dataclass(frozen=True)
class Term:
    """A column of the design: (value - centre) / scale, where a text's value is 1 if it is `level` and else 0."""

    column: str
    label: str
    centre: float
    scale: float = 1.0
    level: str | None = None
    levels: tuple[str, ...] = ()
    confounded_with: str = ""


def choose_terms(decisions: Decisions, train: Array) -> tuple[Term, ...]:
    """The terms that the training decisions can tell apart. Any other is left out, with a note that says why."""
    terms: list[Term] = []
    for name, values in decisions.covariates.items():
        if not (offered := _terms_of(name, values[train])):
            note(f"The covariate '{name}' does not vary in the training data, so it has no effect to estimate.")
        for term in offered:
            columns = term_values([*terms, term], decisions)[train]
            weights = np.linalg.lstsq(columns[:, :-1], columns[:, -1])[0]
            if np.std(columns[:, -1] - columns[:, :-1] @ weights) < 1e-3 * np.std(columns[:, -1]):
                others = np.flatnonzero(np.abs(weights) > 1e-6)
                for other in others:
                    terms[other] = replace(terms[other], confounded_with=term.label)
                labels = ", ".join(f"'{terms[other].label}'" for other in others)
                note(f"The design confounds '{term.label}' with {labels}, so their effects cannot be told apart.")
            else:
                terms.append(term)
    return tuple(_checked_for_replication(term, decisions, train) for term in terms)


def _terms_of(name: str, seen: Array) -> list[Term]:
    if seen.dtype != object:
        seen = seen[~np.isnan(seen)]
        return [Term(name, name, float(seen.mean()), float(seen.std()))] if len(seen) and np.ptp(seen) > 0 else []
    levels = tuple(sorted(set(seen) - {""}))
    if len(levels) > MAX_LEVELS:
        raise PlanfitError(
            f"The covariate '{name}' has {len(levels)} different texts, such as '{levels[-1]}'; the limit is "
            f"{MAX_LEVELS}. Group them, or if it is a number, correct the cells that are not."
        )
    return [
        Term(
            name, f"{name}: {level} against {levels[0]}", float(np.mean(seen[seen != ""] == level)), 1.0, level, levels
        )
        for level in levels[1:]
    ]


def _checked_for_replication(term: Term, decisions: Decisions, train: Array) -> Term:
    """A difference that rests on one person or one task cannot be told from that person's or task's own effect."""
    values = term_values([term], decisions)[train, 0]
    levels, level = np.unique(values, return_inverse=True)
    for side, codes in (("participant", decisions.participant[train]), ("task", decisions.task[train])):
        pairs = np.unique(codes * len(levels) + level)
        constant_within = len(pairs) == len(np.unique(codes))
        if len(levels) == 2 and constant_within and np.bincount(pairs % 2).min() == 1:
            term = replace(term, confounded_with=f"one {side}")
            note(f"The design confounds '{term.label}' with one {side}, who or which alone has that value.")
    return term


def term_values(terms: Sequence[Term], decisions: Decisions) -> Array:
    """A column for each term. An empty cell, or a level that training never saw, counts as the training mean."""
    columns = np.zeros((len(decisions), len(terms)))
    for column, term in zip(columns.T, terms, strict=True):
        values = decisions.covariates.get(term.column)
        if values is None:
            raise PlanfitError(f"The model was fitted with the covariate '{term.column}'. Give it here too.")
        if term.level is not None:
            names = map_distinct(values, level_name)
            if unknown := set(names) - {"", *term.levels}:
                note(f"The model has not met the level '{min(unknown)}' of '{term.column}', so it counts as average.")
            values = np.where(np.isin(names, term.levels), names == term.level, np.nan)
        elif values.dtype == object:
            raise PlanfitError(f"The covariate '{term.column}' was a number in training, but here it holds text.")
        column[:] = np.nan_to_num((values - term.centre) / term.scale)
    return columns
