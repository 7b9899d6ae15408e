import asyncio
import inspect
import re
import shlex
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pytest
from experiment_load import Load, Server

import planfit

DOCS = Path(__file__).parent.parent / "docs"
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)
CLONES = {"ai-planning-on-tower-of-london": "zhang2023", "MST": "kryven-mst"}


def accuracy(model, printed):
    return float(re.findall(rf"^{model} +([\d.]+)%", printed, re.MULTILINE)[0])


def patients_pause_longer():
    model, study = planfit.load_model("model.json"), planfit.load_study("clinic")
    table = planfit.contrast(model, study, "group", people="people.csv")
    pause = table.set_index("parameter").loc["pause"]
    return pause["estimate"] > 0 and pause["p"] < 0.01


# What each tutorial says that its reader will see, given what was printed and the names that were defined.
CLAIMS = {
    "papers.md": lambda printed, _: (
        abs(accuracy("proact", printed) - accuracy("proact-shuffled", printed)) < 0.5
        and 9 < accuracy("optimal-no-undo", printed) - accuracy("proact", printed) < 10
        and Path("paper/anova.csv").exists()
    ),
    "own-domain.md": lambda printed, _: all(text in printed for text in ("uses h-ff", "dead ends", "490 steps")),
    "own-tower-data.md": lambda printed, _: "60 trials (56 solved), 382 steps" in printed,
    "profiles.md": lambda *_: patients_pause_longer(),
    "live.md": lambda _, names: (
        sum(names["during"].probabilities.values()) == pytest.approx(1)
        and (names["belief"].goal, names["belief"].action) == ("labels-tape", "(walk r2c1 r1c1)")
        and Path("scores/belief.png").exists()
    ),
    "run-an-experiment.md": lambda printed, _: "4 participants, 12 tasks, 48 trials" in printed,
}


@pytest.mark.parametrize("page", [p.name for p in sorted(DOCS.glob("*.md")) if EXAMPLE.search(p.read_text("utf-8"))])
def test_the_examples_run_in_an_empty_folder(page, cli, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for language, code in EXAMPLE.findall((DOCS / page).read_text("utf-8")):
        if language == "python":
            exec(code, names)
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else []:
            match shlex.split(line, comments=True):
                case ["git", "clone", address, *name]:
                    source = address.rpartition("/")[2]
                    shutil.copytree(request.getfixturevalue("public_data") / CLONES[source], (*name, source)[0])
                case ["planfit", "experiment", "serve", folder]:
                    with Server(tmp_path / folder) as server:
                        asyncio.run(Load(server, people=4, pause=0.08, arrival=0, kills=0).run())
                case [program, *arguments]:
                    run = cli(*arguments)
                    assert (program, run.status) == ("planfit", 0), f"{line}\n{run.err}"
                    printed += run.out + run.err
    if page in CLAIMS:
        assert CLAIMS[page](printed, names), printed


@pytest.mark.parametrize("name", [name for name in planfit.__all__ if callable(getattr(planfit, name))])
def test_a_public_name_says_what_goes_in_and_comes_out(name):
    value = getattr(planfit, name)
    assert value.__doc__ and not value.__doc__.startswith(f"{name}("), "a dataclass's own docstring is its signature"
    if not inspect.isclass(value):
        signature = inspect.signature(value)
        assert [word for word in signature.parameters if not re.search(rf"\b{word}\b[\w, *]*:", value.__doc__)] == []
        assert signature.return_annotation is None or "Returns:" in value.__doc__


def test_the_examples_in_docstrings_run(study):
    for value in (planfit.CustomProAct, planfit.ReplanningDetector, planfit.Theory):
        example = re.search(r"Example::\n((?:\n|    .*)+)", value.__doc__)[1]
        exec(textwrap.dedent(example), {"np": np, "planfit": planfit, "study": study})


def test_the_code_names_only_pages_that_exist(root):
    for file in [*root.glob("src/**/*.py"), *root.glob("benchmarks/*.py")]:
        assert all((root / page).exists() for page in re.findall(r"docs/[\w-]+\.md", file.read_text("utf-8"))), file


def test_links_between_pages_lead_somewhere(root):
    for page in [*root.glob("*.md"), *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page.name
