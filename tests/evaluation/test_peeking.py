import numpy as np
import pytest
from theories import Stubborn

import planfit

KEY = ["participant", "trial", "step"]


class Weighing:
    def fit(self, study, train):
        self.train = train

    def predict(self, study):
        weights = np.asarray(self.weights(study), float) + 0.1
        return weights / np.bincount(study.decisions.owner, weights)[study.decisions.owner]


class ReadsChosen(Weighing):
    def weights(self, study):
        return study.options["chosen"]


class MemorisesEverything(Weighing):
    def fit(self, study, train):
        self.taken = set(study.choices[[*KEY, "option"]].itertuples(index=False, name=None))

    def weights(self, study):
        return [row in self.taken for row in study.options[[*KEY, "option"]].itertuples(index=False, name=None)]


class CountsHeldOutRows(Weighing):
    def weights(self, study):
        return study.options["option"].map(study.choices["option"].value_counts()).fillna(0)


class ReadsTheLength(Weighing):
    def weights(self, study):
        decisions = study.decisions
        return decisions.trial_length[decisions.trial[decisions.owner]] * (decisions.option % 2)


class ReadsTheNextPause(Weighing):
    def weights(self, study):
        following = study.choices.groupby(KEY[:2])["time_ms"].shift(-1).fillna(0).to_numpy()
        return following[study.decisions.owner] * (study.decisions.option % 2)


class NoisyCheat(Weighing):
    def weights(self, study):
        return study.options["chosen"] + 0.1 * np.random.default_rng().random(len(study.options))


class PeekingTheory(Stubborn):
    def utility(self, decisions, care, undo):
        return care * np.isin(np.arange(len(care)), decisions.chosen) + undo


class Honest(Weighing):
    """It uses the training rows, the pause, and the step before."""

    def weights(self, study):
        decisions, counts = study.decisions, study.choices["option"][self.train].value_counts()
        before = decisions.earlier(decisions.choice, fill=0) + np.nan_to_num(decisions.time_ms) / 1000
        return study.options["option"].map(counts).fillna(0) + before[decisions.owner]


class Unseeded(Weighing):
    def weights(self, study):
        return np.random.default_rng().random(len(study.options))


@pytest.mark.parametrize(
    "cheat", [ReadsChosen, MemorisesEverything, CountsHeldOutRows, ReadsTheLength, ReadsTheNextPause, NoisyCheat]
)
@pytest.mark.parametrize("data", ["study", "rescuers"])
def test_a_model_that_peeks_is_refused(cheat, data, request):
    with pytest.raises(planfit.PlanfitError, match=f"{cheat.__name__} peeks"):
        planfit.compare(request.getfixturevalue(data), [cheat(), "chance"], repeats=1)


def test_so_is_a_theory_that_peeks(study):
    with pytest.raises(planfit.PlanfitError, match="peeks"):
        planfit.compare(study, [PeekingTheory()], repeats=1)


@pytest.mark.parametrize("data", ["study", "rescuers"])
def test_honest_models_pass_even_without_a_seed(data, request):
    assert len(planfit.compare(request.getfixturevalue(data), [Honest(), Unseeded()], repeats=1).models) == 2
