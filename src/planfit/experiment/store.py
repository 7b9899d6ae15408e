"""What the server reads and writes for a participant, who is known by their token alone."""

import hashlib
import json
import sqlite3
import time
import uuid
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any

from planfit.errors import PlanfitError
from planfit.experiment.replay import Event, Progress, RefusalError
from planfit.experiment.settings import Settings
from planfit.experiment.tasks import PreparedTask
from planfit.experiment.timeline import timeline


def participant_name(number: int) -> str:
    return f"p{number:04}"


class Store:
    """Apart from the constructor, its methods run inside the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection, settings: Settings, tasks: Mapping[str, PreparedTask]) -> None:
        self._execute = connection.execute
        self._settings = settings
        self._playable_text = cache(self._read_playable)
        self._playable = cache(lambda task: json.loads(self._playable_text(task)))
        with connection:
            self._execute("BEGIN IMMEDIATE")
            self.experiment_id = self._register()
            self._task_ids = {name: self._keep(task) for name, task in tasks.items()}

    def knows(self, token: str) -> bool:
        return bool(self._execute("SELECT 1 FROM participants WHERE token_hash = ?", [_digest(token)]).fetchone())

    def enrol(self, token: str, parameters: Mapping[str, str]) -> None:
        """Give a new person the lowest slot that nobody has finished or is working on."""
        platform, now = self._settings.platform, time.time()
        active_since = now - 60 * platform.abandoned_after_minutes
        held = {
            row[0] for row in self._execute("SELECT slot FROM progress WHERE finished OR seen_at > ?", [active_since])
        }
        slot = next(slot for slot in count() if slot not in held)
        condition, pages = timeline(self._settings, slot)
        pages = [page | {"task": self._task_ids[page["task"]]} if "task" in page else page for page in pages]
        kept = {name: parameters.get(name, "") for name in platform.url_parameters}
        who = [_digest(token), now, condition, next(iter(kept.values()), ""), json.dumps(kept)]
        given = [platform.completion_url, self._settings.consent.text, json.dumps(pages)]
        number = self._execute("INSERT INTO participants VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", who + given).lastrowid
        self._execute("INSERT INTO progress VALUES (?, ?, ?, 0, ?)", [number, slot, now, json.dumps(vars(Progress()))])

    def session(self, token: str) -> str:
        """JSON with all that a page needs to go on to the end without another answer from the server."""
        person, pages, progress = self._person(token)
        query = "SELECT event, received_at FROM events WHERE participant = ? AND page = ? ORDER BY n"
        rows = self._execute(query, [person["id"], progress.page]).fetchall()
        events = [json.loads(row["event"]) | {"age_ms": 1000 * (time.time() - row["received_at"])} for row in rows]
        own = {"participant": participant_name(person["id"]), "pages": pages, "page": progress.page, "events": events}
        # The tasks are JSON already, and most of the answer.
        left = dict.fromkeys(page["task"] for page in pages[progress.page :] if "task" in page)
        tasks = ",".join(f'"{task}":{self._playable_text(task)}' for task in left)
        return f'{{"tasks":{{{tasks}}},{json.dumps(own | _receipt(person, pages, progress))[1:]}'

    def append(self, token: str, events: Sequence[Event]) -> dict[str, Any]:
        """Replay and store the events that are new, and return the receipt."""
        person, pages, progress = self._person(token)
        number, now = person["id"], time.time()
        for event in events:
            text = event.model_dump_json(exclude_none=True)
            if event.n > progress.events:
                raise RefusalError(409, f"Event {event.n} came before event {progress.events}. Send them in order.")
            if event.n == progress.events:
                progress.advance(event, pages, self._playable)
                self._execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", [number, event.n, event.page, now, text])
                continue
            stored = self._execute("SELECT event FROM events WHERE participant = ? AND n = ?", [number, event.n])
            if json.loads(stored.fetchone()[0]) != json.loads(text):
                raise RefusalError(409, f"Another event {event.n} is stored already. Reload the page.")
        receipt = _receipt(person, pages, progress)
        self._execute(
            "UPDATE progress SET seen_at = ?, finished = ?, state = ? WHERE participant = ?",
            [now, receipt["finished"], json.dumps(vars(progress)), number],
        )
        return receipt

    def _person(self, token: str) -> tuple[sqlite3.Row, list[dict[str, Any]], Progress]:
        person = self._execute(
            "SELECT id, completion_url, pages, state FROM participants JOIN progress ON participant = id "
            "WHERE token_hash = ?",
            [_digest(token)],
        ).fetchone()
        if person is None:
            raise RefusalError(401, "No participant has this token. Consent comes first.")
        return person, json.loads(person["pages"]), Progress(**json.loads(person["state"]))

    def _register(self) -> str:
        known = self._execute("SELECT id, kind FROM experiment").fetchone()
        kind = self._settings.kind
        if known and known["kind"] != kind:
            raise PlanfitError(
                f"experiment.toml has kind = '{kind}', but the data beside it is of a {known['kind']} experiment. "
                "Give the new experiment a folder of its own."
            )
        identity = known["id"] if known else uuid.uuid4().hex
        self._execute("DELETE FROM experiment")
        self._execute("INSERT INTO experiment VALUES (?, ?, ?)", [identity, kind, self._settings.title])
        return identity

    def _keep(self, task: PreparedTask) -> int:
        row = [*task.text, task.playable]
        digest = _digest(json.dumps(row))
        self._execute("INSERT OR IGNORE INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?)", [digest, *row])
        return self._execute("SELECT id FROM tasks WHERE digest = ?", [digest]).fetchone()[0]

    def _read_playable(self, task: int) -> str:
        return self._execute("SELECT playable FROM tasks WHERE id = ?", [task]).fetchone()[0]


def _receipt(person: sqlite3.Row, pages: Sequence[Any], progress: Progress) -> dict[str, Any]:
    finished = progress.page == len(pages)
    link = {"completion_url": person["completion_url"]} if finished else {}
    return {"stored": progress.events, "finished": finished, **link}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
