import functools
import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from lab import TOWER, TOWER_MOVES, tower_events, write_experiment
from players import assert_recorded, maze_route, play

import planfit

MAZE = "V###?\n..S.."
RESCUE = TOWER.replace('"tower"', '"rescue"').replace(
    'start = "red green||", goal = "|green|red"', f"maze = '''time: 600\n{MAZE}'''"
)
TASK = {"name": "two", "definition": {"pegs": [3, 2, 1], "start": "red green||", "goal": "|green|red"}}


@pytest.fixture
def site(tmp_path, node_modules):
    """The address of a plain file server on the folder `site`."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("text", "route"), [(TOWER, TOWER_MOVES), (RESCUE, maze_route(MAZE))], ids=["tower", "rescue"])
def test_the_plugins_run_in_jspsych_and_their_data_imports(text, route, visit, site, node_modules, cli, tmp_path):
    assert (
        cli("experiment", "jspsych", write_experiment(tmp_path / "own", text), "--out", tmp_path / "site").status == 0
    )
    shutil.copytree(node_modules / "jspsych", tmp_path / "site/node_modules/jspsych")
    example = tmp_path / "site/example.html"
    example.write_text(example.read_text().replace("const jsPsych =", "window.jsPsych ="))
    page = visit(f"{site}/example.html")
    with page.expect_download() as download:
        played = play(page, route, pause_ms=50)
    download.value.save_as(tmp_path / "data.json")
    (tmp_path / "data.csv").write_text(page.evaluate("jsPsych.data.get().csv()"))
    for ending in ("json", "csv"):
        assert cli("import", "jspsych", tmp_path / f"data.{ending}", "--out", tmp_path / ending).status == 0
        study = planfit.load_study(tmp_path / ending)
        assert_recorded(study.steps, played)
        assert study.trials["solved"].all()
    if text == RESCUE:
        assert study.steps["time_ms"].iloc[-1] == 2000


def run_of(pause=100, **properties):
    events = [event | {"time_ms": pause} for event in tower_events()[:6]]
    trial = {"trial_type": "planfit-tower", "trial_index": 1, "task": TASK, "events": events}
    return [{"trial_type": "instructions", "trial_index": 0, **properties}, trial | properties]


def test_joined_results_give_one_person_each_without_platform_ids(tmp_path):
    runs = run_of(100, PROLIFIC_PID="secret"), run_of(200), run_of(200), run_of(300, practice=True)
    (tmp_path / "jatos.txt").write_text("{}\n{}{}\n{}".format(*map(json.dumps, runs)))
    steps = planfit.import_study("jspsych", tmp_path / "jatos.txt").steps
    assert steps.groupby("participant")["time_ms"].sum().to_dict() == {"run0001": 400, "run0002": 800}
    assert "secret" not in steps.to_csv()


def test_a_folder_of_tables_keeps_ids_as_text(tmp_path):
    for name, separator in (("007", ","), ("NA", ";")):
        table = pd.DataFrame(run_of(participant=name, condition="a")[1:])
        table[["task", "events"]] = table[["task", "events"]].map(json.dumps)
        table.to_csv(tmp_path / f"{name}.csv", sep=separator, index=False)
    steps = planfit.import_study("jspsych", tmp_path).steps
    assert steps["participant"].tolist() == ["007"] * 4 + ["NA"] * 4 and set(steps["condition"]) == {"a"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pick-up green left2 left3", "pick-up red left1 left2", "is not legal at step 1"),
        ('"two"', '"../two"', "trial 2: '../two' cannot name a task"),
        ('"events"', '"evens"', "trial 2: 'task' and 'events' are not as the plugin recorded them"),
        ("planfit-tower", "survey", "holds no test trial"),
        ("}]}]", "}", "line 1"),
    ],
)
def test_bad_data_is_named(cli, tmp_path, old, new, message):
    (tmp_path / "data.json").write_text(json.dumps(run_of()).replace(old, new))
    run = cli("import", "jspsych", tmp_path / "data.json", "--out", tmp_path / "study")
    assert run.status == 2 and "data.json" in run.err and message in run.err and not (tmp_path / "study").exists()


def test_practice_and_invalid_trials_are_set_aside(tmp_path):
    runs = [run_of(participant="a"), run_of(200, participant="a", practice=True), run_of(-5, participant="b")]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, runs)))
    study = planfit.import_study("jspsych", tmp_path, skip_invalid=True)
    assert study.set_aside[["participant", "reason"]].to_numpy().tolist() == [["a", "practice"], ["b", "it is invalid"]]
    assert sum(study.settings["source_rows"].values()) == 6 and study.summary()["trials_without_steps"] == 0
