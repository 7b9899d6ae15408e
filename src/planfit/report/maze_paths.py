"""The paths that people walked, drawn over each maze."""

import math
from typing import Any

import numpy as np
lazy from matplotlib.colors import to_rgb
lazy from matplotlib.lines import Line2D
lazy from matplotlib.patches import Patch

from planfit.environments.mazes.maze import RescueMazeRules, SearchMazeRules
from planfit.environments.mazes.mazeset import MazeSet
from planfit.puzzles.rescue import HIDDEN, WALL
from planfit.report.boards import MazeArtist
from planfit.report.figures import COLOURS, new_figure
from planfit.report.rescue_board import RESCUE_SQUARES, SEEN
from planfit.studies.study import Study

MAX_MAZES, MAX_PATHS = 6, 20

_COLUMNS = 3
_FILLS = {WALL: RESCUE_SQUARES[WALL][0], HIDDEN: RESCUE_SQUARES[SEEN][0]}
_MARKS = {
    "start": ("s", "white"),
    "exit": ("*", COLOURS[2]),
    "victim": ("o", COLOURS[2]),
    "critical victim": ("D", COLOURS[1]),
}


def paths_figure(study: Study, title: str) -> Any:
    """A panel for each of the most played mazes, with the paths of its first trials."""
    mazes, played = study.tasks, study.trials["task"].value_counts().sort_index()
    assert isinstance(mazes, MazeSet)
    names = sorted(played.nlargest(MAX_MAZES).index)
    columns, rows = min(_COLUMNS, len(names)), math.ceil(len(names) / _COLUMNS)
    figure, rng, marked = new_figure(title, (max(3.4 * columns, 6), 3.3 * rows + 0.8)), np.random.default_rng(0), set()
    for number, name in enumerate(names, start=1):
        axes, artist = figure.add_subplot(rows, columns, number), MazeArtist(mazes.mazes[name])
        at = np.array([artist.grid.position[cell] for cell in artist.maze.sight.cells])
        hidden = {artist.maze.sight.cells[cell]: HIDDEN for cells in artist.maze.sight.members for cell in cells}
        axes.imshow([[to_rgb(_FILLS.get(sign, "white")) for sign in row] for row in artist.grid.filled(hidden)])
        axes.images[0].set_interpolation("none")
        trials = list(study.steps[study.steps["task"] == name].groupby(["participant", "trial"])["action"])[:MAX_PATHS]
        for _, actions in trials:  # each keeps to a lane of its own, so that shared stretches look thick
            path = at[list(artist.follow(actions.tolist())[1])] + rng.uniform(-0.3, 0.3, 2)
            axes.plot(path[:, 1], path[:, 0], color=COLOURS[0], alpha=0.4, linewidth=0.8)
        for cell, kind in _places(artist).items():
            axes.add_line(_mark(kind, at[cell, 1:], at[cell, :1]))
            marked.add(kind)
        axes.set_title(f"{name}: {len(trials)} of {played[name]} trials", fontsize=9, parse_math=False)
        axes.set_axis_off()
    key = [_mark(kind, [], []) for kind in _MARKS if kind in marked]
    key += [Patch(facecolor=_FILLS[HIDDEN], label="hidden cell"), Line2D([], [], color=COLOURS[0], label="path")]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), frameon=False, fontsize=8)
    return figure


def _places(artist: MazeArtist) -> dict[int, str]:
    maze = artist.maze
    if isinstance(maze, SearchMazeRules):
        return {maze.start.cell: "start", maze.exit: "exit"}
    assert isinstance(maze, RescueMazeRules)
    kinds = {cell: "victim" if worth == 1 else "critical victim" for cell, worth in maze.task.victims.items()}
    return {maze.start.cell: "start"} | {maze.sight.cell_number[cell]: kind for cell, kind in kinds.items()}


def _mark(kind: str, columns: Any, rows: Any) -> Any:
    marker, colour = _MARKS[kind]
    return Line2D(columns, rows, marker=marker, color="black", markerfacecolor=colour, linestyle="", label=kind)
