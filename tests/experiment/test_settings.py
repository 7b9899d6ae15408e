import json
import subprocess
import sys
from collections import Counter

import pytest
from lab import TOWER, write_experiment

import planfit
from planfit.experiment.settings import read_settings
from planfit.experiment.tasks import prepare_tasks
from planfit.experiment.timeline import timeline


@pytest.fixture(scope="module")
def tower(tmp_path_factory):
    return read_settings(planfit.init_experiment("tower", tmp_path_factory.mktemp("tower")).parent)


@pytest.mark.parametrize("draw", [39, 50])
def test_tasks_and_conditions_are_balanced_after_every_person(tower, root, draw):
    settings = tower.model_copy(deep=True)
    settings.pages[3].draw = draw
    berg = [file.stem for file in (root / "problems/tower").iterdir()]
    people, counts, hands = Counter(), {name: Counter() for name in settings.conditions}, set()
    for slot in range(60):
        condition, pages = timeline(settings, slot)
        tasks = [page["task"] for page in pages if page["type"] == "trial" and not page["practice"]]
        assert len(set(tasks)) == len(tasks) == draw and set(tasks) <= set(berg)
        assert ("Plan your whole" in pages[0]["text"]) == (condition == "plan-first")
        people[condition] += 1
        counts[condition].update(tasks)
        hands.add(tuple(tasks))
        plays = [counts[condition][name] for name in berg]
        assert max(plays) - min(plays) <= 1 and abs(people["plan-first"] - people["no-instruction"]) <= 1
    assert len(hands) == 60


def test_the_rescue_experiment_has_the_paper_s_pages_and_limits(tmp_path):
    settings = read_settings(planfit.init_experiment("rescue", tmp_path).parent)
    pages = [(page["type"], len(page.get("questions", []))) for page in timeline(settings, 0)[1]]
    trial = [("trial", 0)]
    assert pages == [("text", 0), *trial * 3, ("quiz", 2), *trial * 10, ("questions", 1), ("questions", 3)]
    for name, task in prepare_tasks(settings, tmp_path).items():
        assert json.loads(task.playable)["limit_ms"] == 2000 * len(settings.tasks[name].maze.split()[0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("feedback_ms", "feedbak_ms", "timing, feedbak_ms: there is no such setting here. Did you mean 'feedback_ms'?"),
        ("feedback_ms = 0", 'feedback_ms = "0"', "timing, feedback_ms: it is '0'. It should be a valid integer"),
        ("feedback_ms = 0", "feedback_ms = ", "line 5"),
        ('kind = "tower"', "", "kind: this setting is missing"),
        ('kind = "tower"', 'kind = "rescue"', "tasks, two: this is no rescue task. Give it maze."),
        ('["two"]', '["twoo"]', "pages 1, tasks: no task matches 'twoo'. Did you mean 'two'?"),
        ('["two"]', '["two"]\ndraw = 2', "pages 1, draw: it is 2"),
        ('["two"]', '["two"]\npractice = true', "there are no test trials"),
        ('correct = "2"', 'correct = "two"', "pages 2, questions 1, correct: it is not one of the options"),
        ('name = "how"', 'name = "sum"', "another question is named 'sum'"),
        ("|green|red", "|green|blue", "tasks, two: The start"),
        ("|green|red", "red green||", "tasks, two: the start is the goal already"),
        ("https://app", "javascript://app", "completion_url: it is not a web address"),
        ("[tasks]", '[labels]\nstrat = "Go"\n[tasks]', "Did you mean 'start'?"),
        ("May we?", 'May we?"\n[labels]\ncounter = "{numbr}', "labels, counter: {numbr} stands for nothing"),
        ('["two"]', '["two"]\ntext = "{conditon}"', "pages 1, text: {conditon} stands for nothing"),
        ("[tasks]", '[conditions]\na = "Plan"\nb = ""\n[tasks]', "no page shows"),
        ('goal = "|green|red"', 'goal = "green|red", pegs = [2, 1]', "tasks, two: The board"),
        ('"red green||", goal = "|green|red"', '"a|b", goal = "b|a", pegs = [1, 1]', "tasks, two: no moves lead"),
    ],
)
def test_a_mistake_is_named_before_the_server_starts(cli, tmp_path, monkeypatch, old, new, message):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: pytest.fail("the server started"))
    run = cli("experiment", "serve", write_experiment(tmp_path, TOWER.replace(old, new)), "--port", 0)
    assert run.status == 2 and "experiment.toml" in run.err and message in run.err
    assert not (tmp_path / "data.sqlite").exists()


def test_init_overwrites_nothing_unasked(cli, tmp_path):
    write_experiment(tmp_path)
    assert "already exists" in cli("experiment", "init", "tower", tmp_path).err
    assert (tmp_path / "experiment.toml").read_text() == TOWER
    assert "Did you mean 'rescue'?" in cli("experiment", "init", "rescu", tmp_path / "new").err


def test_init_sets_the_completion_link(cli, tmp_path):
    link = 'https://example.org/done?cc=A$B&say="hi"'
    assert cli("experiment", "init", "tower", tmp_path / "lab", "--completion-url", link).status == 0
    assert read_settings(tmp_path / "lab").platform.completion_url == link
    assert "not a web address" in cli("experiment", "init", "tower", tmp_path / "bad", "--completion-url", "C1A2").err


def test_a_missing_extra_says_how_to_install_it(tmp_path):
    code = "import sys; sys.modules['fastapi'] = None; from planfit.cli.main import main; main()"
    run = subprocess.run([sys.executable, "-c", code, "experiment", "serve", tmp_path], capture_output=True, text=True)
    assert run.returncode == 2 and 'pip install ".[experiment]"' in run.stderr
