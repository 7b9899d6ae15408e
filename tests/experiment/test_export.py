import subprocess
import sys
import tomllib

import pandas as pd
import pytest
from experiment_load import Server
from lab import TOWER, Client, tower_events, write_experiment

import planfit

# Two victims in sight, so that the first leg is a choice; after the near one, the other and a hidden room are left.
MAZE = """
kind = "rescue"
title = "Maze"
consent = { text = "May we?" }
timing = { rescue_ms = 900 }
pages = [{ type = "trials", tasks = ["fork"] }]
tasks.fork.maze = "time: 20\\n?####?\\n.VS.V."
"""


def walk(client, pause, frame=0):
    """Rescues the left victim and then the right one. Each state takes `frame` to show."""
    actions = ["(explore r2c3 room3)", "(explore r2c3 room4)", "(move left r2c3 r2c2)", "(rescue r2c2 room3)"]
    actions += [f"(move right r2c{column} r2c{column + 1})" for column in (2, 3, 4)] + ["(rescue r2c5 room4)"]
    events, clock = [{"type": "start", "date_ms": 1}], 0
    for action in actions:
        time = {"explore": 0, "move": pause, "rescue": 900}[action[1:].split()[0]]
        clock += time + frame * bool(time)
        events.append({"type": "action", "action": action, "time_ms": time, "clock_ms": clock})
    status, answer = client.send([{"n": n, "page": 0, **event} for n, event in enumerate(events)])
    assert status == 200, answer


def exported_settings(folder, out):
    planfit.export_experiment(folder, out, overwrite=True)
    return tomllib.loads((out / "study.toml").read_text("utf-8"))


def test_a_database_and_its_backups_share_a_study_id_that_no_other_has(tmp_path):
    for name in ("one", "two"):
        with Server(write_experiment(tmp_path / name)) as server:
            Client(server).consent().send(tower_events())
    first = exported_settings(tmp_path / "one", tmp_path / "study")["study_id"]
    planfit.backup_experiment(tmp_path / "one", tmp_path / "copy/data.sqlite")
    with Server(write_experiment(tmp_path / "copy", TOWER.replace("Small", "Renamed"))) as server:
        Client(server).consent().send(tower_events())
    assert exported_settings(tmp_path / "copy", tmp_path / "later")["study_id"] == first
    assert exported_settings(tmp_path / "two", tmp_path / "study")["study_id"] != first


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_backup_that_does_not_fit_names_the_output_and_the_cause(server, tmp_path):
    Client(server).consent()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))"
    command = [sys.executable, "-Bc", f"{limit}; from planfit.cli.main import main; main()", "experiment", "backup"]
    run = subprocess.run([*command, server.folder, "--out", tmp_path / "monday"], capture_output=True, text=True)
    assert run.returncode == 2 and f"Cannot write {tmp_path / 'monday'}: File too large" in run.stderr
    assert "data.sqlite" not in run.stderr and not list(tmp_path.iterdir())


def test_the_export_measures_the_pace_again_unless_the_researcher_has_set_it(tmp_path, caplog):
    def pace():
        settings = exported_settings(server.folder, tmp_path / "study")
        return settings["step_time"], settings["k"]

    with Server(write_experiment(tmp_path / "lab", MAZE)) as server:
        walk(Client(server).consent(), pause=150)
        assert pace() == (0.15, 6)
        rules = planfit.load_study(tmp_path / "study").tasks.rules
        assert (rules.step_time, rules.k) == (0.15, 6) and "Add step_time" not in caplog.text
        walk(Client(server).consent(), pause=450)
    assert pace() == (0.3, 3)
    file = tmp_path / "study/study.toml"
    file.write_text(file.read_text().replace("\nk = 3", "\nk = 4"))
    assert pace() == pace() == (0.3, 4)


def test_the_maze_models_follow_the_exported_clock(tmp_path):
    def steps_used():
        study = planfit.load_study(tmp_path / "study")
        return [study.tasks.junctions[number].moment.clock for number in study.decisions.position]

    with Server(write_experiment(tmp_path / "lab", MAZE)) as server:
        walk(Client(server).consent(), pause=100, frame=100)
    planfit.export_experiment(server.folder, tmp_path / "study")
    assert steps_used() == [0, 12]  # 100 + 900 ms of pauses and two frames, in steps of 0.1 s
    steps = pd.read_csv(tmp_path / "study/steps.csv")
    for other in (steps.drop(columns="clock_ms"), steps.assign(clock_ms=steps["clock_ms"] + 1.8e12)):
        other.to_csv(tmp_path / "study/steps.csv", index=False)
        assert steps_used() == [0, 10]
