"""The symbolic method: closed forms where there are any, and otherwise the integrals themselves."""

from typing import Any

import sympy

from uncertc.runtime.answers import Result, Settings
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.formulas import ONE, Formula, Number, cause_of, parameters_in
from uncertc.runtime.fuzzy.degrees import Degrees
from uncertc.runtime.fuzzy.inference import Inference
from uncertc.runtime.fuzzy.joining import Set
from uncertc.runtime.fuzzy.model import ANY, WEIGHTED, Clause, Question, clauses_in
from uncertc.runtime.fuzzy.sets import Sets
from uncertc.runtime.fuzzy.writing import Writer
from uncertc.runtime.scalars import NoClosedForm
from uncertc.runtime.symbolic.algebra import Algebra
from uncertc.runtime.symbolic.trace import SPARE_GENERATORS, Trace
from uncertc.runtime.symbolic.traced import Tracing

_WRITTEN = {"centroid", *WEIGHTED}  # the defuzzifiers that are formulas themselves


def solve(exact: Inference, question: Question, settings: Settings) -> Result:
    try:
        return _closed_form(exact, question, settings)
    except OverflowError as error:  # a power, such as that of a very steep or very flat bell
        message = f"A number cannot be written exactly: {cause_of(error)}. Or use --method exact."
        raise NoAnswerError.of("too-large", message) from None


def _closed_form(exact: Inference, question: Question, settings: Settings) -> Result:
    def inference(tracing: Tracing) -> Inference:
        degrees, terms = Degrees(exact.system, tracing), dict[Clause, Set]()
        return Inference(degrees, exact.firing.evidence, lambda _: Sets(degrees, None, terms))

    def calculate(tracing: Tracing) -> Any:
        value = (worked := inference(tracing)).answer(question)
        first.extend([] if first else [worked, value, tracing])
        return value

    verdict, system = exact.answer(question), exact.system  # which also raises any error
    needed = system.valued(question.outputs)
    unwritten = sorted({str(system.variables[v].defuzzifier) for v in needed} - _WRITTEN)
    first: list[Any] = []  # the run that gives the answer at the declared values
    try:
        trace = Trace(calculate, settings)
        if question.goal == "subset":
            result = trace.nearby()
        else:
            result = trace.widest() if unwritten else trace.everywhere()
    except NoClosedForm as reason:
        if unwritten:
            message = f"There is no closed form for `{unwritten[0]}` here, because {reason}."
            raise NoAnswerError.of("no-closed-form", f"{message} Use --method exact.") from None
        if question.goal == "subset":
            result = Result(verdict, valid_when=_only_as_declared(exact, question, settings))
            first = [exact, verdict, None]
        else:
            tracing = Tracing(Algebra(settings.binding, settings.free, spare=SPARE_GENERATORS))
            result = (writer := Writer(exact, inference(tracing))).answer(question)
            first = [writer, result.value, tracing]
    if settings.working is not None:
        from uncertc.runtime.fuzzy.derivation.symbols import derive_in_symbols

        settings.working.extend(derive_in_symbols(question, result, *first))
    return result


def _only_as_declared(exact: Inference, question: Question, settings: Settings) -> tuple[Any, ...]:
    system, binding = exact.system, settings.binding
    numbers: list[Number] = []
    for v, term, hedges in (c for statement in question.statements for c in clauses_in(statement)):
        numbers += system.variables[v].range or ()
        for shaped in [system.variables[v].terms[term]] if term != ANY else []:
            numbers += [*shaped.numbers, shaped.height or ONE]
        numbers += [system.powers[hedge] for hedge in hedges if hedge in system.powers]
    named = {name for number in numbers for name in parameters_in(number)} & binding.values.keys()
    used = {name for n in named for name in binding.inputs(Formula("parameter", name=n))}
    free = (name for name in settings.free if name in used)
    return tuple(sympy.Eq(sympy.Symbol(name), binding.values[name]) for name in free)
