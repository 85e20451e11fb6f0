"""L-BFGS with a diagonal preconditioner that may change at every step.

SciPy's takes no preconditioner, and its own work per step costs more than our whole objective.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from ordembed.arrays import Floats

MEMORY = 8
PATIENCE = 4
"""Progress is judged over this many steps, since a single short one proves nothing."""

Function = Callable[[Floats], tuple[float, Floats, Floats]]
"""Returns the value, the gradient and a guess at 1 / curvature; 0 there holds a variable fixed."""


class Minimum(NamedTuple):
    at: Floats
    value: float
    n_iter: int
    converged: bool


def minimise(function: Function, at: Floats, *, enough: float, max_iter: int) -> Minimum:
    """Descend until a step gains less than ``enough`` on average."""
    steps, changes = np.zeros((2, MEMORY, len(at)))
    value, gradient, reach = function(at)
    values, stored = [value], 0
    for iteration in range(max_iter):
        direction, slope = _direction(gradient, reach, steps, changes, stored)
        length = 1.0
        while slope * length < -1e-6 * enough:
            trial = at + length * direction
            new_value, new_gradient, new_reach = function(trial)
            if new_value <= value + 1e-4 * length * slope:
                break
            vertex = -slope * length / (2 * (new_value - value - slope * length))
            length *= min(vertex, 0.5) if vertex > 0.1 else 0.1
        else:  # nothing to gain in this direction
            if not stored:
                return Minimum(at, value, iteration, True)
            stored = 0
            continue
        step, change = trial - at, new_gradient - gradient
        if step @ change > 0:
            steps[stored % MEMORY], changes[stored % MEMORY] = step, change
            stored += 1
        else:  # the surface bends down here, so what was learnt no longer holds
            stored = 0
        at, value, gradient, reach = trial, new_value, new_gradient, new_reach
        values.append(value)
        if len(values) > PATIENCE and values[-1 - PATIENCE] - value < PATIENCE * enough:
            return Minimum(at, value, iteration + 1, True)
    return Minimum(at, value, max_iter, False)


@numba.njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _direction(
    gradient: Floats, reach: Floats, steps: Floats, changes: Floats, stored: int
) -> tuple[Floats, float]:
    """The two-loop recursion: the search direction, and the slope along it."""
    size, used = len(gradient), min(stored, MEMORY)
    direction, shares, overlaps = np.empty(size), np.empty(MEMORY), np.empty(MEMORY)
    for at in range(size):
        direction[at] = -gradient[at]
    stretch = 1.0
    for age in range(used):
        step, change = steps[(stored - 1 - age) % MEMORY], changes[(stored - 1 - age) % MEMORY]
        overlap = along = expected = 0.0
        for at in range(size):
            overlap += step[at] * change[at]
            along += step[at] * direction[at]
            expected += reach[at] * change[at] * change[at]
        if age == 0:
            stretch = overlap / expected
        shares[age], overlaps[age] = along / overlap, overlap
        for at in range(size):
            direction[at] -= along / overlap * change[at]
    for at in range(size):
        direction[at] *= stretch * reach[at]
    for age in range(used - 1, -1, -1):
        step, change = steps[(stored - 1 - age) % MEMORY], changes[(stored - 1 - age) % MEMORY]
        along = 0.0
        for at in range(size):
            along += change[at] * direction[at]
        share = shares[age] - along / overlaps[age]
        for at in range(size):
            direction[at] += share * step[at]
    slope = 0.0
    for at in range(size):
        slope += gradient[at] * direction[at]
    return direction, slope
