from pathlib import Path

import pytest
from experiment_load import Server
from lab import write_experiment
from players import STOPWATCH


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The small tower experiment, running."""
    with Server(write_experiment(tmp_path_factory.mktemp("small"))) as running:
        yield running


@pytest.fixture
def visit(browser, screens):
    """Opens an address in a new browser profile. A script error, or a request to another host, fails the test."""
    contexts, faults = [], []

    def open_page(url, size="laptop"):
        contexts.append(context := browser.new_context(viewport=screens[size], has_touch=size == "phone"))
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
    if not (folder / "jspsych").is_dir():
        missing("needs jsPsych from npm: run `make jspsych`")
    return folder
