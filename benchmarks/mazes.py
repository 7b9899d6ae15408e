"""The figures on mazes in docs/results.md.

    python benchmarks/mazes.py SOURCE [fits] [speed] [reach] [horizon]
    python benchmarks/mazes.py SOURCE minecraft

SOURCE is a clone of the Maze Search Task's repository, or for `minecraft` of the RITA project's.
"""

import compileall
import itertools
import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from set_aside import set_aside_tasks
from speed import floor_of, process

import planfit
from planfit.arrays import softmax
from planfit.evaluation.statistics import bootstrap_means, interval
from planfit.search.exit_costs import ExitCosts

AUTHORS_NAMES = {"pw-du": "PW_DU", "chance": "Random", "steps": "Steps", "cells": "Cells", "steps-cells": "Steps-Cells"}
PUBLISHED = ["eu", "du", "pw", "pw-du", "steps", "cells", "steps-cells"]
GRID = np.geomspace(0.2, 8, 12), np.linspace(0, 0.99, 12), np.geomspace(0.1, 2, 10)


def authors_study(source, experiment):
    study = planfit.import_study("kryven-mst", source, experiment)
    return planfit.study_of(study.tasks, study.steps[study.steps["in_authors_fits"]], settings=study.settings)


def set_aside_part(study):
    """Which decisions are of the quarter of the people, and of the mazes, that `navigator` was not designed on."""
    names = sorted(study.decisions.participant_names)
    people = np.random.default_rng(0).permutation(names)[: len(names) // 4]
    choices = study.choices
    return choices["participant"].isin(people).to_numpy(), choices["task"].isin(set_aside_tasks(study)).to_numpy()


def scored(comparison, name, part):
    return comparison.scores[name].log_likelihood[slice(None) if part is None else part[comparison.held_out]]


def best_of(comparison, names, part=None):
    return max(names, key=lambda name: scored(comparison, name, part).mean())


def lead(comparison, name, against, part=None):
    """In some part of the decisions, with 95% intervals from resampling people, and from resampling mazes."""
    study, gains = comparison.study, scored(comparison, name, part) - scored(comparison, against, part)
    rows = study.choices.iloc[comparison.held_out if part is None else comparison.held_out[part[comparison.held_out]]]
    text = f"{name} - {against} = {gains.mean():.3f} on {len(gains):,} decisions"
    for label, units in (("people", rows["participant"]), ("mazes", rows["task"].map(study.tasks.family))):
        unit = pd.factorize(units)[0]
        low, high = interval(bootstrap_means(np.bincount(unit, gains)[:, None], np.bincount(unit), 0))[:, 0]
        text += f"; {unit.max() + 1} {label}: {low:.3f} to {high:.3f}"
    return text


def fits(source):
    """Held-out log-likelihoods on the authors' people and decisions."""
    for experiment in (1, 4):
        study = authors_study(source, experiment)
        theirs = (
            pd.read_csv(source / f"__experiment_{experiment}/csv_files/fit_models.csv").groupby("model")["LL"].mean()
        )
        within, mazes = (planfit.compare(study, "all", split=split, folds=5) for split in ("decisions", "tasks"))
        table = within.models.set_index("name")[["log_likelihood", "accuracy"]]
        table["per_person"] = table["log_likelihood"] * len(study.decisions) / study.summary()["participants"]
        table["authors"] = [theirs.get(AUTHORS_NAMES.get(name, name.upper())) for name in table.index]
        table["mazes_held_out"] = mazes.models.set_index("name")["log_likelihood"]
        table["best_for"] = within.by_participant.groupby("name")["best"].sum()
        print(study.summary(), table.round(3).to_string(), sep="\n")
        print("within people:", lead(within, "navigator", best_of(within, PUBLISHED)))
        people, tasks = set_aside_part(study)
        for label, part in {"all": None, "mazes set aside": tasks, "both set aside": people & tasks}.items():
            print(f"mazes held out, {label}:", lead(mazes, "navigator", best_of(mazes, PUBLISHED, part), part))
        for name in ("pw", "navigator"):
            print(name, planfit.make_model(name).fit(study).tables(study)["correlation"].round(3).to_dict("records"))


def reach(source):
    """How far people plan, and how well two halves of each person's trials agree on it."""
    for experiment in (1, 4):
        print_reach(planfit.import_study("kryven-mst", source, experiment), "du-pooled", "gamma")


def print_reach(study, name, parameter):
    tables = (model := planfit.make_model(name)).fit(study).tables(study)
    print(tables["population"].round(2), tables["fit"], sep="\n")
    print(planfit.diagnose(study, model).parameters.set_index("parameter").loc[parameter].to_dict())


def minecraft(source):
    """Every rescue model on real people, under the importer's assumptions and under others."""
    study = planfit.import_study("minecraft-rescue", source)
    planners = ["linear", "hyperbolic", "inverse-hyperbolic"]
    for split in ("participants", "tasks"):
        comparison = planfit.compare(study, "all", split=split)
        print(split, comparison.models.filter(regex="name|^log_likelihood$|^accuracy$").round(3), sep="\n")
        pairs = [("navigator", "nearest"), ("navigator", best := best_of(comparison, planners)), (best, "nearest")]
        for pair in [*pairs, (best, "keep-direction"), ("nearest", "keep-direction"), planners[:2], planners[::2]]:
            print(lead(comparison, *pair))
        no_victim = np.array([not study.tasks.position(at).ways[0].rescues for at in study.decisions.position])
        for rule in ("nearest", "keep-direction"):
            print("no victim waiting:", lead(comparison, best_of(comparison, planners, no_victim), rule, no_victim))
    print(planfit.make_model("navigator").fit(study).tables(study)["weights"].dropna().round(2).to_string())
    print_reach(study, "horizon-pooled", "horizon")
    others = {
        "r = 1": ("study.toml", "r = 0.1", "r = 1"),
        "a limit of 180 s": ("problems/*.pddl", "time: 600", "time: 180"),
        "critical victims worth 3": ("problems/*.pddl", "points1", "points3"),
    }
    compileall.compile_dir(Path(planfit.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        for label, (files, old, new) in others.items():
            study.save(folder, overwrite=True)
            for file in Path(folder).glob(files):
                file.write_text(file.read_text().replace(old, new))
            models = [*planners, "navigator", "nearest", "keep-direction"]
            table = planfit.compare(planfit.load_study(folder), models, split="participants").models
            print(label, table.set_index("name")["log_likelihood"].round(3).to_dict(), table["decisions"][0])
        study.save(folder, overwrite=True)
        arguments = ["-m", "planfit", "compare", folder, "--split", "participants", "--models", "all"]
        arguments += ["--workers", 1, "--no-resume"]
        (seconds, memory), floor = process(arguments, runs=1), floor_of(Path(folder))
        print(f"the whole comparison: {seconds:.1f} s, {seconds / floor:.0f} times the floor, {memory:.0f} MB")


def plain_tree(maze, cell, seen):
    """The authors' method: a tree without memory, of (steps, chance, reach, children)."""
    moment, children = maze.start._replace(cell=cell, seen=seen), []
    for way in maze.junction(moment).ways:
        shown = maze.sight.sees[way.cell] & ~seen
        cells = [members[0] for region, members in enumerate(maze.sight.members) if shown >> region & 1]
        reach = float(np.abs(maze.coordinates[cells] - maze.coordinates[way.cell]).sum(axis=1).mean())
        chance = way.cells / (len(maze.sight.regions) - seen.bit_count())
        children.append((way.steps, chance, reach, plain_tree(maze, way.cell, seen | shown)))
    return children


def tree_costs(children, gamma, beta):
    def weight(p):
        return math.exp(-((-math.log(p)) ** beta)) if p else 0

    return [
        steps + weight(p) * reach + gamma * weight(1 - p) * min(tree_costs(rest, gamma, beta), default=0)
        for steps, p, reach, rest in children
    ]


def speed(source):
    """One maze over the authors' grid, and the seven models on one experiment."""
    maze = authors_study(source, 4).tasks.mazes["hard_two_big_rooms_0"]
    gamma, beta = (part.ravel() for part in np.meshgrid(*GRID[1:], indexing="ij"))

    def ours():
        start = time.process_time()
        costs = ExitCosts(maze.sight, maze.start.cell, maze.coordinates)
        built = time.process_time()
        first = costs.of_legs(gamma, beta)[: costs.graph.links.legs[1]]
        probabilities = softmax(-first[:, None] / GRID[0][:, None], np.array([0, len(first)]))
        return time.process_time() - built, built - start, probabilities.reshape(len(first), -1)

    values, graph, probabilities = min((ours() for _ in range(20)), key=lambda run: run[0] + run[1])
    start = time.process_time()
    tree = plain_tree(maze, maze.start.cell, maze.start.seen)
    built = time.process_time()
    plain = np.array([np.exp(-np.array(tree_costs(tree, g, b)) / t) for t, g, b in itertools.product(*GRID)]).T
    walked = time.process_time() - built
    assert np.allclose(plain / plain.sum(axis=0), probabilities)
    print(f"values: {1000 * values:.1f} ms against {walked:.1f} s, {walked / values:,.0f} times")
    whole, theirs = values + graph, walked + built - start
    print(f"with building: {1000 * whole:.1f} ms against {theirs:.1f} s, {theirs / whole:,.0f} times")
    compileall.compile_dir(Path(planfit.__file__).parent, quiet=1)
    for experiment in (1, 4):
        with tempfile.TemporaryDirectory() as folder:
            planfit.import_study("kryven-mst", source, experiment).save(folder)
            arguments = [
                "-m",
                "planfit",
                "compare",
                folder,
                "--split",
                "decisions",
                "--models",
                ",".join(PUBLISHED),
            ]
            (seconds, memory), floor = process(arguments, runs=3), floor_of(Path(folder))
            print(f"experiment {experiment}: {seconds:.1f} s, {seconds / floor:.1f} times the floor, {memory:.0f} MB")


def rescue_tasks(rooms=None):
    """The ten test mazes, or ten with more rooms, four victims and 40 s."""
    mazes = {name: maze for name, maze in planfit.standard_mazes().items() if name.startswith("test")}
    with tempfile.TemporaryDirectory() as folder:
        planfit.write_mazes(
            folder,
            planfit.generate_mazes(10, planfit.MazeDesign(rooms=rooms, victims=4, time_limit=40)) if rooms else mazes,
        )
        return planfit.load_tasks(folder)


def horizon(_source):
    """How often the test finds a changing horizon at p < 0.05, in 20 SIMULATED studies of 15 people on 10 mazes."""
    for rooms in (None, 7):
        tasks = rescue_tasks(rooms)
        for name in ("horizon-constant", "horizon-changing"):
            player, tests = planfit.make_model(name).made_up(tasks), []
            for seed in range(20):
                study = player.simulate(planfit.Design.random(tasks, 15, 10, seed), seed)
                tests.append(planfit.make_model("horizon-changing").fit(study).tables(study)["test"])
            found = pd.concat(tests)
            print(
                rooms or "3 or 4",
                "rooms,",
                name,
                f"{(found['p'] < 0.05).sum()} of 20",
                found.iloc[:, :2].median().round(1).to_dict(),
            )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (fits, speed, reach, horizon, minecraft)}
    for chosen in sys.argv[2:] or list(sections)[:-1]:
        print(f"\n{chosen}: {sections[chosen].__doc__}")
        sections[chosen](Path(sys.argv[1]))
