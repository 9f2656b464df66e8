"""Lowering `kind: certainty`."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple, get_args

from uncertc.compiler.discrete.variables import Variables
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.grammar import Syntax
from uncertc.compiler.kinds import Finding, Language, Lowered
from uncertc.compiler.names import TRUTH_SPELLINGS, choice, fold
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.ordering import in_order
from uncertc.compiler.problems import Problems
from uncertc.compiler.queries import is_everything, parse_query, retracts
from uncertc.compiler.vocabulary import Vocabulary
from uncertc.runtime.certainty.idle import idle_rules
from uncertc.runtime.certainty.model import (
    Combination,
    Contribution,
    Fact,
    Question,
    RuleBase,
    Step,
    steps_read,
)
from uncertc.runtime.certainty.solver import Solver
from uncertc.runtime.errors import Diagnostic, ModelError, first_few
from uncertc.runtime.formulas import ONE, ZERO, Formula, Number, negative
from uncertc.runtime.parameters import Binding
from uncertc.runtime.propositions import Proposition, conjuncts, variables_in

_IN_A_RULE = "a name in any rule"


class _Rule(NamedTuple):
    conclusion: Fact
    contribution: Contribution
    node: Node
    # Sorted by this, rules in any order give the same digits, formulas and draws.
    content: tuple[str, str]


def lower(root: Node, numbers: Numbers, problems: Problems) -> Lowered:
    section = root["rules"]
    variables, parsed = _vocabulary(root, numbers, problems)
    rules: list[_Rule] = []
    for i in section.steps:
        with problems:
            rules += _rule(section[i], parsed, variables, numbers, problems)
    threshold: Number = ZERO
    combination: Combination = "emycin"
    with problems:
        if node := root.get("threshold"):
            threshold = numbers.bounded(numbers.number(node), node, "The threshold", ONE)
    with problems:
        combination = choice(root, "combine", get_args(Combination))
    language = _Language(variables, rules, len(section.value), whole=not problems.failures)
    with problems:
        by_conclusion: dict[Fact, list[_Rule]] = {}
        for rule in sorted(rules, key=lambda rule: (rule.conclusion, rule.content)):
            by_conclusion.setdefault(rule.conclusion, []).append(rule)
        contributions = {f: tuple(r.contribution for r in rs) for f, rs in by_conclusion.items()}
        needs = _steps(by_conclusion, variables)
        model = RuleBase(variables.all(), contributions, needs, threshold, combination)
        return Lowered(language, Solver(model))
    return Lowered(language, None)


def _vocabulary(
    root: Node, numbers: Numbers, problems: Problems
) -> tuple[Variables, dict[str, Syntax]]:
    if declared := root.get("variables"):
        return Variables([declared], numbers, problems), {}
    vocabulary = Vocabulary("To give it states, declare every name under `variables`.")
    parsed = {}
    for i in root["rules"].steps:
        for key in ("if", "then"):
            with problems:
                node = root["rules"][i][key]
                parsed[node.value] = vocabulary.read(node, concluded=key == "then")
    if problems.failures:  # a name may be missing, and every use of it would be one more error
        raise ModelError
    return vocabulary.variables(root, _IN_A_RULE, numbers, problems), parsed


def _rule(
    node: Node,
    parsed: Mapping[str, Syntax],
    variables: Variables,
    numbers: Numbers,
    problems: Problems,
) -> Iterator[_Rule]:
    before = problems.failures
    with problems:
        premise = _plain(variables.proposition(node["if"], parsed.get(node["if"].value)), variables)
    with problems:
        then = _plain(
            variables.proposition(node["then"], parsed.get(node["then"].value)), variables
        )
    cf = numbers.bounded(numbers.number(node["cf"]), node["cf"], "A certainty", ONE, -ONE)
    if problems.failures > before:
        return
    spelt = repr(premise)
    for part in dict.fromkeys(conjuncts(then) or [then]):
        fact = part.args[0] if part.op == "not" else part
        if fact.op != "is":
            message = "A rule concludes a fact, its negation, or several of those joined by `and`."
            raise node["then"].error("bad-rule", message)
        assert isinstance(node.step, int)
        signed = cf if fact is part else negative(cf)
        contribution = Contribution(premise, signed, node.place(), node.step + 1)
        yield _Rule(Fact(fact.variable, fact.state), contribution, node, (spelt, repr(signed)))


def _plain(proposition: Proposition, variables: Variables) -> Proposition:
    """With `X = false` as `not X`, since a Boolean is a single fact."""
    op, args, v, state = proposition
    if op != "is":
        return Proposition(op, tuple(_plain(arg, variables) for arg in args))
    if (truth := variables[v].truth) is None or state == truth:
        return proposition
    return Proposition("not", (Proposition("is", (), v, truth),))


def _steps(rules: Mapping[Fact, list[_Rule]], variables: Variables) -> dict[Step, tuple[Step, ...]]:
    declared = variables.all()
    needs: dict[Step, dict[Step, Node]] = {v: {} for v, d in enumerate(declared) if d.truth is None}
    for fact, listed in rules.items():
        needs[fact] = {}
        for _, (premise, cf, _, _), node, _ in listed:
            assert premise is not None
            needs[fact].update(dict.fromkeys(steps_read(premise, declared), node))
            if fact.variable in needs and (isinstance(cf, Formula) or cf == 1):
                needs[fact.variable][fact] = node  # it could rule its siblings out

    def cycle_error(cycle: list[Step]) -> ModelError:
        links = [needs[later][step] for step, later in pairwise(cycle)]
        nodes = list({node.step: node for node in links}.values())
        shown = [f"rule {int(n.step) + 1} concludes {n['then'].value}" for n in nodes]
        message = f"These rules form a cycle: {first_few(shown, 6)}."
        if any(isinstance(step, int) for step in cycle):
            message += " A rule that can make one state certain also bears on the other states."
        return nodes[0].error("cycle", message)

    return {step: tuple(needs.get(step, ())) for step in in_order(needs, cycle_error)}


class _Language(Language):
    default_query = "CF(*)"
    conditions_are_evidence = True

    def __init__(self, variables: Variables, rules: list[_Rule], count: int, whole: bool) -> None:
        """Unless the rules are `whole`, a name may be in one that has been reported as faulty."""
        self.variables, self._count, self._whole = variables, count, whole
        self._conclusions = list(dict.fromkeys(rule.conclusion for rule in rules))
        premises = (rule.contribution.premise for rule in rules)
        self._used = {
            *variables_in(*filter(None, premises)),
            *(f.variable for f in self._conclusions),
        }

    def counts(self) -> dict[str, int]:
        return {"variables": len(self.variables), "rules": self._count}

    def doubts(self, document: Node, model: RuleBase, binding: Binding) -> list[Diagnostic]:
        if binding.value(model.threshold) == 1:
            message = "No rule can ever fire, because no premise can be above a threshold of 1."
            return [Diagnostic("never-fires", message, document["threshold"].place())]
        return [
            Diagnostic(
                "never-fires",
                f"Rule {number} can never fire: no evidence can bring its premise above 0.",
                document["rules"][number - 1]["if"].place(),
            )
            for number in idle_rules(model)
        ]

    def query(self, node: Node) -> Question:
        _, items, _ = parse_query(node, ["CF"])
        variables = self.variables
        if is_everything(items):
            return Question(
                {
                    variables[v].fact_name(s): Proposition("is", (), v, s)
                    for v, s in self._conclusions
                }
            )
        if not items:
            raise node.error("bad-query", "Ask CF(*), or about a proposition as in CF(a and b).")
        if len(items) == 1 and items[0].kind == "NAME" and not variables.is_constant(items[0]):
            v = self._in_a_rule(variables.named(node, items[0]), node)
            if variables[v].truth is None:
                states = enumerate(variables[v].states)
                return Question({name: Proposition("is", (), v, s) for s, name in states})
        proposition = variables.proposition(node, Syntax("both", 0, args=items))
        for v in variables_in(proposition):
            self._in_a_rule(v, node)
        return Question(_plain(proposition, variables))

    def _in_a_rule(self, v: int, node: Node) -> int:
        if self._whole and v not in self._used:
            message = f"{quoted(self.variables[v].name)} is declared, but is not {_IN_A_RULE}."
            raise node.error("unknown-name", message)
        return v

    def finding(self, name: Node, value: Node, numbers: Numbers) -> Finding:
        v = self._in_a_rule(self.variables.names.index(name), name)
        variable, states = self.variables[v], self.variables.states(v)
        if retracts(value, states if variable.truth is None else numbers.parameters):
            return Finding(v, None, variable.name, None)
        if variable.truth is not None and isinstance(value.value, str):
            truth = _truth(value, numbers)
            spelt = value.value if truth is None else str(truth).lower()
            return Finding(v, {variable.truth: _given(value, numbers)}, variable.name, spelt)
        if isinstance(value.value, str):
            state = states.index(value)
            certain = Contribution(None, ONE, value.place())
            return Finding(v, {state: certain}, variable.name, variable.states[state])
        given, shown = {}, {}
        for key in value.value:
            if (state := states.index(value.key(key))) in given:
                raise value.key(key).error(
                    "duplicate-key", f"{states.names[state]} is listed twice."
                )
            given[state], shown[states.names[state]] = _given(value[key], numbers), value[key].value
        if variable.truth is not None and (false := given.pop(1 - variable.truth, None)):
            if given:
                message = f"{variable.name} is one fact, so give the certainty of only one side."
                raise value.error("bad-evidence", message)
            given = {variable.truth: false._replace(cf=negative(false.cf))}
        return Finding(v, given, variable.name, shown)


def _truth(node: Node, numbers: Numbers) -> bool | None:
    """In a model with parameters, `t` or `f` is more likely one of those, misspelt or removed."""
    word = fold(node.value) if isinstance(node.value, str) else ""
    if (
        not word.isalpha()
        or node.value in numbers.parameters
        or (len(word) == 1 and numbers.parameters)
    ):
        return None
    return TRUTH_SPELLINGS.get(word)


def _given(node: Node, numbers: Numbers) -> Contribution:
    """Its limits are checked again when solving, because a call may override it."""
    cf: Number
    if (truth := _truth(node, numbers)) is not None:
        cf = ONE if truth else -ONE
    else:
        cf = numbers.number(node)
        numbers.bounded(numbers.binding.value(cf, node.place()), node, "A certainty", ONE, -ONE)
    return Contribution(None, cf, node.place())
