"""The held-out figures of docs/results.md that take more than one command.

python benchmarks/accuracy.py STUDY [set-aside] [ablation] [reliability] [realism]

STUDY is the imported zhang2023 data.
"""

import sys

import numpy as np
import pandas as pd

import planfit
from planfit.evaluation.scores import calibration_error, score
from planfit.evaluation.splits import make_splits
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
            for name, parts in found.items():
                parts.append(score(planfit.make_model(name, steps=STEPS).fit(study, train), study, test))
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


def reliability(study):
    """Profiles from odd and from even trials: their correlation r, and Spearman and Brown's 2r / (1 + r)."""
    rows = []
    for name in ("replanner", "proact"):
        halves = [planfit.Study(study.tasks, study.steps[study.steps["trial"] % 2 == parity]) for parity in (0, 1)]
        models = [planfit.make_model(name, steps=STEPS).fit(half) for half in halves]
        tables = [model.tables(half) for model, half in zip(models, halves, strict=True)]
        for table in ("user_profiles", "task_profiles"):
            for column in models[0].profile_columns:
                odd, even = (
                    half[table][column] if column == "depth" else np.log(half[table][column]) for half in tables
                )
                r = odd.corr(even)
                rows.append((name, table, column, (odd.notna() & even.notna()).sum(), r, 2 * r / (1 + r)))
    return pd.DataFrame(rows, columns=["model", "table", "profile", "identified", "r", "spearman_brown"])


def realism(study):
    """Solution lengths and pauses of the real people, and of a fitted replanner that plays their trials."""
    shortest = {name: len(study.tasks.oracle.plan(name, "builtin")) for name in study.tasks.problems}
    simulated = planfit.Replanner().fit(study).simulate(study)

    def measures(played):
        trials, first = played.trials, played.steps["step"] == 1
        found = {"mean steps": trials["steps"].mean(), "solved": trials["solved"].mean()}
        found["solved in fewest steps"] = (trials["steps"] == trials["task"].map(shortest)).mean()
        series = {"steps": trials["steps"], "first pause": played.steps["time_ms"][first]}
        series["later pauses"] = played.steps["time_ms"][~first]
        return found | {
            f"{name}, {q}%": values.quantile(q / 100) for name, values in series.items() for q in (10, 50, 90)
        }

    for key in ("task", "participant"):
        real, made = (played.trials.groupby(key)["steps"].mean() for played in (study, simulated))
        print(f"Correlation of mean steps by {key}: {real.corr(made):.2f}")
    return pd.DataFrame({"real": measures(study), "simulated": measures(simulated)}).reset_index(names="measure")


if __name__ == "__main__":
    sections = {"set-aside": set_aside, "ablation": ablation, "reliability": reliability, "realism": realism}
    loaded = planfit.load_study(sys.argv[1])
    for section in sys.argv[2:] or sections:
        print(f"\n{section}: {sections[section].__doc__}")
        print(sections[section](loaded).round(4).to_string(index=False))
