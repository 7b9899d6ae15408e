"""The speed of the models, each beside its yardstick. Needs Linux.

    python benchmarks/speed.py STUDY

STUDY is the imported zhang2023 data. The floor is a process that only imports pandas and scipy.sparse and reads
steps.csv. Commands run as whole processes, with bytecode and numba's kernels cached; the best of a few runs counts.
"""

import compileall
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tarski.io import PDDLReader
from tarski.search.model import GroundForwardSearchModel
from tarski.syntax.transform.action_grounding import ground_schema_into_plain_operator_from_grounding

import planfit
from planfit.models.registry import PROFILES

DEPTH = 7


def process(arguments, runs):
    """The least seconds, and the peak memory in MB."""
    found = []
    for _ in range(runs):
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0
        found.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(found)


def floor_of(study):
    return process(["-c", f"import pandas, scipy.sparse; pandas.read_csv({str(study / 'steps.csv')!r})"], runs=7)[0]


def commands(study, scratch):
    compileall.compile_dir(Path(planfit.__file__).parent, quiet=1)
    floor = floor_of(study)
    print(f"floor: {floor:.2f} s")
    eight = ",".join(name + kind for name in PROFILES for kind in ("", "-untimed"))
    jobs = {"eight profile rows, ten splits": (["compare", study, "--models", eight, "--steps", 5, "--repeats", 10], 7)}
    for name in ("replanner", "ensemble"):
        jobs[f"fit {name}"] = (["fit", study, "--model", name, "--out", scratch / name, "--overwrite"], 1)
    for label, (arguments, runs) in jobs.items():
        seconds, memory = process(["-m", "planfit", *arguments], runs)
        print(f"{label}: {seconds:.2f} s, {seconds / floor:.1f} times the floor, {memory:.0f} MB")


def live(folder, study, scratch):
    for name in ("replanner", "ensemble"):
        predictor, seconds = planfit.LivePredictor(scratch / name), []
        for (person, _), played in study.steps[study.decisions.participant < 5].groupby(["participant", "trial"]):
            predictor.start(f"new {person}", folder / "problems" / f"{played['task'].iloc[0]}.pddl")
            for row in played.itertuples():
                start = time.perf_counter()
                predictor.predict(row.time_ms)
                seconds.append(time.perf_counter() - start)
                predictor.act(row.action, row.time_ms)
        median, slow = 1000 * np.percentile(seconds, [50, 99])
        print(f"live {name}: median {median:.2f} ms, 99th percentile {slow:.2f} ms, of {len(seconds):,} predictions")


def tarski_tree(folder, task, path):
    """The seconds of a tree search over Tarski's successor function from the end of a path, and its values."""
    problem = PDDLReader(raise_on_error=True).read_problem(folder / "domain.pddl", folder / "problems" / f"{task}.pddl")
    operators = {}
    for name in planfit.load_task(folder / "domain.pddl", folder / "problems" / f"{task}.pddl").grounding.actions:
        schema, *objects = name[1:-1].split()
        operators[name] = ground_schema_into_plain_operator_from_grounding(problem.get_action(schema), objects)
    model = GroundForwardSearchModel(problem, list(operators.values()))
    state = model.init()
    for action in path:
        state = next(after for operator, after in model.successors(state) if operator is operators[action])

    def value(state, depth):
        unmet = sum(not state.holds(atom.predicate, atom.subterms) for atom in problem.goal.subformulas)
        return max(value(after, depth - 1) for _, after in model.successors(state)) if depth and unmet else -unmet

    start = time.perf_counter()
    values = [value(after, DEPTH - 1) for _, after in model.successors(state)]
    return time.perf_counter() - start, values


def lookahead(folder, study):
    decisions, lookahead = study.decisions, planfit.Lookahead(DEPTH)
    start = time.perf_counter()
    table = decisions.tasks.positions.q_values(lookahead, decisions.position)
    ours = time.perf_counter() - start
    distinct = np.unique(decisions.position, return_index=True)[1]
    times = []
    for row in random.Random(0).sample(distinct.tolist(), 20):
        path = study.steps["action"][row - decisions.step[row] : row]
        seconds, values = tarski_tree(folder, study.steps["task"][row], path)
        assert values == table[decisions.option[decisions.owner == row], -1].tolist()
        times.append(seconds)
    print(f"lookahead to depth {DEPTH}: {1000 * ours:.0f} ms for all {len(distinct):,} visited positions")
    for label, count in (("those positions", len(distinct)), ("the 117 starts alone", 117)):
        theirs = count * np.mean(times)
        print(f"  Tarski's tree for {label}: {theirs:.0f} s by a sample of 20, {theirs / ours:,.0f} times as long")


if __name__ == "__main__":
    source = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as temporary:
        commands(source, Path(temporary))
        loaded = planfit.load_study(source)
        lookahead(source, loaded)
        live(source, loaded, Path(temporary))
