"""What scoring must know of each kind: what takes evidence, and what the columns are called.

A kind that is not in `_KINDS` is scored rightly by the defaults. A class of its own gives it
shorter names for columns, a quicker reading of numbers, and output that need not wait for the end.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from uncertc.compiler.document import Node
from uncertc.compiler.kinds import Sequential
from uncertc.compiler.logs.headings import Heading, Headings
from uncertc.compiler.names import Names
from uncertc.compiler.pipeline import Compiled
from uncertc.runtime.discrete.model import Facts
from uncertc.scoring.leaves import NOTE, Path


class Subjects:
    """Each variable takes evidence, and a column of answers is named by its query and its keys."""

    steady: Collection[str] = ()  # the goals whose answers have the same keys in every case

    def __init__(self, compiled: Compiled) -> None:
        self.language: Any = compiled.language
        self.model, self.parameters = compiled.solver.model, compiled.binding.parameters
        self.stepwise = isinstance(compiled.language, Sequential)

    def headings(self) -> Headings:
        if not self.stepwise:
            return _CaseHeadings(self.names, self.parameters)
        headings = Headings(self.names, self.parameters, self.language.inputs)
        headings.fate = _CaseHeadings.fate
        return headings

    @cached_property
    def names(self) -> Names:
        """Of everything that takes evidence."""
        if isinstance(self.language, Sequential):
            return self.language.names
        return Names([variable.name for variable in self.model.variables], "a variable")

    def words(self, name: str) -> Names | None:
        """For something that takes numbers, the states that it takes too. Otherwise None."""
        return None

    def short_name(self, question: Any, path: Path) -> str | None:
        return None

    def is_steady(self, question: Any) -> bool:
        """Whether one answer shows the keys of all."""
        return getattr(question, "goal", None) in self.steady

    def ordered(self, question: Any, paths: Collection[Path]) -> list[Path]:
        """With variables as declared, and not as the cases happened to bring them up."""
        if self.is_steady(question):
            return list(paths)
        starts = dict.fromkeys(path[: n + 1] for path in paths for n in range(len(path)))
        ranks = {start: (*self.rank(question, start[-1]), i) for i, start in enumerate(starts)}
        return sorted(paths, key=lambda path: [ranks[path[: n + 1]] for n in range(len(path))])

    def rank(self, question: Any, key: str) -> tuple[int, ...]:
        declared = self.names.exact
        return (-1,) if key == "states" else (declared.get(key, len(declared)),)

    def is_sparse(self, question: Any) -> bool:
        """Whether a key that an answer leaves out stands for zero."""
        return False

    def blank(self, question: Any) -> list[Path]:
        """The keys of an answer, if not even a case without evidence has one."""
        return [()]


class _CaseHeadings(Headings):
    needed, fate = ("evidence", "parameter"), "only passes through"

    def find(self, text: str) -> Heading | None:
        found = super().find(text)
        return found if found and found.role in self.needed else None

    @property
    def spellings(self) -> list[str]:
        return [*self.names.names, *self.parameters]


class _Discrete(Subjects):
    steady: Collection[str] = (
        *("marginals", "distribution", "probability", "loglik"),
        *("separated", "independent", "EU"),
    )

    def words(self, name: str) -> Names | None:
        variables = self.language.variables
        variable = variables[v := self.names.exact[name]]
        return _NO_WORDS if variable.normals else variables.states(v) if variable.cuts else None

    def short_name(self, question: Any, path: Path) -> str | None:
        goal, variables = getattr(question, "goal", None), self.language.variables
        if goal == "distribution" and len(question.targets) == 1:
            path = (variables[question.targets[0]].name, *path)
        elif goal != "marginals":
            return None
        if len(path) < 2 or (path[1] in _MOMENTS and self.words(path[0]) is _NO_WORDS):
            return None
        return f"{path[0]}={' '.join(path[1:])}"

    def is_steady(self, question: Any) -> bool:
        return not isinstance(self.model, Facts) and super().is_steady(question)


class _Temporal(_Discrete):
    steady = "filter", "smooth", "predict", "stationary", "P", "loglik", "EU"

    def short_name(self, question: Any, path: Path) -> str | None:
        return None


class _Kalman(Subjects):
    steady = _Temporal.steady

    def words(self, name: str) -> Names | None:
        return _NO_WORDS


class _Certainty(Subjects):
    def words(self, name: str) -> Names | None:
        variable = self.language.variables[self.names.exact[name]]
        return None if variable.truth is None else _NO_WORDS

    def short_name(self, question: Any, path: Path) -> str | None:
        asked = getattr(question, "asked", None)
        fact = asked.get(path[0]) if path and isinstance(asked, dict) else None if path else asked
        if fact is None or fact.op != "is":
            return None
        variable = self.language.variables[fact.variable]
        state = "" if variable.truth is not None else f"={variable.states[fact.state]}"
        return f"{variable.name}{state}"

    def is_steady(self, question: Any) -> bool:
        return hasattr(question, "asked")


class _Belief(Subjects):
    steady = "Bel", "Pl", "interval", "BetP", "conflict"

    def is_sparse(self, question: Any) -> bool:
        return getattr(question, "goal", None) == "m"

    def rank(self, question: Any, key: str) -> tuple[int, ...]:
        """Small sets first."""
        if not self.is_sparse(question) or key.startswith(NOTE):
            return (self.model.frame.size + 1,)
        members = self.language.written_set(Node(key))
        return members.bit_count(), *(i for i in range(members.bit_length()) if members >> i & 1)


class _Fuzzy(Subjects):
    steady = "crisp", "degree", "subset"

    @cached_property
    def names(self) -> Names:
        return Names([v.name for v in self.model.variables if v.is_input], "an input")

    def words(self, name: str) -> Names | None:
        return _NO_WORDS

    def short_name(self, question: Any, path: Path) -> str | None:
        if getattr(question, "goal", None) != "crisp":
            return None
        return path[0] if path else str(self.model.variables[question.outputs[0]].name)

    def blank(self, question: Any) -> list[Path]:
        keyed = getattr(question, "keyed", False)
        return [(self.model.variables[v].name,) for v in question.outputs] if keyed else [()]


_MOMENTS = ("mean", "variance")
_NO_WORDS = Names((), "a state")
_KINDS: dict[str, type[Subjects]] = {
    "network": _Discrete,
    "joint": _Discrete,
    "temporal": _Temporal,
    "kalman": _Kalman,
    "certainty": _Certainty,
    "belief": _Belief,
    "fuzzy": _Fuzzy,
}


def subjects_of(compiled: Compiled) -> Subjects:
    return _KINDS.get(compiled.kind, Subjects)(compiled)
