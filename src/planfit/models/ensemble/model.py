"""The ensemble: softmax over options of (the replanner's log probability + the trees' correction) / temperature.

The trees learn from features that were made out of fold, so they see the replanner and the counts as they are on new
data. One inner fold holds out whole tasks and one whole people, so they also see unknown tasks and people.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from planfit.arrays import Array, softmax, starts_of
from planfit.errors import UnavailableError
from planfit.models.base import Forecast
from planfit.models.ensemble.counts import Counts
from planfit.models.ensemble.features import option_features
from planfit.models.guidance import LookaheadModel
from planfit.models.replanner import kernels
from planfit.models.replanner.inputs import Prepared
from planfit.models.replanner.learning import new_trials, with_history
from planfit.models.replanner.model import Replanner
from planfit.progress import note
from planfit.running.settings import cores
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

_FOLDS = 5
_UNSEEN_SHARE = 0.15
_VALIDATE_ONE_IN = 10
_MOST_TREES = 300
_PATIENCE = 30
_THREADS_FROM = 20_000  # rows to predict
# Trees grow on one thread: on more they come out different, and many times slower on a busy machine.
_TREES = {
    "learning_rate": 0.15, "num_leaves": 64, "extra_trees": True, "min_data_in_leaf": 50, "lambda_l2": 30,
    "min_sum_hessian_in_leaf": 10, "feature_fraction": 0.5, "max_bin": 63, "feature_pre_filter": False,
    "num_threads": 1, "deterministic": True, "force_col_wise": True, "metric": "None", "verbose": -1,
}  # fmt: skip


@dataclass(kw_only=True, eq=False)
class Ensemble(LookaheadModel):
    planner: str | None = None
    seed: int = 0

    learns_from_whole_trials: ClassVar[bool] = True
    reads_covariates: ClassVar[bool] = True
    generative: ClassVar[bool] = False

    @property
    def replanner(self) -> Replanner:
        """The replanner inside, which shares this model's `learned`."""
        inner = Replanner(heuristic=self.heuristic, max_depth=self.max_depth, planner=self.planner)
        inner.learned = self.learned
        return inner

    def _fit(self, decisions: Decisions, train: Array) -> None:
        _lightgbm()
        replanner = self.replanner
        replanner._fit(decisions, train)
        cues = replanner.cues(decisions)
        self.learned |= {"counts": list(Counts.of(replanner.filter(cues), train)), "trees": "", "temperature": 1.0}
        rng = np.random.default_rng(self.seed)
        fold = _inner_folds(decisions, rng)[decisions.trial]
        choices = train & self._trees_apply(decisions)
        rows, tables = [], []
        for number in np.unique(fold[choices]):
            inside, wanted = train & (fold != number), choices & (fold == number)
            if inside.any():
                refitted = replanner.refitted(decisions, inside)
                found, new = refitted.filter(cues), new_trials(refitted.learned, decisions)
                counts, options = Counts.of(found, inside), decisions.options_of(wanted)
                self.learned["features"], table = option_features(self.learned, counts, found, options, new)
                rows.append(np.flatnonzero(wanted))
                tables.append(table)
        if rows:
            self._boost(decisions, np.concatenate(rows), np.concatenate(tables), rng)
        if not self.learned["trees"]:
            note("There are too few decisions to grow trees, so ensemble gives the replanner's answers.")

    def _trees_apply(self, decisions: Decisions) -> Array:
        """Trees that learnt with pauses say nothing where the pause is unknown. The replanner is exact there."""
        return (~np.isnan(decisions.time_ms) | (not self.learned["timed"])) & (decisions.option_count > 1)

    def _boost(self, decisions: Decisions, rows: Array, table: Array, rng: np.random.Generator) -> None:
        """Grow trees until held-out trials stop gaining, then set the temperature on those trials."""
        lightgbm = _lightgbm()
        held_out = (rng.permutation(len(decisions.trial_length)) % _VALIDATE_ONE_IN == 0)[decisions.trial[rows]]
        if min(held_out.sum(), (~held_out).sum()) < 50:
            return  # too little to learn from or to judge by, so the replanner stands alone
        of_option = np.repeat(held_out, decisions.option_count[rows])
        growing, judging = (
            _Choices(table[options], decisions.option_count[rows[part]], decisions.choice[rows[part]])
            for options, part in ((~of_option, ~held_out), (of_option, held_out))
        )
        data = lightgbm.Dataset(growing.table, np.zeros(len(growing.table)))
        booster = lightgbm.train(
            _TREES | {"objective": growing.gradient, "seed": self.seed % 2**31},
            data,
            _MOST_TREES,
            valid_sets=[data.create_valid(judging.table, np.zeros(len(judging.table)))],
            feval=lambda correction, _: ("log-likelihood", judging.log_likelihood(correction), True),
            callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)],
        )
        correction = _corrections(booster, judging.table)
        temperatures = np.exp(np.linspace(-0.3, 0.3, 31))
        best = max(temperatures, key=lambda temperature: judging.log_likelihood(correction, temperature))
        self.learned |= {"trees": booster.model_to_string(), "temperature": float(best)}

    def probabilities(self, decisions: Decisions, wanted: Array) -> Array:
        self.check_fitted()
        part, rows = with_history(self.learned, decisions, wanted)
        return self._corrected(self._filtered(part), wanted[rows], new_trials(self.learned, part))

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        found = self.replanner.filter_trial(trial, waiting)
        results = found.passes.results
        if waiting and self.learned["timed"]:
            probabilities = results.probability[trial.starts[-2] :]
        else:
            probabilities = self._corrected(found, trial.step == len(trial) - 1, None)
        return Forecast(probabilities, results.beliefs[-1, kernels.REPLANNING])

    def _filtered(self, decisions: Decisions) -> Prepared:
        return self.replanner.filter(self.replanner.cues(decisions))

    def _corrected(self, found: Prepared, wanted: Array, new: Array | None) -> Array:
        decisions = found.cues.decisions
        options = decisions.options_of(wanted)
        logits = np.log(found.passes.results.probability[options])
        applies = self._trees_apply(decisions)[decisions.owner[options]]
        if self.learned["trees"] and applies.any():
            _, table = option_features(self.learned, Counts(*self.learned["counts"]), found, options[applies], new)
            correction = _corrections(_booster(self.learned["trees"]), table)
            logits[applies] = (logits[applies] + correction) / self.learned["temperature"]
        return softmax(logits, starts_of(decisions.option_count[wanted]))

    def having_seen(self, decisions: Decisions) -> Self:
        if not new_trials(self.learned, decisions).all():
            return self
        counts = Counts(*self.learned["counts"]).with_person(self._filtered(decisions))
        return self._with(self.replanner.having_seen(decisions).learned | {"counts": list(counts)})

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        """Those of the replanner inside."""
        return self.replanner.tables(study)


class _Choices:
    """A softmax over each decision's options, as an objective for LightGBM."""

    def __init__(self, table: Array, counts: Array, choice: Array) -> None:
        self.table = table
        self._base = table[:, 0].astype(float)
        self._owner = np.arange(len(counts)).repeat(counts)
        self._chosen = starts_of(counts)[:-1] + choice

    def _softmax(self, correction: Array, temperature: float = 1.0) -> Array:
        weights = np.exp((self._base + correction) / temperature)  # log probabilities, so nothing overflows
        return weights / np.bincount(self._owner, weights)[self._owner]

    def gradient(self, correction: Array, _: Any) -> tuple[Array, Array]:
        gradient = self._softmax(correction)
        curvature = 2 * gradient * (1 - gradient)  # doubled, as a tree may move two options of a decision apart
        gradient[self._chosen] -= 1
        return gradient, curvature

    def log_likelihood(self, correction: Array, temperature: float = 1.0) -> float:
        return float(np.log(self._softmax(correction, temperature)[self._chosen]).mean())


def _inner_folds(decisions: Decisions, rng: np.random.Generator) -> Array:
    """A fold for each trial: 0 holds whole tasks, 1 whole people, and the rest pairs of person and task."""
    pair = decisions.trial_participant * len(decisions.task_names) + decisions.trial_task
    pairs, inverse = np.unique(pair, return_inverse=True)
    fold = 2 + rng.permutation(len(pairs))[inverse] % (_FOLDS - 2)
    for number, codes in ((1, decisions.trial_participant), (0, decisions.trial_task)):
        present = rng.permutation(np.unique(codes))
        fold[np.isin(codes, present[: int(_UNSEEN_SHARE * len(present))])] = number
    return fold


def _corrections(booster: Any, table: Array) -> Array:
    return booster.predict(table, num_threads=cores() if len(table) >= _THREADS_FROM else 1)


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise UnavailableError(
            f"LightGBM cannot start ({error}). Install OpenMP: `apt install libgomp1` or `brew install libomp`."
        ) from None
    return lightgbm


@lru_cache(maxsize=4)
def _booster(trees: str) -> Any:
    return _lightgbm().Booster(model_str=trees)
