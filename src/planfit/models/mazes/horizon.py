"""Does planning get shallower as the timeout nears?

People plan `horizon` rooms ahead, under the linear cost. In `horizon-changing` it runs in a straight line from one
value at the start to another at the timeout; in `horizon-constant` the two are equal. Between whole numbers of rooms
the values are interpolated. One person's few decisions say little of this, so all share the horizon and the cost
weight, and only the temperature is their own.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
lazy from scipy import stats

from planfit.arrays import Array
from planfit.models.mazes.choice import Choices
from planfit.models.mazes.individual import PerPerson, maximise
from planfit.models.mazes.values import Axis
from planfit.models.rollout import Design
from planfit.studies.decisions import Decisions
from planfit.studies.mazes.maze import Junction
from planfit.studies.study import Study
from planfit.studies.taskset import TaskSet


@dataclass(kw_only=True, eq=False)
class Horizon(PerPerson):
    family: str = "horizon"
    changing: bool = True

    @property
    def profile_columns(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("temperature",)

    @property
    def _axes(self) -> dict[str, Axis]:
        axes = super()._axes
        horizon = axes.pop("horizon")
        return axes | {"horizon_at_start": horizon, "horizon_at_timeout": horizon}

    def _at(self, choices: Choices, places: Array) -> Array:
        decisions = choices.decisions

        def time_used() -> Array:
            table, rows, _ = decisions.tasks.table("time used", _share_of_time_used, decisions.position)
            return table[rows]

        horizon = places[:, 2] + (places[:, 3] - places[:, 2]) * decisions.memo("time used", time_used)
        return super()._at(choices, np.column_stack((places[:, :2], horizon)))

    def _fit(self, decisions: Decisions, train: Array) -> None:
        codes, person = np.unique(decisions.participant, return_inverse=True)
        choices = self._choices(decisions)

        def by_person(temperatures: Array, shared: Array) -> Array:
            places = np.column_stack((temperatures[person], np.tile(shared, (len(person), 1))))
            return np.bincount(person, train * np.log(self._at(choices, places)[decisions.chosen]))

        def improved(temperatures: Array, shared: Array, free: list[int]) -> tuple[Array, Array]:
            """Fit the shared parameters and then the temperatures, keeping only what gains."""
            found, total = maximise(lambda at: by_person(temperatures, at[0, free]).sum()[None], 1, max(free) + 1)
            shared = found[0, free] if total[0] > by_person(temperatures, shared).sum() else shared
            places, each = maximise(lambda at: by_person(at[:, 0], shared), len(codes), 1)
            return np.where(each > by_person(temperatures, shared), places[:, 0], temperatures), shared

        fitted = np.full(len(codes), 0.4), np.full(3, 0.5)
        for _ in range(3):
            fitted = improved(*fitted, free=[0, 1, 1])
        self.learned["constant_log_likelihoods"] = by_person(*fitted)
        for _ in range(2 * self.changing):
            fitted = improved(*fitted, free=[0, 1, 2])
        places, each = np.column_stack((fitted[0], np.tile(fitted[1], (len(codes), 1)))), by_person(*fitted)
        self._keep([decisions.participant_names[code] for code in codes], places, each)

    def made_up(self, tasks: TaskSet) -> Self:
        """Made-up people plan four rooms ahead at first and one at the end, or two and a half throughout."""
        model = super().made_up(tasks)
        model.learned["median"][2:] = (1.0, 0.0) if self.changing else (0.5, 0.5)
        return model

    def populated(self, design: Design, rng: np.random.Generator) -> Self:
        users, shared = super().populated(design, rng).learned["users"], self.learned["median"][1:]
        return self._with({"users": {name: [places[0], *shared] for name, places in users.items()}})

    def tables(self, study: Study) -> dict[str, pd.DataFrame]:
        """Adds the test of a changing horizon against a constant one.

        The likelihood-ratio test trusts the model, and a t-test of people's gains does not. `p` is the larger.
        """
        tables = super().tables(study)
        if self.changing and "log_likelihoods" in self.learned:
            gains = np.array(list(self.learned["log_likelihoods"].values())) - self.learned["constant_log_likelihoods"]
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
