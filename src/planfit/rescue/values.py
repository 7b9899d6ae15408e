"""The expected utility of each option. Nothing here is given a victim that the agent has not seen.

With t the clock before a leg, u on arrival and v after a rescue, the preset `consistent` is

    skip   = alpha n r - w [C(u) - C(t)] + gamma V(lookout, u)
    rescue = (1 + alpha) n r - w [C(v) - C(t)] + gamma V(victim, v), if v <= T
    Q      = p max(rescue, skip) + (1 - p) skip

and V is the best Q among the options with u <= T, or 0 if there is none. RescueSettings names each way in which the
preset `paper` differs.
"""

from typing import NamedTuple

import numpy as np

from planfit.arrays import Array
from planfit.errors import PlanfitError, TooLargeError
from planfit.rescue.costs import time_cost
from planfit.rescue.settings import RescueSettings
from planfit.rescue.world import Layout, Situation
from planfit.search.look_kernels import Payoffs
from planfit.search.looks import SHORTEN, LookGraph, Root
from planfit.search.utility import Utilities

MAX_EXACT_ROOMS = 14

EXPLORE, LOOK_AGAIN, RESCUE, SKIP = "explore", "look-again", "rescue", "skip"


class Option(NamedTuple):
    kind: str
    rooms: tuple[str, ...]
    """The rooms that it would reveal, or that hold its victim."""
    cell: str
    """The lookout, or the victim."""
    steps: int
    """The moves that it takes, without those of picking up."""
    allowed: bool
    """False if it would end after the timeout and the settings rule that out. Its value is then 0."""
    value: float


class RescuePlanner:
    """Values the options of a rescue agent in any `Situation`.

    `options` does it all. The `graph` of places, each a cell with a set of rooms seen, holds no clock and no rewards,
    so a fit can build it once and call `utilities` on it for each of many settings.

    Args:
        layout: The maze without its victims, as `task.layout`.
        settings: The agent.
        timeout: In seconds.

    Example::

        now = task.observe(planfit.Situation("r8c3", clock=3.1))
        planfit.RescuePlanner(task.layout, planfit.RescueSettings(), timeout=22).options(now)
    """

    def __init__(self, layout: Layout, settings: RescueSettings, timeout: float) -> None:
        self.layout, self.settings, self.timeout = layout, settings, timeout
        self._latest: tuple[Utilities, float] | None = None

    def options(self, situation: Situation, graph: LookGraph | None = None) -> list[Option]:
        """Value the options of one decision.

        Args:
            situation: What the agent knows.
            graph: From `graph`, to save building it again.

        Returns:
            Rescue and skip, if a victim is waiting; otherwise one option for each lookout.
        """
        recalled = None if graph else self._recall(situation)
        utilities, place, step = recalled or (self.utilities(graph or self.graph(situation), situation.clock), 0, 0)
        if not recalled:
            self._latest = utilities, situation.clock
        if situation.waiting:
            return self._rescue_or_skip(situation.waiting[0], utilities)
        options = []
        for look, steps, value in zip(*(column.tolist() for column in utilities.legs(place, step)), strict=True):
            cell = self.layout.sight.cells[utilities.graph.look_cell[look]]
            new = tuple(room for room in self.layout.in_view(cell) if room not in situation.seen)
            rooms = new or tuple(self.layout.in_view(cell))
            allowed = self.settings.late_options or step + steps <= utilities.payoffs.last_step
            options.append(Option(EXPLORE if new else LOOK_AGAIN, rooms, cell, steps, allowed, value))
        return options

    def graph(self, situation: Situation) -> LookGraph:
        """Find the looks that can follow a situation.

        Args:
            situation: What the agent knows.

        Returns:
            A graph that serves any settings with the same repeat_victim_reward, and no more steps left or rooms ahead.
        """
        sight, root, steps = self.layout.sight, self._root(situation), self._steps_left(situation.clock)
        in_reach = 0
        for cell, distance in enumerate(sight.distances(root.cell)):
            in_reach |= sight.sees[cell] if 0 <= distance <= steps else 0
        rooms = (in_reach & ~root.seen).bit_count()
        if min(rooms, self.settings.horizon or rooms) > MAX_EXACT_ROOMS:
            raise TooLargeError(
                f"{rooms} rooms are within reach, but the search looks at most {MAX_EXACT_ROOMS} rooms ahead. {SHORTEN}"
            )
        return LookGraph(sight, root, self.layout.centres, steps, self.settings.horizon)

    def utilities(self, graph: LookGraph, clock: float) -> Utilities:
        """Back the values up over a graph.

        Args:
            graph: From `graph`.
            clock: The time in seconds at which the agent is at the graph's root.

        Returns:
            The values that `options` reads.
        """
        settings, last_step = self.settings, self._steps_left(clock)
        sizes, repeats = np.array(self.layout.sizes, float), graph.links.look_repeats
        cells = sizes[graph.look_region]
        chance = np.minimum(1, settings.expected_victims * cells / sizes.sum())
        chance[graph.look_is_errand], chance[repeats] = 1, 0
        prize = settings.r * (np.ones_like(cells) if settings.flat_reward else cells)
        prize *= np.array([*graph.root.worths, 1])[graph.look_errand]  # an unseen victim is taken for an ordinary one
        sees = self.layout.sight.sees
        cells[repeats] = [(sees[cell] & graph.root.watched).bit_count() for cell in graph.look_cell[repeats].tolist()]
        steps = np.arange(max(last_step, 0) + graph.links.look_detour.max(initial=0) + settings.k + 1)
        curve = (self.timeout, settings.cost, settings.curvature, settings.scaling)
        cost = settings.cost_weight * time_cost(clock + settings.step_time * steps, *curve)
        payoffs = Payoffs(
            gain=settings.alpha * settings.r * cells,
            chance=chance,
            prize=prize,
            cost=cost,
            paid=cost if settings.pay_time_once else np.zeros_like(cost),
            gamma=float(settings.gamma),
            last_step=last_step,
            pickup_steps=int(settings.k),
            horizon=int(settings.horizon or len(sizes) + 1),
            detour_delays=settings.plan_rescue_time,
            detour_must_fit=settings.rescue_must_fit,
            late_legs_count=settings.late_options,
        )
        return Utilities(graph, payoffs)

    def lookouts(self, situation: Situation) -> Array:
        """Find the cells that would end a leg.

        Args:
            situation: What the agent knows.

        Returns:
            True or False for each cell, with the shape (cells,).
        """
        root = self._root(situation)
        return self.layout.sight.seeing(~root.seen | root.watched)

    def _steps_left(self, clock: float) -> int:
        """-1 when there is no time at all, so that even a look of no steps is worth 0."""
        return max(self.settings.steps_in(self.timeout - clock), -1) if self.timeout else -1

    def _root(self, situation: Situation) -> Root:
        layout, number = self.layout, self.layout.sight.cell_number
        unknown = {situation.cell} - number.keys() or situation.seen - layout.sight.region_number.keys()
        if unknown := unknown or {*situation.found, *situation.waiting} - layout.room_of.keys():
            raise PlanfitError(f"The maze has no cell, room or room cell '{min(unknown)}'. Use the PDDL's names.")
        if not situation.clock >= 0:
            raise PlanfitError(f"The clock is {situation.clock}. Give the seconds since the start, from 0.")
        errands = tuple((layout.room_of[victim], number[victim]) for victim in situation.waiting)
        watched = {layout.room_of[victim] for victim in situation.found if self.settings.repeat_victim_reward}
        worths = tuple(situation.worth.get(victim, 1) for victim in situation.waiting)
        seen = layout.room_set(situation.seen)
        return Root(number[situation.cell], seen, errands, sum(1 << room for room in watched), worths)

    def _recall(self, situation: Situation) -> tuple[Utilities, int, int] | None:
        """The values, place and step of this situation in the latest search, if that search foresaw it."""
        if self._latest is None:
            return None
        (utilities, clock), root = self._latest, self._root(situation)
        old, steps = utilities.graph.root, (situation.clock - clock) / self.settings.step_time
        horizon_moved = self.settings.horizon is not None and root.seen != old.seen
        if root.errands or root.watched != old.watched or horizon_moved or abs(steps - round(steps)) > 1e-9:
            return None
        place = utilities.graph.place(root.cell, root.seen)
        return (utilities, place, round(steps)) if place is not None and utilities.covers(place, round(steps)) else None

    def _rescue_or_skip(self, victim: str, utilities: Utilities) -> list[Option]:
        rescue, skip = utilities.errand()
        room = (self.layout.sight.regions[self.layout.room_of[victim]],)
        allowed = utilities.payoffs.last_step >= 0 and rescue > -np.inf
        steps = int(utilities.graph.links.look_detour[0])
        return [
            Option(RESCUE, room, victim, steps, allowed, rescue if allowed else 0.0),
            Option(SKIP, room, victim, 0, True, skip),
        ]
