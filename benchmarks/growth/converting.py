"""Importing and exporting. A job on an import has it in `files`, beside a model of one variable."""

from benchmarks.growth.job import Job

TINY = {"kind": "network", "variables": {"X": {"p": 0.5}}}


def chain(n):
    rows = [[0.5, 0.3, 0.2], [0.1, 0.6, 0.3], [0.25, 0.25, 0.5]]
    variables = {"X0": {"states": list("abc"), "p": rows[0]}}
    for v in range(1, n):
        own = [list(row) for row in rows]
        variables[f"X{v}"] = {"states": list("abc"), "given": [f"X{v - 1}"], "table": own}
    return {"kind": "network", "variables": variables}


def gates(n):
    causes = {f"C{i}": {"p": 0.1} for i in range(8)}
    effects = {f"E{i}": {"noisy_or": {"causes": dict.fromkeys(causes, 0.3)}} for i in range(n)}
    return {"kind": "network", "variables": causes | effects}


def tsukamoto(n):
    """FLL needs a term of its own for each rule."""
    return {
        "kind": "fuzzy",
        "inference": {"defuzzify": "weighted_average"},
        "inputs": {"a": {"range": [0, 1], "terms": {"high": {"ramp": [0, 1]}}}},
        "outputs": {"b": {"range": [0, 1], "terms": {"high": {"ramp": [0, 1]}}}},
        "rules": [f"if a is high then b is high with {(i + 1) / n:.5f}" for i in range(n)],
    }


def xdsl_chain(n):
    node = '<cpt id="X{}"><state id="a"/><state id="b"/>{}<probabilities>{}</probabilities></cpt>\n'
    later = (node.format(v, f"<parents>X{v - 1}</parents>", ".9 .1 .2 .8") for v in range(1, n))
    return f"<smile><nodes>{node.format(0, '', '.5 .5')}{''.join(later)}</nodes></smile>"


def net_counts(n):
    """Rows of counts, which become fractions."""
    states = " ".join(f'"s{i}"' for i in range(n))
    rows = "\n".join(f"({i + 1} {2 * i + 3} 7)" for i in range(n))
    return (
        f'node A {{ states = ({states}); }} node B {{ states = ("a" "b" "c"); }}\n'
        f"potential (A) {{ data = ({'1 ' * n}); }} potential (B | A) {{ data = ({rows}); }}"
    )


def fcl_inputs(n):
    lines = ["FUNCTION_BLOCK VAR_INPUT", *(f"a{i} : REAL;" for i in range(n)), "END_VAR"]
    lines += ["VAR_OUTPUT b : REAL; END_VAR DEFUZZIFY b TERM high := 3; END_DEFUZZIFY"]
    lines += [f"FUZZIFY a{i} TERM high := (0, 0) (1, 1); END_FUZZIFY" for i in range(n)]
    lines += ["RULEBLOCK", *(f"RULE {i} : IF a{i} IS high THEN b IS high;" for i in range(n))]
    return "\n".join([*lines, "END_RULEBLOCK END_FUNCTION_BLOCK"])


def exporting(name, size, model, suffix):
    command, python = f"convert model.yaml out.{suffix}", f"model.convert('out.{suffix}')"
    return Job(f"To {suffix.upper()}: {name}", size, model, command, python)


def importing(name, size, text, suffix):
    file = f"in.{suffix}"
    command, python = f"convert {file} out.yaml", f"uncertc.load('{file}').convert('out.yaml')"
    title = f"From {suffix.upper()}: {name}"
    return Job(title, size, lambda n: TINY, command, python, lambda n: {file: text(n)})


JOBS = [
    importing("a chain of N variables", 1_000, xdsl_chain, "xdsl"),
    importing("N rows of counts", 1_000, net_counts, "net"),
    importing("N inputs and rules", 300, fcl_inputs, "fcl"),
    exporting("a chain of N variables", 1_000, chain, "bif"),
    exporting("N noisy-ORs of 8 causes", 30, gates, "xmlbif"),
    exporting("N Tsukamoto rules on one term", 1_000, tsukamoto, "fll"),
]
