"""Makes the environment that a study's settings name."""

import re
from collections.abc import Mapping
from typing import Any

from planfit.environments.base import Environment
from planfit.environments.pddl import DEFAULT_BUDGET, Budget, TaskSet
from planfit.errors import PlanfitError, did_you_mean
from planfit.pddl.syntax import Source
lazy from planfit.environments.mazes.mazeset import MazeSet

RESCUE, MAZE_SEARCH = MAZE_KINDS = ("rescue", "maze-search")
"""Each is named as its PDDL domain is."""


def make_environment(
    domain: Source,
    problems: Mapping[str, Source],
    settings: Mapping[str, Any],
    budget: Budget = DEFAULT_BUDGET,
    has_drawings: bool = False,
) -> Environment:
    """Without `kind` among the settings, tasks that come with drawings are of the kind that names their domain."""
    named = re.search(rf"\(\s*domain\s+({'|'.join(MAZE_KINDS)})\s*\)", domain.text.lower())
    kind = str(settings.get("kind", named[1] if named and has_drawings else TaskSet.kind)).lower()
    if kind not in (kinds := (*MAZE_KINDS, TaskSet.kind)):
        raise PlanfitError(f"study.toml: unknown kind '{kind}'.{did_you_mean(kind, kinds)} Use {', '.join(kinds)}.")
    tasks = TaskSet(domain, problems, budget)
    return MazeSet(kind, tasks, settings) if kind in MAZE_KINDS else tasks
