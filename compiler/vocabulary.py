"""The names of a model that need not declare them: they are the ones that its rules use."""

import re
from collections.abc import Collection, Iterator, Sequence

from uncertc.compiler.discrete.variables import Variables
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.grammar import Syntax, masked, parse
from uncertc.compiler.names import TRUTH_SPELLINGS, fold
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import Problems

# With no declarations to check them against, `a<->b` would be read as the name `a<` implying b.
_OPERATOR = re.compile(r"<-+>?|<=>|=>|--+>|[\u2190-\u21ff\u2227\u2228\u2295\u27f5-\u27fa^]|\\/|/\\")


class Vocabulary:
    """Gathers Booleans from propositions. Spellings that differ only in letter case are one."""

    def __init__(self, no_states: str) -> None:
        """`no_states` is the advice for someone who writes `X = state`."""
        self._no_states = no_states
        self._spellings: dict[str, dict[str, bool]] = {}  # with whether a conclusion has each
        self._variants: dict[str, Node] = {}  # where a second spelling first stands

    def read(self, node: Node, concluded: bool = False) -> Syntax:
        if found := _OPERATOR.search(masked(node.value, " ")):
            message = (
                f"{quoted(found[0])} is not an operator here. Use not, and, or, -> and ( ), with "
                "backticks around a name that holds a sign."
            )
            raise node.error("syntax", message, found.start())
        syntax = parse(node, "proposition")
        for name in self._names(node, syntax):
            spellings = self._spellings.setdefault(fold(name), {})
            if spellings and name not in spellings:
                self._variants.setdefault(fold(name), node)
            spellings[name] = spellings.get(name, False) or concluded
        return syntax

    def variables(self, root: Node, what: str, numbers: Numbers, problems: Problems) -> Variables:
        """In an order, and with spellings, that do not depend on the order of the rules."""
        evidence = root.value.get("evidence")
        observed = evidence if isinstance(evidence, dict) else {}
        for folded, node in self._variants.items():
            if len(_apart(self._spellings[folded], observed)) == 1:
                listed = " and ".join(map(quoted, self._spellings[folded]))
                message = f"{listed} differ only in letter case, and are taken as one name."
                problems.warn(node.error("merged-name", message))
        names = (name for found in self._spellings.values() for name in _apart(found, observed))
        return Variables([Node({name: {} for name in sorted(names)})], numbers, problems, what)

    def _names(self, node: Node, syntax: Syntax) -> Iterator[str]:
        if syntax.kind in ("equal", "unequal"):
            name, state = syntax.args
            if fold(state.text) not in TRUTH_SPELLINGS:
                message = f"{quoted(name.text)} is only true or false. {self._no_states}"
                raise node.error("not-boolean", message, state.at)
            yield from self._names(node, name)
        elif syntax.kind == "call":
            message = "A name takes no arguments here. Write bird_tweety for bird(tweety)."
            raise node.error("syntax", message, syntax.at)
        elif syntax.kind != "NAME":
            for arg in syntax.args:
                yield from self._names(node, arg)
        elif syntax.literal or syntax.text.lower() not in ("true", "false"):
            yield syntax.text


def _apart(spellings: dict[str, bool], observed: Collection[str]) -> Sequence[str]:
    """A model that gives evidence on both `e` and `E` means two things by them."""
    if len(both := [name for name in spellings if name in observed]) > 1:
        return both
    return [min(spellings, key=lambda name: (not spellings[name], name))]
