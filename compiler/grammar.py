"""The one grammar for numbers, propositions, queries and rules. Model text is parsed, never run."""

import re
from functools import cache, lru_cache
from itertools import accumulate, islice
from typing import Any, Literal, NamedTuple, get_args

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedInput, UnexpectedToken

from uncertc.compiler.document import Node, quoted
from uncertc.runtime import limits
from uncertc.runtime.errors import ModelError

Start = Literal["number", "proposition", "query", "fact", "rule", "condition", "fuzzy query"]

# Each start has a marker that `parse` puts in front, so that one set of tables serves them all.
GRAMMAR = r"""
?start: "\x01" sum | "\x02" implies | "\x03" call | "\x04" fact
fact: call "=" sum

call: NAME "(" items ")" | NAME "(" items "|" items ")"
items: (_item ("," _item)*)?
_item: implies | EVERYTHING

?implies: either ("->" implies)?
?either: both (_OR both)*
?both: literal (_AND literal)*
?literal: NAME | call | negation | equal | unequal | group
negation: ("not" | _CAPITAL_NOT) literal
equal: NAME "=" STATE
unequal: NAME "!=" STATE
group: "(" implies ("," implies)* ")"

?sum: product | sum "+" product | sum minus
minus: "-" product
?product: signed | product "*" signed | product divided
divided: "/" signed
?signed: power | "+" signed | negative
negative: "-" signed
?power: atom ("^" signed)?
?atom: DECIMAL | PARAMETER | "(" sum ")" | function
function: PARAMETER "(" sum ("," sum)* ")"

EVERYTHING: "*"
// With capitals these may be names too, so each is an operator only where no name could stand.
_AND: /and(?![^\s()`])/i
_OR: /or(?![^\s()`])/i
_CAPITAL_NOT.2: /(?!not)/ /not(?![^\s(`])/i /(?!\s*(?:[),|=!]|->|$))/ _NO_CONNECTIVE
_NO_CONNECTIVE: /(?!\s+(?:and|or)(?![^\s(`])\s*(?!->)[^\s),|=!])/i
NAME: /`[^`]+`(?:@[0-9]+)?|(?!-[^\W\d])(?:[^\s(),|=!`*&~¬-]|-(?!>))+/
STATE: /`[^`]+`|(?:[<>]=|[^\s(),|=`&-]|-(?!>))+/
DECIMAL: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?( *%)?/
PARAMETER: /`[^`]+`|[^\W\d](?:\w|[^\s\x00-\u02ff\u2000-\u2bff])*/
%ignore /\s+/
"""
# Added on demand. A clause such as `road is not very wet` is one token, since only the model
# knows which of its words are hedges.
FUZZY_GRAMMAR = r"""
%extend start: "\x05" rule | "\x06" any_of | "\x07" fuzzy_call
rule: _IF any_of _THEN any_of (_WITH sum)?
fuzzy_call: NAME "(" clauses ")" | NAME "(" clauses "|" clauses ")"
clauses: (_clause ("," _clause)*)?
_clause: any_of | EVERYTHING

?any_of: all_of (_OR_WORD all_of)*
?all_of: clause (_AND_WORD clause)*
?clause: CLAUSE | denial | "(" any_of ")"
denial: _NOT clause

_IF: /if/i _END
_THEN: /then/i _END
_WITH: /with/i _END
_AND_WORD: /and/i _END
_OR_WORD: /or/i _END
_NOT.2: /not/i _END /(?!\s+is\s)/i
CLAUSE: /(?!(?:and|or|then|with)\s(?!\s*is\s))/i _WORD (/\s+/ _FREE_WORD)*
_FREE_WORD: /more\s+or\s+less/i _END | /(?!(?:and|or|then|with)(?![^\s()`]))/i _WORD
_WORD: /(?:`[^`]+`|[^\s(),|`*&]+)/
_END: /(?![^\s()`])/
"""
_MARKERS = {start: chr(i) for i, start in enumerate(get_args(Start), 1)}
_FUZZY_STARTS = ("rule", "condition", "fuzzy query")
_ADVICE = {
    "number": (
        "Write a number such as 0.25, 2e-3, 80% or 1/3, or use + - * / ^ ( ) over parameters."
    ),
    "proposition": (
        "Use =, !=, not, and, or, -> and ( ), with backticks around a name that holds a space."
    ),
    "query": "Write it like P(X = x | Y, not Z), with backticks around a name that holds a space.",
    "fact": "Write it like P(A | B) = 0.5.",
    "rule": "Write it like: if speed is fast and road is not dry then distance is long with 0.5",
    "condition": "Write it like: speed is very fast and not (road is dry or road is new)",
    "fuzzy query": "Write it like crisp(distance) or degree(speed is fast and road is wet).",
}
_TOKEN = re.compile(r"[\w.]+|\S")
_FOREIGN_OPERATOR = re.compile(r"[-&~!=|¬\u2227\u2228]")


class Syntax(NamedTuple):
    """`kind` is a rule or a terminal of the grammar, and `at` an offset into the parsed text."""

    kind: str
    at: int
    text: str = ""
    args: tuple["Syntax", ...] = ()
    literal: bool = False  # a name in backticks, which is never a keyword


class _TooDeep(Exception):
    pass


def masked(text: str, filler: str = "_") -> str:
    """With `filler` for each character of whatever is in backticks."""
    return re.sub("`[^`]*`", lambda name: filler * len(name[0]), text)


def parse(node: Node, start: Start, advice: str | None = None) -> Syntax:
    text = node.value
    parts = "parameters" if start == "number" else "variables"
    if len(text) > limits.EXPRESSION_TOKENS and any(
        islice(_TOKEN.finditer(text), limits.EXPRESSION_TOKENS, None)
    ):
        fault = f"has more than the limit of {limits.EXPRESSION_TOKENS:,} words and signs"
    else:
        try:
            return _parse(text, start)
        except UnexpectedInput as error:
            raise _syntax_error(node, start, error, advice or _ADVICE[start]) from None
        except _TooDeep:
            fault = f"is nested deeper than the limit of {limits.NESTING} levels"
    raise node.error("too-large", f"This {start} {fault}. Define parts of it as {parts}.")


@cache
def _parser(fuzzy: bool) -> Lark:
    return Lark(GRAMMAR + FUZZY_GRAMMAR * fuzzy, parser="lalr", maybe_placeholders=False)


@lru_cache(maxsize=1 << 12)
def _parse(text: str, start: Start) -> Syntax:
    if start == "proposition" and text.isidentifier() and text != "not":
        return Syntax("NAME", 0, text)  # most of a large rule base, and the parser is slow
    if text.count("(") > limits.NESTING:  # the tree does not keep every bracket
        steps = (1 if sign == "(" else -1 for sign in re.findall("[()]", masked(text)))
        if max(accumulate(steps, initial=0)) > limits.NESTING:
            raise _TooDeep
    return _syntax(_parser(start in _FUZZY_STARTS).parse(_MARKERS[start] + text), 0)


def _syntax(tree: Any, depth: int) -> Syntax:
    if isinstance(tree, Token):
        at, literal = (tree.start_pos or 1) - 1, tree.startswith("`") and tree.type != "CLAUSE"
        return Syntax(
            tree.type, at, tree.replace("`", "") if literal else str(tree), literal=literal
        )
    if depth > limits.NESTING:
        raise _TooDeep
    kind, later = str(tree.data), []
    # Sums and products lean left in the grammar; a long one is a list, not a deep tree.
    while (
        kind in ("sum", "product")
        and isinstance(first := tree.children[0], Tree)
        and first.data == kind
    ):
        later.append(tree.children[1])
        tree = first
    args = tuple(_syntax(child, depth + 1) for child in (*tree.children, *reversed(later)))
    return Syntax(kind, args[0].at if args else 0, args=args)


def _syntax_error(node: Node, start: Start, error: UnexpectedInput, advice: str) -> ModelError:
    text, offset = node.value, max((error.pos_in_stream or 1) - 1, 0)
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        found, offset = "it ends too early", len(text)
    else:
        word = text[offset:].split(maxsplit=1)[0]
        found = f"{quoted(word)} is not expected here"
    if start in ("number", "fact") and text[offset : offset + 1] == ",":
        advice = "Write a decimal point rather than a comma, and put a list in [ ]."
    elif start not in ("number", *_FUZZY_STARTS) and _FOREIGN_OPERATOR.match(text, offset):
        advice = _ADVICE["proposition"]
    message = f"{quoted(text)} is not a valid {start}: {found}. {advice}"
    return node.error("bad-number" if start == "number" else "syntax", message, offset)
