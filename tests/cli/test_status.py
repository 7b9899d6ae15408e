"""Long work shows what it is doing, and never in the way of a result."""

import io
import sys
import threading
import time

import pytest

import planfit
from planfit import progress
from planfit.cli import status
from planfit.progress import Stage


class Screen(io.StringIO):
    def isatty(self):
        return True

    def lines(self):
        """What a terminal is left with, where a carriage return lets text overwrite the line."""
        shown = []
        for line in self.getvalue().split("\n"):
            shown.append("")
            for text in line.split("\r"):
                shown[-1] = text + shown[-1][len(text) :]
        return [line.rstrip() for line in shown]


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    monkeypatch.delenv("PLANFIT_PROGRESS")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(status, "QUIET_SECONDS", 0)
    monkeypatch.setattr(status, "_SECONDS_BETWEEN_LINES", [0.01])


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("never shown")


def test_a_line_has_the_stages_their_counts_and_the_times():
    fitting = Stage("Fitting", total=10, done=2, started=0, advanced=10)
    stages = [fitting, Stage("Compiling"), Stage("Compiling"), Stage("Searching", "states", done=1200)]
    expected = "Fitting: 2 of 10 > Compiling > Searching: 1,200 states (13 s, about 38 s left of fitting)"
    assert status.status_line(stages, -1, 12) == expected
    assert status.status_line([stages[0], Stage("Fitting")], 0, 600) == "Fitting: 2 of 10 (10 min)"
    assert status.status_line([], 0, 3) == "Working (3 s)"


def test_on_a_terminal_the_line_gives_way_to_output_and_leaves_no_trace(monkeypatch):
    screen = Screen()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(sys, "stdout", screen)
    with status.showing_progress():
        for number in progress.track([0, 1], "Counting"):
            wait_for(lambda number=number: screen.lines()[-1].startswith(f"Counting: {number} of 2 ("))
            print(number)
    assert screen.lines() == ["0", "1", ""]


def test_a_users_slow_heuristic_is_named_in_a_log_and_json_stays_clean(cli, monkeypatch, study_folder, tmp_path):
    seen, show = threading.Event(), status._Status._show

    def spy(self, line):
        show(self, line)
        if "Calling the heuristic slow" in line:
            seen.set()

    def slow(state, goal):
        assert seen.wait(30)
        return len(goal - state)

    monkeypatch.setattr(status._Status, "_show", spy)
    monkeypatch.setattr(planfit, "slow", slow, raising=False)
    options = "--models", "proact", "--heuristic", "planfit:slow", "--repeats", 1, "--workers", 1, "--json"
    run = cli("compare", study_folder, *options)
    assert run.json["models"] and "> Calling the heuristic slow: 0 of " in run.err and "\r" not in run.err


@pytest.mark.parametrize("way", ["setting", "server"])
def test_it_can_be_silenced(monkeypatch, way):
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    if way == "setting":
        monkeypatch.setenv("PLANFIT_PROGRESS", "0")
    with status.showing_progress():
        status.stop_progress() if way == "server" else None
        before = log.getvalue()
        time.sleep(0.1)
    assert log.getvalue() == (before if way == "server" else "")
