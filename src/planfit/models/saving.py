"""Fitted models as versioned JSON. Loading one never runs code."""

import copy
import hashlib
import inspect
import json
from contextlib import suppress
from dataclasses import fields
from functools import cache
from typing import Any

lazy import pydantic

from planfit.errors import PlanfitError
from planfit.files import PathLike, read_text, staged
from planfit.models.base import Fit, Model
from planfit.models.registry import is_built_in, make_model, model_classes
from planfit.models.theory import Theory
from planfit.progress import note
from planfit.search.heuristics import Heuristic
lazy from planfit.models.format_1 import as_format_2

FORMAT = 2

_OWN_HEURISTIC = "own function"
_OWN_THEORY = "own theory"


def check_can_save(model: Any) -> None:
    if not is_built_in(model) and not isinstance(model, Theory):
        raise PlanfitError(
            f"{type(model).__name__} has code of your own, which a model file cannot hold. "
            "Use it in `compare`, fit and predict from Python, or write it as a planfit.Theory."
        )


def save_model(model: Model[Any], path: PathLike, overwrite: bool = False) -> None:
    """Write a fitted model, built-in or a `Theory` of your own, as JSON. Your own code is not saved with it.

    Args:
        model: The fitted model.
        path: The file to write.
        overwrite: Replace files that exist.
    """
    check_can_save(model)
    settings = {field.name: getattr(model, field.name) for field in fields(model) if field.init}
    if callable(settings.get("heuristic")) or ":" in settings.get("heuristic", ""):
        settings["heuristic"] = _OWN_HEURISTIC
    content: dict[str, Any] = {"class": type(model).__name__, "settings": settings}
    if not is_built_in(model):
        own = {"name": type(model).__name__, "code": _code_hash(model)}
        content = {"class": _OWN_THEORY, "theory": own, "settings": {"name": model.name, "steps": model.steps}}
    content["fit"] = _adapter(model.learned_type).dump_python(model.fitted, mode="json")
    content = json.loads(json.dumps(content, default=lambda number: number.item()))
    with staged(path, overwrite) as draft:
        header = {"planfit_model": FORMAT, "checksum": _checksum(content)}
        draft.write_text(json.dumps(header | content, allow_nan=False), encoding="utf-8")


def load_model(path: PathLike, heuristic: Heuristic | None = None, *, model: Any = None) -> Model[Any]:
    """Read a saved model of any format. No code is saved, so your own must be given again.

    Args:
        path: The file that `save_model` or `planfit fit` wrote.
        heuristic: The function of your own, or its `module:name`, that the model was fitted with.
        model: The `Theory` of your own that was fitted: its class, an unfitted object, or `module:Class`.

    Returns:
        The fitted model.
    """
    content = _read(path)
    if content["class"] == _OWN_THEORY:
        loaded = _own_theory(path, content, model)
    elif content["class"] not in model_classes():
        raise PlanfitError(f"{path} holds a kind of model that this planfit lacks. Upgrade planfit.")
    elif model is not None and str(model).lower() != content["settings"]["name"]:
        raise PlanfitError(f"{path} holds one of planfit's models, not a theory of your own. Leave out `model`.")
    else:
        loaded = model_classes()[content["class"]](**_with_heuristic(path, content["settings"], heuristic))
    try:
        loaded.result = _adapter(loaded.learned_type).validate_python(content["fit"])
    except pydantic.ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise PlanfitError(f"{path} has something at {place} that a model may not have. Fit the model again.") from None
    if isinstance(loaded, Theory) and loaded.signature() != (saved := loaded.learned.setup.parameters):
        raise PlanfitError(
            f"{path} was fitted with the parameters ({', '.join(saved)}), but {loaded.title} has "
            f"({', '.join(loaded.signature())}). Give the same theory, or fit this one."
        )
    return loaded


def _read(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        content = json.loads(text)
        version, checksum = content.pop("planfit_model"), content.pop("checksum")
    except AttributeError, KeyError, RecursionError, TypeError, ValueError:
        raise PlanfitError(f"{path} is not a whole planfit model. Make one with `planfit fit`.") from None
    if version not in (1, FORMAT):
        raise PlanfitError(f"{path} has model format {version}, but this planfit reads {FORMAT}. Upgrade planfit.")
    if checksum != _checksum(content):
        raise PlanfitError(f"{path} has been changed or damaged since it was saved. Fit the model again.")
    return as_format_2(content) if version == 1 else content


def _with_heuristic(path: PathLike, settings: dict[str, Any], heuristic: Heuristic | None) -> dict[str, Any]:
    is_own = settings.get("heuristic") == _OWN_HEURISTIC or ":" in settings.get("heuristic", "")
    if is_own and heuristic is None:
        raise PlanfitError(f"{path} was fitted with your own heuristic. Give it again: `heuristic='module:name'`.")
    if heuristic is not None and not is_own:
        raise PlanfitError(f"{path} was not fitted with a heuristic of your own. Leave out `heuristic`.")
    return settings | {"heuristic": heuristic} if is_own else settings


def _own_theory(path: PathLike, content: dict[str, Any], given: Any) -> Model[Any]:
    name = content["theory"]["name"]
    if given is None:
        raise PlanfitError(f"{path} is a fit of your own theory {name}. Give it again: `model='module:{name}'`.")
    theory = make_model(given) if isinstance(given, str) else given() if inspect.isclass(given) else copy.copy(given)
    if not isinstance(theory, Theory) or type(theory).__name__ != name:
        raise PlanfitError(f"{path} is a fit of the theory {name}, not of {type(theory).__name__}. Give that one.")
    if len({content["theory"]["code"], _code_hash(theory)} - {None}) > 1:
        note(f"The code of {name} has changed since {path} was fitted. If that changes its utilities, fit it again.")
    theory.name, theory.steps = content["settings"]["name"], content["settings"]["steps"]
    return theory


def _code_hash(theory: Model[Any]) -> str | None:
    with suppress(OSError, TypeError):  # a class typed at a prompt has no source
        return _checksum(inspect.getsource(type(theory)))
    return None


@cache
def _adapter(learned_type: Any) -> Any:
    return pydantic.TypeAdapter(Fit[learned_type])


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
