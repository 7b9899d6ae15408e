"""What a model was fitted to, and so which people and tasks it knows.

Tasks and rules are known by their content. People are known by their ids, but every experiment numbers its people
from 1, so an id counts only where nothing shows it to be someone else's.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.environments.base import Environment
from planfit.errors import PlanfitError
from planfit.frozen import Frozen
from planfit.pddl.content import content_hash
from planfit.pddl.syntax import Source, spell
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study
from planfit.wording import counted

_CHOICES_KEPT = 16
_PAUSES_KEPT = 2


class SeenTrial(NamedTuple):
    number: int
    task: str
    choices: tuple[int, ...] = ()
    """The first few."""
    pauses: tuple[float | None, ...] = ()


class Known(NamedTuple):
    """How many of a study's participants and tasks a model has learnt from."""

    participants: int
    of_participants: int
    tasks: int
    of_tasks: int

    def __str__(self) -> str:
        return (
            f"The model knows {self.participants:,} of {counted(self.of_participants, 'participant')} and "
            f"{self.tasks:,} of {counted(self.of_tasks, 'task')}."
        )


@dataclass(frozen=True, eq=False)
class Origin(Frozen):
    domain: str
    settings: frozendict[str, Any]
    """With which its environment is made again."""
    simulated: bool
    study_id: str | None = None
    trials: frozendict[str, tuple[SeenTrial, ...]] = frozendict()
    """By participant."""
    named_tasks: tuple[str, ...] | None = None
    """A file of format 1 knows tasks by these names, and has no record by which to tell namesakes apart."""

    @classmethod
    def of_tasks(cls, tasks: Environment) -> Origin:
        """For a model with made-up parameters."""
        settings = {key: value for key, value in tasks.settings.items() if key != "copy_of"} | {"kind": tasks.kind}
        return cls(tasks.domain.text, frozendict(settings), simulated=True)

    @classmethod
    def of(cls, study: Study, decisions: Decisions) -> Origin:
        study_id = study.settings.get("study_id")
        return replace(cls.of_tasks(study.tasks), simulated=study.simulated, study_id=study_id)._limited_to(decisions)

    def _limited_to(self, decisions: Decisions) -> Origin:
        return replace(self, trials=decisions.memo("seen trials", lambda: frozendict(_seen_trials(decisions))))

    def having_seen(self, decisions: Decisions) -> Origin:
        more = {person: (*self.trials.get(person, ()), *own) for person, own in _seen_trials(decisions).items()}
        return replace(self, trials=self.trials | more)

    def check_rules(self, tasks: Environment) -> None:
        mine = Source("the model's domain", self.domain)
        if tasks.domain.text != mine.text and content_hash(tasks.domain) != content_hash(mine):
            theirs, own = (spell(source.parse()[1]) for source in (tasks.domain, mine))
            other = "another domain of that name, with other rules" if theirs == own else theirs
            raise PlanfitError(f"The model was fitted in {own}, but these tasks are in {other}. Fit it to them.")
        if tasks.kind != (kind := self.settings["kind"]):
            raise PlanfitError(f"The model was fitted to a study of the kind {kind}, not {tasks.kind}.")

    def task_keys(self, tasks: Environment, names: Sequence[str]) -> list[str]:
        return [tasks.content(name) for name in names] if self.named_tasks is None else list(names)

    def recognised(self, study: Study, same_people: bool = False) -> Decisions:
        """The study's decisions, with the keys by which the model knows its people and tasks."""
        decisions = study.decisions
        namesakes = set() if same_people else self._namesakes(study)
        people = [f"{name}\N{NULL}stranger" if name in namesakes else name for name in decisions.participant_names]
        tasks = self.task_keys(study.tasks, decisions.task_names)
        if (people, tasks) == (decisions.person_keys, decisions.task_keys):
            return decisions
        return replace(decisions, person_keys=people, task_keys=tasks)

    def known(self, decisions: Decisions) -> Known:
        tasks = {trial.task for own in self.trials.values() for trial in own} | set(self.named_tasks or ())
        people, keys = decisions.person_keys, decisions.task_keys
        return Known(
            sum(key in self.trials for key in people), len(people), sum(key in tasks for key in keys), len(keys)
        )

    def is_new(self, decisions: Decisions) -> Array:
        """For each trial, whether the model has not learnt from it."""
        people, tasks = decisions.person_keys, decisions.task_keys
        columns = (decisions.trial_participant, decisions.trial_number, decisions.trial_task)
        trials = zip(*(column.tolist() for column in columns), strict=True)
        return np.array([(people[person], number, tasks[task]) not in self._seen for person, number, task in trials])

    @cached_property
    def _seen(self) -> set[tuple[str, int, str]]:
        return {(person, trial.number, trial.task) for person, own in self.trials.items() for trial in own}

    def _namesakes(self, study: Study) -> set[str]:
        """The ids in the study that the model knows as other people's."""
        shared = set(study.decisions.participant_names) & set(self.trials)
        if self.named_tasks is not None:
            if shared:
                note("A model of format 1 matches people and tasks by name alone. Refit it to have them checked.")
            return set()
        if self.study_id not in (None, theirs := study.settings.get("study_id", self.study_id)) and theirs:
            found, why = shared, "this is another study"
        else:
            played = study.decisions.memo("seen trials", lambda: frozendict(_seen_trials(study.decisions)))
            found = {person for person in shared if _contradict(self.trials[person], played.get(person, ()))}
            why = "their trials differ"
        if found:
            note(
                f"The model has met the ids of {counted(len(found), 'participant')}, but {why}, so they count as "
                "strangers. If they are the same people, pass `same_people=True`."
            )
        return found


def _seen_trials(decisions: Decisions) -> Mapping[str, tuple[SeenTrial, ...]]:
    choices, pauses = decisions.choice.tolist(), decisions.time_ms
    columns = decisions.trial_participant, decisions.trial_number, decisions.trial_task, decisions.trial_length
    found: dict[str, list[SeenTrial]] = {}
    for first, person, number, task, length in zip(
        *(column.tolist() for column in (decisions.trial_starts[:-1], *columns)), strict=True
    ):
        own = [None if math.isnan(ms) else ms for ms in pauses[first : first + min(length, _PAUSES_KEPT)].tolist()]
        opening = tuple(choices[first : first + min(length, _CHOICES_KEPT)])
        trial = SeenTrial(number, decisions.task_keys[task], opening, tuple(own))
        found.setdefault(decisions.person_keys[person], []).append(trial)
    return {person: tuple(own) for person, own in found.items()}


def _contradict(learnt: Sequence[SeenTrial], played: Sequence[SeenTrial]) -> bool:
    """Either may have been cut short, and some pauses may have been capped or blanked."""
    by_number = {trial.number: trial for trial in learnt}
    pairs = [(by_number[trial.number], trial) for trial in played if trial.number in by_number]
    if any(a.task != b.task or a.choices[: len(b.choices)] != b.choices[: len(a.choices)] for a, b in pairs):
        return True
    pauses = [(x, y) for a, b in pairs for x, y in zip(a.pauses, b.pauses, strict=False) if x and y]
    return bool(pauses) and not any(math.isclose(x, y, abs_tol=1) for x, y in pauses)
