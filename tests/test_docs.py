import asyncio
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from experiment_load import Load, Server

import planfit
from planfit.cli.main import app

DOCS = Path(__file__).parent.parent / "docs"
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)
CLONES = {"ai-planning-on-tower-of-london": "zhang2023", "MST": "kryven-mst"}


def accuracy(model, printed):
    return float(re.findall(rf"^{model} +([\d.]+)%", printed, re.MULTILINE)[0])


# What each tutorial says that its reader will see, given what was printed and the names that were defined.
CLAIMS = {
    "papers.md": lambda printed, _: (
        abs(accuracy("proact", printed) - accuracy("proact-shuffled", printed)) < 0.5
        and 9 < accuracy("optimal-no-undo", printed) - accuracy("proact", printed) < 10
        and Path("paper/anova.csv").exists()
    ),
    "own-domain.md": lambda printed, _: all(text in printed for text in ("uses h-ff", "dead ends", "490 steps")),
    "live.md": lambda _, names: sum(names["during"].probabilities.values()) == pytest.approx(1),
    "recognition.md": lambda _, names: (
        (names["belief"].goal, names["belief"].action) == ("labels-tape", "(walk r2c1 r1c1)")
        and Path("scores/belief.png").exists()
    ),
    "run-an-experiment.md": lambda printed, _: "4 participants, 12 tasks, 48 trials" in printed,
}


@pytest.mark.parametrize("page", [p.name for p in sorted(DOCS.glob("*.md")) if EXAMPLE.search(p.read_text("utf-8"))])
def test_the_examples_run(page, root, cli, tmp_path, monkeypatch, request):
    for folder in ("docs", "domains", "problems"):
        shutil.copytree(root / folder, tmp_path / folder)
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


def test_the_reference_names_every_command_and_public_name():
    def commands(group, prefix=""):
        for name, command in group.commands.items():
            yield from commands(command, f"{name} ") if hasattr(command, "commands") else [prefix + name]

    listed = set(re.findall(r"`([\w -]+)`", (DOCS / "reference.md").read_text("utf-8")))
    assert not {*planfit.__all__, *commands(typer.main.get_command(app))} - listed


def test_links_between_pages_lead_somewhere(root):
    for page in [*root.glob("*.md"), *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page.name
