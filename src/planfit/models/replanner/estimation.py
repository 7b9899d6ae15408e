"""Fits the replanner's weights and effects by its exact likelihood."""

from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from planfit.arrays import Array, lookup_each
from planfit.models.base import rows_by_name
from planfit.models.cues import Cues
from planfit.models.curvature import Estimate
from planfit.models.pooling import Evaluation, Pooling
from planfit.models.replanner import inputs, kernels
from planfit.models.replanner.inputs import Learned
from planfit.models.replanner.passes import Passes
from planfit.models.replanner.structure import PROFILE

Start = Literal["afresh", "from a sample", "refit"]

_WIDTH = len(PROFILE)
_REFIT_TOLERANCE = 1e-2
_TRIALS_PER_WEIGHT = 15
"""With fewer than this, or with covariates to report, the intervals are worth the cost of the exact information."""


def estimate(learned: Learned, cues: Cues, train: Array, without: tuple[str, ...], how: Start) -> Learned:
    """What the training decisions teach. Unless afresh, it starts from `learned`. A refit keeps the spreads."""
    decisions, structure = cues.decisions, inputs.structure_of(learned)
    (person_codes, person), (task_codes, task) = (
        np.unique(codes, return_inverse=True) for codes in (decisions.trial_participant, decisions.trial_task)
    )
    people = [decisions.participant_names[code] for code in person_codes]
    tasks = [decisions.task_names[code] for code in task_codes]
    keys = [np.unique(column[decisions.options_of(train)]) for column in inputs.option_keys(cues)]
    kinds = np.repeat([kernels.APPEAL, kernels.MOTOR], [len(part) + 1 for part in keys])
    size = len(structure.names)
    passes = Passes(inputs.kernel_data(learned, cues, keys), size, len(kinds))
    passes.data.status[~train] = kernels.HIDDEN

    def evaluate(at: Estimate) -> Evaluation:
        offsets = inputs.offsets(at.people[person] + at.tasks[task])
        results = passes.run_all(kernels.Weights(structure.links, at.weights, at.options, offsets))
        weight_scores, effect_scores = results.scores[:, :size], results.scores[:, size : size + _WIDTH]
        return Evaluation(results.log_likelihood.sum(), weight_scores, effect_scores, *results.option_scores.T)

    times = passes.data.log_time[train]
    typical = np.nanquantile(times, 0.35) if not np.isnan(times).all() else 0.0
    prior = structure.prior(float(typical), without)
    frozen = tuple(part in without for part in ("people", "tasks", "appeal", "motor"))
    pooling = Pooling(evaluate, prior, (person, task), kinds, frozen)
    with threadpool_limits(1):  # BLAS threads would spin against the kernel's
        exact = bool(learned["terms"]) or len(person) < _TRIALS_PER_WEIGHT * size
        if how != "afresh":
            known = [learned["option_effects"][index] for index in lookup_each(learned["keys"], keys)]
            start = Estimate(
                learned["weights"],
                np.array([inputs.person(learned, name)["effects"] for name in people]),
                rows_by_name(learned["tasks"], tasks, _WIDTH),
                np.concatenate([np.append(part, 0) for part in known]),
            )
            if how == "refit":
                fit = pooling.fit(start, learned["spreads"], _REFIT_TOLERANCE)
            else:
                fit = pooling.fit(start, learned["spreads"], exact=exact, from_sample=True)
        else:
            shapes = (len(people), _WIDTH), (len(tasks), _WIDTH), (len(kinds),)
            fit = pooling.fit(Estimate(prior[0], *map(np.zeros, shapes)), exact=exact)
    played: list[list[str]] = [[] for _ in people]
    for member, name in zip(person, inputs.trial_names(decisions), strict=True):
        played[member].append(name)
    records = zip(people, fit.estimate.people, fit.effect_covariances[0], played, strict=True)
    return {
        "weights": fit.estimate.weights,
        "weight_errors": fit.weight_errors,
        "spreads": fit.spreads,
        "people": {name: {"effects": e, "covariance": c, "trials": trials} for name, e, c, trials in records},
        "tasks": dict(zip(tasks, fit.estimate.tasks, strict=True)),
        "task_covariances": dict(zip(tasks, fit.effect_covariances[1], strict=True)),
        "centred_variances": [
            dict(zip(*pair, strict=True)) for pair in zip((people, tasks), fit.centred_variances, strict=True)
        ],
        "keys": keys,
        "option_effects": fit.estimate.options,
        "information_per_decision": fit.trial_information / train.sum(),
        "log_likelihood": fit.log_likelihood,
        "converged": fit.converged,
        "evaluations": fit.evaluations,
    }
