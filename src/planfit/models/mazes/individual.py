"""The papers' maze models: a softmax over planned values, fitted to each person by maximum likelihood."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError
from planfit.models.mazes.base import MazeModel, frequency_tables
from planfit.models.mazes.choice import Choices
from planfit.models.mazes.values import RESCUE_FAMILIES, SEARCH_FAMILIES, Axis, Family
from planfit.models.rollout import Design
from planfit.studies.decisions import Decisions
from planfit.studies.mazes.mazeset import RESCUE, SEARCH
from planfit.studies.mazes.study import MazeDecisions
from planfit.studies.study import Study
from planfit.studies.taskset import TaskSet

# The Maze Search Task's authors bound the temperature so, and have no lapse. Against a clock, people start on
# ways that the model rules out as too late, which only a lapse can explain.
_TEMPERATURE = {
    SEARCH: Axis(tuple(np.geomspace(0.2, 8, 25).tolist()), (0.5, 3.0)),
    RESCUE: Axis(tuple(np.geomspace(0.05, 20, 25).tolist()), (0.2, 1.0)),
}
_LAPSE = {SEARCH: 1e-9, RESCUE: 0.02}
_STARTS = 5
_HALVINGS = 8


@dataclass(kw_only=True, eq=False)
class PerPerson(MazeModel):
    """A parameter is held as a place from 0 to 1 along its axis. A stranger gets the population's medians."""

    family: str

    def __post_init__(self) -> None:
        if self.family not in SEARCH_FAMILIES | RESCUE_FAMILIES:
            raise PlanfitError(f"There is no family of maze models '{self.family}'.")

    @property
    def kinds(self) -> tuple[str, ...]:  # type: ignore[override]
        return (SEARCH if self.family in SEARCH_FAMILIES else RESCUE,)

    @property
    def profile_columns(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self._axes)

    @property
    def _family(self) -> Family:
        return (SEARCH_FAMILIES | RESCUE_FAMILIES)[self.family]

    @property
    def _axes(self) -> dict[str, Axis]:
        return {"temperature": _TEMPERATURE[self.kinds[0]]} | self._family.axes

    def made_up(self, tasks: TaskSet) -> Self:
        """Ready to simulate without data. Each person's parameters are drawn from the typical ranges."""
        middle = np.mean(self._typical(), axis=0).tolist()
        return self._with(
            {
                "domain": tasks.domain.text,
                "kind": tasks.kind,
                "simulated": True,
                "pauses": [],
                "users": {},
                "median": middle,
            }
        )

    def _typical(self) -> Array:
        return np.array(
            [np.interp(a.typical, a.points, np.linspace(0, 1, len(a.points))) for a in self._axes.values()]
        ).T

    def _choices(self, decisions: Decisions) -> Choices:
        assert isinstance(decisions, MazeDecisions)
        return Choices(decisions, self.family, self._family, self.max_depth)

    def _at(self, choices: Choices, places: Array) -> Array:
        """The probabilities when each decision has its own row of places."""
        temperature = np.exp(_value(np.log(self._axes["temperature"].points), places[:, 0]))
        return choices.probabilities(list(places.T[1:]), temperature, _LAPSE[self.kinds[0]])

    def _fit(self, decisions: Decisions, train: Array) -> None:
        codes, person = np.unique(decisions.participant, return_inverse=True)
        choices = self._choices(decisions)

        def by_person(places: Array) -> Array:
            return np.bincount(person, train * np.log(self._at(choices, places[person])[decisions.chosen]))

        self._keep(
            [decisions.participant_names[code] for code in codes], *maximise(by_person, len(codes), len(self._axes))
        )

    def _keep(self, people: list[str], places: Array, log_likelihoods: Array) -> None:
        self.learned |= {
            "users": dict(zip(people, places.tolist(), strict=True)),
            "median": np.median(places, axis=0).tolist(),
            "log_likelihoods": dict(zip(people, log_likelihoods.tolist(), strict=True)),
        }

    def _places(self, names: list[str]) -> Array:
        return np.array([self.learned["users"].get(name, self.learned["median"]) for name in names])

    def _probabilities(self, decisions: Decisions) -> Array:
        return self._at(self._choices(decisions), self._places(decisions.participant_names)[decisions.participant])

    def populated(self, design: Design, rng: np.random.Generator) -> Self:
        """Each new person borrows the parameters of someone in the training data, if there is any."""
        known, (low, high) = list(self.learned["users"].values()), self._typical()
        new = sorted(set(design.trials["participant"].astype(str)) - set(self.learned["users"]))
        drawn = {name: known[rng.integers(len(known))] if known else rng.uniform(low, high).tolist() for name in new}
        return self._with({"users": self.learned["users"] | drawn})

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        """Each person's parameters, and the choice frequencies beside the probabilities at the median parameters."""
        self.check_fitted()
        names, decisions = study.decisions.participant_names, study.decisions
        profiles = pd.DataFrame({"participant": names} | self._named(self._places(names)))
        profiles["decisions"] = np.bincount(decisions.participant, minlength=len(names))
        profiles["log_likelihood"] = profiles["participant"].map(self.learned.get("log_likelihoods", {}))
        profiles.loc[~profiles["participant"].isin(self.learned["users"]), list(self._axes)] = np.nan
        median = np.array([self.learned["median"]])
        probabilities = self._at(self._choices(decisions), median.repeat(len(decisions), axis=0))
        tables = {"user_profiles": profiles, "median": pd.DataFrame(self._named(median))}
        return tables | frequency_tables(study, probabilities, self.seed)

    def _named(self, places: Array) -> dict[str, Any]:
        return {
            name: _value(axis.points, column) for (name, axis), column in zip(self._axes.items(), places.T, strict=True)
        }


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
