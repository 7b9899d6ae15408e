"""Groups of options that several commands share. Under `@with_groups`, one parameter stands for a whole group."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import planfit
from planfit.cli import options
lazy from planfit.running.settings import current, running

_EXCLUDING, _RUNNING = "Exclusions", "Running"


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, and hand the command that dataclass, filled in."""
    shown = list(_options(command))

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        filled = _arguments(command, values)
        with next((running(**vars(group)) for group in filled.values() if isinstance(group, Cores)), nullcontext()):
            command(**filled)

    vars(expanded)["__signature__"] = inspect.Signature(shown)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return expanded


def _options(taker: Any) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(taker).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _options(parameter.annotation)
        else:
            yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _arguments(taker: Any, values: dict[str, Any]) -> dict[str, Any]:
    kinds: dict[str, Any] = {name: own.annotation for name, own in inspect.signature(taker).parameters.items()}
    groups = {name: kind for name, kind in kinds.items() if is_dataclass(kind)}
    return {name: kind(**_arguments(kind, values)) if name in groups else values[name] for name, kind in kinds.items()}


@dataclass(frozen=True)
class Reading:
    """How to read a study."""

    skip_invalid: options.SkipInvalid = False
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="RULE",
            help='Leave out the trials that meet a rule, such as "outlier = true". Repeatable.',
            rich_help_panel=_EXCLUDING,
        ),
    ] = None
    only: Annotated[
        list[str] | None,
        Option(
            metavar="RULE",
            help='Keep only the trials that meet a rule, such as "trial > 3". Repeatable.',
            rich_help_panel=_EXCLUDING,
        ),
    ] = None
    max_pause_ms: Annotated[float | None, Option(help="The longest pause to trust.", rich_help_panel=_EXCLUDING)] = None
    long_pauses: Annotated[
        str,
        Option(
            help="For a longer pause: blank its time, clip it to the cap, or drop its trial.",
            rich_help_panel=_EXCLUDING,
        ),
    ] = "blank"
    max_states: options.MaxStates = options.MAX_STATES
    max_memory: options.MaxMemory = options.MAX_MEMORY
    timeout: options.Timeout = options.TIMEOUT

    @property
    def budget(self) -> planfit.Budget:
        return planfit.Budget(planfit.Limits(self.max_states, self.max_memory), self.timeout, current().workers or 1)

    def load(self, folder: Path, covariates: Sequence[str] = (), all_problems: bool = False) -> planfit.Study:
        study = planfit.load_study(
            folder, skip_invalid=self.skip_invalid, covariates=covariates, budget=self.budget, all_problems=all_problems
        )
        return planfit.exclude(
            study,
            self.exclude or (),
            only=self.only or (),
            max_pause_ms=self.max_pause_ms,
            long_pauses=self.long_pauses,
        )


@dataclass(frozen=True)
class ModelSettings:
    """`vars(settings)` gives keywords of `planfit.compare` and `planfit.make_model`."""

    heuristic: options.Heuristic = None
    max_depth: options.MaxDepth = None
    step_cost: options.StepCost = None
    temperature: options.Temperature = None
    planner: options.Planner = None


@dataclass(frozen=True)
class Saved:
    """What a saved model may need besides its file."""

    model: Annotated[
        str | None, Option(metavar="MODULE:CLASS", help="Your own theory, if the file is a fit of one.")
    ] = None
    heuristic: Annotated[
        str | None, Option(metavar="MODULE:FUNCTION", help="Your own heuristic, if it was fitted with one.")
    ] = None
    same_people: Annotated[
        bool,
        Option("--same-people", help="Ids that the model has met are those same people, though the study differs."),
    ] = False

    def load(self, file: Path) -> planfit.Model[Any]:
        return planfit.load_model(file, self.heuristic, model=self.model)


@dataclass(frozen=True)
class Splitting:
    """`vars(splitting)` gives keywords of `planfit.compare`."""

    split: Annotated[str, Option(help="Hold out trials, participants, tasks, decisions or later trials.")] = "trials"
    steps: options.Steps = None
    repeats: Annotated[int | None, Option(help="This many random 80/20 splits, instead of folds.")] = None
    folds: Annotated[int | None, Option(help="This many folds.", show_default="5")] = None
    seed: options.Seed = 0


@dataclass(frozen=True, kw_only=True)
class Comparing:
    """What `compare` and `report` share."""

    splitting: Splitting
    by: Annotated[str | None, Option(help="Also score by these columns, such as distance,kind.")] = None
    covariates: options.Covariates = ""
    settings: ModelSettings
    reading: Reading

    def load(self, folder: Path) -> planfit.Study:
        return self.reading.load(folder, options.names(self.covariates))

    @property
    def keywords(self) -> dict[str, Any]:
        return vars(self.splitting) | vars(self.settings)


@dataclass(frozen=True)
class Cores:
    """Holds for the whole of a command that takes it."""

    workers: Annotated[
        int | None,
        Option(
            min=1,
            help="How many fits, runs or planners go on at once.",
            show_default="all cores where that pays; one planner",
            rich_help_panel=_RUNNING,
        ),
    ] = None


@dataclass(frozen=True)
class Spreading(Cores):
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.", rich_help_panel=_RUNNING),
    ] = None
    resume: Annotated[
        bool, Option(help="Keep finished parts, and use those of a run that stopped.", rich_help_panel=_RUNNING)
    ] = True
