"""`ability`: the share of a study's tasks that a model expects a person to solve in the fewest steps.

Simulated people, who differ more than the real ones, play the tasks until they slip, stop or run out of time. A
logistic regression of their successes on their effects then gives the ability of anyone, at any draw of their profile.

The model is not wholly right about anyone, so its figure is averaged with one from the trials that they really solved.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import optimize, special

from planfit.arrays import Array
from planfit.inference.parameters import Share
from planfit.inference.posterior import Effects
from planfit.inference.tables import Z_90
from planfit.models.design import Design
from planfit.models.simulation import play_out
from planfit.progress import collecting_notes
from planfit.studies.decisions import Decisions
lazy from planfit.models.pooled import PooledModel

ABILITY = Share(
    meaning="the share of the study's solvable tasks that the model expects the person to solve in the fewest steps",
    unit="Share of tasks",
)

_PEOPLE = 500
_TRIALS = 16
_WIDER = 1.3
_PEOPLE_PER_SLOPE = 10
_FEWEST_OF_EACH = 50
"""Successes and failures, without which nothing is learnt of who has more of them."""


class Ability(NamedTuple):
    direction: Array
    """Effects count along this direction alone."""
    curve: Array
    """A quadratic from there to the log odds, which is held level beyond its turn."""

    def at(self, along: Array, correction: Array | float = 0.0) -> Array:
        return special.expit(self._log_odds(along) + correction)

    def with_interval(self, people: Effects, correction: Array) -> Array:
        """Rows of estimates, and the two ends of 90% intervals. If the model is right, a correction is an error."""
        along, error = self.of(people)
        middle = self._log_odds(along)
        down, up = (np.hypot(self._log_odds(along + z * error) - middle, z * correction) for z in (-Z_90, Z_90))
        return special.expit(middle + correction + np.array([0 * up, -down, up]))

    def _log_odds(self, along: Array) -> Array:
        constant, slope, bend = self.curve
        turn = -slope / (2 * bend) if bend else np.inf
        along = np.minimum(along, turn) if bend < 0 else np.maximum(along, turn) if bend else along
        return constant + slope * along + bend * along**2

    def of(self, people: Effects) -> tuple[Array, Array]:
        """Where each person lies along the direction, and the standard error of that."""
        variances = np.einsum("i,mij,j->m", self.direction, people.covariances, self.direction)
        return people.means @ self.direction, np.sqrt(variances)


def find_ability(model: PooledModel[Any], decisions: Decisions) -> Ability | None:
    """None if nearly every simulated trial fails, or none does."""
    planner, rng = model.planner_of_optimal_actions or None, np.random.default_rng(0)
    tasks = decisions.searchable
    starts, _ = decisions.of_trials(
        trials := np.unique(decisions.trial_task, return_index=True)[1], np.ones_like(trials)
    )
    fewest = starts.optimal(planner)[1]
    if not (solvable := np.isfinite(fewest)).any():
        return None
    order = np.flatnonzero(solvable)[decisions.task_rank[starts.trial_task[solvable]].argsort(kind="stable")]
    names = np.array(decisions.task_names, object)[starts.trial_task[order]]
    people = [f"\N{NULL}{number:03}" for number in range(_PEOPLE)]
    table = pd.DataFrame({"participant": np.repeat(people, _TRIALS), "trial": np.tile(np.arange(_TRIALS) + 1, _PEOPLE)})
    table["task"] = np.resize(rng.permutation(names), len(table))
    average = dict.fromkeys(model.covariates, np.nan)
    keys = dict(zip(decisions.task_names, decisions.task_keys, strict=True))
    design = Design(tasks, table.assign(**average), list(average), task_keys=keys)
    spread = model.posterior.people.spread
    effects = _WIDER * rng.standard_normal((_PEOPLE, len(spread))) @ np.linalg.cholesky(spread).T
    cast = model.with_effects(Effects.known(people, effects, np.zeros((_PEOPLE, *spread.shape)), spread))
    stopper = model.stopper(design, rng)

    def until_a_slip(
        playing: Decisions, last: Array, elapsed_ms: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        in_time, outcome = stopper(playing, last, elapsed_ms, rng) if stopper else (np.ones(len(elapsed_ms), bool), "")
        return in_time, np.where(playing.optimal(planner)[0][playing.chosen[last]], outcome, "slipped")

    with collecting_notes():  # they are of the simulation
        _, outcomes = play_out(
            design, cast.player(), 0, int(fewest[solvable].max()), cast.recent_decisions(), until_a_slip
        )
    solved = (outcomes == "").reshape(_PEOPLE, _TRIALS).sum(axis=1)
    if min(solved.sum(), len(table) - solved.sum()) < _FEWEST_OF_EACH:
        return None
    deviations = np.sqrt(np.diag(spread))
    direction = _logistic_regression(effects / deviations, solved)[1:] / deviations * model.prior.varies[0]
    along = effects @ direction
    return Ability(direction, _logistic_regression(np.column_stack((along, along**2)), solved))


def corrections(model: PooledModel[Any], ability: Ability, decisions: Decisions, people: Effects) -> Array:
    """For each person, the log odds that take the model's figure halfway to the one from their solved trials.

    That one is their share of flawless trials beside other people's on the same tasks, shrunk towards what their pace
    predicts. A model whose people are known exactly, as in a simulation, gets none.
    """
    expected = ability.at(ability.of(people)[0]).clip(1e-4, 1 - 1e-4)
    optimal, distance = decisions.optimal(model.planner_of_optimal_actions or None)
    first, last = decisions.trial_starts[:-1], decisions.trial_starts[1:] - 1
    flawless = np.logical_and.reduceat(optimal[decisions.chosen], first) & (distance[last] == 1)
    trials = pd.DataFrame({"person": decisions.trial_participant, "task": decisions.trial_task, "flawless": flawless})
    trials = trials[np.isfinite(distance[first])]
    of_task = trials.groupby("task")["flawless"]
    others = (of_task.transform("sum") - trials["flawless"] + trials["flawless"].mean()) / of_task.transform("size")
    of_person = (trials["flawless"] - others).groupby(trials["person"])
    gains, noise = of_person.mean(), of_person.var().mean() / of_person.size()
    if not people.covariances.any() or len(gains) < _PEOPLE_PER_SLOPE or not noise.min() > 0:
        return 0 * expected
    pace = people.means[gains.index][:, [model.effect_names.index(name) for name in model.pace_parameters]]
    inputs = np.column_stack((np.ones(len(gains)), pace))[:, : len(gains) // _PEOPLE_PER_SLOPE]
    by_pace = inputs @ np.linalg.lstsq(inputs, gains)[0]
    own = max((gains - by_pace).var(ddof=inputs.shape[1]) - noise.mean(), 0)
    observed = expected.copy()
    observed[gains.index] = expected.mean() + by_pace - by_pace.mean() + (gains - by_pace) * own / (own + noise)
    return special.logit((expected + observed.clip(0, 1)) / 2) - special.logit(expected)


def _logistic_regression(inputs: Array, solved: Array) -> Array:
    design = np.column_stack((np.ones(len(inputs)), inputs))

    def loss(weights: Array) -> tuple[float, Array]:
        logits = design @ weights
        value = (_TRIALS * np.logaddexp(0, logits) - solved * logits).sum()
        return value, (_TRIALS * special.expit(logits) - solved) @ design

    return optimize.minimize(loss, np.zeros(design.shape[1]), jac=True).x
