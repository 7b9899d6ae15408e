import pandas as pd
from theories import Stubborn

import planfit


def test_a_saved_theory_recognises_among_unplayed_tasks_too(cli, played, tmp_path):
    model, study, out = tmp_path / "model.json", tmp_path / "study", tmp_path / "goals.csv"
    planfit.save_model(Stubborn().fit(played, played.decisions.participant < 4), model)
    played.with_steps(played.steps.query("task == '21-31'")).save(study)
    assert cli("recognise", model, study, "--out", out).status == 2
    run = cli("recognise", model, study, "--out", out, "--steps", 2, "--model", "theories:Stubborn")
    assert run.status == 0, run.err
    rows = pd.read_csv(out)
    assert list(rows) == ["participant", "trial", "step", "goal", "probability", "true", "simulated"]
    assert set(rows["goal"]) == {"21-11", "21-31", "21-42", "21-64"} and set(rows["step"]) == {1, 2}


def test_scores_and_their_plot_are_labelled_as_simulated(cli, folder, tmp_path):
    run = cli("compare-recognisers", folder, "--models", "boltzmann", "--folds", 2, "--json", "--out", tmp_path / "out")
    assert {row["name"] for row in run.json["scores"]} == {"boltzmann", "cost-difference"}
    assert pd.read_csv(tmp_path / "out/scores.csv")["simulated"].all()
    assert "SIMULATED" in (tmp_path / "out/belief.svg").read_text()


def test_scores_of_trials_that_were_learnt_from_are_refused(cli, played, folder, tmp_path):
    planfit.save_model(planfit.make_model("chance").fit(played), model := tmp_path / "model.json")
    run = cli("recognise", model, folder, "--out", tmp_path / "goals.csv", "--scores", tmp_path / "scores")
    assert run.status == 2 and "new to the model" in run.err and list(tmp_path.iterdir()) == [model]
    assert "No trial that is new" in cli("recognise", model, folder, "--out", tmp_path / "goals.csv").out


def test_the_warehouse_has_one_start_and_the_costs_of_its_floor(cli, tmp_path):
    assert cli("generate", "warehouse", "--out", tmp_path).status == 0
    assert len(list(tmp_path.glob("problems/*.pddl"))) == 15
    for order, cost in {"labels-nails": 10, "glue-tape": 18, "labels-rope": 10}.items():
        run = cli("inspect", tmp_path / "domain.pddl", tmp_path / f"problems/{order}.pddl", "--json")
        assert (run.json["states"], run.json["optimal_cost"]) == (19 * 2**6, cost)
