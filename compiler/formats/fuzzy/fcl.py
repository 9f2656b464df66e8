"""FCL, the Fuzzy Control Language of IEC 61131-7, with jFuzzyLogic's and fuzzylite's additions."""

import bisect
import re

from uncertc.compiler.document import Node, Source, quoted
from uncertc.compiler.formats.fuzzy.assembly import assemble
from uncertc.compiler.formats.fuzzy.draft import Block, Draft, Variable
from uncertc.compiler.formats.fuzzy.fcl_defaults import pair_operators, settle_outputs
from uncertc.compiler.formats.fuzzy.fcl_terms import read_term
from uncertc.compiler.formats.fuzzy.rules import read_rule
from uncertc.compiler.formats.fuzzy.tokens import Tokens, prose, renamed
from uncertc.compiler.formats.fuzzy.vocabulary import (
    FUZZYLITE_SHAPES,
    operator_named,
    unsupported,
)
from uncertc.compiler.names import fold, unknown
from uncertc.compiler.problems import Problems

_COMMENT = re.compile(r"\(\*(?s:(.*?)(\*\)|\Z))|/\*(?s:(.*?)(\*/|\Z))|(?://|#)(.*)")
_RANGE_COMMENT = re.compile(r"\s*+RANGE\s*+\([^()0-9]*+[0-9][^()]*+\)\s*+", re.I)
_OWN_SHAPES = "|".join(sorted(FUZZYLITE_SHAPES.keys() - {"cosine", "function"}))
_FUZZYLITE_SIGN = re.compile(rf":=\s*+(?:nan\b|(?:{_OWN_SHAPES})\s++[-+.0-9i])", re.I)
_RULE_END = re.compile(r"\bthen\b[^;]*?(;|\brule\b|\bend_ruleblock\b|\Z)", re.I)
_OPERATOR_KEYS = {"and": "and", "or": "or", "act": "implication"}
_BLOCKS = ("VAR_INPUT", "VAR_OUTPUT", "FUZZIFY", "DEFUZZIFY", "RULEBLOCK", "END_FUNCTION_BLOCK")


def read(source: Source, problems: Problems) -> Node:
    return assemble(_Reader(source, problems).function_block(), problems)


class _Reader:
    def __init__(self, source: Source, problems: Problems) -> None:
        self.source, self.problems = source, problems
        self.comments: list[Node] = []
        text = _COMMENT.sub(self._blanked, source.text)
        self.tokens = Tokens(Node(text, source), "file")
        ends = _RULE_END.findall(text)
        self.fuzzylite = bool(
            any(re.search(r"generated with \w*fuzzylite", c.value) for c in self.comments)
            or _FUZZYLITE_SIGN.search(text)
            or (ends and ";" not in ends)
        )
        self.draft = Draft(self.tokens.next, self.fuzzylite, pools_equal_values=not self.fuzzylite)
        self.variables: dict[str, Variable] = {}
        self.seen: set[tuple[int, str]] = set()
        self.warned_of_weights = False

    def _blanked(self, comment: re.Match[str]) -> str:
        if "" in (comment[2], comment[4]):
            raise self.source.error("syntax", "This comment is not closed.", comment.start())
        group = next(group for group in (1, 3, 5) if comment[group] is not None)
        self.comments.append(Node(comment[group], self.source, comment.start(group)))
        return " " * len(comment[0])

    def _comments(self, beside: bool) -> list[Node]:
        """Those before the next token: on the line of the last one, or else on later lines."""
        tokens = self.tokens
        start, end = tokens.tokens[tokens.at - 1].mark if tokens.at else 0, tokens.next.mark
        line_end = self.source.text.find("\n", start, end) if tokens.at else 0
        line_end = end if line_end < 0 else line_end
        first, last = (
            bisect.bisect(self.comments, at, key=lambda comment: comment.mark)
            for at in ((start, line_end) if beside else (line_end, end))
        )
        return self.comments[first:last]

    def _describe(self, described: Draft | Variable | Block, comments: list[Node]) -> None:
        described.about = prose([described.about, *(comment.value for comment in comments)])

    def function_block(self) -> Draft:
        tokens, draft = self.tokens, self.draft
        self._describe(draft, self._comments(beside=False))
        tokens.expect("FUNCTION_BLOCK")
        draft.title = "" if tokens.peek().upper() in _BLOCKS else self._title().value
        while not tokens.accept("end_function_block"):
            above, keyword = self._comments(beside=False), tokens.peek()
            if tokens.accept("var_input", "var_output"):
                while not tokens.accept("end_var"):
                    self._declaration(keyword == "var_input")
            elif tokens.accept("fuzzify", "defuzzify"):
                self._variable(keyword, above)
            elif tokens.accept("ruleblock"):
                self._block(above)
            elif keyword in ("var", "option", "options"):
                word = tokens.take()
                if not tokens.accept(f"end_{keyword}"):
                    raise unsupported(word, "The block")
            else:
                raise tokens.fault(f"one of {', '.join(_BLOCKS)}")
        if tokens.peek() == "function_block":
            message = "A second function block is not supported. Give each a file of its own."
            raise tokens.next.error("unsupported", message)
        tokens.expect("")
        settle_outputs(draft, self._declared)
        return draft

    def _title(self) -> Node:
        """A title: one word, with any that are joined to it, as in `two-tanks`."""
        first = last = self.tokens.name()
        while self.tokens.next.mark == last.mark + len(last.value) and self.tokens.peek():
            last = self.tokens.take()
        return renamed(first, self.source.text[first.mark : last.mark + len(last.value)])

    def _declaration(self, is_input: bool) -> None:
        tokens, names = self.tokens, [self.tokens.name("a variable, or END_VAR")]
        while tokens.accept(","):
            names.append(tokens.name())
        tokens.expect(":")
        if not tokens.accept("real", "lreal", "int"):
            raise unsupported(tokens.name("REAL"), "The type", "REAL")
        tokens.expect(";")
        comments = self._comments(beside=True)
        spans = [Tokens(c, "range") for c in comments if _RANGE_COMMENT.fullmatch(c.value)]
        has_range = tokens.peek() == "range" and tokens.peek(1) == ":="
        ends = self._range(tokens) if has_range else self._range(spans[0]) if spans else []
        if has_range:
            tokens.expect(";")
        for name in names:
            self.draft.variables.append(variable := Variable(name, is_input))
            self.variables[name.value] = variable
            self.variables.setdefault(fold(name.value), variable)
            self._describe(variable, [c for c in comments if not _RANGE_COMMENT.fullmatch(c.value)])
            if ends:
                variable.set_range(ends, name)

    def _declared(self, name: Node) -> Variable:
        if found := self.variables.get(name.value) or self.variables.get(fold(name.value)):
            return found
        known = [variable.name.value for variable in self.draft.variables]
        raise unknown(name, name.value, "a declared variable", known)

    def _range(self, tokens: Tokens) -> list[Node]:
        tokens.expect("RANGE")
        tokens.accept(":=")
        tokens.expect("(")
        low = tokens.signed()
        tokens.expect("..")
        high = tokens.signed()
        tokens.expect(")")
        return [low, high]

    def _once(self, owner: Variable | Block) -> str:
        """The keyword of the setting that comes next."""
        word, key = self.tokens.next, self.tokens.peek().replace("accum", "accu")
        if (id(owner), key) in self.seen:
            raise word.error("duplicate-key", f"{quoted(word.value)} is given twice here.")
        self.seen.add((id(owner), key))
        return key

    def _choice(self) -> Node:
        self.tokens.take()
        self.tokens.expect(":")
        return self.tokens.name()

    def _operator(self, key: str) -> str | None:
        word = self._choice()
        if key == "aggregation" and word.value.lower() == "nsum" and not self.fuzzylite:
            message = (
                "Tools disagree on NSUM. Write BSUM for the sum capped at 1, as in jFuzzyLogic and "
                "fuzzylite, or SUM in place of the rescaled sum of IEC 61131-7."
            )
            raise word.error("unsupported", message)
        return operator_named(key, word, "fcl")

    def _enabled(self) -> bool:
        if (word := self._choice()).value.lower() not in ("true", "false"):
            raise word.error("syntax", f"{quoted(word.value)} is neither TRUE nor FALSE.")
        return bool(word.value.lower() == "true")

    def _variable(self, keyword: str, above: list[Node]) -> None:
        tokens = self.tokens
        variable = self._declared(name := tokens.name("a variable"))
        self._describe(variable, above + self._comments(beside=True))
        if variable.is_input and keyword == "defuzzify":
            raise name.error(
                "syntax", f"{quoted(name.value)} is an input, so it is not defuzzified."
            )
        while not tokens.accept(f"end_{keyword}"):
            start = tokens.next
            key = "term" if tokens.accept("term") else self._once(variable)
            if key == "term":
                variable.terms.append(read_term(tokens, self.fuzzylite, self.variables))
            elif key == "range":
                variable.set_range(self._range(tokens), start)
            elif key == "enabled":
                if not self._enabled():
                    raise variable.disabled(start)
            elif keyword == "fuzzify":
                raise tokens.fault("TERM, RANGE or END_FUZZIFY")
            else:
                self._setting(variable, key)
            tokens.expect(";")

    def _setting(self, variable: Variable, key: str) -> None:
        tokens = self.tokens
        if key == "method":
            variable.defuzzify = self._operator("defuzzify")
        elif key == "accu":
            variable.aggregation = self._operator("aggregation")
        elif tokens.accept("default", "lock"):
            tokens.expect(":=" if key == "default" else ":")
            flags = [tokens.signed()]
            while tokens.accept("|"):
                flags.append(tokens.name())
            for flag in flags:
                if flag.value.lower() in ("nc", "previous", "valid"):
                    variable.keeps_previous = True
                elif key == "default":
                    variable.set_default(flag)
                elif flag.value.lower() == "range":
                    variable.clamps = True
                else:
                    raise unsupported(flag, "The lock", "RANGE", "PREVIOUS")
        else:
            raise tokens.fault("TERM, METHOD, ACCU, DEFAULT, RANGE or END_DEFUZZIFY")

    def _block(self, above: list[Node]) -> None:
        tokens = self.tokens
        unnamed = tokens.peek(1) == ":" or tokens.peek() in ("rule", "end_ruleblock")
        block = Block(renamed(tokens.next, "") if unnamed else self._title())
        self._describe(block, above + self._comments(beside=True))
        self.draft.blocks.append(block)
        accumulation = None
        while not tokens.accept("end_ruleblock"):
            if tokens.accept("rule"):
                self._rule(block)
                continue
            if (key := self._once(block)) in _OPERATOR_KEYS:
                block.operators[_OPERATOR_KEYS[key]] = self._operator(_OPERATOR_KEYS[key])
            elif key == "accu":
                accumulation = self._operator("aggregation")
            elif key == "enabled":
                block.enabled = self._enabled()
            else:
                raise tokens.fault("RULE, AND, OR, ACT, ACCU or END_RULEBLOCK")
            tokens.expect(";")
        pair_operators(block, self.fuzzylite, self.problems)
        block.operators["aggregation"] = accumulation

    def _rule(self, block: Block) -> None:
        tokens = self.tokens
        if tokens.peek() not in (":", "if"):
            tokens.name("the number of the rule")
        tokens.accept(":")
        block.rules += (rules := read_rule(tokens, self.fuzzylite))
        if not tokens.accept(";") and not self.fuzzylite:
            raise tokens.fault("';'")
        weight = rules[0].weight if len(rules[0].conclusions) > 1 else None
        if weight and not (self.fuzzylite or self.warned_of_weights):
            self.warned_of_weights = True
            message = (
                "A closing weight is applied to every conclusion, as in jFuzzyLogic. Where it is "
                "for the last alone, as in IEC 61131-7, give the others WITH 1."
            )
            self.problems.warn(weight.error("unsupported", message))
