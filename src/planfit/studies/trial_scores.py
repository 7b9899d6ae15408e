"""The standard scores of each trial. A score that cannot be known is left empty."""

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.errors import TooLargeError, UnavailableError
from planfit.pddl.task import Task
from planfit.progress import note, track
from planfit.puzzles.registry import view_of
from planfit.studies.folder import FIRST_PUT_BACK, PUT_BACKS
from planfit.studies.study import Study
from planfit.studies.tables import map_distinct
from planfit.studies.trial_table import made_way_for, solved_rows, trial_table
from planfit.values import read_numbers
from planfit.wording import counted

TIMES = ["first_move_ms", "execution_ms", "total_ms"]
AGAINST_THE_BEST = ["solvable", "solved_optimally", "minimum_moves", "excess_moves"]
SCORES = [
    "solvable", "solved", "solved_optimally", "steps", "moves", "minimum_moves", "excess_moves", "put_backs", "rescued",
    "cost", "minimum_cost", "excess_cost", *TIMES,
]  # fmt: skip
_COST_DECIMALS = 9
"""Sums of fractional costs are rounded, so that equal ones compare as equal."""


def trial_scores(study: Study, wanted: list[str] = SCORES) -> tuple[pd.DataFrame, Array]:
    """`trial_table` with the scores, and each step's row in it. Tasks are searched only if a wanted score needs it."""
    table, row = trial_table(study)
    scores = _counts(study, row, len(table))
    scores, table = _with_put_backs(scores, table), table.drop(columns=[PUT_BACKS, FIRST_PUT_BACK], errors="ignore")
    scores["solved"] = solved_rows(study, row, len(table))
    if set(wanted) & {*AGAINST_THE_BEST, "minimum_cost", "excess_cost"}:
        scores = _against_the_best(study, scores, table["task"])
    names = [name for name in SCORES if name in scores]
    table = made_way_for(table, SCORES)
    first = ["participant", "trial", "task", "attempt", "outcome"]
    joined = pd.concat([table[first], scores[names], table.drop(columns=first)], axis=1)
    joined.attrs = table.attrs
    return joined, row


def action_kinds(actions: pd.Series) -> Array:
    """`(pick-up red left1 left2)` gives `pick-up`."""
    return map_distinct(actions, lambda action: action[1:-1].split()[0])


def steps_per_move(study: Study) -> int:
    """2 in a puzzle whose pieces are picked up and put down, and else 1."""
    name = study.replayed.task_names[0]
    return view_of(study.tasks.problems[name], study.tasks.positions.tasks[name]).steps_per_move


def _counts(study: Study, row: Array, trials: int) -> pd.DataFrame:
    actions, kind = study.replayed, action_kinds(study.steps["action"])

    def total(values: Array) -> Array:
        return np.bincount(row, values, trials)

    automatic = (kind == "explore") & (Capability.VICTIMS in study.tasks.offers)
    summed = {"steps": np.ones(len(row)), "moves": ~automatic}
    if steps_per_move(study) == 2:
        put_down, undo = kind == "put-down", actions.is_undo[actions.chosen]
        summed |= {"moves": put_down & ~undo, "put_backs": put_down & undo}
    if Capability.VICTIMS in study.tasks.offers:
        summed |= {"moves": kind == "move", "rescued": kind == "rescue"}
    scores = pd.DataFrame({name: total(values).astype(np.int64) for name, values in summed.items()})
    groundings = {task.grounding for task in study.tasks.positions.tasks.values()}
    if any(set(grounding.costs) - {grounding.cost_scale} for grounding in groundings):
        is_whole = all(grounding.cost_scale == 1 for grounding in groundings)
        scores["cost"] = total(_step_costs(study)).round(_COST_DECIMALS).astype(np.int64 if is_whole else float)
    times = np.where(automatic, np.nan_to_num(actions.time_ms), actions.time_ms)
    made = np.cumsum(~automatic) - ~automatic
    opening = made == made[actions.trial_starts[actions.trial]]
    for name, part in zip(TIMES, (np.where(opening, times, 0), np.where(opening, 0, times), times), strict=True):
        scores[name] = np.where(total(~automatic) > 0, total(part), np.nan)
    # The execution of a one-action trial takes 0 ms, unless the trial was not timed at all.
    scores["execution_ms"] = scores["execution_ms"].mask((total(~opening) == 0) & scores["first_move_ms"].isna())
    return scores


def _with_put_backs(scores: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """In a study of whole moves a put-back is no step, so trials.csv counts them. One may end the first pause."""
    if PUT_BACKS not in table or FIRST_PUT_BACK not in table:
        return scores
    count, early = (read_numbers(table, name, "trials.csv")[0] for name in (PUT_BACKS, FIRST_PUT_BACK))
    first = scores["first_move_ms"].mask((early < scores["first_move_ms"]) | (scores["steps"] == 0), early)
    later = (scores["first_move_ms"] - first).fillna(0)
    put_backs = np.where(np.isfinite(count), count, 0).astype(np.int64)
    return scores.assign(put_backs=put_backs, first_move_ms=first, execution_ms=scores["execution_ms"] + later)


def _step_costs(study: Study) -> Array:
    actions = study.replayed
    taken, first, back = np.unique(actions.option[actions.chosen], return_index=True, return_inverse=True)
    prices = [_prices(study.tasks.positions.tasks[name]) for name in actions.task_names]
    pairs = zip(actions.task[first], taken, strict=True)
    return np.array([prices[task][actions.option_names[option]] for task, option in pairs])[back]


def _prices(task: Task) -> dict[str, float]:
    return dict(zip(task.grounding.actions, map(task.grounding.true_cost, task.grounding.costs), strict=True))


def _against_the_best(study: Study, scores: pd.DataFrame, task: pd.Series) -> pd.DataFrame:
    # In a maze the goal is hidden, so the shortest path is no standard to hold a person to.
    names = [name for name in task.unique() if name in study.tasks.problems and Capability.SEARCH in study.tasks.offers]
    best = _optima(study, names).reindex(task).reset_index(drop=True)
    best["moves"] = np.ceil(best["moves"] / steps_per_move(study))
    solved, known = scores["solved"], best["moves"].notna()
    found = {"solvable": (solved | (best["moves"] < np.inf)).astype("boolean").where(known | solved)}
    optimal = solved
    for name in [name for name in best if name in scores]:
        kind = "Float64" if name == "cost" and scores[name].dtype == float else "Int64"
        found[f"minimum_{name}"] = least = best[name].replace(np.inf, np.nan).astype(kind)
        found[f"excess_{name}"] = (scores[name] - least).round(_COST_DECIMALS).where(solved)
        optimal = optimal & (scores[name] == best[name])
    found["solved_optimally"] = optimal.astype("boolean").where(
        known | (~solved & (Capability.SEARCH in study.tasks.offers))
    )
    return scores.assign(**found)


def _optima(study: Study, names: list[str]) -> pd.DataFrame:
    """The cost and steps of each task's optimal plan: inf if there is none, and NaN if the search is too large."""
    positions = study.tasks.positions
    best: dict[str, tuple[float, float]] = {}
    large = []
    for name in track(names, "Searching"):
        task = positions.tasks[name]
        try:
            found = positions.atlas.distances(task, positions.atlas.packing(task).pack(task.initial)[None])
            cost = task.grounding.true_cost(found.cost[0])
            best[name] = (cost, found.steps[0]) if found.steps[0] >= 0 else (np.inf, np.inf)
        except TooLargeError:
            large.append(name)
    try:
        for name in track(large, "Planning"):
            plan, prices = study.tasks.pddl.oracle.plan(name), _prices(positions.tasks[name])
            best[name] = (sum(prices[action] for action in plan), len(plan)) if plan else (np.inf, np.inf)
    except (UnavailableError, TooLargeError) as error:
        note(
            f"The minimum is left empty for {counted(len(names) - len(best), 'task')}, as the search passes the limits "
            f"(see `max_states` and `max_memory_mb`) and a planner gave no answer: {error}"
        )
    return pd.DataFrame(list(best.values()), list(best), ["cost", "moves"], float).round(_COST_DECIMALS)
