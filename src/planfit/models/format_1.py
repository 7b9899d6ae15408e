"""Rewrites the JSON of a model file of format 1 as that of format 2, so that it predicts as it did."""

from typing import Any

import numpy as np

from planfit.arrays import Array
from planfit.frozen import array_as_json
from planfit.puzzles.rescue import MAX_ROOMS

type Json = dict[str, Any]

_NAVIGATOR_FEATURES = [
    "planned value", "log steps", "log cells", "straight on", "rightwards", "upwards", "turns back", "rescue",
    "far-sighted value", "short-sighted value", "other value", "steps", "cells per step", "share of cells", "nearest",
    "too late", "turns left", "log ways that start alike", "bends", "straight line distance",
]  # fmt: skip


def as_format_2(content: Json) -> Json:
    old = content["learned"]
    people: Json = {name: [] for name in old.get("users", ())} | {
        name: [trial.split(" ", 1) for trial in record["trials"]] for name, record in old.get("people", {}).items()
    }
    origin = {
        "domain": old["domain"],
        "settings": {"kind": old["kind"]},
        "simulated": old["simulated"],
        "trials": people,
        "named_tasks": list(old.get("tasks", ())),
    }
    pauses = old["pauses"] or array_as_json(np.empty((0, 100)))
    learned = _LEARNED.get(content["class"], lambda old: old.get("lapse"))(old)
    if old["kind"] == "rescue" and content["class"] in ("Navigator", "PerPerson", "Horizon"):
        # No horizon was chosen for them, however large the maze, and Horizon ignored one that was given.
        given = content["class"] != "Horizon" and content["settings"].get("max_depth")
        content["settings"]["max_depth"] = given or MAX_ROOMS
    return content | {"fit": {"origin": origin, "pauses": pauses, "learned": learned}}


def _array(value: Any) -> Array:
    return np.reshape(value["ndarray"], value["shape"]) if isinstance(value, dict) else np.array(value, float)


def _lookahead(old: Json) -> Json:
    return {"depth": old["depth"], "heuristic": old.get("heuristic")}


def _proact(old: Json) -> Json:
    setup = {"lookahead": _lookahead(old), "detector": old.get("detector")}
    return {"setup": setup} | {key: old[key] for key in ("intercept", "users", "tasks")}


def _effects(means: Json, covariances: Json, spread: Array, centred: Json) -> Json:
    """A member without a covariance has the population's."""
    width = len(spread)
    stacked = np.reshape([_array(covariances.get(key, spread.tolist())) for key in means], (-1, width, width))
    variances = [
        _array(centred[key]) if key in centred else np.diag(own) for key, own in zip(means, stacked, strict=True)
    ]
    return {
        "keys": list(means),
        "means": array_as_json(np.reshape([_array(own) for own in means.values()], (-1, width))),
        "covariances": array_as_json(stacked),
        "centred_variances": array_as_json(np.reshape(variances, (-1, width))),
        "total_variances": array_as_json(np.einsum("mii->mi", stacked)),
        "spread": array_as_json(spread),
    }


def _shared(old: Json) -> Json:
    kept = ("weights", "weight_errors", "converged", "log_likelihood", "evaluations")
    return {key: old[key] for key in kept if key in old} | {"option_keys": old["keys"]}


def _replanner(old: Json) -> Json:
    spreads, centred = [_array(spread) for spread in old["spreads"]], old.get("centred_variances", ({}, {}))
    means, covariances = ({name: own[key] for name, own in old["people"].items()} for key in ("effects", "covariance"))
    posterior = _shared(old) | {
        "people": _effects(means, covariances, spreads[0], centred[0]),
        "tasks": _effects(old["tasks"], old["task_covariances"], spreads[1], centred[1]),
        "option_effects": old["option_effects"],
        "option_variances": np.ravel(spreads[2:]).tolist(),
        "information_per_decision": old["information_per_decision"],
    }
    setup = {key: old[key] for key in ("cues", "habits", "schemas", "timed")} | {
        "covariates": [term["label"] for term in old["terms"]],
        "lookahead": _lookahead(old),
        "typical_log_time": 0.0,
    }
    return {"setup": setup, "terms": old["terms"], "posterior": posterior}


def _ensemble(old: Json) -> Json:
    counts = dict(zip(("keys", "sums"), old["counts"], strict=True))
    return {"replanner": _replanner(old), "counts": counts, "trees": old["trees"], "temperature": old["temperature"]}


def _navigator(old: Json) -> Json:
    spread = _array(old["spread"])
    covariances = {name: np.diag(_array(errors) ** 2).tolist() for name, errors in old["user_errors"].items()}
    posterior = _shared(old) | {
        "people": _effects(old["users"], covariances, spread, {}),
        "tasks": _effects(old["tasks"], {}, 1e-10 * np.eye(len(spread)), {}),
        "option_effects": old["appeal"],
        "option_variances": [0.0] * len(old["keys"]),
        "information_per_decision": None,
    }
    pace = {name: _array(own).item() for name, own in old["pace"].items()}
    setup = {
        "features": _NAVIGATOR_FEATURES,
        "personal": len(spread),
        "carried": [],
        "pace": {"timed": old["timed"], "usual": old["usual_pause"], "people": pace},
    }
    return {"setup": setup, "terms": old["terms"], "posterior": posterior}


def _places(old: Json) -> Json:
    kept = {key: old[key] for key in ("users", "median", "log_likelihoods") if key in old}
    return kept | {"constant_log_likelihoods": _array(old.get("constant_log_likelihoods", [])).tolist()}


_LEARNED = {
    "ProAct": _proact,
    "Replanner": _replanner,
    "Ensemble": _ensemble,
    "Navigator": _navigator,
    "PerPerson": _places,
    "Horizon": _places,
    "Cloning": lambda old: {key: old[key] for key in ("inputs", "actions", "weights", "biases", "lapse")},
}
"""The rules have only their lapse."""
