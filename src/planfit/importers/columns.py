"""The options of `import table`, and how they find their columns and rows."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from planfit.arrays import Array
from planfit.conditions import TRUE, as_rules, matches, parse_rule
from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike
from planfit.importers.logs import Log
from planfit.importers.patterns import pattern_columns
from planfit.importers.people import add_place_columns
from planfit.importers.playback import GAVE_UP, INPUT, PRACTICE, RESTART, SHOWN, TIMED_OUT
from planfit.progress import note
from planfit.studies.tables import map_distinct
from planfit.wording import column_name

IGNORED = "rows ignored by a rule"

USUAL_NAMES = {
    "participant": "participant participant_id subject subject_id subj sub person pid worker_id",
    "trial": "trial trial_number trial_num trial_no trial_nr",
    "task": "task task_id problem problem_id level puzzle",
    "step": "step step_number move_number move_no click_number",
    "attempt": "attempt attempt_number attempt_no",
    "action": "action",
    "click": "click peg peg_clicked clicked_peg",
    "from_peg": "from from_peg source_peg",
    "to_peg": "to to_peg target_peg",
    "board": "board board_after",
    "start": "start start_board start_state",
    "goal": "goal goal_board goal_state",
    "time": "time_ms time_s time_sec rt rt_ms rt_s rt_sec time",
    "clock": "clock_ms clock_s clock elapsed_ms elapsed_s timestamp",
}
_MOVES = ("pattern", "action", "click", "from_peg", "to_peg", "board")
_EVENT_WORDS = {
    SHOWN: {"start", "show", "shown"},
    RESTART: {"restart", "reset", "retry"},
    GAVE_UP: {"give_up", "gave_up", "giveup", "quit"},
    TIMED_OUT: {"timeout", "time_out", "timed_out"},
}
_STAGES = ("block", "phase", "stage", "exp_stage", "trial_type", "block_type", "procedure")
_PRACTICE = re.compile(r"(practi[cs]e|prac|warm[ _-]?up)[ _-]?(\d*|trials?|block|proc|list)")

type Rules = str | Sequence[str] | None
"""One rule, or several of which a row may meet any."""


@dataclass(frozen=True)
class TableOptions:
    """A column that is None is looked for under its usual names; an empty text means that there is none."""

    participant: str | None = None
    trial: str | None = None
    task: str | None = None
    step: str | None = None
    attempt: str | None = None
    action: str | None = None
    pattern: str | None = None
    click: str | None = None
    from_peg: str | None = None
    to_peg: str | None = None
    board: str | None = None
    allow_blocked: bool = False
    tasks: PathLike | None = None
    start: str | None = None
    goal: str | None = None
    puzzle: str | None = None
    top_first: bool = False
    pegs: Sequence[int] | None = None
    peg_names: Sequence[str] = ()
    time: str | None = None
    clock: str | None = None
    unit: str | None = None
    clock_zero: str | None = None
    practice: Rules = None
    ignore: Rules = None
    shown: Rules = None
    restart: Rules = None
    gave_up: Rules = None
    timed_out: Rules = None
    sheet: str | None = None
    as_recorded: bool = False

    def __post_init__(self) -> None:
        for name, allowed in (("unit", ("ms", "s")), ("clock_zero", ("trial", "session"))):
            if getattr(self, name) not in (None, *allowed):
                raise PlanfitError(f"`{name}` is '{getattr(self, name)}'. Give {' or '.join(allowed)}.")
        for rivals in (("time", "clock"), ("action", "pattern", "click", "from_peg"), ("action", "pattern", "board")):
            if len(given := [f"`{name}`" for name in rivals if getattr(self, name)]) > 1:
                raise PlanfitError(f"{' and '.join(given)} are two ways to say one thing. Give only one.")

    def columns(self, *roles: str) -> list[str]:
        """The columns that play these roles."""
        found: list[str] = []
        for role in roles:
            if text := getattr(self, role):
                parts = pattern_columns(text) if role == "pattern" else text.split(",") if role == "trial" else [text]
                found += map(column_name, parts)
        return found

    @property
    def move_columns(self) -> list[str]:
        return self.columns(*_MOVES)

    def likely_columns(self) -> list[str]:
        """The names by which the header is known."""
        return [*self.columns("pattern", *USUAL_NAMES), *" ".join(USUAL_NAMES.values()).split()]


def with_columns(options: TableOptions, log: Log) -> TableOptions:
    """Check the columns that were named, and find the others under their usual names."""
    add_place_columns(log, options.columns("participant", "trial", "task"))
    header, named = list(log.cells), options.columns("pattern", *USUAL_NAMES)
    for role in [role for role in ("pattern", *USUAL_NAMES) if role not in ("start", "goal")]:
        for column in options.columns(role):
            require_column(log, column, role)
    wanted = ["participant", "trial", "task", "step", "attempt", "start", "goal"]
    wanted += [] if options.time or options.clock else ["time", "clock"]
    if not options.move_columns:
        wanted += ["action"] if options.tasks and "action" in header else ["click", "from_peg", "to_peg", "board"]
    wanted += ["from_peg", "to_peg"] if options.from_peg or options.to_peg else []
    found: dict = {}
    for role in [
        role for role in wanted if getattr(options, role) is None and not (role == "clock" and "time" in found)
    ]:
        usual = USUAL_NAMES[role].split()
        present = [name for name in usual if name in header and name not in named]
        if len(present) > 1 and usual[0] not in present:
            raise PlanfitError(f"{log.source}: {' or '.join(present)} could be the {role}. Choose with `{role}`.")
        found |= {role: present[0]} if present else {}
    if taken := [f"`{role}='{name}'`" for role, name in found.items() if name not in (role, role.removesuffix("_peg"))]:
        note(f"Going by the columns' names: {' '.join(taken)}.")
    given: dict = {role: column_name(text) for role in USUAL_NAMES if (text := getattr(options, role))}
    options = replace(options, **{role: name for role, name in given.items() if name in header} | found)
    if not options.move_columns or bool(options.from_peg) != bool(options.to_peg):
        raise PlanfitError(
            f"Which columns of {log.source} hold the steps? It has {', '.join(header)[:300]}. Give one of:\n"
            "  `click=COLUMN`: the peg that was clicked, to pick up or put down\n"
            "  `from_peg=COLUMN` with `to_peg=COLUMN`: the pegs of a whole move\n"
            "  `board=COLUMN`: the board after each step\n"
            "  `action=COLUMN`: a ground action, with `tasks=FOLDER`\n"
            '  `pattern="(slide {car} ?)"`: an action with columns in braces and ? for any word, with `tasks=FOLDER`'
        )
    return options


def require_column(log: Log, column: str, option: str) -> None:
    if column not in log.cells:
        header = list(log.cells)
        raise PlanfitError(
            f"`{option}`: {log.source} has no column '{column}'.{did_you_mean(column, header)} "
            f"It has {', '.join(header)[:300]}."
        )


def row_kinds(options: TableOptions, log: Log) -> Array:
    """What each row is, by the options or else by the usual words."""
    kind = np.full(len(log), INPUT, object)
    for role, label in {"gave_up": GAVE_UP, "timed_out": TIMED_OUT, "shown": SHOWN, "restart": RESTART}.items():
        usual: dict[str, Collection[str]] = dict.fromkeys([*options.move_columns, "event"], _EVENT_WORDS[label])
        if label in (GAVE_UP, TIMED_OUT):
            usual = dict.fromkeys(_EVENT_WORDS[label], TRUE) | {"outcome": _EVENT_WORDS[label]} | usual
        kind[_picked(options, log, role, usual)] = label
    kind[_picked(options, log, "ignore", {})] = IGNORED
    words = _practice_words(options, log)
    stages = [*options.columns("trial", "task"), *_STAGES]
    usual = {name: found for name, found in words.items() if name in stages or found is TRUE}
    kind[_picked(options, log, "practice", usual)] = PRACTICE
    for name in words if options.practice is None else ():
        if (rows := _among(log[name], words[name]) & (kind == INPUT)).any():
            raise PlanfitError(
                f"{log.place(rows.argmax())}: {name} is '{log[name][rows][0]}'. To set such rows aside as practice, "
                f'pass `practice="{name}={log[name][rows][0]}"`. To keep them, pass `practice=""`.'
            )
    return kind


def _practice_words(options: TableOptions, log: Log) -> dict[str, Collection[str]]:
    """For each column, the values that speak of practice. In a column named after it, those that mean yes."""
    words: dict[str, Collection[str]] = {}
    for name in [name for name in log.cells if name not in options.columns("participant", "time", "clock", "step")]:
        if re.fullmatch(r"(is_?)?practi[cs]e(_?trial)?", name):
            words[name] = TRUE
        elif found := {column_name(cell) for cell in pd.unique(log[name]) if _PRACTICE.fullmatch(cell.lower())}:
            words[name] = found
    return words


def _picked(options: TableOptions, log: Log, role: str, usual: Mapping[str, Collection[str]]) -> Array:
    """The rows that meet any of an option's rules; without the option, those that hold the `usual` words."""
    rows = np.zeros(len(log), bool)
    if (given := getattr(options, role)) is None:
        for name in usual.keys() & set(log.cells):
            rows |= _among(log[name], usual[name])
    for rule in filter(None, as_rules(given or ())):
        met = np.ones(len(log), bool)
        for condition in parse_rule(rule, log.cells):
            require_column(log, condition.column, role)
            met &= matches(log.cells, condition, rule)
        if not met.any():
            note(f"`{role}` '{rule}' picks no row.")
        rows |= met
    return rows


def _among(cells: Array, words: Collection[str]) -> Array:
    return map_distinct(cells, lambda cell: column_name(cell) in words or cell.removesuffix(".0") in words, bool)
