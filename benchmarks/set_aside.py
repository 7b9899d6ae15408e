"""The quarter of a study's tasks that no model is designed on. Content decides it, so no one chose them."""

import planfit


def set_aside_tasks(study):
    families = sorted({study.tasks.family(name) for name in study.decisions.task_names})
    return [name for name in study.decisions.task_names if study.tasks.family(name) in families[3::4]]


def development_part(study):
    """The study without those tasks."""
    steps = study.steps[~study.steps["task"].isin(set_aside_tasks(study))]
    return planfit.Study(study.tasks, steps, study.logged_trials, study.settings)
