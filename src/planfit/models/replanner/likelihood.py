"""Prepares the replanner's arrays, and runs its kernel."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from planfit.arrays import Array, starts_of
from planfit.inference.covariates import Term, term_values
from planfit.inference.likelihood import Evaluation, Likelihood, Values
from planfit.models.cues import Cues
from planfit.models.pauses import log_ranges
from planfit.models.replanner import kernels, layout
from planfit.models.replanner.layout import Data, Gradient, Results, Table, Workspace
from planfit.models.replanner.structure import USUAL_PAUSE, Structure
from planfit.running.settings import cores
from planfit.search import signatures
from planfit.vectors import as_rows

_OPTIONS_PER_CHUNK = 30_000  # at most, unless that takes more than the most chunks
_MOST_CHUNKS = 8
_ROWS_IN_CACHE = 4_000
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
        depth = structure.lookahead.depth
        shortfall = np.zeros((len(cues.optimal), width := layout.plan_width(depth)), np.float32)
        shortfall[:, 0], shortfall[:, 1 : 1 + depth] = ~cues.optimal, cues.shortfall
        steps = np.arange(width)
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
            habits=as_rows(_table([of_options[name] for name in structure.habits], len(shortfall), layout.HABIT_WIDTH)),
            ways=_table([of_options[name] for name in structure.ways], len(shortfall), len(structure.ways)),
            shortfall=as_rows(shortfall),
            effect_index=np.empty((0, 2), np.int64),
            plan_steps=as_rows(np.array([np.where(steps > depth, np.inf, steps), np.log(steps.clip(min=1))])),
            solutions_are_fluent=structure.resolution_ms is not None,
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

    def run(self, at: Values, trials: Array, scores: bool = False) -> Array | None:
        found = self._run(at, trials, self.results, scores)
        return found.effect_scores if scores else None

    def evaluate(self, at: Values) -> Evaluation:
        found = self.smooth(at)
        found.option_scores[self.other_keys] = 0
        return Evaluation(found.log_likelihood.sum(), found.weight_scores, found.effect_scores, *found.option_scores.T)

    def smooth(self, at: Values) -> Gradient:
        """Both passes over every trial."""
        return self._run(at, np.arange(len(at.effects)), _NO_RESULTS, True)

    def draw_last(self, at: Values, rng: np.random.Generator) -> Array:
        """For each trial, a draw of its last step: (fresh, plan, choice, log pause)."""
        drawn = rng.uniform(1e-12, 1, (len(at.effects), 4))
        self._run(at, np.arange(len(drawn)), _NO_RESULTS, False, drawn)
        return drawn

    def _run(self, at: Values, trials: Array, results: Results, backward: bool, drawn: Array = _NO_DRAWS) -> Gradient:
        data, places, count = self.data, self.structure.places, backward * len(trials)
        at, weights = Values(*map(np.ascontiguousarray, at)), Table.of_zeros(data, places)
        weights.numbers[places] = at.weights
        by_trial = np.empty(count), np.empty((count, len(places))), np.empty((count, at.effects.shape[1]))
        replanning = np.empty(backward * len(data.choice))
        first, end = data.trial_starts[trials], data.trial_starts[trials + 1]
        options = data.starts[end] - data.starts[first]
        step_type, option_type = layout.workspace_types(layout.plan_width(self.structure.lookahead.depth))

        def run_chunk(chunk: slice) -> Array:
            steps = np.empty((end - first).max(initial=0), step_type)
            work = Workspace(steps, np.empty(options.max(initial=0), option_type), Table.of_zeros(data, places))
            option_scores = np.zeros((backward * len(at.option_effects), 2))
            gradient = Gradient._make([*(part[chunk] for part in by_trial), option_scores, replanning])
            kernels.run.compiled(data, weights, at, trials[chunk], work, results, gradient, drawn[chunk])
            return option_scores

        chunks = _chunks(options)
        if (threads := min(len(chunks), cores())) == 1:
            return Gradient(*by_trial, reduce(np.add, map(run_chunk, chunks)), replanning)
        with ThreadPoolExecutor(threads) as pool:
            return Gradient(*by_trial, reduce(np.add, pool.map(run_chunk, chunks)), replanning)


def _chunks(options: Array) -> list[slice]:
    """Runs of trials with about as many options each. The cores have no say, so that sums come out the same on any."""
    first = starts_of(options)
    count = min(2 ** int(first[-1] // _OPTIONS_PER_CHUNK).bit_length(), _MOST_CHUNKS)
    cuts = first.searchsorted(np.arange(count) * first[-1] / count).tolist()
    return [slice(begin, end) for begin, end in pairwise([*cuts, len(options)])]


def _table(columns: Sequence[Array], rows: int, width: int) -> Array:
    """In single precision, as tables of options take most of a fit's memory."""
    table = np.zeros((rows, width), np.float32)
    for first in range(0, rows * bool(columns), _ROWS_IN_CACHE):
        part = slice(first, first + _ROWS_IN_CACHE)
        table[part, : len(columns)] = np.array([column[part] for column in columns], np.float32).T
    return table
