"""Studies of puzzles with numbers go through the same models and scores as any other."""

import numpy as np
import pandas as pd
import pytest
from pddl.test_numbers import BRIDGE, BRIDGE_PROBLEM, JUGS, jugs, texts

import planfit

SHORT = "fill big, pour big small, empty small, pour big small, fill big, pour big small"
LONG = "fill small, pour small big, fill small, pour small big, empty big, pour small big, fill small, pour small big"


def study_of(folder, domain, problem, plans):
    domain, problem = texts(domain, problem)
    planfit.write_tasks(folder, domain, {"task": problem})
    rows = [
        (f"p{person}", trial, "task", step, action, 500 + 37 * step + 11 * person)
        for person in range(4)
        for trial, plan in enumerate(plans, start=1)
        for step, action in enumerate(plan.split(", "), start=1)
    ]
    columns = ["participant", "trial", "task", "step", "action", "time_ms"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "steps.csv", index=False)
    return planfit.load_study(folder)


def test_every_model_takes_water_jugs(tmp_path):
    study = study_of(tmp_path / "jugs", JUGS, jugs(), [SHORT, LONG])
    table = planfit.compare(study, "all", split="participants", folds=2).models.set_index("name")
    assert {"optimal", "replanner", "ensemble"} <= set(table.index) and np.isfinite(table["log_likelihood"]).all()
    assert study.trials["solved"].all()


def test_fractional_costs_are_scored(tmp_path):
    problem = BRIDGE_PROBLEM.replace("a) 1)", "a) 0.9)") + "(:metric minimize (elapsed))"
    best = "walk b a near far, walk a a far near, walk d c near far, walk b b far near, walk b a near far"
    usual = "walk b a near far, walk a a far near, walk c a near far, walk a a far near, walk d a near far"
    study = study_of(tmp_path / "bridge", BRIDGE.format(""), problem, [best, usual])
    scores = planfit.score_study(study)
    trials = scores.trials[:2]
    assert scores.participants["cost"].tolist() == pytest.approx([16.9 + 18.8] * 4)
    assert trials[["cost", "minimum_cost", "excess_cost"]].to_numpy().tolist() == [[16.9, 16.9, 0], [18.8, 16.9, 1.9]]
    assert trials["solved_optimally"].tolist() == [True, False]
    assert planfit.task_structure(study)["min_cost"].tolist() == pytest.approx([16.9])
