"""The recursions of `kernels.py` in logarithms, for chains with states too faint for doubles."""

import math

import numpy as np

from uncertc.runtime.kernels import kernel
from uncertc.runtime.tables import Array

_NEGLIGIBLE = 45  # a term so far below the largest logarithm adds nothing to their sum


@kernel
def log_product(vector: Array, matrix: Array, result: Array) -> None:
    """`matrix @ vector`, in logarithms."""
    for i in range(len(result)):
        top, total = -np.inf, 0.0
        for j in range(len(vector)):
            top = max(top, matrix[i, j] + vector[j])
        for j in range(len(vector)):
            term = matrix[i, j] + vector[j]
            if term > top - _NEGLIGIBLE:
                total += math.exp(term - top)
        result[i] = top + math.log(total)


@kernel
def _log_normalise(vector: Array) -> float:
    """The largest comes off first: it may be too large to add the rest of the sum to."""
    top, total = -np.inf, 0.0
    for i in range(len(vector)):
        top = max(top, vector[i])
    if top == -np.inf:
        return -np.inf
    for i in range(len(vector)):
        vector[i] -= top
        if vector[i] > -_NEGLIGIBLE:
            total += math.exp(vector[i])
    rest = math.log(total)
    for i in range(len(vector)):
        vector[i] -= rest
    return float(top + rest)


@kernel
def forward(
    predicted: Array, transposed: Array, moves: Array, emissions: Array, rows: Array, beliefs: Array
) -> tuple[int, float]:
    """Returns the position of an impossible step or else -1, and the log-likelihood."""
    total, skipped = 0.0, len(rows) - len(beliefs)
    for t in range(len(rows)):
        belief = beliefs[max(t - skipped, 0)]
        if t:
            matrix = transposed[moves[t] if len(transposed) > 1 else 0]
            log_product(beliefs[max(t - 1 - skipped, 0)], matrix, predicted)
        for j in range(len(belief)):
            belief[j] = predicted[j] + emissions[rows[t], j]
        total += _log_normalise(belief)
        if total == -np.inf:
            return t, total
    return -1, total


@kernel
def backward(
    matrices: Array,
    emissions: Array,
    moves: Array,
    rows: Array,
    begin: int,
    beliefs: Array,
    future: Array,
    pairs: Array,
) -> None:
    """Here `pairs` gains the expected counts themselves, transposed."""
    size = len(future)
    weights, onward = np.empty(size), np.empty(size)
    for t in range(len(rows) - 1, -1 if begin else 0, -1):
        move, belief = moves[t] if len(matrices) > 1 else 0, beliefs[begin + t - 1]
        for j in range(size):
            weights[j] = future[j] + emissions[rows[t], j]
        log_product(weights, matrices[move], future)
        for i in range(size):
            belief[i] += future[i]
        total = _log_normalise(belief)
        for i in range(size):
            future[i] -= total
            if len(pairs) and belief[i] > -np.inf:
                for j in range(size):
                    onward[j] = matrices[move, i, j] + weights[j]
                _log_normalise(onward)
                for j in range(size):
                    if onward[j] > -np.inf:
                        pairs[move, j, i] += math.exp(belief[i] + onward[j])
