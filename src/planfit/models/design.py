"""Who plays what, in a simulation."""

import itertools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from planfit.arrays import starts_of
from planfit.environments.base import Environment
from planfit.errors import PlanfitError, TooLargeError
from planfit.progress import note
from planfit.studies.study import Study

MAX_TRIALS = 500_000


@dataclass(frozen=True)
class Design:
    """Who plays what.

    Args:
        tasks: From `load_tasks`, or a study's.
        trials: A row for each trial: participant, trial, task, and a column for each covariate.
        covariates: The names of those columns.
    """

    tasks: Environment
    trials: pd.DataFrame
    covariates: list[str] = field(default_factory=list)
    source: Study | None = field(default=None, repr=False)
    """The study whose people these are."""
    person_keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    task_keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    """What a model knows them by, where that is not a person's id or a task's content."""

    @classmethod
    def of(cls, study: Study) -> Design:
        """The people, tasks and covariates of a study, without what anyone did.

        Args:
            study: The data.

        Returns:
            A design with the same trials.
        """
        actions = study.replayed
        covariates = {name: values[actions.trial_starts[:-1]] for name, values in actions.covariates.items()}
        for name, values in covariates.items():
            if name != "step" and not pd.Series(values[actions.trial]).equals(pd.Series(actions.covariates[name])):
                note(f"The covariate '{name}' changes within trials. A simulated trial keeps its first value.")
        trials = study.trials[["participant", "trial", "task"]]
        own = {name: values for name, values in covariates.items() if name not in ("trial", "step")}
        return cls(study.tasks, trials.assign(**own), list(covariates), study)

    @classmethod
    def random(
        cls, tasks: Environment, participants: int, trials: int, seed: int = 0, besides: Collection[str] = ()
    ) -> Design:
        """New people, each of whom plays tasks in an order of their own and repeats none before having played all.

        None of them is given a name among `besides`.

        Args:
            tasks: From `load_tasks`, or `study.tasks`.
            participants: How many people.
            trials: How many trials each has.
            seed: The seed of all randomness.
            besides: Ids that are taken.

        Returns:
            The design.
        """
        if participants < 1 or trials < 1:
            raise PlanfitError("A design needs at least one participant and one trial.")
        if participants * trials > MAX_TRIALS:
            raise TooLargeError(f"The design passes the limit of {MAX_TRIALS:,} trials. Use fewer people or trials.")
        rng = np.random.default_rng(seed)
        names = sorted(tasks.problems)
        taken = {name.rpartition("-")[0] for name in besides}
        prefix = next(word for n in itertools.count(1) if (word := f"simulated{n if n > 1 else ''}") not in taken)
        rounds = -(-trials // len(names))
        rows = [
            (f"{prefix}-{person:0{len(str(participants))}}", number, task)
            for person in range(1, participants + 1)
            for number, task in enumerate(np.concatenate([rng.permutation(names) for _ in range(rounds)])[:trials], 1)
        ]
        return cls(tasks, pd.DataFrame(rows, columns=["participant", "trial", "task"]).astype({"task": str}))

    @classmethod
    def like(
        cls, study: Study, participants: int | None, trials: int | None, seed: int = 0, besides: Collection[str] = ()
    ) -> Design:
        """New people on a study's tasks. Each has the covariates of one real person, trial by trial.

        Args:
            study: The data.
            participants: How many people; None for as many as the study has.
            trials: How many trials each has; None for the study's mean.
            seed: The seed of all randomness.
            besides: Ids that are taken.

        Returns:
            The design.
        """
        real = cls.of(study)
        played = np.bincount(study.replayed.trial_participant)
        participants, trials = participants or len(played), trials or round(played.mean())
        design = cls.random(study.tasks, participants, trials, seed, [*besides, *study.replayed.participant_names])
        rng = np.random.default_rng([seed, 1])
        donor = np.resize(rng.permutation(len(played)), participants).repeat(trials)
        rows = starts_of(played)[donor] + (design.trials["trial"].to_numpy() - 1) % played[donor]
        borrowed = {
            name: real.trials[name].to_numpy()[rows] for name in real.covariates if name not in ("trial", "step")
        }
        return cls(study.tasks, design.trials.assign(**borrowed), real.covariates)

    def keys_of_people(self, names: Iterable[str] | None = None) -> list[str]:
        """By default of everyone, in order of their ids."""
        names = sorted(set(self.trials["participant"].astype(str))) if names is None else names
        return [self.person_keys.get(name, name) for name in names]

    def keys_of_tasks(self, names: Iterable[str] | None = None) -> list[str]:
        """What a model knows the tasks of these `names` by; by default all the design's, in order of name."""
        names = sorted(set(self.ordered()["task"])) if names is None else names
        return [self.task_keys.get(name) or self.tasks.content(name) for name in names]

    def ordered(self) -> pd.DataFrame:
        """`trials`, sorted by participant and trial."""
        if unknown := sorted(set(self.trials["task"]) - set(self.tasks.problems)):
            raise PlanfitError(f"The design has the task '{unknown[0]}', which is not among the problems.")
        return self.trials.astype({"participant": str}).sort_values(["participant", "trial"], ignore_index=True)
