"""Does planning get shallower as the timeout nears?

People plan `horizon` rooms ahead, under the linear cost. In `horizon-changing` it runs in a straight line from one
value at the start to another at the timeout; in `horizon-constant` the two are equal. Between whole numbers of rooms
the values are interpolated. One person's few decisions say little of this, so all share the horizon and the cost
weight, and only the temperature is their own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
lazy from scipy import stats

from planfit.arrays import Array, distinct_keys
from planfit.environments.base import Environment
from planfit.environments.mazes.maze import Junction
from planfit.models.base import Tables
from planfit.models.design import Design
from planfit.models.mazes.choice import Choices, mazes_of
from planfit.models.mazes.individual import PerPerson, Places, maximise, places_of
from planfit.models.mazes.values import Axis
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study


@dataclass(kw_only=True, eq=False)
class Horizon(PerPerson):
    family: str = "horizon"
    changing: bool = True

    @property
    def profile_columns(self) -> tuple[str, ...]:
        return ("temperature",)

    @property
    def _axes(self) -> dict[str, Axis]:
        axes = super()._axes
        horizon = axes.pop("horizon")
        return axes | {"horizon_at_start": horizon, "horizon_at_timeout": horizon}

    def describe(self) -> str:
        return (
            "Plans a number of rooms ahead that changes as the time limit nears."
            if self.changing
            else super().describe()
        )

    def _at(self, choices: Choices, places: Array) -> Array:
        decisions = choices.decisions

        def time_used() -> Array:
            table, rows, _ = mazes_of(decisions).table("time used", _share_of_time_used, decisions.position)
            return table[rows]

        horizon = places[:, 2] + (places[:, 3] - places[:, 2]) * decisions.memo("time used", time_used)
        return super()._at(choices, np.column_stack((places[:, :2], horizon)))

    def _learn(self, decisions: Decisions, train: Array) -> Places:
        people, person = distinct_keys(decisions.person_keys, decisions.participant)
        choices = self._choices(decisions)

        def by_person(temperatures: Array, shared: Array) -> Array:
            places = np.column_stack((temperatures[person], np.tile(shared, (len(person), 1))))
            return np.bincount(person, train * np.log(self._at(choices, places)[decisions.chosen]))

        def improved(temperatures: Array, shared: Array, free: list[int]) -> tuple[Array, Array]:
            """Fit the shared parameters and then the temperatures, keeping only what gains."""
            found, total = maximise(lambda at: by_person(temperatures, at[0, free]).sum()[None], 1, max(free) + 1)
            shared = found[0, free] if total[0] > by_person(temperatures, shared).sum() else shared
            places, each = maximise(lambda at: by_person(at[:, 0], shared), len(people), 1)
            return np.where(each > by_person(temperatures, shared), places[:, 0], temperatures), shared

        fitted = np.full(len(people), 0.4), np.full(3, 0.5)
        for _ in range(3):
            fitted = improved(*fitted, free=[0, 1, 1])
        constant = tuple(by_person(*fitted).tolist())
        for _ in range(2 * self.changing):
            fitted = improved(*fitted, free=[0, 1, 2])
        places, each = np.column_stack((fitted[0], np.tile(fitted[1], (len(people), 1)))), by_person(*fitted)
        return replace(places_of(people, places, each), constant_log_likelihoods=constant)

    def made_up(self, tasks: Environment) -> Self:
        """Made-up people plan four rooms ahead at first and one at the end, or two and a half throughout."""
        model = super().made_up(tasks)
        median = (*model.learned.median[:2], *((1.0, 0.0) if self.changing else (0.5, 0.5)))
        return model._with(learned=replace(model.learned, median=median))

    def with_people(self, design: Design, rng: np.random.Generator) -> Self:
        users, shared = super().with_people(design, rng).learned.users, self.learned.median[1:]
        users = frozendict({key: (places[0], *shared) for key, places in users.items()})
        return self._with(learned=replace(self.learned, users=users))

    def _tables(self, study: Study, decisions: Decisions) -> Tables:
        """Adds the test of a changing horizon against a constant one.

        The likelihood-ratio test trusts the model, and a t-test of people's gains does not. `p` is the larger.
        """
        tables = super()._tables(study, decisions)
        if self.changing and self.learned.log_likelihoods:
            gains = np.subtract(list(self.learned.log_likelihoods.values()), self.learned.constant_log_likelihoods)
            chi_squared = max(2 * gains.sum(), 0)
            p = stats.chi2.sf(chi_squared, 1)
            over_people = stats.ttest_1samp(gains, 0, alternative="greater").pvalue if np.ptp(gains) > 0 else 1.0
            horizons = tables["median"][["horizon_at_start", "horizon_at_timeout"]]
            tables["test"] = horizons.assign(
                chi_squared=chi_squared, p_likelihood_ratio=p, p_over_people=over_people, p=max(p, over_people)
            )
        return tables


def _share_of_time_used(junction: Junction) -> Array:
    return np.array([min(junction.moment.clock * junction.maze.rules.step_time / (junction.maze.time_limit or 1), 1.0)])
