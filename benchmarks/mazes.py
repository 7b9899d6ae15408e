"""The figures of docs/maze-models.md.

    python benchmarks/mazes.py SOURCE [fits] [speed] [horizon]

SOURCE is a clone of the Maze Search Task's repository.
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
from speed import floor_of, process

import planfit
from planfit.arrays import softmax
from planfit.models.mazes.values import SEARCH_FAMILIES
from planfit.search.exit_costs import ExitCosts

AUTHORS_NAMES = {"pw-du": "PW_DU", "chance": "Random", "steps": "Steps", "cells": "Cells", "steps-cells": "Steps-Cells"}
GRID = np.geomspace(0.2, 8, 12), np.linspace(0, 0.99, 12), np.geomspace(0.1, 2, 10)


def authors_study(source, experiment):
    study = planfit.import_study("kryven-mst", source, experiment)
    return planfit.study_of(study.tasks, study.steps[study.steps["in_authors_fits"]], settings=study.settings)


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
        print(
            study.summary(), f"{len(set(study.decisions.task_family))} families", table.round(3).to_string(), sep="\n"
        )
        for comparison in (within, mazes):
            print(comparison.differences.filter(regex="model|against|log").head(1).round(3).to_string(index=False))
        for name in ("pw", "navigator"):
            print(name, planfit.make_model(name).fit(study).tables(study)["correlation"].round(3).to_dict("records"))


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
                ",".join(SEARCH_FAMILIES),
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
    sections = {section.__name__: section for section in (fits, speed, horizon)}
    for chosen in sys.argv[2:] or sections:
        print(f"\n{chosen}: {sections[chosen].__doc__}")
        sections[chosen](Path(sys.argv[1]))
