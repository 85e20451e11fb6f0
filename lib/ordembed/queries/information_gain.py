"""Ask what is expected to tell most about the map, when answers are noisy.

A question is worth much when its answer is hard to predict *and* that is because the map is
unsure, not because the two options truly tie. With p the predicted answer and v the variance of
the distance gap, an answer gains about log(1 + p (1 - p) v) / 2 nats, so p (1 - p) v ranks them.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from ordembed.arrays import Floats, Ints, Seed
from ordembed.checks import check_comparisons, check_integer
from ordembed.comparisons import TRIPLET_AS_QUADRUPLET, Comparisons
from ordembed.queries import posterior
from ordembed.queries.candidates import as_queries, codes_of, unseen_queries
from ordembed.queries.inquiry import Inquiry, Questions
from ordembed.queries.posterior import Posterior

POOL = 2000
"""Fewest candidates scored for each batch."""
SHORTLIST = 20
"""Candidates kept for each question of a batch, to be scored again after every pick."""
GROWTH = 1.2
"""The map is fitted afresh, to escape a fold, whenever the answers have grown by this factor."""


def information_gain(
    inquiry: Inquiry,
    *,
    batch_size: int = 1,
    start: Any = None,
    exclude: Any = None,
    repeats: bool = True,
) -> Questions:
    """The strategy. It goes on while any question is allowed, so give it a budget.

    ``batch_size`` questions are chosen together, between updates of the map. ``start`` holds
    answers already collected, as rows (anchor, nearer, farther) or ``Comparisons``; they join
    ``inquiry.asked``. The queries in ``exclude`` are never asked. Unless ``repeats``, no question
    is asked twice in this run.
    """
    n, rng = inquiry.n_items, inquiry.rng
    batch_size = check_integer("batch_size", batch_size, 1)
    if not isinstance(repeats, bool):
        raise ValueError(f"repeats must be True or False, not {repeats!r}")
    barred = codes_of(as_queries("exclude", exclude, range(n)), n)
    inquiry.asked.extend(map(tuple, as_queries("start", start, range(n), counted=True).tolist()))
    rows = np.empty((0, 4), dtype=np.int32)
    points = posterior.FIRST_SPREAD * rng.standard_normal((n, inquiry.n_components))
    spread, refit_at = posterior.FIRST_SPREAD, n
    while True:
        new = np.array(inquiry.asked[len(rows) :], dtype=np.int32).reshape(-1, 3)
        rows = np.vstack([rows, new.take(TRIPLET_AS_QUADRUPLET, axis=1)])
        if len(rows) < n:  # too few answers for any map: every question is as good as another
            batch = unseen_queries(n, min(batch_size, n), barred, rng)
        else:
            belief = posterior.fit(points, spread, rows, np.ones(len(rows)), steps=4)
            if len(rows) >= refit_at:
                belief, refit_at = _unfolded(belief, rows, rng), int(GROWTH * len(rows))
            points, spread = belief.points, posterior.likely_spread(belief)
            batch = _varied_batch(belief, batch_size, barred, rng)
        if not len(batch):
            return
        if not repeats:
            barred = np.union1d(barred, codes_of(batch, n))
        for anchor, a, b in batch.tolist():
            yield anchor, a, b


def next_questions(
    comparisons: Comparisons,
    embedding: Floats,
    *,
    count: int = 100,
    exclude: Any = None,
    random_state: Seed = 0,
) -> Ints:
    """(count, 3) positions (anchor, a, b) of the most useful questions to ask next, best first.

    ``embedding`` is a map fitted to ``comparisons``, at any scale. ``exclude`` holds questions to
    leave out, as ``Comparisons`` or rows of labels. Fewer rows come back if fewer are left.
    """
    data, count = check_comparisons(comparisons), check_integer("count", count, 0)
    points = np.array(embedding, dtype=float, order="C")
    if points.ndim != 2 or len(points) != data.n_items or not np.isfinite(points).all():
        raise ValueError(
            f"embedding must hold a row of finite coordinates for each of the {data.n_items} "
            f"items, but its shape is {points.shape}"
        )
    barred = codes_of(as_queries("exclude", exclude, data.items), data.n_items)
    rows, weights = np.array(data.quadruplets), np.array(data.weights)
    belief = posterior.at_points(*posterior.in_model_units(points, rows, weights), rows, weights)
    return _varied_batch(belief, count, barred, np.random.default_rng(random_state))


def _varied_batch(belief: Posterior, count: int, barred: Ints, rng: np.random.Generator) -> Ints:
    """Pick greedily; each pick lowers the worth of questions that would tell the same thing."""
    n = len(belief.points)
    pool = unseen_queries(n, max(POOL, 20 * n, 2 * SHORTLIST * count), barred, rng)
    rows = pool.take(TRIPLET_AS_QUADRUPLET, axis=1)
    _, worth = _worth(belief.points, belief.covariance, rows)
    if count == 1 and len(pool):
        return pool[[np.argmax(worth)]]
    shortlist = np.argsort(-worth, kind="stable")[: SHORTLIST * count]
    pool, rows, covariance = pool[shortlist], rows[shortlist], belief.covariance.copy()
    picks: list[int] = []
    for _ in range(min(count, len(pool))):
        information, worth = _worth(belief.points, covariance, rows)
        worth[picks] = -1
        picks.append(best := int(np.argmax(worth)))
        posterior.expect_answer(belief.points, covariance, rows[best], information[best])
    return pool[picks]


def _worth(points: Floats, covariance: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """The mean of p (1 - p) over the gap's doubt, and that times the gap's variance."""
    gaps, variances = posterior.gap_moments(points, covariance, rows)
    softening = 1 / np.sqrt(1 + np.pi / 8 * variances)  # MacKay's moderated logistic
    chance = expit(softening * gaps)
    information = softening * chance * (1 - chance)
    return information, information * variances


def _unfolded(belief: Posterior, rows: Ints, rng: np.random.Generator) -> Posterior:
    points, ones = belief.points, np.ones(len(rows))
    n, d = points.shape
    lifted = np.column_stack([points, 0.5 * belief.spread * rng.standard_normal(n)])
    lifted = posterior.fit(lifted, belief.spread, rows, ones, steps=20).points
    axes = np.linalg.svd(lifted, full_matrices=False)[2][:d]
    other = posterior.fit(lifted @ axes.T, belief.spread, rows, ones, steps=20)
    return other if other.loss < belief.loss else belief
