import numpy as np
import pandas as pd
import pytest

import planfit
from planfit.pddl.syntax import Source
from planfit.progress import collecting_notes
from planfit.recognition.candidates import start_of

BLIND = planfit.CostDifference(0)


def with_file(study, tmp_path, text):
    (tmp_path / "goals.csv").write_text(text)
    return planfit.recognise(BLIND, study, 1, candidates=tmp_path / "goals.csv")


def test_starts_are_matched_by_content(root):
    files = sorted((root / "problems/tower").iterdir())
    assert len({(file.name[:2], start_of(Source.read(file))) for file in files}) == 6
    assert len({start_of(Source.read(file)) for file in files}) == 6
    one = Source("", "(define (problem p) (:domain d) (:objects a b) (:init (x a) (y b)) (:goal (x b)))")
    other = Source("", "(DEFINE (problem q) (:domain d) (:objects B a) ; hm\n (:init (y b) (x a)) (:goal (y a)))")
    assert start_of(one) == start_of(other)


def test_a_file_gives_other_goals_and_priors(corridor, tmp_path):
    text = "Goal;Condition;Prior;Remarks\na;;1;a task\nnear;(at b);3;\nfar;(and (AT e));4;\n"
    found = with_file(corridor("cde"), tmp_path, text)
    assert found.beliefs["goal"].tolist() == ["a", "near", "far"]
    np.testing.assert_allclose(found.beliefs["probability"], [1 / 8, 3 / 8, 4 / 8])
    assert found.beliefs["true"].tolist() == [0, 0, 1]
    assert found.scores["nats"].iloc[0] == pytest.approx(0)


def test_a_condition_may_belong_to_one_start(played):
    table = pd.DataFrame({"goal": ["21-11", "23-41", "up"], "condition": [None, None, "(at red right1)"]})
    with collecting_notes() as notes:
        found = planfit.recognise(BLIND, played, 1, candidates=table.assign(start=[None, None, "23-66"]))
    assert set(found.beliefs.groupby(["participant", "trial"])["goal"].agg(tuple)) == {("21-11",), ("23-41", "up")}
    assert "only one candidate" in notes[0] and "not among the candidates" in notes[1]
    assert found.scores["trials"].iloc[0] == (played.trials["task"] == "23-41").sum()


def test_a_goal_out_of_reach_loses(corridor, tmp_path):
    table = pd.DataFrame({"goal": ["e", "both"], "condition": ["", "(and (at a) (at e))"]})
    assert planfit.recognise(planfit.CostDifference(), corridor("cd"), candidates=table).beliefs.probability[1] < 1e-4


@pytest.mark.parametrize(
    "text, message",
    [
        ("goal\ne\n", "only one candidate goal.*Add problems"),
        ("goal\n", "No goal of `candidates`"),
        ("goal\na\nx\n", "row 3: there is no task 'x'"),
        ("goal\na\na\n", "row 3: an earlier row"),
        ("goal,priors\na,1\n", "unknown column 'priors'"),
        ("goal,prior\na,1\ne,\n", "row 3: the prior"),
        ("goal,prior\na,-1\ne,1\n", "row 2: the prior"),
        ("goal,prior\na,much\ne,1\n", "row 2: the prior"),
        ("goal,condition\na,\n,(at b)\n", "row 3: the goal has no name"),
        ("goal,condition\na,\nx,at b\n", "row 3: 'at b' is not a condition"),
        ("goal,condition\na,\nx,(at b\n", "row 3.*not closed"),
        ("goal,condition\na,\nx,(at z)\n", "row 3.*z"),
        ("goal,start\na,e\n", "row 2: there is a start but no condition"),
    ],
)
def test_a_bad_file_is_refused(corridor, tmp_path, text, message):
    with pytest.raises(planfit.PlanfitError, match=message):
        with_file(corridor("cde"), tmp_path, text)
