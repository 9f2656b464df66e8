"""What the queries and the evidence of every kind have in common."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from uncertc.compiler.document import NULL, Node, Placed
from uncertc.compiler.grammar import Start, Syntax, masked, parse
from uncertc.compiler.names import Names, fold, unknown
from uncertc.runtime.errors import Place

_ITEM = re.compile(r"[^,\s][^,]*")
_CONDITION = re.compile(
    r"(?P<negated>(?i:not)\s+)?(?P<name>`[^`]+`|[^\s=!`]+)(?:\s*=\s*(?P<value>\S.*))?"
)
# Between two conditions. Elsewhere `AND` may be a name.
_AND = re.compile(r"(?i)(?<=[^\s,|=])\s+and(?=\s+(?!and\s+[^\s=,)])[^\s=,)])")


class Excerpt(Node):
    """Text made from that of `whole`, whose first character stands for the one at `start`."""

    __slots__ = ("_start", "_whole")

    def __init__(self, whole: Node, text: str, start: int = 0) -> None:
        super().__init__(text, whole.source, whole.mark, whole.parent, whole.step)
        self._whole, self._start = whole, start

    def place(self, offset: int = 0) -> Place:
        return self._whole.place(self._start + offset)


def parse_query(
    node: Node, goals: Sequence[str], conditional: Collection[str] = (), start: Start = "query"
) -> tuple[str, tuple[Syntax, ...], tuple[Syntax, ...]]:
    """Which of `goals` is asked, its arguments, and the conditions after any bar."""
    goal = goal_of(node, goals)
    forms = " or ".join(f"{name}(...)" for name in ([goal] if goal else goals))
    advice = f"Write it like {forms}, with backticks around a name that holds a space."
    _, asked, *after_bar = parse(
        node, start, None if "P" in goals or start != "query" else advice
    ).args
    assert goal is not None
    if after_bar and goal not in conditional:
        message = f"{goal}(...) takes no condition. Give it as evidence."
        raise node.error("bad-query", message, node.value.rindex("|"))
    if after_bar and not after_bar[0].args:
        raise node.error("bad-query", "Nothing follows the |.", node.value.rindex("|"))
    return goal, asked.args, after_bar[0].args if after_bar else ()


def goal_of(node: Node, goals: Sequence[str]) -> str | None:
    """The name before the bracket. None if there is no bracket, which is for the parser to say."""
    name, bracket, _ = node.value.partition("(")
    if not bracket:
        return None
    goal = next((known for known in goals if fold(known) == fold(name.strip().strip("`"))), None)
    if goal is None:
        indent = len(name) - len(name.lstrip())
        raise unknown(node, name.strip(), "a query for this kind of model", goals, indent)
    return goal


def split_conditions(node: Node) -> tuple[Node, list[tuple[Node, Node]]]:
    """The query without what follows its bar, and that as evidence: `a`, `not a` or `a = value`."""
    text = node.value.rstrip()
    bare = masked(text)
    if "|" not in bare or not bare.endswith(")"):
        return node, []
    bar, pairs = bare.index("|"), list[tuple[Node, Node]]()
    listed = _AND.sub(lambda word: ",".ljust(len(word[0])), bare)
    for item in _ITEM.finditer(listed, bar + 1, len(text) - 1):
        at = item.start()
        found = _CONDITION.fullmatch(text[at : item.end()].rstrip())
        if found is None or (found["negated"] and found["value"]):
            message = "Here a condition is evidence: write NAME, not NAME or NAME = VALUE."
            raise node.error("bad-query", message, at)
        value = found["value"] or ("false" if found["negated"] else "true")
        parts = (
            part[1:-1] if re.fullmatch("`[^`]+`", part) else part for part in (found["name"], value)
        )
        name, given = (Placed(part, partial(node.place, at)) for part in parts)
        pairs.append((name, given))
    if not pairs:
        raise node.error("bad-query", "Nothing follows the |.", bar)
    return Excerpt(node, text[:bar] + ")"), pairs


def is_everything(items: Sequence[Syntax]) -> bool:
    return len(items) == 1 and items[0].kind == "EVERYTHING"


def retracts(value: Node, declared: Collection[str] | Names = ()) -> bool:
    """Whether evidence is `null`, which is a keyword unless something is declared by that name."""
    text = value.value
    if text is NULL or not isinstance(text, str) or fold(text) != "null":
        return text is NULL
    if isinstance(declared, Names):
        return "null" not in map(fold, declared.names)
    return text not in declared
