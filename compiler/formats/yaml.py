"""YAML, built from the parser's events: that is fast, and keeps each scalar as it was typed."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import yaml

from uncertc.compiler.document import BROKEN, Map, Node, Seq, Source, quoted, too_large
from uncertc.compiler.problems import Problems
from uncertc.runtime import limits
from uncertc.runtime.errors import Code, ModelError

# Towards the limit on values, these count by the memory and the work that they take.
_COLLECTION_VALUES = 3  # for a list or a mapping itself
_KEY_VALUES = 3  # with its places
_VALUE_CHARACTERS = 16  # of what an alias repeats, such as a long expression
_STAR_KEY = "YAML reads a leading * as an alias. Write any in its place, or put the key in quotes."
_ODD_SPACE = r"[\xa0\u2000-\u200a\u202f\u3000]"
_PASTED = re.compile(
    rf"^```|\ufeff|(?:^ *|[]}}:,>|-] *)(?P<space>{_ODD_SPACE})|(?P<last>{_ODD_SPACE}) *\n", re.M
)
_PASTED_ADVICE = {
    "`": "This is a Markdown code fence, not YAML. Remove it.",
    "\ufeff": "This is a byte-order mark, which may stand only at the start of a file. Remove it.",
}
_RETYPE = "This is a no-break space or the like, which YAML does not read as a space. Retype it."
_SPLIT = "YAML has split this at a comma. "
_FILL = "Write one, or {} for no settings, or null to retract evidence."
_KEY_IS_TEXT = "A key must be text. Write several states as a, b with no brackets."


def read(source: Source, problems: Problems) -> Node:
    parser = yaml.CSafeLoader(source.text.encode(errors="replace"))
    try:
        return _Builder(parser, source, problems).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(source, error) from None
    except yaml.reader.ReaderError as error:
        offset = len(source.text.encode()[: error.position].decode(errors="ignore"))
        message = "YAML does not allow this control character."
        if source.text.startswith("\0", offset):
            message += " If the file is UTF-16, save it as UTF-8."
        raise source.error("syntax", message, offset) from None


def read_value(text: str, label: str) -> Any:
    """A piece of YAML that is not a file, such as an argument."""
    problems = Problems()
    value = read(Source(label, text), problems).value
    problems.stop_if_any()
    return value


def _syntax_error(source: Source, error: Any) -> ModelError:
    offset = error.problem_mark.index
    if error.context == "while scanning an alias":
        return source.error("syntax", _STAR_KEY, error.context_mark.index)
    if "nesting depth" in error.problem:  # libyaml reads ahead, and may meet its own limit first
        return source.error("too-large", too_large(limits.NESTING), offset)
    # Odd spaces are harmless in most places, so only those near the fault are blamed.
    line = source.text.rfind("\n", 0, offset)
    near = source.text[: line + 1].rstrip("\n").rfind("\n") + 1
    if pasted := _PASTED.match(source.text) or _PASTED.search(source.text, near, offset + 3):
        advice_for = _PASTED_ADVICE.get(pasted[0][-1], _RETYPE)
        return source.error("syntax", advice_for, pasted.start(pasted.lastgroup or 0))
    message = f"This is not valid YAML: {error.problem}"
    if error.context and error.context_mark.line != error.problem_mark.line:
        message += (
            f" {error.context} that starts on line {source.place(error.context_mark.index).line}"
        )
    advice = {
        "\t": " Indent with spaces, not tabs.",
        **{start: f" Put text that starts with {start} in quotes." for start in "`>|%@"},
        ":": " Check the indentation, and put text that holds a colon in quotes.",
    }
    return source.error(
        "syntax", f"{message}.{advice.get(source.text[offset : offset + 1], '')}", offset
    )


class _Builder:
    def __init__(self, parser: Any, source: Source, problems: Problems) -> None:
        self._next: Callable[[], Any] = parser.get_event
        if not source.text.isascii() and re.search(_ODD_SPACE, source.text):
            self._next = lambda: _trimmed(parser.get_event(), source)
        self._source, self._problems, self._peek = source, problems, parser.peek_event
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # with their sizes and heights
        self._values = self._deepest = 0

    def document(self) -> Node:
        self._next()
        if type(self._next()) is yaml.StreamEndEvent:
            raise self._source.error(
                "missing-key", "The file is empty. `uncertc new` lists models to start from.", 0
            )
        event = self._next()
        root = Node(self._value(event, 0), self._source, _mark(event))
        self._next()
        if type(event := self._next()) is yaml.DocumentStartEvent:
            self._report(
                "yaml-feature", "A second document starts here. Keep one model in a file.", event
            )
        return root

    def _report(self, code: Code, message: str, event: Any) -> object:
        with self._problems:
            raise self._source.error(code, message, _mark(event))
        return BROKEN

    def _entry(self, event: Any, depth: int) -> Any:
        """`_value`, with a short cut for plain text, which is most of a file."""
        plain = type(event) is yaml.ScalarEvent and not (event.anchor or event.tag)
        if plain and event.value and self._values < limits.DOCUMENT_VALUES:
            self._values += 1
            return event.value
        return self._value(event, depth)

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        before, deepest, self._deepest = self._values, self._deepest, 0
        self._count(1, depth, event)
        if kind is yaml.SequenceStartEvent:
            value = self._sequence(event, depth + 1)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(event, depth + 1)
        elif _is_empty(event):
            value = self._report("empty-value", f"A value is missing here. {_FILL}", event)
        else:
            value = event.value
        if event.tag is not None:
            message = "Tags are not allowed. Put text that starts with ! in quotes."
            value = self._report("yaml-feature", message, event)
        if event.anchor is not None:
            length = _mark(self._peek()) - _mark(event)
            size = max(self._values - before, length // _VALUE_CHARACTERS)
            self._anchors[event.anchor] = value, size, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _count(self, values: int, depth: int, event: Any) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth >= limits.NESTING or self._values > limits.DOCUMENT_VALUES:
            raise self._source.error("too-large", too_large(depth), _mark(event))

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            message = f"No finished value before this has the anchor {quoted(event.anchor)}."
            return self._report("unknown-name", message, event)
        value, size, height = self._anchors[event.anchor]
        self._count(size, depth + height, event)
        return value

    def _sequence(self, start: Any, depth: int) -> Any:
        items, text = Seq(), self._source.text
        self._count(_COLLECTION_VALUES - 1, depth, start)
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._entry(event, depth))
            items.marks.append(_mark(event))
        if start.flow_style and text.find("(", _mark(start), _mark(event)) >= 0:
            for item, mark in zip(items, items.marks, strict=True):
                if _is_cut_call(item) and text[mark] not in "'\"":
                    advice = "Put it in quotes, or write the list with one `- ` item a line."
                    self._problems.add(self._source.error("split-at-comma", _SPLIT + advice, mark))
                    return BROKEN
        return items

    def _mapping(self, start: Any, depth: int) -> Any:
        entries, value = Map(), None
        self._count(_COLLECTION_VALUES - 1, depth, start)
        while type(key_event := self._next()) is not yaml.MappingEndEvent:
            self._values += _KEY_VALUES - 1
            key, event = self._entry(key_event, depth), self._next()
            if not _is_empty(event) or not isinstance(key, str):
                value = self._entry(event, depth)
            elif start.flow_style and ":" not in self._source.text[_end(key_event) : _end(event)]:
                return self._split_mapping(key, key_event, value, depth)
            else:
                value = self._report(
                    "empty-value", f"{quoted(key)} has no value. {_FILL}", key_event
                )
            if not isinstance(key, str):
                if key is not BROKEN:
                    self._report("wrong-type", _KEY_IS_TEXT, key_event)
            elif key in entries:
                line = self._source.place(entries.marks[key][0]).line
                message = f"The key {quoted(key)} is a duplicate: it is also on line {line}."
                self._report("duplicate-key", message, key_event)
            else:
                entries.put(key, value, _mark(key_event), _mark(event))
        merges = "<<" in entries and self._source.text.startswith("<<", entries.marks["<<"][0])
        return self._merge(entries, start) if merges else entries

    def _split_mapping(self, key: str, key_event: Any, last: Any, depth: int) -> object:
        """Report a key with no colon in braces, and pass over the rest of them."""
        around = self._source.text[_mark(key_event) - 2 : _mark(key_event) + 1]
        code: Code = "split-at-comma"
        if _is_cut_call(last):
            advice = 'Put the query in quotes, as in {ask: "P(A, B)"}.'
        elif (pair := re.fullmatch(r"([^:=]+)[:=](.+)", key)) and not pair[1].strip().isdigit():
            name, value = pair[1].strip(), pair[2].strip()
            code, advice = "syntax", f"Write a colon and then a space: {name}: {value}"
        elif isinstance(last, str) and re.fullmatch(r"\d,\d", around):
            advice = f"Write a decimal point, as in {last}.{key}, not a decimal comma."
            advice += f" For thousands, write {last}{key}." * (len(key) == 3 and last != "0")
        else:
            advice = f'Put text with commas in quotes, as in "a, b", or give {quoted(key)} a value.'
        opened = 1
        while opened:
            event = self._next()
            opened += isinstance(event, yaml.CollectionStartEvent)
            opened -= isinstance(event, yaml.CollectionEndEvent)
            self._count(1, depth + opened, event)
        return self._report(code, advice if code == "syntax" else _SPLIT + advice, key_event)

    def _merge(self, own: Map, start: Any) -> Any:
        """`<<`: a mapping's own keys win, and then those of the earlier source."""
        merged, (_, mark) = own.pop("<<"), own.marks["<<"]
        sources = merged if isinstance(merged, list) else [merged]
        if not all(isinstance(source, Map) for source in sources):
            if not any(source is BROKEN for source in sources):
                message = "<< takes a mapping, or a list of mappings."
                self._problems.add(self._source.error("wrong-type", message, mark))
            return BROKEN
        self._count(sum(map(len, sources)), 0, start)
        result = Map()
        for source in sources:
            for key in [key for key in source if key not in result]:
                result.put(key, source[key], *source.marks[key])
        for key in own:
            result.put(key, own[key], *own.marks[key])
        return result


_mark: Callable[[Any], int] = attrgetter("start_mark.index")
_end: Callable[[Any], int] = attrgetter("end_mark.index")


def _trimmed(event: Any, source: Source) -> Any:
    """YAML trims only spaces and tabs from a plain scalar, but pasted text has other spaces."""
    if type(event) is yaml.ScalarEvent and not event.style:
        typed, event.value = event.value, event.value.strip()
        if typed != event.value and event.value[:1] in "\"'&*#":  # it hid a quote, say, or nothing
            raise source.error("syntax", _RETYPE, _mark(event))
    return event


def _is_empty(event: Any) -> bool:
    return type(event) is yaml.ScalarEvent and not (event.value or event.style or event.tag)


def _is_cut_call(value: Any) -> bool:
    return (
        isinstance(value, str)
        and value.count("(") > value.count(")")
        and bool(re.match(r"\w+ ?\(", value))
    )
