"""The data of the report's viewer: for each trial, a frame for each decision and one for the end."""

import base64
import gzip
import json
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from planfit.arrays import Array, ranges
from planfit.environments.base import Capability
from planfit.errors import TooLargeError, UnavailableError
from planfit.evaluation.comparison import Comparison
from planfit.report.boards import SQUARES, Artist, MazeArtist, artist_for
from planfit.report.folder import Tables
from planfit.studies.study import Study

MAX_MODELS = 6
MAX_STEPS = 150_000
MAX_POSITIONS = 30_000
MAX_BYTES = 3_500_000
_SCALE = 1000
"""Probabilities are stored as whole thousandths, and -1 where there is none."""


class Forecasts(NamedTuple):
    held_out: Array
    """For each decision, whether `by_model` gives its held-out probabilities, rather than fitted ones."""
    by_model: Mapping[str, Array]
    """A probability, or NaN, for each row of `study.options`."""
    replanning: Array | None
    replanning_by: str


@dataclass(frozen=True)
class Viewer:
    packed: str
    trials: int
    of_trials: int


def pack(text: str) -> str:
    """Text as the page's `unpack` reads it. No character of the result means anything in HTML."""
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def forecasts_of(comparison: Comparison, explained: Mapping[str, Tables]) -> Forecasts:
    """Where a decision was never held out, the models that are fitted to the whole study anyway stand in."""
    decisions = comparison.study.decisions
    held_out = np.bincount(comparison.held_out, minlength=len(decisions)) > 0
    ranked = list(comparison.models["name"])
    shown = [name for name in ranked if name in ranked[:MAX_MODELS] or name in list(explained)[:2]]
    by_model = {name: comparison.predictions[name].copy() for name in shown}
    if not held_out.all():
        for name in set(shown) & set(explained):
            by_model[name][decisions.options_of(~held_out)] = comparison.fitted(name).probabilities(
                decisions, ~held_out
            )
        # The first is the one that the viewer opens with, so it should have something to say at every step.
        by_model = dict(sorted(by_model.items(), key=lambda item: item[0] not in explained))
    for name, found in explained.items():
        if "replanning" in found:
            return Forecasts(held_out, by_model, found["replanning"]["replanning"].to_numpy(), name)
    return Forecasts(held_out, by_model, None, "")


def _fatal_options(study: Study, planner: str | None) -> Array:
    """For each option, whether the goal cannot be reached after it. None is marked where that is not known."""
    decisions = study.decisions
    if Capability.SEARCH in study.tasks.offers:
        with suppress(TooLargeError, UnavailableError):
            return np.isinf(decisions.searchable.oracle.steps_by(decisions.position, planner)[decisions.option, 0])
    return np.zeros(len(decisions.option), bool)


def make_viewer(study: Study, forecasts: Forecasts, seed: int, planner: str | None) -> Viewer:
    """All trials that have a decision, or as large a random sample of them as fits the page."""
    decisions = study.decisions
    order = np.random.default_rng(seed).permutation(len(decisions.trial_length))
    lengths = decisions.trial_length[order]
    is_new = ~pd.Series(decisions.position[ranges(decisions.trial_starts[order], lengths)]).duplicated().to_numpy()
    positions = is_new.cumsum()[lengths.cumsum() - 1]
    steps = lengths.cumsum() * len(study.steps) / len(decisions)
    count = max(int(((steps <= MAX_STEPS) & (positions <= MAX_POSITIONS)).sum()), 1)
    fatal = _fatal_options(study, planner)
    while True:
        data = _Frames(study).data(np.sort(order[:count]), forecasts, fatal)
        packed = pack(json.dumps(data, separators=(",", ":")))
        if len(packed) <= MAX_BYTES or count == 1:
            return Viewer(packed, count, len(order))
        count = max(int(0.9 * count * MAX_BYTES / len(packed)), 1)


class _Frames:
    """A scene is a drawing with the labels of its options. Each distinct one is made and stored once."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.artists: dict[str, Artist] = {}
        self.scenes: list[dict[str, Any]] = []
        self._scene_numbers: dict[Hashable, int] = {}
        self._pictures: dict[str, int] = {}

    def data(self, trials: Array, forecasts: Forecasts, fatal: Array) -> dict[str, Any]:
        study, decisions = self.study, self.study.decisions
        rows = ranges(decisions.trial_starts[trials], decisions.trial_length[trials])
        keys = pd.MultiIndex.from_frame(study.trials[["participant", "trial"]])
        people = np.array(decisions.participant_names, object)[decisions.trial_participant[trials]]
        played = keys.get_indexer(pd.MultiIndex.from_arrays([people, decisions.trial_number[trials]]))
        table = study.trials.iloc[played]
        outcomes = table["solved"].map({True: "solved", False: "not solved"})
        if "outcome" in table:
            outcomes = table["outcome"].where(table["outcome"].fillna("") != "", outcomes).astype(str)
        records = [
            {"participant": person, "number": int(number), "task": task, "outcome": outcome}
            | {"scenes": self._scenes(trial, own, task)}
            for trial, own, person, number, task, outcome in zip(
                trials, played, people, table["trial"], table["task"], outcomes, strict=True
            )
        ]
        options = decisions.options_of(rows)
        goals = {name: self._stored(artist.goal) for name, artist in self.artists.items()}
        return {
            "trials": records,
            "goals": list(goals.items()),
            "scenes": self.scenes,
            "pictures": list(self._pictures),
            "squares": SQUARES,
            "step": (decisions.step[rows] + 1).tolist(),
            "choice": decisions.choice[rows].tolist(),
            "fatal": _whole(1.0 * fatal[options]),
            "pause": _whole(decisions.time_ms[rows]),
            "heldOut": _whole(1.0 * forecasts.held_out[rows]),
            "replanning": None if forecasts.replanning is None else _whole(_SCALE * forecasts.replanning[rows]),
            "models": [(name, _whole(_SCALE * values[options])) for name, values in forecasts.by_model.items()],
        }

    def _scenes(self, trial: int, played: int, task: str) -> list[int]:
        """`trial` counts among the trials that have a decision, and `played` among all."""
        tasks, decisions, actions = self.study.tasks, self.study.decisions, self.study.replayed
        if task not in self.artists:
            self.artists[task] = artist_for(tasks, task)
        artist = self.artists[task]
        own = slice(*decisions.trial_starts[trial : trial + 2])
        moves = actions.option[actions.chosen[slice(*actions.trial_starts[played : played + 2])]]
        if not isinstance(artist, MazeArtist):
            visited = decisions.position[own].tolist()
            scenes = [self._scene(task, position, tasks.positions.moves[position]) for position in visited]
            return [*scenes, self._scene(task, tasks.positions.after(moves[-1]), ())]
        moments, walked = artist.follow([actions.option_names[move] for move in moves])
        offered = [tuple(tasks.position(number).options) for number in decisions.position[own]]
        stops = zip([*decisions.step[own], len(moves)], [*offered, ()], strict=True)
        return [self._scene(task, (moments[step], walked[: step + 1], options), options) for step, options in stops]

    def _scene(self, task: str, place: Hashable, options: Any) -> int:
        key = task, place, bool(options)
        if key not in self._scene_numbers:
            artist = self.artists[task]
            self._scene_numbers[key] = len(self.scenes)
            self.scenes.append(self._stored(artist.draw(place)) | {"options": artist.labels(list(options))})
        return self._scene_numbers[key]

    def _stored(self, drawing: Any) -> Any:
        """Many scenes share a picture, which is far longer than the rest of them."""
        if isinstance(drawing, dict) and "svg" in drawing:
            return drawing | {"svg": self._pictures.setdefault(drawing["svg"], len(self._pictures))}
        return drawing


def _whole(values: Array) -> list[int]:
    return np.nan_to_num(values.round(), nan=-1).astype(np.int64).tolist()
