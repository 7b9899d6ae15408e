"""Fits models on training decisions, and scores them all on the same held-out ones."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.display import Displayed, View
from planfit.errors import PlanfitError
from planfit.evaluation import statistics
from planfit.evaluation.folds import score_splits
from planfit.evaluation.scores import MEASURES, Scores, calibration_error
from planfit.evaluation.selection import Selection, select_theories
from planfit.evaluation.splits import Split, make_splits
from planfit.models.base import Model, Tables, check_study
from planfit.models.registry import is_built_in, listed_models, named_models, unused_settings
from planfit.progress import as_shown, note
from planfit.running.settings import running
from planfit.studies.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """What `compare` finds. `models` is the table of scores.

    Columns:
        accuracy: How often the likeliest option was chosen. k options that tie earn 1/k if the chosen one is among
            them.
        log_likelihood: The mean log probability of the chosen option, in nats.
        calibration_error: The mean gap between the highest probability and accuracy, over ten bins.
        SCORE_low, SCORE_high: A 95% interval, from 2,000 resamples of participants.
        accuracy_sd: The standard deviation over splits.
        SCORE_solvable, SCORE_dead_end: The scores where a plan exists and where none does, if the study has both and a
            model needed optimal actions.
    """

    study: Study
    settings: dict[str, Any]
    unfitted: dict[str, Any]
    """The models that ran, by name."""
    splits: list[Split]
    scores: dict[str, Scores]
    """For each model, the scores of the held-out decisions of all splits, end to end."""
    skipped: dict[str, str]
    """Why each of the other models could not run."""
    dead_end: Array | None = None
    """Whether each held-out decision was made where no plan exists, if a model had to find that out."""
    _fitted: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    _tables: dict[str, Tables] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def held_out(self) -> Array:
        """The row of `study.choices` that each score belongs to."""
        return np.concatenate([np.flatnonzero(split.test) for split in self.splits])

    @cached_property
    def predictions(self) -> dict[str, Array]:
        """Each model's held-out probability for each row of `study.options`: the mean over splits, or NaN if none."""
        options, count = self.study.decisions.options_of(self.held_out), len(self.study.decisions.option)
        times = np.bincount(options, minlength=count).astype(float)
        times[times == 0] = np.nan
        return {name: np.bincount(options, scores.probabilities, count) / times for name, scores in self.scores.items()}

    def fitted(self, name: str) -> Any:
        """One of the models, fitted to the whole study. The fit is made once.

        Args:
            name: The model's name in `models`.

        Returns:
            The fitted model.
        """
        if name not in self._fitted:
            model = copy.deepcopy(self.unfitted[name])
            model.fit(self.study, np.ones(len(self.study.decisions), bool))
            self._fitted[name] = model
        return self._fitted[name]

    def explanations(self) -> dict[str, Tables]:
        """The `tables` of each model that explains as well as predicts, from `fitted`. The best model is first."""
        names = [name for name in self.models["name"] if _explains(self.unfitted[name])]
        self._tables.update({name: self.fitted(name).tables(self.study) for name in names if name not in self._tables})
        return {name: {label: table.copy(deep=False) for label, table in self._tables[name].items()} for name in names}

    @cached_property
    def models(self) -> pd.DataFrame:
        """One row per model, best log-likelihood first. `_low` and `_high` bound 95% intervals over participants."""
        table = pd.DataFrame({"name": list(self.scores)})
        for measure in MEASURES:
            table[measure] = [getattr(scores, measure).mean() for scores in self.scores.values()]
            table[f"{measure}_low"], table[f"{measure}_high"] = statistics.interval(self._resampled[measure])
        table["accuracy_sd"] = self.by_split.groupby("name", sort=False)["accuracy"].std().to_numpy()
        table["calibration_error"] = [calibration_error(scores) for scores in self.scores.values()]
        table["decisions"] = len(self.held_out)
        dead = self.dead_end
        apart = {} if dead is None or dead.all() or not dead.any() else {"solvable": ~dead, "dead_end": dead}
        for group, members in apart.items():
            for measure in MEASURES:
                table[f"{measure}_{group}"] = [getattr(s, measure)[members].mean() for s in self.scores.values()]
            table[f"decisions_{group}"] = members.sum()
        return table.sort_values("log_likelihood", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def by_split(self) -> pd.DataFrame:
        """Each model's mean held-out scores in each split."""
        counts = [split.test.sum() for split in self.splits]
        return self._means_by("split", np.repeat(np.arange(len(counts)), counts) + 1)

    @property
    def by_step(self) -> pd.DataFrame:
        """Each model's mean held-out scores at each step of a trial, counted from 1."""
        return self._means_by("step", self.study.decisions.step[self.held_out] + 1)

    @property
    def by_participant(self) -> pd.DataFrame:
        """`best` marks the model, or those tied, with each person's highest held-out log-likelihood."""
        decisions = self.study.decisions
        table = self._means_by("participant", decisions.participant[self.held_out])
        best = table["log_likelihood"] >= table.groupby("participant")["log_likelihood"].transform("max") - 1e-12
        return table.assign(participant=np.array(decisions.participant_names, object)[table["participant"]], best=best)

    @cached_property
    def selection(self) -> Selection | None:
        """Which theory suits each person, and how common each is; None if there is only one model."""
        return select_theories(self.study.decisions, self.held_out, self.scores, self.unfitted)

    @property
    def differences(self) -> pd.DataFrame:
        """Every pair of models, the better first, with 95% intervals from resampling participants."""
        column = {name: number for number, name in enumerate(self.scores)}
        means = self.models.set_index("name")
        rows = []
        for first, second in combinations(means.index, 2):
            row = {"model": first, "against": second}
            for measure, samples in self._resampled.items():
                row[measure] = means.at[first, measure] - means.at[second, measure]
                bounds = statistics.interval(samples[:, column[first]] - samples[:, column[second]])
                row[f"{measure}_low"], row[f"{measure}_high"] = bounds
            rows.append(row)
        return pd.DataFrame(rows)

    @property
    def participant_tests(self) -> pd.DataFrame:
        """Paired t-tests of every pair of models, with participants as the unit. `p_holm` corrects for all pairs."""
        by_participant, names = self.by_participant, list(self.models["name"])
        tables = []
        for measure in reversed(MEASURES):
            table = statistics.paired_t_tests(by_participant, "participant", measure, names)
            table = table.rename(columns={f"{measure}_difference": "difference"})
            table.insert(2, "measure", measure)
            tables.append(table.assign(p_holm=statistics.holm(table["p"])))
        return pd.concat(tables, ignore_index=True)

    @property
    def t_tests(self) -> pd.DataFrame | None:
        """The paper's tests, with splits as the unit; None without its design of `repeats`.

        Splits share their training data and their people, so these flatter: prefer `participant_tests`.
        """
        if not self._has_repeats:
            return None
        return statistics.paired_t_tests(self.by_split, "split", "accuracy", list(self.scores))

    @property
    def anova(self) -> pd.DataFrame | None:
        """The paper's ANOVA, which flatters as `t_tests` does; None without its design and its models."""
        return statistics.two_way_anova(self.by_split) if self._has_repeats else None

    @property
    def _has_repeats(self) -> bool:
        return bool(self.settings["repeats"]) and len(self.splits) > 1

    def loses_to_chance(self, name: str) -> bool:
        """Whether the model of this `name` has a worse held-out log-likelihood than chance."""
        chance = -np.log(self.study.decisions.option_count[self.held_out]).mean()
        return bool(self.scores[name].log_likelihood.mean() < chance)

    def view(self) -> View:
        facts = {"models": len(self.scores), "best": self.models["name"][0], "held-out decisions": len(self.held_out)}
        return View(self.study.title, facts, {"Models": self.models})

    def summary(self) -> dict[str, Any]:
        """All that the command prints as JSON."""
        return {
            "models": self.models.to_dict("records"),
            "selection": self.selection.summary() if self.selection else None,
            "skipped": [{"name": name, "reason": reason} for name, reason in self.skipped.items()],
            "simulated": self.study.simulated,
            "study": self.study.summary(),
            "settings": self.settings,
        }

    def _means_by(self, label: str, groups: Array) -> pd.DataFrame:
        counts = np.bincount(groups)
        present = np.flatnonzero(counts)
        tables = [
            pd.DataFrame(
                {"name": name, label: present, "decisions": counts[present]}
                | {key: np.bincount(groups, getattr(scores, key))[present] / counts[present] for key in MEASURES}
            )
            for name, scores in self.scores.items()
        ]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def _resampled(self) -> dict[str, Array]:
        decisions = self.study.decisions
        person = np.unique(decisions.participant_rank[decisions.participant[self.held_out]], return_inverse=True)[1]
        totals = [np.bincount(person, getattr(scores, key)) for key in MEASURES for scores in self.scores.values()]
        means = statistics.bootstrap_means(np.column_stack(totals), np.bincount(person), self.settings["seed"])
        return dict(zip(MEASURES, np.split(means, len(MEASURES), axis=1), strict=True))


def compare(
    study: Study,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    split: str = "trials",
    steps: int | None = None,
    repeats: int | None = None,
    folds: int | None = None,
    seed: int = 0,
    explain: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: bool = True,
    **settings: Any,
) -> Comparison:
    """Score models on decisions that they were not fitted to.

    Before a model of your own is scored, it is fitted twice to the earlier trials of up to 24 people. The second time,
    one later decision of each goes another way, and all that followed it is gone. If a probability up to that decision
    moves by more than 0.001, the model is refused. A model with unseeded randomness is refused if it moves three times
    as much as between two equal runs.

    Args:
        study: The data.
        models: Names or unfitted objects, or a dict of them by label. A name may also be a group: `default` (a short
            list), `theories`, `paper` or `all`. A model of your own is first probed for peeking.
        split: What is held out: `trials`, `participants`, `tasks`, `decisions` or `later` trials.
        steps: Score only this many steps of each trial.
        repeats: This many random 80/20 splits, instead of folds.
        folds: Five by default.
        seed: Of all randomness.
        explain: Make the fits of `Comparison.explanations` in the same run, which is quicker if a report follows.
        workers: How many processes to use; by default all cores, where that pays. The result is the same.
        scheduler: The address of a Dask cluster to use instead.
        resume: Keep finished fits, and use those of a run that stopped.
        settings: Such as `heuristic`, `max_depth` or `planner`. They go to each named model that has them.

    Returns:
        The held-out scores, with the differences between models and their intervals.
    """
    scored = check_study(study).decisions.within(steps)
    wanted, all_named = listed_models(models, study.tasks)
    unfitted = named_models(wanted, settings | {"steps": steps, "seed": seed})
    for name in unused_settings(unfitted.values(), settings | {"covariates": study.decisions.covariates or None}):
        note(f"None of these models uses `{name}`, so it changes nothing.")
    splits = [Split(train, test & scored) for train, test in make_splits(study.decisions, split, repeats, folds, seed)]
    splits = [part for part in splits if part.test.any()]
    if not splits:
        raise PlanfitError("No held-out decision is among the scored steps. Raise `steps`, or use another split.")
    whole = [name for name, model in unfitted.items() if explain and is_built_in(model) and _explains(model)]
    with running(workers, scheduler, resume):
        found = score_splits(study, unfitted, splits, settings.get("planner"), all_named, whole)
    ran, skipped = list(found.scores), {name: as_shown(reason) for name, reason in found.skipped.items()}
    used = {"split": split, "splits": len(splits), "repeats": repeats, "steps": steps, "seed": seed}
    used |= {key: getattr(value, "__name__", value) for key, value in settings.items() if value is not None}
    that_ran = {name: unfitted[name] for name in ran}
    comparison = Comparison(study, used, that_ran, splits, found.scores, skipped, found.dead_end)
    for name, (result, tables) in found.whole_fits.items():
        comparison._fitted[name], comparison._tables[name] = copy.deepcopy(unfitted[name]), tables
        comparison._fitted[name].result = result
    with_profiles = [name for name in ran if getattr(unfitted[name], "profile_columns", ())]
    if lost := [name for name in with_profiles if comparison.loses_to_chance(name)]:
        note(f"Chance has a better log-likelihood than {', '.join(lost)}, so do not read meaning into their profiles.")
    return comparison


def _explains(model: Any) -> bool:
    return isinstance(model, Model) and model.explains
