"""The `planfit` command. The library loads when a command first uses it, so that start-up stays quick."""

import gc
import logging
import os
import sys

import typer

from planfit import progress
from planfit.cli import (
    experiment,
    generating,
    importing,
    modelling,
    planning,
    profiles,
    recognising,
    reporting,
    rescue,
    scoring,
    simulating,
    studies,
    tasks,
)
from planfit.cli.flags import with_flags
from planfit.cli.help import use_plain_help
from planfit.cli.status import showing_progress
from planfit.errors import PlanfitError
from planfit.files import recording_inputs
from planfit.interrupts import watching

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def planfit() -> None:
    """Fit and compare models of how people plan."""


for module in (tasks, planning, importing, studies, scoring, modelling, recognising, profiles, reporting, simulating):
    app.add_typer(module.app)
app.add_typer(generating.app, name="generate", rich_help_panel="Tasks")
app.add_typer(rescue.app, name="rescue", rich_help_panel="Simulation")
app.add_typer(experiment.app, name="experiment", rich_help_panel="Studies")
use_plain_help(app)


class _Notes(logging.Handler):
    """Prints each note once, however many folds repeat it."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._seen:
            self._seen.add(message)
            print(f"Note: {progress.as_shown(message)}", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(100_000)  # imports and parsing make many objects but little garbage
    # Arrow's own allocator, which pandas uses for text, reserves a gigabyte. That counts against `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    notes = _Notes()
    progress.logger.addHandler(notes)
    typed = sys.argv[1:] if arguments is None else arguments
    rewording = progress.rewording.set(lambda message: with_flags(message, app, typed))
    try:
        with watching("SIGINT", "SIGTERM", "SIGHUP"), recording_inputs(), showing_progress():
            app(arguments, prog_name="planfit")
    except PlanfitError as error:
        print(f"Error: {progress.as_shown(str(error))}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: Out of memory. Use less data, fewer --workers, or a machine with more.", file=sys.stderr)
        sys.exit(2)
    finally:
        progress.rewording.reset(rewording)
        progress.logger.removeHandler(notes)
