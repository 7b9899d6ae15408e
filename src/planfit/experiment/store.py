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
from urllib.parse import parse_qs

from planfit.errors import PlanfitError
from planfit.experiment.clocks import most_playable_ms
from planfit.experiment.replay import Enrolment, Event, Progress, RefusalError
from planfit.experiment.settings import Settings
from planfit.experiment.tasks import PreparedTask
from planfit.experiment.timeline import timeline
from planfit.progress import note


def participant_name(number: int) -> str:
    return f"p{number:04}"


class Store:
    """Apart from the constructor, its methods run inside the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection, settings: Settings, tasks: Mapping[str, PreparedTask]) -> None:
        self._execute = connection.execute
        self._settings = settings
        self._as_played = settings.as_played()
        self.version = _digest(self._as_played)
        self._playable_text = cache(self._read_playable)
        self._playable = cache(lambda task: json.loads(self._playable_text(task)))
        with connection:
            self._execute("BEGIN IMMEDIATE")
            self.experiment_id = self._register()
            self._task_ids = {name: self._keep(task) for name, task in tasks.items()}

    def knows(self, token: str) -> bool:
        return bool(self._execute("SELECT 1 FROM participants WHERE token_hash = ?", [_digest(token)]).fetchone())

    def enrol(self, token: str, enrolment: Enrolment) -> None:
        """Give a new person the lowest slot that nobody has finished or is working on."""
        if enrolment.version not in (None, self.version):
            raise RefusalError(409, "The settings have changed since this page showed the consent text. Reload it.")
        platform, now = self._settings.platform, time.time()
        active_since = now - 60 * platform.abandoned_after_minutes
        held = {
            row[0] for row in self._execute("SELECT slot FROM progress WHERE finished OR seen_at > ?", [active_since])
        }
        slot = next(slot for slot in count() if slot not in held)
        condition, pages = timeline(self._settings, slot)
        pages = [page | {"task": self._task_ids[page["task"]]} if "task" in page else page for page in pages]
        kept = {name: enrolment.parameters.get(name, "") for name in platform.url_parameters}
        platform_id = next(iter(kept.values()), "")
        who = [_digest(token), now, condition, platform_id, json.dumps(kept)]
        given = [platform.completion_url, self._settings.consent.text, json.dumps(pages), self._version_number()]
        insert = "INSERT INTO participants VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"
        number = self._execute(insert, who + given).fetchone()[0]
        self._execute("INSERT INTO progress VALUES (?, ?, ?, 0, ?)", [number, slot, now, json.dumps(vars(Progress()))])
        if kept and not platform_id:
            note(
                f"{participant_name(number)} came without {platform.url_parameters[0]}. Check the link they were given."
            )

    def session(self, token: str) -> str:
        """JSON with all that a page needs to go on to the end without another answer from the server."""
        person, pages, progress = self._person(token)
        query = "SELECT event, received_at FROM events WHERE participant = ? AND page = ? ORDER BY n"
        rows = self._execute(query, [person["id"], progress.page]).fetchall()
        events = [json.loads(row["event"]) | {"age_ms": 1000 * (time.time() - row["received_at"])} for row in rows]
        own = {"participant": participant_name(person["id"]), "pages": pages, "page": progress.page, "events": events}
        own |= {"unclaimed_ms": _ms_since_consent(person) - progress.played_ms, "look": self._earlier_look(person)}
        # The tasks are JSON already, and most of the answer.
        left = dict.fromkeys(page["task"] for page in pages[progress.page :] if "task" in page)
        tasks = ",".join(f'"{task}":{self._playable_text(task)}' for task in left)
        return f'{{"tasks":{{{tasks}}},{json.dumps(own | self._receipt(person, pages, progress))[1:]}'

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
        receipt = self._receipt(person, pages, progress)
        self._execute(
            "UPDATE progress SET seen_at = ?, finished = ?, state = ? WHERE participant = ?",
            [now, receipt["finished"], json.dumps(vars(progress)), number],
        )
        return receipt

    def _person(self, token: str) -> tuple[sqlite3.Row, list[dict[str, Any]], Progress]:
        person = self._execute(
            "SELECT id, consented_at, completion_url, pages, version, state "
            "FROM participants JOIN progress ON participant = id WHERE token_hash = ?",
            [_digest(token)],
        ).fetchone()
        if person is None:
            raise RefusalError(401, "No participant has this token. Consent comes first.")
        return person, json.loads(person["pages"]), Progress(**json.loads(person["state"]))

    def _receipt(self, person: sqlite3.Row, pages: Sequence[Any], progress: Progress) -> dict[str, Any]:
        """The completion link is the current one. It is held back while the trials claim more time than has passed."""
        receipt = {"stored": progress.events, "finished": progress.page == len(pages)}
        if not receipt["finished"] or progress.played_ms > most_playable_ms(_ms_since_consent(person)):
            return receipt
        platform = self._settings.platform
        url = platform.completion_url or ("" if platform.completion_code else person["completion_url"])
        code = platform.completion_code or parse_qs(url.partition("?")[2]).get("cc", [""])[0]
        return receipt | {"completion_url": url, "completion_code": code}

    def _version_number(self) -> int:
        self._execute("INSERT OR IGNORE INTO versions VALUES (NULL, ?, ?)", [self.version, self._as_played])
        return self._execute("SELECT id FROM versions WHERE digest = ?", [self.version]).fetchone()[0]

    def _earlier_look(self, person: sqlite3.Row) -> dict[str, Any]:
        """A person keeps the look of the version that they began with. One recovered from format 1 has no digest."""
        query = "SELECT settings FROM versions WHERE id = ? AND digest != ?"
        found = self._execute(query, [person["version"], self.version]).fetchone()
        return look_of(json.loads(found[0])) if found else {}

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


def look_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a page uses besides its pages and tasks."""
    return {"title": settings["title"], "labels": settings["labels"], "feedback_ms": settings["timing"]["feedback_ms"]}


def _ms_since_consent(person: sqlite3.Row) -> float:
    return 1000 * (time.time() - person["consented_at"])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
