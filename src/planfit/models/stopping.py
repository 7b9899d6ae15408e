"""When people stop short of the goal. Any model that simulates has this beside its choices.

After each action that does not end the trial anyway, a person stops with the probability

    logistic(weights · cues + the person's effect + the task's effect)

and then restarts or gives up, in the shares of the training data. A trial that ran out of time had not stopped by then.
This likelihood shares no parameter with that of the choices, so the two are maximised apart.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.frozen import Frozen
from planfit.inference.likelihood import Evaluation, Fisher, Likelihood, Prior, Values
from planfit.inference.posterior import Posterior
from planfit.models.design import Design
from planfit.models.simulation import Stopper
from planfit.studies.decisions import Decisions
from planfit.studies.endings import GAVE_UP, RESTARTED, TIMED_OUT
lazy from planfit.inference.estimator import estimate

type Planner = str | Literal[False] | None
"""Where optimal actions come from; False for a model that does without."""


@dataclass(frozen=True, eq=False)
class Stopping(Frozen):
    hazard: Posterior | None
    """None if nobody stopped by choice."""
    restart_share: float
    time_limits_ms: frozendict[str, float]
    """By task, and under "" for any other. It is empty if nobody ran out of time."""

    def stopper(self, design: Design, planner: Planner, rng: np.random.Generator) -> Stopper:
        hazard = self.hazard and replace(
            self.hazard,
            people=self.hazard.people.with_drawn(design.keys_of_people(), rng),
            tasks=self.hazard.tasks.with_drawn(design.keys_of_tasks(), rng),
        )
        usual_limit = self.time_limits_ms.get("", np.inf)

        def stop(decisions: Decisions, last: Array, elapsed_ms: Array, rng: np.random.Generator) -> tuple[Array, Array]:
            limits = np.array([self.time_limits_ms.get(key, usual_limit) for key in decisions.task_keys])
            in_time = elapsed_ms <= limits[decisions.trial_task]
            chance = _Hazard(decisions, planner).chances(hazard.values(decisions))[last] if hazard else 0.0
            how = np.where(rng.random(len(in_time)) < self.restart_share, RESTARTED, GAVE_UP)
            return in_time, np.where(in_time, np.where(rng.random(len(in_time)) < chance, how, ""), TIMED_OUT)

        return stop


def learn_stopping(decisions: Decisions, train: Array, planner: Planner) -> Stopping | None:
    """None if no training trial is known to have ended short of the goal."""
    if decisions.endings is None or decisions.endings["outcome"].isna().all():
        return None
    outcome = decisions.endings["outcome"]
    last_pause = decisions.endings["final_pause_ms"].fillna(0)
    lasted = (np.add.reduceat(decisions.time_ms, decisions.trial_starts[:-1]) + last_pause)[
        outcome == TIMED_OUT
    ].dropna()
    tasks = pd.Series(np.array(decisions.task_keys)[decisions.trial_task])
    # Without final pauses a trial seems shorter than its limit, so the longer ones tell it best.
    limits = {"": lasted.quantile(0.9), **lasted.groupby(tasks).quantile(0.9)} if len(lasted) else {}
    if decisions.endings["final_pause_ms"][lasted.index].isna().any():
        limits = {"": limits[""]}
    # Where there are no times, running out of them can only be learnt as stopping.
    stopped = outcome.notna() & ~outcome.index.isin(lasted.index)
    likelihood = _Hazard(decisions, planner)
    likelihood.observed = train & likelihood.may_stop
    likelihood.stops[decisions.trial_starts[1:][stopped] - 1] = True
    hazard = None
    if (likelihood.stops & likelihood.observed).any():
        mean = np.append(-3.0, np.zeros(likelihood.cues.shape[1] - 1))
        prior = Prior(mean, np.full(len(mean), 2.0), np.zeros(1, np.int64), (np.ones(1, bool), np.ones(1, bool)))
        hazard = estimate(likelihood, prior, [Posterior.before_data(prior)])
    restart_share = float((outcome[stopped] == RESTARTED).mean()) if stopped.any() else 0.0
    return Stopping(hazard, restart_share, frozendict({key: float(limit) for key, limit in limits.items()}))


class _Hazard(Likelihood):
    def __init__(self, decisions: Decisions, planner: Planner) -> None:
        super().__init__(decisions)
        positions, taken = decisions.tasks.positions, decisions.option[decisions.chosen]
        distinct, inverse = np.unique(taken, return_inverse=True)
        reached = np.array([positions.after(option) for option in distinct])
        self.may_stop = (~positions.is_goal(reached) & (positions.options(reached)[1] > 0))[inverse]
        self.stops = np.zeros(len(decisions), bool)
        made = np.log1p(decisions.step) - 2
        cues = [np.ones(len(made)), made, made**2 / 2, decisions.is_undo[decisions.chosen]]
        if planner is not False:
            left, is_optimal = decisions.searchable.oracle.steps_by(decisions.position, planner)[taken].T
            dead_end = np.isinf(left)
            was_lost = np.isinf(decisions.optimal(planner)[1])
            cues += [
                dead_end,
                dead_end & ~was_lost,
                dead_end * made,
                1 - is_optimal,
                np.log(np.where(dead_end, 6, left) / 6),
            ]
        self.cues = np.array(cues, float).T

    def chances(self, at: Values) -> Array:
        logits = self.cues @ at.weights + at.effects[self.decisions.trial, 0]
        return self.may_stop / (1 + np.exp(-logits.clip(-30, 30)))

    def evaluate(self, at: Values) -> Evaluation:
        chances, observed = self.chances(at), self.observed
        scores = np.add.reduceat(
            (observed * (self.stops - chances))[:, None] * self.cues, self.decisions.trial_starts[:-1]
        )

        def expected_information() -> Fisher:
            rows = np.sqrt(observed * chances * (1 - chances))[:, None] * self.cues
            return Fisher.of_rows(rows, self.decisions.trial, at.effects.shape)

        log_likelihood = np.log(np.where(self.stops, chances, 1 - chances)[observed]).sum()
        return Evaluation(log_likelihood, scores, scores[:, :1], np.zeros(0), np.zeros(0), expected_information)
