import re
from dataclasses import replace

import numpy as np
import pytest

import planfit
from planfit.inference.posterior import Effects
from planfit.report.maze_paths import paths_figure
from planfit.report.maze_planning import MEASURES, planning_findings


def test_a_discount_in_legs():
    assert MEASURES["du-pooled"].in_words(0.75, 0.5, 0.99) == (
        "planned about 4.0 legs ahead, the next one included (90% interval 2.0 to 20 or more): each further leg "
        "counted 0.75 times as much as the one before"
    )


def test_a_default_rescue_report_finds_the_horizon_of_simulated_people(no_figures, tmp_path):
    planfit.write_mazes(tmp_path, planfit.generate_mazes(4, planfit.MazeDesign(rooms=6, victims=3, time_limit=40)))
    mazes = planfit.load_tasks(tmp_path)
    study = planfit.make_model("horizon-constant").made_up(mazes).simulate(planfit.Design.random(mazes, 12, 4))
    report = planfit.make_report(study, repeats=1)
    (finding,) = (sentence for sentence in report.findings if "horizon-pooled reads" in sentence)
    rooms, low, high = map(float, re.search(r"planned (\S+) rooms .* interval (\S+) to (\S+)\)", finding).groups())
    assert low < rooms < high and rooms == pytest.approx(2.5, abs=0.4)
    assert "Do not compare individuals" in finding, "they all have the same horizon"
    assert "horizon-pooled" not in report.comparison.selection.theories["name"].tolist()


def test_the_report_finds_a_discount_in_which_people_differ_reliable(mst):
    mazes = mst(1).tasks
    player = planfit.make_model("du-pooled").made_up(mazes)
    people = Effects.of_nobody(np.diag([1e-3, 1.5, 1e-5]) ** 2)
    player = player.with_posterior(replace(player.posterior, people=people))
    comparison = planfit.compare(player.simulate(planfit.Design.random(mazes, 50, 40)), ["du-pooled"], repeats=1)
    finding = " ".join(planning_findings(comparison, comparison.explanations()))
    assert float(re.search(r"counted (\S+) times", finding)[1]) == pytest.approx(0.6, abs=0.15)
    assert float(re.search(r"reliability of (\S+)\.", finding)[1]) > 0.8


def test_the_figure_draws_each_path_through_its_cells(rescuers):
    panel = paths_figure(rescuers, "Paths").axes[0]
    steps = rescuers.steps.query("task == 'test-01' and participant == 'simulated-01'")
    walked = [re.findall(r"\d+", action)[-2:] for action in steps["action"] if action.startswith("(move")]
    drawn = panel.lines[0].get_xydata().round()[:, ::-1]
    assert drawn[1:][np.diff(drawn, axis=0).any(axis=1)].tolist() == np.array(walked, float).tolist()
    assert panel.get_title() == "test-01: 10 of 10 trials"
