"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from planfit.errors import PlanfitError
from planfit.search import limits

MAX_STATES = limits.DEFAULT_LIMITS.max_states
MAX_MEMORY = limits.DEFAULT_LIMITS.max_memory_mb
TIMEOUT = limits.TIMEOUT

_SEARCH = "Search"

DomainFile = Annotated[Path, Argument(help="The PDDL domain file.")]
ProblemFile = Annotated[Path, Argument(help="The PDDL problem file.")]
StudyFolder = Annotated[Path, Argument(help="The study folder.")]
ModelFile = Annotated[Path, Argument(help="A model saved by `planfit fit`.")]
OutFolder = Annotated[Path, Option("--out", help="The folder to write.")]
OutFile = Annotated[Path, Option("--out", help="The file to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Seed = Annotated[int, Option(min=0, help="The seed of all randomness.")]
Steps = Annotated[int | None, Option(min=1, help="Use the first N steps of each trial.", show_default="all")]
Models = Annotated[
    str | None,
    Option(
        help="Model names or the groups default, theories, paper and all, with commas between.", show_default="a few"
    ),
]
SkipInvalid = Annotated[bool, Option("--skip-invalid", help="Go on without the trials that have a bad row.")]
MaxStates = Annotated[int, Option(help="The most states that one search may hold.", rich_help_panel=_SEARCH)]
MaxMemory = Annotated[int, Option(help="The most memory that one search may take, in MB.", rich_help_panel=_SEARCH)]
Timeout = Annotated[float, Option(help="Seconds that a planner may take for one plan.", rich_help_panel=_SEARCH)]

_MODEL = "Model settings"

Heuristic = Annotated[
    str | None,
    Option(help="unmet-goals, h-add, h-ff or module:function.", show_default="auto", rich_help_panel=_MODEL),
]
MaxDepth = Annotated[
    int | None, Option(min=1, help="The deepest lookahead.", show_default="follows the tasks", rich_help_panel=_MODEL)
]
StepCost = Annotated[
    float | None, Option(help="ProAct's cost of a step in the lookahead.", show_default="0", rich_help_panel=_MODEL)
]
Temperature = Annotated[
    float | None, Option(help="ProAct's softmax temperature.", show_default="1", rich_help_panel=_MODEL)
]
Planner = Annotated[
    str | None,
    Option(help="Where optimal actions come from, or none.", show_default="the state graph", rich_help_panel=_MODEL),
]
Covariates = Annotated[
    str, Option(help="Columns that models may read, with commas between.", show_default=False, rich_help_panel=_MODEL)
]


def names(text: str) -> list[str]:
    """The items of a list with commas."""
    return [name.strip() for name in text.split(",") if name.strip()]


def counts(text: str, option: str) -> list[int]:
    if not all(item.isdecimal() and int(item) > 0 for item in names(text)):
        raise PlanfitError(f"{option} is '{text}'. Give whole numbers above 0 with commas between, such as 3,2,1.")
    return [int(item) for item in names(text)]
