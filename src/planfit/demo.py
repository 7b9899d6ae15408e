"""A tour that needs no data: a simulated cohort plays the 117 Berg tasks, and the models are compared on it."""

import itertools
import os
import tempfile
from functools import partial
from pathlib import Path

from planfit.environments.pddl import TaskSet
from planfit.errors import PlanfitError
from planfit.evaluation.comparison import Comparison, compare
from planfit.models.design import Design
from planfit.models.replanner.model import Replanner
from planfit.models.theories.best_first import BestFirst
from planfit.models.theories.habits import Habits
from planfit.models.theories.subgoals import Subgoals
from planfit.progress import collecting_notes, note
from planfit.puzzles.berg import TOWER, berg_tasks
from planfit.report.page import Report
from planfit.running.parts import Spreading, Start, run_parts
from planfit.running.settings import running
from planfit.studies.study import Study

FOLDER = "planfit-demo"


def demo_study(participants: int = 40, trials: int = 39, seed: int = 0) -> Study:
    """People simulated by a replanner with made-up parameters.

    Args:
        participants: How many people to simulate.
        trials: How many of the Berg tasks each plays.
        seed: The seed of all randomness.

    Returns:
        A Tower of London study that is labelled as simulated.
    """
    tasks = TaskSet.from_texts(TOWER.domain(), TOWER.problems(berg_tasks()))
    study = Replanner.example(tasks).simulate(Design.random(tasks, participants, trials, seed), seed)
    study.settings["title"] = "the Tower of London, played by replanner"
    return study


def run_demo(participants: int = 40, seed: int = 0, *, explain: bool = False) -> Comparison:
    """Compare the usual models on the first five steps of `demo_study`, in one split.

    Args:
        participants: How many people to simulate.
        seed: The seed of all randomness.
        explain: As in `compare`.

    Returns:
        The held-out scores.
    """
    # A first run has kernels to compile: the replanner's to simulate, and the theories' on another core meanwhile.
    jobs = [partial(demo_study, participants, seed=seed), _try_the_theories]
    with running(resume=False):
        study, _ = run_parts(
            "Preparing", lambda _, job: job(), None, jobs, lambda: None, spreading=Spreading(Start.AT_ONCE)
        )
    return compare(study, steps=5, repeats=1, seed=seed, explain=explain)


def _try_the_theories() -> None:
    tasks = TaskSet.from_texts(TOWER.domain(), TOWER.problems(dict([min(berg_tasks().items())])))
    with collecting_notes():
        study = Habits().made_up(tasks).simulate(Design.random(tasks, 1, 1), max_steps=5)
        for theory in (Subgoals(quick=True), BestFirst(quick=True)):
            theory.fit(study)


def save_demo_report(report: Report, overwrite: bool = False) -> Path:
    """Save under the first free name in the current folder, or in a temporary folder if that cannot be written.

    Args:
        report: From `make_report`.
        overwrite: Use the first name even if it is taken.

    Returns:
        The path of the report's page.
    """
    names = itertools.chain([FOLDER], (f"{FOLDER}-{number}" for number in itertools.count(2)))
    try:
        return report.save(next(name for name in names if overwrite or not os.path.lexists(name)), overwrite)
    except PlanfitError as error:
        note(f"{str(error).removesuffix(' Choose another path.')} The report goes to a temporary folder instead.")
        return report.save(tempfile.mkdtemp(prefix=f"{FOLDER}-"))
