"""A theory of how people choose, of which the researcher writes only the forward function."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from planfit.arrays import Array, softmax, spread
from planfit.errors import PlanfitError
from planfit.frozen import Frozen, Stored
from planfit.inference.choices import Forward, ForwardLikelihood
from planfit.inference.covariates import Term, term_values
from planfit.inference.likelihood import Likelihood, Prior, Values
from planfit.inference.parameters import Real, Share
from planfit.inference.posterior import Effects
from planfit.inference.tables import Z_90, Scale, profile_table
from planfit.models.base import Tables
from planfit.models.pooled import Pooled, PooledModel, starting_sample
from planfit.studies.decisions import Decisions
from planfit.studies.study import Study

LAPSE = Share(0.02, "the chance of acting at random", shared=True)

_SLOPE_OF_AN_INDICATOR = 0.4
"""About how much a weight on a 0-or-1 feature moves an option's log probability. Such a weight has the unit 1."""
_RESERVED = ("self", "decisions", "participant", "trials")


@dataclass(frozen=True, eq=False)
class TheorySetup[Chosen](Frozen):
    parameters: tuple[str, ...]
    """Each one's name and kind, by which a saved fit checks that it is given the same theory."""
    centres: Stored
    units: Stored
    """A parameter's free value is its centre plus its unit times what is estimated."""
    chosen: Chosen
    """Whatever else the theory chose from the training data."""


@dataclass(kw_only=True, eq=False)
class Theory[Chosen = None](PooledModel[TheorySetup[Chosen]]):
    """Subclass this with `parameters` and `utility`. planfit adds a softmax, a lapse and partial pooling.

    Example::

        class Stubborn(planfit.Theory):
            parameters = {"care": planfit.Positive(1.0), "undo": planfit.Real(0.0)}

            def utility(self, decisions, care, undo):
                return care * decisions.optimal()[0] + undo * decisions.is_undo

    All people share the lapse, unless you declare a `Share` named `lapse`. `utility` does not get it.
    """

    learned_type: ClassVar[Any] = Pooled[TheorySetup[None]]
    has_relative_profiles: ClassVar[bool] = False

    def utility(self, decisions: Decisions, *_: Any, **values: Any) -> Array:
        """How much each option appeals.

        Args:
            decisions: Whole trials, or their beginnings. An option's utility may depend on the earlier decisions of its
                trial and on its own pause, but not on `choice` at its own decision or anything later.
            values: For each parameter an array with the shape (options,): the acting person's value at each option.

        Returns:
            An array with the shape (options,). An option with -inf is taken only by a lapse.
        """
        raise PlanfitError(f"{self.title} has no utility(self, decisions, ...). Define one.")

    def choice_probabilities(self, decisions: Decisions, **values: Any) -> Array:
        """Each option's probability before the lapse. Override this instead of `utility` where no softmax fits."""
        return softmax(self._checked_utility(decisions, values), decisions.starts)

    def _checked_utility(self, decisions: Decisions, values: Mapping[str, Array]) -> Array:
        utility = np.asarray(self.utility(decisions, **_copies(values)), float)
        if utility.shape != decisions.option.shape:
            raise PlanfitError(
                f"{self.title}.utility gave the shape {utility.shape} for {len(decisions.option):,} options. Give a "
                "number for each; `values[decisions.owner]` repeats a decision's value for its options."
            )
        return utility.clip(-1e100, 1e100)

    @property
    def all_parameters(self) -> Mapping[str, Real]:
        """With the lapse last."""
        own = {name: parameter for name, parameter in self.parameters.items() if name != "lapse"}
        return own | {"lapse": self.parameters.get("lapse", LAPSE)}

    @property
    def chosen(self) -> Chosen:
        return self.learned.setup.chosen

    @property
    def explains(self) -> bool:
        return True

    def signature(self) -> tuple[str, ...]:
        return tuple(f"{name}: {type(parameter).__name__}" for name, parameter in self.all_parameters.items())

    def _choose(self, decisions: Decisions, train: Array) -> Any:
        """Anything besides parameters that the theory takes from the training data. It becomes `chosen`."""
        return None

    def _set_up(self, decisions: Decisions, train: Array, terms: Sequence[Term]) -> TheorySetup[Chosen]:
        self._check_declarations()
        parameters = list(self.all_parameters.values())
        centres = np.array([parameter.free(parameter.typical) for parameter in parameters])
        setup = TheorySetup(self.signature(), centres, np.ones(len(centres)), self._choose(decisions, train))
        at_start = self._with(learned=Pooled[Any](setup, (), None))  # type: ignore[arg-type]
        at_start._check_probabilities(decisions)
        slopes = at_start._typical_slopes(decisions, train)
        # A weight's size depends on its feature's, so priors are put on a scale that the feature sets.
        scales = [type(parameter) is Real and slope > 0 for parameter, slope in zip(parameters, slopes, strict=True)]
        units = np.where(scales, _SLOPE_OF_AN_INDICATOR / np.maximum(slopes, 1e-300), 1.0)
        return TheorySetup(setup.parameters, centres, np.where((units > 1 / 3) & (units < 3), 1, units), setup.chosen)

    def _check_declarations(self) -> None:
        for name, parameter in self.all_parameters.items():
            if not isinstance(parameter, Share if name == "lapse" else Real):
                kinds = "planfit.Share" if name == "lapse" else "planfit.Real, Positive or Share"
                raise PlanfitError(f"{self.title}: the parameter '{name}' is {parameter!r}. Make it a {kinds}.")
            if name in _RESERVED:
                raise PlanfitError(f"{self.title}: a parameter cannot be called '{name}'. Rename it.")
        names = list(self.all_parameters)[:-1]
        try:
            inspect.signature(self.utility).bind(None, **dict.fromkeys(names))
        except TypeError as error:
            wanted = ", ".join(["self", "decisions", *names])
            raise PlanfitError(f"{self.title}: {error}. Write utility({wanted}).") from None

    def _check_probabilities(self, decisions: Decisions) -> None:
        *own, _ = self.all_parameters.items()
        typical = {name: np.full(len(decisions.option), float(parameter.typical)) for name, parameter in own}
        with np.errstate(over="ignore", invalid="ignore"):
            totals = spread(np.add, np.maximum(self.choice_probabilities(decisions, **typical), 0), decisions.starts)
        if len(bad := np.flatnonzero(~np.isclose(totals, 1, atol=1e-4))):
            row = decisions.owner[bad[0]]
            raise PlanfitError(
                f"{self.title} gives no probabilities at step {decisions.step[row] + 1} of participant "
                f"{decisions.participant_names[decisions.participant[row]]}, trial "
                f"{decisions.trial_number[decisions.trial[row]]}. Look for NaN, as from a missing pause, or from 0 "
                "times the infinite distance of a dead end."
            )

    def _typical_slopes(self, decisions: Decisions, train: Array) -> Array:
        """The root mean square slope of log probabilities in each parameter, over the decisions that it touches."""
        (sample, rows), width = starting_sample(decisions), len(self.all_parameters)
        likelihood = self._likelihood(sample)
        likelihood.observed = train[rows]
        at = Values(np.zeros(width), np.zeros((len(sample.trial_length), width)), np.zeros(0))
        squares = likelihood.information_by_decision(at)
        touched = squares > 1e-14  # the rest is rounding error
        return np.sqrt(squares.sum(axis=0, where=touched) / np.maximum(touched.sum(axis=0), 1))

    @property
    def _varies(self) -> Array:
        return np.array([not parameter.shared for parameter in self.all_parameters.values()])

    def _prior(self, setup: TheorySetup[Chosen], terms: Sequence[Term]) -> Prior:
        varies = self._varies
        sd = np.array([parameter.prior_sd for parameter in self.all_parameters.values()])
        sd = np.concatenate((sd, np.tile(sd[varies], len(terms))))
        return Prior(np.zeros(len(sd)), sd, np.arange(len(varies)), (varies, np.zeros_like(varies)))

    def _value(self, number: int, estimated: Array) -> Array:
        setup, parameter = self.learned.setup, list(self.all_parameters.values())[number]
        return parameter.value(setup.centres[number] + setup.units[number] * estimated)

    def _likelihood(self, decisions: Decisions) -> ForwardLikelihood:
        terms = term_values(self.learned.terms, decisions)
        return ForwardLikelihood(decisions, self._forward, self._value, terms, self._varies)

    def _forward(self, decisions: Decisions) -> Forward:
        *names, _ = self.all_parameters

        @np.errstate(over="ignore", invalid="ignore")  # the search backs away from such values
        def utility(arguments: list[Array]) -> Array:
            values = dict(zip(names, arguments, strict=True))
            if type(self).choice_probabilities is Theory.choice_probabilities:
                return self._checked_utility(decisions, values)
            return np.log(np.maximum(self.choice_probabilities(decisions, **_copies(values)), 1e-300))

        return Forward(utility, np.empty((0, len(decisions.option)), bool))

    def _weight_labels(self) -> pd.DataFrame:
        personal = [name for name, varies in zip(self.all_parameters, self._varies, strict=True) if varies]
        labels = [(name, "constant") for name in self.all_parameters]
        labels += [(name, term.label) for term in self.learned.terms for name in personal]
        return pd.DataFrame(labels, columns=["acts_on", "cue"])

    def _shown(self, number: int, effects: Array) -> Array:
        """A parameter's values for people who have these effects."""
        return self._value(number, self.posterior.weights[number] + effects)

    @property
    def effect_names(self) -> list[str]:
        return list(self.all_parameters)

    def scales(self, decisions: Decisions) -> dict[str, Scale]:
        scales = {}
        for number, (name, parameter) in enumerate(self.all_parameters.items()):
            value = partial(self._shown, number)
            if parameter.unit != Real.unit or type(parameter) is Real:
                scales[name] = Scale.of_differences(value, parameter.unit.lower())
            else:
                scales[name] = Scale(value, np.exp, "odds ratio" if isinstance(parameter, Share) else "ratio")
        return {name: scales[name] for name in self.profile_columns}

    def _profiles(self, study: Study, likelihood: Likelihood, people: Effects) -> Tables:
        names, posterior = list(self.all_parameters), self.posterior
        shown = {name: partial(self._shown, n) if self._varies[n] else None for n, name in enumerate(names)}
        rows = []
        for number, name in enumerate(names):
            error = posterior.weight_errors[number]
            sd = people.spread[number, number] ** 0.5 if self._varies[number] else np.nan
            rows.append((name, *self._shown(number, Z_90 * np.array([0, -error, error, -sd, sd]))))
        population = pd.DataFrame(rows, columns=["parameter", "median", "low", "high", "people_from", "people_to"])
        profiles = profile_table("participant", likelihood.decisions.participant_names, people, shown)
        return {"user_profiles": profiles, "population": population}


def _copies(values: Mapping[str, Array]) -> dict[str, Array]:
    """A researcher's function may change its arguments in place."""
    return {name: each.copy() for name, each in values.items()}
