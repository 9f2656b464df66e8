"""The recursions for a chain of few states, compiled, with four states in each vector operation.

At step t the transition is `matrices[moves[t]]`, or the only matrix if there is one, and the
likelihoods are `emissions[rows[t]]`. Last axes are padded to whole vectors. `unrolled` is a tuple
as long as the number of states if they fit one vector, and else empty. That makes the number a
constant, and lets a step hand its vector to the next in a register, which is faster than memory.
"""

import math
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from uncertc.runtime.kernels import kernel
from uncertc.runtime.tables import Array

LANES = 4

# With transitions above LEAST_MOVE and likelihoods raised to LEAST_EMISSION, two checks on each
# step rule out underflow, and keep what the raising adds under 1e-25 of any prediction.
LEAST_MOVE, LEAST_EMISSION = 1e-60, 1e-150
_LEAST_PREDICTION, _LEAST_TOTAL = 1e-65, 1e-40
_DRIFT = 1e10  # how far a total may stray from 1; dividing at every step would set the pace

_DEEPEST = 5e199  # half the square of 1e100 deviations; more might overflow, and look impossible

FINISHED, TOO_FAINT = -1, -2

# The compiler does not vectorise loops as short as these, so the vectors are spelt out.
_VECTOR, _INDEX = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(32)
_numba: Any = extending


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
_numba.register_model(_Lanes)(lambda dmm, kind: _numba.models.PrimitiveModel(dmm, kind, _VECTOR))


def _operation(result: Any, emit: Any) -> Any:
    """`emit(builder, *values)` writes its code. An array stands for its first byte."""

    def define(context: Any, *arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = [builder.extract_value(packed[0], i) for i in range(len(arguments))]
            for i, kind in enumerate(arguments):
                if isinstance(kind, types.Array):
                    values[i] = context.make_array(kind)(context, builder, values[i]).data
            return emit(builder, *values)

        packing: Any = types.StarArgTuple
        return result(packing.from_types(arguments)), generate

    return _numba.intrinsic(define)


def _at(builder: Any, data: Any, position: Any, vector: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


def _emit_spread(builder: Any, x: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), x, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)([0] * LANES))


def _emit_sum(builder: Any, v: Any) -> Any:
    a, b, c, d = (builder.extract_element(v, _INDEX(i)) for i in range(LANES))
    return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))


def _emit_store_indices(builder: Any, data: Any, position: Any, v: Any) -> None:
    short = ir.VectorType(ir.IntType(16), LANES)
    whole = builder.trunc(builder.fptosi(v, ir.VectorType(_INDEX, LANES)), short)
    builder.store(whole, _at(builder, data, position, short), align=2)


def _emit_highest(builder: Any, v: Any) -> Any:
    lanes = (builder.extract_element(v, _INDEX(i)) for i in range(LANES))
    return reduce(lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), lanes)


def _emit_exp(builder: Any, x: Any) -> Any:
    """For x from -700 to 0: a power of 2, times Taylor's series for the rest."""
    words = ir.VectorType(ir.IntType(64), LANES)

    def times_plus(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=_FUSED), c, flags=_FUSED)

    def each(value: float) -> Any:
        return _VECTOR([value] * LANES)

    nearest = times_plus(x, each(1 / math.log(2)), each(-0.5))
    power = builder.fptosi(nearest, ir.VectorType(_INDEX, LANES))
    rest = times_plus(builder.sitofp(power, _VECTOR), each(-math.log(2)), x)
    terms, x = [each(1 / math.factorial(k)) for k in range(14)], rest
    while len(terms) > 1:  # Estrin's scheme, whose products do not wait for each other
        pairs = [times_plus(b, x, a) for a, b in zip(terms[::2], terms[1::2], strict=False)]
        terms, x = pairs + terms[2 * len(pairs) :], builder.fmul(x, x)
    (series,) = terms
    bits = builder.shl(builder.sext(power, words), words([52] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(series, words), bits), _VECTOR)


_FUSED = ("contract",)
_exp, _highest = _operation(_LANES, _emit_exp), _operation(types.float64, _emit_highest)
_load = _operation(_LANES, lambda b, data, i: b.load(_at(b, data, i), align=8))
_store = _operation(types.void, lambda b, data, i, v: b.store(v, _at(b, data, i), align=8) and None)
_store_indices = _operation(types.void, _emit_store_indices)
_spread, _sum = _operation(_LANES, _emit_spread), _operation(types.float64, _emit_sum)
_lane = _operation(types.float64, lambda b, v, i: b.extract_element(v, i))
_plus = _operation(_LANES, lambda b, u, v: b.fadd(u, v, flags=_FUSED))
_times = _operation(_LANES, lambda b, u, v: b.fmul(u, v, flags=_FUSED))
_if_above = _operation(
    _LANES, lambda b, u, v, yes, no: b.select(b.fcmp_ordered(">", u, v), yes, no)
)


@kernel
def add_densities(logs: Array, readings: Array, means: Array, sds: Array) -> float:
    """Add each step's log-densities less their largest, and return the sum of those largest.

    Padding has a mean of 0 and an infinite deviation.
    """
    width, weights, offsets = len(means), math.sqrt(0.5) / sds, -np.log(sds)
    centres, densities, deepest, shift = -means, np.empty(width), _spread(_DEEPEST), 0.0
    for t in range(len(readings)):
        if not math.isnan(readings[t]):
            top = _spread(-np.inf)
            for c in range(0, width, LANES):
                z = _times(_plus(_spread(readings[t]), _load(centres, c)), _load(weights, c))
                depth = _if_above(deepest, _times(z, z), _times(z, z), deepest)
                own = _plus(_load(offsets, c), _times(depth, _spread(-1.0)))
                top = _if_above(own, top, own, top)
                _store(densities, c, own)
            shift += _highest(top)
            for c in range(0, width, LANES):
                own = _plus(_load(densities, c), _spread(-_highest(top)))
                _store(logs, t * width + c, _plus(_load(logs, t * width + c), own))
    return shift


@kernel
def likelihoods(logs: Array) -> tuple[Array, Array]:
    """Each row over the power of 2 that brings its largest just under 1, and those exponents."""
    count, width = logs.shape
    result, shifts = np.empty((count, width)), np.zeros(count, np.int64)
    floor, never = _spread(math.log(LEAST_EMISSION)), _spread(-np.inf)
    for t in range(count):
        top = never
        for c in range(0, width, LANES):
            top = _if_above(_load(logs, t * width + c), top, _load(logs, t * width + c), top)
        shifts[t] = math.ceil(max(_highest(top), -1e15) * (1 / math.log(2)))
    for t in range(count):
        shift = _spread(-shifts[t] * math.log(2))
        for c in range(0, width, LANES):
            own = _load(logs, t * width + c)
            x = _plus(own, shift)
            value = _exp(_if_above(x, floor, x, floor))
            _store(result, t * width + c, _if_above(own, never, value, _spread(0.0)))
    return result, shifts


@kernel
def forward(
    start: Array,
    matrices: Array,
    moves: Array,
    emissions: Array,
    shifts: Array,
    rows: Array,
    beliefs: Array,
    unrolled: Any,
) -> tuple[int, float, int]:
    """Filter into `beliefs`, which has rows for the last steps. `start` is the first prediction.

    Returns FINISHED, TOO_FAINT or the position of an impossible step, and the likelihood as a
    mantissa and an exponent.
    """
    size = len(unrolled) if len(unrolled) else matrices.shape[1]
    width = LANES if len(unrolled) else len(start)
    work, zero, least = np.zeros(2 * width), _spread(0.0), _spread(1.0)
    mantissa, exponent, joint, skipped = 1.0, 0, zero, len(rows) - len(beliefs)
    for t in range(len(rows)):
        here, row = (t & 1) * width, rows[t]
        matrix, sums = moves[t] * size * width if len(matrices) > 1 else 0, zero
        for c in range(0, width, LANES):
            predicted = zero if t else _load(start, c)
            for i in range(size):
                weight = _lane(joint, i) if len(unrolled) else work[np.uint64(width - here + i)]
                move = _load(matrices, matrix + i * width + c)
                predicted = _plus(predicted, _times(_spread(weight), move))
            least = _if_above(predicted, zero, _if_above(predicted, least, least, predicted), least)
            joint = _times(predicted, _load(emissions, row * width + c))
            _store(work, here + c, joint)
            sums = _plus(sums, joint)
        total = _sum(sums)
        exponent += shifts[np.uint64(row)]
        if t >= skipped:
            for c in range(0, width, LANES):
                share = _times(_load(work, here + c), _spread(1 / total))
                _store(beliefs, (t - skipped) * width + c, share)
        if not 1 / _DRIFT < total < _DRIFT or t == len(rows) - 1:
            faint = _sum(_if_above(least, _spread(_LEAST_PREDICTION), zero, _spread(1.0))) > 0
            if faint or total < _LEAST_TOTAL:
                return (t if total == 0 and not faint else TOO_FAINT), 0.0, 0
            for c in range(0, width, LANES):
                joint = _times(_load(work, here + c), _spread(1 / total))
                _store(work, here + c, joint)
            mantissa *= total
            if not 1e-200 < mantissa < 1e200:
                mantissa, shift = math.frexp(mantissa)
                exponent += shift
    return FINISHED, mantissa, exponent


@kernel
def backward(
    transposed: Array,
    emissions: Array,
    moves: Array,
    rows: Array,
    begin: int,
    beliefs: Array,
    future: Array,
    pairs: Array,
    unrolled: Any,
) -> None:
    """For each step of a block at `begin`, turn the filtered belief before it into a smoothed one.

    `future` is the likelihood of all after the block, and is left as that of all from its start.
    Unless `pairs` is empty, it gains each move's expected count over its chance, transposed.
    """
    size = len(unrolled) if len(unrolled) else transposed.shape[1]
    width = LANES if len(unrolled) else beliefs.shape[1]
    weights, zero = np.zeros(width), _spread(0.0)
    for t in range(len(rows) - 1, -1 if begin else 0, -1):
        matrix = moves[t] * size * width if len(transposed) > 1 else 0
        before, sums = (begin + t - 1) * width, zero
        for c in range(0, width, LANES):
            _store(weights, c, _times(_load(future, c), _load(emissions, rows[t] * width + c)))
        for c in range(0, width, LANES):
            own, belief = zero, _load(beliefs, before + c)
            for j in range(size):
                move = _load(transposed, matrix + j * width + c)
                own = _plus(own, _times(_spread(weights[np.uint64(j)]), move))
            own = _if_above(belief, zero, own, zero)
            _store(future, c, own)
            sums = _plus(sums, _times(belief, own))
        total = _sum(sums)
        scale = _spread(1 / total)
        for c in range(0, width, LANES):
            share = _times(_load(beliefs, before + c), scale)
            _store(beliefs, before + c, _times(share, _load(future, c)))
            for j in range(size if len(pairs) else 0):
                at, weight = matrix + j * width + c, _spread(weights[np.uint64(j)])
                _store(pairs, at, _plus(_load(pairs, at), _times(weight, share)))
        if not 1 / _DRIFT < total < _DRIFT:
            for c in range(0, width, LANES):
                _store(future, c, _times(_load(future, c), scale))


@kernel
def best_moves(
    transposed: Array,
    emissions: Array,
    moves: Array,
    rows: Array,
    following: Array,
    ahead: Array,
    scores: Array,
    tie: float,
    unrolled: Any,
) -> float:
    """Viterbi's recursion over a block, in logarithms. Returns what it took off the scores.

    It runs from the last step back, so that of tied paths the first from step 1 on is found.
    `following` gets the best state at each step after each state before it. `ahead` carries the
    best score of what is to come, and `scores` is left as that of the block's first states.
    """
    size = len(unrolled) if len(unrolled) else transposed.shape[1]
    width, offset = LANES if len(unrolled) else transposed.shape[2], 0.0
    highest = score = _load(ahead, 0)
    for t in range(len(rows) - 1, -1, -1):
        top = _spread(-np.inf)
        for c in range(0, width, LANES):
            future = highest if len(unrolled) else _load(ahead, c)
            score = _plus(future, _load(emissions, rows[t] * width + c))
            top = _if_above(score, top, score, top)
            _store(scores, c, score)
        if t % 8 == 0:
            offset += _highest(top)
            for c in range(0, width, LANES):
                score = _plus(_load(scores, c), _spread(-_highest(top)))
                _store(scores, c, score)
        matrix = moves[t] * size * width if len(transposed) > 1 else 0
        for c in range(0, width, LANES):
            highest, chosen, index = _spread(-np.inf), _spread(0.0), _spread(size - 1.0)
            for j in range(size - 1, -1, -1):
                move = _load(transposed, matrix + j * width + c)
                own = _lane(score, j) if len(unrolled) else scores[np.uint64(j)]
                candidate = _plus(_spread(own), move)
                chosen = _if_above(_plus(candidate, _spread(tie)), highest, index, chosen)
                highest = _if_above(candidate, highest, candidate, highest)
                index = _plus(index, _spread(-1.0))
            _store(ahead, c, highest)
            _store_indices(following, t * width + c, chosen)
    return offset


@kernel
def path(following: Array, first: int) -> Array:
    states, state = np.empty(len(following), np.int16), first
    states[0] = first
    for t in range(1, len(following)):
        states[t] = state = following[t, np.uint64(state)]
    return states
