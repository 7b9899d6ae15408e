"""Ways to hold decisions out."""

from typing import NamedTuple

import numpy as np

from planfit.arrays import Array, starts_of
from planfit.errors import PlanfitError, did_you_mean
from planfit.progress import note
from planfit.studies.decisions import Decisions
from planfit.wording import counted

KINDS = ("trials", "participants", "tasks", "decisions", "later")
DEFAULT_FOLDS = 5
MAX_SPLITS = 1_000
TEST_SHARE = 0.2


class Split(NamedTuple):
    """Masks over the decisions."""

    train: Array
    test: Array


def make_splits(
    decisions: Decisions, kind: str = "trials", repeats: int | None = None, folds: int | None = None, seed: int = 0
) -> list[Split]:
    """`repeats` random 80/20 splits, or `folds` folds (five by default). Renaming changes none of them."""
    if kind not in KINDS:
        raise PlanfitError(f"Unknown split '{kind}'.{did_you_mean(kind, KINDS)} Use one of {', '.join(KINDS)}.")
    if repeats is not None and folds is not None:
        raise PlanfitError("Give `repeats` or `folds`, not both.")
    if not (repeats is None or 1 <= repeats <= MAX_SPLITS) or not (folds is None or 2 <= folds <= MAX_SPLITS):
        raise PlanfitError(f"`repeats` must be from 1 to {MAX_SPLITS:,}, and `folds` from 2 to {MAX_SPLITS:,}.")
    if kind == "later":
        if repeats and repeats > 1:
            note("The split `later` has nothing random in it, so it is made once. `folds` gives several.")
        return _later(decisions, folds)
    person, task = decisions.participant_rank[decisions.participant], decisions.task_rank[decisions.task]
    families = [decisions.tasks.family(name) for name in decisions.task_names] if kind == "tasks" else []
    keys = {
        "trials": lambda: person * len(decisions.task_names) + task,  # retries stay together
        "participants": lambda: person,
        "tasks": lambda: np.unique(families, return_inverse=True)[1][decisions.task],
        "decisions": lambda: person * len(decisions) + np.arange(len(decisions)),
    }
    distinct, unit = np.unique(keys[kind](), return_inverse=True)
    count = len(distinct)
    if count < (folds or 2):
        what = counted(count, "participant-task pair" if kind == "trials" else kind.removesuffix("s"))
        raise PlanfitError(f"The study has {what}, too few to split that way. Use fewer folds or another split.")
    rng = np.random.default_rng(seed)

    def ranks() -> Array:
        """The units in random order. Decisions stay grouped by person, so that each person is split evenly."""
        order = rng.permutation(count)
        if kind == "decisions":
            order = order[np.argsort(distinct[order] // len(decisions), kind="stable")]
        return np.argsort(order)[unit]

    if repeats is None:
        folds = folds or min(DEFAULT_FOLDS, count)
        fold = ranks() % folds
        return [Split(fold != number, fold == number) for number in range(folds)]
    tests = [ranks() % round(1 / TEST_SHARE) == 0 for _ in range(repeats)]
    return [Split(~test, test) for test in tests]


def _later(decisions: Decisions, folds: int | None) -> list[Split]:
    """Test on each person's last fifth; or cut their trials into folds + 1 blocks, and test each on those before."""
    played = np.bincount(decisions.trial_participant)
    earlier = np.arange(played.sum()) - starts_of(played)[decisions.trial_participant]
    count = played[decisions.trial_participant]
    blocks = folds + 1 if folds else round(1 / TEST_SHARE)
    block = np.where(earlier == 0, 0, blocks - 1 - (count - 1 - earlier) * blocks // count)[decisions.trial]
    splits = [Split(block < number, block == number) for number in range(1 if folds else blocks - 1, blocks)]
    if not all(split.test.any() for split in splits):
        raise PlanfitError("People played too few trials for the split `later`. Use fewer folds or another split.")
    return splits
