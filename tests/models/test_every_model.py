"""One set of checks for every model: the built-in ones of each environment, and a researcher's own theory."""

import copy
import functools

import numpy as np
import pandas as pd
import pytest
from theories import Stubborn

import planfit
from planfit.evaluation.peeking import check_does_not_peek
from planfit.evaluation.scores import score
from planfit.models.registry import ALL_NAMES, is_built_in

KEY = ["participant", "trial", "step", "option"]
SEARCH_MAZES = {
    "fork": "7\n4\n0033300\n2033300\n6665666\n3330333\n",
    "hall": "7\n4\n0303002\n0303000\n6656666\n3033303\n",
    "nook": "6\n4\n033300\n033320\n665666\n303333\n",
}


@pytest.fixture(scope="module")
def studies(study, rescuers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    mazes = {
        name: planfit.search_problem(name, planfit.parse_search_maze(text, name)) for name, text in SEARCH_MAZES.items()
    }
    planfit.write_tasks(folder, planfit.search_domain(), mazes)
    (folder / "mazes").mkdir()
    tasks = planfit.load_tasks(folder)
    searchers = planfit.make_model("du").made_up(tasks).simulate(planfit.Design.random(tasks, 10, 9))
    rng = np.random.default_rng(0)

    def with_pauses(played):
        pauses = (played.steps["time_ms"] * rng.uniform(0.6, 1, len(played.steps))).round()
        return planfit.Study(played.tasks, played.steps.assign(time_ms=pauses), settings=played.settings)

    return {"tower": study, "rescue": with_pauses(rescuers), "search": with_pauses(searchers)}


def cases():
    kinds = {"SEARCH": ["tower"], "VICTIMS": ["rescue"], "HIDDEN_EXIT": ["search"], "LOOKOUTS": ["rescue", "search"]}
    for name in ALL_NAMES:
        needs = [need.name for need in planfit.make_model(name).needs]
        yield from (f"{name} in {kind}" for kind in (kinds[needs[0]] if needs else ["tower", "rescue"]))
    yield "theory in tower"


class Case:
    def __init__(self, name, study):
        self.name, self.study = name, study
        self.unfitted = Stubborn() if name == "theory" else planfit.make_model(name)
        self.train = (study.decisions.participant < 8) & (
            study.choices["trial"] <= study.steps["trial"].max() - 2
        ).to_numpy()

    def fit(self, study=None):
        return copy.deepcopy(self.unfitted).fit(study or self.study, self.train)

    @functools.cached_property
    def model(self):
        return self.fit()


@pytest.fixture(scope="module", params=list(cases()))
def case(request, studies):
    name, _, kind = request.param.split()
    return Case(name, studies[kind])


def test_probabilities_sum_to_one_and_give_the_score_of_a_comparison(case):
    rows = case.model.predict(case.study)
    decision = rows.groupby(KEY[:3])["probability"]
    np.testing.assert_allclose(decision.sum(), 1)
    assert (rows["probability"] > 0).all() and case.model.describe()
    best = rows["probability"] >= decision.transform("max") - 1e-9
    credit = (best * rows["chosen"] / best.groupby([rows[key] for key in KEY[:3]]).transform("sum"))[
        rows["chosen"] == 1
    ]
    np.testing.assert_allclose(score(case.model, case.study, ~case.train).accuracy, credit[~case.train])


def test_no_peeking(case, monkeypatch):
    monkeypatch.setattr("planfit.evaluation.peeking._TOLERANCE", 1e-9)
    monkeypatch.setattr("planfit.evaluation.peeking._BEYOND_NOISE", 0)
    check_does_not_peek(case.name, case.unfitted, case.study)


def test_a_saved_model_predicts_the_same_on_part_of_the_study(case, tmp_path):
    planfit.save_model(case.model, tmp_path / "model.json")
    part = f"participant in {case.study.decisions.participant_names[7:9]} and trial <= 3"
    planfit.Study(case.study.tasks, case.study.steps.query(part)).save(tmp_path / "part")
    loaded = planfit.load_model(tmp_path / "model.json", model=None if is_built_in(case.model) else Stubborn)
    found = loaded.predict(planfit.load_study(tmp_path / "part"))
    np.testing.assert_allclose(
        found["probability"], case.model.predict(case.study).query(part)["probability"], atol=1e-9
    )
    with pytest.raises(AttributeError):
        loaded.result.learned = None


def test_a_fit_is_the_same_again_under_other_names(case):
    study = case.study
    people = dict(zip(study.decisions.participant_names, "zyxwvutsrqpo", strict=False))
    steps = study.steps.assign(participant=study.steps["participant"].map(people), row=range(len(study.steps)))
    renamed = planfit.Study(study.tasks, steps, settings=study.settings)
    order = np.argsort(renamed.choices["row"].to_numpy())
    again = copy.deepcopy(case.unfitted).fit(renamed, case.train[order.argsort()])
    expected, found = (
        score(model, data, np.ones(len(order), bool)).log_likelihood
        for model, data in ((case.model, study), (again, renamed))
    )
    np.testing.assert_allclose(found[order], expected, atol=1e-9)


def test_told_the_same_pauses_the_live_predictor_equals_predict(case, tmp_path):
    study, live, found = case.study, planfit.LivePredictor(case.model), []
    study.save(tmp_path)
    people = f"participant in {study.decisions.participant_names[7:9]}"  # one with some new trials, and a stranger
    assert case.name != "ensemble" or case.model.learned.trees
    for (person, trial), played in study.steps.query(people).groupby(KEY[:2]):
        live.start(person, tmp_path / f"problems/{played['task'].iloc[0]}.pddl", trial=trial)
        for row in played.itertuples():
            if row.Index in study.decision_rows:
                found += live.predict(row.time_ms).probabilities.values()
            live.act(row.action, row.time_ms)
    np.testing.assert_allclose(found, case.model.predict(study).query(people)["probability"], atol=1e-9)


def test_a_generative_model_simulates_its_own_probabilities_and_can_be_recovered(case):
    if not case.model.generative:
        with pytest.raises(planfit.PlanfitError, match="does not simulate"):
            case.model.simulate(case.study)
        return
    design = planfit.Design.like(case.study, 12, 5)
    truth = case.model.with_people(design, np.random.default_rng(0))
    first, again, other = (truth.simulate(design, seed, max_steps=25) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.steps, again.steps)
    assert not first.steps.equals(other.steps) and first.title.startswith("SIMULATED")
    rows = truth.predict(first)
    likely = rows[rows["probability"] > 0.5]
    spread = (likely["probability"] * (1 - likely["probability"])).sum() ** 0.5
    assert abs((likely["chosen"] - likely["probability"]).sum()) <= 4 * spread + 2
    found = planfit.recover(case.study, [case.unfitted], participants=[6], trials=[4], repeats=1, max_steps=25)
    assert set(found.parameters["parameter"]) >= set(case.model.profile_columns) or not getattr(truth, "users", True)
