"""Draws from a pooled model's posterior, for ArviZ."""

from typing import Any

import numpy as np
lazy import xarray

from planfit.errors import PlanfitError
from planfit.models.ability import corrections
from planfit.models.pooled import PooledModel
from planfit.studies.study import Study

_CHAINS = 4


def draws(model: Any, study: Study, count: int = 1000, seed: int = 0) -> Any:
    """Independent draws of people's parameters, from the normal approximation to their posterior.

    A person's parameters are drawn together, and apart from other people's. So the draws serve for questions about
    people, but understate the uncertainty of a mean over many: use `contrast` and `correlate` for that.

    Args:
        model: A pooled model that was fitted to the study.
        study: The data.
        count: Draws in each of four chains.
        seed: Of the draws.

    Returns:
        An `xarray.DataTree`, as ArviZ reads it. Its group `posterior` has a variable for each column of `user_profiles`
        that has an interval, with the dimensions (chain, draw, participant).
    """
    if not isinstance(model, PooledModel):
        raise PlanfitError(
            "Only a pooled model has a posterior. Use replanner, navigator, a theory, or a -pooled form."
        )
    decisions = model.recognised(study)
    people = model.run(model.likelihood(decisions)).people.of(decisions.person_keys)
    rng = np.random.default_rng(seed)
    standard = rng.standard_normal((_CHAINS, count, *people.means.shape))
    errors = np.einsum("pij,cdpj->cdpi", np.linalg.cholesky(people.covariances), standard)
    variances = people.centred_variances if model.has_relative_profiles else people.total_variances
    widened = errors * np.sqrt(variances / np.einsum("pii->pi", people.covariances))
    effects = people.means - model.has_relative_profiles * people.means.mean(axis=0) + widened
    values = {
        name: scale.value(effects[..., model.effect_names.index(name)])
        for name, scale in model.scales(decisions).items()
    }
    if ability := model.ability(decisions):
        correction = corrections(model, ability, decisions, people) * (1 + rng.standard_normal(errors.shape[:-1]))
        values["ability"] = ability.at((people.means + errors) @ ability.direction, correction)
    posterior = xarray.Dataset(
        {name: (("chain", "draw", "participant"), own) for name, own in values.items()},
        {"chain": range(_CHAINS), "draw": range(count), "participant": decisions.participant_names},
        {"inference_library": "planfit", "simulated": int(study.simulated), "sample_dims": ["chain", "draw"]},
    )
    return xarray.DataTree.from_dict({"posterior": posterior})
