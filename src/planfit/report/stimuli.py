"""Tower tasks as pictures, and as sheets to print."""

from collections.abc import Mapping, Sequence
from html import escape

from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.files import PathLike, staged, write_texts
from planfit.puzzles.tower import Tower
from planfit.puzzles.tower_drawing import task_svg
from planfit.puzzles.tower_graph import Pair, TowerGraph
from planfit.puzzles.tower_sets import TowerTasks
from planfit.search.limits import Limits
from planfit.studies.structure import as_task_set, towers_of
from planfit.studies.study import Study

# Three tasks take 180 by 234 mm, which fits both A4 and Letter. The page's size is left to the printer.
_STYLE = """
@page { margin: 15mm }
body { max-width: 180mm; margin: 0 auto; font: 12pt sans-serif; color: #000; background: #fff }
section { box-sizing: border-box; height: 78mm; padding: 3mm 0; border-top: 0.2mm solid #999; break-inside: avoid }
section:nth-of-type(3n + 4) { break-before: page }
h2 { height: 7mm; margin: 0; font-size: 14pt }
section > svg { display: block; width: 100%; height: 64mm }
table { width: 100%; border-collapse: collapse }
th, td { padding: 1.5mm 4mm 1.5mm 0; border-bottom: 0.2mm solid #999; text-align: left; vertical-align: top }
td:nth-child(2) { white-space: nowrap }
tr { break-inside: avoid }
"""


def save_stimuli(tasks: TowerTasks | TaskSet | Study | PathLike, folder: PathLike, overwrite: bool = False) -> None:
    """Write `TASK.svg` for each tower task, `sheet.html` for participants and `answers.html` for the experimenter.

    The sheet has numbered problems, three to a page on A4 or Letter, without names or answers. The answers give each
    number's task, least moves and one shortest solution. Each ball bears a letter, so the sheet works in greyscale. A
    ball named after a colour has that colour, and others get colours from a colour-blind-safe palette. There are no
    bitmaps.

    Args:
        tasks: From `design_tower_tasks`; or a study, a task set or a folder.
        folder: The folder to write.
        overwrite: Replace files that exist.
    """
    if isinstance(tasks, TowerTasks):
        towers, limits = {tasks.tower: tasks.tasks}, tasks.limits
    else:
        task_set = as_task_set(tasks)
        towers, limits = towers_of(task_set), task_set.positions.atlas.limits
        if others := sorted(set(task_set.problems).difference(*towers.values())):
            raise PlanfitError(f"Only towers from `planfit generate tower` can be drawn, and '{others[0]}' is not one.")
    with staged(folder, overwrite, folder=True) as draft:
        write_texts(draft, stimulus_files(towers, limits))


def stimulus_files(towers: Mapping[Tower, Mapping[str, Pair]], limits: Limits) -> dict[str, str]:
    files, sections, answers = {}, [], []
    for tower, tasks in towers.items():
        solutions = TowerGraph(tower, list(tasks.values()), limits).solutions()
        for row, (name, pair) in enumerate(tasks.items()):
            files[f"{name}.svg"] = picture = task_svg(tower.heights, *pair)
            sections.append(f"<section><h2>Problem {len(files)}</h2>{picture}</section>")
            answers.append(f"<tr><td>{len(files)}<td>{escape(name)}{_answer(solutions.get(row))}")
    key = (
        "<h1>Answers</h1><p>For the experimenter only. Pegs count from the left: 1→3 moves the top ball of peg 1 to "
        "peg 3.</p><table><thead><tr><th>Problem<th>Task<th>Least moves<th>One shortest solution</thead>"
    )
    return files | {
        "sheet.html": _page("Problems", sections),
        "answers.html": _page("Answers", [key, *answers, "</table>"]),
    }


def _answer(moves: Sequence[tuple[int, ...]] | None) -> str:
    if moves is None:
        return "<td><td>None found"
    return f"<td>{len(moves)}<td>" + ", ".join(f"{source + 1}→{target + 1}" for source, target in moves)


def _page(title: str, parts: Sequence[str]) -> str:
    head = f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    return "\n".join([head, *parts, "</html>\n"])
