"""What each kind of model has to provide. `schemas/model.json` is the table of kinds."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from uncertc.compiler import schema
from uncertc.compiler.document import Node
from uncertc.compiler.formats import yaml
from uncertc.compiler.names import Names
from uncertc.compiler.numbers import Numbers
from uncertc.compiler.problems import Problems
from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.errors import Diagnostic
from uncertc.runtime.parameters import Binding


class Finding(NamedTuple):
    """One piece of evidence. A `value` of None retracts whatever was known about `key`."""

    key: Hashable
    value: Any
    name: str
    shown: Any  # the evidence in the model's own spelling
    steps: int = 0  # how many it covers, in a model that has steps


class Language(Protocol):
    """How one model's queries and evidence are read. A kind inherits what it does not replace."""

    default_query: str
    conditions_are_evidence: bool = False  # whether what follows a bar is read by `finding`

    def counts(self) -> dict[str, int]:
        """How many the model has of each thing that this kind declares."""

    def query(self, node: Node) -> Any: ...
    def finding(self, name: Node, value: Node, numbers: Numbers) -> Finding: ...

    def from_text(self, name: str, text: str) -> Any:
        """Evidence that was typed as NAME=VALUE, as Python data."""
        return yaml.read_value(text, f"-e {name}") if text.startswith(("[", "{")) else text

    def sparse_key(self, question: Any, node: Node) -> str | None:
        """For an answer that leaves out its zeros, its spelling of the key in `node`."""
        return None

    def components(self, question: Any) -> tuple[str, ...]:
        """For an answer that has vectors, the name of each of their entries."""
        return ()

    def doubts(self, document: Node, model: Any, binding: Binding) -> list[Diagnostic]:
        """What `check` warns of in a valid model: parts that are unused, or can never apply."""
        return []


class Sequential(Language):
    """The language of a kind whose evidence has an entry for each step.

    The value given to `finding` is for `Column.of`, unless it retracts.
    """

    names: Names  # everything that can take evidence
    inputs: Collection[str]  # those of them that are given, and not observed
    tracked: Sequence[str]  # the queries that `track` answers by default

    def from_text(self, name: str, text: str) -> Any:
        value = super().from_text(name, text)
        return (
            [part.strip() or None for part in text.split(",")]
            if value == text and "," in text
            else value
        )


class Solver(Protocol):
    """It may also have a `score`, as `runtime/cases.py` describes."""

    @property
    def model(self) -> Any:
        """The frozen runtime model."""

    def check(self, binding: Binding) -> None:
        """Raise if the model as a whole is not valid at these values of its parameters."""

    def solve(self, question: Any, evidence: Mapping[Any, Any], settings: Settings) -> Result: ...


class Tracking(Solver, Protocol):
    """The solver of a sequential kind. A belief is never changed, and does not grow with time."""

    def advance(
        self, belief: Any, before: Mapping[Any, Any], evidence: Mapping[Any, Any], binding: Binding
    ) -> Any:
        """The belief after one more step; before the first it is None.

        `evidence` is that of this step, and `before` has the inputs of the last. Each is the
        value of a finding on a column of one entry, by its key.
        """

    def latest(
        self, belief: Any, question: Any, inputs: Mapping[Any, Any], binding: Binding
    ) -> Result:
        """The answer at this step, with one entry in place of each list from `filter`.

        `inputs` are those of this step. Raises `bad-query` if the question needs earlier beliefs.
        """


class Lowered(NamedTuple):
    """Without a solver if the model has errors; its queries can still be checked."""

    language: Language
    solver: Solver | None


def lower(kind: str, root: Node, numbers: Numbers, problems: Problems) -> Lowered:
    """By the `lower` of the module that the kind's schema names."""
    lowered: Lowered = import_module(schema.lowering_of(kind)).lower(root, numbers, problems)
    return lowered
