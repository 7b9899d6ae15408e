"""Fitted models as versioned JSON. Loading one never runs code."""

import hashlib
import json
from dataclasses import fields
from typing import Any

import numpy as np

from planfit.errors import PlanfitError
from planfit.files import PathLike, read_text, staged
from planfit.models.base import Model
from planfit.models.registry import model_classes
from planfit.search.heuristics import Heuristic

FORMAT = 1

_OWN_HEURISTIC = "own function"


def check_can_save(model: Any) -> None:
    if type(model) not in model_classes().values():
        raise PlanfitError(
            f"{type(model).__name__} has code of your own, which a model file cannot hold. "
            "Use it in `compare`, or fit and predict from Python."
        )


def save_model(model: Model, path: PathLike, overwrite: bool = False) -> None:
    check_can_save(model)
    model.check_fitted()
    settings = {field.name: getattr(model, field.name) for field in fields(model) if field.init}
    if callable(settings.get("heuristic")) or ":" in settings.get("heuristic", ""):
        settings["heuristic"] = _OWN_HEURISTIC
    content = json.loads(
        json.dumps({"class": type(model).__name__, "settings": settings, "learned": model.learned}, default=_plain)
    )
    with staged(path, overwrite) as draft:
        header = {"planfit_model": FORMAT, "checksum": _checksum(content)}
        draft.write_text(json.dumps(header | content, allow_nan=False), encoding="utf-8")


def load_model(path: PathLike, heuristic: Heuristic | None = None) -> Model:
    """Read a saved model. One that was fitted with your own heuristic must be given it again."""
    text = read_text(path)
    try:
        content = json.loads(text)
        version, checksum = content.pop("planfit_model"), content.pop("checksum")
    except AttributeError, KeyError, RecursionError, TypeError, ValueError:
        raise PlanfitError(f"{path} is not a whole planfit model. Make one with `planfit fit`.") from None
    if version != FORMAT:
        raise PlanfitError(f"{path} has model format {version}, but this planfit reads {FORMAT}. Upgrade planfit.")
    if checksum != _checksum(content):
        raise PlanfitError(f"{path} has been changed or damaged since it was saved. Fit the model again.")
    settings = content["settings"]
    if settings.get("heuristic") == _OWN_HEURISTIC or ":" in settings.get("heuristic", ""):
        if heuristic is None:
            raise PlanfitError(f"{path} was fitted with your own heuristic. Give it again: --heuristic module:name.")
        settings["heuristic"] = heuristic
    elif heuristic is not None:
        raise PlanfitError(f"{path} was not fitted with a heuristic of your own. Leave out --heuristic.")
    if content["class"] not in model_classes():
        raise PlanfitError(f"{path} holds a kind of model that this planfit lacks. Upgrade planfit.")
    model = model_classes()[content["class"]](**settings)
    model.learned = _with_arrays(content["learned"])
    if ":" in model.learned.get("heuristic", ""):
        raise PlanfitError(f"{path} names code to run, which a model file may not. Fit the model again.")
    return model


def _checksum(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"ndarray": value.ravel().tolist(), "dtype": value.dtype.name, "shape": value.shape}
    return value.item()


def _with_arrays(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_arrays(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"ndarray", "dtype", "shape"} and isinstance(value["dtype"], str):
        return np.array(value["ndarray"], value["dtype"]).reshape(value["shape"])
    return {key: _with_arrays(item) for key, item in value.items()}
