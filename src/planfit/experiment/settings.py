"""`experiment.toml`, read and checked."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from planfit.errors import PlanfitError, did_you_mean
from planfit.experiment.template import COMPLETION_URL, SETTINGS_FILE, TEMPLATES
from planfit.files import PathLike, read_text
from planfit.studies.recordings import TASK_NAME

DEFAULT_LABELS: dict[str, str] = tomllib.loads((TEMPLATES / "labels.toml").read_text(encoding="utf-8"))["labels"]

Text = Annotated[str, Field(min_length=1, max_length=20_000)]
Option = Annotated[str, Field(min_length=1, max_length=500)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Question(Strict):
    name: Option
    text: Text
    options: list[Option] = []
    correct: str | None = None
    required: bool = True


class Page(Strict):
    type: Literal["text", "trials", "quiz", "questions"]
    title: str = ""
    text: str = ""
    questions: list[Question] = Field(default=[], max_length=20)
    tasks: list[str] = []
    draw: int | None = Field(default=None, ge=1)
    shuffle: bool = False
    practice: bool = False


class Task(Strict):
    maze: str = ""
    start: str = ""
    goal: str = ""
    pegs: list[int] = Field(default=[3, 2, 1], max_length=9)


class Timing(Strict):
    rescue_ms: int = Field(default=2000, ge=0, le=60_000)
    feedback_ms: int = Field(default=1000, ge=0, le=60_000)
    give_up_after_s: float | None = Field(default=None, ge=0, le=86_400)


class Consent(Strict):
    text: Text


class Platform(Strict):
    url_parameters: list[Option] = Field(default=[], max_length=10)
    completion_url: str = ""
    completion_code: str = Field(default="", max_length=200)
    abandoned_after_minutes: float = Field(default=60, gt=0)


class Settings(Strict):
    kind: Literal["tower", "rescue"]
    title: Text
    seed: int = Field(default=1, ge=0)
    timing: Timing = Timing()
    conditions: dict[str, str] = Field(default={"standard": ""}, min_length=1)
    pages: list[Page]
    consent: Consent
    platform: Platform = Platform()
    labels: dict[str, Text] = {}
    tasks: dict[str, Task]

    def as_played(self) -> str:
        """JSON of all that can change what a participant does. Each distinct one is a version of the settings."""
        return self.model_dump_json(exclude={"platform"})

    def matching(self, patterns: list[str]) -> list[str]:
        """The tasks that these names or wildcards pick, in the order of the patterns."""
        return list(dict.fromkeys(name for pattern in patterns for name in self.tasks if fnmatchcase(name, pattern)))


_PLACEHOLDER = re.compile(r"\{\w+\}")
_TABLES = (Settings, Page, Question, Task, Timing, Consent, Platform)
_KEYS_OF_TASK = {"tower": ("start", "goal", "pegs"), "rescue": ("maze",)}
_KEYS_OF_PAGE = {
    "text": ("text",),
    "trials": ("tasks", "draw", "shuffle", "practice"),
    "quiz": ("questions",),
    "questions": ("questions",),
}
"""Besides a type, a title and a text. The first key is required."""


def read_settings(folder: PathLike) -> Settings:
    path = Path(folder) / SETTINGS_FILE
    if not path.is_file():
        raise PlanfitError(f"{path} does not exist. Give the folder that `planfit experiment init` wrote.")
    try:
        settings = Settings.model_validate(tomllib.loads(read_text(path)))
        mistakes = list(_mistakes(settings))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PlanfitError(f"{path} is not valid TOML: {error}. Check the quotes and brackets there.") from None
    except ValidationError as error:
        mistakes = [_described(found) for found in error.errors()]
    if mistakes:
        raise PlanfitError("\n".join(f"{path}, {mistake}" for mistake in mistakes[:20]))
    settings.labels = DEFAULT_LABELS | settings.labels
    return settings


def _described(error: Mapping[str, Any]) -> str:
    place = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in error["loc"])[2:]
    if error["type"] == "extra_forbidden":
        key, known = error["loc"][-1], {key for table in _TABLES for key in table.model_fields}
        cure = " Move it to its own section." if key in known else did_you_mean(key, known) or " Remove it."
        return f"{place}: there is no such setting here.{cure}"
    if error["type"] == "missing":
        return f"{place}: this setting is missing. Add it."
    return f"{place}: it is {error['input']!r:.60}. {error['msg'].replace('Input', 'It')}."


def _mistakes(settings: Settings) -> Iterator[str]:
    """What is wrong between settings that are each of the right type."""
    for key in settings.labels.keys() - DEFAULT_LABELS.keys():
        yield f"labels, {key}: there is no such label.{did_you_mean(key, DEFAULT_LABELS) or ' Remove it.'}"
    for key in settings.labels.keys() & DEFAULT_LABELS.keys():
        yield from _placeholder_mistakes(f"labels, {key}", settings.labels[key], DEFAULT_LABELS[key])
    if any(settings.conditions.values()) and not any("{condition}" in page.text for page in settings.pages):
        yield "conditions: no page shows their texts. Write {condition} in the text of a page."
    if not re.fullmatch(COMPLETION_URL, settings.platform.completion_url):
        yield "platform, completion_url: it is not a web address. Paste the whole link, beginning with https://."
    wanted = _KEYS_OF_TASK[settings.kind]
    for name, task in settings.tasks.items():
        if not re.fullmatch(TASK_NAME, name):
            yield f"tasks, {name}: this cannot name a task. Use up to 60 lower-case letters, digits, - and _."
        if task.model_fields_set - set(wanted) or not all(getattr(task, key) for key in wanted):
            yield f"tasks, {name}: this is no {settings.kind} task. Give it {' and '.join(wanted[:2])}."
    if not any(page.type == "trials" and not page.practice for page in settings.pages):
        yield 'pages: there are no test trials. Add a page with type = "trials" and without practice = true.'
    names: set[str] = set()
    for number, page in enumerate(settings.pages, start=1):
        yield from (f"pages {number}, {mistake}" for mistake in _page_mistakes(page, settings, names))


def _placeholder_mistakes(place: str, text: str, allowed: str) -> Iterator[str]:
    known = _PLACEHOLDER.findall(allowed)
    for found in sorted(set(_PLACEHOLDER.findall(text)) - set(known)):
        yield f"{place}: {found} stands for nothing here. {'Use ' + ' or '.join(known) if known else 'Remove it'}."


def _page_mistakes(page: Page, settings: Settings, question_names: set[str]) -> Iterator[str]:
    yield from _placeholder_mistakes("text", page.text, "{condition}")
    keys = _KEYS_OF_PAGE[page.type]
    if not getattr(page, keys[0]):
        yield f"{keys[0]}: a page of type '{page.type}' needs this setting. Add it."
    for key in sorted(page.model_fields_set - {"type", "title", "text", *keys}):
        yield f"{key}: a page of type '{page.type}' has no such setting. Remove it, or change the type."
    for pattern in page.tasks:
        if not settings.matching([pattern]):
            yield f"tasks: no task matches '{pattern}'.{did_you_mean(pattern, settings.tasks) or ' Add it to [tasks].'}"
    if page.draw and 0 < (count := len(settings.matching(page.tasks))) < page.draw:
        yield f"draw: it is {page.draw}, but the page has {count} tasks. Draw at most that many."
    for number, question in enumerate(page.questions, start=1):
        if question.name in question_names:
            yield f"questions {number}, name: another question is named '{question.name}'. Rename one."
        question_names.add(question.name)
        if page.type == "quiz" and not question.required:
            yield f"questions {number}, required: a quiz must be passed, so its questions are required. Remove this."
        if page.type == "quiz" and question.correct not in question.options:
            yield f"questions {number}, correct: it is not one of the options. Copy the right option exactly."
        if page.type != "quiz" and question.correct is not None:
            yield f'questions {number}, correct: only a quiz has right answers. Remove it, or set type = "quiz".'
