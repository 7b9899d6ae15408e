"""The held-out figures of docs/results.md that take more than one command.

python benchmarks/accuracy.py STUDY [set-aside] [ablation]

STUDY is the imported zhang2023 data.
"""

import sys

import numpy as np
import pandas as pd

import planfit
from planfit.evaluation.scores import calibration_error, score
from planfit.evaluation.splits import make_splits
from planfit.models.registry import named_models
from planfit.models.replanner.structure import PARTS

STEPS = 5


def set_aside(study):
    """Forty people whose data played no part in designing the models."""
    people = np.random.default_rng(2027).choice(sorted(study.decisions.participant_names), 40, replace=False)
    aside = study.steps["participant"].isin(people).to_numpy()
    scored = aside & study.decisions.within(STEPS)
    folds = make_splits(study.decisions, "trials", folds=5)
    designs = {
        "as strangers": [(~aside, scored)],
        "with 80% of their trials in training": [(train, test & scored) for train, test in folds],
    }
    rows = []
    for design, splits in designs.items():
        found = {name: [] for name in ("ensemble", "replanner", "optimal-no-undo", "proact")}
        for train, test in splits:
            for name, model in named_models(list(found), {"steps": STEPS}).items():
                found[name].append(score(model.fit(study, train), study, test))
        for name, parts in found.items():
            scores = type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))
            rows.append((design, name, scores.accuracy.mean(), scores.log_likelihood.mean(), calibration_error(scores)))
    return pd.DataFrame(rows, columns=["people", "model", "accuracy", "log_likelihood", "calibration_error"])


def ablation(study):
    """The replanner without each of its parts, and with the times shuffled within step number, on the same splits."""
    models = {"whole": planfit.Replanner()} | {f"without {part}": planfit.Replanner(without=(part,)) for part in PARTS}
    comparison = planfit.compare(study, models, steps=STEPS, repeats=10)
    rng = np.random.default_rng(0)
    times = study.steps.groupby("step")["time_ms"].transform(rng.permutation)
    shuffled = planfit.Study(study.tasks, study.steps.assign(time_ms=times))
    comparison.scores["times shuffled"] = planfit.compare(shuffled, ["replanner"], steps=STEPS, repeats=10).scores[
        "replanner"
    ]
    print(comparison.models[["name", "accuracy", "log_likelihood"]].round(4).to_string(index=False))
    return comparison.differences.query("model == 'whole' or against == 'whole'")


if __name__ == "__main__":
    sections = {"set-aside": set_aside, "ablation": ablation}
    loaded = planfit.load_study(sys.argv[1])
    for section in sys.argv[2:] or sections:
        print(f"\n{section}: {sections[section].__doc__}")
        print(sections[section](loaded).round(4).to_string(index=False))
