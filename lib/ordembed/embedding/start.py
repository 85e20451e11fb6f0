"""Where a fit starts, and the standard position in which it ends."""

import numpy as np
from scipy.linalg import eigh

from ordembed.arrays import Floats, Seed
from ordembed.embedding.answers import Answers
from ordembed.embedding.lanes import padded
from ordembed.embedding.losses import votes_laplacian

DENSE_UP_TO = 200
KRYLOV_STEPS = 5


def generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            f"random_state must be a whole number from 0, a generator or None, not {random_state!r}"
        ) from None


def spectral_points(answers: Answers, dimension: int, rng: np.random.Generator) -> Floats:
    """(n, dimension) classical scaling of the votes: +1 to a nearer pair, -1 to a farther one.

    Votes are divided by the items' exposure, so that much-asked items do not take over.
    """
    n = answers.n_items
    damping = 1 / np.sqrt(answers.exposure + 0.1 * answers.exposure.mean())[:, None]
    constant = 1 / damping / np.linalg.norm(1 / damping)

    def centred(block: Floats) -> Floats:
        return block - constant @ (constant.T @ block)

    def votes_times(block: Floats) -> Floats:
        inner = damping * centred(block)
        product = padded(-answers.popularity[:, None] * inner)  # cancels the Laplacian's diagonal
        votes_laplacian(padded(inner), answers.rows, answers.weights, product)
        return centred(-damping * product[:, : block.shape[1]])

    if n <= max(DENSE_UP_TO, 2 * KRYLOV_STEPS * dimension):
        values, vectors = eigh(votes_times(np.eye(n)))
    else:  # a few steps of block Lanczos: a start needs no more
        basis = images = np.empty((n, 0))
        block = rng.standard_normal((n, dimension))
        for _ in range(KRYLOV_STEPS):
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
            basis, block = np.hstack([basis, block]), votes_times(block)
            images = np.hstack([images, block])
        values, vectors = eigh(basis.T @ images)
        vectors = basis @ vectors[:, -dimension:]
    points = (damping * vectors[:, -dimension:] * np.abs(values[-dimension:]))[:, ::-1]
    # The jitter parts items that the votes cannot tell apart.
    return standardised(points) + 0.02 * rng.standard_normal(points.shape)


def radius(points: Floats) -> float:
    """The root mean square distance from the centre."""
    return float(np.sqrt(points.var(axis=0).sum()))


def standardised(points: Floats) -> Floats:
    """Centred, with a radius of 1 unless all the points coincide."""
    return (points - points.mean(axis=0)) / (radius(points) or 1.0)


def principal_axes(points: Floats) -> Floats:
    """Centred and turned so that the widest axis comes first, and its far end is positive."""
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    far_ends = turned[np.abs(turned).argmax(axis=0), np.arange(turned.shape[1])]
    return turned * np.where(far_ends < 0, -1.0, 1.0)
