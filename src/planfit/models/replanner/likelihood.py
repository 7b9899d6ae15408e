"""Prepares the replanner's arrays, and runs its kernel."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from planfit.arrays import Array, starts_of
from planfit.inference.covariates import Term, term_values
from planfit.inference.likelihood import Evaluation, Likelihood, Values
from planfit.models.cues import Cues
from planfit.models.pauses import log_ranges
from planfit.models.replanner import kernels, layout
from planfit.models.replanner.layout import CHANNELS, Data, Gradient, Results, Weights
from planfit.models.replanner.structure import USUAL_PAUSE, Structure
from planfit.running.settings import cores
from planfit.search import signatures

_OPTIONS_AT_ONCE = 1_500
_CHUNKS = 8  # fixed, so that sums come out the same on any number of cores
_THREADS_FROM = 10_000  # options
_NO_RESULTS = Results(np.empty(0), np.empty((0, 0)))
_NO_DRAWS = np.empty((0, 4))
_FEWEST_VISITS = 2
_FEWEST_MOVEMENTS = 10
_FEWEST_MOVERS = 3


class ReplannerLikelihood(Likelihood):
    """`results` is filled in for the trials that have been run."""

    def __init__(self, structure: Structure, terms: Sequence[Term], cues: Cues) -> None:
        decisions = cues.decisions
        super().__init__(decisions, [cues.signatures[:, signatures.OPTION], cues.movement])
        self.structure, self.cues = structure, cues
        self.cut_short = np.zeros(len(decisions), bool)
        """The decisions whose pause was still going on when time ran out."""
        of_decisions, of_options = cues.of_decisions(), cues.of_options | (cues.ways() if structure.ways else {})
        columns = [np.ones(len(decisions)), *(of_decisions[name] for name in structure.cues)]
        shortfall = np.empty((len(cues.optimal), 1 + cues.shortfall.shape[1]), np.float32)
        shortfall[:, 0], shortfall[:, 1:] = ~cues.optimal, cues.shortfall
        time_ms = decisions.time_ms if structure.timed else np.full(len(decisions), np.nan)
        log_time, blur = log_ranges(time_ms, structure.resolution_ms)
        self.data = Data(
            trial_starts=decisions.trial_starts,
            starts=decisions.starts,
            choice=decisions.choice,
            status=np.full(len(decisions), layout.OBSERVED),
            known_plan=np.full(len(decisions), -1),
            log_time=log_time,
            blur=blur,
            cues=np.column_stack([*columns, *term_values(terms, decisions).T]),
            distance=cues.distance.copy(),
            habits=_table([of_options[name] for name in structure.habits], len(shortfall)),
            ways=_table([of_options[name] for name in structure.ways], len(shortfall)),
            shortfall=shortfall,
            effect_index=np.empty((0, 2), np.int64),
        )

    def keys_to_learn(self) -> list[Array]:
        """Rare options and movements get no effects, which would merely repeat the little that was seen of them."""
        decisions = self.decisions
        timed = self.observed & ~np.isnan(self.data.log_time)
        made = pd.DataFrame({"key": self.cues.movement[decisions.chosen], "person": decisions.participant})[timed]
        movements = made.groupby("key")["person"].agg(["size", "nunique"])
        common = (movements["size"] >= _FEWEST_MOVEMENTS) & (movements["nunique"] >= _FEWEST_MOVERS)
        met, visits = np.unique(
            self.option_keys[layout.APPEAL][decisions.options_of(self.observed)], return_counts=True
        )
        return [met[visits >= _FEWEST_VISITS], movements.index[common].to_numpy(np.int64)]

    def guess_effects(self, person: Array, width: int) -> Array:
        """From their usual pause. Started at the average, someone slow may be taken to replan at every step."""
        effects, seen = super().guess_effects(person, width), np.where(self.observed, self.data.log_time, np.nan)
        usual = pd.Series(seen).groupby(person[self.decisions.trial]).quantile(USUAL_PAUSE)
        effects[:, layout.PAUSE] = (usual - usual.mean()).fillna(0)
        return effects

    def use_option_effects(self, known_keys: Sequence[Array]) -> None:
        super().use_option_effects(known_keys)
        self.data = self.data._replace(effect_index=self.option_index)
        self.data.status[:] = np.where(self.observed, layout.OBSERVED, layout.HIDDEN)
        self.data.status[self.cut_short] = layout.CUT_SHORT
        self.results = Results(self.probabilities, np.empty((len(self.decisions), layout.PAUSE_LIKELIHOOD + 1)))

    def weights(self, at: Values) -> Weights:
        offsets = np.zeros((len(at.effects), len(CHANNELS)))
        offsets[:, : at.effects.shape[1]] = at.effects
        structure = self.structure
        is_fluent = structure.resolution_ms is not None
        return Weights(structure.links, structure.habit_links, at.weights, at.option_effects, offsets, is_fluent)

    def run(self, at: Values, trials: Array, scores: bool = False) -> Array | None:
        found = self._run(self.weights(at), trials, self.results, scores)
        return found.scores[:, len(at.weights) :][:, : at.effects.shape[1]] if scores else None

    def evaluate(self, at: Values) -> Evaluation:
        found, size = self.smooth(self.weights(at)), len(at.weights)
        weight_scores, effect_scores = found.scores[:, :size], found.scores[:, size : size + at.effects.shape[1]]
        found.option_scores[self.other_keys] = 0
        return Evaluation(found.log_likelihood.sum(), weight_scores, effect_scores, *found.option_scores.T)

    def smooth(self, weights: Weights) -> Gradient:
        """Both passes over every trial."""
        return self._run(weights, np.arange(len(weights.offsets)), _NO_RESULTS, True)

    def draw_last(self, at: Values, rng: np.random.Generator) -> Array:
        """For each trial, a draw of its last step: (fresh, plan, choice, log pause)."""
        drawn = rng.uniform(1e-12, 1, (len(at.effects), 4))
        self._run(self.weights(at), np.arange(len(drawn)), _NO_RESULTS, False, drawn)
        return drawn

    def _run(
        self, weights: Weights, trials: Array, results: Results, backward: bool, drawn: Array = _NO_DRAWS
    ) -> Gradient:
        data, count, run = self.data, backward * len(trials), kernels.run.compiled
        first = starts_of(data.starts[data.trial_starts[trials + 1]] - data.starts[data.trial_starts[trials]])
        blocks = np.unique([*first.searchsorted(np.arange(0, first[-1], _OPTIONS_AT_ONCE)), len(trials)])
        scores, replanning = np.empty((count, len(weights.values) + len(CHANNELS))), np.empty(len(data.choice))
        found = Gradient(np.zeros(count), scores, np.zeros((backward * len(weights.option_effects), 2)), replanning)
        if first[-1] < _THREADS_FROM:
            run(data, weights, trials, blocks, results, found, drawn)
            return found

        def run_chunk(chunk: int) -> Array:
            own = found._replace(option_scores=np.zeros_like(found.option_scores))
            begin, end = np.array([chunk, chunk + 1]) * (len(blocks) - 1) // _CHUNKS
            run(data, weights, trials, blocks[begin : end + 1], results, own, drawn)
            return own.option_scores

        with ThreadPoolExecutor(min(_CHUNKS, cores())) as pool:
            return found._replace(option_scores=np.sum(list(pool.map(run_chunk, range(_CHUNKS))), axis=0))


def _table(columns: Sequence[Array], rows: int) -> Array:
    """In single precision, as tables of options take most of a fit's memory."""
    table = np.empty((rows, len(columns)), np.float32)
    for number, column in enumerate(columns):
        table[:, number] = column
    return table
