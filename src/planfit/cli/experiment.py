"""Commands that run an experiment in the browser."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.output import print_json
from planfit.cli.status import stop_progress
from planfit.cli.studies import describe
from planfit.errors import PlanfitError
from planfit.progress import note
from planfit.wording import counted

app = Typer(no_args_is_help=True, help="Run an experiment in the browser, and export it as a study.")

Folder = Annotated[Path, Argument(help="The experiment's folder.")]
PlatformIds = Annotated[bool, Option("--platform-ids", help="Include the ids that Prolific gave.")]


@app.command()
def init(
    kind: Annotated[str, Argument(help="tower or rescue.")],
    folder: Folder,
    tasks: Annotated[
        Path | None, Option(help="A folder from `planfit generate`.", show_default="the standard set")
    ] = None,
    completion_url: Annotated[str, Option(help="The platform's link for those who finish.", show_default=False)] = "",
    overwrite: options.Overwrite = False,
) -> None:
    """Write experiment.toml, with all texts, tasks, conditions and timing."""
    path = planfit.init_experiment(kind, folder, overwrite, tasks, completion_url)
    print(f"Wrote {path}\nPut your own consent text in it, then run: planfit experiment serve {folder}")


@app.command()
def serve(
    folder: Folder,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Run the experiment until Ctrl+C."""

    def announce(url: str) -> None:
        stop_progress()
        print(f"Serving at {url} (Ctrl+C stops)", flush=True)

    planfit.serve_experiment(folder, port, host, announce)


@app.command()
def status(
    folder: Folder,
    platform_ids: PlatformIds = False,
    approve: Annotated[Path | None, Option(help="Write the platform ids of those to pay to this file.")] = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Show how far each participant has come."""
    if approve:
        note(f"Wrote {counted(len(planfit.write_approvals(folder, approve, overwrite)), 'id')} to {approve}.")
    people = planfit.experiment_status(folder, platform_ids)
    if json:
        print_json({"participants": people.to_dict("records")})
        return
    print(f"{counted(len(people), 'participant')}, {people['finished'].sum():,} finished")
    for name, of in people.groupby("condition"):
        print(f"  {name}: {len(of):,}, {of['finished'].sum():,} finished")
    if people.empty:
        return
    print(f"\n{_progress_table(people)}")
    if remarks := [f"{row.participant}: {text}" for row in people.itertuples() if (text := "; ".join(_remarks(row)))]:
        print("", *remarks, sep="\n")


def _progress_table(people: Any) -> str:
    """Columns that do not fit go into a second table below, so that no id is ever split."""
    people = people.set_index("participant").rename_axis(None)
    # A participant chooses their own URL parameters, which must not drive the researcher's terminal.
    ids = people.loc[:, "settings_version":].iloc[:, 1:].map(lambda cell: cell if cell.isprintable() else ascii(cell))
    shown = people[["condition"]].assign(
        finished=people["finished"].map({True: "yes", False: "no"}),
        played=(people["trials_done"] - people["without_move"]).astype(str) + " of " + people["trials"].astype(str),
        solved=people["solved"],
        last_seen_at=people["last_seen_at"],
    )
    if people["settings_version"].nunique() > 1:
        shown["version"] = people["settings_version"]
    return shown.join(ids, suffixes=("", "_url")).to_string(line_width=shutil.get_terminal_size((160, 24)).columns)


def _remarks(person: Any) -> Iterator[str]:
    if person.impossible_times:
        yield f"impossible times in {counted(person.impossible_times, 'trial')}"
    if person.without_move:
        yield f"{counted(person.without_move, 'trial')} ended without a move"
    if person.missing_id:
        yield "no platform id"
    if person.repeat_of:
        yield f"same platform id as {person.repeat_of}"


@app.command()
def export(
    folder: Folder,
    out: options.OutFolder,
    platform_ids: PlatformIds = False,
    practice: Annotated[bool, Option("--practice", help="Include the practice trials.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the data so far as a study, also while the server runs."""
    study = planfit.export_experiment(folder, out, platform_ids=platform_ids, practice=practice, overwrite=overwrite)
    print(f"{describe(study.summary())}\nWrote {out}")


@app.command()
def delete(
    folder: Folder,
    participant: Annotated[str, Argument(help="A name such as p0007, or a platform id.")],
    yes: Annotated[bool, Option("--yes", help="Confirm: this cannot be undone.")] = False,
) -> None:
    """Erase one participant's data."""
    if not yes:
        raise PlanfitError(f"Deleting '{participant}' cannot be undone. Pass --yes to go ahead.")
    print(f"Deleted {', '.join(planfit.delete_participant(folder, participant))}. Older exports and backups keep them.")


@app.command()
def backup(folder: Folder, out: options.OutFile, overwrite: options.Overwrite = False) -> None:
    """Copy the database safely, also while the server runs."""
    planfit.backup_experiment(folder, out, overwrite)
    print(f"Wrote {out}")


@app.command()
def jspsych(folder: Folder, out: options.OutFolder, overwrite: options.Overwrite = False) -> None:
    """Write the boards as jsPsych plugins, with this experiment's tasks."""
    planfit.write_jspsych_plugins(folder, out, overwrite)
    print(f"Wrote {out}; begin with example.html")
