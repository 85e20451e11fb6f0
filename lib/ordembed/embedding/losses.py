"""The losses of ``OrdinalEmbedding``, and the one pass over the data that evaluates them.

A row costs a function of its two squared distances, ``near`` and ``far``. Rows go in blocks that
stay in the cache: gather the distances, price them in a loop that compiles to vector
instructions, and scatter the slopes. Everything compiled together lives in this file, because
numba's cache does not notice a change in another one.
"""

import math

import numba
import numpy as np
from numba.extending import register_jitable

from ordembed.arrays import Floats, Ints

LOSSES = ("logistic", "soe", "ste", "tste", "ckl")
LOGISTIC, SOE, STE, TSTE, CKL = range(len(LOSSES))
BLOCK = 256

_FAST = {"fastmath": {"reassoc", "contract", "arcp", "nsz", "nnan"}, "error_model": "numpy"}
_inlined = register_jitable(forceinline=True, **_FAST)


@_inlined
def exp_minus(x: float) -> float:
    """exp(-x) for x >= 0, levelling off at exp(-40). Unlike the C library's, it vectorises."""
    small, value = min(x, 40.0) / -64.0, 1.0
    for order in range(12, 0, -1):
        value = 1.0 + value * small * (1.0 / order)
    for _ in range(6):
        value *= value
    return value


@_inlined
def log(x: float) -> float:
    """log(x) for x > 0, from the exponent's bits and the series of artanh. It vectorises too."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa within sqrt(2) of 1
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio, series = (mantissa - 1.0) / (mantissa + 1.0), 0.0
    for order in range(15, 0, -2):
        series = 1.0 / order + series * ratio * ratio
    return 2.0 * ratio * series + np.int32(exponent) * math.log(2.0)


@_inlined
def _softplus(x: float) -> tuple[float, float]:
    """log(1 + exp(x)) and its slope."""
    tail = exp_minus(abs(x))
    return max(x, 0.0) + log(1.0 + tail), (1.0 if x > 0 else tail) / (1.0 + tail)


# Each loss returns its value and its derivatives by near and by far.


@_inlined
def _logistic(near: float, far: float, lapse: float) -> tuple[float, float, float, float]:
    """-log(lapse / 2 + (1 - lapse) logistic(d_far - d_near)); also its derivative by lapse."""
    near, far = math.sqrt(near), math.sqrt(far)
    tail = exp_minus(abs(far - near))
    likelier = 1.0 / (1.0 + tail)
    judged = likelier if far > near else tail * likelier
    chance = lapse / 2 + (1.0 - lapse) * judged
    slope = (1.0 - lapse) * tail * likelier * likelier / chance
    return -log(chance), slope / (2 * near), -slope / (2 * far), (judged - 0.5) / chance


@_inlined
def _soe(near: float, far: float) -> tuple[float, float, float]:
    """max(0, 1 + d_near - d_far)^2: Terada and von Luxburg (2014)."""
    near, far = math.sqrt(near), math.sqrt(far)
    shortfall = max(0.0, 1.0 + near - far)
    return shortfall * shortfall, shortfall / near, -shortfall / far


@_inlined
def _ste(near: float, far: float) -> tuple[float, float, float]:
    """-log logistic(far - near): van der Maaten and Weinberger (2012)."""
    value, slope = _softplus(near - far)
    return value, slope, -slope


@_inlined
def _tste(near: float, far: float, freedom: float) -> tuple[float, float, float]:
    """-log(t(near) / (t(near) + t(far))), t(x) = (1 + x / v)^(-(v + 1) / 2): the same paper."""
    power = (freedom + 1.0) / 2
    value, slope = _softplus(power * log((freedom + near) / (freedom + far)))
    return value, slope * power / (freedom + near), -slope * power / (freedom + far)


@_inlined
def _ckl(near: float, far: float) -> tuple[float, float, float]:
    """-log((far + 1) / (near + far + 2)): Tamuz et al. (2011), with mu as the unit."""
    both = near + far + 2.0
    return log(both / (far + 1.0)), 1.0 / both, 1.0 / both - 1.0 / (far + 1.0)


@_inlined
def _gather(points: Floats, rows: Ints, width: int, near: Floats, far: Floats) -> None:
    for row in range(len(rows)):
        i, j, k, l = rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
        to_near = to_far = 0.0
        for axis in range(width):
            first, second = points[i, axis] - points[j, axis], points[k, axis] - points[l, axis]
            to_near += first * first
            to_far += second * second
        near[row], far[row] = to_near, to_far


@_inlined
def _scatter(
    points: Floats, rows: Ints, width: int, near: Floats, far: Floats, gradient: Floats
) -> None:
    for row in range(len(rows)):
        i, j, k, l = rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
        by_near, by_far = 2 * near[row], 2 * far[row]
        for axis in range(width):
            pull = by_near * (points[i, axis] - points[j, axis])
            push = by_far * (points[k, axis] - points[l, axis])
            gradient[i, axis] += pull
            gradient[j, axis] -= pull
            gradient[k, axis] += push
            gradient[l, axis] -= push


@numba.njit(cache=True, **_FAST)
def evaluate(
    points: Floats,
    rows: Ints,
    weights: Floats,
    loss: int,
    shape: float,
    blur: float,
    gradient: Floats,
) -> tuple[float, float, float, float, float]:
    """Add the loss's gradient to ``gradient`` (n, d), and return sums over the rows.

    ``rows`` is (m, 4) uint32, and empty ``weights`` are all 1. ``shape`` is the lapse rate, or
    t-STE's degrees of freedom. ``blur`` > 0 is added to every squared distance, which rounds off
    the corner where two points meet.

    The sums are the loss, its derivative by the lapse rate, and the squared slopes by a
    distance, by the log of the map's size and by the lapse rate. Those three estimate curvatures.
    """
    near, far, count = np.empty(BLOCK), np.empty(BLOCK), np.ones(BLOCK)
    total = by_lapse = bend = bend_size = bend_lapse = 0.0
    width = points.shape[1]
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        if len(weights):
            count = weights[start : start + BLOCK]
        if width == 2:  # a constant width unrolls the loops
            _gather(points, block, 2, near, far)
        elif width == 3:
            _gather(points, block, 3, near, far)
        else:
            _gather(points, block, width, near, far)

        if loss == LOGISTIC:
            for row in range(len(block)):
                a, b, weight = near[row] + blur, far[row] + blur, count[row]
                value, by_a, by_b, slope = _logistic(a, b, shape)
                total += weight * value
                by_lapse += weight * slope
                bend += weight * 2 * (a * by_a * by_a + b * by_b * by_b)
                bend_size += weight * 4 * (a * by_a + b * by_b) ** 2
                bend_lapse += weight * slope * slope
                near[row], far[row] = weight * by_a, weight * by_b
        else:
            for row in range(len(block)):
                a, b, weight = near[row] + blur, far[row] + blur, count[row]
                if loss == SOE:
                    value, by_a, by_b = _soe(a, b)
                elif loss == STE:
                    value, by_a, by_b = _ste(a, b)
                elif loss == TSTE:
                    value, by_a, by_b = _tste(a, b, shape)
                else:
                    value, by_a, by_b = _ckl(a, b)
                total += weight * value
                bend += weight * 2 * (a * by_a * by_a + b * by_b * by_b)
                bend_size += weight * 4 * (a * by_a + b * by_b) ** 2
                near[row], far[row] = weight * by_a, weight * by_b

        if width == 2:
            _scatter(points, block, 2, near, far, gradient)
        elif width == 3:
            _scatter(points, block, 3, near, far, gradient)
        else:
            _scatter(points, block, width, near, far, gradient)
    return total, by_lapse, bend, bend_size, bend_lapse
