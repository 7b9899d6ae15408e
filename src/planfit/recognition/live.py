"""The goal and the next action while a person plays, for a robot or a tutor."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from os import PathLike as OsPath
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.environments.pddl import DEFAULT_BUDGET, Budget
from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.models.base import Model
from planfit.models.live import Follower, checked_pause
from planfit.pddl.syntax import Source
from planfit.recognition.candidates import Goal, check_fully_observed, start_of, with_goal
from planfit.recognition.evidence import OVERRUN, check_recognises, log_going_on, step_evidence
from planfit.recognition.hypotheses import Hypotheses, log_priors, under_each_goal


class Belief(NamedTuple):
    goals: dict[str, float]
    """The probability of each goal."""
    actions: dict[str, float]
    """The probability of each legal action, if the person acts again, whatever the goal."""
    finished: float
    """The chance that their goal holds and they will not act again."""

    @property
    def goal(self) -> str:
        """The likeliest goal."""
        return max(self.goals, key=self.goals.__getitem__)

    @property
    def action(self) -> str | None:
        """The likeliest next action; None if none is legal."""
        return max(self.actions, key=self.actions.__getitem__, default=None)


class LiveRecogniser(Follower):
    """Follows one trial at a time, whose goal is unknown. It learns each person from trial to trial, into `model`.

    Args:
        model: A fitted generative model, or its file. Load a `Theory` of your own with `load_model` first.
        budget: What its searches may spend.
        exact: As in `recognise`.
    """

    def __init__(self, model: Model[Any] | PathLike, budget: Budget = DEFAULT_BUDGET, *, exact: bool = False) -> None:
        super().__init__(model, budget)
        check_recognises(self.model)
        self._exact = exact

    def start(
        self,
        participant: str,
        problems: PathLike | Iterable[PathLike],
        goals: Mapping[str, str] | None = None,
        priors: Mapping[str, float] | None = None,
        trial: int | None = None,
        covariates: Mapping[str, float | str] | None = None,
    ) -> None:
        """Begin a trial.

        Args:
            participant: An id that the model has met is taken to be that same person.
            problems: PDDL files that differ only in their goals, which are named after the files; or one, with `goals`.
            goals: Conditions in PDDL by name, to take the place of the one problem's goal.
            priors: A weight above 0 for each goal; by default all are equal.
            trial: Its number; by default the person's next.
            covariates: A value for each that the model was fitted with.
        """
        sources = _sources([problems] if isinstance(problems, str | OsPath) else list(problems), goals)
        weighed = _weighed(list(sources), priors)
        self._begin(participant, sources, trial, covariates)
        check_fully_observed(self._tasks)
        self._goals = weighed
        self.predict(waiting_ms=0)  # searches and compiles now, so that later answers come at once

    def predict(self, pause_ms: float | None = None, *, waiting_ms: float | None = None) -> Belief:
        """The person's goal and next action. Give one of the two times, or neither.

        With neither, the goals are as `recognise` gives them after the latest step.

        Args:
            pause_ms: The pause before the next action, if it is over and an action is coming.
            waiting_ms: The pause so far, if it is still going on.

        Returns:
            The probability of each goal, of each action, and that the person has finished.
        """
        attempt = self._following()
        decision = attempt.open_decision(checked_pause(pause_ms, waiting_ms))
        if decision is None:
            return self._at_a_standstill()
        hypotheses = self._hypotheses([*attempt.decided(), decision])
        decisions, count = hypotheses.decisions, len(self._goals)
        found = step_evidence(self.model, decisions, self._exact, waiting=waiting_ms is not None)
        going_on = log_going_on(decisions).reshape(count, -1)
        paused = going_on + found.log_pause.reshape(count, -1)
        so_far = hypotheses.log_prior + (paused + found.log_action.reshape(count, -1))[:, :-1].sum(axis=1)
        acts = so_far + paused[:, -1]
        # Someone who has reached their goal waits for ever.
        stops = np.where((going_on[:, -1] < 0) & (pause_ms is None), so_far + math.log1p(-OVERRUN), -np.inf)
        acting, stopped = _normalised(np.array([acts, stops]))
        options = attempt.options
        actions = _normalised(acts) @ found.probabilities.reshape(count, -1)[:, -len(options) :]
        return Belief(
            self._named(acting + stopped), dict(zip(options, actions.tolist(), strict=True)), float(stopped.sum())
        )

    def finish(self, goal: str | None = None) -> None:
        """End the trial and learn from it. `start` does this too.

        Args:
            goal: What the goal was, if you have been told; by default the likeliest of those that were reached.
        """
        if self._attempt and (decided := self._attempt.decided()):
            names, hypotheses = [own.name for own in self._goals], self._hypotheses(decided)
            if goal is not None and goal not in names:
                raise PlanfitError(f"'{goal}' is not one of this trial's goals.{did_you_mean(goal, names)}")
            taken = hypotheses.likeliest(self._log_joint(hypotheses)) if goal is None else np.array([names.index(goal)])
            self._learn(hypotheses.decisions.of_trials(taken)[0])
        self._attempt = None

    def _at_a_standstill(self) -> Belief:
        """Where no action is legal, waiting tells nothing."""
        decided, positions = self._following().decided(), self._tasks.positions
        if decided:
            hypotheses = self._hypotheses(decided)
            belief, reached = _normalised(self._log_joint(hypotheses)), hypotheses.reached()
        else:
            starts = np.array([positions.start(goal.task) for goal in self._goals])
            belief, reached = np.exp(log_priors([self._goals])), positions.is_goal(starts)
        return Belief(self._named(belief), {}, float(belief[reached].sum()))

    def _hypotheses(self, rows: list[tuple[int, int, int, float]]) -> Hypotheses:
        return under_each_goal(self._decisions(rows), [self._goals], self._tasks, self.model)

    def _log_joint(self, hypotheses: Hypotheses) -> Array:
        decisions = hypotheses.decisions
        found = step_evidence(self.model, decisions, self._exact)
        steps = log_going_on(decisions) + found.log_pause + found.log_action
        return hypotheses.log_prior + np.bincount(decisions.trial, steps)

    def _named(self, probabilities: Array) -> dict[str, float]:
        return dict(zip((goal.name for goal in self._goals), probabilities.tolist(), strict=True))


def _normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _sources(files: list[PathLike], goals: Mapping[str, str] | None) -> dict[str, Source]:
    """A problem for each goal, by the goal's name."""
    if len(files if goals is None else goals) < 2 or (goals is not None and len(files) != 1):
        raise PlanfitError(
            "There must be several goals to tell apart. Give several `problems` with the same start, or one with "
            "`goals`: conditions in PDDL, by name."
        )
    if goals is not None:
        problem = Source.read(files[0])
        return {name: with_goal(problem, condition, f"the goal '{name}'") for name, condition in goals.items()}
    names = [Path(file).stem for file in files]
    for name in (name for name, count in Counter(names).items() if count > 1):
        raise PlanfitError(f"Two of the `problems` are named '{name}'. Give each once, under a name of its own.")
    first, *others = sources = [Source.read(file) for file in files]
    for other in (other for other in others if start_of(other) != start_of(first)):
        raise PlanfitError(f"{other.name} has other objects or another start than {first.name}. Only goals may differ.")
    return dict(zip(names, sources, strict=True))


def _weighed(names: list[str], priors: Mapping[str, float] | None) -> list[Goal]:
    priors = dict.fromkeys(names, 1.0) if priors is None else priors
    for name in (name for name in priors if name not in names):
        raise PlanfitError(f"`priors` has '{name}', which is not one of the goals.{did_you_mean(str(name), names)}")
    for name in names:
        if not (isinstance(weight := priors.get(name), Real) and 0 < float(weight) < math.inf):
            raise PlanfitError(f"`priors` needs a number above 0 for the goal '{name}'.")
    return [Goal(name, name, float(priors[name])) for name in names]
