"""Simulated participants play the tower experiment at once, against a server that this script starts on loopback.

    python benchmarks/experiment_load.py                response times
    python benchmarks/experiment_load.py --kills 20     the same load, while the server is killed and restarted

Each person loads the page's files, consents, and sends every event in a request of its own. Nobody sends an
acknowledged event again, so one that the server lost would be missing at the end.
"""

import argparse
import asyncio
import json
import random
import re
import secrets
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import aiohttp
import numpy as np

import planfit
from planfit.experiment.template import STATIC

PAGE_FILES = [file.name for file in STATIC.iterdir() if file.name not in ("plugins.js", "simulation.js")]
MAX_TRIES = 600


class Server:
    """`planfit experiment serve` in a process of its own."""

    def __init__(self, folder):
        self.folder, self.port, self.log = folder, 0, Path(folder) / "server.log"

    def __enter__(self):
        command = [sys.executable, "-c", "from planfit.cli.main import main; main()", "experiment", "serve"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, self.folder, "--port", str(self.port)], stdout=subprocess.PIPE, stderr=log, text=True
            )
        found = re.search(r"http://127\.0\.0\.1:(\d+)/", self.process.stdout.readline())
        if not found:
            self.kill()
            raise RuntimeError(self.log.read_text())
        self.url, self.port = found[0], int(found[1])
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.output = self.process.communicate()[0]

    def restart(self):
        self.kill()
        self.__enter__()


def shortest_plan(task):
    queue, seen = [(frozenset(task["initial"]), [])], set()
    for atoms, plan in queue:
        if atoms.issuperset(task["goal"]):
            return plan
        for action in task["actions"]:
            if atoms.issuperset(action["needs"]):
                after = atoms.difference(action["deletes"]).union(action["adds"])
                if after not in seen:
                    seen.add(after)
                    queue.append((after, [*plan, action["name"]]))
    raise ValueError(f"{task['name']} has no plan")


def events_of(session, plans, chance, pause_seconds):
    """Everything that one person sends, from the first page to the last. Each pause that it claims is waited for."""
    events = []
    for index, page in enumerate(session["pages"]):
        own, end = [], {}
        if page["type"] == "trial":
            if page["task"] not in plans:
                plans[page["task"]] = shortest_plan(session["tasks"][str(page["task"])])
            own, clock = [{"type": "start", "date_ms": 1e12}], 0
            for action in plans[page["task"]]:
                clock += (pause := round(1000 * chance.uniform(0.5, 1.5) * pause_seconds))
                own.append({"type": "action", "action": action, "time_ms": pause, "clock_ms": clock})
            end = {"outcome": "solved", "time_ms": 0, "clock_ms": clock}
        elif page["questions"]:
            own = [{"type": "answers", "answers": ["simulated"] * len(page["questions"])}]
        events += [{"page": index, **event} for event in [*own, {"type": "end", **end}]]
    return [{"n": n, **event} for n, event in enumerate(events)]


class Load:
    def __init__(self, server, people, pause, arrival, kills):
        self.server, self.people, self.pause, self.arrival, self.kills = server, people, pause, arrival, kills
        self.sent, self.plans, self.seconds = {}, {}, []
        self.acknowledged = self.retries = self.killed = self.finished = self.active = self.most_active = 0

    async def run(self):
        killer = asyncio.create_task(self.kill_now_and_then())
        await asyncio.gather(*(self.take_part(random.Random(seed)) for seed in range(self.people)))
        await killer

    async def take_part(self, chance):
        await asyncio.sleep(chance.uniform(0, self.arrival))
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        headers = {"authorization": f"Bearer {secrets.token_hex(24)}"}
        async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(60)) as client:
            for path in [*PAGE_FILES, "api/experiment"]:
                await self.request(client, path)
            enrolment = {"consent": True, "parameters": {"PROLIFIC_PID": secrets.token_hex(12)}}
            session = json.loads(await self.request(client, "api/consent", enrolment))
            events = self.sent[session["participant"]] = events_of(session, self.plans, chance, self.pause)
            for event in events:
                await asyncio.sleep(event.get("time_ms", 0) / 1000 or chance.uniform(0.5, 1.5) * self.pause)
                receipt = json.loads(await self.request(client, "api/events", {"events": [event]}))
                assert receipt["stored"] == event["n"] + 1, receipt
                self.acknowledged += 1
        self.finished += receipt["finished"]
        self.active -= 1

    async def request(self, client, path, body=None):
        for _ in range(MAX_TRIES):
            began = time.perf_counter()
            try:
                async with client.request("POST" if body else "GET", self.server.url + path, json=body) as response:
                    content = await response.read()
            except aiohttp.ClientError:
                if not self.kills:
                    raise
            else:
                if response.status != 429:
                    assert response.status == 200, content
                    self.seconds.append(time.perf_counter() - began)
                    return content
            self.retries += 1
            await asyncio.sleep(random.uniform(0.5, 1.5))
        raise TimeoutError(f"No answer to {path}")

    async def kill_now_and_then(self):
        """The kills are spread over the work, not over time, so that each one meets people in mid-play."""
        while self.killed < self.kills and self.finished < self.people:
            await asyncio.sleep(0.005)
            expected = self.people * sum(map(len, self.sent.values())) / max(1, len(self.sent))
            if self.acknowledged > 0.9 * expected * (self.killed + 1) / (self.kills + 1):
                await asyncio.to_thread(self.server.restart)
                self.killed += 1


def run_load(folder, people=300, trials=4, pause=1.0, arrival=5.0, kills=0):
    """Run the load, and compare the database and the export with what was sent."""
    settings = planfit.init_experiment("tower", folder / "experiment")
    settings.write_text(settings.read_text("utf-8").replace("draw = 39", f"draw = {trials}"), "utf-8")
    with Server(settings.parent) as server:
        load = Load(server, people, pause, arrival, kills)
        began = time.perf_counter()
        asyncio.run(load.run())
        seconds = time.perf_counter() - began
        steps = planfit.export_experiment(settings.parent, folder / "study", practice=True).steps
    stored = {}
    with closing(sqlite3.connect(settings.parent / "data.sqlite")) as database:
        for number, event in database.execute("SELECT participant, event FROM events ORDER BY participant, n"):
            stored.setdefault(f"p{number:04}", []).append(json.loads(event))
    played = [
        [name, event["action"], event["time_ms"]]
        for name, events in sorted(load.sent.items())
        for event in events
        if event["type"] == "action"
    ]
    return {
        "finished": load.finished,
        "most_at_once": load.most_active,
        "kills": load.killed,
        "events": load.acknowledged,
        "actions": len(played),
        "stored_exactly_once": stored == load.sent,
        "export_matches": steps[["participant", "action", "time_ms"]].to_numpy().tolist() == played,
        "impossible_times": int(steps["impossible_times"].sum()),
        "requests": len(load.seconds),
        "retries": load.retries,
        "seconds": round(seconds),
        **{f"p{q}_ms": round(1000 * float(np.percentile(load.seconds, q)), 1) for q in (50, 99, 100)},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, default=300)
    parser.add_argument("--trials", type=int, default=4, help="test trials for each person, after two for practice")
    parser.add_argument("--pause", type=float, default=1.0, help="mean seconds between a person's events")
    parser.add_argument("--arrival", type=float, default=5.0, help="seconds within which everyone arrives")
    parser.add_argument("--kills", type=int, default=0)
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(run_load(Path(scratch), **vars(parser.parse_args())), indent=2))
