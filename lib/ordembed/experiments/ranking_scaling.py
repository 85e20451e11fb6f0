"""The SDP and the QP on the same comparisons, as the number of items grows."""

import math
import time
import warnings
from functools import cache
from typing import Any

import numpy as np

from ordembed.dissimilarity import DRankingVM
from ordembed.embedding.gnmds import GNMDS
from ordembed.errors import ConvergenceWarning
from ordembed.experiments.ranking_tasks import rank_error
from ordembed.experiments.simulate import random_triplets
from ordembed.metrics import distance_matrix

SDP_SOLVERS = {"SDP, Clarabel": "CLARABEL", "SDP, SCS": "SCS"}
QP_SOLVERS = {
    "QP, cvxpy": "cvxpy",
    "QP, SMO": "smo",
    "QP, interior point": "interior-point",
    "whole ranking, L-BFGS": "lbfgs",
}
TOLERANCE = 1e-3
UNSEEN = 200


def scaling_trial(seed: int, method: str, n: int, lam: float) -> dict[str, Any]:
    """Solve for n points in the unit square, from 8 n log2 n triplets or their whole ranking."""
    _warm_up(method)
    return _solve(seed, method, n, lam)


@cache
def _warm_up(method: str) -> None:
    """Keep imports and compilation out of the timings."""
    _solve(0, method, 6, 1e-2)


def _solve(seed: int, method: str, n: int, lam: float) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    X, unseen = rng.random((n, 2)), rng.random((UNSEEN, 2))
    truth, triplets = distance_matrix(X), random_triplets(X, round(8 * n * math.log2(n)), rng)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the row says whether it was solved
        start = time.process_time()
        if method in SDP_SOLVERS:
            sdp = GNMDS(2, solver=SDP_SOLVERS[method]).fit(triplets)
            return {
                "seconds": time.process_time() - start,
                "constraints": len(triplets),
                "steps": sdp.n_iter_,
                "solved": sdp.status_ == "optimal",
                "seen_error": rank_error(truth, distance_matrix(sdp.embedding_)),
                "unseen_error": math.nan,
            }
        whole = QP_SOLVERS[method] == "lbfgs"
        qp = DRankingVM(margin="squared" if whole else "soft", solver=QP_SOLVERS[method])
        qp.set_params(sigma=1.0, lam=lam, tol=TOLERANCE).fit(X, truth if whole else triplets)
    return {
        "seconds": time.process_time() - start,
        "constraints": qp.n_constraints_ if whole else len(triplets),
        "steps": qp.n_iter_,
        "solved": qp.gap_ <= TOLERANCE,
        "seen_error": rank_error(truth, qp.pairwise(X)),
        "unseen_error": rank_error(distance_matrix(unseen), qp.pairwise(unseen)),
    }
