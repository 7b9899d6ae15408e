"""How long the command line takes to refuse an input that is past each limit.

    python benchmarks/refusals.py [--only WORD]

Needs Linux, and 600 MB in the temporary folder. Times are CPU seconds of a whole process, with the kernels cached. Most
inputs lie just past their limit, as those are the slowest to tell from one within it.
"""

import argparse
import gzip
import io
import resource
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

BLOCKS = """(:predicates (on ?x ?y) (down ?x) (clear ?x) (free) (held ?x))
  (:action take :parameters (?x) :precondition (and (clear ?x) (down ?x) (free))
    :effect (and (held ?x) (not (clear ?x)) (not (down ?x)) (not (free))))
  (:action drop :parameters (?x) :precondition (held ?x) :effect (and (clear ?x) (down ?x) (free) (not (held ?x))))
  (:action stack :parameters (?x ?y) :precondition (and (held ?x) (clear ?y))
    :effect (and (on ?x ?y) (clear ?x) (free) (not (held ?x)) (not (clear ?y))))
  (:action unstack :parameters (?x ?y) :precondition (and (on ?x ?y) (clear ?x) (free))
    :effect (and (held ?x) (clear ?y) (not (on ?x ?y)) (not (clear ?x)) (not (free))))"""
SWITCHES = """(:predicates (on ?x) (free))
  (:action press :parameters (?x) :precondition (not (on ?x)) :effect (on ?x))
  (:action lift :parameters (?x) :precondition (on ?x) :effect (not (on ?x)))"""
LINKS = """(:predicates (link ?a ?b ?c) (free)) (:action join :parameters (?a ?b ?c) :effect (link ?a ?b ?c))"""
TOKENS = """(:predicates (at ?t ?x) (next ?x ?y) (free))
  (:action move :parameters (?t ?x ?y) :precondition (and (at ?t ?x) (next ?x ?y))
    :effect (and (at ?t ?y) (not (at ?t ?x))))"""
SWEEP = """(:predicates (mark ?a ?b) (free))
  (:action sweep :parameters (?a) :effect (forall (?b ?c) (when (mark ?a ?b) (mark ?b ?c))))"""
HEADER, ROW = b"participant,trial,task,step,action\n", b"p1,1,a,1,(pick-up red left1)\n"

type Case = Callable[[Path], list]


def task(
    command: str, domain: str, objects: int, facts: Callable[[list[str]], Iterator[str]] = lambda _: iter(())
) -> Case:
    def write(folder: Path) -> list:
        names = [f"o{number}" for number in range(objects)]
        init = " ".join(facts(names))
        (folder / "d.pddl").write_text(f"(define (domain d) (:requirements :adl) {domain})")
        (folder / "p.pddl").write_text(
            f"(define (problem p) (:domain d) (:objects {' '.join(names)}) (:init (free) {init}) (:goal (not (free))))"
        )
        return [command, folder / "d.pddl", folder / "p.pddl"]

    return write


def on_table(names: list[str]) -> Iterator[str]:
    return (f"(down {name}) (clear {name})" for name in names)


def in_a_tower(names: list[str]) -> Iterator[str]:
    yield f"(down {names[0]}) (clear {names[-1]})"
    yield from (f"(on {upper} {lower})" for lower, upper in pairwise(names))


def on_a_line(tokens: int) -> Callable[[list[str]], Iterator[str]]:
    def facts(names: list[str]) -> Iterator[str]:
        yield from (f"(at {name} o0)" for name in names[:tokens])
        yield from (f"(next {a} {b}) (next {b} {a})" for a, b in pairwise(names))

    return facts


def comb(teeth: int, *options: str) -> Case:
    """Twice so many rooms, each round a corner from one corridor."""

    def write(folder: Path) -> list:
        half = [piece * teeth for piece in ("#?V#", "#??#", "#.##", "..##", ".###")]
        (folder / "maze.txt").write_text(
            "\n".join(["time: 600", *half, "S" + "..." + "...." * (teeth - 1), *half[::-1]])
        )
        return ["rescue", "plan", folder / "maze.txt", *options]

    return write


def log(name: str, content: Callable[[], bytes]) -> Case:
    def write(folder: Path) -> list:
        (folder / name).write_bytes(content())
        return ["import", "table", folder / name, "--out", folder / "study"]

    return write


def zipped(files: Iterator[tuple[str, bytes]]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(count: int) -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for number in range(count):
            archive.addfile(tarfile.TarInfo(f"{number}.csv"))
    return packed.getvalue()


def workbook(rows: int, columns: str) -> bytes:
    row = "<row>" + "".join(f'<c r="{letter}{{0}}"><v>1</v></c>' for letter in columns.split()) + "</row>"
    sheet = "".join(row.format(number) for number in range(1, rows + 1))
    return zipped(iter([("xl/worksheets/sheet1.xml", sheet.encode())]))


def command(*words: str) -> Case:
    return lambda folder: [*words, "--out", folder / "out"]


CASES: dict[str, Case] = {
    "states: 10 blocks": task("inspect", BLOCKS, 10, on_table),
    "states: 10 blocks in a tower": task("inspect", BLOCKS, 10, in_a_tower),
    "states: 30 blocks, solve": task("solve", BLOCKS, 30, on_table),
    "states: 40 switches": task("inspect", SWITCHES, 40),
    "states: 4 tokens on 100 cells": task("inspect", TOKENS, 100, on_a_line(4)),
    "grounding: 101 cubed": task("inspect", LINKS, 101),
    "grounding: 80 cubed, and as many facts": task("inspect", LINKS, 80),
    "grounding: 600 blocks": task("inspect", BLOCKS, 600, on_table),
    "grounding: 2,000 blocks": task("inspect", BLOCKS, 2000, on_table),
    "grounding: 1,000 tokens on 1,000 cells": task("inspect", TOKENS, 1000, on_a_line(1000)),
    "grounding: forall effects": task("inspect", SWEEP, 101, lambda _: iter(["(mark o0 o0)"])),
    "rescue: 16 rooms": comb(8),
    "rescue: 16 rooms, horizon 12": comb(8, "--horizon", "12"),
    "rescue: 40 rooms, horizon 12": comb(20, "--horizon", "12"),
    "tower: 7 balls": command("generate", "tower", "--pegs", "7,7,7", "--balls", "7"),
    "tower: all tasks of 6 balls": command("generate", "tower", "--pegs", "6,6,6", "--balls", "6"),
    "table: rows": log("log.csv", lambda: HEADER + ROW * 5_000_001),
    "table: cells": log(
        "log.csv", lambda: HEADER[:-1] + b",x" * 95 + b"\n" + (ROW[:-1] + b",1" * 95 + b"\n") * 1_000_100
    ),
    "table: columns": log("log.csv", lambda: HEADER[:-1] + b",x" * 999 + b"\n" + (b"1," * 1003 + b"1\n") * 90_000),
    "table: unpacked size": log("log.csv.gz", lambda: gzip.compress(HEADER + ROW * 19_000_000, 1)),
    "table: rows of 100 files": log(
        "logs.zip", lambda: zipped((f"{n}.csv", HEADER + ROW * 50_100) for n in range(100))
    ),
    "table: JSON rows": log("log.jsonl", lambda: b'{"participant": 1, "trial": 1}\n' * 5_000_100),
    "table: workbook": log("log.xlsx", lambda: workbook(800_000, "A B C D E F G H I Z")),
    "archive: files of a zip": log("logs.zip", lambda: zipped((f"{n}.csv", b"") for n in range(100_001))),
    "archive: files of a tar": log("logs.tar", lambda: tarred(100_001)),
}


def seconds_used() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="run the cases whose names have this word")
    only = parser.parse_args().only
    print("| Input | Seconds | Message |\n|---|---|---|")
    for name in [name for name in CASES if only in name]:
        with tempfile.TemporaryDirectory() as folder:
            words, before = CASES[name](Path(folder)), seconds_used()
            try:
                run = subprocess.run(
                    [sys.executable, "-m", "planfit", *words], capture_output=True, text=True, timeout=30
                )
                message = run.stderr.replace(f"{folder}/", "").splitlines()[-1][:110] if run.returncode else "accepted"
            except subprocess.TimeoutExpired:
                message = "stopped"
            print(f"| {name} | {seconds_used() - before:.1f} | {message} |", flush=True)


if __name__ == "__main__":
    main()
