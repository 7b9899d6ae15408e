"""The information of a posterior with shared weights and crossed effects of people and tasks, and its factor."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from planfit.arrays import Array
from planfit.inference.sums import summed, summing_matrix


class Estimate(NamedTuple):
    weights: Array
    people: Array
    tasks: Array
    options: Array
    """Effects of any number of kinds, each with a variance of its own."""


class Information(NamedTuple):
    """Of the likelihood, by pairs of parameters."""

    weights: Array
    effects: Array
    """For each trial, among the effects of its person, which is also that among those of its task."""
    mixed: list[Array]
    """For people and for tasks: by member, effect and weight."""
    options: Array


class Covariances(NamedTuple):
    """Of the posterior. Each list has an array for people and one for tasks, by member."""

    weights: Array
    effects: list[Array]
    with_weights: list[Array]
    centred: list[Array]
    """The variance of each effect less the members' mean."""
    total: list[Array]
    """The variance of each effect plus its intercept."""

    def with_people_changed(self, change: Array) -> Covariances:
        """By this much in the part of each one's covariance that is independent of everything else."""
        return self._replace(
            effects=[self.effects[0] + change, self.effects[1]],
            centred=[self.centred[0] + _centred_variances(change), self.centred[1]],
            total=[self.total[0] + np.einsum("gii->gi", change), self.total[1]],
        )


class Curvature:
    """A Cholesky factor of the information plus the priors' precision. Raises LinAlgError if that is not positive.

    The more numerous of people and tasks form a block diagonal and are eliminated first, which leaves a small dense
    matrix for the others and the weights. Options are taken to be independent of the rest.
    """

    def __init__(self, information: Information, precision: Estimate, groups: tuple[Array, Array]) -> None:
        self._many = many = 0 if len(information.mixed[0]) >= len(information.mixed[1]) else 1
        self._few = few = 1 - many
        self._width = width = information.effects.shape[1]
        self._weight_count = size = len(information.weights)
        blocks = [summed(summing_matrix(groups[side]), information.effects) + precision[1 + side] for side in (0, 1)]
        count, others = len(blocks[many]), len(blocks[few]) * width
        self._inverse_blocks = np.linalg.inv(np.linalg.cholesky(blocks[many]))
        pairs, pair = np.unique(groups[many] * len(blocks[few]) + groups[few], return_inverse=True)
        of_many, of_few = np.divmod(pairs, len(blocks[few]))
        cross = np.zeros((count, width, others + size))
        by_pair = cross[:, :, :others].reshape(count, width, -1, width, copy=False)
        by_pair[of_many, :, of_few] = self._inverse_blocks[of_many] @ summed(summing_matrix(pair), information.effects)
        cross[:, :, others:] = self._inverse_blocks @ information.mixed[many]
        self._cross = cross.reshape(count * width, -1)

        dense = np.zeros((others + size,) * 2, order="F")  # its lower half, which LAPACK works on in place
        places = np.arange(others).reshape(-1, width)
        dense[places[:, :, None], places[:, None]] = blocks[few]
        dense[others:, :others] = information.mixed[few].reshape(-1, size).T
        dense[others:, others:] = information.weights + np.diag(precision.weights)
        dense[np.diag_indices_from(dense)] *= 1 + 1e-10
        remainder = linalg.blas.dsyrk(-1.0, self._cross.T, 1.0, dense, lower=True, overwrite_c=True)
        self._factor = linalg.cholesky(remainder, lower=True, overwrite_a=True)
        self._option_root = np.sqrt(information.options + precision.options)

    def log_determinant(self) -> float:
        roots = (np.diag(self._factor), self._option_root, 1 / np.einsum("gii->gi", self._inverse_blocks))
        return 2 * sum(float(np.log(root).sum()) for root in roots)

    def whiten(self, gradient: Estimate) -> Array:
        """A gradient, in the coordinates in which the information is the identity."""
        many = np.einsum("gij,gj->gi", self._inverse_blocks, gradient[1 + self._many]).ravel()
        rest = np.concatenate((gradient[1 + self._few].ravel(), gradient.weights)) - many @ self._cross
        rest = linalg.solve_triangular(self._factor, rest, lower=True, check_finite=False)
        return np.concatenate((many, rest, gradient.options / self._option_root))

    def colour(self, point: Array) -> Estimate:
        """A step in those coordinates, as a step in the parameters."""
        many, rest, options = np.split(point, np.cumsum(self._cross.shape))
        rest = linalg.solve_triangular(self._factor, rest, lower=True, trans="T", check_finite=False)
        many = np.einsum("gji,gj->gi", self._inverse_blocks, (many - self._cross @ rest).reshape(-1, self._width))
        few, weights = np.split(rest, [-self._weight_count])
        effects = [many, few.reshape(-1, self._width)]
        return Estimate(weights, effects[self._many], effects[self._few], options / self._option_root)

    def covariances(self, intercepts: Array) -> Covariances:
        """`intercepts` has the weight to which each effect is added."""
        root = linalg.lapack.dtrtri(self._factor, lower=True)[0].T
        few, weights = np.split(root, [-self._weight_count])
        back = self._inverse_blocks.transpose(0, 2, 1)
        roots = [
            -back @ linalg.blas.dtrmm(1.0, root.T, self._cross.T, lower=True).T.reshape(len(back), self._width, -1),
            few.reshape(-1, self._width, len(root)),
        ]
        own = back @ self._inverse_blocks  # what each of the many has besides, independent of everything else
        among = [part @ part.transpose(0, 2, 1) for part in roots]
        among[0] += own
        centred = [_squared_lengths(part, -part.mean(axis=0)) for part in roots]
        centred[0] += _centred_variances(own)
        total = [_squared_lengths(part, weights[intercepts]) for part in roots]
        total[0] += np.einsum("gii->gi", own)
        last = slice(-self._weight_count, None)  # the root is triangular, so the weights' rows are 0 before this
        between = [np.tensordot(part[:, :, last], weights[:, last].T, 1) for part in roots]
        by_side = ([parts[self._many], parts[self._few]] for parts in (among, between, centred, total))
        return Covariances(weights @ weights.T, *by_side)


def _centred_variances(covariances: Array) -> Array:
    """Of each member's effects less the members' mean, if their errors are independent."""
    count = len(covariances)
    return np.einsum("gii->gi", covariances * (1 - 2 / count) + covariances.mean(axis=0) / count)


def _squared_lengths(roots: Array, shift: Array) -> Array:
    """By member and effect, of roots + shift. One member at a time, as all of them take much memory."""
    return np.array([((own + shift) ** 2).sum(axis=1) for own in roots])
