"""What all of planfit's models share. A plain predictor needs only `fit(study, train)` and `predict(study)`."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from planfit.arrays import Array, is_best, normalised, starts_of
from planfit.citations import Citation
from planfit.environments.base import Capability, Environment
from planfit.errors import PlanfitError
from planfit.frozen import Frozen, Stored
from planfit.inference.parameters import Real
from planfit.interrupts import interruptible
from planfit.models.design import Design
from planfit.models.origin import Known, Origin
from planfit.models.pauses import draw_pauses, pause_quantiles
from planfit.models.simulation import MAX_STEPS, Move, Player, Stopper, sample_options, simulate
from planfit.models.stopping import Stopping, learn_stopping
from planfit.progress import note, stage
from planfit.studies.decisions import Decisions
from planfit.studies.endings import endings_of
from planfit.studies.study import Study

type Tables = dict[str, pd.DataFrame]


class Forecast(NamedTuple):
    probabilities: Array
    replanning: float


class Evidence(NamedTuple):
    """A step's joint likelihood is that of its pause times the probability of the option taken."""

    probabilities: Array
    """For each option, given the past and the pause."""
    pauses: Array
    """For each decision, given the past: the density of its log pause, or the chance that a pause which goes on lasts
    so long. It is 1 where the pause is unknown, and from a model without a theory of time."""


@dataclass(frozen=True, eq=False)
class Fit[Learned](Frozen):
    """All that fitting finds, which is what gets saved."""

    origin: Origin
    pauses: Stored
    """The quantiles of the training pauses, by step number. It has no rows if there were no times."""
    learned: Learned
    stopping: Stopping | None = None

    @property
    def is_timed(self) -> bool:
        return len(self.pauses) > 0


@dataclass(kw_only=True, eq=False)
class Model[Learned]:
    """A model with its settings, which are its fields. Fitting gives it a `result`.

    Args:
        name: Its name in tables.
        steps: It learns from this many steps of each trial; None means all.
        quick: Fit it only to predict actions, as a comparison does: from one start, with rough intervals, and without
            learning when people stop.
    """

    name: str = ""
    steps: int | None = None
    quick: bool = False
    result: Fit[Learned] | None = field(default=None, init=False, repr=False)

    learned_type: ClassVar[Any]
    """The class of `learned`, by whose annotations it is saved."""
    needs: ClassVar[frozenset[Capability]] = frozenset()
    parameters: ClassVar[Mapping[str, Real]] = {}
    """Those in which people may differ are the columns of the table `user_profiles`."""
    description: ClassVar[str] = ""
    libraries: ClassVar[tuple[str, ...]] = ()
    """Those that it uses beyond planfit's usual ones, for the report's methods."""
    learns_from_whole_trials: ClassVar[bool] = False
    """In a comparison that scores only the first steps."""
    reads_covariates: ClassVar[bool] = False
    generative: ClassVar[bool] = True
    memory: ClassVar[int | None] = None
    """How many of a trial's latest decisions a prediction needs, the one to be made included; None for all."""

    @property
    def title(self) -> str:
        """The model's name, or else that of its class."""
        return self.name or type(self).__name__

    @property
    def fitted(self) -> Fit[Learned]:
        """The result of `fit`. It is an error to ask before fitting."""
        if self.result is None:
            raise PlanfitError(f"The model {self.title} is not fitted. Call fit(study) first.")
        return self.result

    @property
    def learned(self) -> Learned:
        """The estimates, in the model's own type."""
        return self.fitted.learned

    @property
    def covariates(self) -> list[str]:
        """The columns that the fitted model needs of a study."""
        return []

    @property
    def people(self) -> list[str]:
        """The ids of those whom it has learnt from."""
        return list(self.fitted.origin.trials)

    @property
    def profile_columns(self) -> tuple[str, ...]:
        """The parameters in which people differ."""
        return tuple(name for name, parameter in self.parameters.items() if not parameter.shared)

    @property
    def measures(self) -> Mapping[str, Real]:
        """What its table `user_profiles` may say of a person."""
        return {name: self.parameters[name] for name in self.profile_columns}

    @property
    def explains(self) -> bool:
        """Whether a comparison's results include its tables."""
        return bool(self.profile_columns)

    @property
    def explains_pauses(self) -> bool:
        """Whether the fitted model's `evidence` has a likelihood of pauses."""
        return False

    @property
    def has_tables(self) -> bool:
        """Whether `tables` gives any."""
        return type(self)._tables is not Model._tables

    def uses(self, setting: str) -> bool:
        """Whether a setting, such as `max_depth`, changes what the model does."""
        return self.reads_covariates if setting == "covariates" else hasattr(self, setting)

    def suits(self, tasks: Environment) -> bool:
        """Whether these `tasks` offer all that the model needs."""
        return self.needs <= tasks.offers

    @stage("Fitting")
    def fit(self, study: Study, train: ArrayLike | None = None) -> Self:
        """Learn from a study, and return the model itself.

        Args:
            study: The data.
            train: True or False for each row of `study.choices`; all by default.
        """
        count = len(check_study(study).decisions)
        self._check_suits(study.tasks)
        mask = np.ones(count, bool) if train is None else np.asarray(train)
        if mask.dtype != bool or mask.shape != (count,):
            raise PlanfitError(f"`train` must hold True or False for each of the study's {count:,} decisions.")
        if not (mask := mask & study.decisions.within(self.steps)).any():
            raise PlanfitError("There are no decisions to learn from. Use more data, or another split.")
        decisions, observed = training_part(study.decisions, mask, endings_of(study))
        pauses = decisions.memo("pauses", lambda: pause_quantiles(decisions, observed))
        begun = self._begun(Origin.of(study, decisions), pauses)
        with interruptible():
            done = begun._with(learned=begun._learn(decisions, observed))
            if self.generative and not self.quick:
                done = done._with(stopping=learn_stopping(decisions, observed, done.planner_of_optimal_actions))
        self.result = done.fitted
        return self

    @stage("Predicting")
    def predict(self, study: Study, steps: int | None = None, *, same_people: bool = False) -> pd.DataFrame:
        """The probability of every legal option of every decision.

        Args:
            study: The data, which may have other people and tasks than the model was fitted to.
            steps: Predict only this many steps of each trial.
            same_people: Take each id that the model has met for that same person, even in another study.

        Returns:
            A row for each option: participant, trial, step, option, probability and chosen.
        """
        decisions = self.recognised(study, same_people)
        if not (wanted := decisions.within(steps)).any():
            raise PlanfitError(f"No decision is made within the first {steps} steps. Raise `steps`.")
        rows = study.options.take(decisions.options_of(wanted)).reset_index(drop=True)
        rows.insert(4, "probability", self.probabilities(decisions, wanted))
        return rows.assign(simulated=True) if study.simulated else rows

    def tables(self, study: Study, *, same_people: bool = False) -> Tables:
        """What the fitted model says of a study's people, tasks and steps.

        Args:
            study: The data.
            same_people: Ids that the model has met are those same people, though the study differs.

        Returns:
            Frames by name, such as `user_profiles`.
        """
        return self._tables(study, self.recognised(study, same_people))

    def user_profiles(self, study: Study) -> pd.DataFrame:
        """That one of its `tables`."""
        return self.tables(study)["user_profiles"]

    def knows(self, study: Study, *, same_people: bool = False) -> Known:
        """How many of the study's participants and tasks the model has learnt from. Others count as average.

        A task is known if its objects, start and goal are those of a training task, under any name. A person is known
        if the id was in training, unless the two studies have different `study_id` values, or a trial of the same
        number has another task or other actions, or none has the same pauses. Every import and every experiment writes
        a `study_id`, and a log that differs in any way imports with another. A model file of format 1 matches by name
        alone.

        Args:
            study: The data.
            same_people: Ids that the model has met are those same people, though the study differs.

        Returns:
            The counts, which print as a sentence.
        """
        return self.fitted.origin.known(self.recognised(study, same_people))

    def simulate(
        self, design: Study | Design, seed: int = 0, max_steps: int = MAX_STEPS, *, same_people: bool = False
    ) -> Study:
        """A new study, labelled as simulated, in which the model plays each trial of a design.

        A trial ends at the goal, or as the real people stopped. `replanner` draws its own pauses, and adds the columns
        `true_replanning` and `true_plan` (0 for a whole solution, else the steps left). Other models pause as the
        training data did at that step number. In a maze, that is the pause before each decision, and any other move
        takes the step time. A covariate that changes within a trial keeps its first value, and one that the design
        lacks is average.

        Outside mazes, stopping is learnt as follows.

        - After each action, a person gives up or restarts with a probability that is logistic in the number of steps
          and in undoing, with effects of people and tasks. A model that uses optimal actions adds slips, dead ends
          and the distance left.
        - The time limit is read from the trials that timed out, by task if each has its final pause.
        - Without an `outcome` column, an unsolved trial was restarted if the next has the same task, and else given
          up. The longest trials count as neither, since a limit on steps may have cut them.
        - Trials without a step teach nothing, so simulated people always try one action.

        Args:
            design: Who plays what. A study stands for its own design.
            seed: Of all randomness.
            max_steps: A trial stops after this many.
            same_people: As in `predict`.
        """
        design = self._recognised_design(design, same_people)
        if not self.generative:
            raise PlanfitError(f"{self.title} predicts but does not simulate. Use replanner, or another model.")
        player = self.with_people(design, np.random.default_rng([seed, 1])).player()
        if absent := [column for column in self.covariates if column not in design.covariates]:
            note(f"The design does not give the covariate '{absent[0]}', so everyone is average in it.")
            empty = {column: np.nan for column in absent if column not in ("trial", "step")}
            design = replace(design, trials=design.trials.assign(**empty), covariates=[*design.covariates, *absent])
        stopper = self.stopper(design, np.random.default_rng([seed, 2]))
        return simulate(design, player, seed, max_steps, f"played by {self.title}", self.recent_decisions(), stopper)

    def trajectories(self, design: Study | Design, max_steps: int = MAX_STEPS, seed: int = 0) -> pd.DataFrame:
        """Predict whole trials by taking the likeliest action again and again.

        Args:
            design: Who plays what.
            max_steps: The most steps that a trial may have.
            seed: Breaks ties.

        Returns:
            A row for each action, as in `study.steps` but without times.
        """

        def likeliest(decisions: Decisions, last: Array, rng: np.random.Generator) -> Move:
            starts = starts_of(decisions.option_count[last])
            best = normalised(1.0 * is_best(self.probabilities(decisions, last), starts), starts)
            return Move(sample_options(best, decisions.option_count[last], rng), decisions.time_ms[last])

        return simulate(self._recognised_design(design), likeliest, seed, max_steps, "").steps.drop(columns="time_ms")

    def recognised(self, study: Study, same_people: bool = False) -> Decisions:
        """The study's decisions, with the keys by which the model knows its people and tasks."""
        self.fitted.origin.check_rules(check_study(study).tasks)
        return self.fitted.origin.recognised(study, same_people)

    def probabilities(self, decisions: Decisions, wanted: Array) -> Array:
        """Predict some decisions.

        Args:
            decisions: From `recognised`.
            wanted: True or False for each decision, with the shape (decisions,).

        Returns:
            The probability of each option of the wanted decisions, end to end.
        """
        part, rows = decisions.leading_to(wanted)
        return self._probabilities(part)[part.options_of(wanted[rows])]

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        """For the last decision of one trial. Without a theory of time, a pause that goes on counts as over."""
        return Forecast(self._probabilities(trial)[trial.starts[-2] :], np.nan)

    def evidence(self, decisions: Decisions, waiting: bool = False, paces: Sequence[float] = (1.0,)) -> list[Evidence]:
        """How likely each step is, with each person as the model knows them now. It learns nothing from these trials.

        Args:
            decisions: Trials, or their beginnings.
            waiting: The last pause of each trial is still going on.
            paces: Factors by which the person's pauses may all be longer than the model expects.

        Returns:
            For each pace, the probabilities of the options and the likelihoods of the pauses.
        """
        return [Evidence(self._probabilities(decisions), np.ones(len(decisions)))] * len(paces)

    def having_seen(self, decisions: Decisions) -> Self:
        """The model once it has watched these finished trials. Only models that learn a person as they act change."""
        return self

    def made_up(self, tasks: Environment) -> Self | None:
        """A copy with made-up parameters, to simulate tasks that nobody has played; None if it needs data."""
        return None

    def with_people(self, design: Design, rng: np.random.Generator) -> Self:
        """A copy in which each person of the design whom the model has not met has a profile drawn for them."""
        return self

    def describe(self) -> str:
        """A sentence for the report."""
        return self.description or f"A model supplied for this study, of the class {type(self).__name__}."

    def stopper(self, design: Design, rng: np.random.Generator) -> Stopper | None:
        """What ends the design's trials short of the goal, as the training data's ended."""
        stopping = self.fitted.stopping
        return stopping.stopper(design, self.planner_of_optimal_actions, rng) if stopping else None

    def method(self) -> str:
        """What a paper should say of the settings that fitting chose, if anything. It follows "The model ..."."""
        return ""

    def citation(self) -> Citation | None:
        """The publication that the model comes from, if there is one."""
        return None

    def _learn(self, decisions: Decisions, train: Array) -> Learned:
        """Decisions outside `train` are the earlier steps of training decisions."""
        raise NotImplementedError

    def _probabilities(self, decisions: Decisions) -> Array:
        """The probability of every option, from each trial's own past."""
        raise NotImplementedError

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        return {}

    def recent_decisions(self) -> int | None:
        """Its `memory`, which for some models depends on the fit."""
        return self.memory

    @property
    def planner_of_optimal_actions(self) -> str | Literal[False] | None:
        """None for the default; False if it needs no optimal actions."""
        return vars(self).get("planner", False)

    def _next_probabilities(self, decisions: Decisions, last: Array) -> Array:
        return self._probabilities(decisions)[decisions.options_of(last)]

    def player(self) -> Player:
        """A model without a theory of time pauses as the training data did at that step, then acts given the pause."""

        def play(decisions: Decisions, last: Array, rng: np.random.Generator) -> Move:
            pauses = draw_pauses(self.fitted.pauses, decisions.step[last], rng.random(last.sum()))
            decisions.time_ms[last] = pauses
            probabilities = self._next_probabilities(decisions, last)
            return Move(sample_options(probabilities, decisions.option_count[last], rng), pauses)

        return play

    def _check_suits(self, tasks: Environment) -> None:
        if lacking := sorted(need.value for need in self.needs - tasks.offers):
            raise PlanfitError(f"{self.title} needs {lacking[0]}. Leave out `models` to compare those that suit these.")

    def _recognised_design(self, design: Study | Design, same_people: bool = False) -> Design:
        origin = self.fitted.origin
        origin.check_rules(design.tasks)
        design = Design.of(design) if isinstance(design, Study) else design
        names = list(design.tasks.problems)
        design = replace(design, task_keys=dict(zip(names, origin.task_keys(design.tasks, names), strict=True)))
        if design.source is None:
            return design
        decisions = origin.recognised(design.source, same_people)
        return replace(design, person_keys=dict(zip(decisions.participant_names, decisions.person_keys, strict=True)))

    def _begun(self, origin: Origin, pauses: Array) -> Self:
        """A copy that has all of a fit but what the model itself learns."""
        other = copy.copy(self)
        other.result = Fit[Any](origin, pauses, None)
        return other

    def _with(self, **parts: Any) -> Self:
        """A copy in which parts of the fit are replaced."""
        other = copy.copy(self)
        other.result = replace(self.fitted, **parts)
        return other


def training_part(decisions: Decisions, train: Array, endings: pd.DataFrame | None = None) -> tuple[Decisions, Array]:
    """The training decisions and those that lead to them, in an order that no name changes, and which are which."""

    def compute() -> tuple[Decisions, Array]:
        first = decisions.trial_starts[:-1]
        lengths = np.maximum.reduceat(train * np.arange(1, len(train) + 1), first) - first
        whole = decisions if endings is None else replace(decisions, endings=endings)
        part, rows = whole.of_trials(np.flatnonzero(lengths > 0), lengths[lengths > 0])
        part, order = part.in_rank_order()
        return part, train[rows[order]]

    return decisions.memo(("training", train.tobytes()), compute, travels=True)


def check_study(study: Any) -> Study:
    if not isinstance(study, Study):
        raise PlanfitError(
            f"Expected a study, but got {type(study).__name__}. Read one with planfit.load_study(folder)."
        )
    return study
