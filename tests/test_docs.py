import re
import shlex
import shutil

import pytest


@pytest.mark.parametrize("page", ["own-domain.md", "python.md"])
def test_the_examples_run(page, root, cli, tmp_path, monkeypatch):
    for folder in ("docs", "problems"):
        shutil.copytree(root / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", (root / "docs" / page).read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else []:
            run = cli(*shlex.split(line)[1:])
            assert run.status == 0, run.err
    if page == "own-domain.md":
        assert cli("check", "my-study", "--json").json["steps"] == 490
        assert "uses h-ff" in run.err and "dead ends" in run.out and run.out.startswith("SIMULATED")
    else:
        assert sum(names["during"].probabilities.values()) == pytest.approx(1)


def test_links_between_pages_lead_somewhere(root):
    for page in [root / "README.md", *(root / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page.name
