"""What passes between planfit and a worker process."""

import pickle
from typing import IO, Any, NamedTuple

from planfit.planners.encoding import Encoding

Parameters = tuple[tuple[str, str], ...]


class Job(NamedTuple):
    engine: str
    parameters: Parameters
    encoding: Encoding
    weights: tuple[int, ...] | None
    """The cost of each operator, or None to count steps."""
    start: frozenset[int]


class Answer(NamedTuple):
    operators: tuple[int, ...] | None
    """The plan, as positions in the encoding's operators."""
    status: str
    log: str


def send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError once the other side has gone."""
    try:
        return pickle.load(pipe)
    except pickle.UnpicklingError:  # cut off in mid-message
        raise EOFError from None
