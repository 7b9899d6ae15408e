"""The figures on theories in docs/results.md. Each command takes the folders of studies.

python benchmarks/theories.py folds STUDY...       five folds of whole tasks, without the set-aside quarter
python benchmarks/theories.py set-aside STUDY...   fitted to those tasks, and scored on the quarter
python benchmarks/theories.py wording STUDY...     held-out scores with the puzzle written in two ways
python benchmarks/theories.py recovery STUDY...    which theory wins simulated studies of the same design
"""

import argparse

import numpy as np
import pandas as pd
from rewordings import reworded
from set_aside import development_part, set_aside_tasks

import planfit
from planfit.evaluation.scores import score
from planfit.models.registry import listed_models


def explained(log_likelihood, option_counts):
    """McFadden's R²."""
    return 1 + log_likelihood / np.log(option_counts).mean()


def folds(study, arguments):
    study = development_part(study)
    comparison = planfit.compare(study, arguments.models, split="tasks", workers=arguments.workers)
    table = comparison.models[["name", "accuracy", "log_likelihood"]]
    table = table.assign(explains=explained(table["log_likelihood"], study.decisions.option_count))
    if comparison.selection:
        table = table.merge(comparison.selection.theories[["name", "participants", "protected_exceedance"]], "left")
    return table


def held_out_scores(study, names, test):
    return pd.Series(
        {name: score(planfit.make_model(name).fit(study, ~test), study, test).log_likelihood.mean() for name in names}
    )


def set_aside(study, arguments):
    test = study.choices["task"].isin(set_aside_tasks(study)).to_numpy()
    scores = held_out_scores(study, listed_models(arguments.models, study.tasks)[0], test)
    return pd.DataFrame({"log_likelihood": scores, "explains": explained(scores, study.decisions.option_count[test])})


def wording(study, arguments):
    """A third of the development tasks are held out by name, as folds follow the content, which the wording changes."""
    study = development_part(study)
    test = study.choices["task"].isin(sorted(study.decisions.task_names)[::3]).to_numpy()
    names = listed_models(arguments.models, study.tasks)[0]
    first, second = (held_out_scores(each, names, test) for each in (study, reworded(study)))
    return pd.DataFrame({"as given": first, "reworded": second, "difference": second - first})


def recovery(study, arguments):
    """Trials are cut at the real mean length, lest simulated people give more data than real ones."""
    settings = {"repeats": arguments.repeats, "seed": arguments.seed, "workers": arguments.workers}
    steps = round(study.decisions.trial_length.mean())
    return planfit.recover(study, arguments.models, max_steps=steps, **settings).confusion


if __name__ == "__main__":
    commands = {"folds": folds, "set-aside": set_aside, "wording": wording, "recovery": recovery}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("studies", nargs="+")
    parser.add_argument("--models", default="theories")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    for folder in arguments.studies:
        table = commands[arguments.command](planfit.load_study(folder), arguments)
        print(f"{folder}\n{table.round(4).to_string()}\n", flush=True)
