"""A fuzzy system as FIS, with MATLAB's shapes. Hedges and the further norms are Octave's."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

from uncertc.compiler.formats.fuzzy.terms import span_of
from uncertc.compiler.formats.fuzzy.vocabulary import FIS_METHODS, NOUNS, signatures, spelling
from uncertc.compiler.pipeline import Compiled
from uncertc.compiler.writers import Written
from uncertc.compiler.writers.fuzzy.export import (
    Export,
    Group,
    Premise,
    groups_in,
    one_line,
    premise_of,
)
from uncertc.compiler.writers.fuzzy.shapes import linear_form, points_of, trapezoid_of
from uncertc.compiler.writers.identifiers import respelt
from uncertc.compiler.writers.notes import listing
from uncertc.compiler.writers.numerals import portable
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError, Place
from uncertc.runtime.fuzzy.model import ANY, NOT, Clause, Rule, Term, Variable
from uncertc.runtime.parameters import Binding

_SHAPES = signatures("fis")
_NAME = re.compile(r"""(?!.*//)[^'"=:,#%\[\]]+""")  # fuzzylite splits lines at these
_MATLAB = ("min", "max", "product", "probor", "sum")


def write(compiled: Compiled, binding: Binding) -> Written:
    writer = _Writer(Export(compiled, binding, "FIS"))
    lines = list(writer.lines())
    norms = [name for key, name in writer.methods.items() if key != "defuzzify"]
    lacking = [name for name in dict.fromkeys(norms) if name not in _MATLAB]
    lacking += ["hedges, which are written for Octave"] * writer.has_hedges
    return writer.export.written(lines, listing("MATLAB itself does not have", lacking))


def _fits(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name == one_line(name)


def _comments(text: str) -> list[str]:
    return [f"% {said}" for line in text.splitlines() if (said := one_line(line))]


class _Writer:
    def __init__(self, export: Export) -> None:
        self.export, self.variables = export, export.system.variables
        self.inputs = list(export.system.input_numbers.values())
        self.outputs = [v for v, variable in enumerate(self.variables) if not variable.is_input]
        self.names = export.names([variable.name for variable in self.variables], _fits)
        self.methods: dict[str, str] = {}
        self.with_any: set[int] = set()  # inputs that get a term that is 1 everywhere
        self.has_hedges = False
        for v, variable in enumerate(self.variables):
            self._require_expressible(v, variable)
        self.is_sugeno = any(variable.is_sugeno for variable in self.variables)

    def _use(self, key: str, operator: str, place: Place) -> None:
        if (first := self.methods.setdefault(key, operator)) != operator:
            what = f"both {first} and {operator}: it has one {NOUNS[key]} for the whole system"
            raise self.export.refusal(what, place)

    def _require_expressible(self, v: int, variable: Variable) -> None:
        name, sources = variable.name, self.export.system.rules_for[v]
        concluded = Counter(key.clause.term for key, rules in sources.items() for _ in rules)
        pools = variable.aggregation not in (None, "sum") and max(concluded.values(), default=0) > 1
        clamps = variable.outside == "clamp" and (variable.is_input or variable.is_weighted)
        chained = [r for r in sorted(self.export.system.reads[v]) if r in self.outputs]
        faults = {
            f"the `default` of {name}": variable.default is not None,
            f"`outside: clamp` on {name}": clamps,
            f"the Tsukamoto output {name}": variable.is_weighted and not variable.is_sugeno,
            f"the `aggregation` of the Sugeno output {name}": variable.is_sugeno and pools,
            f"an output that depends on another, as {name} does": chained,
        }
        for what, holds in faults.items():
            if holds:
                raise self.export.refusal(f"{what}. FLL can", variable.place)
        if variable.defuzzifier:
            self._use("defuzzify", variable.defuzzifier, variable.place)
            aggregation = None if variable.is_sugeno else variable.aggregation
            self._use("aggregation", aggregation or "sum", variable.place)

    def lines(self) -> Iterator[str]:
        export, compiled, system = self.export, self.export.compiled, self.export.system
        rows = [row for rule in system.rules for row in self._rows(rule)]
        usual = [*system.operators, "max", "centroid"]
        usual[2] = "product" if self.is_sugeno else usual[2]
        self.methods = dict(zip(FIS_METHODS, usual, strict=True)) | self.methods
        title = one_line(re.sub(r"['=#%]|//", " ", compiled.title)) or "model"
        yield from _comments(compiled.about)
        yield "[System]"
        yield f"Name='{title}'"
        yield f"Type='{'sugeno' if self.is_sugeno else 'mamdani'}'"
        yield "Version=2.0"
        yield f"NumInputs={len(self.inputs)}"
        yield f"NumOutputs={len(self.outputs)}"
        yield f"NumRules={len(rows)}"
        yield from (f"{FIS_METHODS[k]}='{spelling(k, m, 'fis')}'" for k, m in self.methods.items())
        for kind, group in (("Input", self.inputs), ("Output", self.outputs)):
            for number, v in enumerate(group, 1):
                yield from ["", *_comments(export.about(v)), f"[{kind}{number}]"]
                yield from self._variable(v)
        yield from ["", "[Rules]", *rows]

    def _variable(self, v: int) -> Iterator[str]:
        export, variable = self.export, self.variables[v]
        names = export.names([term.name for term in variable.terms], _fits, self.names[v])
        bodies = [self._term(variable, term) for term in variable.terms]
        if v in self.with_any:
            names = respelt([*names, "any"], _fits, "t")
            bodies.append(self._trapezoid(variable, [-math.inf] * 2 + [math.inf] * 2))
        yield f"Name='{self.names[v]}'"
        yield f"Range=[{export.texts(variable.range) if variable.range else self._span(variable)}]"
        yield f"NumMFs={len(names)}"
        for number, (name, (kind, numbers)) in enumerate(zip(names, bodies, strict=True), 1):
            yield f"MF{number}='{name}':'{kind}',[{export.texts(numbers)}]"

    def _span(self, variable: Variable) -> str:
        """FIS needs a range even where it has no effect."""
        export, terms = self.export, variable.terms
        values = [(linear_form(export, t) or [])[-1:] for t in terms if variable.is_sugeno]
        values = values or [export.values(term) for term in terms]
        floats = ([float(portable(value)[0]) for value in own] for own in values)
        return " ".join(span_of(zip((term.shape for term in terms), floats, strict=True)))

    def _term(self, variable: Variable, term: Term) -> tuple[str, Sequence[Fraction | float]]:
        export = self.export
        if term.shape == "value":
            if (form := linear_form(export, term)) is None:
                what = f"the value of {term.name}, which is not linear in the inputs. FLL can"
                raise export.refusal(what, term.place)
            return ("linear", form) if any(form[:-1]) else ("constant", form[-1:])
        if export.height(term) != 1:
            raise export.refusal(f"the `height` of {term.name}. FLL can", term.place)
        if points := points_of(export, term):
            if corners := trapezoid_of(points):
                return self._trapezoid(variable, corners)
        elif signature := _SHAPES.get(term.shape):
            return signature.name, export.arranged(term, signature)
        what = "`points` that are not a trapezoid" if points else f"the shape `{term.shape}`"
        raise export.refusal(f"{what}, as in {term.name}. FLL can", term.place)

    def _trapezoid(
        self, variable: Variable, corners: Sequence[Fraction | float]
    ) -> tuple[str, Sequence[Fraction | float]]:
        """An open side is closed beyond the range, where no value can fall."""
        a, b, c, d = corners
        if variable.range and not (variable.is_input and variable.outside == "extend"):
            low, high = map(self.export.binding.value, variable.range)
            if a == -math.inf:
                a, b = min(low, c) - (high - low), min(low, c)
            if d == math.inf:
                c, d = max(high, b), max(high, b) + (high - low)
        return ("trimf", [a, b, d]) if b == c else ("trapmf", [a, b, c, d])

    def _rows(self, rule: Rule) -> Iterator[str]:
        if not self.is_sugeno:
            self._use("implication", rule.operators.implication, rule.place)
        weight = "1" if rule.weight is None else self.export.text(rule.weight)
        layers: list[dict[int, str]] = []  # a row concludes one term of each output
        for clause in rule.conclusions:
            if (layer := next((own for own in layers if clause.variable not in own), None)) is None:
                layers.append(layer := {})
            layer[clause.variable] = self._code(clause, rule)
        for key, clauses in self._conditions(rule):
            codes = {clause.variable: self._code(clause, rule) for clause in clauses}
            if len(codes) < len(clauses):
                raise self.export.refusal("two conditions on one input under `and`", rule.place)
            for layer in layers:
                left = " ".join(codes.get(v, "0") for v in self.inputs)
                right = " ".join(layer.get(v, "0") for v in self.outputs)
                yield f"{left}, {right} ({weight}) : {1 if key == 'and' else 2}"

    def _conditions(self, rule: Rule) -> list[tuple[str, list[Clause]]]:
        """A row has one connective. `or` splits into rows if it and the aggregation are max."""
        premise = premise_of(rule)
        if not isinstance(premise, Group):
            return [("and", [premise])]
        clauses = [part for part in premise.parts if isinstance(part, Clause)]
        is_flat = len({clause.variable for clause in clauses}) == len(premise.parts)
        if is_flat:
            self._use(premise.key, premise.operator, rule.place)
            return [(premise.key, clauses)]
        for group in groups_in(premise):
            if group.key == "and":
                self._use("and", group.operator, rule.place)
            elif {group.operator, self.methods["aggregation"]} != {"max"}:
                what = (
                    "this rule, which mixes `and` with `or` or names an input twice. It splits "
                    "exactly only where `or` and the aggregation are both max"
                )
                raise self.export.refusal(what, rule.place)
        return [("and", clauses) for clauses in _alternatives(premise, rule.place)]

    def _code(self, clause: Clause, rule: Rule) -> str:
        """A term's position, with a tenth of the hedge's power added, and a minus for `not`."""
        v, term, hedges = clause
        variable, sign, power = self.variables[v], "", Fraction(1)
        if term == ANY:
            self.with_any.add(v)
            term, hedges = len(variable.terms), (NOT,) * hedges.count(NOT)
        if hedges and variable.hedges_strength and not variable.is_sugeno:
            raise self.export.refusal("`hedged: strength` on sets. FLL can", rule.place)
        for hedge in hedges:
            if hedge == NOT:
                sign = "" if sign else "-"
            elif (own := self.export.power(hedge)) is None or sign:
                what = f"the hedge `{hedge}`{' before `not`' * bool(sign)}. FLL can"
                raise self.export.refusal(what, rule.place)
            else:
                power *= 1 / own if variable.is_sugeno else own  # Octave takes a root there
        if power == 1:
            return f"{sign}{term + 1}"
        if (10 * power).denominator > 1 or power >= 10:
            what = "these hedges, since its powers go in tenths from 0.1 to 9.9"
            raise self.export.refusal(what, rule.place)
        self.has_hedges = True
        return f"{sign}{term + 1}.{int(10 * power):02}"


def _alternatives(premise: Premise, place: Place) -> list[list[Clause]]:
    """The disjunctive normal form, which is exact because every t-norm distributes over max."""
    if not isinstance(premise, Group):
        return [[premise]]
    parts = [_alternatives(part, place) for part in premise.parts]
    if premise.key == "or":
        return [clauses for part in parts for clauses in part]
    if math.prod(map(len, parts)) > limits.FORMULA_TERMS:
        message = f"In FIS this rule would be over {limits.FORMULA_TERMS:,} rules."
        raise ModelError.of("too-large", message, place)
    return [[clause for clauses in choice for clause in clauses] for choice in product(*parts)]
