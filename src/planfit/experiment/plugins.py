"""Writes the jsPsych plugins with an experiment's tasks, ready to upload to JATOS or Pavlovia."""

import json

from planfit.experiment.settings import read_settings
from planfit.experiment.tasks import prepare_tasks
from planfit.experiment.template import STATIC, TEMPLATES
from planfit.files import PathLike, staged, write_texts

_FILES = (
    "plugins.js", "simulation.js", "trial.js", "view.js", "game.js", "tower.js", "maze.js", "input.js", "dom.js",
    "boards.css",
)  # fmt: skip


def write_jspsych_plugins(folder: PathLike, out: PathLike, overwrite: bool = False) -> None:
    """Write the plugins and boards, `tasks.js` with the tasks and labels, and `example.html`.

    `TowerPlugin` and `RescuePlugin` serve jsPsych 7 and 8. A trial takes `task`, and optionally `text`, `counter` and
    `feedback_ms`. `on_load` fires once the board is up. A trial ended by `finishTrial()` keeps its moves, and has no
    `outcome`. In jsPsych's simulation mode a player moves at random, and the data and the imported study say that they
    are simulated.

    Args:
        folder: The experiment's folder.
        out: The folder to write.
        overwrite: Replace files that exist.
    """
    settings = read_settings(folder)
    tasks = ",\n".join(f"{json.dumps(name)}: {task.playable}" for name, task in prepare_tasks(settings, folder).items())
    texts = {name: (STATIC / name).read_text(encoding="utf-8") for name in _FILES}
    texts["example.html"] = (TEMPLATES / "example.html").read_text(encoding="utf-8")
    texts["tasks.js"] = (
        f"export const labels = {json.dumps(settings.labels, indent=2)};\n"
        f"export const feedbackMs = {settings.timing.feedback_ms};\n"
        f"export const tasks = {{\n{tasks}\n}};\n"
    )
    with staged(out, overwrite, folder=True) as draft:
        write_texts(draft, texts)
