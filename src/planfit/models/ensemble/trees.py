"""The ensemble's boosted trees, which correct the log probability of each option.

The correction is the mean of two boosters, which grow side by side. Each has one thread: LightGBM's own threads wait by
spinning, which makes it many times slower on a busy machine.
"""

import operator
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
lazy import lightgbm

from planfit.arrays import Array, starts_of
from planfit.errors import UnavailableError
from planfit.interrupts import raise_if_interrupted
from planfit.running.settings import cores
from planfit.studies.decisions import Decisions

_BOOSTERS = 2
_TREES = (170, 340)
_ROWS_TIMES_TREES = 20_000_000
_RATE_TIMES_TREES = 51
"""A larger study gets fewer trees in each booster, and each tree a larger say."""
_BETWEEN_BOOSTERS = "\nand the trees of another booster\n"
_THREADS_FROM = 20_000  # rows to predict
_SETTINGS = {
    "num_leaves": 64, "extra_trees": True, "min_data_in_leaf": 50, "lambda_l2": 30,
    "min_sum_hessian_in_leaf": 10, "feature_fraction": 0.5, "max_bin": 63, "feature_pre_filter": False,
    "num_threads": 1, "deterministic": True, "force_col_wise": True, "metric": "None", "verbose": -1,
    "bin_construct_sample_cnt": 20_000,
}  # fmt: skip


class Examples(NamedTuple):
    """Of each inner fold: some decisions, and the features of their options."""

    rows: list[Array]
    tables: list[Array]


class Choices:
    """A softmax over each decision's options, as an objective for LightGBM."""

    def __init__(self, examples: Examples, decisions: Decisions, weights: Array) -> None:
        rows, self.tables = np.concatenate(examples.rows), [table for table in examples.tables if len(table)]
        counts, choice, self._weights = decisions.option_count[rows], decisions.choice[rows], weights[rows]
        self._base = np.concatenate([table[:, 0] for table in self.tables], dtype=float)
        self._owner = np.arange(len(counts)).repeat(counts)
        self._chosen = starts_of(counts)[:-1] + choice

    def __len__(self) -> int:
        return len(self._base)

    def _softmax(self, correction: Array, temperature: float = 1.0) -> Array:
        weights = np.exp((self._base + correction) / temperature)  # log probabilities, so nothing overflows
        return weights / np.bincount(self._owner, weights)[self._owner]

    def gradient(self, correction: Array) -> tuple[Array, Array]:
        gradient = self._softmax(correction)
        curvature = 2 * gradient * (1 - gradient)  # doubled, as a tree may move two options of a decision apart
        gradient[self._chosen] -= 1
        weights = self._weights[self._owner]
        return gradient * weights, curvature * weights

    def log_likelihood(self, correction: Array, temperature: float = 1.0) -> float:
        return float(np.average(np.log(self._softmax(correction, temperature)[self._chosen]), weights=self._weights))


def grow_trees(growing: Choices, judging: Choices, seed: int) -> tuple[str, float]:
    """Until the `judging` choices stop gaining. Gives the trees as text, and the best temperature for those choices."""
    _check_lightgbm()
    count = int(np.clip(_ROWS_TIMES_TREES / len(growing), *_TREES))

    def prepared(seed: int) -> Callable[[], Any]:
        """Binned on this thread, which can use the memory that the replanner has freed."""
        settings = _SETTINGS | {"learning_rate": _RATE_TIMES_TREES / count, "seed": seed}
        data = lightgbm.Dataset(growing.tables, np.zeros(len(growing)), params=settings).construct()
        held_out = data.create_valid(judging.tables, np.zeros(len(judging)), params=settings).construct()
        # LightGBM copies its settings deeply, and with a method as objective that would take in the tables.
        return lambda: lightgbm.train(
            settings | {"objective": lambda correction, _: growing.gradient(correction)},
            data,
            count,
            valid_sets=[held_out],
            feval=lambda correction, _: ("log-likelihood", judging.log_likelihood(correction), True),
            callbacks=[lightgbm.early_stopping(count // 10, verbose=False), lambda _: raise_if_interrupted()],
        )

    trainings = [prepared(each) for each in np.random.default_rng(seed).integers(2**31, size=_BOOSTERS).tolist()]
    with ThreadPoolExecutor(min(_BOOSTERS, cores())) as pool:
        trees = _BETWEEN_BOOSTERS.join(booster.model_to_string() for booster in pool.map(operator.call, trainings))
    at_temperature = partial(judging.log_likelihood, corrections(trees, np.concatenate(judging.tables)))
    return trees, float(max(np.exp(np.linspace(-0.3, 0.3, 31)), key=at_temperature))


def corrections(trees: str, table: Array) -> Array:
    threads = cores() if len(table) >= _THREADS_FROM else 1
    return np.mean([booster.predict(table, num_threads=threads) for booster in _boosters(trees)], axis=0)


def _check_lightgbm() -> None:
    try:
        _ = lightgbm.__version__  # the first use imports it
    except OSError as error:
        raise UnavailableError(
            f"LightGBM cannot start ({error}). Install OpenMP: `apt install libgomp1` or `brew install libomp`."
        ) from None


@lru_cache(maxsize=4)
def _boosters(trees: str) -> list[Any]:
    _check_lightgbm()
    return [lightgbm.Booster(model_str=text) for text in trees.split(_BETWEEN_BOOSTERS)]
