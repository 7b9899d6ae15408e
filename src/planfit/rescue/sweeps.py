"""Many runs at once: a table over mazes and settings, and a search for mazes that tell two models apart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from planfit.errors import PlanfitError, TooLargeError
from planfit.progress import track
from planfit.puzzles.rescue import RescueMaze
from planfit.puzzles.rescue_generator import MazeDesign, random_mazes
from planfit.rescue.baseline import RescueBaseline
from planfit.rescue.costs import cost_name
from planfit.rescue.episodes import Episode, plan_rescue
from planfit.rescue.settings import EXPECTED_UTILITY, RescueSettings
from planfit.rescue.world import RescueTask
from planfit.running.parts import run_parts
from planfit.running.settings import running

MAX_RUNS = 100_000

Grid = Mapping[str, Sequence[Any]]
"""The values to try for `preset`, or for any parameter of RescueSettings."""


def sweep_rescue(
    tasks: Sequence[RescueTask],
    grid: Grid | None = None,
    repeats: int = 1,
    seed: int = 0,
    baseline: bool = False,
    planner: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    resume: bool = True,
) -> pd.DataFrame:
    """Run agents with every combination of some settings.

    Args:
        tasks: From `load_rescues`.
        grid: The values to try for `preset`, or for any field of `RescueSettings`.
        repeats: How many runs each combination gets in each maze.
        seed: The seed of all randomness.
        baseline: Also find the most victims that can be saved, with a planner.
        planner: That planner; by default the strongest optimal one installed.
        workers: How many processes; by default all cores, if the run is long.
        scheduler: The address of a Dask cluster to run on.
        resume: Keep finished parts, and use those of a run that stopped.

    Returns:
        A row for each maze, combination and repeat. `plan_rescue` with a row's seed gives its run again.
    """
    with running(workers, scheduler, resume):
        runs = sweep_runs(tasks, grid or {}, repeats, seed, baseline, planner, episodes=False)
    return pd.DataFrame([row for row, _ in runs])


def sweep_runs(
    tasks: Sequence[RescueTask],
    grid: Grid,
    repeats: int,
    seed: int,
    baseline: bool,
    planner: str | None,
    episodes: bool,
) -> list[tuple[dict[str, Any], Episode]]:
    grid = {"preset": ["consistent"], "agent": [EXPECTED_UTILITY], "cost": ["linear"], "timeout": [None], **grid}
    if not 0 < (runs := len(tasks) * repeats * math.prod(map(len, grid.values()))) <= MAX_RUNS:
        raise TooLargeError(f"The sweep has {runs:,} runs. Give mazes and values that make 1 to {MAX_RUNS:,}.")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    models = [(point, RescueSettings.of(**point)) for point in points]  # any mistake shows before the first run
    sweep = _Sweep(tasks, models, [RescueBaseline(task, planner) for task in tasks] if baseline else [], episodes)
    parts = list(product(range(len(tasks)), range(len(models)), range(seed, seed + repeats)))
    return run_parts(
        "Running agents",
        _Sweep.run,
        sweep,
        parts,
        basis=lambda: [[task.identity() for task in tasks], models, baseline, planner, episodes],
    )


@dataclass(frozen=True)
class _Sweep:
    tasks: Sequence[RescueTask]
    models: list[tuple[dict[str, Any], RescueSettings]]
    baselines: list[RescueBaseline]
    keeps_episodes: bool

    def run(self, part: tuple[int, int, int]) -> tuple[dict[str, Any], Any]:
        task, (point, settings), seed = self.tasks[part[0]], self.models[part[1]], part[2]
        try:
            episode = plan_rescue(task, settings, seed)
        except TooLargeError as error:
            raise TooLargeError(f"{task.name}: {error}") from None
        row = {"maze": task.name, **point, "cost": cost_name(settings.cost), "timeout": episode.timeout, "seed": seed}
        if self.baselines:
            row["most_saved"] = self.baselines[part[0]].most_saved(settings)
        return row | episode.summary(), episode if self.keeps_episodes else None


def find_disagreements(
    first: RescueSettings,
    second: RescueSettings,
    count: int = 1,
    design: MazeDesign | None = None,
    seed: int = 0,
    tries: int = 500,
) -> dict[str, RescueMaze]:
    """Random mazes in which two agents see the rooms in different orders, or save different victims.

    Args:
        first: One agent.
        second: The other.
        count: How many mazes to find.
        design: What the mazes have in common.
        seed: The seed of all randomness.
        tries: The most mazes to draw.

    Returns:
        The mazes, by name.
    """
    if first == second:
        raise PlanfitError("The two models are the same. Give them different settings.")
    found: dict[str, RescueMaze] = {}
    for _, maze in zip(track(range(tries), "Trying mazes"), random_mazes(design or MazeDesign(), seed), strict=False):
        task = RescueTask.of(maze)
        one, other = (plan_rescue(task, settings, seed) for settings in (first, second))
        if orders_differ(one.room_order, other.room_order) or one.last.saved != other.last.saved:
            found[f"maze-{len(found) + 1:02}"] = maze
            if len(found) == count:
                return found
    raise PlanfitError(
        f"The models disagree on {len(found)} of {tries} mazes, but {count} are wanted. "
        "Raise `tries`, lower `count`, or choose models that differ more."
    )


def orders_differ(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether the two part ways. One that merely stops sooner has not chosen another room."""
    return any(mine != theirs for mine, theirs in zip(one, other, strict=False))
