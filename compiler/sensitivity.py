"""The questions about parameters, which wrap a query of any kind."""

import re
from collections.abc import Callable
from typing import Any, get_args

from uncertc.compiler.document import Node, quoted
from uncertc.compiler.grammar import masked
from uncertc.compiler.kinds import Language
from uncertc.compiler.names import fold
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.parameters import settable
from uncertc.compiler.queries import Excerpt
from uncertc.runtime.errors import ModelError
from uncertc.runtime.formulas import brief
from uncertc.runtime.sensitivity.questions import Goal, Sensitivity

_FORMS = {
    "gradient": "gradient(P(X = x))",
    "range": "range(P(X = x))",
    "threshold": "threshold(b, P(X = x) = 0.5), where b is a parameter",
    "switches": "switches(b), where b is a parameter",
}


def unwrapped(
    node: Node, language: Language, numbers: Numbers
) -> tuple[Node, Callable[[Any], Any]]:
    """The kind's own query, and a function from its question to the one that was asked."""
    goal: Any = _goal(node.value)
    if goal is None:
        return node, lambda question: question
    text = masked(node.value).rstrip()
    start, end = text.index("(") + 1, len(text) - 1
    wrong = node.error("bad-query", f"Write it like {_FORMS[goal]}.")
    if _closing(text, start - 1) != end or not text[start:end].strip():
        raise wrong
    if goal == "switches":
        if "decisions" not in language.counts():
            message = "switches(...) is about the best policy, and this model has no decisions."
            raise node.error("bad-query", message)
        name = text[start:end].partition("|")[0]
        if re.search("[(),]", name):
            raise wrong
        bar = start + len(name)
        parameter = _parameter(_part(node, start, bar), numbers)
        asked = Excerpt(node, f"MEU({node.value[bar:end]})", bar - len("MEU("))
        return asked, lambda question: Sensitivity(goal, question, asked.value, parameter)
    found = Sensitivity(goal, None, "")
    if goal == "threshold":
        comma = text.find(",", start)
        close = _closing(text, text.find("(", comma))
        if comma < 0 or "(" in text[start:comma] or text[close + 1 : end].lstrip()[:1] != "=":
            raise wrong
        level = _part(node, text.index("=", close) + 1, end)
        name = _parameter(_part(node, start, comma), numbers)
        found = found._replace(parameter=name, level=numbers.number(level))
        numbers.binding.value(found.level, level.place())
        start, end = comma + 1, close + 1
    inner = _part(node, start, end)
    if _goal(inner.value):
        raise inner.error("bad-query", f"{goal}(...) takes one of the model's own queries.")
    if "(" not in text[start:end]:
        raise wrong
    return inner, lambda question: found._replace(inner=question, text=inner.value)


def _goal(text: str) -> str | None:
    name, bracket, _ = text.partition("(")
    return goal if bracket and (goal := fold(name)) in get_args(Goal) else None


def _closing(text: str, opening: int) -> int:
    """The position of the bracket that closes another, or else the end of the text."""
    depth = 0
    for i in range(opening, len(text)) if opening >= 0 else ():
        depth += (text[i] == "(") - (text[i] == ")")
        if not depth:
            return i
    return len(text)


def _part(node: Node, start: int, end: int) -> Node:
    text = node.value[start:end]
    return Excerpt(node, text.strip(), end - len(text.lstrip()))


def _parameter(node: Node, numbers: Numbers) -> str:
    node.value = node.value.strip("`")
    if node.value in numbers.parameters and node.value not in numbers.binding.parameters:
        raise ModelError  # its own fault has been reported
    parameter = settable(node, numbers.binding.parameters)
    if parameter.range is None:
        message = (
            f"{quoted(parameter.name)} has no range to search. Declare it as "
            f"{{value: {brief(parameter.value)}, range: [LOW, HIGH]}}."
        )
        raise node.error("bad-query", message)
    return parameter.name
