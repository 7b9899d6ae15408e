"""Times every command and its API call on a small input, the usual one, and ten times that in each dimension.

    python benchmarks/scaling.py FOLDER [--only fit,score] [--sizes usual,people] [--doors command,api] [--seed N]

FOLDER keeps the simulated inputs and the measurements, so a second run replaces only what it measures again.
A command is timed as a whole process. An API call is timed in a process that has made it once on the small input.
Memory is the peak of the process and its workers together. Needs Linux.
"""

import argparse
import compileall
import json
import os
import shlex
import shutil
import sys
import threading
import time
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import psutil

import planfit


class Size(NamedTuple):
    people: int = 200
    tasks: int = 117
    trials: int = 39
    steps: int = 15


USUAL = Size()
SIZES = {
    "small": Size(people=10, tasks=12, trials=10),
    "usual": USUAL,
    "people": Size(people=2_000),
    "tasks": Size(tasks=1_170),
    "steps": Size(steps=150),
}
EVERY = ("people", "tasks", "steps")
QUICK_SECONDS = 3  # anything quicker is run three times, and the best counts


class Job(NamedTuple):
    command: str
    call: str
    grows_with: tuple[str, ...] = EVERY


STUDY, BLOCKS = "load_study('study')", "blocks/domain.pddl blocks/problems/task.pddl"
TASK = "load_task('blocks/domain.pddl', 'blocks/problems/task.pddl')"
MAZE, COSTS = "mazes/problems/maze-01.pddl", "linear,hyperbolic,inverse-hyperbolic"
JOBS = {
    "--help": Job("--help", "", ()),
    "demo": Job("demo --out out", "make_report(run_demo()).save('out')", ()),
    "berg": Job("berg 21", "berg_board('21')", ()),
    "planners": Job("planners", "installed_planners()", ()),
    "generate tower": Job(
        "generate tower --all-colourings --sample {tasks} --stimuli --out out",
        "save_tower_tasks(design_tower_tasks(all_colourings=True, sample={tasks}), 'out', stimuli=True)",
        ("tasks",),
    ),
    "generate sokoban": Job(
        "generate sokoban levels.txt --out out",
        "write_tasks('out', sokoban_domain(), sokoban_problems(read_levels('levels.txt')))",
        ("tasks",),
    ),
    "generate rescue": Job(
        "generate rescue --count {mazes} --out out", "write_mazes('out', generate_mazes({mazes}))", ("tasks",)
    ),
    "inspect": Job(f"inspect {BLOCKS}", f"inspect({TASK})", ("tasks",)),
    "solve": Job(f"solve {BLOCKS} --planner builtin", f"solve({TASK})", ("tasks",)),
    "structure": Job("structure study", "task_structure(load_tasks('study'))", ("tasks",)),
    "import table": Job(
        "import table clicks.csv --click peg --simulated --out out",
        "import_study('table', 'clicks.csv', click='peg', simulated=True).save('out')",
    ),
    "check": Job("check study", "load_study('study', all_problems=True)"),
    "score": Job("score study --json", f"score_study({STUDY}).summary()"),
    **{
        f"fit {name}": Job(
            f"fit study --model {name} --out {name}.json --overwrite",
            f"save_model(make_model('{name}').fit({STUDY}), 'out')",
        )
        for name in ("proact", "replanner", "ensemble")
    },
    "predict": Job("predict ensemble.json study --out out", f"load_model('ensemble.json').predict({STUDY})"),
    "simulate": Job(
        "simulate proact.json study --max-steps {steps} --out out",
        f"load_model('proact.json').simulate({STUDY}, max_steps={{steps}}).save('out')",
    ),
    "compare": Job("compare study --repeats 1", f"compare({STUDY}, repeats=1).models"),
    "report": Job("report study --repeats 1 --out out", f"make_report({STUDY}, repeats=1).save('out')"),
    "recover": Job(
        "recover study --models proact,optimal-no-undo --repeats 1 --max-steps {steps}",
        f"recover({STUDY}, ['proact', 'optimal-no-undo'], repeats=1, max_steps={{steps}})",
    ),
    "compare mazes": Job("compare walks", "compare(load_study('walks')).models", ("people", "tasks")),
    "rescue plan": Job(f"rescue plan {MAZE} --out out", f"save_episode(plan_rescue(load_rescue('{MAZE}')), 'out')", ()),
    "rescue sweep": Job(
        f"rescue sweep mazes --cost {COSTS} --timeout 5,10,20",
        f"sweep_rescue(load_rescues(['mazes']), dict(cost={COSTS.split(',')}, timeout=[5, 10, 20]))",
        ("tasks",),
    ),
    "rescue paper": Job("rescue paper mazes", "rerun_rescue_paper(load_rescues(['mazes']))", ("tasks",)),
    "experiment init": Job("experiment init tower out", "init_experiment('tower', 'out')", ()),
    "experiment jspsych": Job("experiment jspsych lab --out out", "write_jspsych_plugins('lab', 'out')", ()),
    "experiment status": Job("experiment status lab", "experiment_status('lab')", ("people",)),
    "experiment export": Job("experiment export lab --out out", "export_experiment('lab', 'out')", ("people",)),
    "experiment backup": Job("experiment backup lab --out out", "backup_experiment('lab', 'out')", ("people",)),
    "experiment delete": Job("experiment delete copy p0001 --yes", "delete_participant('copy', 'p0001')", ("people",)),
}

API = """
import os, sys, time, planfit
class Names(dict):
    def __missing__(self, name):
        return getattr(planfit, name) if name in dir(planfit) else getattr(__builtins__, name)
for folder, call in zip(sys.argv[1::2], sys.argv[2::2]):
    os.chdir(folder)
    start = time.perf_counter()
    eval(call, {}, Names())
print(time.perf_counter() - start)
"""


def measure(arguments, folder):
    """The seconds, the peak MB and the output of one process."""
    start, peak, ended = time.perf_counter(), 0, threading.Event()
    with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
        process = psutil.Popen([sys.executable, *map(str, arguments)], cwd=folder, stdout=out, stderr=err)

    def watch():
        nonlocal peak
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))

    threading.Thread(target=watch).start()
    # The kernel's own peak of a child starts from its parent's, so inputs are made in another process.
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    ended.set()
    if status:
        sys.exit(f"{arguments} failed in {folder}:\n{(folder / 'stderr').read_text()}")
    return seconds, max(peak / 2**20, usage.ru_maxrss / 1024), (folder / "stdout").read_text()


def run(job, door, name, root):
    def filled(text, size):
        return text.format(tasks=size.tasks, mazes=size.tasks // 11, steps=size.steps)

    for folder in (root / "warm", root / name):
        for leftover in (folder / "out", folder / "copy"):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink(missing_ok=True)
        if "copy" in job.command:
            shutil.copytree(folder / "lab", folder / "copy")
    if door == "command":
        return measure(["-m", "planfit", *shlex.split(filled(job.command, SIZES[name]))], root / name)[:2]
    calls = [root / "warm", filled(job.call, SIZES["small"]), root / name, filled(job.call, SIZES[name])]
    _, memory, printed = measure(["-c", API, *calls], root / name)
    return float(printed.split()[-1]), memory


def cost(seconds, memory):
    return f"{seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f} s, {memory:,.0f} MB"


def table(found):
    lines = ["| | Door | Small | Usual | People x10 | Tasks x10 | Steps x10 |", "|---" * 7 + "|"]
    for label in JOBS:
        for door in ("command", "api"):
            if not (sizes := found.get(label, {}).get(door)):
                continue
            cells = [cost(*sizes[n]) if n in sizes else "" for n in ("small", "usual")]
            usual = sizes.get("usual", (float("nan"),) * 2)
            cells += [
                f"{sizes[n][0] / usual[0]:.1f}, {sizes[n][1] / usual[1]:.1f}" if n in sizes else "" for n in EVERY
            ]
            shown = [f"`{label}`", "command"] if door == "command" else ["", "API"]
            lines.append(f"| {' | '.join([*shown, *cells])} |")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    for option, default in {"--only": JOBS, "--sizes": SIZES, "--doors": ("command", "api")}.items():
        parser.add_argument(option, type=lambda text: text.split(","), default=list(default))
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    root = given.folder.resolve() / f"seed-{given.seed}"
    compileall.compile_dir(Path(planfit.__file__).parent, quiet=1)
    root.mkdir(parents=True, exist_ok=True)
    for name in [name for name in {"small", *given.sizes} if not (root / name).exists()]:
        measure([Path(__file__).resolve().with_name("inputs.py"), root / name, name, given.seed], root)
    if not (root / "warm").exists():
        shutil.copytree(root / "small", root / "warm")
        measure(["-m", "planfit", *JOBS["fit ensemble"].command.split()], root / "warm")  # also compiles the kernels
        measure(["-m", "planfit", *JOBS["fit proact"].command.split()], root / "warm")
    record = root / "measured.json"
    found = json.loads(record.read_text()) if record.exists() else {}
    for label, job in JOBS.items():
        sizes = ["small", "usual", *job.grows_with] if job.grows_with else ["usual"]
        doors = [door for door in given.doors if door == "command" or job.call]
        for name, door in product([name for name in sizes if name in given.sizes], doors):
            if label.startswith(tuple(given.only)):
                best = run(job, door, name, root)
                if best[0] < QUICK_SECONDS:
                    best = min(best, run(job, door, name, root), run(job, door, name, root))
                found.setdefault(label, {}).setdefault(door, {})[name] = best
                record.write_text(json.dumps(found))
                print(f"{label}, {name}, {door}: {best[0]:.2f} s, {best[1]:,.0f} MB", file=sys.stderr)
    floor = min(measure(["-c", "import typer"], root / "warm")[0] for _ in range(10))
    print(f"{table(found)}\n\nPython and Typer alone take {floor:.3f} s. The last three columns are times the usual.")


if __name__ == "__main__":
    main()
