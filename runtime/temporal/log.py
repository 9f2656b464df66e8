"""What is observed and what is given at each step, at one binding."""

import math
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.cases import Findings
from uncertc.runtime.discrete.graph import ancestors
from uncertc.runtime.discrete.readings import resolved, spread, too_far
from uncertc.runtime.errors import NoAnswerError, QueryError, impossible_evidence
from uncertc.runtime.formulas import ZERO
from uncertc.runtime.parameters import Binding
from uncertc.runtime.steps import Readings
from uncertc.runtime.tables import Array, Table
from uncertc.runtime.temporal.model import Evidence, Process

MISSING = -1


class Step(NamedTuple):
    """`states` has the inputs of this step and the last. `soft` has likelihoods and readings."""

    number: int
    states: dict[int, int]
    soft: dict[int, Any]  # a Table, or the position of a reading


class Log:
    """Position 0 is the step after `offset`. `before` has the inputs of step `offset` itself."""

    def __init__(
        self,
        process: Process,
        evidence: Evidence,
        binding: Binding,
        offset: int = 0,
        before: Evidence | None = None,
        memory: int | None = None,
    ) -> None:
        self.process, self.binding, self.offset = process, binding, offset
        self.memory = memory  # the user's limit on what is kept of the steps
        self.findings: dict[int, Findings] = {}
        self.readings: dict[int, Readings] = {}
        self.inputs: dict[int, Array] = {}  # from the step before position 0
        for v, column in sorted(evidence.items()):
            if isinstance(column, Readings) and process.variables[v].normals:
                self.readings[v] = column._replace(doubles=column.at(binding))
            elif v not in process.inputs:
                self.findings[v] = self._binned(v, column)
        for v in process.inputs:
            last, own = (self._states(v, part.get(v)) for part in (before or {}, evidence))
            self.inputs[v] = np.r_[last[0] if len(last) else MISSING, own]
        lengths = [len(f.codes) for f in self.findings.values()]
        self.length = max([*lengths, *(len(r.doubles) for r in self.readings.values())], default=0)
        self.observed = [  # those with evidence at some step
            v for v in (*self.findings, *self.readings) if self.present(v, self.length).any()
        ]

    def _binned(self, v: int, column: Findings | Readings) -> Findings:
        model, binding = self.process.later, self.binding
        if isinstance(column, Findings):
            distinct = (resolved(model, {v: finding}, binding)[v] for finding in column.distinct)
            return Findings(tuple(distinct), column.codes)
        cuts, x = [float(binding.value(cut)) for cut in model.variables[v].cuts], column.at(binding)
        codes = np.where(np.isnan(x), len(cuts) + 1, np.searchsorted(cuts, x, side="right"))
        return Findings((*range(len(cuts) + 1), None), codes)

    def _states(self, v: int, column: Findings | Readings | None) -> Array:
        if column is None:
            return np.empty(0, np.intp)
        distinct, codes = self._binned(v, column)
        return np.array([MISSING if s is None else s for s in distinct], np.intp).take(codes)

    @property
    def reading_count(self) -> int:
        return sum(int(self.present(v, self.length).sum()) for v in self.readings)

    def present(self, v: int, count: int) -> Array:
        if v in self.readings:
            return padded(~np.isnan(self.readings[v].doubles), count, False)
        distinct, codes = self.findings[v]
        if None not in distinct:
            return padded(np.ones(len(codes), bool), count, False)
        return padded(np.array([f is not None for f in distinct]).take(codes), count, False)

    def is_known_throughout(self, v: int, count: int) -> bool:
        if v not in self.findings or len(self.findings[v].codes) < count:
            return False
        return all(isinstance(finding, int) for finding in self.findings[v].distinct)

    def input_states(self, v: int, count: int) -> Array:
        """Of an input, or of `previous.` one."""
        n = self.process.n
        return padded(self.inputs[v % n][v < n :], count, MISSING)

    def step(self, i: int) -> Step:
        """An input that is missing is not needed, so any state will do."""
        states, soft, n = {}, dict[int, Any](), self.process.n
        for v, given in self.inputs.items():
            states[v + n], states[v] = (
                max(int(given[j]), 0) if j < len(given) else 0 for j in (i, i + 1)
            )
        for v, (distinct, codes) in self.findings.items():
            if i < len(codes) and (finding := distinct[codes[i]]) is not None:
                (states if isinstance(finding, int) else soft)[v] = finding
        for v, readings in self.readings.items():
            if i < len(readings.doubles) and not math.isnan(readings.doubles[i]):
                soft[v] = i
        return Step(self.offset + i + 1, states, soft)

    def normals(self, v: int, count: int) -> tuple[Array, Array, Array]:
        """Its readings by step, and the means and the deviations of its distributions."""
        variable, x = self.process.variables[v], padded(self.readings[v].doubles, count, np.nan)
        means = np.array([float(self.binding.value(normal.mean)) for normal in variable.normals])
        sds = np.array([float(spread(normal, self.binding)) for normal in variable.normals])
        reach = limits.DEVIATIONS * sds
        low, high = (means - reach).max(), (means + reach).min()
        if np.fmin.reduce(x, initial=np.inf) < low or np.fmax.reduce(x, initial=-np.inf) > high:
            far = (x < low) | (x > high)
            raise too_far(variable, f" at step {self.offset + 1 + far.argmax()}")
        return x, means, sds

    def log_densities(self, v: int, count: int) -> Array:
        """Of a reading under each of its distributions, less ln √(2π), by step. NaN is a gap."""
        x, means, sds = self.normals(v, count)
        return np.asarray(-(((x[:, None] - means) / sds) ** 2) / 2 - np.log(sds))

    def require_inputs(self, count: int, always: Iterable[int]) -> None:
        """Those behind the evidence at a step, and behind `always` at each of `count` steps."""
        process, missing = self.process, []
        if not self.inputs:
            return
        groups = [(list(always), np.ones(count, bool))]
        groups += [([v], self.present(v, count)) for v in self.observed]
        at_start = np.arange(count) + self.offset == 0
        for variables, when in groups:
            for network, part in ((process.first, at_start), (process.later, ~at_start)):
                for v in ancestors(network, variables, process.given):
                    if v % process.n in process.inputs:
                        lacking = np.flatnonzero(when & part & (self.input_states(v, count) < 0))
                        missing += [
                            (i + (v < process.n), v % process.n) for i in lacking[:1].tolist()
                        ]
        if missing:
            position, v = min(missing)
            name, step = process.variables[v].name, self.offset + position
            message = f"The input {name} is needed at step {step}, and has no value there."
            raise QueryError.of("missing-input", message)

    def after(self, count: int, chosen: Mapping[int, int]) -> "Log":
        """The steps after the first `count`, with no evidence, and with `chosen` from then on."""
        log = copy(self)
        log.offset, log.length, log.findings, log.readings = self.offset + count, 0, {}, {}
        log.observed = []
        log.inputs = {
            v: padded(given, max(len(given), count + 1), MISSING)[count:]
            for v, given in self.inputs.items()
        }
        log.inputs |= {v: np.array([state, state]) for v, state in chosen.items()}
        return log

    def pinned(self, states: Mapping[int, int]) -> "Log | None":
        """With variables of the unrolled network in these states; None if it says otherwise."""
        log = copy(self)
        log.findings = dict(self.findings)
        for timed, state in states.items():
            i, v = divmod(timed, self.process.n)
            distinct, codes = log.findings.get(v, Findings((), np.empty(0, np.intp)))
            known = distinct[codes[i]] if i < len(codes) else None
            if isinstance(known, int) and known != state:
                return None
            pin: Any = state
            if isinstance(known, Table):
                pin = Table.of([w if s == state else ZERO for s, w in enumerate(known.exact)])
            codes = padded(codes, max(len(codes), i + 1), len(distinct)).copy()
            codes[i] = len(distinct) + 1
            log.findings[v] = Findings((*distinct, None, pin), codes)
            log.length = max(log.length, i + 1)
            log.observed = list(dict.fromkeys([*log.observed, v]))
        return log


def padded(values: Array, count: int, fill: Any) -> Array:
    if len(values) >= count:
        return values[:count]
    return np.concatenate([values, np.full(count - len(values), fill, values.dtype)])


def impossible_at(step: int) -> NoAnswerError:
    return impossible_evidence(f"It becomes impossible at step {step}.")
