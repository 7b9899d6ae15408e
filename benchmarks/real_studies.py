"""Times commands on real studies, with every default on, as multiples of the floor. Needs Linux.

    python benchmarks/real_studies.py TOWER [STUDY...] [--only compare,report] [--copies 10] [--first-demo]

TOWER is the imported zhang2023 data, on which the floor is measured. With --copies, each command also runs on the study
with every person copied that many times. Memory is the peak of a process and its workers together.
"""

import argparse
import compileall
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from scaling import cost, measure
from speed import floor_of

import planfit

COMMANDS = {
    "check": "check {study}",
    "score": "score {study}",
    "fit replanner": "fit {study} --model replanner --out replanner.json --overwrite",
    "predict": "predict replanner.json {study} --out predictions.csv --overwrite",
    "simulate": "simulate replanner.json {study} --out simulated --overwrite",
    "fit ensemble": "fit {study} --model ensemble --out ensemble.json --overwrite",
    "compare": "compare {study}",
    "diagnose": "diagnose {study}",
    "report": "report {study} --out report --overwrite",
}


def with_copies(study, copies, folder):
    shutil.copytree(study, folder)
    for file in filter(Path.exists, (folder / "steps.csv", folder / "trials.csv")):
        table = pd.read_csv(file, dtype=str, keep_default_na=False)
        copied = [table.assign(participant=table["participant"] + f"-{number}") for number in range(copies)]
        pd.concat(copied).to_csv(file, index=False)
    return folder


def timed(command, study, folder):
    folder.mkdir(exist_ok=True)
    return measure(["-m", "planfit", *(word.format(study=study) for word in command.split())], folder)[:2]


def main(given, scratch):
    compileall.compile_dir(Path(planfit.__file__).parent, quiet=1)
    floor = floor_of(given.studies[0])
    print(f"floor: {floor:.2f} s")
    if given.first_demo:
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / "kernels")
        for label in ("first demo", "second demo"):
            seconds, memory = timed("demo", None, scratch)
            print(f"{label}: {cost(seconds, memory)}, {seconds / floor:.0f} floors", flush=True)
        return
    timed("demo --participants 4", None, scratch)  # compiles the kernels
    for study in given.studies[given.skip_tower :]:
        larger = given.copies and with_copies(study, given.copies, scratch / study.name)
        for label in given.only:
            seconds, memory = timed(COMMANDS[label], study, scratch / "usual")
            line = f"{study.name}, {label}: {cost(seconds, memory)}, {seconds / floor:.0f} floors"
            if larger:
                longer, memory = timed(COMMANDS[label], larger, scratch / "larger")
                line += f"; with copies {cost(longer, memory)}, {longer / seconds:.1f} times as long"
            print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("studies", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(COMMANDS))
    parser.add_argument("--copies", type=int)
    parser.add_argument("--skip-tower", action="store_true", help="use the first study for the floor alone")
    parser.add_argument("--first-demo", action="store_true", help="time the demo alone, with no compiled kernel")
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args(), Path(temporary))
