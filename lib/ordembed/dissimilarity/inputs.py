"""Features and targets as users pass them, checked and scaled."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from ordembed.arrays import Floats
from ordembed.checks import check_comparisons
from ordembed.comparisons import Comparisons
from ordembed.dissimilarity.orders import Order, Ranking, order_of
from ordembed.ranking import pair_values

MAX_ITEMS = 3_000
MAX_LISTED = 2_000_000


class Scaler(NamedTuple):
    centre: Floats
    unit: Floats

    @classmethod
    def fit(cls, X: Floats, scaling: str, sigma: float) -> "Scaler":
        """Give the items a root-mean-square radius of 1 / sigma; ``"each"`` evens out features."""
        size = np.abs(X).max() or 1.0  # squares of huge or tiny features would overflow
        varies = np.ptp(X, axis=0) > 0
        spread = np.std(X / size, axis=0) * size * varies
        if not varies.any():
            raise ValueError("every row of X is the same, so the features say nothing")
        if scaling == "each":
            unit = np.where(varies, spread * np.sqrt(varies.sum()), np.inf)
        else:
            unit = np.full(len(spread), np.linalg.norm(spread / size) * size)
        return cls(X.mean(axis=0), unit * sigma)

    def __call__(self, X: Floats) -> Floats:
        return (X - self.centre) / self.unit


def check_features(X: Any, name: str = "X") -> Floats:
    try:
        features = check_array(X, dtype=np.float64, ensure_all_finite=False, input_name=name)
    except (TypeError, ValueError) as error:
        problem = str(error).splitlines()[0]
        raise ValueError(f"{name} must be a dense (items, features) table: {problem}") from None
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        raise ValueError(
            f"{name} has NaN or infinity at row {row}, column {column}; fill in or drop such values"
        )
    return features


def check_size(n_items: int, y: Any) -> None:
    if n_items > MAX_ITEMS:
        raise ValueError(
            f"{n_items:,} items are past the limit of {MAX_ITEMS:,}; fit a sample of them, since "
            "the result applies to unseen items too"
        )
    if isinstance(y, Comparisons) and len(y) > MAX_LISTED:
        raise ValueError(
            f"{len(y):,} comparisons are past the limit of {MAX_LISTED:,}; sample them or, if they "
            "come from a matrix, pass the matrix itself"
        )


def check_order(X: Any, y: Any, *, symmetric: bool) -> Order:
    """What ``y`` says about the rows of X. Where both carry the same labels, those match them."""
    labels = list(X.index) if isinstance(X, pd.DataFrame) and X.index.is_unique else None
    if isinstance(y, Comparisons):
        y = check_comparisons(y)
        if y.n_items != len(X):
            raise ValueError(
                f"X has {len(X):,} rows, but the comparisons have {y.n_items:,} items; X needs one "
                "row for each of y.items. If some rows are never compared, build y with items="
            )
        if labels and set(labels) == set(y.items):
            y = y.reindex(labels)
        return order_of(y, symmetric=symmetric)
    if isinstance(y, pd.DataFrame) and y.index.is_unique and set(y.index) == set(y.columns):
        rows = labels if labels and set(labels) == set(y.index) else y.index
        y = y.loc[rows, rows]
    if np.shape(y) != (len(X), len(X)):
        raise ValueError(
            f"X has {len(X):,} rows, so y must be Comparisons of {len(X):,} items or a square "
            f"matrix of that size, but its shape is {np.shape(y)}"
        )
    order = Ranking.of(*pair_values(y))
    if not order.count:
        raise ValueError("there are no comparisons: the matrix needs two different known values")
    return order
