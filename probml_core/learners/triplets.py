"""Sums over all (anchor, near, far) triplets, found by counting and never by listing them."""

from collections.abc import Callable, Iterator

import numpy as np
from sklearn.utils import gen_batches

from probml_core.arrays import Array
from probml_core.progress import checkpoint

# Gaps closer than this share of the largest label differ only by rounding, in single precision too.
TIE_TOLERANCE = 2e-7
# A block needs a few rows from outside the commonest label, or it holds no triplet.
MIN_RARE_ROWS = 4
# Pairs handled at once. Small enough for the processor's cache, large enough to hide Python's loop.
BATCH_PAIRS = 2**16
EXACT_ROWS = 200
MIN_BLOCK_SIZE = 32


def automatic_block_size(n_rows: int, n_features: int) -> int:
    """The rows in a block: all of a small table's, or few enough to keep the number of pairs, down to a minimum.

    A wide table has weights enough to fit the triplets of small blocks by heart, so it gets larger ones.
    """
    return max(MIN_BLOCK_SIZE, EXACT_ROWS**2 // n_rows, min(n_features // 4, 96))


def cut_into_blocks(labels: Array, block_size: int, rng: np.random.RandomState) -> Array:
    """Return row numbers of shape (n_blocks, rows a block): every row at least once, none twice in a block."""
    n_blocks = -(-len(labels) // block_size)
    if n_blocks == 1:
        return np.arange(len(labels))[None]
    rows = rng.permutation(len(labels))
    if labels.ndim > 1:
        # Irrational factors give different labels different sums.
        labels = labels @ np.sqrt(np.pi + np.arange(labels.shape[1]))
    values, counts = np.unique(labels, return_counts=True)
    is_rare = labels[rows] != values[counts.argmax()]
    n_rare = min(MIN_RARE_ROWS, int(is_rare.sum()), block_size // 2)
    if is_rare.sum() >= n_rare * n_blocks:
        return np.resize(rows, (n_blocks, -(-len(rows) // n_blocks)))
    common = rows[~is_rare]
    n_common = min(block_size - n_rare, len(common))
    n_blocks = max(n_blocks, -(-len(common) // n_common))
    return np.hstack([np.resize(common, (n_blocks, n_common)), np.resize(rows[is_rare], (n_blocks, n_rare))])


def batches(blocks: Array) -> Iterator[Array]:
    return (blocks[part] for part in gen_batches(len(blocks), _batch_size(blocks)))


def _batch_size(blocks: Array) -> int:
    return int(max(1, BATCH_PAIRS // blocks.shape[1] ** 2))


class Triplets:
    """Every triplet inside each of some equal blocks of rows.

    Row j is near and row k is far from anchor i when |cᵢ − cⱼ| < |cᵢ − cₖ|. A triplet is on side 0 (the
    paper's R′₁) when the far row's label is below the anchor's, else on side 1. Its weight is the product
    of its three rows' weights.

    The arrays have shape (place, anchor): a column lists an anchor's block from nearest label to farthest.
    Only later places can then be far, and NumPy's inner loops run along the long axis.

    Parameters
    ----------
    labels, weights, bins : arrays of shape (n_blocks, block_size)
        With `bins`, only triplets whose rows lie in three different bins count. For several classes, `labels` are
        points, with a third axis. No label is then below another, and every triplet is on side 1.
    emphasis : array of shape (n_blocks,), optional
        A factor on all of a block's triplets.
    subjects : array of shape (n_blocks, block_size), optional
        A row is then neither near nor far for an anchor of its own subject, such as another visit of one patient.
    """

    def __init__(
        self,
        labels: Array,
        weights: Array | None = None,
        bins: Array | None = None,
        emphasis: Array | None = None,
        subjects: Array | None = None,
    ) -> None:
        self.size = labels.shape[1]
        weights = np.ones(labels.shape[:2]) if weights is None else weights
        count_type = np.min_scalar_type(self.size)
        gaps = labels[:, :, None] - labels[:, None, :]
        scale = labels.max()
        if labels.ndim == 2:
            gaps = np.abs(gaps)
        else:
            gaps = np.linalg.norm(gaps, axis=3)
            labels = np.zeros(weights.shape)
        self._order = np.ascontiguousarray(gaps.reshape(-1, self.size).argsort().T, dtype=count_type)
        index = self._index()

        def by_place(values: Array) -> Array:
            return np.broadcast_to(values[:, None, :], gaps.shape).take(index)

        steps = np.diff(gaps.take(index), axis=0, prepend=0) > TIE_TOLERANCE * scale
        self._rank = steps.cumsum(axis=0, dtype=count_type)
        self._below = by_place(labels) < labels.ravel()
        usable = self._order != np.arange(labels.size) % self.size
        self._bins = None if bins is None else by_place(bins)
        if bins is not None:
            usable &= self._bins != bins.ravel()
        if subjects is not None:
            usable &= by_place(subjects) != subjects.ravel()
        self._weight = usable * by_place(weights)
        most = weights.sum(axis=1).max()
        if not (weights % 1).any() and most < 2**16:
            # Counting in small integers, such as votes, is several times as fast as summing floats.
            self._weight = self._weight.astype(np.min_scalar_type(int(most)))
        self._anchor_weight = (weights * (1.0 if emphasis is None else emphasis[:, None])).ravel()

    def totals(self) -> Array:
        """The weight of all triplets on each side."""
        as_near, _ = self._count(np.zeros(self._rank.shape), margin=1.0)
        return (self._anchor_weight * self._weight * as_near).sum(axis=(1, 2))

    def violations(self, distances: Array, margin: float, side_weights: Array) -> tuple[float, Array]:
        """Weigh the triplets with d(anchor, near) + margin > d(anchor, far).

        Returns their total weight, and for each (block, anchor, row) the weight of those in which the row is
        near minus those in which it is far: the hinge loss's slope in that distance.
        """
        index = self._index()
        near, far = self._count(distances.take(index), margin)
        # In place, because fresh arrays of this size cost more in page faults than the arithmetic does.
        weight = self._weight * self._anchor_weight
        counts = side_weights[0] * near[0]
        counts += side_weights[1] * near[1]
        violated = float(np.vdot(counts, weight))
        counts -= side_weights[0] * (far * self._below)
        counts -= side_weights[1] * (far * ~self._below)
        counts *= weight
        slopes = weight.ravel()
        slopes[index] = counts
        return violated, slopes.reshape(distances.shape)

    def involvement(self, distances: Array, margin: float) -> Array:
        """For each (block, row), the weight of the violated triplets that hold it, in any of the three roles."""
        index = self._index()
        near, far = self._count(distances.take(index), margin)
        weight = self._weight * self._anchor_weight
        as_near = near.sum(axis=0) * weight
        as_other = np.empty(distances.size)
        as_other[index] = as_near + far * weight
        return as_other.reshape(distances.shape).sum(axis=1) + as_near.sum(axis=0).reshape(-1, self.size)

    def _index(self) -> Array:
        """Where each (place, anchor) lies in a flattened (block, anchor, row) array."""
        return self._order + self.size * np.arange(self._order.shape[1])

    def _count(self, distances: Array, margin: float) -> tuple[Array, Array]:
        """For each place, the weight of its violating far rows (by side) and of its violating near rows."""
        weight, rank, bins = self._weight, self._rank, self._bins
        far_weight = np.stack([weight * self._below, weight * ~self._below])
        as_near, as_far = np.zeros_like(far_weight), np.zeros_like(weight)
        reach = distances + margin
        longest_tie = self.size - int(rank[-1].min())
        # All the places that are equally far apart at once, since NumPy is quickest on whole runs of memory.
        for apart in range(1, self.size):
            near, far = slice(-apart), slice(apart, None)
            violated = reach[near] > distances[far]
            if apart < longest_tie:
                violated &= rank[near] < rank[far]
            if bins is not None:
                violated &= bins[near] != bins[far]
            ones = violated.view(np.uint8)
            as_near[:, near] += ones * far_weight[:, far]
            as_far[far] += ones * weight[near]
        return as_near, as_far


def block_distances(Z: Array) -> Array:
    """Squared distances of shape (n_blocks, block_size, block_size) from blocks of mapped rows."""
    distances = Z @ np.ascontiguousarray(Z.mT)
    norms = np.einsum("bii->bi", distances).copy()
    distances *= -2
    distances += norms[:, :, None]
    distances += norms[:, None, :]
    return distances


class TripletHinge:
    """The loss in Eq. 5: the mean of [d(anchor, near) − d(anchor, far) + 1]₊ on each side, added up.

    If `logarithmic`, log(1 + d) stands for each d. With several classes the one side counts twice.
    """

    def __init__(
        self,
        X: Array,
        labels: Array,
        blocks: Array,
        weights: Array | None = None,
        bins: Array | None = None,
        *,
        logarithmic: bool = False,
        emphasis: Array | None = None,
        standardise: Callable[[Array], Array] = np.asarray,
    ) -> None:
        self._logarithmic = logarithmic
        self._batches = []
        for part in gen_batches(len(blocks), _batch_size(blocks)):
            checkpoint()
            rows = blocks[part]
            triplets = Triplets(
                labels[rows],
                None if weights is None else weights[rows],
                None if bins is None else bins[rows],
                None if emphasis is None else emphasis[part],
            )
            # Copied in block order, since gathering scattered rows at every evaluation misses the cache.
            self._batches.append((standardise(X[rows.ravel()]), triplets))
        self.n_features = self._batches[0][0].shape[1]
        self.totals = np.sum([triplets.totals() for _, triplets in self._batches], axis=0)
        side_counts_as = 1 if labels.ndim == 1 else 2
        self._side_weights = np.divide(side_counts_as, self.totals, out=np.zeros(2), where=self.totals > 0)

    def in_map(self, M: Array) -> tuple[float, Array]:
        """The loss and its gradient in M."""
        loss, gradient = 0.0, np.zeros_like(M)
        for part, X, Z, laplacian in self._parts(M):
            loss += part
            gradient += 2 * (laplacian @ Z).reshape(-1, len(M)).T @ X
        return loss, gradient

    def in_metric(self, M: Array) -> tuple[float, Array]:
        """The loss and its gradient in W = MᵀM."""
        loss, gradient = 0.0, np.zeros((self.n_features, self.n_features))
        for part, X, Z, laplacian in self._parts(M):
            loss += part
            gradient += (laplacian @ X.reshape(*Z.shape[:2], -1)).reshape(X.shape).T @ X
        return loss, gradient

    def slope_at_zero(self) -> Array:
        """The gradient in W at W = 0. Its negative eigenvalues mark the directions that lower the loss."""
        return self.in_metric(np.zeros((1, self.n_features)))[1]

    def _parts(self, M: Array) -> Iterator[tuple[float, Array, Array, Array]]:
        """Each batch's loss, rows, mapped blocks, and diag(S·1) − S for the symmetrised slopes S."""
        for X, triplets in self._batches:
            Z = (X @ M.T).reshape(-1, triplets.size, len(M))
            distances = block_distances(Z)
            compared = np.log1p(distances) if self._logarithmic else distances
            violated, slopes = triplets.violations(compared, 1.0, self._side_weights)
            loss = violated + float(np.vdot(slopes, compared))
            if self._logarithmic:
                slopes /= np.add(distances, 1, out=distances)
            laplacian = np.negative(np.add(slopes, slopes.mT, out=distances), out=distances)
            np.einsum("bii->bi", laplacian)[:] -= np.einsum("bij->bi", laplacian)
            yield loss, X, Z, laplacian
