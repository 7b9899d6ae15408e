"""An edit of a maze's PDDL is followed or refused, never ignored."""

import pytest
from rescue.helpers import TWO_ROOMS

import planfit
from planfit import PlanfitError
from planfit.puzzles.maze_search import parse_search_maze, search_domain, search_problem
from planfit.puzzles.rescue_pddl import rescue_domain

MOVE_NEEDS = "(adjacent ?direction ?from ?to)"
MOVE_DOES = "(at ?to)"
GOAL = "(:goal (saved r1c1))"
TAKE_KEY = "(:action take :parameters (?c - cell) :precondition (at ?c) :effect (key)) (:action move"
KEY = {MOVE_NEEDS: f"{MOVE_NEEDS} (key)", MOVE_DOES: "(at ?to) (not (key))", "(:init": "(:init (key)"}

EDITS_OF_MOVES = [
    (KEY, r"precondition of \(move .* has \(key\)"),
    ({MOVE_NEEDS: f"{MOVE_NEEDS} (or (key) (not (mark ?to)))", "(:action move": TAKE_KEY}, "disjunction"),
    (
        {MOVE_NEEDS: f"{MOVE_NEEDS} (not (mark ?to))", MOVE_DOES: "(at ?to) (mark ?from)"},
        r"precondition of \(move .* has \(not \(mark",
    ),
    (
        {
            "(:predicates": "(:functions (battery)) (:predicates",
            MOVE_NEEDS: f"{MOVE_NEEDS} (> (battery) 0)",
            MOVE_DOES: "(at ?to) (decrease (battery) 1)",
            "(:init": "(:init (= (battery) 2)",
        },
        r"precondition of \(move .* has \(> \(battery\) 0\)",
    ),
    ({"(not (at ?from))": ""}, r"effect of \(move .* lacks \(not \(at"),
    ({MOVE_DOES: "(key) (when (key) (at ?to))"}, r"effect of \(move .* has \(when \(key\)"),
    ({"(:action move": TAKE_KEY}, r"the action \(take "),
    ({MOVE_DOES: "(at ?to) (increase (total-cost) 2)", "(:init": "(:metric minimize (total-cost)) (:init"}, "a cost"),
]


def edited(folder, domain, problem, edits):
    texts = [domain.replace("(:predicates", "(:predicates (key) (mark ?c - cell)"), problem]
    for old, new in edits.items():
        assert sum(text.count(old) for text in texts) == 1, old
        texts = [text.replace(old, new) for text in texts]
    planfit.write_tasks(folder, texts[0], {"m": texts[1]})
    (folder / "mazes").mkdir()
    return folder


def rescue_folder(folder, edits):
    return edited(folder / "tasks", rescue_domain(), planfit.rescue_problem("m", planfit.parse_maze(TWO_ROOMS)), edits)


def search_folder(folder, edits):
    problem = search_problem("m", parse_search_maze("5\n2\n03332\n66566", "m"))
    return edited(folder / "tasks", search_domain(), problem, edits)


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        *EDITS_OF_MOVES,
        ({"(sees ?cell ?room)": "(sees ?cell ?room) (not (saved ?cell))"}, r"precondition of \(explore"),
        ({"(in-room ?cell ?room) (explored ?room)": "(in-room ?cell ?room)"}, r"lacks \(explored room1\)"),
        ({"(in-room ?cell ?room)": "(in-room ?cell ?room) (key)"}, r"\(rescue r1c1 room1\) is never legal"),
        ({"(in-room ?cell ?room)": ""}, "without exploring room1"),
        ({"(saved ?cell)": "(saved ?cell) (not (at ?cell))"}, r"effect of \(rescue"),
        ({"(hidden room1)": "(explored room1)"}, r"the start has \(explored room1\)"),
        ({"(:init": "(:init (saved r1c1)"}, r"the start has \(saved r1c1\)"),
        ({GOAL: "(:goal (and (saved r1c1) (at r3c3)))"}, r"line \d+: .*the goal has \(at r3c3\)"),
        ({GOAL: "(:goal (or (saved r1c1) (at r3c6)))"}, "the goal has a disjunction"),
        ({"(:init": "(:init (victim-at r2c6)"}, r"the goal lacks \(saved r2c6\)"),
    ],
)
def test_a_rescue_edit_that_the_search_would_ignore_is_refused(edits, cause, tmp_path):
    folder = rescue_folder(tmp_path, edits)
    with pytest.raises(PlanfitError, match=cause):
        planfit.load_rescue(folder / "problems/m.pddl", folder / "domain.pddl")
    with pytest.raises(PlanfitError, match=cause):
        planfit.load_rescues([folder])  # a sweep finds the folder's own domain
    with pytest.raises(PlanfitError, match=cause):
        planfit.load_tasks(folder)


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        *EDITS_OF_MOVES,
        ({MOVE_DOES: "(at ?to) (sees ?to ?from)"}, r"effect of \(move .* has \(sees"),
        ({"(:goal (at r1c5))": "(:goal (and (at r1c5) (key)))"}, r"the goal has \(key\)"),
    ],
)
def test_a_maze_search_edit_that_the_models_would_ignore_is_refused(edits, cause, tmp_path):
    with pytest.raises(PlanfitError, match=cause):
        planfit.load_tasks(search_folder(tmp_path, edits))


def test_the_refusals_advice_works(tmp_path):
    folder = rescue_folder(tmp_path, KEY)
    (folder / "study.toml").write_text('kind = "pddl"')
    play = planfit.load_tasks(folder).play("m")
    play.act("(move left r3c3 r3c2)")
    assert play.options == []


@pytest.mark.parametrize(
    "open_to",
    ["(not (mark ?to))", "(or (key) (not (mark ?to)))", "(forall (?c - cell) (imply (mark ?c) (not (= ?c ?to))))"],
)
@pytest.mark.parametrize(("closed", "saved"), [("r3c2", 0), ("r3c4", 1)])
def test_a_static_precondition_is_followed(open_to, closed, saved, tmp_path):
    folder = rescue_folder(tmp_path, {MOVE_NEEDS: f"{MOVE_NEEDS} {open_to}", "(:init": f"(:init (mark {closed})"})
    episode = planfit.plan_rescue(planfit.load_rescue(folder / "problems/m.pddl"))
    assert closed not in episode.path and episode.summary()["saved"] == saved


def test_an_effect_that_nothing_reads_changes_nothing(tmp_path):
    [task] = planfit.load_rescues([rescue_folder(tmp_path, {MOVE_DOES: "(at ?to) (mark ?to)"})])
    unedited = planfit.RescueTask.of(planfit.parse_maze(TWO_ROOMS))
    assert planfit.plan_rescue(task).actions == planfit.plan_rescue(unedited).actions
