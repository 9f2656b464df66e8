"""The derivations of answers that came from formulas."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from uncertc.runtime.derivation.notation import Math, joined, math
from uncertc.runtime.derivation.prose import prose
from uncertc.runtime.derivation.steps import Block, each, equation, grid, say, step
from uncertc.runtime.sensitivity.boxes import Extreme
from uncertc.runtime.sensitivity.forms import SHOWN_TERMS, Written
from uncertc.runtime.sensitivity.line import Line, Stretch, Value, as_float
from uncertc.runtime.sensitivity.passes import partial
from uncertc.runtime.sensitivity.questions import Crossings
from uncertc.runtime.sensitivity.spans import Span
from uncertc.runtime.sensitivity.subject import Piece, Subject
from uncertc.runtime.sensitivity.terms import Term
from uncertc.runtime.sensitivity.zeros import Spot

if TYPE_CHECKING:
    from uncertc.runtime.sensitivity.ranges import Bounds

_Q = math("Q")


def gradient_steps(
    subject: Subject, formula: Term, on_edge: set[str], faults: Mapping[str, str], value: Any
) -> Iterator[Block]:
    def slope(name: str) -> Block:
        own = partial(_Q, name)
        if name in faults:
            return prose("There is no {}: {}.", own, faults[name])
        if name in on_edge:
            return prose(
                "The formula ends here, and its neighbours give {}.", _is(own, value[name])
            )
        derived = formula.derivative(name)
        general = derived.names and _is_short(formula) and not subject.settings.free
        return equation(own, *[Written({}).of(derived)] if general else [], value[name])

    point = subject.point(subject.names)
    where = joined(", ", list(point), lambda n: _is(n, _place(subject, Spot(point[n]))))
    yield step(
        "The answer as a formula",
        prose("Let $Q$ be {}. Around {}:", subject.question.text, where),
        equation(_Q, _formula(formula)),
    )
    yield step("Differentiate", *each(subject.names, slope, "parameters"))


def range_steps(
    subject: Subject, bounds: "Bounds", extremes: Mapping[str, Extreme], value: Any
) -> Iterator[Block]:
    def extreme(key: str) -> Block:
        at = extremes[key].value.at
        where = joined(", ", list(at), lambda name: _is(name, _place(subject, at[name])))
        return prose("{}, at or towards {}.", _is(math(f"{key} Q"), value[key]), where)

    found = map(extreme, extremes)
    if line := bounds.line:
        yield _pieces(subject, line)
        rows = {(each.at[line.name].near, float(each)): each for each in line.compared[1]}
        yield step(
            "Compare the ends and the turning points",
            prose("A piece is least and greatest at an end, or where {}.", _flat(line.name)),
            grid(
                [line.name, _Q],
                [rows[key] for key in sorted(rows)],
                lambda each: [_place(subject, each.at[line.name]), _number(subject, each)],
            ),
            *found,
        )
        return
    box = joined(", ", list(bounds.box), lambda n: _within(subject, n, bounds.box[n]))
    about = prose("Let $Q$ be {}, with {}.", subject.question.text, box)
    if bounds.covering or not bounds.whole:
        pieces = [piece for piece in bounds.atlas.pieces if piece.ends]
        yield step("The answer in pieces", about, grid([_Q], pieces, lambda p: [_ends(p)]))
        how = (
            "The ranges are cut into cells, in each of which $Q$ has one formula and stays on one "
            "side of a level. No cell lies beyond these two."
        )
        yield step("Cover the ranges", prose(how), *found)
        return
    yield step("The answer as a formula", about, equation(_Q, _ends(bounds.whole)))
    how = (
        "Where $Q$ is monotone in a parameter, only the ends of its range count. Any other range "
        "is halved until interval arithmetic rules out all but the best part."
    )
    yield step("Corners, and branch and bound", prose(how), *found)


def threshold_steps(
    subject: Subject, line: Line, level: Term, found: Sequence[Sequence[tuple[Spot, Spot]]]
) -> Iterator[Block]:
    def solution(low: Spot, high: Spot) -> Math:
        return _place(subject, low) if low is high else "all of it"

    pairs = zip(line.everything, found, strict=True)
    rows = [(s, own) for s, own in pairs if own or (s.piece.ends and not s.is_point)]
    yield _pieces(subject, line)
    yield step(
        "Solve on each piece",
        prose("All the real roots of {} are isolated.", _is(_Q, _formula(level))),
        grid(
            [line.name, "roots"],
            rows,
            lambda row: [
                _extent(subject, row[0], row[0]),
                joined(", ", row[1], lambda ends: solution(*ends)) if row[1] else "none",
            ],
        ),
    )


def switch_steps(subject: Subject, line: Line, value: Crossings) -> Iterator[Block]:
    yield _pieces(subject, line)
    rows = [
        (x, text.replace("->", "→"))
        for x, said in zip(value, value.changes, strict=True)
        for text in said
    ]
    how = say("A piece ends where two options are worth the same. The policy changes at these:")
    found = [how, grid([line.name, "change"], rows)] if rows else [say("They all agree.")]
    yield step("Compare the policies", *found)


def _pieces(subject: Subject, line: Line) -> Block:
    """Neighbours with one formula are shown as one, if there are few enough to compare."""

    def form(stretch: Stretch) -> Any:
        return _ends(stretch.piece) if len(line.stretches) <= 40 else stretch

    runs = [list(run) for _, run in groupby(line.stretches or line.everything, form)]
    return step(
        f"The answer as a formula in {line.name}",
        prose("Let $Q$ be {}.", subject.question.text),
        grid([line.name, _Q], runs, lambda r: [_extent(subject, r[0], r[-1]), _ends(r[0].piece)]),
    )


def _is(left: Math, right: Math) -> Math:
    return math("{} = {}", left, right)


def _flat(name: str) -> Math:
    return math("{} = 0", partial(_Q, name))


def _within(subject: Subject, name: str, span: Span) -> Math:
    return math("{} ∈ [{}, {}]", name, *(_place(subject, Spot(x)) for x in (span.low, span.high)))


def _extent(subject: Subject, first: Stretch, last: Stretch) -> Math:
    low, high = _place(subject, first.low), _place(subject, last.high)
    return low if first.low is last.high else math("({}, {})", low, high)


def _is_short(term: Term) -> bool:
    return len(term.program.order) <= SHOWN_TERMS


def _formula(term: Term) -> Math:
    if _is_short(term):
        return Written({}).of(term)
    return f"a formula of {len(term.program.order):,} parts"


def _ends(piece: Piece) -> Math:
    if len(piece.ends) == 2:
        return math("[{}, {}]", *map(_formula, piece.ends))
    return _formula(piece.ends[0]) if piece.ends else "no answer"


def _place(subject: Subject, spot: Spot) -> Math:
    return spot.exact() if subject.symbolic and not spot.radius else as_float(spot.near)


def _number(subject: Subject, value: Value) -> Math:
    exact = subject.symbolic and value.span and not value.span.width
    return value.exact() if exact else float(value)
