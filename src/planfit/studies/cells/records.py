"""JSON as browser experiments save it: a record for each trial, in whatever wrapping the server adds."""

import json
import re
from collections.abc import Callable, Iterator
from operator import countOf
from typing import Any

from planfit.errors import PlanfitError
from planfit.studies.cells.sheet import Sheet, check_size, column_of
from planfit.studies.cells.unpacking import DataFile

Record = dict[str, Any]
OnFault = Callable[[PlanfitError], None]

JSON_ENDINGS = (".json", ".jsonl")

_WRAPPERS = ("trials", "data", "trialdata")
_OF_A_TRIAL = ("trial_type", "trial_id")
_VALUE, _NEXT_RESULT = re.compile(r"\S"), re.compile(r"^[\[{]|\Z", re.MULTILINE)


def read_records(text: str, place: str, on_fault: OnFault) -> list[Record]:
    """Results may follow each other, as in JATOS's export. One that is cut short goes to `on_fault`."""
    check_size(place, text.count("}\n{"))  # found only between results, each of which is a row or more
    records: list[Record] = []
    decoder, position = json.JSONDecoder(), 0
    while start := _VALUE.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
            check_size(place, len(records) + (countOf(map(type, value), dict) if isinstance(value, list) else 0))
            records += list(_unwrapped(value))
        except json.JSONDecodeError as error:
            line = text.count("\n", 0, start.start()) + 1
            on_fault(PlanfitError(f"{place}, line {line}: the result there is cut short or is no JSON ({error.msg})."))
            position = _NEXT_RESULT.search(text, start.end()).start()  # type: ignore[union-attr]
        except RecursionError:
            raise PlanfitError(f"{place} is nested too deeply to be a log. Remove it.") from None
    return records


def read_json_sheet(file: DataFile, on_fault: OnFault) -> Sheet:
    records = read_records(file.text(), file.place, on_fault)
    titles = list(dict.fromkeys(key for record in records for key in record))
    check_size(file.place, len(records), len(titles))
    columns = [column_of(_cell(record.get(title)) for record in records) for title in titles]
    return Sheet(file.place, titles, 0, len(records), lambda: columns)


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict) else value


def _unwrapped(value: Any) -> Iterator[Record]:
    if isinstance(value, str) and value.startswith(("[{", "[\n")):  # the Experiment Factory's server saves JSON as text
        value = json.loads(value)
    if isinstance(value, list):
        for item in value:
            yield from _unwrapped(item)
    elif isinstance(value, dict):
        is_trial = any(key in value for key in _OF_A_TRIAL)
        inner = [record for key in _WRAPPERS if not is_trial for record in _unwrapped(value.get(key))]
        # What the wrapping says, such as whose data it is, holds for each record.
        about = {key: item for key, item in value.items() if key not in _WRAPPERS and not isinstance(item, list | dict)}
        yield from [about | record for record in inner] or [value]
