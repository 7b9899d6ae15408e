import json
import os
import shutil
from pathlib import Path

import pytest
from experiment_load import Server
from lab import write_experiment
from players import STOPWATCH

PACKAGES = Path(__file__).parent / "package.json"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The small tower experiment, running."""
    with Server(write_experiment(tmp_path_factory.mktemp("small"))) as running:
        yield running


@pytest.fixture
def visit(browser, screens):
    """Opens an address in a new browser profile. A script error, or a request to another host, fails the test."""
    contexts, faults = [], []

    sizes = screens | {"sideways": {"width": 667, "height": 331}}  # the same phone, less the browser's bar

    def open_page(url, size="laptop", **options):
        contexts.append(context := browser.new_context(viewport=sizes[size], has_touch=size != "laptop", **options))
        context.add_init_script(STOPWATCH)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="session")
def node_modules(missing):
    folder = Path(__file__).parent / "node_modules"
    if not all((folder / name).is_dir() for name in json.loads(PACKAGES.read_text("utf-8"))["devDependencies"]):
        missing("needs jsPsych and axe-core from npm: run `make jspsych`")
    return folder


@pytest.fixture(scope="session")
def program(missing):
    """Gives the path of the first of these programs that is installed."""

    def find(*names):
        found = (shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin") for name in names)
        return next(filter(None, found), None) or missing(f"needs {names[0]} on the path")

    return find
