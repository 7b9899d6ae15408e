"""One row per decision, and the models' scores in groups of decisions."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.environments.base import Capability
from planfit.errors import PlanfitError, TooLargeError, UnavailableError, did_you_mean
from planfit.evaluation import statistics
from planfit.evaluation.comparison import Comparison
from planfit.evaluation.scores import MEASURES
from planfit.models.base import check_study
from planfit.progress import note
from planfit.studies.study import Study
from planfit.studies.trial_scores import SCORES, action_kinds, trial_scores
from planfit.studies.trial_table import made_way_for, trial_table
from planfit.wording import column_name

MAX_GROUPS = 5_000

_SEARCHED = {"distance": "Int64", "dead_end": "boolean", "optimal": "boolean"}
_FACTS = ["option", "kind", "options", "undo", *_SEARCHED]


def decision_table(source: Study | Comparison) -> pd.DataFrame:
    """The study's own columns and the facts of each decision, in the order of `study.choices`.

    For a comparison, `p_NAME` is that model's probability of the chosen option, as a mean over the `times_held_out`.

    Args:
        source: A study, or a comparison on one.

    Returns:
        A row for each decision.

    Columns:
        option, kind, options: The option chosen, its first word, and how many were legal.
        undo: Whether it returned to the state of the step before. Empty in a maze, as are the next three.
        dead_end: Whether no plan exists from there. Empty, with a note, if the tasks are too large to search.
        distance: The steps of an optimal plan from the state before the action, if there is one.
        optimal: Whether the action begins such a plan.
        times_held_out: 1 under folds, any number under `repeats`, and 0 past `steps`.
    """
    if not isinstance(source, Comparison):
        return _described(check_study(source), _FACTS, None)
    table = _described(source.study, _FACTS, source.settings.get("planner"))
    times = np.bincount(source.held_out, minlength=len(table))
    predicted = {"times_held_out": times} | {
        f"p_{name}": np.bincount(source.held_out, np.exp(scores.log_likelihood), len(table))
        / np.where(times, times, np.nan)
        for name, scores in source.scores.items()
    }
    return made_way_for(table, predicted).assign(**predicted)


def scores_by(comparison: Comparison, columns: str | Sequence[str]) -> pd.DataFrame:
    """Each model's held-out scores for each value of the columns, with 95% intervals over the group's participants.

    There may be 5,000 groups, and a group of one person has no interval. A decision that was held out twice counts
    twice, as in the overall scores. Any score of a trial serves as a column too.

    Args:
        comparison: From `compare`.
        columns: Columns of `decision_table`, as a list or with commas between.

    Returns:
        A row for each group and model.
    """
    labels, group = group_decisions(comparison.study, columns, comparison.settings.get("planner"))
    names = list(comparison.models["name"])
    held_out = comparison.held_out
    values = {(measure, name): getattr(comparison.scores[name], measure) for measure in MEASURES for name in names}
    person = comparison.study.decisions.participant_rank[comparison.study.decisions.participant[held_out]]
    people = len(comparison.study.decisions.participant_names)
    cells, cell = np.unique(group[held_out] * people + person, return_inverse=True)
    totals, counts = np.column_stack([np.bincount(cell, column) for column in values.values()]), np.bincount(cell)
    present, first, sizes = np.unique(cells // people, return_index=True, return_counts=True)
    bounds = np.full((len(present), 2, len(values)), np.nan)
    for number in np.flatnonzero(sizes > 1).tolist():
        own = slice(first[number], first[number] + sizes[number])
        bounds[number] = statistics.interval(
            statistics.bootstrap_means(totals[own], counts[own], comparison.settings["seed"])
        )
    decisions = np.add.reduceat(counts, first)
    means = np.add.reduceat(totals, first) / decisions[:, None]
    found = {"decisions": decisions.repeat(len(names)), "participants": sizes.repeat(len(names))}
    for number, measure in enumerate(MEASURES):
        for ending, part in (("", means), ("_low", bounds[:, 0]), ("_high", bounds[:, 1])):
            found[measure + ending] = np.split(part, len(MEASURES), axis=1)[number].ravel()
    labels = made_way_for(labels, ["name", *found]).iloc[present.repeat(len(names))].reset_index(drop=True)
    return labels.assign(name=names * len(present), **found)


def group_decisions(
    study: Study, columns: str | Sequence[str], planner: str | None = None
) -> tuple[pd.DataFrame, Array]:
    """Group a study's decisions by the values of some columns.

    Args:
        study: The data.
        columns: Columns of `decision_table`, as a list or with commas between.
        planner: Where optimal actions come from, if a column needs them; by default the state graph.

    Returns:
        The columns' distinct rows in order, and the index of each decision's row, with the shape (decisions,).
    """
    asked = columns.split(",") if isinstance(columns, str) else columns
    table = _described(study, {column_name(name) for name in asked}, planner)
    names = list(dict.fromkeys(name if name in table else column_name(name) for name in asked if name.strip()))
    if not names:
        raise PlanfitError("`columns` is empty. Give a column, such as distance, kind or step.")
    for name in names:
        if name not in table:
            cure = (
                did_you_mean(name, {*table, *SCORES} - {name})
                or f" There are: {', '.join(table)}, and the trials' scores."
            )
            raise PlanfitError(f"Cannot group by '{name}', which is no column of this study's decisions.{cure}")
        if table[name].isna().all():
            raise PlanfitError(
                f"Cannot group by '{name}', which is empty throughout this study. Choose another column."
            )
    group = table.groupby(names, dropna=False, sort=False).ngroup().to_numpy()
    if group.max() >= MAX_GROUPS:
        raise TooLargeError(
            f"Grouping by {', '.join(names)} makes {group.max() + 1:,} groups, past the limit of {MAX_GROUPS:,}. "
            "Use fewer columns, or add a column of bands to steps.csv."
        )
    labels = table[names].iloc[np.unique(group, return_index=True)[1]].reset_index(drop=True)
    labels = labels.sort_values(names, key=_in_natural_order)
    return labels, np.argsort(labels.index)[group]


def _in_natural_order(cells: pd.Series) -> pd.Series:
    """A study's own columns are text, in which 10 would come before 9."""
    numbers = pd.to_numeric(cells, errors="coerce")
    return numbers if (numbers.notna() | cells.isna() | cells.astype(object).isin([""])).all() else cells.astype(str)


def _described(study: Study, wanted: Collection[str], planner: str | None) -> pd.DataFrame:
    """Only the wanted facts and scores that take a search are filled in."""
    decisions, choices = study.decisions, study.choices
    scores = [name for name in wanted if name.removeprefix("logged_") in SCORES]
    trials, row = trial_scores(study, scores) if scores else trial_table(study)
    own = study.steps.iloc[study.decision_rows].reset_index(drop=True).assign(time_ms=decisions.time_ms)
    own = made_way_for(own, SCORES) if scores else own
    of_trials = trials[[name for name in trials if name not in own]].iloc[row[study.decision_rows]]
    own = made_way_for(own.join(of_trials.reset_index(drop=True)), _FACTS)
    empty = pd.Series(pd.NA, own.index)
    facts = {
        "option": choices["option"],
        "kind": action_kinds(choices["option"]),
        "options": decisions.option_count,
        "undo": decisions.is_undo[decisions.chosen]
        if Capability.SEARCH in study.tasks.offers
        else empty.astype("boolean"),
    } | {name: empty.astype(dtype) for name, dtype in _SEARCHED.items()}
    if Capability.SEARCH in study.tasks.offers and _SEARCHED.keys() & set(wanted):
        facts |= _to_the_goal(study, planner)
    return own.assign(**facts)


def _to_the_goal(study: Study, planner: str | None) -> dict[str, pd.Series]:
    decisions = study.decisions
    try:
        optimal, steps = decisions.optimal(planner)
    except (UnavailableError, TooLargeError) as error:
        note(f"The decision table leaves distance, dead_end and optimal empty: {error}")
        return {}
    dead = np.isinf(steps)
    solved = study.tasks.positions.is_goal(decisions.position)  # someone who plays on from the goal had no step to make
    return {
        "distance": pd.Series(np.where(solved, 0, steps)).mask(dead & ~solved).astype("Int64"),
        "dead_end": pd.Series(dead & ~solved, dtype="boolean"),
        "optimal": pd.Series(optimal[decisions.chosen] & ~solved, dtype="boolean").mask(dead & ~solved),
    }
