"""The findings that rest on people's profiles, and so on the checks of those."""

from collections.abc import Iterator, Mapping

import pandas as pd

from planfit.evaluation.comparison import Comparison
from planfit.report.cells import percent, significant
from planfit.report.folder import Tables
from planfit.report.verdicts import Verdicts
from planfit.studies.trial_scores import steps_per_move
from planfit.wording import counted, listed

_QUARTILES = [0.25, 0.5, 0.75]


def profile_findings(comparison: Comparison, explained: Mapping[str, Tables], verdicts: Verdicts) -> list[str]:
    if (model := verdicts.model) is None or comparison.loses_to_chance(model):
        return []
    found = explained[model]
    parts = [
        _ability(model, found["user_profiles"], verdicts),
        _depth(comparison, model, found["user_profiles"], verdicts),
    ]
    if "contrasts" in found:
        passed = found["contrasts"][[verdicts.passed(model, name) for name in found["contrasts"]["parameter"]]]
        terms = passed.dropna(subset="p").groupby("contrast", sort=False)
        parts += [
            _contrast(model, str(term), rows, term in comparison.study.decisions.covariates) for term, rows in terms
        ]
    return [" ".join(part) for part in parts]


def _ability(model: str, profiles: pd.DataFrame, verdicts: Verdicts) -> Iterator[str]:
    if verdicts.has_level(model, "ability"):
        low, middle, high = map(percent, profiles["ability"].quantile(_QUARTILES))
        yield (
            f"By {model}, the median participant's ability was {middle}: the share of the solvable tasks that they "
            "would solve in the fewest steps."
        )
        if verdicts.passed(model, "ability", for_individuals=True):
            yield f"The middle half lay between {low} and {high}."


def _depth(comparison: Comparison, model: str, profiles: pd.DataFrame, verdicts: Verdicts) -> Iterator[str]:
    if not verdicts.has_level(model, "depth") or (depth := comparison.fitted(model).measures["depth"]).unit != "Steps":
        return
    low, middle, high = profiles["depth"].quantile(_QUARTILES)
    moves = f", or {middle / 2:.1f} moves, as a move is two steps" * (steps_per_move(comparison.study) == 2)
    yield f"As {model} reads them, the median participant planned {middle:.1f} steps ahead{moves}."
    if verdicts.passed(model, "depth", for_individuals=True):
        yield f"The middle half lay between {low:.1f} and {high:.1f} steps."
    if depth.meaning:
        yield f"This depth is {depth.meaning}."
    if unknown := int(profiles["depth"].isna().sum()):
        yield f"That leaves out {counted(unknown, 'participant')} whose depth the data cannot tell."


def _contrast(model: str, term: str, rows: pd.DataFrame, is_number: bool) -> Iterator[str]:
    clear = rows["p"] < 0.05
    yield f"By {model}, for {'each unit of ' * is_number}“{term}”,"
    if clear.any():
        yield f"{listed(map(_change, rows[clear].to_dict('records')))}."
    if not clear.all():
        yield f"{'No' if clear.any() else 'no'} difference was clear in {listed(rows.loc[~clear, 'parameter'])}."
    if len(rows) > 1 and clear.any():
        yield f"These {len(rows)} tests are not corrected for their number."


def _change(row: Mapping) -> str:
    estimate, low, high = (significant(row[key]) for key in ("estimate", "low", "high"))
    size = {
        "ratio": f"a factor of {estimate}",
        "odds ratio": f"a factor of {estimate} in the odds",
        "share of tasks": f"{estimate} of the tasks",
        "weight": estimate,
    }.get(row["unit"], f"{estimate} {row['unit']}")
    p = "p < 0.001" if row["p"] < 0.001 else f"p = {row['p']:.3f}"
    return f"{row['parameter']} differed by {size} (95% interval {low} to {high}, {p})"
