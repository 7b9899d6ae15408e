"""The folder of a designed set of tower tasks."""

from planfit.files import PathLike, staged, write_texts
from planfit.pddl.write import task_files
from planfit.puzzles.tower_sets import TowerTasks
from planfit.report.stimuli import stimulus_files
from planfit.studies.tables import write_table


def save_tower_tasks(design: TowerTasks, folder: PathLike, stimuli: bool = False, overwrite: bool = False) -> None:
    """Write `domain.pddl`, `problems/`, `structure.csv` and, if asked, `stimuli/`.

    Args:
        design: From `design_tower_tasks`.
        folder: The folder to write.
        stimuli: Also write what `save_stimuli` does.
        overwrite: Replace files that exist.
    """
    with staged(folder, overwrite, folder=True) as draft:
        write_texts(draft, task_files(design.tower.domain(), design.tower.problems(design.tasks)))
        write_table(design.structure, draft / "structure.csv")
        if stimuli:
            write_texts(draft / "stimuli", stimulus_files({design.tower: design.tasks}, design.limits))
