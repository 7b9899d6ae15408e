"""A database of format 1, left with people in mid-study."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from experiment_load import Server
from lab import COMPLETION, FORK, Client, fork_events, write_experiment

import planfit


@pytest.fixture
def folder(tmp_path):
    folder = write_experiment(tmp_path / "lab", FORK.replace("url_p", f'completion_url = "{COMPLETION}", url_p'))
    with closing(sqlite3.connect(folder / "data.sqlite")) as database:
        database.executescript((Path(__file__).parent / "experiment-1-midway.sql").read_text("utf-8"))
    return folder


def contents(folder):
    with closing(sqlite3.connect(folder / "data.sqlite")) as database:
        tables = ("experiment", "tasks", "progress", "events", "participants")
        rows = [[row[:9] for row in database.execute(f"SELECT * FROM {table}")] for table in tables]
        return database.execute("PRAGMA user_version").fetchone()[0], rows


def test_reading_leaves_the_file_alone_and_tells_edited_settings_apart(folder, tmp_path):
    before = (folder / "data.sqlite").read_bytes()
    people = planfit.experiment_status(folder)
    assert people["settings_version"].tolist() == [1, 1, 2, 2, 3] and not people["impossible_times"].any()
    assert len(planfit.export_experiment(folder, tmp_path / "study").steps) == 8 + 4 + 3
    assert '"rescue_ms": 300' in (tmp_path / "study/settings/2.json").read_text()
    planfit.backup_experiment(folder, tmp_path / "copy/data.sqlite")
    assert (folder / "data.sqlite").read_bytes() == before and contents(tmp_path / "copy") == contents(folder)
    assert planfit.delete_participant(folder, "id2") == ["p0002"]


def test_serving_upgrades_it_whole_and_people_go_on_from_where_they_were(folder, tmp_path):
    _, rows = contents(folder)
    identity = planfit.export_experiment(folder, tmp_path / "before").settings["study_id"]
    with Server(folder) as server:
        assert contents(folder) == (2, rows)
        for number, stored, rescue in ((1, 10, 900), (2, 5, 900), (3, 4, 300), (4, 0, 300)):
            person = Client(server, str(number) * 48)
            assert person.call("/api/session")[1]["stored"] == stored
            assert person.play(fork_events(rescue=rescue)[stored:])["completion_url"] == COMPLETION
        assert Client(server).consent().name == "p0006"
    assert planfit.experiment_status(folder)["settings_version"].tolist() == [1, 1, 2, 2, 3, 4]
    study = planfit.export_experiment(folder, tmp_path / "after")
    assert study.trials["solved"].tolist() == [True] * 4 and study.settings["study_id"] == identity


def test_an_upgrade_that_fails_leaves_format_1(folder, monkeypatch):
    before = contents(folder)
    monkeypatch.setattr("planfit.experiment.schema._given", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        planfit.serve_experiment(folder, port=0)
    assert contents(folder) == before
    monkeypatch.undo()
    assert len(planfit.experiment_status(folder)) == 5
