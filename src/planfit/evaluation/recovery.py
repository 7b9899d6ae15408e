"""Would a design recover the truth? Simulate it from known models, and see what fitting finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.metrics import roc_auc_score

from planfit.display import Displayed, View
from planfit.errors import PlanfitError
from planfit.evaluation.comparison import compare
from planfit.files import PathLike, records
from planfit.models.base import Model
from planfit.models.mazes.individual import PerPerson
from planfit.models.registry import make_model
from planfit.models.replanner.model import Replanner
from planfit.models.rollout import MAX_STEPS, Design
from planfit.progress import note
from planfit.running.parts import run_parts
from planfit.running.settings import running
from planfit.studies.results import save_tables
from planfit.studies.study import Study
from planfit.studies.taskset import PDDL, RESCUE, SEARCH, TaskSet

DEFAULT_MODELS = {
    PDDL: ("replanner", "proact", "optimal-no-undo"),
    RESCUE: ("linear", "hyperbolic", "inverse-hyperbolic"),
    SEARCH: ("eu", "du", "pw", "steps-cells"),
}

_DESIGN = ["participants", "trials"]
_FACTORS = ("noise", "pause", "thinking", "hazard", "temperature", "cost_weight", "beta")  # correlated as logs
_PILOT = (30, 20)


@dataclass(frozen=True, repr=False)
class Recovery(Displayed):
    """All of it is simulated. `trials` is per participant."""

    runs: pd.DataFrame
    """One row for each design, repeat, generating model and parameter."""
    winners: pd.DataFrame
    """For each design, repeat and generating model, the model with the best held-out log-likelihood."""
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
        """For each design and generating model, the share of repeats that each model won."""
        won = self.winners.assign(**{name: self.winners["winner"] == name for name in self.models})
        return won.groupby([*_DESIGN, "generated_by"], sort=False)[self.models].mean().reset_index()

    def summary(self) -> dict[str, Any]:
        """All that `recover --json` prints."""
        return {"simulated": True, "parameters": records(self.parameters), "confusion": records(self.confusion)}

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        tables = {name: getattr(self, name) for name in ("parameters", "confusion", "runs", "winners")}
        save_tables(tables, folder, overwrite, simulated=True)

    def view(self) -> View:
        tables = {"Recovery of people's parameters": self.parameters, "Share of studies won": self.confusion}
        return View("SIMULATED data: recovery", {"models": len(self.models), "studies": len(self.winners)}, tables)


def recover(
    source: Study | TaskSet,
    models: Sequence[str] = (),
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
    """Each model is fitted to the study, and then plays every combination of `participants` and `trials`.

    Without either it plays the study's own design. Given only tasks, people with made-up parameters play them first.
    """
    if repeats < 1:
        raise PlanfitError("Recovery needs at least one repeat.")
    tasks = source.tasks if isinstance(source, Study) else source
    models = models or DEFAULT_MODELS[tasks.kind]
    generators = {name: make_model(name, seed=seed, **settings) for name in models}
    for name, model in generators.items():
        if not getattr(model, "generative", False):
            raise PlanfitError(f"{name} does not simulate, so it cannot be recovered. Leave it out of --models.")
    pilot = source if isinstance(source, Study) else _made_up_pilot(source, seed, max_steps)
    people = len(pilot.decisions.participant_names)
    usual = max(1, round(len(pilot.trials) / people))
    own_design = isinstance(source, Study) and not participants and not trials
    sizes = [(count, each) for count in participants or [people] for each in trials or [usual]]
    parts = [(size, repeat, name) for size in sizes for repeat in range(1, repeats + 1) for name in generators]
    simulations = _Simulations(pilot, pilot is not source, own_design, generators, settings, seed, max_steps)
    with running(workers, scheduler, resume):
        fitted = run_parts("Fitting", _Simulations.generator, simulations, list(generators), simulations.identity)
        simulations.generators = dict(zip(generators, fitted, strict=True))
        found = run_parts("Recovering", _Simulations.run, simulations, parts, simulations.identity)
    runs, winners = ([row for rows in part for row in rows] for part in zip(*found, strict=True))
    columns = [*_DESIGN, "repeat", "model", "parameter", "correlation", "coverage", "identified", "auc"]
    return Recovery(
        pd.DataFrame(runs, columns=columns),
        pd.DataFrame(winners, columns=[*_DESIGN, "repeat", "generated_by", "winner"]),
        [model.name for model in generators.values()],
    )


@dataclass
class _Simulations:
    pilot: Study
    pilot_is_made_up: bool
    own_design: bool
    generators: dict[str, Any]
    settings: dict[str, Any]
    seed: int
    max_steps: int

    def identity(self) -> dict[str, Any]:
        return vars(self) | {"pilot": self.pilot.identity(), "generators": list(self.generators)}

    def generator(self, name: str) -> Any:
        model, tasks = make_model(name, seed=self.seed, **self.settings), self.pilot.tasks
        made_up = self.pilot_is_made_up and isinstance(model, PerPerson) and tasks.kind in model.kinds
        return model.made_up(tasks) if made_up else model.fit(self.pilot)

    def run(self, part: tuple[tuple[int, int], int, str]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """One simulated study's rows of `runs` and of `winners`."""
        (size, repeat, name), pilot, seed = part, self.pilot, self.seed
        rng = np.random.default_rng([seed, *size, repeat])
        design = Design.of(pilot) if self.own_design else Design.like(pilot, *size, seed=int(rng.integers(2**31)))
        truth = self.generators[name].populated(design, rng)
        study = truth.simulate(design, int(rng.integers(2**31)), self.max_steps)
        label = dict(zip(_DESIGN, size, strict=True)) | {"repeat": repeat}
        runs, winners = [], []
        if truth.profile_columns:
            fitted = make_model(name, seed=seed, **self.settings).fit(study)
            runs = [label | {"model": name} | row for row in _parameters(truth, fitted, study)]
        if len(self.generators) > 1:
            # The maze papers fit each person alone, and cross-validate within the person.
            split: dict[str, Any] = {"repeats": 1} if study.tasks.kind == PDDL else {"split": "decisions", "folds": 4}
            scores = compare(study, list(self.generators), seed=seed, **split, **self.settings).scores
            winner = max(scores, key=lambda model: scores[model].log_likelihood.mean())
            winners = [label | {"generated_by": truth.name, "winner": winner}]
        return runs, winners


def _made_up_pilot(tasks: TaskSet, seed: int, max_steps: int) -> Study:
    note("There is no log to fit to, so the simulated people have made-up parameters. A pilot study gives truer ones.")
    if tasks.kind == PDDL:
        design = Design.random(tasks, _PILOT[0], min(_PILOT[1], len(tasks.problems)), seed)
        return Replanner.example(tasks).simulate(design, seed, max_steps)
    player = PerPerson(family=DEFAULT_MODELS[tasks.kind][0]).made_up(tasks)
    return player.simulate(Design.random(tasks, _PILOT[0], len(tasks.problems), seed), seed, max_steps)


def _parameters(truth: Model, fitted: Model, study: Study) -> list[dict[str, Any]]:
    tables = fitted.tables(study)
    if "user_profiles" not in tables:
        return []
    true, found = truth.tables(study)["user_profiles"], tables["user_profiles"]
    rows: list[dict[str, Any]] = []
    for name in truth.profile_columns:
        known = true[name].notna() & found[name].notna()
        actual, estimate = true[name][known], found[name][known]
        row = {"parameter": name, "identified": known.mean()}
        if known.sum() > 2 and actual.std() > 0 and estimate.std() > 0:
            row["correlation"] = np.log(actual).corr(np.log(estimate)) if name in _FACTORS else actual.corr(estimate)
        if f"{name}_low" in found:
            row["coverage"] = actual.between(found[f"{name}_low"][known], found[f"{name}_high"][known]).mean()
        rows.append(row)
    later = study.steps["step"] > 1  # the first step is always planned, which would flatter
    if "true_replanning" in study.steps and study.steps["true_replanning"][later].nunique() == 2:
        for column in ("replanning", "replanning_in_hindsight"):
            auc = roc_auc_score(study.steps["true_replanning"][later], tables["replanning"][column][later])
            rows.append({"parameter": column, "auc": auc})
    return rows
