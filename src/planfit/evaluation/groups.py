"""Contrasts between groups, conditions and visits, and correlations with outside scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.inference.covariates import choose_terms
from planfit.models.base import check_study
from planfit.models.contrasts import Contrasts, is_constant
from planfit.models.pooled import PooledModel
from planfit.progress import note
from planfit.studies.covariates import read_covariate
from planfit.studies.study import Study
from planfit.studies.tables import read_table
from planfit.wording import column_name, counted, first_few

type People = pd.DataFrame | PathLike


def contrast(
    model: Any, study: Study, by: str | Sequence[str], *, people: People | None = None, same_people: bool = False
) -> pd.DataFrame:
    """How people's parameters differ between groups, conditions or visits, with people as the unit.

    Each person's likelihood is taken to be quadratic round the fit, which undoes shrinkage. A random-effects regression
    then gives the effect, with errors clustered by person and Satterthwaite's degrees of freedom. For people who are
    measured exactly, this is Welch's t. A column in which only tasks differ is tested over tasks instead. A term that
    the design confounds, with another or with one person or task, gets a message instead of a number. In a fit's own
    table of contrasts, a covariate that changes within trials gets the estimator's interval.

    Of the replanner's measures, `ability` is compared as a share of tasks, `depth` in steps, `noise` as a ratio,
    `hazard` as an odds ratio, `pause` in seconds of the median action, and `thinking` in seconds of the median first
    pause.

    Args:
        model: A pooled model that was fitted to the study. If it lacks a column that varies within people, it is fitted
            again with it.
        study: The data.
        by: Columns of the study or of `people`, each constant within a trial. Several are adjusted for each other.
        people: A table, or its CSV file, with the column `participant` and one row for each.
        same_people: As in `Model.predict`.

    Returns:
        A row for each parameter and term: the `estimate` in its `unit`, with a 95% interval, `t`, `df` and `p`. For
        a numeric column it is the effect of one unit. A `message` says why a row is empty.
    """
    decisions = _checked(model).recognised(study, same_people)
    table, columns = None if people is None else _people_table(people, study), {}
    for name in _names(by):
        if table is not None and name in table:
            columns[name] = _of_participants(table, name)[decisions.participant]
        else:
            columns[name] = study.covariate(name)[study.decision_rows]
        if not is_constant(columns[name], decisions.trial):
            raise PlanfitError(f"'{name}' changes within trials. Fit the model with it among `covariates` instead.")
    # The model's own covariates stay in, or their effects would be taken for differences between people.
    own = {name: values for name, values in decisions.covariates.items() if name in model.covariates}
    own = {name: values for name, values in own.items() if is_constant(values, decisions.trial)}
    terms = choose_terms(replace(decisions, covariates=own | columns), np.ones(len(decisions), bool))
    if not (wanted := [term.label for term in terms if term.column in columns]):
        raise PlanfitError(f"'{next(iter(columns))}' has nothing to contrast. Choose a column that varies.")
    model = _checked(model)
    # People's own effects have absorbed any difference between them, but one within them needs a fit that has it.
    if any(name not in own and not is_constant(values, decisions.participant) for name, values in columns.items()):
        model, decisions = model.fitted_with(study, own | columns)
    found = _contrasts(model, decisions).contrasts(terms, columns)
    return _labelled(found[found["contrast"].isin(wanted)].reset_index(drop=True), study)


def correlate(
    model: Any,
    study: Study,
    people: People,
    scores: str | Sequence[str] | None = None,
    *,
    seed: int = 0,
    same_people: bool = False,
) -> pd.DataFrame:
    """How people's parameters correlate with outside scores, allowing for the uncertainty of their profiles.

    It is a Bayesian errors-in-variables regression with a flat prior on the correlation. So an unreliable profile
    widens the interval instead of shrinking the estimate. The score itself counts as exact.

    Args:
        model: A pooled model that was fitted to the study.
        study: The data.
        people: A table, or its CSV file, with the column `participant` and one row for each.
        scores: Its columns to use; by default all that are numbers.
        seed: Of the posterior draws.
        same_people: As in `Model.predict`.

    Returns:
        A row for each score and parameter. `r` is the correlation with people's true values on the free scale, with a
        95% interval and `p`. `r_of_estimates` is that with their estimates, which noise makes smaller.
    """
    decisions, table = _checked(model).recognised(study, same_people), _people_table(people, study)
    names = [name for name in table if name != "participant"] if scores is None else _names(scores)
    for name in names:
        if name not in table:
            raise PlanfitError(f"The table of people has no column '{name}'.{did_you_mean(name, table.columns)}")
    values = {name: _of_participants(table, name) for name in names}
    numbers = {name: own for name, own in values.items() if own.dtype != object}
    if text := [name for name in values if name not in numbers]:
        if scores is not None or not numbers:
            raise PlanfitError(f"'{text[0]}' holds text, so it has no correlation. Contrast its groups instead.")
        note(f"Left out {first_few(text)}, which holds text.")
    return _labelled(_contrasts(model, decisions).correlations(numbers, seed), study)


def _checked(model: Any) -> PooledModel[Any]:
    model = getattr(model, "replanner", model)
    if not (isinstance(model, PooledModel) and model.profile_columns):
        raise PlanfitError(
            f"{getattr(model, 'title', type(model).__name__)} does not know how uncertain its profiles are. Use "
            "replanner, navigator, a theory, or a model's -pooled form."
        )
    return model


def _contrasts(model: Any, decisions: Any) -> Contrasts:
    model = _checked(model)
    return Contrasts(model, likelihood := model.likelihood(decisions), model.run(likelihood))


def _names(columns: str | Sequence[str]) -> list[str]:
    names = [
        column_name(name) for name in (columns.split(",") if isinstance(columns, str) else columns) if name.strip()
    ]
    if not names:
        raise PlanfitError("No column is named. Give one, such as group.")
    return names


def _labelled(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    return table.assign(simulated=True) if study.simulated else table


def _people_table(people: People, study: Study) -> pd.DataFrame:
    """A row for each of the study's participants, in their order."""
    table = (
        people.rename(columns=lambda name: column_name(str(name)))
        if isinstance(people, pd.DataFrame)
        else read_table(people, ["participant"])
    )
    if "participant" not in table:
        raise PlanfitError("The table of people lacks the column participant. Add it, with the study's ids.")
    attrs, ids = table.attrs, check_study(study).decisions.participant_names
    table = table.assign(participant=table["participant"].astype(str)).drop_duplicates()
    for name in table["participant"][table["participant"].duplicated()]:
        raise PlanfitError(f"The table of people has different rows for participant '{name}'. Keep one.")
    if missing := [name for name in ids if name not in set(table["participant"])]:
        cause = f"The table of people lacks {counted(len(missing), 'participant')}: {first_few(missing)}."
        if 2 * len(missing) > len(ids):
            raise PlanfitError(f"{cause} Write the ids as the study does; a spreadsheet may have turned 007 into 7.")
        note(f"{cause} They have no value there.")
    table = table.set_index("participant").reindex(ids).rename_axis("participant").reset_index()
    table.attrs = attrs
    return table


def _of_participants(table: pd.DataFrame, name: str) -> Array:
    return read_covariate(table, name, "The table of people")
