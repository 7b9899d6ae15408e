"""The standard scores of a study, for each trial and for each person."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.display import Displayed, View
from planfit.errors import PlanfitError
from planfit.evaluation.decision_table import decision_table
from planfit.files import PathLike, records
from planfit.models.base import check_study
from planfit.progress import note
from planfit.studies.results import save_tables
from planfit.studies.study import Study
from planfit.studies.trial_scores import SCORES, trial_scores
from planfit.studies.trial_table import ENDS_UNSOLVED, constant_within, made_way_for
from planfit.wording import counted

_OF_A_TRIAL = ["participant", "trial", "task", "attempt", "outcome", "final_pause_ms", *SCORES]


@dataclass(frozen=True, eq=False, repr=False)
class Performance(Displayed):
    """The standard scores that `score_study` gives.

    Attributes:
        study: The study that was scored.
        trials: A row for each trial.
        participants: A row for each participant.
    """

    study: Study
    trials: pd.DataFrame
    participants: pd.DataFrame

    def view(self) -> View:
        facts = {"participants": len(self.participants), "trials": len(self.trials)}
        return View(self.study.title, facts, {"Participants": self.participants})

    def summary(self) -> dict[str, Any]:
        """All that the command prints as JSON."""
        return {
            "participants": records(self.participants),
            "trials": records(self.trials),
            "simulated": self.study.simulated,
            "study": self.study.summary(),
        }

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write the tables of participants, trials, decisions and exclusions.

        Args:
            folder: The folder to write.
            overwrite: Replace files that exist.
        """
        if (Path(folder) / "steps.csv").exists():
            raise PlanfitError(f"{folder} is a study, whose trials.csv the scores would replace. Choose another.")
        tables = {"participants": self.participants, "trials": self.trials, "exclusions": self.study.exclusions}
        save_tables(tables | {"decisions": decision_table(self.study)}, folder, overwrite, self.study.simulated)


def score_study(study: Study) -> Performance:
    """Solved, solved optimally, moves and times. In a tower a move takes a ball to another peg; else it is a step.

    Args:
        study: The data.

    Returns:
        The scores of each trial and each participant.
    """
    trials, _ = trial_scores(check_study(study))
    if stepless := int((trials["steps"] == 0).sum()):
        note(
            f"trials.csv has {counted(stepless, 'trial')} that ended without a step. Such trials count as "
            'unsolved; `exclude` "steps = 0" leaves them out.'
        )
    if odd := int(trials["outcome"].isin(ENDS_UNSOLVED).where(trials["solved"], trials["outcome"] == "solved").sum()):
        note(f"In {counted(odd, 'trial')} the outcome in trials.csv disagrees with the steps, which `solved` follows.")
    return Performance(study, trials, _by_participant(trials))


def _by_participant(trials: pd.DataFrame) -> pd.DataFrame:
    person, solved = trials["participant"], trials["solved"]

    def total(values: pd.Series, among: pd.Series | None = None) -> pd.Series:
        """Empty if any part of it is unknown."""
        kind = "Float64" if values.dtype.kind == "f" and values.name == "cost" else "Int64"
        parts = values.astype(kind) if among is None else values.where(among, 0)
        return parts.groupby(person).sum().mask(parts.isna().groupby(person).any())

    people, when_solved = trials.groupby("participant"), trials.where(solved).groupby(person)
    possible = total(trials["solvable"].fillna(True))
    scores = {
        "trials": people.size(),
        "tasks": total(~trials.duplicated(["participant", "task"]) | (trials["task"] == "")),
        "unsolvable": people.size() - possible,
        "solved": total(solved),
        "share_solved": (total(solved) / possible.where(possible > 0)).astype(float),
        "tasks_solved": when_solved["task"].nunique(),
        "solved_first_attempt": total(solved & (trials["attempt"] == 1)),
        "solved_optimally": total(trials["solved_optimally"]),
    }
    if trials["outcome"].isin(ENDS_UNSOLVED).any():
        scores |= {end.replace("-", "_"): total(trials["outcome"] == end) for end in ENDS_UNSOLVED}
    scores |= {name: total(trials[name]) for name in ("moves", "put_backs", "rescued", "cost") if name in trials}
    for name in ("excess_moves", "excess_cost"):
        if name in trials:
            scores[name] = total(trials[name], solved).where(scores["solved"] > 0)
    scores |= {
        "mean_first_move_ms": people["first_move_ms"].mean(),
        "median_first_move_ms": people["first_move_ms"].median(),
        "mean_execution_ms": when_solved["execution_ms"].mean(),
        "mean_total_ms": when_solved["total_ms"].mean(),
    }
    own = trials.drop(columns=_OF_A_TRIAL, errors="ignore")
    carried = own[constant_within(own, pd.factorize(person)[0])].groupby(person).first()
    return pd.DataFrame(scores).join(made_way_for(carried, scores)).reset_index()
