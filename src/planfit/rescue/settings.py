"""The parameters of an agent, and the two presets."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from planfit.errors import PlanfitError, did_you_mean
from planfit.plugins import load_object
from planfit.puzzles.rescue import MAX_ROOMS, MAX_SECONDS
from planfit.rescue.costs import COSTS, SCALINGS, Cost

EXPECTED_UTILITY = "expected-utility"
AGENTS = (EXPECTED_UTILITY, "random", "nearest", "largest", "cells-per-step", "keep-direction")

PRESETS: dict[str, dict[str, Any]] = {
    "consistent": {},
    "paper": {
        "cost_weight": 1.0,
        "expected_victims": 1.0,
        "pay_time_once": False,
        "plan_rescue_time": False,
        "rescue_must_fit": False,
        "late_options": True,
        "repeat_victim_reward": True,
        "instant_rescue": True,
    },
}

_RANGES = {
    "temperature": (0, 1e6),
    "curvature": (0, 1000),
    "alpha": (0, 1e6),
    "r": (0, 1e6),
    "k": (0, 1000),
    "gamma": (0, 1),
    "step_time": (0.05, 60),
    "timeout": (0, MAX_SECONDS),
    "horizon": (1, MAX_ROOMS),
    "cost_weight": (0, 1e6),
    "expected_victims": (0, MAX_ROOMS),
}
_WHOLE = ("k", "horizon")
_OPTIONAL = ("timeout", "horizon")
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}


@dataclass(frozen=True)
class RescueSettings:
    """A rescue agent and its world. The defaults are the preset `consistent`.

    The preset `paper` has `cost_weight` and `expected_victims` of 1, and the opposite of each of the last six switches.
    With `instant_rescue` the agent can save more than the baseline; turn it off for paths that a person could walk.

    `nearest` values an option at minus its steps, `largest` at the cells that it reveals, `cells-per-step` at their
    ratio, and `keep-direction` at minus the quarter turns on its route. These four value a rescue at 1 and a skip at 0.
    `random` draws any option, rescue and skip too. A greedy agent takes the nearest of tied options.

    Args:
        agent: `expected-utility`, or a simple rule: `random`, `nearest`, `largest`, `cells-per-step` or
            `keep-direction`.
        temperature: Of the softmax over options. At 0 the agent is greedy.
        cost: The shape f of the cost of time: `linear`, `hyperbolic`, `inverse-hyperbolic`, or your own function.
        scaling: `timeout` makes C(T) = T; `area` gives the same area under C as under t.
        curvature: C(t) is proportional to f(curvature * t). At 0 every cost is linear.
        alpha: The reward for seeing a cell, as a share of r.
        r: The reward for a victim, per cell of its room; with `flat_reward`, in all.
        flat_reward: A victim is worth the same in a room of any size.
        k: The steps that picking up a victim takes.
        gamma: The discount for each look.
        step_time: The seconds that a step takes.
        timeout: Seconds, or None for the maze's own limit.
        horizon: How many rooms ahead the agent plans, or None for all.
        cost_weight: The weight of the cost of time against the rewards.
        expected_victims: A room of n cells, among H hidden at the start, holds a victim with
            p = min(1, expected_victims * n / H).
        pay_time_once: A leg costs C(end) - C(start). Otherwise it costs C(end).
        plan_rescue_time: After a rescue the plan goes on from the victim, later. Otherwise it goes on from the lookout,
            at once.
        rescue_must_fit: A rescue that would end after the timeout is ruled out.
        late_options: A lookout that cannot be reached in time is still an option, worth 0.
        repeat_victim_reward: Each later look at a found victim pays for one cell again.
        instant_rescue: When acting, a rescue neither moves the agent nor takes time.
    """

    agent: str = EXPECTED_UTILITY
    temperature: float = 0.0
    cost: Cost = "linear"
    scaling: str = "timeout"
    curvature: float = 1.0
    alpha: float = 0.2
    r: float = 1.0
    flat_reward: bool = False
    k: int = 5
    gamma: float = 1.0
    step_time: float = 0.4
    timeout: float | None = None
    horizon: int | None = None

    # The presets differ in the rest.
    cost_weight: float = 0.25
    expected_victims: float = 2.0
    pay_time_once: bool = True
    plan_rescue_time: bool = True
    rescue_must_fit: bool = True
    late_options: bool = False
    repeat_victim_reward: bool = False
    instant_rescue: bool = False

    def __post_init__(self) -> None:
        _check_choice("agent", self.agent, AGENTS)
        _check_choice("scaling", self.scaling, SCALINGS)
        if isinstance(self.cost, str) and ":" in self.cost:
            load_object(self.cost)  # now, so that workers can be sent the function
        elif not callable(self.cost):
            _check_choice("cost", self.cost, (*COSTS, "module:function"))
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is bool and not isinstance(value, bool):
                raise PlanfitError(f"{field.name} is '{value}'. Give true or false.")
            if field.name in _RANGES and not (value is None and field.name in _OPTIONAL):
                (low, high), whole = _RANGES[field.name], field.name in _WHOLE
                is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
                if not is_number or not low <= value <= high:
                    kind = "a whole number" if whole else "a number"
                    raise PlanfitError(f"{field.name} is '{value}'. Give {kind} from {low:,g} to {high:,.0f}.")

    @classmethod
    def of(cls, preset: str = "consistent", **changes: Any) -> RescueSettings:
        """A preset with any of its parameters changed.

        Args:
            preset: The preset's name.
            **changes: Values for any of this class's fields.

        Returns:
            The settings.
        """
        _check_choice("preset", preset, PRESETS)
        for name in changes:
            _check_choice("parameter", name, [field.name for field in fields(cls)])
        return replace(cls(), **PRESETS[preset] | changes)

    def steps_in(self, seconds: float) -> int:
        """The whole steps that fit. The slack keeps 1.2 / 0.4 from rounding down to 2."""
        return math.floor(seconds / self.step_time + 1e-9)


def read_assignments(texts: Iterable[str]) -> dict[str, list[Any]]:
    """Texts such as `gamma=0.5,1` or `preset=paper k=3`, as each parameter's list of values."""
    found: dict[str, list[Any]] = {}
    for item in (item for text in texts for item in text.replace(", ", ",").split()):
        name, _, values = item.partition("=")
        name = name.lower().replace("-", "_")
        if not values.strip(",") or "=" in values:
            raise PlanfitError(f"Cannot read '{item}'. Write NAME=VALUE, as in gamma=0.9, with spaces between several.")
        if name in found:
            raise PlanfitError(f"{name} is given twice. Give it once.")
        found[name] = [_value(word) for word in values.split(",") if word]
    return found


def single_values(assignments: Mapping[str, list[Any]]) -> dict[str, Any]:
    for name, values in assignments.items():
        if len(values) > 1:
            raise PlanfitError(f"{name} has {len(values)} values. Give one, or use `planfit rescue sweep`.")
    return {name: values[0] for name, values in assignments.items()}


def _value(word: str) -> Any:
    if word.isdecimal():
        return int(word)
    try:
        return float(word)
    except ValueError:
        return word if ":" in word else _WORDS.get(word.lower(), word.lower())


def _check_choice(name: str, value: Any, known: Iterable[str]) -> None:
    if value not in (known := list(known)):
        raise PlanfitError(f"There is no {name} '{value}'.{did_you_mean(str(value), known)} Use {', '.join(known)}.")
