"""Closed-form `P(Cirrhosis)` on hepar2, with a parameter in each of its 16 largest tables."""

import multiprocessing
import statistics
from importlib.util import find_spec

import numpy as np
import sympy
from sympy.core.cache import clear_cache

import uncertc
from benchmarks.common import cases, header, network_file, row, timed
from uncertc.runtime.discrete.engine import Engine
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.formulas import evaluate
from uncertc.runtime.tables import objects

TARGET, PARAMETERS, RUNS, PATIENCE = "Cirrhosis", 16, 7, 120


def document():
    """The first cell of each first row is the parameter; the others share the rest as before."""
    model = uncertc.load(network_file("hepar2"))
    largest = sorted(model.variables, key=lambda name: -model.table(name).size)[:PARAMETERS]
    parameters, variables = {}, {}
    for name, variable in model.variables.items():
        table = model.table(name, fractions=True)
        rows = table.reshape(len(table) // table.shape[-1], table.shape[-1]).tolist()
        if name in largest:
            first, symbol = rows[0][0], f"p{len(parameters)}"
            parameters[symbol] = first
            rows[0] = [symbol, *(f"(1 - {symbol}) * {cell / (1 - first)}" for cell in rows[0][1:])]
        parents = model.parents(name)
        form = {"given": parents, "table": rows} if parents else {"p": rows[0]}
        variables[name] = {"states": variable.states, **form}
    return {"uncertc": 1, "kind": "network", "parameters": parameters, "variables": variables}


class ExpandedSympy:
    """The baseline arithmetic: sympy expressions, expanded after every step."""

    cell_bytes, boxed = 8, True

    def __init__(self, model):
        self.values = model.symbols

    def constant(self, number):
        return sympy.Rational(number.numerator, number.denominator)

    def bounded(self, value):
        return value

    def lift(self, table):
        return table.spread(objects([sympy.expand(evaluate(cell, self)) for cell in table.exact]))

    def product(self, left, right):
        expand = np.frompyfunc(sympy.expand, 1, 1)
        return lambda a, b: expand(a @ b)


def by_uncertc(source, evidence):
    model = uncertc.load(source)
    model.cost(f"P({TARGET})", evidence)  # both sides are timed with the plan already made
    clear_cache()
    seconds, answer = timed(model.solve, f"P({TARGET})", evidence, method="symbolic")
    return seconds, next(iter(answer.numeric().values()))


def by_sympy(source, evidence):
    model = uncertc.load(source)
    names, variables = model.runtime.names, model.variables
    states = {names.index(name): variables[name].states.index(s) for name, s in evidence.items()}
    situation = Situation(states, {}, (), frozenset())
    engine = Engine(model.runtime)
    plan = engine.table_plan([names.index(TARGET)], situation)
    clear_cache()
    seconds, (parts, _) = timed(engine.weights, plan, situation, ExpandedSympy(model))
    point = {p.symbol: sympy.Float(float(p.value), 30) for p in model.parameters.values()}
    values = [part.xreplace(point) for part in parts]
    return seconds, float(values[0] / sum(values))


def by_storm(source, evidence):
    from benchmarks.storm import posterior

    return posterior(source, TARGET, evidence)


def patiently(function, *args):
    """The function's result from a fresh process, or None if that takes too long."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(function, args).get(PATIENCE)
        except multiprocessing.TimeoutError:
            return None


def median_of_runs(function, *args):
    runs = [function(*args)]
    if runs[0][0] < 5:  # the first run also pays for imports
        runs = [function(*args) for _ in range(RUNS)]
    return statistics.median(seconds for seconds, _ in runs), runs[0][1]


def run():
    source = document()
    leaves = next(cases(uncertc.load(source)))
    header("Evidence", "uncertc, ms", "Expanded sympy, ms", "Ratio", "Storm, ms", "Ratio")
    for label, evidence in (("all leaves", leaves), ("none", {})):
        seconds, value = median_of_runs(by_uncertc, source, evidence)
        cells = []
        for peer in (by_sympy, by_storm):
            if peer is by_storm and not find_spec("stormpy"):
                cells += "not installed", ""
            elif (result := patiently(median_of_runs, peer, source, evidence)) is None:
                cells += f"over {1000 * PATIENCE:,}", f"over {PATIENCE / seconds:,.0f}"
            else:
                assert abs(result[1] - value) < 1e-12, (result[1], value)
                cells += 1000 * result[0], result[0] / seconds
        row(label, 1000 * seconds, *cells)
