import asyncio
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pandas as pd
import pytest
from experiment_load import Load, Server, run_load
from lab import COMPLETION, TOWER, TOWER_MOVES, Client, tower_events, write_experiment

import planfit
from planfit.experiment.database import GroupCommit, for_writing
from planfit.experiment.guards import FloodLimit
from planfit.experiment.replay import Event, Progress, RefusalError
from planfit.experiment.settings import read_settings
from planfit.experiment.tasks import prepare_tasks

EVENTS = tower_events()
QUIZ = ', options = ["2", "3"], correct = "2"'


def stored(client):
    return client.call("/api/session")[1]["stored"]


def test_nothing_is_stored_before_consent(server):
    stranger, before = Client(server), len(planfit.experiment_status(server.folder))
    assert stranger.send(EVENTS)[0] == 401
    assert stranger.call("/api/consent", {"consent": False})[0] == 422
    assert len(planfit.experiment_status(server.folder)) == before


def test_sending_twice_stores_once_and_the_link_comes_last(server):
    client = Client(server).consent()
    assert client.name == client.consent().name
    for events in (EVENTS[:3], EVENTS[:3], EVENTS[1:-1]):
        assert client.send(events) == (200, {"stored": events[-1]["n"] + 1, "finished": False})
    assert "TESTCODE" not in json.dumps([client.call(path) for path in ("/api/session", "/api/experiment")])
    way_back = {"completion_url": COMPLETION, "completion_code": "TESTCODE"}
    assert client.play(EVENTS) == {"stored": 10, "finished": True, **way_back}


@pytest.mark.parametrize(
    ("at", "change", "status", "message"),
    [
        (1, {"action": "(pick-up red left1 left2)"}, 422, "Legal: (pick-up green left2 left3)"),
        (1, {"type": "end", "outcome": "solved"}, 422, "outcome is not 'solved'"),
        (1, {"type": "end", "outcome": "gave-up"}, 422, "outcome is not 'gave-up'"),
        (1, {"type": "start", "date_ms": 5}, 422, "starts once"),
        (1, {"time_ms": -1}, 422, "events.0.time_ms"),
        (1, {"time_ms": float("nan")}, 422, "events.0.time_ms"),
        (1, {"page": 2}, 422, "on page 0"),
        (1, {"n": 5}, 409, "in order"),
        (2, {"n": 1}, 409, "stored already"),
        (2, {"clock_ms": 1}, 422, "backwards"),
        (6, {"type": "end", "answers": None}, 422, "not answered"),
        (6, {"type": "blur"}, 422, "cannot carry answers"),
        (6, {"answers": ["4"]}, 422, "not one of its options"),
        (8, {"answers": [" "]}, 422, "is missing"),
    ],
)
def test_a_bad_event_is_refused_and_changes_nothing(server, at, change, status, message):
    client = Client(server).consent()
    client.send(EVENTS[:at])
    found, answer = client.send([EVENTS[at] | change])
    assert found == status and message in answer["error"]
    assert stored(client) == at and client.send(EVENTS)[1]["finished"]


def test_a_wrong_answer_does_not_pass_the_quiz(server):
    client = Client(server).consent()
    assert client.send([*EVENTS[:6], EVENTS[6] | {"answers": ["3"]}])[0] == 200
    assert client.send([EVENTS[7]])[0] == 422


def test_a_maze_is_replayed_with_its_time_limit_and_its_automatic_actions(tmp_path):
    text = TOWER.replace('"tower"', '"rescue"').replace('start = "red green||", goal = "|green|red"', 'maze = "S.V"')
    task = json.loads(prepare_tasks(read_settings(write_experiment(tmp_path, text)), tmp_path)["two"].playable)
    progress = Progress()

    def send(**event):
        progress.advance(Event(n=0, page=0, time_ms=0, **event), [{"type": "trial", "task": 1}], lambda _: task)

    send(type="start", date_ms=0)
    with pytest.raises(RefusalError, match=r"Legal: \(explore r1c1 room1\)\."):
        send(type="action", action="(move right r1c1 r1c2)", clock_ms=0)
    send(type="action", action="(explore r1c1 room1)", clock_ms=0)
    with pytest.raises(RefusalError, match="outcome is not"):
        send(type="end", outcome="timed-out", clock_ms=5999)
    with pytest.raises(RefusalError, match="is over"):
        send(type="action", action="(move right r1c1 r1c2)", clock_ms=6001)


@pytest.mark.parametrize(
    ("body", "status"),
    [(b" " * 270_000, 413), (b"{", 422), (b"[" * 50_000, 422), (b"\xff", 422)],
    ids=["oversized", "cut", "deep", "binary"],
)
def test_a_bad_body_is_refused(server, body, status):
    client = Client(server).consent()
    assert client.call("/api/events", body)[0] == status and stored(client) == 0


def test_a_flood_is_refused_and_spares_others_at_the_same_address(server):
    flooder, other = Client(server), Client(server).consent()
    assert any(flooder.send([])[0] == 429 for _ in range(2000))
    assert flooder.headers["retry-after"] == "1"
    assert other.send(EVENTS)[1]["finished"] and Client(server).consent().send(EVENTS)[1]["finished"]


def test_a_flood_limit_refills(monkeypatch):
    limit = FloodLimit(per_second=2, burst=1)
    monkeypatch.setattr("time.monotonic", lambda: 0)
    limit.admit("a")
    with pytest.raises(RefusalError):
        limit.admit("a")
    monkeypatch.setattr("time.monotonic", lambda: 0.5)
    limit.admit("a")


def test_a_platform_id_opens_nobody_s_data_and_no_route_lists_any(server):
    first = Client(server).consent("same-id")
    first.send(EVENTS[:3])
    second = Client(server).consent("same-id")
    assert second.name != first.name and (stored(first), stored(second)) == (3, 0)
    assert planfit.experiment_status(server.folder).set_index("participant")["repeat_of"][second.name] == first.name
    for path in ("/docs", "/openapi.json", "/api/events", "/api/participants", "/data.sqlite", "/../store.py"):
        assert second.call(path)[0] in (404, 405)
    assert second.call("/")[0] == 200 and "default-src 'none'" in second.headers["content-security-policy"]


def test_deleting_leaves_no_trace_and_spares_the_others(server, cli):
    leaving, staying = Client(server).consent("forget-me"), Client(server).consent("keep-me")
    leaving.send(tower_events("a private remark"))
    staying.send(EVENTS)
    assert cli("experiment", "delete", server.folder, "forget-me").status == 2 and stored(leaving) == 10
    assert leaving.name in cli("experiment", "delete", server.folder, "forget-me", "--yes").out
    on_disk = b"".join(file.read_bytes() for file in server.folder.glob("data.sqlite*"))
    assert b"keep-me" in on_disk and b"forget-me" not in on_disk and b"a private remark" not in on_disk
    assert leaving.send(EVENTS)[0] == 401 and stored(staying) == 10
    assert "no participant 'p9999'" in cli("experiment", "delete", server.folder, "p9999", "--yes").err


def test_neither_the_server_nor_delete_writes_while_the_other_may(server):
    playing, leaving = Client(server).consent(), Client(server).consent()

    def files():
        return [(file.stat().st_size, file.stat().st_mtime_ns) for file in server.folder.glob("data.sqlite-wal")]

    with ThreadPoolExecutor() as pool, for_writing(server.folder) as (_, lock):
        with lock:
            before = files()
            jobs = (
                pool.submit(playing.play, EVENTS),
                pool.submit(planfit.delete_participant, server.folder, leaving.name),
            )
            assert not wait(jobs, timeout=1).done and files() == before != []
        assert jobs[0].result()["finished"] and jobs[1].result() == [leaving.name]


def test_deleting_under_load_loses_nothing_of_the_others(tmp_path):
    with Server(write_experiment(tmp_path, TOWER.replace('"quiz"', '"questions"').replace(QUIZ, ""))) as server:
        leaving = [Client(server).consent().name for _ in range(40)]
        load = Load(server, people=40, pause=0.05, arrival=1, kills=0)
        with ThreadPoolExecutor() as pool:
            playing = pool.submit(asyncio.run, load.run())
            for name in leaving:
                time.sleep(0.03)
                planfit.delete_participant(tmp_path, name)
            playing.result()
    assert planfit.experiment_status(tmp_path)["participant"].tolist() == sorted(load.sent)
    with closing(sqlite3.connect(tmp_path / "data.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT count(*) FROM events").fetchone()[0] == load.acknowledged == 400


def test_a_completion_link_that_is_added_or_corrected_reaches_those_who_have_consented(tmp_path):
    with Server(write_experiment(tmp_path, TOWER.replace(COMPLETION, ""))) as server:
        done, midway = Client(server).consent(), Client(server).consent()
        assert done.play(EVENTS)["completion_url"] == ""
        write_experiment(tmp_path, TOWER.replace("TESTCODE", "TYPO"))
        server.restart()
        later = Client(server).consent()
        write_experiment(tmp_path, TOWER)
        server.restart()
        for receipt in (done.call("/api/session")[1], midway.play(EVENTS), later.play(EVENTS)):
            assert (receipt["completion_url"], receipt["completion_code"]) == (COMPLETION, "TESTCODE")
        write_experiment(tmp_path, TOWER.replace(f'completion_url = "{COMPLETION}"', 'completion_code = "BY-HAND"'))
        server.restart()
        assert [later.play(EVENTS)[key] for key in ("completion_url", "completion_code")] == ["", "BY-HAND"]
    assert set(planfit.experiment_status(tmp_path)["settings_version"]) == {1}


def test_a_busy_port_is_named(server, cli, tmp_path):
    run = cli("experiment", "serve", write_experiment(tmp_path), "--port", server.port)
    assert run.status == 2 and "another --port" in run.err


def test_edited_tasks_change_nothing_stored_and_a_backup_exports_alike(cli, tmp_path):
    folder = write_experiment(tmp_path / "experiment")
    with Server(folder) as server:
        early = Client(server).consent("=early")
        early.send(EVENTS[:2])
        write_experiment(folder, TOWER.replace('"|green|red"', '"red|green|"'))
        server.restart()
        assert early.send(EVENTS)[1]["finished"]
        Client(server).consent("late").send(EVENTS[:3])
        assert cli("experiment", "backup", folder, "--out", tmp_path / "copy/data.sqlite").status == 0
        assert "1 of 1" in cli("experiment", "status", folder).out
    study = planfit.export_experiment(tmp_path / "copy", tmp_path / "study", platform_ids=True)
    assert study.trials[["task", "steps", "solved"]].to_numpy().tolist() == [["two", 4, True], ["two.v2", 2, True]]
    assert planfit.load_study(tmp_path / "study").steps["action"].tolist()[:4] == [a for _, a in TOWER_MOVES]
    assert pd.read_csv(tmp_path / "study/participants.csv")["PROLIFIC_PID"].tolist() == ["'=early", "late"]
    assert "already exists" in cli("experiment", "export", folder, "--out", tmp_path / "study").err
    with closing(sqlite3.connect(folder / "data.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "schema version 99" in cli("experiment", "status", folder).err


def test_an_abandoned_place_goes_to_the_next_newcomer(tmp_path):
    text = TOWER.replace("[platform]", '[conditions]\na = ""\nb = ""\n[platform]\nabandoned_after_minutes = 1e-9')
    with Server(write_experiment(tmp_path, text)) as server:
        Client(server).consent()
        with pytest.raises(planfit.PlanfitError, match="Nobody has made a move"):
            planfit.export_experiment(tmp_path, tmp_path / "study")
        Client(server).consent().send(EVENTS)
        Client(server).consent()
    assert planfit.experiment_status(tmp_path)["condition"].tolist() == ["a", "a", "b"]


def test_a_stopped_server_leaves_everything_in_the_one_file(tmp_path):
    with Server(write_experiment(tmp_path)) as server:
        Client(server).consent().send(tower_events("my last words"))
        server.process.terminate()
        server.process.wait(60)
    assert b"my last words" in (tmp_path / "data.sqlite").read_bytes()


def test_a_full_disk_acknowledges_nothing_and_the_next_write_works(tmp_path):
    with for_writing(tmp_path, create=True) as (database, lock):
        database.executescript("CREATE TABLE kept (value); PRAGMA max_page_count = 1")  # no more pages than it has
        commits = GroupCommit(database, lock)

        async def write(*sizes):
            jobs = [commits.run(lambda n=n: database.execute("INSERT INTO kept VALUES (?)", ["x" * n])) for n in sizes]
            return [isinstance(result, sqlite3.Error) for result in await asyncio.gather(*jobs, return_exceptions=True)]

        assert asyncio.run(write(1, 100_000)) == [True, True]
        assert asyncio.run(write(2)) == [False]
        assert [row["value"] for row in database.execute("SELECT value FROM kept")] == ["xx"]


def test_300_people_finish_and_lose_nothing_while_the_server_is_killed(tmp_path):
    found = run_load(tmp_path, people=300, trials=1, pause=0.1, arrival=0.5, kills=20)
    assert (found["finished"], found["kills"]) == (300, 20) and found["retries"] > 0
    assert found["stored_exactly_once"] and found["export_matches"] and not found["impossible_times"]
