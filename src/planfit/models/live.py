"""Predictions while a person plays, for a robot or a tutor."""

import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from planfit.environments.base import Attempt, Environment
from planfit.environments.kinds import make_environment
from planfit.environments.pddl import DEFAULT_BUDGET, Budget
from planfit.errors import PlanfitError
from planfit.files import PathLike
from planfit.models.base import Model
from planfit.models.saving import load_model
from planfit.pddl.syntax import Source
from planfit.studies.decisions import Decisions
from planfit.values import level_name
from planfit.wording import column_name


class Prediction(NamedTuple):
    probabilities: dict[str, float]
    """For every option: each legal action, or in a maze each place where the leg may end."""
    replanning: float | None
    """The chance that the person is making a new plan; None from a model that has no such notion."""

    @property
    def action(self) -> str:
        """The likeliest option."""
        return max(self.probabilities, key=self.probabilities.__getitem__)


class Follower:
    """What following a person takes, whether or not their goal is known."""

    def __init__(self, model: Model[Any] | PathLike, budget: Budget = DEFAULT_BUDGET) -> None:
        self.model = model if isinstance(model, Model) else load_model(model)
        self._origin = self.model.fitted.origin
        self._budget = budget
        self._environments: dict[tuple[tuple[str, str], ...], Environment] = {}
        self._last_trial: dict[str, int] = {}
        self._attempt: Attempt | None = None

    def _begin(
        self,
        participant: str,
        problems: Mapping[str, Source],
        trial: int | None,
        covariates: Mapping[str, float | str] | None,
    ) -> None:
        """Finish the trial before, and follow a new one in the first of these problems."""
        given = {column_name(name): _covariate(value) for name, value in (covariates or {}).items()}
        if missing := set(self.model.covariates) - {*given, "trial", "step"}:
            raise PlanfitError(f"The model needs the covariate '{min(missing)}'. Pass it in `covariates`.")
        key = tuple((name, source.text) for name, source in problems.items())
        if key not in self._environments:
            domain = Source("the model's domain", self._origin.domain)
            self._environments[key] = make_environment(domain, problems, self._origin.settings, self._budget)
        self.finish()
        self._tasks, self._task, self._participant = self._environments[key], next(iter(problems)), str(participant)
        learnt = [seen.number for seen in self._origin.trials.get(self._participant, ())]
        self._trial = self._last_trial.get(self._participant, max(learnt, default=0)) + 1 if trial is None else trial
        self._covariates = given | {"trial": self._trial}
        self._attempt = self._tasks.follow(self._task)

    @property
    def options(self) -> list[str]:
        """The actions that are legal now."""
        return self._following().options

    def act(self, action: str, pause_ms: float | None = None) -> None:
        """Tell the predictor what the person did.

        Args:
            action: A ground action. In a maze it may be a whole leg.
            pause_ms: The pause before it, if that is known.
        """
        self._following().act(action, checked_pause(pause_ms))

    def finish(self) -> None:
        """End the trial and learn from it. `start` does this too."""
        if self._attempt and (decided := self._attempt.decided()):
            self._learn(self._decisions(decided))
        self._attempt = None

    def _learn(self, trial: Decisions) -> None:
        self.model = self.model.having_seen(trial)
        self._last_trial[self._participant] = self._trial

    def _following(self) -> Attempt:
        if self._attempt is None:
            raise PlanfitError("No trial is under way. Call start(participant, problem) first.")
        return self._attempt

    def _decisions(self, rows: list[tuple[int, int, int, float]]) -> Decisions:
        step, position, choice, time_ms = map(np.array, zip(*rows, strict=True))
        covariates = {}
        for name in self.model.covariates:
            value = self._covariates.get(name)
            constant = np.full(len(rows), value, object if isinstance(value, str) else float)
            covariates[name] = step + 1.0 if name == "step" else constant
        return Decisions(
            tasks=self._tasks,
            participant_names=[self._participant],
            task_names=[self._task],
            person_keys=[self._participant],
            task_keys=self._origin.task_keys(self._tasks, [self._task]),
            trial_participant=np.zeros(1, np.int64),
            trial_number=np.array([self._trial]),
            trial_task=np.zeros(1, np.int64),
            trial_length=np.array([len(rows)]),
            position=position,
            step=step,
            choice=choice,
            time_ms=time_ms,
            covariates=covariates,
        )


class LivePredictor(Follower):
    """Follows one trial at a time. It learns each person from trial to trial, and `model` holds what it has learnt.

    `start` does the slow work of loading and searching. In a task of over 2,000 states, the first prediction in each
    new state also runs a lookahead. While a pause goes on, `replanner` and `ensemble` average over how long it may yet
    last; other models take the time so far as the pause. In a maze, `predict` gives where the leg under way will end.

    Args:
        model: A fitted model, or its file. Load a `Theory` of your own with `load_model` first.
        budget: What its searches may spend.
    """

    def start(
        self,
        participant: str,
        problem: PathLike,
        trial: int | None = None,
        covariates: Mapping[str, float | str] | None = None,
    ) -> None:
        """Begin a trial.

        Args:
            participant: An id that the model has met is taken to be that same person.
            problem: The task's PDDL file.
            trial: Its number; by default the person's next.
            covariates: A value for each that the model was fitted with.
        """
        self._begin(participant, {Path(problem).stem: Source.read(problem)}, trial, covariates)
        if self._following().open_decision(math.nan):
            self.predict()  # searches and compiles now, so that later answers come at once

    @property
    def solved(self) -> bool:
        """Whether the present trial has reached its goal."""
        return self._following().solved

    def predict(self, pause_ms: float | None = None, *, waiting_ms: float | None = None) -> Prediction:
        """Predict the person's next action. Give one of the two times, or neither.

        Args:
            pause_ms: The pause before the action, if it is over.
            waiting_ms: The pause so far, if it is still going on.

        Returns:
            The probability of each option, and that the person is replanning.
        """
        attempt = self._following()
        if (decision := attempt.open_decision(checked_pause(pause_ms, waiting_ms))) is None:
            raise PlanfitError(
                "No action is legal in this state, or the trial is over, so there is nothing to predict."
            )
        trial = self._decisions([*attempt.decided(), decision])
        probabilities, replanning = self.model.forecast(trial, waiting=waiting_ms is not None)
        options = [trial.option_names[option] for option in trial.option[trial.starts[-2] :].tolist()]
        chance = None if math.isnan(replanning) else float(replanning)
        return Prediction(dict(zip(options, probabilities.tolist(), strict=True)), chance)


def _covariate(value: object) -> float | str:
    try:
        return float(level_name(value) or "nan")
    except ValueError:
        return level_name(value)


def checked_pause(pause_ms: float | None, waiting_ms: float | None = None) -> float:
    """Whichever of the two is given, or NaN."""
    if pause_ms is not None and waiting_ms is not None:
        raise PlanfitError("Give pause_ms or waiting_ms, not both.")
    time_ms = pause_ms if waiting_ms is None else waiting_ms
    if time_ms is not None and (not isinstance(time_ms, Real) or time_ms < 0 or math.isinf(time_ms)):
        raise PlanfitError(f"A pause of {time_ms!r} ms is not possible. Give the milliseconds since the last action.")
    return math.nan if time_ms is None else float(time_ms)
