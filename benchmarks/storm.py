"""The symbolic benchmark's job for the Storm model checker, as a parametric Markov chain.

The chain draws one relevant variable a step, and forgets each once its children are drawn. A draw
that disagrees with the evidence ends in a sink.
"""

import tempfile
from fractions import Fraction
from itertools import product
from pathlib import Path

import stormpy

from benchmarks.common import timed


def drawing_order(variables, target, evidence):
    """The ancestors of the target and the evidence, greedily keeping few of them in memory."""
    parents = {}
    pending = [target, *evidence]
    while pending:
        if (name := pending.pop()) not in parents:
            parents[name] = variables[name].get("given", ())
            pending += parents[name]
    order = []  # built from the end: a variable is placed once all its children are
    while len(order) < len(parents):
        left = [name for name in parents if name not in order]
        live = {parent for name in order for parent in parents[name]}
        ready = [name for name in left if not any(name in parents[other] for other in left)]
        order.append(min(ready, key=lambda name: len(set(parents[name]) - live) - (name in live)))
    return order[::-1], parents


def prism_program(source, target, evidence):
    variables = source["variables"]
    order, parents = drawing_order(variables, target, evidence)
    number = {name: i for i, name in enumerate(order)}
    last_use = {parent: i for i, name in enumerate(order) for parent in parents[name]}
    lines = ["dtmc", *(f"const double {name};" for name in source["parameters"]), "module network"]
    lines.append(f"step : [0..{len(order) + 1}] init 0;")
    lines += [f"v{i} : [0..{len(variables[name]['states'])}] init 0;" for name, i in number.items()]
    for name, i in number.items():
        variable = variables[name]
        forget = "".join(
            f" & (v{number[p]}'=0)" for p in parents[name] if last_use[p] == i and p != target
        )
        sink = f"(step'={len(order) + 1})" + "".join(f" & (v{j}'=0)" for j in range(i))
        keys = product(*(range(len(variables[p]["states"])) for p in parents[name]))
        for key, cells in zip(keys, variable.get("table") or [variable["p"]], strict=True):
            guard = "".join(f" & v{number[p]}={s}" for p, s in zip(parents[name], key, strict=True))
            moves = []
            for s, (state, cell) in enumerate(zip(variable["states"], cells, strict=True)):
                keep = f" & (v{i}'={s})" if name in last_use or name == target else ""
                move = (
                    f"(step'={i + 1}){keep}{forget}" if evidence.get(name, state) == state else sink
                )
                moves.append(f"({cell}) : {move}")
            lines.append(f"[] step={i}{guard} -> {' + '.join(moves)};")
    lines += [f"[] step>={len(order)} -> true;", "endmodule"]
    goals = [
        f"P=? [F step={len(order)} & v{number[target]}={s}]"
        for s in range(len(variables[target]["states"]))
    ]
    return "\n".join(lines), "; ".join(goals)


def posterior(source, target, evidence):
    """Seconds to find the closed forms, once the chain is built, and the first state's value."""
    stormpy.numbers.clear_pools()
    text, goals = prism_program(source, target, evidence)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "network.pm").write_text(text)
        program = stormpy.parse_prism_program(str(Path(folder, "network.pm")))
    properties = stormpy.parse_properties(goals, program)
    chain = stormpy.build_model[stormpy.RationalFunction](program, properties)
    start = chain.initial_states[0]
    seconds, forms = timed(
        lambda: [
            stormpy.model_checking(chain, p, only_initial_states=True).get_value(start)
            for p in properties
        ]
    )
    values = []
    for form in forms:
        declared = {p: str(source["parameters"][p.name]) for p in form.gather_variables()}
        point = {p: stormpy.RationalFunctionCoefficient(text) for p, text in declared.items()}
        values.append(Fraction(str(form.evaluate(point))))
    return seconds, float(values[0] / sum(values))
