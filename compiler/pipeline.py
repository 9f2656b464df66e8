"""The compiler from end to end: file, document, checked document, runtime model."""

import gc
import os
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from uncertc.compiler import kinds, schema
from uncertc.compiler.document import Node, from_python, quoted
from uncertc.compiler.formats import read_file
from uncertc.compiler.kinds import Finding, Language
from uncertc.compiler.names import fold, respell_keys, unknown
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.parameters import lower_parameters
from uncertc.compiler.problems import Problems
from uncertc.compiler.queries import split_conditions
from uncertc.compiler.sensitivity import unwrapped
from uncertc.runtime.errors import NOWHERE, Diagnostic, ModelError, Place
from uncertc.runtime.parameters import Binding
from uncertc.runtime.sensitivity.layer import Layer

FORMAT_VERSION = 1


class Query(NamedTuple):
    """A query, with the evidence and the expectation that a model file may give it."""

    text: str
    question: Any
    evidence: Mapping[Hashable, Finding]
    conditions: Mapping[Hashable, Finding]  # evidence after its bar, in kinds that have no other
    place: Place = NOWHERE
    entry: Node | None = None  # the whole item, if it has an `expect`


class Compiled(NamedTuple):
    kind: str
    title: str
    about: str
    binding: Binding
    language: Language
    solver: Layer
    evidence: Mapping[Hashable, Finding]
    queries: tuple[Query, ...]
    warnings: tuple[Diagnostic, ...]
    document: Node


def compile_model(source: str | os.PathLike[str] | Mapping[str, Any]) -> Compiled:
    with _compiling() as problems:
        is_path = isinstance(source, str | os.PathLike)
        root = read_file(Path(source), problems) if is_path else from_python(source)  # type: ignore[arg-type]
        return _compile(root, problems)


def compile_document(root: Node) -> Compiled:
    """From a document that has been read already, such as that of another `Compiled`."""
    with _compiling() as problems:
        return _compile(root, problems)


@contextmanager
def _compiling() -> Iterator[Problems]:
    """Raises every problem at its end, and until then pauses the garbage collector.

    A document is many objects and no garbage, and walking it as it grows is not linear.
    """
    if pausing := gc.isenabled():  # otherwise another thread may be about to resume it
        gc.disable()
    try:
        with (problems := Problems()):
            yield problems
    except MemoryError:
        raise ModelError.of("too-large", "There is not enough memory to load this model.") from None
    finally:
        if pausing:
            gc.enable()
    problems.stop_if_any()


def _compile(root: Node, problems: Problems) -> Compiled:
    kind = _kind(root, problems)
    schema.check(root, f"{kind}.json", problems)
    numbers = lower_parameters(root, problems)
    language, solver = kinds.lower(kind, root, numbers, problems)
    evidence, queries = {}, []
    with problems:
        evidence = lower_evidence(root.get("evidence"), language, numbers, problems)
    entries = root.get("queries") or Node([])
    for i in range(len(entries.value)):
        with problems:
            queries.append(_query(entries[i], language, numbers, problems))
    if solver is None:
        raise ModelError
    binding = Binding(numbers.binding.parameters, tuple(numbers.bounds), {})
    title, about, warnings = root.text("title"), root.text("about"), tuple(problems.warnings)
    layer = Layer(solver)
    return Compiled(
        kind, title, about, binding, language, layer, evidence, tuple(queries), warnings, root
    )


def _kind(root: Node, problems: Problems) -> str:
    """The version and the kind come first, because they say how to read the rest."""
    if problems.failures and not isinstance(root.value, dict):
        raise ModelError
    if not isinstance(root.value, dict):
        message = (
            "A model is a mapping that starts with `uncertc: 1`. `uncertc new` lists examples."
        )
        raise root.error("wrong-type", message)
    respell_keys(root, ("uncertc", "kind"))
    if "uncertc" in root and root["uncertc"].value != str(FORMAT_VERSION):
        found = quoted(root.text("uncertc"))
        message = (
            f"This uncertc reads format {FORMAT_VERSION}, not {found}. Upgrade it to read a later "
            f"format, or write `uncertc: {FORMAT_VERSION}`."
        )
        raise root["uncertc"].error("version", message)
    if "kind" not in root:
        schema.check(root, "model.json", problems)
    node = root["kind"]
    if (kind := fold(root.text("kind"))) not in schema.kinds():
        what = "a kind of model that this version solves"
        raise unknown(node, root.text("kind"), what, schema.kinds(), code="unknown-kind")
    root.value["kind"] = kind
    return kind


def lower_evidence(
    section: Node | None, language: Language, numbers: Numbers, problems: Problems
) -> dict[Hashable, Finding]:
    found: dict[Hashable, Finding] = {}
    for name in section.value if section else ():
        with problems:
            assert section is not None
            finding = language.finding(section.key(name), section[name], numbers)
            if found.setdefault(finding.key, finding) is not finding:
                raise section.key(name).error(
                    "duplicate-key", f"There is already evidence on {finding.name}."
                )
    return found


def _query(entry: Node, language: Language, numbers: Numbers, problems: Problems) -> Query:
    evidence = lower_evidence(entry.get("evidence"), language, numbers, problems)
    asked = lower_query(entry.get("ask") or entry, language, numbers)
    return asked._replace(evidence=evidence, entry=entry if "expect" in entry else None)


def lower_query(node: Node, language: Language, numbers: Numbers) -> Query:
    own, wrap = unwrapped(node, language, numbers)
    plain, pairs = split_conditions(own) if language.conditions_are_evidence else (own, [])
    conditions: dict[Hashable, Finding] = {}
    for name, value in pairs:
        finding = language.finding(name, value, numbers)
        if conditions.setdefault(finding.key, finding) is not finding:
            raise name.error("duplicate-key", f"There is already a condition on {finding.name}.")
    return Query(node.value.strip(), wrap(language.query(plain)), {}, conditions, node.place())
