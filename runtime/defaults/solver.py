"""Answering a question about a default theory. Every method gives the same answer."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, product
from typing import Any

from uncertc.runtime import limits
from uncertc.runtime.answers import Result, Settings, no_errors
from uncertc.runtime.defaults.model import Evidence, Fact, Notes, Question, Theory
from uncertc.runtime.defaults.parts import Part, Parts
from uncertc.runtime.defaults.prover import Prover
from uncertc.runtime.defaults.search import Search
from uncertc.runtime.errors import NoAnswerError, first_few
from uncertc.runtime.parameters import Binding
from uncertc.runtime.propositions import Proposition

_NAMED = 6
_DERIVED = 32  # extensions that a derivation goes through before it seeks only those that differ


class _Case:
    """What queries under the same evidence and conditions share. It is for one thread at a time."""

    def __init__(self, model: Theory, given: Sequence[Fact]) -> None:
        self.given, self.facts = [fact.proposition for fact in given], [*model.facts, *given]
        require_consistent(self.facts)
        self.parts = Parts((fact.proposition for fact in self.facts), model.defaults)
        # The parts that may yet prove to have no extension.
        self.unchecked = {i: part for i, part in enumerate(self.parts.all) if part.defaults}
        self.latest: tuple[tuple[int, ...], Part, Search] | None = None


class Solver:
    def __init__(self, model: Theory) -> None:
        self.model = model
        # A call takes the case out, and puts it back only if it ends well.
        self._idle = deque[_Case](maxlen=1)
        # From one case to the next, most parts stay the same.
        self._first = lru_cache(1 << 10)(lambda part: next(self._search(part).extensions(), None))

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.model,)

    def check(self, binding: Binding) -> None:
        require_consistent(self.model.facts)

    def solve(self, question: Question, evidence: Evidence, settings: Settings) -> Result:
        given, case = [*evidence.values(), *question.conditions], None
        notes = None if settings.working is None else Notes()
        with suppress(IndexError):
            case = None if notes else self._idle.pop()  # a derivation is the same every time
        if case is None or case.given != [fact.proposition for fact in given]:
            case = _Case(self.model, given)
        if question.goal is None:
            value: Any = self._extensions(case, notes)
        else:
            value = self._holds(question.goal, case, notes)
        if notes and settings.working is not None:
            from uncertc.runtime.defaults.derivation import Writer

            writer = Writer(self.model, case.facts)
            settings.working.extend(writer.blocks(question.goal, notes, value))
        self._idle.append(case)
        return Result(value, no_errors(value) if settings.method == "sample" else None)

    def _search(self, part: Part) -> Search:
        return Search(part.facts, [self.model.defaults[i] for i in part.defaults])

    def _extensions(self, case: _Case, notes: Notes | None) -> list[list[str]]:
        found: list[list[list[int]]] = []
        count = 1
        for part in (part for part in case.parts.all if part.defaults):
            wanted = limits.EXTENSIONS // count + 1  # past the limit, only whether there is any
            listed = islice(self._search(part).extensions(), wanted)
            found.append([[part.defaults[i] for i in applied] for applied in listed])
            if not (count := min(count * len(found[-1]), limits.EXTENSIONS + 1)):
                if notes:
                    notes.defaults = part.defaults
                return []
        conclusions = sum(sum(map(len, own)) * count // len(own) for own in found)
        for size, limit, what in (
            (count, limits.EXTENSIONS, "extensions"),
            (conclusions, limits.LISTED_CONCLUSIONS, "conclusions in the extensions"),
        ):
            if size > limit:
                message = f"There are more than the limit of {limit:,} {what}."
                raise NoAnswerError.of("too-large", f"{message} Ask holds(...), which lists none.")
        whole = sorted((list(chain(*choice)) for choice in product(*found)), key=sorted)
        if notes:
            notes.extensions = whole
        return [[self.model.defaults[i].text for i in sorted(applied)] for applied in whole]

    def _holds(self, goal: Proposition, case: _Case, notes: Notes | None) -> str:
        under, goal = case.parts.under(goal), case.parts.opened(goal)
        if case.latest is None or case.latest[0] != under or case.latest[2].is_worn:
            case.latest = under, (part := case.parts.joined(under)), self._search(part)
        _, part, search = case.latest
        verdicts = set()
        for applied, proved in _shown(search, goal, notes) if notes else search.verdicts(goal):
            verdicts.add(proved)
            if notes:
                notes.extensions.append([part.defaults[i] for i in applied])
                notes.verdicts.append(proved)
            if len(verdicts) == 2:
                break
        if not verdicts:
            raise _no_extension(part)
        for i in under:
            case.unchecked.pop(i, None)
        elsewhere: list[int] = []
        for other in case.unchecked.values():
            if (first := self._first(other)) is None:
                raise _no_extension(other)
            elsewhere += (other.defaults[i] for i in first)
        case.unchecked.clear()
        if notes:
            notes.defaults, notes.elsewhere = part.defaults, elsewhere
        return "some" if len(verdicts) == 2 else "all" if True in verdicts else "none"


def _shown(search: Search, goal: Proposition, notes: Notes) -> Iterator[tuple[list[int], bool]]:
    """Every extension if they are few. Otherwise the first ones, and any that differs."""
    listed = search.extensions()
    for applied in islice(listed, _DERIVED):
        yield applied, search.proves(applied, goal)
    if next(listed, None) is not None:
        notes.complete = False
        yield from (found for found in search.verdicts(goal) if found[1] != notes.verdicts[0])


def _no_extension(part: Part) -> NoAnswerError:
    listed = first_few([str(i + 1) for i in part.defaults], _NAMED)
    message = (
        "The theory has no extension, so nothing holds or fails in one. Applying a default "
        f"always leads to blocking it, among those numbered {listed}."
    )
    return NoAnswerError.of("no-extension", message)


def require_consistent(facts: Sequence[Fact]) -> None:
    prover = Prover()
    literals = {prover.literal(fact.proposition): fact for fact in facts}
    if prover.satisfiable(list(literals)):
        return
    core = set(prover.core())
    clashing = [fact for literal, fact in literals.items() if literal in core]
    *others, last = clashing or facts
    listed = first_few([fact.label for fact in others], _NAMED)
    cause = f"contradicts {listed}" if others else "can never be true"
    raise NoAnswerError.of(
        "contradictory-facts", f"{last.label[0].upper()}{last.label[1:]} {cause}.", last.place
    )
