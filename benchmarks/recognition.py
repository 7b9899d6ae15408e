"""The figures on goals in docs/results.md. Each command takes the folder of a study.

python benchmarks/recognition.py develop STUDY     without the set-aside people; a third of the others are held out
python benchmarks/recognition.py set-aside STUDY   fitted to three quarters of the people, and scored on the rest
python benchmarks/recognition.py new-tasks STUDY   the same, but each half of the tasks is scored by a fit to the other
python benchmarks/recognition.py live STUDY        the time of a live update over 20 goals
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import planfit
from planfit.recognition.candidates import find_candidates
from planfit.recognition.comparison import held_out_outcomes, scores_by_name
from planfit.studies.results import labelled

SHOWN = ["name", "step", "trials", "chance_accuracy", "accuracy", "accuracy_low", "accuracy_high"]
SHOWN += ["nats", "nats_low", "nats_high", "calibration_error"]


def quarters(study):
    """For each decision, its person's seeded quarter. Quarter 0 is set aside: nothing was designed on it."""
    decisions = study.decisions
    return (np.random.default_rng(0).permutation(len(decisions.participant_names)) % 4)[
        decisions.participant_rank[decisions.participant]
    ]


def scored(study, splits, arguments):
    models = {name: planfit.make_model(name, quick=True) for name in arguments.models.split(",")}
    candidates = find_candidates(study, None, planfit.Budget())
    sizes = [len(candidates.by_task[task]) for task in study.trials["task"]]
    print(f"{np.mean(sizes):.1f} candidates a trial, from {min(sizes)} to {max(sizes)}")
    outcomes = [
        held_out_outcomes(study, models, train, test, candidates, arguments.steps, arguments.exact)
        for train, test in splits
    ]
    scores = scores_by_name(pd.concat(outcomes))
    print(scores[SHOWN].round(3).to_string(index=False))
    if arguments.out:
        planfit.save_recognition_scores(labelled(scores, study.simulated), arguments.out, overwrite=True)


def develop(study, arguments):
    scored(study, [(quarters(study) > 1, quarters(study) == 1)], arguments)


def set_aside(study, arguments):
    scored(study, [(quarters(study) > 0, quarters(study) == 0)], arguments)


def new_tasks(study, arguments):
    decisions, aside = study.decisions, quarters(study) == 0
    half = (np.random.default_rng(0).permutation(len(decisions.task_names)) % 2)[decisions.task_rank[decisions.task]]
    scored(study, [(~aside & (half != number), aside & (half == number)) for number in range(2)], arguments)


def live(study, arguments):
    """An update is one `act` and one `predict` during the pause that follows."""
    model = planfit.make_model("replanner", quick=True).fit(study, study.decisions.participant < 10)
    candidates, recogniser = find_candidates(study, None, planfit.Budget()), planfit.LiveRecogniser(model)
    goals = next(goals for goals in candidates.by_task.values() if len(goals) >= 20)[:20]
    steps = study.steps[study.steps["task"].isin([goal.task for goal in goals])]
    times = []
    for (participant, _), trial in list(steps.groupby(["participant", "trial"]))[-60:]:
        recogniser.start(participant, [Path(arguments.study, "problems", f"{goal.task}.pddl") for goal in goals])
        for step in trial.itertuples():
            began = time.process_time()
            recogniser.act(step.action, step.time_ms)
            recogniser.predict(waiting_ms=500)
            times.append(1000 * (time.process_time() - began))
    median, slow = np.percentile(times, [50, 99])
    print(f"{len(times):,} updates over 20 goals: median {median:.2f} ms of CPU time, 99th percentile {slow:.2f} ms")


if __name__ == "__main__":
    commands = {"develop": develop, "set-aside": set_aside, "new-tasks": new_tasks, "live": live}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("study")
    parser.add_argument("--models", default="replanner,boltzmann")
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--exact", action="store_true")
    parser.add_argument("--out", help="Also write the scores and their plot to this folder.")
    arguments = parser.parse_args()
    commands[arguments.command](planfit.load_study(arguments.study, all_problems=True), arguments)
