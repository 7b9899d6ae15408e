import pytest

import planfit
from planfit.report import gallery

NAMES = ["<script>alert(1)</script>", "=1+1", "007", "$x^$", "</script><img src=x>", "山田"]


@pytest.fixture(scope="session")
def odd_study(study):
    """Simulated people, some with names that a page, a figure or a spreadsheet could take for code."""
    renamed = dict(zip(study.decisions.participant_names, NAMES, strict=False))
    steps = study.steps.assign(participant=study.steps["participant"].replace(renamed))
    return planfit.study_of(study.tasks, steps, None, study.settings | {"title": "<b>Odd</b> & $names$"})


@pytest.fixture(scope="session")
def report(odd_study):
    return planfit.make_report(odd_study, ["replanner", "proact", "optimal", "chance"], repeats=1, seed=3)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of the time of a small report."""
    for name in ("draw_results", "draw_profiles"):
        monkeypatch.setattr(gallery, name, lambda *_: {})


@pytest.fixture
def read(browser, screens, tmp_path):
    """Opens a report. Anything on the console, a dialog, or a request for anything else fails the test."""
    contexts, faults = [], []

    def open_page(report, size="laptop"):
        address = report.save(tmp_path / f"page-{len(contexts)}.html").as_uri()
        contexts.append(context := browser.new_context(viewport=screens[size]))
        page = context.new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url))
        page.goto(address)
        page.locator("#v-app").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
