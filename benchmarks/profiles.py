"""Can the replanner's profiles and contrasts be trusted? Each check is on real people.

    python benchmarks/profiles.py STUDY times|contrasts|ability [--seed N]

times      held-out log-likelihood with exact times, with times in whole seconds, and without times
contrasts  100 random splits of people into two groups, and a planted doubling of pauses
ability    how well `ability` from 12 random trials predicts the share of optimal solutions in a person's other trials
"""

import argparse
import logging

import numpy as np
import pandas as pd
from scipy import stats

import planfit
from planfit.evaluation.scores import score
from planfit.evaluation.splits import make_splits
from planfit.inference.covariates import Term
from planfit.models.contrasts import Contrasts


def times(study, rng):
    splits, time_ms = make_splits(study.decisions, "trials", seed=int(rng.integers(100)))[:2], study.steps["time_ms"]
    for label, pauses in {"exact": time_ms, "whole seconds": (time_ms / 1000).round() * 1000, "none": np.nan}.items():
        changed = study.with_steps(study.steps.assign(time_ms=pauses))
        scores = [score(planfit.Replanner(quick=True).fit(changed, train), changed, test) for train, test in splits]
        print(f"{label}: {np.concatenate([own.log_likelihood for own in scores]).mean():.4f}", flush=True)


def of_people(study, names):
    return study.with_steps(study.steps[study.steps["participant"].isin(names)])


def contrasts(study, rng):
    everyone = study.decisions.participant_names
    for size in (size for size in (13, 30) if 2 * size <= len(everyone)):
        sample = of_people(study, rng.choice(everyone, 2 * size, replace=False))
        model, decisions = planfit.Replanner().fit(sample), sample.decisions
        found = Contrasts(model, likelihood := model.likelihood(decisions), model.run(likelihood))
        term = Term("group", "group", 0.5, 0.5)
        groups = [1.0 * (rng.permutation(2 * size) % 2)[decisions.participant] for _ in range(100)]
        rows = pd.concat([found.contrasts([term], {"group": group}) for group in groups])
        is_ratio = rows["unit"].str.endswith("ratio")
        rows["estimate"] = np.where(is_ratio, np.log(rows["estimate"].abs()), rows["estimate"])
        rows = rows.assign(error=rows["estimate"] / rows["t"], rejects=rows["p"] < 0.05).dropna().groupby("parameter")
        table = pd.DataFrame({"error over spread": rows["error"].mean() / rows["estimate"].std()})
        print(f"Groups of {size}\n{table.assign(rejected=rows['rejects'].mean()).T.round(2).to_string()}", flush=True)
        if size == 13:
            planted(sample, groups[0])


def planted(study, slow):
    steps = study.steps.assign(slow=slow, time_ms=study.steps["time_ms"] * (1 + slow))
    doubled = planfit.Study(study.tasks, steps, study.logged_trials, {"covariates": ["slow"]})
    effect = planfit.Replanner().fit(doubled).tables(doubled)["covariates"].set_index("acts_on").loc["pause"]
    means = np.log(steps["time_ms"].clip(lower=10)).groupby([steps["slow"], steps["participant"]]).mean()
    welch = np.hypot(stats.sem(means[0.0]), stats.sem(means[1.0]))
    print(
        f"Doubled pauses (0.69): {effect['estimate']:.2f} with the error {effect['standard_error']:.3f}; Welch has "
        f"{means[1.0].mean() - means[0.0].mean():.2f} with {welch:.3f}",
        flush=True,
    )


def ability(study, rng):
    trials = planfit.score_study(study).trials
    used = trials.sample(frac=1, random_state=rng).groupby("participant").cumcount().sort_index() < 12
    keys = pd.MultiIndex.from_frame(study.steps[["participant", "trial"]])
    short = study.with_steps(
        study.steps[keys.isin(pd.MultiIndex.from_frame(trials.loc[used, ["participant", "trial"]]))]
    )
    shares = trials["solved_optimally"].astype(float).groupby([used, trials["participant"]]).mean()
    profiles = planfit.Replanner().fit(short).user_profiles(short).set_index("participant")
    measures = profiles[["ability", "depth"]].assign(counting=shares[True])
    print(measures.corrwith(shares[False]).round(3).to_dict(), flush=True)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (times, contrasts, ability)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study")
    parser.add_argument("check", choices=checks)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    checks[options.check](planfit.load_study(options.study), np.random.default_rng(options.seed))
