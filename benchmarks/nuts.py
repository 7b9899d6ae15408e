"""planfit's estimator beside NumPyro's NUTS on the same model, and its finite differences beside JAX's gradients.

    python benchmarks/nuts.py STUDY [--people N] [--trials N]

Needs the extra `benchmarks`. Times are CPU seconds, without imports and searches.
"""

import argparse
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from numpyro import distributions

import planfit
from planfit.inference.posterior import TYPICAL_SPREAD
from planfit.inference.spreads import SPREAD_PRIOR_COUNT
from planfit.models.theory import LAPSE

numpyro.enable_x64()


class Stubborn(planfit.Theory):
    parameters = {"care": planfit.Positive(1.0), "undo": planfit.Real(0.0)}  # noqa: RUF012

    def utility(self, decisions, care, undo):
        return care * decisions.optimal()[0] + undo * decisions.is_undo


def log_likelihood_in_jax(decisions):
    optimal, is_undo, count = decisions.optimal()[0], decisions.is_undo, len(decisions)
    owner, person = decisions.owner, decisions.participant[decisions.owner]

    def log_likelihood(people, lapse):
        weights = jnp.exp(jnp.exp(people[person, 0]) * optimal + people[person, 1] * is_undo)
        meant = weights[decisions.chosen] / jax.ops.segment_sum(weights, owner, count, indices_are_sorted=True)
        return jnp.log((1 - lapse) * meant + lapse / decisions.option_count).sum()

    return log_likelihood


def sample(decisions):
    log_likelihood, count = log_likelihood_in_jax(decisions), len(decisions.participant_names)

    def model():
        mean = numpyro.sample(
            "mean", distributions.Normal(0, np.array([planfit.Positive.prior_sd, planfit.Real.prior_sd]))
        )
        lapse = numpyro.sample("lapse", distributions.Normal(LAPSE.free(LAPSE.typical), LAPSE.prior_sd))
        scale = np.eye(2) / (SPREAD_PRIOR_COUNT * TYPICAL_SPREAD**2)
        precision = numpyro.sample("precision", distributions.Wishart(SPREAD_PRIOR_COUNT, scale))
        standard = numpyro.sample("standard", distributions.Normal(0, 1).expand((count, 2)))
        people = numpyro.deterministic("people", mean + standard @ jnp.linalg.cholesky(jnp.linalg.inv(precision)).T)
        numpyro.factor("choices", log_likelihood(people, jax.nn.sigmoid(lapse)))

    chains = numpyro.infer.MCMC(numpyro.infer.NUTS(model), num_warmup=1000, num_samples=2000, progress_bar=False)
    chains.run(jax.random.key(0))
    return {name: np.asarray(draws) for name, draws in chains.get_samples().items()}


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def agreement(label, table, draws):
    """On the free scale: the gap between the means in NUTS's standard deviations, and the ratio of the widths."""
    low, high = np.percentile(draws, [5, 95], axis=0)
    gap, ratio = np.abs(table[0] - draws.mean(axis=0)) / draws.std(axis=0), (table[2] - table[1]) / (high - low)
    return label, np.mean(gap), np.max(gap), np.median(ratio), np.min(ratio), np.max(ratio)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study")
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--trials", type=int, default=10)
    options = parser.parse_args()
    whole = planfit.load_study(options.study)
    played = whole.steps.groupby("participant")["trial"].rank(method="dense")
    study = planfit.Study(
        whole.tasks, whole.steps[(whole.replayed.participant < options.people) & (played <= options.trials)]
    )
    Stubborn().fit(study)
    model, ours = timed(Stubborn().fit, planfit.Study(study.tasks, study.steps))
    draws, theirs = timed(sample, study.decisions)
    tables, rows = model.tables(study), []
    for number, (name, parameter) in enumerate(Stubborn.parameters.items()):
        people = parameter.free(tables["user_profiles"][[name, f"{name}_low", f"{name}_high"]].to_numpy().T)
        known = ~np.isnan(people[0])
        population = parameter.free(tables["population"].loc[number, ["median", "low", "high"]].to_numpy(float))
        rows.append(agreement(f"{name}, mean", population, draws["mean"][:, number]))
        if known.any():
            rows.append(agreement(f"{name}, {known.sum()} people", people[:, known], draws["people"][:, known, number]))
    rows.append(agreement("lapse", LAPSE.free(tables["population"].iloc[-1, 1:4].to_numpy(float)), draws["lapse"]))
    columns = ["", "mean gap, SDs", "largest", "width over NUTS's", "least", "most"]
    print(pd.DataFrame(rows, columns=columns).to_string(index=False, float_format="{:.2f}".format))
    print(f"{len(study.decisions):,} decisions: planfit {ours:.2f} s, NUTS {theirs:.1f} s, {theirs / ours:.0f} times")

    likelihood, at = model.likelihood(whole.decisions), model.posterior.values(whole.decisions)
    gradient = jax.jit(jax.grad(log_likelihood_in_jax(whole.decisions)))
    point = np.zeros((len(whole.decisions.participant_names), 2))
    first, again = (timed(lambda: gradient(point, 0.02).block_until_ready())[1] for _ in range(2))
    likelihood.evaluate(at)
    print(
        f"One gradient of all {len(whole.decisions):,} decisions: planfit {timed(likelihood.evaluate, at)[1]:.3f} s, "
        f"JAX {again:.3f} s after {first:.2f} s to compile. The small fit took {model.posterior.evaluations} gradients."
    )


if __name__ == "__main__":
    main()
