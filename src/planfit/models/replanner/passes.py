"""Prepares the arrays of the replanner's kernel, and runs it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from planfit.arrays import Array
from planfit.models.replanner import kernels
from planfit.models.replanner.kernels import CHANNELS, Data, Results, Weights, Work
from planfit.running.settings import cores

_CHUNKS = 8  # fixed, so that sums come out the same on any number of cores
_THREADS_FROM = 5_000  # decisions
_NO_DRAWS = np.empty((0, 4))


class Passes:
    """`results` is filled in for the trials that have been run."""

    def __init__(self, data: Data, weight_count: int, effect_count: int) -> None:
        self.data = data
        trials = len(data.trial_starts) - 1
        self.results = Results(
            probability=np.empty(len(data.habits)),
            beliefs=np.empty((len(data.choice), kernels.REPLANNING_IN_HINDSIGHT + 1)),
            log_likelihood=np.empty(trials),
            scores=np.empty((trials, weight_count + len(CHANNELS))),
            option_scores=np.zeros((effect_count, 3)),
        )
        self.work = self._new_work()

    def run(self, weights: Weights, trials: Array, backward: bool) -> None:
        kernels.run.compiled(self.data, weights, trials, self.work, self.results, backward, _NO_DRAWS)

    def run_all(self, weights: Weights) -> Results:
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

    def draw_last(self, weights: Weights, rng: np.random.Generator) -> Array:
        """For each trial, a draw of its last step: (fresh, plan, choice, log pause)."""
        drawn = rng.uniform(1e-12, 1, (len(self.results.log_likelihood), 4))
        kernels.run.compiled(self.data, weights, np.arange(len(drawn)), self.work, self.results, False, drawn)
        return drawn

    def _new_work(self) -> Work:
        first, plans = self.data.trial_starts, self.data.shortfall.shape[1]
        steps = (first[1:] - first[:-1]).max()
        options = (self.data.starts[first[1:]] - self.data.starts[first[:-1]]).max()
        draw, size, belief = np.empty((3, steps, plans))
        prior, mean, residual, slope, evidence = np.empty((5, steps, 2, plans))
        channel, choose = np.empty((steps, len(CHANNELS))), np.empty((options, 2, plans))
        return Work(
            np.empty(steps, np.int64), channel, draw, size, prior, mean, residual, slope, evidence, choose, belief
        )
