"""Doors, critical victims, rooms with several victims, and mazes too large to plan to the end."""

import pytest
from mazewalks import rescue_study

import planfit
from planfit import PlanfitError, RescueSettings, RescueTask, Situation, parse_maze
from planfit.environments.mazes import maze as maze_module
from planfit.studies.recordings import task_text

#        c1234567
MAZE = """time: 60
worth: 3
S..DC?V
###.###
###?###
"""


def test_a_door_hides_a_room_from_all_but_who_stands_in_it():
    maze = parse_maze(MAZE)
    assert maze.lookouts() == [[(1, 4), (1, 5), (1, 6), (1, 7)], [(1, 4), (2, 4), (3, 4)]]
    assert (1, 1) in parse_maze(MAZE.replace("D", ".")).lookouts()[0]
    assert parse_maze(maze.text()) == maze


def test_victims_of_one_room_are_taken_nearest_first_and_pay_their_own_worth():
    task = RescueTask.of(parse_maze(MAZE))
    assert task.victims == {"r1c5": 3, "r1c7": 1}
    assert task.observe(Situation("r1c7")).waiting == ("r1c7", "r1c5")
    now = task.observe(Situation("r1c4"))
    rescue, skip = planfit.RescuePlanner(task.layout, RescueSettings(), 60).options(now)
    # Three cells times a worth of 3, less five steps of picking up. The other victim lies beyond, so no step is added.
    assert (rescue.cell, rescue.value - skip.value) == ("r1c5", pytest.approx(3 * 3 - 0.25 * 0.4 * 5))
    assert planfit.plan_rescue(task).last.saved == {"r1c5", "r1c7"}


def test_the_worth_of_an_unseen_victim_changes_nothing():
    episodes = [planfit.plan_rescue(RescueTask.of(parse_maze(text))) for text in (MAZE, MAZE.replace("C", "V"))]
    assert episodes[0].first_options == episodes[1].first_options


def test_worth_is_read_from_the_pddl(tmp_path):
    planfit.write_mazes(tmp_path, {"m": parse_maze(MAZE), "plain": parse_maze("S.V")})
    problem = tmp_path / "problems/m.pddl"
    problem.write_text((text := problem.read_text()).replace("points3", "points7"))
    assert planfit.load_rescue(problem).victims["r1c5"] == 7
    problem.write_text(text.replace("points3", "many"))
    with pytest.raises(PlanfitError, match="r1c5 cannot be worth many"):
        planfit.load_rescue(problem)


def test_an_experiment_refuses_what_its_page_cannot_draw():
    with pytest.raises(PlanfitError, match="has D or C"):
        task_text("m", {"maze": MAZE})


def test_a_horizon_is_chosen_and_reported_only_where_the_whole_search_is_too_large(tmp_path, monkeypatch, caplog):
    def predicted(**settings):
        study = rescue_study(tmp_path / str(len(list(tmp_path.iterdir()))), comb, "rrr", "lll", "r lll")
        return planfit.make_model("linear", **settings).fit(study).predict(study)["probability"].tolist()

    comb = "time: 60\n?#?#?#V#?#?\n.#.#.#.#.#.\n.....S.....\n"
    exact = predicted()
    assert "rooms ahead" not in caplog.text
    monkeypatch.setattr(maze_module, "AFFORDABLE_STATES", 100)
    limited = predicted()
    assert caplog.text.count("in 1 of 1 maze, so there the models plan 2 rooms ahead") == 1
    assert limited == predicted(max_depth=2) != exact == predicted(max_depth=6)
