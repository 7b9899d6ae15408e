"""A tour that needs no data: a simulated cohort plays the 117 Berg tasks, and the models are compared on it."""

from planfit.evaluation.comparison import Comparison, compare
from planfit.models.replanner.model import Replanner
from planfit.models.rollout import Design
from planfit.puzzles.berg import TOWER, berg_tasks
from planfit.studies.study import Study
from planfit.studies.taskset import TaskSet


def demo_study(participants: int = 40, trials: int = 39, seed: int = 0) -> Study:
    """People simulated by a replanner with made-up parameters."""
    tasks = TaskSet.from_texts(TOWER.domain(), TOWER.problems(berg_tasks()))
    return Replanner.example(tasks).simulate(Design.random(tasks, participants, trials, seed), seed)


def run_demo(participants: int = 40, seed: int = 0) -> Comparison:
    return compare(demo_study(participants, seed=seed), steps=5, repeats=1, seed=seed)
