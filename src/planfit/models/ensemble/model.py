"""The ensemble: softmax over options of (the replanner's log probability + the trees' correction) / temperature.

The trees learn from features that were made out of fold, so they see the replanner and the counts as they are on new
data. One inner fold holds out whole tasks and one whole people, so they also see unknown tasks and people.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from planfit.arrays import Array, softmax, starts_of
from planfit.frozen import Frozen
from planfit.inference.learning import Learnt, run_in_order, with_history
from planfit.models.base import Forecast, Model, Tables
from planfit.models.ensemble.counts import Counts
from planfit.models.ensemble.features import option_features
from planfit.models.ensemble.trees import Choices, Examples, corrections, grow_trees
from planfit.models.guidance import LooksAhead
from planfit.models.pooled import Pooled
from planfit.models.replanner import layout
from planfit.models.replanner.likelihood import ReplannerLikelihood
from planfit.models.replanner.model import Replanner
from planfit.models.replanner.structure import Structure
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

_FOLDS = 5
_UNSEEN_SHARE = 0.15
_VALIDATE_ONE_IN = 10
_FEWEST_EXAMPLES = 50
_SURPRISE_ALWAYS_KEPT = 0.05
_LEAST_KEPT = 0.08
_FEWEST_KEPT = 7_000


@dataclass(frozen=True, eq=False)
class Boosted(Frozen):
    replanner: Pooled[Structure]
    counts: Counts
    trees: str = ""
    """Each booster in LightGBM's own text format."""
    temperature: float = 1.0


@dataclass(kw_only=True, eq=False)
class Ensemble(LooksAhead, Model[Boosted]):
    """Boosted trees that correct a `Replanner`. It takes the replanner's `heuristic`, `max_depth` and `planner`.

    The trees learn from features made in five inner folds of the training data, one of which holds out whole tasks and
    one whole people. A tenth of the training trials sets the number of trees and a final temperature. In a large study
    they see a weighted sample of the choices to which the replanner gave over 95%.

    The ensemble gives the replanner's answer where there is too little data for trees, and where it was fitted with
    times but the pause is unknown or still going on.
    """

    planner: str | None = None
    seed: int = 0

    learned_type: ClassVar[Any] = Boosted
    description: ClassVar[str] = "Boosted trees that correct the replanner. Built to predict, not to explain."
    libraries: ClassVar[tuple[str, ...]] = ("LightGBM",)
    learns_from_whole_trials: ClassVar[bool] = True
    reads_covariates: ClassVar[bool] = True
    generative: ClassVar[bool] = False

    @property
    def replanner(self) -> Replanner:
        """The replanner inside."""
        return self._replanner(self.learned.replanner)

    @property
    def covariates(self) -> list[str]:
        return self.replanner.covariates

    def _replanner(self, learned: Any) -> Replanner:
        inner = Replanner(
            name="replanner", heuristic=self.heuristic, max_depth=self.max_depth, planner=self.planner, quick=True
        )
        inner.result = replace(self.fitted, learned=learned)  # type: ignore[assignment]
        return inner

    def _learn(self, decisions: Decisions, train: Array) -> Boosted:
        replanner = self._replanner(self._replanner(None)._learn(decisions, train))
        replanner.run(found := replanner.likelihood(decisions))
        learned = Boosted(replanner.learned, Counts.of(found, train))
        rng = np.random.default_rng(self.seed)
        fold = _inner_folds(decisions, rng)[decisions.trial]
        choices = train & _trees_apply(decisions, replanner.structure)
        kept_with = _chance_of_keeping(found.probabilities[decisions.chosen])
        choices &= rng.random(len(decisions)) < kept_with
        judged = (rng.permutation(len(decisions.trial_length)) % _VALIDATE_ONE_IN == 0)[decisions.trial]
        growing, judging = Examples([], []), Examples([], [])
        for number in np.unique(fold[choices]):
            inside, wanted = train & (fold != number), choices & (fold == number)
            if inside.any():
                new = ~np.logical_or.reduceat(inside, decisions.trial_starts[:-1])
                learnt = run_in_order(found, replanner.posterior_of_part(found, inside), new)
                options = decisions.options_of(wanted)
                _, table = option_features(Counts.of(found, inside), found, learnt, options, new)
                for examples, side in ((growing, ~judged), (judging, judged)):
                    examples.rows.append(np.flatnonzero(wanted & side))
                    examples.tables.append(table[side[decisions.owner[options]]])
        del found  # it is the most of the memory
        if min(sum(map(len, examples.rows)) for examples in (growing, judging)) < _FEWEST_EXAMPLES:
            note("There are too few decisions to grow trees, so ensemble gives the replanner's answers.")
            return learned
        to_grow, to_judge = (Choices(examples, decisions, 1 / kept_with) for examples in (growing, judging))
        trees, temperature = grow_trees(to_grow, to_judge, self.seed)
        return replace(learned, trees=trees, temperature=temperature)

    def probabilities(self, decisions: Decisions, wanted: Array) -> Array:
        replanner, is_new = self.replanner, self.fitted.origin.is_new
        part, rows = with_history(decisions, wanted, is_new(decisions))
        learnt = replanner.run(found := replanner.likelihood(part))
        return self._corrected(found, learnt, wanted[rows], is_new(part))

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        replanner = self.replanner
        found, posterior = replanner.run_trial(trial, waiting), replanner.posterior
        if waiting and replanner.structure.timed:
            probabilities = found.probabilities[trial.starts[-2] :]
        else:
            learnt = Learnt(posterior.values(trial), posterior.people.means_of(trial.person_keys), posterior.people)
            probabilities = self._corrected(found, learnt, trial.step == len(trial) - 1, None)
        return Forecast(probabilities, found.results.beliefs[-1, layout.REPLANNING])

    def _corrected(self, found: ReplannerLikelihood, learnt: Learnt, wanted: Array, new: Array | None) -> Array:
        decisions, learned = found.decisions, self.learned
        options = decisions.options_of(wanted)
        logits = np.log(found.probabilities[options])
        applies = _trees_apply(decisions, found.structure)[decisions.owner[options]]
        if learned.trees and applies.any():
            _, table = option_features(learned.counts, found, learnt, options[applies], new)
            logits[applies] = (logits[applies] + corrections(learned.trees, table)) / learned.temperature
        return softmax(logits, starts_of(decisions.option_count[wanted]))

    def having_seen(self, decisions: Decisions) -> Self:
        if not self.fitted.origin.is_new(decisions).all():
            return self
        replanner = self.replanner
        replanner.run(found := replanner.likelihood(decisions))
        after = replanner.having_seen(decisions).fitted
        learned = replace(self.learned, replanner=after.learned, counts=self.learned.counts.with_person(found))
        return self._with(origin=after.origin, learned=learned)

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        """Those of the replanner inside."""
        return self.replanner._tables(study, decisions)


def _chance_of_keeping(foreseen: Array) -> Array:
    """Choices that the replanner foresaw teach the trees little, so they see a sample, and weigh it up to match."""
    least = min(max(_LEAST_KEPT, _FEWEST_KEPT / len(foreseen)), 1)
    return np.clip((1 - foreseen) / _SURPRISE_ALWAYS_KEPT, least, 1)


def _trees_apply(decisions: Decisions, structure: Structure) -> Array:
    """Trees that learnt with pauses say nothing where the pause is unknown. The replanner is exact there."""
    return (~np.isnan(decisions.time_ms) | (not structure.timed)) & (decisions.option_count > 1)


def _inner_folds(decisions: Decisions, rng: np.random.Generator) -> Array:
    """A fold for each trial: 0 holds whole tasks, 1 whole people, and the rest pairs of person and task."""
    pair = decisions.trial_participant * len(decisions.task_names) + decisions.trial_task
    pairs, inverse = np.unique(pair, return_inverse=True)
    fold = 2 + rng.permutation(len(pairs))[inverse] % (_FOLDS - 2)
    for number, codes in ((1, decisions.trial_participant), (0, decisions.trial_task)):
        present = rng.permutation(np.unique(codes))
        fold[np.isin(codes, present[: int(_UNSEEN_SHARE * len(present))])] = number
    return fold
