import functools
import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from lab import TOWER, TOWER_MOVES, tower_events, write_experiment
from players import assert_recorded, maze_route, play, wait_until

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


# A page of the tests' own, which runs whatever timeline it is given.
PAGE = """<!doctype html><html lang="en"><title>Test</title>
<script src="{version}/dist/index.browser.js"></script><link rel="stylesheet" href="{version}/css/jspsych.css">
<script src="@jspsych/plugin-survey-text/dist/index.browser.js"></script>
<script src="@jspsych/extension-mouse-tracking/dist/index.browser.js"></script>
<link rel="stylesheet" href="boards.css">
<body><script type="module">
  import {{ RescuePlugin, TowerPlugin }} from "./plugins.js";
  import {{ tasks }} from "./tasks.js";
  const tracking = {{ type: jsPsychExtensionMouseTracking, params: {{ targets: [".planfit-trial"] }} }};
  const on_finish = () => (window.saved = jsPsych.data.get().json());
  window.jsPsych = initJsPsych({{ extensions: [tracking], on_finish }});
  const trial = {{ type: tasks.two.kind === "tower" ? TowerPlugin : RescuePlugin, task: tasks.two }};
  const survey = {{ type: jsPsychSurveyText, questions: [{{ prompt: "Age?" }}] }};
  {script}
</script>"""
VERSIONS = pytest.mark.parametrize("version", ["jspsych", "jspsych-7"])


@pytest.fixture
def run_in(visit, site, node_modules, tmp_path):
    def open_page(version, script, text=TOWER):
        planfit.write_jspsych_plugins(write_experiment(tmp_path / "own", text), tmp_path / "site")
        for name in (version, "@jspsych"):
            shutil.copytree(node_modules / name, tmp_path / "site" / name)
        (tmp_path / "site/test.html").write_text(PAGE.format(version=version, script=script))
        return visit(f"{site}/test.html")

    return open_page


def saved(page, file):
    wait_until(page, "window.saved")
    file.write_text(page.evaluate("saved"))
    return json.loads(file.read_text())


@VERSIONS
def test_on_load_fires_once_the_board_is_up_and_extensions_record(run_in, version, tmp_path):
    on_load = "() => (window.loads = [...(window.loads ?? []), document.querySelectorAll('.peg').length])"
    page = run_in(version, f"jsPsych.run([{{ ...trial, extensions: [tracking], on_load: {on_load} }}])")
    played = play(page, TOWER_MOVES, "mouse")
    [row] = saved(page, tmp_path / "data.json")
    assert page.evaluate("loads") == [6] and row["outcome"] == "solved"
    assert row["mouse_tracking_data"] and row["mouse_tracking_targets"][".planfit-trial"]["width"] > 600
    assert_recorded(planfit.import_study("jspsych", tmp_path / "data.json").steps, played)


@VERSIONS
@pytest.mark.parametrize("finish", ["jsPsych.finishTrial", "heldFromTheStart"])
def test_a_trial_that_is_finished_from_outside_keeps_its_moves_and_lets_go_of_the_keys(
    run_in, version, finish, tmp_path
):
    page = run_in(version, "window.heldFromTheStart = jsPsych.finishTrial; jsPsych.run([trial, survey])")
    played = play(page, TOWER_MOVES[:3])
    page.evaluate(f"{finish}({{ why: 'deadline' }})")
    page.get_by_role("textbox").press_sequentially("123")
    page.keyboard.press("Enter")
    cut, survey = saved(page, tmp_path / "data.json")
    assert (cut["why"], cut["outcome"], survey["response"]) == ("deadline", None, {"Q0": "123"})
    assert "events" not in survey
    assert_recorded(planfit.import_study("jspsych", tmp_path / "data.json").steps, played)


@VERSIONS
@pytest.mark.parametrize("mode", ["data-only", "visual"])
@pytest.mark.parametrize("text", [TOWER, RESCUE.replace("time: 600", "time: 2")], ids=["tower", "rescue"])
def test_simulation_gives_legal_trials_that_say_they_are_simulated(run_in, version, mode, text, tmp_path):
    count = 1 if mode == "visual" else 30
    timeline = (
        f"Array.from({{ length: {count} }}, () => ({{ ...trial, simulation_options: {{ data: {{ own: 1 }} }} }}))"
    )
    page = run_in(version, f"jsPsych.randomization.setSeed('1'); jsPsych.simulate({timeline}, '{mode}')", text)
    if mode == "visual":
        page.locator(".planfit-trial").wait_for()
    rows = saved(page, tmp_path / "data.json")
    assert all(row["own"] == 1 and row["outcome"] for row in rows)
    study = planfit.import_study("jspsych", tmp_path / "data.json")
    assert study.trials["solved"].tolist() == [row["outcome"] == "solved" for row in rows] and len(rows) == count
    assert study.simulated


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
