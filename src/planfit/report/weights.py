"""What the names in a model's table of weights stand for."""

import re
from typing import Any

import pandas as pd

from planfit.models.mazes.features import FEATURES
from planfit.models.mazes.navigator import Navigator
from planfit.models.replanner.model import Replanner
from planfit.models.replanner.structure import PARAMETERS

_CONTEXTS = {
    "pause": "after a pause that is long for the person",
    "no hesitation": "with the length of a pause that is shorter than the person's usual one",
    "first leg": "on a trial's first leg",
    "earlier trials": "after trials in which the person's first choice stood out in it",
    "earlier finds": "after trials in which such a first choice found something, against nothing",
}
_TARGETS = {name: parameter.meaning.split(";")[0] for name, parameter in PARAMETERS.items()} | {
    "depth": "the leaning towards longer plans",
    "solution": "the odds that a new plan is a whole solution",
    "solution hazard": "the odds of dropping a whole solution",
    "lapse": "the odds of a random action",
    "fluency": "the change in the pause while following a whole solution",
    "growth": "how thinking time grows with the length of the plan",
    "spread": "how much pauses vary while following a plan",
    "thinking spread": "how much pauses vary on replanning",
    "log precision": "how closely actions follow the plan",
    "log prior": "how often a new plan is of this kind",
    "choice, following (.+)": r"the liking for an option while following a \1",
    "choice, new (.+)": r"the liking for an option just after making a \1",
}
_CUES = {
    "constant": "its baseline",
    "first step": "at a trial's first step",
    "log step": "as the trial goes on",
    "log distance": "further from the goal",
    "dead end": "where the goal can no longer be reached",
    "one way on": "where at most one option does not undo the last action",
    "log ways on": "with more options that do not undo the last action",
    "misleading nearby": "where options that look best two steps ahead are not optimal",
    "misleading further": "where options that look best four steps ahead are not optimal",
    "after a slip": "after an action that was not optimal",
    "after an undo": "after an action that undid the one before",
    "after progress": "after an action that looked like progress",
    r"after (\S+)": r"after the action \1",
    "undo": "if it undoes the last action",
    "revisit": "if it returns to an earlier position, other than by undoing",
    "looks worse at once": "by how much worse than the best it looks one step ahead",
    "looks worse in two": "by how much worse than the best it looks two steps ahead",
    r"repeats argument (\d+)": r"if its argument \1 is that of the last action",
    r"is (\S+)": r"if it is the action \1",
    "short chains against long": "if a short chain of reasoning back from the goal favours it more than a long one",
    "one goal against two": "if it serves the next goal better than the next two",
    "four goals against two": "if it serves the next four goals better than the next two",
    "detour": "if it reaches in two actions what one would have reached",
    "follow up": "if the last action has made it possible",
    "solution": "for a whole solution",
    r"depth (\d+)": r"for a partial plan of depth \1",
}
"""The keys here and in `_TARGETS` are patterns."""


def with_meanings(weights: pd.DataFrame, model: Any) -> pd.DataFrame:
    """A theory's weights are its parameters, which explain themselves."""
    if not isinstance(model, Navigator | Replanner):
        return weights
    covariates = {term.label: f"with the covariate “{term.label}”" for term in model.learned.terms}
    if isinstance(model, Navigator):
        meanings = [
            _of_feature(target.replace("_", " "), (_CONTEXTS | covariates).get(cue))
            for target, cue in zip(weights["acts_on"], weights["cue"], strict=True)
        ]
    else:
        meanings = [
            f"{_look_up(target, _TARGETS)}: {covariates.get(cue) or _look_up(cue, _CUES)}"
            for target, cue in zip(weights["acts_on"], weights["cue"], strict=True)
        ]
    return weights.assign(meaning=meanings)


def _of_feature(feature: str, context: str | None) -> str:
    if feature == "lapse":
        return "the odds of a random choice"
    liking = f"the liking for {FEATURES[feature]}"
    return f"how {liking} changes {context}" if context else liking


def _look_up(name: str, meanings: dict[str, str]) -> str:
    matches = ((re.fullmatch(pattern, name), meaning) for pattern, meaning in meanings.items())
    return next((match.expand(meaning) for match, meaning in matches if match), name)
