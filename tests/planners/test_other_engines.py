"""Engines that planfit has never heard of: usable, and not believed without proof."""

import pytest
from planners.helpers import roads

from planfit.errors import UnavailableError
from planfit.planners.pool import close_idle_workers
from planfit.planners.registry import get_planner, installed_planners

TRIP = roads(("a", "b", 1), ("b", "z", 1))


@pytest.fixture(scope="module", autouse=True)
def mock_engines(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    names = ["Honest", "Backwards", "Short", "Quitter", "Glutton", "Raiser", "Crasher"]
    sections = [f"[engine {name.lower()}]\nmodule_name: planners.mock_engines\nclass_name: {name}\n" for name in names]
    (home / "up.ini").write_text("".join(sections))
    close_idle_workers()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("USERPROFILE", str(home))
        yield
    close_idle_workers()


def test_any_engine_is_listed_and_runs(capfd):
    assert ("honest", True, "optimal for equal costs") in [row[:3] for row in installed_planners()]
    assert get_planner("honest").solve(TRIP) == (("(go a b)", "(go b z)"), 2, True)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("backwards", r"wrong plan.*step 1, \(go b z\), is not legal"),
        ("short", "wrong plan.*does not reach the goal"),
        ("quitter", "it gave up"),
        ("glutton", "ran out of memory"),
        ("raiser", "no licence"),
        ("crasher", "process died"),
    ],
)
def test_a_failure_is_never_an_answer(name, cause):
    with pytest.raises(UnavailableError, match=cause):
        get_planner(name).solve(TRIP)
