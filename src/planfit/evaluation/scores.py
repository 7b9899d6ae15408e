"""How well probabilities foretold what people chose."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array, is_best, starts_of
from planfit.errors import PlanfitError
from planfit.models.base import Model
from planfit.studies.study import Study

MEASURES = ("accuracy", "log_likelihood")

_BINS = 10


class Scores(NamedTuple):
    """One value for each scored decision, apart from `probabilities`."""

    accuracy: Array
    """1/k if the chosen option is among the k that tie for best, else 0."""
    log_likelihood: Array
    confidence: Array
    """The highest probability given."""
    probabilities: Array
    """Those of each decision's options, end to end."""


def score(model: Any, study: Study, wanted: Array) -> Scores:
    decisions = study.decisions
    starts = starts_of(decisions.option_count[wanted])
    chosen = starts[:-1] + decisions.choice[wanted]
    if isinstance(model, Model) and type(model).predict is Model.predict:
        probabilities = model.probabilities(decisions, wanted)
        part, rows = decisions.leading_to(wanted)
        answered = ~model.abstains(part)[wanted[rows]]
    else:
        probabilities = _aligned(model, study)[decisions.options_of(wanted)]
        answered = np.ones(len(chosen), bool)
    if not ((probabilities >= 0).all() and np.allclose(np.add.reduceat(probabilities, starts[:-1]), 1, atol=1e-4)):
        raise PlanfitError(f"{type(model).__name__} must give probabilities that sum to 1 in each decision.")
    best = is_best(probabilities, starts)
    with np.errstate(divide="ignore"):
        log_likelihood = np.log(probabilities[chosen])
    accuracy = answered * best[chosen] / np.add.reduceat(1.0 * best, starts[:-1])
    return Scores(accuracy, log_likelihood, np.maximum.reduceat(probabilities, starts[:-1]), probabilities)


def _aligned(model: Any, study: Study) -> Array:
    """A user's predictions, in the order of `study.options`."""
    predicted = model.predict(study)
    key = ["participant", "trial", "step", "option"]
    if isinstance(predicted, pd.DataFrame) and {*key, "probability"} <= set(predicted):
        predicted = study.options[key].merge(predicted, on=key, how="left")["probability"]
    if np.shape(predicted) != (len(study.options),):
        raise PlanfitError(
            f"{type(model).__name__}.predict must return `study.options` with a column `probability`, "
            f"or one number for each of its {len(study.options):,} rows."
        )
    return np.asarray(predicted, float)


def confidence_bins(scores: Scores) -> Array:
    """Which of ten equal bins each decision's confidence is in."""
    return np.minimum((scores.confidence * _BINS + 1e-9).astype(int), _BINS - 1)


def calibration_error(scores: Scores) -> float:
    """The mean gap between confidence and accuracy, over the bins of confidence weighted by their counts."""
    bins = confidence_bins(scores)
    return float(np.abs(np.bincount(bins, scores.accuracy - scores.confidence)).sum() / len(bins))
