import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mazewalks import rescue_study
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

import planfit
from planfit.environments.mazes.maze import SearchMazeRules
from planfit.models.mazes.individual import maximise
from planfit.models.mazes.values import FAMILIES, exit_values
from planfit.rescue.values import RescuePlanner


@pytest.mark.parametrize("experiment", [1, 4])
def test_trees_and_first_choices_equal_the_authors(experiment, public_data):
    source = public_data / "kryven-mst"
    table = pd.read_csv(source / f"root_probabilities_{experiment}.csv")
    for name, rows in table.groupby("maze"):
        files = [*source.glob(f"MST_webcode/*/*/{name}.txt"), *source.glob(f"*_{experiment}/mazes/{name}.txt")]
        problem = planfit.search_problem(name, planfit.parse_search_maze(files[0].read_text(), name))
        tasks = planfit.TaskSet.from_texts(planfit.search_domain(), {name: problem})
        maze = SearchMazeRules(tasks.positions.tasks[name], tasks.problems[name], planfit.RescueSettings())
        junction = maze.junction(maze.start)
        assert maze.costs.tree_size() == rows["tree_nodes"].iloc[0], name
        for (model, tau, gamma, beta), group in rows.groupby(["model", "tau", "gamma", "beta"], dropna=False):
            heuristic = model in ("Steps", "Cells")
            values = (
                FAMILIES[model.lower()].values(junction, None)
                if heuristic
                else exit_values(junction, None, gamma, beta)
            )
            expected = {f"(look r{row.child_row + 1}c{row.child_col + 1})": row.prob for row in group.itertuples()}
            assert dict(zip(junction.options, softmax(values[:, 0] / tau), strict=True)) == pytest.approx(
                expected, abs=1e-4
            )


def test_a_search_maze_by_hand(tmp_path):
    """Left: 1 step shows 1 of 3 cells, 1 away. Right: 2 steps show 2, on average 1.5 away. They are 3 steps apart."""
    maze = planfit.parse_search_maze("4\n3\n3330\n2330\n6566\n", "m")
    planfit.write_tasks(tmp_path, planfit.search_domain(), {"m": planfit.search_problem("m", maze)})
    (tmp_path / "mazes").mkdir()
    rules = planfit.load_tasks(tmp_path).mazes["m"]

    def w(p):
        return math.exp(-((-math.log(p)) ** 0.5))

    expected = [1 + w(1 / 3) * 1 + 0.8 * w(2 / 3) * (3 + 1.5), 2 + w(2 / 3) * 1.5 + 0.8 * w(1 / 3) * (3 + 1)]
    assert -exit_values(rules.junction(rules.start), None, 0.8, 0.5)[:, 0] == pytest.approx(expected)
    assert rules.costs.tree_size() == 5


@pytest.mark.parametrize("cost", ["linear", "hyperbolic", "inverse-hyperbolic"])
def test_rescue_probabilities_come_from_the_planner_by_nested_softmaxes(cost, rescuers):
    model = planfit.make_model(cost).made_up(rescuers.tasks)
    model = model._with(
        learned=replace(model.learned, median=(0.5, 0.8, 0.5))
    )  # temperature 1, gamma 0.8, cost weight 0.2
    found, decisions = model.predict(rescuers)["probability"].to_numpy(), rescuers.decisions
    for row in range(0, len(decisions), 3):
        maze, moment, ways, options = rescuers.tasks.junctions[decisions.position[row]]
        planner = RescuePlanner(
            maze.task.layout, replace(maze.rules, cost=cost, gamma=0.8, cost_weight=0.2), maze.timeout
        )
        expected, left = np.zeros(len(options)), 1.0
        for way in (way for way in ways if way.rescues):
            rescue, skip = planner.options(maze.situation(moment, way.cell))
            expected[way.ends_as] += left * (chance := expit(rescue.value - skip.value if rescue.allowed else -30))
            left *= 1 - chance
        if looks := planner.options(maze.situation(moment)):
            chances = softmax([look.value if look.allowed else -1e4 for look in looks])
            expected[[options.index(f"(look {look.cell})") for look in looks]] += left * chances
        expected = 0.98 * expected / expected.sum() + 0.02 / len(options)
        np.testing.assert_allclose(found[decisions.owner == row], expected, atol=1e-6)


def test_a_rescue_behind_a_lookout_shows_as_that_lookout(tmp_path):
    study = rescue_study(tmp_path, "time: 30\n##?#####\nV.....S.\n#######.\n######?.\n", "llll")
    (junction,) = (study.tasks.junctions[number] for number in study.decisions.position)
    assert junction.options == ["(look r2c3)", "(look r4c8)"]
    assert [(way.rescues, way.ends_as) for way in junction.ways] == [(True, 0), (False, 0), (False, 1)]


def test_the_search_finds_maxima_between_grid_points_and_on_edges():
    peaks = np.array([[0.137, 0.911], [1.4, 0.5]])
    places, _ = maximise(lambda at: -((at - peaks) ** 2).sum(axis=1), 2, 2)
    np.testing.assert_allclose(places, peaks.clip(0, 1), atol=1e-3)


def test_a_persons_temperature_is_their_maximum_likelihood(mst):
    whole = mst(1)
    study = planfit.study_of(whole.tasks, whole.steps[whole.replayed.participant == 1])
    junctions = [study.tasks.junctions[number] for number in study.decisions.position]

    def loss(temperature):
        chances = [softmax([-way.steps / temperature for way in junction.ways]) for junction in junctions]
        return -sum(math.log(p[choice]) for p, choice in zip(chances, study.decisions.choice, strict=True))

    profile = planfit.make_model("steps").fit(study).tables(study)["user_profiles"].iloc[0]
    best = minimize_scalar(loss, bounds=(0.2, 8))
    assert (profile["temperature"], profile["log_likelihood"]) == pytest.approx((best.x, -best.fun), rel=0.01)


def test_the_published_fits_are_matched_and_navigator_leads(mst):
    authors = {
        "eu": -39.54,
        "du": -34.41,
        "pw": -33.76,
        "pw-du": -34.56,
        "steps-cells": -37.54,
        "steps": -37.06,
        "cells": -61.56,
    }
    study = planfit.study_of(mst(4).tasks, mst(4).steps.query("in_authors_fits"))
    ours = planfit.compare(study, [*authors, "navigator"], split="decisions", folds=5).models.set_index("name")[
        "log_likelihood"
    ]
    for name, value in authors.items():
        assert ours[name] * len(study.decisions) / 84 > value - 0.7
    assert ours["navigator"] > ours[list(authors)].max() + 0.07


def test_navigator_gives_the_same_answer_whichever_way_the_person_then_went(rescuers, tmp_path):
    study = rescue_study(tmp_path, "V?#.#?#\n.##.#V#\n...S..#\n", "rr", "uudd lll", time_ms=700)
    found = planfit.make_model("navigator").fit(rescuers).predict(study)["probability"].to_numpy()
    np.testing.assert_allclose(found[:2], found[2:])


def test_the_horizon_test_tells_changing_from_constant(tmp_path):
    planfit.write_mazes(tmp_path, planfit.generate_mazes(5, planfit.MazeDesign(rooms=7, victims=4, time_limit=40)))
    mazes, p = planfit.load_tasks(tmp_path), {}
    for name in ("horizon-constant", "horizon-changing"):
        study = planfit.make_model(name).made_up(mazes).simulate(planfit.Design.random(mazes, 15, 5))
        p[name] = planfit.make_model("horizon-changing").fit(study).tables(study)["test"].iloc[0]
    assert p["horizon-changing"]["p"] < 0.05 < p["horizon-constant"]["p"]
    assert p["horizon-changing"]["horizon_at_start"] > p["horizon-changing"]["horizon_at_timeout"]


def test_every_command_takes_a_maze_study(cli, rescuers, tmp_path):
    rescuers.save(tmp_path / "study")
    study, model = tmp_path / "study", tmp_path / "model.json"
    assert cli("check", study, "--json").json["decisions"] == len(rescuers.decisions)
    assert (
        cli("compare", study, "--models", "linear,navigator", "--split", "decisions", "--out", tmp_path / "out").status
        == 0
    )
    frequencies = pd.read_csv(tmp_path / "out/linear_choice_frequencies.csv")
    np.testing.assert_allclose(frequencies.groupby("point")[["frequency", "probability"]].sum(), 1)
    assert pd.read_csv(tmp_path / "out/linear_correlation.csv")["r"][0] > 0.8
    assert pd.read_csv(tmp_path / "out/by_participant.csv")["best"].sum() == 10
    assert cli("fit", study, "--model", "navigator", "--out", model).status == 0
    assert cli("predict", model, study, "--out", tmp_path / "rows.csv").status == 0
    totals = (
        pd.read_csv(tmp_path / "rows.csv").groupby(["participant", "trial", "step"])[["probability", "chosen"]].sum()
    )
    np.testing.assert_allclose(totals, 1)
    assert cli("simulate", model, study, "--participants", 2, "--out", tmp_path / "new").status == 0
    assert planfit.load_study(tmp_path / "new").summary()["kind"] == "rescue"
    found = cli("recover", study, "--models", "linear,nearest", "--repeats", 1, "--json").json
    assert found["confusion"][0]["linear"] == 1
