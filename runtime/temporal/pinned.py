"""`P` about single steps. Each way for an event to happen is a pass, with those states pinned."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from uncertc.runtime import limits
from uncertc.runtime.discrete.questions import Question
from uncertc.runtime.errors import NoAnswerError, impossible_evidence
from uncertc.runtime.propositions import Proposition, variables_in
from uncertc.runtime.tables import Array
from uncertc.runtime.temporal.inference import Inference, Scope
from uncertc.runtime.temporal.log import Log
from uncertc.runtime.temporal.model import Process
from uncertc.runtime.temporal.notes import Pass
from uncertc.runtime.temporal.scaled import Scaled

SMOOTHING_PASSES = 3  # what all the states of one target cost, if they are found by smoothing
TRIES_A_PASS = 40  # partial assignments that the search for the ways may look at

Way = dict[int, int]  # states of the unrolled network


def condition_of(question: Question) -> Proposition:
    fixed = (Proposition("is", (), v, state) for v, state in question.fixed)
    return Proposition("and", (*fixed, *question.conditions))


def events_of(question: Question, process: Process) -> Iterator[Proposition]:
    return _joint(question.targets, process) if question.targets else iter([question.event])


def chances(inference: Inference, question: Question, log: Log, scope: Scope) -> list[float]:
    """Of each joint state of the targets, or of the event."""
    process, targets, notes = log.process, question.targets, inference.notes
    sizes = [process.later.sizes[v % process.n] for v in targets]
    smoothed, events = None, events_of(question, process)
    most = max(sizes, default=0)
    if not notes and most > SMOOTHING_PASSES and _has_room(log, scope, most):
        smoothed = targets[axis := sizes.index(most)]
        events = _joint(targets[:axis] + targets[axis + 1 :], process)
    ways = _ways(condition_of(question), events, process)
    # This names the step if the evidence is impossible, and refuses if the passes take too long.
    inference.last(log, scope.reach, scope.count, passes=sum(map(len, ways)) + 1)

    def weights(own: Sequence[Way], target: int | None) -> Iterator[Scaled]:
        if notes:
            notes.passes.append([])
        for states in own:
            if (pinned := log.pinned(states)) and (
                found := _pass(inference, pinned, states, scope)
            ):
                shares = np.ones(1) if target is None else _row(inference, pinned, target, scope)
                yield Scaled(inference.calculator.plain(found).sum() * shares, found.exponent)

    if not (whole := list(weights(ways[0], None))):
        raise impossible_evidence("The condition cannot hold together with the rest.")
    unit = max(exponent for _, exponent in whole)

    def total(parts: Iterable[Scaled], width: int = 1) -> Array:
        return sum((np.ldexp(x, max(power - unit, -2000)) for x, power in parts), np.zeros(width))

    width = 1 if smoothed is None else most
    joint = np.array([total(weights(own, smoothed), width) for own in ways[1:]]) / total(whole)
    if smoothed is not None:
        joint = joint.reshape(math.prod(sizes[:axis]), -1, width).swapaxes(1, 2)
    return list(map(float, np.minimum(joint, 1).flat))


def _has_room(log: Log, scope: Scope, size: int) -> bool:
    """Smoothing keeps a belief and a row for each step, and a forward pass keeps none."""
    states = math.prod(log.process.later.sizes[v] for v in scope.reach.carried)
    return not limits.exceeded(scope.count * (8 * max(states, size) + 400), log.memory)


def _pass(inference: Inference, pinned: Log, states: Way, scope: Scope) -> Scaled | None:
    """None if the states are impossible. Notes follow the first pass for an event."""
    notes = inference.notes
    followed = notes if notes and notes.passes[1:] and not notes.pinned else None
    try:
        belief = inference.last(pinned, scope.reach, scope.count, followed)
    except NoAnswerError as error:
        if error.code != "impossible-evidence":
            raise
        return None
    assert belief is not None
    if notes:
        notes.passes[-1].append(Pass(states, belief.weights))
    if followed:
        followed.pinned = pinned, followed.passes[-1][-1]
    return belief.weights


def _row(inference: Inference, pinned: Log, timed: int, scope: Scope) -> Array:
    i, v = divmod(timed, pinned.process.n)
    return np.asarray(inference.shares(pinned, scope, [v], smooth=True)[0][i])


def _joint(targets: Sequence[int], process: Process) -> Iterator[Proposition]:
    sizes = process.later.sizes
    each = ([Proposition("is", (), v, s) for s in range(sizes[v % process.n])] for v in targets)
    return (Proposition("and", case) for case in product(*each))


def _ways(given: Proposition, events: Iterable[Proposition], process: Process) -> list[list[Way]]:
    """For `given` and then for each event with it: ways that exclude each other, and are all."""
    spent, sizes = 0, process.later.sizes

    def ways(proposition: Proposition) -> Iterator[Way]:
        nonlocal spent
        pending = [forced := dict(_forced(proposition))]
        variables = [v for v in variables_in(proposition) if v not in forced]
        while pending:
            verdict = _verdict(proposition, states := pending.pop())
            spent += TRIES_A_PASS if verdict else 1
            if spent > TRIES_A_PASS * limits.PINNED_PASSES:
                message = f"This takes more than {limits.PINNED_PASSES:,} passes over the steps."
                raise NoAnswerError.of("too-large", f"{message} Name fewer steps in one query.")
            if verdict is None:
                v = variables[len(states) - len(forced)]
                pending += [states | {v: state} for state in range(sizes[v % process.n])]
            elif verdict:
                yield states

    return [list(ways(given)), *(list(ways(Proposition("and", (given, e)))) for e in events)]


def _forced(proposition: Proposition) -> Iterator[tuple[int, int]]:
    op, args, v, state = proposition
    if op == "is":
        yield v, state
    for arg in args if op == "and" else ():
        yield from _forced(arg)


def _verdict(proposition: Proposition, states: Way) -> bool | None:
    op, args, v, state = proposition
    if op == "is":
        return states[v] == state if v in states else None
    parts = [_verdict(arg, states) for arg in args]
    if op == "not":
        return None if parts[0] is None else not parts[0]
    return (op == "or") if (op == "or") in parts else None if None in parts else op == "and"
