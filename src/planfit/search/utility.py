"""Discounted expected utility, backed up over a graph of looks. A state is a place or a look, with a step."""

import numpy as np
from numpy.typing import ArrayLike

from planfit.arrays import Array, starts_of
from planfit.errors import TooLargeError
from planfit.search import look_kernels as kernels
from planfit.search.look_kernels import Payoffs, Rows
from planfit.search.looks import SHORTEN, LookGraph

MAX_STATES = 120_000_000


class Utilities:
    """The value of every state that can be reached from the graph's root at step 0, each computed once."""

    def __init__(self, graph: LookGraph, payoffs: Payoffs) -> None:
        if payoffs.last_step > graph.max_steps or payoffs.horizon > graph.horizon:
            raise ValueError("The graph was built for fewer steps, or a shorter horizon, than the payoffs ask for.")
        self.graph, self.payoffs = graph, payoffs
        links = graph.links
        places, looks = (
            _empty_rows(starts[-1], payoffs.last_step) for starts in (links.group_places, links.group_looks)
        )
        kernels.find_windows.sized(3 * len(links.leg_look))(links, payoffs, places, looks)
        place_widths, look_widths = (np.maximum(rows.last - rows.first + 1, 0) for rows in (places, looks))
        self.state_count = int(place_widths.sum() + look_widths.sum())
        if self.state_count > MAX_STATES:
            raise TooLargeError(f"The search passes the limit of {MAX_STATES:,} states. {SHORTEN}")
        self._places, self._looks = _with_room(places, place_widths), _with_room(looks, look_widths)
        work = 3 * self.state_count + int(place_widths @ np.diff(links.legs))
        kernels.back_up.sized(work)(links, payoffs, self._places, self._looks)

    def covers(self, place: int, step: int) -> bool:
        return bool(self._places.first[place] <= step <= self._places.last[place])

    def legs(self, place: int = 0, step: int = 0) -> tuple[Array, Array, Array]:
        """The look, the length and the value Q of each leg from a place. A leg that ends too late is worth 0."""
        links = self.graph.links
        span = slice(links.legs[place], links.legs[place + 1])
        looks, lengths = links.leg_look[span], links.leg_steps[span]
        in_time = step + lengths <= self.payoffs.last_step
        values = np.zeros(len(looks))
        arrivals = (self._looks.offset[looks] + step + lengths)[in_time]
        values[in_time] = self._looks.values[arrivals] + self.payoffs.paid[step]
        return looks, lengths, values

    def errand(self) -> tuple[float, float]:
        """The values of fetching and of leaving the root's first errand; -inf if it may not be fetched."""
        if self.payoffs.last_step < 0:
            return 0.0, 0.0
        fetch, leave = kernels.branches(self.graph.links, self.payoffs, self._places, 0, 0)
        return float(fetch + self.payoffs.paid[0]), float(leave + self.payoffs.paid[0])

    def at_root_under(self, cost_factors: Array, gammas: ArrayLike, horizons: ArrayLike | None = None) -> Array:
        """Q of each of the root's legs (rows) under many settings (columns); -inf for a leg that ends too late.

        A root with an errand has one row: the advantage of fetching over leaving. This uses up the stored values.
        """
        pay, links = self.payoffs, self.graph.links
        values = np.full((links.legs[1], len(cost_factors)), -np.inf)
        if pay.last_step >= 0:
            ahead = np.full(len(cost_factors), pay.horizon if horizons is None else horizons, np.int64)
            kernels.back_up_each.sized(3 * self.state_count * len(cost_factors))(
                *(
                    links,
                    pay,
                    self._places,
                    self._looks,
                    np.outer(cost_factors, pay.cost),
                    np.outer(cost_factors, pay.paid),
                ),
                *(np.full(len(cost_factors), gammas, float), ahead, bool(self.graph.root.errands), values),
            )
        return values


def _empty_rows(count: int, last_step: int) -> Rows:
    return Rows(np.full(count, last_step + 2), np.full(count, -1), np.empty(0, np.int64), np.empty(0))


def _with_room(rows: Rows, widths: Array) -> Rows:
    starts = starts_of(widths)
    return rows._replace(offset=starts[:-1] - rows.first, values=np.zeros(max(starts[-1], 1)))
