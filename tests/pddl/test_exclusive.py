import pytest

from planfit.pddl.exclusive import proven_groups
from planfit.pddl.task import Condition, Effect, Operator

GROUP = (0, 1, 2)
SWITCH, OTHER = 3, 4
ALWAYS, ON, OFF = Condition(), Condition(true=(SWITCH,)), Condition(false=(SWITCH,))


@pytest.mark.parametrize(
    ("needs", "deletes", "adds", "holds"),
    [
        ((0,), [(ALWAYS, 0)], [(ALWAYS, 1)], True),
        ((0,), [], [(ALWAYS, 0)], True),
        ((0, 1), [], [(ALWAYS, 2)], True),  # never legal
        ((0,), [(ALWAYS, 0)], [(ON, 1), (OFF, 2)], True),
        ((0,), [(ON, 0)], [(ON, 1)], True),
        ((0,), [(ALWAYS, 0)], [(ON, 1), (Condition(true=(OTHER,)), 2)], False),
        ((0,), [(ALWAYS, 0)], [(ALWAYS, 0), (ON, 1)], False),
        ((0,), [(ON, 0)], [(ALWAYS, 1)], False),
        ((), [(ALWAYS, 0)], [(ALWAYS, 1)], False),  # 2 may be the one that is true
    ],
)
def test_a_group_is_kept_only_if_no_operator_can_make_two_true(needs, deletes, adds, holds):
    effects = (*(Effect(*effect, False) for effect in deletes), *(Effect(*effect, True) for effect in adds))
    found = proven_groups([GROUP], [Operator(0, Condition(needs), effects)], [frozenset({0})])
    assert found == ((GROUP,) if holds else ())


def test_a_group_must_hold_at_every_start():
    assert proven_groups([GROUP], [], [frozenset({0}), frozenset({0, 1})]) == ()
