"""Simulated inputs of each size, for scaling.py. Another seed gives other tasks, mazes and people."""

import json
import random
import sys
from itertools import pairwise, permutations

import numpy as np
import pandas as pd
from blocksworld import DOMAIN, random_tasks
from experiment_load import events_of
from scaling import SIZES, USUAL

import planfit
from planfit.experiment.database import opened
from planfit.experiment.replay import Event
from planfit.experiment.settings import read_settings
from planfit.experiment.store import Store
from planfit.experiment.tasks import prepare_tasks
from planfit.files import staged
from planfit.puzzles.berg import BOARDS, TOWER


def write_inputs(folder, size, seed):
    study = tower_study(size, seed)
    study.save(folder / "study")
    click_log(study).to_csv(folder / "clicks.csv", index=False)
    levels = [_sokoban_level(random.Random(f"{seed} {number}")) for number in range(size.tasks)]
    (folder / "levels.txt").write_text("\n\n".join(levels))
    # With 7, 8 and 9 blocks there are 66,000, 700,000 and 8,100,000 states.
    blocks = random_tasks({12: 7, 117: 8, 1_170: 9}[size.tasks], 1, planfit.Budget(), seed)
    planfit.write_tasks(folder / "blocks", DOMAIN, {"task": blocks.problems["task1"].text})
    planfit.write_mazes(folder / "mazes", planfit.generate_mazes(size.tasks // 11, seed=seed))
    if size.steps == USUAL.steps:
        mazes = planfit.load_tasks(folder / "mazes")
        walker = planfit.make_model("linear").made_up(mazes)
        walker.simulate(planfit.Design.random(mazes, size.people // 2, 10, seed), seed).save(folder / "walks")
        _run_experiment(folder / "lab", size, seed)


def tower_study(size, seed):
    """The replanner plays tasks drawn from all 1,260, after a detour that brings the mean length to the size's."""
    pairs = random.Random(seed).sample(list(permutations(BOARDS, 2)), size.tasks)
    problems = TOWER.problems({f"{start}-{goal}": (BOARDS[start], BOARDS[goal]) for start, goal in pairs})
    tasks = planfit.TaskSet.from_texts(TOWER.domain(), problems)
    design = planfit.Design.random(tasks, size.people, size.trials, seed)
    played = planfit.Replanner.example(tasks).simulate(design, seed, max_steps=USUAL.steps)
    steps = played.steps.drop(columns=["true_replanning", "true_plan"])
    extra = size.steps - len(steps) / len(played.trials)
    detours = _detours(played, extra / 2, np.random.default_rng(seed))
    steps = pd.concat([detours, steps]).sort_values(["participant", "trial"], kind="stable")
    steps["step"] = steps.groupby(["participant", "trial"]).cumcount() + 1
    return planfit.Study(tasks, steps, settings=played.settings)


def _detours(study, mean_length, rng):
    """Each trial wanders from its start without reaching the goal, and comes back the same way."""
    positions, rows = study.tasks.positions, []
    ways = {}
    for trial in study.trials.itertuples():
        path = [positions.start(trial.task)]
        for _ in range(rng.poisson(mean_length)):
            if (here := path[-1]) not in ways:
                onward = {positions.after(option): action for action, option in positions.moves[here].items()}
                ways[here] = onward, [there for there in onward if not positions.is_goal(np.array([there]))[0]]
            ahead = [there for there in ways[here][1] if [there] != path[-2:-1]] or ways[here][1]
            path.append(ahead[rng.integers(len(ahead))])
        back = {positions.after(option): action for action, option in positions.moves[path[-1]].items()}
        path += path[-2::-1]
        for here, there in pairwise(path):
            rows.append((trial.participant, trial.trial, trial.task, (ways[here][0] if here in ways else back)[there]))
    detours = pd.DataFrame(rows, columns=["participant", "trial", "task", "action"])
    return detours.assign(time_ms=rng.choice(study.steps["time_ms"], len(detours)))


def click_log(study):
    steps, tasks = study.steps, study.steps["task"].str
    pegs = {action: TOWER.peg_of(action) + 1 for action in steps["action"].unique()}
    columns = {"start": tasks[:2], "goal": tasks[3:], "peg": steps["action"].map(pegs), "rt_ms": steps["time_ms"]}
    return steps[["participant", "trial", "step"]].assign(**columns)


def _sokoban_level(chance):
    floor = chance.sample([*"@$$..##", *" " * 18], 25)
    return "\n".join(["#" * 7, *(f"#{''.join(floor[row : row + 5])}#" for row in range(0, 25, 5)), "#" * 7])


def _run_experiment(folder, size, seed):
    planfit.init_experiment("tower", folder)
    settings, plans, chance = read_settings(folder), {}, random.Random(seed)
    with opened(folder, create=True) as connection:
        store = Store(connection, settings, prepare_tasks(settings, folder))
        connection.execute("BEGIN")
        for person in map(str, range(size.people)):
            store.enrol(person, {})
            events = events_of(json.loads(store.session(person)), plans, chance)
            store.append(person, [Event(**event) for event in events])
        connection.execute("COMMIT")


if __name__ == "__main__":
    with staged(sys.argv[1], folder=True) as draft:
        write_inputs(draft, SIZES[sys.argv[2]], int(sys.argv[3]))
