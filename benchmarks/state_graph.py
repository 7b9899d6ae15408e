"""States per second and peak memory of the state graph, beside pymimir and Fast Downward's blind search.

    PLANFIT_TEST_DATA=FOLDER python benchmarks/state_graph.py [--repeats N] [--only WORD] [--no-peers] [--commands-only]

Needs Linux and the extra `benchmarks`. Every run is a fresh process, and the best of the repeats counts. Times are CPU
seconds, without start-up, parsing or grounding. pymimir does not build on Python 3.15, so it runs under `python3.14` in
an environment that the first run makes in build/pymimir, or under the interpreter that --pymimir names.

planfit        packs the rules, then builds the whole graph with its edges and goal distances.
pymimir        builds its state space, which has edges and goal distances too, in grounded mode.
Fast Downward  runs astar(blind()), which keeps neither. Its goal is made unreachable, and no variable is pruned, so
               that it expands every state as the others do.

The last table times whole commands instead: `planfit inspect`, and a process that runs pymimir, each less its time on a
tiny problem. So it includes grounding, loading the compiled kernels, and ending the process.
"""

import argparse
import csv
import json
import math
import multiprocessing
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import planfit
from planfit.compiled import Kernel
from planfit.puzzles.sokoban import parse_level

LIMITS = planfit.Limits(max_memory_mb=8000)
AS_COMMANDS = ("blocks/probBLOCKS-8-0", "gripper/prob05", "hanoi-13", "sokoban-3-boxes")
HERE = Path(__file__).resolve().parent


class Run(NamedTuple):
    seconds: float
    states: int
    edges: int = 0
    peak_bytes: int = 0


def resident_bytes(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def run_planfit(domain: Path, problem: Path) -> Run:
    Kernel.work_worth_compiling = 0
    examples = HERE.parent
    planfit.inspect(planfit.load_task(examples / "domains/tower.pddl", examples / "problems/tower/21-11.pddl"))
    task = planfit.load_task(domain, problem)
    before, start = resident_bytes("VmRSS"), time.process_time()
    found = planfit.inspect(task, LIMITS)
    return Run(time.process_time() - start, found.states, found.transitions, resident_bytes("VmHWM") - before)


def pymimir_python() -> Path:
    """The interpreter of a Python 3.14 environment that has pymimir."""
    folder = HERE.parent / "build/pymimir"
    if not any(folder.glob("lib/*/site-packages/pymimir")):
        if not shutil.which("python3.14"):
            sys.exit("pymimir needs python3.14 on the PATH. Install it, or pass --pymimir PYTHON or --no-peers.")
        subprocess.run(["python3.14", "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", "pymimir>=0.13.63"], check=True)
    return folder / "bin/python"


def run_pymimir(python: Path, domain: Path, problem: Path) -> Run | None:
    command = [python, "-I", HERE / "pymimir_peer.py", domain, problem]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return found and Run(**found)


def run_fast_downward(domain: Path, problem: Path) -> Run:
    binary = Path(find_spec("up_fast_downward").origin).parent / "downward/builds/release/bin/downward"
    with tempfile.TemporaryDirectory() as folder:
        translate = [sys.executable, "-m", "fast_downward.translate", domain, problem, "--keep-unimportant-variables"]
        subprocess.run(translate, cwd=folder, check=True, capture_output=True)
        task = with_unreachable_goal((Path(folder) / "output.sas").read_text())
        search = [binary, "--search", "astar(blind())"]
        log = subprocess.run(search, input=task, cwd=folder, capture_output=True, text=True).stdout
    return Run(float(re.search(r"Actual search time: ([\d.]+)s", log)[1]), int(re.search(r"Expanded (\d+) st", log)[1]))


def with_unreachable_goal(sas: str) -> str:
    """The translated task with one more variable, which no operator changes, as its goal."""
    count = sas.count("begin_variable")
    variables, _, rest = sas.replace(f"end_metric\n{count}\n", f"end_metric\n{count + 1}\n").rpartition("end_variable")
    rest = re.sub(r"end_state.*end_goal", f"0\nend_state\nbegin_goal\n1\n{count} 1\nend_goal", rest, flags=re.DOTALL)
    return f"{variables}end_variable\nbegin_variable\nnever\n-1\n2\nAtom no()\nAtom yes()\nend_variable{rest}"


def best_run(function, files: tuple[Path, Path], repeats: int) -> Run | None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [pool.submit(function, *files).result() for _ in range(repeats)]
    return None if None in runs else min(runs)


def report(title: str, problems: dict[str, tuple[Path, Path]], peers: dict, repeats: int) -> None:
    columns = ["Problem", "States", "Edges", "planfit, states/s", *peers, "Peak MB", "Allowed MB"]
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    ratios = {name: [] for name in peers}
    for name, files in problems.items():
        ours = best_run(run_planfit, files, repeats)
        cells = [name, f"{ours.states:,}", f"{ours.edges:,}", f"{ours.states / ours.seconds:,.0f}"]
        for peer, function in peers.items():
            if (theirs := best_run(function, files, repeats)) is None:
                cells.append("refuses")
                continue
            if theirs.states != ours.states:
                sys.exit(f"{peer} found {theirs.states:,} states in {name}, and planfit {ours.states:,}.")
            ratios[peer].append(theirs.seconds / ours.seconds)
            cells.append(f"{theirs.states / theirs.seconds:,.0f} ({ratios[peer][-1]:.1f}x)")
        cells += [f"{ours.peak_bytes / 1e6:.1f}", f"{(40 * ours.states + 16 * ours.edges) / 1e6:.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
    for peer, found in ratios.items():
        if found:
            print(f"Against {peer}: geometric mean {geometric_mean(found):.1f}x, least {min(found):.1f}x.")


def command_seconds(command: list, repeats: int) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(repeats):
        before = used()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(used() - before)
    return min(times)


def report_commands(
    problems: dict[str, tuple[Path, Path]], tiny: tuple[Path, Path], python: Path, repeats: int
) -> None:
    commands = [sys.executable, "-m", "planfit", "inspect"], [python, "-I", HERE / "pymimir_peer.py"]
    floors = [command_seconds([*command, *tiny], max(repeats, 5)) for command in commands]
    print("\nWhole commands, less a tiny problem\n\n| Problem | planfit, s | pymimir, s | Times |\n|---|---|---|---|")
    for name, files in problems.items():
        ours, theirs = (command_seconds([*c, *files], repeats) - f for c, f in zip(commands, floors, strict=True))
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)


def competition_problems(folder: Path) -> dict[str, tuple[Path, Path]]:
    rows = csv.DictReader((folder / "expected.csv").read_text().splitlines())
    return {
        row["problem_file"].removesuffix(".pddl"): (folder / row["domain_file"], folder / row["problem_file"])
        for row in rows
        if int(row["states"]) > 50_000
    }


def hanoi(discs: int) -> tuple[str, str]:
    """A deep, thin graph: thousands of layers, and three edges a state."""
    domain = """(define (domain hanoi) (:requirements :strips) (:predicates (clear ?x) (on ?x ?y) (fits ?x ?y))
      (:action move :parameters (?disc ?from ?to)
        :precondition (and (fits ?disc ?to) (on ?disc ?from) (clear ?disc) (clear ?to))
        :effect (and (clear ?from) (on ?disc ?to) (not (on ?disc ?from)) (not (clear ?to)))))"""
    names = [*(f"d{number}" for number in range(discs)), "left", "middle", "right"]
    fits = [f"(fits {names[small]} {large})" for small in range(discs) for large in names[small + 1 :]]
    start, goal = (" ".join(f"(on {a} {b})" for a, b in pairwise([*names[:discs], peg])) for peg in ("left", "right"))
    return (
        domain,
        f"""(define (problem hanoi) (:domain hanoi) (:objects {" ".join(names)})
      (:init {" ".join(fits)} {start} (clear d0) (clear middle) (clear right)) (:goal (and {goal})))""",
    )


def lights_out(rows: int, columns: int) -> tuple[str, str]:
    """A shallow, dense graph, in which every effect is conditional."""
    domain = """(define (domain lights) (:requirements :adl) (:predicates (lit ?x) (near ?x ?y))
      (:action press :parameters (?x) :precondition (near ?x ?x)
        :effect (forall (?y) (and (when (and (near ?x ?y) (lit ?y)) (not (lit ?y)))
                                  (when (and (near ?x ?y) (not (lit ?y))) (lit ?y))))))"""
    cells = {f"r{row}c{column}": (row, column) for row in range(rows) for column in range(columns)}
    near = [f"(near {a} {b})" for a in cells for b in cells if math.dist(cells[a], cells[b]) <= 1]
    return (
        domain,
        f"""(define (problem lights) (:domain lights) (:objects {" ".join(cells)})
      (:init {" ".join(near)}) (:goal (and {" ".join(f"(lit {cell})" for cell in cells)})))""",
    )


def sokoban() -> tuple[str, str]:
    """States of several words, hundreds of actions, and many dead ends."""
    inside = ["@       ", "  $   . ", "        ", "   $  . ", "        ", "  $   . ", "        "]
    level = parse_level(["#" * 10, *(f"#{row}#" for row in inside), "#" * 10])
    return planfit.sokoban_domain(), planfit.sokoban_problems({"hall": level})["hall"]


def generated_problems(folder: Path) -> dict[str, tuple[Path, Path]]:
    texts = {"hanoi-13": hanoi(13), "lights-out-4x5": lights_out(4, 5), "sokoban-3-boxes": sokoban()}
    for name, (domain, problem) in texts.items():
        planfit.write_tasks(folder / name, domain, {name: problem})
    return {name: (folder / name / "domain.pddl", folder / name / f"problems/{name}.pddl") for name in texts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="run the problems whose names have this word")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--commands-only", action="store_true", help="make the last table alone")
    parser.add_argument("--pymimir", type=Path, metavar="PYTHON", help="an interpreter that has pymimir")
    options = parser.parse_args()
    if not os.environ.get("PLANFIT_TEST_DATA"):
        parser.error("set PLANFIT_TEST_DATA to the folder that holds ipc/expected.csv")
    peers = {}
    if not options.no_peers:
        python = options.pymimir or pymimir_python()
        peers["pymimir"] = partial(run_pymimir, python)
        peers["Fast Downward"] = run_fast_downward
    ipc = Path(os.environ["PLANFIT_TEST_DATA"]).resolve() / "ipc"
    sets = {"Competition problems": competition_problems(ipc)}
    with tempfile.TemporaryDirectory() as folder:
        sets["Larger problems, on which the kernels were not tuned"] = generated_problems(Path(folder))
        for title, problems in sets.items():
            chosen = {name: files for name, files in problems.items() if options.only in name}
            if chosen and not options.commands_only:
                report(title, chosen, peers, options.repeats)
        every = {name: files for problems in sets.values() for name, files in problems.items()}
        if peers and (chosen := {name: every[name] for name in AS_COMMANDS if options.only in name}):
            tiny = ipc / "blocks/domain.pddl", ipc / "blocks/probBLOCKS-4-0.pddl"
            report_commands(chosen, tiny, python, options.repeats)
    print("Allowed memory is 40 bytes a state plus 16 an edge. Peak memory is the growth of the resident set.")


if __name__ == "__main__":
    main()
