"""Prepares the arrays of the replanner's kernel, and runs it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.inference.covariates import Term, term_values
from planfit.inference.likelihood import Evaluation, Likelihood, Values
from planfit.models.cues import Cues
from planfit.models.pauses import log_ranges
from planfit.models.replanner import kernels
from planfit.models.replanner.kernels import CHANNELS, Data, Results, Weights, Work
from planfit.models.replanner.structure import Structure
from planfit.running.settings import cores
from planfit.search import signatures

_CHUNKS = 8  # fixed, so that sums come out the same on any number of cores
_THREADS_FROM = 5_000  # decisions
_FEWEST_VISITS = 2
_FEWEST_MOVEMENTS = 10
_FEWEST_MOVERS = 3
_NO_DRAWS = np.empty((0, 4))


class ReplannerLikelihood(Likelihood):
    """`results` is filled in for the trials that have been run."""

    def __init__(self, structure: Structure, terms: Sequence[Term], cues: Cues) -> None:
        decisions = cues.decisions
        super().__init__(decisions, [cues.signatures[:, signatures.OPTION], cues.movement])
        self.structure, self.cues = structure, cues
        self.cut_short = np.zeros(len(decisions), bool)
        """The decisions whose pause was still going on when time ran out."""
        columns = [np.ones(len(decisions)), *(cues.of_decisions[name] for name in structure.cues)]
        shortfall = np.empty((len(cues.optimal), 1 + cues.shortfall.shape[1]))
        shortfall[:, 0], shortfall[:, 1:] = ~cues.optimal, cues.shortfall
        time_ms = decisions.time_ms if structure.timed else np.full(len(decisions), np.nan)
        log_time, blur = log_ranges(time_ms, structure.resolution_ms)
        self.data = Data(
            trial_starts=decisions.trial_starts,
            starts=decisions.starts,
            choice=decisions.choice,
            status=np.full(len(decisions), kernels.OBSERVED),
            known_plan=np.full(len(decisions), -1),
            log_time=log_time,
            blur=blur,
            cues=np.array([*columns, *term_values(terms, decisions).T]).T.copy(),
            distance=cues.distance.copy(),
            habits=np.array([cues.of_option(name) for name in structure.habits], float).T.copy(),
            ways=np.array([cues.ways[name] for name in structure.ways], float).reshape(-1, len(shortfall)).T.copy(),
            shortfall=shortfall,
            effect_index=np.empty((0, 2), np.int64),
        )
        self._work = self._new_work()

    def keys_to_learn(self) -> list[Array]:
        """Rare options and movements get no effects, which would merely repeat the little that was seen of them."""
        decisions = self.decisions
        timed = self.observed & ~np.isnan(self.data.log_time)
        made = pd.DataFrame({"key": self.cues.movement[decisions.chosen], "person": decisions.participant})[timed]
        movements = made.groupby("key")["person"].agg(["size", "nunique"])
        common = (movements["size"] >= _FEWEST_MOVEMENTS) & (movements["nunique"] >= _FEWEST_MOVERS)
        met, visits = np.unique(
            self.option_keys[kernels.APPEAL][decisions.options_of(self.observed)], return_counts=True
        )
        return [met[visits >= _FEWEST_VISITS], movements.index[common].to_numpy(np.int64)]

    def use_option_effects(self, known_keys: Sequence[Array]) -> None:
        super().use_option_effects(known_keys)
        self.data = self.data._replace(effect_index=self.option_index)
        self.data.status[~self.observed] = kernels.HIDDEN
        self.data.status[self.cut_short] = kernels.CUT_SHORT
        trials = len(self.decisions.trial_length)
        self.results = Results(
            probability=self.probabilities,
            beliefs=np.empty((len(self.decisions), kernels.REPLANNING_IN_HINDSIGHT + 1)),
            log_likelihood=np.empty(trials),
            scores=np.empty((trials, len(self.structure.names) + len(CHANNELS))),
            option_scores=np.zeros((self.option_effect_count, 2)),
        )

    def weights(self, at: Values) -> Weights:
        offsets = np.zeros((len(at.effects), kernels.WIDTH))
        offsets[:, : at.effects.shape[1]] = at.effects
        return Weights(
            self.structure.links, at.weights, at.option_effects, offsets, self.structure.resolution_ms is not None
        )

    def run(self, at: Values, trials: Array, scores: bool = False) -> Array | None:
        kernels.run.compiled(self.data, self.weights(at), trials, self._work, self.results, scores, _NO_DRAWS)
        return self.results.scores[trials, len(at.weights) :][:, : at.effects.shape[1]] if scores else None

    def evaluate(self, at: Values) -> Evaluation:
        results, size = self.smooth(self.weights(at)), len(at.weights)
        weight_scores, effect_scores = results.scores[:, :size], results.scores[:, size : size + at.effects.shape[1]]
        results.option_scores[self.other_keys] = 0
        return Evaluation(results.log_likelihood.sum(), weight_scores, effect_scores, *results.option_scores.T)

    def smooth(self, weights: Weights) -> Results:
        """Both passes over every trial. The scores are new arrays, which later runs leave alone."""
        run, results = kernels.run.compiled, self.results._replace(scores=np.empty_like(self.results.scores))

        def part(trials: Array) -> Array:
            own = results._replace(option_scores=np.zeros_like(results.option_scores))
            run(self.data, weights, trials, self._new_work(), own, True, _NO_DRAWS)
            return own.option_scores

        trials = np.arange(len(results.log_likelihood))
        if len(self.data.choice) < _THREADS_FROM:
            return results._replace(option_scores=part(trials))
        with ThreadPoolExecutor(min(_CHUNKS, cores())) as pool:
            return results._replace(option_scores=np.sum(list(pool.map(part, np.array_split(trials, _CHUNKS))), axis=0))

    def draw_last(self, at: Values, rng: np.random.Generator) -> Array:
        """For each trial, a draw of its last step: (fresh, plan, choice, log pause)."""
        drawn = rng.uniform(1e-12, 1, (len(at.effects), 4))
        kernels.run.compiled(self.data, self.weights(at), np.arange(len(drawn)), self._work, self.results, False, drawn)
        return drawn

    def _new_work(self) -> Work:
        first, plans = self.data.trial_starts, self.data.shortfall.shape[1]
        steps = (first[1:] - first[:-1]).max()
        options = (self.data.starts[first[1:]] - self.data.starts[first[:-1]]).max()
        draw, size, belief = np.empty((3, steps, plans))
        prior, mean, stretch, slope, evidence = np.empty((5, steps, 2, plans))
        channel, choose = np.empty((steps, len(CHANNELS))), np.empty((options, 2, plans))
        return Work(
            np.empty(steps, np.int64), channel, draw, size, prior, mean, stretch, slope, evidence, choose, belief
        )
