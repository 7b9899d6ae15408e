"""What a step says about a goal.

Real pauses hang together within a trial more than a model of them knows, so taken at its word it grows too sure. Two
allowances correct that. Their sizes were chosen on the development people of benchmarks/recognition.py.
"""

from typing import Any, NamedTuple

import numpy as np

from planfit.arrays import Array, sums_before
from planfit.errors import PlanfitError
from planfit.models.base import Evidence, Model
from planfit.studies.decisions import Decisions

OVERRUN = 0.001
"""The chance of acting again where one's goal holds. It is not 0, since some experiments let a solved trial go on."""
PACES = {0.7: 1 / 6, 1.0: 4 / 6, 1 / 0.7: 1 / 6}
"""All pauses of a trial may be longer or shorter by a common factor. Each factor has this chance."""
TEMPERING = 0.7
"""The power to which the likelihood of a step with a pause is raised."""


class StepEvidence(NamedTuple):
    probabilities: Array
    """For each option, given the past and the pause."""
    log_pause: Array
    log_action: Array
    """For each decision, the tempered log-likelihood of its pause, and of its action given the pause."""


def step_evidence(model: Model[Any], decisions: Decisions, exact: bool, waiting: bool = False) -> StepEvidence:
    """With `exact`, or where there are no pauses to explain, these are the model's own likelihoods."""
    tempered = ~np.isnan(decisions.time_ms) & (model.explains_pauses and not exact)
    found = _at_any_pace(model, decisions, waiting) if tempered.any() else model.evidence(decisions, waiting)[0]
    power = np.where(tempered, TEMPERING, 1.0)
    chosen = found.probabilities[decisions.chosen]
    return StepEvidence(found.probabilities, power * _floored_log(found.pauses), power * _floored_log(chosen))


def log_going_on(decisions: Decisions) -> Array:
    """For each decision, the log chance that there is one: people stop at their goal."""
    return np.log(OVERRUN) * decisions.tasks.positions.is_goal(decisions.position)


def check_recognises(model: Model[Any]) -> None:
    if not (isinstance(model, Model) and model.generative):
        title = model.title if isinstance(model, Model) else type(model).__name__
        raise PlanfitError(
            f"{title} is not a generative model, so it cannot recognise goals. Use replanner, or a theory."
        )


def _at_any_pace(model: Model[Any], decisions: Decisions, waiting: bool) -> Evidence:
    """The mixture over paces, each weighed at each step by how well it explains the steps before."""
    found = model.evidence(decisions, waiting, list(PACES))
    probabilities, pauses = (np.column_stack(values) for values in zip(*found, strict=True))
    steps = _floored_log(pauses * probabilities[decisions.chosen])
    before = sums_before(steps, decisions.trial_starts[decisions.trial])
    weights = np.array(list(PACES.values())) * np.exp(before - before.max(axis=1, keepdims=True))
    joint = pauses * weights / weights.sum(axis=1, keepdims=True)
    total = joint.sum(axis=1)
    return Evidence((probabilities * (joint / total[:, None])[decisions.owner]).sum(axis=1), total)


def _floored_log(likelihood: Array) -> Array:
    """A step that is impossible under every goal then leaves the belief as it was."""
    return np.log(np.maximum(likelihood, 1e-300))
