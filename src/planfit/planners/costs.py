"""Action costs as an engine gets them.

Optimal means least cost, then fewest steps. If some plan of least cost has S steps, the weights cost * (S + 1) + 1
order plans in just that way: the best plan's steps add up to less than one unit of cost.
"""

import math

from planfit.pddl.task import Grounding

MAX_TOTAL = 2**29
"""Fast Downward keeps the cost of a path in 30 signed bits."""
PROMISED_STEPS = 100
"""Optimality is promised only if the weights are safe for plans of this length."""


def reduced_costs(grounding: Grounding) -> tuple[int, ...] | None:
    """The smallest whole costs in the same ratios, or None if all are equal and only steps count."""
    if len(set(grounding.costs)) <= 1:
        return None
    divisor = math.gcd(*grounding.costs)
    return tuple(cost // divisor for cost in grounding.costs)


def tie_breaking(costs: tuple[int, ...], steps: int) -> tuple[int, ...]:
    """Weights for least cost, then fewest steps, given the length of one plan of least cost."""
    return tuple(cost * (steps + 1) + 1 for cost in costs)


def safe(weights: tuple[int, ...], steps: int, atoms: int) -> bool:
    """Whether g + h cannot overflow: g passes the best plan by one action, and a relaxed plan has one per atom."""
    return max(weights) * (steps + 1 + atoms) < MAX_TOTAL
