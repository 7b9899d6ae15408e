"""What each participant was given and what they did, read back for `status` and the export."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from planfit.experiment.clocks import ClockCheck
from planfit.experiment.store import participant_name

Json = dict[str, Any]


@dataclass
class Visit:
    """One of a person's pages, with their events on it."""

    page: Json
    events: list[Json]
    trial: int = 0
    """Counts the person's trials from 1, practice included. It is 0 for any other page."""
    has_move: bool = False
    """Whether the person chose an action, as opposed to those that happen by themselves."""

    @property
    def since_start(self) -> list[Json]:
        """The events of the trial itself, without the marks made on the screen before it."""
        types = [event["type"] for event in self.events]
        return self.events[types.index("start") :] if "start" in types else []

    @property
    def outcome(self) -> str:
        return self.events[-1].get("outcome", "") if self.events and self.events[-1]["type"] == "end" else ""

    @property
    def has_impossible_times(self) -> bool:
        return any("impossible" in event for event in self.events)


@dataclass
class Person:
    name: str
    condition: str
    version: int
    platform_id: str
    parameters: dict[str, str]
    consented_at: float
    seen_at: float
    finished: bool
    visits: list[Visit]

    @property
    def test_trials(self) -> list[Visit]:
        return [visit for visit in self.visits if visit.trial and not visit.page["practice"]]

    @property
    def begun_trials(self) -> list[Visit]:
        return [visit for visit in self.visits if visit.since_start]


def read_people(connection: sqlite3.Connection) -> Iterator[Person]:
    waits = {
        task: {action["name"]: action["after_ms"] for action in json.loads(text)["actions"] if "after_ms" in action}
        for task, text in connection.execute("SELECT id, playable FROM tasks")
    }
    for row in connection.execute("SELECT * FROM participants JOIN progress ON participant = id ORDER BY id"):
        visits = [Visit(page, []) for page in json.loads(row["pages"])]
        query = "SELECT page, event, received_at FROM events WHERE participant = ? ORDER BY n"
        for page, text, received_at in connection.execute(query, [row["id"]]):
            visits[page].events.append(json.loads(text) | {"received_at": received_at})
        clocks = ClockCheck(row["consented_at"])
        for number, visit in enumerate((visit for visit in visits if visit.page["type"] == "trial"), start=1):
            automatic = waits[visit.page["task"]]
            visit.trial = number
            visit.has_move = any(e["type"] == "action" and e["action"] not in automatic for e in visit.events)
            clocks.mark(visit.events, automatic)
        yield Person(
            name=participant_name(row["id"]),
            condition=row["condition"],
            version=row["version"],
            platform_id=row["platform_id"],
            parameters=json.loads(row["parameters"]),
            consented_at=row["consented_at"],
            seen_at=row["seen_at"],
            finished=bool(row["finished"]),
            visits=visits,
        )
