"""Checks the times that a page claims, against each other and against the server's clock.

The server's clock gives only an upper bound. A page may play offline and send everything at once, so an event that
comes late proves nothing; but all trials so far must fit between the consent and the event's arrival.
"""

from collections.abc import Mapping, Sequence
from typing import Any

# For two clocks that run at slightly different rates, and for a server's clock that is being corrected.
_DRIFT, _SLACK_MS = 1.01, 2000
_ROUNDING_MS = 1


def most_playable_ms(ms_since_consent: float) -> float:
    return _DRIFT * ms_since_consent + _SLACK_MS


class ClockCheck:
    """Goes through one person's trials in order."""

    def __init__(self, consented_at: float) -> None:
        self._consented_at = consented_at
        self._played_ms = 0.0

    def mark(self, events: Sequence[dict[str, Any]], waits: Mapping[str, float]) -> None:
        """List under `impossible` what cannot be true of each event, and empty a pause that cannot be true by itself.

        `waits` gives the time that each of the task's automatic actions takes.
        """
        last_clock = 0.0
        for event in events:
            if "clock_ms" not in event:
                continue
            clock, faults = event["clock_ms"], []
            most = most_playable_ms(1000 * (event["received_at"] - self._consented_at))
            if self._played_ms + clock > most:
                faults.append("ahead-of-server")
            if event["type"] in ("action", "end"):
                pause = event["time_ms"]
                if pause > clock - last_clock + _ROUNDING_MS:
                    faults.append("pause-beyond-clock")
                if pause < waits.get(event.get("action", ""), 0) - _ROUNDING_MS:
                    faults.append("rescue-too-short")
                if pause > min(clock - last_clock + _ROUNDING_MS, most):
                    event["time_ms"] = None
                last_clock = clock
            if faults:
                event["impossible"] = faults
        self._played_ms += last_clock
