"""Answering `information(X)` for a network or a joint table, by the method asked for."""

from collections.abc import Callable
from functools import partial

from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.discrete.engine import Engine
from uncertc.runtime.discrete.questions import Question, Situation
from uncertc.runtime.information.channels import Candidates, Channels, channels
from uncertc.runtime.information.doubles import bits
from uncertc.runtime.information.ranking import Bits, ranked
from uncertc.runtime.plan.arithmetic import Arithmetic


def solve(
    engine: Engine,
    question: Question,
    situation: Situation,
    settings: Settings,
    guarded: Callable[[Callable[[Arithmetic], Channels]], Channels],
) -> Result:
    """`guarded` runs a function in the exact method's arithmetic."""
    model, found = engine.model, None
    candidates = engine.cached(
        ("information", question.targets, question.hidden),
        situation,
        partial(Candidates.of, model, question, situation),
    )
    if settings.method == "sample":
        from uncertc.runtime.information.estimates import estimate

        result = estimate(model, candidates, situation, settings)
    elif settings.method == "symbolic":
        from uncertc.runtime.information import closed_form

        result, found = closed_form.solve(engine, candidates, situation, settings)
    else:
        found = guarded(partial(channels, engine, candidates, situation))
        values, roundings = (
            dict(zip(candidates.linked, numbers.tolist(), strict=True))
            for numbers in bits(model, candidates, found.prior, found.rows, settings.binding)
        )
        result = Result(ranked(dict.fromkeys(candidates.all, 0.0) | values, roundings))
    value, errors, names = result.value, result.stderr, model.names
    if found and settings.working is not None:
        from uncertc.runtime.information.derivation import Writer

        settings.working.extend(Writer(model, candidates, found, settings).by_passes(value))
    return result._replace(
        value=Bits({names[v]: x for v, x in value.items()}),
        stderr=None if errors is None else {names[v]: errors[v] for v in value},
    )
