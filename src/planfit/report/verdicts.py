"""What a report may say of people's profiles. One model is diagnosed, and only what passed becomes a finding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from planfit.errors import PlanfitError
from planfit.evaluation.comparison import Comparison
from planfit.evaluation.diagnosis import LARGEST_CHANGE_OF_LEVEL, WITHHELD, Diagnosis, check_profiles
from planfit.progress import as_shown, note

NOT_CHECKED = "not checked"


@dataclass(frozen=True)
class Verdicts:
    diagnosis: Diagnosis | None
    why_none: str = ""
    """A sentence for the reader, if there are profiles but no diagnosis."""
    skipped: bool = False

    @property
    def model(self) -> str | None:
        return self.diagnosis.model if self.diagnosis else None

    def of(self, model: str, parameter: str) -> str:
        return self._row(model, parameter).get("verdict", NOT_CHECKED)

    def is_withheld(self, model: str, parameter: str) -> bool:
        return self.of(model, parameter) == WITHHELD

    def withheld(self, model: str, table: pd.DataFrame) -> list[str]:
        """Among the table's columns that hold any value."""
        return [column for column in table if self.is_withheld(model, column) and table[column].count()]

    def passed(self, model: str, parameter: str, for_individuals: bool = False) -> bool:
        return bool(self.diagnosis and model == self.model and self.diagnosis.passed(parameter, for_individuals))

    def has_level(self, model: str, parameter: str) -> bool:
        """Whether its size may be stated, and not only differences in it."""
        return (
            self.passed(model, parameter) and self._row(model, parameter)["change_of_level"] <= LARGEST_CHANGE_OF_LEVEL
        )

    def marked(self, model: str, table: pd.DataFrame) -> pd.DataFrame:
        """A table with a row for each parameter, in which the withheld ones say so."""
        named = table["parameter" if "parameter" in table else "acts_on"]
        marks = [f" ({WITHHELD})" * self.is_withheld(model, name) for name in named]
        return table.assign(**{table.columns[0]: table.iloc[:, 0] + marks})

    def _row(self, model: str, parameter: str) -> dict[str, Any]:
        rows = self.diagnosis.parameters.to_dict("records") if self.diagnosis and model == self.model else []
        return next((row for row in rows if row["parameter"] == parameter), {})


def judge(
    comparison: Comparison, model: str | None, wanted: bool | Diagnosis, meanwhile: Callable[[], Any]
) -> Verdicts:
    """`model` is the one whose profiles the report leads with, if any. `meanwhile` is as in `run_parts`."""
    if isinstance(wanted, Diagnosis):
        if wanted.study is not comparison.study or wanted.model != model:
            cure = f"Diagnose `comparison.fitted({model!r})` on the comparison's study" if model else "Leave it out"
            raise PlanfitError(f"This diagnosis is of another study or model than the report's profiles. {cure}.")
        return Verdicts(wanted)
    if model is None:
        return Verdicts(None)
    if not wanted:
        return Verdicts(
            None, "The checks of the profiles were skipped, so no finding rests on a profile.", skipped=True
        )
    profiles, seed = comparison.explanations()[model]["user_profiles"], comparison.settings["seed"]
    try:
        return Verdicts(check_profiles(comparison.study, model, comparison.fitted(model), profiles, seed, meanwhile))
    except Exception as error:  # the checks run a user's own model on data that it has never met
        cause = str(error) if isinstance(error, PlanfitError) else f"{type(error).__name__}: {error}"
        note(failure := f"The profiles of {model} could not be checked, so no finding rests on them. {cause}")
        return Verdicts(None, as_shown(failure))
