from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from rescue.helpers import TWO_ROOMS, scribbled_maze, task_of
from rescue.plain_tree import PlainTree

import planfit
from planfit import RescueBaseline, RescueSettings, RescueTask, Situation, plan_rescue
from planfit.planners.replay import Replayer
from planfit.rescue.agents import RescueAgent
from planfit.rescue.settings import AGENTS

# The start sees no room. Room 1 (6 cells) is seen after 4 steps up, room 2 (1 cell) after 1 step right,
# and room 3 (4 cells) after 2 steps left.
CROSSROADS = """
V?????.#
######.#
######.#
######.#
####..S.
####.##?
###??###
###??###
"""


def test_a_one_way_corridor_changes_the_plan(tmp_path):
    problem = planfit.rescue_problem("two", planfit.parse_maze(TWO_ROOMS.replace("####?", "####V")))

    def order(text):
        (tmp_path / "two.pddl").write_text(text)
        episode = plan_rescue(planfit.load_rescue(tmp_path / "two.pddl"))
        return episode.room_order, len(episode.last.saved)

    assert order(problem) == (["room2", "room1"], 2)
    # With no way back from room 2, it must come last.
    assert order(problem.replace("(adjacent left r3c5 r3c4)", "")) == (["room1", "room2"], 2)


@pytest.mark.parametrize("preset", ["consistent", "paper"])
@pytest.mark.parametrize("seed", range(8))
def test_an_unseen_victim_changes_nothing(preset, seed):
    maze = planfit.generate_mazes(design=planfit.MazeDesign(rooms=4, victims=3), seed=seed)["maze-01"]
    settings = RescueSettings.of(preset, timeout=16)
    original = plan_rescue(RescueTask.of(maze), settings)
    compared = 0
    for old in maze.victims:
        for new in (cells[-1] for cells in maze.rooms if old in cells or not set(cells) & set(maze.victims)):
            signs = [list(row) for row in maze.rows]
            signs[old[0] - 1][old[1] - 1], signs[new[0] - 1][new[1] - 1] = "?", "V"
            moved = plan_rescue(task_of("\n".join(map("".join, signs))), settings)
            telling = {f"room{n}" for n, cells in enumerate(maze.rooms, 1) if old in cells or new in cells}
            one, other = ([leg[:4] for leg in e.legs if not leg.before.seen & telling] for e in (original, moved))
            assert one == other
            compared += len(one)
    assert compared >= 6


@pytest.mark.parametrize("agent", AGENTS)
def test_actions_replay_in_the_pddl_and_keep_to_the_clock(agent, tmp_path):
    mazes = {f"m{seed}": scribbled_maze(seed) for seed in range(8)}
    planfit.write_mazes(tmp_path, mazes)
    for name, maze in mazes.items():
        episode = plan_rescue(RescueTask.of(maze), RescueSettings(agent=agent, timeout=7))
        counts = Counter(action.split()[0] for action in episode.actions)
        assert episode.last.clock == pytest.approx(0.4 * (counts["(move"] + 5 * counts["(rescue"]))
        assert episode.last.clock <= 7 and counts["(rescue"] == len(episode.last.saved)
        task = planfit.load_task(tmp_path / "domain.pddl", tmp_path / f"problems/{name}.pddl")
        saved = tuple(task.grounding.atoms.index(f"(saved {cell})") for cell in episode.last.saved)
        reached = planfit.Task(name, task.grounding, task.initial, task.goal._replace(true=saved))
        assert Replayer().cost(reached, task.initial, tuple(episode.actions)) == len(episode.actions)


@pytest.mark.parametrize(
    ("agent", "heading", "room"),
    [
        ("nearest", "", "room2"),
        ("largest", "", "room1"),
        ("cells-per-step", "", "room3"),
        ("keep-direction", "left", "room3"),
        ("keep-direction", "right", "room2"),
    ],
)
def test_heuristic_agents(agent, heading, room):
    task = task_of(CROSSROADS)
    chooser = RescueAgent(task.layout, RescueSettings(agent=agent), 30)
    options = chooser.options(Situation(task.start, heading=heading))
    assert options[chooser.probabilities(options).argmax()].rooms == (room,)


def test_softmax_and_random_choices():
    task = task_of(TWO_ROOMS)
    soft = RescueSettings(temperature=2, timeout=5)
    left = 1 / (1 + np.exp((0.4 / 3 - 1.5) / 2))  # from the values worked by hand
    for settings, share in ((soft, left), (RescueSettings(agent="random"), 0.5)):
        episodes = [plan_rescue(task, settings, seed) for seed in range(200)]
        assert episodes[0].legs[0].probabilities == pytest.approx([share, 1 - share])
        assert np.mean([e.room_order[0] == "room1" for e in episodes]) == pytest.approx(share, abs=0.1)
        assert plan_rescue(task, settings, 7).actions == episodes[7].actions


@pytest.mark.parametrize(("seed", "k"), [(0, 5), (1, 0), (2, 1), (3, 2), (5, 5)])
def test_the_baseline_equals_the_best_order_of_victims(seed, k):
    maze = scribbled_maze(seed, rooms=(3, 4))
    distance = PlainTree(maze.rows, "consistent", 1).distance
    baseline = RescueBaseline(RescueTask.of(maze), "pyperplan-opt")
    for wanted in range(1, len(maze.victims) + 1):
        tours = (zip((maze.start, *order), order, strict=False) for order in permutations(maze.victims, wanted))
        steps = min(sum(distance[a][b] + k for a, b in tour) for tour in tours)
        assert baseline.fewest_steps(wanted, k) == steps
        assert baseline.most_saved(RescueSettings(k=k, timeout=0.4 * steps)) == wanted
        assert baseline.most_saved(RescueSettings(k=k, timeout=0.4 * steps - 0.1)) == wanted - 1


def test_pyperplan_solves_the_domain(root):
    from pyperplan import planner, search

    files = root / "domains/rescue.pddl", root / "problems/rescue/practice-1.pddl"
    plan = [action.name for action in planner.search_plan(*map(str, files), search.breadth_first_search, None)]
    rescues = [number for number, action in enumerate(plan) if action.startswith("(rescue")]
    assert len(rescues) == (root / "problems/rescue/practice-1.txt").read_text().count("V")
    for number in rescues:
        assert any(a.startswith("(explore") and a.split()[2] == plan[number].split()[2] for a in plan[:number])


def test_keep_direction_counts_quarter_turns():
    task = task_of(CROSSROADS)
    options = RescueAgent(task.layout, RescueSettings(agent="keep-direction"), 30).options(
        Situation(task.start, heading="left")
    )
    assert {option.rooms[0]: option.value for option in options} == {"room1": -1, "room2": -2, "room3": 0}
