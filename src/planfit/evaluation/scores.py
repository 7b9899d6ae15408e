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


def predicted(model: Any, study: Study, wanted: Array) -> Array:
    """The probability of each option of the wanted decisions, from a model that was fitted to part of this study."""
    decisions = study.decisions
    if isinstance(model, Model) and type(model).predict is Model.predict:
        probabilities = model.probabilities(decisions, wanted)
    else:
        probabilities = _aligned(model, study)[decisions.options_of(wanted)]
    totals = np.add.reduceat(probabilities, starts_of(decisions.option_count[wanted])[:-1])
    if not ((probabilities >= 0).all() and np.allclose(totals, 1, atol=1e-4)):
        raise PlanfitError(f"{type(model).__name__} must give probabilities that sum to 1 in each decision.")
    return probabilities


def score(model: Any, study: Study, wanted: Array) -> Scores:
    probabilities, starts = predicted(model, study, wanted), starts_of(study.decisions.option_count[wanted])
    chosen, best = starts[:-1] + study.decisions.choice[wanted], is_best(probabilities, starts)
    with np.errstate(divide="ignore"):
        log_likelihood = np.log(probabilities[chosen])
    accuracy = best[chosen] / np.add.reduceat(1.0 * best, starts[:-1])
    return Scores(accuracy, log_likelihood, np.maximum.reduceat(probabilities, starts[:-1]), probabilities)


def _aligned(model: Any, study: Study) -> Array:
    """A user's predictions, in the order of `study.options`."""
    given = model.predict(study)
    key = ["participant", "trial", "step", "option"]
    if isinstance(given, pd.DataFrame) and {*key, "probability"} <= set(given):
        given = study.options[key].merge(given, on=key, how="left")["probability"]
    if np.shape(given) != (len(study.options),):
        raise PlanfitError(
            f"{type(model).__name__}.predict must return `study.options` with a column `probability`, "
            f"or one number for each of its {len(study.options):,} rows."
        )
    return np.asarray(given, float)


def confidence_bins(scores: Scores) -> Array:
    """Which of ten equal bins each decision's confidence is in."""
    return np.minimum((scores.confidence * _BINS + 1e-9).astype(int), _BINS - 1)


def calibration_error(scores: Scores) -> float:
    """The mean gap between confidence and accuracy, over the bins of confidence weighted by their counts."""
    bins = confidence_bins(scores)
    return float(np.abs(np.bincount(bins, scores.accuracy - scores.confidence)).sum() / len(bins))
