"""The triplets that bound the cell of a known embedding."""

import numpy as np
from scipy.spatial.distance import cdist

from ordembed.arrays import Floats, Ints
from ordembed.embedding.exact import nearby, standardise
from ordembed.embedding.interior import THINNEST
from ordembed.embedding.margins import as_rows, linearise


def neighbour_triplets(points: Floats, anchors: list[int] | None = None) -> Ints:
    """The n - 2 triplets of neighbours in each anchor's ranking; they imply its other triplets."""
    chosen = np.arange(len(points)) if anchors is None else np.array(anchors)
    squares = cdist(points[chosen], points, "sqeuclidean")
    squares[np.arange(len(chosen)), chosen] = -1.0
    ranked = np.argsort(squares, axis=1, kind="stable")
    repeated = np.repeat(chosen, len(points) - 2)
    return np.column_stack([repeated, ranked[:, 1:-1].ravel(), ranked[:, 2:].ravel()])


def facets(truth: Floats) -> Ints:
    """(f, 3) triplets that could each be reversed alone. No strategy is certain without them."""
    points = standardise(np.asarray(truth, dtype=float))
    rows = as_rows(neighbour_triplets(points))
    rows = rows[linearise(points, rows)[0] > THINNEST]
    keep = np.ones(len(rows), dtype=bool)
    for at in np.argsort(-linearise(points, rows)[0]):
        keep[at] = False
        keep[at] = nearby(points, np.vstack([rows[keep], rows[at, [0, 2, 1, 3]]])) is not None
    return rows[keep, :3]
