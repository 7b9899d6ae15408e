"""What the theories of planning make of each option, as features that other models can weigh."""

import numpy as np

from planfit.arrays import Array
from planfit.models.theories.habits import habit_kinds
from planfit.models.theories.means_ends import chain_appeal
from planfit.models.theories.subgoals import subgoal_table
from planfit.studies.decisions import Decisions

_FADING = 0.9
"""A subgoal counts this much less for each step that it lies further off."""


def ways_of_planning(decisions: Decisions) -> dict[str, Array]:
    """Features of each option, by name. They have no fitted parameter, and need no whole state graph.

    Each is of order 1. Besides the position, only the last two read anything, and that is the position before it.

    Returns:
        `backward chain`: how likely reasoning backwards from the goal is to end in the option; 0 if it never does.
        `short backward chain`: the same, for someone who soon gives up.
        `next goal`, `next two goals`, `next four goals`: 0 if the option is on a shortest way to those goals. Otherwise
            it is negative, and the more so the nearer they are.
        `detour`, `follow up`: the theories' habits of those names.
    """
    subgoals, habits = subgoal_table(decisions), habit_kinds(decisions)
    nearness = np.exp(np.log(np.float32(_FADING)) * (subgoals.distance - 1)).take(decisions.owner, axis=0)
    strays = (-np.sqrt(subgoals.shortfall.clip(max=4)) * nearness).T
    return {
        "backward chain": chain_appeal(decisions, persistence=0.9, guessing=0.03) / 3,
        "short backward chain": chain_appeal(decisions, persistence=0.6, guessing=0.5),
        "next goal": strays[0],
        "next two goals": strays[1],
        "next four goals": strays[3],
        "detour": habits["detour"].astype(float),
        "follow up": habits["follow_up"].astype(float),
    }
