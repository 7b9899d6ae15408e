"""How fast people move through rescue mazes, in the terms that the maze models plan with."""

import pandas as pd

from planfit.arrays import Array
from planfit.progress import note
from planfit.rescue.settings import RescueSettings

PACE = ("step_time", "k")
"""The settings of study.toml that hold it: the seconds of a step, and the steps that a rescue takes."""


def median_seconds(steps: pd.DataFrame, rules: RescueSettings) -> tuple[float, float]:
    """The median move and the median rescue. Where the log has no timed one, it is what `rules` assume."""
    times = [steps["time_ms"][steps["action"].str.startswith(verb)].dropna() / 1000 for verb in ("(move ", "(rescue ")]
    assumed = rules.step_time, rules.k * rules.step_time
    move, rescue = (float(own.median()) if len(own) else usual for own, usual in zip(times, assumed, strict=True))
    return move, rescue


def pace_settings(move_seconds: float, rescue_seconds: float) -> dict[str, float]:
    """The nearest `step_time` and `k` that the models accept."""
    step_time = min(max(round(move_seconds, 2), 0.05), 60)
    return {"step_time": step_time, "k": min(max(round(rescue_seconds / step_time), 0), 1000)}


def check_pace(actions: pd.Series, time_ms: Array, rules: RescueSettings) -> None:
    """Say so if people moved at quite another pace than the models plan with."""
    assumed = rules.step_time, rules.k * rules.step_time
    move, rescue = median_seconds(pd.DataFrame({"action": actions, "time_ms": time_ms}), rules)
    if not (2 / 3 < move / assumed[0] < 3 / 2 and abs(rescue - assumed[1]) <= max(assumed[1] / 3, assumed[0])):
        step, k = pace_settings(move, rescue).values()
        note(
            f"The median move takes {move:.2g} s and the median rescue {rescue:.2g} s, but the models plan with "
            f"{assumed[0]:g} s and {assumed[1]:g} s. Add step_time = {step:g} and k = {k} to "
            "study.toml, or check that times are in milliseconds."
        )
