"""The budget of one search."""

from dataclasses import dataclass

from planfit.errors import PlanfitError, TooLargeError


@dataclass(frozen=True)
class Limits:
    """The bounds on one search, past which it raises `TooLargeError`.

    Args:
        max_states: The most states that it may hold.
        max_memory_mb: The most memory that it may take.
    """

    max_states: int = 20_000_000
    max_memory_mb: int = 1024

    def __post_init__(self) -> None:
        # States and edges are numbered with 32 bits.
        if not 0 < self.max_states <= 1_000_000_000 or not 0 < self.max_memory_mb <= 20_000:
            raise PlanfitError("`max_states` must be from 1 to 1,000,000,000, and `max_memory_mb` from 1 to 20,000 MB.")

    def check(self, states: int, memory_bytes: int) -> None:
        """Raise `TooLargeError` if a search of so many `states` and `memory_bytes` passes a limit."""
        if states > self.max_states:
            raise TooLargeError(f"The search passes the limit of {self.max_states:,} states. Raise `max_states`.")
        if memory_bytes > self.max_memory_mb * 2**20:
            raise TooLargeError(f"The search passes the limit of {self.max_memory_mb:,} MB. Raise `max_memory_mb`.")


DEFAULT_LIMITS = Limits()
TIMEOUT = 60.0
"""The seconds that an off-the-shelf planner gets for one plan."""
