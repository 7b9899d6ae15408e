"""The report's methods paragraph: enough to describe the analysis in a paper, and to run it again."""

import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

from planfit import citations
from planfit.environments.base import Capability
from planfit.evaluation.comparison import Comparison
from planfit.evaluation.diagnosis import (
    COVERAGE,
    LARGEST_CHANGE_OF_LEVEL,
    LEAST_BETWEEN_HEURISTICS,
    LEAST_BETWEEN_STARTS,
    LEAST_RELIABILITY,
    Diagnosis,
)
from planfit.evaluation.statistics import RESAMPLES
from planfit.importers import zhang2023
from planfit.models.base import Model
from planfit.report.folder import Tables
from planfit.wording import counted, listed

_LIBRARIES = ("NumPy", "SciPy", "pandas", "Numba")
_OF_TASKS = {Capability.HIDDEN_EXIT: citations.MAZE_SEARCH, Capability.VICTIMS: citations.RESCUE}
_UNITS = {
    "trials": "whole trials (a person's retries of a task stayed together)",
    "participants": "whole participants",
    "tasks": "whole tasks",
    "decisions": "single decisions",
}
_OF_SPLITTING = ("split", "splits", "repeats", "steps", "seed")


def methods(
    comparison: Comparison, tables: Tables, fitted: Iterable[str], diagnosis: Diagnosis | None
) -> tuple[str, list[str]]:
    """The paragraph, and the references of the works that it names. `fitted` names the models that give profiles."""
    cited = dict(filter(None, _credits(comparison, tables)))
    sentences = [*_data(comparison, tables), *cited, *_analysis(comparison, list(fitted))]
    sentences += [*_checks(diagnosis), *_contrasts(tables), *_software(comparison)]
    return " ".join(sentences), sorted(cited.values())


def holding_out(comparison: Comparison) -> str:
    count = comparison.settings["steps"]
    steps = "all steps" if not count else "the first step" if count == 1 else f"the first {count} steps"
    return f"{_splitting(comparison.settings)}. Scores cover {steps} of each trial."


def _splitting(settings: dict[str, Any]) -> str:
    if settings["split"] == "later" and settings["splits"] == 1:
        return "Models were fitted to each person's earlier trials and scored on the last fifth"
    if settings["split"] == "later":
        return f"Models were scored on {settings['splits']} blocks of each person's trials, fitted to those before each"
    how = f"{settings['splits']}-fold cross-validation"
    if settings["repeats"]:
        how = f"{settings['splits']} random 80/20 splits" if settings["splits"] > 1 else "one random 80/20 split"
    return f"Models were compared by {how}, holding out {_UNITS[settings['split']]}"


def _data(comparison: Comparison, tables: Tables) -> Iterator[str]:
    study = comparison.study
    decisions = study.decisions
    yield (
        f"The {'SIMULATED ' * study.simulated}data hold {counted(len(decisions), 'decision')} from "
        f"{counted(len(study.trials), 'trial')} by {counted(len(decisions.participant_names), 'participant')} on "
        f"{counted(len(decisions.task_names), 'task')}. Every action was replayed against the task's rules in PDDL."
    )
    if "exclusions" in tables:
        yield f"These exclusions came first: {'; '.join(tables['exclusions']['rule'])}."


def _credits(comparison: Comparison, tables: Tables) -> Iterator[citations.Citation | None]:
    study = comparison.study
    if study.settings.get("source") == zhang2023.SOURCE and not study.simulated:
        yield citations.TOWER_DATA
    if "goal_hierarchy" in tables["tasks"]:
        yield citations.BERG
    yield from (_OF_TASKS.get(capability) for capability in study.tasks.offers)
    if comparison.selection:
        yield citations.SELECTION
    yield from (model.citation() for model in comparison.unfitted.values() if isinstance(model, Model))


def _analysis(comparison: Comparison, fitted: list[str]) -> Iterator[str]:
    decisions = comparison.study.decisions
    yield holding_out(comparison)
    yield f"The models were {listed(comparison.unfitted)}."
    if decisions.covariates:
        yield f"Models that take covariates read {listed(decisions.covariates)}."
    yield (
        "A prediction used only the training data, the person's earlier actions and the pause before the action. "
        "Accuracy is how often the likeliest option was chosen, with ties sharing the credit; log-likelihood is the "
        "mean log probability of the chosen option."
    )
    if comparison.models["accuracy_low"].notna().any():
        yield f"Their 95% intervals are percentiles of {RESAMPLES:,} bootstrap resamples of participants."
    if fitted:
        yield "Profiles come from a further fit to the whole study."
    for name in fitted:
        if method := comparison.fitted(name).method():
            yield f"The model {name} {method}."


def _checks(diagnosis: Diagnosis | None) -> Iterator[str]:
    """Only the checks that were made."""
    if diagnosis is None:
        return
    made = diagnosis.parameters.notna().any()
    failures = {
        "between_starts": f"a refit from other starting points correlated with it below {LEAST_BETWEEN_STARTS}",
        "between_heuristics": f"a refit with another heuristic correlated with it below {LEAST_BETWEEN_HEURISTICS}",
        "coverage": "its 90% intervals clearly covered less than {:.0%} or more than {:.0%} of the true values of "
        "people simulated from the fit".format(*COVERAGE),
    }
    reasons = [reason for check, reason in failures.items() if made[check]]
    yield (
        f"A measure in the profiles of {diagnosis.model} was withheld if "
        f"{', or if '.join([*reasons, 'the fit did not converge or told it for too few people'])}."
    )
    if made["reliability"]:
        yield (
            "It counted as reliable for single people if its split-half reliability over tasks, with the "
            f"Spearman-Brown correction, was at least {LEAST_RELIABILITY}."
        )
    if made["change_of_level"]:
        yield f"Its level was stated only if no refit moved its median by more than {LARGEST_CHANGE_OF_LEVEL:.0%}."
    yield "As a predictive check, people simulated from the fit played the study's trials, and were compared with it."


def _contrasts(tables: Tables) -> Iterator[str]:
    if any(name.endswith("_contrasts") for name in tables):
        yield (
            "Contrasts are the effects of covariates in each parameter's own unit, with 95% intervals and two-sided "
            "t-tests, not corrected for their number. Their units are participants, or tasks for a covariate in "
            "which only tasks differ."
        )


def _software(comparison: Comparison) -> Iterator[str]:
    settings = comparison.settings
    if given := [f"{key.replace('_', ' ')} {value}" for key, value in settings.items() if key not in _OF_SPLITTING]:
        yield f"Further settings were: {', '.join(given)}."
    own = [name for model in comparison.unfitted.values() if isinstance(model, Model) for name in model.libraries]
    libraries = [f"{name} {version(name)}" for name in dict.fromkeys([*_LIBRARIES, *own])]
    yield (
        f"The analysis used planfit {version('planfit')} with the seed {settings['seed']}, on Python "
        f"{platform.python_version()} with {listed(libraries)}."
    )
