"""A fuzzy system as FLL. What fuzzylite has no word for becomes a `Function` term."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import groupby

from uncertc.compiler.formats.fuzzy.formulas import ARITY
from uncertc.compiler.formats.fuzzy.rules import AFTER_A_CLAUSE
from uncertc.compiler.formats.fuzzy.vocabulary import (
    FUZZYLITE_HEDGES,
    NOUNS,
    TSUKAMOTO_SHAPES,
    signatures,
    spelling,
)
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
from uncertc.compiler.writers.fuzzy.shapes import (
    degree_text,
    formula_text,
    linear_form,
    points_of,
    trapezoid_of,
)
from uncertc.compiler.writers.identifiers import Namer
from uncertc.compiler.writers.notes import listing
from uncertc.runtime.fuzzy.model import ANY, NOT, Clause, Rule, Term, Variable, clauses_in
from uncertc.runtime.parameters import Binding

RESOLUTION = 1000  # of fuzzylite's grid, as in its later versions
_SHAPES = signatures("fll")
_HEDGES = {own: word for word, own in FUZZYLITE_HEDGES.items()}
_KEYWORDS = frozenset(("if", "is", "any", *AFTER_A_CLAUSE, *FUZZYLITE_HEDGES))


def write(compiled: Compiled, binding: Binding) -> Written:
    writer = _Writer(Export(compiled, binding, "FLL"), _KEYWORDS)
    lines = list(writer.lines())
    if writer.has_functions:  # which reserve more names
        writer = _Writer(Export(compiled, binding, "FLL"), {*_KEYWORDS, *ARITY, "x", "pi"})
        lines = list(writer.lines())
    return writer.export.written(lines, listing("Terms are added", writer.added))


def _fits(name: str, reserved: Collection[str] = _KEYWORDS) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)) and name.lower() not in reserved


def _description(text: str, indent: str = "  ") -> list[str]:
    return [f"{indent}description: {said}"] if (said := one_line(text.replace("#", " "))) else []


class _Writer:
    def __init__(self, export: Export, reserved: Collection[str]) -> None:
        self.export, self.system = export, export.system
        variables = self.system.variables
        self.names = export.names([v.name for v in variables], lambda name: _fits(name, reserved))
        self.has_functions = False
        self.added: list[str] = []
        self.terms: list[dict[str, str]] = []
        self.term_names: list[list[str]] = []
        for variable, name in zip(variables, self.names, strict=True):
            names = export.names([term.name for term in variable.terms], _fits, name)
            bodies = (self._term(variable, term) for term in variable.terms)
            self.terms.append(dict(zip(names, bodies, strict=True)))
            self.term_names.append(names)
        self.namers = [Namer(names, _fits, "t") for names in self.term_names]
        self.hedged: dict[Clause, str] = {}
        self.concluded = Counter[tuple[int, int]]()
        self.depths = [0] * len(variables)
        for v in self.system.order:
            self.depths[v] = max((self.depths[r] + 1 for r in self.system.reads[v]), default=0)

    def lines(self) -> Iterator[str]:
        """fuzzylite runs rules and outputs in file order, so each follows what it reads."""
        compiled, variables = self.export.compiled, self.system.variables
        rules = sorted(
            self.system.rules,
            key=lambda rule: max(self.depths[c.variable] for c in clauses_in(rule.premise)),
        )
        said = [self._rule(rule) for rule in rules]
        yield f"Engine: {one_line(compiled.title.replace('#', ' ')) or 'model'}"
        yield from _description(compiled.about, "")
        for v in sorted(range(len(variables)), key=self.depths.__getitem__):
            yield from self._variable(v)
        for number, (operators, run) in enumerate(groupby(said, lambda rule: rule[0]), 1):
            yield f"RuleBlock: rules{number if number > 1 else ''}"
            yield "  enabled: true"
            yield from (f"  {NOUNS[k]}: {spelling(k, own, 'fll')}" for k, own in operators.items())
            yield "  activation: General"
            yield from (f"  rule: {text}" for _, texts in run for text in texts)

    def _variable(self, v: int) -> Iterator[str]:
        export, variable = self.export, self.system.variables[v]
        yield f"{'Input' if variable.is_input else 'Output'}Variable: {self.names[v]}"
        yield from _description(export.about(v))
        yield "  enabled: true"
        yield f"  range: {export.texts(variable.range or (-math.inf, math.inf))}"
        yield f"  lock-range: {str(variable.outside == 'clamp').lower()}"
        if variable.defuzzifier:
            kind = "TakagiSugeno" if variable.is_sugeno else "Tsukamoto"
            option, own = kind if variable.is_weighted else RESOLUTION, variable.aggregation
            yield f"  aggregation: {spelling('aggregation', own, 'fll') if own else 'none'}"
            yield f"  defuzzifier: {spelling('defuzzify', variable.defuzzifier, 'fll')} {option}"
            default = "nan" if variable.default is None else export.text(variable.default)
            yield f"  default: {default}"
            yield "  lock-previous: false"
        yield from (f"  term: {name} {body}" for name, body in self.terms[v].items())

    def _function(self, text: str) -> str:
        self.has_functions = True
        return f"Function {text}"

    def _term(self, variable: Variable, term: Term) -> str:
        export = self.export
        if term.shape == "value":
            if (form := linear_form(export, term)) is None:
                names = dict(zip(self.system.positions, self.names, strict=True))
                return self._function(formula_text(export, term, names))
            is_linear = any(form[:-1])
            return (
                f"Linear {export.texts(form)}" if is_linear else f"Constant {export.text(form[-1])}"
            )
        name, numbers = self._shape(term)
        if variable.is_weighted and name not in (_SHAPES[s].name for s in TSUKAMOTO_SHAPES):
            raise export.refusal(f"the Tsukamoto term {term.name}, for its shape", term.place)
        if not name:
            return self._function(degree_text(export, term))
        height = export.height(term)
        return f"{name} {export.texts([*numbers, height] if height != 1 else numbers)}"

    def _shape(self, term: Term) -> tuple[str, list[Fraction | float]]:
        """No name if fuzzylite has none for it."""
        if signature := _SHAPES.get(term.shape):
            numbers = self.export.arranged(term, signature)
            is_step = term.shape in ("s_curve", "pi_curve") and numbers[0] == numbers[1]
            return ("", []) if is_step else (signature.name, [*numbers])  # it is 0 at that edge
        if not (points := points_of(self.export, term)):
            return "", []
        if corners := trapezoid_of(points):
            a, b, c, d = corners
            if (a < b and d == math.inf) or (c < d and a == -math.inf):
                return "Ramp", [a, b] if a < b else [d, c]
            return ("Triangle", [a, b, d]) if b == c else ("Trapezoid", corners)
        has_edge = len({x for x, _ in points}) < len(points)
        return ("", []) if has_edge else ("Discrete", [n for point in points for n in point])

    def _rule(self, rule: Rule) -> tuple[dict[str, str], list[str]]:
        """Its operators, and the rules that say it."""
        export, premise = self.export, premise_of(rule)
        used: dict[str, str] = {}
        for group in groups_in(premise):
            if used.setdefault(group.key, group.operator) != group.operator:
                what = "`not` before this group, since `and` and `or` are not De Morgan duals"
                raise export.refusal(what, rule.place)
        operators = dict(zip(("and", "or", "implication"), rule.operators, strict=True)) | used
        condition = self._premise(premise, rule)
        weight = "" if rule.weight is None else f" with {export.text(rule.weight)}"
        plain, hedged = list[str](), list[str]()
        for clause in rule.conclusions:
            apart = clause.hedges and self.system.variables[clause.variable].hedges_strength
            (hedged if apart else plain).append(self._conclusion(clause, rule))
        # fuzzylite would carry a hedge on to the next conclusion.
        thens = [" and ".join(plain + hedged[:1]), *hedged[1:]]
        return operators, [f"if {condition} then {then}{weight}" for then in thens]

    def _premise(self, premise: Premise, rule: Rule) -> str:
        if isinstance(premise, Group):
            texts = ((self._premise(part, rule), isinstance(part, Group)) for part in premise.parts)
            return f" {premise.key} ".join(f"({text})" if group else text for text, group in texts)
        v, term, hedges = premise
        variable = self.system.variables[v]
        if term == ANY:
            return f"{self.names[v]} is {'not ' * (hedges.count(NOT) % 2)}any"
        if variable.aggregation in (None, "sum") and self.concluded[v, term] > 1:
            what = f"this condition on {variable.name}: it would not cap a sum of rules at 1"
            raise self.export.refusal(what, rule.place)
        if not (variable.is_input or variable.hedges_strength) and any(
            (c.variable, c.term) == (v, term) for c in self.hedged
        ):
            what = f"this condition on {variable.name}, whose term a rule concludes with a hedge"
            raise self.export.refusal(what, rule.place)
        lacking = (i for i, hedge in enumerate(hedges, 1) if self._hedge(hedge) is None)
        return self._clause(premise, max(lacking, default=0) * variable.is_input, rule)

    def _conclusion(self, clause: Clause, rule: Rule) -> str:
        v, term, hedges = clause
        variable = self.system.variables[v]
        self.concluded[v, term] += 1
        inside = 0 if variable.hedges_strength else len(hedges)
        if inside and variable.is_weighted:
            raise self.export.refusal("a hedge on the shape of a Tsukamoto term", rule.place)
        is_tsukamoto = variable.is_weighted and not variable.is_sugeno
        if is_tsukamoto and not variable.aggregation and self.concluded[v, term] > 1:
            name = self.term_names[v][term]  # pyfuzzylite would add up the strengths for one term
            return self._said(clause, self._add(v, name, self.terms[v][name]), rule)
        return self._clause(clause, inside, rule)

    def _clause(self, clause: Clause, inside: int, rule: Rule) -> str:
        """The first hedges to apply, `inside` of them, go into a term of their own."""
        v, term, hedges = clause
        name = self.term_names[v][term]
        if inside and (inner := clause._replace(hedges=hedges[:inside])) not in self.hedged:
            text = degree_text(self.export, self.system.variables[v].terms[term], inner.hedges)
            stem = " ".join([*inner.hedges[::-1], name])
            self.hedged[inner] = self._add(v, stem, self._function(text))
        name = self.hedged[inner] if inside else name
        return self._said(clause._replace(hedges=hedges[inside:]), name, rule)

    def _said(self, clause: Clause, term: str, rule: Rule) -> str:
        words = []
        for hedge in reversed(clause.hedges):
            if (own := self._hedge(hedge)) is None:
                raise self.export.refusal(f"the hedge `{hedge}` on a strength", rule.place)
            words += own
        return " ".join([self.names[clause.variable], "is", *words, term])

    def _hedge(self, hedge: str) -> list[str] | None:
        """fuzzylite's words for it. Its powers are those of 2."""
        if (power := self.export.power(hedge)) is None:
            return [_HEDGES[hedge]]
        doublings = power.numerator.bit_length() - power.denominator.bit_length()
        if power != Fraction(2) ** doublings or abs(doublings) > 8:
            return None
        return ["very" if doublings > 0 else "somewhat"] * abs(doublings)

    def _add(self, v: int, stem: str, body: str) -> str:
        name = self.namers[v].like(stem)
        self.terms[v][name] = body
        self.added.append(f"{name} to {self.names[v]}")
        return name
