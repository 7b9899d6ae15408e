"""Fits and scores each model on each split, as the parts of one run."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.errors import PlanfitError, TooLargeError, UnavailableError
from planfit.evaluation.peeking import check_does_not_peek
from planfit.evaluation.scores import Scores, score
from planfit.evaluation.splits import Split
from planfit.models.base import Model
from planfit.models.registry import is_built_in
from planfit.progress import note
from planfit.running.parts import run_parts
from planfit.studies.study import Study


@dataclass
class _Folds:
    study: Study
    unfitted: dict[str, Any]
    splits: list[Split]
    planner: str | None
    insist: bool
    failures: dict[str, PlanfitError] = field(default_factory=dict)
    """So that no later split waits for the same refusal."""

    def fit_and_score(self, part: tuple[int, str]) -> tuple[Scores, Array | None] | PlanfitError:
        (train, test), name = self.splits[part[0]], part[1]
        if name not in self.failures:
            model = copy.deepcopy(self.unfitted[name])
            if isinstance(model, Model):
                model.quick = True
            try:
                if part[0] == 0 and not is_built_in(model):
                    check_does_not_peek(name, model, self.study)
                model.fit(self.study, train.copy())
                return score(model, self.study, test), self._dead_ends(test)
            except (UnavailableError, TooLargeError) as error:
                if len(self.failures) + 1 == len(self.unfitted) or (isinstance(error, TooLargeError) and self.insist):
                    raise _refusal(name, error) from None
                self.failures[name] = type(error)(str(error))  # without the traceback, which holds the search
                note(f"Skipped {name}: {error}")
        return self.failures[name]

    def _dead_ends(self, test: Array) -> Array | None:
        part, rows = self.study.decisions.leading_to(test)
        if Capability.SEARCH not in part.tasks.offers or not part.searchable.oracle.knows(part.position, self.planner):
            return None
        return np.isinf(part.optimal(self.planner)[1])[test[rows]]


def score_splits(
    study: Study, unfitted: dict[str, Any], splits: list[Split], planner: str | None, insist: bool
) -> tuple[dict[str, Scores], dict[str, str], Array | None]:
    """The scores of the models that ran, why the others could not, and which scored decisions are dead ends.

    A model that passes a limit is skipped, unless the user named it (`insist`).
    """
    parts = [(number, name) for number in range(len(splits)) for name in unfitted]
    results = run_parts(
        "Fitting",
        _Folds.fit_and_score,
        _Folds(study, unfitted, splits, planner, insist),
        parts,
        basis=lambda: [study.identity(), planner],
        describe=lambda part: [splits[part[0]], unfitted[part[1]]],
        begin_here=planner is not None,  # or every worker would ask the planner the same questions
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
    return scores, {name: str(failures[name]) for name in unfitted if name in failures}, dead_end


def _refusal(name: str, error: PlanfitError) -> PlanfitError:
    return type(error)(f"Cannot run {name}: {error}")
