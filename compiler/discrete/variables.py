"""The declared variables, and propositions about them."""

from collections.abc import Sequence

from uncertc.compiler.discrete.readings import cuts_of, normals_of
from uncertc.compiler.document import Node, quoted
from uncertc.compiler.grammar import Syntax, parse
from uncertc.compiler.names import Names, truth_of
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import Problems, each
from uncertc.runtime.discrete.model import Variable
from uncertc.runtime.errors import ModelError
from uncertc.runtime.propositions import FALSE, TRUE, Proposition

_BOOLEAN = ("true", "false")


class Variables:
    """A variable whose states are faulty keeps its name, so that its uses raise nothing new."""

    def __init__(
        self,
        sections: Sequence[Node],
        numbers: Numbers,
        problems: Problems,
        what: str = "a variable",
    ) -> None:
        """The variables of all `sections` are numbered in that order."""
        self.entries = [(section, name) for section in sections for name in section.value]
        self.names = Names([name for _, name in self.entries], what)
        self._declared: dict[int, tuple[Variable, Names]] = {}
        self.cells = 0  # in the tables over them so far
        firsts: dict[str, int] = {}
        for v, (section, name) in enumerate(self.entries):
            with problems:
                if firsts.setdefault(name, v) != v:
                    raise section.key(name).error(
                        "duplicate-name", f"{quoted(name)} is declared twice."
                    )
                variable = _variable(name, section[name], numbers)
                self._declared[v] = (
                    variable,
                    Names(variable.states, f"a state of {name}", variable.truth),
                )

    def label(self, v: int) -> Node:
        """Where it is declared."""
        section, name = self.entries[v]
        return section.key(name)

    def __getitem__(self, v: int) -> Variable:
        return self._entry(v)[0]

    def __len__(self) -> int:
        return len(self.names.names)

    def states(self, v: int) -> Names:
        return self._entry(v)[1]

    def all(self) -> tuple[Variable, ...]:
        return tuple(self[v] for v in range(len(self)))

    def named(self, node: Node, name: Syntax) -> int:
        return self.names.index(node, name.text, name.at)

    def discrete(self, node: Node, name: Syntax) -> int:
        """The same, where only a variable with states will do."""
        if self[v := self.named(node, name)].normals:
            message = f"{self[v].name} is a continuous reading, so it has no states to use here."
            raise node.error("bad-query", message, name.at)
        return v

    def is_constant(self, name: Syntax) -> bool:
        return (
            not name.literal
            and name.text.lower() in _BOOLEAN
            and self.names.find(name.text) is None
        )

    def proposition(self, node: Node, syntax: Syntax | None = None) -> Proposition:
        """The proposition in `node`, or in the part of it that is already parsed as `syntax`."""
        if syntax is None:
            whole = node.value in self.names.exact  # a lone name needs no backticks
            syntax = Syntax("NAME", 0, node.value) if whole else parse(node, "proposition")
        kind, args = syntax.kind, syntax.args
        if kind == "NAME":
            return self._bare(node, syntax)
        if kind in ("equal", "unequal"):
            v = self.discrete(node, args[0])
            holds = Proposition(
                "is", variable=v, state=self.states(v).index(node, args[1].text, args[1].at)
            )
            return holds if kind == "equal" else Proposition("not", (holds,))
        if kind not in ("negation", "both", "either", "implies", "group"):
            found = f"{args[0].text}(...)" if kind == "call" else syntax.text
            raise node.error(
                "bad-query", f"{quoted(found)} cannot stand in a proposition.", syntax.at
            )
        parts = each(lambda arg: self.proposition(node, arg), args)
        if kind == "implies":
            return Proposition("or", (Proposition("not", (parts[0],)), parts[1]))
        if kind == "negation":
            return Proposition("not", (parts[0],))
        return (
            parts[0]
            if len(parts) == 1
            else Proposition("or" if kind == "either" else "and", tuple(parts))
        )

    def _bare(self, node: Node, name: Syntax) -> Proposition:
        if self.is_constant(name):
            return TRUE if name.text.lower() == "true" else FALSE
        variable = self[v := self.discrete(node, name)]
        if variable.truth is None:
            message = (
                f"{variable.name} is not Boolean, so say which state: {variable.name} = "
                f"{variable.states[0]}."
            )
            raise node.error("not-boolean", message, name.at)
        return Proposition("is", variable=v, state=variable.truth)

    def _entry(self, v: int) -> tuple[Variable, Names]:
        if (declared := self._declared.get(v)) is None:
            raise ModelError
        return declared


def _variable(name: str, entry: Node, numbers: Numbers) -> Variable:
    if normals := normals_of(entry, numbers):
        return Variable(
            name, tuple(map(str, range(len(normals)))), None, entry.text("about"), (), normals
        )
    states = _states(entry.get("states") or entry.get("options"))
    cuts = cuts_of(entry, len(states), numbers)
    return Variable(name, states, truth_of(states), entry.text("about"), cuts)


def _states(node: Node | None) -> tuple[str, ...]:
    if node is None:
        return _BOOLEAN
    if set(map(type, node.value)) == {str} and len(set(node.value)) == len(node.value):
        return tuple(node.value)
    states: dict[str, None] = {}
    for state in node:
        if state.value in states:
            raise state.error("duplicate-name", f"The state {quoted(state.value)} is listed twice.")
        states[str.__str__(state.value)] = None
    return tuple(states)
