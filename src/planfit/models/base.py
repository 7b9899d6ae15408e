"""What planfit's own models share. A user's model needs only `fit(study, train)` and `predict(study)`."""

import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from planfit.arrays import Array, is_best, normalised, starts_of
from planfit.errors import PlanfitError
from planfit.interrupts import interruptible
from planfit.models.pauses import draw_pauses, pause_quantiles
from planfit.models.rollout import MAX_STEPS, Design, Move, Player, roll_out, sample_options
from planfit.pddl.syntax import Source, spell
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
from planfit.studies.taskset import PDDL, TaskSet
lazy from planfit.models.walking import walk_out

Z_90 = 1.6449
"""Standard errors on each side of a central 90% interval."""


class Forecast(NamedTuple):
    probabilities: Array
    replanning: float


@dataclass(kw_only=True, eq=False)
class Model:
    """The fields are a model's settings. All that fitting finds goes in `learned`, which is what gets saved."""

    name: str = ""
    steps: int | None = None
    """The paper's models and the baselines learn from this many steps of each trial; None means all."""
    learned: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    learns_from_whole_trials: ClassVar[bool] = False
    kinds: ClassVar[tuple[str, ...]] = (PDDL,)
    reads_covariates: ClassVar[bool] = False
    generative: ClassVar[bool] = True
    profile_columns: ClassVar[tuple[str, ...]] = ()
    """The columns of the table `user_profiles` that are a person's parameters."""

    @property
    def covariates(self) -> list[str]:
        """The columns that the fitted model needs of a study."""
        return list(self.learned.get("covariates", ()))

    @property
    def people(self) -> list[str]:
        """Those who have a profile of their own."""
        return [*self.learned.get("people", ()), *self.learned.get("users", ())]

    def fit(self, study: Study, train: ArrayLike | None = None) -> Self:
        """Learn from the rows of `study.choices` that `train` marks; all by default."""
        count = len(check_study(study).decisions)
        if study.tasks.kind not in self.kinds:
            raise PlanfitError(
                f"{self.name or type(self).__name__} does not model studies of the kind {study.tasks.kind}. "
                "Leave out --models to compare those that do."
            )
        mask = np.ones(count, bool) if train is None else np.asarray(train)
        if mask.dtype != bool or mask.shape != (count,):
            raise PlanfitError(f"`train` must hold True or False for each of the study's {count:,} decisions.")
        if not self.learns_from_whole_trials:
            mask = mask & study.decisions.within(self.steps)
        if not mask.any():
            raise PlanfitError("There are no decisions to learn from. Use more data, or another split.")
        decisions, rows = study.decisions.leading_to(mask)
        mask = mask[rows]
        self.learned = {
            "domain": study.tasks.domain.text,
            "kind": study.tasks.kind,
            "simulated": study.simulated,
            "pauses": decisions.memo(("pauses", mask.tobytes()), lambda: pause_quantiles(decisions, mask)),
        }
        try:
            with interruptible():
                self._fit(decisions, mask)
        except BaseException:
            self.learned = {}
            raise
        return self

    def predict(self, study: Study, steps: int | None = None) -> pd.DataFrame:
        """One row for every legal option of every decision, or of the first `steps` of each trial."""
        self.check_fitted(check_study(study).tasks)
        wanted = study.decisions.within(steps)
        if not wanted.any():
            raise PlanfitError(f"No decision is made within the first {steps} steps. Raise --steps.")
        rows = study.options.take(study.decisions.options_of(wanted)).reset_index(drop=True)
        rows.insert(4, "probability", self.probabilities(study.decisions, wanted))
        return rows.assign(simulated=True) if study.simulated else rows

    def probabilities(self, decisions: Decisions, wanted: Array) -> Array:
        """The probability of each option of the wanted decisions, end to end."""
        self.check_fitted()
        part, rows = decisions.leading_to(wanted)
        return self._probabilities(part)[part.options_of(wanted[rows])]

    def simulate(self, design: Study | Design, seed: int = 0, max_steps: int = MAX_STEPS) -> Study:
        """A new study, labelled as simulated, in which the model plays each trial of the design."""
        self.check_fitted(design.tasks)
        name = self.name or type(self).__name__
        if not self.generative:
            raise PlanfitError(f"{name} predicts but does not simulate. Use replanner, or another model.")
        design = Design.of(design) if isinstance(design, Study) else design
        player = self.populated(design, np.random.default_rng([seed, 1]))._player()
        if absent := [column for column in self.covariates if column not in design.covariates]:
            note(f"The design does not give the covariate '{absent[0]}', so everyone is average in it.")
            empty = {column: np.nan for column in absent if column not in ("trial", "step")}
            design = Design(design.tasks, design.trials.assign(**empty), [*design.covariates, *absent])
        return _play(design, player, seed, max_steps, f"played by {name}", self._memory())

    def populated(self, design: Design, rng: np.random.Generator) -> Self:
        """The model with a profile drawn for each person of the design whom it has not met."""
        return self

    def forecast(self, trial: Decisions, waiting: bool) -> Forecast:
        """For the last decision of one trial. Without a theory of time, a pause that goes on counts as over."""
        return Forecast(self._probabilities(trial)[trial.starts[-2] :], np.nan)

    def last_trial(self, participant: str) -> int:
        """The number of the last trial of this person that the model has learnt from, where it keeps count."""
        trials = self.learned.get("people", {}).get(participant, {}).get("trials", [])
        return max((int(name.split()[0]) for name in trials), default=0)

    def trajectories(self, design: Study | Design, max_steps: int = MAX_STEPS, seed: int = 0) -> pd.DataFrame:
        """Predict whole trials by taking the likeliest action again and again. The seed breaks ties."""

        def likeliest(decisions: Decisions, last: Array, rng: np.random.Generator) -> Move:
            starts = starts_of(decisions.option_count[last])
            best = normalised(1.0 * is_best(self.probabilities(decisions, last), starts), starts)
            return Move(sample_options(best, decisions.option_count[last], rng), decisions.time_ms[last])

        return _play(design, likeliest, seed, max_steps, "").steps.drop(columns="time_ms")

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        """What the fitted model says of the study's people, tasks and steps, by table name."""
        return {}

    def having_seen(self, decisions: Decisions) -> Self:
        """The model once it has watched these finished trials. Only models that learn a person as they act change."""
        return self

    def abstains(self, decisions: Decisions) -> Array:
        """The decisions at which the model names no action, which count as misses."""
        return np.zeros(len(decisions), bool)

    def check_fitted(self, tasks: TaskSet | None = None) -> None:
        if not self.learned:
            raise PlanfitError(f"The model {self.name or type(self).__name__} is not fitted. Call fit(study) first.")
        if tasks and tasks.domain.text != self.learned["domain"]:
            theirs, mine = (spell(source.parse()[1]) for source in (tasks.domain, Source("", self.learned["domain"])))
            if theirs != mine:
                raise PlanfitError(f"The model was fitted in {mine}, but these tasks are in {theirs}. Fit it to them.")
        if tasks and tasks.kind != self.learned["kind"]:
            raise PlanfitError(f"The model was fitted to a study of the kind {self.learned['kind']}, not {tasks.kind}.")

    def _fit(self, decisions: Decisions, train: Array) -> None:
        """Fill `learned`. Decisions outside `train` are the earlier steps of training decisions."""
        raise NotImplementedError

    def _probabilities(self, decisions: Decisions) -> Array:
        """The probability of every option, from each trial's own past."""
        raise NotImplementedError

    def _memory(self) -> int | None:
        """How many of a trial's latest steps a simulation needs, the one to be made included; None for all."""
        return None

    def _next_probabilities(self, decisions: Decisions, last: Array) -> Array:
        return self.probabilities(decisions, last)

    def _player(self) -> Player:
        """A model without a theory of time pauses as the training data did at that step, then acts given the pause."""

        def play(decisions: Decisions, last: Array, rng: np.random.Generator) -> Move:
            pauses = draw_pauses(self.learned["pauses"], decisions.step[last], rng.random(last.sum()))
            decisions.time_ms[last] = pauses
            probabilities = self._next_probabilities(decisions, last)
            return Move(sample_options(probabilities, decisions.option_count[last], rng), pauses)

        return play

    def _with(self, learned: dict[str, Any]) -> Self:
        """A copy in which part of `learned` is replaced."""
        other = copy.copy(self)
        other.learned = self.learned | learned
        return other


def _play(
    design: Study | Design, player: Player, seed: int, max_steps: int, title: str, memory: int | None = None
) -> Study:
    design = Design.of(design) if isinstance(design, Study) else design
    if design.tasks.kind == PDDL:
        return roll_out(design, player, seed, max_steps, title, memory)
    return walk_out(design, player, seed, max_steps, title)


def check_study(study: Any) -> Study:
    if not isinstance(study, Study):
        raise PlanfitError(
            f"Expected a study, but got {type(study).__name__}. Read one with planfit.load_study(folder)."
        )
    return study


def rows_by_name(table: dict[str, Any], names: list[str], width: int) -> Array:
    """The row that a model holds for each person or task, and zeros for one that it has not seen."""
    unseen = [0.0] * width
    return np.array([table.get(name, unseen) for name in names], float).reshape(len(names), width)
