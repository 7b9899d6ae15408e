import functools
import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

import planfit
from planfit.cli.main import main

ROOT = Path(__file__).parent.parent
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLANFIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_progress():
    """Otherwise what a command prints would depend on how busy the machine is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLANFIT_PROGRESS", "0")
        yield


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def missing():
    """Skips a test for what it lacks, or fails it in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def public_data(missing):
    """The folder of public data, which the repository does not hold."""
    folder = os.environ.get("PLANFIT_TEST_DATA")
    if not (folder and Path(folder).is_dir()):
        missing("needs the public data: set PLANFIT_TEST_DATA to its folder")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def browser(missing):
    from playwright.sync_api import sync_playwright

    path = os.environ.get("PLANFIT_TEST_BROWSER") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        missing("needs a browser: install chromium, or set PLANFIT_TEST_BROWSER to one")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture(scope="session")
def screens():
    return {"laptop": {"width": 1280, "height": 720}, "phone": {"width": 375, "height": 667}}


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a planfit command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def tower_tasks():
    """Ten of the Berg tasks."""
    files = sorted((ROOT / "problems/tower").iterdir())[::12]
    return planfit.TaskSet.from_texts((ROOT / "domains/tower.pddl").read_text(), {f.stem: f.read_text() for f in files})


@pytest.fixture(scope="session")
def study(tower_tasks):
    """Twelve simulated people, with eight trials each."""
    return planfit.Replanner.example(tower_tasks).simulate(planfit.Design.random(tower_tasks, 12, 8), max_steps=25)


@pytest.fixture(scope="session")
def study_folder(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    study.save(folder)
    return folder


@pytest.fixture(scope="session")
def fitted(study):
    """Gives a model by name, fitted to the first eight people's first six trials."""
    train = (study.decisions.participant < 8) & (study.steps["trial"] <= 6).to_numpy()
    return functools.cache(lambda name: planfit.make_model(name).fit(study, train))


@pytest.fixture(scope="session")
def zhang(public_data):
    return planfit.import_study("zhang2023", public_data / "zhang2023")


@pytest.fixture(scope="session")
def mst(public_data):
    return functools.cache(
        lambda experiment: planfit.import_study("kryven-mst", public_data / "kryven-mst", experiment)
    )


@pytest.fixture(scope="session")
def rescuers(tmp_path_factory):
    """Ten simulated people in five rescue mazes."""
    folder, files = tmp_path_factory.mktemp("mazes"), sorted((ROOT / "problems/rescue").glob("test-*.txt"))[:5]
    planfit.write_mazes(folder, {file.stem: planfit.read_maze(file) for file in files})
    mazes = planfit.load_tasks(folder)
    return planfit.make_model("linear").made_up(mazes).simulate(planfit.Design.random(mazes, 10, 5))
