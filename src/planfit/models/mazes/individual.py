"""The papers' maze models: a softmax over planned values."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from planfit import citations
from planfit.arrays import Array, distinct_keys
from planfit.environments.base import Capability, Environment
from planfit.errors import PlanfitError
from planfit.inference.parameters import Positive, Real
from planfit.models.base import Model, Tables
from planfit.models.design import Design
from planfit.models.mazes.choice import Choices
from planfit.models.mazes.frequencies import frequency_tables
from planfit.models.mazes.values import FAMILIES, Axis, Family, axis
from planfit.models.origin import Origin
from planfit.models.pauses import steady_pauses
from planfit.models.theory import Theory
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

# The Maze Search Task's authors bound the temperature so, and have no lapse. Against a clock, people start on
# ways that the model rules out as too late, which only a lapse can explain.
_NOISE = Positive(1.0, "how loosely choices follow the values")
_TEMPERATURE = {
    Capability.HIDDEN_EXIT: axis(_NOISE, np.geomspace(0.2, 8, 25), 0.5, 3.0),
    Capability.VICTIMS: axis(_NOISE, np.geomspace(0.05, 20, 25), 0.2, 1.0),
}
_LAPSE = {Capability.HIDDEN_EXIT: 1e-9, Capability.VICTIMS: 0.02}
_STARTS = 5
_HALVINGS = 8


@dataclass(kw_only=True, eq=False)
class _OfFamily(Model[Any]):
    """The papers' likelihood, whichever way its parameters are estimated."""

    family: str
    max_depth: int | None = None
    """How many rooms ahead people plan in a rescue maze. By default all, where that is affordable."""
    seed: int = 0

    memory: ClassVar[int | None] = 1

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise PlanfitError(f"There is no family of maze models '{self.family}'.")

    @property
    def needs(self) -> frozenset[Capability]:  # type: ignore[override]
        return frozenset({self._family.needs})

    @property
    def parameters(self) -> Mapping[str, Real]:  # type: ignore[override]
        return {name: own.parameter for name, own in self._axes.items()}

    @property
    def _family(self) -> Family:
        return FAMILIES[self.family]

    @property
    def _axes(self) -> dict[str, Axis]:
        return {"temperature": _TEMPERATURE[self._family.needs]} | self._family.axes

    def uses(self, setting: str) -> bool:
        return self._family.plans_ahead if setting == "max_depth" else super().uses(setting)

    def describe(self) -> str:
        return self._family.description

    def citation(self) -> citations.Citation:
        return citations.RESCUE if Capability.VICTIMS in self.needs else citations.MAZE_SEARCH

    def _choices(self, decisions: Decisions) -> Choices:
        key = ("choices", self.family, self.max_depth)
        return decisions.memo(key, lambda: Choices(decisions, self.family, self._family, self.max_depth))


@dataclass(kw_only=True, eq=False)
class PooledMazeModel(_OfFamily, Theory):
    """With planfit's estimator, and a fitted lapse."""

    def describe(self) -> str:
        return f"{super().describe()} People's parameters are partly pooled."

    def choice_probabilities(self, decisions: Decisions, **values: Array) -> Array:
        temperature, *others = (values[name][decisions.starts[:-1]] for name in self._axes)
        axes = self._family.axes.values()
        places = [_place(own.points, value) for own, value in zip(axes, others, strict=True)]
        return self._choices(decisions).probabilities(places, temperature, 0.0)


@dataclass(frozen=True)
class Places:
    """Each parameter as a place from 0 to 1 along its axis."""

    users: frozendict[str, tuple[float, ...]]
    median: tuple[float, ...]
    log_likelihoods: frozendict[str, float] = frozendict()
    constant_log_likelihoods: tuple[float, ...] = ()
    """Of the same people under a constant horizon, for the test of a changing one."""


@dataclass(kw_only=True, eq=False)
class PerPerson(_OfFamily):
    """With the papers' estimator: maximum likelihood for each person. A stranger gets the population's medians."""

    learned_type: ClassVar[Any] = Places
    learns_from_whole_trials: ClassVar[bool] = True

    @property
    def learned(self) -> Places:
        return self.fitted.learned

    def made_up(self, tasks: Environment) -> Self:
        """Each person's parameters are drawn from the typical ranges."""
        self._check_suits(tasks)
        middle = tuple(np.mean(self._typical(), axis=0).tolist())
        return self._begun(Origin.of_tasks(tasks), steady_pauses(None))._with(learned=Places(frozendict(), middle))

    def _typical(self) -> Array:
        return np.array([_place(own.points, own.typical) for own in self._axes.values()]).T

    def _at(self, choices: Choices, places: Array) -> Array:
        """The probabilities when each decision has its own row of places."""
        temperature = np.exp(_value(np.log(self._axes["temperature"].points), places[:, 0]))
        return choices.probabilities(list(places.T[1:]), temperature, _LAPSE[self._family.needs])

    def _learn(self, decisions: Decisions, train: Array) -> Places:
        people, person = distinct_keys(decisions.person_keys, decisions.participant)
        choices = self._choices(decisions)

        def by_person(places: Array) -> Array:
            return np.bincount(person, train * np.log(self._at(choices, places[person])[decisions.chosen]))

        return places_of(people, *maximise(by_person, len(people), len(self._axes)))

    def _places(self, keys: Sequence[str]) -> Array:
        return np.array([self.learned.users.get(key, self.learned.median) for key in keys])

    def _probabilities(self, decisions: Decisions) -> Array:
        return self._at(self._choices(decisions), self._places(decisions.person_keys)[decisions.participant])

    def with_people(self, design: Design, rng: np.random.Generator) -> Self:
        """Each new person borrows the parameters of someone in the training data, if there is any."""
        users, (low, high) = self.learned.users, self._typical()
        known, new = list(users.values()), [key for key in design.keys_of_people() if key not in users]
        drawn = {key: known[rng.integers(len(known))] if known else tuple(rng.uniform(low, high)) for key in new}
        return self._with(learned=replace(self.learned, users=users | drawn))

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        """Each person's parameters, and the choice frequencies beside the probabilities at the median parameters."""
        keys = pd.Series(decisions.person_keys)
        profiles = pd.DataFrame({"participant": decisions.participant_names} | self._named(self._places(list(keys))))
        profiles["decisions"] = np.bincount(decisions.participant, minlength=len(keys))
        profiles["log_likelihood"] = keys.map(dict(self.learned.log_likelihoods))
        profiles.loc[~keys.isin(list(self.learned.users)), list(self._axes)] = np.nan
        median = np.array([self.learned.median])
        probabilities = self._at(self._choices(decisions), median.repeat(len(decisions), axis=0))
        tables = {"user_profiles": profiles, "median": pd.DataFrame(self._named(median))}
        return tables | frequency_tables(study, probabilities, self.seed)

    def _named(self, places: Array) -> dict[str, Any]:
        return {
            name: _value(own.points, column) for (name, own), column in zip(self._axes.items(), places.T, strict=True)
        }


def places_of(people: Sequence[str], places: Array, log_likelihoods: Array) -> Places:
    users = frozendict(zip(people, map(tuple, places.tolist()), strict=True))
    each = frozendict(zip(people, log_likelihoods.tolist(), strict=True))
    return Places(users, tuple(np.median(places, axis=0).tolist()), each)


def _place(points: Any, values: Any) -> Array:
    return np.interp(values, points, np.linspace(0, 1, len(points)))


def _value(points: Any, places: Array) -> Array:
    return np.interp(places, np.linspace(0, 1, len(points)), points)


def maximise(score: Callable[[Array], Array], count: int, width: int) -> tuple[Array, Array]:
    """Maximise `count` functions on the unit cube side by side: a coarse grid, then a compass search.

    The values have kinks wherever the best plan changes, so no gradient is used. Ties keep the more central point.
    """
    best, places = np.full(count, -np.inf), np.zeros((count, width))

    def offer(candidates: Array) -> bool:
        found = score(candidates)
        better = found > best + 1e-9
        best[better], places[better] = found[better], candidates[better]
        return bool(better.any())

    grid = itertools.product((np.arange(_STARTS) + 0.5) / _STARTS, repeat=width)
    for point in sorted(grid, key=lambda point: np.abs(np.subtract(point, 0.5)).sum()):
        offer(np.tile(point, (count, 1)))
    for halving in range(1, _HALVINGS + 1):
        moves = np.concatenate((np.eye(width), -np.eye(width))) / _STARTS / 2**halving
        for _ in range(3):
            if not any([offer((places + move).clip(0, 1)) for move in moves]):  # noqa: C419, as every move is tried
                break
    return places, best
