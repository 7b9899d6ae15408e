"""The figures of the rescue paper: cost curves, paths, step-by-step panels and an animation."""

import math
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.colors import to_rgb
lazy from matplotlib.lines import Line2D
lazy from matplotlib.patches import Circle, Patch
lazy from PIL import Image

from planfit.progress import note, track
from planfit.report.figures import new_figure
from planfit.report.rescue_board import RESCUE_SQUARES, Board
from planfit.rescue.costs import COSTS, SCALINGS, cost_name, time_cost
from planfit.rescue.episodes import Episode, Leg
from planfit.rescue.settings import EXPECTED_UTILITY, RescueSettings
from planfit.rescue.values import RESCUE, SKIP
from planfit.rescue.world import Situation

MAX_PANELS = 24
MAX_FRAMES = 300

_AGENT = "#ffd43b"
_LEG_COLOURS = ("#0072b2", "#d55e00", "#007a59", "#7b3fb5", "#222222", "#b8860b", "#c2185b", "#0097a7")
_LANES = (0, 0.14, -0.14, 0.27, -0.27)
"""Legs run side by side, so that a way there and back shows as two lines."""


def cost_figure(timeout: float, settings: RescueSettings | None = None) -> Any:
    """The three costs, and the settings' own if it is another, under both scalings."""
    settings = settings or RescueSettings()
    figure = new_figure(f"Subjective cost of time, with a timeout of {timeout:g} s", (8, 3.6))
    times = np.linspace(0, timeout, 400)
    titles = ("Scaled to equal cost at the timeout", "Scaled to equal area")
    for axes, scaling, title in zip(figure.subplots(1, 2), SCALINGS, titles, strict=True):
        for cost, colour in zip(dict.fromkeys([*COSTS, settings.cost]), _LEG_COLOURS, strict=False):
            curve = time_cost(times, timeout, cost, settings.curvature, scaling)
            axes.plot(times, curve, color=colour, label=cost_name(cost))
        axes.set(xlabel="Time (s)", ylabel="Subjective cost (s)")
        axes.set_title(title, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(handles=list(axes.lines), loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    return figure


def path_figure(episodes: Sequence[Episode], title: str = "", columns: int = 3) -> Any:
    """A panel for each episode, with its numbered legs and its victims saved or left."""
    boards = [Board(episode.task) for episode in episodes]
    instant = any(episode.settings.instant_rescue for episode in episodes)
    figure, panels = _panels(
        title or f"{episodes[0].task.name} (simulated)", boards[0], len(episodes), columns, instant
    )
    for axes, board, episode in zip(panels, boards, episodes, strict=True):
        outcome = f"saved {len(episode.last.saved)} of {len(episode.task.victims)}"
        _draw_board(axes, board, episode.last, f"{_describe(episode)}: {outcome}")
        _draw_legs(axes, board, episode, range(1, len(episode.legs) + 1))
    return figure


def steps_figure(episode: Episode) -> Any:
    """The start, and then a panel for each leg."""
    board, legs = Board(episode.task), episode.legs[: MAX_PANELS - 1]
    part = f", first {len(legs)} of {len(episode.legs)} legs" if len(legs) < len(episode.legs) else ""
    title = f"{episode.task.name}: {_describe(episode)}{part} (simulated)"
    figure, panels = _panels(title, board, len(legs) + 1, 4, episode.settings.instant_rescue)
    _draw_board(panels[0], board, episode.first, "Start")
    for number, (axes, leg) in enumerate(zip(panels[1:], legs, strict=True), start=1):
        _draw_board(axes, board, leg.after, f"{number}. {_caption(leg)}, {leg.after.clock:.1f} s")
        _draw_legs(axes, board, episode, [number])
    return figure


def save_animation(episode: Episode, path: Path) -> None:
    """Write a GIF with a frame for each move and rescue, played at the speed of the episode's clock."""
    board = Board(episode.task)
    moments = [episode.first, *(moment for leg in episode.legs for moment in leg.moments)]
    if len(moments) > MAX_FRAMES:
        note(f"The animation shows the first {MAX_FRAMES} of {len(moments):,} frames.")
        moments = moments[:MAX_FRAMES]
    figure, (axes,) = _panels(f"{episode.task.name}: {_describe(episode)} (simulated)", board, 1, 1, False, "path")
    _draw_board(axes, board, episode.first, " ")
    (trail,) = axes.plot([], [], color=_LEG_COLOURS[0], linewidth=2)
    canvas, frames = FigureCanvasAgg(figure), []
    rows, columns = np.transpose([board.position[moment.cell] for moment in moments])
    for count, moment in enumerate(track(moments, "Drawing frames"), start=1):
        axes.images[0].set_data(_colours(board, moment))
        axes.patches[0].set_center((columns[count - 1], rows[count - 1]))
        trail.set_data(columns[:count], rows[:count])
        saved = f"saved {len(moment.saved)} of {len(episode.task.victims)}"
        axes.title.set_text(f"{moment.clock:.1f} of {episode.timeout:g} s, {saved}")
        canvas.draw()
        figure.set_layout_engine("none")  # or the board would jitter as its title changes
        frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(64, method=2))
    milliseconds = np.clip(1000 * np.diff([moment.clock for moment in moments]), 200, 5000).round().tolist()
    frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=[*milliseconds, 2000], loop=0)


def _describe(episode: Episode) -> str:
    settings = episode.settings
    agent = f"{cost_name(settings.cost)} cost" if settings.agent == EXPECTED_UTILITY else f"{settings.agent} agent"
    return f"{agent}, {episode.timeout:g} s"


def _caption(leg: Leg) -> str:
    option = leg.choice
    done = option.kind == SKIP or (
        option.cell in leg.after.saved if option.kind == RESCUE else option.cell == leg.after.cell
    )
    return f"{option.kind} {' '.join(option.rooms[:2])}{'' if done else ' (cut short)'}"


def _panels(
    title: str, board: Board, count: int, columns: int, instant: bool, trail: str = "leg, numbered at its end"
) -> tuple[Any, list[Any]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    longest = max(board.width, board.height) + 2
    square = min(max(0.27 if count > 1 else 0.42, 3.3 / longest), (5 if count > 1 else 10) / longest)
    width, height = max(square * (board.width + 2), 3.2), square * (board.height + 2)
    figure = new_figure(title, (max(columns * (width + 0.15), 6.6), rows * (height + 0.35) + 1))
    key = [Patch(facecolor=colour, edgecolor="0.6", label=label) for colour, label in RESCUE_SQUARES.values() if label]
    agent = Line2D([], [], marker="o", color="black", markerfacecolor=_AGENT, linestyle="", label="agent")
    lines = [Line2D([], [], color=_LEG_COLOURS[0], label=trail)]
    if instant:
        lines.append(Line2D([], [], color=_LEG_COLOURS[0], linestyle=":", label="instant rescue"))
    figure.legend(handles=[*key, agent, *lines], loc="outside lower center", ncols=4, frameon=False, fontsize=8)
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def _colours(board: Board, situation: Situation) -> Any:
    rgb = {sign: to_rgb(colour) for sign, (colour, _) in RESCUE_SQUARES.items()}
    return np.array([[rgb[sign] for sign in row] for row in board.squares(situation)])


def _draw_board(axes: Any, board: Board, situation: Situation, title: str) -> None:
    axes.imshow(_colours(board, situation), interpolation="none")
    right, bottom = board.width + 1.5, board.height + 1.5
    lines = {"color": "black", "alpha": 0.15, "linewidth": 0.5, "zorder": 1}
    axes.hlines(np.arange(0.5, bottom), -0.5, right, **lines)
    axes.vlines(np.arange(0.5, right), -0.5, bottom, **lines)
    axes.set(xlim=(-0.5, right), ylim=(bottom, -0.5))
    axes.set_axis_off()
    axes.set_title(title, fontsize=9, parse_math=False)
    axes.add_patch(Circle(board.position[situation.cell][::-1], 0.24, facecolor=_AGENT, edgecolor="black", zorder=4))
    layout = board.task.layout
    if len(layout.sizes) <= 12:  # more names would crowd the board
        for room, cells in zip(layout.sight.regions, layout.sight.members, strict=True):
            row, column = min(board.position[layout.sight.cells[cell]] for cell in cells)
            backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
            axes.text(column - 0.45, row - 0.55, room, fontsize=6.5, va="bottom", bbox=backing, parse_math=False)


def _draw_legs(axes: Any, board: Board, episode: Episode, numbers: Sequence[int]) -> None:
    def colour(number: int) -> str:
        return _LEG_COLOURS[(number - 1) % len(_LEG_COLOURS)]

    lanes, joint = cycle(_LANES), None
    for number in numbers:
        leg = episode.legs[number - 1]
        for victim in leg.after.saved - leg.before.saved - {leg.after.cell}:
            rows, columns = np.transpose([board.position[leg.after.cell], board.position[victim]])
            axes.plot(columns, rows, ":", color=colour(number), linewidth=1.8)
        if len(leg.cells) > 1:
            points = np.array([board.position[cell] for cell in leg.cells]) + next(lanes)
            rows, columns = np.transpose(points if joint is None else [joint, *points])
            axes.plot(columns, rows, color=colour(number), linewidth=1.8)
            joint = points[-1]
    for (row, column), legs in board.leg_ends(episode, numbers).items():
        label = ",".join(map(str, legs)) if len(legs) <= 2 else f"{legs[0]}…{legs[-1]}"
        box = {"boxstyle": "round,pad=0.15", "facecolor": colour(legs[0]), "linewidth": 0}
        style = {"color": "white", "fontsize": 7, "fontweight": "bold", "ha": "center", "va": "center"}
        axes.text(column + 0.3, row + 0.32, label, bbox=box, zorder=5, **style)
