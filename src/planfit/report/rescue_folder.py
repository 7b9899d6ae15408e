"""Rescue results as folders of CSV tables and figures."""

import pandas as pd

from planfit.files import PathLike, staged
from planfit.progress import track
from planfit.report import rescue_figures as drawing
from planfit.report.figures import save_figure
from planfit.rescue.costs import COSTS
from planfit.rescue.episodes import Episode
from planfit.rescue.paper import LINEAR, TIMEOUTS, PaperStudy
from planfit.rescue.settings import PRESETS
from planfit.studies.results import save_table, write_tables


def save_episode(episode: Episode, folder: PathLike, overwrite: bool = False) -> None:
    """Write the legs, the options, the ground actions, the figures and the animation.

    Args:
        episode: From `plan_rescue`.
        folder: The folder to write.
        overwrite: Replace files that exist.

    Files:
        legs.csv, options.csv: Each choice, and the value and probability of each option.
        plan.txt: The ground actions, without instant rescues.
        path, steps, costs: Figures. The step panels show the first 23 legs.
        animation.gif: The first 300 frames.
    """
    with staged(folder, overwrite, folder=True) as draft:
        write_tables({"legs": episode.leg_table(), "options": episode.option_table()}, draft, simulated=True)
        (draft / "plan.txt").write_text("".join(f"{action}\n" for action in episode.actions), encoding="utf-8")
        save_figure(drawing.path_figure([episode]), draft / "path")
        save_figure(drawing.steps_figure(episode), draft / "steps")
        save_figure(drawing.cost_figure(episode.timeout, episode.settings), draft / "costs")
        drawing.save_animation(episode, draft / "animation.gif")


def save_sweep(runs: pd.DataFrame, path: PathLike, overwrite: bool = False) -> None:
    """Write the runs of a sweep as CSV.

    Args:
        runs: From `sweep_rescue`.
        path: The file to write.
        overwrite: Replace files that exist.
    """
    save_table(runs, path, overwrite, simulated=True)


def save_paper_study(study: PaperStudy, folder: PathLike, overwrite: bool = False) -> None:
    """Write the runs, the claims, the cost curves, every path, and the first flip of room order step by step.

    Args:
        study: From `rerun_rescue_paper`.
        folder: The folder to write.
        overwrite: Replace files that exist.
    """
    with staged(folder, overwrite, folder=True) as draft:
        write_tables({"runs": study.runs, "claims": study.claims}, draft, simulated=True)
        for timeout in TIMEOUTS:
            save_figure(drawing.cost_figure(timeout), draft / f"costs-{timeout:g}s")
        for preset in PRESETS:
            (draft / preset).mkdir()
            for maze in track(list(study.runs["maze"].unique()), f"Drawing {preset}"):
                episodes = [study.episodes[preset, maze, cost, timeout] for timeout in TIMEOUTS for cost in COSTS]
                figure = drawing.path_figure(episodes, f"{maze}, preset {preset} (simulated)")
                save_figure(figure, draft / preset / f"paths-{maze}")
            for maze in study.flips(preset)[:1]:
                for timeout in TIMEOUTS:
                    episode = study.episodes[preset, maze, LINEAR, timeout]
                    save_figure(drawing.steps_figure(episode), draft / preset / f"flip-{timeout:g}s")
                    drawing.save_animation(episode, draft / preset / f"flip-{timeout:g}s.gif")
