"""The study folder on disk."""

import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from planfit.errors import PlanfitError
from planfit.files import PathLike, read_text, reading_earlier_output, staged, toml_lines, write_texts
from planfit.pddl.write import task_files
from planfit.studies.cells.sheet import check_size
from planfit.studies.tables import write_table
from planfit.wording import column_name

FORMAT = 1
SET_ASIDE = ["participant", "trial", "task", "reason"]
# Columns that an importer adds to trials.csv where some trial needs them.
PUT_BACKS, FIRST_PUT_BACK, WITHOUT_STEPS = "pieces_put_back", "first_put_back_ms", "without_steps"

_EXAMPLES = {
    "format": "1",
    "title": '"some text"',
    "source": '"some text"',
    "study_id": '"some text"',
    "simulated": "true",
    "as_recorded": "true",
    "covariates": '["condition"]',
    "copy_of": '{"b" = "a"}',
    "source_rows": '{"actions" = 120}',
}
_KNOWN_SETTINGS = [*_EXAMPLES, "kind", "exclusions", "step_time", "k", "expected_victims", "r"]


@dataclass
class StudyFiles:
    """What a study folder holds. Importers return this."""

    domain: str
    problems: dict[str, str]
    steps: pd.DataFrame
    trials: pd.DataFrame | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    drawings: dict[str, str] = field(default_factory=dict)
    set_aside: pd.DataFrame | None = None
    """The source's trials that are not in the study, and why."""
    place_of: Callable[[int], str] | None = None
    """Where in the source a row of `steps` came from, for messages."""
    time_column: str = ""
    """The source's column of times, if the user chose how it is read."""

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        if overwrite:
            with reading_earlier_output():
                self._check_nothing_clashes(Path(folder))
        with staged(folder, overwrite, folder=True) as draft:
            toml = self._settings_text()
            write_texts(draft, task_files(self.domain, self.problems) | {"study.toml": toml})
            write_texts(draft, {f"mazes/{name}.txt": text for name, text in self.drawings.items()})
            if self.set_aside is not None:
                write_table(self.set_aside, draft / "set_aside.csv")
            elif (Path(folder) / "set_aside.csv").exists():  # it lists the trials of the study that is overwritten
                write_table(pd.DataFrame(columns=SET_ASIDE), draft / "set_aside.csv")
            write_table(self.steps, draft / "steps.csv")
            check_size(f"The steps.csv of {folder}", size=(draft / "steps.csv").stat().st_size)  # or it would not load
            # Always written, so that overwriting a study cannot leave the trials of the old one.
            trials = self.steps[["participant", "trial", "task"]].drop_duplicates()
            write_table(trials if self.trials is None else self.trials, draft / "trials.csv")

    def _settings_text(self) -> str:
        plain = json.loads(json.dumps({"format": FORMAT} | self.settings, default=str))  # a path, say, becomes text
        try:
            return "".join(f"{line}\n" for line in toml_lines(plain))
        except ValueError as error:
            raise PlanfitError(f"study.toml cannot hold a setting ({error}). Leave out those that are None.") from None

    def _check_nothing_clashes(self, folder: Path) -> None:
        """Overwriting keeps the folder's other problems, which would break the study if they are of another domain."""
        others = [file for file in sorted(folder.glob("problems/*.pddl")) if file.stem not in self.problems]
        domain = folder / "domain.pddl"
        if others and domain.is_file() and read_text(domain).split() != self.domain.split():
            raise PlanfitError(
                f"{folder} holds problems of another domain, such as {others[0].name}, which would stay. "
                "Choose a new folder, or delete the old one."
            )


def entry(folder: Path, name: str) -> Path:
    """The path of a file in the folder, whatever the letter case in which it was saved."""
    if not folder.is_dir():
        raise PlanfitError(f"{folder} is not a folder. Give the folder that holds domain.pddl and problems/.")
    if (folder / name).exists():
        return folder / name
    return next((path for path in sorted(folder.iterdir()) if path.name.lower() == name), folder / name)


def problem_files(folder: Path) -> dict[str, Path]:
    problems = entry(folder, "problems")
    paths = sorted(problems.iterdir()) if problems.is_dir() else []
    files = {path.stem: path for path in paths if path.suffix.lower() == ".pddl" and not path.name.startswith(".")}
    if not files:
        raise PlanfitError(f"{problems} holds no problem. Put one file there for each task, named TASK.pddl.")
    return files


def read_settings(folder: Path) -> dict[str, Any]:
    path = entry(folder, "study.toml")
    if not path.exists():
        return {}
    try:
        settings = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PlanfitError(f"{path} is not valid TOML: {error}.") from None
    for key, example in _EXAMPLES.items():
        if key in settings and not isinstance(settings[key], type(tomllib.loads(f"{key} = {example}")[key])):
            raise PlanfitError(f"{path}: '{key}' has the wrong kind of value. Write it as in {key} = {example}.")
    _check_spelling(settings, path)
    if settings.get("format", FORMAT) != FORMAT:
        raise PlanfitError(f"{path} has format {settings['format']}, but this planfit reads {FORMAT}. Upgrade planfit.")
    return settings


def _check_spelling(settings: dict[str, Any], path: Path) -> None:
    """A researcher's own keys are welcome, but one that is nearly a setting would leave that unset in silence."""
    unset = [name for name in _KNOWN_SETTINGS if name not in settings]
    for key in [key for key in settings if key not in _KNOWN_SETTINGS]:
        for meant in get_close_matches(column_name(key), unset, n=1, cutoff=0.8):
            raise PlanfitError(f"{path}: '{key}' is no setting. Did you mean '{meant}'? If not, give it another name.")
        inner = settings[key] if isinstance(settings[key], dict) else ()
        for meant in [name for name in ("covariates", "simulated") if name in unset and name in inner]:
            raise PlanfitError(
                f"{path}: '{meant}' stands under [{key}], where it is not read. Move it above that line."
            )
