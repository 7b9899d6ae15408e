"""How far each participant has come, and who can be paid without a second look."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

import pandas as pd

from planfit.experiment.database import snapshot
from planfit.experiment.people import Person, read_people
from planfit.files import PathLike, recording_inputs, staged
from planfit.progress import note

_COLUMNS = [
    "participant", "condition", "finished", "trials_done", "trials", "consented_at", "last_seen_at", "repeat_of",
    "solved", "without_move", "impossible_times", "missing_id", "settings_version",
]  # fmt: skip
# Participants choose their own id. With a comma or a line break, it would approve someone else too.
_PLAIN_ID = re.compile(r"\w[\w.@-]*")


def experiment_status(folder: PathLike, platform_ids: bool = False) -> pd.DataFrame:
    """How far each participant has got.

    `trials_done`, `solved` and `without_move` count the test trials that have ended, of `trials` in all.
    `impossible_times` counts the trials, practice included, whose times cannot be true. `repeat_of` names an earlier
    participant with the same platform id.

    Args:
        folder: The experiment's folder.
        platform_ids: Include the ids from people's links.

    Returns:
        A row for each participant.
    """
    with snapshot(folder) as connection:
        return participants_table(read_people(connection), platform_ids)


def participants_table(people: Iterable[Person], platform_ids: bool) -> pd.DataFrame:
    rows = []
    first_with: dict[str, str] = {}
    for person in people:
        ended = [visit for visit in person.test_trials if visit.outcome]
        first = first_with.setdefault(person.platform_id, person.name) if person.platform_id else person.name
        row = {
            "participant": person.name,
            "condition": person.condition,
            "finished": person.finished,
            "trials_done": len(ended),
            "trials": len(person.test_trials),
            "consented_at": utc(person.consented_at),
            "last_seen_at": utc(person.seen_at),
            "repeat_of": "" if first == person.name else first,
            "solved": sum(visit.outcome == "solved" for visit in ended),
            "without_move": sum(not visit.has_move for visit in ended),
            "impossible_times": sum(visit.has_impossible_times for visit in person.visits),
            "missing_id": bool(person.parameters) and not person.platform_id,
            "settings_version": person.version,
        }
        parameters = person.parameters if platform_ids else {}
        rows.append(row | {f"url_{key}" if key in row else key: value for key, value in parameters.items()})
    return pd.DataFrame(rows).fillna("") if rows else pd.DataFrame(columns=_COLUMNS)


@recording_inputs()
def write_approvals(folder: PathLike, out: PathLike, overwrite: bool = False) -> list[str]:
    """Write the platform ids of those who finished, one a line and each once.

    A note names each person who finished but is left for the researcher to judge, and says why.

    Args:
        folder: The experiment's folder.
        out: The file to write.
        overwrite: Replace files that exist.

    Returns:
        The ids that were written.
    """
    with snapshot(folder) as connection:
        finished = [(person, _doubt(person)) for person in read_people(connection) if person.finished]
    ids = dict.fromkeys(person.platform_id for person, doubt in finished if not doubt)
    for person, doubt in finished:
        if person.platform_id not in ids:
            note(f"{person.name} finished, but is not in {out}: {doubt}.")
    with staged(out, overwrite) as draft:
        draft.touch(mode=0o600)
        draft.write_text("".join(f"{platform_id}\n" for platform_id in ids), "utf-8", newline="\n")
    return list(ids)


def _doubt(person: Person) -> str:
    if not _PLAIN_ID.fullmatch(person.platform_id):
        return "their platform id has unusual characters" if person.platform_id else "they have no platform id"
    if any(visit.has_impossible_times for visit in person.visits):
        return "some of their times cannot be true"
    if not any(visit.has_move for visit in person.test_trials):
        return "they made no move in any test trial"
    return ""


def utc(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
