"""The simulator. It plays all the trials of a design side by side, one decision at a time."""

import itertools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array, starts_of
from planfit.errors import PlanfitError
from planfit.models.design import Design
from planfit.progress import note, stage
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
from planfit.wording import counted

MAX_STEPS = 100


class Move(NamedTuple):
    choice: Array
    time_ms: Array
    hidden: Mapping[str, Array] = {}
    """Truths that only a simulation knows. They become further columns."""


type Player = Callable[[Decisions, Array, np.random.Generator], Move]
"""Is given the unfinished trials and the mask of their last decisions, which it makes."""
type Stopper = Callable[[Decisions, Array, Array, np.random.Generator], tuple[Array, Array]]
"""Is given the trials with their last decisions made, the mask of those, and the milliseconds that each has taken.

It gives whether each last action came in time, and an outcome for each trial that ends there, or else "".
"""


def simulate(
    design: Design,
    player: Player,
    seed: int,
    max_steps: int,
    title: str,
    memory: int | None = None,
    stopper: Stopper | None = None,
) -> Study:
    """The study that comes of `play_out`, labelled as simulated."""
    table, (log, outcomes) = design.ordered(), play_out(design, player, seed, max_steps, memory, stopper)
    if log.empty:
        raise PlanfitError("There is nothing to play: every task starts at its goal or has no legal action.")
    if idle := int((np.delete(outcomes, log["played"].unique()) == "").sum()):
        note(f"There is no step in {counted(idle, 'simulated trial')}, whose task starts at its goal or has no action.")
    rows = table.take(log.pop("played")).reset_index(drop=True).assign(**log)
    ended = table[["participant", "trial", "task"]].assign(outcome=outcomes) if stopper else None
    return Study(design.tasks, rows, ended, {"title": title, "simulated": True, "covariates": design.covariates})


@stage("Simulating")
def play_out(
    design: Design, player: Player, seed: int, max_steps: int, memory: int | None, stopper: Stopper | None
) -> tuple[pd.DataFrame, Array]:
    """The log of `Trials`, and the outcome of each trial that the stopper ended.

    The player is shown the last `memory` decisions of each trial, the one to be made included; by default all.
    """
    table, rng = design.ordered(), np.random.default_rng(seed)
    participant, people = pd.factorize(table["participant"])
    task, tasks = pd.factorize(table["task"], sort=True)
    person_keys, task_keys = design.keys_of_people(people), design.keys_of_tasks(tasks)
    trials = design.tasks.begin(table["task"].tolist(), max_steps)
    active = np.arange(len(table))
    positions: Array = np.empty((len(table), 0), np.int64)
    steps, choices, times = positions, positions, 1.0 * positions
    hidden = []
    elapsed_ms, outcomes = np.zeros(len(table)), np.full(len(table), "", object)
    memory = memory and max(memory, 2 * bool(stopper))  # a stopper asks about undoing
    for count in itertools.count(1):
        position, step = trials.open_decisions(active)
        goes_on, shown = (position >= 0) & (outcomes[active] == ""), min(count, memory or count)
        if not len(active := active[goes_on]):
            break
        positions = np.column_stack((positions, position))[goes_on]
        steps, choices, times = (
            np.column_stack((past, now))[goes_on, -shown:]
            for past, now in ((steps, step), (choices, 0 * step), (times, np.nan * step))
        )
        covariates = {
            name: table[name].to_numpy()[active].repeat(shown) for name in design.covariates if name != "step"
        }
        decisions = Decisions(
            tasks=design.tasks,
            participant_names=list(people),
            task_names=list(tasks),
            person_keys=person_keys,
            task_keys=task_keys,
            trial_participant=participant[active],
            trial_number=table["trial"].to_numpy()[active],
            trial_task=task[active],
            trial_length=np.full(len(active), shown),
            position=positions[:, -shown:].ravel(),
            step=steps.ravel(),
            choice=choices.flatten(),
            time_ms=times.flatten(),
            covariates=covariates | ({"step": steps.ravel() + 1.0} if "step" in design.covariates else {}),
            forgotten=positions[:, :-shown] if shown < count else None,
        )
        move = player(decisions, last := np.arange(len(decisions)) % shown == shown - 1, rng)
        choices[:, -1], times[:, -1] = move.choice, move.time_ms
        in_time = np.ones(len(active), bool)
        if stopper:
            elapsed_ms[active] += np.nan_to_num(move.time_ms)
            decisions.choice[last] = move.choice
            vars(decisions).pop("chosen", None)  # it was worked out before the choices were made
            in_time, outcomes[active] = stopper(decisions, last, elapsed_ms[active], rng)
        trials.choose(active[in_time], move.choice[in_time], move.time_ms[in_time])
        if move.hidden:
            hidden.append(pd.DataFrame({"played": active, "step": steps[:, -1] + 1, **move.hidden}))
    log = trials.log()
    return log.merge(pd.concat(hidden), on=["played", "step"], how="left") if hidden else log, outcomes


def sample_options(probabilities: Array, counts: Array, rng: np.random.Generator) -> Array:
    """Draw one option from each run of probabilities, and return its index within the run."""
    first = starts_of(counts)[:-1]
    cumulative = np.cumsum(probabilities)
    drawn = np.searchsorted(cumulative, (cumulative - probabilities)[first] + rng.random(len(counts)), side="right")
    return np.clip(drawn - first, 0, counts - 1)
