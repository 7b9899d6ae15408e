"""Random-effects model selection (Stephan and colleagues, 2009; Rigoux and colleagues, 2014).

Each person follows one theory, drawn from frequencies that have a flat Dirichlet prior. The posterior is the usual
variational one, a Dirichlet with the counts

    alpha_k = 1 + the sum over people of g_nk,    g_nk proportional to exp(evidence_nk + digamma(alpha_k))

where a person's evidence for a theory is their total held-out log-likelihood under it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import special

from planfit.arrays import Array
from planfit.evaluation.scores import Scores
from planfit.files import records
from planfit.models.mazes.individual import PerPerson, PooledMazeModel
from planfit.models.theory import Theory
from planfit.studies.decisions import Decisions

_MOST_ROUNDS = 10_000
_QUANTILES = 4_000


class Mixture(NamedTuple):
    counts: Array
    """Of the Dirichlet posterior over the theories' frequencies."""
    membership: Array
    """By person and theory."""
    omnibus_risk: float


@dataclass(frozen=True, eq=False)
class Selection:
    """Which theory suits each person, and how common each is."""

    theories: pd.DataFrame
    """Commonest first: for how many `participants` each is likeliest, its `frequency` in the population with a 95%
    credible interval, and the probability that it is the commonest (`exceedance`, `protected_exceedance`).
    """
    participants: pd.DataFrame
    """Each person's `likeliest` theory, which is empty at a tie, and the probability of each as `p_NAME`."""
    omnibus_risk: float
    """The probability that all theories are equally common."""

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"theory_frequencies": self.theories, "theory_by_participant": self.participants}

    def summary(self) -> dict[str, Any]:
        tables = {"theories": records(self.theories), "participants": records(self.participants)}
        return tables | {"omnibus_risk": self.omnibus_risk}


def select_theories(
    decisions: Decisions, held_out: Array, scores: Mapping[str, Scores], models: Mapping[str, Any]
) -> Selection | None:
    """Among the theories, those of mazes included, if there are several: a model that blends them would win everyone.

    Otherwise among all the models. A decision that several splits hold out counts once, with its mean score.
    """
    names = [name for name in scores if isinstance(models[name], Theory | PerPerson)]
    if sum(isinstance(models[name], PerPerson) for name in names) > 1:  # pooling, not the theory, would set these apart
        names = [name for name in names if not isinstance(models[name], PooledMazeModel)]
    if len(names := names if len(names) > 1 else list(scores)) < 2:
        return None
    people, person = np.unique(decisions.participant[held_out], return_inverse=True)
    times = np.bincount(held_out)[held_out]
    evidence = {name: np.bincount(person, scores[name].log_likelihood / times) for name in names}
    return select(pd.DataFrame(evidence, index=[decisions.participant_names[number] for number in people]))


def select(evidence: pd.DataFrame) -> Selection:
    """From log evidence, with a row for each participant and a column for each theory."""
    names = np.array(evidence.columns, object)
    counts, membership, risk = fit_mixture(evidence.to_numpy())
    is_best = membership >= membership.max(axis=1, keepdims=True) - 1e-9
    is_best &= is_best.sum(axis=1, keepdims=True) == 1
    exceeds = exceedance(counts)
    low, high = (special.betaincinv(counts, counts.sum() - counts, tail) for tail in (0.025, 0.975))
    theories = pd.DataFrame(
        {
            "name": names,
            "participants": is_best.sum(axis=0),
            "frequency": counts / counts.sum(),
            "frequency_low": low,
            "frequency_high": high,
            "exceedance": exceeds,
            "protected_exceedance": (1 - risk) * exceeds + risk / len(names),
        }
    ).sort_values("frequency", ascending=False, kind="stable", ignore_index=True)
    likeliest = np.where(is_best.any(axis=1), names[is_best.argmax(axis=1)], "")
    people = pd.DataFrame({"participant": evidence.index, "likeliest": likeliest})
    return Selection(theories, people.assign(**{f"p_{name}": membership[:, k] for k, name in enumerate(names)}), risk)


def fit_mixture(evidence: Array) -> Mixture:
    # A model that ruled out what someone did is as good as excluded for them, and the arithmetic stays finite.
    evidence = np.maximum(evidence, -1e12)
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    people, width = evidence.shape
    counts = np.ones(width)
    for _ in range(_MOST_ROUNDS):
        membership = special.softmax(evidence + special.digamma(counts), axis=1)
        before, counts = counts, 1 + membership.sum(axis=0)
        if abs(counts - before).max() < 1e-9:
            break
    log_prior = special.gammaln(counts).sum() - special.gammaln(people + width) + special.gammaln(width)
    free_energy = (membership * evidence + special.entr(membership)).sum() + log_prior
    if_equally_common = (special.logsumexp(evidence, axis=1) - np.log(width)).sum()
    return Mixture(counts, membership, float(special.expit(if_equally_common - free_energy)))


def exceedance(counts: Array) -> Array:
    """The probability that each part of a Dirichlet is the largest: that its gamma variable exceeds the others."""
    draws = special.gammaincinv(counts[:, None], (np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    found = [special.gammainc(np.delete(counts, k)[:, None], own).prod(axis=0).mean() for k, own in enumerate(draws)]
    return np.array(found) / sum(found)
