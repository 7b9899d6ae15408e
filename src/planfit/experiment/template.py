"""Writes the settings file that a new experiment starts from."""

from pathlib import Path

from planfit.errors import PlanfitError, did_you_mean
from planfit.files import PathLike, staged, write_texts
from planfit.puzzles.berg import BOARDS, berg_tasks
from planfit.puzzles.rescue_generator import standard_mazes
from planfit.puzzles.tower import write_board

SETTINGS_FILE = "experiment.toml"
TEMPLATES = Path(__file__).parent / "templates"
STATIC = Path(__file__).parent / "static"


def init_experiment(kind: str, folder: PathLike, overwrite: bool = False) -> Path:
    """Write `experiment.toml` for `tower` or `rescue`, and return its path. Collected data is never touched."""
    writers = {"tower": _tower_tasks, "rescue": _rescue_tasks}
    if kind not in writers:
        raise PlanfitError(f"Unknown experiment '{kind}'.{did_you_mean(kind, writers)} Use tower or rescue.")
    own, common = ((TEMPLATES / f"{name}.toml").read_text(encoding="utf-8") for name in (kind, "common"))
    with staged(folder, overwrite, folder=True) as draft:
        write_texts(draft, {SETTINGS_FILE: "\n".join([own, common, *writers[kind](), ""])})
    return Path(folder) / SETTINGS_FILE


def _tower_tasks() -> list[str]:
    # Practice starts from boards that no test task starts from.
    practice = {"practice-1": (BOARDS["11"], BOARDS["13"]), "practice-2": (BOARDS["45"], BOARDS["42"])}
    return [
        "# A board lists the pegs from left to right, bottom ball first. Add pegs = [3, 3, 3] for other heights.",
        "[tasks]",
        *(
            f'{name} = {{ start = "{write_board(start)}", goal = "{write_board(goal)}" }}'
            for name, (start, goal) in (practice | berg_tasks()).items()
        ),
    ]


def _rescue_tasks() -> list[str]:
    return [
        "# In a maze, # is a wall, . an open cell, ? a hidden cell, V a hidden victim and S the start.",
        "# It lasts twice its width in seconds, unless it begins with a line such as: time: 30",
        *("\n".join([f"[tasks.{name}]", "maze = '''", *m.rows, "'''", ""]) for name, m in standard_mazes().items()),
    ]
