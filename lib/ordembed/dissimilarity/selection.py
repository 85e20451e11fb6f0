"""Choosing the scaling, sigma and lambda by holding out items.

Held-out comparisons among the training items would reward memorising those items, and the point
of the method is the unseen ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ordembed.arrays import Bools, Floats
from ordembed.dissimilarity import solvers
from ordembed.dissimilarity.hyperkernels import Hyperkernel
from ordembed.dissimilarity.inputs import Scaler
from ordembed.dissimilarity.orders import Order, Ranking
from ordembed.dissimilarity.problem import Problem, Solution
from ordembed.dissimilarity.solvers import lbfgs
from ordembed.dissimilarity.space import PairSpace

FOLDS = 5
FEW_ITEMS = 20  # up to here every fold is used; above, one is enough
MAX_PAIRS = 20_000  # a larger ranking is judged on a sample of its items
SIGMAS = ([2.0, 4.0, 8.0, 16.0], [0.5, 0.25, 0.125])  # walked outwards from 1
DECADES = range(2, 14)  # lambda is about 10^-decade of the hyperkernel's variance
LEAST_GAIN = 3e-4
ROUGH_GAP, ROUGH_ITERATIONS = 0.02, 200


class Fold(NamedTuple):
    kept: Bools
    train: Order  # over the kept items
    test: Order  # over all the items


class Candidate(NamedTuple):
    error: float
    scaling: str
    sigma: float
    lam: float
    decade: int


def item_folds(
    order: Order, n_items: int, margin: str, rng: np.random.Generator
) -> tuple[Bools, list[Fold]]:
    """Which items take part, and the folds among them; no folds if the data are too few."""
    used = np.ones(n_items, dtype=bool)
    if isinstance(order, Ranking) and margin == "squared" and len(order.pairs) > MAX_PAIRS:
        sample = rng.permutation(n_items) < n_items * math.sqrt(MAX_PAIRS / len(order.pairs))
        if parts := order.split(~sample):
            used, order = sample, _among(parts[0], sample)
    numbers = rng.permutation(int(used.sum())) % FOLDS
    folds = []
    for kept in (numbers != fold for fold in range(FOLDS)):
        if halves := order.split(~kept):
            folds.append(Fold(kept, _among(halves[0], kept), halves[1]))
            if len(numbers) > FEW_ITEMS:
                break
    return used, folds


def _among(order: Order, kept: Bools) -> Order:
    return replace(order, pairs=(np.cumsum(kept) - 1)[order.pairs])


@dataclass
class Search:
    """A walk downhill in held-out error. ``lam`` is fixed unless it is None.

    ``share`` is the share of the items that the folds cover.
    """

    X: Floats
    folds: list[Fold]
    hyperkernel: Hyperkernel
    margin: str
    max_rank: int
    lam: float | None
    share: float
    tried: list[Candidate] = field(default_factory=list)

    def best(self, scalings: Sequence[str], sigma: float | None) -> Candidate:
        first = best = min(self._path(name, sigma or 1.0, DECADES[0]) for name in scalings)
        for ladder in SIGMAS if sigma is None else ():
            for width in ladder:
                found = self._path(best.scaling, width, max(best.decade - 2, DECADES[0]))
                if not self._beats(found, best) and math.isfinite(best.error):
                    break
                best = min(found, best)
            if best is not first:
                break
        return best

    def _beats(self, found: Candidate, best: Candidate) -> bool:
        """By enough to go on? Smaller lambdas gain ever less, and slow a large final fit most."""
        return found.error < min(0.97 * best.error, best.error - LEAST_GAIN / self.share)

    def _path(self, scaling: str, sigma: float, first_decade: int) -> Candidate:
        """The best lambda at one sigma, from large to small while that helps."""
        scaled = Scaler.fit(self.X, scaling, sigma)(self.X)
        spaces = [PairSpace(self.hyperkernel, scaled[f.kept], self.max_rank) for f in self.folds]
        variance = spaces[0].left.var(axis=0).sum() * spaces[0].right.var(axis=0).sum()
        magnitude = round(math.log10(max(variance, 1e-30)))
        starts: list[Floats | None] = [None] * len(spaces)
        best = Candidate(math.inf, scaling, sigma, self.lam or 10.0 ** (magnitude - 4), 4)
        for decade in range(first_decade, first_decade + 1 if self.lam else DECADES.stop):
            lam = self.lam or 10.0 ** (magnitude - decade)
            solutions = [
                rough_solution(Problem(space, fold.train, self.margin, lam), start)
                for space, fold, start in zip(spaces, self.folds, starts, strict=True)
            ]
            unsolved = max(solution.gap for solution in solutions) > ROUGH_GAP
            if unsolved and (self.margin == "hard" or not self.lam):
                break  # the final fit would not converge either
            starts = [solution.W for solution in solutions]
            errors = [
                fold.test.error(space.pairwise(solution.W, scaled)[tuple(fold.test.pairs.T)])
                for space, fold, solution in zip(spaces, self.folds, solutions, strict=True)
            ]
            found = Candidate(float(np.mean(errors)), scaling, sigma, lam, decade)
            self.tried.append(found)
            # On neighbours the error is flat until lambda is small enough to fit anything at all.
            stalled = not self._beats(found, best) and solutions[0].objective < 0.8
            best = min(found, best)
            if stalled:
                break
        return best


def rough_solution(problem: Problem, start: Floats | None = None) -> Solution:
    """Near enough to the optimum to judge a setting by, or to start from."""
    name = solvers.choose("auto", problem)
    if name == "lbfgs":
        return lbfgs.solve(problem, ROUGH_GAP, ROUGH_ITERATIONS, start)
    return solvers.SOLVERS[name].solve(problem, ROUGH_GAP / 10, ROUGH_ITERATIONS)
