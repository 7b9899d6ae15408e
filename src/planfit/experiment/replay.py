"""What a page may send, and the replay that accepts or refuses each event."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from planfit.experiment.settings import Strict

MAX_EVENTS = 50_000
"""For one participant. An hour of fast play makes about 10,000."""
MAX_ATTEMPTS = 1000
"""Sets of answers from one participant. They are the only large events, so this bounds the disk that one can fill."""

Milliseconds = Annotated[float, Field(ge=0, le=1e13)]
Json = Mapping[str, Any]


class RefusalError(Exception):
    """A request that the server turns down, with its HTTP status. Nothing of it is stored."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Event(Strict):
    n: int = Field(ge=0, lt=MAX_EVENTS)
    """Counts a participant's events, so that one sent twice is known."""
    page: int = Field(ge=0, lt=MAX_EVENTS)
    type: Literal["start", "action", "answers", "end", "blur", "focus", "reload"]
    action: str | None = Field(default=None, max_length=200)
    time_ms: Milliseconds | None = None
    """Since the frame that showed the state."""
    clock_ms: Milliseconds | None = None
    """Since the trial began."""
    date_ms: Milliseconds | None = None
    """The browser's date at a trial's start. Only this carries the clock across a reload."""
    outcome: Literal["solved", "timed-out", "gave-up"] | None = None
    answers: list[Annotated[str, Field(max_length=2000)]] | None = Field(default=None, max_length=20)


class Batch(Strict):
    events: list[Event] = Field(max_length=200)


class Enrolment(Strict):
    consent: Literal[True]
    parameters: dict[str, Annotated[str, Field(max_length=200)]] = Field(default={}, max_length=10)
    version: str | None = Field(default=None, max_length=64)
    """Of the settings whose consent text the page showed."""


@dataclass
class Progress:
    """Where one participant is. It is stored with their events, so the server remembers nothing else."""

    events: int = 0
    page: int = 0
    atoms: list[int] | None = None
    """The state of the trial in play."""
    clock_ms: float = 0
    answered: bool = False
    attempts: int = 0
    played_ms: float = 0
    """The clocks of the trials that have ended, added up."""

    def advance(self, event: Event, pages: Sequence[Json], playable: Callable[[int], Json]) -> None:
        _require(self.page < len(pages), event, "the experiment is over")
        _require(event.page == self.page, event, f"the participant is on page {self.page}")
        _require(event.answers is None or event.type == "answers", event, "it cannot carry answers")
        page = pages[self.page]
        if event.type not in ("blur", "focus", "reload"):
            if page["type"] == "trial":
                self._play(event, playable(page["task"]))
            else:
                self._answer(event, page["questions"])
        if event.type == "end":
            self.played_ms += self.clock_ms
            self.page, self.atoms, self.clock_ms, self.answered = self.page + 1, None, 0, False
        self.events += 1

    def _answer(self, event: Event, questions: Sequence[Json]) -> None:
        if event.type == "end":
            _require(self.answered or not questions, event, "the questions are not answered, or not correctly")
            return
        _require(event.type == "answers", event, "this page has no trial")
        _require(self.attempts < MAX_ATTEMPTS, event, f"there have been {MAX_ATTEMPTS:,} attempts already")
        self.attempts += 1
        answers = event.answers or []
        _require(0 < len(answers) == len(questions), event, f"this page takes {len(questions)} answers")
        for question, answer in zip(questions, answers, strict=True):
            offered = not question["options"] or answer in question["options"]
            valid = offered if answer.strip() else not question["required"]
            _require(valid, event, f"the answer to '{question['name']}' is missing, or is not one of its options")
        self.answered = all(q["correct"] in (None, answer) for q, answer in zip(questions, answers, strict=True))

    def _play(self, event: Event, task: Json) -> None:
        if event.type == "start":
            _require(self.atoms is None and event.date_ms is not None, event, "a trial starts once, with date_ms")
            self.atoms = task["initial"]
            return
        _require(self.atoms is not None, event, "the trial has not started")
        _require(event.time_ms is not None and event.clock_ms is not None, event, "it needs time_ms and clock_ms")
        clock, limit = event.clock_ms or 0, task.get("limit_ms")
        _require(clock >= self.clock_ms, event, "the clock runs backwards")
        self.clock_ms, atoms = clock, set(self.atoms or ())
        solved = atoms.issuperset(task["goal"])
        if event.type == "end":
            true = {
                "solved": solved,
                "timed-out": not solved and limit is not None and clock >= limit,
                "gave-up": not solved and task.get("give_up_ms") is not None and clock >= task["give_up_ms"],
            }
            _require(true.get(event.outcome or "", False), event, f"the trial's outcome is not '{event.outcome}'")
            return
        _require(event.type == "action", event, "a trial takes no answers")
        _require(not solved and (limit is None or clock <= limit), event, "the trial is over")
        legal = [action for action in task["actions"] if atoms.issuperset(action["needs"])]
        due = [action for action in legal if "after_ms" in action]
        options = {action["name"]: action for action in due or legal}
        _require(event.action in options, event, f"{event.action} is not legal now. Legal: {' '.join(options)}")
        taken = options[event.action]
        self.atoms = sorted(atoms.difference(taken["deletes"]).union(taken["adds"]))


def _require(holds: bool, event: Event, otherwise: str) -> None:
    if not holds:
        raise RefusalError(422, f"Event {event.n} ({event.type}) is refused: {otherwise}.")
