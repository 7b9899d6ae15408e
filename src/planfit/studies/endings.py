"""How trials ended, for models that learn when people stop."""

from dataclasses import replace

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
from planfit.values import read_numbers

GAVE_UP, RESTARTED, TIMED_OUT = "gave-up", "restarted", "timed-out"


def endings_of(study: Study) -> pd.DataFrame | None:
    """For each trial that ended short of the goal, its `outcome` and `final_pause_ms`; None if there is none.

    Without a logged outcome, a trial was restarted if the person's next one has the same task, and else given up. But
    the longest trials may have been cut by a limit on steps, so theirs stays unknown. A maze keeps its own clock.
    """
    if Capability.SEARCH not in study.tasks.offers or (trials := study.trials)["solved"].all():
        return None
    again = (trials["participant"] == trials["participant"].shift(-1)) & (trials["task"] == trials["task"].shift(-1))
    guessed = pd.Series(np.where(again, RESTARTED, GAVE_UP)).mask(trials["steps"] == trials["steps"].max())
    logged = trials["outcome"].mask(trials["outcome"] == "") if "outcome" in trials else guessed
    outcome = logged.where(logged.isin([GAVE_UP, RESTARTED, TIMED_OUT]) & ~trials["solved"])
    pauses = read_numbers(trials, "final_pause_ms", "trials.csv")[0] if "final_pause_ms" in trials else np.nan
    return pd.DataFrame({"outcome": outcome.astype(object), "final_pause_ms": pauses})


def with_last_pauses(decisions: Decisions) -> tuple[Decisions, Array]:
    """With one more decision in each trial whose last pause the time limit cut short, and which were really made."""
    if decisions.endings is None:
        return decisions, np.ones(len(decisions), bool)
    pauses, positions = decisions.endings["final_pause_ms"].to_numpy(), decisions.tasks.positions
    trials = np.flatnonzero((decisions.endings["outcome"] == TIMED_OUT) & (pauses > 0))
    last = decisions.trial_starts[trials + 1] - 1
    reached = np.array([positions.after(option) for option in decisions.option[decisions.chosen[last]]], np.int64)
    can_go_on = positions.options(reached)[1] > 0
    trials, last, reached = trials[can_go_on], last[can_go_on], reached[can_go_on]
    added = {"position": reached, "step": decisions.step[last] + 1, "choice": 0, "time_ms": pauses[trials]}
    longer = replace(
        decisions,
        trial_length=decisions.trial_length + np.bincount(trials, minlength=len(pauses)),
        covariates={name: np.insert(values, last + 1, values[last]) for name, values in decisions.covariates.items()},
        **{name: np.insert(getattr(decisions, name), last + 1, values) for name, values in added.items()},  # type: ignore[arg-type]
    )
    return longer, np.insert(np.ones(len(decisions), bool), last + 1, False)
