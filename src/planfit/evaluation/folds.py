"""Fits and scores each model on each split, as the parts of one run."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.errors import PlanfitError, TooLargeError, UnavailableError
from planfit.evaluation.peeking import check_does_not_peek
from planfit.evaluation.scores import Scores, score
from planfit.evaluation.splits import Split
from planfit.models.base import Fit, Model, Tables
from planfit.models.pooled import PooledModel
from planfit.models.registry import is_built_in
from planfit.progress import note
from planfit.running.parts import Spreading, Start, run_parts
from planfit.studies.study import Study

_LONG_FROM = 500_000
"""Fits of pooled models to so many options in all take long enough for workers to pay."""
_BYTES_OF_A_WORKER, _BYTES_PER_OPTION = 2**30, 1_200

type _Part = tuple[int | None, str]
"""The number of a split, or None for the whole study, and a model's name."""


class WholeFit(NamedTuple):
    """Of one model to the whole study."""

    result: Fit[Any]
    tables: Tables


class Found(NamedTuple):
    scores: dict[str, Scores]
    """Of the models that ran."""
    skipped: dict[str, str]
    """Why each of the others could not."""
    dead_end: Array | None
    """For each scored decision."""
    whole_fits: dict[str, WholeFit]


@dataclass
class _Folds:
    study: Study
    unfitted: dict[str, Any]
    splits: list[Split]
    planner: str | None
    insist: bool
    failures: dict[str, PlanfitError] = field(default_factory=dict)
    """So that no later split waits for the same refusal."""

    def fit(self, part: _Part) -> tuple[Scores, Array | None] | WholeFit | PlanfitError:
        number, name = part
        if name not in self.failures:
            model = copy.deepcopy(self.unfitted[name])
            try:
                if number is None:
                    return WholeFit(model.fit(self.study).fitted, model.tables(self.study))
                return self._fit_and_score(name, model, number)
            except (UnavailableError, TooLargeError) as error:
                if len(self.failures) + 1 == len(self.unfitted) or (isinstance(error, TooLargeError) and self.insist):
                    raise _refusal(name, error) from None
                self.failures[name] = type(error)(str(error))  # without the traceback, which holds the search
                note(f"Skipped {name}: {error}")
        return self.failures[name]

    def _fit_and_score(self, name: str, model: Any, number: int) -> tuple[Scores, Array | None]:
        train, test = self.splits[number]
        if isinstance(model, Model):
            model.quick = True
        if number == 0 and not is_built_in(model):
            check_does_not_peek(name, model, self.study)
        model.fit(self.study, train.copy())
        return score(model, self.study, test), self._dead_ends(test)

    def _dead_ends(self, test: Array) -> Array | None:
        part, rows = self.study.decisions.leading_to(test)
        if Capability.SEARCH not in part.tasks.offers or not part.searchable.oracle.knows(part.position, self.planner):
            return None
        return np.isinf(part.optimal(self.planner)[1])[test[rows]]


def score_splits(
    study: Study, unfitted: dict[str, Any], splits: list[Split], planner: str | None, insist: bool, whole: Sequence[str]
) -> Found:
    """A model that passes a limit is skipped, unless the user named it (`insist`).

    Those named in `whole` are also fitted to the whole study, by a process that has made their searches.
    """
    parts: list[_Part] = [(None, name) for name in whole]
    parts += [(number, name) for number in range(len(splits)) for name in unfitted]
    results = run_parts(
        "Fitting",
        _Folds.fit,
        _Folds(study, unfitted, splits, planner, insist),
        parts,
        basis=lambda: [study.identity(), planner],
        describe=lambda part: [None if part[0] is None else splits[part[0]], unfitted[part[1]]],
        kind=lambda part: part[1],
        spreading=spreading_for(study, (unfitted[name] for _, name in parts), planner),
    )
    found = dict(zip(parts, results, strict=True))
    failures = {name: result for (_, name), result in found.items() if isinstance(result, PlanfitError)}
    if not (ran := [name for name in unfitted if name not in failures]):
        raise _refusal(*failures.popitem())
    scores = {
        name: Scores(*map(np.concatenate, zip(*(found[n, name][0] for n in range(len(splits))), strict=True)))
        for name in ran
    }
    known = [[dead for name in ran if (dead := found[n, name][1]) is not None] for n in range(len(splits))]
    dead_end = np.concatenate([each[0] for each in known]) if all(known) else None
    skipped = {name: str(failures[name]) for name in unfitted if name in failures}
    return Found(scores, skipped, dead_end, {name: found[None, name] for name in whole if name in ran})


def spreading_for(study: Study, to_fit: Iterable[Any], planner: str | None = None) -> Spreading:
    """Of a run that fits each of these models."""
    if planner is not None:  # or every worker would ask it the same questions
        return Spreading(Start.IF_LONG)
    options = len(study.decisions.option)
    if options * sum(isinstance(model, PooledModel) for model in to_fit) < _LONG_FROM:
        return Spreading()
    return Spreading(Start.AT_ONCE, _BYTES_OF_A_WORKER + _BYTES_PER_OPTION * options)


def _refusal(name: str, error: PlanfitError) -> PlanfitError:
    return type(error)(f"Cannot run {name}: {error}")
