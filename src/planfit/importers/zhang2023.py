"""The Tower of London data of Zhang, Lipovetzky and Kemp (2023), which the ProAct paper models."""

from pathlib import Path

import numpy as np
import pandas as pd

from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.files import read_json
from planfit.importers.playback import ACTION
from planfit.puzzles.berg import BOARDS, TOWER, berg_name
from planfit.puzzles.pegs import PegBoard
from planfit.studies.folder import StudyFiles

SOURCE = "https://github.com/chen-yuan-zhang/ai-planning-on-tower-of-london"

_PEG = {f"tol_peg_{number + 1}": number for number in range(3)}


def read_zhang2023(source: Path) -> StudyFiles:
    """Read a clone of the source repository. Each task gets its Berg name and colours; no trial is left out."""
    file = source / "process" / "participants_data.json"
    if not file.is_file():
        raise PlanfitError(f"{source} has no process/participants_data.json. Give the folder of a clone of {SOURCE}.")
    try:
        trials = [
            (person, int(trial["order"]) + 1, task, condition, trial["outlier"], trial["responses"])
            for condition, people in read_json(file, "Clone it again.").items()
            for person, played in people.items()
            for task, trial in played.items()
        ]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise PlanfitError(f"{file} does not have the layout of {SOURCE} ({error!r}). Clone it again.") from None
    berg_names = {task: _berg_name(source, task) for task in sorted({trial[2] for trial in trials})}
    problems = {
        name: TOWER.problem(name, *(BOARDS[board] for board in name.split("-"))) for name in berg_names.values()
    }
    positions = TaskSet.from_texts(TOWER.domain(), problems).positions
    clicks: dict[int, dict[int, tuple[str, int]]] = {}
    rows, ends = [], []
    for person, number, task, condition, outlier, responses in trials:
        here = positions.start(berg_names[task])
        for step, response in enumerate(responses, start=1):
            if here not in clicks:
                moves = positions.moves[here].items()
                clicks[here] = {TOWER.peg_of(action): (action, positions.after(option)) for action, option in moves}
            try:
                time_ms, peg = response
                action, here = clicks[here][_PEG[peg]]
            except KeyError, TypeError, ValueError:
                raise PlanfitError(
                    f"{file}, participant {person}, {task}, click {step}: {response} is no legal click. Clone it again."
                ) from None
            rows.append((person, number, berg_names[task], step, action, time_ms, condition, outlier, task))
        ends.append(here)
    columns = ["participant", "trial", "task", "step", "action", "time_ms", "condition", "outlier", "source_task"]
    logged = [(person, number, berg_names[task], *rest[:2]) for person, number, task, *rest in trials]
    return StudyFiles(
        TOWER.domain(),
        problems,
        pd.DataFrame(rows, columns=columns),
        pd.DataFrame(logged, columns=["participant", "trial", "task", "condition", "outlier"]).assign(
            outcome=np.where(positions.is_goal(np.array(ends, np.int64)), "solved", "")
        ),
        {"title": "Tower of London (Zhang, Lipovetzky and Kemp, 2023)", "source": SOURCE, "simulated": False}
        | {"source_rows": {ACTION: len(rows)}},
    )


def _berg_name(source: Path, task: str) -> str:
    file = source / "dataset" / "TOLdataset" / Path(task).name / "info.json"
    info = read_json(file, "Clone it again.")

    def board(key: str) -> PegBoard:
        return tuple(tuple(str(ball) for ball in peg if ball) for peg in info[key])

    try:
        return berg_name(board("init_pos"), board("goal_pos"))
    except (KeyError, TypeError, PlanfitError) as error:
        raise PlanfitError(f"{file} does not hold a task's init_pos and goal_pos ({error}). Clone it again.") from None
