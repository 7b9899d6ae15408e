import time

import pandas as pd
import pytest
from experiment_load import Server
from lab import FORK, TOWER, Client, fork_events, tower_events, write_experiment

import planfit
from planfit.experiment.clocks import ClockCheck

EVENTS = tower_events()
PROLIFIC_ID = "5f8d0d55b54764421b7156c3"


def giving_up(after_ms):
    end = {"page": 0, "type": "end", "outcome": "gave-up", "time_ms": after_ms, "clock_ms": after_ms}
    return [event | {"n": n} for n, event in enumerate([EVENTS[0], end, *EVENTS[6:]])]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """People of every kind, and the last receipt of each."""
    folder = write_experiment(
        tmp_path_factory.mktemp("lab"), TOWER.replace("[timing]", "[timing]\ngive_up_after_s = 0")
    )
    sessions = [
        (PROLIFIC_ID, EVENTS),
        ("too-quick", giving_up(120_000)),
        ("long-pause", [EVENTS[0], EVENTS[1] | {"time_ms": 1e13}, *EVENTS[2:]]),
        ("idle", giving_up(10)),
        ("", EVENTS),
        (PROLIFIC_ID, EVENTS),
        ("me,my-friend", EVENTS),
        ("midway", EVENTS[:3]),
    ]
    with Server(folder) as server:
        return folder, [Client(server).consent(name).play(events) for name, events in sessions]


def test_times_that_cannot_be_true_are_marked(lab, tmp_path, caplog):
    folder, receipts = lab
    assert receipts[1] == {"stored": 6, "finished": True}  # and no completion link
    assert planfit.experiment_status(folder)["impossible_times"].tolist() == [0, 1, 1, 0, 0, 0, 0, 0]
    planfit.export_experiment(folder, tmp_path / "study")
    assert "Some times of p0002, p0003 cannot be true" in caplog.text
    marks, trials = (pd.read_csv(tmp_path / f"study/{name}.csv") for name in ("marks", "trials"))
    assert marks["mark"].tolist() == ["ahead-of-server", "pause-beyond-clock"]
    assert trials["impossible_times"].tolist()[:4] == [0, 1, 1, 0] and pd.isna(trials["final_pause_ms"][1])
    study = planfit.load_study(tmp_path / "study")
    assert study.steps.query("participant == 'p0003'")["time_ms"].isna().tolist() == [True, False, False, False]
    assert "p0003" not in set(planfit.exclude(study, "impossible_times = 1").steps["participant"])


def test_trials_must_fit_in_the_time_together_however_late_they_arrive():
    def faults(*received_at):
        check = ClockCheck(consented_at=1000)
        trials = [[{"type": "end", "time_ms": 60_000, "clock_ms": 60_000, "received_at": at}] for at in received_at]
        for events in trials:
            check.mark(events, {})
        return [events[0].get("impossible") for events in trials]

    assert faults(1060, 1120) == faults(90_000, 90_000) == [None, None]
    assert faults(1060, 1061) == [None, ["ahead-of-server"]]


def test_a_rescue_that_is_cut_short_is_marked(tmp_path):
    with Server(write_experiment(tmp_path, FORK)) as server:
        for rescue in (900, 100):
            Client(server).consent().play(fork_events(pause=10, rescue=rescue))
    assert planfit.experiment_status(tmp_path)["impossible_times"].tolist() == [0, 1]


def test_the_link_is_held_back_only_until_the_claimed_time_has_passed(tmp_path):
    with Server(write_experiment(tmp_path, TOWER.replace("[timing]", "[timing]\ngive_up_after_s = 0"))) as server:
        client = Client(server).consent()
        assert "completion_url" not in client.play(giving_up(4000))
        time.sleep(2)
        assert client.call("/api/session")[1]["completion_code"] == "TESTCODE"


def test_status_counts_what_was_played_and_keeps_ids_whole(lab, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = [" ".join(line.split()) for line in cli("experiment", "status", lab[0], "--platform-ids").out.splitlines()]
    assert {"p0001 standard yes 1 of 1 1", "p0004 standard yes 0 of 1 0", "p0008 standard no 0 of 1 0"} <= set(lines)
    assert sum(PROLIFIC_ID in line for line in lines) == 2
    assert lines[-5:] == [
        "p0002: impossible times in 1 trial; 1 trial ended without a move",
        "p0003: impossible times in 1 trial",
        "p0004: 1 trial ended without a move",
        "p0005: no platform id",
        "p0006: same platform id as p0001",
    ]
    assert PROLIFIC_ID not in cli("experiment", "status", lab[0]).out
    assert "p0005 came without PROLIFIC_PID" in (lab[0] / "server.log").read_text()


def test_only_those_who_need_no_second_look_are_approved(lab, cli, tmp_path):
    run = cli("experiment", "status", lab[0], "--approve", tmp_path / "pay.txt", "--json")
    assert (tmp_path / "pay.txt").read_text() == f"{PROLIFIC_ID}\n" and len(run.json["participants"]) == 8
    held = [line.split()[1] for line in run.err.splitlines() if "finished, but" in line]
    assert held == ["p0002", "p0003", "p0004", "p0005", "p0007"]
    assert "already exists" in cli("experiment", "status", lab[0], "--approve", tmp_path / "pay.txt").err
