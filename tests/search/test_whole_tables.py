from pathlib import Path

import numpy as np
import pytest

import planfit
from planfit.models.theories.subgoals import subgoal_table
from planfit.search import positions, whole_tables

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "lookahead", [planfit.Lookahead(4, "h-ff"), planfit.Lookahead(5, step_cost=0.1, may_undo=False)]
)
def test_a_whole_graph_gives_what_each_region_does(lookahead, monkeypatch):
    monkeypatch.setattr(positions, "SMALL", 1)
    monkeypatch.setattr(whole_tables, "_STATES_PER_REQUEST", 10**9)
    problems = {file.stem: file.read_text() for file in sorted((ROOT / "problems/sokoban").glob("*.pddl"))[:2]}
    tasks = planfit.TaskSet.from_texts(domain := (ROOT / "domains/sokoban.pddl").read_text(), problems)
    walks = planfit.make_model("habits").made_up(tasks).simulate(planfit.Design.random(tasks, 3, 2), max_steps=30).steps
    by_region, by_graph = (planfit.Study(planfit.TaskSet.from_texts(domain, problems), walks).decisions for _ in "ab")
    by_graph.optimal()
    np.testing.assert_array_equal(by_graph.q_values(lookahead), by_region.q_values(lookahead))
    for found, expected in zip(subgoal_table(by_graph), subgoal_table(by_region), strict=True):
        np.testing.assert_array_equal(found, expected)
    assert [len(each.tasks.positions._whole_tables._tables) for each in (by_region, by_graph)] == [0, 4]
