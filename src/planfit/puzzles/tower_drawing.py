"""A tower's board as SVG, for reports, stimuli and notebooks."""

from collections.abc import Iterable, Sequence
from colorsys import hls_to_rgb
from itertools import chain, count
lazy from html import escape

_NAMED = {
    "red": "#c8321e", "green": "#0a7d4f", "blue": "#1d5fbf", "yellow": "#f0d722", "orange": "#ee8a12",
    "purple": "#7a3fa0", "black": "#222222", "white": "#ffffff", "grey": "#999999", "gray": "#999999",
    "brown": "#7b4a21", "pink": "#f2a0c0", "cyan": "#4fd0e0", "magenta": "#c02590",
}  # fmt: skip
# Okabe and Ito's palette, which colour-blind people can tell apart, each with the named colour that it resembles.
_SAFE = {
    "#0072b2": "blue", "#e69f00": "orange", "#009e73": "green", "#cc79a7": "pink", "#f0e442": "yellow",
    "#56b4e9": "cyan", "#d55e00": "red", "#000000": "black",
}  # fmt: skip
_BALL, _PEG_GAP, _MARGIN, _BASE = 32, 48, 4, 8


def task_svg(heights: Sequence[int], start: Sequence[Sequence[str]], goal: Sequence[Sequence[str]]) -> str:
    """The start beside the goal, on white."""
    width, height = _size(heights)
    whole = 2 * width + _PEG_GAP, height
    halves = [
        f'<g transform="translate({left})">{tower_svg(heights, board)}<text x="{width // 2}" y="20">{title}</text></g>'
        for title, board, left in (("Start", start, 0), ("Goal", goal, width + _PEG_GAP))
    ]
    return f'{_opening(*whole)}><rect width="{whole[0]}" height="{height}" fill="#fff"/>{"".join(halves)}</svg>'


class DrawnBoard(tuple[tuple[str, ...], ...]):
    """A board that draws itself in a notebook, and is otherwise a plain tuple."""

    def _repr_svg_(self) -> str:
        # A board does not know its pegs: take the standard ones if it fits them, else pegs that hold every ball.
        stacks = [len(peg) for peg in self]
        standard = len(self) == sum(stacks) == 3 and stacks[1] <= 2 and stacks[2] <= 1
        return tower_svg((3, 2, 1) if standard else [max(sum(stacks), 1)] * len(self), self)


def tower_svg(heights: Sequence[int], board: Sequence[Sequence[str]], held: str | None = None) -> str:
    """The board, with room above it for the ball in the hand, so that every state of a task has the same size."""
    names = sorted([*chain(*board), *([held] if held else [])])
    fills, letters = _fills(names), _letters(names)
    width, height = _size(heights)
    floor = height - _BASE - _MARGIN

    def ball(name: str, x: int, y: int) -> str:
        return (
            f'<circle cx="{x}" cy="{y}" r="{_BALL // 2 - 1}" fill="{fills[name]}" stroke="#222"/>'
            f'<text x="{x}" y="{y + 5}" fill="{_ink(fills[name])}">{escape(letters[name])}</text>'
        )

    parts = []
    for peg, (room, stack) in enumerate(zip(heights, board, strict=True)):
        x, rod = _MARGIN + _PEG_GAP * peg + _PEG_GAP // 2, _BALL * room + 6
        parts.append(f'<rect x="{x - 3}" y="{floor - rod}" width="6" height="{rod + 3}" rx="3" fill="#8a8178"/>')
        parts += [ball(name, x, floor - _BALL * level - _BALL // 2) for level, name in enumerate(stack)]
    parts.append(f'<rect x="{_MARGIN}" y="{floor}" width="{width - 2 * _MARGIN}" height="{_BASE}" fill="#8a8178"/>')
    if held:
        parts.append(ball(held, width // 2, _MARGIN + _BALL // 2))
    words = [f"peg {number}: {', '.join(stack) or 'empty'}" for number, stack in enumerate(board, start=1)]
    label = escape("; ".join([*words, *([f"in the hand: {held}"] if held else [])]))
    return f'{_opening(width, height)} role="img" aria-label="{label}">{"".join(parts)}</svg>'


def _size(heights: Sequence[int]) -> tuple[int, int]:
    return _PEG_GAP * len(heights) + 2 * _MARGIN, _BALL * (max(heights) + 1) + 12 + _BASE + 2 * _MARGIN


def _opening(width: int, height: int) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="15" font-weight="bold" text-anchor="middle"'
    )


def _fills(names: Sequence[str]) -> dict[str, str]:
    # Past the palette, hues a golden angle apart stay distinct, and the letters do the rest.
    hues = (_hex(hls_to_rgb(number * 0.381966 % 1, 0.75, 0.5)) for number in count())
    spare = chain((fill for fill, resembles in _SAFE.items() if resembles not in names), hues)
    return {name: _NAMED.get(name) or next(spare) for name in names}


def _hex(channels: Iterable[float]) -> str:
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _ink(fill: str) -> str:
    red, green, blue = bytes.fromhex(fill[1:])
    return "#000" if 0.299 * red + 0.587 * green + 0.114 * blue > 135 else "#fff"


def _letters(names: Sequence[str]) -> dict[str, str]:
    """Initials if they differ; else the numbers that end the names, the first and last letters, or a count."""
    choices = (
        [name[0].upper() for name in names],
        [name[len(name.rstrip("0123456789")) :][-2:] for name in names],
        [name[0].upper() + name[1:][-1:] for name in names],
        [str(number) for number in range(1, len(names) + 1)],
    )
    return dict(zip(names, next(each for each in choices if len(set(each) - {""}) == len(names)), strict=True))
