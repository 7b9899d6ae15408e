"""Behaviour cloning, the paper's model-free baseline: a perceptron with two hidden layers of 32.

It sees the atoms of the state and of the goal, and the pause unless it is untimed. Its outputs are the actions seen in
training, renormalised over the legal ones, with a lapse that is fitted on trials held out of its training.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
lazy from scipy import sparse
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.neural_network import MLPClassifier
lazy from threadpoolctl import threadpool_limits

from planfit.arrays import Array, softmax
from planfit.environments.base import Capability
from planfit.frozen import Frozen, Stored
from planfit.interrupts import raise_if_interrupted
from planfit.models.base import Model
from planfit.models.rules import fit_lapse, with_lapse
from planfit.studies.decisions import Decisions

_EXAMPLES = 400_000  # training stops after about this many, so its time does not grow with the study
_HELD_OUT = 0.1


@dataclass(frozen=True, eq=False)
class Network(Frozen):
    inputs: frozendict[str, int]
    """The column of each atom."""
    actions: frozendict[str, int]
    weights: tuple[Stored, ...]
    biases: tuple[Stored, ...]
    lapse: float = 0.0


@dataclass(kw_only=True, eq=False)
class Cloning(Model[Network]):
    timed: bool = True
    seed: int = 0

    learned_type: ClassVar[Any] = Network
    needs: ClassVar[frozenset[Capability]] = frozenset({Capability.SEARCH})
    memory: ClassVar[int | None] = 1
    libraries: ClassVar[tuple[str, ...]] = ("scikit-learn",)

    def describe(self) -> str:
        seen = "the state, the goal and the pause" if self.timed else "the state and the goal"
        return f"A small neural network that imitates people from {seen}."

    def _learn(self, decisions: Decisions, train: Array) -> Network:
        rng = np.random.default_rng(self.seed)
        held_out = train & (rng.random(len(decisions.trial_length)) < _HELD_OUT)[decisions.trial]
        if not held_out.any() or not (train & ~held_out).any():
            held_out = np.zeros_like(train)
        rows = rng.permutation(np.flatnonzero(train & ~held_out))[:_EXAMPLES]
        seen = {word for position in np.unique(decisions.position[rows]) for word in _words(decisions, position)}
        inputs = frozendict({word: number for number, word in enumerate(sorted(seen))})
        names = decisions.option_names
        actions, labels = np.unique([names[o] for o in decisions.option[decisions.chosen[rows]]], return_inverse=True)
        epochs = int(np.clip(_EXAMPLES // len(rows), 1, 100))
        trained = MLPClassifier(
            (32, 32), learning_rate_init=0.005, batch_size=min(256, len(rows)), max_iter=epochs, random_state=self.seed
        )
        with warnings.catch_warnings(), threadpool_limits(1):  # the matrices are too small to gain from threads
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            warnings.filterwarnings("ignore", "Training interrupted")
            trained.fit(self._inputs(inputs, decisions)[rows], labels)
        raise_if_interrupted()
        weights, biases = ([layer.astype(float) for layer in part] for part in (trained.coefs_, trained.intercepts_))
        if len(actions) == 2:  # scikit-learn then has one output: the log odds of the second
            weights[-1], biases[-1] = np.pad(weights[-1], ((0, 0), (1, 0))), np.pad(biases[-1], (1, 0))
        outputs = frozendict({action: number for number, action in enumerate(actions.tolist())})
        network = Network(inputs, outputs, tuple(weights), tuple(biases))
        chosen = self._cloned(network, decisions)[decisions.chosen[held_out]]
        return replace(network, lapse=fit_lapse(chosen, decisions.option_count[held_out]))

    def _inputs(self, column: Mapping[str, int], decisions: Decisions) -> Any:
        visited, inverse = np.unique(decisions.position, return_inverse=True)
        present = [sorted(column[w] for w in _words(decisions, position) if w in column) for position in visited]
        indices = np.array([number for row in present for number in row], np.int32)
        pointer = np.cumsum([0, *map(len, present)], dtype=np.int32)
        atoms = sparse.csr_array((np.ones(len(indices)), indices, pointer), (len(visited), len(column)))
        pause = np.nan_to_num(decisions.log_time)[:, None] * (self.timed and self.fitted.is_timed)
        return sparse.hstack([atoms[inverse], sparse.csr_array(pause)], format="csr", dtype=np.float32)

    def _cloned(self, network: Network, decisions: Decisions) -> Array:
        hidden = self._inputs(network.inputs, decisions)
        for weights, biases in zip(network.weights[:-1], network.biases[:-1], strict=True):
            hidden = np.maximum(hidden @ weights + biases, 0)
        numbers, inverse = np.unique(decisions.option, return_inverse=True)
        output = np.array([network.actions.get(decisions.option_names[number], -1) for number in numbers])[inverse]
        logits = np.einsum("oh,ho->o", hidden[decisions.owner], network.weights[-1][:, output])
        return softmax(np.where(output >= 0, logits + network.biases[-1][output], -1e9), decisions.starts)

    def _probabilities(self, decisions: Decisions) -> Array:
        return with_lapse(self._cloned(self.learned, decisions), self.learned.lapse, decisions)


def _words(decisions: Decisions, position: int) -> list[str]:
    positions = decisions.tasks.positions
    return [*positions.atoms(position), *(f"goal {atom}" for atom in positions.goal_atoms(position))]
