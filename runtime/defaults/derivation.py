"""The working of a default theory: what each extension applies, what it does not, and why."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from uncertc.runtime.defaults.model import Fact, Notes, Theory
from uncertc.runtime.defaults.reasons import Grounds, Reasons
from uncertc.runtime.derivation.notation import Math, joined, math
from uncertc.runtime.derivation.steps import WHOLE_ROWS, Block, each, equation, grid, say, step
from uncertc.runtime.discrete.naming import claim
from uncertc.runtime.errors import first_few
from uncertc.runtime.propositions import FALSE, TRUE, Proposition

WHOLE_EXTENSIONS = 8
TRIED_DEFAULTS = 4  # with no extension, every choice among so many is shown to fail
_NAMED = 8
_LONGEST = 200  # characters of one proposition


class Writer:
    def __init__(self, theory: Theory, facts: Sequence[Fact]) -> None:
        self.theory, self.defaults = theory, theory.defaults
        self.facts = [fact for fact in facts if fact.proposition != TRUE]
        self.reasons = Reasons(self.facts, theory.defaults)

    def blocks(self, goal: Proposition | None, notes: Notes, value: Any) -> list[Block]:
        if goal is not None:
            return [self._theory(), *self._holds(goal, notes, value)]
        if not notes.extensions:
            return [self._theory(), self._no_extension(notes.defaults)]
        everything, numbers = range(len(self.defaults)), range(len(notes.extensions))

        def extension(n: int) -> Block:
            return step(f"Build extension {n + 1}", *self._fates(notes.extensions[n], everything))

        collected = step(
            "Collect the extensions",
            say("There is no other. Each is all that follows from the facts and its conclusions."),
            grid(["extension", "conclusions"], numbers, lambda n: [n + 1, _listed(value[n])]),
        )
        return [
            self._theory(),
            *each(numbers, extension, "extensions", WHOLE_EXTENSIONS),
            collected,
        ]

    def _theory(self) -> Block:
        def fact(known: Fact) -> list[Math]:
            return [
                _short(known.text) or self._claim(known.proposition),
                "the model" if known.text else "what is given",
            ]

        def default(i: int) -> list[Math]:
            written = self.defaults[i]
            return [i + 1, *map(_short, (written.if_text, written.unless_text, written.text))]

        return step(
            "State the theory",
            grid(["fact", "from"], self.facts, fact) if self.facts else say("There are no facts."),
            grid(["default", "if", "unless", "then"], range(len(self.defaults)), default)
            if self.defaults
            else say("There are no defaults."),
            say(
                "A default applies when its 'if' is proved, its 'unless' is not, and nothing "
                "refutes its 'then'."
            ),
        )

    def _claim(self, proposition: Proposition) -> Math:
        return claim(proposition, self.theory.variables)

    def _holds(self, goal: Proposition, notes: Notes, verdict: str) -> Iterator[Block]:
        name, count = self._claim(goal), len(notes.extensions)
        others = sorted(set(range(len(self.defaults))).difference(notes.defaults))
        if others:
            yield step(
                "Set aside what does not bear on the query",
                say(
                    f"Only names that a fact settles, if any, link {_numbered(others)} to the "
                    "query. However that part turns out, the verdict is the same. Here is one way."
                ),
                *self._fates(notes.elsewhere, others),
            )
        shown = [0, count - 1] if verdict == "some" else range(count)

        def extension(k: int) -> Block:
            applied = notes.extensions[shown[k]]
            return step(
                f"Build extension {k + 1}" if notes.defaults else "Use the facts alone",
                *self._fates(applied, notes.defaults),
                self._outcome(goal, applied, notes.verdicts[shown[k]]),
            )

        yield from each(range(len(shown)), extension, "extensions", WHOLE_EXTENSIONS)
        if verdict == "some":
            summary = ["One extension proves ", name, " and another does not."]
        else:
            rest = "There is no other way to apply these defaults, so " if notes.defaults else "So "
            if not notes.complete:
                rest = "There are more, but a search finds none that differs in this, so "
            summary = [
                rest,
                f"{'every' if verdict == 'all' else 'no'} extension proves ",
                name,
                ".",
            ]
        yield step(
            "Compare the extensions", say(*summary), equation(math("holds({})", name), verdict)
        )

    def _outcome(self, goal: Proposition, applied: Sequence[int], proved: bool) -> Block:
        state = self._proof(goal, applied) if proved else self._lack(goal, applied)
        return say("Here ", self._claim(goal), f" is {state}.")

    def _proof(self, goal: Proposition, applied: Sequence[int]) -> str:
        grounds = self.reasons.behind(goal, applied)
        assert grounds is not None
        return f"proved {self._by(grounds)}"

    def _lack(self, goal: Proposition, applied: Sequence[int]) -> str:
        if (grounds := self.reasons.behind(_denial(goal), applied)) is None:
            return "neither proved nor refuted"
        return f"not proved, but refuted {self._by(grounds)}"

    def _fates(self, applied: Sequence[int], among: Sequence[int]) -> list[Block]:
        """First the defaults that are applied, in their order, and then the others."""
        positions = {i: position for position, i in enumerate(applied)}

        def fate(i: int) -> Block:
            if i not in positions:
                return say(f"Default {i + 1} {self._obstacle(i, applied)}.")
            return say(self._application(i, applied[: positions[i]]))

        ordered = [*applied, *(i for i in among if i not in positions)]
        return each(ordered, fate, "defaults", WHOLE_ROWS)

    def _application(self, i: int, earlier: Sequence[int]) -> str:
        default, met = self.defaults[i], []
        if default.if_text:
            met.append(
                f"{_quoted(default.if_text)} is {self._proof(default.prerequisite, earlier)}"
            )
        if default.unless_text:
            met.append(f"{_quoted(default.unless_text)} is not proved")
        met.append(f"nothing refutes {_quoted(default.text)}")
        return f"Default {i + 1} applies: {'; '.join(met)}."

    def _obstacle(self, i: int, applied: Sequence[int]) -> str | None:
        """What keeps a default from applying, given what `applied` concludes."""
        default, behind = self.defaults[i], self.reasons.behind
        if behind(default.prerequisite, applied) is None:
            lack = self._lack(default.prerequisite, applied)
            return f"does not apply: {_quoted(default.if_text)} is {lack}"
        if (grounds := behind(default.exception, applied)) is not None:
            cause = f"its exception {_quoted(default.unless_text)} is proved"
        elif (grounds := behind(_denial(default.conclusion), applied)) is not None:
            cause = f"its conclusion {_quoted(default.text)} is refuted"
        else:
            return None
        return f"is blocked: {cause} {self._by(grounds)}"

    def _by(self, grounds: Grounds) -> str:
        named = [fact.label for fact in grounds.facts]
        named += [_numbered(grounds.defaults)] if grounds.defaults else []
        return f"by {_series(named)}" if named else "by logic alone"

    def _no_extension(self, among: Sequence[int]) -> Block:
        sizes = range(len(among) + 1) if len(among) <= TRIED_DEFAULTS else ()
        choices = [choice for size in sizes for choice in combinations(among, size)]
        return step(
            "Look for an extension",
            say(
                "An extension applies exactly the defaults that apply in it, and none may rest on "
                f"itself. No choice among {_numbered(among)} does that."
            ),
            *(say(f"With {_numbered(c)} applied, {self._fault(c, among)}.") for c in choices),
        )

    def _fault(self, applied: Sequence[int], among: Sequence[int]) -> str:
        if (grounds := self.reasons.behind(FALSE, applied)) is not None:
            return f"a contradiction is proved {self._by(grounds)}"
        for i in among:
            obstacle = self._obstacle(i, applied)
            if (obstacle is None) != (i in applied):
                return f"default {i + 1} {obstacle or 'would apply'}"
        return "some default rests on its own conclusion"


def _denial(proposition: Proposition) -> Proposition:
    return Proposition("not", (proposition,))


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _quoted(text: str) -> str:
    return f"'{_short(text)}'"


def _series(names: Sequence[str]) -> str:
    if len(names) > _NAMED:
        return f"{first_few(names, _NAMED)} ({len(names):,} in all)"
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _numbered(defaults: Sequence[int]) -> str:
    if not defaults:
        return "no default"
    return f"default{'s' * (len(defaults) > 1)} {_series([str(i + 1) for i in defaults])}"


def _listed(conclusions: Sequence[str]) -> Math:
    return joined(", ", conclusions, _short) if conclusions else "(none)"
