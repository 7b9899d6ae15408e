"""The speed of the rescue search: against a plain tree, on 12 rooms exactly, and on 50 rooms with a horizon.

    python benchmarks/rescue_search.py

Needs Linux. Times are CPU seconds, the best of three runs.

The plain tree is that of the tests, with its routes cached so that it pays for the recursion alone. It is too large to
walk, so its nodes are counted with a memo and its speed is taken from a sample. Like planfit, it replans at each leg.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import planfit
from planfit.compiled import Kernel

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from rescue.plain_tree import PlainTree  # noqa: E402

SAMPLE_NODES = 100_000
REPEATS = 3

# Each room lies round a corner from the corridor, so the 12 can be seen in any order: no maze has more sets of them.
COMB = """time: 60
#?V##??##?V##??##?V##??#
#??##??##??##??##??##??#
#.###.###.###.###.###.##
..##..##..##..##..##..##
.###.###.###.###.###.###
..........S..........###
.###.###.###.###.###.###
..##..##..##..##..##..##
#.###.###.###.###.###.##
#??##??##??##??##??##??#
#??##V?##??##V?##??##V?#
"""


class SampleFull(Exception):
    pass


class SampledTree(PlainTree):
    def __init__(self, *arguments) -> None:
        super().__init__(*arguments)
        self.routes = {}

    def lookouts(self, cell, seen, watched):
        if self.nodes >= SAMPLE_NODES:
            raise SampleFull
        if (key := (cell, frozenset(seen), frozenset(watched))) not in self.routes:
            self.routes[key] = super().lookouts(cell, seen, watched)
        return self.routes[key]


class CountedTree(PlainTree):
    def __init__(self, *arguments) -> None:
        super().__init__(*arguments)
        self.known = {}

    def value(self, cell, seen, step, watched, depth, victims):
        key = (cell, frozenset(seen), round(step), frozenset(watched), tuple(victims))
        if key in self.known:
            self.nodes += self.known[key][1]
        else:
            before = self.nodes
            self.known[key] = super().value(cell, seen, step, watched, depth, victims), self.nodes - before
        return self.known[key][0]


def cpu_seconds(function, *arguments) -> float:
    start = time.process_time()
    with suppress(SampleFull):
        function(*arguments)
    return time.process_time() - start


def walk(tree: PlainTree, episode: planfit.Episode) -> None:
    for leg in episode.legs:
        tree.values_at(leg.before)


def against_the_tree() -> None:
    print("Preset paper, 10 s, a whole episode, with the kernels loaded\n")
    print("| Maze | Tree nodes | Tree, s | planfit, ms | Times faster |\n|---|---|---|---|---|")
    Kernel.work_worth_compiling = 0
    settings, times = planfit.RescueSettings.of("paper", timeout=10), []
    for name, maze in planfit.standard_mazes().items():
        if name.startswith("test"):
            task = planfit.RescueTask.of(maze)
            episode = planfit.plan_rescue(task, settings)
            ours = min(cpu_seconds(planfit.plan_rescue, task, settings) for _ in range(REPEATS))
            walk(counted := CountedTree(maze.rows, "paper", 10), episode)
            samples = [SampledTree(maze.rows, "paper", 10) for _ in range(REPEATS)]
            plain = counted.nodes * min(cpu_seconds(walk, tree, episode) / tree.nodes for tree in samples)
            times.append((plain, ours))
            print(f"| {name} | {counted.nodes:.2g} | {plain:.2g} | {1000 * ours:.1f} | {plain / ours:.2g} |")
    plain, ours = map(sum, zip(*times, strict=True))
    print(f"\nAll ten: {plain / ours:.2g} times faster. Median: {median(a / b for a, b in times):.2g}.\n")


def run_command(*arguments) -> tuple[float, float, dict]:
    """CPU seconds, peak megabytes and the output of `planfit rescue plan`, in a fresh process."""
    command = [sys.executable, "-m", "planfit", "rescue", "plan", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, json.loads(output)


def tour_seconds(maze: planfit.RescueMaze) -> float:
    """The time in which always going to the nearest lookout sees every room."""
    tree, cell, seen, steps = PlainTree(maze.rows, "consistent", 1), maze.start, set(), 0
    while lookouts := tree.lookouts(cell, seen, set()):
        cell = min(lookouts, key=lookouts.get)
        seen, steps = seen | tree.sees[cell], steps + lookouts[cell]
    return 0.4 * steps


def command_line() -> None:
    twelves = planfit.generate_mazes(20, planfit.MazeDesign(rooms=12, time_limit=60)).values()
    (fifty,) = planfit.generate_mazes(1, planfit.MazeDesign(rooms=50, time_limit=600)).values()
    cases = {
        "4 rooms (test-01)": (planfit.standard_mazes()["test-01"], []),
        "12 rooms, generated": (next(maze for maze in twelves if tour_seconds(maze) <= 60), []),
        "12 rooms, in any order": (planfit.parse_maze(COMB), []),
        "50 rooms, horizon 3": (fifty, ["--horizon", 3]),
    }
    print("Preset consistent, the whole command\n")
    print("| Maze | Timeout, s | Tour, s | Rooms seen | CPU, s | Times 4 rooms | Peak MB |" + "\n" + "|---" * 7 + "|")
    base = None
    with tempfile.TemporaryDirectory() as folder:
        for label, (maze, options) in cases.items():
            (file := Path(folder, "maze.txt")).write_text(maze.text())
            seconds, megabytes, result = min((run_command(file, *options) for _ in range(REPEATS)), key=lambda r: r[0])
            base = base or seconds
            print(
                f"| {label} | {maze.time_limit:g} | {tour_seconds(maze):.0f} | {result['rooms_seen']} | {seconds:.2f} "
                f"| {seconds / base:.1f} | {megabytes:.0f} |"
            )


if __name__ == "__main__":
    command_line()  # first, since a child's peak memory starts from its parent's
    print()
    against_the_tree()
