"""Would a design recover the truth? Simulate it from known models, and see what fitting finds."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.metrics import roc_auc_score

from planfit.display import Displayed, View
from planfit.environments.base import Environment
from planfit.errors import PlanfitError
from planfit.evaluation.comparison import compare
from planfit.files import PathLike, records
from planfit.inference.parameters import Positive
from planfit.models.base import Model
from planfit.models.design import Design
from planfit.models.registry import listed_models, named_models, suited_models, unused_settings
from planfit.models.simulation import MAX_STEPS
from planfit.progress import note
from planfit.running.parts import run_parts
from planfit.running.settings import running
from planfit.studies.results import save_tables
from planfit.studies.study import Study
from planfit.wording import listed

DEFAULT_MODELS = (
    *("replanner", "proact", "optimal-no-undo"),
    *("linear", "hyperbolic", "inverse-hyperbolic"),
    *("eu", "du", "pw", "steps-cells"),
)
"""Of which those that suit the tasks are taken."""

_DESIGN = ["participants", "trials"]
_PILOT = (30, 20)


@dataclass(frozen=True, repr=False)
class Recovery(Displayed):
    """What `recover` finds. All of it is simulated, and the column `trials` is per participant."""

    runs: pd.DataFrame
    """One row for each design, repeat, generating model and parameter."""
    winners: pd.DataFrame
    """For each design, repeat and generating model, the model with the best held-out log-likelihood, and the share of
    people for whom `Comparison.selection` finds the generating model likeliest.
    """
    models: list[str]

    @property
    def parameters(self) -> pd.DataFrame:
        """Means over repeats: the correlation of people's true and fitted values, the share of 90% intervals that hold
        the truth, and for replanning the AUC over the steps after the first.
        """
        return (
            self.runs.drop(columns="repeat").groupby([*_DESIGN, "model", "parameter"], sort=False).mean().reset_index()
        )

    @property
    def confusion(self) -> pd.DataFrame:
        """For each design and generating model, the share of repeats that each model won, and `people_right`."""
        won = self.winners.assign(**{name: self.winners["winner"] == name for name in self.models})
        return won.groupby([*_DESIGN, "generated_by"], sort=False)[[*self.models, "people_right"]].mean().reset_index()

    def summary(self) -> dict[str, Any]:
        """All that the command prints as JSON."""
        return {"simulated": True, "parameters": records(self.parameters), "confusion": records(self.confusion)}

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write `parameters`, `confusion`, `runs` and `winners` as CSV files, labelled as simulated."""
        tables = {name: getattr(self, name) for name in ("parameters", "confusion", "runs", "winners")}
        save_tables(tables, folder, overwrite, simulated=True)

    def view(self) -> View:
        tables = {"Recovery of people's parameters": self.parameters, "Share of studies won": self.confusion}
        return View("SIMULATED data: recovery", {"models": len(self.models), "studies": len(self.winners)}, tables)


def recover(
    source: Study | Environment,
    models: Sequence[Any] | Mapping[str, Any] = (),
    *,
    participants: Sequence[int] = (),
    trials: Sequence[int] = (),
    repeats: int = 3,
    seed: int = 0,
    max_steps: int = MAX_STEPS,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: bool = True,
    **settings: Any,
) -> Recovery:
    """Find out how well a design recovers each model and its parameters, by simulating it and fitting again.

    From tasks alone and without `trials`, each made-up person plays every task once, or 20 of them if they are not
    mazes. In mazes, new people borrow the parameters of people in the pilot, so a pilot of only a few flatters the
    result.

    Args:
        source: A pilot study, to which each model is first fitted. Given only tasks, parameters are made up.
        models: Names or unfitted objects of models that simulate, or a dict of them by label. A name may be a group,
            such as `theories`.
        participants: Numbers of people to try, each with every number of `trials`. Without either, the study's own
            design is played.
        trials: Numbers of trials for each person.
        repeats: Simulated studies for each design and model.
        seed: Of all randomness.
        max_steps: A simulated trial stops after this many.
        workers, scheduler, resume, settings: As in `compare`.

    Returns:
        For each parameter, the correlation of true and fitted values and how often the 90% intervals hold the truth;
            the AUC for finding replanning steps after the first; and how often each model wins on each model's data.
    """
    if repeats < 1:
        raise PlanfitError("Recovery needs at least one repeat.")
    tasks = source.tasks if isinstance(source, Study) else source
    wanted, all_named = listed_models(models or suited_models(tasks, DEFAULT_MODELS), tasks)
    unfitted = named_models(wanted, settings | {"seed": seed})
    if not all_named and (idle := [name for name, model in unfitted.items() if not _simulates(model)]):
        note(f"Left out, since only a model that simulates can be recovered: {listed(idle)}.")
        unfitted = {name: model for name, model in unfitted.items() if name not in idle}
    for name, model in unfitted.items():
        if not _simulates(model):
            raise PlanfitError(
                f"{name} does not simulate, so it cannot be recovered. Leave it out, or write it as a planfit.Theory."
            )
    for name in unused_settings(unfitted.values(), settings):
        note(f"None of these models uses `{name}`, so it changes nothing.")
    pilot = source if isinstance(source, Study) else _made_up_pilot(source, seed, max_steps)
    people = len(pilot.decisions.participant_names)
    usual = max(1, round(len(pilot.trials) / people))
    own_design = isinstance(source, Study) and not participants and not trials
    sizes = [(count, each) for count in participants or [people] for each in trials or [usual]]
    parts = [(size, repeat, name) for size in sizes for repeat in range(1, repeats + 1) for name in unfitted]
    simulations = _Simulations(pilot, pilot is not source, own_design, unfitted, {}, seed, max_steps)
    with running(workers, scheduler, resume):
        fitted = run_parts("Fitting", _Simulations.generator, simulations, list(unfitted), simulations.identity)
        simulations.generators = dict(zip(unfitted, fitted, strict=True))
        found = run_parts("Recovering", _Simulations.run, simulations, parts, simulations.identity)
    runs, winners = ([row for rows in part for row in rows] for part in zip(*found, strict=True))
    columns = [*_DESIGN, "repeat", "model", "parameter", "correlation", "coverage", "identified", "auc"]
    return Recovery(
        pd.DataFrame(runs, columns=columns),
        pd.DataFrame(winners, columns=[*_DESIGN, "repeat", "generated_by", "winner", "people_right"]),
        list(unfitted),
    )


def _simulates(model: Any) -> bool:
    return isinstance(model, Model) and model.generative


@dataclass
class _Simulations:
    pilot: Study
    pilot_is_made_up: bool
    own_design: bool
    unfitted: dict[str, Any]
    generators: dict[str, Any]
    seed: int
    max_steps: int

    def identity(self) -> dict[str, Any]:
        return vars(self) | {"pilot": self.pilot.identity(), "generators": None}

    def generator(self, name: str) -> Any:
        model = copy.deepcopy(self.unfitted[name])
        return (self.pilot_is_made_up and model.made_up(self.pilot.tasks)) or model.fit(self.pilot)

    def run(self, part: tuple[tuple[int, int], int, str]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """One simulated study's rows of `runs` and of `winners`."""
        (size, repeat, name), pilot, seed = part, self.pilot, self.seed
        rng = np.random.default_rng([seed, *size, repeat])
        design = Design.of(pilot) if self.own_design else Design.like(pilot, *size, seed=int(rng.integers(2**31)))
        truth = self.generators[name].with_people(design, rng)
        study = truth.simulate(design, int(rng.integers(2**31)), self.max_steps)
        label = dict(zip(_DESIGN, size, strict=True)) | {"repeat": repeat}
        runs, winners = [], []
        if truth.profile_columns:
            fitted = copy.deepcopy(self.unfitted[name]).fit(study)
            runs = [label | {"model": name} | row for row in _parameters(truth, fitted, study)]
        if len(self.generators) > 1:
            comparison = compare(study, self.unfitted, seed=seed, **self._splitting(study))
            scores, selection = comparison.scores, comparison.selection
            winner = max(scores, key=lambda model: scores[model].log_likelihood.mean())
            right = np.nan
            if selection and name in selection.theories["name"].tolist():
                right = (selection.participants["likeliest"] == name).mean()
            winners = [label | {"generated_by": name, "winner": winner, "people_right": right}]
        return runs, winners

    @staticmethod
    def _splitting(study: Study) -> dict[str, Any]:
        """With few decisions a person, as in mazes, each is cross-validated within, as the maze papers do."""
        has_few = len(study.decisions) < len(study.steps)
        return {"split": "decisions", "folds": 4} if has_few else {"repeats": 1}


def _made_up_pilot(tasks: Environment, seed: int, max_steps: int) -> Study:
    note("There is no log to fit to, so the simulated people have made-up parameters. A pilot study gives truer ones.")
    (player,) = named_models(suited_models(tasks, DEFAULT_MODELS)[:1], {}).values()
    trials = min(_PILOT[1], len(tasks.problems))
    return player.made_up(tasks).simulate(Design.random(tasks, _PILOT[0], trials, seed), seed, max_steps)


def _parameters(truth: Model[Any], fitted: Model[Any], study: Study) -> list[dict[str, Any]]:
    tables = fitted.tables(study)
    if "user_profiles" not in tables:
        return []
    true, found = truth.tables(study, same_people=True)["user_profiles"], tables["user_profiles"]
    rows: list[dict[str, Any]] = []
    for name in (name for name in truth.measures if name in true and name in found):
        known = true[name].notna() & found[name].notna()
        actual, estimate = true[name][known], found[name][known]
        row = {"parameter": name, "identified": known.mean()}
        if known.sum() > 2 and actual.std() > 0 and estimate.std() > 0:
            as_logs = isinstance(truth.measures[name], Positive) and min(actual.min(), estimate.min()) > 0
            row["correlation"] = np.log(actual).corr(np.log(estimate)) if as_logs else actual.corr(estimate)
        if f"{name}_low" in found:
            row["coverage"] = actual.between(found[f"{name}_low"][known], found[f"{name}_high"][known]).mean()
        rows.append(row)
    later = study.steps["step"] > 1  # the first step is always planned, which would flatter
    if "true_replanning" in study.steps and study.steps["true_replanning"][later].nunique() == 2:
        for column in ("replanning", "replanning_in_hindsight"):
            auc = roc_auc_score(study.steps["true_replanning"][later], tables["replanning"][column][later])
            rows.append({"parameter": column, "auc": auc})
    return rows
