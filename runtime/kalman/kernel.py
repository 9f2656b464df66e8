"""The recursions in doubles, which stop wherever rounding could show in an answer.

Beside each covariance go its `sizes`: cell i, j is off by about 1e-16 sqrt(sizes[i] sizes[j]).

A dimension is passed as a tuple. Its length is part of its type, so loops over it are unrolled.
An empty one stands for any length.
"""

from typing import Any, cast

import numpy as np

from uncertc.runtime.kernels import F, kernel
from uncertc.runtime.tables import Array

Dimension = tuple[int, ...]

LOSS = 1e5  # by which one step may magnify rounding, which leaves 11 digits
LOSS_A_STEP = 10  # more for the smoother, since the errors that its bound adds up mostly cancel
OF_GAINS, OF_SHIFTS = 1e-6, 1e-16  # how much the squares of their errors count in a size
STEADY, STEADY_IN_ALL = 1e-15, 1e-10  # changes of a covariance, in a step and in all, that are none
SMALLEST, LARGEST = 1e-200, 1e200


def _inlined(function: F) -> F:
    """A call would count references to every array, which takes longer than the arithmetic."""
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["forceinline"] = True
    return compiled


@_inlined
def _multiply(out: Array, a: Array, b: Array, rows: Dimension, n: Dimension) -> None:
    """out = a b, where b is square."""
    for i in range(len(rows) or len(a)):
        for j in range(len(n) or len(b)):
            total = 0.0
            for k in range(len(n) or len(b)):
                total += a[i, k] * b[k, j]
            out[i, j] = total


@_inlined
def _add_product(out: Array, to: Array, a: Array, b: Array, rows: Dimension, n: Dimension) -> None:
    """out = to + a b', which is known to be symmetric."""
    for i in range(len(rows) or len(a)):
        for j in range(len(rows) or len(a)):
            if j <= i:
                total = to[i, j]
                for k in range(len(n) or a.shape[1]):
                    total += a[i, k] * b[j, k]
                out[i, j] = out[j, i] = total


@kernel
def _workspace(rows: int, n: int) -> Any:
    """For conditioning on `rows` numbers: see `_project` and `_condition`."""
    projected = np.zeros((rows, n)), np.zeros((rows, rows)), np.zeros((rows, rows)), np.zeros(rows)
    tall, square = np.zeros((n, rows)), np.zeros((n, n))
    return projected, (tall, tall.copy(), square, square.copy(), square.copy())


@_inlined
def _project(
    matrix: Array, noise: Array, p: Array, sizes: Array, out: Any, rows: Dimension, n: Dimension
) -> float:
    """For z = matrix x + noise, find cov(z, x) and var(z). Returns how far that magnifies rounding.

    The inverse of var(z) is whitener' diag(precisions) whitener. A constant has precision 0.
    """
    cross, spread, whitener, precisions = out
    count, loss = len(rows) or len(matrix), 0.0
    _multiply(cross, matrix, p, rows, n)
    _add_product(spread, noise, cross, matrix, rows, n)
    for i in range(count):  # Gram-Schmidt, in the inner product that `spread` defines
        for j in range(count):
            whitener[i, j] = i == j
    for i in range(count):
        pivot = 0.0
        for k in range(count):
            pivot += whitener[i, k] * spread[i, k]
        precisions[i] = 1 / pivot if SMALLEST < pivot < LARGEST else 0.0
        for j in range(count):
            if j > i:
                weight = 0.0
                for k in range(count):
                    weight += whitener[i, k] * spread[j, k]
                for k in range(count):
                    whitener[j, k] -= weight * precisions[i] * whitener[i, k]
    for j in range(count):
        scale = noise[j, j]
        for k in range(len(n) or len(p)):
            scale += matrix[j, k] * matrix[j, k] * sizes[k]
        if scale != 0 and precisions[j] == 0:
            loss += np.inf
        for i in range(count):
            loss += scale * whitener[i, j] * whitener[i, j] * precisions[i]
    return loss


@_inlined
def _condition(
    matrix: Array,
    noise: Array,
    p: Array,
    sizes: Array,
    projected: Any,
    loss: float,
    out: Any,
    left: Array,
    left_sizes: Array,
    rows: Dimension,
    n: Dimension,
) -> None:
    """After `_project`, find the gain, and in Joseph's form the covariance that is `left`."""
    cross, _, whitener, precisions = projected
    gain, work, kept, square, zero = out
    count, states = len(rows) or len(matrix), len(n) or len(p)
    for i in range(states):
        for j in range(count):
            total = 0.0
            for k in range(count):
                total += whitener[j, k] * cross[k, i]
            work[i, j] = total * precisions[j]
    _multiply(gain, work, whitener, n, rows)
    for i in range(states):
        size = OF_GAINS * loss * loss * p[i, i]  # the gain itself is off by 1e-16 loss
        for j in range(states):
            total = 1.0 if i == j else 0.0
            for k in range(count):
                total -= gain[i, k] * matrix[k, j]
            kept[i, j] = total
            size += total * total * sizes[j]
        for k in range(count):
            size += gain[i, k] * gain[i, k] * noise[k, k]
        left_sizes[i] = size
    _multiply(square, kept, p, n, n)
    _add_product(left, zero, square, kept, n, n)
    _multiply(work, gain, noise, n, rows)
    _add_product(left, left, work, gain, n, rows)


@_inlined
def _mask(
    system: Any, seen: Array, matrix: Array, noise: Array, n: Dimension, m: Dimension
) -> None:
    """A gap becomes a reading of pure noise, of variance 1."""
    observation, observation_noise = system[-2:]
    for i in range(len(m) or len(seen)):
        for j in range(len(n) or matrix.shape[1]):
            matrix[i, j] = observation[i, j] if seen[i] else 0.0
        for j in range(len(m) or len(seen)):
            noise[i, j] = observation_noise[i, j] if seen[i] and seen[j] else 1.0 * (i == j)


@_inlined
def _replace(p: Array, by: Array, tolerance: float, n: Dimension) -> bool:
    """Returns whether that made no difference."""
    same = True
    for i in range(len(n) or len(p)):
        for j in range(len(n) or len(p)):
            same &= abs(by[i, j] - p[i, j]) <= tolerance * min(by[i, i], by[j, j])
            p[i, j] = by[i, j]
    return same


@_inlined
def _add_image(out: Array, matrix: Array, x: Array, rows: Dimension, n: Dimension) -> None:
    """out += matrix x."""
    for i in range(len(rows) or len(out)):
        total = out[i]
        for j in range(len(n) or len(x)):
            total += matrix[i, j] * x[j]
        out[i] = total


@kernel
def forward(
    system: Any,
    readings: Array,
    controls: Array,
    start: int,
    stop: int,
    most: int,
    mean: Array,
    p: Array,
    floor: float,
    record: Any,
    n: Dimension,
    m: Dimension,
) -> tuple[int, int, int, float]:
    """Take steps from `start` to `stop`, each an update and a move, while they are accurate.

    `mean` and `p` are the prediction for `start`, and are left as that for the step reached. Being
    well conditioned, it is then right in every direction, and decimals can carry on from it.
    It works out at `most` so many covariances. Returns the step reached, how many those were,
    the readings used, and their squares plus the logarithm of their determinant.
    """
    _, _, transition, drift, control, observation, observation_noise = system
    means, covariances, gains, shifts, link_sizes = record
    states, sensors = len(n) or len(mean), len(m) or len(observation)
    (read, by_reading), (moved, by_move) = _workspace(sensors, states), _workspace(states, states)
    (_, _, whitener, precisions), predicted = read, moved[1]
    matrix, noise, seen = observation.copy(), observation_noise.copy(), np.zeros(sensors, np.bool_)
    errors, residuals = np.zeros(sensors), np.zeros(sensors)
    shift, updated = np.zeros(states), np.zeros(states)
    sizes, filtered_sizes, left_sizes = np.zeros(states), np.zeros(states), np.zeros(states)
    filtered, left = np.zeros((states, states)), np.zeros((states, states))
    steady, tolerance = False, min(STEADY, STEADY_IN_ALL / len(readings))
    skipped, used, misfit, log = len(readings) - len(means), 0, 0.0, 0.0
    worked = 0
    for t in range(start, stop):
        for i in range(sensors):
            steady &= seen[i] != np.isnan(readings[t, i])
            seen[i] = not np.isnan(readings[t, i])
        if not steady:  # covariances depend only on which sensors are read
            if worked == most:
                return t, worked, used, misfit
            _mask(system, seen, matrix, noise, n, m)
            for i in range(states):
                sizes[i] = p[i, i]
            loss = _project(matrix, noise, p, sizes, read, m, n)
            _condition(
                matrix, noise, p, sizes, read, loss, by_reading, filtered, filtered_sizes, m, n
            )
            accurate, log = loss < LOSS, 0.0
            for i in range(sensors):
                accurate &= precisions[i] > 0
                log -= np.log(precisions[i])
            for i in range(states):
                accurate &= filtered_sizes[i] <= LOSS * (filtered[i, i] + floor)
            loss = _project(transition, drift, filtered, filtered_sizes, moved, n, n)
            if not (accurate and loss < LOSS):
                return t, worked, used, misfit
            worked += 1
            if len(gains):
                _condition(
                    transition,
                    drift,
                    filtered,
                    filtered_sizes,
                    moved,
                    loss,
                    by_move,
                    left,
                    left_sizes,
                    n,
                    n,
                )
            steady = _replace(p, predicted, tolerance, n)
        for i in range(sensors):
            error = readings[t, i] if seen[i] else 0.0
            for j in range(states):
                error -= matrix[i, j] * mean[j]
            errors[i], residuals[i], used = error, 0.0, used + seen[i]
        _add_image(residuals, whitener, errors, m, m)
        misfit += log
        for i in range(sensors):
            misfit += residuals[i] * residuals[i] * precisions[i]
        for i in range(states):
            shift[i] = 0.0
        _add_image(shift, by_reading[0], errors, n, m)
        for i in range(states):
            updated[i], mean[i] = mean[i] + shift[i], 0.0
            for j in range(control.shape[1]):
                mean[i] += control[i, j] * controls[t, j]
        _add_image(mean, transition, updated, n, n)
        if len(gains):
            for i in range(states):
                means[t, i], shifts[t, i], link_sizes[t, i] = updated[i], shift[i], left_sizes[i]
                for j in range(states):
                    covariances[t, i, j], gains[t, i, j] = left[i, j], by_move[0][i, j]
        elif t >= skipped:
            for i in range(states):
                means[t - skipped, i] = updated[i]
                for j in range(states):
                    covariances[t - skipped, i, j] = filtered[i, j]
    return stop, worked, used, misfit


@kernel
def backward(record: Any, start: int, stop: int, error: Array, floor: float, n: Dimension) -> int:
    """Smooth the steps from `start` to `stop` in place, after all later ones.

    Returns the step at which rounding has grown too large, or else -1. `error` carries a bound on
    it back as a matrix, since gains can magnify it little by little.
    """
    means, covariances, gains, shifts, sizes = record
    states = len(n) or means.shape[1]
    covariance, shift = covariances[stop].copy(), shifts[stop].copy()
    gain, work, left = np.zeros_like(covariance), np.zeros_like(covariance), covariance.copy()
    zero, hindsight = np.zeros_like(covariance), np.zeros(states)
    for t in range(stop - 1, start - 1, -1):
        for i in range(states):
            error[i, i] += covariance[i, i] + OF_SHIFTS * shift[i] * shift[i]
            total = 0.0
            for j in range(states):
                gain[i, j], left[i, j] = gains[t, i, j], covariances[t, i, j]
                total += gain[i, j] * shift[j]
            hindsight[i] = total
        _multiply(work, gain, covariance, n, n)
        _add_product(covariance, left, work, gain, n, n)
        _multiply(work, gain, error, n, n)
        _add_product(error, zero, work, gain, n, n)
        for i in range(states):
            means[t, i] += hindsight[i]
            shift[i] = shifts[t, i] + hindsight[i]
            error[i, i] += sizes[t, i]
            if not error[i, i] <= (LOSS + LOSS_A_STEP * (len(means) - t)) * (
                covariance[i, i] + floor
            ):
                return t
            for j in range(states):
                covariances[t, i, j] = covariance[i, j]
    for i in range(states):
        shifts[start, i] = shift[i]
    return -1
