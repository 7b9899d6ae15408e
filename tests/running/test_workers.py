import os
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import planfit
from planfit import plugins, progress
from planfit.evaluation import folds
from planfit.running import cluster, local, parts
from planfit.running.settings import running

OWN_CODE = """
import os
LEAN = {lean}

def unmet(state, goal):
    return len(goal - state)

class Leaning:
    def fit(self, study, train):
        assert os.getpid() != {parent}

    def predict(self, study):
        weights = 1 + LEAN * study.options["option"].str.contains("left")
        return weights / weights.groupby(study.decisions.owner).transform("sum")
"""


def recover(study, **where):
    found = planfit.recover(study, ["replanner", "proact"], repeats=3, max_steps=12, **where)
    return pd.concat([found.runs, found.winners])


@pytest.fixture(scope="module")
def alone(study):
    return recover(study, workers=1)


@pytest.fixture
def dask(tmp_path_factory):
    """A scheduler and two worker processes on loopback, which work in a folder of their own."""
    folder = tmp_path_factory.mktemp("cluster")
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", "cluster.json"]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *common], cwd=folder, stderr=subprocess.DEVNULL)
        for role in roles
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=str(folder / "cluster.json"), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def kill_part_way():
    def arrange(process):
        def display(items, label):
            for number, item in enumerate(items):
                if label == "Recovering" and number == 1:
                    process.kill()
                yield item

        tokens.append(progress.display.set(display))

    tokens = []
    yield arrange
    progress.display.reset(*tokens)


def test_two_workers_recover_what_one_does(study, alone):
    pd.testing.assert_frame_equal(recover(study, workers=2), alone, check_exact=True)


def test_whole_fits_from_workers_explain_as_those_made_later_do(study):
    models = ["replanner", "boltzmann", "proact", "chance"]
    early = planfit.compare(study, models, folds=2, explain=True, workers=2)
    assert set(early._fitted) == set(models[:3])
    for name, tables in planfit.compare(study, models, folds=2, workers=1).explanations().items():
        for label, table in tables.items():
            pd.testing.assert_frame_equal(early.explanations()[name][label], table)


def test_a_cluster_that_loses_a_worker_recovers_what_one_worker_does(study, alone, dask, kill_part_way):
    address, _, worker, _ = dask
    kill_part_way(worker)
    pd.testing.assert_frame_equal(recover(study, scheduler=address), alone, check_exact=True)
    assert worker.poll() is not None


def test_what_goes_wrong_with_a_cluster_is_said(study, dask, kill_part_way, monkeypatch):
    address, scheduler, *_ = dask
    with monkeypatch.context() as patch, pytest.raises(planfit.PlanfitError, match="another version of planfit"):
        patch.setattr(cluster, "code_fingerprint", lambda: "another")
        planfit.compare(study, ["chance"], scheduler=address)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    kill_part_way(scheduler)
    with pytest.raises(planfit.PlanfitError, match="Lost the scheduler"):
        planfit.recover(study, ["proact"], repeats=50, scheduler=address)
    with pytest.raises(planfit.PlanfitError, match="Cannot reach"):
        planfit.compare(study, ["chance"], scheduler=address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(planfit.PlanfitError, match=r"pip install .*\[cluster\]"):
        planfit.compare(study, ["chance"], scheduler=address)


def test_workers_get_the_users_code_without_its_file(study, dask, tmp_path, monkeypatch):
    (tmp_path / "travelling.py").write_text(OWN_CODE.format(lean=0, parent=os.getpid()))
    monkeypatch.chdir(tmp_path)
    models, own = ["travelling:Leaning", "chance", "proact"], {"heuristic": "travelling:unmet", "steps": 3}
    found = planfit.compare(study, models, scheduler=dask[0], **own).models.set_index("name")["log_likelihood"]
    assert found["travelling:Leaning"] == pytest.approx(found["chance"])
    assert found["proact"] == planfit.compare(study, ["proact"], steps=3).models["log_likelihood"][0]


LAZY_CODE = """
lazy import xml.dom.minidom
lazy import not_installed_anywhere
lazy import lazy_package.weights
lazy from fractions import Fraction
lazy from lazy_helper import normalised

class Lazy:
    def fit(self, study, train):
        if study is None:
            not_installed_anywhere.fit()

    def predict(self, study):
        weight = xml.dom.minidom.parseString("<a>1</a>").firstChild.firstChild.data
        return normalised(study, float(Fraction(weight)) * lazy_package.weights.ONE)
"""


def test_workers_get_code_whose_lazy_imports_have_not_been_used(study, dask, tmp_path, monkeypatch):
    helper = "lazy import numpy as np\ndef normalised(study, top):\n"
    helper += "    return np.divide(top, study.decisions.option_count[study.decisions.owner])"
    files = {"lazy_model.py": LAZY_CODE, "lazy_helper.py": helper}
    planfit.write_texts(tmp_path, files | {"lazy_package/__init__.py": "", "lazy_package/weights.py": "ONE = 1"})
    monkeypatch.syspath_prepend(tmp_path)
    # Not through `compare`, whose check for peeking would use the imports before they are sent.
    model = __import__("lazy_model").Lazy()
    predict = lambda model, _: model.fit(study, None) or model.predict(study)  # noqa: E731
    with running(scheduler=dask[0]):
        (found,) = parts.run_parts("Predicting", predict, model, [0], lambda: model)
    assert found == pytest.approx(1 / study.decisions.option_count[study.decisions.owner])


def test_workers_that_are_used_again_see_edited_code(study, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for lean in (0, 10):
        (tmp_path / "edited.py").write_text(OWN_CODE.format(lean=lean, parent=os.getpid()))
        monkeypatch.delitem(sys.modules, "edited", raising=False)
        found.append(planfit.compare(study, [__import__("edited").Leaning()], workers=2).models["log_likelihood"][0])
    assert found[1] < found[0] - 0.05


def test_workers_start_by_themselves_only_where_they_pay(monkeypatch, tmp_path):
    monkeypatch.setattr(local, "affordable_workers", lambda _: 2)
    monkeypatch.setattr(parts, "LONG_SECONDS", 0.2)
    here, helped = os.getpid(), tmp_path / "helped"

    def makers(seconds, shared=None, count=12):
        def work(_shared, _part):
            time.sleep(0 if helped.exists() else seconds) if os.getpid() == here else helped.touch()
            return os.getpid()

        return set(parts.run_parts("Sleeping", work, shared, range(count), lambda: seconds))

    assert makers(0) == makers(0.06, shared=threading.Lock()) == {here}
    assert len(makers(0.25, count=150) - {here}) == 1


def test_after_a_worker_dies_the_rest_is_made_here(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(local, "affordable_workers", lambda _: 2)
    monkeypatch.setattr(parts, "LONG_SECONDS", 0)

    def work(parent, part):
        if os.getpid() != parent:
            (tmp_path / "died").touch()
            os._exit(1)
        while part and not (tmp_path / "died").exists():
            time.sleep(0.01)
        return part

    assert parts.run_parts("Dying", work, os.getpid(), range(5), lambda: 0) == [0, 1, 2, 3, 4]
    assert "worker process died" in caplog.text


def test_a_sweep_is_the_same_on_two_workers(root):
    mazes = planfit.load_rescues(sorted((root / "problems/rescue").glob("practice*.pddl")))
    grid = {"temperature": [0, 1.0], "cost": ["linear", "hyperbolic"]}
    one, two = (planfit.sweep_rescue(mazes, grid, repeats=2, workers=workers) for workers in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="needs process groups")
@pytest.mark.parametrize("ctrl_c", [True, False])
def test_a_stopped_command_ends_its_workers_and_says_how_to_go_on(study_folder, tmp_path, ctrl_c):
    arguments = ["recover", study_folder, "--models", "proact", "--repeats", "1000", "--workers", "2"]
    command = subprocess.Popen(
        [sys.executable, "-m", "planfit", *arguments, "--out", tmp_path / "out"],
        env=os.environ | {"PLANFIT_CACHE": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while command.poll() is None and len(list(tmp_path.glob("unfinished/recovering/*/*"))) < 3:
        time.sleep(0.05)
    workers = psutil.Process(command.pid).children()
    os.killpg(command.pid, signal.SIGINT) if ctrl_c else command.terminate()
    said = command.communicate(timeout=30)[1]
    assert command.returncode == 130 and "finished parts kept" in said and "Traceback" not in said
    psutil.wait_procs(workers, timeout=5)
    assert len(workers) >= 2 and not [w for w in workers if w.is_running() and w.status() != psutil.STATUS_ZOMBIE]
    assert not (tmp_path / "out").exists()


def test_a_plug_in_of_other_work_is_not_sent(study, monkeypatch):
    monkeypatch.setitem(plugins.loaded, "earlier:locked", threading.Lock())
    assert len(planfit.compare(study, ["chance", "no-undo"], workers=2).models) == 2


def test_workers_that_start_before_any_fit_leave_room_for_their_fits(study, monkeypatch):
    monkeypatch.setattr(local.loky, "cpu_count", lambda: 64)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8 * 2**30))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=200 * 2**20))
    spreading = folds.spreading_for(study, [planfit.Replanner()] * 1_000)
    assert spreading.start is parts.Start.AT_ONCE and local.affordable_workers(spreading.bytes_each) == 7
