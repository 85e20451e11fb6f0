"""The fit itself, as a plain function that checks nothing and warns of nothing."""

from dataclasses import dataclass

import numpy as np

from ordembed.arrays import Floats, Seed
from ordembed.comparisons import Comparisons
from ordembed.embedding.noise import NoiseModel
from ordembed.embedding.objective import Answers, Descent, Objective
from ordembed.embedding.start import principal_axes, radius, spectral_start, standardised
from ordembed.metrics import distance_gaps

ALPHA, TOL, MAX_ITER = 0.5, 1e-4, 1000
FIRST_LAPSE = 0.02
FIRST_SIZE = 3.0
THIN = 0.35
"""A map is thin if its last axis is narrower than this share of its first."""
SAME_MAP = 0.95
"""Two starts agree if they order this share of random pairs of distances alike."""


@dataclass(frozen=True, eq=False)
class Fit:
    """The fields are those of ``OrdinalEmbedding``, without the trailing underscore."""

    embedding: Floats
    noise: NoiseModel
    loss: float
    n_iter: int
    converged: bool
    start_agreement: Floats


def fit_embedding(
    data: Comparisons,
    n_components: int,
    *,
    loss: str = "logistic",
    alpha: float = ALPHA,
    init: Floats | Fit | None = None,
    n_init: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    random_state: Seed = None,
) -> Fit:
    """What ``OrdinalEmbedding.fit`` computes. ``init`` may also be an earlier ``Fit``."""
    answers, rng = Answers.of(data), np.random.default_rng(random_state)
    objective = Objective(answers, n_components, loss, alpha)
    if n_init is None:
        n_init = 1 if init is not None else _affordable_starts(answers, n_components)
    descents = []
    for attempt in range(n_init):
        if attempt or init is None:
            points = _cold_start(answers, n_components, alpha, rng, spectral=not attempt)
            lapse = FIRST_LAPSE
        elif isinstance(init, Fit):
            points, lapse = init.embedding * init.noise.scale, init.noise.lapse
        else:
            jitter = 1e-6 * rng.standard_normal(init.shape)  # coincident points feel no force
            points, lapse = _calibrate(answers, standardised(init) + jitter, alpha)[:2]
        if loss != "logistic":
            points = FIRST_SIZE * standardised(points)
        descents.append(objective.descend(points, lapse, tol=tol, max_iter=max_iter))
    best, *others = sorted(descents, key=lambda descent: descent.value)

    points = np.where(answers.exposure[:, None] > 0, best.points, best.points.mean(axis=0))
    points = principal_axes(points) if init is None else points - points.mean(axis=0)
    mean_loss = objective.mean_loss(points, best.lapse)
    if loss == "logistic":
        points, noise = standardised(points), NoiseModel(radius(points), best.lapse)
    else:
        calibrated = _calibrate(answers, standardised(points), alpha)
        noise = NoiseModel(radius(calibrated.points) / (radius(points) or 1.0), calibrated.lapse)
    agreement = _agreement(points, [other.points for other in others], rng)
    return Fit(points, noise, mean_loss, best.n_iter, best.converged, agreement)


def _affordable_starts(answers: Answers, dimension: int) -> int:
    """Local minima trouble small data most, and there more starts cost little."""
    work = len(answers.rows) * dimension
    return 10 if work <= 20_000 else 4 if work <= 100_000 else 1


def _cold_start(
    answers: Answers, dimension: int, alpha: float, rng: np.random.Generator, *, spectral: bool
) -> Floats:
    """A rough fit with a spare dimension, where points can pass each other, then flattened."""

    def relaxed(points: Floats, tol: float, max_iter: int) -> Floats:
        objective = Objective(answers, points.shape[1], "logistic", alpha, free_lapse=False)
        descent = objective.descend(points, FIRST_LAPSE, tol=tol, max_iter=max_iter)
        return principal_axes(descent.points)

    if not spectral:
        points = standardised(rng.standard_normal((answers.n_items, dimension + 1)))
        return relaxed(FIRST_SIZE * points, 1e-2, 40)[:, :dimension]
    points = relaxed(FIRST_SIZE * spectral_start(answers, dimension + 1, rng), 1e-2, 10)
    widths = points.std(axis=0)
    if widths[dimension - 1] < THIN * widths[0]:
        # Each point soon knows how far it lies from the long axis, but not on which side.
        # Agreeing on that takes more room and more time.
        more_room = widths[-1] * rng.standard_normal(len(points))
        points = relaxed(np.column_stack([points, more_room]), 1e-5, 300)
    return points[:, :dimension]


def _calibrate(answers: Answers, points: Floats, alpha: float) -> Descent:
    """Fit the noise model alone, to a map of radius 1."""
    objective = Objective(answers, points.shape[1], "logistic", alpha, movable=False)
    return objective.descend(FIRST_SIZE * points, FIRST_LAPSE, tol=1e-6, max_iter=100)


def _agreement(points: Floats, others: list[Floats], rng: np.random.Generator) -> Floats:
    if not others:
        return np.empty(0)
    probes = rng.integers(len(points), size=(2000, 4), dtype=np.int32)
    probes = probes[(probes[:, 0] != probes[:, 1]) & (probes[:, 2] != probes[:, 3])]
    order = distance_gaps(points, probes) > 0
    return np.array([np.mean((distance_gaps(other, probes) > 0) == order) for other in others])
