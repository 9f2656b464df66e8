"""The most probable sequence."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from uncertc.runtime.answers import Result, Settings, no_errors
from uncertc.runtime.discrete.questions import Question
from uncertc.runtime.steps import States
from uncertc.runtime.temporal.flat import Flattening
from uncertc.runtime.temporal.inference import Scope
from uncertc.runtime.temporal.log import Log
from uncertc.runtime.temporal.notes import WHOLE_STEPS, Notes
from uncertc.runtime.temporal.recursions import Recursions
from uncertc.runtime.temporal.unrolled import unrolled
from uncertc.runtime.temporal.viterbi import Viterbi

STEPS_WORTH_IMPORTING = 800
TRIAL_STEPS = 100  # if so few have no plan that fits, many more are not worth planning


def best_sequence(
    flattening: Flattening, log: Log, scope: Scope, settings: Settings, notes: Notes | None
) -> Result:
    """By Viterbi's recursion, unless something that the next step reads has to be summed out."""
    process, count, targets = log.process, scope.count, scope.targets
    slices, doubles = flattening.slices, flattening.doubles

    def is_settled(v: int) -> bool:
        return (
            v in targets or bool(process.variables[v].normals) or log.is_known_throughout(v, count)
        )

    if settings.method != "exact" or not count or not all(map(is_settled, scope.reach.carried)):
        if count > 5 * TRIAL_STEPS and settings.method != "sample":
            trial = Settings("exact", settings.binding, memory=settings.memory)
            _unrolled(log, targets, TRIAL_STEPS, trial)
        return _unrolled(log, targets, count, settings)
    chain = flattening.chain(log, scope.reach, count, targets, STEPS_WORTH_IMPORTING)
    recursions = partial(Recursions, slices, log, doubles, scope.reach.carried)
    if chain and all(map(is_settled, chain.hidden)):
        paths, score, total = chain.best()
    else:
        paths, score, total = Viterbi(recursions(), doubles, targets).best(count, notes)
    logp = min(score - total, 0.0)
    if notes and settings.working is not None:
        from uncertc.runtime.temporal.derivation.path import Writer

        if not notes.aheads:  # the kernel keeps no scores, so take its first steps again
            again = Viterbi(steps := recursions(), doubles, targets).aheads(steps.step, count)
            notes.aheads = list(islice(again, WHOLE_STEPS + 1))
        settings.working.extend(
            Writer(recursions(), notes, targets).blocks(paths, score, total, logp)
        )
    variables = process.variables
    states = {variables[v].name: States(variables[v].states, paths[v]) for v in targets}
    if count < STEPS_WORTH_IMPORTING:
        return Result({"states": {name: list(path) for name, path in states.items()}, "logp": logp})
    return Result({"states": states, "logp": logp})


def _unrolled(log: Log, targets: Sequence[int], count: int, settings: Settings) -> Result:
    variables, n, steps = log.process.variables, log.process.n, range(count)
    solver, evidence, inputs = unrolled(log, max(count, 1))
    timed = tuple(i * n + v for i in steps for v in sorted(targets))
    asked = Question("best", timed) if timed else Question("probability")  # of nothing: 1
    result = solver.solve(asked._replace(interventions=inputs), evidence, settings)
    named, p = (result.value["states"], result.value["p"]) if timed else ({}, result.value)
    states = {
        variables[v].name: [named[solver.model.names[i * n + v]] for i in steps] for v in targets
    }
    stderr: Any = None
    if settings.method == "symbolic":
        import sympy

        logp = sympy.log(p)
    elif settings.method == "sample":
        logp = float(np.log(p))
        stderr = {"states": no_errors(states), "logp": result.stderr["p"] / p if timed else 0.0}
    elif p > 1e-300:
        logp = float(np.log(p))
    else:
        chosen = tuple(
            (v, variables[v % n].states.index(named[solver.model.names[v]])) for v in timed
        )
        quietly = settings._replace(working=None)
        part, whole = (
            solver.solve(Question("loglik", fixed=fixed, interventions=inputs), evidence, quietly)
            for fixed in (chosen, ())
        )
        logp = part.value - whole.value
    if settings.working is not None and result.sampling is None:
        from uncertc.runtime.temporal.derivation.path import logarithm

        settings.working.append(logarithm(logp))
    return result._replace(value={"states": states, "logp": logp}, stderr=stderr)
