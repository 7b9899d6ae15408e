"""The tables of an experiment's database. A new one is made as format 1 and then upgraded, as an old one is."""

import json
import sqlite3
from typing import Any

FORMAT = 2

_FORMAT_1 = """
CREATE TABLE experiment (id TEXT NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL);
-- Rows of tasks are never changed: an edited task is a new row.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL, domain TEXT NOT NULL, problem TEXT NOT NULL, drawing TEXT NOT NULL, playable TEXT NOT NULL
);
-- What a person was given. AUTOINCREMENT, so that a deleted person's number is never given again.
CREATE TABLE participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT, token_hash TEXT NOT NULL UNIQUE, consented_at REAL NOT NULL,
    condition TEXT NOT NULL, platform_id TEXT NOT NULL, parameters TEXT NOT NULL, completion_url TEXT NOT NULL,
    consent_text TEXT NOT NULL, pages TEXT NOT NULL
);
CREATE TABLE progress (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    slot INTEGER NOT NULL, seen_at REAL NOT NULL, finished INTEGER NOT NULL, state TEXT NOT NULL
);
CREATE TABLE events (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    n INTEGER NOT NULL, page INTEGER NOT NULL, received_at REAL NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (participant, n)
) WITHOUT ROWID;
"""
_FORMAT_2 = """
-- The settings that somebody has been given, as JSON, numbered in the order of their first use.
CREATE TABLE versions (id INTEGER PRIMARY KEY, digest TEXT UNIQUE, settings TEXT NOT NULL);
ALTER TABLE participants ADD COLUMN version INTEGER REFERENCES versions;
"""


def format_of(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring an empty or older database to the current format, whole or not at all."""
    if (found := format_of(connection)) == FORMAT:
        return
    with connection:
        connection.executescript(f"BEGIN IMMEDIATE; {_FORMAT_1 if found < 1 else ''} {_FORMAT_2}")
        _recover_versions(connection)
        connection.execute(f"PRAGMA user_version = {FORMAT}")


def _recover_versions(connection: sqlite3.Connection) -> None:
    """Format 1 kept what each person was given, but not the settings. People share a version until those disagree."""
    tasks = {}
    for number, name, text in connection.execute("SELECT id, name, playable FROM tasks"):
        playable = json.loads(text)
        tasks[number] = name, {
            "definition": playable["definition"],
            "give_up_ms": playable.get("give_up_ms"),
            "rescue_ms": max(action.get("after_ms", 0) for action in playable["actions"]),
        }  # fmt: skip
    versions: list[dict[str, Any]] = []
    for person in connection.execute("SELECT * FROM participants ORDER BY id").fetchall():
        given = _given(person, tasks)
        if not versions or any(versions[-1].get(key, value) != value for key, value in given.items()):
            versions.append({})
            connection.execute("INSERT INTO versions VALUES (?, NULL, '')", [len(versions)])
        versions[-1] |= given
        connection.execute("UPDATE participants SET version = ? WHERE id = ?", [len(versions), person["id"]])
    for number, settings in enumerate(versions, start=1):
        connection.execute("UPDATE versions SET settings = ? WHERE id = ?", [json.dumps(settings), number])


def _given(person: sqlite3.Row, tasks: dict[int, tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    """What one person shows of the settings, whichever tasks they drew and in whatever order."""
    pages = json.loads(person["pages"])
    given = {"consent": person["consent_text"]}
    for name, task in (tasks[page.pop("task")] for page in pages if "task" in page):
        given[f"task {name}"] = task["definition"]
        given["timing"] = {key: task[key] for key in ("give_up_ms", "rescue_ms")}
    return given | {f"pages of {person['condition']}": [page for page in pages if page.get("number", 1) == 1]}
