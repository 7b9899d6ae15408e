import json
import subprocess
import sys
import tomllib

import pandas as pd
import pytest
from experiment_load import Server
from lab import FORK, TOWER, Client, fork_events, tower_events, write_experiment

import planfit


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

    with Server(write_experiment(tmp_path / "lab", FORK)) as server:
        Client(server).consent().play(fork_events(pause=150))
        assert pace() == (0.15, 6)
        rules = planfit.load_study(tmp_path / "study").tasks.rules
        assert (rules.step_time, rules.k) == (0.15, 6) and "Add step_time" not in caplog.text
        Client(server).consent().play(fork_events(pause=450))
    assert pace() == (0.3, 3)
    file = tmp_path / "study/study.toml"
    file.write_text(file.read_text().replace("\nk = 3", "\nk = 4"))
    assert pace() == pace() == (0.3, 4)


def test_the_maze_models_follow_the_exported_clock(tmp_path):
    def steps_used():
        study = planfit.load_study(tmp_path / "study")
        return [study.tasks.junctions[number].moment.clock for number in study.decisions.position]

    with Server(write_experiment(tmp_path / "lab", FORK)) as server:
        Client(server).consent().play(fork_events(pause=100, frame=100))
    planfit.export_experiment(server.folder, tmp_path / "study")
    assert steps_used() == [0, 12]  # 100 + 900 ms of pauses and two frames, in steps of 0.1 s
    steps = pd.read_csv(tmp_path / "study/steps.csv")
    for other in (steps.drop(columns="clock_ms"), steps.assign(clock_ms=steps["clock_ms"] + 1.8e12)):
        other.to_csv(tmp_path / "study/steps.csv", index=False)
        assert steps_used() == [0, 10]


def test_every_row_names_the_settings_that_it_was_played_under(tmp_path, caplog):
    first = TOWER.replace("[platform]", '[conditions]\nonly = "Plan."\n[platform]').replace(
        '["two"]', '["two"]\ntext = "{condition}"'
    )
    edited = first.replace("Plan.", "Hurry.").replace("feedback_ms = 0", "feedback_ms = 5")
    events = [{"page": 0, "type": "reload"}, *tower_events()]
    with Server(write_experiment(tmp_path / "lab", first)) as server:
        people = [Client(server).consent()]
        read_before_the_edit = Client(server).call("/api/experiment")[1]["version"]
        for text in (edited.replace("Hurry.", "Nobody sees this."), edited, f"# only a comment differs{first}"):
            write_experiment(server.folder, text)
            server.restart()
            if "Nobody" in text:
                assert Client(server).call("/api/consent", {"consent": True, "version": read_before_the_edit})[0] == 409
            else:
                people.append(Client(server).consent())
        assert people[1].call("/api/session")[1]["look"]["feedback_ms"] == 5
        for person in people:
            person.play([event | {"n": n} for n, event in enumerate(events)])
    planfit.export_experiment(server.folder, tmp_path / "study")
    for name in ("steps", "trials", "participants", "answers", "marks"):
        rows = pd.read_csv(tmp_path / f"study/{name}.csv")[["participant", "settings_version"]].drop_duplicates()
        assert rows.to_numpy().tolist() == [["p0001", 1], ["p0002", 2], ["p0003", 1]]
    saved = [file.read_text() for file in sorted((tmp_path / "study/settings").iterdir())]
    assert [json.loads(text)["conditions"]["only"] for text in saved] == ["Plan.", "Hurry."]
    assert "2 versions" in caplog.text and "TESTCODE" not in "".join(saved)


@pytest.mark.parametrize("name", ["data.sqlite-wal", "experiment.toml"])
def test_no_output_replaces_a_file_of_the_experiment(server, cli, name):
    for command in (["backup", server.folder, "--out"], ["status", server.folder, "--approve"]):
        assert "one of its inputs" in cli("experiment", *command, server.folder / name, "--overwrite").err
