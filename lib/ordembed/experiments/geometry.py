"""One new point among fixed ones: its cells, its questions, and the cost of fixing points early."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ordembed import arrangement, theory
from ordembed.arrays import Floats, Ints


def cell_count_trial(seed: int, *, k: int, d: int) -> dict[str, int]:
    points = np.random.default_rng(seed).random((k, d))
    return {"found": len(arrangement.possible_rankings(points)), "lemma": theory.count_cells(k, d)}


def spread_points(k: int, seed: int) -> Floats:
    """k points in the unit square, each the farthest of a few random ones from those before."""
    candidates = 0.15 + 0.7 * np.random.default_rng(seed).random((k, 8, 2))
    points = [candidates[0, 0]]
    for options in candidates[1:]:
        clearance = np.linalg.norm(options[:, None] - np.array(points), axis=2).min(axis=1)
        points.append(options[clearance.argmax()])
    return np.array(points)


def question_states(points: Floats, hidden: Floats, seed: int) -> pd.DataFrame:
    """Locate ``hidden`` by asking, in random order, only what is still ambiguous.

    One row for each pair after each answer; its state is asked, ambiguous or implied.
    """
    pairs = list(combinations(arrangement.ranking_from(hidden, points), 2))
    pairs = [pairs[at] for at in np.random.default_rng(seed).permutation(len(pairs))]
    asked: list[arrangement.Pair] = []
    rows: list[dict[str, Any]] = []
    ambiguous = pairs
    while True:
        ambiguous = [pair for pair in ambiguous if arrangement.is_ambiguous(points, pair, asked)]
        for pair in pairs:
            state = "asked" if pair in asked else "ambiguous" if pair in ambiguous else "implied"
            rows.append(
                {"answers": len(asked), "nearer": pair[0], "farther": pair[1], "state": state}
            )
        if not ambiguous:
            return pd.DataFrame(rows)
        asked.append(ambiguous[0])


def broken_answers(truth: Floats, fixed: Floats, places: Floats) -> Ints:
    """On a line: the answers broken by putting the item after the ``fixed`` at each place."""

    def answers(lines: Floats) -> np.ndarray:
        distances = np.abs(lines[..., :, None] - lines[..., None, :])
        return np.triu(distances[..., :, None] < distances[..., None, :], 1)

    candidates = np.column_stack([np.tile(fixed, (len(places), 1)), places])
    return (answers(candidates) != answers(truth[: len(fixed) + 1])).sum(axis=(1, 2, 3))


def fix_as_you_go_trial(seed: int, *, n: int) -> dict[str, int]:
    """On a line, fix each item at a random place that fits every answer so far, until none does."""
    rng = np.random.default_rng(seed)
    truth = rng.random(n)
    fixed = truth[:2]
    while len(fixed) < n:
        # An answer changes only at a midpoint, or at a point's mirror image in another.
        a, b = np.meshgrid(fixed, fixed)
        ends = np.unique(np.round([(a + b) / 2, 2 * a - b], 12))
        ends = np.concatenate([[ends[0] - 1], ends, [ends[-1] + 1]])
        places = ends[:-1] + rng.uniform(0.01, 0.99) * np.diff(ends)
        fitting = places[broken_answers(truth, fixed, places) == 0]
        if len(fitting) == 0:
            break
        fixed = np.append(fixed, rng.choice(fitting))
    return {"placed": len(fixed)}
