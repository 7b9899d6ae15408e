"""Models by name."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from planfit.errors import PlanfitError, did_you_mean
from planfit.models import rules
from planfit.models.base import Model
from planfit.models.cloning import Cloning
from planfit.models.ensemble.model import Ensemble
from planfit.models.mazes.horizon import Horizon
from planfit.models.mazes.individual import PerPerson
from planfit.models.mazes.navigator import Navigator
from planfit.models.mazes.values import RESCUE_FAMILIES, SEARCH_FAMILIES
from planfit.models.proact import ProAct
from planfit.models.replanner.model import Replanner
from planfit.plugins import load_object
from planfit.studies.taskset import PDDL, RESCUE, SEARCH

PROFILES = {"vanilla": (False, False), "user": (True, False), "task": (False, True), "proact": (True, True)}
"""The paper's four models, and whether each has user profiles and task profiles."""

_MODELS: dict[str, Any] = {
    "replanner": partial(Replanner),
    "ensemble": partial(Ensemble),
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
    "chance": partial(rules.Chance),
}

MODEL_NAMES = tuple(_MODELS)
"""These make up the default comparison of a study that is not one of mazes."""

_MAZE_MODELS: dict[str, dict[str, Any]] = {
    SEARCH: {name: partial(PerPerson, family=name) for name in SEARCH_FAMILIES},
    RESCUE: {name: partial(PerPerson, family=name) for name in RESCUE_FAMILIES if name != "horizon"}
    | {"horizon-constant": partial(Horizon, changing=False), "horizon-changing": partial(Horizon)},
}
NAMES_BY_KIND = {PDDL: MODEL_NAMES} | {kind: ("navigator", *own, "chance") for kind, own in _MAZE_MODELS.items()}
_MODELS |= {"navigator": partial(Navigator), **_MAZE_MODELS[SEARCH], **_MAZE_MODELS[RESCUE]}

_SETTINGS = {field.name for make in _MODELS.values() for field in fields(make.func) if field.init}


def make_model(name: str, **settings: Any) -> Any:
    """An unfitted model: one of `MODEL_NAMES`, `planner:ENGINE`, or a user's class as `module:Class`.

    Each model takes those of the settings that it has, so that one set serves a whole comparison.
    """
    if unknown := sorted(set(settings) - _SETTINGS):
        raise PlanfitError(f"No model has the setting '{unknown[0]}'.{did_you_mean(unknown[0], _SETTINGS)}")
    make: Callable[..., Any]
    if name.lower() in _MODELS:
        name = name.lower()
        make = _MODELS[name]
    elif name.startswith("planner:"):
        make = partial(rules.FirstAction, engine=name.removeprefix("planner:"))
    elif ":" in name:
        make = load_object(name)
        if not (inspect.isclass(make) and hasattr(make, "fit") and hasattr(make, "predict")):
            raise PlanfitError(f"{name} is not a model. It must be a class with fit(study, train) and predict(study).")
    else:
        raise PlanfitError(
            f"Unknown model '{name}'.{did_you_mean(name, _MODELS)} "
            f"The models are {', '.join(_MODELS)}, planner:ENGINE and module:Class."
        )
    accepted = inspect.signature(make).parameters
    given: dict[str, Any] = {
        key: value for key, value in (settings | {"name": name}).items() if key in accepted and value is not None
    }
    try:
        return make(**given)
    except TypeError as error:
        raise PlanfitError(f"Cannot make {name}: {error}. Give its constructor's arguments defaults.") from None


def model_classes() -> dict[str, type[Model]]:
    """The classes that can be saved, by their names."""
    return {kind.__name__: kind for kind in {rules.FirstAction, *(make.func for make in _MODELS.values())}}
