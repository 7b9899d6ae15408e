import json
import shutil

import corridor
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from theories import Stubborn

import planfit


def theory(utility, **parameters):
    return type("Mine", (planfit.Theory,), {"parameters": parameters, "utility": utility})()


def test_shared_parameters_are_the_mode_that_a_plain_optimiser_finds(study):
    decisions = study.decisions
    features = np.split(np.column_stack((decisions.optimal()[0], decisions.is_undo)), decisions.starts[1:-1])

    def loss(free):
        care, undo, lapse = np.exp(free[0]), free[1], expit(free[2])
        chances = [
            softmax(x @ [care, undo])[n] * (1 - lapse) + lapse / len(x)
            for x, n in zip(features, decisions.choice, strict=True)
        ]
        return -np.log(chances).sum() + (((free - [0, 0, np.log(0.02 / 0.98)]) / [2, 3, 1.5]) ** 2).sum() / 2

    best = minimize(loss, [0, -1, -3])
    shared = theory(Stubborn.utility, care=planfit.Positive(1, shared=True), undo=planfit.Real(0, shared=True))
    found = shared.fit(study).tables(study)["population"]
    errors = np.sqrt(np.diag(best.hess_inv))
    assert (np.abs([np.log(found["median"][0]), found["median"][1]] - best.x[:2]) < 0.1 * errors[:2]).all()


def test_people_are_recovered_with_honest_intervals(tower_tasks):
    found = planfit.recover(tower_tasks, [Stubborn()], participants=[60], trials=[20], repeats=4, max_steps=25)
    parameters = found.parameters.set_index("parameter")
    assert parameters["correlation"].min() > 0.85
    assert parameters["coverage"].between(0.83, 0.97).all()


def test_the_scale_of_a_feature_changes_no_prediction(study):
    def scaled(factor):
        made = theory(lambda _, decisions, w: w * factor * decisions.is_undo, w=planfit.Real(0)).fit(study)
        return made.predict(study)["probability"]

    np.testing.assert_allclose(scaled(1e4), scaled(1e-3), atol=1e-4)


def test_a_covariates_effect_is_found(tower_tasks):
    design = planfit.Design.random(tower_tasks, 30, 10)
    halves = [
        theory(lambda _, d, undo: d.optimal()[0] + undo * d.is_undo, undo=planfit.Real(undo)).made_up(tower_tasks)
        for undo in (-1, -2.5)
    ]
    steps = [model.simulate(design, seed, 20).steps.assign(late=seed) for seed, model in enumerate(halves)]
    steps[1]["participant"] += " late"
    study = planfit.Study(tower_tasks, pd.concat(steps), settings={"covariates": ["late"]})
    effects = Stubborn().fit(study).tables(study)["covariates"].set_index("acts_on")
    assert effects.at["undo", "estimate"] == pytest.approx(-1.5, abs=0.4)


def test_a_feature_walks_successors_once_for_each_position():
    asked = []

    def steps_left(position, most):
        asked.append(position)
        assert "(road a b)" in position.facts and position.goal == {"(at g)"} and len(position.state) == 1

        def distance(here, depth):
            return 0 if here.is_goal or not depth else 1 + min(distance(n, depth - 1) for n in here.successors.values())

        return [distance(after, most) for after in position.successors.values()]

    study = corridor.walks("a-b b-g a-c", "g", "acabg", "abg")
    steps_left.__qualname__ = "steps_left"  # as at the top of a module
    assert study.decisions.feature(steps_left, 5).tolist() == [1, 3, 2, 1, 3, 2, 0, 1, 3, 2, 0]
    assert planfit.Study(study.tasks, study.steps[:2]).decisions.feature(steps_left, 5).tolist() == [1, 3, 2]
    assert len(asked) == len(set(asked)) == 3


def test_a_theory_of_mazes_reads_junctions(rescuers):
    def utility(_, decisions, effort):
        return -effort * decisions.feature(lambda at: [way.steps for way in at.ways][-len(at.options) :])

    scores = planfit.compare(rescuers, [theory(utility, effort=planfit.Positive(0.3)), "chance"], repeats=1).models
    assert scores["name"][0] == "Mine"


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (lambda: theory(lambda _, decisions: 0, w=planfit.Real()), r"Write utility\(self, decisions, w\)"),
        (lambda: theory(lambda _, decisions, w: decisions.step, w=planfit.Real()), "Give a number for each"),
        (lambda: theory(lambda _, decisions, w: w * np.inf, w=planfit.Real()), "no probabilities at step 1"),
        (lambda: theory(lambda _, decisions, w: w, w=1.0), "Make it a planfit.Real"),
        (lambda: theory(lambda _, d, w: d.feature(lambda _: w), w=planfit.Real()), "plain features"),
        (lambda: theory(None, w=planfit.Share(1)), "must lie between 0 and 1"),
    ],
)
def test_a_mistake_in_a_theory_is_named(made, message, study):
    with pytest.raises(planfit.PlanfitError, match=message):
        made().fit(study)


def test_every_command_takes_a_theory(cli, root, study, study_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(root / "tests/theories.py", "own_theory.py")
    name = "own_theory:Stubborn"
    assert cli("fit", study_folder, "--model", name, "--out", "m.json", "--tables", "t").status == 0
    assert {"care", "care_low", "care_high", "undo"} <= set(pd.read_csv("t/user_profiles.csv"))
    assert "own_theory" not in json.dumps(json.loads((tmp_path / "m.json").read_text())["fit"])
    assert "Give it again: --model module:Stubborn" in cli("predict", "m.json", study_folder, "--out", "p.csv").err
    assert cli("predict", "m.json", study_folder, "--model", name, "--out", "p.csv").status == 0
    np.testing.assert_allclose(pd.read_csv("p.csv")["probability"], Stubborn().fit(study).predict(study)["probability"])
    assert cli("simulate", "m.json", study_folder, "--model", name, "--out", "new", "--max-steps", 9).status == 0
    one, two = (cli("compare", study_folder, "--models", name, "--workers", n, "--json").json for n in (1, 2))
    assert one == two
    assert cli("recover", study_folder, "--models", f"{name},no-undo", "--repeats", 1, "--max-steps", 12).status == 0
    assert cli("report", study_folder, "--models", f"{name},chance", "--repeats", 1, "--out", "r").status == 0
    assert (tmp_path / "r/own_theory_Stubborn_user_care.svg").exists()
    with pytest.raises(planfit.PlanfitError, match="was fitted with the parameters"):
        planfit.load_model("m.json", model=type("Stubborn", (Stubborn,), {"parameters": {"care": planfit.Real()}}))


def test_recover_refuses_a_plain_predictor_by_name(study):
    plain = type("Plain", (), {"fit": None, "predict": None})()
    with pytest.raises(planfit.PlanfitError, match="Plain does not simulate"):
        planfit.recover(study, [plain])
