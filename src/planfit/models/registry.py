"""Models by name. A new built-in model is one line of `_MODELS`."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import Any

from planfit.environments.base import Capability, Environment
from planfit.errors import PlanfitError, did_you_mean
from planfit.models import rules
from planfit.models.base import Model
from planfit.models.cloning import Cloning
from planfit.models.ensemble.model import Ensemble
from planfit.models.mazes.horizon import Horizon
from planfit.models.mazes.individual import PerPerson, PooledMazeModel
from planfit.models.mazes.navigator import Navigator
from planfit.models.mazes.values import FAMILIES
from planfit.models.proact import PooledProAct, ProAct
from planfit.models.replanner.model import Replanner
from planfit.models.theories.best_first import BestFirst
from planfit.models.theories.boltzmann import Boltzmann
from planfit.models.theories.habits import Habits
from planfit.models.theories.hill_climbing import HillClimbing
from planfit.models.theories.means_ends import MeansEnds
from planfit.models.theories.near_goal import NearGoal
from planfit.models.theories.subgoals import Subgoals
from planfit.plugins import load_object
from planfit.progress import note

PROFILES = {"vanilla": (False, False), "user": (True, False), "task": (False, True), "proact": (True, True)}
"""The paper's four models, and whether each has user profiles and task profiles."""

_THEORIES = {
    "means-ends": partial(MeansEnds),
    "subgoals": partial(Subgoals),
    "best-first": partial(BestFirst),
    "boltzmann": partial(Boltzmann),
    "hill-climbing": partial(HillClimbing),
    "near-goal": partial(NearGoal),
    "habits": partial(Habits),
}
_MODELS: dict[str, Any] = {
    "replanner": partial(Replanner),
    "ensemble": partial(Ensemble),
    **_THEORIES,
    **{name: partial(ProAct, users=users, tasks=tasks) for name, (users, tasks) in PROFILES.items()},
    **{
        f"{name}-untimed": partial(ProAct, users=users, tasks=tasks, times="ignored")
        for name, (users, tasks) in PROFILES.items()
    },
    "proact-shuffled": partial(ProAct, times="shuffled"),
    "cloning": partial(Cloning),
    "cloning-untimed": partial(Cloning, timed=False),
    "optimal-open-loop": partial(rules.OptimalOpenLoop),
    "optimal": partial(rules.Optimal),
    "optimal-no-undo": partial(rules.OptimalNoUndo),
    "no-undo": partial(rules.NoUndo),
    "navigator": partial(Navigator),
    **{name: partial(PerPerson, family=name) for name in FAMILIES if name != "horizon"},
    "horizon-constant": partial(Horizon, changing=False),
    "horizon-changing": partial(Horizon),
    "chance": partial(rules.Chance),
}
_POOLED: dict[str, Any] = {
    "proact-pooled": partial(PooledProAct),
    **{f"{name}-pooled": partial(rules.PooledRule, rule=name) for name in ("optimal", "optimal-no-undo", "no-undo")},
    **{f"{name}-pooled": partial(PooledMazeModel, family=name) for name in FAMILIES},
}
"""The papers' models and the rules, with planfit's estimator in place of their own. The group `all` leaves them out."""
_ALL = _MODELS | _POOLED
ALL_NAMES = tuple(_ALL)

MODEL_NAMES = tuple(name for name, make in _MODELS.items() if make().needs <= {Capability.SEARCH})
"""The models of studies that are not of mazes."""

GROUPS: dict[str, tuple[str, ...]] = {
    "default": (
        *("replanner", "means-ends", "subgoals", "best-first", "boltzmann", "habits", "proact"),
        *("navigator", "eu", "du", "pw", "steps-cells", "linear", "hyperbolic", "inverse-hyperbolic", "nearest"),
        *("keep-direction", "du-pooled", "horizon-pooled", "chance"),
    ),
    "theories": tuple(_THEORIES),
    "paper": (
        *(f"{name}{form}" for name in (*PROFILES, "cloning") for form in ("", "-untimed")),
        "optimal-open-loop",
        *(name for name in FAMILIES if name != "horizon"),
    ),
    "all": tuple(_MODELS),
}
"""Names for several models at once, of which those that suit the study are taken."""

_SETTINGS = {field.name for make in _ALL.values() for field in fields(make.func) if field.init}


def suited_models(tasks: Environment, among: Iterable[str] = _MODELS) -> list[str]:
    return [name for name in among if _ALL[name]().suits(tasks)]


def listed_models(
    models: Sequence[Any] | Mapping[str, Any] | None, tasks: Environment
) -> tuple[Sequence[Any] | Mapping[str, Any], bool]:
    """The models with each group replaced by its members, and whether the user named every one. None is `default`."""
    if isinstance(models, Mapping):
        return models, True
    given = ["default"] if models is None else list(_split(models))
    names = [model.lower() if isinstance(model, str) else getattr(model, "name", None) for model in given]
    listed: list[Any] = []
    for model, name in zip(given, names, strict=True):
        if not (isinstance(model, str) and name in GROUPS):
            listed.append(model)
        elif members := suited_models(tasks, GROUPS[name]):
            listed += [member for member in members if member not in names and member not in listed]
        else:
            raise PlanfitError(f"No model of the group '{name}' suits these tasks. Use 'default' or 'all'.")
    return listed, not GROUPS.keys() & set(names)


def _split(models: Sequence[Any]) -> Sequence[Any]:
    return [name.strip() for name in models.split(",") if name.strip()] if isinstance(models, str) else models


def make_model(name: str, **settings: Any) -> Any:
    """An unfitted model.

    Args:
        name: A built-in model, such as one of `MODEL_NAMES`; `planner:ENGINE`; or your own class as `module:Class`.
        settings: Such as `heuristic`, `max_depth` or `steps`. The model takes those that it has, and a note names
            any other.

    Returns:
        The model, ready for `fit` or `compare`.
    """
    model = _made(name, settings)
    for setting in unused_settings([model], settings):
        note(f"{name} has no setting `{setting}`, so it changes nothing.")
    return model


def named_models(models: Sequence[Any] | Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Models that are given by name or as objects. One set of settings serves all those that are made here.

    `steps` says what is scored, so only the models that their authors fit to those steps alone are given it.
    """
    named = {}
    for label, model in models.items() if isinstance(models, Mapping) else [(None, model) for model in _split(models)]:
        made = _made(model, settings) if isinstance(model, str) else model() if inspect.isclass(model) else model
        if not (hasattr(made, "fit") and hasattr(made, "predict")):
            raise PlanfitError(f"{model!r} is not a model. Give a name, or an object with fit and predict.")
        if isinstance(model, str) and isinstance(made, Model) and made.learns_from_whole_trials:
            made.steps = None
        name = label or getattr(made, "name", "") or (model if isinstance(model, str) else type(made).__name__)
        if name in named:
            raise PlanfitError(f"Two models are named '{name}'. List it once, or pass a dict that names each.")
        named[name] = made
    if not named:
        raise PlanfitError("There is no model to compare. Name one, or leave out `models`.")
    return named


def unused_settings(models: Iterable[Any], settings: Mapping[str, Any]) -> list[str]:
    """Those that are given, but change none of the models. A model without randomness is true to any seed."""

    def uses(model: Any, setting: str) -> bool:
        return model.uses(setting) if isinstance(model, Model) else setting == "covariates" or hasattr(model, setting)

    given = [setting for setting, value in settings.items() if value is not None and setting != "seed"]
    return [setting for setting in given if not any(uses(model, setting) for model in models)]


def _made(name: str, settings: Mapping[str, Any]) -> Any:
    if unknown := sorted(set(settings) - _SETTINGS):
        raise PlanfitError(f"No model has the setting '{unknown[0]}'.{did_you_mean(unknown[0], _SETTINGS)}")
    make: Callable[..., Any]
    if name.lower() in _ALL:
        name = name.lower()
        make = _ALL[name]
    elif name.startswith("planner:"):
        make = partial(rules.FirstAction, engine=name.removeprefix("planner:"))
    elif ":" in name:
        make = load_object(name)
        if not (inspect.isclass(make) and hasattr(make, "fit") and hasattr(make, "predict")):
            raise PlanfitError(f"{name} is not a model. It must be a class with fit(study, train) and predict(study).")
    elif name.lower() in GROUPS:
        raise PlanfitError(f"'{name}' is a group of models, but one model is needed here. Name one.")
    else:
        raise PlanfitError(
            f"Unknown model '{name}'.{did_you_mean(name, [*_ALL, *GROUPS])} "
            f"The models are {', '.join(_MODELS)}, planner:ENGINE and module:Class. "
            f"A comparison also takes the groups {', '.join(GROUPS)}."
        )
    accepted = inspect.signature(make).parameters
    given = {key: value for key, value in {**settings, "name": name}.items() if key in accepted and value is not None}
    try:
        return make(**given)
    except TypeError as error:
        raise PlanfitError(f"Cannot make {name}: {error}. Give its constructor's arguments defaults.") from None


def model_classes() -> dict[str, type[Model[Any]]]:
    """The built-in classes, by their names."""
    return {kind.__name__: kind for kind in {rules.FirstAction, *(make.func for make in _ALL.values())}}


def is_built_in(model: Any) -> bool:
    return type(model) in model_classes().values()
