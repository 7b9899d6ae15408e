import signal
import subprocess
import sys
import time

import psutil
import pytest
from planners.helpers import pigeon_texts, pigeons, planner, require

from planfit.planners.interface import PlannerTimeoutError
from planfit.planners.pool import close_idle_workers

SCRIPT = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit that it is ignored
import sys
from planfit.pddl.ground import load_task
from planfit.planners.registry import solve
print("script ran")
print(solve(load_task("domain.pddl", "problem.pddl"), sys.argv[1]).cost, "unified_planning" in sys.modules)
"""


def running(processes):
    alive = []
    for process in processes:
        try:
            alive += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
        except psutil.NoSuchProcess:
            continue
    return alive


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Start a script that has no __main__ guard, with `tmp_path / "scratch"` for its temporary files."""
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    started = []

    def start(name, *size):
        require(name)
        files = zip(["domain.pddl", "problem.pddl", "script.py"], [*pigeon_texts(*size), SCRIPT], strict=True)
        for file, text in files:
            (tmp_path / file).write_text(text)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "script.py", name], cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_importing_the_planners_is_light():
    code = "import sys, planfit.planners.registry; print({'unified_planning', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_plain_script_runs_once_and_leaves_nothing(script, tmp_path):
    assert script("pyperplan-opt", 2, 2).communicate() == ("script ran\n2 False\n", "")
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("name", ["pyperplan", "fast-downward-opt"])
def test_a_timeout_stops_the_search_and_the_rest_of_the_batch(name):
    close_idle_workers()
    before = set(psutil.Process().children(recursive=True))
    solver, endless = planner(name, timeout=1), [pigeons(count + 1, count) for count in range(20, 26)]
    began = time.monotonic()
    with pytest.raises(PlannerTimeoutError, match=r"within 1 s\. Raise `timeout`"):
        solver.solve_from([(task, task.initial) for task in endless])
    assert time.monotonic() - began < 15
    assert set(psutil.Process().children(recursive=True)) <= before


def test_start_up_does_not_count_against_the_timeout():
    close_idle_workers()
    assert planner("pyperplan", timeout=0.5).solve(pigeons(2, 2)).cost == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to one process")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_no_search_outlives_planfit(how, script, tmp_path):
    process = script("fast-downward-opt", 21, 20)

    def searching():
        try:
            family = psutil.Process(process.pid).children(recursive=True)
            return family if any(member.name() == "downward" for member in family) else None
        except psutil.NoSuchProcess:  # the translator has just finished
            return None

    family = eventually(searching)
    assert family
    process.send_signal(getattr(signal, how))
    process.wait(10)
    assert eventually(lambda: not running(family) and not list((tmp_path / "scratch").iterdir()), 10)
