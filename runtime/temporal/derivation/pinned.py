"""The working of `P` about single steps: a forward pass for each way in which it can happen."""

from collections.abc import Iterator, Sequence
from typing import Any

from uncertc.runtime.derivation.cells import Cells
from uncertc.runtime.derivation.notation import Math, Quotient, chance, joined, math
from uncertc.runtime.derivation.prose import prose
from uncertc.runtime.derivation.steps import Block, each, equation, say, step
from uncertc.runtime.discrete.naming import in_state, stated
from uncertc.runtime.discrete.questions import Question
from uncertc.runtime.propositions import Proposition
from uncertc.runtime.temporal.derivation.forward import Forward
from uncertc.runtime.temporal.derivation.moments import timed
from uncertc.runtime.temporal.inference import timed_variables
from uncertc.runtime.temporal.notes import Pass
from uncertc.runtime.temporal.pinned import condition_of, events_of

WHOLE_EVENTS = 12


def _joint(things: Sequence[Math]) -> Math:
    return chance(joined(", ", things) if things else math("true"))


def _total(passes: Sequence[Pass]) -> Math:
    return sum(Cells(*one.weights).total for one in passes)


class Pinned:
    def __init__(self, forward: Forward, asked: Question, has_evidence: bool) -> None:
        self._forward, self._asked, self._known = forward, asked, [math("e")] * has_evidence
        self._process = process = forward.recursions.process
        self._variables: Any = {
            v: timed(process, v % process.n, v // process.n + 1) for v in timed_variables(asked)
        }

    def blocks(self, value: Any) -> Iterator[Block]:
        asked, (whole, *parts) = self._asked, self._forward.notes.passes
        given = [*(self._stated(p) for p in condition_of(asked).args), *self._known]
        events = list(events_of(asked, self._process))
        values = list(value.values()) if asked.targets else [value]

        def event(k: int) -> Math:
            return joined(", ", events[k].args if asked.targets else [events[k]], self._stated)

        def summed(k: int) -> Block:
            return self._summed([event(k), *given], parts[k])

        def divided(k: int) -> Block:
            formula = Quotient(_joint([event(k), *given]), _joint(given))
            numbers = Quotient(_total(parts[k]), _total(whole))
            return equation(chance(event(k), *given), formula, numbers, values[k])

        yield from self._first_pass()
        lines = each(range(len(events)), summed, "states", WHOLE_EVENTS)
        yield step("Add up the passes", self._summed(given, whole) if given else None, *lines)
        if given:
            lines = each(range(len(events)), divided, "states", WHOLE_EVENTS)
            yield step("Divide by the chance of what is given", *lines)

    def _first_pass(self) -> Iterator[Block]:
        text = "Each way for an event to happen takes one forward pass, with its states as more "
        text += "evidence."
        text += " The evidence that was given is $e$." * bool(self._known)
        if not (pinned := self._forward.notes.pinned):
            yield prose(text + " No way is possible here.")
            return
        pins = self._pins(one := pinned[1])
        yield prose(text + " This is the pass for {}." * bool(pins), joined(", ", pins))
        yield from self._forward.blocks()
        sides = _joint([*pins, *self._known]), self._forward.surprises(" × ", "{}"), _total([one])
        yield step(
            "The chain rule", say("Multiply the chances of each step's evidence:"), equation(*sides)
        )

    def _summed(self, things: list[Math], passes: list[Pass]) -> Block:
        ways = joined(" + ", passes, lambda one: _joint([*self._pins(one), *self._known]))
        sides = [ways, joined(" + ", passes, lambda one: _total([one]))] if passes[1:] else []
        return equation(_joint(things), *sides, _total(passes))

    def _pins(self, one: Pass) -> list[Math]:
        return [in_state(self._variables[v], state) for v, state in one.states.items()]

    def _stated(self, proposition: Proposition) -> Math:
        written = stated(proposition, self._variables)
        return math("({})", written) if proposition.op == "or" else written
