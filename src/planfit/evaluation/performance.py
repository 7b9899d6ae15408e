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

    The study's own columns, such as `condition`, are carried into each table whose rows they are constant in. One with
    the name of a score gets `logged_` in front.

    Attributes:
        study: The study that was scored.
        trials: A row for each trial.
        participants: A row for each participant.

    Columns of trials:
        attempt: Counts a person's trials of one task, from 1. A numeric `attempt` of the study's own takes its place.
        outcome: The study's own. Without one, `solved` or empty.
        solvable: Whether the task has a plan.
        solved: Whether the last step reached the goal, whatever `outcome` says.
        solved_optimally: Solved at the least cost, in the fewest moves for that cost.
        steps, moves, put_backs, rescued: The rows of `steps.csv`, and the moves, put-backs and rescues among them.
        minimum_moves, excess_moves: The moves of an optimal plan, and how many more a solved trial took. A short but
            costly solution makes that negative.
        cost, minimum_cost, excess_cost: The same in cost, where actions have costs.
        first_move_ms: The pause before the first action. In whole moves it ends at a put-back, if that comes first.
        execution_ms: From the first action to the last.
        total_ms: Their sum, without `final_pause_ms`. One missing pause makes any sum that needs it empty.

    Columns of participants:
        trials, tasks, unsolvable: Trials, distinct tasks, and trials of tasks known to have no plan.
        solved, solved_optimally, solved_first_attempt: Counts of trials.
        share_solved: `solved` over `trials` less `unsolvable`.
        tasks_solved: Tasks solved at any attempt.
        gave_up, timed_out, restarted: Counts of outcomes, if the study has any of these.
        moves, put_backs, rescued, cost: Sums over all trials.
        excess_moves, excess_cost: Sums over solved trials. Read them beside `solved`, as giving up lowers them.
        mean_first_move_ms, median_first_move_ms: Over the trials that have that time.
        mean_execution_ms, mean_total_ms: Over the solved trials that have that time.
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

    A score that cannot be known is empty, never 0. `Performance` lists the columns.

    A ball put back on its own peg is no move, nor is one left in the hand. So clicks and whole moves give the same
    counts, and a trial with a put-back can be optimal. In a maze a move is a step to the next cell. Its goal is hidden,
    so the shortest path is no fair standard, and the scores that need it are empty. Elsewhere the minimum comes from
    the state graph or, past its limits, from an optimal planner. It is empty if the planner gives no answer, and for a
    task in which nobody made a step.

    A trial that is only in `trials.csv` counts as unsolved if it timed out or was given up, or if `without_steps` is 1,
    as an import marks it. Otherwise it is taken to have been deleted. A person without any step is scored only if every
    trial of theirs was given up, timed out or restarted.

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
