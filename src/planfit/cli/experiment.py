"""Commands that run an experiment in the browser."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import planfit
from planfit.cli import options
from planfit.cli.output import print_json, print_table
from planfit.cli.studies import describe
from planfit.errors import PlanfitError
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
    overwrite: options.Overwrite = False,
) -> None:
    """Write experiment.toml, with all texts, tasks, conditions and timing."""
    path = planfit.init_experiment(kind, folder, overwrite, tasks)
    print(f"Wrote {path}\nPut your own consent text in it, then run: planfit experiment serve {folder}")


@app.command()
def serve(
    folder: Folder,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Run the experiment until Ctrl+C."""
    planfit.serve_experiment(folder, port, host, lambda url: print(f"Serving at {url} (Ctrl+C stops)", flush=True))


@app.command()
def status(folder: Folder, platform_ids: PlatformIds = False, json: options.Json = False) -> None:
    """Show how far each participant has come."""
    people = planfit.experiment_status(folder, platform_ids)
    if json:
        print_json({"participants": people.to_dict("records")})
        return
    lines = [f"{counted(len(people), 'participant')}, {people['finished'].sum():,} finished"]
    lines += [f"  {name}: {len(of):,}, {of['finished'].sum():,} finished" for name, of in people.groupby("condition")]
    shown = people.drop(columns=["trials_done", "consented_at", *([] if people["repeat_of"].any() else ["repeat_of"])])
    shown["trials"] = [f"{done} of {of}" for done, of in zip(people["trials_done"], people["trials"], strict=True)]
    shown["finished"] = ["yes" if finished else "no" for finished in people["finished"]]
    # A participant chooses their own URL parameters, which must not drive the researcher's terminal.
    rows = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in shown.itertuples(index=False)]
    print_table("\n".join(lines), list(shown), rows, text_columns=3)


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
