"""The steps of a derivation from the rules' strengths to an output's value."""

from collections.abc import Iterator, Sequence

from uncertc.runtime.derivation.notation import Mark, Math, Quotient, joined, math
from uncertc.runtime.derivation.steps import Block, Step, each, equation, grid, say, step
from uncertc.runtime.fuzzy.defuzzify import Crisp, is_additive
from uncertc.runtime.fuzzy.derivation import phrases
from uncertc.runtime.fuzzy.derivation.narration import Narrator, defined, distinct
from uncertc.runtime.fuzzy.derivation.phrases import membership, term_text
from uncertc.runtime.fuzzy.firing import Fired, Weighted
from uncertc.runtime.fuzzy.model import Clause, Conclusion
from uncertc.runtime.scalars import Scalar

_CUTS = {"min": "clips its term at its strength", "product": "scales its term by its strength"}
_METHODS = {
    "centroid": "the centroid",
    "bisector": "the bisector",
    "maximum": "the mean of maxima",
    "smallest": "the smallest of maxima",
    "largest": "the largest of maxima",
    "weighted_average": "the weighted average",
    "weighted_sum": "the weighted sum",
}


def concluding(told: Narrator, v: int, outcome: Crisp | Weighted | None) -> Iterator[Step]:
    variable, show = told.system.variables[v], told.show
    name, final = variable.name, show(told.firing.values[v])
    if outcome is None:
        yield step(
            f"Take the default of {name}", say("No rule fires for it."), equation(name, final)
        )
        return
    if isinstance(outcome, Weighted):
        yield _values(told, v, outcome)
        blocks = list(_weighted(told, v, outcome))
    else:
        yield _aggregate(told, v, outcome)
        blocks = list(_maxima(told, v, outcome) if outcome.spans else _integrated(told, v, outcome))
    if final != show(outcome.value):
        reasons = ["it is held within its range"] * (variable.outside == "clamp")
        if variable.default is not None and told.near(outcome.value) is None:
            reasons.append("it takes its default where no rule fires")
        blocks += [say(f"But {', and '.join(reasons)}."), equation(name, final)]
    yield step(f"Defuzzify {name} by {_METHODS[str(variable.defuzzifier)]}", *blocks)


def _groups(told: Narrator, v: int) -> list[tuple[Conclusion, list[Fired], Scalar]]:
    """The rules whose strengths act as one, with that strength."""
    by_conclusion: dict[Conclusion, list[Fired]] = {}
    for fired in told.fired(v):
        by_conclusion.setdefault(fired.conclusion, []).append(fired)
    groups = []
    for conclusion, own in told.firing.strengths(v).items():
        rules = by_conclusion.get(conclusion, [])
        if len(own) == 1 and rules:
            groups.append((conclusion, rules, own[0]))
        else:
            groups += [(conclusion, [fired], fired.strength) for fired in rules]
    return groups


def _merged(told: Narrator, v: int) -> list[Block]:
    """How each strength comes from those of the rules, unless it is just one of them."""
    groups = [g for g in _groups(told, v) if len(g[1]) > 1 or g[1][0].hedges]
    if not groups:
        return []
    words = ["Rules with the same conclusion act as one."] * any(len(g[1]) > 1 for g in groups)
    if any(fired.hedges for group in groups for fired in group[1]):
        words.insert(0, "A hedge in a conclusion acts on the rule's strength.")

    def block(group: tuple[Conclusion, list[Fired], Scalar]) -> Block:
        (clause, _), rules, strength = group
        symbol = [math("w_{}", term_text(told.system, clause))] * (len(rules) > 1)
        return distinct(*symbol, *told.aggregate(v, rules), told.show(strength))

    return [say(" ".join(words)), *each(groups, block, "conclusions")]


def _letter(told: Narrator, v: int) -> Math:
    """What stands for an output under an integral sign."""
    name, taken = told.system.variables[v].name, told.firing.scalars.binding.parameters
    free = (x for x in "yut" if x not in taken and x not in told.system.positions)
    return Mark(letter) if len(name) > 1 and (letter := next(free, None)) else name


def _aggregate(told: Narrator, v: int, outcome: Crisp) -> Step:
    system, groups = told.system, _groups(told, v)
    name, how = system.variables[v].name, system.variables[v].aggregation or "sum"
    y = _letter(told, v)
    implications = sorted({conclusion.implication for conclusion, _, _ in groups})
    listed = " or ".join(implications)
    cuts = _CUTS.get(listed, f"cuts its term down to its strength by {listed}")

    def implied(group: tuple[Conclusion, list[Fired], Scalar]) -> Math:
        (clause, implication), _, strength = group
        degree = told.hedged(membership(system, clause._replace(hedges=()), y), clause.hedges)
        return phrases.norm(implication, [told.show(strength), degree])

    several = f", and the sets are joined by {how}" * (len(groups) > 1)
    return step(
        f"Aggregate the conclusions for {name}",
        say(f"Each rule {cuts}{several}."),
        *defined({how, *implications}),
        *_merged(told, v),
        None if y == name else say("With ", y, f" for a value of {name}:"),
        equation(math("μ({})", y), phrases.norm(how, groups, implied)),
    )


def _integrated(told: Narrator, v: int, outcome: Crisp) -> Iterator[Block]:
    name, show = told.system.variables[v].name, told.show
    degree, by_moment = math("μ({})", y := _letter(told, v)), outcome.moment is not None
    area, moment = math("∫ {} d{}", degree, y), math("∫ {} × {} d{}", y, degree, y)
    pieces = [i for i, s in enumerate(outcome.whole) if not s.part.is_level_at(0)]

    def row(i: int) -> list[Math]:
        low, high, part = outcome.whole[i]
        form = phrases.form_of(part.form, y, show, lambda c: told.near(c) < 0)
        numbers = [outcome.areas[i], *outcome.moments[i : i + 1]]
        return [show(low), show(high), "a curve" if form is None else form, *map(show, numbers)]

    def total(symbol: Math, numbers: Sequence[Scalar], result: Scalar) -> Block:
        terms = [joined(" + ", pieces, lambda i: show(numbers[i]))] * (len(pieces) > 1)
        return equation(symbol, *terms, show(result))

    if not pieces:
        yield say("The integrals are kept, since they have no closed form that holds throughout.")
        yield equation(name, Quotient(moment, area), show(outcome.value))
        return
    curved = " Curves are integrated by quadrature." * (outcome.height is not None)
    which = "Each set in the sum" if is_additive(told.system.variables[v]) else "The set"
    yield say(f"{which} is cut where its formula changes, and each piece is integrated.{curved}")
    yield grid(["start", "end", degree, "area", *["moment"] * by_moment], pieces, row)
    yield total(area, outcome.areas, outcome.area)
    if by_moment:
        yield total(moment, outcome.moments, outcome.moment)
        numbers = Quotient(show(outcome.moment), show(outcome.area))
        yield equation(name, Quotient(moment, area), numbers, show(outcome.value))
    else:
        yield say(
            "The bisector is the point with half of this, ",
            Quotient(show(outcome.area), 2),
            ", on each side.",
        )
        yield equation(name, show(outcome.value))


def _maxima(told: Narrator, v: int, outcome: Crisp) -> Iterator[Block]:
    variable, show = told.system.variables[v], told.show
    spans = list(dict.fromkeys((show(low), show(high)) for low, high in outcome.spans))
    level = [span for span, size in zip(spans, outcome.lengths, strict=False) if told.near(size)]
    places = joined(", ", spans, lambda s: s[0] if s[0] == s[1] else math("[{}, {}]", *s))
    yield say("The greatest degree is ", show(outcome.top), ", at ", places, ".")
    if variable.defuzzifier != "maximum":
        side = int(variable.defuzzifier == "largest")
        way = phrases.norm("max" if side else "min", [span[side] for span in spans])
    elif len(level) == 1:
        way = Quotient(math("{} + {}", *level[0]), 2)
    elif level:
        yield say("Each stretch counts by its length.")
        middles = joined(" + ", level, lambda s: math("({} − {}) × ({} + {}) / 2", *s[::-1], *s))
        way = Quotient(middles, joined(" + ", level, lambda s: math("({} − {})", *s[::-1])))
    else:
        points = joined(" + ", [a for a, _ in spans])
        way = Quotient(points, len(spans)) if len(spans) > 1 else spans[0][0]
    yield distinct(variable.name, way, show(outcome.value))


def _values(told: Narrator, v: int, outcome: Weighted) -> Step:
    system, show = told.system, told.show
    variable = system.variables[v]

    def block(found: tuple[Clause, Scalar, Scalar]) -> Block:
        clause, weight, value = found
        symbol, term = math("z_{}", term_text(system, clause)), variable.terms[clause.term]
        if not variable.is_sugeno:
            inverse = math("μ_{}^{}({})", term_text(system, clause), -1, show(weight))
            return equation(symbol, inverse, show(value))
        values = {
            system.variables[w].name: told.firing.values[w] for w in system.named_in([clause])
        }
        return distinct(symbol, told.formula(term), told.formula(term, values), show(value))

    meaning = (
        "the value of its term"
        if variable.is_sugeno
        else "the point where its term reaches its strength"
    )
    return step(
        f"Work out each rule's value for {variable.name}",
        *defined({variable.aggregation or "sum"}),
        *_merged(told, v),
        say(f"A rule gives z, {meaning}."),
        *each(outcome.terms, block, "values"),
    )


def _weighted(told: Narrator, v: int, outcome: Weighted) -> Iterator[Block]:
    variable, show, terms = told.system.variables[v], told.show, outcome.terms
    products = joined(" + ", terms, lambda t: math("{} × {}", show(t[1]), show(t[2])))
    if variable.defuzzifier == "weighted_sum":
        yield equation(variable.name, math("∑ w × z"), products, show(outcome.value))
        return
    ways = [Quotient(products, joined(" + ", terms, lambda t: show(t[1])))]
    ways += [Quotient(show(outcome.total), show(outcome.weight))] * (len(terms) > 1)
    general = Quotient(math("∑ w × z"), math("∑ w"))
    yield equation(variable.name, general, *ways, show(outcome.value))
