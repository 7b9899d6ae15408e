"""The paper's simulation study, three costs at 5 s and 10 s, and a test of each claim that it draws from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.special import stdtrit

from planfit.puzzles.rescue_generator import standard_mazes
from planfit.rescue.costs import COSTS, time_cost
from planfit.rescue.episodes import Episode
from planfit.rescue.settings import PRESETS
from planfit.rescue.sweeps import Grid, orders_differ, sweep_runs
from planfit.rescue.world import RescueTask

SHORT, LONG = TIMEOUTS = (5.0, 10.0)
LINEAR, HYPERBOLIC, INVERSE = COSTS

Verdict = tuple[str, str]
"""`yes`, `no` or `unclear`, and what was measured."""


@dataclass(frozen=True, eq=False)
class PaperStudy:
    runs: pd.DataFrame
    claims: pd.DataFrame
    episodes: dict[tuple[str, str, str, float], Episode]
    """By preset, maze, cost and timeout."""

    def flips(self, preset: str) -> list[str]:
        """The mazes in which, with linear cost, the order of the rooms changes with the timeout."""
        return _flips(_by_maze(self.runs, preset))


def rerun_rescue_paper(
    tasks: Sequence[RescueTask] | None = None, baseline: bool = False, planner: str | None = None
) -> PaperStudy:
    """Run both presets at the paper's costs and timeouts, and test the paper's claims.

    The authors' maps are not public, so a claim that they make of one map holds here if any maze shows it. A claim
    about means holds if the 95% interval of the difference, paired by maze, is above 0, and is unclear if it includes
    0.

    Args:
        tasks: The mazes; by default the ten standard test mazes.
        baseline: Also find the most victims that can be saved, with a planner.
        planner: That planner; by default the strongest optimal one installed.

    Returns:
        The frames `runs` and `claims`, and the `episodes`.
    """
    tasks = tasks or [RescueTask.of(maze, name) for name, maze in standard_mazes().items() if name.startswith("test")]
    grid: Grid = {"preset": list(PRESETS), "cost": COSTS, "timeout": TIMEOUTS}
    rows, episodes = [], {}
    for row, episode in sweep_runs(tasks, grid, 1, 0, baseline, planner, episodes=True):
        rows.append(row | _first_and_early(episode))
        episodes[row["preset"], row["maze"], row["cost"], row["timeout"]] = episode
    runs = pd.DataFrame(rows)
    claims = [(text, preset, *test(_by_maze(runs, preset))) for text, test in _CLAIMS.items() for preset in PRESETS]
    return PaperStudy(runs, pd.DataFrame(claims, columns=["claim", "preset", "holds", "measured"]), episodes)


def _first_and_early(episode: Episode) -> dict[str, int]:
    layout, first = episode.task.layout, episode.room_order[:1]
    sightings = [moment for leg in episode.legs for moment in leg.moments if moment.seen - episode.first.seen]
    early = [moment for leg in episode.legs for moment in leg.moments if moment.clock <= episode.timeout / 2]
    return {
        "first_room_size": sum(layout.sizes[layout.sight.region_number[room]] for room in first),
        "first_room_steps": episode.settings.steps_in(sightings[0].clock) if sightings else 0,
        "rooms_by_half_time": len((early[-1] if early else episode.first).seen),
    }


def _by_maze(runs: pd.DataFrame, preset: str) -> pd.DataFrame:
    """A row for each maze. `table[measure, cost]` has a column for each timeout."""
    return runs[runs["preset"] == preset].set_index(["maze", "cost", "timeout"]).unstack([1, 2]).sort_index(axis=1)


def _some(mazes: Sequence[str], table: pd.DataFrame) -> Verdict:
    """A claim that the paper makes of one map holds if any maze shows it."""
    listed = f" ({', '.join(mazes[:4])}{', ...' if len(mazes) > 4 else ''})" if len(mazes) else ""
    return "yes" if len(mazes) else "no", f"{len(mazes)} of {len(table)} mazes{listed}"


def _all_positive(*differences: pd.Series) -> str:
    """Whether each difference, paired by maze, is above 0 by its 95% t interval."""
    means = np.array([values.mean() for values in differences])
    margins = np.array([stdtrit(len(values) - 1, 0.975) * values.sem() for values in differences])
    return "yes" if (means - margins > 0).all() else "no" if (means + margins <= 0).any() else "unclear"


def _hyperbolic_is_worth_least(table: pd.DataFrame) -> Verdict:
    value, text = _by_cost(table["value"])
    return _all_positive(value[LINEAR] - value[HYPERBOLIC], value[INVERSE] - value[HYPERBOLIC]), f"mean value: {text}"


def _by_cost(measure: pd.DataFrame) -> tuple[dict[str, pd.Series], str]:
    """Each maze's mean over the timeouts, for each cost, and the overall means as text."""
    means = {cost: measure[cost].mean(axis=1) for cost in COSTS}
    return means, ", ".join(f"{cost} {values.mean():.2f}" for cost, values in means.items())


def _explores_most(leader: str, rooms: pd.DataFrame, when: str) -> Verdict:
    means, text = _by_cost(rooms)
    leads = [means[leader] - means[cost] for cost in COSTS if cost != leader]
    return _all_positive(*leads), f"rooms seen {when} half time: {text}"


def _curves_are_ordered(_table: pd.DataFrame) -> Verdict:
    inside = np.linspace(0, 1, 101)[1:-1]
    curves = [[time_cost(inside * end, end, cost) for cost in (HYPERBOLIC, LINEAR, INVERSE)] for end in TIMEOUTS]
    ordered = (np.diff(curves, axis=1) > 0).all(axis=1)
    return "yes" if ordered.all() else "no", f"at {ordered.sum()} of {ordered.size} times"


def _linear_is_like_inverse(table: pd.DataFrame) -> Verdict:
    paths = table["path"]
    inverse, hyperbolic = ((paths[LINEAR] == paths[cost]).mean(axis=1) for cost in (INVERSE, HYPERBOLIC))
    text = f"same path as linear: inverse-hyperbolic {inverse.mean():.0%}, hyperbolic {hyperbolic.mean():.0%}"
    return _all_positive(inverse - hyperbolic), text


def _more_time_gives_more(table: pd.DataFrame) -> Verdict:
    rooms, saved = (table[measure].T.groupby(level="timeout").mean().T for measure in ("rooms_seen", "saved"))
    text = ", ".join(
        f"{name} {counts[SHORT].mean():.2f} to {counts[LONG].mean():.2f}"
        for name, counts in (("rooms", rooms), ("saved", saved))
    )
    return _all_positive(rooms[LONG] - rooms[SHORT], saved[LONG] - saved[SHORT]), text


def _hyperbolic_only_looks(table: pd.DataFrame) -> Verdict:
    saved, found = table["saved", HYPERBOLIC], table["found", HYPERBOLIC]
    return _some(table.index[(found[SHORT] > 0) & (saved[SHORT] == 0) & (saved[LONG] > 0)], table)


def _flips(table: pd.DataFrame) -> list[str]:
    orders = table["room_order", LINEAR]
    return [maze for maze, row in orders.iterrows() if orders_differ(row[SHORT].split(), row[LONG].split())]


def _only_hyperbolic_goes_far(table: pd.DataFrame) -> Verdict:
    def goes_far(cost: str) -> pd.Series:
        size, steps = table["first_room_size", cost], table["first_room_steps", cost]
        return (size[SHORT] > 0) & (size[LONG] > size[SHORT]) & (steps[LONG] > steps[SHORT])

    return _some(table.index[goes_far(HYPERBOLIC) & ~goes_far(LINEAR) & ~goes_far(INVERSE)], table)


def _loiters(table: pd.DataFrame) -> Verdict:
    return _some(table.index[((table["looks_again"] > 1) & (table["rooms_seen"] < table["rooms"])).any(axis=1)], table)


_CLAIMS: dict[str, Callable[[pd.DataFrame], Verdict]] = {
    "Before the timeout, inverse hyperbolic cost > linear > hyperbolic": _curves_are_ordered,
    "Linear paths are more like inverse hyperbolic than hyperbolic ones": _linear_is_like_inverse,
    "Linear and inverse hyperbolic reach a higher value than hyperbolic": _hyperbolic_is_worth_least,
    "Hyperbolic explores most early on": lambda table: _explores_most(HYPERBOLIC, table["rooms_by_half_time"], "by"),
    "Inverse hyperbolic explores most late on": lambda table: _explores_most(
        INVERSE, table["rooms_seen"] - table["rooms_by_half_time"], "after"
    ),
    "With 10 s the agent sees and saves more than with 5 s": _more_time_gives_more,
    "Hyperbolic can leave every victim at 5 s, yet rescue at 10 s": _hyperbolic_only_looks,
    "With linear cost, the room order can flip with the timeout": lambda table: _some(_flips(table), table),
    "Hyperbolic alone can turn to a farther, larger room at 10 s": _only_hyperbolic_goes_far,
    "The agent can loiter in sight of a victim while rooms stay unseen": _loiters,
}
