import random

import corridor
import numpy as np
import pytest

import planfit
from planfit.puzzles.berg import BOARDS, TOWER
from planfit.search import positions as positions_module


def moves(state):
    """The tower's rules, written without PDDL. A state is (board, ball in hand); the key is the peg."""
    board, hand = state
    if hand is None:
        return {p: ((*board[:p], peg[:-1], *board[p + 1 :]), peg[-1]) for p, peg in enumerate(board) if peg}
    return {p: ((*board[:p], (*peg, hand), *board[p + 1 :]), None) for p, peg in enumerate(board) if len(peg) < 3 - p}


def tree_q(state, after, goal, depth, cost, may_undo):
    misplaced = 3 - sum(
        a == b for peg, want in zip(after[0], goal, strict=True) for a, b in zip(peg, want, strict=False)
    )
    if depth == 1 or misplaced == 0:
        return -misplaced - cost
    onward = [s for s in moves(after).values() if may_undo or s != state] or [state]
    return max(tree_q(after, s, goal, depth - 1, cost, may_undo) for s in onward) - cost


@pytest.mark.parametrize("small", [2000, 1], ids=["whole graph", "around the visited states"])
@pytest.mark.parametrize(("cost", "may_undo"), [(0, True), (0.5, True), (0, False), (1, False)])
def test_q_values_equal_a_tree_search(cost, may_undo, small, monkeypatch):
    monkeypatch.setattr(positions_module, "SMALL", small)
    rng = random.Random(1)
    for start, goal in (rng.sample(sorted(BOARDS.values()), 2) for _ in range(4)):
        positions = planfit.TaskSet.from_texts(TOWER.domain(), {"t": TOWER.problem("t", start, goal)}).positions
        visited = [(positions.start("t"), (start, None))]
        for _ in range(5):
            action, option = rng.choice(list(positions.moves[visited[-1][0]].items()))
            visited.append((positions.after(option), moves(visited[-1][1])[TOWER.peg_of(action)]))
        q = positions.q_values(planfit.Lookahead(7, "unmet-goals", cost, may_undo), np.array([p for p, _ in visited]))
        for position, state in visited:
            found = {TOWER.peg_of(action): list(q[option]) for action, option in positions.moves[position].items()}
            assert found == {
                peg: [tree_q(state, after, goal, depth, cost, may_undo) for depth in range(1, 8)]
                for peg, after in moves(state).items()
            }


def first_q(study, lookahead):
    return study.decisions.q_values(lookahead)[: study.decisions.option_count[0]].tolist()


def test_a_goal_ends_the_search_and_a_state_without_successors_keeps_its_value():
    study = corridor.walks("a>b b>g g>b a>x", "g", "ab")
    assert first_q(study, planfit.Lookahead(4, step_cost=1)) == [[-2, -2, -2, -2], [-2, -2, -2, -2]]
    assert first_q(study, planfit.Lookahead(3)) == [[-1, 0, 0], [-1, -1, -1]]


@pytest.mark.parametrize("heuristic", ["h-add", "h-ff"])
def test_relaxed_heuristics_count_steps_and_cap_dead_ends(heuristic):
    study = corridor.walks("a>b b>c c>g a>x", "g", "ab")
    assert first_q(study, planfit.Lookahead(2, heuristic)) == [[-2, -1], [-1000, -1000]]


def test_h_add_equals_pyperplan_and_h_ff_counts_shared_steps_once(root, tmp_path):
    from pyperplan.heuristics.relaxation import hAddHeuristic
    from pyperplan.planner import _ground, _parse
    from pyperplan.search.searchspace import make_root_node

    from planfit.search.heuristics import estimate

    files = root / "domains/tower.pddl", root / "problems/tower/23-45.pddl"
    task = planfit.load_task(*files)
    space = planfit.StateGraph.of(task).space
    reference = hAddHeuristic(_ground(_parse(*map(str, files))))
    expected = [reference(make_root_node(space.atoms(state))) for state in range(66)]
    assert estimate("h-add", space, task.goal).tolist() == expected

    (tmp_path / "d").write_text(
        """(define (domain d) (:predicates (key) (a) (b)) (:action get :effect (key))
        (:action a :precondition (key) :effect (a)) (:action b :precondition (key) :effect (b)))"""
    )
    (tmp_path / "p").write_text("(define (problem p) (:domain d) (:init) (:goal (and (a) (b))))")
    task = planfit.load_task(tmp_path / "d", tmp_path / "p")
    space = planfit.StateGraph.of(task).space
    assert (estimate("h-add", space, task.goal)[0], estimate("h-ff", space, task.goal)[0]) == (4, 3)


def test_a_users_heuristic_sees_the_atoms_and_its_failure_is_explained():
    study = corridor.walks("a>b a>c b>g c>g", "g", "ab")

    def prefers_c(state, goal):
        assert goal == {"(at g)"}
        return 1 if "(at c)" in state else float("inf")

    assert first_q(study, planfit.Lookahead(1, prefers_c)) == [[-1000], [-1]]
    with pytest.raises(planfit.PlanfitError, match=r"failed on the state \(at a\)"):
        first_q(study, planfit.Lookahead(1, lambda state, goal: None))


def test_a_lookahead_past_the_budget_names_the_options(root):
    texts = (root / "domains/tower.pddl").read_text(), {"t": (root / "problems/tower/21-11.pddl").read_text()}
    positions = planfit.TaskSet.from_texts(*texts, planfit.Budget(planfit.Limits(max_states=20))).positions
    start = np.array([positions.start("t")])
    assert positions.q_values(planfit.Lookahead(2), start)[0].tolist() == [-2, -2]
    with pytest.raises(planfit.TooLargeError, match=r"`max_states`.*`max_depth`"):
        positions.q_values(planfit.Lookahead(12), start)


def test_the_depth_range_follows_the_tasks():
    tasks = planfit.TaskSet.from_texts(TOWER.domain(), TOWER.problems(planfit.berg_tasks()))
    assert tasks.positions.depth_range(["21-11"]) == 8
    assert tasks.positions.depth_range(list(tasks.problems)) == 14
