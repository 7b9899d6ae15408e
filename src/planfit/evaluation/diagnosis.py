"""Can a model's profiles of these people be trusted? Each check fits it again in another way, and compares."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from planfit.display import Displayed, View
from planfit.errors import PlanfitError, TooLargeError
from planfit.evaluation.folds import spreading_for
from planfit.evaluation.peeking import check_does_not_peek
from planfit.evaluation.realism import realism_curves, realism_table
from planfit.files import records
from planfit.inference.parameters import Real
from planfit.models.base import Model, check_study
from planfit.models.design import Design
from planfit.models.guidance import LooksAhead
from planfit.models.pooled import PooledModel, sample_of_people
from planfit.models.registry import is_built_in, named_models, suited_models, unused_settings
from planfit.planners.oracle import NO_PLANNER
from planfit.progress import collecting_notes, note
from planfit.running.parts import run_parts
from planfit.running.settings import running
from planfit.studies.study import Study

RELIABLE, GROUPS_ONLY, WITHHELD = "reliable", "groups only", "withheld"

LEAST_RELIABILITY = 0.7
LEAST_BETWEEN_STARTS = 0.95
LEAST_BETWEEN_HEURISTICS = 0.8
COVERAGE = (0.85, 0.95)
LARGEST_CHANGE_OF_LEVEL = 0.15

_FEWEST_PEOPLE = 5
_SIMULATED_DECISIONS = 50_000
_SIMULATED_PEOPLE = 100
"""A small study is simulated several times over, until it has about that many people or decisions."""
_MOST_STEPS = 300
_COST_OF_A_CHECK = 3
"""In quick fits."""


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Displayed):
    """What `diagnose` finds."""

    study: Study
    model: str
    parameters: pd.DataFrame
    """A row for each measure of a person, with the result of each check, a `verdict` and its `reason`."""
    realism: pd.DataFrame
    """Statistics of the real people beside those of people simulated from the fit."""
    curves: pd.DataFrame
    """The points of the plots of those checks."""

    def passed(self, parameter: str, for_individuals: bool = False) -> bool:
        """Whether a parameter may be stated as a finding: about groups, or about single people too."""
        verdicts = set(self.parameters.loc[self.parameters["parameter"] == parameter, "verdict"])
        return bool(verdicts & ({RELIABLE} if for_individuals else {RELIABLE, GROUPS_ONLY}))

    def summary(self) -> dict[str, Any]:
        """All that the command prints as JSON."""
        tables = {"parameters": records(self.parameters), "realism": records(self.realism)}
        return {"model": self.model, "simulated": self.study.simulated} | tables

    def view(self) -> View:
        facts = {"model": self.model} | self.parameters["verdict"].value_counts().to_dict()
        return View(self.study.title, facts, {"Parameters": self.parameters, "Real and SIMULATED": self.realism})


def diagnose(
    study: Study,
    model: Any = None,
    *,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: bool = True,
    **settings: Any,
) -> Diagnosis:
    """Check a model's profiles of a study's people, and give each parameter a verdict.

    It takes five more fits. Besides the checks that decide the verdict, `halves_agree` is the share of real people
    whose two halves agree within their intervals, which should be 90% or more, and `change_of_level` is how far the
    median moves with the start or the heuristic. With 100 simulated people, sound intervals miss the bounds on coverage
    one time in 16. A simulated statistic is `close` within a quarter of the real one, and a share within five points.

    Args:
        study: The data.
        model: A name, an unfitted object, or a model that is fitted to this study. By default `replanner`, or in mazes
            `navigator`.
        seed: Of the other starts and of the simulation.
        workers, scheduler, resume, settings: As in `compare`.

    Returns:
        The verdict on each parameter, and people simulated from the fit beside the real ones.
    """
    wanted = suited_models(check_study(study).tasks, ("replanner", "navigator")) if model is None else [model]
    ((name, made),) = named_models(wanted, settings | {"seed": seed}).items()
    _check_has_profiles(name, made)
    for setting in unused_settings([made], settings):
        raise PlanfitError(f"{name} does not use `{setting}`. Leave it out.")
    with running(workers, scheduler, resume):
        if made.result is None:
            if not is_built_in(made):
                check_does_not_peek(name, made, study)
            made = copy.deepcopy(made).fit(study)
        return check_profiles(study, name, made, made.user_profiles(study), seed)


def _check_has_profiles(name: str, model: Any) -> None:
    if not (isinstance(model, Model) and model.profile_columns and getattr(model, "users", True)):
        raise PlanfitError(f"{name} has no profiles of people to check. Use replanner, navigator, proact or a theory.")


def check_profiles(
    study: Study,
    name: str,
    model: Model[Any],
    profiles: pd.DataFrame,
    seed: int,
    meanwhile: Callable[[], Any] = lambda: None,
) -> Diagnosis:
    """`diagnose` for a fitted model and its `user_profiles`. `meanwhile` is as in `run_parts`."""
    _check_has_profiles(name, model)
    # The simulation comes first, as it gains most from the state graphs that this process holds. Then the longest.
    parts = ["simulation", "other heuristic", "other starts", "first half", "second half"]
    checks, spreading = _Checks(study, model, seed), spreading_for(study, [model] * len(parts) * _COST_OF_A_CHECK)
    results = run_parts(
        "Checking", _Checks.run, checks, parts, checks.identity, spreading=spreading, meanwhile=meanwhile
    )
    found = dict(zip(parts, results, strict=True))
    truth, recovered, realism, curves = found["simulation"]
    rows = [
        _judged(
            {"parameter": measure, "participants": int(profiles[measure].count()), "median": profiles[measure].median()}
            | _between_halves(parameter, measure, found["first half"], found["second half"])
            | {"between_starts": _correlation(parameter, measure, profiles, found["other starts"])}
            | {"between_heuristics": _correlation(parameter, measure, profiles, found["other heuristic"])}
            | _change_of_level(parameter, measure, profiles, [found["other starts"], found["other heuristic"]])
            | _recovery(parameter, measure, truth, recovered),
            model,
        )
        for measure, parameter in model.measures.items()
        if measure in profiles
    ]
    return Diagnosis(study, name, pd.DataFrame(rows), realism, curves)


@dataclass
class _Checks:
    study: Study
    model: Model[Any]
    seed: int

    def identity(self) -> list[Any]:
        return [self.study.identity(), self._unfitted(), self.seed]

    def run(self, part: str) -> Any:
        with collecting_notes():  # they would be taken for notes on the user's own fit
            if part == "simulation":
                return self._simulate()
            if part.endswith("half"):
                return self._of_half(part == "second half")
            changed = self._other_starts() if part == "other starts" else self._other_heuristic()
            try:
                return changed and changed.fit(self.study).user_profiles(self.study)
            except TooLargeError as error:
                failure = f"The check with {part} was left out: {error}"
        note(failure)
        return None

    def _unfitted(self) -> Any:
        other = copy.copy(self.model)
        other.result = None
        return other

    def _refitted(self, study: Study, keep_spreads: bool) -> pd.DataFrame:
        if isinstance(self.model, PooledModel):
            return self.model.fitted_afresh(study, keep_spreads).user_profiles(study)
        return self._unfitted().fit(study).user_profiles(study)

    def _of_half(self, second: bool) -> pd.DataFrame | None:
        """Each person's tasks go to the two halves in turn, so that their retries of one stay together."""
        study = self.study
        first_met = study.steps.groupby(["participant", "task"])["trial"].transform("min")
        in_half = first_met.groupby(study.steps["participant"]).rank(method="dense") % 2 != second
        has_decisions = in_half.iloc[study.decision_rows].any()
        return self._refitted(study.with_steps(study.steps[in_half]), keep_spreads=True) if has_decisions else None

    def _other_starts(self) -> Any:
        if not isinstance(self.model, PooledModel):
            return None
        other = self._unfitted()
        other.start = self.model.start + self.seed + 1
        return other

    def _other_heuristic(self) -> Any:
        if not isinstance(self.model, LooksAhead):
            return None
        other = self._unfitted()
        other.heuristic = "unmet-goals" if "h-ff" in self.model.method() else "h-ff"
        return other

    def _simulate(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """New people play the real design. Gives their true and recovered profiles, and how they behaved."""
        study, model, rng = self.study, self.model, np.random.default_rng(self.seed)
        real, decisions = Design.of(study), study.decisions
        sampled = np.unique(decisions.trial_participant[sample_of_people(decisions, _SIMULATED_DECISIONS)])
        trials = real.trials[np.isin(study.replayed.trial_participant, sampled)]
        copies = max(round(min(_SIMULATED_PEOPLE / len(sampled), _SIMULATED_DECISIONS / len(decisions))), 1)
        ranks = pd.Series(decisions.participant_rank, decisions.participant_names).astype(str)[trials["participant"]]
        table = pd.concat([trials.assign(participant=f"\N{NULL}{n} " + ranks.to_numpy()) for n in range(copies)])
        design = replace(real, trials=table, source=None)
        truth = model.with_people(design, rng)
        simulated = truth.simulate(design, self.seed, min(int(study.trials["steps"].max()), _MOST_STEPS))
        planner = NO_PLANNER if getattr(model, "is_bounded", False) else model.planner_of_optimal_actions or None
        checks = realism_table(study, simulated, planner), realism_curves(study, simulated, planner)
        return truth.user_profiles(simulated), self._refitted(simulated, keep_spreads=False), *checks


def _paired(measure: str, first: pd.DataFrame | None, second: pd.DataFrame | None) -> tuple[pd.DataFrame, ...] | None:
    """The rows of the people who have the measure in both tables; None if they are too few."""
    if first is None or second is None or measure not in first or measure not in second:
        return None
    first, second = (table.set_index("participant").dropna(subset=measure) for table in (first, second))
    both = first.align(second, join="inner", axis=0)
    return both if len(both[0]) >= _FEWEST_PEOPLE else None


def _correlation(parameter: Real, measure: str, first: pd.DataFrame | None, second: pd.DataFrame | None) -> float:
    if (both := _paired(measure, first, second)) is None:
        return np.nan
    low, high = parameter.bounds
    one, other = (pd.Series(parameter.free(table[measure].clip(low + 1e-3, high - 1e-3).to_numpy())) for table in both)
    return one.corr(other) if min(one.std(), other.std()) > 0 else np.nan


def _between_halves(parameter: Real, measure: str, *halves: pd.DataFrame | None) -> dict[str, float]:
    """Spearman and Brown's reliability, and the share of people whose halves agree within their errors."""
    r, agree = max(_correlation(parameter, measure, *halves), 0), np.nan
    if (both := _paired(measure, *halves)) and f"{measure}_low" in both[0]:
        first, second = both
        gap = second[measure] - first[measure]
        up, down = (
            np.hypot(a[f"{measure}_high"] - a[measure], b[measure] - b[f"{measure}_low"]) for a, b in (both, both[::-1])
        )
        agree = gap.between(-down, up).mean()
    return {"reliability": 2 * r / (1 + r), "halves_agree": agree}


def _change_of_level(
    parameter: Real, measure: str, own: pd.DataFrame, others: list[pd.DataFrame | None]
) -> dict[str, float]:
    """A measure that is relative to the average person has no level."""
    medians = [table[measure].median() for table in others if table is not None and measure in table]
    changes = pd.Series(medians, dtype=float) / own[measure].median() - 1
    return {"change_of_level": changes.abs().max() if parameter.average is None else np.nan}


def _recovery(parameter: Real, measure: str, truth: pd.DataFrame, found: pd.DataFrame) -> dict[str, float]:
    coverage, count = np.nan, 0
    if (both := _paired(measure, truth, found)) and f"{measure}_low" in found:
        covered = both[0][measure].between(both[1][f"{measure}_low"], both[1][f"{measure}_high"])
        coverage, count = covered.mean(), len(covered)
    return {"recovery": _correlation(parameter, measure, truth, found), "coverage": coverage, "simulated_people": count}


def _judged(row: dict[str, Any], model: Model[Any]) -> dict[str, Any]:
    """A check that could not be made has NaN, and fails no comparison."""
    miscovers = row["coverage"] < COVERAGE[0] or row["coverage"] > COVERAGE[1]
    failures = {
        "the data tell it for too few people": row["participants"] < _FEWEST_PEOPLE,
        "the fit did not converge": isinstance(model, PooledModel) and not model.posterior.converged,
        "other starting points give other values": row["between_starts"] < LEAST_BETWEEN_STARTS,
        "another heuristic gives other values": row["between_heuristics"] < LEAST_BETWEEN_HEURISTICS,
        f"its 90% intervals hold {row['coverage']:.0%} of simulated people's true values": miscovers,
    }
    if reasons := [reason for reason, fails in failures.items() if fails]:
        return row | {"verdict": WITHHELD, "reason": "; ".join(reasons)}
    if row["reliability"] >= LEAST_RELIABILITY:
        verdict, reason = RELIABLE, "it passes every check that could be made"
    elif np.isnan(row["reliability"]):
        verdict, reason = GROUPS_ONLY, "there are too few trials to check it in single people"
    else:
        verdict, reason = GROUPS_ONLY, "two halves of a person's trials disagree too much to tell people apart"
    if row["change_of_level"] > LARGEST_CHANGE_OF_LEVEL:
        reason = f"{reason}, but its level moves by {row['change_of_level']:.0%} with the start or the heuristic"
    return row | {"verdict": verdict, "reason": reason}
