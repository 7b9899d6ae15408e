import corridor
import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import planfit
from planfit.evaluation.scores import score
from planfit.models.rules import fit_lapse

ROADS = "a-b b-g a-c c-d d-g c>x x-y x-z"


def preferred(name, study, **settings):
    rows = planfit.make_model(name, **settings).fit(study).predict(study)
    best = rows[rows["probability"] == rows.groupby(["participant", "step"])["probability"].transform("max")]
    return best.groupby(["participant", "step"])["option"].agg(lambda group: "".join(a[-2] for a in group)).tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("chance", ["bc", "adx", "yz", "x", "yz"]),
        ("no-undo", ["bc", "dx", "yz", "x", "z"]),
        ("optimal", ["b", "d", "yz", "x", "yz"]),
        ("optimal-no-undo", ["b", "d", "yz", "x", "z"]),
        ("planner:pyperplan-opt", ["b", "d", "yz", "x", "yz"]),
    ],
)
def test_each_rule_by_hand_with_a_dead_end(name, expected):
    assert preferred(name, corridor.walks(ROADS, "g", "acxyxz")) == expected


def test_optimal_means_least_cost_and_then_fewest_steps():
    domain = corridor.DOMAIN.replace("(:action", "(:functions (total-cost) (toll ?x ?y)) (:action").replace(
        "(and (at ?y)", "(and (increase (total-cost) (toll ?x ?y)) (at ?y)"
    )
    tolls = {"ag": 3, "ab": 1, "bg": 1, "ac": 0, "cb": 1}
    problem = (
        corridor.problem(" ".join(f"{x}>{y}" for x, y in tolls), "a", "g")[:-1] + "(:metric minimize (total-cost)))"
    )
    problem = problem.replace("(:init", "(:init " + " ".join(f"(= (toll {x} {y}) {n})" for (x, y), n in tolls.items()))
    steps = corridor.walks("a>g", "g", "ag").steps
    assert preferred("optimal", planfit.Study(planfit.TaskSet.from_texts(domain, {"t": problem}), steps)) == ["b"]


def test_the_open_loop_baseline_guesses_once_the_person_leaves_its_plan():
    study = corridor.walks(ROADS, "g", "abg", "acabg")
    scores = score(planfit.make_model("optimal-open-loop").fit(study), study, np.ones(6, bool))
    assert scores.accuracy == pytest.approx([1, 1, 0, 1 / 3, 1 / 2, 1 / 2])
    assert np.exp(scores.log_likelihood[3:]) == pytest.approx([1 / 3, 1 / 2, 1 / 2])


def test_the_lapse_is_the_posterior_mode():
    ruled, counts = np.array([1, 1, 0.5, 0, 1, 0]), np.array([2, 3, 4, 2, 2, 3])

    def loss(lapse):
        return -np.log((1 - lapse) * ruled + lapse / counts).sum() - np.log(lapse * (1 - lapse))

    assert fit_lapse(ruled, counts) == pytest.approx(minimize_scalar(loss, bounds=(0, 1)).x, abs=1e-4)


def test_past_the_limits_a_planner_gives_the_same_answers(caplog):
    paths = ("acd", "abg")
    roads = "a-b b-g a-c c-d d-g " + " ".join(f"{x}-{y}" for x, y in zip("ghijklmno", "hijklmnop", strict=True))
    tight = corridor.walks(roads, "g", *paths, budget=planfit.Budget(planfit.Limits(max_states=10)))
    assert preferred("optimal", tight) == preferred("optimal", corridor.walks(roads, "g", *paths)) == list("bdbg")
    assert "optimal actions come from" in caplog.text


def test_a_planner_without_a_guarantee_cannot_stand_behind_an_optimal_baseline():
    comparison = planfit.compare(corridor.walks(ROADS, "g", "abg", "acd"), ["optimal", "chance"], planner="pyperplan")
    assert "pyperplan does not guarantee" in comparison.skipped["optimal"]
    assert comparison.models["name"].tolist() == ["chance"]


@pytest.mark.parametrize("paths", [["acdg"], ["ac", "ab"]], ids=["three actions", "two actions"])
def test_cloning_learns_what_everyone_does(paths):
    study = corridor.walks(ROADS, "g", *[paths[0]] * 60, *paths[1:] * 5)
    assert preferred("cloning", study)[0] == "c"
